//! Searching the masked text of every file under a folder.

mod clusters;
mod generated;
mod query;

use std::cell::RefCell;
use std::io;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::files::{Entry, Kind, PathGlob};
use throughline_core::{Cancel, Document, Note, Root, digest, text};

use crate::masking::Masking;
pub use clusters::{Cluster, busiest_files, busiest_folders};
pub use query::{Query, QueryOptions};

/// Hits whose text is kept from the scan. Any others are only counted, and read again for their page.
const KEPT_HITS: usize = 10_000;

/// A read buffer that has grown past this is given back after its file.
const KEPT_BUFFER: usize = 4 << 20;

pub struct Search {
    pub root: Root,
    pub start: String,
    pub glob: Option<PathGlob>,
    pub query: Query,
    pub masking: Masking,
    /// Lines on each side of a hit.
    pub context: usize,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Hit {
    pub file: String,
    pub line: usize,
    /// The line; of a long one, the part around the match.
    pub text: String,
    /// The function, field or class that the line is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The lines above, with `context`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<String>,
    /// The lines below, with `context`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    /// True in a generated, minified or vendored file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub generated: bool,
}

pub struct FileHits {
    pub path: String,
    pub count: usize,
    pub generated: bool,
    /// A digest of the matching lines, as masked.
    pub version: u64,
    kept: Option<Vec<Hit>>,
}

#[derive(Default)]
pub struct Scan {
    /// In path order, with the generated files last.
    pub files: Vec<FileHits>,
    pub matching_paths: Vec<String>,
    pub files_searched: usize,
    pub notes: Vec<Note>,
    /// What [`Search::stamp`] would have given.
    pub stamp: u64,
}

enum Content {
    Text {
        hits: Option<FileHits>,
        /// False where a line was too long for the pattern.
        is_whole: bool,
    },
    Binary,
    NotAFile,
}

impl Search {
    pub fn scan(&self, cancel: &Cancel) -> Result<Scan> {
        let kept = AtomicUsize::new(0);
        let walked = self.root.walk(&self.start, cancel).try_run(|entry| {
            if !self.chooses(entry) {
                return Ok(None);
            }
            let (stamp, content) = match entry.kind() {
                Kind::File => self.scan_file(entry, &kept, cancel)?,
                _ => (0, Content::NotAFile),
            };
            Ok(Some((entry.path().to_owned(), stamp, self.query.matches_path(entry.path()), content)))
        })?;
        let (gaps, ignored) = (walked.gaps(), walked.ignored_note());
        let (mut scan, mut binary, mut not_files, mut partly) = (Scan::default(), Vec::new(), Vec::new(), Vec::new());
        for (path, stamp, name_matches, content) in walked.items {
            scan.stamp ^= stamp;
            scan.matching_paths.extend(name_matches.then(|| path.clone()));
            match content {
                Content::Text { hits, is_whole } => {
                    partly.extend((!is_whole).then_some(path));
                    scan.files_searched += 1;
                    scan.files.extend(hits);
                }
                Content::Binary => binary.push(path),
                Content::NotAFile => not_files.push(path),
            }
        }
        scan.files.sort_by_key(|file| file.generated);
        let binary = Note::naming("binary", "binary, so not searched", &binary);
        let not_files = Note::naming("not_followed", "links and special files, not searched", &not_files);
        let partly =
            Note::naming("long_lines", "a line is too long for so large a pattern, and was not searched, in", &partly);
        scan.notes = gaps.chain(partly).chain(ignored).chain(binary).chain(not_files).collect();
        Ok(scan)
    }

    /// A digest of the chosen files' stamps, for which none is read.
    pub fn stamp(&self, cancel: &Cancel) -> Result<u64> {
        let stamp = |entry: &Entry| Some(digest(&(entry.path(), entry.stamp().ok()?)));
        let walked = self
            .root
            .walk(&self.start, cancel)
            .run(|entry| (entry.kind() == Kind::File && self.chooses(entry)).then(|| stamp(entry))?)?;
        Ok(walked.items.into_iter().fold(0, |all, stamp| all ^ stamp))
    }

