//! The files that the user names on the command line. The project itself is read through the servers.

#![expect(clippy::disallowed_methods, reason = "only files that the user named")]

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use throughline_core::text;

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read(path: &Path) -> Result<String> {
    Ok(text::decode(&read_bytes(path)?).0.into_owned())
}

pub fn create(path: &Path) -> Result<File> {
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
