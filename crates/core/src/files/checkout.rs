//! Finding the git checkout around a folder, and which files it tracks.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use super::Root;
use crate::text;

/// Git's index. It is read with gix-index, since libgit2 fails on a sparse or split one.
pub type Index = gix_index::File;

/// Where a `.git` says that a checkout's parts are. That is the project's own claim: verify it
/// before reading any history.
#[derive(Clone, Debug)]
pub struct Checkout {
    /// The folder that holds `.git`.
    pub top: PathBuf,
    /// Holds this work tree's HEAD and index.
    pub git_dir: PathBuf,
    /// Holds the objects and config; it differs from `git_dir` for a linked work tree.
    pub common_dir: PathBuf,
}

impl Checkout {
    /// The nearest checkout that holds `folder`, an absolute path with no links.
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    /// The checkout whose top is `folder`, a folder inside the root. As in git, a dead `.git` that
    /// came with copied code makes none.
    pub fn nested(folder: &Path) -> Option<Self> {
        Self::at(folder).filter(|checkout| checkout.git_dir.join("HEAD").exists())
    }

    fn at(top: &Path) -> Option<Self> {
        let marker = top.join(".git");
        let git_dir = match marker.metadata().ok()? {
            metadata if metadata.is_dir() => marker,
            _ => top.join(Self::read_metadata(top, ".git")?.strip_prefix("gitdir:")?.trim()),
        };
        let resolved = |path: PathBuf| path.canonicalize().unwrap_or(path);
        let git_dir = resolved(git_dir);
        let common = Self::read_metadata(&git_dir, "commondir").map(|path| resolved(git_dir.join(path.trim())));
        Some(Self { top: top.to_owned(), common_dir: common.unwrap_or_else(|| git_dir.clone()), git_dir })
    }

    /// One of git's own small files, such as `MERGE_HEAD`.
    pub fn read_metadata(folder: &Path, name: &str) -> Option<String> {
        let bytes = Root::open(folder).ok()?.read(name).ok()?;
        Some(text::decode(&bytes).0.into_owned())
    }

    /// The path from the top of the checkout to `root`.
    pub fn prefix_of(&self, root: &Root) -> String {
        let inside = root.path().strip_prefix(&self.top).unwrap_or(Path::new(""));
        inside.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    /// The value of a key of the repository's own config whose name no other section uses.
    pub fn setting(&self, key: &str) -> Option<String> {
        let files =
            [Self::read_metadata(&self.common_dir, "config"), Self::read_metadata(&self.git_dir, "config.worktree")];
        let mut settings =
            files.iter().flatten().flat_map(|config| config.lines()).filter_map(|line| line.split_once('='));
        settings.rfind(|(name, _)| name.trim().eq_ignore_ascii_case(key)).map(|(_, value)| value.trim().to_owned())
    }

    pub fn is_sparse(&self) -> bool {
        self.setting("sparsecheckout").is_some_and(|setting| setting == "true")
    }

    pub fn uses_sha256(&self) -> bool {
        self.setting("objectformat").is_some_and(|format| format == "sha256")
    }

    /// None where nothing was ever added.
    pub fn index(&self) -> Result<Option<Index>> {
        let path = self.git_dir.join("index");
        match path.metadata() {
            Err(_) => return Ok(None),
            Ok(metadata) if !metadata.is_file() => bail!("git's index is not a regular file"),
            Ok(_) => {}
        }
        let hash = if self.uses_sha256() { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 };
        let options = gix_index::decode::Options { alloc_limit_bytes: Some(1 << 30), ..Default::default() };
        let skip_checksum = true;
        Index::at(path, hash, skip_checksum, options)
            .map(Some)
            .map_err(|error| anyhow!("git's index cannot be read: {error}"))
    }
}
