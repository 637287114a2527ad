//! Making the graph: from each endpoint first, and then from the code that none has reached.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use throughline_core::files::{Snapshot, is_test_file};
use throughline_core::{Cancel, Note, Progress};
use throughline_persistence::{Catalog, Data, Effects, Place, Project, Statement, Touch};
use throughline_program::{FileId, Frame, Program, Resolver, Site, Sym};
use throughline_routes::{Endpoint, Middleware};
use throughline_sql::SecretFilter;
use throughline_sql::ddl::{self, DdlCache, DdlSchema};
use throughline_syntax::{Family, Flags, Role};

use crate::callbacks::Callbacks;
use crate::graph::{Node, NodeId, Step, Target, Tie, Traces};
use crate::unknown::{self, Guess};
use crate::{entries, front_end, responses};

/// Beyond this many kinds of caller, a function is read as if nothing were known of the next.
const FRAME_LIMIT: usize = 1000;
/// In a graph of more nodes than this, each function is allowed far fewer.
const LARGE_GRAPH: usize = 200_000;
const FRAME_LIMIT_WHEN_LARGE: usize = 10;
/// Entities that all load each other give each statement every column. Past this many in all, statements keep only
/// their tables and the columns that they name.
const TOUCH_LIMIT: usize = 2_000_000;

/// The libraries recurse through expressions, which may be nested as deep as the parser allows. Only what is used is paid for.
const STACK_SIZE: usize = 256 << 20;

pub struct Subject<'a> {
    pub program: &'a Program,
    /// What `program` was made from.
    pub snapshot: &'a dyn Snapshot,
    pub endpoints: &'a [Endpoint],
    pub ddl: Ddl<'a>,
    pub secrets: &'a SecretFilter,
}

#[derive(Clone, Copy)]
pub enum Ddl<'a> {
    /// What the user named.
    Given(&'a DdlSchema),
    /// The best of the snapshot's SQL files.
    Found(&'a DdlCache),
}

struct Builder<'b> {
    project: &'b Project<'b>,
    resolver: &'b Resolver<'b>,
    data: &'b Data<'b>,
    callbacks: Callbacks<'b>,
    nodes: Vec<Node>,
    ids: HashMap<Frame, NodeId>,
    frame_counts: HashMap<Sym, usize>,
    pending: Vec<(NodeId, Frame)>,
    statements: HashMap<Statement, usize>,
    touch_count: usize,
    cut_short: HashSet<Place>,
    /// The files with a function that could not be read. A fault costs no more than that function.
    failed: BTreeSet<&'b str>,
    /// The files of front ends. Their callers' classes tell of no table, and would multiply the nodes.
    in_browser: HashSet<FileId>,
}

impl Traces {
    pub fn of(subject: &Subject, progress: &Progress, cancel: &Cancel) -> Result<Self> {
        stacker::grow(STACK_SIZE, || Self::build(subject, progress, cancel))
    }

    fn build(subject: &Subject, progress: &Progress, cancel: &Cancel) -> Result<Self> {
        let (program, resolver) = (subject.program, Resolver::new(subject.program, cancel));
        let project = Project::new(&resolver, subject.snapshot, cancel)?;
        let data = Data::read(&project, catalog(subject, &project)?);
        let (nodes, ids, frame_counts, pending, statements, failed) = Default::default();
        let (callbacks, in_browser) = (Callbacks::find(&resolver), files_in_browser(subject));
        let mut builder = Builder {
            project: &project,
            touch_count: 0,
            cut_short: HashSet::default(),
            resolver: &resolver,
            data: &data,
            callbacks,
            nodes,
            ids,
            frame_counts,
            pending,
            statements,
            failed,
            in_browser,
        };
        let entries =
            subject.endpoints.iter().map(|it| cancel.check().map(|()| builder.entry(it))).collect::<Result<_, _>>()?;
        let own =
            program.files().filter(|(id, file)| program.family(*id) != Family::Outline && !is_test_file(&file.path));
        let files = Vec::from_iter(own.map(|(id, _)| id));
        progress.start("following calls", files.len());
        for file in files {
            builder.finish_pending(cancel)?;
            let bodies = resolver.outermost_bodies(file).into_iter();
            bodies.filter(|it| !program[*it].is(Flags::IMPLIED)).for_each(|it| _ = builder.node(Frame::of(it)));
            progress.advance();
        }
        builder.finish_pending(cancel)?;
        data.declared(&mut |statement| _ = builder.statement(statement));

        let Builder { nodes, statements, failed, cut_short, .. } = builder;
        project.note(Note::naming(
            "trace_failed",
            "a fault of Throughline's left calls unread in",
            &Vec::from_iter(failed),
        ));
        let mut statements = Vec::from_iter(statements);
        statements.sort_by_key(|(_, at)| *at);
        let mut traces = Self {
            statements: statements.into_iter().map(|(statement, _)| statement).collect(),
            nodes,
            entries,
            front_end: front_end::read(&resolver, subject.snapshot, subject.endpoints, cancel),
            notes: project.notes(),
            cut_short,
            ..Self::default()
        };
        traces.exposures = responses::exposures(&traces, &data, subject.endpoints, cancel);
        traces.mapping = data.mapping;
        cancel.check()?;
        traces.turn_edges();
        Ok(traces)
    }
}

