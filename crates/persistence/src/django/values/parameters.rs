//! What a function is given: by this run's caller, by its annotations, by Django's conventions, or by all its callers.

use throughline_core::text::listed;
use throughline_program::{Frame, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Flags};

use super::{Age, At, Kind, Rows, Thing, distinct};
use crate::code::calls_named;
use crate::django::Django;
use crate::django::written::{bases, own_class};

/// The callers of a function whose name is mentioned more often than this are not asked.
const CALLER_LIMIT: usize = 60;

impl Django<'_> {
    /// The `self` or `cls` of `method`.
    pub(in crate::django) fn receiver(&self, method: Sym, frame: &Frame) -> Option<Thing> {
        let (unit, function) = (self.program.unit(method.file), frame.function);
        let is_running = function.file == method.file && unit.ancestors(function.def).any(|it| it == method.def);
        let noted = self.run_of(frame).and_then(|it| it.receiver).filter(|_| is_running);
        let class = || {
            let told = if function == method { self.resolver.receiver_in(frame) } else { None };
            told.or(self.resolver.class_of_member(method))
        };
        if !self.program[method].is(Flags::STATIC) {
            return noted
                .filter(|it| !matches!(it, Thing::Model(_) | Thing::Class(_)))
                .or_else(|| Some(self.instance_of(class()?)));
        }
        match noted {
            Some(Thing::Model(model) | Thing::Row(model, _)) => Some(Thing::Model(model)),
            _ => Some(self.class_thing(class()?)),
        }
    }

    /// `at` reads the parameter.
    pub(super) fn parameter(&self, parameter: Sym, at: &At) -> Vec<Thing> {
        let run = self.run_of(&at.frame);
        let given = run.iter().flat_map(|it| &it.arguments).filter(|(it, _)| *it == parameter);
        let mut things = Vec::from_iter(given.map(|(_, thing)| *thing));
        let definition = &self.program[parameter];
        if things.is_empty() {
            things = definition.ty.map(|ty| self.of_type(parameter.file.site(ty))).unwrap_or_default();
        }
        if things.is_empty() {
            things = self.by_convention(parameter, &at.frame);
        }
        // What other callers pass says nothing of a run whose own caller is known.
        if things.is_empty() && run.is_none_or(|it| it.arguments.is_empty()) {
            things = self.passed(parameter);
        }
        things
    }

    /// A value of the type that `site` spells.
    pub(in crate::django) fn of_type(&self, site: Site) -> Vec<Thing> {
        let (file, unit) = (site.file, self.program.unit(site.file));
        let mut things = Vec::new();
        let mut pending = vec![(site.expr, "")];
        while let Some((expr, holder)) = pending.pop() {
            match unit[expr].kind {
                ExprKind::Union(parts) => pending.extend(unit[parts].iter().map(|it| (*it, holder))),
                ExprKind::Binary { left, right, .. } => pending.extend([(left, holder), (right, holder)]),
                ExprKind::Generic { base, args } => match unit[base].name().unwrap_or_default().as_str() {
                    "Optional" | "Union" => pending.extend(unit[args].iter().map(|it| (*it, holder))),
                    name => pending.extend(unit[args].first().filter(|_| holder.is_empty()).map(|it| (*it, name))),
                },
                _ if unit[expr].name().is_some_and(|it| it.ends_with("Request")) => things.push(Thing::Request),
                _ => things.extend(match (self.models.referred_to(self.resolver, file.site(expr), file), holder) {
                    (Some(model), "") => Some(Thing::Row(model, Age::Unknown)),
                    (Some(model), "type" | "Type") => Some(Thing::Model(model)),
                    (Some(model), _) if holder.ends_with("QuerySet") => Some(Thing::Rows(Rows::of(model).queried())),
                    (Some(model), _) if holder.ends_with("Manager") => Some(Thing::Rows(Rows::of(model))),
                    (Some(model), _) => {
                        listed(&holder.to_lowercase(), "list set iterable iterator sequence collection page")
                            .then_some(Thing::Loaded(model))
                    }
                    (None, "") => own_class(self.resolver, file.site(expr))
                        .map(|it| self.instance_of(it))
                        .filter(|it| !it.is_plain()),
                    _ => None,
                }),
            }
        }
        things
    }

    /// What Django passes to the methods that it calls.
    fn by_convention(&self, parameter: Sym, frame: &Frame) -> Vec<Thing> {
        let (function, name) = (self.program.parent(parameter), self.program[parameter].name);
        let is_first = self.program[function].shape().parameters.first() == Some(&parameter.def);
        let method = self.program[function].name;
        if name == "req" && is_first {
            return vec![Thing::Request];
        }
        if name == "instance" || name == "sender" {
            let senders = self.signals.senders_to(function);
            let thing = |it| if name == "sender" { Thing::Model(it) } else { Thing::Row(it, Age::Unknown) };
            if !senders.is_empty() {
                return senders.into_iter().map(thing).collect();
            }
        }
        let Some(Thing::Object(object)) = self.receiver(function, frame) else { return Vec::new() };
        let row = |model: Option<_>| Vec::from_iter(model.map(|it| Thing::Row(it, Age::Stored)));
        let facts = self.facts_of(frame);
        match (object.kind, method.as_str()) {
            (Kind::Serializer, _) if name == "validated_data" => vec![Thing::Validated(object)],
            (Kind::Serializer, "validate") if is_first => vec![Thing::Validated(object)],
            (Kind::Serializer, "update" | "to_representation") if is_first => row(object.model),
            (Kind::Serializer, _) if is_first && method.starts_with("get_") => row(object.model),
            (Kind::View(_), "perform_create" | "perform_update") if is_first => {
                self.view_result(object, "get_serializer", &facts)
            }
            (Kind::View(_), "perform_destroy") if is_first => self.view_result(object, "get_object", &facts),
            (Kind::View(_), "form_valid" | "form_invalid") if is_first => self.view_result(object, "get_form", &facts),
            (Kind::View(_), _) if name == "queryset" => self.view_result(object, "get_queryset", &facts),
            (Kind::Plain, _) => {
                let is_configured = |class: &Sym| bases(self.resolver, *class).iter().any(|it| is_configuration(it));
                let model = object.class.filter(is_configured).and_then(|it| self.model_of_class(it));
                match name.as_str() {
                    "queryset" | "qs" => Vec::from_iter(model.map(|it| Thing::Rows(Rows::of(it).queried()))),
                    "obj" | "instance" => row(model),
                    _ => Vec::new(),
                }
            }
            _ => Vec::new(),
        }
    }

    /// What the callers pass, where they agree on the model.
    fn passed(&self, parameter: Sym) -> Vec<Thing> {
        self.remembered(&self.memory.passed, &parameter, || {
            let (program, function) = (self.program, self.program.parent(parameter));
            let named =
                if program[function].kind == DefKind::Constructor { program.parent(function) } else { function };
            let calls = Vec::from_iter(calls_named(program, &program[named].name));
            if calls.len() > CALLER_LIMIT {
                return Vec::new();
            }
            let frames = calls.into_iter().flat_map(|it| self.called(&self.anywhere(it)));
            let runs = Vec::from_iter(frames.filter(|it| it.function == function).filter_map(|it| self.run_of(&it)));
            let things =
                distinct(runs.iter().flat_map(|it| &it.arguments).filter(|it| it.0 == parameter).map(|it| it.1));
            if things.iter().all(|it| it.model().is_some() && it.model() == things[0].model()) || things.len() == 1 {
                things
            } else {
                Vec::new()
            }
        })
    }
}

/// A library's class whose subclasses say how one model is shown or filtered.
fn is_configuration(base: &str) -> bool {
    ["Admin", "Inline", "FilterSet"].iter().any(|end| base.ends_with(end))
}
