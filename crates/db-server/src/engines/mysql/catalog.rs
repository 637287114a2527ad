//! The schema, from `information_schema`, which shows only what the login has some privilege on.

use std::collections::HashMap;

use anyhow::{Context, Result};
use sqlx::mysql::MySqlRow;
use sqlx::{AssertSqlSafe, Connection};
use throughline_core::files::NameGlob;
use throughline_core::tool::Call;
use throughline_core::{Note, digest};
use throughline_sql::tokens::{Kind, tokens};
use throughline_sql::{Check, Column, Dialect, ForeignKey, Index, Partition, Schema, Table, TableKind, Trigger};

use super::Session;
use crate::engines::rows::CatalogRow;
use crate::engines::{Catalog, Request, Stamp, TableKey, Tables, short_version};
use crate::target::Address;

const OWN_SCHEMAS: [&str; 4] = ["information_schema", "mysql", "performance_schema", "sys"];

/// A query of one `information_schema` table. None is joined to another where that can be helped,
/// since MariaDB would then open every table of every schema.
struct Query {
    from: &'static str,
    /// The columns that name the table which a row is about.
    schema_and_table: [&'static str; 2],
    columns: &'static [&'static str],
    order: &'static str,
}

const BY_TABLE: [&str; 2] = ["table_schema", "table_name"];

const TABLES: Query = Query {
    from: "tables",
    schema_and_table: BY_TABLE,
    columns: &["table_type", "table_rows", "table_comment"],
    order: "table_name",
};
const COLUMNS: Query = Query {
    from: "columns",
    schema_and_table: BY_TABLE,
    columns: &[
        "column_name",
        "column_type",
        "is_nullable",
        "column_default",
        "column_comment",
        "extra",
        "generation_expression",
    ],
    order: "ordinal_position",
};
const INDEXES: Query = Query {
    from: "statistics",
    schema_and_table: BY_TABLE,
    columns: &["index_name", "non_unique", "column_name", "index_type", "sub_part", "collation"],
    order: "index_name, seq_in_index",
};
const INDEXES_WITH_EXPRESSIONS: Query = Query {
    columns: &["index_name", "non_unique", "column_name", "index_type", "sub_part", "collation", "expression"],
    ..INDEXES
};
const KEY_COLUMNS: Query = Query {
    from: "key_column_usage",
    schema_and_table: BY_TABLE,
    columns: &[
        "constraint_name",
        "column_name",
        "referenced_table_schema",
        "referenced_table_name",
        "referenced_column_name",
    ],
    order: "constraint_name, ordinal_position",
};
const KEY_RULES: Query = Query {
    from: "referential_constraints",
    schema_and_table: ["constraint_schema", "table_name"],
    columns: &["constraint_name", "delete_rule", "update_rule"],
    order: "constraint_name",
};
const MARIADB_CHECKS: Query = Query {
    from: "check_constraints",
    schema_and_table: ["constraint_schema", "table_name"],
    columns: &["constraint_name", "check_clause"],
    order: "constraint_name",
};
const MYSQL_CHECKS: Query = Query {
    from: "check_constraints JOIN (SELECT constraint_schema, constraint_name, table_name FROM information_schema.table_constraints \
           WHERE constraint_type = 'CHECK') owners USING (constraint_schema, constraint_name)",
    ..MARIADB_CHECKS
};
const VIEWS: Query =
    Query { from: "views", schema_and_table: BY_TABLE, columns: &["view_definition"], order: "table_name" };
const TRIGGERS: Query = Query {
    from: "triggers",
    schema_and_table: ["event_object_schema", "event_object_table"],
    columns: &["trigger_name", "action_timing", "event_manipulation"],
    order: "trigger_name",
};
const PARTITIONS: Query = Query {
    from: "partitions",
    schema_and_table: BY_TABLE,
    columns: &["partition_name", "partition_method", "partition_expression", "partition_description"],
    order: "partition_ordinal_position",
};

