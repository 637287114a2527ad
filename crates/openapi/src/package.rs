//! One spec in pieces, as swagger-jsdoc joins it: the comments of a package's scripts, and the YAML files beside them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use throughline_core::Root;
use throughline_core::files::{below, folder_of, join};
use throughline_core::text::among;

use crate::files::Parsed;
use crate::node::{Node, SpecFile, value_at};
use crate::{Operation, Reader, comments, operations};

const MANIFEST: &str = "package.json";
/// Where a compiler leaves its copies of the comments.
const BUILT_FOLDERS: &str = "dist build out coverage .next .nuxt .output";

/// A comment, or a file beside the comments.
#[derive(Clone)]
struct Piece {
    path: String,
    parsed: Arc<Parsed>,
}

pub(crate) struct Package {
    home: Arc<Root>,
    /// The manifest or, with none, the first script.
    pub main_file: String,
    /// Empty for the root.
    pub folder: String,
    /// For each key at the top that is no path, the pieces that have it. A `$ref` in any piece may mean any of them.
    shared: HashMap<String, Vec<Piece>>,
    /// Whether any operation asks for a login. Schemes and a default are often declared in code, which
    /// is not read, so only then does an operation's silence mean that it is open.
    pub marks_logins: bool,
}

impl Package {
    /// What `keys` lead to, in the first piece that has it.
    pub fn find(self: &Arc<Self>, keys: &[impl AsRef<str>]) -> Option<Node> {
        let keys: Vec<_> = keys.iter().map(|key| key.as_ref().to_owned()).collect();
        let has_it = |piece: &&Piece| !value_at(&piece.parsed.value, &keys).is_null();
        let piece = self.shared.get(keys.first()?)?.iter().find(has_it)?;
        Some(Node { keys, ..top_of(&self.home, piece, Some(self)) })
    }

    /// The top of the first piece that has `key`.
    pub fn top_with(self: &Arc<Self>, key: &str) -> Option<Node> {
        self.find(&[key]).map(|node| Node { keys: Vec::new(), ..node })
    }
}

fn top_of(home: &Arc<Root>, piece: &Piece, package: Option<&Arc<Package>>) -> Node {
    let Piece { path, parsed } = piece.clone();
    let file = SpecFile { home: Arc::clone(home), shown: path.clone(), path, parsed, package: package.cloned() };
    Node { file: Arc::new(file), keys: Vec::new() }
}

/// The folder of the nearest manifest, or the root. None for a file that is a test's or a compiler's.
pub(crate) fn folder_around<'p>(root: &Root, path: &'p str) -> Option<&'p str> {
    let mut above =
        std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)));
    let folder = above.find(|folder| root.status(&join(folder, MANIFEST)).is_some()).unwrap_or_default();
    let is_built = below(path, folder)?.split_once('/').is_some_and(|(first, _)| among(first, BUILT_FOLDERS));
    (!is_built && !throughline_core::files::is_test_file(path)).then_some(folder)
}

/// The scripts of each package, by its folder.
pub(crate) fn group<'p>(root: &Root, scripts: &'p [String]) -> BTreeMap<&'p str, Vec<&'p str>> {
    let mut packages: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for script in scripts {
        if let Some(folder) = folder_around(root, script) {
            packages.entry(folder).or_default().push(script.as_str());
        }
    }
    packages
}

/// The operations of the package in `folder`.
pub(crate) fn read(
    root: &Arc<Root>,
    folder: &str,
    scripts: &[&str],
    side_files: &[&str],
    reader: &mut Reader,
) -> Vec<Operation> {
    let mut pieces = Vec::new();
    for &path in scripts.iter().chain(side_files) {
        let outcomes = match comments::may_hold_comments(path) {
            true => reader.cache.comments(root, path, reader.cancel),
            false => reader.cache.parsed(root, path, reader.cancel).map(|parsed| vec![Ok(parsed)]),
        };
        for outcome in outcomes.unwrap_or_else(|error| vec![Err(format!("not read: {error:#}"))]) {
            match outcome {
                Ok(parsed) => {
                    parsed.faults.iter().for_each(|fault| reader.note(path, "invalid", fault));
                    pieces.push(Piece { path: path.to_owned(), parsed });
                }
                Err(reason) => reader.note(path, "unreadable", &reason),
            }
        }
    }
    let mut shared = HashMap::<_, Vec<_>>::new();
    for piece in &pieces {
        let keys = piece.parsed.value.as_object().into_iter().flat_map(|fields| fields.keys());
        keys.filter(|key| !key.starts_with('/'))
            .for_each(|key| shared.entry(key.clone()).or_default().push(piece.clone()));
    }
    let manifest = join(folder, MANIFEST);
    let package = Arc::new(Package {
        home: Arc::clone(root),
        main_file: if root.status(&manifest).is_some() { manifest } else { scripts[0].to_owned() },
        folder: folder.to_owned(),
        shared,
        marks_logins: pieces.iter().any(|piece| asks_for_login(&top_of(root, piece, None))),
    });
    let mut operations = Vec::new();
    for piece in &pieces {
        let top = top_of(root, piece, Some(&package));
        reader.note_foreign_references(&top.file);
        // A file of paths that a whole spec refers to has been read as part of that spec.
        if !reader.has_opened(root, &piece.path) {
            operations.extend(operations::of_paths(paths(&top), &top, reader));
        }
    }
    operations
}

/// A piece's paths stand at its top, or under `paths`, which early releases of swagger-jsdoc spelled `path`.
fn paths(top: &Node) -> Vec<(String, Node)> {
    let has_method = |item: &Node| operations::METHODS.iter().any(|method| item.get(method).exists());
    let mut paths = Vec::new();
    for (key, node) in top.entries() {
        match key {
            "paths" | "path" => paths.extend(node.entries().map(|(path, item)| (path.to_owned(), item))),
            _ if key.starts_with('/') || has_method(&node) => paths.push((key.to_owned(), node)),
            _ => {}
        }
    }
    paths
}

fn asks_for_login(top: &Node) -> bool {
    let names_scheme = |operation: Node| {
        let security = operation.get("security");
        security.entries().next().is_some() || security.items().iter().any(|choice| choice.entries().next().is_some())
    };
    paths(top).iter().any(|(_, item)| item.entries().any(|(_, operation)| names_scheme(operation)))
}
