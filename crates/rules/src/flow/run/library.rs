//! Calls of libraries, by the rows that describe them. One that no row describes gives what it was given.

use throughline_program::Sym;
use throughline_syntax::{ExprKind, Name};

use super::Run;
use super::invocation::Invocation;
use super::types::extended;
use crate::flow::domain::{Classes, HOLE, Implied, Key, Origin, Place, Taint, Turn, Value, What};
use crate::flow::model::{Action, Effect, Pick, Provenance, Row, Source, Summary, Words};

/// Methods that give something else each time.
const ADVANCING: [&str; 6] = ["next", "read", "pop", "poll", "shift", "take"];

impl<'a> Run<'a> {
    /// A call of the project's own function, where the user's rows describe it.
    pub(super) fn call_described(&mut self, function: Sym, call: &Invocation) -> Option<Value> {
        let named = self.rows_named(self.program[function].name, false);
        if !named.iter().any(|row| row.is_users) {
            return None;
        }
        let module = throughline_core::files::file_stem(&self.program[function.file].path).into();
        let class = self.resolver.class_of_member(function).map(|class| self.program[class].name);
        let owners: Vec<_> = class.into_iter().chain([module]).collect();
        let rows: Vec<_> = named.iter().copied().filter(|row| row.is_users && self.fits(row, &owners, call)).collect();
        (!rows.is_empty()).then(|| self.apply(call, &rows))
    }

    pub(super) fn library_member(&mut self, reading: &Invocation) -> Option<Value> {
        let rows = self.rows_for(reading, true);
        (!rows.is_empty()).then(|| self.apply(reading, &rows))
    }

    pub(super) fn call_library(&mut self, call: &Invocation) -> Value {
        if let Some(held) =
            call.receiver.part(Key::Name(call.name)).filter(|_| call.args.is_empty() && call.receiver.label().is_some())
        {
            let place = call.object.and_then(|object| self.place_of(object));
            self.frame.places.extend(place.map(|place| (call.at, place.then(&[Key::Name(call.name)]))));
            return held.clone();
        }
        let rows = self.rows_for(call, false);
        self.apply(call, &rows)
    }

