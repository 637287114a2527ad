//! What a call gives.

use throughline_syntax::{DefKind, ExprId, ExprKind, Family, Flags};

use super::hierarchy::last_word;
use super::value::THIS;
use super::{Env, Found, Resolver, Value, Want};
use crate::model::{Site, Sym};

impl Resolver<'_> {
    pub(super) fn call_value(&self, call: Site, callee: Site) -> Value {
        let (family, unit) = (self.family(call.file), self.unit(call.file));
        let argument = |index: usize| unit.arguments(call.expr).get(index).map(|argument| call.file.site(*argument));
        if let ExprKind::Field { object, name } = unit[callee.expr].kind
            && matches!(name.as_str(), "bind" | "call" | "apply")
            && let function @ Value::Function(..) = self.value(call.file.site(object))
            && family == Family::Script
        {
            return if name == "bind" { function } else { self.result_of(family, &function, None) };
        }
        let function = self.value(callee);
        let name = match &function {
            Value::Library(name) => name.as_str(),
            Value::Class(class) if self.program.is_library(class.file) => self.program[*class].name.as_str(),
            _ => "",
        };
        match (family, name, argument(0)) {
            (Family::Go, "new" | "make", Some(ty)) => self.type_at(ty),
            (Family::Go, "append", Some(slice)) => self.value(slice),
            (Family::Python, "list" | "set" | "tuple" | "frozenset", Some(items)) => {
                Value::sequence(self.element(family, &self.value(items)))
            }
            (Family::Python, "type", Some(instance)) => self.class_of(&self.value(instance)),
            (Family::Python, ..) if let Some(result) = self.sqlalchemy_result(call, |it| self.value(it)) => result,
            (Family::Script, ..) if let Some(component) = self.defined_component(call) => Value::Component(component),
            _ => self.result_of(family, &function, Some(call)),
        }
    }

    /// With no `call`, nothing is known of the arguments.
    pub(crate) fn result_of(&self, family: Family, function: &Value, call: Option<Site>) -> Value {
        function.each(|function| match function {
            Value::Function(function, env) => {
                let function = call.map_or(*function, |call| self.fitting_signature(*function, call));
                let result = self.returned(function);
                let env = call
                    .filter(|_| self.is_open(&result))
                    .map_or(env.clone(), |call| self.call_env(function, env, call, None));
                // Python's `def copy(self: T) -> T`.
                let typed_receiver = self.program[function].shape().receiver.filter(|_| family == Family::Python);
                let mut env = env;
                if let (Some(receiver), Some(actual)) = (typed_receiver, env.receiver().cloned()) {
                    self.unify(family, &self.declared_type(function.file.sym(receiver)), &actual, &mut env);
                }
                let receiver = Some(self.holder(function))
                    .filter(|it| self.program[*it].kind.is_class())
                    .map(|it| (THIS, Value::instance(it)));
                self.substitute(&result, &self.closed(function, &env).with(receiver))
            }
            Value::Class(class) => self.constructed(*class, call),
            Value::Instance(class, _) if !self.program.is_library(class.file) && family != Family::Java => {
                let callable = match family {
                    Family::Go => self.underlying(function),
                    _ => self.value_of(&self.member(
                        family,
                        function,
                        if family == Family::Python { "__call__" } else { "()" }.into(),
                        Want::Value,
                    )),
                };
                if matches!(callable, Value::Function(..)) {
                    self.deeper(|| self.result_of(family, &callable, call))
                } else {
                    Value::Unknown
                }
            }
            Value::Intersection(parts) => parts
                .iter()
                .map(|part| self.deeper(|| self.result_of(family, part, call)))
                .find(Value::is_known)
                .unwrap_or_default(),
            Value::Foreign(name, parts) if last_word(name) == "Callable" && family == Family::Python => {
                parts.last().cloned().unwrap_or_default()
            }
            Value::Foreign(name, _) if *name == "type" => self.instance_of(function),
            Value::Library(name) if family == Family::Python && last_word(name).starts_with(char::is_uppercase) => {
                Value::foreign(name)
            }
            Value::Library(_) | Value::Foreign(..) if matches!(family, Family::Java | Family::Go) => {
                self.library_result(function, call)
            }
            _ => Value::Unknown,
        })
    }

    /// In a typed language, a library gives back one of the project's types only if it was given one.
    fn library_result(&self, function: &Value, call: Option<Site>) -> Value {
        let Some(call) = call else { return Value::Unknown };
        let ExprKind::Call { args, type_args, .. } = self.program[call].kind else { return Value::Unknown };
        let may_be_ours = |value: &Value| {
            value.contains(&|part| match part {
                Value::Instance(sym, _) | Value::Class(sym) => !self.program.is_library(sym.file),
                Value::Unknown | Value::Function(..) | Value::Parameter(_) => true,
                _ => false,
            })
        };
        // Go's methods have no type parameters of their own.
        let is_plain = self.family(call.file) == Family::Go && matches!(function, Value::Foreign(..));
        let mut arguments = self.unit(call.file)[args].iter().map(|argument| self.value(call.file.site(*argument)));
        let is_closed =
            type_args.is_empty() && !may_be_ours(function) && (is_plain || !arguments.any(|it| may_be_ours(&it)));
        if is_closed { Value::foreign("") } else { Value::Unknown }
    }

    pub(super) fn constructed(&self, class: Sym, call: Option<Site>) -> Value {
        let parameters = self.type_parameters(class);
        let (Some(call), false) = (call, parameters.is_empty()) else { return self.instantiate(class, Vec::new()) };
        let inferred = match self.constructor(class, Want::Call(call)) {
            Found::Def(constructor, env) => self.call_env(constructor, &env, call, None),
            _ => Env::default(),
        };
        self.instantiate(
            class,
            parameters.into_iter().map(|it| inferred.get(it).cloned().unwrap_or_default()).collect(),
        )
    }

    /// What `function` returns, in terms of its type parameters and its receiver.
    pub(super) fn returned(&self, function: Sym) -> Value {
        self.remember_value(&self.results, function, || {
            let (file, definition) = (function.file, &self.program[function]);
            let declared = self.declared_type(function);
            if declared.is_known() || definition.ty.is_some() && !self.is_dynamic(file) {
                return declared;
            }
            let returns = definition.shape().returns.iter().map(|returned| match self.unit(file)[*returned].kind {
                ExprKind::This if self.program[self.program.parent(function)].kind.is_class() => Value::Parameter(THIS),
                ExprKind::Name { binding: Some(def), .. }
                    if self.unit(file)[def].is(Flags::RECEIVER) && !definition.is(Flags::STATIC) =>
                {
                    Value::Parameter(THIS)
                }
                _ if definition.is(Flags::STATIC) && definition.shape().receiver.is_some() => {
                    as_receiver(&self.value(file.site(*returned)), self.program.parent(function))
                }
                _ => self.value(file.site(*returned)),
            });
            match Value::union(returns).or_else(|| Value::Unknown) {
                yielded if definition.is(Flags::GENERATOR) => Value::sequence(yielded),
                result if definition.is(Flags::ASYNC) && self.family(file) == Family::Script => self.promise(result),
                result => result,
            }
        })
    }

    pub(super) fn promise(&self, result: Value) -> Value {
        self.described_instance(Family::Script, "Promise".into(), vec![result])
    }

    pub(super) fn awaited(&self, value: &Value) -> Value {
        value.each(|value| match value {
            Value::Instance(class, _)
                if self.program.is_library(class.file) && self.program[*class].name.starts_with("Promise") =>
            {
                let of = |inner: &Value| self.deeper(|| self.awaited(inner));
                // As `Promise.all` gives them.
                match self.type_arguments(value).first().unwrap_or(&Value::Unknown) {
                    Value::Tuple(parts) => Value::Tuple(parts.iter().map(of).collect()),
                    Value::Sequence(element) => Value::sequence(of(element)),
                    inner => of(inner),
                }
            }
            other => other.clone(),
        })
    }

    /// Gives the type parameters of `function` that are still open their bounds.
    pub(super) fn closed(&self, function: Sym, env: &Env) -> Env {
        let own = self.program[function].shape().type_parameters.iter().map(|def| function.file.sym(*def));
        env.with(own.map(|parameter| (parameter, self.bound(parameter))))
    }

    /// The parameter that each argument of `call` goes to.
    pub fn parameters_for(&self, function: Sym, call: Site) -> Vec<(ExprId, Option<Sym>)> {
        let (unit, declaring) = (self.unit(call.file), self.unit(function.file));
        let parameters = &declaring[function.def].shape().parameters;
        let rest = parameters.iter().position(|def| declaring[*def].is(Flags::VARIADIC));
        let matched =
            unit.arguments(call.expr).iter().enumerate().map(|(index, argument)| match unit[*argument].kind {
                ExprKind::Keyword { name, value } => {
                    (value, parameters.iter().find(|def| declaring[**def].name == name))
                }
                ExprKind::Spread(_) => (*argument, None),
                _ => (*argument, parameters.get(rest.map_or(index, |rest| rest.min(index)))),
            });
        matched.map(|(argument, parameter)| (argument, parameter.map(|def| function.file.sym(*def)))).collect()
    }

    /// The type of one argument for `parameter`.
    pub(super) fn argument_type(&self, parameter: Sym) -> Value {
        match self.declared_type(parameter) {
            Value::Sequence(element) if self.program[parameter].is(Flags::VARIADIC) => (*element).clone(),
            whole => whole,
        }
    }

    /// `env` with what the call says of the type parameters. To type the argument `until`, only the
    /// arguments that cannot depend on it are used.
    pub(super) fn call_env(&self, function: Sym, env: &Env, call: Site, until: Option<ExprId>) -> Env {
        let (family, file, unit) = (self.family(call.file), call.file, self.unit(call.file));
        let mut env = match unit[call.expr].kind {
            ExprKind::Call { type_args, callee, .. } => {
                let indexed = if let ExprKind::Index { index, .. } = unit[callee].kind
                    && family == Family::Go
                {
                    Some(index)
                } else {
                    None
                };
                let written = unit[type_args].iter().copied().chain(indexed).map(|ty| self.type_at(file.site(ty)));
                env.with(self.type_parameters(function).into_iter().zip(written))
            }
            _ => env.clone(),
        };
        let is_closure =
            |argument: ExprId| matches!(unit[argument].kind, ExprKind::Function(_) | ExprKind::MethodRef { .. });
        let mut arguments = self.parameters_for(function, call);
        arguments.sort_by_key(|(argument, _)| is_closure(*argument));
        for (argument, parameter) in arguments {
            if Some(argument) == until {
                break;
            }
            let pattern = parameter.map_or(Value::Unknown, |parameter| self.argument_type(parameter));
            if self.is_open(&pattern) {
                let actual = match self.value(file.site(argument)) {
                    Value::Sequence(element)
                        if family == Family::Java
                            && parameter.is_some_and(|it| self.program[it].is(Flags::VARIADIC)) =>
                    {
                        (*element).clone()
                    }
                    actual => actual,
                };
                self.unify(family, &pattern, &actual, &mut env);
            }
        }
        // Java also infers from where the result goes.
        if family == Family::Java && self.type_parameters(function).iter().any(|it| env.get(*it).is_none()) {
            self.unify(family, &self.declared_type(function), &self.expected(call), &mut env);
        }
        env
    }

    /// Of a TypeScript or Python function's overload signatures, the first that takes the call's arguments.
    fn fitting_signature(&self, function: Sym, call: Site) -> Sym {
        let definition = &self.program[function];
        if !self.is_dynamic(function.file) || definition.is(Flags::ABSTRACT) || definition.kind == DefKind::Closure {
            return function;
        }
        let namesakes = self.declared(self.program.parent(function), definition.name).into_iter();
        let signatures: Vec<_> = namesakes
            .filter(|it| self.program[*it].is(Flags::ABSTRACT) && self.program[*it].kind.is_callable())
            .map(|it| (it, Env::default()))
            .collect();
        if signatures.is_empty() { function } else { self.overload(signatures, call).sym().unwrap_or(function) }
    }
}

/// What a class method makes of `cls` is of the class that it is called on.
fn as_receiver(value: &Value, class: Sym) -> Value {
    value.each(|value| match value {
        Value::Instance(own, env) if *own == class && env.0.is_empty() => Value::Parameter(THIS),
        Value::Instance(own, env) => {
            Value::Instance(*own, Env(env.0.iter().map(|(it, part)| (*it, as_receiver(part, class))).collect()))
        }
        Value::Sequence(element) => Value::sequence(as_receiver(element, class)),
        Value::Tuple(parts) => Value::Tuple(parts.iter().map(|it| as_receiver(it, class)).collect()),
        other => other.clone(),
    })
}
