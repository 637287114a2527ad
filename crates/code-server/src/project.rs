//! The project being served. It is opened anew by each call, so no answer is stale.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use throughline_core::files::{Kind, file_name};
use throughline_core::text::among;
use throughline_core::tool::Call;
use throughline_core::{Cancel, Root};
use throughline_program::{Cache, Program};

use crate::git::Repo;
use crate::logs::Sources;
use crate::masking::Masking;
use crate::symbols::SymbolMaps;

#[derive(Clone)]
pub struct Project {
    /// As given at launch.
    pub folder: PathBuf,
    pub logs: Arc<Sources>,
    pub programs: Arc<Cache>,
    pub symbol_maps: Arc<SymbolMaps>,
}

impl Project {
    /// `logs` are the paths that `--logs` names.
    pub fn new(folder: PathBuf, logs: Vec<PathBuf>) -> Self {
        Self {
            logs: Arc::new(Sources::new(logs, folder.clone())),
            folder,
            programs: Arc::default(),
            symbol_maps: Arc::default(),
        }
    }

    pub fn root(&self) -> Result<Root> {
        Root::open(&self.folder)
    }

    pub fn masking(&self) -> Masking {
        Masking::new(self.logs.within_project())
    }

    /// The model of all source files as they are now. The reply notes what it leaves out.
    pub fn program(&self, root: &Root, call: &Call) -> Result<Arc<Program>> {
        let program = self.programs.program(root, &call.progress, &call.cancel)?;
        call.notes(program.notes().iter().cloned());
        Ok(program)
    }

    /// The repository that holds `path`.
    pub fn repo(&self, path: &str, cancel: &Cancel) -> Result<Repo> {
        Repo::open(self.root()?, path, cancel)
    }
}

/// Whether a folder is one that a package manager fills, and that is too large to walk for nothing.
pub fn holds_packages(folder: &str) -> bool {
    among(file_name(folder), "node_modules bower_components site-packages")
}

/// The path of the regular file that a `file_path` argument leads to.
pub fn locate_file(root: &Root, file_path: &str, cancel: &Cancel) -> Result<String> {
    let found = root.locate(file_path, cancel)?;
    match found.kind {
        Kind::File => Ok(found.path),
        Kind::Directory => {
            bail!("`{file_path}` is a folder, and `file_path` takes a file. list_directory shows what it holds")
        }
        Kind::Symlink | Kind::Special => {
            bail!("`{file_path}` is a pipe, socket or device, and only regular files are read")
        }
    }
}

/// The lines that `start_line` and `end_line` choose, counted from 0. An end past the file's is fine.
pub fn line_range(start_line: Option<usize>, end_line: Option<usize>, total: usize) -> Result<std::ops::Range<usize>> {
    let (start, end) = (start_line.unwrap_or(1), end_line.unwrap_or(usize::MAX));
    ensure!(start <= end, "`end_line` ({end}) is before `start_line` ({start})");
    ensure!(start <= total.max(1), "`start_line` is {start}, but the file ends at line {total}");
    Ok(start - 1..end.min(total))
}
