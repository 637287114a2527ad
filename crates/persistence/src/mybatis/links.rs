//! The evidence that a field holds a column, and which of it stands.

use foldhash::HashSet;
use throughline_program::Resolver;

use crate::{Binding, Mapping, Mention};

#[derive(Default)]
pub(super) struct Links {
    pub mentions: Vec<Mention>,
    /// The field is loaded from its class's own table, or saved there.
    pub firm: Vec<Binding>,
    /// It is filled from a joined table, or compared with a column. A key does that for each table that has it.
    pub loose: Vec<Binding>,
}

impl Links {
    /// A loose binding counts only for a field that has no firm one.
    pub fn settle(self, resolver: &Resolver, mapping: &mut Mapping) {
        let at_home: HashSet<_> = mapping.bindings.iter().chain(&self.firm).map(|it| (it.class, it.field)).collect();
        let is_homeless =
            |it: &Binding| !resolver.lineage(it.class).into_iter().any(|class| at_home.contains(&(class, it.field)));

        let standing = self.firm.into_iter().chain(self.loose.into_iter().filter(is_homeless));
        mapping.bindings.extend(standing);
        let constants = super::examples::column_constants(resolver, &mapping.bindings);
        let mut seen = HashSet::default();
        mapping.mentions.extend(self.mentions.into_iter().chain(constants).filter(|it| seen.insert(it.clone())));
    }
}
