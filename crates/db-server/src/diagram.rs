//! A Mermaid ER diagram of some tables, with their neighbours by name only.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;

use throughline_core::text::among;
use throughline_sql::{Column, ForeignKey, Schema, Table};

/// Past this many, the tables that refer to one chosen table are only counted.
const MOST_REFERRERS: usize = 30;

/// One foreign key of a schema, between tables as [`Schema::name_of`] names them.
#[derive(Hash)]
pub struct Link {
    from: String,
    to: String,
    line: String,
}

pub fn links(schema: &Schema) -> Vec<Link> {
    let link = |table: &Table, key: &ForeignKey| {
        let (from, to) = (schema.name_of(table), schema.qualified(key.ref_schema.as_deref(), &key.ref_table));
        let is_optional = key.columns.iter().any(|name| table.column(name).is_some_and(|column| column.nullable));
        let is_one_to_one = table.primary_key == key.columns
            || table
                .indexes
                .iter()
                .any(|index| index.unique && index.predicate.is_none() && index.columns == key.columns);
        let (parent_end, child_end) = (if is_optional { "|o" } else { "||" }, if is_one_to_one { "o|" } else { "o{" });
        let line = format!(
            "{} {parent_end}--{child_end} {} : {}",
            quoted(&to),
            quoted(&from),
            quoted(&key.columns.join(", "))
        );
        Link { from, to, line }
    };
    // A partition's keys are drawn from its parent.
    let tables = schema.tables.iter().filter(|table| table.partition_of.is_none());
    tables.flat_map(|table| table.foreign_keys.iter().map(move |key| link(table, key))).collect()
}

pub fn draw(naming: &Schema, tables: &[Table], links: &[Link]) -> String {
    let mut out = String::from("erDiagram\n");
    for table in tables {
        let _ = writeln!(out, "{} {{", quoted(&naming.name_of(table)));
        table.columns.iter().for_each(|column| out.push_str(&attribute(table, column)));
        out += "}\n";
    }
    let names: Vec<_> = tables.iter().map(|table| naming.name_of(table)).collect();
    let chosen: HashSet<_> = names.iter().collect();
    let mut lines: BTreeSet<_> =
        links.iter().filter(|link| chosen.contains(&link.from)).map(|link| link.line.clone()).collect();
    for name in &names {
        let referrers: Vec<_> = links.iter().filter(|link| link.to == *name && !chosen.contains(&link.from)).collect();
        lines.extend(referrers.iter().take(MOST_REFERRERS).map(|link| link.line.clone()));
        if referrers.len() > MOST_REFERRERS {
            lines.insert(format!(
                "%% {} more foreign keys refer to {}; describe_table lists them",
                referrers.len() - MOST_REFERRERS,
                quoted(name)
            ));
        }
    }
    lines.into_iter().fold(out, |out, line| out + &line + "\n")
}

fn attribute(table: &Table, column: &Column) -> String {
    let alone = [column.name.as_str()];
    let roles = [
        ("PK", table.primary_key.contains(&column.name)),
        ("FK", table.foreign_keys.iter().any(|key| key.columns.contains(&column.name))),
        (
            "UK",
            table
                .indexes
                .iter()
                .any(|index| index.unique && !index.primary && index.predicate.is_none() && index.columns == alone),
        ),
    ];
    let roles: Vec<_> = roles.into_iter().filter_map(|(role, has_it)| has_it.then_some(role)).collect();
    // An attribute's type is one word, so only its first part is given.
    let data_type = column.data_type.replace("character varying", "varchar");
    let data_type = word(data_type.split(['(', ' ']).next().filter(|name| !name.is_empty()).unwrap_or("unknown"));
    let parts =
        [data_type, word(&column.name), roles.join(","), if column.secret { quoted("SECRET") } else { String::new() }];
    format!(" {}\n", parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" "))
}

/// Mermaid has no escapes here, so what it could read as syntax or markup is replaced.
fn quoted(name: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || " _.,-$".contains(c);
    let name: String = name.chars().map(|c| if is_safe(c) { c } else { '_' }).collect();
    format!("\"{}\"", name.replace("direction ", "direction_"))
}

fn word(name: &str) -> String {
    let name: String = name.chars().map(|c| if c.is_alphanumeric() || "[]".contains(c) { c } else { '_' }).collect();
    let is_usable = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && !among(name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default(), "pk fk uk");
    if is_usable { name } else { format!("_{name}") }
}
