//! One call's reading of the specs: opening files, following `$ref`s, and noting what goes wrong.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use throughline_core::files::{Kind, folder_of, join, launch_path};
use throughline_core::{Allowance, Cancel, Note, Root, secrets, text, wording};

use crate::node::{Node, SpecFile};
use crate::{Operation, SpecCache, discovery, operations, package};

/// A chain of `$ref`s to `$ref`s that is longer than this is a loop.
const LONGEST_CHAIN: usize = 32;
/// In bytes, what all the operations come to with what each takes from a `$ref` or a default.
const OPERATIONS_LIMIT: usize = 128 << 20;

pub struct Reader<'a> {
    pub(crate) cache: &'a SpecCache,
    pub(crate) cancel: &'a Cancel,
    /// None where the project's root cannot be opened and only named specs are read.
    root: Option<Arc<Root>>,
    open: HashMap<PathBuf, Arc<SpecFile>>,
    notes: Vec<Note>,
    room: Allowance,
}

impl<'a> Reader<'a> {
    pub fn new(cache: &'a SpecCache, cancel: &'a Cancel) -> Self {
        Self {
            cache,
            cancel,
            root: None,
            open: HashMap::new(),
            notes: Vec::new(),
            room: Allowance::new(OPERATIONS_LIMIT),
        }
    }

    /// The operations of the `named` specs or, with none named, of all the specs and `@swagger` comments
    /// under `root`. A spec that cannot be read costs a note, unless it was named and no other can be.
    pub fn operations(&mut self, root: &Path, named: &[PathBuf]) -> Result<Vec<Operation>> {
        let operations =
            if named.is_empty() { self.found_operations(root) } else { self.named_operations(root, named) };
        self.cancel.check()?;
        operations
    }

    fn found_operations(&mut self, root: &Path) -> Result<Vec<Operation>> {
        let root = Arc::clone(self.root.insert(Arc::new(Root::open(root)?)));
        let found = discovery::discover(&root, self.cache, self.cancel)?;
        let packages = package::group(&root, &found.scripts);
        let package_of = |path| package::folder_around(&root, path).filter(|folder| packages.contains_key(folder));
        let (mut specs, mut failures) = (Vec::new(), Vec::new());
        let mut side_files: Vec<&str> = found.fragments.iter().map(String::as_str).collect();
        for path in &found.specs {
            match self.file(&root, path) {
                Ok(top) if !operations::is_whole(&top) && package_of(path).is_some() => {
                    self.open.remove(&root.path().join(path));
                    side_files.push(path);
                }
                Ok(top) => specs.extend(operations::is_spec(&top).then_some(top)),
                Err(error) => failures.push((path.clone(), error)),
            }
        }
        if specs.is_empty() && failures.is_empty() && packages.is_empty() {
            self.notes.push(Note::new(
                "no_spec",
                "no Swagger or OpenAPI file or comment was found under the root; --spec FILE names one elsewhere",
            ));
        }
        self.notes.extend(found.notes);
        let mut operations = self.read_specs(&specs, &failures);
        let side_files: Vec<_> = side_files.into_iter().filter_map(|path| Some((package_of(path)?, path))).collect();
        for (folder, scripts) in &packages {
            let own: Vec<_> = side_files.iter().filter(|(home, _)| home == folder).map(|(_, path)| *path).collect();
            operations.extend(package::read(&root, folder, scripts, &own, self));
        }
        Ok(operations)
    }

    fn named_operations(&mut self, root: &Path, named: &[PathBuf]) -> Result<Vec<Operation>> {
        self.root = Root::open(root).ok().map(Arc::new);
        let (mut specs, mut failures) = (Vec::new(), Vec::new());
        for path in named {
            match self.named_spec(path) {
                Ok(top) if specs.iter().any(|spec: &Node| spec.identity() == top.identity()) => {}
                Ok(top) => specs.push(top),
                Err(error) => failures.push((path.display().to_string(), error)),
            }
        }
        if let Some((path, error)) = failures.first().filter(|_| specs.is_empty()) {
            bail!("the spec {path} cannot be read: {}", secrets::mask_prose(&format!("{error:#}")));
        }
        Ok(self.read_specs(&specs, &failures))
    }

    fn read_specs(&mut self, specs: &[Node], failures: &[(String, anyhow::Error)]) -> Vec<Operation> {
        failures.iter().for_each(|(path, error)| self.note(path, "unreadable", &format!("not read: {error:#}")));
        specs.iter().flat_map(|top| operations::read(top, self)).collect()
    }

    pub(crate) fn has_opened(&self, home: &Root, path: &str) -> bool {
        self.open.contains_key(&home.path().join(path))
    }

    /// Takes the notes so far.
    pub fn notes(&mut self) -> Vec<Note> {
        std::mem::take(&mut self.notes)
    }

    pub(crate) fn note(&mut self, file: &str, code: &'static str, message: &str) {
        const MOST_NOTES: usize = 1000;
        if self.notes.len() < MOST_NOTES {
            let note = Note::about(file, code, text::clip(&secrets::mask_prose(message), 1000));
            self.notes.extend(Some(note).filter(|note| !self.notes.contains(note)));
        }
    }

