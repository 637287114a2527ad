//! `list_rules`: what the analysis looks for.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::digest;
use throughline_core::text::one_line;
use throughline_core::tool::{Call, Listing, NoSummary, Page, Tool};
use throughline_core::wording::count;
use throughline_rules::{Category, Level};

use crate::audit::Auditor;
use crate::findings::RuleChoice;

pub struct ListRules(pub Arc<Auditor>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// Only these, each with its fix: ids, CWEs or kinds, such as ["CWE-89"] or ["quality"].
    #[serde(default)]
    rules: Vec<String>,
}

#[derive(Clone, Hash, Serialize, JsonSchema)]
pub struct Rule {
    id: String,
    /// security or quality.
    category: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cwe: Option<u32>,
    severity: Level,
    /// Why what it finds matters.
    reason: String,
    fix: String,
}

pub struct Rules {
    rules: Vec<Rule>,
    shows_fixes: bool,
}

impl Tool for ListRules {
    const NAME: &str = "list_rules";
    const DESCRIPTION: &str = "What run_static_analysis, review_code and check_security look for: each rule's id, severity, CWE \
        and reason.";
    const NARROW: &str = "choose `rules`";

    type Args = Args;
    type Output = Rules;

    fn run(&self, args: Args, call: &Call) -> Result<Rules> {
        let analyser = self.0.analyser(&call.cancel)?;
        let all = analyser.rules().rules();
        let choice = RuleChoice::parse(&args.rules, all)?;
        let mut chosen: Vec<_> = all.iter().filter(|rule| choice.includes(&rule.id)).collect();
        chosen.sort_by_key(|rule| (rule.category == Category::Quality, std::cmp::Reverse(rule.severity), &rule.id));
        let rules = chosen.into_iter().map(|rule| Rule {
            id: rule.id.clone(),
            category: if rule.category == Category::Quality { "quality" } else { "security" },
            cwe: rule.cwe,
            severity: rule.severity,
            reason: one_line(&rule.reason),
            fix: one_line(&rule.fix),
        });
        Ok(Rules { rules: rules.collect(), shows_fixes: !args.rules.is_empty() })
    }
}

impl Listing for Rules {
    type Item = Rule;
    type Summary = NoSummary;

    fn total(&self) -> usize {
        self.rules.len()
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<Rule>> {
        Ok(self.rules[range].to_vec())
    }

    fn version(&self) -> u64 {
        digest(&self.rules)
    }

    fn text(&self, page: &Page<Rule>) -> String {
        let mut out = if page.is_first { format!("{}.\n", count(self.rules.len(), "rule")) } else { String::new() };
        for kind in page.items.chunk_by(|a, b| a.category == b.category) {
            let _ = writeln!(out, "\n{}:", kind[0].category);
            for Rule { id, cwe, severity, reason, fix, .. } in kind {
                let cwe = cwe.map(|cwe| format!(", CWE-{cwe}")).unwrap_or_default();
                let fix = if self.shows_fixes { format!("\n  Fix: {fix}") } else { String::new() };
                let _ = writeln!(out, "{id} ({}{cwe}): {reason}{fix}", severity.word());
            }
        }
        out
    }
}
