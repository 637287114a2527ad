//! Indexes that are missing, and indexes that another makes needless.

use std::cmp::Reverse;

use throughline_sql::{Dialect, ForeignKey, Index, Table};

use super::{Finding, Severity, Subject};

pub(super) fn unindexed_foreign_key(subject: &Subject) -> Vec<Finding> {
    let parts: Vec<_> =
        subject.table.partitions.iter().filter_map(|partition| subject.by_name.get(&partition.name)).collect();
    let is_served = |key: &&ForeignKey| {
        serves(subject.table, key) || !parts.is_empty() && parts.iter().all(|part| serves(part, key))
    };
    let finding = |key: &ForeignKey| {
        let target = subject.schema.qualified(key.ref_schema.as_deref(), &key.ref_table);
        let message = format!(
            "no index starts with ({}), so each delete from {target} and each join from it scans this table",
            key.columns.join(", ")
        );
        subject.finding(
            "unindexed_foreign_key",
            Severity::Medium,
            key.columns.first().map(String::as_str),
            message,
            subject.create_index(&key.columns),
        )
    };
    let mut findings: Vec<_> = subject.own_foreign_keys().filter(|key| !is_served(key)).map(finding).collect();
    findings.dedup_by(|a, b| a.fix == b.fix);
    findings
}

/// The key's columns may lead the index in any order.
fn serves(table: &Table, key: &ForeignKey) -> bool {
    let leads = |columns: &[String]| {
        columns.get(..key.columns.len()).is_some_and(|first| first.iter().all(|name| key.columns.contains(name)))
    };
    // A key is never looked up by NULL.
    let covers_keys = |index: &Index| {
        let condition = index.predicate.as_deref().map(|text| text.to_lowercase().replace(['(', ')', '"'], ""));
        condition.is_none_or(|condition| {
            key.columns.iter().any(|name| condition == format!("{} is not null", name.to_lowercase()))
        })
    };
    let is_usable = |index: &&Index| matches!(index.method.as_deref(), None | Some("hash")) && covers_keys(index);
    leads(&table.primary_key) || table.indexes.iter().filter(is_usable).any(|index| leads(&index.columns))
}

pub(super) fn redundant(subject: &Subject) -> Vec<Finding> {
    let table = subject.table;
    // SQLite's row id has no index of its own.
    let row_id = Index { columns: table.primary_key.clone(), unique: true, primary: true, ..Index::default() };
    let is_row_id = !row_id.columns.is_empty() && !table.indexes.iter().any(|index| index.primary);
    let mut all: Vec<_> =
        table.indexes.iter().chain(is_row_id.then_some(&row_id)).filter(|index| !index.is_tuned).collect();
    // Of two that are alike, the earlier in this order stays.
    all.sort_by_key(|index| (!index.primary, !index.unique, !index.is_constraint));
    let is_parents = |index: &Index| {
        table.partition_of.is_some()
            && subject.parents().any(|parent| parent.indexes.iter().any(|other| other.columns == index.columns))
    };
    let mut findings = Vec::new();
    for (at, index) in all.iter().enumerate() {
        if index.primary || is_parents(index) || index.is_constraint && subject.schema.dialect == Dialect::Sqlite {
            continue;
        }
        let covers = |(other_at, other): &(usize, &&Index)| {
            let is_longer = !index.unique
                && index.method.is_none()
                && other.columns.len() > index.columns.len()
                && other.columns.starts_with(&index.columns);
            (&other.method, &other.predicate) == (&index.method, &index.predicate)
                && (is_longer || *other_at < at && other.columns == index.columns)
        };
        // The longest is not itself to be dropped.
        if let Some((_, other)) =
            all.iter().enumerate().filter(covers).min_by_key(|(_, other)| Reverse(other.columns.len()))
        {
            let other_name = if other.primary { "the primary key" } else { &other.name };
            let message = format!(
                "{} ({}) only slows writes, since {other_name} ({}) serves the same lookups",
                index.name,
                index.columns.join(", "),
                other.columns.join(", ")
            );
            findings.push(subject.finding("redundant_index", Severity::Low, None, message, subject.drop_index(index)));
        }
    }
    findings
}