type Add = fn(&MySqlRow, &mut Table);

pub(super) struct Choice<'a> {
    pub schemas: &'a [&'a str],
    /// Where some are named, only what the query policy needs of them is read.
    pub names: Option<&'a [String]>,
}

pub async fn read(address: &Address, request: &Request<'_>, call: &Call) -> Result<Catalog> {
    let mut session = Session::open(address, call.limits.time).await?;
    let (stamp, default_schema) = (session.stamp().await.ok(), session.default_schema.clone());
    let names = session.fetch("SELECT schema_name AS name FROM information_schema.schemata ORDER BY 1".into()).await?;
    let is_users = |name: &String| !OWN_SCHEMAS.contains(&name.as_str()) || Some(name) == default_schema.as_ref();
    let schema_names: Vec<_> = names.iter().map(|row| row.text("name")).filter(is_users).collect();
    let chosen = choose_schemas(&schema_names, default_schema.as_deref(), request)?;

    // Looking for foreign keys in every schema would make MariaDB open every table on the server.
    if request.in_detail && chosen.len() < schema_names.len() {
        call.note(Note::new(
            "other_schemas",
            format!("foreign keys to it were looked for only in {}", chosen.join(", ")),
        ));
    }

    let (tables, row_estimates) = session.tables(&Choice { schemas: &chosen, names: None }).await?;
    let engine =
        format!("{} {}", if session.is_mariadb() { "MariaDB" } else { "MySQL" }, short_version(&session.version));
    session.connection.close().await?;
    let columnless = tables.iter().filter(|(_, table)| table.columns.is_empty());
    let unreadable = columnless.map(|(key, _)| (key.clone(), "a broken view, or a missing privilege".into())).collect();
    let schema = Schema { dialect: Dialect::Mysql, default_schema, tables: tables.into_values().collect() };
    Ok(Catalog { engine, schema, schema_names, row_estimates, unreadable, stamp })
}

pub async fn has_stamp(address: &Address, stamp: Stamp, call: &Call) -> Result<bool> {
    let mut session = Session::open(address, call.limits.time).await?;
    let now = session.stamp().await?;
    session.connection.close().await?;
    Ok(now == stamp)
}

impl Session {
    /// From the server's counts of the statements that could change what a login sees.
    async fn stamp(&mut self) -> Result<Stamp> {
        let counts = "SHOW GLOBAL STATUS WHERE variable_name REGEXP '^Com_(alter|create|drop|rename|grant|revoke)'";
        let counts: Vec<_> = self.fetch(counts.into()).await?.iter().map(|row| row.text("Value")).collect();
        Ok(Stamp { schema: digest(&counts), ..Stamp::default() })
    }

    pub(super) async fn tables(&mut self, choice: &Choice<'_>) -> Result<(Tables, HashMap<TableKey, u64>)> {
        let (is_mariadb, is_old_mysql) = (self.is_mariadb(), !self.is_mariadb() && self.version.starts_with("5."));
        let (mut tables, mut row_estimates) = (Tables::new(), HashMap::new());
        for row in self.about(&TABLES, choice).await?.iter().filter(|row| row.text("table_type") != "SEQUENCE") {
            row_estimates.extend(row.text("table_rows").parse().ok().map(|rows| (row.table(), rows)));
            tables.insert(row.table(), table(row));
        }
        let mut parts: Vec<(&Query, Add)> = vec![
            (&COLUMNS, if is_mariadb { add_mariadb_column } else { add_mysql_column }),
            (if is_mariadb || is_old_mysql { &INDEXES } else { &INDEXES_WITH_EXPRESSIONS }, add_index_column),
            (&KEY_COLUMNS, add_key_column),
            (&VIEWS, |row, table| table.definition = row.given("view_definition")),
        ];
        if choice.names.is_none() {
            parts.extend([(&KEY_RULES, add_key_rules as Add), (&TRIGGERS, add_trigger), (&PARTITIONS, add_partition)]);
            let checks: (_, Add) =
                if is_mariadb { (&MARIADB_CHECKS, add_mariadb_check) } else { (&MYSQL_CHECKS, add_mysql_check) };
            parts.extend((!is_old_mysql).then_some(checks));
        }
        for (query, add) in parts {
            for row in self.about(query, choice).await? {
                tables.entry(row.table()).and_modify(|table| add(&row, table));
            }
        }
        Ok((tables, row_estimates))
    }

