//! A parallel walk under the root that honours `.gitignore`, keeps tracked files even where they are
//! ignored, enters dot folders but never `.git`, and follows no link.

use std::ffi::OsString;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use cap_fs_ext::DirExt;
use cap_std::fs::Dir;

use super::ignore_rules::{IgnoreRules, Verdict};
use super::root::or_dot;
use super::{Checkout, Kind, OpenFile, PathTest, Root, Stamp, file_name, folder_of, is_git_folder, join};
use crate::{Cancel, Note};

/// Entries handed to a thread at once, so that one large folder is shared out too.
const BATCH: usize = 32;

pub struct Walk<'a> {
    root: &'a Root,
    start: &'a str,
    max_depth: usize,
    closed: PathTest<'a>,
    keeps_ignored: bool,
    cancel: &'a Cancel,
}

pub struct Entry {
    dir: Arc<Dir>,
    name: OsString,
    path: String,
    kind: Kind,
}

/// What a walk gave, and what it passed over. Each list is in path order.
pub struct Walked<T> {
    pub items: Vec<T>,
    /// Folders end in `/`.
    pub ignored: Vec<String>,
    /// Each path with the reason.
    pub unreadable: Vec<String>,
    /// True where git keeps some files off the disk.
    pub is_sparse: bool,
}

impl Root {
    /// A walk of the folder `start`, or of that one file.
    pub fn walk<'a>(&'a self, start: &'a str, cancel: &'a Cancel) -> Walk<'a> {
        Walk { root: self, start, max_depth: usize::MAX, closed: &|_| false, keeps_ignored: false, cancel }
    }
}

impl Entry {
    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn stamp(&self) -> io::Result<Stamp> {
        Ok(Stamp::from(&self.dir.symlink_metadata(&self.name)?))
    }

    pub fn open(&self) -> io::Result<OpenFile> {
        OpenFile::open(&self.dir, self.name.as_ref())
    }
}

impl<T> Walked<T> {
    /// Notes on what the walk should have seen and could not.
    pub fn gaps(&self) -> impl Iterator<Item = Note> + use<T> {
        let sparse = self
            .is_sparse
            .then(|| Note::new("sparse", "this is a sparse checkout: files that are not on disk are left out"));
        Note::naming("unreadable", "could not be read", &self.unreadable).into_iter().chain(sparse)
    }

    pub fn ignored_note(&self) -> Option<Note> {
        let mut shallowest_first: Vec<_> = self.ignored.iter().collect();
        shallowest_first.sort_by_key(|path| path.trim_end_matches('/').matches('/').count());
        Note::naming("ignored", "left out by .gitignore (name one as `path` to look inside)", &shallowest_first)
    }
}

impl<'a> Walk<'a> {
    /// Gives the `closed` folders, but not what they hold.
    pub fn not_entering(self, closed: PathTest<'a>) -> Self {
        Self { closed, ..self }
    }

    /// Gives what `.gitignore` excludes too.
    pub fn with_ignored(self) -> Self {
        Self { keeps_ignored: true, ..self }
    }

    /// 1 gives only what the start folder itself holds.
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    pub fn run<T: Send>(self, visit: impl Fn(&Entry) -> Option<T> + Sync) -> Result<Walked<T>> {
        self.try_run(|entry| Ok(visit(entry)))
    }

    /// An error or a panic in `visit` costs that entry alone, which is listed as unreadable.
    pub fn try_run<T: Send>(self, visit: impl Fn(&Entry) -> io::Result<Option<T>> + Sync) -> Result<Walked<T>> {
        let checkout = Checkout::around(self.root.path());
        let prefix = checkout.as_ref().map(|checkout| checkout.prefix_of(self.root)).unwrap_or_default();
        let is_sparse = checkout.as_ref().is_some_and(Checkout::is_sparse);
        let rules = match checkout {
            Some(checkout) => {
                let top = Root::open(&checkout.top)?;
                IgnoreRules::of_checkout(checkout, "").descend(&top, &join(&prefix, self.start))
            }
            None => IgnoreRules::default().descend(self.root, self.start),
        };
        let walker = Walker { walk: &self, prefix, visit: &visit, found: Mutex::default() };
        match self.root.status(self.start) {
            Some((Kind::Directory, _)) | None => {
                let folder = Folder { path: self.start.into(), on_disk: or_dot(self.start).into(), depth: 1, rules };
                rayon::scope(|scope| walker.enter(scope, folder));
            }
            Some((kind, _)) => {
                let dir = Arc::new(self.root.dir.open_dir(or_dot(folder_of(self.start)))?);
                walker.visit_all(vec![Entry {
                    dir,
                    name: file_name(self.start).into(),
                    path: self.start.into(),
                    kind,
                }]);
            }
        }
        self.cancel.check()?;
        let mut found = walker.found.into_inner().unwrap_or_else(PoisonError::into_inner);
        // With `/` lowest, a folder's content follows it directly.
        let order = |byte| if byte == b'/' { 0 } else { byte };
        found.sort_by_cached_key(|(path, _)| path.bytes().map(order).collect::<Vec<_>>());
        let mut walked = Walked { items: Vec::new(), ignored: Vec::new(), unreadable: Vec::new(), is_sparse };
        for (path, outcome) in found {
            match outcome {
                Outcome::Item(item) => walked.items.push(item),
                Outcome::Ignored => walked.ignored.push(path),
                Outcome::Unreadable(reason) => walked.unreadable.push(format!("{} ({reason})", or_dot(&path))),
            }
        }
        Ok(walked)
    }
}

