//! The tables that some statements read or write.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use throughline_persistence::{Catalog, Distinct, Mode, Statement, Table};
use throughline_syntax::Name;

#[derive(Clone, Hash, Serialize, JsonSchema)]
pub struct Access {
    pub table: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// Those that are named, and those that `*` or an entity stands for.
    pub columns: Vec<String>,
    /// Those of `columns` that hold a secret.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub secret_columns: Vec<String>,
}

impl Access {
    /// By name. A table that is only written is not among those read, whatever its `WHERE` compares.
    pub fn of(statements: &[&Statement], mode: Mode, catalog: &Catalog) -> Vec<Self> {
        let tables = statements.iter().flat_map(|it| it.tables()).filter(|(_, own)| *own == mode);
        let mut columns: BTreeMap<Table, Distinct<Name>> =
            tables.map(|(table, _)| (table, Distinct::default())).collect();
        for touch in statements.iter().flat_map(|it| &it.touches).filter(|it| it.mode == mode && it.is_sure) {
            if let Some(known) = columns.get_mut(&touch.table) {
                known.extend(touch.column);
            }
        }
        let access = |(table, columns): (Table, Distinct<Name>)| Self {
            table: table.name.to_string(),
            schema: table.schema.map(|it| it.to_string()),
            secret_columns: columns.iter().filter(|it| catalog.is_secret(table, it)).map(Name::to_string).collect(),
            columns: columns.iter().map(Name::to_string).collect(),
        };
        columns.into_iter().map(access).collect()
    }

    pub fn name(&self) -> String {
        self.schema.as_ref().map_or(self.table.clone(), |schema| format!("{schema}.{}", self.table))
    }
}

/// "reads a, b; writes c". Empty where there is neither.
pub fn in_words(reads: &[String], writes: &[String]) -> String {
    let sides = [("reads", reads), ("writes", writes)].into_iter().filter(|(_, tables)| !tables.is_empty());
    Vec::from_iter(sides.map(|(verb, tables)| format!("{verb} {}", tables.join(", ")))).join("; ")
}

pub fn names(accesses: &[Access]) -> Vec<String> {
    accesses.iter().map(Access::name).collect()
}