fn catalog(subject: &Subject, project: &Project) -> Result<Catalog> {
    let found;
    let read = match subject.ddl {
        Ddl::Given(given) => given,
        Ddl::Found(cache) => {
            let scripts = Vec::from_iter(project.resources.iter().filter(|file| ddl::is_script(&file.path)));
            found = cache.in_snapshot(subject.snapshot, &scripts, project.cancel)?;
            &found
        }
    };
    project.note(read.notes.iter().filter(|note: &&Note| note.code == "unreadable").cloned());
    let mut schema = read.schema.clone();
    subject.secrets.mark(&mut schema);
    Ok(Catalog::new(&schema))
}

/// The scripts of packages that have Vue components and serve no endpoint.
fn files_in_browser(Subject { program, endpoints, .. }: &Subject) -> HashSet<FileId> {
    let scripts = || program.files().map(|(id, _)| id).filter(|id| program.family(*id) == Family::Script);
    let components = scripts().filter(|id| program.unit(*id).template.is_some());
    let mut packages = HashSet::from_iter(components.map(|id| program.script_package(id)));
    for file in
        endpoints.iter().filter_map(|it| program.file_at(&it.file)).filter(|id| program.family(*id) == Family::Script)
    {
        packages.remove(&program.script_package(file));
    }
    scripts().filter(|id| packages.contains(&program.script_package(*id))).collect()
}

