//! Tables and their parts. The serialised forms are the JSON that db-server gives.

use schemars::JsonSchema;
use serde::Serialize;

use crate::Dialect;

#[derive(Clone, Debug)]
pub struct Schema {
    pub dialect: Dialect,
    /// The schema whose tables need no qualifier.
    pub default_schema: Option<String>,
    pub tables: Vec<Table>,
}

/// A name as a statement gives it, with its schema where that was written.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableName {
    pub schema: Option<String>,
    pub name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TableKind {
    #[default]
    Table,
    Partition,
    View,
    MaterializedView,
}

#[derive(Clone, Debug, Default, Hash, Serialize, JsonSchema)]
pub struct Table {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    pub kind: TableKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    pub columns: Vec<Column>,
    /// In key order.
    pub primary_key: Vec<String>,
    pub foreign_keys: Vec<ForeignKey>,
    pub indexes: Vec<Index>,
    pub checks: Vec<Check>,
    /// The parent of a partition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition_of: Option<String>,
    /// How a partitioned table is split, such as RANGE (created_at).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partitioned_by: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partitions: Vec<Partition>,
    /// The parents of a PostgreSQL table that inherits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inherits: Vec<String>,
    #[serde(skip)]
    pub triggers: Vec<Trigger>,
    /// A view's query.
    #[serde(skip)]
    pub definition: Option<String>,
    /// What implements a SQLite virtual table, such as fts5.
    #[serde(skip)]
    pub module: Option<String>,
    /// Where it is created, in a schema read from files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

#[derive(Clone, Debug, Default, Hash, Serialize, JsonSchema)]
pub struct Column {
    pub name: String,
    /// In full, such as varchar(255).
    #[serde(rename = "type")]
    pub data_type: String,
    pub nullable: bool,
    /// An SQL expression. Withheld for a secret column, as is the comment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    pub secret: bool,
    /// How the engine fills it in: auto_increment, identity, or the expression that it is computed from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generated: Option<String>,
    /// The values of an enum type.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
    /// True where the default, before it was filtered, held a secret.
    #[serde(skip)]
    pub has_secret_default: bool,
    /// True where `*` leaves it out.
    #[serde(skip)]
    pub is_invisible: bool,
}

#[derive(Clone, Debug, Default, Hash, Serialize, JsonSchema)]
pub struct ForeignKey {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub columns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ref_schema: Option<String>,
    pub ref_table: String,
    pub ref_columns: Vec<String>,
    /// Left out where the engine just refuses the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_delete: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_update: Option<String>,
}

#[derive(Clone, Debug, Default, Hash, Serialize, JsonSchema)]
pub struct Index {
    pub name: String,
    /// Column names, or expressions.
    pub columns: Vec<String>,
    pub unique: bool,
    /// True for the primary key's own index.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub primary: bool,
    /// Left out for a B-tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// The condition of a partial index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicate: Option<String>,
    /// True where it has more than its columns say: a direction, collation, prefix, operator class or payload.
    #[serde(skip)]
    pub is_tuned: bool,
    /// True where it belongs to a constraint, and so cannot be dropped alone.
    #[serde(skip)]
    pub is_constraint: bool,
}

#[derive(Clone, Debug, Hash, Serialize, JsonSchema)]
pub struct Check {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub expression: String,
}

#[derive(Clone, Debug, Hash, Serialize, JsonSchema)]
pub struct Partition {
    pub name: String,
    /// The values that it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<String>,
}

#[derive(Clone, Debug, Hash, Serialize, JsonSchema)]
pub struct Trigger {
    pub name: String,
    /// Such as BEFORE UPDATE.
    pub when: String,
    /// The function that a PostgreSQL trigger runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
}

impl Schema {
    /// A table's name, with its schema unless that is the default.
    pub fn qualified(&self, schema: Option<&str>, name: &str) -> String {
        match schema.filter(|schema| Some(*schema) != self.default_schema.as_deref()) {
            Some(schema) => format!("{schema}.{name}"),
            None => name.to_owned(),
        }
    }

    pub fn name_of(&self, table: &Table) -> String {
        self.qualified(table.schema.as_deref(), &table.name)
    }
}

impl Column {
    /// The bracketed expression that it is computed from, if it is.
    pub fn expression(&self) -> Option<&str> {
        self.generated.as_deref()?.strip_prefix("as ")
    }
}

impl Table {
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    pub fn is_view(&self) -> bool {
        matches!(self.kind, TableKind::View | TableKind::MaterializedView)
    }

    /// The tables that it is a partition or an heir of, as [`Schema::name_of`] names them.
    pub fn parents(&self) -> impl Iterator<Item = &String> {
        self.partition_of.iter().chain(&self.inherits)
    }
}

impl ForeignKey {
    pub fn refers_to(&self, table: &Table) -> bool {
        self.ref_table == table.name && self.ref_schema == table.schema
    }

    /// An ON DELETE or ON UPDATE rule as the model keeps it.
    pub fn action(rule: &str) -> Option<String> {
        Some(rule.to_lowercase()).filter(|rule| !["", "no action", "restrict"].contains(&rule.as_str()))
    }
}
