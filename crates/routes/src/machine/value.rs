//! What the machine computes with. A value is a few bytes, and points into the machine's arenas.

use std::rc::Rc;

use throughline_program::{FileId, Site, Sym};
use throughline_syntax::{DefId, Name};

use super::Machine;
use super::branches::Fork;
use super::terms::Term;
use crate::guards::Specificity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// With the name that it was read under, which may be empty.
    Unknown(Name),
    Null,
    Bool(bool),
    Number(i64),
    Text(TextId),
    Regex(TextId),
    List(ListId),
    Object(ObjectId),
    Class(ClassId),
    Function(FunctionId),
    Bound(BoundId),
    Module(FileId),
    /// A Go package, or a Python folder with no `__init__.py`.
    Package(Name),
    /// Something of a library's, known only by how it was obtained.
    Term(TermId),
    /// One of these, by a condition that is not known.
    Either(ListId),
    /// A credential that an anonymous request lacks, or anything that is made from one.
    Absent,
    /// The user of an anonymous request, in frameworks where that is an object.
    Guest,
    /// The error of checking an absent credential.
    Fault,
    /// The rest of a request's handling. To call it is to let the request through.
    Next,
    /// The `resolve` or the `reject` of a promise.
    Settle {
        promise: ObjectId,
        fulfils: bool,
    },
}

/// Why evaluation left an expression or a block early.
#[derive(Clone, Copy, Debug)]
pub enum Exit {
    Return(Value),
    Break,
    Continue,
    Throw(Value),
    /// The request under trial was let through.
    Passed,
    /// Out of steps, or cancelled.
    Spent,
}

pub type Flow<T = Value> = Result<T, Exit>;

/// Parts that are not known stand in it as `{?name}`.
#[derive(Clone, Default)]
pub struct Text {
    pub text: Rc<str>,
    /// The literals that went into it, for telling whether one is a secret.
    pub origins: Vec<Site>,
    /// What it tells of the request under trial.
    pub tells: Specificity,
}

#[derive(Clone, Default)]
pub struct Object {
    pub class: Option<ClassId>,
    /// The part of it that a library's base class makes.
    pub inner: Option<TermId>,
    /// It may have members that were never seen to be set.
    pub is_open: bool,
    /// A map that does not keep the order of its keys.
    pub is_unordered: bool,
    /// The key that Spring fills its fields from.
    pub properties: Option<Name>,
    pub arguments: Vec<Arg>,
}

#[derive(Clone)]
pub struct Class {
    pub sym: Sym,
    pub scope: ScopeId,
    /// Its ancestors, the project's and libraries', in the order of lookup.
    pub ancestors: Vec<Value>,
    pub decorators: Vec<Arg>,
}

#[derive(Clone)]
pub struct Function {
    pub sym: Sym,
    pub scope: ScopeId,
    /// The function that returned this one, and what that was given.
    pub made_by: Option<(Sym, Rc<[Arg]>)>,
    pub maker: Option<FunctionId>,
    pub made_at: Option<Site>,
}

/// A callable with its receiver or first arguments fixed.
#[derive(Clone)]
pub struct Bound {
    pub callee: Value,
    /// For Java's `path::startsWith`, the built-in method of `callee` that is meant.
    pub method: Option<Name>,
    pub this: Option<Value>,
    pub arguments: Vec<Arg>,
}

/// The variables of one run of a function or a module.
#[derive(Clone, Copy)]
pub struct Scope {
    pub file: FileId,
    pub owner: DefId,
    pub parent: Option<ScopeId>,
    pub this: Option<Value>,
}

#[derive(Clone, Copy, Debug)]
pub struct Arg {
    pub name: Option<Name>,
    pub value: Value,
    /// Where it is written.
    pub site: Option<Site>,
}

impl From<Value> for Arg {
    fn from(value: Value) -> Self {
        Self { name: None, value, site: None }
    }
}

pub trait Arguments {
    fn positional(&self) -> impl Iterator<Item = Arg>;

    fn keyword(&self, names: &str) -> Option<Arg>;

    fn at(&self, position: usize) -> Option<Value> {
        self.positional().nth(position).map(|arg| arg.value)
    }

    /// The argument that has one of the space-separated `names`, or else the one at `position`.
    fn given(&self, position: usize, names: &str) -> Option<Arg> {
        self.keyword(names).or_else(|| self.positional().nth(position))
    }

    fn named(&self, names: &str) -> Option<Value> {
        self.keyword(names).map(|arg| arg.value).filter(|value| *value != Value::Null)
    }
}

impl Arguments for [Arg] {
    fn positional(&self) -> impl Iterator<Item = Arg> {
        self.iter().copied().filter(|arg| arg.name.is_none())
    }

    fn keyword(&self, names: &str) -> Option<Arg> {
        self.iter().copied().find(|arg| arg.name.is_some_and(|name| throughline_core::text::listed(&name, names)))
    }
}

impl Value {
    pub fn unknown() -> Self {
        Self::Unknown(Name::default())
    }

    pub fn term(self) -> Option<TermId> {
        if let Self::Term(term) = self { Some(term) } else { None }
    }

    pub fn class(self) -> Option<ClassId> {
        if let Self::Class(class) = self { Some(class) } else { None }
    }

    /// Whether nothing is known of what it holds.
    pub fn is_opaque(self) -> bool {
        matches!(self, Self::Unknown(_) | Self::Term(_))
    }

    pub fn is_function(self) -> bool {
        matches!(self, Self::Function(_) | Self::Bound(_))
    }
}

/// The brackets after a type name the field that holds what else it owns, or are empty if it is itself a list.
macro_rules! arenas {
    ($($field:ident: $id:ident => $item:ty $([$($owned:ident).*])?),* $(,)?) => {
        #[derive(Default)]
        pub(super) struct Arenas {
            $($field: Vec<$item>),*
        }

        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct $id(u32);

            impl Stored for $item {
                type Id = $id;

                fn store(self, machine: &mut Machine) -> $id {
                    machine.hold(size_of::<Self>() $(+ size_of_val(&self$(.$owned)*[..]))?);
                    machine.arenas.$field.push(self);
                    $id(machine.arenas.$field.len() as u32 - 1)
                }
            }

            impl std::ops::Index<$id> for Machine<'_> {
                type Output = $item;

                fn index(&self, id: $id) -> &$item {
                    &self.arenas.$field[id.0 as usize]
                }
            }

            impl std::ops::IndexMut<$id> for Machine<'_> {
                fn index_mut(&mut self, id: $id) -> &mut $item {
                    &mut self.arenas.$field[id.0 as usize]
                }
            }
        )*
    };
}

/// Ids rise in the order of storing.
pub trait Stored {
    type Id;

    fn store(self, machine: &mut Machine) -> Self::Id;
}

arenas! {
    texts: TextId => Text [text],
    lists: ListId => Vec<Value> [],
    objects: ObjectId => Object [arguments],
    classes: ClassId => Class [ancestors],
    functions: FunctionId => Function,
    bounds: BoundId => Bound [arguments],
    terms: TermId => Term,
    scopes: ScopeId => Scope,
    forks: ForkId => Fork,
}