    fn apply(&mut self, call: &Invocation, rows: &[&'a Row]) -> Value {
        let reached = self.reach_sinks(call, rows);
        let (mut call, mut effect) = (call.clone(), None);
        for summary in rows.iter().filter_map(|row| if let Action::Summary(it) = &row.action { Some(it) } else { None })
        {
            if summary.hardens.is_empty() && summary.arms.is_empty() {
                effect = effect.or(Some(summary));
                continue;
            }
            call.receiver.edit().hardened |= self.models.classes(&summary.hardens);
            call.receiver.edit().armed |= self.models.classes(&summary.arms);
            let is_held = |place: Place| self.state.get(place.variable).is_some();
            if call.object.and_then(|object| self.place_of(object)).is_some_and(is_held) || !self.is_module(&call) {
                self.change_receiver(&call, call.receiver.clone());
            }
        }
        let decided = rows.iter().find_map(|row| match &row.action {
            Action::Source(source) => Some(self.read_source(source, &call)),
            Action::Guard(guard) => self.guard(guard, &call),
            Action::Sanitiser(sanitiser) => {
                let given = self.values(&call, &sanitiser.from, &[Pick::Receiver, Pick::From(0)]);
                let taints = self.derived(given.iter().flat_map(Value::all_taints), Turn::At(self.site(call.at)));
                Some(
                    Value::default()
                        .tainted(taints)
                        .clearing(self.models.classes(&sanitiser.flaws) | self.natures.object),
                )
            }
            _ => None,
        });
        match (decided, effect) {
            (Some(value), _) => value,
            (None, Some(summary)) => {
                // `_.split(text, ",")` and `shlex.split(text)` do to their first argument what the method does.
                if summary.works_on_receiver()
                    && !call.args.is_empty()
                    && call.object.is_some()
                    && self.is_module(&call)
                {
                    let first = call.args.remove(0);
                    (call.receiver, call.object) = (first.value, first.written);
                }
                let value = self.effect(summary, &call, reached);
                given_label(value, summary.gives.as_deref())
            }
            (None, None) => self.carried(&call, None, reached),
        }
    }

    /// Whether the receiver is a library's class or module, and not an object that a call can change.
    fn is_module(&self, call: &Invocation) -> bool {
        call.object.is_none_or(|object| {
            self.resolver
                .natures(self.site(object))
                .iter()
                .all(|it| matches!(it, throughline_program::Nature::Library(_)))
        })
    }

    fn effect(&mut self, row: &Summary, call: &Invocation, reached: Classes) -> Value {
        match row.does {
            Effect::Carry => self.carried(call, Some(row), reached),
            Effect::Nothing => {
                self.call_back(call, &Value::default());
                self.library_result(call)
            }
            Effect::Ask if call.receiver.has_taint(&Taint::is_proven) || call.receiver.skeleton().is_some() => {
                self.carried(call, None, reached)
            }
            Effect::Ask => self.answered(call),
            Effect::Promise => self.promise(call),
            Effect::Locals => self.state.declared().fold(What::Map.into(), |map: Value, (variable, value)| {
                map.with_part(Key::Name(self.program[variable].name), value.clone(), &self.inputs)
            }),
            Effect::Throw => {
                self.throw();
                Value::default()
            }
            Effect::AnyPasses | Effect::NonePasses | Effect::AllPass => self.quantified(row, call),
            Effect::Validated => self.validated(&call.receiver),
            Effect::Error => Value::default().implying(Implied::given(Some(true))),
            Effect::Property if call.receiver.has_taint(&Taint::is_proven) => {
                self.collection_effect(&Summary { does: Effect::Get, ..Summary::default() }, call)
            }
            Effect::Property => {
                let key = self.value(call, &row.from, Pick::Position(0));
                let setting = key.constant().and_then(|key| self.resources.property(key));
                Value::text(&format!("{}{HOLE}", setting.unwrap_or_default()))
            }
            Effect::Fill => {
                let given = self.values(call, &row.from, &[Pick::From(0)]);
                let taints = given.iter().flat_map(Value::all_taints).collect::<Vec<_>>();
                let changed = self.change_operands(call, &row.into, |_, target| match &given[..] {
                    [one] if matches!(one.what, What::Instance(_)) && !row.into.0.is_empty() => {
                        one.clone().being(target.what.clone())
                    }
                    _ if taints.is_empty() => target,
                    _ => target.uncertain().tainted(taints.iter().copied()),
                });
                if row.into.0.is_empty() { changed } else { Value::default() }
            }
            Effect::Statement => self.call_statement(call).unwrap_or_else(|| self.carried(call, None, reached)),
            Effect::Render | Effect::RenderText | Effect::View => self.render(row, call),
            Effect::Same
            | Effect::Decode
            | Effect::Normalise
            | Effect::Host
            | Effect::Text
            | Effect::Append
            | Effect::Join
            | Effect::Format
            | Effect::Replace
            | Effect::ReplaceMatches
            | Effect::CharAt
            | Effect::Split
            | Effect::SplitLast
            | Effect::Tail => self.text_effect(row, call),
            _ => self.collection_effect(row, call),
        }
    }

    /// What a client, a cache or a service gives is not known, and is not what it was asked.
    pub(super) fn answered(&mut self, call: &Invocation) -> Value {
        let result = self.library_result(call).tainted([self.unknown(call.at).clearing(Classes::COMPUTED)]);
        self.call_back(call, &result.clone().being(What::Any));
        result
    }

    /// An object of the library's, set up as those that it was made from.
    pub(super) fn library_result(&self, call: &Invocation) -> Value {
        let declared =
            || call.object.filter(|_| !self.is_dynamic()).and_then(|it| self.library_types(it).into_iter().next());
        let owner = call
            .receiver
            .label()
            .or_else(declared)
            .filter(|owner| !["String", "string", "List"].contains(&owner.as_str()));
        let mut result = Value::from(owner.map_or(What::Any, |owner| What::Library(extended(owner, call.name))));
        for given in call.data() {
            result.edit().hardened |= given.hardened;
            result.edit().armed |= given.armed;
        }
        result
    }

    /// What a call gives where nothing more is known. `reached` are the flaws that it is a sink of.
    pub(super) fn carried(&mut self, call: &Invocation, row: Option<&Summary>, reached: Classes) -> Value {
        let given = match row.filter(|row| !row.from.0.is_empty()) {
            Some(row) => self.values(call, &row.from, &[]),
            None => call.data().cloned().collect(),
        };
        // What a query, a command, a file or a URL leads to is not the text that named it.
        let leads_elsewhere =
            !reached.is_empty() && reached.intersects(self.models.classes_where(|flaw| !flaw.passes_on));
        let taints = given.iter().filter(|_| !leads_elsewhere).flat_map(Value::all_taints);
        let taints = self.derived(taints, self.turn_of(call));
        let taints = taints.into_iter().map(|it| it.clearing(reached | self.natures.object | Classes::COMPUTED));
        let mut result = self.library_result(call).tainted(taints);
        let is_made_of_text = given.iter().any(|it| it.skeleton().is_some())
            && !leads_elsewhere
            && (call.receiver.skeleton().is_some() || self.is_module(call));
        if result.taints.is_empty() && !is_made_of_text {
            result = result.tainted([self.unknown(call.at).clearing(Classes::COMPUTED)]);
        }
        self.call_back(call, &result.clone().being(What::Any));
        result
    }

    /// How a call's result is named, so that a check of it counts for the same call made again.
    fn turn_of(&self, call: &Invocation) -> Turn {
        let is_advancing = ADVANCING.iter().any(|start| call.name.to_ascii_lowercase().starts_with(start));
        match &call.args[..] {
            _ if matches!(self.unit()[call.at].kind, ExprKind::Field { .. }) => Turn::Part(Key::Name(call.name)),
            [] if !is_advancing => Turn::Call(call.name, Name::default()),
            [only] if let Some(text) = only.value.constant() => Turn::Call(call.name, text.into()),
            _ => Turn::At(self.site(call.at)),
        }
    }

    /// The taints of something that is made from these, and is not the same text.
    pub(super) fn derived(&self, taints: impl Iterator<Item = Taint>, turn: Turn) -> Vec<Taint> {
        let derived = taints.filter(|taint| taint.origin != Origin::Carrier).map(|taint| {
            let input = self.inputs.derive(taint.input, turn);
            let cleared =
                (taint.cleared - Classes::NORMALISED - Classes::HOST) | self.state.checks.of(input, &self.inputs);
            Taint { input, cleared, ..taint }
        });
        derived.collect()
    }

    fn read_source(&mut self, source: &Source, call: &Invocation) -> Value {
        let (line, carrier) =
            (self.unit()[call.at].line, call.receiver.taints.iter().find(|it| it.origin == Origin::Carrier));
        let turn = if source.is == Provenance::Stored { Turn::At(self.site(call.at)) } else { self.turn_of(call) };
        let mut value = self.sourced(source.is, &source.harmless_for, turn, line);
        if let Some(carrier) = carrier {
            let input = self.inputs.derive(carrier.input, turn);
            let checked = self.state.checks.of(input, &self.inputs);
            value = value.mapped(&mut |taint| Taint { input, ..taint.clearing(checked) });
        }
        if !source.into.0.is_empty() {
            let filled = |_: &Self, target: Value| {
                Value::from(target.uncertain().what.clone()).tainted(value.taints.iter().copied())
            };
            let bound = self.change_operands(call, &source.into, filled);
            // A binder's error is checked by all but the careless.
            if source.is == Provenance::Request {
                let checks = self.constraints_of_fields(&bound);
                self.state.assume(Some(&checks), &self.inputs);
            }
            return Value::default();
        }
        if source.is == Provenance::Stored {
            value = self.library_result(call).tainted(value.taints.iter().copied());
        }
        self.call_back(call, &value.clone().being(What::Any));
        given_label(value, source.gives.as_deref())
    }

    pub(super) fn sourced(&mut self, provenance: Provenance, harmless_for: &Words, turn: Turn, line: u32) -> Value {
        let origin = match provenance {
            Provenance::Request => Origin::Request,
            Provenance::Stored => Origin::Stored,
            Provenance::Carrier => Origin::Carrier,
            Provenance::Unknown => Origin::Unknown,
            Provenance::Trusted => return Value::default(),
        };
        let taint = self.fresh(origin, turn, line);
        Value::default().tainted([taint.clearing(self.models.classes(harmless_for))])
    }
}

pub fn given_label(value: Value, label: Option<&str>) -> Value {
    label.map_or(value.clone(), |label| value.being(What::Library(label.into())))
}
