//! What comes out of a collection: by a loop, an index or unpacking.

use throughline_syntax::{DefKind, ExprId, ExprKind, Family};

use super::{Found, Resolver, Value, Want};
use crate::model::Site;

impl Resolver<'_> {
    /// What a Go type such as `type Orders []Order` is defined as.
    pub(super) fn underlying(&self, value: &Value) -> Value {
        match value {
            Value::Instance(class, env) if self.program[*class].kind == DefKind::NamedType => {
                self.deeper(|| self.underlying(&self.substitute(&self.declared_type(*class), env)))
            }
            other => other.clone(),
        }
    }

    /// What a loop takes from `collection`.
    pub(super) fn element(&self, family: Family, collection: &Value) -> Value {
        let element = collection.each(|collection| match self.underlying(collection) {
            Value::Sequence(element) => (*element).clone(),
            Value::Tuple(parts) => Value::union(parts.iter().cloned()),
            Value::Mapping(parts) => parts[usize::from(family != Family::Python)].clone(),
            instance @ Value::Instance(..) if family == Family::Python => {
                let step = |names| self.special_call(&instance, names);
                match step(["__iter__", "__aiter__"]) {
                    Value::Sequence(element) => (*element).clone(),
                    _ => step(["__next__", "__anext__"]),
                }
            }
            instance @ Value::Instance(class, _) => {
                let iterable = self.program.described(family, "", "Iterable".into()).first().copied();
                let seen = iterable.and_then(|iterable| {
                    self.as_instance_of(&instance, iterable)?.0.first().map(|(_, element)| element.clone())
                });
                let inherited = || {
                    self.ancestry(class)
                        .iter()
                        .find_map(|it| if let Value::Sequence(element) = it { Some((**element).clone()) } else { None })
                };
                seen.or_else(inherited).unwrap_or_default()
            }
            Value::Foreign(_, arguments) if family == Family::Go && arguments.is_empty() => Value::foreign(""),
            _ => Value::Unknown,
        });
        element.or_else(|| Value::Unknown)
    }

    fn special_call(&self, instance: &Value, names: [&str; 2]) -> Value {
        let mut found = names.into_iter().map(|name| self.member(Family::Python, instance, name.into(), Want::Value));
        let method = found.find(|found| matches!(found, Found::Def(..))).unwrap_or_default();
        self.result_of(Family::Python, &self.value_of(&method), None)
    }

    /// What Python's `with` gives. A manager that does not say gives itself, as nearly all do.
    pub(super) fn entered(&self, manager: &Value) -> Value {
        manager.each(|manager| match manager {
            Value::Sequence(yielded) => (**yielded).clone(),
            _ => self.special_call(manager, ["__enter__", "__aenter__"]).or_else(|| manager.clone()),
        })
    }

    /// `collection[key]`, for any key.
    pub(super) fn indexed(&self, family: Family, collection: &Value) -> Value {
        collection.each(|collection| match self.underlying(collection) {
            Value::Mapping(parts) => parts[1].clone().or_else(|| Value::Unknown),
            Value::Object(object) => {
                let members = self.unit(object.file).members(object.def).into_iter();
                Value::union(members.map(|(_, def)| self.symbol_value(object.file.sym(def))).chain([Value::Unknown]))
            }
            Value::Instance(..) if family == Family::Python => self.special_call(collection, ["__getitem__"; 2]),
            Value::Instance(..)
                if let found @ Found::Def(..) = self.member(family, collection, "[]".into(), Want::Value) =>
            {
                self.value_of(&found)
            }
            // `Generic[T]` as a value, and `$refs.row[0]` in a loop.
            same @ (Value::Class(_) | Value::Function(..) | Value::Component(_)) => same,
            other => self.element(family, &other),
        })
    }

    pub(super) fn index_value(&self, object: Site, index: ExprId) -> Value {
        let (family, unit, collection) = (self.family(object.file), self.unit(object.file), self.value(object));
        match (unit[index].kind, &collection) {
            (ExprKind::Number(text), Value::Tuple(_)) if let Ok(position) = unit[text].parse() => {
                self.part(family, &collection, position)
            }
            _ => self.indexed(family, &collection),
        }
    }

    pub(super) fn part(&self, family: Family, whole: &Value, index: usize) -> Value {
        whole.each(|whole| match whole {
            Value::Tuple(parts) => parts.get(index).cloned().unwrap_or_default(),
            // `value, ok := …`, or the results of a library's function.
            _ if family == Family::Go => {
                if index == 0 || matches!(whole, Value::Foreign(..)) {
                    whole.clone()
                } else {
                    Value::Unknown
                }
            }
            other => self.element(family, other),
        })
    }
}
