//! Runs the program on abstract values. Each function is run once for each shape of arguments that it is given, and
//! what it does is kept as a summary that names its caller's data only by number.

mod advice;
mod binding;
mod calls;
mod characters;
mod closures;
mod collections;
mod construction;
mod dependencies;
mod dispatch;
mod entries;
mod exprs;
mod file_index;
mod guards;
mod invocation;
mod library;
mod mappers;
mod matching;
mod middleware;
mod names;
mod operators;
mod parameters;
mod pieces;
mod promises;
mod responses;
mod results;
mod sinks;
mod statements;
mod strings;
mod summaries;
mod types;
mod validation;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use throughline_core::Cancel;
use throughline_persistence::mybatis::Mappers;
use throughline_program::{FileId, Program, Resolver, Site, Sym};
use throughline_routes::Framework;
use throughline_syntax::{DefId, ExprId, Family, Name, Unit};

pub use entries::Outcome;
pub use middleware::Middleware;
pub use sinks::{Fault, Manner, Sighting};

use super::domain::{Classes, Input, Inputs, Key, Origin, Place, State, Taint, Trail, Trails, Turn, Value};
use super::model::{FlawNature, Models, Row};
use super::resources::Resources;
use super::templates::Templates;
use crate::copies::Copies;

pub struct Run<'a> {
    program: &'a Program,
    copies: &'a Copies,
    resolver: Resolver<'a>,
    models: &'a Models,
    resources: &'a Resources,
    mappers: Rc<Mappers>,
    templates: &'a Templates,
    is_snippet: bool,
    cancel: &'a Cancel,
    inputs: Inputs,
    trails: Trails,
    natures: Natures,
    handlers: HashMap<Sym, Framework>,
    /// The methods whose results MyBatis runs.
    providers: HashSet<Sym>,
    advice: advice::Advice,
    middleware: Middleware,

    frame: Frame<'a>,
    state: State,
    /// The functions being run, outermost first.
    stack: Vec<Sym>,
    /// The work that the current entry may take. Past it, its further calls only pass their arguments on.
    allowance: u32,
    /// Whether the current entry has passed outside data to a call too deep to follow.
    is_cut: bool,

    summaries: summaries::Summaries<'a>,
    /// The sinks that only data of unknown origin reaches. They need no way back to an entry.
    doubtful: sinks::Sightings<'a>,
    /// Each function that was run, with a caller.
    calls: BTreeSet<(Sym, Sym)>,
    sinks_run: BTreeSet<(Name, u32, usize)>,
    statements_run: BTreeSet<usize>,
    standing: HashMap<Sym, Value>,
    captures: HashMap<FileId, Rc<HashMap<DefId, Vec<DefId>>>>,
    path_parts: HashMap<FileId, Rc<[dependencies::PathPart]>>,
    indexes: RefCell<HashMap<FileId, Rc<file_index::FileIndex>>>,
    subclassed: HashSet<Sym>,
    overriders: HashMap<Sym, Rc<[Sym]>>,
    rows: HashMap<(Family, Name, bool), Rc<[&'a Row]>>,
    expressions: HashMap<String, Option<Rc<characters::Expression>>>,
}

/// The flaws of each nature.
struct Natures {
    quoted: Classes,
    url: Classes,
    path: Classes,
    object: Classes,
}

/// One run of one function.
struct Frame<'a> {
    function: Sym,
    sightings: sinks::Sightings<'a>,
    /// What holds at its returns.
    exit: State,
    result: Option<Value>,
    yielded: Vec<Value>,
    /// The inputs that the variable of each loop over a collection was last given.
    items: HashMap<DefId, Vec<Input>>,
    /// The part of an argument that a return gives.
    result_place: Option<Place>,
    /// The arguments that it changes.
    changed: BTreeSet<u16>,
    /// How many `if`s hold the current statement in their first arm.
    conditions: u32,
    jumps: Vec<statements::Jumps>,
    /// For each `try` around the current statement, what may hold when something is thrown.
    thrown: Vec<State>,
    /// The objects that its calls have given back, where those are parts of its variables.
    places: HashMap<ExprId, Place>,
}

impl Frame<'_> {
    fn new(function: Sym) -> Self {
        Self {
            function,
            sightings: Default::default(),
            exit: State::dead(),
            result: None,
            yielded: Vec::new(),
            items: HashMap::default(),
            result_place: None,
            changed: BTreeSet::new(),
            conditions: 0,
            jumps: Vec::new(),
            thrown: Vec::new(),
            places: HashMap::default(),
        }
    }
}

