//! What a definition is worth: above all a variable or a parameter that has no declared type.

use std::rc::Rc;

use throughline_syntax::{Assignment, DefKind, ExprId, ExprKind, Family, Flags};

use super::value::THIS;
use super::{Env, Resolver, Value};
use crate::model::{Site, Sym, WHOLE_MODULE};

/// A parameter is inferred from its callers only for a function that is mentioned in at most this many files,
const INFERENCE_FILES: usize = 60;
/// and only through this many functions in a row.
const INFERENCE_DEPTH: u32 = 2;
/// A variable that is assigned more often than this is taken to hold any of its values everywhere.
const ORDERED_ASSIGNMENTS_LIMIT: usize = 500;

impl Resolver<'_> {
    /// The value of `sym` on the receiver that `env` describes.
    pub(super) fn member_value(&self, sym: Sym, env: &Env) -> Value {
        let definition = &self.program[sym];
        match definition.kind {
            DefKind::Method if definition.is(Flags::GETTER) => {
                self.result_of(self.family(sym.file), &Value::Function(sym, env.clone()), None)
            }
            kind if kind.is_callable() => Value::Function(sym, self.with_receiver_parameters(sym, env)),
            _ => match self.symbol_value(sym) {
                // A descriptor, such as a Django manager, takes its type from the class that holds it.
                Value::Instance(class, own)
                    if self.family(sym.file) == Family::Python
                        && self
                            .ancestry(class)
                            .iter()
                            .any(|base| base.contains(&|it| *it == Value::Parameter(THIS))) =>
                {
                    Value::Instance(class, own.with(env.receiver().map(|holder| (THIS, holder.clone()))))
                }
                value => self.substitute(&value, env),
            },
        }
    }

    /// A Go method names its type's parameters afresh.
    fn with_receiver_parameters(&self, method: Sym, env: &Env) -> Env {
        if self.family(method.file) != Family::Go || self.program[method].shape().receiver.is_none() {
            return env.clone();
        }
        let arguments = env.0.iter().filter(|(parameter, _)| *parameter != THIS).map(|(_, value)| value.clone());
        env.with(self.type_parameters(method).into_iter().zip(arguments))
    }

    pub(crate) fn symbol_value(&self, sym: Sym) -> Value {
        self.remember_value(&self.symbols, sym, || {
            let (file, definition) = (sym.file, &self.program[sym]);
            match definition.kind {
                DefKind::Module => Value::Component(sym),
                DefKind::Namespace | DefKind::Object => Value::Object(sym),
                DefKind::TypeAlias => self.class_of(&self.declared_type(sym)),
                DefKind::EnumMember if self.is_dynamic(file) => Value::instance(self.program.parent(sym)),
                kind if kind.is_class() => Value::Class(sym),
                kind if kind.is_callable() => Value::Function(sym, Env::default()),
                _ if definition.is(Flags::RECEIVER) => {
                    let method = self.program.parent(sym);
                    let class = self.program.parent(method);
                    if self.program[method].is(Flags::STATIC) { Value::Class(class) } else { Value::instance(class) }
                }
                _ => {
                    let value = self.variable_value(sym);
                    let has_members = self.is_dynamic(file) && !self.unit(file).members(sym.def).is_empty();
                    if has_members { Value::Intersection([Value::Object(sym), value].into()) } else { value }
                }
            }
        })
    }

    fn variable_value(&self, sym: Sym) -> Value {
        let (file, unit, definition) = (sym.file, self.unit(sym.file), &self.program[sym]);
        let declared = self.declared_type(sym);
        if declared.is_known() || definition.ty.is_some() && !self.is_dynamic(file) {
            return self.with_template_ref(sym, declared);
        }
        if self.family(file) == Family::Python
            && definition.kind == DefKind::Field
            && self.is_python_enum(self.program.parent(sym))
        {
            return Value::instance(self.program.parent(sym));
        }
        let is_reassigned = self.is_dynamic(file) || definition.value.is_none();
        let assigned =
            unit.assignments_to(sym.def).iter().filter(|_| is_reassigned).map(|it| self.value(file.site(it.value)));
        self.with_template_ref(
            sym,
            Value::union(self.initial_value(sym).into_iter().chain(assigned)).or_else(|| Value::Unknown),
        )
    }

    fn is_python_enum(&self, class: Sym) -> bool {
        self.ancestry(class).iter().any(|base| matches!(base, Value::Foreign(name, _) if name.starts_with("enum.")))
    }

    fn initial_value(&self, sym: Sym) -> Option<Value> {
        let written = self.program[sym].value.map(|value| self.value(sym.file.site(value)));
        match self.program[sym].kind {
            DefKind::Parameter => Some(Value::union(written.into_iter().chain([self.passed(sym)]))),
            _ => written,
        }
    }

    /// What an untyped local holds at `site`, going by the assignments in front of it.
    pub(super) fn assigned_before(&self, site: Site, variable: Sym) -> Option<Value> {
        let (file, unit) = (site.file, self.unit(site.file));
        let assignments = unit.assignments_to(variable.def);
        let function = |expr: ExprId| unit.function_around(unit[expr].owner);
        let is_straight = || {
            let here = function(site.expr);
            here == unit.function_around(self.program[variable].parent)
                && assignments.iter().all(|it| function(it.at) == here)
        };
        if !(1..=ORDERED_ASSIGNMENTS_LIMIT).contains(&assignments.len())
            || !self.is_dynamic(file)
            || !self.program[variable].kind.is_variable()
            || !is_straight()
        {
            return None;
        }
        let earlier = &assignments[..assignments.partition_point(|it| it.at < site.expr)];
        let certain = earlier.iter().rposition(|it| site.expr < it.until);
        // An assignment narrows a declared type, and in TypeScript only a union.
        let declared = self.declared_type(variable);
        if declared.is_known() {
            let narrows = self.family(file) == Family::Python || matches!(declared, Value::Union(_));
            let last = earlier.last().filter(|_| narrows && certain == Some(earlier.len() - 1))?;
            return Some(self.value(file.site(last.value))).filter(|value| matches!(value, Value::Instance(..)));
        }
        let initial = if certain.is_none() { self.initial_value(variable) } else { None };
        let is_repeated =
            |it: &&Assignment| it.since <= site.expr && certain.is_none_or(|last| earlier[last].at < it.since);
        let from_last_round = assignments[earlier.len()..].iter().filter(is_repeated);
        let assigned =
            earlier[certain.unwrap_or(0)..].iter().chain(from_last_round).map(|it| self.value(file.site(it.value)));

        Some(Value::union(initial.into_iter().chain(assigned))).filter(|value| *value != Value::Null)
    }

    /// What an untyped parameter is given: by the place of its lambda, or by the calls of its function.
    fn passed(&self, parameter: Sym) -> Value {
        let function = self.program.parent(parameter);
        let Some(position) = self.program[function].shape().parameters.iter().position(|def| *def == parameter.def)
        else {
            return Value::Unknown;
        };
        let expected =
            self.expected_signature(function).and_then(|(parameters, _)| parameters.into_iter().nth(position));
        expected.unwrap_or_default().or_else(|| {
            if !self.is_dynamic(function.file)
                || self.program[parameter].is(Flags::VARIADIC | Flags::KEYWORDS)
                || self.inferring.get() >= INFERENCE_DEPTH
            {
                return Value::Unknown;
            }
            self.inferring.set(self.inferring.get() + 1);
            let calls = self.call_sites(function);
            let given = calls.iter().filter_map(|call| {
                let (argument, _) =
                    self.parameters_for(function, *call).into_iter().find(|(_, to)| *to == Some(parameter))?;
                Some(self.value(call.file.site(argument)))
            });
            let given = Value::union(given);
            self.inferring.set(self.inferring.get() - 1);
            // Callers that are not in the project may pass anything.
            Value::union([given, Value::Unknown])
        })
    }

    fn call_sites(&self, function: Sym) -> Rc<[Site]> {
        self.remember(&self.call_sites, function, || {
            let (file, definition) = (function.file, &self.program[function]);
            if let Some(call) = definition.value.and_then(|literal| self.unit(file).call_of(literal)) {
                return [file.site(call)].into();
            }
            let named = if definition.kind == DefKind::Constructor { self.program.parent(function) } else { function };
            if definition.kind == DefKind::Closure
                || self.program.files_naming(self.program[named].name).len() > INFERENCE_FILES
                    && self.program[self.program.parent(function)].name != WHOLE_MODULE
            {
                return Rc::default();
            }
            let direct = self
                .references_in_code(function)
                .into_iter()
                .filter(|it| it.is_resolved)
                .filter_map(|it| self.unit(it.site.file).call_of(it.site.expr).map(|call| it.site.file.site(call)));
            direct.collect()
        })
    }

    /// The one expression that a variable is ever given.
    pub(crate) fn sole_value(&self, variable: Sym) -> Option<Site> {
        let (unit, definition) = (self.unit(variable.file), &self.program[variable]);
        let assigned = unit.assignments_to(variable.def).iter().map(|it| it.value);
        let mut values =
            definition.value.into_iter().chain(assigned).filter(|value| !matches!(unit[*value].kind, ExprKind::Null));
        let is_holder = definition.kind != DefKind::Parameter
            && (definition.kind.is_variable() || matches!(definition.kind, DefKind::Import | DefKind::Export));
        values
            .next()
            .filter(|_| is_holder && values.next().is_none())
            .map(|value| variable.file.site(unit.without_casts(value)))
    }
}
