//! Which lines differ between two texts, exactly as git's blame sees it.

use std::ops::Range;

use anyhow::Result;
use git2::{DiffOptions, Patch};
use throughline_core::{text, wording};

/// A comparison takes many times its texts' memory, and cannot be interrupted.
pub const COMPARED_BYTES: u64 = 64 << 20;
const COMPARED_LINES: usize = 250_000;

/// A file's version that is past the limits of a comparison.
#[derive(Debug)]
pub struct TooLarge;

impl std::fmt::Display for TooLarge {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let size = wording::size(COMPARED_BYTES);
        write!(f, "a version of the file has over {size} or {COMPARED_LINES} lines, so it is not compared")
    }
}

impl std::error::Error for TooLarge {}

pub(super) fn check_size(text: &[u8]) -> Result<(), TooLarge> {
    let fits = text.len() as u64 <= COMPARED_BYTES && memchr::memchr_iter(b'\n', text).count() <= COMPARED_LINES;
    if fits { Ok(()) } else { Err(TooLarge) }
}

/// Lines that were replaced, counted from 0. Either range may be empty.
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The options under which libgit2's diff chooses the same lines as git's.
pub(super) fn diff_options(context: u32) -> DiffOptions {
    let mut options = DiffOptions::new();
    options.context_lines(context).indent_heuristic(true).force_text(true);
    options
}

/// Gives each distinct line a stand-in of a few bytes: its indentation and a number.
///
/// The diff looks only at which lines are equal, blank or indented, so it treats the stand-ins as it
/// would the lines. It is much quicker on them, since libgit2 takes the SHA-1 of all that it is given.
#[derive(Default)]
pub struct StandIns(foldhash::HashMap<Box<[u8]>, Box<[u8]>>);

/// A file's content, ready to be compared.
pub struct Text {
    content: Vec<u8>,
    stand_ins: Vec<u8>,
}

impl StandIns {
    pub fn text(&mut self, content: Vec<u8>) -> Text {
        let (mut stand_ins, mut start) = (Vec::with_capacity(content.len() / 4), 0);
        let unfinished = content.last().is_some_and(|last| *last != b'\n').then_some(content.len());
        for end in memchr::memchr_iter(b'\n', &content).map(|line_feed| line_feed + 1).chain(unfinished) {
            let line = &content[std::mem::replace(&mut start, end)..end];
            match self.0.get(line) {
                Some(known) => stand_ins.extend_from_slice(known),
                None => {
                    let new = stand_in(line, self.0.len());
                    stand_ins.extend_from_slice(self.0.entry(line.into()).or_insert(new));
                }
            }
        }
        Text { content, stand_ins }
    }
}

fn stand_in(line: &[u8], mut number: usize) -> Box<[u8]> {
    let indent = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count();
    // A blank line stands for itself. Any other gets digits that no whitespace can be taken for.
    let mut stand_in = line[..indent].to_vec();
    if indent < line.len() {
        if stand_in.iter().all(|byte| *byte == b' ') {
            stand_in = [b"\t".repeat(indent / 8), b" ".repeat(indent % 8)].concat();
        }
        loop {
            stand_in.push(b'!' + (number % 90) as u8);
            number /= 90;
            if number == 0 {
                break;
            }
        }
        stand_in.push(b'\n');
    }
    stand_in.into()
}

/// Both texts must come from one [`StandIns`].
pub fn edits(old: &Text, new: &Text) -> Result<Vec<Edit>> {
    let tail = &old.content[old.content.len() - shared_tail(&old.content, &new.content)..];
    // Equal lines have equal stand-ins, so the tail's are as long in both.
    let tail_lines = memchr::memchr_iter(b'\n', tail).count() + usize::from(!tail.is_empty() && !tail.ends_with(b"\n"));
    let dropped: usize =
        old.stand_ins.split_inclusive(|byte| *byte == b'\n').rev().take(tail_lines).map(<[u8]>::len).sum();
    let [old, new] = [old, new].map(|text| &text.stand_ins[..text.stand_ins.len() - dropped]);
    let patch = Patch::from_buffers(old, None, new, None, Some(&mut diff_options(0)))?;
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

/// A file's bytes in a form whose line feeds are its line ends.
pub(super) fn with_plain_line_feeds(bytes: Vec<u8>) -> Vec<u8> {
    let needs_decoding = text::is_utf16(&bytes) || text::ends_lines_with_cr(&bytes);
    if needs_decoding { text::decode(&bytes).0.into_owned().into_bytes() } else { bytes }
}
