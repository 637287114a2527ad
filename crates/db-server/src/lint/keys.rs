//! Primary keys, and the types of foreign keys.

use std::sync::LazyLock;

use regex::Regex;
use throughline_sql::tokens::mentions;
use throughline_sql::{Column, Dialect, Index};

use super::fixes::Change;
use super::{Finding, Severity, Subject, sqlite_fixes};

pub(super) fn no_primary_key(subject: &Subject) -> Vec<Finding> {
    let (table, dialect) = (subject.table, subject.schema.dialect);
    // Before PostgreSQL 11, only the partitions could have one.
    let partitions = table.partitions.iter().map(|partition| subject.by_name.get(&partition.name));
    let is_keyed_in_parts = !table.partitions.is_empty()
        && partitions.into_iter().all(|part| part.is_some_and(|part| !part.primary_key.is_empty()));
    if !table.primary_key.is_empty() || table.partition_of.is_some() || is_keyed_in_parts {
        return Vec::new();
    }
    let is_required = |name: &String| table.column(name).is_some_and(|column| !column.nullable);
    let is_candidate =
        |index: &&Index| index.unique && index.predicate.is_none() && index.columns.iter().all(is_required);
    let unique = table.indexes.iter().find(is_candidate).map(|index| index.columns.clone());
    let names = || table.columns.iter().map(|column| column.name.clone());
    let is_link = table.columns.len() > 1 && names().all(|name| name.to_lowercase().ends_with("_id"));
    let likely =
        names().find(|name| name.eq_ignore_ascii_case("id")).map(|id| vec![id]).or(is_link.then(|| names().collect()));
    let severity = if unique.is_some() { Severity::Low } else { Severity::Medium };
    let mut key = unique.or(likely);
    // A partitioned table's key must hold what it is split by.
    if let Some((key, split)) = key.as_mut().zip(table.partitioned_by.as_ref()) {
        key.extend(names().filter(|name| !key.contains(name) && mentions(split, name, dialect)).collect::<Vec<_>>());
    }
    let fix = match (key, dialect) {
        (key, Dialect::Sqlite) => sqlite_fixes::add_primary_key(subject, key),
        (Some(key), _) => subject.alter(&format!("ADD PRIMARY KEY ({})", subject.list(&key))),
        (None, Dialect::Postgres) => subject.alter("ADD COLUMN id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY"),
        (None, Dialect::Mysql) => subject.alter("ADD COLUMN id bigint NOT NULL AUTO_INCREMENT PRIMARY KEY FIRST"),
    };
    let message =
        "it has no primary key, so one row cannot be told from a duplicate, and replication and ORMs need one".into();
    vec![subject.finding("no_primary_key", severity, None, message, fix)]
}

pub(super) fn type_mismatch(subject: &Subject) -> Vec<Finding> {
    let dialect = subject.schema.dialect;
    let mut findings = Vec::new();
    for key in subject.own_foreign_keys() {
        let Some(target) = subject.target(key) else { continue };
        let pairs = key
            .columns
            .iter()
            .zip(&key.ref_columns)
            .filter_map(|(own, theirs)| subject.table.column(own).zip(target.column(theirs)));
        for (own, theirs) in pairs.filter(|(own, theirs)| comparable(own, dialect) != comparable(theirs, dialect)) {
            let message = format!(
                "it is {}, but {}.{} is {}, so a key that fits one may not fit the other, and joins convert",
                own.data_type,
                subject.schema.name_of(target),
                theirs.name,
                theirs.data_type
            );
            let mut fix = subject.change_column(own, &Change::to_type(base_type(theirs)));
            if let Some(name) = key.name.as_ref().filter(|_| dialect == Dialect::Mysql) {
                let (name, key) = (subject.quote(name), subject.foreign_key(key));
                let add = format!("ADD CONSTRAINT {name} {key}");
                fix = [subject.alter(&format!("DROP FOREIGN KEY {name}")), fix, subject.alter(&add)].join("\n");
            }
            findings.push(subject.finding(
                "foreign_key_type_mismatch",
                Severity::Medium,
                Some(&own.name),
                message,
                fix,
            ));
        }
    }
    findings
}

pub(super) fn base_type(column: &Column) -> &str {
    column.data_type.split(" (domain ").next().unwrap_or_default()
}

/// A type less what makes no difference to its values.
pub(super) fn comparable(column: &Column, dialect: Dialect) -> String {
    static DISPLAY_WIDTH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"int\(\d+\)").expect("a fixed pattern"));
    let written = base_type(column).to_lowercase();
    // SQLite goes by a type's affinity, whose rules apply in this order.
    let affinities = [
        ("int", "integer"),
        ("char", "text"),
        ("clob", "text"),
        ("text", "text"),
        ("blob", "blob"),
        ("real", "real"),
        ("floa", "real"),
        ("doub", "real"),
    ];
    match dialect {
        Dialect::Sqlite if written.is_empty() => "blob".into(),
        Dialect::Sqlite => affinities
            .into_iter()
            .find(|(part, _)| written.contains(part))
            .map_or("numeric", |(_, affinity)| affinity)
            .into(),
        Dialect::Postgres if written == "character varying" => "text".into(),
        _ => DISPLAY_WIDTH.replace(&written, "int").replace(" zerofill", ""),
    }
}
