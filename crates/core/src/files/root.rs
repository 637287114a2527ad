//! The root guard: a directory handle that no path, link or race can leave.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf, Prefix};

use anyhow::{Context, Result, anyhow, bail, ensure};
use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, FileType, OpenOptions};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Stamp, Walked, file_name, folder_of, is_git_folder};
use crate::{Cancel, text, wording};

/// The largest file that is read at all. A file is held whole, since secrets are found in the whole.
pub const FILE_LIMIT: u64 = 256 << 20;

/// In bytes, as on Linux.
const LONGEST_PATH: usize = 4096;

/// The folder being audited. Paths given to and returned by its methods are relative to it, with
/// `/`; the root itself is the empty path.
#[derive(Debug)]
pub struct Root {
    pub(super) dir: Dir,
    as_given: PathBuf,
    real: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    File,
    Directory,
    Symlink,
    Special,
}

impl From<FileType> for Kind {
    fn from(kind: FileType) -> Self {
        match kind {
            _ if kind.is_file() => Self::File,
            _ if kind.is_dir() => Self::Directory,
            _ if kind.is_symlink() => Self::Symlink,
            _ => Self::Special,
        }
    }
}

/// Something that exists under the root, by its path with every link followed.
#[derive(Clone, Debug)]
pub struct Located {
    pub path: String,
    pub kind: Kind,
}

impl Root {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || -> io::Result<Self> {
            let real = path.canonicalize()?;
            let dir = Dir::open_ambient_dir(&real, cap_std::ambient_authority())?;
            Ok(Self { dir, as_given: std::path::absolute(path)?, real })
        };
        open().map_err(|error| {
            anyhow!("the root {} cannot be opened: {error}. Start the server with --root DIR", path.display())
        })
    }

    /// The absolute path, with every link followed.
    pub fn path(&self) -> &Path {
        &self.real
    }

    /// The plain form of a path that a caller gave. It need not exist, so no link is followed.
    pub fn relative(&self, given: &str) -> Result<String> {
        ensure!(given.len() <= LONGEST_PATH, "the path is longer than the limit of {LONGEST_PATH} bytes");
        let outside = || anyhow!("`{given}` is outside the root. Give a path relative to {}", self.as_given.display());
        let mut whole = PathBuf::new();
        for component in self.real.join(given).components() {
            match component {
                Component::ParentDir => drop(whole.pop()),
                other => whole.push(other),
            }
        }
        let inside = whole.strip_prefix(&self.real).or_else(|_| whole.strip_prefix(&self.as_given));
        match inside {
            Ok(inside) => closed_to_git(inside, given),
            // Even looking at a Windows share would contact its host.
            Err(_) if !is_on_this_machine(&whole) => Err(outside()),
            // An absolute path may reach the root through some other link.
            Err(_) => {
                let alias = whole.ancestors().find(|above| above.canonicalize().is_ok_and(|real| real == self.real));
                closed_to_git(whole.strip_prefix(alias.ok_or_else(outside)?)?, given)
            }
        }
    }

    /// What `given` leads to, or None where nothing is there.
    pub fn resolve(&self, given: &str) -> Result<Option<Located>> {
        let real = match self.real.join(self.relative(given)?).canonicalize() {
            Ok(real) => real,
            Err(error) if is_absence(&error) => return Ok(None),
            Err(error) => bail!("`{given}` cannot be opened: {error}"),
        };
        let Ok(inside) = real.strip_prefix(&self.real) else {
            bail!("`{given}` leads outside the root through a symbolic link, so it is not read");
        };
        let path = closed_to_git(inside, given)?;
        let kind = self.dir.symlink_metadata(or_dot(&path))?.file_type().into();
        Ok(Some(Located { path, kind }))
    }

    /// As [`Self::resolve`], with an error that offers the nearest paths where nothing is there.
    pub fn locate(&self, given: &str, cancel: &Cancel) -> Result<Located> {
        if let Some(found) = self.resolve(given)? {
            return Ok(found);
        }
        let wanted = self.relative(given)?.replace('\\', "/");
        let (folder, name) = (folder_of(&wanted), file_name(&wanted));
        let related = |path: &str| file_name(path).eq_ignore_ascii_case(name) || folder_of(path) == folder;
        let Walked { items: paths, is_sparse, .. } =
            self.walk("", cancel).run(|entry| related(entry.path()).then(|| entry.path().to_owned()))?;
        let namesakes: Vec<_> = paths.iter().filter(|path| file_name(path).eq_ignore_ascii_case(name)).collect();
        let hint = match wording::nearest(name, paths.iter().map(|path| file_name(path))) {
            _ if !namesakes.is_empty() => format!("Did you mean {}?", wording::first_few(&namesakes, 5)),
            Some(sibling) => format!("Did you mean {}?", super::join(folder, sibling)),
            None => "Paths are relative to the root; list_directory and search_code find them.".into(),
        };
        let sparse =
            if is_sparse { " This is a sparse checkout: revision=HEAD reads a file that is not on disk." } else { "" };
        bail!("`{given}` does not exist. {hint}{sparse}")
    }

    /// Opens a regular file by the path that [`Self::resolve`] or a walk gave.
    pub fn open_file(&self, path: &str) -> Result<OpenFile> {
        OpenFile::open(&self.dir, path.as_ref()).with_context(|| format!("`{path}` cannot be read"))
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open_file(path)?.read_all(&mut bytes).with_context(|| format!("`{path}` cannot be read"))?;
        Ok(bytes)
    }

    /// The kind and stamp of `path` itself, a link included. None where nothing is there.
    pub fn status(&self, path: &str) -> Option<(Kind, Stamp)> {
        let metadata = self.dir.symlink_metadata(or_dot(path)).ok()?;
        Some((metadata.file_type().into(), Stamp::from(&metadata)))
    }

    /// The path of the one thing in `folder`, where that is a folder.
    pub fn only_subfolder(&self, folder: &str) -> Option<String> {
        let mut entries = self.dir.read_dir(or_dot(folder)).ok()?;
        let only = entries
            .next()?
            .ok()
            .filter(|entry| entries.next().is_none() && entry.file_type().is_ok_and(|kind| kind.is_dir()))?;
        let name = only.file_name().into_string().ok().filter(|name| !is_git_folder(name))?;
        Some(super::join(folder, &name))
    }

    /// Where a symbolic link says that it points.
    pub fn link_target(&self, path: &str) -> Result<String> {
        Ok(self.dir.read_link_contents(path)?.to_string_lossy().into_owned())
    }
}

