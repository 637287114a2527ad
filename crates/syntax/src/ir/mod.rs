//! The model of one file. Its parts sit in flat arenas and point at each other by number.

mod definition;
mod expr;
mod stmt;
mod template;
mod unit;

use std::num::NonZeroU32;
use std::ops::Range;

pub use definition::{DefKind, Definition, Flags, Shape};
pub use expr::{Expr, ExprKind, Role};
pub use stmt::Stmt;
pub use template::{Attribute, Element, Template};
pub(crate) use unit::Member;
pub use unit::{Assignment, Unit};

/// An identifier, interned so that comparing and hashing cost nothing.
pub type Name = ustr::Ustr;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(NonZeroU32);

        impl $name {
            pub(crate) const fn at(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    };
}

macro_rules! run {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name(u32, u32);

        impl $name {
            pub(crate) fn new(range: Range<usize>) -> Self {
                Self(range.start as u32, range.end.max(range.start) as u32)
            }

            pub fn range(self) -> Range<usize> {
                self.0 as usize..self.1 as usize
            }

            pub fn is_empty(self) -> bool {
                self.0 == self.1
            }
        }
    };
}

id!(
    /// A definition of one unit.
    DefId
);
id!(
    /// An expression of one unit. Numbers rise in the order of evaluation.
    ExprId
);
run!(
    /// A list of expressions.
    Exprs
);
run!(
    /// A list of statements.
    Block
);
run!(
    /// The value of a literal.
    Text
);
run!(
    /// Bytes of the source.
    Span
);

impl DefId {
    /// The file itself.
    pub const MODULE: Self = Self::at(0);
}
