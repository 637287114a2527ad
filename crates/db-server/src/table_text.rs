//! A table as compact text that reads like its DDL.

use std::fmt::Write;

use throughline_core::text::{LINE_LIMIT, clip, one_line};
use throughline_core::wording::{count, first_few};
use throughline_sql::{Column, ForeignKey, Schema, Table, TableKind};

/// Partitions named in a list of tables. `describe_table` gives them all.
const PARTITIONS_LISTED: usize = 3;

/// With `in_detail`, partitions come with their bounds.
pub fn write_table(schema: &Schema, table: &Table, in_detail: bool, out: &mut String) {
    let mut heading = schema.name_of(table);
    let _ = match (table.kind, &table.partition_of) {
        (TableKind::View, _) => write!(heading, " (view)"),
        (TableKind::MaterializedView, _) => write!(heading, " (materialized view)"),
        (_, Some(parent)) => write!(heading, " (partition of {parent})"),
        _ if !table.inherits.is_empty() => write!(heading, " (inherits {})", table.inherits.join(", ")),
        _ => Ok(()),
    };
    let _ = writeln!(out, "{}", row(&with_comment(heading, table.comment.as_deref())));
    let mut line = |text: String| out.push_str(&format!(" {}\n", row(&text)));
    table.columns.iter().for_each(|column| line(column_text(schema, table, column)));
    if table.primary_key.len() > 1 {
        line(format!("primary key ({})", table.primary_key.join(", ")));
    }
    for key in table.foreign_keys.iter().filter(|key| key.columns.len() > 1) {
        line(format!("({}) {}", key.columns.join(", "), reference(schema, key)));
    }
    for index in table.indexes.iter().filter(|index| !index.primary) {
        let kind = index
            .method
            .iter()
            .map(String::as_str)
            .chain([if index.unique { "unique" } else { "index" }])
            .collect::<Vec<_>>()
            .join(" ");
        let name = if index.name.starts_with("sqlite_autoindex") { "" } else { &index.name };
        let predicate = index.predicate.as_ref().map(|predicate| format!(" where {predicate}")).unwrap_or_default();
        line(format!("{kind} {name} ({}){predicate}", index.columns.join(", ")));
    }
    table.checks.iter().for_each(|check| line(format!("check ({})", check.expression)));
    if let Some(key) = &table.partitioned_by {
        let names: Vec<_> = table.partitions.iter().map(|partition| &partition.name).collect();
        let listed = if in_detail { String::new() } else { first_few(&names, PARTITIONS_LISTED) };
        line(format!("partitioned by {key} into {}: {listed}", count(names.len(), "partition")));
    }
    for partition in table.partitions.iter().filter(|_| in_detail) {
        line(format!("partition {} {}", partition.name, partition.bound.as_deref().unwrap_or_default()));
    }
}

fn column_text(schema: &Schema, table: &Table, column: &Column) -> String {
    let mut text = format!("{} {}", column.name, column.data_type);
    if !column.values.is_empty() && !column.data_type.starts_with("enum(") {
        let _ = write!(text, " enum({})", column.values.join(", "));
    }
    if table.primary_key == [column.name.as_str()] {
        text += " primary key";
    } else if !column.nullable {
        text += " not null";
    }
    let _ = match column.default.as_deref() {
        Some(default) if default.starts_with("nextval(") => write!(text, " serial"),
        Some(default) => write!(text, " default {default}"),
        None => Ok(()),
    };
    column.generated.iter().for_each(|generated| text.push_str(&format!(" {generated}")));
    for key in table.foreign_keys.iter().filter(|key| key.columns == [column.name.as_str()]) {
        let _ = write!(text, " {}", reference(schema, key));
    }
    with_comment(text + if column.secret { " SECRET" } else { "" }, column.comment.as_deref())
}

fn reference(schema: &Schema, key: &ForeignKey) -> String {
    let target = schema.qualified(key.ref_schema.as_deref(), &key.ref_table);
    format!("-> {target}({}){}", key.ref_columns.join(", "), on_delete(key))
}

pub fn on_delete(key: &ForeignKey) -> String {
    key.on_delete.as_ref().map(|action| format!(" on delete {action}")).unwrap_or_default()
}

fn with_comment(text: String, comment: Option<&str>) -> String {
    comment.map_or(text.clone(), |comment| format!("{text} -- {comment}"))
}

/// Catalog text on one line, so that it cannot pass for another row.
pub fn row(text: &str) -> String {
    clip(&one_line(text), LINE_LIMIT).into_owned()
}
