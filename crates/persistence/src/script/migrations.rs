//! The tables and columns that migrations name.

use crate::{Mapping, Mention, MentionKind, Place};

/// A table, or a word that may be a column of it.
pub(crate) struct Migrated {
    pub table: String,
    pub column: Option<String>,
    pub place: Place,
    pub migration: String,
}

impl Migrated {
    /// What no model or DDL has any more is left out.
    pub fn add_to(self, mapping: &mut Mapping) {
        let (Self { table, column, place, migration }, catalog) = (self, &mapping.catalog);
        let Some(table) = catalog.find(None, &table).map(|it| it.table) else { return };
        if column.as_ref().is_none_or(|it| catalog.has_column(table, it)) {
            let column = column.map(|it| catalog.column(table, &it));
            mapping.mentions.push(Mention { kind: MentionKind::Migration, place, symbol: migration, table, column });
        }
    }
}
