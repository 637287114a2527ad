//! The joined view as plain data, and walking it in both directions.

use std::collections::{BTreeSet, VecDeque};

use foldhash::{HashMap, HashSet};
use throughline_core::Note;
use throughline_persistence::{Mapping, Place, Statement};
use throughline_program::{Program, Sym};

use crate::Exposure;
use crate::front_end::FrontEnd;

pub type NodeId = usize;

#[derive(Debug, Default)]
pub struct Traces {
    pub mapping: Mapping,
    pub statements: Vec<Statement>,
    pub nodes: Vec<Node>,
    /// For each endpoint, what its framework runs. A line of these is one of the route's file.
    pub entries: Vec<Vec<Step>>,
    pub front_end: FrontEnd,
    pub exposures: Vec<Exposure>,
    pub notes: Vec<Note>,
    /// The lines whose [`Target::UnknownTable`] is due to a limit.
    pub(crate) cut_short: HashSet<Place>,
    pub(crate) above: Above,
}

/// A function for one kind of caller. Generic code has a node for each class that it works on.
#[derive(Debug)]
pub struct Node {
    pub function: Sym,
    /// Nothing is known of its caller.
    pub is_general: bool,
    /// In the order of evaluation.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub line: u32,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Node(NodeId, Tie),
    /// A place in [`Traces::statements`].
    Statement(usize),
    /// A call by this name, of code that is not known.
    UnknownCode(&'static str),
    UnknownTable,
}

/// How one function comes to run another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tie {
    Call,
    /// Nothing tells the receiver's class, and the project has one method of this name.
    ByName,
    /// A library calls it back: a hook, a listener, a signal.
    Callback,
    /// It runs around the function, as an aspect or a middleware does.
    Around,
}

/// All that some steps lead to, each once and the nearest first.
#[derive(Debug, Default)]
pub struct Reached {
    pub nodes: Vec<NodeId>,
    pub statements: Vec<usize>,
}

/// The edges, turned round.
#[derive(Debug, Default)]
pub(crate) struct Above {
    callers: Vec<Vec<NodeId>>,
    /// The nodes that run each statement themselves.
    runners: Vec<Vec<NodeId>>,
    /// The endpoints whose own steps lead to a node or a statement.
    served: HashMap<Result<NodeId, usize>, Vec<usize>>,
    by_function: HashMap<Sym, Vec<NodeId>>,
}

impl Traces {
    pub(crate) fn turn_edges(&mut self) {
        let mut above = Above::default();
        above.callers.resize(self.nodes.len(), Vec::new());
        above.runners.resize(self.statements.len(), Vec::new());
        for (id, node) in self.nodes.iter().enumerate() {
            above.by_function.entry(node.function).or_default().push(id);
            for step in &node.steps {
                match step.target {
                    Target::Node(callee, _) => above.callers[callee].push(id),
                    Target::Statement(statement) => above.runners[statement].push(id),
                    Target::UnknownCode(_) | Target::UnknownTable => {}
                }
            }
        }
        for (endpoint, step) in self.entries.iter().enumerate().flat_map(|(at, it)| it.iter().map(move |it| (at, it))) {
            match step.target {
                Target::Node(node, _) => above.served.entry(Ok(node)).or_default().push(endpoint),
                Target::Statement(statement) => above.served.entry(Err(statement)).or_default().push(endpoint),
                Target::UnknownCode(_) | Target::UnknownTable => {}
            }
        }
        self.above = above;
    }

    pub fn reached(&self, steps: &[Step], follows: impl Fn(Tie) -> bool) -> Reached {
        let (mut reached, mut seen) = (Reached::default(), HashSet::default());
        let mut pending = VecDeque::from([steps]);
        while let Some(steps) = pending.pop_front() {
            for step in steps {
                match step.target {
                    Target::Node(node, tie) if follows(tie) && seen.insert(Ok(node)) => {
                        reached.nodes.push(node);
                        pending.push_back(&self.nodes[node].steps);
                    }
                    Target::Statement(statement) if seen.insert(Err(statement)) => reached.statements.push(statement),
                    _ => {}
                }
            }
        }
        reached
    }

    pub fn nodes_of(&self, function: Sym) -> &[NodeId] {
        self.above.by_function.get(&function).map_or(&[], Vec::as_slice)
    }

    /// `nodes`, and all that lead to one.
    fn nodes_above(&self, nodes: &[NodeId]) -> HashSet<NodeId> {
        let (mut pending, mut seen) = (nodes.to_vec(), HashSet::default());
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                pending.extend(&self.above.callers[node]);
            }
        }
        seen
    }

    /// The places in the list of endpoints of those that lead to any of `nodes`.
    fn endpoints_above(&self, nodes: &[NodeId]) -> BTreeSet<usize> {
        self.nodes_above(nodes).iter().filter_map(|node| self.above.served.get(&Ok(*node))).flatten().copied().collect()
    }

    /// The lines of a shortest chain of calls from an endpoint's handler to a statement, and that statement's own.
    pub fn way_to(&self, program: &Program, endpoint: usize, statement: usize) -> Vec<Place> {
        // Each node that is met, with the place here of the one before it and the line that leads from that.
        let (mut met, mut seen) = (vec![(None::<&Node>, 0, None)], HashSet::default());
        let mut at = 0;
        while let Some(&(node, ..)) = met.get(at) {
            let written = node.filter(|it| program[it.function].shape().body.is_some());
            let line = |step: &Step| written.map(|it| Place::new(&program[it.function.file].path, step.line as usize));
            for step in node.map_or(&self.entries[endpoint], |node| &node.steps) {
                match step.target {
                    Target::Statement(it) if it == statement => {
                        let own = Some(self.statements[it].place).filter(|place| Some(*place) != line(step));
                        let before = std::iter::successors(Some(at), |at| (*at > 0).then(|| met[*at].1));
                        let mut way =
                            Vec::from_iter([own, line(step)].into_iter().chain(before.map(|at| met[at].2)).flatten());
                        way.reverse();
                        return way;
                    }
                    Target::Node(next, tie) if tie != Tie::Around && seen.insert(next) => {
                        met.push((Some(&self.nodes[next]), at, line(step)))
                    }
                    _ => {}
                }
            }
            at += 1;
        }
        Vec::new()
    }

    pub fn endpoints_running(&self, statement: usize) -> BTreeSet<usize> {
        let mut endpoints = self.endpoints_above(&self.above.runners[statement]);
        endpoints.extend(self.above.served.get(&Err(statement)).into_iter().flatten());
        endpoints
    }

    /// The endpoints that run the code which belongs to a definition.
    pub(crate) fn endpoints_around(&self, program: &Program, owner: Sym) -> BTreeSet<usize> {
        let unit = program.unit(owner.file);
        let mut nodes = Vec::new();
        for def in unit.ancestors(owner.def) {
            nodes.extend(self.nodes_of(owner.file.sym(def)));
            if unit[def].kind.is_callable() && unit.is_symbol(def) && !nodes.is_empty() {
                break;
            }
        }
        self.endpoints_above(&nodes)
    }
}
