//! One decoded file, raw for analysis and masked for showing.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use crate::secrets::{self, Masked};
use crate::text;

/// Secrets are found over the whole file, on first need, so no later slice can cut one in two.
/// The raw and the masked text have the same lines.
pub struct Document<'a> {
    path: Cow<'a, str>,
    raw: Cow<'a, str>,
    encoding: &'static str,
    masked: OnceLock<Option<Masked>>,
}

impl<'a> Document<'a> {
    /// None for a binary file. `path` tells which syntax the secrets are written in.
    pub fn decode(path: &'a str, bytes: &'a [u8]) -> Option<Self> {
        (!text::is_binary(bytes)).then(|| {
            let (raw, encoding) = text::decode(bytes);
            Self { path: path.into(), raw, encoding, masked: OnceLock::new() }
        })
    }

    pub fn encoding(&self) -> &'static str {
        self.encoding
    }

    /// The text with its secrets. Never put this in a reply.
    pub fn raw(&self) -> &str {
        &self.raw
    }

    /// The text that replies show.
    pub fn masked(&self) -> &str {
        self.mask().map_or(&self.raw, Masked::text)
    }

    /// A byte range of the raw text, as replies show it.
    pub fn masked_slice(&self, range: Range<usize>) -> Cow<'_, str> {
        match self.mask() {
            Some(masked) => masked.slice(&self.raw, range),
            None => self.raw[range].into(),
        }
    }

    /// The byte ranges of the raw text that are masked, in order.
    pub fn secrets(&self) -> &[Range<usize>] {
        self.mask().map_or(&[], Masked::secrets)
    }

    /// The text that searches match: as [`Self::masked`], offset for offset, with each placeholder
    /// overwritten by [`secrets::FILLER`].
    pub fn searchable(&self) -> Cow<'_, [u8]> {
        self.mask().map_or(self.raw.as_bytes().into(), |masked| masked.searchable().into())
    }

    fn mask(&self) -> Option<&Masked> {
        self.masked.get_or_init(|| secrets::mask_file(&self.path, &self.raw)).as_ref()
    }
}
