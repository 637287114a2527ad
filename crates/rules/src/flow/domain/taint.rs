//! One piece of outside data inside a value.

use super::{Input, Trail};

bitflags::bitflags! {
    /// A bit for each class of flaw, in the order of their definitions, and a few for what was done to the data.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Classes: u64 {
        const FLAWS = (1 << 56) - 1;
        /// It follows a leading `/`, above which no `..` leads once the path is cleaned.
        const ROOTED = 1 << 57;
        /// One character, so a test that it is not `<` is a test that it holds none.
        const CHARACTER = 1 << 58;
        /// It stands between quotes, so it is meant as a value and not as a piece of syntax.
        const QUOTED = 1 << 59;
        /// It cannot close a quoted literal, so it is harmless inside one.
        const QUOTELESS = 1 << 60;
        /// A path without `..`, whose start tells where it leads.
        const NORMALISED = 1 << 61;
        /// The host of a URL.
        const HOST = 1 << 62;
        /// A library made it, so it may be no text at all.
        const COMPUTED = 1 << 63;
    }
}

impl Classes {
    pub const LIMIT: usize = 56;

    pub fn nth(index: usize) -> Self {
        Self::from_bits_retain(1 << index)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// A request as an object. It is no text itself, but what is read from it is checked under its name.
    Carrier,
    Unknown,
    /// Read from a database, where an earlier request may have put it.
    Stored,
    /// From a request, by way of a field or a module's variable that any code may write.
    Shared,
    Request,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Taint {
    pub input: Input,
    pub origin: Origin,
    /// What it can no longer cause.
    pub cleared: Classes,
    pub trail: Trail,
}

impl Taint {
    /// Whether someone outside is known to choose it.
    pub fn is_proven(&self) -> bool {
        self.origin >= Origin::Stored
    }

    pub fn clearing(self, classes: Classes) -> Self {
        Self { cleared: self.cleared | classes, ..self }
    }
}
