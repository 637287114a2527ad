//! ESLint, with the project's config. That config is code, and ESLint runs it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use throughline_core::Note;
use throughline_core::files::join;
use throughline_core::wording::count;
use throughline_rules::{External, Level};

use super::Job;
use super::process::Launch;

const CONFIGS: &str = "eslint.config.js eslint.config.mjs eslint.config.cjs eslint.config.ts eslint.config.mts \
    eslint.config.cts";
/// The format before ESLint 9, which reads it only when told to.
const OLD_CONFIGS: &str = ".eslintrc .eslintrc.js .eslintrc.cjs .eslintrc.json .eslintrc.yml .eslintrc.yaml";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileReport {
    file_path: PathBuf,
    messages: Vec<Message>,
    #[serde(default)]
    suppressed_messages: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    /// None for a remark on the file as a whole.
    rule_id: Option<String>,
    /// 1 for a warning, 2 for an error.
    severity: u8,
    message: String,
    line: Option<usize>,
    #[serde(default)]
    fatal: bool,
    #[serde(default)]
    suggestions: Value,
}

pub fn run(job: &Job) -> Result<Vec<External>> {
    // ESLint looks for its config from the folder that it runs in, and a project may have one for each package.
    let mut packages: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    job.files.iter().for_each(|file| packages.entry(config_of(job, file)).or_default().push(file));
    let (mut findings, mut unread, mut silenced) = (Vec::new(), Vec::new(), 0);
    let mut skipped = if packages.len() > 1 { packages.remove(&None).unwrap_or_default() } else { Vec::new() }
        .into_iter()
        .map(str::to_owned)
        .collect::<Vec<_>>();
    for (config, files) in packages {
        for report in lint(job, config.unwrap_or(("", true)), &files)? {
            let file = job.relative(&report.file_path);
            silenced += report.suppressed_messages.len();
            for message in report.messages {
                match (&message.rule_id, message.line) {
                    (Some(rule), line) => findings.push(finding(rule, &file, line.unwrap_or(1), &message)),
                    (None, line) if message.fatal => unread.push(format!("{file}:{}", line.unwrap_or(1))),
                    (None, None) => skipped.push(file.clone()),
                    (None, Some(line)) => findings.push(finding("eslint-directive", &file, line, &message)),
                }
            }
        }
    }
    job.call.notes(Note::naming("syntax_error", "eslint could not read", &unread));
    job.call.notes(Note::naming("ignored", "no ESLint config covers, or one ignores", &skipped));
    let silenced = (silenced > 0).then(|| format!("eslint-disable silences {}", count(silenced, "finding")));
    job.call.notes(silenced.map(|message| Note::new("suppressed", message)));
    Ok(findings)
}

/// The nearest folder above `file` that has a config, and whether that is in the current format.
fn config_of<'f>(job: &Job, file: &'f str) -> Option<(&'f str, bool)> {
    let nearest = |names: &str| {
        let mut folders = file.rmatch_indices('/').map(|(end, _)| &file[..end]).chain([""]);
        folders.find(|folder| names.split(' ').any(|name| job.root.status(&join(folder, name)).is_some()))
    };
    nearest(CONFIGS).map(|folder| (folder, true)).or_else(|| nearest(OLD_CONFIGS).map(|folder| (folder, false)))
}

fn lint(job: &Job, (folder, is_flat): (&str, bool), files: &[&str]) -> Result<Vec<FileReport>> {
    // Run without a cache, ESLint deletes the one that it finds, so it is sent to look where there is none.
    let no_cache = std::env::temp_dir().join(format!("throughline-{}-no-cache", std::process::id()));
    let launch = Launch {
        options: &["--format=json", &format!("--cache-location={}", no_cache.display())],
        environment: &[
            ("ESLINT_USE_FLAT_CONFIG", if is_flat { "true" } else { "false" }),
            ("NODE_DISABLE_COMPILE_CACHE", "1"),
            ("JITI_FS_CACHE", "false"),
            ("BABEL_DISABLE_CACHE", "1"),
        ],
        folder: Some(&job.root.path().join(folder)),
    };
    Ok(job.reports::<Vec<FileReport>>(&launch, files)?.into_iter().flatten().collect())
}

fn finding(rule: &str, file: &str, line: usize, message: &Message) -> External {
    let page = (!rule.contains('/') && message.rule_id.is_some())
        .then(|| format!("See https://eslint.org/docs/latest/rules/{rule}"));
    External {
        rule: rule.into(),
        cwe: None,
        severity: if message.severity > 1 { Level::Medium } else { Level::Low },
        confidence: Level::High,
        file: file.into(),
        line,
        message: message.message.clone(),
        fix: message.suggestions[0]["desc"].as_str().map(str::to_owned).or(page).unwrap_or_default(),
    }
}
