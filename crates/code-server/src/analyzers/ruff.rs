//! Ruff, with the rules that the project's settings choose.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use throughline_core::text::listed;
use throughline_rules::{External, Level};

use super::Job;
use super::process::Launch;

const LAUNCH: Launch = Launch {
    // The project's settings could ask for its files to be rewritten.
    options: &["check", "--no-fix", "--no-fix-only", "--no-cache", "--output-format=json"],
    environment: &[],
    folder: None,
};

/// Ruff gives neither CWEs nor severities. These are for the security rules that find a flaw and not a habit.
const CWES: &[(u32, &str)] = &[
    (78, "S601 S602 S604 S605"),
    (79, "S308 S701 S702 S704"),
    (89, "S608 S610 S611"),
    (95, "S102 S307"),
    (295, "S323 S501 S507"),
    (327, "S304 S305"),
    (328, "S303 S324"),
    (330, "S311"),
    (502, "S301 S302 S506"),
    (611, "S313 S314 S315 S316 S317 S318 S319"),
    (798, "S105 S106 S107"),
];

#[derive(Deserialize)]
struct Violation {
    /// None for a syntax error, in older versions.
    code: Option<String>,
    message: String,
    filename: PathBuf,
    location: Location,
    fix: Value,
    url: Option<String>,
}

#[derive(Deserialize)]
struct Location {
    row: usize,
}

pub fn run(job: &Job) -> Result<Vec<External>> {
    let violations = job.reports::<Vec<Violation>>(&LAUNCH, &job.files)?.into_iter().flatten();
    let findings = violations.map(|violation| {
        let rule = violation.code.unwrap_or_else(|| "invalid-syntax".into());
        let cwe = CWES.iter().find(|(_, codes)| listed(&rule, codes)).map(|(cwe, _)| *cwe);
        let severity = match rule.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "invalid-syntax" => Level::High,
            // Pyflakes, Bugbear and Pylint's errors find bugs, but for unused names. The rest is style.
            "F" | "B" | "PLE" if !listed(&rule, "F401 F541 F841") => Level::Medium,
            _ if cwe.is_some() => Level::Medium,
            _ => Level::Low,
        };
        let own_fix = violation.fix["message"].as_str().map(str::to_owned);
        External {
            rule,
            cwe,
            severity,
            confidence: Level::High,
            file: job.relative(&violation.filename),
            line: violation.location.row,
            message: violation.message,
            fix: own_fix.or(violation.url.map(|url| format!("See {url}"))).unwrap_or_default(),
        }
    });
    Ok(findings.collect())
}
