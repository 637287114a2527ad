//! What is known of a value, and of what a name means.

use std::rc::Rc;

use throughline_syntax::{DefId, Name};

use crate::model::{FileId, Site, Sym};

/// More alternatives than this say nothing useful.
const UNION_LIMIT: usize = 24;
/// Bounds on the values inside one. They are shared, so `b = [a, a]` doubles what a walk sees at no cost.
const SIZE_LIMIT: usize = 2000;
const DEPTH_LIMIT: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    #[default]
    Unknown,
    Null,
    /// A module, class or function of a library, by its dotted name.
    Library(Name),
    /// An instance of a library's type or a primitive one, with its type arguments. The name may be empty.
    Foreign(Name, Rc<[Value]>),
    Module(FileId),
    /// A Java package by its name, or a Go or Python package by its folder.
    Package(Name),
    Class(Sym),
    Instance(Sym, Env),
    Function(Sym, Env),
    /// The members of an object literal or a namespace, or those assigned to a variable.
    Object(Sym),
    /// A Vue component or its instance: a Vue file's module, or an options object.
    Component(Sym),
    /// A component's `$refs`.
    Refs(Sym),
    Sequence(Rc<Value>),
    Mapping(Rc<[Value; 2]>),
    Tuple(Rc<[Value]>),
    Union(Rc<[Value]>),
    /// Has the members of all, the first winning.
    Intersection(Rc<[Value]>),
    /// A type parameter, or [`THIS`].
    Parameter(Sym),
}

/// Stands for the type of the receiver, as a type parameter would.
pub(crate) const THIS: Sym = Sym { file: FileId(u32::MAX), def: DefId::MODULE };

impl Value {
    pub fn foreign(name: &str) -> Self {
        Self::Foreign(name.into(), Rc::default())
    }

    pub fn instance(class: Sym) -> Self {
        Self::Instance(class, Env::default())
    }

    pub fn sequence(element: Self) -> Self {
        Self::Sequence(element.into())
    }

    pub fn union(values: impl IntoIterator<Item = Self>) -> Self {
        let mut distinct = Vec::new();
        for value in values {
            for alternative in value.alternatives() {
                if *alternative != Self::Null && !distinct.contains(alternative) {
                    distinct.push(alternative.clone());
                }
            }
            if distinct.len() > UNION_LIMIT {
                return Self::Unknown;
            }
        }
        if distinct.len() > 1 { Self::Union(distinct.into()) } else { distinct.pop().unwrap_or(Self::Null) }
    }

    pub fn alternatives(&self) -> &[Self] {
        match self {
            Self::Union(alternatives) => alternatives,
            single => std::slice::from_ref(single),
        }
    }

    /// Applies `change` to each alternative.
    pub fn each(&self, change: impl FnMut(&Self) -> Self) -> Self {
        Self::union(self.alternatives().iter().map(change))
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown | Self::Null)
    }

    pub fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if self.is_known() { self } else { other() }
    }

    /// The values directly inside this one.
    fn parts(&self) -> impl Iterator<Item = &Self> {
        let (listed, bound): (&[Self], &[(Sym, Self)]) = match self {
            Self::Foreign(_, parts) | Self::Tuple(parts) | Self::Union(parts) | Self::Intersection(parts) => {
                (parts, &[])
            }
            Self::Instance(_, env) | Self::Function(_, env) => (&[], &env.0),
            Self::Sequence(element) => (std::slice::from_ref(element), &[]),
            Self::Mapping(parts) => (&**parts, &[]),
            _ => (&[], &[]),
        };
        listed.iter().chain(bound.iter().map(|(_, part)| part))
    }

    /// Whether `test` holds for this value or for one inside it.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.parts().any(|part| part.contains(test))
    }

    /// Unknown in place of a value that is too large to walk. Whatever is remembered passes through here.
    pub fn bounded(self) -> Self {
        if self.has_at_most(SIZE_LIMIT) { self } else { Self::Unknown }
    }

    /// Whether it is made of at most `parts` values, itself included.
    pub fn has_at_most(&self, mut parts: usize) -> bool {
        self.fits(&mut parts, DEPTH_LIMIT)
    }

    fn fits(&self, room: &mut usize, depth: usize) -> bool {
        if *room == 0 || depth == 0 {
            return false;
        }
        *room -= 1;
        self.parts().all(|part| part.fits(room, depth - 1))
    }
}

/// What type parameters stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Env(pub Rc<[(Sym, Value)]>);

impl Env {
    pub fn get(&self, parameter: Sym) -> Option<&Value> {
        self.0.iter().find(|(known, _)| *known == parameter).map(|(_, value)| value)
    }

    /// What is already bound stays as it is.
    pub fn with(&self, more: impl IntoIterator<Item = (Sym, Value)>) -> Self {
        let new = more.into_iter().filter(|(parameter, _)| self.get(*parameter).is_none());
        Self(self.0.iter().cloned().chain(new).collect())
    }

    pub fn receiver(&self) -> Option<&Value> {
        self.get(THIS)
    }
}

/// What a name means.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Found {
    #[default]
    Unknown,
    /// With the receiver that it was found on, and that receiver's type arguments.
    Def(Sym, Env),
    /// Certainly no definition of the project: a module, a package or something of a library's.
    Other(Value),
    /// Each of these, at one time or another, as on a receiver of a union type.
    Each(Rc<[Found]>),
    /// One of these, and the code does not show which.
    Unsure(Rc<[Found]>),
}

impl Found {
    pub fn def(sym: Sym) -> Self {
        Self::Def(sym, Env::default())
    }

    pub fn each(found: impl IntoIterator<Item = Self>) -> Self {
        Self::several(found, Self::Each)
    }

    pub fn unsure(found: impl IntoIterator<Item = Self>) -> Self {
        Self::several(found, Self::Unsure)
    }

    fn several(found: impl IntoIterator<Item = Self>, wrap: fn(Rc<[Self]>) -> Self) -> Self {
        let mut found: Vec<_> = found.into_iter().collect();
        found.dedup();
        if found.len() > 1 { wrap(found.into()) } else { found.pop().unwrap_or_default() }
    }

    pub fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if self == Self::Unknown { other() } else { self }
    }

    pub fn known(self) -> Option<Self> {
        (self != Self::Unknown).then_some(self)
    }

    pub fn sym(&self) -> Option<Sym> {
        match self {
            Self::Def(sym, _) => Some(*sym),
            _ => None,
        }
    }
}

/// What a name is looked up for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Want {
    Value,
    Write,
    Type,
    /// To be called, by this call or method reference.
    Call(Site),
}
