//! A snapshot with some of its files replaced, added or removed in memory.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::{Listed, PathTest, Snapshot, Walked};
use crate::Cancel;

pub struct Overlay<'a> {
    beneath: &'a dyn Snapshot,
    /// None for a file that is removed.
    files: BTreeMap<String, Option<Vec<u8>>>,
}

impl<'a> Overlay<'a> {
    pub fn new(beneath: &'a dyn Snapshot) -> Self {
        Self { beneath, files: BTreeMap::new() }
    }

    pub fn write(&mut self, path: &str, content: impl Into<Vec<u8>>) {
        self.files.insert(path.into(), Some(content.into()));
    }

    pub fn remove(&mut self, path: &str) {
        self.files.insert(path.into(), None);
    }
}

impl Snapshot for Overlay<'_> {
    fn list(&self, wanted: PathTest, closed: PathTest, cancel: &Cancel) -> Result<Walked<Listed>> {
        let mut walked = self.beneath.list(&|path| !self.files.contains_key(path) && wanted(path), closed, cancel)?;
        let own = self.files.iter();
        let own = own.filter_map(|(path, content)| Listed::in_memory(path, content.as_ref()?.len(), wanted, closed));
        walked.items.extend(own);
        walked.items.sort_by(|a, b| a.path.cmp(&b.path));
        walked.items.dedup_by(|next, kept| next.path == kept.path);
        Ok(walked)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        match self.files.get(path) {
            Some(content) => content.clone().with_context(|| format!("`{path}` does not exist")),
            None => self.beneath.read(path),
        }
    }
}
