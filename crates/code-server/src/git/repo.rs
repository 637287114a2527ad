//! The open repository: its paths, and the reading of its objects.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, anyhow, ensure};
use git2::{ErrorCode, Oid, Repository};
use throughline_core::files::{Checkout, FILE_LIMIT, Kind, below, join};
use throughline_core::{Cancel, Note, Root, wording};

use super::trees::{FileVersion, Source};
use super::{open, short_id};

pub struct Repo {
    pub root: Root,
    pub(super) git: Repository,
    pub(super) checkout: Checkout,
    pub(super) cancel: Cancel,
    /// The path from the top of the work tree to the root.
    prefix: String,
    /// The path from the root to the top of the work tree, for a repository inside the root.
    nested_at: String,
    /// The commits whose parents a shallow clone lacks.
    pub(super) shallow: HashSet<Oid>,
    /// The parents that `info/grafts` gives commits in place of their own.
    pub(super) grafts: HashMap<Oid, Vec<Oid>>,
    /// What `git replace` has put in the place of an object. libgit2 does not apply these.
    replacements: HashMap<Oid, Oid>,
}

/// An object that the repository should hold and does not.
#[derive(Debug)]
pub(super) struct Missing(String);

impl std::fmt::Display for Missing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Missing {}

impl Repo {
    /// The innermost repository that holds `path`: the root's own, or one inside it such as a submodule.
    pub fn open(root: Root, path: &str, cancel: &Cancel) -> Result<Self> {
        let nested_at = nested_top(&root, &root.relative(path)?);
        let (checkout, git) = open::open(&root.path().join(&nested_at))?;
        let shallow = ids_in(&Checkout::read_metadata(&checkout.common_dir, "shallow").unwrap_or_default()).collect();
        let grafts = grafts_in(&Checkout::read_metadata(&checkout.common_dir, "info/grafts").unwrap_or_default());
        let has_replacements = checkout.common_dir.join("refs/replace").exists()
            || Checkout::read_metadata(&checkout.common_dir, "packed-refs")
                .is_some_and(|refs| refs.contains(" refs/replace/"));
        let mut replacements = HashMap::new();
        if has_replacements {
            for reference in git.references_glob("refs/replace/*")?.flatten() {
                let replaced = reference.name().ok().and_then(|name| name.rsplit('/').next()?.parse().ok());
                replacements.extend(replaced.zip(reference.target()));
            }
        }
        Ok(Self {
            prefix: checkout.prefix_of(&root),
            nested_at,
            root,
            git,
            checkout,
            cancel: cancel.clone(),
            shallow,
            grafts,
            replacements,
        })
    }

    /// The repository's path for one that a caller gave. It need not exist any more.
    pub fn path_of(&self, given: &str) -> Result<Vec<u8>> {
        let path = self.root.relative(given)?;
        Ok(join(&self.prefix, below(&path, &self.nested_at).unwrap_or(&path)).into_bytes())
    }

    /// A repository's path as replies give it, from the root.
    pub fn shown_path(&self, path: &[u8]) -> String {
        let path = String::from_utf8_lossy(path);
        join(&self.nested_at, below(&path, &self.prefix).unwrap_or(&path))
    }

    pub fn is_under_root(&self, path: &[u8]) -> bool {
        below(&String::from_utf8_lossy(path), &self.prefix).is_some()
    }

    /// The folder of a repository inside the root; empty for the root's own.
    pub fn nested_at(&self) -> &str {
        &self.nested_at
    }

    pub fn nested_note(&self) -> Option<Note> {
        let message = "a repository of its own: to use its commits in another call, give a `path` in it";
        (!self.nested_at.is_empty()).then(|| Note::about(&self.nested_at, "nested_repository", message))
    }

    pub fn shallow_note(&self) -> Option<Note> {
        let message = "this is a shallow clone: its oldest commits stand for all earlier history (git fetch --unshallow brings it)";
        (!self.shallow.is_empty()).then(|| Note::new("shallow", message))
    }

