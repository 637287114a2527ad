//! Where runs start: at each endpoint's handler, and then at every function that no run has reached.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use throughline_core::files::is_test_file;
use throughline_core::{Note, Progress};
use throughline_program::{Nature, Sym};
use throughline_routes::{Endpoint, Framework};
use throughline_syntax::{DefKind, ExprKind, Family, Flags, Name};

use super::library::given_label;
use super::types::label;
use super::{Run, Setting, Sighting};
use crate::flow::domain::{Key, Taint, Trails, Turn, Value, What};
use crate::flow::model::{Parameter, Provenance, Words};

const HANDLER_ALLOWANCE: u32 = 1_000_000;
const OTHER_ALLOWANCE: u32 = 100_000;

pub struct Outcome<'a> {
    /// Each with the handler that it was seen from, if any.
    pub sightings: Vec<(Sighting<'a>, Option<Sym>)>,
    pub trails: Trails,
    /// Each function that was run, with a caller.
    pub calls: BTreeSet<(Sym, Sym)>,
    /// The file, line and flaw of each sink that was run.
    pub sinks_run: BTreeSet<(Name, u32, usize)>,
    pub notes: Vec<Note>,
}

impl<'a> Run<'a> {
    pub fn over(setting: &Setting<'a>, endpoints: &[Endpoint], progress: &Progress) -> Outcome<'a> {
        let (mut run, program) = (Self::new(setting), setting.program);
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
                Ok(seen) => sightings.extend(seen.into_iter().map(|it| (it, (!served.is_empty()).then_some(function)))),
                Err(_) => failed.push(place()),
            }
            unfinished.extend(run.is_exhausted().then(place));
        }
        let ((), frame) = run.apart(run.frame.function, |run| {
            run.splice_into_idle_statements();
            run.sight_all_outputs();
        });
        sightings
            .extend([frame.sightings, run.doubtful].into_iter().flat_map(|seen| seen.into_vec()).map(|it| (it, None)));
        let notes = [
            Note::naming("flow_unfinished", "too much code is run from here to follow all of its calls", &unfinished),
            Note::naming("flow_failed", "data flow met an internal error here, which is a bug in Throughline", &failed),
        ];
        let notes = run.mappers.notes.iter().cloned().chain(notes.into_iter().flatten()).collect();
        Outcome { sightings, trails: run.trails, calls: run.calls, sinks_run: run.sinks_run, notes }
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
            let given = parameters.map(|parameter| match run.is_converted(parameter, served) {
                true => Value::default(),
                false => {
                    let value = run.parameter_value(parameter, served.first().map(|endpoint| endpoint.framework));
                    if value.has_taint(&Taint::is_proven) { run.assume_valid(parameter, value) } else { value }
                }
            });
            let values = [receiver.into()].into_iter().chain(given).collect();
            run.summarised(function, values, &[], None);
            if run.program[function].kind == DefKind::Module {
                run.state = Default::default();
                run.sight_raw_bindings();
            }
        });
        frame.sightings.into_vec()
    }

    /// Whether each route converts a path's parameter, as `<int:id>` does.
    fn is_converted(&self, parameter: Sym, served: &[&Endpoint]) -> bool {
        let converts = |endpoint: &&Endpoint| {
            let file = self
                .program
                .file_at(&endpoint.file)
                .filter(|_| matches!(endpoint.framework, Framework::Flask | Framework::Django));
            let Some(unit) = file.map(|file| self.program.unit(file)) else { return false };
            ["int", "float", "uuid", "slug"].iter().any(|converter| {
                let written = format!("<{converter}:{}>", self.program[parameter].name);
                unit.strings_holding(&written).any(|(text, _)| (unit[text].line as usize).abs_diff(endpoint.line) <= 1)
            })
        };
        !served.is_empty() && served.iter().all(converts)
    }

    /// What a parameter holds where no caller is known.
    pub(super) fn parameter_value(&mut self, parameter: Sym, framework: Option<Framework>) -> Value {
        let (definition, usual) =
            (&self.program[parameter], if self.is_snippet { Provenance::Request } else { Provenance::Unknown });
        let value = match self.row_of(parameter, framework) {
            Some(row) => self.given_by(row, parameter),
            None => self.sourced(usual, &Words::default(), Turn::Declared(parameter), definition.line),
        };
        let what = definition.ty.map_or(What::Any, |ty| self.instance_of(parameter.file.site(ty)));
        let value = if value.label().is_some() { value } else { value.being(what) };
        let value = self.declared_as(parameter, value);
        match definition.is(Flags::VARIADIC) && self.family() != Family::Java {
            true => Value::from(What::List(None)).with_part(Key::Any, value, &self.inputs),
            false => value,
        }
    }

    /// A request or a response that a library passes to a callback, going by the parameter's name or type.
    pub(super) fn conventional(&mut self, parameter: Sym) -> Option<Value> {
        let row = self.row_of(parameter, None).filter(|row| row.gives.is_some())?;
        Some(self.apart(parameter.file.module(), |run| run.given_by(row, parameter)).0)
    }

    fn given_by(&mut self, row: &Parameter, parameter: Sym) -> Value {
        let value = self.sourced(row.is, &row.harmless_for, Turn::Declared(parameter), self.program[parameter].line);
        given_label(value, row.gives.as_deref())
    }

    fn row_of(&self, parameter: Sym, framework: Option<Framework>) -> Option<&'a Parameter> {
        let (unit, family) = (self.program.unit(parameter.file), self.program.family(parameter.file));
        let (definition, function) = (&unit[parameter.def], &unit[unit[parameter.def].parent]);
        let head = |expr: &throughline_syntax::ExprId| unit[unit.head(*expr)].name();
        let types = || -> Vec<Name> {
            let natures =
                definition.ty.map(|ty| self.resolver.type_natures(parameter.file.site(ty))).unwrap_or_default();
            let names = natures
                .iter()
                .filter_map(|nature| if let Nature::Foreign(name) = nature { Some(label(family, name)) } else { None });
            names.chain(definition.ty.as_ref().and_then(head)).collect()
        };
        let marks = || {
            // FastAPI's `x = Depends(…)` and `x: Annotated[…, Depends(…)]`, also behind an alias.
            let alias = definition
                .ty
                .and_then(|ty| self.resolver.definition(parameter.file.site(ty)))
                .filter(|it| self.program[*it].kind.is_variable());
            let written = definition.value.into_iter().chain(definition.ty).map(|expr| parameter.file.site(expr));
            let written = written
                .chain(alias.and_then(|alias| Some(alias.file.site(self.program[alias].value?))))
                .filter(|_| family == Family::Python);
            let calls = written.flat_map(|site| {
                let unit = self.program.unit(site.file);
                unit.descendants(site.expr)
                    .filter(|it| matches!(unit[*it].kind, ExprKind::Call { .. }))
                    .filter_map(|it| unit[unit.head(it)].name())
            });
            unit[definition.annotations].iter().filter_map(head).chain(calls).collect::<Vec<_>>()
        };
        let position = function.shape().parameters.iter().position(|def| *def == parameter.def);
        let fits = |row: &&Parameter| {
            (row.handler_of.is_empty() || framework.is_some_and(|framework| row.handler_of.has(framework.name())))
                && row.position.is_none_or(|wanted| Some(wanted) == position)
                && (row.named.is_empty() || row.named.has(&definition.name))
                && (row.in_function_annotated.is_empty()
                    || unit[function.annotations].iter().filter_map(head).any(|it| row.in_function_annotated.has(&it)))
                && (row.typed.is_empty() || types().iter().any(|name| row.typed.owns(name)))
                && (row.annotated.is_empty() || marks().iter().any(|name| row.annotated.has(name)))
        };
        self.models.parameters.iter().filter(|(known, _)| *known == family).map(|(_, row)| row).find(fits)
    }
}
