//! Reading one YAML document: ast-grep's keys, and ours.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use throughline_core::files::PathGlob;
use throughline_core::text::one_line;

use super::calls::Wanted;
use super::purpose::Purpose;
use super::tree::{Grammar, Shape};
use super::{Author, Check, Code, Pattern, Patterns, Test, bounds};
use crate::{Category, Level, Rule};

/// The keys that go to ast-grep as they are.
const SHAPE_KEYS: [&str; 5] = ["rule", "constraints", "utils", "transform", "rewriters"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Definition {
    id: String,
    category: Option<Category>,
    cwe: Option<u32>,
    severity: Option<Severity>,
    reason: Option<String>,
    /// Advice beside a `reason`; otherwise, as in ast-grep, the code to put in the match's place.
    fix: Option<Value>,
    note: Option<String>,
    message: Option<String>,
    confidence: Option<Level>,
    language: Option<String>,
    check: Option<Check>,
    #[serde(default)]
    needs: Vec<String>,
    #[serde(default)]
    calls: Vec<String>,
    #[serde(default)]
    unless_constant: bool,
    used_for: Option<String>,
    not_used_for: Option<String>,
    #[serde(default)]
    files: Vec<Glob>,
    #[serde(default)]
    ignores: Vec<Glob>,
    #[serde(rename = "examples")]
    _examples: Option<IgnoredAny>,
    #[serde(rename = "labels")]
    _labels: Option<IgnoredAny>,
    #[serde(rename = "metadata")]
    _metadata: Option<IgnoredAny>,
    #[serde(rename = "url")]
    _url: Option<IgnoredAny>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Off,
    #[serde(alias = "hint", alias = "info")]
    Low,
    #[serde(alias = "warning")]
    Medium,
    #[serde(alias = "error")]
    High,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an entry of `files` or `ignores` is a glob, such as src/**/*.js")]
enum Glob {
    Plain(String),
    WithOptions { glob: String },
}

impl Patterns {
    /// A document declares a rule, gives it a pattern, or both. Several may share an id.
    pub fn add(&mut self, document: Value, author: Author, rules: &mut Vec<Rule>) -> Result<()> {
        let Value::Object(mut keys) = document else { bail!("a rule is a mapping; put `---` between two rules") };
        let id = keys.get("id").and_then(Value::as_str).context("a rule has no `id`")?.to_owned();
        let shape: Map<_, _> = SHAPE_KEYS.iter().filter_map(|key| keys.remove_entry(*key)).collect();
        let add = || {
            let definition: Definition = serde_json::from_value(keys.into())?;
            if definition.severity != Some(Severity::Off) {
                definition.declare(rules)?;
                self.0.extend(definition.into_pattern(shape, author)?);
            }
            anyhow::Ok(())
        };
        add().with_context(|| format!("in the rule `{id}`"))
    }
}

impl Definition {
    fn declare(&self, rules: &mut Vec<Rule>) -> Result<()> {
        ensure!(!self.id.is_empty() && !self.id.contains([' ', '\n', ',']), "an `id` is one word, such as no-alert");
        let severity = self.severity.map(|severity| match severity {
            Severity::Off | Severity::Low => Level::Low,
            Severity::Medium => Level::Medium,
            Severity::High => Level::High,
        });
        if let Some(known) = rules.iter().find(|rule| rule.id == self.id) {
            ensure!(
                severity.is_none_or(|it| it == known.severity) && self.cwe.is_none_or(|it| Some(it) == known.cwe),
                "a rule of {} severity has this id. Choose another, or leave out `severity` and `cwe` to add to it",
                known.severity.word()
            );
            return Ok(());
        }
        let written = self.fix.as_ref().and_then(|fix| fix.as_str().or_else(|| fix.get("template")?.as_str()));
        let fix = match (written, &self.reason) {
            (Some(advice), Some(_)) => Some(advice.to_owned()),
            (Some(""), None) => Some("Remove it.".into()),
            (Some(code), None) => Some(format!("Replace it with `{}`.", code.trim())),
            (None, _) => self.note.clone(),
        };
        let reason = [&self.reason, &self.note, &self.message].into_iter().flatten().next();
        rules.push(Rule {
            id: self.id.clone(),
            category: self.category.unwrap_or(if self.cwe.is_some() { Category::Security } else { Category::Quality }),
            cwe: self.cwe,
            severity: severity.unwrap_or(Level::Low),
            reason: one_line(reason.map_or("A rule of this project forbids it.", String::as_str)),
            fix: one_line(fix.as_deref().unwrap_or("Change the code so that the rule no longer matches.")),
        });
        Ok(())
    }

    /// None where the document only declares its rule.
    fn into_pattern(self, shape: Map<String, Value>, author: Author) -> Result<Option<Pattern>> {
        let paths = self.paths()?;
        let test = match (self.check, &self.language) {
            (Some(check), _) => Test::Check(check),
            (None, Some(language)) => Test::Code(Box::new(self.code(Grammar::named(language)?, shape, author)?)),
            (None, None) if shape.is_empty() && self.calls.is_empty() && self.reason.is_some() => return Ok(None),
            (None, None) => bail!("it needs a `language`, and a `rule` or `calls`"),
        };
        Ok(Some(Pattern { rule: self.id, confidence: self.confidence.unwrap_or(Level::High), paths, test }))
    }

    fn code(&self, grammar: Grammar, shape: Map<String, Value>, author: Author) -> Result<Code> {
        let has_calls = !self.calls.is_empty();
        ensure!(has_calls || !shape.is_empty(), "it needs a `rule` or `calls`");
        ensure!(
            has_calls || !self.unless_constant && self.used_for.is_none() && self.not_used_for.is_none(),
            "`unless_constant`, `used_for` and `not_used_for` need `calls`"
        );
        let message = [&self.message, &self.reason, &self.note].into_iter().flatten().next();
        let message = message.map_or_else(|| format!("The rule `{}` matches.", self.id), |message| one_line(message));
        bounds::check(&shape)?;
        let shape = (!shape.is_empty()).then(|| Shape::new(shape, &message, has_calls));
        if let Some(shape) = shape.as_ref().filter(|_| author == Author::User) {
            shape.compile(grammar)?;
        }
        let calls = has_calls.then(|| Wanted {
            names: self.calls.clone(),
            unless_constant: self.unless_constant,
            purpose: Purpose::new(self.used_for.as_deref(), self.not_used_for.as_deref()),
        });
        Ok(Code { grammar, needs: self.needs.clone(), calls, shape, message })
    }

    fn paths(&self) -> Result<Option<PathGlob>> {
        let text = |sign: &str, (Glob::Plain(glob) | Glob::WithOptions { glob }): &Glob| format!("{sign}{glob}");
        let chosen = self.files.iter().map(|glob| text("", glob));
        let globs: Vec<_> = chosen.chain(self.ignores.iter().map(|glob| text("!", glob))).collect();
        (!globs.is_empty()).then(|| PathGlob::new(&globs.join(","))).transpose().context("in `files` or `ignores`")
    }
}
