//! Which function a call runs.

use std::rc::Rc;

use throughline_core::files::is_test_file;
use throughline_program::{Nature, Sym};
use throughline_syntax::{DefId, DefKind, ExprId, ExprKind, Exprs, Family, Flags, Name};

use super::Run;
use super::invocation::{Argument, Invocation};
use super::types::label;
use crate::flow::domain::{Key, Origin, Place, State, Taint, Turn, Value, Variable, What};

/// A call that could run more methods than this runs the first ones.
const TARGET_LIMIT: usize = 12;

impl Run<'_> {
    fn arguments(&mut self, args: Exprs) -> Vec<Argument> {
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
                self.call_value(function, call)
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
                (Family::Java, _) => return self.call_value(call.receiver.clone(), call),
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

    /// The bodies that a call of `declared` may run.
    fn targets(&mut self, declared: &[Sym], call: &Invocation) -> Vec<Sym> {
        let program = self.program;
        let has_body = |sym: &Sym| program[*sym].kind.is_callable() && program[*sym].shape().body.is_some();
        let is_exact =
            call.object.is_some_and(|it| matches!(self.unit()[self.unit().without_casts(it)].kind, ExprKind::Super));
        let mut targets = declared.to_vec();
        for method in declared.iter().filter(|it| program[**it].kind == DefKind::Method && !is_exact) {
            targets.extend(self.overriders_of(*method).iter());
        }
        if let (What::Instance(class) | What::Class(class), false) = (&call.receiver.what, is_exact) {
            let members = self.resolver.members_of(*class, call.name).into_iter();
            let mut members = members.filter(|member| self.family() != Family::Java || targets.contains(member));
            if let Some(own) = members.next().filter(has_body) {
                return vec![own];
            }
        }
        if declared.is_empty() && self.is_dynamic() {
            targets = self.namesakes(call);
        }
        targets.retain(has_body);
        targets.truncate(TARGET_LIMIT);
        targets
    }

    fn overriders_of(&mut self, method: Sym) -> Rc<[Sym]> {
        let (resolver, program) = (&self.resolver, self.program);
        let find = || match program[method].is(Flags::STATIC | Flags::PRIVATE) {
            true => Rc::default(),
            false => {
                resolver.overriders(method).into_iter().filter(|it| !is_test_file(&program[it.file].path)).collect()
            }
        };
        self.overriders.entry(method).or_insert_with(find).clone()
    }

    /// Where nothing tells what a receiver is, the project's one method of that name, if the name is no common word.
    fn namesakes(&mut self, call: &Invocation) -> Vec<Sym> {
        let is_compound = call.name.chars().skip(1).any(|letter| letter == '_' || letter.is_uppercase());
        let is_unknown = call.receiver.what == What::Any && !call.receiver.has_taint(&Taint::is_proven);
        let has_data = call.args.iter().any(|argument| argument.value.has_taint(&|it| it.origin == Origin::Request));
        if !is_compound || !is_unknown || !has_data || !self.rows_for(call, false).is_empty() {
            return Vec::new();
        }
        let program = self.program;
        let methods = program.defined_as(call.name).filter(|sym| {
            program[*sym].kind.is_callable()
                && program.family(sym.file) == self.family()
                && !is_test_file(&program[sym.file].path)
        });
        Some(methods.take(3).collect::<Vec<_>>()).filter(|methods| methods.len() < 3).unwrap_or_default()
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

    pub(super) fn construct(&mut self, at: ExprId, class: ExprId, args: Exprs, body: Option<DefId>) -> Value {
        let (head, site) = (self.unit().head(class), self.site(at));
        if self.family() == Family::Go {
            return self.literal(at, args);
        }
        let name = self.unit()[head].name().unwrap_or_default();
        let call = Invocation { at, name, receiver: Value::default(), object: None, args: self.arguments(args) };
        if let Some(subclass) = body {
            return self.anonymous(self.file().sym(subclass));
        }
        let made = match (self.family(), self.resolver.natures(site).first()) {
            (Family::Java, Some(Nature::Instance(class))) => What::Class(*class).into(),
            (Family::Java, _) => What::Library(name).into(),
            _ => self.eval(head),
        };
        let result = match made.what {
            What::Function(constructor) => self.instantiate(constructor, call),
            _ => self.call_value(made, call),
        };
        self.typed(at, result)
    }

    /// A Go literal.
    fn literal(&mut self, at: ExprId, args: Exprs) -> Value {
        let unit = self.unit();
        let is_keyed = |entry: &ExprId| matches!(unit[*entry].kind, ExprKind::Keyword { .. } | ExprKind::Pair { .. });
        let what = match self.resolver.natures(self.site(at))[..] {
            [Nature::Instance(class)] => What::Instance(class),
            [Nature::Foreign(name)] => What::Library(label(Family::Go, &name)),
            [Nature::Sequence(_)] => return self.list_of(args),
            _ => What::Map,
        };
        match (unit[args].iter().all(is_keyed), &what) {
            (true, _) => self.map_of(args, what.into()),
            (false, What::Instance(class)) => {
                let values = self.arguments(args);
                self.with_fields(*class, what.clone().into(), &values)
            }
            (false, _) => self.list_of(args),
        }
    }

    fn instantiate(&mut self, class: Sym, call: Invocation) -> Value {
        let constructors = match self.program[class].kind.is_callable() {
            true => vec![class],
            false => self.resolver.constructors(class, self.site(call.at)),
        };
        let object = Value::from(What::Instance(class));
        match constructors.first().copied() {
            Some(written) if self.program[written].shape().body.is_some() => {
                let temporary = Variable::Undeclared("<new>".into());
                self.state.set(temporary, object.clone(), None);
                self.call_on(written, &Invocation { receiver: object, ..call }, Some(Place::from(temporary)));
                self.frame.places.clear();
                self.state.get(temporary).cloned().unwrap_or_default()
            }
            Some(implied) => {
                let names = self.program[implied]
                    .shape()
                    .parameters
                    .iter()
                    .map(|def| self.program[implied.file.sym(*def)].name);
                let fields = names.zip(&call.args);
                fields.fold(object, |object, (name, it)| {
                    object.with_part(Key::Name(name), it.value.clone(), &self.inputs)
                })
            }
            None => self.with_fields(class, object, &call.args),
        }
    }

    /// A record, a data class or a model, which takes its fields as arguments.
    fn with_fields(&mut self, class: Sym, mut object: Value, args: &[Argument]) -> Value {
        let unit = self.program.unit(class.file);
        let is_field =
            |def: &DefId| unit[*def].kind == DefKind::Field && !unit[*def].is(Flags::STATIC | Flags::ASSIGNED);
        let is_positional =
            self.resolver.library_bases(class).iter().all(|base| *base == "Object" || base.ends_with("Tuple"));
        let mut fields =
            unit.members(class.def).into_iter().filter(|(_, def)| is_field(def) && is_positional).map(|(name, _)| name);
        for argument in args {
            let name: Option<Name> = argument.keyword.or_else(|| fields.next().filter(|_| !argument.is_spread));
            object = match name {
                Some(name) => object.with_part(Key::Name(name), argument.value.clone(), &self.inputs),
                None => object.tainted(argument.value.all_taints()),
            };
        }
        object
    }
}
