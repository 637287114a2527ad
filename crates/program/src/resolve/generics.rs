//! Type parameters: giving them values, and working those out from arguments.

use throughline_syntax::{DefKind, Family, Name};

use super::value::THIS;
use super::{Env, Resolver, Value, Want};
use crate::model::Sym;

impl Resolver<'_> {
    pub(super) fn type_parameters(&self, sym: Sym) -> Vec<Sym> {
        let shape = self.program[sym].shape();
        let mut parameters: Vec<_> = shape.type_parameters.iter().map(|def| sym.file.sym(*def)).collect();
        if parameters.is_empty() && self.family(sym.file) == Family::Python {
            // `class Page(Generic[T])` has the type variables of its bases.
            let unit = self.unit(sym.file);
            for part in shape.supertypes.iter().flat_map(|base| unit.descendants(*base).skip(2)) {
                if let Value::Parameter(variable) = self.type_at(sym.file.site(part))
                    && !parameters.contains(&variable)
                {
                    parameters.push(variable);
                }
            }
        }
        parameters
    }

    pub(crate) fn applied(&self, generic: Sym, arguments: Vec<Value>) -> Env {
        if arguments.is_empty() {
            Env::default()
        } else {
            Env(self.type_parameters(generic).into_iter().zip(arguments).collect())
        }
    }

    pub(super) fn type_arguments(&self, value: &Value) -> Vec<Value> {
        match value {
            Value::Foreign(_, arguments) => arguments.to_vec(),
            Value::Instance(class, env) => {
                self.type_parameters(*class).into_iter().map(|it| env.get(it).cloned().unwrap_or_default()).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn bound(&self, parameter: Sym) -> Value {
        if parameter == THIS {
            return Value::Unknown;
        }
        let (file, definition) = (parameter.file, &self.program[parameter]);
        let written = match definition.kind {
            DefKind::TypeParameter => definition.ty.or(definition.value),
            _ => definition.value.and_then(|declaration| self.unit(file).keyword(declaration, "bound")),
        };
        written.map_or(Value::Unknown, |bound| self.type_at(file.site(bound)))
    }

    pub(super) fn substitute(&self, value: &Value, env: &Env) -> Value {
        if env.0.is_empty() {
            return value.clone();
        }
        let of = |value: &Value| self.deeper(|| self.substitute(value, env));
        let within = |inner: &Env| Env(inner.0.iter().map(|(parameter, value)| (*parameter, of(value))).collect());
        match value {
            // On a class, a receiver's type is that of its instances.
            Value::Parameter(THIS) => env.receiver().map_or(value.clone(), |this| {
                if let Value::Class(class) = this { Value::instance(*class) } else { this.clone() }
            }),
            Value::Parameter(parameter) => env.get(*parameter).unwrap_or(value).clone(),
            // A type that is written in place can use any parameter around it.
            Value::Instance(class, inner) if self.program[*class].name.is_empty() => {
                Value::Instance(*class, within(inner).with(env.0.iter().filter(|(it, _)| *it != THIS).cloned()))
            }
            Value::Instance(class, inner) if inner.0.is_empty() => {
                let own = self.type_parameters(*class).into_iter();
                Value::Instance(*class, Env(own.filter_map(|it| Some((it, env.get(it)?.clone()))).collect()))
            }
            Value::Instance(class, inner) => Value::Instance(*class, within(inner)),
            Value::Function(function, inner) => Value::Function(*function, within(inner).with(env.0.iter().cloned())),
            Value::Foreign(name, of_type) if *name == "type" && of_type.len() == 1 => self.class_of(&of(&of_type[0])),
            Value::Foreign(name, arguments) => Value::Foreign(*name, arguments.iter().map(of).collect()),
            Value::Sequence(element) => Value::sequence(of(element)),
            Value::Mapping(parts) => Value::Mapping([of(&parts[0]), of(&parts[1])].into()),
            Value::Tuple(parts) => Value::Tuple(parts.iter().map(of).collect()),
            Value::Union(_) => value.each(of),
            Value::Intersection(parts) => Value::Intersection(parts.iter().map(of).collect()),
            _ => value.clone(),
        }
    }

    /// Binds the parameters in `pattern` that `env` leaves open, so that it matches `actual`.
    pub(super) fn unify(&self, family: Family, pattern: &Value, actual: &Value, env: &mut Env) {
        if !actual.is_known() {
            return;
        }
        let mut each = |pattern: &Value, actual: &Value| self.deeper(|| self.unify(family, pattern, actual, env));
        if let Some((_, result)) = self.signature(family, pattern)
            && (matches!(actual, Value::Function(..) | Value::Class(_)) && !matches!(pattern, Value::Parameter(_)))
        {
            if self.is_open(&result) {
                each(&result, &self.result_of(family, actual, None));
            }
            return;
        }
        match (pattern, actual) {
            (Value::Parameter(parameter), _) => *env = env.with([(*parameter, self.boxed(family, actual))]),
            (Value::Union(alternatives), _) => {
                let (bare, shaped): (Vec<_>, Vec<_>) =
                    alternatives.iter().partition(|it| matches!(it, Value::Parameter(_)));
                shaped.into_iter().chain(bare).for_each(|alternative| each(alternative, actual));
            }
            (Value::Foreign(name, of), _) if *name == "type" && of.len() == 1 => {
                each(&of[0], &self.instance_of(actual))
            }
            (Value::Foreign(_, patterns), Value::Foreign(_, actuals))
            | (Value::Tuple(patterns), Value::Tuple(actuals)) => {
                patterns.iter().zip(&**actuals).for_each(|(pattern, actual)| each(pattern, actual));
            }
            (Value::Sequence(element), _) => each(element, &self.element(family, actual)),
            (Value::Mapping(patterns), _) => each(&patterns[1], &self.indexed(family, actual)),
            (Value::Instance(class, inner), _) if self.program[*class].name.is_empty() => {
                for (name, def) in self.unit(class.file).members(class.def) {
                    let wanted = self.substitute(&self.symbol_value(class.file.sym(def)), inner);
                    each(&wanted, &self.value_of(&self.member(family, actual, name, Want::Value)));
                }
            }
            (Value::Instance(class, patterns), _) => {
                let actuals = actual
                    .alternatives()
                    .iter()
                    .find_map(|actual| self.as_instance_of(actual, *class))
                    .unwrap_or_default();
                for (parameter, pattern) in patterns.0.iter() {
                    actuals.get(*parameter).into_iter().for_each(|actual| each(pattern, actual));
                }
            }
            _ => {}
        }
    }

    /// Whether type parameters may still change `ty`.
    pub(super) fn is_open(&self, ty: &Value) -> bool {
        ty.contains(&|part| match part {
            Value::Parameter(parameter) => *parameter != THIS,
            Value::Instance(class, _) => self.program[*class].name.is_empty(),
            Value::Function(function, _) => self.program[*function].shape().body.is_none(),
            _ => false,
        })
    }

    /// The object that Java makes of a primitive.
    pub(super) fn boxed(&self, family: Family, value: &Value) -> Value {
        let class = match value {
            Value::Foreign(name, _) if family == Family::Java => match name.as_str() {
                "int" => "Integer",
                "long" => "Long",
                "double" => "Double",
                "float" => "Float",
                "boolean" => "Boolean",
                "char" => "Character",
                "short" => "Short",
                "byte" => "Byte",
                _ => return value.clone(),
            },
            _ => return value.clone(),
        };
        self.described_instance(family, class.into(), Vec::new())
    }

    pub(super) fn described_instance(&self, family: Family, name: Name, arguments: Vec<Value>) -> Value {
        self.program
            .described(family, "", name)
            .first()
            .map_or(Value::Unknown, |class| Value::Instance(*class, self.applied(*class, arguments)))
    }
}