    /// In bytes, without reading it.
    pub fn size(&self, file: &FileVersion) -> Result<u64> {
        match file.source {
            _ if file.is_submodule() => Ok(0),
            Source::Objects => {
                let id = self.in_place_of(file.id);
                let (size, _) = self
                    .git
                    .odb()?
                    .read_header(id)
                    .map_err(|error| self.unreadable(error, id, &self.describe(file)))?;
                Ok(size as u64)
            }
            _ => Ok(self.root.status(&self.shown_path(&file.path)).map_or(0, |(_, stamp)| stamp.size)),
        }
    }

    pub fn content(&self, file: &FileVersion) -> Result<Vec<u8>> {
        let path = self.shown_path(&file.path);
        match file.source {
            _ if file.is_submodule() => Ok(format!("Subproject commit {}\n", file.id).into_bytes()),
            Source::Objects => {
                let (what, size, limit) = (self.describe(file), self.size(file)?, wording::size(FILE_LIMIT));
                ensure!(
                    size <= FILE_LIMIT,
                    "{what} has {}, and the limit for one file is {limit}",
                    wording::size(size)
                );
                self.read_object(file.id, &what, |bytes| Some(bytes.to_vec()))
            }
            _ if file.is_link() => Ok(self.root.link_target(&path)?.into_bytes()),
            _ => self.root.read(&path),
        }
    }

    fn describe(&self, file: &FileVersion) -> String {
        match self.is_under_root(&file.path) {
            true => format!("a version of `{}`", self.shown_path(&file.path)),
            false => "a file outside the root".into(),
        }
    }

    pub(super) fn commit(&self, id: Oid) -> Result<git2::Commit<'_>> {
        self.git.find_commit(self.in_place_of(id)).map_err(|error| self.unreadable(error, id, "a commit"))
    }

    /// What `parse` makes of an object's stored bytes. `what` names the object in an error.
    pub(super) fn read_object<T>(&self, id: Oid, what: &str, parse: impl FnOnce(&[u8]) -> Option<T>) -> Result<T> {
        self.cancel.check()?;
        let objects = self.git.odb()?;
        let object = objects.read(self.in_place_of(id)).map_err(|error| self.unreadable(error, id, what))?;
        parse(object.data()).with_context(|| format!("{what} (object {id}) is malformed; git fsck tells more"))
    }

    pub(super) fn has_replacements(&self) -> bool {
        !self.replacements.is_empty()
    }

    fn in_place_of(&self, id: Oid) -> Oid {
        self.replacements.get(&id).copied().unwrap_or(id)
    }

    fn unreadable(&self, error: git2::Error, id: Oid, what: &str) -> anyhow::Error {
        if error.code() != ErrorCode::NotFound {
            return anyhow!("{what} (object {}) cannot be read: {}", short_id(&id.to_string()), error.message());
        }
        let is_partial =
            ["promisor", "partialclone", "partialclonefilter"].iter().any(|key| self.checkout.setting(key).is_some());
        Missing(if is_partial {
            format!("this partial clone has not downloaded {what}, and Throughline never fetches. Running the same command once in git fetches it")
        } else {
            format!("the repository lacks {what} (object {id}); git fsck tells more")
        })
        .into()
    }
}

/// The last folder on the way to `path` that is a checkout; empty where none is. No link is followed.
fn nested_top(root: &Root, path: &str) -> String {
    let folders = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
    let real = folders.take_while(|folder| matches!(root.status(folder), Some((Kind::Directory, _))));
    let is_top = |folder: &&str| Checkout::nested(&root.path().join(folder)).is_some();
    real.filter(is_top).last().unwrap_or_default().to_owned()
}

/// Each line is a commit, and then its parents.
fn grafts_in(text: &str) -> HashMap<Oid, Vec<Oid>> {
    let lines = text.lines().filter(|line| !line.starts_with('#')).map(ids_in);
    lines.filter_map(|mut ids| Some((ids.next()?, ids.collect()))).collect()
}

/// The object ids in one of git's files.
pub(super) fn ids_in(text: &str) -> impl Iterator<Item = Oid> {
    text.split_whitespace().filter_map(|word| word.parse().ok())
}
