//! Calling the project's own functions. A summary is made for one shape of arguments, in which each piece of outside
//! data is a numbered slot; so all callers that pass the same shape share it, and cost follows the program's size.

use std::rc::Rc;

use foldhash::HashMap;
use throughline_program::Sym;
use throughline_syntax::{DefKind, Family, Flags};

use super::Run;
use super::closures::receiver_key;
use super::invocation::Invocation;
use super::sinks::Sighting;
use crate::flow::domain::{Checks, HOLE, Input, Key, Origin, Place, State, Taint, Trail, Turn, Value, Variable, What};

const DEPTH_LIMIT: usize = 100;
/// How many shapes of one function keep their constants, then their data of unknown origin, then their parts.
const SHAPE_LIMITS: [usize; 3] = [12, 40, 120];
/// The same for a call that is given no outside data, where detail buys little.
const IDLE_SHAPE_LIMITS: [usize; 3] = [3, 4, 8];

/// The receiver and the parameters.
#[derive(PartialEq, Eq, Hash)]
struct Shape {
    function: Sym,
    values: Vec<Value>,
    checks: Checks,
}

struct Summary<'a> {
    /// None where it never returns.
    result: Option<Value>,
    result_place: Option<Place>,
    changed: Vec<(Variable, Value)>,
    checks: Checks,
    sightings: Vec<Sighting<'a>>,
}

#[derive(Default)]
pub struct Summaries<'a> {
    by_shape: HashMap<Shape, Rc<Summary<'a>>>,
    counts: HashMap<Sym, usize>,
}

impl Summaries<'_> {
    pub fn has(&self, function: Sym) -> bool {
        self.counts.contains_key(&function)
    }
}

/// The caller's data, by slot.
struct Slots {
    taints: Vec<Taint>,
    /// The line of the call, which is a step on the way into the callee.
    line: Option<u32>,
}

/// Less detail, so that more callers share a summary.
fn blurred(value: &Value, level: usize) -> Value {
    if value.implied.is_none() && (level == 0 && value.parts.is_empty()) {
        return value.clone();
    }
    let mut value =
        if level > 2 && !matches!(value.what, What::Function(_)) { value.flattened() } else { value.clone() };
    let data = value.edit();
    data.implied = None;
    data.parts.iter_mut().for_each(|(_, part)| *part = blurred(part, level));
    match &data.what {
        // How a text starts tells a query from anything else.
        What::Text(text) if level == 1 && !data.taints.is_empty() => {
            let start: String = text.trim_start().chars().take(12).take_while(|it| *it != HOLE).collect();
            data.what = What::Text(format!("{start}{HOLE}").into());
        }
        What::Null | What::Bool(_) | What::Int(_) | What::Text(_) if level > 0 => data.what = What::Any,
        _ => {}
    }
    if level > 1 {
        data.taints.retain(|taint| taint.origin != Origin::Unknown);
        if matches!(data.what, What::Instance(_)) && level > 2 {
            data.what = What::Any;
        }
        if data.taints.is_empty() && !matches!(data.what, What::List(_)) {
            data.parts.retain(|(_, part)| *part != Value::default());
        }
    }
    value
}

impl<'a> Run<'a> {
    pub(super) fn call_function(&mut self, function: Sym, call: &Invocation) -> Value {
        let is_implicit = self.family() == Family::Java && !matches!(call.receiver.what, What::Function(_));
        let receiver =
            call.object.map_or(is_implicit.then(|| Variable::RECEIVER.into()), |object| self.place_of(object));
        self.call_on(function, call, receiver)
    }

    /// Recursion is followed once round.
    pub(super) fn may_run(&self, function: Sym) -> bool {
        let rounds = self.stack.iter().filter(|running| **running == function).count();
        rounds < 2 && !self.copies.has(function.file) && self.stack.len() <= DEPTH_LIMIT && !self.is_exhausted()
    }

    /// A function that is not run gives what it was given.
    pub(super) fn call_on(&mut self, function: Sym, call: &Invocation, receiver: Option<Place>) -> Value {
        self.calls.insert((function, self.frame.function));
        if !self.may_run(function) {
            self.is_cut |= self.stack.len() > DEPTH_LIMIT && call.data().any(|it| it.has_taint(&Taint::is_proven));
            return Value::default().tainted(call.args.iter().flat_map(|argument| argument.value.all_taints()));
        }
        let (mut values, mut places) = self.bound(function, call);
        places[0] = receiver;
        if self.program[function].is(Flags::STATIC) && self.family() == Family::Java {
            (values[0], places[0]) = (Value::default(), None);
        }
        self.advise(function, call, &mut values);
        let (result, place) = self.summarised(function, values, &places, Some(self.unit()[call.at].line));
        self.frame.places.extend(place.map(|place| (call.at, place)));
        // Two calls of a function that reads from outside read two things.
        let (inputs, site) = (&self.inputs, self.site(call.at));
        result.mapped(&mut |taint| match inputs.source_of(taint.input) {
            Some((_, Turn::At(read)))
                if read != site
                    && taint.origin != Origin::Carrier
                    && !call.data().any(|it| it.has_taint(&|given| given.input == taint.input)) =>
            {
                Taint { input: inputs.derive(taint.input, Turn::At(site)), ..taint }
            }
            _ => taint,
        })
    }

