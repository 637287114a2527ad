//! Finding secrets in text and masking them, while ordinary code stays as it is.
//!
//! Each module below finds one kind and adds the byte ranges of the values. A range may span lines;
//! it is then masked line by line, so that line numbers stay true.
//!
//! The work is linear in the text. Where values run on through one another so often that it would not be,
//! all the rest of the text counts as one secret.

mod assignments;
mod defaults;
mod literals;
mod names;
mod pairs;
mod private_keys;
mod shapes;
mod sql_rows;
mod syntax;
mod values;
mod wrappers;

use std::borrow::Cow;
use std::ops::Range;

use clap::error::{ContextKind, ContextValue};

pub use names::{is_secret_name, words as name_words};
use syntax::Syntax;

use crate::text::among;

pub const PLACEHOLDER: &str = "[redacted]";

/// Stands for each byte of a placeholder in searchable text: the ASCII "substitute" character.
pub const FILLER: u8 = 0x1a;

type Spans = Vec<Range<usize>>;

/// Text in which at least one secret was replaced.
pub struct Masked {
    text: String,
    placeholders: Vec<usize>,
    /// Where the secrets are in the raw text, in order.
    secrets: Spans,
}

impl Masked {
    fn new(raw: &str, mut spans: Spans) -> Option<Self> {
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        if spans.is_empty() {
            return None;
        }
        let mut masked =
            Self { text: String::with_capacity(raw.len()), placeholders: Vec::new(), secrets: spans.clone() };
        let mut done = 0;
        for span in spans {
            masked.text += &raw[done..span.start];
            for (index, line) in raw[span.clone()].split('\n').enumerate() {
                let secret = line.trim_start();
                if index > 0 {
                    masked.text.push('\n');
                    masked.text += &line[..line.len() - secret.len()];
                }
                if !secret.is_empty() {
                    masked.placeholders.push(masked.text.len());
                    masked.text += PLACEHOLDER;
                }
            }
            done = span.end;
        }
        masked.text += &raw[done..];
        Some(masked)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn secrets(&self) -> &[Range<usize>] {
        &self.secrets
    }

    /// The `range` of the raw text, with whatever part of a secret lies in it replaced.
    pub(crate) fn slice<'a>(&self, raw: &'a str, range: Range<usize>) -> Cow<'a, str> {
        let from_first = &self.secrets[self.secrets.partition_point(|secret| secret.end <= range.start)..];
        let inside = from_first
            .iter()
            .take_while(|secret| secret.start < range.end)
            .map(|secret| secret.start.max(range.start) - range.start..secret.end.min(range.end) - range.start);
        replace(&raw[range.clone()], inside.collect())
    }

    pub fn searchable(&self) -> Vec<u8> {
        let mut bytes = self.text.clone().into_bytes();
        for &start in &self.placeholders {
            bytes[start..start + PLACEHOLDER.len()].fill(FILLER);
        }
        bytes
    }
}

/// Masks a whole file, whose `path` tells its syntax. None where it holds no secret.
pub fn mask_file(path: &str, text: &str) -> Option<Masked> {
    Masked::new(text, find_all(text, Syntax::of(path)))
}

/// Masks free text: a commit message, a column's comment, an operation's description.
pub fn mask_prose(text: &str) -> Cow<'_, str> {
    replace(text, find_all(text, Syntax::Prose))
}

/// Masks one SQL statement or expression.
pub fn mask_sql(text: &str) -> Cow<'_, str> {
    replace(text, find_all(text, Syntax::Sql))
}

/// The backstop over every reply and log line. It knows only what is a secret in any context: token
/// shapes and passwords in URLs.
pub fn scrub(text: &str) -> Cow<'_, str> {
    let mut spans = Spans::new();
    shapes::find(text, &mut spans);
    replace(text, spans)
}

/// True for a name or path that may be a connection string which lost its flag or is mistyped.
pub fn may_be_login(given: &str) -> bool {
    let is_drive = |rest: &&str| rest.starts_with(":\\") || rest.starts_with(":/") && !rest.starts_with("://");
    let after_drive = given.get(1..).filter(is_drive).map_or(given, |rest| &rest[1..]);
    after_drive.contains([':', '@', '=', ';'])
}

/// A name or path that the user gave, as an error may quote it.
pub fn unless_login(given: &str) -> &str {
    if may_be_login(given) { PLACEHOLDER } else { given }
}

/// Clap quotes a word that it cannot place.
pub fn without_logins(mut error: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidSubcommand, ContextKind::InvalidValue] {
        if matches!(error.get(kind), Some(ContextValue::String(word)) if may_be_login(word)) {
            error.insert(kind, ContextValue::String(PLACEHOLDER.into()));
            error.remove(ContextKind::Suggested);
        }
    }
    error
}

fn replace(text: &str, spans: Spans) -> Cow<'_, str> {
    Masked::new(text, spans).map_or(Cow::Borrowed(text), |masked| Cow::Owned(masked.text))
}

fn find_all(text: &str, syntax: Syntax) -> Spans {
    // Readers of settings end a line at a stray carriage return too. The offsets stay the same.
    if text.contains('\r') {
        return find_all(&text.replace('\r', "\n"), syntax);
    }
    let mut spans = Spans::new();
    shapes::find(text, &mut spans);
    private_keys::find(text, &mut spans);
    assignments::find(text, syntax, &mut spans);
    wrappers::find_signing_keys(text, &mut spans);
    pairs::find_by_layout(text, syntax, &mut spans);
    if syntax == Syntax::Sql {
        sql_rows::find(text, &mut spans);
    }
    spans
}

/// Where `part`, a slice of `text`, lies in it.
fn span_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn first_line(text: &str) -> &str {
    &text[..memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())]
}

/// The length of the first `lines`, for as long as they are blank or start at `column` or beyond.
fn lines_from_column<'a>(lines: impl Iterator<Item = &'a str>, column: usize) -> usize {
    lines
        .take_while(|line| line.trim().is_empty() || line.len() - line.trim_start().len() >= column)
        .map(str::len)
        .sum()
}
