//! Names for pieces of outside data, so that a check of one counts for every copy of it and for all that is made of it.

use std::cell::{Cell, RefCell};

use foldhash::HashMap;
use throughline_program::{Site, Sym};
use throughline_syntax::Name;

use super::{Classes, Key};

/// A longer chain starts again from its root, so that a loop cannot make names without end.
const DEPTH_LIMIT: u8 = 24;
/// Twice the allowance of a handler.
const MOST_WORK: u32 = 2_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Input(u32);

/// How one input comes from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Turn {
    /// Stands, in a summary, for the caller's nth input.
    Slot(u16),
    Declared(Sym),
    Part(Key),
    /// A call that gives the same each time, with its constant argument.
    Call(Name, Name),
    /// A call that may not.
    At(Site),
    Host,
}

#[derive(Clone, Copy)]
struct Node {
    parent: Input,
    turn: Turn,
    depth: u8,
}

#[derive(Default)]
pub struct Inputs {
    nodes: RefCell<Vec<Node>>,
    known: RefCell<HashMap<(Input, Turn), Input>>,
    /// The expressions run and the values joined for the current entry. It is here because every join has this.
    pub work: Cell<u32>,
}

impl Input {
    /// What all others come from.
    pub const OUTSIDE: Self = Self(0);
}

impl Inputs {
    pub fn spend(&self, work: usize) {
        self.work.update(|done| done.saturating_add(work as u32));
    }

    /// Whether the current entry has done all the work that it may.
    pub fn is_overspent(&self) -> bool {
        self.work.get() > MOST_WORK
    }

    pub fn derive(&self, mut parent: Input, turn: Turn) -> Input {
        if self.node(parent).is_some_and(|node| node.depth >= DEPTH_LIMIT) {
            parent = self.root(parent);
        }
        *self.known.borrow_mut().entry((parent, turn)).or_insert_with(|| {
            let depth = self.node(parent).map_or(1, |node| node.depth + 1);
            let mut nodes = self.nodes.borrow_mut();
            nodes.push(Node { parent, turn, depth });
            Input(nodes.len() as u32)
        })
    }

    fn node(&self, input: Input) -> Option<Node> {
        input.0.checked_sub(1).map(|at| self.nodes.borrow()[at as usize])
    }

    /// The input that `input` comes from, and how.
    pub fn source_of(&self, input: Input) -> Option<(Input, Turn)> {
        self.node(input).map(|node| (node.parent, node.turn))
    }

    /// `input`, then each that it comes from.
    pub fn lineage(&self, input: Input) -> impl Iterator<Item = Input> {
        std::iter::successors(Some(input), |it| Some(self.node(*it)?.parent)).take_while(|it| *it != Input::OUTSIDE)
    }

    fn root(&self, input: Input) -> Input {
        self.lineage(input).last().unwrap_or(input)
    }

    pub fn slot_of(&self, input: Input) -> Option<usize> {
        match self.node(self.root(input))?.turn {
            Turn::Slot(slot) => Some(slot.into()),
            _ => None,
        }
    }

    /// What comes from `onto` as `input` comes from `ancestor`, or else from its root.
    pub fn moved(&self, input: Input, ancestor: Option<Input>, onto: Input) -> Input {
        match self.node(input).filter(|node| Some(input) != ancestor && node.parent != Input::OUTSIDE) {
            Some(node) => self.derive(self.moved(node.parent, ancestor, onto), node.turn),
            None => onto,
        }
    }
}

/// The inputs that have passed a check, with what that rules out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks(Vec<(Input, Classes)>);

impl Checks {
    /// The oldest are forgotten, which costs only later reads of the same input.
    const LIMIT: usize = 48;

    pub fn add(&mut self, input: Input, classes: Classes) {
        match self.0.iter_mut().find(|(known, _)| *known == input) {
            Some((_, known)) => *known |= classes,
            None if classes.is_empty() => {}
            None => {
                self.0.drain(..(self.0.len() + 1).saturating_sub(Self::LIMIT));
                self.0.push((input, classes));
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Input, Classes)> {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of(&self, input: Input, inputs: &Inputs) -> Classes {
        if self.is_empty() {
            return Classes::empty();
        }
        let own = |input| self.iter().find(|(known, _)| *known == input).map(|(_, classes)| classes);
        inputs.lineage(input).filter_map(own).collect()
    }

    pub fn and(mut self, more: &Self) -> Self {
        more.iter().for_each(|(input, classes)| self.add(input, classes));
        self
    }

    /// What holds whichever of the two does.
    pub fn or(&self, other: &Self, inputs: &Inputs) -> Self {
        if self == other {
            return self.clone();
        }
        let mut common = Self::default();
        for (input, _) in self.iter().chain(other.iter()) {
            common.add(input, self.of(input, inputs) & other.of(input, inputs));
        }
        common
    }
}
