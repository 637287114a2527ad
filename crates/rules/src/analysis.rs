//! One run of every rule over a program.

use anyhow::Result;
use throughline_core::files::Snapshot;
use throughline_core::{Cancel, Note, Progress};
use throughline_program::Program;
use throughline_routes::Endpoint;

use crate::finding::Hit;
use crate::{Finding, RuleSet, flow};

pub struct Subject<'a> {
    pub program: &'a Program,
    /// What `program` was made from.
    pub snapshot: &'a dyn Snapshot,
    pub endpoints: &'a [Endpoint],
    /// A snippet's callers are not known, so its parameters and the names that it does not declare are untrusted.
    pub is_snippet: bool,
}

#[derive(Default)]
pub struct Analysis {
    /// Most urgent first.
    pub findings: Vec<Finding>,
    /// Those that an inline comment silences.
    pub suppressed: Vec<Finding>,
    pub notes: Vec<Note>,
}

pub struct Analyser {
    rules: RuleSet,
}

impl Analyser {
    pub fn new(rules: RuleSet) -> Self {
        Self { rules }
    }

    pub fn rules(&self) -> &RuleSet {
        &self.rules
    }

    pub fn analyse(&self, subject: &Subject, progress: &Progress, cancel: &Cancel) -> Result<Analysis> {
        let flows = flow::follow(subject, &self.rules, progress, cancel)?;
        let matched = self.rules.patterns.run(subject, progress, cancel)?;
        let finding = |hit: &Hit| {
            let rule = self.rules.rule(&hit.rule)?;
            let reached = hit.endpoints.clone().unwrap_or_else(|| flows.endpoints_running(&hit.file, hit.line));
            let endpoints = reached.into_iter().map(|at| &subject.endpoints[at]).map(|it| crate::Reach {
                method: it.method.clone(),
                path: it.path.clone(),
                app: None,
                auth: it.auth(),
            });
            let step = |(file, line): &(String, usize)| crate::Step {
                file: file.clone(),
                line: *line,
                symbol: None,
                text: String::new(),
            };
            Some(Finding {
                rule: rule.id.clone(),
                fingerprint: String::new(),
                cwe: rule.cwe,
                severity: rule.severity,
                confidence: hit.confidence,
                file: hit.file.clone(),
                line: hit.line,
                message: hit.message.clone(),
                fix: hit.fix.clone().unwrap_or_else(|| rule.fix.clone()),
                flow: hit.flow.iter().map(step).collect(),
                endpoints: endpoints.collect(),
            })
        };
        let findings = flows.hits.iter().chain(&matched).filter_map(finding).collect();
        Ok(Analysis { findings, suppressed: Vec::new(), notes: flows.notes })
    }
}