    /// Gives the result, and the place that it is a part of.
    pub(super) fn summarised(
        &mut self,
        function: Sym,
        values: Vec<Value>,
        places: &[Option<Place>],
        line: Option<u32>,
    ) -> (Value, Option<Place>) {
        self.inputs.spend(values.iter().map(Value::weight).sum());
        let count = self.summaries.counts.get(&function).copied().unwrap_or(0);
        let (mut shape, mut slots) = self.shaped(function, &values, 0, line);
        let is_idle = slots.taints.iter().all(|taint| taint.origin == Origin::Unknown);
        for (level, limit) in (1..).zip(if is_idle { IDLE_SHAPE_LIMITS } else { SHAPE_LIMITS }) {
            if count >= limit && !self.summaries.by_shape.contains_key(&shape) {
                (shape, slots) = self.shaped(function, &values, level, line);
            }
        }
        let summary = self.summaries.by_shape.get(&shape).cloned().unwrap_or_else(|| {
            *self.summaries.counts.entry(function).or_default() += 1;
            let summary = Rc::new(self.summarise(&shape));
            self.summaries.by_shape.insert(shape, summary.clone());
            summary
        });
        for sighting in &summary.sightings {
            let taint = self.restored(sighting.taint, &slots);
            self.adopt(Sighting { taint, ..*sighting }, function, &values, line);
        }
        let Some(result) = &summary.result else {
            self.state = State::dead();
            return (Value::default(), None);
        };
        for (variable, value) in &summary.changed {
            let value = self.restored_value(value, &slots);
            match (*variable, places) {
                (Variable::Argument(index), _) if let Some(Some(place)) = places.get(usize::from(index)) => {
                    self.change(place, &value)
                }
                (Variable::Declared(_), _) if self.state.get(*variable).is_some() => {
                    self.change(&(*variable).into(), &value)
                }
                _ => {}
            }
        }
        self.state.assume(Some(&self.restored_checks(&summary.checks, &slots)), &self.inputs);
        let place = summary.result_place.as_ref().and_then(|inner| match inner.variable {
            Variable::Argument(index) => Some(places.get(usize::from(index))?.clone()?.then(&inner.path)),
            _ => None,
        });
        (self.restored_value(result, &slots), place)
    }

    fn shaped(&self, function: Sym, values: &[Value], level: usize, line: Option<u32>) -> (Shape, Slots) {
        let mut taints = Vec::<Taint>::new();
        let slot_input = |slot: usize| self.inputs.derive(Input::OUTSIDE, Turn::Slot(slot as u16));
        let mut numbered = |taint: Taint| {
            let slot = taints.iter().position(|known| known.input == taint.input).unwrap_or_else(|| {
                taints.push(taint);
                taints.len() - 1
            });
            Taint { input: slot_input(slot), trail: Trail::default(), ..taint }
        };
        let values = values.iter().map(|value| blurred(value, level).mapped(&mut numbered)).collect();
        // What was checked of an argument's parts, which the callee may yet read.
        let mut checks = Checks::default();
        for (checked, classes) in self.state.checks.iter().filter(|_| level < 3) {
            for (slot, taint) in taints.iter().enumerate() {
                if self.inputs.lineage(checked).skip(1).any(|whole| whole == taint.input) {
                    checks.add(self.inputs.moved(checked, Some(taint.input), slot_input(slot)), classes);
                }
            }
        }
        (Shape { function, values, checks }, Slots { taints, line })
    }

