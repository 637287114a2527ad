//! The columns that a schema itself says hold one another's values.

use std::collections::HashMap;

use crate::tokens::tokens;
use crate::{Schema, Table};

/// A column, by its table's place in the schema and its own in the table.
pub(crate) type Place = (usize, usize);

/// Pairs of a column and one that shows its values: a foreign key to it, a column computed from it,
/// or its namesake in a parent or a child table.
pub(crate) fn value_flows(schema: &Schema) -> Vec<(Place, Place)> {
    let by_name: HashMap<_, _> =
        schema.tables.iter().enumerate().map(|(at, table)| (schema.name_of(table), at)).collect();
    let place = |table: usize, name: &str| {
        let Table { columns, .. } = &schema.tables[table];
        Some((table, columns.iter().position(|column| column.name.eq_ignore_ascii_case(name))?))
    };
    let mut flows = Vec::new();
    for (at, table) in schema.tables.iter().enumerate() {
        for key in &table.foreign_keys {
            let Some(&target) = by_name.get(&schema.qualified(key.ref_schema.as_deref(), &key.ref_table)) else {
                continue;
            };
            let pairs = key.ref_columns.iter().zip(&key.columns);
            flows.extend(pairs.filter_map(|(theirs, own)| place(target, theirs).zip(place(at, own))));
        }
        for (index, column) in table.columns.iter().enumerate() {
            let own = (at, index);
            let parents = table.parents().filter_map(|parent| place(*by_name.get(parent)?, &column.name));
            flows.extend(parents.flat_map(|theirs| [(theirs, own), (own, theirs)]));
            let expression = column.expression().unwrap_or_default();
            let inputs = tokens(expression, schema.dialect).into_iter().filter(|token| !token.text.starts_with('\''));
            flows.extend(inputs.filter_map(|token| Some((place(at, &token.unquoted())?, own))));
        }
    }
    flows
}
