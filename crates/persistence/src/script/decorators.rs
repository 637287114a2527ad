//! Decorators, and the options that they and other calls are given.

use throughline_core::text::listed;
use throughline_program::Sym;

use super::{Reading, Term, Values};

impl Values<'_> {
    pub fn decorators(&self, sym: Sym) -> Vec<Term> {
        let unit = self.program.unit(sym.file);
        unit[unit[sym.def].annotations].iter().map(|it| self.term(sym.file.site(*it))).collect()
    }

    /// The first that has one of `names`.
    pub fn decorator(&self, sym: Sym, names: &str) -> Option<Term> {
        self.decorators(sym).into_iter().find(|it| listed(self.name(it), names))
    }

    /// All the arguments as one, since the options may come first, second or third.
    pub fn options(&self, call: &Term) -> Reading {
        self.read_all(&self.arguments(call))
    }

    pub fn is_set(&self, options: &Reading, key: &str) -> bool {
        options.first(key).is_some_and(|it| self.is_always(it, true))
    }
}