    async fn about(&mut self, query: &Query, Choice { schemas, names }: &Choice<'_>) -> Result<Vec<MySqlRow>> {
        if schemas.is_empty() {
            return Ok(Vec::new());
        }
        let Query { from, schema_and_table: [schema, table], columns, order } = query;
        let columns: String =
            columns.iter().map(|column| format!(", CAST(`{column}` AS CHAR) AS `{column}`")).collect();
        let among =
            |count: usize| if count == 1 { "= ?".into() } else { format!("IN ({})", vec!["?"; count].join(", ")) };
        let (in_schemas, by_name) = (
            among(schemas.len()),
            names.map(|names| format!("AND {table} {}", among(names.len()))).unwrap_or_default(),
        );
        let sql = format!(
            "SELECT {schema} AS table_schema, {table} AS table_name{columns} FROM information_schema.{from} WHERE {schema} {in_schemas} {by_name} ORDER BY {order}"
        );
        let values = schemas.iter().copied().chain(names.iter().flat_map(|names| names.iter().map(String::as_str)));
        let bound = values.fold(sqlx::query(AssertSqlSafe(sql)), |query, value| query.bind(value));
        bound.fetch_all(&mut self.connection).await.context("the catalog cannot be read")
    }
}

/// The schemas that were asked for; otherwise the URL's, or all where it names none.
fn choose_schemas<'a>(names: &'a [String], default: Option<&str>, request: &Request) -> Result<Vec<&'a str>> {
    let qualifier = request.table.and_then(|table| Some(table.split_once('.')?.0));
    let asked = request.schema.or(qualifier).map(NameGlob::new).transpose()?;
    let is_usual = |name: &str| request.schema.is_none() && default.is_none_or(|default| default == name);
    Ok(names
        .iter()
        .map(String::as_str)
        .filter(|name| is_usual(name) || asked.as_ref().is_some_and(|glob| glob.matches(name)))
        .collect())
}

fn table(row: &MySqlRow) -> Table {
    let (schema, name) = row.table();
    let is_view = row.text("table_type").ends_with("VIEW");
    let kind = if is_view { TableKind::View } else { TableKind::Table };
    Table { name, schema, kind, comment: row.given("table_comment").filter(|_| !is_view), ..Table::default() }
}

/// MariaDB gives a default as an SQL expression, and the word NULL for none.
fn add_mariadb_column(row: &MySqlRow, table: &mut Table) {
    table.columns.push(column(
        row,
        row.nullable("column_default").filter(|default| default != "NULL"),
        row.given("generation_expression"),
    ));
}

/// MySQL gives a literal default bare, and an expression with its quotes escaped.
fn add_mysql_column(row: &MySqlRow, table: &mut Table) {
    let is_text = ["char", "text", "enum", "set", "binary"].iter().any(|kind| row.text("column_type").contains(kind));
    let default = row.nullable("column_default").map(|default| match default {
        _ if row.text("extra").contains("DEFAULT_GENERATED") => unescaped(&default),
        _ if !is_text
            && (default.parse::<f64>().is_ok()
                || default.starts_with("CURRENT_TIMESTAMP")
                || default.starts_with("b'")) =>
        {
            default
        }
        _ => format!("'{}'", default.replace('\'', "''")),
    });
    table.columns.push(column(row, default, row.given("generation_expression").as_deref().map(unescaped)));
}

fn unescaped(expression: &str) -> String {
    expression.split("\\\\").map(|part| part.replace("\\'", "'")).collect::<Vec<_>>().join("\\")
}

