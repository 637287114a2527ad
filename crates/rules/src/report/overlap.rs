//! One flaw, one finding.

use std::cmp::Reverse;

use super::{Draft, Origin};

/// Keeps the surest account of each flaw, in the order of file, line and rule.
pub(super) fn thin(mut drafts: Vec<Draft>) -> Vec<Draft> {
    // Where no way is known, a pattern says more than a flow does.
    let merit =
        |draft: &Draft| (Reverse(draft.finding.confidence), draft.finding.flow.is_empty(), Reverse(draft.origin));
    drafts.sort_by(|a, b| (place(a), &a.finding.rule, merit(a)).cmp(&(place(b), &b.finding.rule, merit(b))));
    drafts.dedup_by(|next, kept| {
        let is_same = (place(next), &next.finding.rule) == (place(kept), &kept.finding.rule);
        // The endpoints of a mere guess must not make a proven flow look more exposed.
        if is_same && next.finding.confidence == kept.finding.confidence {
            kept.endpoints.append(&mut next.endpoints);
        }
        is_same
    });
    let is_outdone = |draft: &Draft, line: &[Draft]| {
        line.iter()
            .any(|other| other.origin != draft.origin && is_same_flaw(draft, other) && merit(other) < merit(draft))
    };
    let lines = drafts.chunk_by(|a, b| place(a) == place(b));
    let outdone: Vec<_> = lines.flat_map(|line| line.iter().map(|draft| is_outdone(draft, line))).collect();
    drafts.into_iter().zip(outdone).filter_map(|(draft, is_outdone)| (!is_outdone).then_some(draft)).collect()
}

fn place(draft: &Draft) -> (&str, usize) {
    (&draft.finding.file, draft.finding.line)
}

/// Whether a flow and a pattern tell of one thing that is run.
fn is_same_flaw(a: &Draft, b: &Draft) -> bool {
    let are_ours = a.origin != Origin::External && b.origin != Origin::External;
    are_ours && a.finding.cwe.zip(b.finding.cwe).is_some_and(|(a, b)| is_about_running(a) && are_alike(a, b))
}

/// Code, a command or a serialised object.
pub(crate) fn is_about_running(cwe: u32) -> bool {
    matches!(cwe, 77 | 78 | 94 | 95 | 502)
}

pub(crate) fn are_alike(a: u32, b: u32) -> bool {
    a == b || matches!((a, b), (94 | 95, 94 | 95) | (77 | 78, 77 | 78))
}