enum Outcome<T> {
    Item(T),
    Ignored,
    Unreadable(String),
}

struct Folder {
    path: String,
    /// `path` without the loss that a name outside UTF-8 suffers there.
    on_disk: PathBuf,
    depth: usize,
    rules: IgnoreRules,
}

struct Walker<'a, T> {
    walk: &'a Walk<'a>,
    /// The path from the top of the checkout to the root.
    prefix: String,
    visit: &'a (dyn Fn(&Entry) -> io::Result<Option<T>> + Sync),
    found: Mutex<Vec<(String, Outcome<T>)>>,
}

impl<T: Send> Walker<'_, T> {
    fn enter<'s>(&'s self, scope: &rayon::Scope<'s>, mut folder: Folder) {
        if self.walk.cancel.is_cancelled() {
            return;
        }
        let entries = match self.list(&folder) {
            Ok(entries) => entries,
            Err(error) => return self.record(folder.path, Outcome::Unreadable(error.to_string())),
        };
        self.read_rules(&mut folder, &entries);
        let mut batch = Vec::new();
        for entry in entries.into_iter().filter(|entry| !is_git_folder(file_name(&entry.path))) {
            let is_folder = entry.kind == Kind::Directory;
            let rules = match folder.rules.judge(&join(&self.prefix, &entry.path), is_folder) {
                _ if self.walk.keeps_ignored => folder.rules.clone(),
                Ok(Verdict::Kept) => folder.rules.clone(),
                Ok(Verdict::Tracked) => folder.rules.for_tracked_files(),
                Ok(Verdict::Ignored) => {
                    self.record(entry.path + if is_folder { "/" } else { "" }, Outcome::Ignored);
                    continue;
                }
                Err(reason) => {
                    self.record(entry.path, Outcome::Unreadable(format!("ignored, and {reason}")));
                    continue;
                }
            };
            if is_folder && folder.depth < self.walk.max_depth && !(self.walk.closed)(&entry.path) {
                let on_disk = folder.on_disk.join(&entry.name);
                let inner = Folder { path: entry.path.clone(), on_disk, depth: folder.depth + 1, rules };
                scope.spawn(move |scope| self.enter(scope, inner));
            }
            batch.push(entry);
            if batch.len() == BATCH {
                let full = std::mem::take(&mut batch);
                scope.spawn(move |_| self.visit_all(full));
            }
        }
        self.visit_all(batch);
    }

    fn list(&self, folder: &Folder) -> io::Result<Vec<Entry>> {
        let dir = Arc::new(self.walk.root.dir.open_dir_nofollow(&folder.on_disk)?);
        dir.entries()?
            .map(|found| {
                let found = found?;
                let name = found.file_name();
                let kind = match found.file_type()?.into() {
                    // Some file systems leave the type out of a listing.
                    Kind::Special => found.metadata()?.file_type().into(),
                    kind => kind,
                };
                Ok(Entry { dir: Arc::clone(&dir), path: join(&folder.path, &name.to_string_lossy()), name, kind })
            })
            .collect()
    }

    fn read_rules(&self, folder: &mut Folder, entries: &[Entry]) {
        let named = |name: &str| entries.iter().find(|entry| entry.name == name);
        let from_top = join(&self.prefix, &folder.path);
        let is_nested_checkout = !folder.path.is_empty() && named(".git").is_some();
        if is_nested_checkout && let Some(checkout) = Checkout::nested(&self.walk.root.path().join(&folder.on_disk)) {
            folder.rules = IgnoreRules::of_checkout(checkout, &from_top);
        }
        let mut patterns = Vec::new();
        if named(".gitignore")
            .is_some_and(|entry| entry.open().and_then(|mut file| file.read_all(&mut patterns)).is_ok())
            && let Err(reason) = folder.rules.add(&from_top, &patterns)
        {
            self.record(
                join(&folder.path, ".gitignore"),
                Outcome::Unreadable(format!("its rules are not applied: {reason}")),
            );
        }
    }

    fn visit_all(&self, entries: Vec<Entry>) {
        for entry in entries.into_iter().take_while(|_| !self.walk.cancel.is_cancelled()) {
            let outcome = match catch_unwind(AssertUnwindSafe(|| (self.visit)(&entry))) {
                Ok(Ok(None)) => continue,
                Ok(Ok(Some(item))) => Outcome::Item(item),
                Ok(Err(error)) => Outcome::Unreadable(error.to_string()),
                Err(_) => Outcome::Unreadable("an internal error".into()),
            };
            self.record(entry.path, outcome);
        }
    }

    fn record(&self, path: String, outcome: Outcome<T>) {
        self.found.lock().unwrap_or_else(PoisonError::into_inner).push((path, outcome));
    }
}
