//! SQLite can alter neither a column nor a key. A column is replaced where nothing holds on to it,
//! and otherwise the table is made anew, in the steps that SQLite's manual gives.

use throughline_core::secrets::PLACEHOLDER;
use throughline_core::text::one_line;
use throughline_sql::tokens::mentions;
use throughline_sql::{Column, Dialect, Index, Table};

use super::Subject;
use super::fixes::Change;

pub(super) fn change_column(subject: &Subject, column: &Column, change: &Change) -> String {
    let (table, old, new) =
        (subject.table, subject.quote(&column.name), subject.quote(&format!("{}_new", column.name)));
    let default = column
        .default
        .as_ref()
        .filter(|_| change.keeps_default)
        .map(|default| change.conversion.replace("{}", default));
    let mut changed = Column {
        data_type: format!("{} {}", change.data_type, change.reference).trim().into(),
        default,
        ..column.clone()
    };
    let is_used_in = |sql: &String| mentions(sql, &column.name, Dialect::Sqlite);
    let is_held = !column.nullable
        || changed.default.as_ref().is_some_and(|default| default.contains('(') || !change.reference.is_empty())
        || table.primary_key.contains(&column.name)
        || table.foreign_keys.iter().any(|key| key.columns.contains(&column.name))
        || table.checks.iter().any(|check| is_used_in(&check.expression))
        || table.indexes.iter().any(|index| index.columns.iter().chain(&index.predicate).any(is_used_in))
        || table.columns.iter().flat_map(|other| &other.generated).any(is_used_in)
        || subject.may_be_in_a_view(&column.name);
    if is_held && !subject.rebuilds.spend(1) {
        return format!(
            "-- Make the table anew, as in its other fixes, with {}",
            one_line(&definition(subject, &changed))
        );
    }
    if is_held {
        let columns =
            table.columns.iter().map(|own| if own.name == column.name { changed.clone() } else { own.clone() });
        let value =
            |name: &str| if name == column.name { change.conversion.replace("{}", &old) } else { subject.quote(name) };
        return rebuild(subject, &Table { columns: columns.collect(), ..table.clone() }, value);
    }
    changed.name += "_new";
    let steps = [
        subject.alter(&format!("ADD COLUMN {}", definition(subject, &changed))),
        format!("UPDATE {} SET {new} = {};", subject.own(), change.conversion.replace("{}", &old)),
        subject.alter(&format!("DROP COLUMN {old}")),
        subject.alter(&format!("RENAME COLUMN {new} TO {old}")),
    ];
    steps.join("\n")
}

/// With no `key`, the row id becomes a column.
pub(super) fn add_primary_key(subject: &Subject, key: Option<Vec<String>>) -> String {
    let mut keyed = subject.table.clone();
    keyed.primary_key = key.unwrap_or_else(|| {
        keyed.columns.insert(0, Column { name: "id".into(), data_type: "INTEGER".into(), ..Column::default() });
        vec!["id".into()]
    });
    rebuild(
        subject,
        &keyed,
        |name| if subject.table.column(name).is_some() { subject.quote(name) } else { "rowid".into() },
    )
}

/// `value` gives what fills each of the new table's columns.
fn rebuild(subject: &Subject, wanted: &Table, value: impl Fn(&str) -> String) -> String {
    let (old, new) = (subject.own(), subject.quote(&format!("{}_new", wanted.name)));
    let mut parts: Vec<_> = wanted.columns.iter().map(|column| definition(subject, column)).collect();
    let counts_up = wanted.columns.iter().any(|column| column.generated.as_deref() == Some("autoincrement"));
    if !wanted.primary_key.is_empty() {
        parts.push(format!(
            "PRIMARY KEY ({}{})",
            subject.list(&wanted.primary_key),
            if counts_up { " AUTOINCREMENT" } else { "" }
        ));
    }
    let (constraints, indexes): (Vec<_>, Vec<_>) =
        wanted.indexes.iter().filter(|index| !index.primary).partition(|index| index.is_constraint);
    parts.extend(constraints.iter().map(|index| format!("UNIQUE ({})", subject.list(&index.columns))));
    parts.extend(wanted.foreign_keys.iter().map(|key| subject.foreign_key(key)));
    parts.extend(
        wanted
            .checks
            .iter()
            .map(|check| format!("CHECK ({})", check.expression))
            .filter(|check| !check.contains(PLACEHOLDER)),
    );
    let stored = wanted.columns.iter().filter(|column| column.expression().is_none());
    let create_index = |index: &Index| {
        let parts: Vec<_> = index
            .columns
            .iter()
            .map(|part| if wanted.column(part).is_some() { subject.quote(part) } else { part.clone() })
            .collect();
        let condition = index.predicate.as_ref().map(|predicate| format!(" WHERE {predicate}")).unwrap_or_default();
        format!(
            "CREATE {}INDEX {} ON {old} ({}){condition};",
            if index.unique { "UNIQUE " } else { "" },
            subject.quote(&index.name),
            parts.join(", ")
        )
    };
    let steps = [
        "-- This makes the table anew. Add back any trigger, collation, or default or check of a secret column.".into(),
        "PRAGMA foreign_keys = OFF; PRAGMA legacy_alter_table = ON; BEGIN;".into(),
        format!("CREATE TABLE {new} ({});", parts.join(", ")),
        format!(
            "INSERT INTO {new} SELECT {} FROM {old};",
            stored.map(|column| value(&column.name)).collect::<Vec<_>>().join(", ")
        ),
        format!("DROP TABLE {old}; ALTER TABLE {new} RENAME TO {old};"),
    ];
    steps
        .into_iter()
        .chain(indexes.into_iter().map(create_index))
        .chain(["COMMIT;".into()])
        .collect::<Vec<_>>()
        .join("\n")
}

fn definition(subject: &Subject, column: &Column) -> String {
    let parts = [
        Some(column.data_type.clone()),
        (!column.nullable).then(|| "NOT NULL".into()),
        column
            .default
            .as_ref()
            .filter(|default| !default.contains(PLACEHOLDER))
            .map(|default| format!("DEFAULT ({default})")),
        column.expression().map(|expression| format!("AS {expression}")),
    ];
    parts
        .into_iter()
        .flatten()
        .filter(|part| !part.is_empty())
        .fold(subject.quote(&column.name), |sql, part| sql + " " + &part)
}
