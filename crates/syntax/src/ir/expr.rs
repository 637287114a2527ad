//! Expressions. Types are written as expressions too, as they are in Python.

use super::{DefId, ExprId, Exprs, Name, Text, Unit};

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub role: Role,
    /// For a member or a call, the line of its name.
    pub line: u32,
    /// The innermost definition: a function, or the variable that this helps to initialise.
    pub owner: DefId,
    pub parent: Option<ExprId>,
}

/// How a name is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Value,
    Callee,
    Constructed,
    Write,
    Type,
    Supertype,
    Annotation,
    Import,
    Export,
    /// The tag of a JSX element.
    Markup,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    /// Anything that the IR has no form for, with the expressions inside it.
    Other(Exprs),
    Null,
    Bool(bool),
    Number(Text),
    Char(Text),
    Str(Text),
    /// A regular expression literal, without its slashes and flags.
    Regex(Text),
    /// A string built from parts.
    Template(Exprs),
    /// `binding` is set where the file's own scopes decide what the name means.
    Name {
        name: Name,
        binding: Option<DefId>,
    },
    This,
    Super,
    Field {
        object: ExprId,
        name: Name,
    },
    Index {
        object: ExprId,
        index: ExprId,
    },
    /// A part of a list or a string, of the same type as the whole. A bound that is left out is `Null`.
    Slice {
        object: ExprId,
        bounds: Exprs,
    },
    /// Java's `object::name`.
    MethodRef {
        object: ExprId,
        name: Name,
    },
    Call {
        callee: ExprId,
        args: Exprs,
        type_args: Exprs,
    },
    /// `body` is an anonymous subclass.
    New {
        class: ExprId,
        args: Exprs,
        body: Option<DefId>,
    },
    /// A named argument.
    Keyword {
        name: Name,
        value: ExprId,
    },
    Pair {
        key: ExprId,
        value: ExprId,
    },
    Spread(ExprId),
    /// Operators are spelled as in C: Python's `or` is `||`.
    Binary {
        operator: Name,
        left: ExprId,
        right: ExprId,
    },
    Unary {
        operator: Name,
        operand: ExprId,
    },
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// `a += b` is lowered as `a = a + b`, with the one target in both places.
    Assign {
        target: ExprId,
        value: ExprId,
    },
    List(Exprs),
    Tuple(Exprs),
    /// Pairs, spreads and, in an object literal, the members of `object`.
    Map {
        entries: Exprs,
        object: Option<DefId>,
    },
    Member(DefId),
    /// `clauses` are the sources and conditions. A `Pair` as the item makes a map.
    Comprehension {
        item: ExprId,
        clauses: Exprs,
    },
    /// A function as a value, or a function type.
    Function(DefId),
    /// A class as a value, or a type that is written out in place.
    Class(DefId),
    Cast {
        value: ExprId,
        ty: ExprId,
    },
    Await(ExprId),
    /// What a loop takes from a collection.
    Element(ExprId),
    /// What a loop takes as the key or position.
    Key(ExprId),
    /// What Python's `with` binds.
    Enter(ExprId),
    /// One of several values that are unpacked.
    Part {
        whole: ExprId,
        index: u32,
    },
    /// A module or package, as an import names it.
    Module(Text),
    /// A JSX element, with its attributes as keywords and then its children.
    Markup {
        tag: ExprId,
        parts: Exprs,
    },
    Generic {
        base: ExprId,
        args: Exprs,
    },
    ArrayOf(ExprId),
    MapOf {
        key: ExprId,
        value: ExprId,
    },
    Union(Exprs),
    Intersection(Exprs),
    /// The type of a value.
    TypeOf(ExprId),
    /// Java's `Type.class`.
    ClassOf(ExprId),
}

impl Expr {
    /// The name that this expression mentions.
    pub fn name(&self) -> Option<Name> {
        match self.kind {
            ExprKind::Name { name, .. } | ExprKind::Field { name, .. } | ExprKind::MethodRef { name, .. } => Some(name),
            _ => None,
        }
    }
}

impl ExprKind {
    /// The expressions directly inside this one.
    pub fn children(self, unit: &Unit) -> impl Iterator<Item = ExprId> {
        let (single, lists) = self.operands();
        single.into_iter().flatten().chain(lists.into_iter().flat_map(|list| unit[list].iter().copied()))
    }

    pub(crate) fn operands(self) -> ([Option<ExprId>; 3], [Exprs; 2]) {
        use ExprKind::*;
        let none = Exprs::default();
        match self {
            Null
            | Bool(_)
            | Number(_)
            | Char(_)
            | Str(_)
            | Regex(_)
            | Name { .. }
            | This
            | Super
            | Member(_)
            | Function(_)
            | Class(_)
            | Module(_) => ([None; 3], [none; 2]),
            Other(list)
            | Template(list)
            | List(list)
            | Tuple(list)
            | Union(list)
            | Intersection(list)
            | Map { entries: list, .. } => ([None; 3], [list, none]),
            Field { object: one, .. }
            | MethodRef { object: one, .. }
            | Keyword { value: one, .. }
            | Spread(one)
            | Unary { operand: one, .. }
            | Await(one)
            | Element(one)
            | Key(one)
            | Enter(one)
            | ArrayOf(one)
            | Part { whole: one, .. }
            | TypeOf(one)
            | ClassOf(one) => ([Some(one), None, None], [none; 2]),
            Index { object: one, index: two }
            | Pair { key: one, value: two }
            | Binary { left: one, right: two, .. }
            | Assign { target: one, value: two }
            | Cast { value: one, ty: two }
            | MapOf { key: one, value: two } => ([Some(one), Some(two), None], [none; 2]),
            Slice { object: one, bounds: list }
            | New { class: one, args: list, .. }
            | Markup { tag: one, parts: list }
            | Comprehension { item: one, clauses: list }
            | Generic { base: one, args: list } => ([Some(one), None, None], [list, none]),
            Call { callee, args, type_args } => ([Some(callee), None, None], [args, type_args]),
            Conditional { condition, then, otherwise } => ([Some(condition), Some(then), Some(otherwise)], [none; 2]),
        }
    }
}
