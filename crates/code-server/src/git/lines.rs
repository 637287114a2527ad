//! Which lines differ between two texts, exactly as git's blame sees it.

use std::ops::Range;

use anyhow::Result;
use git2::{DiffOptions, Patch};
use throughline_core::text;

/// Lines that were replaced, counted from 0. Either range may be empty.
pub(super) struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The options under which libgit2's diff chooses the same lines as git's.
pub(super) fn diff_options(context: u32) -> DiffOptions {
    let mut options = DiffOptions::new();
    options.context_lines(context).indent_heuristic(true).force_text(true);
    options
}

pub(super) fn edits(old: &[u8], new: &[u8]) -> Result<Vec<Edit>> {
    let tail = shared_tail(old, new);
    let patch = Patch::from_buffers(
        &old[..old.len() - tail],
        None,
        &new[..new.len() - tail],
        None,
        Some(&mut diff_options(0)),
    )?;
    // A hunk with no lines on one side names the line before it there.
    let range = |start: u32, length: u32| {
        let first = (start - u32::from(length > 0)) as usize;
        first..first + length as usize
    };
    let edit = |index| {
        let (hunk, _) = patch.hunk(index)?;
        Ok(Edit { old: range(hunk.old_start(), hunk.old_lines()), new: range(hunk.new_start(), hunk.new_lines()) })
    };
    (0..patch.num_hunks()).map(edit).collect()
}

/// The bytes that git drops from the end of both texts before a diff with no context: equal
/// kilobytes, less the line that they begin in. That moves some hunks, so blame must do the same.
fn shared_tail(old: &[u8], new: &[u8]) -> usize {
    const BLOCK: usize = 1024;
    let equal = BLOCK * old.rchunks_exact(BLOCK).zip(new.rchunks_exact(BLOCK)).take_while(|(a, b)| a == b).count();
    memchr::memchr(b'\n', &old[old.len() - equal..]).map_or(0, |line_end| equal - line_end - 1)
}

/// A file's bytes in a form whose line feeds are its line ends. Only UTF-16 needs a change.
pub(super) fn with_plain_line_feeds(bytes: Vec<u8>) -> Vec<u8> {
    if text::is_utf16(&bytes) { text::decode(&bytes).0.into_owned().into_bytes() } else { bytes }
}
