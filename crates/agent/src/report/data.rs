//! What a report holds. These types are its JSON, and most also read the servers' replies.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Exit;
use crate::servers::Note;
use crate::survey::Survey;
use crate::traces::Tables;

#[derive(Serialize)]
pub struct Report {
    pub version: &'static str,
    pub project: String,
    pub commit: Option<Commit>,
    /// The commit that `--since` names.
    pub base: Option<String>,
    pub fail_on: Option<Level>,
    /// False where a gap may hide a finding.
    pub complete: bool,
    pub survey: Survey,
    pub findings: Vec<Finding>,
    pub unlisted: Unlisted,
    pub new_suppressions: Vec<Suppression>,
    /// None for a part that could not be made, or that has nothing to look at.
    pub endpoints: Option<Vec<Endpoint>>,
    pub drift: Option<Vec<Drift>>,
    pub schema_lint: Option<Vec<Lint>>,
    pub not_covered: Vec<Gap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Low,
    Medium,
    High,
}

/// The least protected first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Auth {
    None,
    Unknown,
    Required,
}

/// The most urgent first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Anonymous,
    UnknownLogin,
    Login,
    #[default]
    NoKnownRequest,
}

#[derive(Deserialize, Serialize)]
pub struct Finding {
    pub rule: String,
    pub fingerprint: String,
    pub cwe: Option<u32>,
    pub severity: Level,
    pub confidence: Level,
    pub file: String,
    pub line: usize,
    pub message: String,
    pub fix: String,
    pub flow: Vec<Step>,
    pub endpoints: Vec<Route>,
    pub total_endpoints: usize,
    /// What the report adds to code-server's finding.
    #[serde(flatten, skip_deserializing)]
    pub context: Context,
}

#[derive(Default, Serialize)]
pub struct Context {
    pub reach: Reach,
    /// Why its rule matters.
    pub reason: Option<String>,
    /// The finding's own line.
    pub text: Option<String>,
    pub tables: Option<Touched>,
    pub last_change: Option<Commit>,
}

#[derive(Serialize)]
pub struct Touched {
    pub by: Toucher,
    #[serde(flatten)]
    pub tables: Tables,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Toucher {
    /// The statement at the finding's line, or those that a call there leads to.
    Line,
    /// All that the endpoints which reach it do.
    Endpoints,
}

#[derive(Deserialize, Serialize)]
pub struct Step {
    pub file: String,
    pub line: usize,
    pub symbol: Option<String>,
    pub text: String,
}

#[derive(Deserialize, Serialize)]
pub struct Route {
    pub method: String,
    pub path: String,
    pub app: Option<String>,
    pub auth: Auth,
}

/// All null for a line that is not committed.
#[derive(Clone, Deserialize, Serialize)]
pub struct Commit {
    pub commit: Option<String>,
    pub author: Option<String>,
    pub date: Option<String>,
    pub summary: Option<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Unlisted {
    pub below_severity: BTreeMap<String, usize>,
    pub below_confidence: BTreeMap<String, usize>,
    pub suppressed: usize,
}

#[derive(Deserialize, Serialize)]
pub struct Suppression {
    pub rule: String,
    pub file: String,
    pub line: usize,
}

#[derive(Deserialize, Serialize)]
pub struct Endpoint {
    #[serde(flatten)]
    pub route: Route,
    pub base_path: Option<String>,
    pub auth_reason: Option<String>,
    pub guards: Vec<Guard>,
    pub handler: Option<Handler>,
    pub file: String,
    pub line: usize,
    #[serde(skip_deserializing)]
    pub tables: Tables,
    /// The secret columns that it reads, each as `table.column`.
    #[serde(skip_deserializing)]
    pub secret_columns: BTreeSet<String>,
    /// The fingerprints of the listed findings that it reaches.
    #[serde(skip_deserializing)]
    pub findings: Vec<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Guard {
    pub name: String,
    pub file: String,
    pub line: usize,
    #[serde(default)]
    pub roles: Vec<String>,
    pub effect: Option<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Handler {
    pub name: String,
    pub file: String,
    pub line: usize,
}

#[derive(Deserialize, Serialize)]
pub struct Drift {
    pub kind: String,
    pub method: String,
    pub path: String,
    pub app: Option<String>,
    pub message: String,
    pub file: String,
    pub line: usize,
}

#[derive(Deserialize, Serialize)]
pub struct Lint {
    pub rule: String,
    pub severity: Level,
    pub table: String,
    pub column: Option<String>,
    pub message: String,
    pub fix: String,
    /// Where the table is created, in a schema read from files.
    pub file: Option<String>,
    pub line: Option<usize>,
}

#[derive(Serialize)]
pub struct Gap {
    pub part: Part,
    #[serde(flatten)]
    pub note: Note,
    /// True where it makes the report incomplete.
    pub incomplete: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Code,
    Endpoints,
    Tables,
    Docs,
    Schema,
    History,
}

impl Gap {
    /// The code of a part that could not be made at all.
    pub const FAILED: &str = "failed";
}

impl Report {
    pub fn failing(&self) -> usize {
        self.findings.iter().filter(|finding| self.fail_on.is_some_and(|level| finding.severity >= level)).count()
    }

    /// Without a gate, only a part that failed outright is worth an exit code.
    pub fn exit(&self) -> Exit {
        let counts = |gap: &Gap| gap.incomplete && (self.fail_on.is_some() || gap.note.code == Gap::FAILED);
        match self.failing() {
            1.. => Exit::Findings,
            0 if self.not_covered.iter().any(counts) => Exit::Incomplete,
            0 => Exit::Done,
        }
    }

    /// Neighbours that share a rule and a fix, so that those are said once.
    pub fn groups(findings: &[Finding]) -> impl Iterator<Item = &[Finding]> {
        findings.chunk_by(|a, b| (&a.rule, a.severity, &a.fix) == (&b.rule, b.severity, &b.fix))
    }

    pub fn by_reach(&self) -> impl Iterator<Item = &[Finding]> {
        self.findings.chunk_by(|a, b| a.context.reach == b.context.reach)
    }
}