pub struct OpenFile {
    file: File,
    pub stamp: Stamp,
}

impl OpenFile {
    pub(super) fn open(dir: &Dir, path: &Path) -> io::Result<Self> {
        // Without `nonblock`, opening a pipe waits for a writer.
        let file = dir.open_with(path, OpenOptions::new().read(true).nonblock(true).follow(FollowSymlinks::No))?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(Self { file, stamp: Stamp::from(&metadata) })
    }

    /// Reads on until `bytes`, which holds what was read so far, has the file's first `length` bytes.
    pub fn read_start(&mut self, length: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
        let wanted = length.min(self.stamp.size).saturating_sub(bytes.len() as u64);
        bytes.reserve(wanted as usize);
        self.file.by_ref().take(wanted).read_to_end(bytes).map(drop)
    }

    pub fn read_all(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        if self.stamp.size > FILE_LIMIT {
            let (size, limit) = (wording::size(self.stamp.size), wording::size(FILE_LIMIT));
            return Err(io::Error::other(format!("it has {size}, and the limit for one file is {limit}")));
        }
        self.read_start(FILE_LIMIT, bytes)
    }

    /// Reads a text file whole, and of a binary file only enough to tell.
    pub fn read_unless_binary(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        self.read_start(2 * text::BINARY_PROBE as u64, bytes)?;
        if text::is_binary(bytes) { Ok(()) } else { self.read_all(bytes) }
    }
}

/// For a file that is too large to hold, such as a log.
impl Read for OpenFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer)
    }
}

fn closed_to_git(inside: &Path, given: &str) -> Result<String> {
    let names: Vec<_> = inside.iter().map(|name| name.to_string_lossy()).collect();
    if names.iter().any(|name| is_git_folder(name)) {
        bail!("`{given}` is under .git, which is not readable as files. The git tools give the history");
    }
    Ok(names.join("/"))
}

fn is_on_this_machine(path: &Path) -> bool {
    match path.components().next() {
        Some(Component::Prefix(prefix)) => matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_)),
        _ => true,
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

pub(super) fn or_dot(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}
