//! The tables that `table` and `schema` arguments choose.

use anyhow::{Result, ensure};
use throughline_core::Note;
use throughline_core::files::NameGlob;
use throughline_core::wording::{did_you_mean, first_few};
use throughline_sql::Table;

use crate::engines::{Catalog, Request};

/// A name less the quotes that SQL would want around it.
pub fn unquoted(name: &str) -> String {
    name.trim().split('.').map(|part| part.trim_matches(['"', '`'])).collect::<Vec<_>>().join(".")
}

/// Letter case decides only between names that differ in nothing else.
pub fn select<'a>(catalog: &'a Catalog, request: &Request) -> Result<Vec<&'a Table>> {
    let mut tables: Vec<_> = catalog.schema.tables.iter().collect();
    // SQLite has one schema, whatever it is called.
    if let Some(wanted) = request.schema.filter(|_| !catalog.schema_names.is_empty()) {
        let glob = NameGlob::new(wanted)?;
        let known = &catalog.schema_names;
        ensure!(
            known.iter().any(|name| glob.matches(name)),
            "there is no schema `{wanted}`. The schemas are: {}",
            first_few(known, 20)
        );
        tables.retain(|table| table.schema.as_deref().is_some_and(|schema| glob.matches(schema)));
    }
    if let Some(wanted) = request.table {
        let glob = NameGlob::new(wanted)?;
        let names = |table: &Table| {
            let qualified =
                table.schema.as_ref().filter(|_| wanted.contains('.')).map(|schema| format!("{schema}.{}", table.name));
            qualified.into_iter().chain([table.name.clone()])
        };
        let is_exact = |table: &&Table| names(table).any(|name| name == wanted);
        let any_is_exact = tables.iter().any(is_exact);
        tables
            .retain(|table| if any_is_exact { is_exact(table) } else { names(table).any(|name| glob.matches(&name)) });
    }
    Ok(tables)
}

/// Names those of `tables` whose columns could not be read.
pub fn unreadable_note(catalog: &Catalog, tables: &[&Table]) -> Option<Note> {
    let described = tables.iter().filter_map(|table| {
        let reason = catalog.unreadable.get(&(table.schema.clone(), table.name.clone()))?;
        Some(format!("{} ({reason})", catalog.schema.name_of(table)))
    });
    Note::naming("no_columns", "columns that cannot be read are missing from", &described.collect::<Vec<_>>())
}

pub fn no_such_table(catalog: &Catalog, wanted: &str) -> String {
    let names: Vec<_> = catalog.schema.tables.iter().map(|table| catalog.schema.name_of(table)).collect();
    let hint = did_you_mean(wanted, names.iter().map(String::as_str));
    format!("no table or view matches `{wanted}`.{hint} get_db_schema with no `table` lists them")
}
