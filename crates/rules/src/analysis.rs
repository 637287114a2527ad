//! One run of every rule over a program.

use std::sync::Arc;

use anyhow::Result;
use throughline_core::files::Snapshot;
use throughline_core::{Cancel, Note, Progress};
use throughline_program::Program;
use throughline_routes::Endpoint;
use throughline_traces::Traces;

use crate::copies::Copies;
use crate::finding::Hit;
use crate::flow::Flows;
use crate::patterns::Scans;
use crate::report::{self, Draft, Origin, overlap};
use crate::{Category, Finding, Level, Rule, RuleSet, Step, coverage, flow, joined};

pub struct Subject<'a> {
    pub program: &'a Program,
    /// What `program` was made from.
    pub snapshot: &'a dyn Snapshot,
    pub endpoints: &'a [Endpoint],
    /// Makes or finds the joined view. None leaves out the rules that need it.
    pub traces: Option<&'a (dyn Fn() -> Result<Arc<Traces>> + Sync)>,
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

/// Keeps what the patterns found in each file, so one analyser should serve all snapshots of a project.
pub struct Analyser {
    rules: RuleSet,
    scans: Scans,
}

impl Analyser {
    pub fn new(rules: RuleSet) -> Self {
        Self { rules, scans: Scans::default() }
    }

    pub fn rules(&self) -> &RuleSet {
        &self.rules
    }

    pub fn analyse(&self, subject: &Subject, progress: &Progress, cancel: &Cancel) -> Result<Analysis> {
        let copies = Copies::find(subject);
        let (flows, traces) = rayon::join(
            || flow::follow(subject, &copies, &self.rules, progress, cancel),
            || subject.traces.filter(|_| !subject.endpoints.is_empty()).map(|make| make()).transpose(),
        );
        let (flows, traces) = (flows?, traces?);
        let (matched, pattern_notes) = self.scans.run(&self.rules.patterns, subject, &copies, progress, cancel)?;
        let matched: Vec<_> = matched.into_iter().filter_map(|hit| self.weighed(hit, &flows, subject)).collect();
        let draft = |hit: &Hit, origin| {
            let rule = self.rules.rule(&hit.rule)?;
            let endpoints = match (&hit.endpoints, rule.category) {
                (Some(endpoints), _) => endpoints.clone(),
                (None, Category::Security) => flows.endpoints_running(&hit.file, hit.line),
                (None, Category::Quality) => Vec::new(),
            };
            Some(Draft { finding: hit.worded_by(rule), category: rule.category, origin, endpoints })
        };
        let followed = flows.hits.iter().filter_map(|hit| draft(hit, Origin::Flow));
        let joined = traces.iter().flat_map(|traces| joined::hits(subject, traces)).filter_map(|(hit, severity)| {
            let mut draft = draft(&hit, Origin::Flow)?;
            draft.finding.severity = severity.unwrap_or(draft.finding.severity);
            Some(draft)
        });
        let drafts =
            followed.chain(joined).chain(matched.iter().filter_map(|hit| draft(hit, Origin::Pattern))).collect();
        let analysis = report::finish(drafts, subject, &self.rules, cancel)?;
        let unread = coverage::notes(subject, cancel)?;
        Ok(Analysis {
            notes: [flows.notes, unread, pattern_notes, Vec::from_iter(copies.note(subject))].concat(),
            ..analysis
        })
    }

    /// A pattern cannot tell what a dangerous call is given. Where data was followed to that call, the flow decides.
    fn weighed(&self, hit: Hit, flows: &Flows, subject: &Subject) -> Option<Hit> {
        let cwe = self.rules.rule(&hit.rule)?.cwe.filter(|cwe| overlap::is_about_running(*cwe));
        let is_own = !self.rules.is_users(&hit.rule);
        match cwe.filter(|_| is_own).map(|cwe| flows.found_harmless(&hit.file, hit.line, cwe)) {
            Some(true) => None,
            Some(false) if !subject.is_snippet => Some(Hit { confidence: Level::Low, ..hit }),
            _ => Some(hit),
        }
    }
}

impl Hit {
    fn worded_by(&self, rule: &Rule) -> Finding {
        let step = |(file, line): &(String, usize)| Step {
            file: file.clone(),
            line: *line,
            symbol: None,
            text: String::new(),
        };
        Finding {
            rule: rule.id.clone(),
            fingerprint: String::new(),
            cwe: rule.cwe,
            severity: rule.severity,
            confidence: self.confidence,
            file: self.file.clone(),
            line: self.line,
            message: self.message.clone(),
            fix: self.fix.clone().unwrap_or_else(|| rule.fix.clone()),
            flow: self.flow.iter().map(step).collect(),
            other_flows: self.other_flows.iter().map(|flow| flow.iter().map(step).collect()).collect(),
            endpoints: Arc::default(),
        }
    }
}
