//! What names mean and what expressions are worth. Nothing is worked out until it is asked for, so
//! a question costs what it touches and not the size of the program.

mod bodies;
mod calls;
mod collections;
mod constants;
mod dispatch;
mod expected;
mod exprs;
mod frames;
mod generics;
mod go;
mod go_dispatch;
mod hierarchy;
mod java;
mod members;
mod memo;
mod names;
mod overloads;
mod python;
mod script;
mod sqlalchemy;
mod types;
mod value;

mod variables;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use foldhash::HashMap;
use throughline_core::Cancel;
use throughline_syntax::{Family, Name, Unit};

pub use constants::Constant;
pub use dispatch::Callees;
pub use frames::Frame;
pub(crate) use hierarchy::last_word;
use memo::{Memo, Stack};
pub(crate) use value::{Env, Found, Value, Want};

use crate::model::{FileId, Program, Site, Sym};
use crate::vue::Component;

/// Answers questions about one program, and remembers its answers. Make one for each request.
pub struct Resolver<'p> {
    pub program: &'p Program,
    pub(crate) cancel: &'p Cancel,
    stack: Stack,
    bindings: Memo<Site, Found>,
    values: Memo<Site, Value>,
    types: Memo<Site, Value>,
    modules: Memo<Site, Value>,
    constants: Memo<Sym, Option<Constant>>,
    symbols: Memo<Sym, Value>,
    results: Memo<Sym, Value>,
    ancestries: Memo<Sym, Rc<[Value]>>,
    exports: Memo<(FileId, Name), Option<Vec<Sym>>>,
    writes: Memo<Name, Rc<[(Site, Value)]>>,
    call_sites: Memo<Sym, Rc<[Site]>>,
    bodies: Memo<FileId, Rc<bodies::Bodies>>,
    /// The project's classes that derive from each of its classes.
    subclasses: OnceCell<HashMap<Sym, Vec<Sym>>>,
    /// By the receiver's class and the method that is named.
    implementations: Memo<(Sym, Sym), dispatch::Implementations>,
    /// The scripts that export a name or declare it as a global.
    top_level: Memo<Name, Rc<[FileId]>>,
    pub(crate) components: Memo<Sym, Option<Rc<Component>>>,
    pub(crate) registrations: Memo<(), Rc<[crate::vue::Registration]>>,
    uses_sqlalchemy: OnceCell<bool>,
    login_class: Memo<(), Option<Sym>>,
    /// The files in `components` folders, by each name that a build plugin finds them under.
    pub(crate) offered_components: OnceCell<HashMap<String, Vec<FileId>>>,
    /// How many parameters are being inferred from their callers, one inside the other.
    inferring: Cell<u32>,
}

impl<'p> Resolver<'p> {
    pub fn new(program: &'p Program, cancel: &'p Cancel) -> Self {
        Self {
            program,
            cancel,
            stack: Stack::default(),
            bindings: Memo::default(),
            values: Memo::default(),
            types: Memo::default(),
            modules: Memo::default(),
            constants: Memo::default(),
            symbols: Memo::default(),
            results: Memo::default(),
            ancestries: Memo::default(),
            exports: Memo::default(),
            writes: Memo::default(),
            call_sites: Memo::default(),
            bodies: Memo::default(),
            subclasses: OnceCell::new(),
            implementations: Memo::default(),
            top_level: Memo::default(),
            components: Memo::default(),
            registrations: Memo::default(),
            uses_sqlalchemy: OnceCell::new(),
            login_class: Memo::default(),
            offered_components: OnceCell::new(),
            inferring: Cell::new(0),
        }
    }

    pub(crate) fn unit(&self, file: FileId) -> &'p Unit {
        self.program.unit(file)
    }

    pub(crate) fn family(&self, file: FileId) -> Family {
        self.program.family(file)
    }

    /// Whether a variable can hold values of any type.
    pub(crate) fn is_dynamic(&self, file: FileId) -> bool {
        matches!(self.family(file), Family::Script | Family::Python)
    }
}
