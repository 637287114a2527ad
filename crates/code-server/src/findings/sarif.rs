//! Findings as a SARIF 2.1.0 log, which code hosts and editors show beside the code.

use serde_json::{Value, json};
use throughline_core::Note;
use throughline_core::sarif::{location, message, notification};
use throughline_core::tool::Part;
use throughline_rules::{Finding, Level, Rule};

use super::Shown;
use super::text::endpoints;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// What all results of one log have in common.
pub struct Log<'a> {
    pub rules: &'a [Rule],
    /// They were chosen for being absent from a base revision.
    pub are_new: bool,
    pub are_suppressed: bool,
    /// For the run's property bag.
    pub summary: Value,
}

impl Log<'_> {
    pub fn of(mut self, items: &[Shown], part: &Part) -> Value {
        let mut firsts: Vec<&Finding> = Vec::new();
        let mut results = Vec::new();
        for item in items {
            let index = firsts.iter().position(|first| first.rule == item.finding.rule).unwrap_or(firsts.len());
            firsts.extend((index == firsts.len()).then_some(&item.finding));
            results.push(self.result(item, index));
        }
        let rules: Vec<_> = firsts.into_iter().map(|first| self.rule(first)).collect();
        let notifications: Vec<_> = partial_note(part)
            .iter()
            .chain(part.notes)
            .map(|note| notification(note.code, note.file.as_deref(), &note.message))
            .collect();
        self.summary["total"] = part.total.into();
        if let Some(cursor) = &part.next_cursor {
            self.summary["next_cursor"] = cursor.as_str().into();
        }
        json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [{
            "tool": {"driver": {"name": "Throughline", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notifications}],
            "results": results,
            "properties": self.summary,
        }]})
    }

    /// Another analyser's rule is known only by what it found.
    fn rule(&self, first: &Finding) -> Value {
        let own = self.rules.iter().find(|rule| rule.id == first.rule);
        let mut rule = json!({
            "id": first.rule,
            "shortDescription": {"text": first.rule},
            "defaultConfiguration": {"level": level(own.map_or(first.severity, |rule| rule.severity))},
        });
        if let Some(own) = own {
            rule["fullDescription"] = json!({"text": own.reason});
            rule["help"] = json!({"text": own.fix});
        }
        if let Some(cwe) = first.cwe {
            // GitHub ranks security alerts by this number, on CVSS's scale.
            let score = match first.severity {
                Level::High => "8.0",
                Level::Medium => "5.5",
                Level::Low => "2.5",
            };
            rule["properties"] =
                json!({"tags": ["security", format!("external/cwe/cwe-{cwe:03}")], "security-severity": score});
        }
        rule
    }

    fn result(&self, Shown { finding, total_endpoints }: &Shown, rule_index: usize) -> Value {
        let mut sentences = vec![finding.message.clone()];
        sentences.extend(
            (*total_endpoints > 0).then(|| format!("Reached from {}", endpoints(&finding.endpoints, *total_endpoints))),
        );
        sentences.extend((!finding.fix.is_empty()).then(|| format!("Fix: {}", finding.fix)));
        let mut result = json!({
            "ruleId": finding.rule,
            "ruleIndex": rule_index,
            "level": level(finding.severity),
            "message": message(&sentences.join("\n")),
            "locations": [location(&finding.file, finding.line)],
            "partialFingerprints": {"throughline/v1": finding.fingerprint},
            "properties": {"confidence": finding.confidence, "endpoints": *finding.endpoints},
        });
        if !finding.flow.is_empty() {
            let steps = finding.flow.iter().map(|step| {
                let mut place = location(&step.file, step.line);
                place["message"] = message(&step.text);
                json!({"location": place})
            });
            result["codeFlows"] = json!([{"threadFlows": [{"locations": Vec::from_iter(steps)}]}]);
        }
        if self.are_new {
            result["baselineState"] = "new".into();
        }
        if self.are_suppressed {
            result["suppressions"] = json!([{"kind": "inSource"}]);
        }
        result
    }
}

fn level(severity: Level) -> &'static str {
    match severity {
        Level::High => "error",
        Level::Medium => "warning",
        Level::Low => "note",
    }
}

fn partial_note(Part { range, total, next_cursor, .. }: &Part) -> Option<Note> {
    let more = next_cursor.as_ref().map(|cursor| format!(" For more, repeat the call with cursor={cursor}."));
    let (first, last, more) = (range.start + 1, range.end, more.unwrap_or_default());
    let message = format!(
        "This log is a part: findings {first}-{last} of {total}.{more} For one whole log, give no `limit` and raise \
         --max-reply-bytes."
    );
    (range.len() < *total).then(|| Note::new("truncated", message))
}
