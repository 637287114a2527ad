//! What the other layers know about each finding, and the order of urgency.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};
use throughline_core::files::folder_of;

use super::data::{Auth, Commit, Finding, Part, Reach};
use super::gather::Gatherer;
use super::links::Links;
use crate::servers::{Content, Servers};

/// How code-server's error begins for a file that is in no repository.
const NO_REPOSITORY: &str = "the root is not in a git repository";

#[derive(Deserialize)]
struct Rule {
    id: String,
    reason: String,
}

#[derive(Deserialize)]
struct Blamed {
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
        let sink = finding.flow.iter().find(|step| step.file == finding.file && step.line == finding.line);
        finding.context.text = sink.map(|step| step.text.clone());
    }
    add_lines(findings, gatherer.servers).await;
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

fn by_file<'f>(findings: impl Iterator<Item = &'f mut Finding>) -> BTreeMap<String, Vec<&'f mut Finding>> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    findings.for_each(|finding| by_file.entry(finding.file.clone()).or_default().push(finding));
    by_file
}

/// The arguments that choose the lines from the first of a file's findings to the last.
fn lines_of(file: &str, findings: &[&mut Finding]) -> Value {
    let lines = || findings.iter().map(|finding| finding.line.max(1));
    json!({"file_path": file, "start_line": lines().min(), "end_line": lines().max()})
}

/// Gives each finding with no flow its own line.
async fn add_lines(findings: &mut [Finding], servers: &Servers) {
    for (file, findings) in by_file(findings.iter_mut().filter(|finding| finding.context.text.is_none())) {
        let Ok(read) = servers.json::<Content>("get_file_content", lines_of(&file, &findings)).await else { continue };
        let lines = Vec::from_iter(read.content.lines().map(str::trim));
        for finding in findings {
            let line = finding.line.checked_sub(read.start_line).and_then(|at| lines.get(at));
            finding.context.text = line.filter(|line| !line.is_empty()).map(|line| line.to_string());
        }
    }
}

async fn add_last_changes(findings: &mut [Finding], gatherer: &mut Gatherer<'_>) {
    // A root with no repository may still hold some, so it is asked once for each folder.
    let (mut has_failed, mut without_history) = (false, BTreeSet::new());
    for (file, findings) in by_file(findings.iter_mut()) {
        if without_history.contains(folder_of(&file)) {
            continue;
        }
        match gatherer.servers.list::<Blamed>("get_git_blame", lines_of(&file, &findings)).await {
            Ok(blame) => {
                for finding in findings {
                    let hunk = blame.items.get(blame.items.partition_point(|hunk| hunk.end_line < finding.line));
                    finding.context.last_change = hunk.map(|hunk| hunk.commit.clone());
                }
                let general = blame.notes.into_iter().filter(|note| note.code == "shallow");
                general.for_each(|note| gatherer.note(Part::History, note));
            }
            Err(error) => {
                without_history
                    .extend(error.to_string().starts_with(NO_REPOSITORY).then(|| folder_of(&file).to_owned()));
                // The cause is nearly always the same for every file.
                if !std::mem::replace(&mut has_failed, true) {
                    gatherer.gap(
                        Part::History,
                        "no_history",
                        format!("some last authors are not known: {error:#}"),
                        false,
                    );
                }
            }
        }
    }
}