    /// Whether `size` more bytes of operations fit, with a note the first time that they do not.
    pub(crate) fn has_room(&mut self, file: &str, size: usize) -> bool {
        if !self.room.is_spent() && !self.room.spend(size) {
            let limit = wording::size(OPERATIONS_LIMIT as u64);
            let message = format!("the specs' operations reached their limit of {limit}, and the rest are left out");
            self.notes.insert(0, Note::about(file, "truncated", message));
        }
        !self.room.is_spent() && !self.cancel.is_cancelled()
    }

    /// The end of the `$ref`s that start at `node`. None, with a note, where one cannot be followed.
    pub(crate) fn follow(&mut self, mut node: Node) -> Option<Node> {
        for _ in 0..LONGEST_CHAIN {
            let Some(reference) = node.word("$ref") else { return Some(node) };
            node = self.step(&node, &reference)?;
        }
        self.note(&node.file.shown, "bad_ref", "some `$ref`s lead only to each other");
        None
    }

    /// Notes the `$ref`s of a file that would not be followed, without reading their targets.
    pub(crate) fn note_foreign_references(&mut self, file: &SpecFile) {
        for target in &file.parsed.other_files {
            if let Err(error) = path_of(file, target) {
                self.note_unfollowed(file, target, &error);
            }
        }
    }

    fn step(&mut self, from: &Node, reference: &str) -> Option<Node> {
        let (target, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let top = match target {
            "" => Ok(Node { keys: Vec::new(), ..from.clone() }),
            _ => path_of(&from.file, target).and_then(|path| self.file(&from.file.home, &path)),
        };
        let top = top.inspect_err(|error| self.note_unfollowed(&from.file, target, error)).ok()?;
        let pointer = percent_decode_str(pointer).decode_utf8_lossy();
        let keys =
            pointer.split('/').skip(usize::from(pointer.starts_with('/'))).filter(|_| !["", "/"].contains(&&*pointer));
        let node = Node { keys: keys.map(|key| key.replace("~1", "/").replace("~0", "~")).collect(), ..top };
        if node.exists() {
            return Some(node);
        }
        let package = node.file.package.as_ref();
        let elsewhere = package.and_then(|package| package.find(&node.keys));
        if elsewhere.is_none() {
            let fault = package.map_or("points at nothing", |_| "is in no comment or YAML file, and code is not read");
            self.note(&from.file.shown, "bad_ref", &format!("the $ref to {reference} {fault}"));
        }
        elsewhere
    }

    fn note_unfollowed(&mut self, file: &SpecFile, target: &str, error: &anyhow::Error) {
        self.note(&file.shown, "ref_not_followed", &format!("the $ref to {target} was not followed: {error:#}"));
    }

    /// A spec outside the root may use the files in its own folder and below.
    fn named_spec(&mut self, given: &Path) -> Result<Node> {
        let real = launch_path(given, self.root.as_ref().map_or(Path::new(""), |root| root.path()))?;
        let home = match self.root.as_ref().filter(|root| real.starts_with(root.path())) {
            Some(root) => Arc::clone(root),
            None => Arc::new(Root::open(real.parent().unwrap_or(&real))?),
        };
        let top = self.file(&home, &home.relative(&real.to_string_lossy())?)?;
        ensure!(
            operations::is_spec(&top),
            "it has no `openapi`, `swagger` or `paths` at its top, so it is no Swagger 2.0 or OpenAPI 3 file"
        );
        Ok(top)
    }

    fn file(&mut self, home: &Arc<Root>, path: &str) -> Result<Node> {
        let absolute = home.path().join(path);
        if !self.open.contains_key(&absolute) {
            let is_in_project = self.root.as_ref().is_some_and(|root| Arc::ptr_eq(root, home));
            let shown = if is_in_project { path.to_owned() } else { absolute.display().to_string() };
            let parsed = self.cache.parsed(home, path, self.cancel)?;
            parsed.faults.iter().for_each(|fault| self.note(&shown, "invalid", fault));
            self.open.insert(
                absolute.clone(),
                Arc::new(SpecFile { home: Arc::clone(home), path: path.to_owned(), shown, parsed, package: None }),
            );
        }
        Ok(Node { file: Arc::clone(&self.open[&absolute]), keys: Vec::new() })
    }
}

/// The file that a `$ref` in `from` names.
fn path_of(from: &SpecFile, target: &str) -> Result<String> {
    let has_scheme = target.split_once(':').is_some_and(|(scheme, _)| !scheme.contains('/'));
    ensure!(!has_scheme && !target.starts_with("//"), "it is a URL, and nothing is fetched");
    let target = percent_decode_str(target).decode_utf8_lossy().replace('\\', "/");
    let path = if target.starts_with('/') { target } else { join(folder_of(&from.path), &target) };
    let found = from.home.resolve(&path).ok().context("it leads outside the root")?;
    found.filter(|found| found.kind == Kind::File).map(|found| found.path).context("there is no such file")
}
