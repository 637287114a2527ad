//! One endpoint's calls as a short tree: those that lead to a statement or a finding, and the services beside them.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use throughline_core::files::{file_name, file_stem, folder_of};
use throughline_core::secrets::name_words;
use throughline_core::text::among;
use throughline_persistence::Place;
use throughline_persistence::naming::property_of_accessor;
use throughline_program::{Program, Sym};
use throughline_syntax::{DefKind, Family, Flags, Name};

use crate::{NodeId, Step, Target, Tie, Traces};

/// Calls that lead to nothing of note are shown down to this depth.
const SERVICE_DEPTH: usize = 2;
/// A chain of calls is not shown below this depth, which also bounds the recursion.
const DEPTH_LIMIT: usize = 40;

const PAST_A_LIMIT: &str = "it is too large or too deep to read whole";

/// In the name of a class or a file, these mark plumbing.
const PLUMBING: &str = "util utils helper helpers tool tools result response resp log logs logger logging error errors \
    exception exceptions convert converter constants base common dto vo format assert";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    /// 0 for what the framework runs.
    pub depth: usize,
    /// The line that makes the call.
    pub place: Place,
    pub target: Target,
}

/// A call that could not be followed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gap {
    pub place: Place,
    pub name: String,
    pub reason: &'static str,
}

struct Outline<'o> {
    traces: &'o Traces,
    program: &'o Program,
    /// The nodes that lead to a statement or to a marked line.
    leading: HashSet<NodeId>,
    shown: HashSet<Result<Sym, NodeId>>,
    rows: Vec<Row>,
}

impl Traces {
    /// `file` is that of the route. A function that holds one of the `marked` lines is always shown.
    pub fn outline(&self, program: &Program, endpoint: usize, file: &str, marked: &[Place]) -> Vec<Row> {
        let reached = self.reached(&self.entries[endpoint], |_| true).nodes;
        let is_notable = |id: &NodeId| {
            let (node, function) = (&self.nodes[*id], &program[self.nodes[*id].function]);
            let holds = |place: &Place| {
                (function.start_line..=function.end_line).contains(&place.line)
                    && place.file == program[node.function.file].path
            };
            node.steps.iter().any(|it| matches!(it.target, Target::Statement(_) | Target::UnknownTable))
                || marked.iter().any(holds) && !is_accessor(program, node.function)
        };
        let leading = self.leading_to(reached.iter().copied().filter(is_notable).collect(), &reached);
        let mut outline = Outline { traces: self, program, leading, shown: HashSet::default(), rows: Vec::new() };
        // What runs around every request is told last, so that a function is shown under the handler where it can be.
        let (around, own): (Vec<_>, Vec<_>) =
            self.entries[endpoint].iter().partition(|it| matches!(it.target, Target::Node(_, Tie::Around)));
        outline.add(&[own, around].concat(), file.into(), 0);
        outline.rows
    }

    /// `goals`, and those of `nodes` that lead to one. Shared code has callers in every other endpoint, so the whole
    /// graph's edges would cost its size each time.
    fn leading_to(&self, mut goals: Vec<NodeId>, nodes: &[NodeId]) -> HashSet<NodeId> {
        let (mut callers, mut leading) = (HashMap::<NodeId, Vec<NodeId>>::default(), HashSet::default());
        for &node in nodes {
            for step in &self.nodes[node].steps {
                if let Target::Node(callee, _) = step.target {
                    callers.entry(callee).or_default().push(node);
                }
            }
        }
        while let Some(node) = goals.pop() {
            leading.insert(node);
            goals.extend(callers.remove(&node).into_iter().flatten());
        }
        leading
    }

    /// In the code that serves an endpoint, the nearest first.
    pub fn gaps(&self, program: &Program, endpoint: usize, file: &str) -> Vec<Gap> {
        let reached = self.reached(&self.entries[endpoint], |tie| tie != Tie::Around);
        let own =
            reached.nodes.iter().map(|it| &self.nodes[*it]).map(|it| (&*program[it.function.file].path, &it.steps));
        let mut gaps = Vec::new();
        for (file, steps) in [(file, &self.entries[endpoint])].into_iter().chain(own) {
            for step in steps {
                let place = || Place::new(file, step.line as usize);
                let (name, reason) = match step.target {
                    Target::UnknownCode("") => (String::new(), "the function is computed"),
                    Target::UnknownCode(name) => (name.into(), "its receiver is not known"),
                    Target::UnknownTable if self.cut_short.contains(&place()) => (String::new(), PAST_A_LIMIT),
                    Target::UnknownTable => (String::new(), "its table is not known"),
                    Target::Node(node, _) if self.lacks_code(program, node, steps) => {
                        let function = self.nodes[node].function;
                        (program.unit(function.file).qualified_name(function.def), "the project does not implement it")
                    }
                    _ => continue,
                };
                gaps.push(Gap { place: place(), name, reason });
            }
        }
        for statement in reached.statements.iter().map(|at| &self.statements[*at]) {
            let reason = if statement.is_cut_short {
                PAST_A_LIMIT
            } else {
                "a table's name is computed, or a procedure is called"
            };
            gaps.extend(statement.unknown.iter().map(|place| Gap {
                place: *place,
                name: statement.name.clone(),
                reason,
            }));
        }
        let mut seen = HashSet::default();
        gaps.retain(|gap| seen.insert(gap.clone()));
        gaps
    }

