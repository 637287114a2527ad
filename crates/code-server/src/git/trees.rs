//! Finding a path in a commit's tree, and comparing two trees.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use git2::Oid;

use super::objects::tree_entries;
use super::{Repo, short_id};

pub(super) const FOLDER: u32 = 0o040000;
pub(super) const REGULAR: u32 = 0o100644;
pub(super) const EXECUTABLE: u32 = 0o100755;
pub(super) const LINK: u32 = 0o120000;
pub(super) const SUBMODULE: u32 = 0o160000;

const TREE: &str = "a folder's listing";

/// Git's own bound on the nesting of folders.
const DEEPEST: usize = 2048;
/// Folders can share their content, so a few small objects can hold more files than any disk. A long path counts as several.
const MOST_PATHS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct TreeEntry {
    pub id: Oid,
    pub mode: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Objects,
    /// A tracked file that differs on disk from what git has.
    Disk,
    Untracked,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileVersion {
    pub path: Vec<u8>,
    pub id: Oid,
    pub mode: u32,
    pub source: Source,
}

/// One file's difference. At least one side is there.
#[derive(Clone, Debug)]
pub struct Change {
    pub old: Option<FileVersion>,
    pub new: Option<FileVersion>,
}

/// What lies at each step of a path in one commit, from the top tree down, as far as it exists.
#[derive(Clone)]
pub(super) struct Trail {
    steps: Vec<TreeEntry>,
    is_complete: bool,
}

impl Trail {
    pub fn end(&self) -> Option<TreeEntry> {
        self.steps.last().copied().filter(|_| self.is_complete)
    }
}

impl TreeEntry {
    pub fn folder(id: Oid) -> Self {
        Self { id, mode: FOLDER }
    }

    pub fn at(self, path: &[u8]) -> FileVersion {
        FileVersion { path: path.to_vec(), id: self.id, mode: self.mode, source: Source::Objects }
    }
}

impl FileVersion {
    pub fn is_link(&self) -> bool {
        self.mode == LINK
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == SUBMODULE
    }

    pub(super) fn is_regular(&self) -> bool {
        !self.is_link() && !self.is_submodule()
    }
}

impl Change {
    /// The file as it is afterwards, or as it was if it is gone.
    pub fn latest(&self) -> &FileVersion {
        self.new.as_ref().or(self.old.as_ref()).expect("a change has a side")
    }
}

impl Repo {
    /// Follows `path` down from `tree`. From the first folder that is the same as in `known`, the
    /// trail of that path in a neighbouring commit, nothing more is read.
    pub(super) fn trail(&self, tree: Oid, path: &[u8], known: Option<&Trail>) -> Result<Trail> {
        let mut steps = vec![TreeEntry::folder(tree)];
        for (depth, name) in path.split(|byte| *byte == b'/').filter(|name| !name.is_empty()).enumerate() {
            if let Some(known) = known.filter(|known| known.steps.get(depth) == Some(&steps[depth])) {
                steps.extend(&known.steps[depth + 1..]);
                return Ok(Trail { steps, is_complete: known.is_complete });
            }
            let inside = (steps[depth].mode == FOLDER).then(|| self.tree_entry(steps[depth].id, name)).transpose()?;
            match inside.flatten() {
                Some(entry) => steps.push(entry),
                None => return Ok(Trail { steps, is_complete: false }),
            }
        }
        Ok(Trail { steps, is_complete: true })
    }

    fn tree_entry(&self, tree: Oid, name: &[u8]) -> Result<Option<TreeEntry>> {
        self.read_object(tree, TREE, |bytes| {
            match tree_entries(bytes).find(|entry| entry.as_ref().is_none_or(|entry| entry.name == name)) {
                Some(entry) => entry?.parse().map(Some),
                None => Some(None),
            }
        })
    }

    pub(super) fn entry_at(&self, commit: Option<Oid>, path: &[u8]) -> Result<Option<TreeEntry>> {
        let Some(commit) = commit else { return Ok(None) };
        Ok(self.trail(self.node(commit)?.tree, path, None)?.end())
    }

    /// The file that a caller named, as `commit` has it.
    pub fn file_at(&self, commit: Oid, given: &str) -> Result<FileVersion> {
        let (path, id) = (self.path_of(given)?, commit.to_string());
        match self.entry_at(Some(commit), &path)? {
            Some(TreeEntry { mode: FOLDER | SUBMODULE, .. }) => {
                bail!("`{given}` is a folder at {}, and `file_path` takes a file", short_id(&id))
            }
            Some(entry) => Ok(entry.at(&path)),
            None => bail!(
                "`{given}` does not exist at {}. get_git_log with that `path` shows when it did, and any rename",
                short_id(&id)
            ),
        }
    }

    /// The files that differ between two things at `path`. Folders for which `skip` holds, and
    /// those that are equal, are not read.
    pub(super) fn tree_changes(
        &self,
        path: &[u8],
        old: Option<TreeEntry>,
        new: Option<TreeEntry>,
        skip: &dyn Fn(&[u8]) -> bool,
    ) -> Result<Vec<Change>> {
        let (mut changes, mut pending) = (Vec::new(), vec![(path.to_vec(), [old, new], 0)]);
        let mut paths = 0;
        while let Some((path, sides, depth)) = pending.pop() {
            self.cancel.check()?;
            ensure!(depth <= DEEPEST, "a commit's folders nest more than {DEEPEST} deep");
            let [old, new] = sides.map(|side| side.filter(|entry| entry.mode != FOLDER).map(|entry| entry.at(&path)));
            if old != new {
                changes.push(Change { old, new });
            }
            let folders = sides.map(|side| side.filter(|entry| entry.mode == FOLDER));
            if folders[0] == folders[1] || skip(&path) {
                continue;
            }
            let mut inside: BTreeMap<Vec<u8>, [Option<TreeEntry>; 2]> = BTreeMap::new();
            for (side, folder) in folders.into_iter().enumerate().filter_map(|(side, folder)| Some((side, folder?))) {
                self.read_object(folder.id, TREE, |bytes| {
                    tree_entries(bytes).try_for_each(|entry| {
                        let entry = entry?;
                        inside.entry(entry.name.to_vec()).or_default()[side] = Some(entry.parse()?);
                        Some(())
                    })
                })?;
            }
            inside.retain(|_, sides| sides[0] != sides[1]);
            paths += inside.keys().map(|name| 1 + (path.len() + name.len()) / 256).sum::<usize>();
            ensure!(paths <= MOST_PATHS, "there are over {MOST_PATHS} files and folders to compare. Narrow `path`");
            pending.extend(inside.into_iter().map(|(name, sides)| {
                (if path.is_empty() { name } else { [&path[..], &name[..]].join(&b'/') }, sides, depth + 1)
            }));
        }
        changes.sort_by(|a, b| a.latest().path.cmp(&b.latest().path));
        Ok(changes)
    }
}

/// True where `path` is `folder` or lies under it.
pub(super) fn is_within(path: &[u8], folder: &[u8]) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.first().is_none_or(|byte| *byte == b'/'))
}
