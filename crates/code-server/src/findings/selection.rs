//! Which findings a call asks for, and a count of those that it passes over.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::files::below;
use throughline_core::text::clip;
use throughline_core::wording::{did_you_mean, first_few};
use throughline_rules::{Analysis, Category, Finding, Level, Rule, Step};

use super::Shown;

/// The `rules` argument, as the ids that it stands for.
#[derive(Default)]
pub struct RuleChoice {
    /// None for all.
    ids: Option<BTreeSet<String>>,
    /// Asked for so exactly that a low severity is no reason to leave them out.
    named: BTreeSet<String>,
}

pub struct Selection {
    /// Empty for the whole project.
    pub path: String,
    pub rules: RuleChoice,
    pub min_severity: Option<Level>,
    pub min_confidence: Level,
}

/// What `path` and `rules` choose, and the list leaves out.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Unlisted {
    /// For each rule, how many are under `min_severity`.
    pub below_severity: BTreeMap<String, usize>,
    /// For each rule, how many of the rest are under `min_confidence`.
    pub below_confidence: BTreeMap<String, usize>,
    /// How many a throughline-ignore comment silences.
    pub suppressed: usize,
}

impl RuleChoice {
    pub fn parse(words: &[String], rules: &[Rule]) -> Result<Self> {
        let traits = || rules.iter().map(|rule| (&rule.id, rule.category, rule.cwe));
        let mut choice = Self::default();
        for word in split(words) {
            ensure!(choice.add(word, traits()), "`rules` names no rule `{}`.{}", clip(word, 60), advice(word, rules));
        }
        Ok(choice)
    }

    /// For another analyser, whose rules are known only by what they found. So no word is an error.
    pub fn among(words: &[String], found: &Analysis) -> Self {
        let category = |it: &Finding| if it.cwe.is_some() { Category::Security } else { Category::Quality };
        let traits = || found.findings.iter().chain(&found.suppressed).map(|it| (&it.rule, category(it), it.cwe));
        let mut choice = Self::default();
        for word in split(words) {
            choice.add(word, traits());
        }
        choice
    }

    /// False where `word` stands for none of the rules.
    fn add<'r>(&mut self, word: &str, rules: impl Iterator<Item = (&'r String, Category, Option<u32>)>) -> bool {
        let kind = word.to_ascii_lowercase();
        let meant = rules.filter(|(id, category, cwe)| match (kind.as_str(), category) {
            ("security", Category::Security) | ("quality", Category::Quality) => true,
            _ => id.eq_ignore_ascii_case(word) || cwe.is_some() && *cwe == cwe_in(word),
        });
        let ids: Vec<_> = meant.map(|(id, ..)| id.clone()).collect();
        if kind != "security" {
            self.named.extend(ids.iter().cloned());
        }
        self.ids.get_or_insert_default().extend(ids.iter().cloned());
        !ids.is_empty()
    }

    pub fn includes(&self, id: &str) -> bool {
        self.ids.as_ref().is_none_or(|ids| ids.contains(id))
    }
}

fn split(words: &[String]) -> impl Iterator<Item = &str> {
    words.iter().flat_map(|word| word.split(',')).map(str::trim).filter(|word| !word.is_empty())
}

fn cwe_in(word: &str) -> Option<u32> {
    word.to_ascii_lowercase().trim_start_matches("cwe").trim_start_matches(['-', ' ']).parse().ok()
}

fn advice(word: &str, rules: &[Rule]) -> String {
    if cwe_in(word).is_some() {
        let known: BTreeSet<_> = rules.iter().filter_map(|rule| rule.cwe).collect();
        return format!(" Rules exist for CWE {}", Vec::from_iter(known.iter().map(u32::to_string)).join(", "));
    }
    let ids: Vec<_> = rules.iter().map(|rule| rule.id.as_str()).collect();
    let hint = did_you_mean(word, ids.iter().copied().chain(["security", "quality"]));
    format!("{hint} Give security, quality, a CWE such as CWE-89, or ids: {}", first_few(&ids, 80))
}

impl Selection {
    /// The first of a finding's flows that has a step in `path`.
    fn flow_through<'f>(&self, finding: &'f Finding) -> Option<&'f Vec<Step>> {
        [&finding.flow]
            .into_iter()
            .chain(&finding.other_flows)
            .find(|flow| flow.iter().any(|step| below(&step.file, &self.path).is_some()))
    }

    pub fn shown(&self, finding: &Finding) -> Shown {
        let mut shown = Shown::from(finding);
        shown.finding.flow = self.flow_through(finding).unwrap_or(&finding.flow).clone();
        shown
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        self.rules.includes(&finding.rule)
            && (below(&finding.file, &self.path).is_some() || self.flow_through(finding).is_some())
    }

    /// The findings to list. Those that only their levels keep out are counted in `unlisted`.
    pub fn sift<'f>(&self, findings: impl Iterator<Item = &'f Finding>, unlisted: &mut Unlisted) -> Vec<&'f Finding> {
        let mut listed = Vec::new();
        for finding in findings.filter(|finding| self.covers(finding)) {
            let usual = if self.rules.named.contains(&finding.rule) { Level::Low } else { Level::Medium };
            if finding.severity < self.min_severity.unwrap_or(usual) {
                *unlisted.below_severity.entry(finding.rule.clone()).or_default() += 1;
            } else if finding.confidence < self.min_confidence {
                *unlisted.below_confidence.entry(finding.rule.clone()).or_default() += 1;
            } else {
                listed.push(finding);
            }
        }
        listed
    }
}

impl Unlisted {
    /// A line for each kind, with how to see it.
    pub fn text(&self) -> String {
        let line = |counts: &BTreeMap<String, usize>, what: &str| {
            let mut rules: Vec<_> = counts.iter().collect();
            rules.sort_by_key(|(_, number)| Reverse(**number));
            let rules: Vec<_> = rules.into_iter().map(|(rule, number)| format!("{rule} {number}")).collect();
            let (total, rules) = (counts.values().sum::<usize>(), first_few(&rules, 8));
            (total > 0).then(|| format!("Not listed, {total} of lower {what} (min_{what}=low shows them): {rules}.\n"))
        };
        let suppressed = (self.suppressed > 0).then(|| {
            format!("Not listed, {} silenced by throughline-ignore (suppressed=true shows them).\n", self.suppressed)
        });
        let lines = [line(&self.below_confidence, "confidence"), line(&self.below_severity, "severity"), suppressed];
        lines.into_iter().flatten().collect()
    }
}
