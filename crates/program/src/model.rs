//! The program as it stood at one moment. It never changes: an edit makes a new one, which shares
//! the files that were not edited.

use std::ops::Index;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use throughline_core::Note;
use throughline_syntax::{DefId, DefKind, Definition, Expr, ExprId, ExprKind, Family, Name, Role, Unit};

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
    /// Every program has one, since the descriptions of libraries are files too.
    pub const FIRST: Self = Self(0);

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
    /// The expressions that mention a name, and the definitions that have one, each sorted by that name's hash.
    mentions: Box<[ExprId]>,
    definitions: Box<[DefId]>,
    /// Whether it imports or exports, so that a script's top-level names are its own and not global.
    pub(crate) is_module: bool,
    /// Each definition that an export names, in order, with that export.
    exports: Box<[(DefId, DefId)]>,
}

/// What a whole module is mentioned as, in `require('x')` or `import * as x`.
pub(crate) const WHOLE_MODULE: &str = "=";
/// What a constructor is mentioned as, in `this(…)` or `super(…)`.
pub(crate) const OTHER_CONSTRUCTOR: &str = "super()";

/// The name that `expr` can be found under, which may be empty.
fn mention(unit: &Unit, expr: ExprId) -> Name {
    static SPECIAL: LazyLock<[Name; 3]> = LazyLock::new(|| [WHOLE_MODULE, OTHER_CONSTRUCTOR, ""].map(Name::from));
    let (expr, is_script) = (&unit[expr], unit.language.family == Family::Script);
    match expr.kind {
        ExprKind::Module(_) if is_script => SPECIAL[0],
        ExprKind::This | ExprKind::Super if expr.role == Role::Callee => SPECIAL[1],
        ExprKind::Keyword { name, .. } if !is_script => name,
        ExprKind::Member(def) => unit[def].name,
        _ => expr.name().unwrap_or(SPECIAL[2]),
    }
}

fn by_name<T: Copy + Ord>(items: impl Iterator<Item = T>, name_of: impl Fn(T) -> Name) -> Box<[T]> {
    let named = items.map(|item| (name_of(item), item)).filter(|(name, _)| !name.is_empty());
    let mut keyed: Vec<_> = named.map(|(name, item)| (name.precomputed_hash(), item)).collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, item)| item).collect()
}

fn named<T: Copy>(sorted: &[T], name: Name, name_of: impl Fn(T) -> Name + Copy) -> impl Iterator<Item = T> {
    let hash = name.precomputed_hash();
    let rest = &sorted[sorted.partition_point(|item| name_of(*item).precomputed_hash() < hash)..];
    let alike = rest.iter().copied().take_while(move |item| name_of(*item).precomputed_hash() == hash);
    alike.filter(move |item| name_of(*item) == name)
}

impl File {
    pub(crate) fn new(path: String, unit: Unit, digest: u64) -> Self {
        let mentions = by_name(unit.exprs().map(|(expr, _)| expr), |expr| mention(&unit, expr));
        let definitions = by_name(unit.definitions().map(|(def, _)| def), |def| unit[def].name);
        let is_module = unit.template.is_some()
            || unit.definitions().any(|(_, it)| matches!(it.kind, DefKind::Import | DefKind::Export));
        let exports = unit.definitions().filter(|(_, it)| it.kind == DefKind::Export);
        let named = exports.filter_map(|(export, it)| match unit[it.value?].kind {
            ExprKind::Name { binding, .. } => Some((binding?, export)),
            _ => None,
        });
        let mut exports: Box<[_]> = named.collect();
        exports.sort_unstable();
        Self { path, unit, digest, mentions, definitions, is_module, exports }
    }

    pub(crate) fn exports_of(&self, def: DefId) -> impl Iterator<Item = DefId> {
        let rest = &self.exports[self.exports.partition_point(|(named, _)| *named < def)..];
        rest.iter().take_while(move |(named, _)| *named == def).map(|(_, export)| *export)
    }

    /// In source order.
    pub(crate) fn mentions(&self, name: Name) -> impl Iterator<Item = ExprId> {
        named(&self.mentions, name, |expr| mention(&self.unit, expr))
    }

    pub(crate) fn defined_as(&self, name: Name) -> impl Iterator<Item = DefId> {
        named(&self.definitions, name, |def| self.unit[def].name)
    }

    /// A name may come more than once.
    fn names(&self) -> impl Iterator<Item = Name> {
        let mut last = None;
        let mentioned = self.mentions.iter().map(|expr| mention(&self.unit, *expr));
        mentioned
            .chain(self.definitions.iter().map(|def| self.unit[*def].name))
            .filter(move |name| last.replace(*name) != Some(*name))
    }
}

pub struct Program {
    /// The project's files, then the descriptions of libraries.
    files: Vec<Arc<File>>,
    own_count: usize,
    by_path: HashMap<Box<str>, FileId>,
    by_name: HashMap<Name, Vec<FileId>>,
    pub(crate) layout: Layout,
    pub(crate) properties: Properties,
    notes: Vec<Note>,
    version: u64,
}

impl Program {
    /// `files` and `configs` are in the order of their paths.
    pub(crate) fn new(mut files: Vec<Arc<File>>, configs: &[(&str, &str)], mut notes: Vec<Note>, version: u64) -> Self {
        let by_path = (0..).zip(&files).map(|(index, file)| (file.path.as_str().into(), FileId(index))).collect();
        let mut by_name: HashMap<_, Vec<FileId>> = HashMap::default();
        for (index, file) in (0..).zip(&files) {
            for name in file.names() {
                let files = by_name.entry(name).or_default();
                files.extend(Some(FileId(index)).filter(|file| files.last() != Some(file)));
            }
        }
        let layout = Layout::new(&files, configs, &mut notes);
        let properties = Properties::new(configs);
        notes.extend(Note::naming(
            "bad_config",
            "not valid YAML, or its aliases expand too far, so its properties are unknown",
            &properties.unreadable,
        ));
        let own_count = files.len();
        files.extend(library::files().iter().cloned());
        Self { files, own_count, by_path, by_name, layout, properties, notes, version }
    }

    /// The project's own files.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &File)> {
        (0..).zip(&self.files[..self.own_count]).map(|(index, file)| (FileId(index), &**file))
    }

    pub fn file_at(&self, path: &str) -> Option<FileId> {
        self.by_path.get(path).copied()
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
        self.files_naming(name).iter().flat_map(move |&file| self[file].mentions(name).map(move |expr| file.site(expr)))
    }

    /// Every definition of `name`, imports and locals included.
    pub fn defined_as(&self, name: Name) -> impl Iterator<Item = Sym> {
        self.files_naming(name).iter().flat_map(move |&file| self[file].defined_as(name).map(move |def| file.sym(def)))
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
