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
            let (query, version) = digests.split_at_checked(4)?;
            Some(Self {
                offset: offset.parse().ok()?,
                query: u16::from_str_radix(query, 16).ok()?,
                version: u32::from_str_radix(version, 16).ok()?,
            })
        };
        parse().context("`cursor` must be the one that the last page gave, unchanged. Leave it out for the first page")
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:04x}{:08x}", self.offset, self.query, self.version)
    }
}
