//! What another analyser reported, as findings.

use anyhow::Result;
use throughline_core::{Cancel, secrets, text};

use crate::report::{self, Draft, Origin};
use crate::{Analyser, Analysis, Category, Finding, Level, Subject};

#[derive(Clone, Debug)]
pub struct External {
    pub rule: String,
    /// One that has a CWE ranks as a security finding.
    pub cwe: Option<u32>,
    pub severity: Level,
    pub confidence: Level,
    pub file: String,
    pub line: usize,
    /// May quote a secret.
    pub message: String,
    pub fix: String,
}

impl Analyser {
    /// Gives `reported` the fingerprints, masking, suppression and order of our own findings. It runs no rule, and so
    /// names no endpoints.
    pub fn adopt(&self, reported: Vec<External>, subject: &Subject, cancel: &Cancel) -> Result<Analysis> {
        report::finish(reported.into_iter().map(External::into_draft).collect(), subject, self.rules(), cancel)
    }
}

impl External {
    fn into_draft(self) -> Draft {
        let Self { rule, cwe, severity, confidence, file, line, message, fix } = self;
        let (fingerprint, flow, other_flows, endpoints) = Default::default();
        Draft {
            finding: Finding {
                rule,
                fingerprint,
                cwe,
                severity,
                confidence,
                file,
                line,
                message,
                fix,
                flow,
                other_flows,
                endpoints,
            },
            category: if cwe.is_some() { Category::Security } else { Category::Quality },
            origin: Origin::External,
            endpoints: Vec::new(),
        }
    }
}

/// `words` without the file's `secrets`, on one line.
pub(crate) fn safe_to_show<'a>(words: &str, secrets: impl Iterator<Item = &'a str>) -> String {
    let mut secrets: Vec<_> = secrets.collect();
    // One secret may be a part of another.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let without =
        secrets.into_iter().fold(words.to_owned(), |words, secret| words.replace(secret, secrets::PLACEHOLDER));
    text::clip(&text::one_line(&secrets::mask_prose(&without)), text::LINE_LIMIT).into_owned()
}
