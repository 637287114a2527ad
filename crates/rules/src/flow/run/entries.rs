//! Where runs start: at each endpoint's handler, and then at every function that no run has reached.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use throughline_core::files::is_test_file;
use throughline_core::{Note, Progress};
use throughline_program::Sym;
use throughline_routes::Endpoint;
use throughline_syntax::{DefKind, Family, Flags, Name};

use super::{Middleware, Run, Setting, Sighting};
use crate::flow::domain::{Key, Taint, Trails, Value, What};

const HANDLER_ALLOWANCE: u32 = 1_000_000;
const OTHER_ALLOWANCE: u32 = 100_000;
/// Each handler sees each sink below it. Past this many such pairs, only new sinks are kept.
const MOST_SIGHTINGS: usize = 500_000;

pub struct Outcome<'a> {
    /// Each with the handler that it was seen from, if any.
    pub sightings: Vec<(Sighting<'a>, Option<Sym>)>,
    pub trails: Trails,
    pub middleware: Middleware,
    /// Each function that was run, with a caller.
    pub calls: BTreeSet<(Sym, Sym)>,
    /// The file, line and flaw of each sink that was run.
    pub sinks_run: BTreeSet<(Name, u32, usize)>,
    pub notes: Vec<Note>,
}

impl<'a> Run<'a> {
    pub fn over(setting: &Setting<'a>, endpoints: &[Endpoint], progress: &Progress) -> Outcome<'a> {
        let (mut run, program) = (Self::new(setting), setting.program);
        run.middleware = Middleware::find(endpoints, program);
        let mut handlers = BTreeMap::<Sym, Vec<&Endpoint>>::new();
        for (endpoint, handler) in endpoints.iter().filter_map(|it| Some((it, it.handler.as_ref()?.sym))) {
            for function in run.functions_of(handler) {
                handlers.entry(function).or_default().push(endpoint);
                run.handlers.insert(function, endpoint.framework);
                run.calls.insert((function, handler));
            }
        }
        let files = program.files().filter(|(file, it)| {
            program.family(*file) != Family::Outline
                && !setting.copies.has(*file)
                && (setting.is_snippet || !is_test_file(&it.path))
        });
        let is_code = |sym: &Sym| program[*sym].shape().body.is_some() && !program[*sym].kind.is_class();
        let mut others: Vec<_> = files
            .flat_map(|(file, it)| it.unit.definitions().map(move |(def, _)| file.sym(def)))
            .filter(is_code)
            .collect();
        // What nothing mentions goes first, so that the rest is mostly seen with its callers' arguments.
        let mut mentioned = HashMap::default();
        let mut is_mentioned = |name| *mentioned.entry(name).or_insert_with(|| program.mentions(name).next().is_some());
        others.sort_by_cached_key(|sym| {
            program[*sym].kind == DefKind::Closure
                || program[*sym].kind != DefKind::Module && is_mentioned(program[*sym].name)
        });

        progress.start("following data", handlers.len() + others.len());
        let (mut sightings, mut unfinished, mut failed) = (Vec::new(), Vec::new(), Vec::new());
        let (mut sinks_seen, mut unlinked) = (HashSet::default(), Vec::new());
        let entries = handlers
            .iter()
            .map(|(handler, served)| (*handler, &served[..]))
            .chain(others.iter().map(|it| (*it, &[][..])));
        for (function, served) in entries.take_while(|_| !setting.cancel.is_cancelled()) {
            progress.advance();
            // A snippet's every parameter is untrusted, whoever else calls its function.
            if served.is_empty()
                && run.summaries.has(function)
                && !(setting.is_snippet && program[function].kind != DefKind::Closure)
            {
                continue;
            }
            let place = || format!("{}:{}", program[function.file].path, program[function].line);
            match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run.enter(function, served))) {
                Ok(mut seen) => {
                    let (all, has_room) = (seen.len(), sightings.len() < MOST_SIGHTINGS);
                    seen.retain(|it| sinks_seen.insert((it.fault, it.file, it.line, it.confidence)) || has_room);
                    unlinked.extend((seen.len() < all && !served.is_empty()).then(place));
                    sightings.extend(seen.into_iter().map(|it| (it, (!served.is_empty()).then_some(function))));
                }
                Err(_) => failed.push(place()),
            }
            unfinished.extend((std::mem::take(&mut run.is_cut) || run.is_exhausted()).then(place));
        }
        run.inputs.work.set(0);
        let ((), frame) = run.apart(run.frame.function, |run| {
            run.splice_into_idle_statements();
            run.sight_all_outputs();
        });
        sightings
            .extend([frame.sightings, run.doubtful].into_iter().flat_map(|seen| seen.into_vec()).map(|it| (it, None)));
        let notes = [
            Note::naming("flow_unfinished", "too much code is run from here to follow all of its calls", &unfinished),
            Note::naming(
                "truncated",
                "so many endpoints reach the same findings that these are not named among them",
                &unlinked,
            ),
            Note::naming("flow_failed", "data flow met an internal error here, which is a bug in Throughline", &failed),
        ];
        let notes = run.mappers.notes.iter().cloned().chain(notes.into_iter().flatten()).collect();
        Outcome {
            sightings,
            trails: run.trails,
            middleware: run.middleware,
            calls: run.calls,
            sinks_run: run.sinks_run,
            notes,
        }
    }

    /// A handler may be a class, as a Django view or a servlet is.
    fn functions_of(&self, handler: Sym) -> Vec<Sym> {
        if !self.program[handler].kind.is_class() {
            return vec![handler];
        }
        let names = "get post put patch delete dispatch get_queryset get_context_data form_valid service doGet doPost doPut doDelete";
        let methods =
            names.split(' ').filter_map(|name| self.resolver.members_of(handler, name.into()).first().copied());
        methods.filter(|method| self.program[*method].shape().body.is_some()).collect()
    }

    fn enter(&mut self, function: Sym, served: &[&Endpoint]) -> Vec<Sighting<'a>> {
        self.inputs.work.set(0);
        self.allowance = if served.is_empty() { OTHER_ALLOWANCE } else { HANDLER_ALLOWANCE };
        self.stack.clear();
        let ((), frame) = self.apart(function, |run| {
            let receiver = run.resolver.class_of_member(function).map_or(What::Any, What::Instance);
            let parameters = run.program[function].shape().parameters.iter().map(|def| function.file.sym(*def));
            let converted = run.converted(served);
            let given = parameters.map(|parameter| run.handed(parameter, served, &converted));
            let mut values: Vec<_> = [receiver.into()].into_iter().chain(given).collect();
            if let ([only], Some(request)) = (served, values.get_mut(1)) {
                *request = run.pass_middleware(only, request.clone());
            }
            run.summarised(function, values, &[], None);
            if run.program[function].kind == DefKind::Module {
                run.state = Default::default();
                run.sight_raw_bindings();
            }
        });
        frame.sightings.into_vec()
    }

    fn handed(&mut self, parameter: Sym, served: &[&Endpoint], converted: &[Name]) -> Value {
        if converted.contains(&self.program[parameter].name) {
            return Value::default();
        }
        let mut value = self.parameter_value(parameter, served.first().map(|endpoint| endpoint.framework));
        if self.program[parameter].is(Flags::KEYWORDS) {
            value = converted
                .iter()
                .fold(value, |all, name| all.with_part(Key::Name(*name), Value::default(), &self.inputs));
        }
        if value.has_taint(&Taint::is_proven) { self.assume_valid(parameter, value) } else { value }
    }
}
