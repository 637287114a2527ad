//! The hunks of a unified diff, whose context stops short of secrets wherever `git apply` allows.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

const CONTEXT: usize = 3;

/// Lines of the old text, and the lines of the new one that take their place.
type Change = (Range<usize>, Range<usize>);

/// `secrets` are ranges of `before`, in order. True where the hunks show one after all.
pub fn write(before: &[u8], after: &[u8], secrets: &[Range<usize>], out: &mut Vec<u8>) -> bool {
    let [old, new] = [before, after].map(|bytes| Vec::from_iter(bytes.split_inclusive(|byte| *byte == b'\n')));
    let is_secret = Vec::from_iter(old.iter().scan(0, |end, line| {
        let start = std::mem::replace(end, *end + line.len());
        let next = secrets.get(secrets.partition_point(|secret| secret.end <= start));
        Some(next.is_some_and(|secret| secret.start < *end))
    }));
    let steps = capture_diff_slices(Algorithm::Myers, &old, &new);
    let changes = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
    let changes: Vec<Change> = changes.map(|step| (step.old_range(), step.new_range())).collect();
    let are_close = |(above, _): &Change, (below, _): &Change| {
        below.start - above.end <= 2 * CONTEXT && !is_secret[above.end..below.start].contains(&true)
    };
    let (mut written, mut shows_secret) = (0, false);
    for hunk in changes.chunk_by(are_close) {
        let ((first, new_first), (last, new_last)) = (&hunk[0], &hunk[hunk.len() - 1]);
        let is_plain = |at: &usize| !is_secret[*at];
        // Git takes a hunk with no line after it for the file's end, and needs some line to place a hunk by.
        let below =
            (last.end..old.len()).take(CONTEXT).take_while(is_plain).count().max(usize::from(last.end < old.len()));
        let above = (written..first.start).rev().take(CONTEXT).take_while(is_plain).count();
        let above = above.max(usize::from(first.start == old.len() && written < old.len()));
        let shown = first.start - above..last.end + below;
        out.extend(
            format!("@@ -{} +{} @@\n", span(&shown), span(&(new_first.start - above..new_last.end + below))).bytes(),
        );
        let mut at = shown.start;
        for (removed, added) in hunk {
            write_lines(b' ', &old[at..removed.start], out);
            write_lines(b'-', &old[removed.clone()], out);
            write_lines(b'+', &new[added.clone()], out);
            at = removed.end;
        }
        write_lines(b' ', &old[at..shown.end], out);
        written = shown.end;
        shows_secret |= is_secret[shown].contains(&true);
    }
    shows_secret
}

fn span(lines: &Range<usize>) -> String {
    format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len())
}

fn write_lines(sign: u8, lines: &[&[u8]], out: &mut Vec<u8>) {
    for line in lines {
        out.push(sign);
        out.extend(*line);
        if !line.ends_with(b"\n") {
            out.extend(b"\n\\ No newline at end of file\n");
        }
    }
}