    /// Some of one file's hits.
    pub fn hits(&self, file: &FileHits, skip: usize, take: usize, cancel: &Cancel) -> Result<Vec<Hit>> {
        if let Some(kept) = &file.kept {
            return Ok(kept.iter().skip(skip).take(take).cloned().collect());
        }
        let bytes = self.root.read(&file.path)?;
        let Some(document) = Document::decode(&file.path, &bytes) else { return Ok(Vec::new()) };
        let (masked, mut hits, mut seen) = (self.masking.of(&file.path, &document, cancel)?, Vec::new(), 0);
        self.query.each_match(&masked.searchable(), cancel, &mut |line| {
            seen += 1;
            hits.extend((seen > skip).then(|| self.hit(file, masked.text(), &line)));
            if hits.len() < take { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(hits)
    }

    fn chooses(&self, entry: &Entry) -> bool {
        entry.kind() != Kind::Directory && self.glob.as_ref().is_none_or(|glob| glob.matches(entry.path(), &self.start))
    }

    fn scan_file(&self, entry: &Entry, kept: &AtomicUsize, cancel: &Cancel) -> io::Result<(u64, Content)> {
        thread_local!(static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        let (mut file, mut bytes) = (entry.open()?, BUFFER.take());
        bytes.clear();
        file.read_unless_binary(&mut bytes)?;
        let content =
            if text::is_binary(&bytes) { Content::Binary } else { self.search(entry.path(), &bytes, kept, cancel)? };
        if bytes.capacity() <= KEPT_BUFFER {
            BUFFER.set(bytes);
        }
        Ok((digest(&(entry.path(), file.stamp)), content))
    }

    fn search(&self, path: &str, bytes: &[u8], kept: &AtomicUsize, cancel: &Cancel) -> io::Result<Content> {
        let Some(document) = self.query.candidate(path, bytes) else {
            return Ok(Content::Text { hits: None, is_whole: true });
        };
        let masked = self.masking.of(path, &document, cancel).map_err(io::Error::other)?;
        let (searchable, masked) = (masked.searchable(), masked.text());
        let (mut lines, mut count, mut version) = (Vec::new(), 0, 0);
        let is_whole = self.query.each_match(&searchable, cancel, &mut |line| {
            (count, version) = (count + 1, digest(&(version, line.number, &masked[line.span.clone()])));
            lines.extend((count <= KEPT_HITS).then_some(line));
            ControlFlow::Continue(())
        })?;
        if count == 0 {
            return Ok(Content::Text { hits: None, is_whole });
        }
        let generated = generated::is_generated(path, masked);
        let mut file = FileHits { path: path.to_owned(), count, generated, version, kept: None };
        let weight = count * (1 + 2 * self.context);
        if weight <= KEPT_HITS && kept.fetch_add(weight, Ordering::Relaxed) + weight <= KEPT_HITS {
            file.kept = Some(lines.iter().map(|line| self.hit(&file, masked, line)).collect());
        }
        Ok(Content::Text { hits: Some(file), is_whole })
    }

    fn hit(&self, file: &FileHits, masked: &str, line: &query::MatchingLine) -> Hit {
        let clipped = |line| text::clip(line, text::LINE_LIMIT).into_owned();
        let mut before: Vec<_> = masked[..line.span.start].lines().rev().take(self.context).map(clipped).collect();
        before.reverse();
        Hit {
            file: file.path.clone(),
            line: line.number,
            text: text::window(&masked[line.span.clone()], line.column).into_owned(),
            symbol: None,
            before,
            after: masked[line.span.end..].lines().take(self.context + 1).skip(1).map(clipped).collect(),
            generated: file.generated,
        }
    }
}
