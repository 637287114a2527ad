//! A place in a list. It carries all that it needs, so it also works in a later process.

use std::fmt;

use anyhow::{Context, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cursor {
    pub offset: usize,
    /// A digest of the tool's name and arguments.
    pub query: u16,
    /// A digest of the list.
    pub version: u32,
}

impl Cursor {
    pub fn parse(text: &str) -> Result<Self> {
        let parse = || {
            let (offset, digests) = text.trim().split_once('-')?;
            let cursor = Self {
                offset: offset.parse().ok()?,
                query: u16::from_str_radix(digests.get(..4)?, 16).ok()?,
                version: u32::from_str_radix(digests.get(4..12)?, 16).ok()?,
            };
            (cursor.to_string() == text.trim()).then_some(cursor)
        };
        parse().context("`cursor` must be the one that the last page gave, unchanged. Leave it out for the first page")
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { offset, query, version } = self;
        // Without the check, a slip in the offset would silently skip or repeat items.
        let check = crate::digest(&(offset, query, version)) as u16;
        write!(f, "{offset}-{query:04x}{version:08x}{check:04x}")
    }
}
