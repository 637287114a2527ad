//! The schema, from SQLite's schema table joined to its pragma functions.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;
use sqlx::sqlite::{SqliteArguments, SqliteRow};
use sqlx::{AssertSqlSafe, Sqlite, SqliteConnection};
use throughline_core::tool::Call;
use throughline_core::{Cancel, digest};
use throughline_sql::{Column, Dialect, ForeignKey, Index, Schema, Table, TableKind, ddl};

use crate::engines::rows::CatalogRow;
use crate::engines::{Catalog, Request, Stamp, TableKey, Tables, short_version};

/// Each query below reads from this, as `t`. ?1 is NULL for all tables, or a JSON list of lower-case names.
const CHOSEN: &str = "
    WITH t AS MATERIALIZED (
        SELECT rowid, * FROM sqlite_schema WHERE ?1 IS NULL OR lower(tbl_name) IN (SELECT value FROM json_each(?1)))";

const OBJECTS: &str = r"
    SELECT type, name, sql FROM t
    WHERE name NOT LIKE 'sqlite\_%' ESCAPE '\' AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
    ORDER BY type <> 'table', rowid";

/// With ?2 NULL, of every table that has pages; with ?2 a JSON list, of those views and virtual tables.
const COLUMNS: &str = r#"
    SELECT own.name AS table_name, c.name, c.type, c."notnull", c.dflt_value, c.pk
    FROM (SELECT name FROM t WHERE type = 'table' AND rootpage > 0 AND ?2 IS NULL UNION ALL SELECT value FROM json_each(?2)) own,
        pragma_table_xinfo(own.name) c
    WHERE c.hidden <> 1 ORDER BY c.cid"#;

const FOREIGN_KEYS: &str = r#"
    SELECT t.name AS table_name, k.seq, k."table", k."from", k."to", k.on_update, k.on_delete
    FROM t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table' ORDER BY t.name, k.id DESC, k.seq"#;

const INDEXES: &str = r#"
    SELECT t.name AS table_name, i.name, i."unique", i.origin, c.seqno, c.name AS column_name
    FROM t, pragma_index_list(t.name) i, pragma_index_xinfo(i.name) c
    WHERE t.type = 'table' AND c.key ORDER BY i.name, c.seqno"#;

/// Counting stops here, and the highest row id stands in.
const COUNTED_ROWS: u64 = 1_000_000;

type Query = sqlx::query::Query<'static, Sqlite, SqliteArguments>;

/// The tables to read, by their names in lower case. None for all.
type Names<'a> = Option<&'a [String]>;

pub async fn read(path: &Path, request: &Request<'_>, call: &Call) -> Result<Catalog> {
    let read = async |connection: &mut _| {
        read_catalog(connection, None, request, &call.cancel).await.context("the SQLite file cannot be read")
    };
    super::with_connection(path, &call.cancel, read).await
}

pub async fn has_stamp(path: &Path, stamp: Stamp, call: &Call) -> Result<bool> {
    let read =
        async |connection: &mut SqliteConnection| Ok(stamp_of(&about(None, OBJECTS).fetch_all(connection).await?));
    Ok(super::with_connection(path, &call.cancel, read).await? == stamp)
}

/// Those of `names`, in lower case, that are tables or views, or SQLite's own tables or pragma functions.
pub(super) async fn look_up(
    connection: &mut SqliteConnection,
    names: &[String],
    cancel: &Cancel,
) -> Result<Vec<Table>> {
    // A key that names no columns is completed from its target.
    let keys = about(Some(names), FOREIGN_KEYS).fetch_all(&mut *connection).await?;
    let with_targets: Vec<_> =
        names.iter().cloned().chain(keys.iter().map(|key| key.text("table").to_ascii_lowercase())).collect();
    let mut found = read_catalog(connection, Some(&with_targets), &Request::default(), cancel).await?.schema.tables;
    found.retain(|table| names.contains(&table.name.to_ascii_lowercase()));
    let engines = names.iter().filter(|name| name.starts_with("sqlite_") || name.starts_with("pragma_"));
    let mut engines: Tables =
        engines.map(|name| ((None, name.clone()), Table { name: name.clone(), ..Table::default() })).collect();
    read_columns(connection, Some(&[]), &mut engines).await?;
    found.extend(engines.into_values().filter(|table| !table.columns.is_empty()));
    Ok(found)
}

