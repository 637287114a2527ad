//! An interpreter of the IR, for set-up code and guards. It knows languages, and no framework.
//!
//! Nothing of the project runs: a library's function is never called, only recorded as a [`Term`].
//! Each framework then reads its routers from those records, wherever the code passed them.

mod branches;
mod budget;
mod calls;
mod classes;
mod collections;
mod elements;
mod exprs;
mod functions;
mod heap;
mod injection;
mod loops;
mod members;
mod modules;
mod operators;
mod properties;
mod provenance;
mod scopes;
mod settings;
mod standard;
mod statements;
mod strings;
mod terms;
mod value;

use foldhash::{HashMap, HashSet};
use throughline_program::{FileId, Program, Site, Sym, Target};
use throughline_syntax::{DefId, ExprId, Family, Name, Unit};

pub use branches::{Branch, Certainty};
pub use provenance::{ESCAPED, UNSEEN};
pub use strings::{HOLE, hole};
pub use terms::{Call, Origin};
pub use value::*;

use crate::guards::{Verdicts, Visit};
use crate::project::Project;

/// The project's code decides how deep the machine goes, so its stack grows on demand.
pub fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, work)
}

pub struct Machine<'p> {
    pub project: &'p Project<'p>,
    pub program: &'p Program,
    arenas: Arenas,
    heap: heap::Heap,
    record: terms::Record,
    module_scopes: HashMap<FileId, ScopeId>,
    started: HashSet<FileId>,
    imports: HashMap<Site, Target>,
    /// Variables that were needed before their declaration ran.
    early: HashSet<(ScopeId, DefId)>,
    /// Imports that are being followed.
    following: Vec<Sym>,
    /// The one instance that stands for a class wherever it is injected.
    beans: HashMap<ClassId, Value>,
    /// The key and the element that each running loop is at, by its collection.
    cursors: Vec<(ScopeId, ExprId, [Value; 2])>,
    listed: HashMap<Value, Site>,
    frames: Vec<functions::Frame>,
    branch: Branch,
    budget: budget::Budget,
    /// The functions that set-up has run.
    pub entered: HashSet<Sym>,
    /// The packages of the framework that is being read.
    pub packages: &'static str,
    /// The files that import the framework or add to a router.
    pub users: HashSet<FileId>,
    /// Files whose functions may take long, since they lead to a framework.
    pub relevant: HashSet<FileId>,
    /// The Java modules whose properties are seen, nearest first.
    pub java_modules: Vec<&'p str>,
    /// The script that is being run as a program.
    pub main: Option<FileId>,
    /// Set while a guard is tried on an anonymous request.
    pub visit: Option<Visit>,
    pub verdicts: Verdicts,
}

impl<'p> Machine<'p> {
    pub fn new(project: &'p Project<'p>) -> Self {
        Self {
            project,
            program: project.program,
            arenas: Arenas::default(),
            heap: Default::default(),
            record: Default::default(),
            module_scopes: HashMap::default(),
            started: HashSet::default(),
            imports: HashMap::default(),
            early: HashSet::default(),
            following: Vec::new(),
            beans: HashMap::default(),
            cursors: Vec::new(),
            listed: HashMap::default(),
            frames: Vec::new(),
            branch: None,
            budget: Default::default(),
            packages: "",
            entered: HashSet::default(),
            users: HashSet::default(),
            relevant: HashSet::default(),
            java_modules: Vec::new(),
            main: None,
            visit: None,
            verdicts: Verdicts::default(),
        }
    }

    fn unit(&self, scope: ScopeId) -> &'p Unit {
        self.program.unit(self[scope].file)
    }

    fn family(&self, scope: ScopeId) -> Family {
        self.program.family(self[scope].file)
    }

    /// The language of the function that is running.
    pub fn running_family(&self) -> Option<Family> {
        self.frames.last().map(|frame| self.program.family(frame.function.file))
    }

    /// Runs code that happens once and for all, whatever condition or trial first needs it.
    pub fn settled(&mut self, file: FileId, work: impl FnOnce(&mut Self) -> Flow) -> Value {
        let (visit, branch, journal) = (self.visit.take(), self.branch.take(), self.heap.journal.take());
        self.frames.push(functions::Frame::new(file.module()));
        let result = self.afresh(file, |machine| deeper(|| work(machine)));
        self.frames.pop();
        (self.visit, self.branch, self.heap.journal) = (visit, branch, journal);
        result.unwrap_or(Value::unknown())
    }

    /// The value of an expression that stands outside any body, such as an annotation or a parameter's default.
    pub fn value_at(&mut self, scope: ScopeId, expr: ExprId) -> Value {
        self.settled(self[scope].file, |machine| machine.eval(scope, expr))
    }

    /// As [`Self::value_at`], in the scope of the file.
    pub fn constant(&mut self, site: Site) -> Value {
        let scope = self.module_scope(site.file);
        self.value_at(scope, site.expr)
    }

    /// A member, for a framework that reads what set-up left.
    pub fn get(&mut self, object: Value, name: &str) -> Value {
        self.member(object, Name::from(name), None).unwrap_or(Value::unknown())
    }
}
