//! The program as it stood at one moment. It never changes: an edit makes a new one, which shares
//! the files that were not edited.

use std::ops::Index;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use throughline_core::Note;
use throughline_syntax::{DefId, Definition, Expr, ExprId, ExprKind, Family, Name, Unit};

use crate::layout::Layout;
use crate::library;
use crate::properties::Properties;

/// Files are numbered in the order of their paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub(crate) u32);

/// A definition, anywhere in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Sym {
    pub file: FileId,
    pub def: DefId,
}

/// An expression, anywhere in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    pub file: FileId,
    pub expr: ExprId,
}

impl FileId {
    pub fn sym(self, def: DefId) -> Sym {
        Sym { file: self, def }
    }

    pub fn site(self, expr: ExprId) -> Site {
        Site { file: self, expr }
    }

    pub fn module(self) -> Sym {
        self.sym(DefId::MODULE)
    }
}

#[derive(Debug)]
pub struct File {
    pub path: String,
    pub unit: Unit,
    /// Of the bytes that were parsed.
    pub digest: u64,
    /// Every name that the file defines or mentions.
    names: Box<[Name]>,
}

/// What a whole module is mentioned as, in `require('x')` or `import * as x`.
pub(crate) const WHOLE_MODULE: &str = "=";
/// What a constructor is mentioned as, in `this(…)` or `super(…)`.
pub(crate) const OTHER_CONSTRUCTOR: &str = "super()";

/// The name that `expr` can be found under.
pub(crate) fn mention(unit: &Unit, expr: &Expr) -> Option<Name> {
    match expr.kind {
        ExprKind::Module(_) if unit.language.family == Family::Script => Some(WHOLE_MODULE.into()),
        ExprKind::This | ExprKind::Super if expr.role == throughline_syntax::Role::Callee => {
            Some(OTHER_CONSTRUCTOR.into())
        }
        ExprKind::Keyword { name, .. } if unit.language.family != Family::Script => Some(name),
        _ => expr.name(),
    }
}

impl File {
    pub(crate) fn new(path: String, unit: Unit, digest: u64) -> Self {
        let defined = unit.definitions().map(|(_, definition)| definition.name);
        let names: HashSet<_> = unit.exprs().filter_map(|(_, expr)| mention(&unit, expr)).chain(defined).collect();
        Self { path, digest, names: names.into_iter().filter(|name| !name.is_empty()).collect(), unit }
    }
}

pub struct Program {
    /// The project's files, then the descriptions of libraries.
    files: Vec<Arc<File>>,
    own_count: usize,
    by_name: HashMap<Name, Vec<FileId>>,
    pub(crate) layout: Layout,
    pub(crate) properties: Properties,
    notes: Vec<Note>,
    version: u64,
}

impl Program {
    /// `files` and `configs` are in the order of their paths.
    pub(crate) fn new(mut files: Vec<Arc<File>>, configs: &[(&str, &str)], mut notes: Vec<Note>, version: u64) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::default();
        for (index, file) in (0..).zip(&files) {
            file.names.iter().for_each(|name| by_name.entry(*name).or_default().push(FileId(index)));
        }
        let layout = Layout::new(&files, configs, &mut notes);
        let own_count = files.len();
        files.extend(library::files().iter().cloned());
        Self { files, own_count, by_name, layout, properties: Properties::new(configs), notes, version }
    }

    /// The project's own files.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &File)> {
        (0..).zip(&self.files[..self.own_count]).map(|(index, file)| (FileId(index), &**file))
    }

    pub fn file_at(&self, path: &str) -> Option<FileId> {
        let found = self.files[..self.own_count].binary_search_by(|file| file.path.as_str().cmp(path));
        found.ok().map(|index| FileId(index as u32))
    }

    pub fn unit(&self, file: FileId) -> &Unit {
        &self[file].unit
    }

    pub fn family(&self, file: FileId) -> Family {
        self.unit(file).language.family
    }

    /// What was left out of the model.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Changes when any file of the model does.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// The files that define or mention `name`.
    pub fn files_naming(&self, name: Name) -> &[FileId] {
        self.by_name.get(&name).map_or(&[], Vec::as_slice)
    }

    /// Every expression that mentions `name`, in the order of the files.
    pub fn mentions(&self, name: Name) -> impl Iterator<Item = Site> {
        self.files_naming(name).iter().flat_map(move |&file| {
            let unit = self.unit(file);
            unit.exprs()
                .filter(move |(_, expr)| mention(unit, expr) == Some(name))
                .map(move |(expr, _)| file.site(expr))
        })
    }

    pub fn parent(&self, sym: Sym) -> Sym {
        sym.file.sym(self[sym].parent)
    }

    pub(crate) fn is_library(&self, file: FileId) -> bool {
        file.0 as usize >= self.own_count
    }

    pub(crate) fn library_file(&self, index: usize) -> FileId {
        FileId((self.own_count + index) as u32)
    }
}

impl Index<FileId> for Program {
    type Output = File;

    fn index(&self, file: FileId) -> &File {
        &self.files[file.0 as usize]
    }
}

impl Index<Sym> for Program {
    type Output = Definition;

    fn index(&self, sym: Sym) -> &Definition {
        &self.unit(sym.file)[sym.def]
    }
}

impl Index<Site> for Program {
    type Output = Expr;

    fn index(&self, site: Site) -> &Expr {
        &self.unit(site.file)[site.expr]
    }
}