fn about(names: Names, query: &str) -> Query {
    sqlx::query(AssertSqlSafe(format!("{CHOSEN}{query}"))).bind(names.map(|names| json!(names).to_string()))
}

fn stamp_of(objects: &[SqliteRow]) -> Stamp {
    Stamp { schema: digest(&objects.iter().map(|row| row.text("sql")).collect::<Vec<_>>()), ..Stamp::default() }
}

async fn read_catalog(
    connection: &mut SqliteConnection,
    names: Names<'_>,
    request: &Request<'_>,
    cancel: &Cancel,
) -> Result<Catalog> {
    let version =
        sqlx::raw_sql("SELECT sqlite_version() AS version").fetch_one(&mut *connection).await?.text("version");
    let objects = about(names, OBJECTS).fetch_all(&mut *connection).await?;
    let of_type = |kind: &'static str| objects.iter().filter(move |row| row.text("type") == kind);
    let mut tables = Tables::new();
    for (row, kind) in
        of_type("table").map(|row| (row, TableKind::Table)).chain(of_type("view").map(|row| (row, TableKind::View)))
    {
        tables.insert((None, row.text("name")), Table { name: row.text("name"), kind, ..Table::default() });
    }
    let unreadable = read_columns(connection, names, &mut tables).await?;
    for row in about(names, INDEXES).fetch_all(&mut *connection).await? {
        tables.entry(row.table()).and_modify(|table| add_index_column(&row, table));
    }
    // Names in CREATE statements need not have the letter case of what they name.
    let by_lower_case: HashMap<_, _> =
        tables.values().map(|table| (table.name.to_lowercase(), table.clone())).collect();
    for row in about(names, FOREIGN_KEYS).fetch_all(&mut *connection).await? {
        tables
            .entry(row.table())
            .and_modify(|table| add_key_column(&row, by_lower_case.get(&row.text("table").to_lowercase()), table));
    }
    for written in ddl::from_statements(objects.iter().map(|row| row.text("sql")), Dialect::Sqlite, cancel)?.tables {
        tables.entry((None, written.name.clone())).and_modify(|table| complete(table, written));
    }
    let mut row_estimates = HashMap::new();
    let counted = request.table.filter(|_| request.in_detail).and_then(|name| by_lower_case.get(&name.to_lowercase()));
    if let Some(table) = counted.filter(|table| table.kind == TableKind::Table) {
        row_estimates.extend(count_rows(connection, &table.name).await.map(|rows| ((None, table.name.clone()), rows)));
    }
    let schema = Schema { dialect: Dialect::Sqlite, default_schema: None, tables: tables.into_values().collect() };
    let engine = format!("SQLite {}", short_version(&version));
    Ok(Catalog { engine, schema, schema_names: Vec::new(), row_estimates, unreadable, stamp: Some(stamp_of(&objects)) })
}

/// One broken view or unknown module fails a whole query, so the list is halved until it stands alone.
async fn read_columns(
    connection: &mut SqliteConnection,
    chosen: Names<'_>,
    tables: &mut Tables,
) -> Result<HashMap<TableKey, String>> {
    add_columns(&about(chosen, COLUMNS).bind(None::<String>).fetch_all(&mut *connection).await?, tables);
    let rest: Vec<_> =
        tables.values().filter(|table| table.columns.is_empty()).map(|table| table.name.clone()).collect();
    let (mut pending, mut unreadable) = (vec![rest.as_slice()], HashMap::new());
    while let Some(names) = pending.pop() {
        match (about(chosen, COLUMNS).bind(serde_json::to_string(names)?).fetch_all(&mut *connection).await, names) {
            (Ok(rows), _) => add_columns(&rows, tables),
            (Err(error), []) => return Err(error.into()),
            (Err(error), [name]) => {
                let reason = error.as_database_error().map_or("an error", |error| error.message());
                unreadable.insert((None, name.clone()), reason.to_owned());
            }
            (Err(_), _) => pending.extend([&names[names.len() / 2..], &names[..names.len() / 2]]),
        }
    }
    Ok(unreadable)
}

