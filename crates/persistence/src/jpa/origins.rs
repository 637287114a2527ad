//! Where an entity object comes from. Only one that was loaded has lazy relations, and is written without a `save`.

use throughline_core::text::listed;
use throughline_program::{Frame, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Flags};

use super::Jpa;
use super::annotation::Annotation;
use super::code::{Call, frame_around, local, values};
use super::model::ClassId;
use crate::code::members;
use crate::memo::{Depth, Memo};

const DEPTH_LIMIT: usize = 48;
/// A function with more callers serves every kind of object.
const CALLER_LIMIT: usize = 24;

/// All that an object may be, whoever the caller.
#[derive(Clone, Default)]
pub(super) struct Origin {
    pub is_loaded: bool,
    is_new: bool,
    /// A request or a mapper fills it, so any of its fields may be set.
    pub is_filled: bool,
    pub is_unknown: bool,
    /// The callers that pass it on, and may have changed it.
    pub callers: Vec<Sym>,
}

#[derive(Default)]
pub(super) struct Origins {
    known: Memo<Site, Origin>,
    /// By the function and the position of the parameter, or None for its receiver.
    given: Memo<(Sym, Option<usize>), Origin>,
    depth: Depth<DEPTH_LIMIT>,
}

impl Origin {
    fn built() -> Self {
        Self { is_new: true, ..Self::default() }
    }

    fn filled() -> Self {
        Self { is_filled: true, ..Self::default() }
    }

    fn unknown() -> Self {
        Self { is_unknown: true, ..Self::default() }
    }

    /// It is sure to have its row already.
    pub fn is_stored(&self) -> bool {
        self.is_loaded && !(self.is_new || self.is_filled || self.is_unknown)
    }

    fn any(all: impl IntoIterator<Item = Self>) -> Self {
        let either = |mut one: Self, other: Self| {
            one.is_loaded |= other.is_loaded;
            one.is_new |= other.is_new;
            one.is_filled |= other.is_filled;
            one.is_unknown |= other.is_unknown;
            one.callers.extend(other.callers);
            one.callers.sort();
            one.callers.dedup();
            one
        };
        all.into_iter().reduce(either).unwrap_or_else(Self::unknown)
    }
}

