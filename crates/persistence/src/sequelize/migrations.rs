//! The tables and columns that the calls of a `QueryInterface` name.

use throughline_core::files::file_name;
use throughline_core::text::listed;
use throughline_program::FileId;

use crate::script::{Migrated, Term, Values};

const TAKE_COLUMNS: &str = "addColumn removeColumn changeColumn renameColumn addIndex removeIndex addConstraint";
const TAKE_OBJECTS: &str = "createTable dropTable renameTable bulkInsert bulkUpdate bulkDelete";

pub(super) fn in_file(file: FileId, values: &Values) -> Vec<Migrated> {
    let sites = values.program.unit(file).exprs().map(|(expr, _)| file.site(expr));
    let is_change = |name: &str| listed(name, TAKE_COLUMNS) || listed(name, TAKE_OBJECTS);
    let calls = sites.filter(|it| values.called_at(*it).is_some_and(|name| is_change(&name)));
    calls.flat_map(|it| values.afresh(|| in_call(&values.term(it), values))).collect()
}

fn in_call(call: &Term, values: &Values) -> Vec<Migrated> {
    let arguments = values.arguments(call);
    let Some((table, place)) = arguments.first().and_then(|it| values.texts(it).pop()) else { return Vec::new() };
    let rest = values.read_all(&arguments[1..]);
    let columns = match listed(values.name(call), TAKE_COLUMNS) {
        true => [values.texts_in(&rest), values.texts_in(&values.read_key(&rest, "fields"))].concat(),
        false => rest.entries.iter().map(|it| (it.name.to_string(), it.place)).collect(),
    };
    let named = columns.into_iter().map(|(column, place)| (Some(column), place)).chain([(None, place)]);
    named
        .map(|(column, place)| Migrated {
            table: table.clone(),
            column,
            place,
            migration: file_name(&place.file).into(),
        })
        .collect()
}
