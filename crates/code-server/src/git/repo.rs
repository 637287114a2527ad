//! The open repository: its paths, and the reading of its objects.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow, ensure};
use git2::{ErrorCode, Oid, Repository};
use throughline_core::files::{Checkout, FILE_LIMIT, below, join};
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
    /// The commits whose parents a shallow clone lacks.
    pub(super) shallow: HashSet<Oid>,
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
    pub fn open(root: Root, cancel: &Cancel) -> Result<Self> {
        let (checkout, git) = open::open(&root)?;
        let shallow = ids_in(&Checkout::read_metadata(&checkout.common_dir, "shallow").unwrap_or_default()).collect();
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
            root,
            git,
            checkout,
            cancel: cancel.clone(),
            shallow,
            replacements,
        })
    }

    /// The repository's path for one that a caller gave. It need not exist any more.
    pub fn path_of(&self, given: &str) -> Result<Vec<u8>> {
        Ok(join(&self.prefix, &self.root.relative(given)?).into_bytes())
    }

    /// A repository's path as replies give it, from the root.
    pub fn shown_path(&self, path: &[u8]) -> String {
        let path = String::from_utf8_lossy(path);
        below(&path, &self.prefix).unwrap_or(&path).to_owned()
    }

    pub fn is_under_root(&self, path: &[u8]) -> bool {
        below(&String::from_utf8_lossy(path), &self.prefix).is_some()
    }

    pub fn shallow_note(&self) -> Option<Note> {
        let message = "this is a shallow clone: its oldest commits stand for all earlier history (git fetch --unshallow brings it)";
        (!self.shallow.is_empty()).then(|| Note::new("shallow", message))
    }

    pub fn content(&self, file: &FileVersion) -> Result<Vec<u8>> {
        let path = self.shown_path(&file.path);
        match file.source {
            _ if file.is_submodule() => Ok(format!("Subproject commit {}\n", file.id).into_bytes()),
            Source::Objects => {
                let id = self.in_place_of(file.id);
                let what = || {
                    if self.is_under_root(&file.path) {
                        format!("a version of `{path}`")
                    } else {
                        "a file outside the root".into()
                    }
                };
                let (size, _) = self.git.odb()?.read_header(id).map_err(|error| self.unreadable(error, id, &what()))?;
                let limit = wording::size(FILE_LIMIT);
                ensure!(
                    size as u64 <= FILE_LIMIT,
                    "{} has {}, and the limit for one file is {limit}",
                    what(),
                    wording::size(size as u64)
                );
                Ok(self.git.find_blob(id).map_err(|error| self.unreadable(error, id, &what()))?.content().to_vec())
            }
            _ if file.is_link() => Ok(self.root.link_target(&path)?.into_bytes()),
            _ => self.root.read(&path),
        }
    }

    pub(super) fn commit(&self, id: Oid) -> Result<git2::Commit<'_>> {
        self.git.find_commit(self.in_place_of(id)).map_err(|error| self.unreadable(error, id, "a commit"))
    }

    pub(super) fn tree(&self, id: Oid) -> Result<git2::Tree<'_>> {
        self.git.find_tree(self.in_place_of(id)).map_err(|error| self.unreadable(error, id, "a folder's listing"))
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

/// The object ids in one of git's files, one a line.
pub(super) fn ids_in(text: &str) -> impl Iterator<Item = Oid> {
    text.lines().filter_map(|line| line.trim().parse().ok())
}
