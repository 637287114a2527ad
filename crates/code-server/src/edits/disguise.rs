//! The project with one made-up value in place of every secret.
//!
//! An edit is code of the caller's choosing, and the analysis folds constants. On the real text, an edit could give a
//! secret a harmless name, or branch on its letters, and read the answer from the findings.

use anyhow::Result;
use throughline_core::files::{Listed, PathTest, Snapshot, Walked};
use throughline_core::secrets::PLACEHOLDER;
use throughline_core::{Cancel, Document, digest};

/// It parses wherever a value can stand, and the rules take it for a secret.
const STAND_IN: &str = "qZ7vK2mX9pL4wR8n";

pub struct Disguised<'a>(pub &'a dyn Snapshot);

impl Snapshot for Disguised<'_> {
    fn list(&self, wanted: PathTest, closed: PathTest, cancel: &Cancel) -> Result<Walked<Listed>> {
        let mut walked = self.0.list(wanted, closed, cancel)?;
        // No cache may answer with what it made of the real file.
        walked.items.iter_mut().for_each(|file| file.version = file.version.map(|real| digest(&(real, STAND_IN))));
        Ok(walked)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        let bytes = self.0.read(path)?;
        let has_secrets = |document: &Document| document.masked().contains(PLACEHOLDER);
        let disguised = Document::decode(path, &bytes).filter(has_secrets).map(|it| with_stand_ins(it.masked()));
        Ok(disguised.map_or(bytes, String::into_bytes))
    }
}

pub fn with_stand_ins(masked: &str) -> String {
    masked.replace(PLACEHOLDER, STAND_IN)
}

pub fn without_stand_ins(text: &str) -> String {
    text.replace(STAND_IN, PLACEHOLDER)
}
