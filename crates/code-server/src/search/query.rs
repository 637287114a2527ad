//! A search pattern, matched so that no result depends on a masked value.

use std::cmp::Reverse;
use std::io;
use std::ops::{ControlFlow, Range};

use anyhow::{Result, anyhow, ensure};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkMatch};
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind};
use throughline_core::files::file_name;
use throughline_core::secrets::FILLER;
use throughline_core::{Cancel, Document, Note, text};

const PATTERN_LIMIT: usize = 20_000;
/// Of the compiled pattern, and of what each thread remembers while it matches.
const MEMORY_LIMIT: usize = 32 << 20;
/// A match cannot be interrupted, so a file is searched in blocks of about this size.
const BLOCK: usize = 64 << 10;
/// The most that a line's bytes times the pattern's [`width`] may be, which bounds the time for one line.
const WORK_LIMIT: usize = 1 << 30;

pub struct QueryOptions {
    pub regex: bool,
    /// None for smart case: exact only where the pattern has a capital.
    pub case_sensitive: Option<bool>,
    pub whole_word: bool,
}

pub struct Query {
    matcher: RegexMatcher,
    prefilter: Option<Prefilter>,
    spans_folders: bool,
    width: usize,
    /// It is plain text with the look of a regular expression.
    may_be_misread: bool,
}

/// Finds text that every match must hold, so that most files need no decoding or masking.
///
/// The pattern itself cannot serve: whether `KEY=[^a]` matches the raw text tells a letter of the key.
struct Prefilter {
    literals: RegexMatcher,
    is_ascii: bool,
}

pub(super) struct MatchingLine {
    pub number: usize,
    /// The line in the masked text, less its line end.
    pub span: Range<usize>,
    /// The byte in the line at which the first match starts.
    pub column: usize,
}

impl Query {
    pub fn new(pattern: &str, options: &QueryOptions) -> Result<Self> {
        ensure!(!pattern.is_empty(), "`pattern` is empty. Give a keyword, such as a function name");
        ensure!(
            !pattern.contains('\n'),
            "`pattern` has a line break, but a match lies within one line. Search for one of the lines"
        );
        ensure!(pattern.len() <= PATTERN_LIMIT, "`pattern` has over {PATTERN_LIMIT} bytes. Search for a part of it");
        let source = if options.regex { pattern.to_owned() } else { regex_syntax::escape(pattern) };
        let invalid = |error: &dyn std::fmt::Display| {
            let error = error.to_string();
            if error.contains("exceeds size limit") {
                return anyhow!(
                    "`pattern` is too large once its repetitions are written out. Lower the counts in braces"
                );
            }
            let error = Vec::from_iter(error.lines().map(|line| text::clip(line, text::LINE_LIMIT))).join("\n");
            anyhow!(
                "`pattern` is not a valid regular expression. To find it as plain text, leave `regex` out.\n{error}"
            )
        };
        let parsed =
            regex_syntax::ParserBuilder::new().utf8(false).build().parse(&source).map_err(|error| invalid(&error))?;
        let mut builder = RegexMatcherBuilder::new();
        builder.size_limit(MEMORY_LIMIT).dfa_size_limit(MEMORY_LIMIT);
        builder.case_smart(options.case_sensitive.is_none()).case_insensitive(options.case_sensitive == Some(false));
        // A flag or a named class can put capitals in the literals that smart case does not count.
        let adds_capitals = options.regex && ["(?", "[:", "\\p", "\\P"].iter().any(|sign| pattern.contains(sign));
        let prefilter = Prefilter::new(&parsed, (!adds_capitals).then_some(&builder));
        builder.multi_line(true).line_terminator(Some(b'\n')).word(options.whole_word);
        Ok(Self {
            matcher: builder.build(&source).map_err(|error| invalid(&error))?,
            prefilter,
            spans_folders: pattern.contains('/'),
            width: width(&parsed),
            may_be_misread: !options.regex && ["|", ".*", ".+", "\\", "^"].iter().any(|sign| pattern.contains(sign)),
        })
    }

    /// For a search that found nothing.
    pub fn literal_note(&self) -> Option<Note> {
        let advice = "`pattern` was read as plain text; for a regular expression, pass regex=true";
        self.may_be_misread.then(|| Note::new("literal", advice))
    }

    /// False where a text that is not yet masked is certain to hold no match.
    pub fn may_match(&self, raw: &str) -> bool {
        self.prefilter.as_ref().is_none_or(|prefilter| prefilter.finds(raw.as_bytes()))
    }

    /// Where the first match starts, in masked text whose placeholders are overwritten by [`FILLER`].
    pub fn first_match(&self, searchable: &[u8]) -> Option<usize> {
        first_match(&self.matcher, searchable)
    }

    pub(super) fn matches_path(&self, path: &str) -> bool {
        let name = if self.spans_folders { path } else { file_name(path) };
        self.matcher.is_match(name.as_bytes()).unwrap_or(false)
    }

