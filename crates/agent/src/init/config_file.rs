//! A client's config on disk. It is replaced whole or not at all, and keeps its permissions and line ends.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;
use throughline_core::text;

use crate::user_files;

pub struct ConfigFile {
    /// With links followed.
    path: PathBuf,
    /// Empty for a new file.
    pub text: String,
    has_crlf: bool,
}

impl ConfigFile {
    /// A link that a project brings along must not lead the write out of `project`.
    pub fn open(path: &Path, project: Option<&PathBuf>) -> Result<Self> {
        let existing =
            path.ancestors().find(|above| above.symlink_metadata().is_ok()).context("no part of it exists")?;
        let real = dunce::canonicalize(existing).context("it is a link to nothing")?;
        ensure!(project.is_none_or(|root| real.starts_with(root)), "it leads out of the project through a link");
        if existing != path {
            return Ok(Self { path: path.into(), text: String::new(), has_crlf: false });
        }
        let bytes = user_files::read_bytes(&real)?;
        Ok(Self { path: real, text: text::decode(&bytes).0.into(), has_crlf: bytes.contains(&b'\r') })
    }

    /// As UTF-8 with no mark, which is all that the clients read.
    pub fn save(&self, text: &str) -> Result<()> {
        if text == self.text {
            return Ok(());
        }
        let folder = self.path.parent().context("a file lies in a folder")?;
        std::fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(text.replace('\n', if self.has_crlf { "\r\n" } else { "\n" }).as_bytes())?;
        if let Ok(before) = self.path.metadata() {
            file.as_file().set_permissions(before.permissions())?;
        }
        file.as_file().sync_all()?;
        Ok(file.persist(&self.path).map(drop)?)
    }
}
