//! Which findings edits add, fix, or leave as they were.

use std::collections::HashMap;

use throughline_core::Note;
use throughline_core::files::Snapshot;
use throughline_core::tool::Call;
use throughline_rules::{Analysis, Finding, Level};

use super::disguise::without_stand_ins;
use super::{Effects, LineMaps};
use crate::audit::{Pairing, Side};
use crate::findings::Shown;

type Analysed<'a> = (&'a Analysis, &'a dyn Snapshot);

/// Fills in only the lists of findings.
pub(super) fn compare((before, old): Analysed, (after, new): Analysed, maps: &LineMaps, call: &Call) -> Effects {
    // A comment that silences a finding does not fix it.
    let [was, is] = [before, after].map(|analysis| [&analysis.findings[..], &analysis.suppressed].concat());
    let mut pairing =
        Pairing::of(Side { findings: &was, snapshot: old }, Side { findings: &is, snapshot: new }, &HashMap::new());
    // Nor does rewriting its line in a way that has the same flaw.
    pairing.add(
        |old| Some((&old.rule, &old.file, maps.onward(&old.file, old.line))),
        |new| Some((&new.rule, &new.file, maps.change_at(&new.file, new.line)?)),
    );
    let is_newly_silenced = |it: &&Finding| before.suppressed.iter().all(|old| old.fingerprint != it.fingerprint);
    let silenced = places(after.suppressed.iter().filter(is_newly_silenced));
    call.notes(Note::naming("suppressed", "newly silenced by throughline-ignore, and not fixed", &silenced));
    let (added, doubts): (Vec<_>, Vec<_>) = pairing.added().partition(|it| it.confidence > Level::Low);
    call.notes(Note::naming("low_confidence", "new, but of low confidence", &places(doubts.into_iter())));

    let is_touched = |it: &&Finding| {
        let mut lines = it.flow.iter().map(|step| (&step.file, step.line)).chain([(&it.file, it.line)]);
        lines.any(|(file, line)| maps.change_at(file, line).is_some())
    };
    // A doubt that is gone because it has become a proven flow is not fixed.
    let is_cured = |old: &&Finding| {
        let lines = maps.onward(&old.file, old.line);
        !added.iter().any(|new| (&new.rule, &new.file) == (&old.rule, &old.file) && lines.contains(&new.line))
    };
    Effects {
        new_findings: added.iter().copied().map(shown).collect(),
        fixed_findings: pairing.gone().filter(is_cured).map(shown).collect(),
        remaining_findings: pairing
            .kept()
            .filter(|it| it.confidence > Level::Low)
            .filter(is_touched)
            .map(shown)
            .collect(),
        ..Effects::default()
    }
}

fn places<'f>(findings: impl Iterator<Item = &'f Finding>) -> Vec<String> {
    findings.map(|it| format!("{} at {}:{}", it.rule, it.file, it.line)).collect()
}

fn shown(finding: &Finding) -> Shown {
    let mut shown = Shown::from(finding);
    shown.finding.flow.iter_mut().for_each(|step| step.text = without_stand_ins(&step.text));
    shown
}
