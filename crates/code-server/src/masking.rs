//! A file's text as replies show it. A log is masked as `search_logs` masks it, whichever tool reads it.

use std::borrow::Cow;

use throughline_core::files::{below, file_name};
use throughline_core::secrets::{FILLER, PLACEHOLDER, mask_file};
use throughline_core::text::among;
use throughline_core::{Cancel, Cancelled, Document};

use crate::logs;

pub struct Masking {
    /// The files and folders of the project that `--logs` names.
    named_logs: Vec<String>,
}

pub enum Masked<'d> {
    Document(&'d Document<'d>),
    Log(String),
}

impl Masking {
    pub fn new(named_logs: Vec<String>) -> Self {
        Self { named_logs }
    }

    pub fn is_log(&self, path: &str) -> bool {
        let name = file_name(path);
        let is_named =
            |named: &String| below(path, named).is_some_and(|inside| inside.is_empty() || logs::is_log_name(name));
        logs::extension(name).is_some_and(|extension| among(extension, "log out"))
            || self.named_logs.iter().any(is_named)
    }

    /// It has the lines of the document's raw text.
    pub fn of<'d>(&self, path: &str, document: &'d Document, cancel: &Cancel) -> Result<Masked<'d>, Cancelled> {
        if !self.is_log(path) {
            return Ok(Masked::Document(document));
        }
        let text = logs::masked_in_place(document.raw(), cancel)?;
        Ok(Masked::Log(mask_file(path, &text).map_or(text, |masked| masked.text().into())))
    }
}

impl Masked<'_> {
    pub fn text(&self) -> &str {
        match self {
            Self::Document(document) => document.masked(),
            Self::Log(text) => text,
        }
    }

    /// As [`Document::searchable`].
    pub fn searchable(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Document(document) => document.searchable(),
            Self::Log(text) => searchable(text).into(),
        }
    }
}

/// Masked text with its placeholders overwritten, so that no pattern matches one.
pub fn searchable(masked: &str) -> Vec<u8> {
    let mut bytes = masked.as_bytes().to_vec();
    for (at, _) in masked.match_indices(PLACEHOLDER) {
        bytes[at..at + PLACEHOLDER.len()].fill(FILLER);
    }
    bytes
}