impl Builder<'_> {
    fn entry(&mut self, endpoint: &Endpoint) -> Vec<Step> {
        let (line, mut steps) = (endpoint.line as u32, Vec::new());
        for Middleware { sym, is_own } in &endpoint.middleware {
            let tie = if *is_own { Tie::Callback } else { Tie::Around };
            steps.push(Step { line, target: Target::Node(self.node(Frame::of(*sym)), tie) });
        }
        let (mut effects, not_run) =
            (entries::serving(endpoint, self.data), entries::lines_not_run(endpoint, self.resolver.program));
        if let Some(frame) = effects.calls.pop_if(|_| !not_run.is_empty()) {
            let own = self.steps(&frame).into_iter().filter(|it| !not_run.contains(&it.line)).collect();
            steps.push(Step { line, target: Target::Node(self.nodes.len(), Tie::Call) });
            self.nodes.push(Node { function: frame.function, is_general: false, steps: own });
        }
        if effects.is_cut_short {
            self.cut_short(Place::new(&endpoint.file, endpoint.line));
        }
        self.add_effects(effects, line, Tie::Call, &mut steps);
        steps
    }

    fn node(&mut self, frame: Frame) -> NodeId {
        if let Some(known) = self.ids.get(&frame) {
            return *known;
        }
        let limit = if self.nodes.len() < LARGE_GRAPH { FRAME_LIMIT } else { FRAME_LIMIT_WHEN_LARGE };
        let count = self.frame_counts.entry(frame.function).or_default();
        if (*count >= limit || self.in_browser.contains(&frame.function.file)) && !frame.is_general() {
            return self.node(Frame::of(frame.function));
        }
        *count += 1;
        let id = self.nodes.len();
        self.nodes.push(Node { function: frame.function, is_general: frame.is_general(), steps: Vec::new() });
        self.ids.insert(frame.clone(), id);
        self.pending.push((id, frame));
        id
    }

    fn statement(&mut self, mut statement: Statement) -> usize {
        if let Some(known) = self.statements.get(&statement) {
            return *known;
        }
        let is_implied = |it: &Touch| it.column.is_some() && it.named_at.is_none();
        if self.touch_count > TOUCH_LIMIT && statement.touches.iter().any(is_implied) {
            statement.touches.retain(|it| !is_implied(it));
            statement.cut_short(statement.place);
        }
        if statement.is_cut_short {
            self.project.note_cut_short(statement.place);
        }
        self.touch_count += statement.touches.len();
        let next = self.statements.len();
        *self.statements.entry(statement).or_insert(next)
    }

    fn finish_pending(&mut self, cancel: &Cancel) -> Result<()> {
        while let Some((id, frame)) = self.pending.pop() {
            cancel.check()?;
            match catch_unwind(AssertUnwindSafe(|| self.steps(&frame))) {
                Ok(steps) => self.nodes[id].steps = steps,
                Err(_) => _ = self.failed.insert(&self.resolver.program[frame.function.file].path),
            }
        }
        Ok(())
    }

    fn steps(&mut self, frame: &Frame) -> Vec<Step> {
        let (program, scene, mut steps) = (self.resolver.program, self.data.scene(frame), Vec::new());
        self.add_effects(scene.effects_of_entering(), program[frame.function].line, Tie::Callback, &mut steps);
        let cancel = self.project.cancel;
        for site in self.resolver.body(frame.function).take_while(|_| !cancel.is_cancelled()) {
            let (line, effects, callees) =
                (program[site].line, scene.effects_at(site), self.resolver.callees(site, frame));
            if effects.is_cut_short {
                self.cut_short(Place::of_site(program, site));
            }
            if effects.replaces_callees {
                self.add_effects(effects, line, Tie::Call, &mut steps);
                continue;
            }
            let is_explained = effects.is_understood || !effects.statements.is_empty();
            if callees.is_unknown && !is_explained && !self.in_browser.contains(&site.file) {
                let target = match unknown::guess(program, site) {
                    Guess::Only(function) => Some(Target::Node(self.node(Frame::of(function)), Tie::ByName)),
                    Guess::Unknown(name) => Some(Target::UnknownCode(name)),
                    Guess::Library => None,
                };
                steps.extend(target.map(|target| Step { line, target }));
            }
            for callback in self.callbacks.after(site, frame) {
                steps.push(Step { line, target: Target::Node(self.node(callback), Tie::Callback) });
            }
            for callee in callees.frames.into_iter().filter(|it| !program[it.function].is(Flags::IMPLIED)) {
                let tie = if is_decorator(program, site) { Tie::Around } else { Tie::Call };
                steps.push(Step { line, target: Target::Node(self.node(callee), tie) });
            }
            self.add_effects(effects, line, Tie::Callback, &mut steps);
        }
        for advice in self.callbacks.around(frame.function) {
            let target = Target::Node(self.node(Frame::of(advice)), Tie::Around);
            steps.push(Step { line: program[frame.function].start_line, target });
        }
        let mut seen = HashSet::default();
        steps.retain(|step| seen.insert(*step));
        steps
    }

    fn cut_short(&mut self, place: Place) {
        self.project.note_cut_short(place);
        self.cut_short.insert(place);
    }

    fn add_effects(&mut self, effects: Effects, line: u32, tie: Tie, steps: &mut Vec<Step>) {
        for statement in effects.statements {
            steps.push(Step { line, target: Target::Statement(self.statement(statement)) });
        }
        for frame in effects.calls {
            steps.push(Step { line, target: Target::Node(self.node(frame), tie) });
        }
        steps.extend(
            (effects.has_unknown_table || effects.is_cut_short).then_some(Step { line, target: Target::UnknownTable }),
        );
    }
}

fn is_decorator(program: &Program, site: Site) -> bool {
    let unit = program.unit(site.file);
    unit[unit.head(site.expr)].role == Role::Annotation
}
