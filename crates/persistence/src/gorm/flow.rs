//! Where a Go value comes from. GORM takes everything as `interface{}` and keeps a query in a value, so types tell little.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use throughline_core::files::is_test_file;
use throughline_program::{Frame, Nature, Program, Resolver, Site, Sym};
use throughline_syntax::{DefId, DefKind, Expr, ExprId, ExprKind, Family, Flags, Name, Unit};

use super::reaching;
use super::runs::{At, Caller, DEPTH_LIMIT, Run};
use crate::Place;
use crate::Project;

/// How many expressions one search looks at.
pub(super) const STEP_LIMIT: usize = 600;
/// For all the searches of one question together.
const QUESTION_LIMIT: usize = 40_000;
/// More places than this that fill one field or parameter say nothing about one of its uses.
const WRITER_LIMIT: usize = 24;

/// Functions of one name, each with a place that runs it.
type Calls = Rc<[(Sym, Site)]>;

pub(super) struct Flow<'p> {
    pub project: &'p Project<'p>,
    pub program: &'p Program,
    pub resolver: &'p Resolver<'p>,
    /// Set by a search that ended at a parameter of a [`Caller::Open`] run.
    pub needs_caller: Cell<bool>,
    /// How many more steps back the present question may take.
    fuel: Cell<usize>,
    /// For each field or global that holds a handle, whether it may come with a part of a query.
    pub prepared: RefCell<HashMap<Sym, bool>>,
    /// Searches inside searches.
    nesting: Cell<usize>,
    references: RefCell<HashMap<Sym, Rc<[Site]>>>,
    callers: RefCell<HashMap<Name, Calls>>,
}

impl<'p> Flow<'p> {
    pub fn new(project: &'p Project<'p>) -> Self {
        let (needs_caller, nesting, references, callers, prepared) = Default::default();
        let fuel = Cell::new(usize::MAX);
        Self {
            project,
            program: project.program,
            resolver: project.resolver,
            needs_caller,
            nesting,
            references,
            callers,
            prepared,
            fuel,
        }
    }

    /// Asks one question. Also says whether it was cut short.
    pub fn bounded<T>(&self, ask: impl FnOnce() -> T) -> (T, bool) {
        self.fuel.set(QUESTION_LIMIT);
        (ask(), self.fuel.replace(usize::MAX) == 0)
    }

    /// False once the question has had all its steps.
    pub fn step(&self) -> bool {
        self.spend(1)
    }

    /// As [`Self::step`], for work that is worth so many.
    pub fn spend(&self, steps: usize) -> bool {
        self.fuel.replace(self.fuel.get().saturating_sub(steps)) > 0 && !self.project.cancel.is_cancelled()
    }

