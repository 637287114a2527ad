//! What JavaScript's data libraries have in common: queries are objects, which the code puts together from
//! variables, spreads and helpers, and models are tied by relations.

mod calls;
mod decorators;
mod forms;
mod handing;
mod migrations;
mod models;
mod switches;
mod texts;
mod values;
mod variables;
pub(crate) mod wiring;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use throughline_program::{Frame, Program, Resolver, Site, Sym};
use throughline_syntax::{ExprId, ExprKind, Family, Name, Unit};

pub(crate) use handing::Handing;
pub(crate) use migrations::Migrated;
pub(crate) use models::{Link, Model, Models, OnDelete, Relation, each_once, spelled_column, spelled_table};
pub(crate) use values::{Entry, Reading};

use crate::code::called_name;
use crate::{Place, Project};

/// How many expressions one question may look at.
const FUEL: u32 = 20_000;
const HOP_LIMIT: u32 = 100;

/// Follows values back to where they are written.
pub(crate) struct Values<'p> {
    project: &'p Project<'p>,
    pub program: &'p Program,
    pub resolver: &'p Resolver<'p>,
    /// The uses of each variable that may change what it holds.
    changing_uses: RefCell<HashMap<Sym, Rc<[ExprId]>>>,
    conditions: RefCell<HashMap<Sym, Rc<switches::Conditions>>>,
    callers: RefCell<HashMap<Sym, Rc<[Site]>>>,
    /// The members whose objects are being read, since `node = node.next` leads back to itself.
    open_members: RefCell<Vec<Site>>,
    fuel: Cell<u32>,
}

/// An expression in one run of its function.
#[derive(Clone)]
pub(crate) struct Term {
    pub site: Site,
    run: Rc<Run>,
    /// How many others led to it, which bounds every walk over terms.
    hops: u32,
    /// It stands for what is done to it in place, as `query.where` in `query.where.id = 1`.
    is_changed_here: bool,
}

struct Run {
    frame: Frame,
    call: Option<Term>,
    /// A parameter that no `call` explains holds what any caller gives it.
    asks_callers: bool,
    /// A parameter was met that no `call` explains.
    lacks_argument: Cell<bool>,
}

impl Term {
    pub fn new(site: Site, frame: &Frame) -> Self {
        Self::in_run(site, Run { frame: frame.clone(), call: None, asks_callers: false, lacks_argument: false.into() })
    }

    fn in_run(site: Site, run: Run) -> Self {
        Self { site, run: run.into(), hops: 0, is_changed_here: false }
    }

    pub fn frame(&self) -> &Frame {
        &self.run.frame
    }

    /// Another expression of the same file, one step further on.
    pub fn to(&self, expr: ExprId) -> Self {
        self.to_site(self.site.file.site(expr))
    }

    pub fn to_site(&self, site: Site) -> Self {
        Self { site, run: self.run.clone(), hops: self.hops + 1, is_changed_here: false }
    }

    /// As [`Self::to`], for a loop that has its own end.
    pub fn beside(&self, expr: ExprId) -> Self {
        Self { hops: self.hops, ..self.to(expr) }
    }

    /// The start of the run of `frame` that this call makes. Its site is still the call's.
    pub fn entering(&self, frame: Frame) -> Self {
        let run =
            Run { frame, call: Some(self.clone()), asks_callers: self.run.asks_callers, lacks_argument: false.into() };
        Self { hops: self.hops + 1, ..Self::in_run(self.site, run) }
    }

    /// The runs that are under way, from the inside out.
    fn runs(&self) -> impl Iterator<Item = &Run> {
        std::iter::successors(Some(&*self.run), |run| run.call.as_ref().map(|call| &*call.run))
    }
}

impl<'p> Values<'p> {
    pub fn new(project: &'p Project<'p>) -> Self {
        let (Project { program, resolver, .. }, (changing_uses, conditions, callers, open_members)) =
            (project, Default::default());
        Self { project, program, resolver, changing_uses, conditions, callers, open_members, fuel: FUEL.into() }
    }

    /// Asks a question with a full allowance of its own.
    pub fn afresh<T>(&self, question: impl FnOnce() -> T) -> T {
        let left = self.fuel.replace(FUEL);
        let answer = question();
        self.fuel.set(left);
        answer
    }

    /// As [`Self::afresh`], for work that changes what holds these values.
    pub fn refuel(&self) {
        self.fuel.set(FUEL);
    }

    /// Whether there is allowance left to look at `term`.
    pub fn affords(&self, term: &Term) -> bool {
        self.fuel.set(self.fuel.get().saturating_sub(1));
        !self.is_spent() && term.hops < HOP_LIMIT
    }

    /// Whether the present question has used up its allowance.
    pub fn is_spent(&self) -> bool {
        self.fuel.get() == 0 || self.project.cancel.is_cancelled()
    }

    /// The names in its own file that mean `variable`, in the order of evaluation.
    pub fn uses_of(&self, variable: Sym) -> Rc<[ExprId]> {
        self.project.uses_of(variable)
    }

    /// With nothing known of what runs it.
    pub fn term(&self, site: Site) -> Term {
        let owner = self.program[site].owner;
        let function = self.program.unit(site.file).function_around(owner).unwrap_or(owner);
        Term::new(site, &Frame::of(site.file.sym(function)))
    }

    /// As [`Self::term`], with parameters that hold what any caller gives them.
    pub fn term_for_all_callers(&self, site: Site) -> Term {
        let frame = self.term(site).frame().clone();
        Term::in_run(site, Run { frame, call: None, asks_callers: true, lacks_argument: false.into() })
    }

    pub fn unit(&self, term: &Term) -> &'p Unit {
        self.program.unit(term.site.file)
    }

    pub fn kind(&self, term: &Term) -> ExprKind {
        self.program[term.site].kind
    }

    pub fn place(&self, term: &Term) -> Place {
        Place::of_site(self.program, term.site)
    }

    /// The last name of a name, a member, or what is called or constructed. Empty for anything else.
    pub fn name(&self, term: &Term) -> &'static str {
        called_name(self.unit(term), term.site.expr)
    }

    pub fn arguments(&self, call: &Term) -> Vec<Term> {
        self.unit(call).arguments(call.site.expr).iter().map(|it| call.to(*it)).collect()
    }

    /// The object whose method is called.
    pub fn receiver(&self, call: &Term) -> Option<Term> {
        let ExprKind::Call { callee, .. } = self.kind(call) else { return None };
        let ExprKind::Field { object, .. } = self.unit(call)[callee].kind else { return None };
        Some(call.beside(object))
    }

    /// The call of a method on `object`.
    pub fn call_on(&self, object: &Term) -> Option<Term> {
        let unit = self.unit(object);
        let member = unit[object.site.expr].parent.filter(|it| matches!(unit[*it].kind, ExprKind::Field { .. }))?;
        unit.call_of(member).map(|call| object.beside(call))
    }

    /// The name of the function that `site` calls, where that is a call in a script.
    pub fn called_at(&self, site: Site) -> Option<Name> {
        let ExprKind::Call { callee, .. } = self.program[site].kind else { return None };
        let is_script = self.program.family(site.file) == Family::Script;
        is_script.then(|| self.program.unit(site.file)[callee].name().unwrap_or_default())
    }
}
