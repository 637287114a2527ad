//! The embedded rules, with the user's own.

use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use throughline_core::text::decode;

use crate::patterns::Author;
use crate::{Rule, flow, joined, patterns};

/// The name and the text of each listed file in a folder of `data`.
macro_rules! embedded {
    ($folder:literal: $($name:literal),*) => { &[$(($name, include_str!(concat!("../../data/", $folder, "/", $name)))),*] };
}
pub(crate) use embedded;

pub struct RuleSet {
    /// The embedded ones first.
    rules: Vec<Rule>,
    embedded_count: usize,
    pub(crate) models: flow::Models,
    pub(crate) patterns: patterns::Patterns,
}

impl RuleSet {
    /// `own` holds the name and the text of each of the user's rule files.
    pub fn load(own: &[(&str, &str)]) -> Result<Self> {
        let mut set = Self {
            rules: joined::rules().into(),
            embedded_count: 0,
            models: Default::default(),
            patterns: Default::default(),
        };
        let embedded = patterns::EMBEDDED.iter().chain(flow::EMBEDDED).map(|file| (file, Author::Throughline));
        for ((name, text), author) in embedded.chain(own.iter().map(|file| (file, Author::User))) {
            set.add(text, author).with_context(|| format!("cannot use the rule file {name}"))?;
            if author == Author::Throughline {
                set.embedded_count = set.rules.len();
            }
        }
        Ok(set)
    }

    fn add(&mut self, text: &str, author: Author) -> Result<()> {
        // `$Y` and `$N` are common names in a pattern, and `off` is a severity.
        let options = serde_saphyr::options! { strict_booleans: true };
        let documents: Vec<Value> =
            serde_saphyr::from_str_multiple_with_options(&decode(text.as_bytes()).0, options).map_err(explained)?;
        for document in documents {
            match flow::is_model(&document) {
                true => self.models.add(document, matches!(author, Author::User), &mut self.rules)?,
                false => self.patterns.add(document, author, &mut self.rules)?,
            }
        }
        self.models.check(&self.rules)
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    pub(crate) fn is_users(&self, id: &str) -> bool {
        self.rules[self.embedded_count..].iter().any(|rule| rule.id == id)
    }

    pub fn rule(&self, id: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.id == id)
    }
}

fn explained(error: serde_saphyr::Error) -> anyhow::Error {
    // Where an alias breaks the budget, the error's kind is the alias's.
    if !error.to_string().contains("budget breached") {
        return error.into();
    }
    let line = error.location().map(|place| format!(" at line {}", place.line())).unwrap_or_default();
    anyhow!(
        "it is too large{line}: with its aliases written out, it may have 1,024 documents and 250,000 values, nested 64 deep"
    )
}
