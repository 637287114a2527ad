//! Which function a call runs.

use throughline_program::Sym;
use throughline_syntax::{DefKind, ExprId, ExprKind, Exprs, Family, Flags};

use super::Run;
use super::invocation::{Argument, Invocation};
use crate::flow::domain::{Key, Origin, State, Turn, Value, Variable, What};

impl Run<'_> {
    pub(super) fn arguments(&mut self, args: Exprs) -> Vec<Argument> {
        let unit = self.unit();
        let argument = |expr: &ExprId| Argument {
            value: self.eval(*expr),
            written: Some(*expr),
            keyword: if let ExprKind::Keyword { name, .. } = unit[*expr].kind { Some(name) } else { None },
            is_spread: matches!(unit[*expr].kind, ExprKind::Spread(_)),
        };
        unit[args].iter().map(argument).collect()
    }

    pub(super) fn call(&mut self, at: ExprId, callee: ExprId, args: Exprs) -> Value {
        let (unit, callee) = (self.unit(), self.unit().without_casts(callee));
        self.frame.places.remove(&at);
        let name = unit[callee].name().unwrap_or_default();
        let result = match unit[callee].kind {
            ExprKind::Field { object, .. } => {
                let receiver = self.eval(object);
                let call = Invocation { at, name, receiver, object: Some(object), args: self.arguments(args) };
                self.call_member(callee, call)
            }
            ExprKind::This | ExprKind::Super | ExprKind::Name { .. } if self.family() == Family::Java => {
                let receiver = self.state.get(Variable::RECEIVER).cloned().unwrap_or_default();
                let call = Invocation { at, name, receiver, object: None, args: self.arguments(args) };
                self.call_member(callee, call)
            }
            ExprKind::Super => {
                let call = Invocation {
                    at,
                    name,
                    receiver: self.eval(callee),
                    object: Some(callee),
                    args: self.arguments(args),
                };
                self.call_member(callee, call)
            }
            _ => {
                let function = self.eval(callee);
                let call =
                    Invocation { at, name, receiver: Value::default(), object: None, args: self.arguments(args) };
                // `next()` goes on with what has been checked so far, and `next(error)` does not go on.
                let is_error = name == "next" && !call.args.is_empty();
                let given = call.argument(0).cloned().unwrap_or_else(|| self.conditioned(What::Bool(true).into()));
                let given = if is_error { What::Null.into() } else { given };
                if self.settle(&function, callee, &given) { Value::default() } else { self.call_value(function, call) }
            }
        };
        self.typed(at, result)
    }

    pub(super) fn call_value(&mut self, function: Value, call: Invocation) -> Value {
        match function.what {
            What::Function(sym) if self.program[sym].shape().body.is_some() => {
                self.call_own(&[sym], Invocation { receiver: function, object: None, ..call })
            }
            What::Class(class) if self.family() == Family::Go => match call.argument(0) {
                Some(converted) => converted.clone(),
                None => What::Instance(class).into(),
            },
            What::Class(class) => self.instantiate(class, call),
            What::Library(label) => {
                let (owner, name) = label.rsplit_once('.').unwrap_or(("builtins", &label));
                let receiver = function.clone().being(What::Library(owner.into()));
                self.call_library(&Invocation { name: name.into(), receiver, object: None, ..call })
            }
            _ => {
                self.call_library(&Invocation { receiver: function.flattened().being(What::Any), object: None, ..call })
            }
        }
    }

    fn call_member(&mut self, callee: ExprId, mut call: Invocation) -> Value {
        if let Some(held) =
            call.receiver.part(Key::Name(call.name)).filter(|held| matches!(held.what, What::Function(_)))
        {
            let is_method = matches!(held.what, What::Function(sym) if !self.program[sym].is(Flags::ARROW));
            let key = super::closures::receiver_key();
            let held =
                if is_method { held.clone().with_part(key, call.receiver.clone(), &self.inputs) } else { held.clone() };
            return self.call_value(held, call);
        }
        if let What::Function(_) = call.receiver.what {
            match (self.family(), call.name.as_str()) {
                (Family::Script, "bind") => return call.receiver,
                (Family::Script, "call" | "apply") if !call.args.is_empty() => {
                    call.args.remove(0);
                    call.args.iter_mut().for_each(|argument| argument.is_spread |= call.name == "apply");
                    return self.call_value(call.receiver.clone(), call);
                }
                // A Celery task runs elsewhere, on the same arguments.
                (Family::Java, _) | (Family::Python, "delay") => {
                    return self.call_value(call.receiver.clone(), call);
                }
                _ => {}
            }
        }
        let declared = self.resolver.definitions(self.site(callee));
        if let Some(result) = self.call_mapper(&declared, &call) {
            return result;
        }
        let targets = self.targets(&declared, &call);
        if !targets.is_empty() {
            return self.call_own(&targets, call);
        }
        match declared.first().map(|sym| self.program[*sym].kind) {
            Some(DefKind::Method) => self.call_unwritten(declared[0], &call),
            Some(_) if self.family() != Family::Java => match self.resolved(callee) {
                Some(held) if held.what != What::Any => self.call_value(held, call),
                _ => self.call_library(&call),
            },
            None if self.family() == Family::Java && call.object.is_none() => match self.resolved(callee) {
                Some(imported) => self.call_value(imported, call),
                None => self.call_library(&call),
            },
            _ => self.call_library(&call),
        }
    }

    fn call_own(&mut self, targets: &[Sym], call: Invocation) -> Value {
        if let Some(described) = self.call_described(targets[0], &call) {
            return described;
        }
        if let [only] = targets {
            return self.call_function(*only, &call);
        }
        let (before, mut after, mut results) = (self.state.clone(), State::dead(), Vec::new());
        for target in targets {
            self.state = before.clone();
            let result = self.call_function(*target, &call);
            results.extend((!self.state.is_dead).then_some(result));
            after.join(std::mem::take(&mut self.state), &self.inputs);
        }
        self.state = after;
        self.either(results).unwrap_or_default()
    }

    /// A method that Lombok, a record or a framework supplies.
    fn call_unwritten(&mut self, method: Sym, call: &Invocation) -> Value {
        let (definition, holder) = (&self.program[method], self.program.parent(method));
        let Some(field) = definition.shape().stands_for.map(|def| method.file.sym(def)) else {
            return match definition.is(Flags::IMPLIED) {
                true => call.receiver.clone().being(What::Any),
                false if self.is_repository(holder) => self.stored(call),
                false => self.call_library(call),
            };
        };
        let key = Key::Name(self.program[field].name);
        let place = call.object.map_or(Some(Variable::RECEIVER.into()), |object| self.place_of(object));
        let Some(given) = call.argument(0) else {
            self.frame.places.extend(place.map(|place| (call.at, place.then(&[key]))));
            let is_known = call.receiver.part(key).is_some() || !call.receiver.taints.is_empty();
            return if is_known { self.read(&call.receiver, key) } else { self.standing(field) };
        };
        let given = self.passing(self.declared_as(field, given.clone()), self.unit()[call.at].line);
        let changed = call.receiver.clone().with_part(key, given, &self.inputs);
        if let Some(place) = place {
            self.change(&place, &changed);
            self.frame.places.insert(call.at, place);
        }
        changed
    }

    fn is_repository(&self, interface: Sym) -> bool {
        let mut names = self.resolver.library_bases(interface).into_iter().chain([self.program[interface].name]);
        names.any(|name| ["Repository", "Dao", "DAO", "BaseMapper"].iter().any(|end| name.ends_with(end)))
    }

    pub(super) fn stored(&mut self, call: &Invocation) -> Value {
        Value::default().tainted([self.fresh(Origin::Stored, Turn::At(self.site(call.at)), self.unit()[call.at].line)])
    }
}
