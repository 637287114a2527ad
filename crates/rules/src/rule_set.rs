//! The embedded rules, with the user's own.

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{Rule, flow, patterns};

pub struct RuleSet {
    rules: Vec<Rule>,
    pub(crate) models: flow::Models,
    pub(crate) patterns: patterns::Patterns,
}

impl RuleSet {
    /// `own` holds the name and the text of each of the user's rule files.
    pub fn load(own: &[(&str, &str)]) -> Result<Self> {
        let mut set = Self { rules: Vec::new(), models: Default::default(), patterns: Default::default() };
        for (name, text) in flow::EMBEDDED.iter().chain(patterns::EMBEDDED).chain(own) {
            set.add(text).with_context(|| format!("cannot use the rule file {name}"))?;
        }
        set.models.check(&set.rules)?;
        Ok(set)
    }

    fn add(&mut self, text: &str) -> Result<()> {
        for document in serde_saphyr::from_str_multiple::<Value, Vec<_>>(text)? {
            match flow::is_model(&document) {
                true => self.models.add(document, &mut self.rules)?,
                false => self.patterns.add(document, &mut self.rules)?,
            }
        }
        Ok(())
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    pub fn rule(&self, id: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.id == id)
    }
}