    fn summarise(&mut self, shape: &Shape) -> Summary<'a> {
        let (function, definition) = (shape.function, &self.program[shape.function]);
        let declared = |def| Variable::Declared(function.file.sym(def));
        let is_closure = matches!(shape.values[0].what, What::Function(_));
        let captured = shape.values[0].parts.iter().filter_map(|(key, value)| match key {
            Key::Captured(def) if is_closure => Some((declared(*def), value)),
            _ => None,
        });
        let captured: Vec<_> = captured.collect();
        self.stack.push(function);
        let ((), frame) = self.apart(function, |run| {
            run.state.checks = shape.checks.clone();
            let this = if is_closure {
                shape.values[0].part(receiver_key()).cloned().unwrap_or_default()
            } else {
                shape.values[0].clone()
            };
            run.state.set(Variable::RECEIVER, this.clone(), None);
            if let Some(receiver) = definition.shape().receiver {
                run.state.set(declared(receiver), this, Some(Variable::RECEIVER.into()));
            }
            captured.iter().for_each(|(variable, value)| run.state.set(*variable, (*value).clone(), None));
            for ((index, def), given) in (1..).zip(&definition.shape().parameters).zip(&shape.values[1..]) {
                let default = run.unit()[*def].value.filter(|_| given.what == What::Null);
                let value = default.map_or_else(|| given.clone(), |default| run.eval(default));
                run.state.set(Variable::Argument(index), value.clone(), None);
                run.state.set(declared(*def), value.clone(), Some(Variable::Argument(index).into()));
                // TypeScript's `constructor(private name)` and a record's compact constructor assign it unwritten.
                let name = run.unit()[*def].name;
                let is_field = |def: throughline_syntax::DefId| {
                    run.unit()[def].kind == DefKind::Field
                        && (run.unit()[def].line == run.unit()[function.def].line || run.family() == Family::Script)
                };
                if definition.kind == DefKind::Constructor
                    && run.unit().members_named(definition.parent, name).any(is_field)
                {
                    run.change(&Place::from(Variable::RECEIVER).then(&[Key::Name(name)]), &value);
                }
            }
            for result in run.result_variables() {
                let is_error =
                    run.program[result].ty.and_then(|ty| run.unit()[ty].name()).is_some_and(|it| it == "error");
                let zero = if is_error { What::Null.into() } else { run.zero_of(result) };
                run.state.set(Variable::Declared(result), zero, None);
            }
            definition.shape().body.into_iter().for_each(|body| run.block(body));
            run.give_back(None);
        });
        self.stack.pop();
        let arguments =
            frame.changed.iter().filter(|index| !is_closure || **index > 0).map(|index| Variable::Argument(*index));
        let outer = captured
            .iter()
            .filter(|(variable, given)| frame.exit.get(*variable) != Some(*given))
            .map(|(variable, _)| *variable);
        let changed = arguments.chain(outer).filter_map(|variable| Some((variable, frame.exit.get(variable)?.clone())));
        Summary {
            changed: changed.collect(),
            result: match definition.is(Flags::GENERATOR) {
                true => Some(
                    frame
                        .yielded
                        .into_iter()
                        .fold(What::List(None).into(), |all: Value, it| all.pushed(it, &self.inputs)),
                ),
                false => frame.result,
            },
            result_place: frame.result_place,
            checks: frame.exit.checks,
            sightings: frame.sightings.into_vec(),
        }
    }

    fn restored(&mut self, taint: Taint, slots: &Slots) -> Taint {
        let Some(given) = self.inputs.slot_of(taint.input).and_then(|slot| slots.taints.get(slot)) else {
            return taint;
        };
        let entered = match slots.line.filter(|_| taint.origin != Origin::Unknown) {
            // Data starts where it is read from the request, wherever the request came from.
            _ if given.origin == Origin::Carrier => Trail::default(),
            Some(line) => self.trails.step(given.trail, self.file(), line),
            None => given.trail,
        };
        Taint {
            input: self.inputs.moved(taint.input, None, given.input),
            trail: self.trails.chain(entered, taint.trail),
            ..taint
        }
    }

    fn restored_checks(&self, checks: &Checks, slots: &Slots) -> Checks {
        let mut restored = Checks::default();
        for (input, classes) in checks.iter() {
            let given = self.inputs.slot_of(input).and_then(|slot| slots.taints.get(slot));
            self.add_check(
                &mut restored,
                given.map_or(input, |given| self.inputs.moved(input, None, given.input)),
                classes,
            );
        }
        restored
    }

    fn restored_value(&mut self, value: &Value, slots: &Slots) -> Value {
        if value.taints.is_empty() && value.parts.is_empty() && value.implied.is_none() {
            return value.clone();
        }
        let mut restored = value.clone();
        let data = restored.edit();
        let taints: Vec<_> =
            std::mem::take(&mut data.taints).into_iter().map(|taint| self.restored(taint, slots)).collect();
        data.parts.iter_mut().for_each(|(_, part)| *part = self.restored_value(part, slots));
        data.implied =
            data.implied.take().map(|implied| implied.mapped(|checks| self.restored_checks(checks, slots)).into());
        restored.tainted(taints)
    }
}
