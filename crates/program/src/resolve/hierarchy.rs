//! Supertypes, and methods that override one another.

use std::rc::Rc;

use throughline_syntax::{DefKind, Family, Flags, Name};

use super::value::THIS;
use super::{Env, Found, Resolver, Value, Want};
use crate::model::Sym;

/// Of a class with more supertypes than this, the rest are unknown.
const ANCESTRY_LIMIT: usize = 100;

impl Resolver<'_> {
    /// `class` and its supertypes in the order of lookup, in terms of its own type parameters.
    pub(crate) fn ancestry(&self, class: Sym) -> Rc<[Value]> {
        let ancestry = self.remember(&self.ancestries, class, || {
            let direct = self.supertypes(class);
            let mut all = vec![Value::instance(class)];
            // Go promotes the shallowest member.
            if self.family(class.file) == Family::Go {
                all.extend(direct.iter().cloned());
            }
            for supertype in &direct {
                // Room is left for those that are repeated.
                if all.len() > 4 * ANCESTRY_LIMIT {
                    all.truncate(4 * ANCESTRY_LIMIT);
                    all.push(Value::Unknown);
                    break;
                }
                match supertype {
                    Value::Instance(base, env) => {
                        all.push(supertype.clone());
                        all.extend(self.ancestry(*base).iter().skip(1).map(|ancestor| self.substitute(ancestor, env)));
                    }
                    other => all.push(other.clone()),
                }
            }
            // A shared base comes after all that derive from it.
            let is_repeated = |at: usize| {
                let others = if self.family(class.file) == Family::Go { &all[..at] } else { &all[at + 1..] };
                at > 0 && (is_same_type(&all[at], &all[0]) || others.iter().any(|other| is_same_type(&all[at], other)))
            };
            let mut distinct = (0..all.len()).filter(|at| !is_repeated(*at)).map(|at| all[at].clone());
            let kept: Vec<_> = distinct.by_ref().take(ANCESTRY_LIMIT).collect();
            kept.into_iter().chain(distinct.next().map(|_| Value::Unknown)).collect()
        });
        if ancestry.is_empty() { [Value::instance(class)].into() } else { ancestry }
    }

    fn supertypes(&self, class: Sym) -> Vec<Value> {
        let (file, definition) = (class.file, &self.program[class]);
        let written = definition.shape().supertypes.iter().map(|supertype| self.type_at(file.site(*supertype)));
        let mut supertypes: Vec<_> = written.collect();
        let described =
            |name: &str| self.program.described(Family::Java, "", name.into()).into_iter().map(Value::instance);
        supertypes.extend(self.sqlalchemy_base(&supertypes));
        match self.family(file) {
            Family::Java if definition.kind == DefKind::Enum => supertypes.extend(described("Enum")),
            Family::Java => supertypes.extend(described("Object").filter(|object| *object != Value::instance(class))),
            Family::Script => supertypes.extend(self.declared(class, "prototype".into()).into_iter().map(|it| self.symbol_value(it))),
            // These add no members.
            Family::Python => supertypes.retain(|supertype| {
                !matches!(supertype, Value::Foreign(name, _) if matches!(last_word(name), "object" | "ABC" | "Generic" | "Protocol"))
            }),
            // A type that is defined as another has its fields.
            Family::Go => supertypes.extend(definition.ty.map(|ty| self.type_at(file.site(ty))).filter(|it| matches!(it, Value::Instance(..)))),
            Family::Outline => {}
        }
        supertypes
    }

    /// `value` seen as an instance of `base`.
    pub(crate) fn as_instance_of(&self, value: &Value, base: Sym) -> Option<Env> {
        let Value::Instance(class, env) = value else { return None };
        if *class == base {
            return Some(env.clone());
        }
        let ancestry = self.ancestry(*class);
        let ancestor = ancestry.iter().find(|it| matches!(it, Value::Instance(found, _) if *found == base))?;
        match self.substitute(ancestor, env) {
            Value::Instance(_, env) => Some(env),
            _ => None,
        }
    }

    pub(crate) fn derives(&self, class: Sym, base: Sym) -> bool {
        match self.family(class.file) {
            Family::Go => {
                class == base || self.program[base].kind == DefKind::Interface && self.go_implements(class, base)
            }
            _ => self.ancestry(class).iter().any(|it| matches!(it, Value::Instance(found, _) if *found == base)),
        }
    }

    pub(crate) fn is_protocol(&self, class: Sym) -> bool {
        let (unit, bases) = (self.unit(class.file), &self.program[class].shape().supertypes);
        bases.iter().any(|base| unit[unit.head(*base)].name().is_some_and(|it| it == "Protocol"))
    }

    /// The type or object that `member` belongs to.
    pub(crate) fn holder(&self, member: Sym) -> Sym {
        let receiver = (self.family(member.file) == Family::Go).then(|| self.go_receiver_class(member));
        receiver.flatten().unwrap_or(self.program.parent(member))
    }

    /// Whether a call that is bound to `base` can run `method`.
    pub(crate) fn overrides(&self, method: Sym, base: Sym) -> bool {
        let (own, inherited) = (&self.program[method], &self.program[base]);
        let is_member = |sym: Sym| matches!(self.program[sym].kind, DefKind::Method | DefKind::Field);
        if own.name != inherited.name
            || !is_member(method)
            || !is_member(base)
            || self.family(method.file) != self.family(base.file)
        {
            return false;
        }
        let (class, base_class) = (self.holder(method), self.holder(base));
        let fits = match self.family(method.file) {
            Family::Java => {
                let is_virtual = |it: &throughline_syntax::Definition| {
                    it.kind == DefKind::Method && !it.is(Flags::STATIC | Flags::PRIVATE)
                };
                is_virtual(own) && is_virtual(inherited) && self.has_same_parameters(method, base)
            }
            Family::Script => own.is(Flags::STATIC) == inherited.is(Flags::STATIC),
            _ => true,
        };
        fits && class != base_class
            && self.program[base_class].kind != DefKind::Module
            && self.derives(class, base_class)
    }

    /// Whether `method` takes what `base` takes, once `base`'s class has its type arguments.
    pub(crate) fn has_same_parameters(&self, method: Sym, base: Sym) -> bool {
        let (own, inherited) = (&self.program[method].shape().parameters, &self.program[base].shape().parameters);
        let env = || self.as_instance_of(&Value::instance(self.holder(method)), self.holder(base)).unwrap_or_default();
        own.len() == inherited.len()
            && own.iter().zip(inherited).all(|(own, inherited)| {
                let inherited = self.substitute(&self.compared_type(base.file.sym(*inherited)), &env());
                let own = self.compared_type(method.file.sym(*own));
                let is_open = |ty: &Value| ty.contains(&|part| matches!(part, Value::Parameter(_)));
                // A method's own type parameter is matched only by another, or by its bound.
                let is_of_method = |parameter: Sym| parameter != THIS && self.program.parent(parameter) == base;
                match &inherited {
                    Value::Parameter(open) if is_of_method(*open) && self.family(base.file) == Family::Java => {
                        is_open(&own) || is_same_type(&own, &self.bound(*open))
                    }
                    Value::Instance(..) => is_same_type(&own, &inherited),
                    _ => is_same_type(&own, &inherited) || is_open(&inherited) || !inherited.is_known(),
                }
            })
    }

    pub(super) fn has_same_signature(&self, method: Sym, base: Sym) -> bool {
        let (own, inherited) = (self.compared_type(method), self.compared_type(base));
        let is_open = |ty: &Value| ty.contains(&|part| matches!(part, Value::Parameter(_) | Value::Unknown));
        self.program[method].kind.is_callable()
            && self.program[method].ty.is_some() == self.program[base].ty.is_some()
            && (is_same_type(&own, &inherited) || is_open(&own) || is_open(&inherited))
            && self.has_same_parameters(method, base)
    }

    fn compared_type(&self, sym: Sym) -> Value {
        let declared = self.declared_type(sym);
        if self.family(sym.file) == Family::Go { self.go_without_literals(&declared) } else { declared }
    }

    /// The constructor that building `class` runs, which may be inherited where the language allows.
    pub(crate) fn constructor(&self, class: Sym, want: Want) -> Found {
        let family = self.family(class.file);
        let ancestry = self.ancestry(class);
        let searched = if family == Family::Java { &ancestry[..1] } else { &ancestry[..] };
        let found = searched.iter().find_map(|ancestor| {
            let Value::Instance(holder, env) = ancestor else { return None };
            let name: Name = match family {
                Family::Python => "__init__".into(),
                Family::Script => "constructor".into(),
                _ => self.program[*holder].name,
            };
            let constructors =
                self.declared(*holder, name).into_iter().filter(|it| self.program[*it].kind == DefKind::Constructor);
            self.choose(constructors.map(|it| (it, env.clone())).collect(), want).known()
        });
        found.unwrap_or_default()
    }
}

pub(crate) fn last_word(dotted: &str) -> &str {
    dotted.rsplit(['.', '/']).next().unwrap_or(dotted)
}

/// Type arguments aside.
pub(super) fn is_same_type(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Instance(one, _), Value::Instance(other, _)) => one == other,
        (Value::Foreign(one, _), Value::Foreign(other, _)) => last_word(one) == last_word(other),
        (Value::Sequence(one), Value::Sequence(other)) => is_same_type(one, other),
        (Value::Mapping(one), Value::Mapping(other)) => {
            is_same_type(&one[0], &other[0]) && is_same_type(&one[1], &other[1])
        }
        (Value::Tuple(one), Value::Tuple(other)) => {
            one.len() == other.len() && one.iter().zip(&**other).all(|(a, b)| is_same_type(a, b))
        }
        (Value::Function(..), Value::Function(..)) => true,
        _ => one == other,
    }
}
