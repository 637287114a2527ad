//! Comparing a commit with the index or with the files on disk. No filter or monitor is run, and the
//! index is never refreshed.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use git2::{ObjectType, Oid};
use gix_index::entry::Flags;
use throughline_core::files::{Checkout, Index, Kind, Stamp, below};
use throughline_core::{Note, text};

use super::Repo;
use super::trees::{Change, EXECUTABLE, FOLDER, FileVersion, LINK, REGULAR, SUBMODULE, Source, TreeEntry, is_within};

/// What an index entry needs of the rest of the repository to be compared with the disk.
struct DiskRules {
    /// A file changed in the instant that the index was written can keep its stamp.
    index_written: Option<SystemTime>,
    tracks_executable_bit: bool,
}

impl Repo {
    /// What differs under `scope` between `base` and the index or, with `on_disk`, the work tree.
    pub(super) fn uncommitted_changes(
        &self,
        base: Option<Oid>,
        scope: &[u8],
        on_disk: bool,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<Change>> {
        let index = self.checkout.index()?;
        let rules = DiskRules {
            index_written: self.checkout.git_dir.join("index").metadata().and_then(|metadata| metadata.modified()).ok(),
            tracks_executable_bit: self.checkout.setting("filemode").is_none_or(|setting| setting != "false"),
        };
        let (mut changes, mut sparse_folders, mut conflicted, mut unreadable) =
            (Vec::new(), HashSet::new(), Vec::new(), Vec::new());
        let mut sides: BTreeMap<Vec<u8>, Change> = BTreeMap::new();
        for (path, entry) in entries(index.as_ref()) {
            let staged = TreeEntry { id: Oid::from_bytes(entry.id.as_bytes())?, mode: entry.mode.bits() };
            if staged.mode == FOLDER {
                // A sparse index holds a folder that is not checked out as one entry.
                if is_within(path, scope) || is_within(scope, path) {
                    changes.extend(self.tree_changes(path, self.entry_at(base, path)?, Some(staged), &|_| false)?);
                    sparse_folders.insert(path);
                }
            } else if is_within(path, scope) && !sides.contains_key(path) {
                self.cancel.check()?;
                conflicted.extend((entry.stage_raw() != 0).then(|| self.shown_path(path)));
                let new = match on_disk {
                    true => self.on_disk(staged.at(path), entry, &rules).unwrap_or_else(|error| {
                        unreadable.push(format!("{error:#}"));
                        Some(staged.at(path))
                    }),
                    false if entry.stage_raw() != 0 => self.entry_at(base, path)?.map(|entry| entry.at(path)),
                    false => (!entry.flags.contains(Flags::INTENT_TO_ADD)).then(|| staged.at(path)),
                };
                sides.insert(path.to_vec(), Change { old: None, new });
            }
        }
        if on_disk {
            for file in self.untracked(scope, &sides, &mut unreadable, notes)? {
                sides.insert(file.path.clone(), Change { old: None, new: Some(file) });
            }
        }
        let is_sparse = |path: &[u8]| sparse_folders.iter().any(|folder| is_within(path, folder));
        for committed in self
            .tree_changes(scope, self.entry_at(base, scope)?, None, &is_sparse)?
            .into_iter()
            .filter_map(|change| change.old)
        {
            if !is_sparse(&committed.path) {
                let side = sides.entry(committed.path.clone()).or_insert(Change { old: None, new: None });
                side.old = Some(committed);
            }
        }
        let identity = |file: &Option<FileVersion>| file.as_ref().map(|file| (file.id, file.mode));
        changes.retain(|change| is_within(&change.latest().path, scope));
        changes.extend(sides.into_values().filter(|change| identity(&change.old) != identity(&change.new)));
        notes.extend(Note::naming("conflicted", "a merge conflict is unresolved in", &conflicted));
        notes.extend(Note::naming("unreadable", "not compared with the disk", &unreadable));
        Ok(changes)
    }

    /// The file of `commit` that a tracked file, which `commit` lacks, has been renamed from.
    pub(super) fn staged_rename(&self, commit: Oid, file: &FileVersion) -> Result<Option<FileVersion>> {
        let changes = self.uncommitted_changes(Some(commit), b"", false, &mut Vec::new())?;
        if !changes.iter().any(|change| change.latest().path == file.path) {
            return Ok(None);
        }
        let removed: Vec<_> =
            changes.into_iter().filter(|change| change.new.is_none()).filter_map(|change| change.old).collect();
        self.former_self(file, &removed)
    }

    /// The tracked file as it is on disk; None where it was deleted.
    fn on_disk(&self, staged: FileVersion, entry: &gix_index::Entry, rules: &DiskRules) -> Result<Option<FileVersion>> {
        if staged.is_submodule() || entry.flags.contains(Flags::ASSUME_VALID) {
            return Ok(Some(staged));
        }
        anyhow::ensure!(
            str::from_utf8(&staged.path).is_ok(),
            "the name `{}` is not UTF-8",
            self.shown_path(&staged.path)
        );
        let (kind, stamp) = match self.root.status(&self.shown_path(&staged.path)) {
            Some((kind @ (Kind::File | Kind::Symlink), stamp)) => (kind, stamp),
            _ => return Ok(entry.flags.contains(Flags::SKIP_WORKTREE).then_some(staged)),
        };
        let mode = if kind == Kind::File && !rules.tracks_executable_bit { staged.mode } else { mode_of(kind, &stamp) };
        let at =
            |time: gix_index::entry::stat::Time| SystemTime::UNIX_EPOCH + Duration::new(time.secs.into(), time.nsecs);
        let has_same_stamp = stamp.size as u32 == entry.stat.size
            && stamp.modified == Some(at(entry.stat.mtime))
            && stamp.changed.is_none_or(|(seconds, _)| seconds as u32 == entry.stat.ctime.secs);
        if has_same_stamp && stamp.modified < rules.index_written && entry.stage_raw() == 0 {
            return Ok(Some(FileVersion { mode, ..staged }));
        }
        let mut file = FileVersion { mode, source: Source::Disk, ..staged.clone() };
        let content = self.content(&file)?;
        file.id = Oid::hash_object(ObjectType::Blob, &content)?;
        // Git converts line ends on checkout where autocrlf or an attribute asks for it.
        let is_converted =
            || Oid::hash_object(ObjectType::Blob, &without_carriage_returns(&content)).is_ok_and(|id| id == staged.id);
        Ok(Some(if file.id == staged.id || !text::is_binary(&content) && is_converted() {
            FileVersion { mode, ..staged }
        } else {
            file
        }))
    }

    fn untracked(
        &self,
        scope: &[u8],
        tracked: &BTreeMap<Vec<u8>, Change>,
        unreadable: &mut Vec<String>,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<FileVersion>> {
        let start = self.shown_path(scope);
        if self.root.status(&start).is_none() {
            return Ok(Vec::new());
        }
        let walked = self.root.walk(&start, &self.cancel).run(|entry| Some((entry.path().to_owned(), entry.kind())))?;
        let (mut files, mut other_repositories) = (Vec::new(), Vec::<String>::new());
        for (shown, kind) in walked.items {
            let path = self.path_of(&shown)?;
            let is_submodule =
                || tracked.get(&path).and_then(|change| change.new.as_ref()).is_some_and(|file| file.mode == SUBMODULE);
            match kind {
                _ if other_repositories.last().is_some_and(|folder| below(&shown, folder).is_some()) => {}
                Kind::Directory if is_submodule() || Checkout::nested(&self.root.path().join(&shown)).is_some() => {
                    other_repositories.push(shown)
                }
                Kind::File | Kind::Symlink if !tracked.contains_key(&path) => {
                    let Some((_, stamp)) = self.root.status(&shown) else { continue };
                    let file = FileVersion {
                        path,
                        id: Oid::ZERO_SHA1,
                        mode: mode_of(kind, &stamp),
                        source: Source::Untracked,
                    };
                    self.cancel.check()?;
                    match self.content(&file) {
                        Ok(content) => {
                            files.push(FileVersion { id: Oid::hash_object(ObjectType::Blob, &content)?, ..file })
                        }
                        Err(error) => unreadable.push(format!("{error:#}")),
                    }
                }
                _ => {}
            }
        }
        unreadable.extend(walked.unreadable);
        notes.extend(Note::naming(
            "nested_repository",
            "repositories of their own, not compared (name one as `path`)",
            &other_repositories,
        ));
        Ok(files)
    }
}

/// Each entry with its path, less the `/` that ends a sparse folder's.
fn entries(index: Option<&Index>) -> impl Iterator<Item = (&[u8], &gix_index::Entry)> {
    index.into_iter().flat_map(|index| {
        index.entries().iter().map(move |entry| {
            let path: &[u8] = entry.path(index);
            (path.strip_suffix(b"/").unwrap_or(path), entry)
        })
    })
}

pub(super) fn mode_of(kind: Kind, stamp: &Stamp) -> u32 {
    match (kind, stamp.executable) {
        (Kind::Symlink, _) => LINK,
        (_, Some(true)) => EXECUTABLE,
        _ => REGULAR,
    }
}

fn without_carriage_returns(content: &[u8]) -> Vec<u8> {
    let is_line_end = |at: usize| content[at..].starts_with(b"\r\n");
    (0..content.len()).filter(|at| !is_line_end(*at)).map(|at| content[at]).collect()
}
