//! Bandit. Given files, and not folders, it reads no settings from the project.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use throughline_core::Note;
use throughline_core::wording::count;
use throughline_rules::{External, Level};

use super::Job;
use super::process::Launch;

const LAUNCH: Launch = Launch {
    // Its usual exclusions match any part of a path, and so drop `.github/`.
    options: &["--format=json", "--quiet", "--exclude="],
    environment: &[
        ("PYTHONDONTWRITEBYTECODE", "1"),
        ("PYTHONSAFEPATH", "1"),
        ("PYTHONUTF8", "1"),
        // Its plug-in loader keeps a cache unless the folder cannot be made.
        if cfg!(windows) { ("LOCALAPPDATA", "NUL") } else { ("XDG_CACHE_HOME", "/dev/null") },
    ],
    folder: None,
};

#[derive(Deserialize)]
struct Report {
    results: Vec<Issue>,
    errors: Vec<Unread>,
    metrics: Value,
}

#[derive(Deserialize)]
struct Issue {
    test_id: String,
    test_name: String,
    filename: PathBuf,
    line_number: usize,
    issue_text: String,
    issue_severity: String,
    issue_confidence: String,
    #[serde(default)]
    issue_cwe: Value,
    #[serde(default)]
    more_info: String,
}

#[derive(Deserialize)]
struct Unread {
    filename: PathBuf,
}

pub fn run(job: &Job) -> Result<Vec<External>> {
    let reports: Vec<Report> = job.reports(&LAUNCH, &job.files)?;
    let unread: Vec<_> = reports.iter().flat_map(|it| &it.errors).map(|it| job.relative(&it.filename)).collect();
    job.call.notes(Note::naming("syntax_error", "bandit could not read", &unread));
    let totals = reports.iter().flat_map(|it| ["nosec", "skipped_tests"].map(|kind| &it.metrics["_totals"][kind]));
    let silenced = totals.filter_map(Value::as_u64).sum::<u64>() as usize;
    job.call.notes(
        (silenced > 0).then(|| Note::new("suppressed", format!("`# nosec` silences {}", count(silenced, "finding")))),
    );

    let issues = reports.into_iter().flat_map(|report| report.results).map(|issue| External {
        cwe: issue.issue_cwe["id"].as_u64().and_then(|id| id.try_into().ok()).filter(|id| *id > 0),
        severity: level(&issue.issue_severity),
        confidence: level(&issue.issue_confidence),
        file: job.relative(&issue.filename),
        line: issue.line_number,
        // It quotes the password, and its idea of one is wider than that of our masking.
        message: match issue.test_name.contains("password") {
            true => "Possible hard-coded password".into(),
            false => issue.issue_text,
        },
        fix: format!("See {}", issue.more_info),
        rule: issue.test_id,
    });
    Ok(issues.collect())
}

fn level(word: &str) -> Level {
    match word {
        "HIGH" => Level::High,
        "MEDIUM" => Level::Medium,
        _ => Level::Low,
    }
}
