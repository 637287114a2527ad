//! The schema rules. Each module holds the rules on one subject; `fixes` writes their SQL.

mod fixes;
mod indexes;
mod keys;
mod sqlite_fixes;
mod unconstrained;
mod values;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::fmt;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::tool::Call;
use throughline_core::{Allowance, Note};
use throughline_sql::tokens::tokens;
use throughline_sql::{Column, ForeignKey, Schema, Table};

/// In bytes, for all the messages and fixes together.
const SIZE_LIMIT: usize = 64 << 20;
/// Each fix that makes a SQLite table anew repeats all of it.
const REBUILDS_PER_TABLE: usize = 20;

#[derive(Clone, Hash, Serialize, JsonSchema)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    /// With its schema unless that is the default. For a finding on the whole schema, the first table that it concerns.
    pub table: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    pub message: String,
    /// SQL in the schema's dialect, one statement a line.
    pub fix: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    High,
    Medium,
    Low,
}

/// One table under the rules.
struct Subject<'a> {
    schema: &'a Schema,
    by_name: &'a HashMap<String, &'a Table>,
    table: &'a Table,
    /// The names in all the views' queries, in lower case, on first need.
    in_views: &'a OnceCell<HashSet<String>>,
    rebuilds: Allowance,
}

/// The most severe come first. With `hides`, none names a secret column.
pub fn findings(schema: &Schema, tables: &[&Table], hides: bool, call: &Call) -> Result<Vec<Finding>> {
    let by_name = schema.tables.iter().map(|table| (schema.name_of(table), table)).collect();
    let in_views = &OnceCell::new();
    let subject =
        |table| Subject { schema, by_name: &by_name, table, in_views, rebuilds: Allowance::new(REBUILDS_PER_TABLE) };
    let subjects: Vec<_> = tables.iter().copied().map(subject).collect();
    let rules = [
        keys::no_primary_key,
        keys::type_mismatch,
        indexes::unindexed_foreign_key,
        indexes::redundant,
        values::float_money,
        values::short_password,
        values::secret_default,
    ];
    let (mut all, room) = (Vec::new(), Allowance::new(SIZE_LIMIT));
    let fits = |finding: &Finding| room.spend(finding.message.len() + finding.fix.len());
    for subject in subjects.iter().take_while(|_| !room.is_spent()) {
        call.cancel.check()?;
        let own = rules.iter().flat_map(|rule| rule(subject));
        all.extend(own.filter(|finding| !(hides && subject.is_named_secret_in(finding))).take_while(fits));
    }
    all.extend(unconstrained::findings(&subjects, hides, &call.cancel, fits)?);
    call.notes(room.is_spent().then(|| {
        Note::new(
            "truncated",
            "the findings reached their limit of 64 MB, so later tables are left out. Narrow it with `table`",
        )
    }));
    all.sort_by_key(|finding| (finding.severity, finding.rule));
    Ok(all)
}

impl<'a> Subject<'a> {
    fn name(&self) -> String {
        self.schema.name_of(self.table)
    }

    fn finding(
        &self,
        rule: &'static str,
        severity: Severity,
        column: Option<&str>,
        message: String,
        fix: String,
    ) -> Finding {
        Finding { rule, severity, table: self.name(), column: column.map(str::to_owned), message, fix }
    }

    fn may_be_in_a_view(&self, column: &str) -> bool {
        let dialect = self.schema.dialect;
        let words =
            self.schema.tables.iter().flat_map(|view| &view.definition).flat_map(|query| tokens(query, dialect));
        let names = || words.filter_map(|word| Some(word.name(dialect)?.to_ascii_lowercase())).collect();
        self.in_views.get_or_init(names).contains(&column.to_ascii_lowercase())
    }

    fn parents(&self) -> impl Iterator<Item = &'a Table> {
        self.table.parents().filter_map(|name| self.by_name.get(name).copied())
    }

    fn target(&self, key: &ForeignKey) -> Option<&'a Table> {
        self.by_name.get(&self.schema.qualified(key.ref_schema.as_deref(), &key.ref_table)).copied()
    }

    /// What it has from a parent is reported there.
    fn own_columns(&self) -> impl Iterator<Item = &'a Column> {
        self.table.columns.iter().filter(|column| !self.parents().any(|parent| parent.column(&column.name).is_some()))
    }

    fn own_foreign_keys(&self) -> impl Iterator<Item = &'a ForeignKey> {
        let is_in =
            |parent: &Table, key: &ForeignKey| parent.foreign_keys.iter().any(|other| other.columns == key.columns);
        self.table
            .foreign_keys
            .iter()
            .filter(move |key| self.table.partition_of.is_none() || !self.parents().any(|parent| is_in(parent, key)))
    }

    fn is_named_secret_in(&self, finding: &Finding) -> bool {
        let text = format!(
            "{} {} {}",
            finding.column.as_deref().unwrap_or_default(),
            finding.message.replace('\'', " "),
            finding.fix
        );
        let words = tokens(&text, self.schema.dialect);
        self.table
            .columns
            .iter()
            .any(|column| column.secret && words.iter().any(|word| word.unquoted().contains(&column.name)))
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        })
    }
}