    /// The decoded file, unless it is certain to hold no match.
    pub(super) fn candidate<'a>(&self, path: &'a str, bytes: &'a [u8]) -> Option<Document<'a>> {
        match &self.prefilter {
            None => Document::decode(path, bytes),
            Some(prefilter) if prefilter.is_ascii && !text::is_utf16(bytes) => {
                prefilter.finds(bytes).then(|| Document::decode(path, bytes))?
            }
            Some(prefilter) => {
                Document::decode(path, bytes).filter(|document| prefilter.finds(document.raw().as_bytes()))
            }
        }
    }

    /// Gives `visit` each matching line of masked text, until it breaks off. False where a line was too long to search.
    pub(super) fn each_match(
        &self,
        searchable: &[u8],
        cancel: &Cancel,
        visit: &mut dyn FnMut(MatchingLine) -> ControlFlow<()>,
    ) -> io::Result<bool> {
        thread_local!(static SEARCHER: std::cell::RefCell<Searcher> = SearcherBuilder::new().bom_sniffing(false).build().into());
        let mut sink = Visitor { matcher: &self.matcher, visit, start: 0, lines_before: 0, is_done: false };
        let mut is_whole = true;
        while sink.start < searchable.len() && !sink.is_done && !cancel.is_cancelled() {
            let rest = &searchable[sink.start..];
            let least = rest.len().min(BLOCK);
            let block = &rest[..memchr::memchr(b'\n', &rest[least - 1..]).map_or(rest.len(), |more| least + more)];
            let last_line = memchr::memrchr(b'\n', &block[..least - 1]).map_or(0, |end| end + 1);
            let is_too_long = (block.len() - last_line).saturating_mul(self.width) > WORK_LIMIT;
            let (searched, skipped) = block.split_at(if is_too_long { last_line } else { block.len() });
            // A secret may have let the file past the prefilter, and must not decide this.
            is_whole &= !is_too_long || self.prefilter.as_ref().is_some_and(|prefilter| !prefilter.finds(skipped));
            SEARCHER.with_borrow_mut(|searcher| searcher.search_slice(&self.matcher, searched, &mut sink))?;
            sink.start += block.len();
            sink.lines_before += memchr::memchr_iter(b'\n', block).count();
        }
        Ok(is_whole)
    }
}

/// About how many places in a pattern a match may be at, at one time. A pattern nests at most 250 deep.
fn width(pattern: &Hir) -> usize {
    let parts = pattern.kind().subs().iter().map(width);
    match pattern.kind() {
        HirKind::Repetition(it) => parts.fold(it.max.unwrap_or(it.min).max(1) as usize, usize::saturating_mul),
        HirKind::Concat(_) => parts.fold(0, usize::saturating_add),
        _ => parts.max().unwrap_or(1),
    }
}

impl Prefilter {
    /// `same_case` carries the pattern's case rule. Without it, any case is let through.
    fn new(pattern: &Hir, same_case: Option<&RegexMatcherBuilder>) -> Option<Self> {
        let parts = if let HirKind::Concat(parts) = pattern.kind() { parts.as_slice() } else { &[] };
        let starts = |part: &Hir| -> Option<Vec<String>> {
            let sequence = Extractor::new().extract(part);
            let text = |bytes: &[u8]| bytes.utf8_chunks().next().map(|chunk| chunk.valid().to_owned());
            let usable = |literal: &String| !literal.is_empty() && !literal.as_bytes().contains(&FILLER);
            sequence.literals()?.iter().map(|literal| text(literal.as_bytes()).filter(usable)).collect()
        };
        let rarity = |literals: &Vec<String>| (literals.iter().map(String::len).min(), Reverse(literals.len()));
        let literals = parts.iter().chain([pattern]).filter_map(starts).max_by_key(rarity)?;
        let mut any_case = RegexMatcherBuilder::new();
        let builder = same_case.unwrap_or(any_case.case_insensitive(true));
        let escaped: Vec<_> = literals.iter().map(|literal| regex_syntax::escape(literal)).collect();
        Some(Self {
            literals: builder.build_many(&escaped).ok()?,
            is_ascii: literals.iter().all(|literal| literal.is_ascii()),
        })
    }

    fn finds(&self, bytes: &[u8]) -> bool {
        self.literals.is_match(bytes).unwrap_or(true)
    }
}

fn first_match(matcher: &RegexMatcher, text: &[u8]) -> Option<usize> {
    let mut start = None;
    let searched = matcher.find_iter(text, |matched| {
        let is_only_placeholder = !matched.is_empty() && text[matched].iter().all(|byte| *byte == FILLER);
        start = (!is_only_placeholder).then(|| matched.start());
        is_only_placeholder
    });
    searched.ok().and(start)
}

struct Visitor<'a> {
    matcher: &'a RegexMatcher,
    visit: &'a mut dyn FnMut(MatchingLine) -> ControlFlow<()>,
    /// Where the current block starts.
    start: usize,
    lines_before: usize,
    is_done: bool,
}

impl Sink for Visitor<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        let line = found.bytes().strip_suffix(b"\n").unwrap_or(found.bytes());
        let column = first_match(self.matcher, line);
        let start = self.start + found.absolute_byte_offset() as usize;
        let number = self.lines_before + found.line_number().unwrap_or_default() as usize;
        let line = column.map(|column| MatchingLine { number, span: start..start + line.len(), column });
        self.is_done = line.is_some_and(|line| (self.visit)(line).is_break());
        Ok(!self.is_done)
    }
}
