//! What is known of libraries: sources, sinks, sanitisers, guards and summaries, as validated rows.

mod rows;
mod words;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use throughline_core::wording;
use throughline_syntax::Family;

pub use rows::*;
pub use words::{Operand, Operands, Pick, Words};

use super::domain::Classes;
use crate::{Category, Rule};

const SECTIONS: [&str; 7] = ["flaws", "parameters", "sources", "sinks", "sanitisers", "guards", "summaries"];

pub struct Row {
    pub family: Family,
    pub target: Target,
    pub action: Action,
    /// A user's row may describe the project's own functions. An embedded one never does.
    pub is_users: bool,
}

pub enum Action {
    Source(Source),
    Sink(Sink),
    Sanitiser(Sanitiser),
    Guard(Guard),
    Summary(Summary),
}

#[derive(Default)]
pub struct Models {
    pub flaws: Vec<Flaw>,
    /// A later file's come first, so that a user's rows win.
    pub parameters: Vec<(Family, Parameter)>,
    pub rows: Vec<Row>,
}

/// Whether a document of a rule file describes data flow, and not a pattern.
pub fn is_model(document: &Value) -> bool {
    SECTIONS.iter().any(|section| document.get(section).is_some())
}

impl Models {
    pub fn add(&mut self, document: Value, is_users: bool, rules: &mut Vec<Rule>) -> Result<()> {
        let Value::Object(mut document) = document else { bail!("a data-flow file is a map of sections") };
        let language = document.shift_remove("language");
        let family = || family(language.as_ref().and_then(Value::as_str).unwrap_or_default());
        let (mut parameters, mut rows) = (Vec::new(), Vec::new());
        for (section, listed) in document {
            ensure!(
                SECTIONS.contains(&section.as_str()),
                "there is no section `{section}`.{} The sections are: {}",
                wording::did_you_mean(&section, SECTIONS),
                SECTIONS.join(", ")
            );
            let listed: Option<Vec<Map<_, _>>> =
                parse(listed).with_context(|| format!("`{section}` is a list of rows"))?;
            for (number, fields) in (1..).zip(listed.unwrap_or_default()) {
                let added = match section.as_str() {
                    "flaws" => parse(fields.into()).and_then(|flaw| self.add_flaw(flaw, rules)),
                    "parameters" => {
                        family().and_then(|family| Ok((family, parse(fields.into())?))).map(|it| parameters.push(it))
                    }
                    _ => family().and_then(|family| row(family, &section, fields, is_users)).map(|it| rows.push(it)),
                };
                added.with_context(|| format!("in row {number} of `{section}`"))?;
            }
        }
        self.parameters.splice(..0, parameters);
        self.rows.splice(..0, rows);
        Ok(())
    }

    fn add_flaw(&mut self, flaw: Flaw, rules: &mut Vec<Rule>) -> Result<()> {
        ensure!(rules.iter().all(|rule| rule.id != flaw.id), "there is already a rule `{}`", flaw.id);
        ensure!(self.flaws.len() < Classes::LIMIT, "there can be at most {} flaws", Classes::LIMIT);
        rules.push(Rule {
            id: flaw.id.clone(),
            category: Category::Security,
            cwe: flaw.cwe,
            severity: flaw.severity,
            reason: flaw.reason.clone(),
            fix: flaw.fix.clone(),
        });
        self.flaws.push(flaw);
        Ok(())
    }

    /// Whether each flaw and rule that a row names is defined by now.
    pub fn check(&self, rules: &[Rule]) -> Result<()> {
        let mut named: Vec<_> = self.parameters.iter().flat_map(|(_, row)| &row.harmless_for.0).collect();
        for row in &self.rows {
            match &row.action {
                Action::Source(source) => named.extend(&source.harmless_for.0),
                Action::Sink(Sink { rule: Some(id), .. }) => {
                    ensure!(
                        rules.iter().any(|rule| rule.id == *id),
                        "a sink names the rule `{id}`, which does not exist"
                    );
                }
                Action::Sink(sink) => named.extend(&sink.flaw),
                Action::Sanitiser(Sanitiser { flaws, .. }) | Action::Guard(Guard { flaws, .. }) => {
                    named.extend(&flaws.0)
                }
                Action::Summary(summary) => named.extend(summary.hardens.0.iter().chain(&summary.arms.0)),
            }
        }
        let ids: Vec<_> = self.flaws.iter().map(|flaw| flaw.id.as_str()).collect();
        match named.into_iter().find(|id| !ids.contains(&id.as_str()) && !["all", "quotes"].contains(&id.as_str())) {
            Some(id) => {
                let hint = wording::did_you_mean(id, ids.iter().copied());
                bail!("a row names the flaw `{id}`, which does not exist.{hint} The flaws are: {}", ids.join(", "))
            }
            None => Ok(()),
        }
    }

    pub fn flaw(&self, id: &str) -> Option<usize> {
        self.flaws.iter().position(|flaw| flaw.id == id)
    }

    /// The row of a sink that is found by other means than a call's name.
    pub fn sink_named(&self, name: &str) -> Option<&Sink> {
        self.rows.iter().find_map(|row| match &row.action {
            Action::Sink(sink) if row.target.call.0 == [name] => Some(sink),
            _ => None,
        })
    }

    pub fn classes(&self, ids: &Words) -> Classes {
        let class = |id: &String| match id.as_str() {
            "all" => Some(Classes::FLAWS),
            "quotes" => Some(Classes::QUOTELESS),
            _ => self.flaw(id).map(Classes::nth),
        };
        ids.0.iter().filter_map(class).collect()
    }

    pub fn classes_where(&self, test: impl Fn(&Flaw) -> bool) -> Classes {
        self.flaws.iter().enumerate().filter(|(_, flaw)| test(flaw)).map(|(index, _)| Classes::nth(index)).collect()
    }
}

fn family(language: &str) -> Result<Family> {
    Ok(match language.to_lowercase().as_str() {
        "java" => Family::Java,
        "javascript" | "typescript" => Family::Script,
        "python" => Family::Python,
        "go" => Family::Go,
        _ => bail!("the file's `language` must be java, javascript (for TypeScript too), python or go"),
    })
}

fn parse<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|error| anyhow!("{error}"))
}

fn row(family: Family, section: &str, fields: Map<String, Value>, is_users: bool) -> Result<Row> {
    let (target, own): (Map<_, _>, Map<_, _>) =
        fields.into_iter().partition(|(key, _)| Target::FIELDS.contains(&key.as_str()));
    let (target, own): (Target, Value) = (parse(target.into())?, own.into());
    let action = match section {
        "sources" => Action::Source(parse(own)?),
        "sinks" => Action::Sink(parse(own)?),
        "sanitisers" => Action::Sanitiser(parse(own)?),
        "guards" => Action::Guard(parse(own)?),
        _ => Action::Summary(parse(own)?),
    };
    let is_for_project =
        matches!(&action, Action::Sanitiser(it) if !it.imported.is_empty() || !it.routed_with.is_empty());
    ensure!(is_for_project || !target.call.is_empty() || !target.member.is_empty(), "it needs a `call` or a `member`");
    match &action {
        Action::Sink(sink) => {
            ensure!(sink.flaw.is_some() != sink.rule.is_some(), "a sink needs either a `flaw` or a `rule`");
            ensure!(!sink.argument.0.is_empty(), "a sink needs an `argument`, such as 0");
        }
        Action::Sanitiser(sanitiser) => ensure!(!sanitiser.flaws.is_empty(), "a sanitiser needs `for`, with its flaws"),
        _ => {}
    }
    Ok(Row { family, target, action, is_users })
}