    /// Whether a method is abstract, and nothing among its caller's `steps` stands in for it.
    fn lacks_code(&self, program: &Program, node: NodeId, steps: &[Step]) -> bool {
        let function = &program[self.nodes[node].function];
        let is_bare =
            |id: NodeId| self.nodes[id].steps.is_empty() && program[self.nodes[id].function].shape().body.is_none();
        let line = LazyCell::new(|| {
            steps.iter().find(|it| matches!(it.target, Target::Node(id, _) if id == node)).map(|it| it.line)
        });
        let stands_in = |step: &Step| match step.target {
            Target::Node(other, _) => program[self.nodes[other].function].name == function.name && !is_bare(other),
            Target::Statement(_) => Some(step.line) == *line,
            _ => false,
        };
        function.kind == DefKind::Method
            && program[program.parent(self.nodes[node].function)].kind != DefKind::Annotation
            && is_bare(node)
            && !steps.iter().any(stands_in)
            && !is_plumbing(program, self.nodes[node].function)
            && !is_accessor(program, self.nodes[node].function)
    }
}

impl Outline<'_> {
    fn add(&mut self, steps: &[Step], file: Name, depth: usize) {
        for step in steps.iter().filter(|_| depth <= DEPTH_LIMIT) {
            let row = Row { depth, place: Place { file, line: step.line }, target: step.target };
            match step.target {
                Target::Statement(_) => {
                    let mut siblings = self.rows.iter().rev().take_while(|it| it.depth >= depth);
                    if siblings.all(|it| it.target != row.target) {
                        self.rows.push(row);
                    }
                }
                Target::Node(id, tie) => self.add_call(row, id, tie),
                Target::UnknownCode(_) | Target::UnknownTable => {}
            }
        }
    }

    fn add_call(&mut self, row: Row, id: NodeId, tie: Tie) {
        let (node, is_leading) = (&self.traces.nodes[id], self.leading.contains(&id));
        let is_handler = row.depth == 0 && tie == Tie::Call;
        let is_service = || row.depth <= SERVICE_DEPTH && tie != Tie::Around && is_service(self.program, node.function);
        if !(is_leading || is_handler || is_service())
            || !self.shown.insert(if is_leading { Err(id) } else { Ok(node.function) })
        {
            return;
        }
        // A mapper's method is its statement.
        if self.program[node.function].shape().body.is_none() && self.program[node.function].kind.is_callable() {
            let steps = Vec::from_iter(node.steps.iter().map(|step| Step { line: row.place.line, ..*step }));
            return self.add(&steps, row.place.file, row.depth);
        }
        self.rows.push(row);
        if is_leading || is_handler {
            self.add(&node.steps, self.program[node.function.file].path.as_str().into(), row.depth + 1);
        }
    }
}

/// Whether a reader would want to know of a call that touches no table.
fn is_service(program: &Program, function: Sym) -> bool {
    let (definition, holder) = (&program[function], &program[program.parent(function)]);
    let is_of_a_value = program.family(function.file) == Family::Java && definition.is(Flags::STATIC | Flags::PRIVATE)
        || holder.kind == DefKind::Enum;
    matches!(definition.kind, DefKind::Method | DefKind::Function)
        && definition.shape().body.is_some()
        && !is_of_a_value
        && !is_accessor(program, function)
        && !is_plumbing(program, function)
}

fn is_accessor(program: &Program, function: Sym) -> bool {
    let definition = &program[function];
    let is_short = definition.shape().body.is_none_or(|body| body.range().len() <= 1);
    let is_setter = definition.name.starts_with("set");
    definition.is(Flags::GETTER | Flags::SETTER)
        || property_of_accessor(&definition.name).is_some()
            && definition.shape().parameters.len() == usize::from(is_setter)
            && (is_short || is_setter)
}

fn is_plumbing(program: &Program, function: Sym) -> bool {
    let path = &program[function.file].path;
    let is_so_named = |name: &str| {
        let words = name_words(name);
        words.first().is_some_and(|first| first == "base") || words.last().is_some_and(|last| among(last, PLUMBING))
    };
    is_so_named(file_stem(path))
        || is_so_named(&program[program.parent(function)].name)
        || among(file_name(folder_of(path)), "util utils helpers log logger logging")
}
