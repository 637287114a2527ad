//! Choosing among methods of one name by the arguments of a call.

use throughline_syntax::{DefKind, ExprKind, Family, Flags};

use super::hierarchy::{is_same_type, last_word};
use super::{Env, Found, Resolver, Value};
use crate::model::{Site, Sym};

/// Each widens to those after it.
const NUMBERS: [&str; 6] = ["byte", "short", "int", "long", "float", "double"];

/// Each is compared with all the others. Among more that fit a call, none is chosen.
const RIVAL_LIMIT: usize = 100;

/// How well an argument suits a parameter, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Subtype,
    /// Too little is known of one of the types.
    Maybe,
    Boxed,
    No,
}

struct Candidate {
    function: Sym,
    env: Env,
    /// For each argument.
    types: Vec<Value>,
    fits: Vec<Fit>,
    /// It takes the arguments only by gathering some into its last parameter.
    gathers: bool,
}

impl Candidate {
    /// Java tries without boxing, then with it, then with gathering.
    fn phase(&self) -> (bool, bool) {
        (self.gathers, !self.gathers && self.fits.contains(&Fit::Boxed))
    }
}

impl Resolver<'_> {
    pub(super) fn overload(&self, mut namesakes: Vec<(Sym, Env)>, call: Site) -> Found {
        let (family, unit) = (self.family(call.file), self.unit(call.file));
        let found = |(function, env): (Sym, Env)| Found::Def(function, env);
        if !matches!(unit[call.expr].kind, ExprKind::Call { .. } | ExprKind::New { .. }) {
            return Found::unsure(self.referred_overloads(namesakes, call).into_iter().map(found));
        }
        let arguments = unit.arguments(call.expr);
        namesakes.retain(|(function, _)| self.takes(*function, arguments.len()));
        // One that is alone may still lose to a method inherited from a library.
        if namesakes.len() < 2 && namesakes.iter().all(|(_, env)| !self.may_inherit_overloads(env)) {
            return Found::unsure(namesakes.into_iter().map(found));
        }
        let values: Vec<_> = arguments.iter().map(|argument| self.argument_value(call.file.site(*argument))).collect();
        let mut candidates: Vec<_> =
            namesakes.into_iter().map(|(function, env)| self.candidate(family, function, env, &values)).collect();
        let is_unfit = |candidate: &Candidate| candidate.fits.contains(&Fit::No);
        // The code compiles, so if nothing else can take the call, a type was misjudged.
        if candidates.iter().all(|it| is_unfit(it) && !self.may_inherit_overloads(&it.env)) {
            return Found::unsure(candidates.into_iter().map(|it| Found::Def(it.function, it.env)));
        }
        candidates.retain(|candidate| !is_unfit(candidate));
        if family != Family::Java {
            let best = candidates.into_iter().min_by_key(|it| it.fits.iter().filter(|fit| **fit == Fit::Maybe).count());
            return best.map_or(Found::Unknown, |it| Found::Def(it.function, it.env));
        }
        let is_beaten = |loser: &Candidate| {
            candidates.len() <= RIVAL_LIMIT
                && candidates.iter().any(|other| other.function != loser.function && self.beats(other, loser))
        };
        Found::unsure(candidates.iter().filter(|it| !is_beaten(it)).map(|it| Found::Def(it.function, it.env.clone())))
    }

    fn may_inherit_overloads(&self, env: &Env) -> bool {
        let Some(Value::Instance(class, _)) = env.receiver() else { return false };
        !self.program.is_library(class.file) && self.ancestry(*class).iter().any(|it| matches!(it, Value::Foreign(..)))
    }

    /// For `Type::method`: those that take as many arguments as the place gives, with or without a receiver.
    fn referred_overloads(&self, mut namesakes: Vec<(Sym, Env)>, reference: Site) -> Vec<(Sym, Env)> {
        let ExprKind::MethodRef { object, name } = self.program[reference].kind else { return namesakes };
        if namesakes.len() > 1
            && let Some((given, _)) = self.signature(Family::Java, &self.expected(reference))
        {
            let is_unbound = name != "new" && matches!(self.value(reference.file.site(object)), Value::Class(_));
            namesakes.retain(|(function, env)| {
                let given = given
                    .get(usize::from(is_unbound && !self.program[*function].is(Flags::STATIC))..)
                    .unwrap_or_default();
                self.takes(*function, given.len())
                    && !self.candidate(Family::Java, *function, env.clone(), given).fits.contains(&Fit::No)
            });
        }
        namesakes
    }

    pub(crate) fn takes(&self, function: Sym, count: usize) -> bool {
        let (unit, parameters) = (self.unit(function.file), &self.program[function].shape().parameters);
        let required = parameters
            .iter()
            .filter(|def| !unit[**def].is(Flags::VARIADIC | Flags::OPTIONAL | Flags::KEYWORDS))
            .count();
        count >= required
            && (count <= parameters.len()
                || parameters.iter().any(|def| unit[*def].is(Flags::VARIADIC | Flags::KEYWORDS)))
    }

    /// A method reference is not looked into, since what it means depends on the choice.
    fn argument_value(&self, argument: Site) -> Value {
        match self.program[argument].kind {
            ExprKind::MethodRef { .. } => Value::Function(argument.file.module(), Env::default()),
            _ => self.value(argument),
        }
    }

    fn candidate(&self, family: Family, function: Sym, env: Env, arguments: &[Value]) -> Candidate {
        let parameters: Vec<_> =
            self.program[function].shape().parameters.iter().map(|def| function.file.sym(*def)).collect();
        let passes_whole = parameters.len() == arguments.len() && matches!(arguments.last(), Some(Value::Sequence(_)));
        let gathers = parameters.last().is_some_and(|last| self.program[*last].is(Flags::VARIADIC)) && !passes_whole;
        let types = (0..arguments.len()).map(|index| {
            let Some(&parameter) = parameters.get(index).or(parameters.last()) else { return Value::Unknown };
            self.substitute(&if gathers { self.argument_type(parameter) } else { self.declared_type(parameter) }, &env)
        });
        let types: Vec<_> = types.collect();
        let fits = arguments.iter().zip(&types).map(|(argument, ty)| self.fit(family, argument, ty)).collect();
        Candidate { function, env, types, fits, gathers }
    }

    /// Whether `one` is certain to be chosen over `other`.
    fn beats(&self, one: &Candidate, other: &Candidate) -> bool {
        let differing = || (0..one.types.len()).filter(|at| !is_same_type(&one.types[*at], &other.types[*at]));
        let is_certain = differing().all(|at| one.fits[at] != Fit::Maybe);
        if !is_certain || one.phase() != other.phase() {
            return is_certain && one.phase() < other.phase();
        }
        let is_narrower = |at: usize| {
            one.fits[at] == Fit::Exact || self.fit(Family::Java, &one.types[at], &other.types[at]) <= Fit::Subtype
        };
        match differing().count() {
            0 => {
                self.program[one.function].shape().parameters.len()
                    > self.program[other.function].shape().parameters.len()
                    && one.gathers
                    || self.program.is_library(other.function.file) && !self.program.is_library(one.function.file)
            }
            _ => differing().all(is_narrower),
        }
    }

    fn fit(&self, family: Family, argument: &Value, parameter: &Value) -> Fit {
        let is_object = |ty: &Value| matches!(ty, Value::Instance(class, _) if self.program.is_library(class.file) && self.program[*class].name == "Object");
        let of = |argument: &Value, parameter: &Value| {
            self.deeper(|| Some(self.fit(family, argument, parameter))).unwrap_or(Fit::Maybe)
        };
        let (given, wanted) = (primitive(argument), primitive(parameter));
        match (argument, parameter) {
            (_, Value::Unknown) => Fit::Maybe,
            (Value::Parameter(one), Value::Parameter(other)) if one == other => Fit::Exact,
            (_, Value::Parameter(open)) => match self.bound(*open) {
                Value::Unknown => {
                    if given.is_some() {
                        Fit::Boxed
                    } else {
                        Fit::Subtype
                    }
                }
                bound => of(argument, &bound).max(Fit::Subtype),
            },
            (_, Value::Union(alternatives)) => alternatives.iter().map(|it| of(argument, it)).min().unwrap_or(Fit::No),
            (Value::Union(alternatives), _) => alternatives.iter().map(|it| of(it, parameter)).max().unwrap_or(Fit::No),
            (Value::Function(function, _), _) => self.closure_fit(family, *function, parameter),
            _ if is_same_type(argument, parameter)
                && !matches!(argument, Value::Foreign(name, _) if name.is_empty()) =>
            {
                Fit::Exact
            }
            _ if family != Family::Java => match (argument, parameter) {
                (Value::Instance(class, _), Value::Instance(base, _)) if self.derives(*class, *base) => Fit::Subtype,
                (Value::Sequence(_) | Value::Tuple(_), Value::Sequence(_))
                | (Value::Object(_), Value::Instance(..)) => Fit::Subtype,
                (Value::Foreign(name, _), Value::Sequence(_) | Value::Function(..)) if !name.is_empty() => Fit::No,
                _ => Fit::Maybe,
            },
            (Value::Null, _) => {
                if wanted.is_some() {
                    Fit::No
                } else {
                    Fit::Subtype
                }
            }
            _ if let (Some(given), Some(wanted)) = (given, wanted) => {
                let rank = |name: &str| NUMBERS.iter().position(|number| *number == name);
                let from = if given == "char" { rank("short") } else { rank(given) };
                if from.is_some() && from < rank(wanted) { Fit::Subtype } else { Fit::No }
            }
            _ if given.is_some() => of(&self.boxed(family, argument), parameter).max(Fit::Boxed),
            _ if is_object(parameter) => Fit::Subtype,
            (Value::Parameter(open), _) => of(
                &self.bound(*open).or_else(|| self.described_instance(family, "Object".into(), Vec::new())),
                parameter,
            )
            .max(Fit::Subtype),
            (Value::Instance(..), _) if wanted.is_some() => {
                let unboxed = NUMBERS
                    .iter()
                    .chain(&["char", "boolean"])
                    .map(|it| Value::foreign(it))
                    .find(|it| is_same_type(&self.boxed(family, it), argument));
                unboxed.map_or(Fit::No, |unboxed| of(&unboxed, parameter).max(Fit::Boxed))
            }
            (Value::Instance(class, _), _) => self.class_fit(*class, parameter),
            (Value::Sequence(one), Value::Sequence(other)) if primitive(one).or(primitive(other)).is_none() => {
                of(one, other)
            }
            (Value::Sequence(_), _) => Fit::No,
            // No type of a library derives from one of the project, or from a final class.
            (Value::Foreign(name, _), Value::Instance(class, _))
                if !self.program.is_library(class.file)
                    || !name.is_empty() && self.program[*class].is(Flags::FINAL) =>
            {
                Fit::No
            }
            (Value::Library(_), Value::Instance(class, _)) if !self.program.is_library(class.file) => Fit::No,
            (Value::Foreign(name, _), _)
                if !name.is_empty() && (wanted.is_some() || matches!(parameter, Value::Sequence(_))) =>
            {
                Fit::No
            }
            _ => Fit::Maybe,
        }
    }

    fn class_fit(&self, class: Sym, parameter: &Value) -> Fit {
        let ancestry = self.ancestry(class);
        // A library's description lists only the supertypes that are described too.
        let has_unseen_bases = ancestry.iter().any(|ancestor| match ancestor {
            Value::Instance(it, _) => {
                let is_open = self.program[*it].name != "Object"
                    && !self.program[class].is(Flags::FINAL)
                    && self.program[*it].kind == DefKind::Class;
                self.program.is_library(it.file)
                    && is_open
                    && self.program[*it].name != "Enum"
                    && matches!(parameter, Value::Foreign(..))
            }
            _ => true,
        });
        match parameter {
            _ if ancestry.iter().any(|ancestor| is_same_type(ancestor, parameter)) => Fit::Subtype,
            Value::Instance(base, _) if !self.program.is_library(base.file) && !ancestry.contains(&Value::Unknown) => {
                Fit::No
            }
            Value::Instance(base, _) if self.program[*base].is(Flags::FINAL) => Fit::No,
            Value::Instance(..) | Value::Foreign(..) | Value::Intersection(_) if has_unseen_bases => Fit::Maybe,
            _ => Fit::No,
        }
    }

    fn closure_fit(&self, family: Family, function: Sym, parameter: &Value) -> Fit {
        let closure = &self.program[function];
        match (self.signature(family, parameter), parameter) {
            (Some((wanted, _)), _)
                if family == Family::Java
                    && closure.kind == DefKind::Closure
                    && wanted.len() != closure.shape().parameters.len() =>
            {
                Fit::No
            }
            (Some(_), _) => Fit::Subtype,
            (None, Value::Foreign(name, _))
                if primitive(parameter).is_none() && !matches!(last_word(name), "string" | "number") =>
            {
                Fit::Maybe
            }
            (None, Value::Instance(class, _))
                if family == Family::Java
                    && self.ancestry(*class).iter().any(|it| matches!(it, Value::Foreign(..))) =>
            {
                Fit::Maybe
            }
            _ => Fit::No,
        }
    }
}

pub(super) fn primitive(ty: &Value) -> Option<&'static str> {
    match ty {
        Value::Foreign(name, _) if NUMBERS.contains(&name.as_str()) || *name == "char" || *name == "boolean" => {
            Some(name.as_str())
        }
        _ => None,
    }
}

/// The type of Java's arithmetic on two numbers.
pub(super) fn wider(one: &str, other: &str) -> &'static str {
    NUMBERS[2..].iter().rfind(|number| **number == one || **number == other).unwrap_or(&"int")
}
