//! From what the rules hit to findings: one a place, each with its code, its fingerprint and its endpoints, in order.

mod fingerprint;
mod order;
pub(crate) mod overlap;
mod suppression;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;
use throughline_core::{Cancel, Document, text};

use crate::lexer::{self, Lines};
use crate::{Analysis, Category, Finding, Reach, RuleSet, Step, Subject, external};
use suppression::Suppressions;

/// A finding that still lacks its fingerprint, its endpoints and the text of its steps.
pub(crate) struct Draft {
    pub finding: Finding,
    pub category: Category,
    pub origin: Origin,
    /// Places in the list of routes.
    pub endpoints: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Flow,
    Pattern,
    External,
}

pub(crate) fn finish(drafts: Vec<Draft>, subject: &Subject, rules: &RuleSet, cancel: &Cancel) -> Result<Analysis> {
    let mut drafts = overlap::thin(drafts);
    show_steps(&mut drafts, subject);
    let files = drafts.par_chunk_by_mut(|a, b| a.finding.file == b.finding.file);
    let silenced = files.map(|drafts| cancel.check().map(|()| identify(drafts, subject, rules)));
    let silenced = silenced.collect::<Result<Vec<_>, _>>()?.concat();

    // The findings in code that every request runs share one list.
    let mut lists = HashMap::<_, Arc<[Reach]>>::default();
    for draft in &mut drafts {
        let list = lists.entry(std::mem::take(&mut draft.endpoints));
        draft.finding.endpoints =
            list.or_insert_with_key(|chosen| Reach::all(subject.endpoints, chosen.iter().copied()).into()).clone();
    }
    let mut ranked: Vec<_> = drafts.into_iter().zip(silenced).collect();
    // Equals stay in the order of file, line and rule.
    ranked.sort_by_key(|(draft, _)| order::rank(draft));
    let mut analysis = Analysis::default();
    for (draft, is_silenced) in ranked {
        if is_silenced { &mut analysis.suppressed } else { &mut analysis.findings }.push(draft.finding);
    }
    Ok(analysis)
}

/// Gives each step its line's text and symbol. Each file is read once.
fn show_steps(drafts: &mut [Draft], subject: &Subject) {
    let mut by_file: BTreeMap<String, Vec<&mut Step>> = BTreeMap::new();
    for draft in drafts {
        for step in draft.finding.flow.iter_mut().chain(draft.finding.other_flows.iter_mut().flatten()) {
            by_file.entry(step.file.clone()).or_default().push(step);
        }
    }
    by_file.into_par_iter().for_each(|(path, steps)| {
        with_document(subject, &path, |document| {
            let (lines, symbol_at) = (Lines::new(document.masked()), symbols(subject, &path));
            for step in steps {
                step.text = text::clip(lines.text(step.line).trim(), text::LINE_LIMIT).into_owned();
                step.symbol = symbol_at(step.line);
            }
        });
    });
}

/// Fingerprints the drafts of one file, and tells of each whether a comment silences it.
fn identify(drafts: &mut [Draft], subject: &Subject, rules: &RuleSet) -> Vec<bool> {
    let path = drafts[0].finding.file.clone();
    with_document(subject, &path, |document| {
        let (masked, tokens) = (document.masked(), lexer::tokens(&path, document.masked()));
        let mut prints = fingerprint::Maker::new(&path, masked, &tokens);
        let (suppressions, symbol_at) = (Suppressions::new(masked, &tokens), symbols(subject, &path));
        let identified = drafts.iter_mut().map(|Draft { finding, origin, .. }| {
            finding.fingerprint = prints.next(&finding.rule, finding.line, symbol_at(finding.line));
            if *origin == Origin::External {
                let secrets = || document.secrets().iter().map(|secret| &document.raw()[secret.clone()]);
                finding.message = external::safe_to_show(&finding.message, secrets());
                finding.fix = external::safe_to_show(&finding.fix, secrets());
            }
            suppressions.silence(finding, rules)
        });
        identified.collect()
    })
}

/// A file that is gone or binary counts as empty, so its findings are still reported.
fn with_document<T>(subject: &Subject, path: &str, work: impl FnOnce(&Document) -> T) -> T {
    let bytes = subject.snapshot.read(path).unwrap_or_default();
    work(&Document::decode(path, &bytes).or_else(|| Document::decode(path, &[])).expect("no bytes are not binary"))
}

/// The name of the symbol around a line. A file outside the program, such as a template, has none.
fn symbols<'s>(subject: &'s Subject, path: &str) -> impl Fn(usize) -> Option<String> + use<'s> {
    let unit = subject.program.file_at(path).map(|file| subject.program.unit(file));
    let by_line = unit.map(|unit| unit.symbols_by_line()).unwrap_or_default();
    move |line| Some(unit?.qualified_name((*by_line.get(line.checked_sub(1)?)?)?))
}
