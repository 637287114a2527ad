//! Findings as replies show them: which are listed, and in what words.

mod places;
mod sarif;
mod selection;
mod text;

use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::digest;
use throughline_openapi::Auth;
use throughline_rules::{Finding, Level};

pub use places::Places;
pub use sarif::Log;
pub use selection::{RuleChoice, Selection, Unlisted};
pub use text::{grouped, grouped_among, overview};

/// Code that every request runs is reached by hundreds.
const LISTED_ENDPOINTS: usize = 10;

/// A finding with at most ten of its endpoints.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Shown {
    #[serde(flatten)]
    pub finding: Finding,
    /// `endpoints` holds the first 10.
    pub total_endpoints: usize,
}

impl Shown {
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.finding.flow.iter().map(|step| &*step.file).chain([&*self.finding.file])
    }
}

impl From<&Finding> for Shown {
    fn from(finding: &Finding) -> Self {
        // Written out, so that the other flows, which may be many, are not copied.
        let shown = Finding {
            rule: finding.rule.clone(),
            fingerprint: finding.fingerprint.clone(),
            file: finding.file.clone(),
            message: finding.message.clone(),
            fix: finding.fix.clone(),
            flow: finding.flow.clone(),
            other_flows: Vec::new(),
            endpoints: finding.endpoints.iter().take(LISTED_ENDPOINTS).cloned().collect(),
            ..*finding
        };
        Self { finding: shown, total_endpoints: finding.endpoints.len() }
    }
}

/// Changes when a list of findings does.
pub fn version(items: &[Shown]) -> u64 {
    digest(&Vec::from_iter(items.iter().map(|Shown { finding, .. }| (&finding.fingerprint, finding.line))))
}

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Counts {
    pub high: usize,
    pub medium: usize,
    pub low: usize,
    /// Those that an endpoint with no login reaches.
    pub without_login: usize,
}

impl Counts {
    pub fn of<'f>(findings: impl IntoIterator<Item = &'f Finding>) -> Self {
        let mut counts = Self::default();
        for finding in findings {
            match finding.severity {
                Level::High => counts.high += 1,
                Level::Medium => counts.medium += 1,
                Level::Low => counts.low += 1,
            }
            counts.without_login += usize::from(finding.endpoints.iter().any(|it| it.auth == Auth::None));
        }
        counts
    }
}
