//! What the other layers know about each finding, and the order of urgency.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::data::{Auth, Commit, Finding, Part, Reach, Route, Touched, Toucher};
use super::gather::Gatherer;
use crate::servers::{Content, Servers};
use crate::traces::{Tables, Trace};

#[derive(Deserialize)]
struct Rule {
    id: String,
    reason: String,
}

#[derive(Deserialize)]
struct Blamed {
    start_line: usize,
    end_line: usize,
    #[serde(flatten)]
    commit: Commit,
}

pub async fn complete(findings: &mut [Finding], traces: &[Trace], gatherer: &mut Gatherer<'_>) {
    let rules =
        gatherer.servers.list::<Rule>("list_rules", json!({})).await.map(|rules| rules.items).unwrap_or_default();
    for finding in findings.iter_mut() {
        finding.context.reach = match finding.endpoints.iter().map(|route| route.auth).min() {
            Some(Auth::None) => Reach::Anonymous,
            Some(Auth::Unknown) => Reach::UnknownLogin,
            Some(Auth::Required) => Reach::Login,
            None => Reach::NoKnownRequest,
        };
        finding.context.reason = rules.iter().find(|rule| rule.id == finding.rule).map(|rule| rule.reason.clone());
        finding.context.tables = finding.tables(traces);
        finding.context.text = finding.own_line(gatherer.servers).await;
    }
    add_last_changes(findings, gatherer).await;
    findings.sort_by_cached_key(|it| {
        (
            it.context.reach,
            Reverse(it.severity),
            it.rule.clone(),
            it.fix.clone(),
            Reverse(it.confidence),
            it.file.clone(),
            it.line,
        )
    });
}

async fn add_last_changes(findings: &mut [Finding], gatherer: &mut Gatherer<'_>) {
    let mut by_file = BTreeMap::<String, Vec<&mut Finding>>::new();
    findings.iter_mut().for_each(|finding| by_file.entry(finding.file.clone()).or_default().push(finding));
    let mut has_failed = false;
    for (file, findings) in by_file {
        let lines = || findings.iter().map(|finding| finding.line.max(1));
        let range = json!({"file_path": file, "start_line": lines().min(), "end_line": lines().max()});
        match gatherer.servers.list::<Blamed>("get_git_blame", range).await {
            Ok(blame) => {
                for finding in findings {
                    let hunk =
                        blame.items.iter().find(|hunk| (hunk.start_line..=hunk.end_line).contains(&finding.line));
                    finding.context.last_change = hunk.map(|hunk| hunk.commit.clone());
                }
                let general = blame.notes.into_iter().filter(|note| note.code == "shallow");
                general.for_each(|note| gatherer.note(Part::History, note));
            }
            // The cause is nearly always the same for every file.
            Err(_) if has_failed => {}
            Err(error) => {
                has_failed = true;
                gatherer.gap(Part::History, "no_history", format!("some last authors are not known: {error:#}"), false);
            }
        }
    }
}

impl Finding {
    pub fn is_reached_by(&self, trace: &Trace) -> bool {
        // A trace leaves out findings of low confidence, and a finding all but ten of its endpoints.
        trace.findings.iter().any(|it| it.fingerprint == self.fingerprint)
            || self.endpoints.iter().any(|route| route.is_traced_by(trace))
    }

    fn tables(&self, traces: &[Trace]) -> Option<Touched> {
        let reaching = || traces.iter().filter(|trace| self.is_reached_by(trace));
        let own: Tables = reaching().map(|trace| trace.tables_from(&self.file, &(self.line..=self.line))).collect();
        let touched = match own.is_empty() {
            false => Touched { by: Toucher::Line, tables: own },
            true => Touched { by: Toucher::Endpoints, tables: reaching().map(Trace::tables).collect() },
        };
        (!touched.tables.is_empty()).then_some(touched)
    }

    async fn own_line(&self, servers: &mut Servers) -> Option<String> {
        if let Some(sink) = self.flow.iter().find(|step| step.file == self.file && step.line == self.line) {
            return Some(sink.text.clone());
        }
        let range = json!({"file_path": self.file, "start_line": self.line, "end_line": self.line});
        let read = servers.json::<Content>("get_file_content", range).await.ok()?;
        Some(read.content.trim().to_owned()).filter(|text| !text.is_empty())
    }
}

impl Route {
    pub fn is_traced_by(&self, trace: &Trace) -> bool {
        (&self.path, &self.method, &self.app) == (&trace.path, &trace.method, &trace.app)
    }
}
