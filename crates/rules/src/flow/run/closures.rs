//! Functions as values: what they close over, and running them for a library.

use std::rc::Rc;

use foldhash::HashMap;
use throughline_program::Sym;
use throughline_syntax::{DefId, DefKind, ExprKind, Family, Flags, Unit};

use super::Run;
use super::invocation::{Argument, Invocation};
use crate::flow::domain::{Key, Origin, Value, Variable, What};

/// A captured value with no more parts than this is kept even where it holds no outside data.
const LIGHT: usize = 4;

/// Under this key a function holds the object that it was taken from.
pub fn receiver_key() -> Key {
    Key::Name("<this>".into())
}

/// For each function, the variables of functions around it that it uses, itself or through another local function.
fn captures(unit: &Unit) -> HashMap<DefId, Vec<DefId>> {
    let (mut captured, mut through) = (HashMap::<DefId, Vec<DefId>>::default(), Vec::new());
    for (_, expr) in unit.exprs() {
        let ExprKind::Name { binding: Some(def), .. } = expr.kind else { continue };
        let Some(home) = unit.function_around(unit[def].parent) else { continue };
        let users = unit.ancestors(expr.owner).take_while(|user| *user != home);
        for user in users.filter(|user| unit[*user].kind.is_callable() || unit[*user].kind.is_class()) {
            match unit[def].kind {
                DefKind::Variable | DefKind::Constant | DefKind::Parameter => {
                    captured.entry(user).or_default().push(def)
                }
                kind if kind.is_callable() => through.push((user, def)),
                _ => {}
            }
        }
    }
    let tidy = |defs: &mut Vec<DefId>| {
        defs.sort_unstable();
        defs.dedup();
    };
    through.sort_unstable();
    through.dedup();
    for (user, used) in through.iter().chain(&through) {
        let more = captured.get(used).cloned().unwrap_or_default();
        let own = captured.entry(*user).or_default();
        own.extend(more);
        tidy(own);
    }
    captured.values_mut().for_each(tidy);
    captured
}

impl Run<'_> {
    pub(super) fn closure(&mut self, function: Sym) -> Value {
        let value = self.closing_over(function, What::Function(function).into());
        let takes_this = self.program[function].is(Flags::ARROW) || self.family() == Family::Java;
        match self.state.get(Variable::RECEIVER).filter(|_| takes_this && function.file == self.file()) {
            Some(this) => value.with_part(receiver_key(), this.clone(), &self.inputs),
            None => value,
        }
    }

    fn closing_over(&mut self, holder: Sym, mut value: Value) -> Value {
        let unit = self.program.unit(holder.file);
        if holder.file != self.file() || unit.function_around(unit[holder.def].parent).is_none() {
            return value;
        }
        let all = self.captures.entry(holder.file).or_insert_with(|| Rc::new(captures(unit))).clone();
        for def in all.get(&holder.def).into_iter().flatten() {
            // What a module's helpers hold is found again from their declarations, and would only swell every shape.
            let is_needed = |held: &&Value| {
                unit[*def].kind == DefKind::Parameter
                    || held.weight() <= LIGHT
                    || held.has_taint(&|it| it.origin != Origin::Unknown)
            };
            if let Some(held) = self.state.get(Variable::Declared(holder.file.sym(*def))).filter(is_needed) {
                value = value.with_part(Key::Captured(*def), held.clone(), &self.inputs);
            }
        }
        value
    }

    /// An anonymous Java class. Whoever is given it may call any of its methods.
    pub(super) fn anonymous(&mut self, class: Sym) -> Value {
        let members = self.unit().members(class.def).into_iter();
        let methods: Vec<_> = members.filter(|(_, def)| self.unit()[*def].kind == DefKind::Method).collect();
        let mut object = Value::from(What::Instance(class));
        // As in `new HashMap<>() {{ put(…); }}`.
        let (unit, index) = (self.unit(), self.index());
        let initialisers = index.children(class.def).filter(|def| unit[*def].kind == DefKind::Initializer);
        for body in initialisers.filter_map(|def| unit[def].shape().body) {
            let (held, outer) = (Variable::RECEIVER, self.state.get(Variable::RECEIVER).cloned().unwrap_or_default());
            self.state.set(held, object.clone(), None);
            self.block(body);
            object = self.state.get(held).cloned().unwrap_or(object);
            self.state.set(held, outer, None);
        }
        for (name, def) in methods {
            let method = self.closure(class.file.sym(def));
            object = object.with_part(Key::Name(name), method, &self.inputs);
        }
        object
    }

    /// Runs the functions that a library was given, each on `given`, and gives what they return.
    pub(super) fn call_back(&mut self, call: &Invocation, given: &Value) -> Option<Value> {
        let mut results = Vec::new();
        for argument in &call.args {
            argument.written.map(|written| self.settle(&argument.value, written, given));
        }
        let is_anonymous =
            |value: &Value| matches!(value.what, What::Instance(class) if self.program[class].name.is_empty());
        let functions = call.args.iter().flat_map(|argument| {
            match argument.value.what == What::Map || is_anonymous(&argument.value) {
                true => argument.value.parts.iter().map(|(_, part)| part).collect(),
                false => vec![&argument.value],
            }
        });
        let functions: Vec<_> = functions.cloned().collect();
        for function in functions {
            let What::Function(sym) = function.what else { continue };
            let definition = &self.program[sym];
            // A route's handler is run as an entry, and a function of a module as a root.
            let is_idle =
                self.handlers.contains_key(&sym) || self.unit().function_around(self.frame.function.def).is_none();
            if definition.shape().body.is_none()
                || is_idle
                    && !definition.shape().parameters.is_empty()
                    && !given.has_taint(&|it| it.origin >= Origin::Stored)
            {
                continue;
            }
            let argument = |def: &DefId| {
                let parameter = sym.file.sym(*def);
                let is_no_data =
                    matches!(self.program[parameter].name.as_str(), "err" | "error" | "i" | "idx" | "index");
                let value = self
                    .conventional(parameter)
                    .unwrap_or_else(|| if is_no_data { Value::default() } else { given.clone() });
                Argument::new(value, None)
            };
            let args = definition.shape().parameters.iter().map(argument).collect();
            let before = self.state.clone();
            let result =
                self.call_function(sym, &Invocation { receiver: function, object: None, args, ..call.clone() });
            results.extend((!self.state.is_dead).then_some(result));
            self.state.join(before, &self.inputs);
        }
        self.frame.places.remove(&call.at);
        self.either(results)
    }
}
