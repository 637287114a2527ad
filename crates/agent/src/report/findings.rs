//! What the other layers know about each finding, and the order of urgency.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::data::{Auth, Commit, Finding, Part, Reach};
use super::gather::Gatherer;
use super::links::Links;
use crate::servers::{Content, Servers};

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

pub async fn complete(findings: &mut [Finding], links: &Links<'_>, gatherer: &mut Gatherer<'_>) {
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
        finding.context.tables = links.tables_of(finding);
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
    async fn own_line(&self, servers: &mut Servers) -> Option<String> {
        if let Some(sink) = self.flow.iter().find(|step| step.file == self.file && step.line == self.line) {
            return Some(sink.text.clone());
        }
        let range = json!({"file_path": self.file, "start_line": self.line, "end_line": self.line});
        let read = servers.json::<Content>("get_file_content", range).await.ok()?;
        Some(read.content.trim().to_owned()).filter(|text| !text.is_empty())
    }
}