    pub fn unit(&self, at: &At) -> &'p Unit {
        self.program.unit(at.site.file)
    }

    pub fn kind(&self, at: &At) -> ExprKind {
        self.program[at.site].kind
    }

    pub fn place(&self, at: &At) -> Place {
        Place::of_site(self.program, at.site)
    }

    pub fn arguments(&self, call: &At) -> Vec<At> {
        self.unit(call).arguments(call.site.expr).iter().map(|it| call.to(*it)).collect()
    }

    /// The name and the receiver of a call such as `a.b()`.
    pub fn method(&self, call: &At) -> Option<(Name, At)> {
        let ExprKind::Call { callee, .. } = self.kind(call) else { return None };
        let ExprKind::Field { object, name } = self.unit(call)[callee].kind else { return None };
        Some((name, call.to(object)))
    }

    /// The function, or else the global, that `site` runs with.
    pub fn function_of(&self, site: Site) -> Sym {
        let (unit, owner) = (self.program.unit(site.file), self.program[site].owner);
        site.file.sym(unit.ancestors(owner).filter(|def| *def != DefId::MODULE).last().unwrap_or(owner))
    }

    /// `site`, in any run of its function.
    pub fn anywhere(&self, site: Site, depth: usize) -> At {
        At { site, run: Run::new(Frame::of(self.function_of(site)), Caller::Any, depth) }
    }

    /// `site`, with nothing known of its function's callers.
    pub fn alone(&self, site: Site) -> At {
        At { site, run: Run::new(Frame::of(self.function_of(site)), Caller::Open, 0) }
    }

    /// As [`Project::references`].
    pub fn references(&self, sym: Sym) -> Rc<[Site]> {
        let find = || self.project.references(sym).into();
        self.references.borrow_mut().entry(sym).or_insert_with(find).clone()
    }

    /// Where the project's code calls `function`, through an interface too, or hands it on.
    pub fn callers(&self, function: Sym) -> Vec<Site> {
        let find = || {
            let mentions = self.program.mentions(self.program[function].name);
            let own = mentions
                .filter(|it| self.program.family(it.file) == Family::Go && !is_test_file(&self.program[it.file].path));
            let sites = own.map(|it| self.call_of(it).unwrap_or(it));
            let callees = |site: Site| self.resolver.callees(site, &Frame::of(site.file.module())).frames;
            sites.flat_map(|site| callees(site).into_iter().map(move |it| (it.function, site))).collect()
        };
        let namesakes = self.callers.borrow_mut().entry(self.program[function].name).or_insert_with(find).clone();
        let mut sites =
            Vec::from_iter(namesakes.iter().filter(|(callee, _)| *callee == function).map(|(_, site)| *site));
        sites.dedup();
        sites
    }

    /// The call whose callee `name` is.
    pub fn call_of(&self, name: Site) -> Option<Site> {
        let unit = self.program.unit(name.file);
        let is_instantiated =
            |it: &ExprId| matches!(unit[*it].kind, ExprKind::Index { object, .. } if object == name.expr);
        let call = unit.call_of(unit[name.expr].parent.filter(is_instantiated).unwrap_or(name.expr))?;
        Some(name.file.site(call))
    }

    /// Goes back from `start`, and past each expression for which `goes_on` holds. Gives those that come from no other.
    pub fn search(&self, start: &At, mut goes_on: impl FnMut(&At) -> bool) -> Vec<At> {
        let (mut pending, mut seen, mut ends) = (vec![start.clone()], HashSet::default(), Vec::new());
        let nesting = self.nesting.replace(self.nesting.get() + 1);
        while let Some(at) = pending.pop().filter(|_| seen.len() < STEP_LIMIT >> (2 * nesting).min(16)) {
            if seen.insert(at.key()) && goes_on(&at) {
                let sources = self.sources(&at);
                ends.extend(sources.is_empty().then_some(at));
                pending.extend(sources.into_iter().rev());
            }
        }
        self.nesting.set(nesting);
        ends
    }

    /// The project's structs that a value is or holds.
    pub fn structs(&self, value: &At) -> Vec<Sym> {
        let mut found = Vec::new();
        self.search(value, |at| {
            let own = self.structs_among(self.resolver.classes_in(at.site, &at.run.frame));
            // A list of `interface{}` has the type of its first items only.
            let is_list = matches!(self.kind(at), ExprKind::Spread(_));
            own.iter().for_each(|it| found.extend((!found.contains(it)).then_some(*it)));
            is_list || own.is_empty() && !self.is_plain(at)
        });
        found
    }

    /// Whether the type is a number, a string or a library's, which no value of the project's hides behind.
    fn is_plain(&self, at: &At) -> bool {
        let is_plain =
            |it: &Nature| matches!(it, Nature::Foreign(name) if !matches!(name.as_str(), "any" | "interface"));
        self.resolver.natures_in(at.site, &at.run.frame).iter().all(is_plain)
    }

    /// Looks through `type Users []User`.
    pub fn structs_among(&self, classes: Vec<Sym>) -> Vec<Sym> {
        let within = |class: Sym| match self.program[class].ty {
            Some(ty) => self.resolver.classes_of_type(class.file.site(ty), &Frame::of(class)),
            None => vec![class],
        };
        classes.into_iter().flat_map(within).filter(|it| self.program[*it].kind == DefKind::Struct).collect()
    }

    /// One step back. A list stands for its items.
    pub fn sources(&self, at: &At) -> Vec<At> {
        let unit = self.unit(at);
        match self.kind(at) {
            _ if !self.step() => Vec::new(),
            ExprKind::Name { .. } if let Some(variable) = self.local(at) => {
                let values = reaching::values_at(unit, variable, at.site.expr).into_iter();
                let each = values.flat_map(|value| match value.or(unit[variable].value) {
                    Some(value) => vec![at.to(value)],
                    None => self.given(at, variable),
                });
                each.collect()
            }
            ExprKind::Name { .. } | ExprKind::Field { .. } => self.stored(at),
            ExprKind::Unary { operator, operand } if operator == "&" || operator == "*" => vec![at.to(operand)],
            ExprKind::Cast { value: inner, .. }
            | ExprKind::Spread(inner)
            | ExprKind::Element(inner)
            | ExprKind::Index { object: inner, .. }
            | ExprKind::Slice { object: inner, .. } => vec![at.to(inner)],
            ExprKind::Part { whole, index } => {
                let ExprKind::Name { binding: Some(results), .. } = unit[whole].kind else { return Vec::new() };
                let whole = unit[results].value.map(|it| at.to(it));
                match whole {
                    Some(call) if matches!(self.kind(&call), ExprKind::Call { .. }) => {
                        let results = self.results(&call, index as usize);
                        if results.is_empty() && index == 0 { vec![call] } else { results }
                    }
                    _ => Vec::from_iter(whole.filter(|_| index == 0)),
                }
            }
            ExprKind::Call { callee, .. } if matches!(unit.dotted(callee).as_deref(), Some("append" | "string")) => {
                self.arguments(at)
            }
            ExprKind::Call { .. } => self.results(at, 0),
            ExprKind::New { class, .. } if matches!(unit[class].kind, ExprKind::ArrayOf(_)) => self.arguments(at),
            _ => Vec::new(),
        }
    }

    /// The local variable or the parameter that `at` names.
    pub fn local(&self, at: &At) -> Option<DefId> {
        let (unit, ExprKind::Name { binding, .. }) = (self.unit(at), self.kind(at)) else { return None };
        binding.filter(|def| unit[*def].kind.is_variable() && unit.function_around(unit[*def].parent).is_some())
    }

    /// Whether a value is one of a list that may well be empty, such as the rest of a function's arguments.
    pub fn is_optional(&self, value: &At) -> bool {
        let is_list = |end: &At| self.local(end).is_some_and(|it| self.unit(end)[it].is(Flags::VARIADIC));
        self.search(value, |_| true).iter().all(is_list)
    }

    /// The field or the global that `at` names.
    pub fn store(&self, at: &At) -> Option<Sym> {
        self.program[at.site].name().filter(|_| self.local(at).is_none())?;
        let found = self.resolver.definitions_in(at.site, &at.run.frame);
        found.into_iter().find(|it| self.program[*it].kind.is_variable())
    }

    fn stored(&self, at: &At) -> Vec<At> {
        let Some(store) = self.store(at).filter(|_| at.run.depth < DEPTH_LIMIT) else { return Vec::new() };
        let written = |site: &Site| match self.program[*site] {
            Expr { kind: ExprKind::Keyword { value, .. }, .. } => Some(site.file.site(value)),
            expr => match self.program.unit(site.file)[expr.parent?].kind {
                ExprKind::Assign { target, value } if target == site.expr => Some(site.file.site(value)),
                _ => None,
            },
        };
        let mut values = Vec::from_iter(self.program[store].value.map(|it| store.file.site(it)));
        if self.program[store].kind != DefKind::Constant {
            values.extend(self.references(store).iter().filter_map(written));
        }
        let few = Some(values).filter(|it| it.len() <= WRITER_LIMIT).into_iter().flatten();
        // A constant has one value, so following it does not widen the search.
        let depth = at.run.depth + if self.program[store].kind == DefKind::Constant { 0 } else { 2 };
        few.map(|site| self.anywhere(site, depth)).collect()
    }

    /// What the callers give a parameter.
    fn given(&self, at: &At, parameter: DefId) -> Vec<At> {
        let unit = self.unit(at);
        let (function, shape) = (at.site.file.sym(unit[parameter].parent), unit[unit[parameter].parent].shape());
        let position = shape.parameters.iter().position(|it| *it == parameter);
        let argument = |call: &At| match position {
            None => Vec::from_iter(self.method(call).map(|(_, receiver)| receiver)),
            Some(position) => {
                let count = if unit[parameter].is(Flags::VARIADIC) { usize::MAX } else { 1 };
                self.arguments(call).into_iter().skip(position).take(count).collect()
            }
        };
        let mut runs = std::iter::successors(Some(&at.run), |run| run.outer.as_ref());
        let caller = runs.find(|run| run.function == function).map(|run| &run.caller);
        match caller {
            _ if unit[parameter].kind != DefKind::Parameter => Vec::new(),
            Some(Caller::Call(call)) => argument(call),
            Some(Caller::Unseen) => Vec::new(),
            _ if self.program[function].kind == DefKind::Closure || at.run.depth >= DEPTH_LIMIT => Vec::new(),
            Some(Caller::Open) if !self.is_in_handler(at.site) => {
                self.needs_caller.set(true);
                Vec::new()
            }
            _ => {
                let calls = self.callers(function);
                let few = Some(calls).filter(|it| it.len() <= WRITER_LIMIT).into_iter().flatten();
                few.flat_map(|call| argument(&self.anywhere(call, at.run.depth + 2))).collect()
            }
        }
    }

    /// Whether `site` is in a closure that serves requests, long after the function around it was called.
    fn is_in_handler(&self, site: Site) -> bool {
        let unit = self.program.unit(site.file);
        let is_request = |parameter: &DefId| {
            let ty = unit[*parameter].ty.and_then(|it| unit.dotted(it)).unwrap_or_default();
            ty != "context.Context"
                && [".Context", "Ctx", ".Request", ".RequestContext"].iter().any(|end| ty.ends_with(end))
        };
        let mut around = unit.ancestors(unit[site.expr].owner).map(|def| &unit[def]);
        around.any(|it| it.kind == DefKind::Closure && it.shape().parameters.iter().any(is_request))
    }
}