fn add_columns(rows: &[SqliteRow], tables: &mut Tables) {
    for row in rows {
        let column = Column {
            name: row.text("name"),
            data_type: row.text("type"),
            nullable: !row.flag("notnull"),
            default: row.given("dflt_value").filter(|default| !default.eq_ignore_ascii_case("null")),
            ..Column::default()
        };
        tables.entry(row.table()).and_modify(|table| table.columns.push(column));
    }
    let mut key_columns: Vec<_> =
        rows.iter().filter_map(|row| Some((row.text("pk").parse::<std::num::NonZeroUsize>().ok()?, row))).collect();
    key_columns.sort_by_key(|(position, _)| *position);
    for (_, row) in key_columns {
        tables.entry(row.table()).and_modify(|table| table.primary_key.push(row.text("name")));
    }
}

fn add_index_column(row: &SqliteRow, table: &mut Table) {
    if row.text("seqno") == "0" {
        table.indexes.push(Index {
            name: row.text("name"),
            unique: row.flag("unique"),
            primary: row.text("origin") == "pk",
            is_constraint: row.text("origin") != "c",
            ..Index::default()
        });
    }
    table.indexes.last_mut().into_iter().for_each(|index| index.columns.push(row.text("column_name")));
}

fn add_key_column(row: &SqliteRow, target: Option<&Table>, table: &mut Table) {
    if row.text("seq") == "0" {
        table.foreign_keys.push(ForeignKey {
            ref_table: target.map_or_else(|| row.text("table"), |target| target.name.clone()),
            on_delete: ForeignKey::action(&row.text("on_delete")),
            on_update: ForeignKey::action(&row.text("on_update")),
            ..ForeignKey::default()
        });
    }
    let Some(key) = table.foreign_keys.last_mut() else { return };
    let referenced = match (row.given("to"), target) {
        (Some(name), Some(target)) => Some(
            target
                .columns
                .iter()
                .find(|column| column.name.eq_ignore_ascii_case(&name))
                .map_or(name, |column| column.name.clone()),
        ),
        // A key that names no columns refers to the primary key.
        (None, Some(target)) => target.primary_key.get(key.columns.len()).cloned(),
        (name, None) => name,
    };
    key.columns.push(row.text("from"));
    key.ref_columns.extend(referenced);
}

/// Adds what SQLite keeps only in the text of its CREATE statements.
fn complete(table: &mut Table, written: Table) {
    // A key with no index of its own is the row id, which is never NULL.
    let row_id = table.primary_key.first().filter(|_| !table.indexes.iter().any(|index| index.primary));
    for column in &mut table.columns {
        column.nullable &= Some(&column.name) != row_id;
        if let Some(own) = written.column(&column.name) {
            (column.comment, column.generated) = (own.comment.clone(), own.generated.clone());
        }
    }
    for index in table.indexes.iter_mut().filter(|index| !index.is_constraint) {
        let Some(own) = written.indexes.iter().find(|own| own.name == index.name) else { continue };
        // The catalog gives an expression as an empty name.
        index
            .columns
            .iter_mut()
            .zip(&own.columns)
            .filter(|(name, _)| name.is_empty())
            .for_each(|(name, own)| name.clone_from(own));
        (index.predicate, index.is_tuned) = (own.predicate.clone(), own.is_tuned);
    }
    (table.comment, table.definition, table.module) = (written.comment, written.definition, written.module);
    (table.checks, table.triggers) = (written.checks, written.triggers);
}

async fn count_rows(connection: &mut SqliteConnection, table: &str) -> Option<u64> {
    let table = Dialect::Sqlite.quote(table);
    let mut number =
        async |sql: String| sqlx::query_scalar::<_, u64>(AssertSqlSafe(sql)).fetch_one(&mut *connection).await.ok();
    match number(format!("SELECT count(*) FROM (SELECT 1 FROM {table} LIMIT {COUNTED_ROWS})")).await? {
        COUNTED_ROWS => number(format!("SELECT max(rowid) - (SELECT min(rowid) FROM {table}) + 1 FROM {table}")).await,
        rows => Some(rows),
    }
}