fn column(row: &MySqlRow, default: Option<String>, expression: Option<String>) -> Column {
    let data_type = row.text("column_type");
    let extra =
        Some(row.text("extra").replace("DEFAULT_GENERATED", "").trim().to_owned()).filter(|extra| !extra.is_empty());
    let values = match data_type.starts_with("enum(") {
        true => tokens(&data_type, Dialect::Mysql)
            .iter()
            .filter(|token| token.kind == Kind::Text)
            .map(|token| token.unquoted())
            .collect(),
        false => Vec::new(),
    };
    Column {
        name: row.text("column_name"),
        nullable: row.flag("is_nullable"),
        comment: row.given("column_comment"),
        is_invisible: row.text("extra").contains("INVISIBLE"),
        generated: expression.map(|expression| format!("as ({expression})")).or(extra),
        data_type,
        default,
        values,
        ..Column::default()
    }
}

fn add_index_column(row: &MySqlRow, table: &mut Table) {
    let (name, column) =
        (row.text("index_name"), row.given("column_name").unwrap_or_else(|| unescaped(&row.text("expression"))));
    let primary = name == "PRIMARY";
    table.primary_key.extend(primary.then(|| column.clone()));
    let at = table.indexes.iter().position(|index| index.name == name).unwrap_or_else(|| {
        let method = Some(row.text("index_type").to_lowercase()).filter(|method| method != "btree");
        table.indexes.push(Index { name, unique: !row.flag("non_unique"), primary, method, ..Index::default() });
        table.indexes.len() - 1
    });
    table.indexes[at].columns.push(column);
    table.indexes[at].is_tuned |= row.given("sub_part").is_some() || row.text("collation") == "D";
}

fn add_key_column(row: &MySqlRow, table: &mut Table) {
    let (Some(ref_table), name) = (row.given("referenced_table_name"), row.given("constraint_name")) else { return };
    if table.foreign_keys.last().is_none_or(|key| key.name != name) {
        table.foreign_keys.push(ForeignKey {
            name,
            ref_schema: row.given("referenced_table_schema"),
            ref_table,
            ..ForeignKey::default()
        });
    }
    if let Some(key) = table.foreign_keys.last_mut() {
        key.columns.push(row.text("column_name"));
        key.ref_columns.push(row.text("referenced_column_name"));
    }
}

fn add_key_rules(row: &MySqlRow, table: &mut Table) {
    if let Some(key) = table.foreign_keys.iter_mut().find(|key| key.name == row.given("constraint_name")) {
        key.on_delete = ForeignKey::action(&row.text("delete_rule"));
        key.on_update = ForeignKey::action(&row.text("update_rule"));
    }
}

fn add_mariadb_check(row: &MySqlRow, table: &mut Table) {
    table.checks.push(Check { name: row.given("constraint_name"), expression: row.text("check_clause") });
}

fn add_mysql_check(row: &MySqlRow, table: &mut Table) {
    table.checks.push(Check { name: row.given("constraint_name"), expression: unescaped(&row.text("check_clause")) });
}

fn add_trigger(row: &MySqlRow, table: &mut Table) {
    let when = format!("{} {}", row.text("action_timing"), row.text("event_manipulation"));
    table.triggers.push(Trigger { name: row.text("trigger_name"), when, function: None });
}

fn add_partition(row: &MySqlRow, table: &mut Table) {
    // A table that is not partitioned has one row with no name, and a subpartition repeats its parent's.
    let Some(name) =
        row.given("partition_name").filter(|name| table.partitions.last().is_none_or(|last| last.name != *name))
    else {
        return;
    };
    let method = row.text("partition_method");
    let relation = if method.starts_with("RANGE") { "LESS THAN" } else { "IN" };
    table.partitioned_by = Some(format!("{method} ({})", row.text("partition_expression")));
    table.partitions.push(Partition {
        name,
        bound: row.given("partition_description").map(|values| format!("VALUES {relation} ({values})")),
    });
}