impl Jpa<'_> {
    pub(super) fn origin(&self, site: Site) -> Origin {
        let Origins { known, depth, .. } = &self.origins;
        // A value that is made from itself adds nothing.
        depth.remember(known, &site, || self.find_origin(site)).unwrap_or_else(Origin::unknown)
    }

    fn find_origin(&self, site: Site) -> Origin {
        let (resolver, unit) = (self.resolver, self.resolver.program.unit(site.file));
        let of = |expr| self.origin(site.file.site(expr));
        match unit[site.expr].kind {
            ExprKind::Null => Origin::default(),
            ExprKind::This => self.origin_of_object(None, site),
            ExprKind::Cast { value, .. } | ExprKind::Element(value) | ExprKind::Index { object: value, .. } => {
                of(value)
            }
            ExprKind::Conditional { then, otherwise, .. } => Origin::any([of(then), of(otherwise)]),
            ExprKind::New { class, .. } if self.is_ours(site.file.site(class)) => Origin::built(),
            ExprKind::New { args, .. } => Origin::any(unit[args].iter().map(|it| of(*it))),
            ExprKind::Function(def) => Origin::any(unit[def].shape().returns.iter().map(|it| of(*it))),
            ExprKind::Name { .. } if let Some(variable) = local(resolver, site) => {
                let given = (unit[variable.def].kind == DefKind::Parameter).then(|| self.origin_of_parameter(variable));
                Origin::any(given.into_iter().chain(values(unit, variable).map(|it| self.origin(it))))
            }
            ExprKind::Name { .. } | ExprKind::Field { .. } => {
                let field = self.field_at(site, &frame_around(resolver, site));
                field.map_or(Origin::unknown(), |(_, object)| self.origin_of_object(object, site))
            }
            _ => Call::at(resolver, site).map_or(Origin::unknown(), |call| self.origin_of_result(call)),
        }
    }

    /// With no `object`, that of `this` at `site`.
    pub(super) fn origin_of_object(&self, object: Option<Site>, site: Site) -> Origin {
        let function = frame_around(self.resolver, site).function;
        match object {
            Some(object) => self.origin(object),
            None if self.resolver.program[function].kind == DefKind::Constructor => Origin::built(),
            None if self.holds_stored_fields(self.resolver.program.parent(function)) => {
                self.origin_of_given(function, None)
            }
            None => Origin::unknown(),
        }
    }

    fn holds_stored_fields(&self, class: Sym) -> bool {
        members(self.resolver.program, [class]).any(|it| self.model.holders.contains_key(&it))
    }

    fn is_ours(&self, class: Site) -> bool {
        self.resolver.definition(class).is_some()
    }

    fn origin_of_result(&self, call: Call) -> Origin {
        let (resolver, program, frame) = (self.resolver, self.resolver.program, frame_around(self.resolver, call.site));
        if call.name == "new" {
            return Origin::built();
        }
        if !self.repositories_at(call, &frame).is_empty() || self.is_on_session(call, &frame) {
            return Origin { is_loaded: true, ..Origin::default() };
        }
        let callees = resolver.callees(call.site, &frame).frames;
        if self.filling(call, &frame, &callees).is_some_and(|it| it.object.is_none()) {
            return Origin::built();
        }
        let callees = Vec::from_iter(callees.into_iter().map(|it| it.function));
        let of_receiver = || self.receiver_origin(call);
        let is_function = |it: &Site| matches!(program[*it].kind, ExprKind::Function(_) | ExprKind::MethodRef { .. });
        let Some(first) = callees.first() else {
            let names_class = call.arguments().any(|it| matches!(program[it].kind, ExprKind::ClassOf(_)));
            return match call.name {
                "map" | "flatMap" if let Some(function) = call.arguments().find(is_function) => self.origin(function),
                _ if names_class => Origin::filled(),
                name if listed(name, "orElse orElseGet or switchIfEmpty") => {
                    Origin::any(call.arguments().map(|it| self.origin(it)).chain([of_receiver()]))
                }
                name if listed(name, "of ofNullable just asList singletonList requireNonNull newArrayList") => {
                    Origin::any(call.arguments().map(|it| self.origin(it)))
                }
                _ => of_receiver(),
            };
        };
        if self.holds_stored_fields(program.parent(*first)) && !program[*first].is(Flags::STATIC) {
            return of_receiver();
        }
        if program[*first].is(Flags::IMPLIED) {
            return if call.name == "build" { Origin::built() } else { Origin::unknown() };
        }
        let returns = callees.iter().flat_map(|it| program[*it].shape().returns.iter().map(|expr| it.file.site(*expr)));
        let returns = Vec::from_iter(returns.take(CALLER_LIMIT));
        if returns.is_empty() { Origin::filled() } else { Origin::any(returns.into_iter().map(|it| self.origin(it))) }
    }

    /// For `Order::cancel`, the receiver is what the function is applied to.
    pub(super) fn receiver_origin(&self, call: Call) -> Origin {
        let receiver = if self.is_unbound(call) { self.supplier(call) } else { call.receiver };
        if call.receiver.is_none() {
            self.origin_of_object(None, call.site)
        } else {
            receiver.map_or(Origin::unknown(), |it| self.origin(it))
        }
    }

    fn is_unbound(&self, call: Call) -> bool {
        let class = call.receiver.filter(|_| call.is_reference()).and_then(|it| self.resolver.definition(it));
        class.is_some_and(|it| self.resolver.program[it].kind.is_class())
    }

    /// What a method reference is applied to.
    pub(super) fn supplier(&self, reference: Call) -> Option<Site> {
        self.source_of_function(reference.site, 0).filter(|_| reference.is_reference())
    }

    /// What a function's parameter is filled from: the receiver of the call that takes the function, or, where that is
    /// a helper, the argument at the same position.
    fn source_of_function(&self, function: Site, position: usize) -> Option<Site> {
        let taker = Call::taking(self.resolver, function)?;
        let is_helper = !self.resolver.definitions(taker.head).is_empty() || taker.name.ends_with("AllPresent");
        if is_helper { taker.argument(position).filter(|it| *it != function) } else { taker.receiver }
    }

    fn origin_of_parameter(&self, parameter: Sym) -> Origin {
        let (function, program) = (self.resolver.program.parent(parameter), self.resolver.program);
        let position =
            program[function].shape().parameters.iter().position(|it| *it == parameter.def).unwrap_or_default();
        if self.class_looked_up_for(parameter).is_some() {
            return Origin { is_loaded: true, ..Origin::default() };
        }
        // The user who is logged in was loaded by an earlier request, so only what this one does to it counts.
        if self.is_principal(parameter) {
            return Origin::built();
        }
        if program[function].kind != DefKind::Closure {
            return self.origin_of_given(function, Some(position));
        }
        let source = program[function].value.and_then(|it| self.source_of_function(function.file.site(it), position));
        source.map_or(Origin::unknown(), |it| self.origin(it))
    }

    /// Spring Data loads an entity for a handler that takes one in place of its id.
    pub(super) fn class_looked_up_for(&self, parameter: Sym) -> Option<ClassId> {
        Annotation::among(self.resolver, parameter, "PathVariable RequestParam")?;
        let ty = parameter.file.site(self.resolver.program[parameter].ty?);
        self.model.among(&self.resolver.classes_of_type(ty, &Frame::of(parameter)))
    }

    fn is_principal(&self, parameter: Sym) -> bool {
        let unit = self.resolver.program.unit(parameter.file);
        let annotations = unit[unit[parameter.def].annotations].iter();
        let own = annotations.filter_map(|it| self.resolver.definition(parameter.file.site(unit.head(*it))));
        own.chain([parameter]).any(|it| Annotation::on(self.resolver, it, "AuthenticationPrincipal").is_some())
    }

    /// What the callers of `function` give it at a position, or as its receiver.
    fn origin_of_given(&self, function: Sym, position: Option<usize>) -> Origin {
        let Origins { given, depth, .. } = &self.origins;
        depth
            .remember(given, &(function, position), || self.ask_callers(function, position))
            .unwrap_or_else(Origin::unknown)
    }

    fn ask_callers(&self, function: Sym, position: Option<usize>) -> Origin {
        let (resolver, program) = (self.resolver, self.resolver.program);
        let uses = self.project.references(function);
        let from_caller = |site: Site| {
            let unit = program.unit(site.file);
            let call = unit.call_of(site.expr).map_or(site, |it| site.file.site(it));
            let given = match (position, Call::at(resolver, call)) {
                (None, call) => self.receiver_origin(call?),
                (Some(position), Some(call)) if call.is_reference() => {
                    let takes_receiver =
                        self.is_unbound(call) && call.name != "new" && !program[function].is(Flags::STATIC);
                    self.origin(self.source_of_function(site, position + usize::from(takes_receiver))?)
                }
                (Some(position), _) => self.origin(site.file.site(*unit.arguments(call.expr).get(position)?)),
            };
            Some(Origin::any([
                given,
                Origin { callers: vec![frame_around(resolver, site).function], ..Origin::default() },
            ]))
        };
        match uses.len() {
            0 if position.is_some() => Origin::filled(),
            1..=CALLER_LIMIT => Origin::any(uses.iter().filter_map(|it| from_caller(*it))),
            _ => Origin::unknown(),
        }
    }
}
