//! Following data from requests to the calls that it must not reach.

use anyhow::Result;
use serde_json::Value;
use throughline_core::{Cancel, Note, Progress};

use crate::finding::Hit;
use crate::{Rule, RuleSet, Subject};

pub(crate) const EMBEDDED: &[(&str, &str)] = &[];

#[derive(Default)]
pub(crate) struct Models {}

#[derive(Default)]
pub(crate) struct Flows {
    pub hits: Vec<Hit>,
    pub notes: Vec<Note>,
}

/// Whether a document of a rule file describes data flow, and not a pattern.
pub(crate) fn is_model(document: &Value) -> bool {
    ["flaws", "sources", "sinks", "sanitisers", "summaries"].iter().any(|key| document.get(key).is_some())
}

impl Models {
    pub fn add(&mut self, _: Value, _: &mut [Rule]) -> Result<()> {
        Ok(())
    }

    pub fn check(&self, _: &[Rule]) -> Result<()> {
        Ok(())
    }
}

impl Flows {
    /// The endpoints that run the code at a line.
    pub fn endpoints_running(&self, _file: &str, _line: usize) -> Vec<usize> {
        Vec::new()
    }
}

pub(crate) fn follow(_: &Subject, rules: &RuleSet, _: &Progress, _: &Cancel) -> Result<Flows> {
    let Models {} = rules.models;
    Ok(Flows::default())
}
