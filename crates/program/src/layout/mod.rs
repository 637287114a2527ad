//! Where things are: how each language's imports lead to files, as the project's manifests say.

mod aliases;
mod go;
mod java;
mod python;
mod script;

use std::sync::Arc;

use throughline_core::Note;
use throughline_core::files::folder_of;
use throughline_syntax::Family;

pub(crate) use python::is_standard_module;

use crate::model::{File, FileId};

pub(crate) struct Layout {
    pub java: java::Classes,
    pub script: script::Packages,
    pub python: python::Roots,
    pub go: go::Packages,
}

/// What an import names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    File(FileId),
    Folder(String),
    /// A library.
    Outside,
    /// Something of the project's that is not in the model.
    Missing,
}

impl Layout {
    pub fn new(files: &[Arc<File>], configs: &[(&str, &str)], notes: &mut Vec<Note>) -> Self {
        let of = |family| -> Vec<_> {
            let numbered = (0..).zip(files).map(|(index, file)| (FileId(index), &**file));
            numbered.filter(|(_, file)| file.unit.language.family == family).collect()
        };
        Self {
            java: java::Classes::new(&of(Family::Java), configs),
            script: script::Packages::new(&of(Family::Script), configs, notes),
            python: python::Roots::new(&of(Family::Python)),
            go: go::Packages::new(&of(Family::Go), configs),
        }
    }
}

/// The folders around `path`, from its own up to the root, which is empty.
pub(crate) fn folders_around(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

/// `relative` as seen from `folder`. None if it leaves the root.
pub fn follow(folder: &str, relative: &str) -> Option<String> {
    let mut parts: Vec<_> = folder.split('/').filter(|part| !part.is_empty()).collect();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

/// How many leading folders two paths share.
fn closeness(a: &str, b: &str) -> usize {
    a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b).count()
}

/// The items that rank highest.
fn best<T, R: Ord>(items: impl IntoIterator<Item = T>, rank: impl Fn(&T) -> R) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    let top = items.iter().map(&rank).max();
    items.retain(|item| Some(rank(item)) == top);
    items
}