/// What a run reads.
pub struct Setting<'a> {
    pub program: &'a Program,
    pub copies: &'a Copies,
    pub models: &'a Models,
    pub resources: &'a Resources,
    pub templates: &'a Templates,
    pub is_snippet: bool,
    pub cancel: &'a Cancel,
}

impl<'a> Run<'a> {
    fn new(setting: &Setting<'a>) -> Self {
        let &Setting { program, copies, models, resources, templates, is_snippet, cancel } = setting;
        let resolver = Resolver::new(program, cancel);
        let of = |nature| models.classes_where(|flaw| flaw.nature == nature);
        Self {
            mappers: Rc::new(Mappers::read(&resolver, &resources.with_extension("xml"))),
            advice: advice::Advice::find(&resolver),
            middleware: Middleware::default(),
            natures: Natures {
                quoted: of(FlawNature::Quoted),
                url: of(FlawNature::Url),
                path: of(FlawNature::Path),
                object: of(FlawNature::Object),
            },
            subclassed: dispatch::subclassed(&resolver),
            program,
            copies,
            resolver,
            models,
            resources,
            templates,
            is_snippet,
            cancel,
            inputs: Inputs::default(),
            trails: Trails::default(),
            handlers: HashMap::default(),
            providers: HashSet::default(),
            frame: Frame::new(FileId::FIRST.module()),
            state: State::default(),
            stack: Vec::new(),
            allowance: 0,
            is_cut: false,
            summaries: Default::default(),
            doubtful: Default::default(),
            calls: BTreeSet::new(),
            sinks_run: BTreeSet::new(),
            statements_run: BTreeSet::new(),
            standing: HashMap::default(),
            captures: HashMap::default(),
            path_parts: HashMap::default(),
            indexes: RefCell::default(),
            overriders: HashMap::default(),
            rows: HashMap::default(),
            expressions: HashMap::default(),
        }
    }

    fn file(&self) -> FileId {
        self.frame.function.file
    }

    fn unit(&self) -> &'a Unit {
        self.program.unit(self.file())
    }

    fn family(&self) -> Family {
        self.program.family(self.file())
    }

    fn is_dynamic(&self) -> bool {
        matches!(self.family(), Family::Script | Family::Python)
    }

    fn site(&self, expr: ExprId) -> Site {
        self.file().site(expr)
    }

    /// Whether even the statements of the current entry are passed over from here on.
    fn is_stopped(&self) -> bool {
        self.inputs.is_overspent() || self.cancel.is_cancelled()
    }

    fn is_exhausted(&self) -> bool {
        self.inputs.work.get() > self.allowance || self.cancel.is_cancelled()
    }

    /// Does `work` in a new frame, and gives that frame back.
    fn apart<T>(&mut self, function: Sym, work: impl FnOnce(&mut Self) -> T) -> (T, Frame<'a>) {
        let frame = std::mem::replace(&mut self.frame, Frame::new(function));
        let state = std::mem::take(&mut self.state);
        let result = work(self);
        self.state = state;
        (result, std::mem::replace(&mut self.frame, frame))
    }

    /// Data that starts at a line of the current file.
    fn fresh(&mut self, origin: Origin, turn: Turn, line: u32) -> Taint {
        let input = self.inputs.derive(Input::OUTSIDE, turn);
        let trail = self.trails.step(Trail::default(), self.file(), line);
        Taint { input, origin, cleared: self.state.checks.of(input, &self.inputs), trail }
    }

    fn unknown(&mut self, expr: ExprId) -> Taint {
        self.fresh(Origin::Unknown, Turn::At(self.site(expr)), self.unit()[expr].line)
    }

    /// The same value, with `line` on the trail of its own data.
    fn passing(&mut self, mut value: Value, line: u32) -> Value {
        if value.taints.iter().any(Taint::is_proven) {
            let file = self.file();
            for taint in value.edit().taints.iter_mut().filter(|taint| taint.is_proven()) {
                taint.trail = self.trails.step(taint.trail, file, line);
            }
        }
        value
    }

    fn read(&self, whole: &Value, key: Key) -> Value {
        whole.read(key, &self.state.checks, &self.inputs)
    }

    fn either(&self, values: impl IntoIterator<Item = Value>) -> Option<Value> {
        values.into_iter().reduce(|all, value| all.or(&value, &self.inputs))
    }
}

/// Does `work` with room on the stack for one more level of nested code.
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, work)
}
