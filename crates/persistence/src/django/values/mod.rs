//! What an expression is to Django.
//!
//! The resolver cannot tell: most of a model's attributes are made at run time, relations name their targets in
//! strings, and the framework's code, which passes the arguments, is not in the project.

mod branches;
mod calls;
mod origins;
mod parameters;
mod things;

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use throughline_program::{Frame, Site, Sym};
use throughline_syntax::{ExprId, Name};

use super::models::{LinkId, ModelId};
use super::{Django, Fact};
use crate::Distinct;
use crate::memo::{Depth, Memo};

pub use calls::Receiver;
pub use origins::Change;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Thing {
    Model(ModelId),
    Row(ModelId, Age),
    Rows(Rows),
    /// Rows that need no further query: a list, a page, or the pair that `get_or_create` gives.
    Loaded(ModelId),
    /// One of the project's that is no model.
    Class(Sym),
    Object(Object),
    /// What a serializer or a form has validated, by the names of its fields.
    Validated(Object),
    Request,
}

/// Whether saving inserts or updates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Age {
    New,
    Stored,
    Unknown,
}

/// A manager or a query set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rows {
    pub model: ModelId,
    /// A place among the model's managers.
    pub manager: usize,
    pub is_manager: bool,
    /// The relation that leads to them from one row.
    pub link: Option<LinkId>,
    /// It gives dictionaries or tuples of some columns.
    pub is_values: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    /// None for a library's own class.
    pub class: Option<Sym>,
    pub kind: Kind,
    /// What a serializer or a form works on.
    pub model: Option<ModelId>,
    pub age: Age,
    /// For a form that a view makes from its model, the view's list of fields.
    pub fields: Option<Site>,
    /// A serializer whose context is known to hold no request.
    pub lacks_request: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Plain,
    /// With its place among the views that are served.
    View(Option<usize>),
    Serializer,
    /// With the library's class that it is or derives from.
    Form(Name),
}

/// An expression in one run of its function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct At {
    pub site: Site,
    pub frame: Frame,
}

/// What a frame's note stands for.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Run {
    pub receiver: Option<Thing>,
    pub arguments: Vec<(Sym, Thing)>,
    pub facts: Vec<Fact>,
}

type Ranges = Rc<[(ExprId, ExprId)]>;

#[derive(Default)]
pub struct Memory {
    things: Memo<At, Vec<Thing>>,
    frames: Memo<At, Option<Vec<Frame>>>,
    ends: Memo<At, Vec<At>>,
    truths: Memo<At, Option<bool>>,
    passed: Memo<Sym, Vec<Thing>>,
    on_requests: Memo<Name, Vec<Thing>>,
    ruled_out: Memo<(Sym, u32), Ranges>,
    runs: RefCell<Vec<Rc<Run>>>,
    notes: RefCell<HashMap<Rc<Run>, u32>>,
    depth: Depth<DEPTH_LIMIT>,
}

/// A chain of questions longer than this is cut.
const DEPTH_LIMIT: usize = 80;

impl Thing {
    pub fn model(self) -> Option<ModelId> {
        match self {
            Self::Model(model) | Self::Row(model, _) | Self::Loaded(model) | Self::Rows(Rows { model, .. }) => {
                Some(model)
            }
            _ => None,
        }
    }

    /// What a loop or an index takes from it.
    pub fn element(self) -> Option<Self> {
        match self {
            Self::Rows(Rows { model, is_values: false, .. }) | Self::Loaded(model) => {
                Some(Self::Row(model, Age::Stored))
            }
            _ => None,
        }
    }

    /// The resolver knows as much of it as there is to know.
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Object(Object { kind: Kind::Plain, .. }))
    }
}

impl Rows {
    /// The default manager.
    pub fn of(model: ModelId) -> Self {
        Self { model, manager: 0, is_manager: true, link: None, is_values: false }
    }

    pub fn queried(self) -> Self {
        Self { is_manager: false, ..self }
    }
}

impl Object {
    pub fn new(class: Option<Sym>, kind: Kind, model: Option<ModelId>) -> Self {
        Self { class, kind, model, age: Age::Unknown, fields: None, lacks_request: false }
    }

    /// What it shows or changes.
    pub fn rows(self) -> Vec<Thing> {
        Vec::from_iter(self.model.map(|it| Thing::Row(it, Age::Stored)))
    }
}

impl At {
    pub fn to(&self, expr: ExprId) -> Self {
        self.with(self.site.file.site(expr))
    }

    pub fn with(&self, site: Site) -> Self {
        Self { site, frame: self.frame.clone() }
    }
}

impl Django<'_> {
    /// With nothing known of the caller.
    pub(super) fn anywhere(&self, site: Site) -> At {
        let (unit, owner) = (self.program.unit(site.file), self.program[site].owner);
        At { site, frame: Frame::of(site.file.sym(unit.function_around(owner).unwrap_or(owner))) }
    }

    pub(super) fn run_of(&self, frame: &Frame) -> Option<Rc<Run>> {
        self.memory.runs.borrow().get((frame.note as usize).checked_sub(1)?).cloned()
    }

    pub(super) fn noted(&self, mut frame: Frame, mut run: Run) -> Frame {
        run.facts = distinct(run.facts);
        if run != Run::default() {
            let (run, mut runs) = (Rc::new(run), self.memory.runs.borrow_mut());
            frame.note = *self.memory.notes.borrow_mut().entry(run.clone()).or_insert_with(|| {
                runs.push(run);
                runs.len() as u32
            });
        }
        frame
    }

    /// A question that meets itself, or is asked too deep down, gives the default.
    fn remembered<K: Clone + Eq + std::hash::Hash, V: Clone + Default>(
        &self,
        memo: &Memo<K, V>,
        key: &K,
        answer: impl FnOnce() -> V,
    ) -> V {
        self.memory.depth.remember(memo, key, answer).unwrap_or_default()
    }
}

pub fn distinct<T: Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    Distinct::from_iter(items).into_vec()
}
