//! The files that the user names on the command line. The project itself is read through the servers.

#![expect(clippy::disallowed_methods, reason = "only files that the user named")]

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use throughline_core::text;

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read(path: &Path) -> Result<String> {
    Ok(text::decode(&read_bytes(path)?).0.into_owned())
}

/// Makes its folder too.
pub fn create(path: &Path) -> Result<File> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder.and_then(|()| File::create(path)).with_context(|| format!("cannot write {}", path.display()))
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    create(path)?.write_all(text.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}
