//! A caller's query on PostgreSQL. It is declared as a cursor, with its parameters bound, and fetched
//! as text: so the engine stops at the row limit, and every type comes in its own exact form.

use std::collections::BTreeSet;

use anyhow::Result;
use futures_util::TryStreamExt;
use serde_json::Value;
use sqlx::postgres::types::Oid;
use sqlx::postgres::{PgRow, PgTypeInfo};
use sqlx::{AssertSqlSafe, Column, Either, Executor, Row, SqlSafeStr, Statement};
use throughline_core::Note;
use throughline_sql::query::{Checked, Known, Routine, TableName};
use throughline_sql::tokens::{Kind, tokens};
use throughline_sql::{Dialect, Table};

use super::{Session, name_array, set_search_path};
use crate::engines::CONNECT_LIMIT;
use crate::engines::rows::CatalogRow;
use crate::query::{self, Answer, Cell, Job, Rows, Running, Stage};
use crate::target::Address;

const IS_EXTENSIONS: &str =
    "EXISTS (SELECT FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e')";

pub async fn answer(address: &Address, job: &Job<'_>) -> Result<Answer> {
    let query = job.parse(Dialect::Postgres)?;
    let mut session = Session::open(address, job.time_limit).await?;
    let answer = job.answer(query, &mut session).await;
    // Rows that did not fit may still be on their way, and are not waited for.
    if answer.as_ref().is_ok_and(|answer| !answer.rows.is_cut_short()) {
        session.close().await?;
    }
    answer
}

pub async fn stop(address: &Address, Running { id, mark }: &Running) -> Result<()> {
    let mut session = Session::open(address, CONNECT_LIMIT).await?;
    let own = format!("pid = {id} AND extract(epoch FROM xact_start)::name = ANY ({})", name_array([mark]));
    session.fetch(format!("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE {own}")).await?;
    session.close().await
}

impl query::Session for Session {
    async fn surroundings(&mut self, names: &BTreeSet<String>, job: &Job<'_>) -> Result<Known> {
        let routines = format!(
            "SELECT proname, n.nspname <> 'pg_catalog' AND NOT {IS_EXTENSIONS} AS is_users
             FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace WHERE proname = ANY ({}) AND n.nspname = ANY ({} || 'pg_catalog'::name)",
            name_array(names),
            name_array(&self.search_path)
        );
        let routines = self.fetch(routines).await?;
        let operators = format!(
            "SELECT n.nspname, p.pronamespace::regnamespace AS function_schema, proname
             FROM pg_operator o JOIN pg_namespace n ON n.oid = o.oprnamespace JOIN pg_proc p ON p.oid = o.oprcode
             WHERE n.nspname <> 'pg_catalog' AND NOT {IS_EXTENSIONS}"
        );
        let operators = self.fetch(operators).await?;
        let barred = operators
            .iter()
            .filter(|row| !job.policy.allows_function(Some(&row.text("function_schema")), &row.text("proname")));
        let (barred_schemas, functions): (Vec<_>, Vec<_>) =
            barred.map(|row| (row.text("nspname"), row.text("proname"))).unzip();
        let known = Known {
            schema: self.empty_schema(),
            search_path: ["pg_catalog".to_owned()].into_iter().chain(self.search_path.clone()).collect(),
            routines: routines
                .iter()
                .map(|row| Routine { name: row.text("proname"), is_users: row.flag("is_users") })
                .collect(),
            barred_schemas,
        };
        if self.search_path.extract_if(.., |schema| known.barred_schemas.contains(schema)).count() > 0 {
            let what = "a schema's operators, types and functions were left off the search path, since `allow_functions` lacks those of its users' operators";
            job.call.notes(Note::naming("search_path", what, &functions));
        }
        Ok(known)
    }

    async fn look_up(&mut self, wanted: &[TableName]) -> Result<Vec<Table>> {
        // A parent or a child can hold the same secrets under another table's name.
        let named = format!(
            "c.oid IN (WITH RECURSIVE family(oid) AS (
                SELECT oid FROM pg_class WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND ARRAY[relname, lower(relname)::name] && {}
                UNION SELECT CASE f.oid WHEN inhrelid THEN inhparent ELSE inhrelid END FROM family f JOIN pg_inherits ON f.oid IN (inhrelid, inhparent))
             SELECT oid FROM family)",
            name_array(&wanted.iter().flat_map(|table| [table.name.clone(), table.name.to_lowercase()]).collect::<Vec<_>>())
        );
        Ok(self.tables(&named, false).await?.0)
    }

    async fn run(&mut self, checked: &Checked, job: &Job<'_>, rows: &mut Rows) -> Result<()> {
        let search_path = set_search_path(self.search_path.iter().map(String::as_str));
        let own = self
            .fetch(format!("SELECT pg_backend_pid() AS id, extract(epoch FROM now()) AS mark; {search_path}"))
            .await?;
        if let Some(running) = own.first().and_then(Running::of) {
            let _ = job.running.set(running);
        }
        let declared: Vec<_> = job.params.iter().map(|value| PgTypeInfo::with_oid(Oid(declared_type(value)))).collect();
        let sql = if checked.is_explain {
            checked.sql.clone()
        } else {
            format!("DECLARE result NO SCROLL CURSOR FOR {}", checked.sql)
        };
        let prepared = self.connection.prepare_with(AssertSqlSafe(sql.as_str()).into_sql_str(), &declared).await;
        let prepared = prepared.map_err(|error| job.failure(error, Stage::Compiling, checked))?;
        let types = self.type_names(prepared.parameters().and_then(Either::left).unwrap_or_default()).await?;
        let sql = with_casts(&sql, &types);
        let bind = |query: sqlx::query::Query<'static, _, _>, (value, type_name): (&Value, &String)| {
            query.bind(as_text(value, type_name))
        };
        let bound = job.params.iter().zip(&types).fold(sqlx::query(AssertSqlSafe(sql)).persistent(false), bind);
        let failure = |error| job.failure(error, Stage::Running, checked);
        let mut stream = if checked.is_explain {
            bound.fetch(&mut self.connection)
        } else {
            bound.execute(&mut self.connection).await.map_err(failure)?;
            sqlx::raw_sql(AssertSqlSafe(format!("FETCH {} FROM result", rows.wanted()))).fetch(&mut self.connection)
        };
        while let Some(row) = stream.try_next().await.map_err(failure)? {
            if rows.columns.is_empty() {
                rows.columns = query::names(row.columns());
            }
            if !rows.push(cells(&row)) {
                break;
            }
        }
        drop(stream);
        // Only with no row to tell them, since the driver then looks up each type and lacks multiranges.
        if rows.cells.is_empty() {
            let described =
                self.connection.prepare_with(AssertSqlSafe(checked.sql.as_str()).into_sql_str(), &declared).await;
            rows.columns =
                described.map_or_else(|_| checked.column_names(), |described| query::names(described.columns()));
        }
        Ok(())
    }
}

impl Session {
    async fn type_names(&mut self, types: &[PgTypeInfo]) -> Result<Vec<String>> {
        if types.is_empty() {
            return Ok(Vec::new());
        }
        let names: Vec<_> = types
            .iter()
            .map(|own| format!("pg_catalog.format_type({}::pg_catalog.oid, -1)", own.oid().unwrap_or_default().0))
            .collect();
        let rows = self.fetch(format!("SELECT pg_catalog.array_to_json(ARRAY[{}]) AS names", names.join(", "))).await?;
        Ok(rows.iter().flat_map(|row| row.list("names")).collect())
    }
}

/// The type that the value would have as a literal. 0 leaves it to the engine, as a quoted one does.
fn declared_type(value: &Value) -> u32 {
    match value {
        Value::Bool(_) => BOOL,
        Value::Number(number) => match number.as_i64() {
            Some(whole) if i32::try_from(whole).is_ok() => INT4,
            Some(_) => INT8,
            None => NUMERIC,
        },
        _ => 0,
    }
}

/// The driver binds in binary, so each value is bound as text and cast to what the engine inferred.
fn with_casts(sql: &str, types: &[String]) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for token in tokens(sql, Dialect::Postgres).iter().filter(|token| token.kind == Kind::Word) {
        let number = token.text.strip_prefix('$').and_then(|digits| digits.parse::<usize>().ok());
        if let Some(type_name) = number.and_then(|number| types.get(number.checked_sub(1)?)) {
            out += &format!("{}({}::pg_catalog.text::{type_name})", &sql[done..token.start], token.text);
            done = token.end();
        }
    }
    out + &sql[done..]
}

fn as_text(value: &Value, type_name: &str) -> Option<String> {
    fn element(value: &Value) -> String {
        match value {
            Value::Null => "NULL".into(),
            Value::Array(items) => format!("{{{}}}", items.iter().map(element).collect::<Vec<_>>().join(",")),
            other => {
                format!("\"{}\"", as_text(other, "").unwrap_or_default().replace('\\', "\\\\").replace('"', "\\\""))
            }
        }
    }
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(_) if type_name.ends_with("[]") => Some(element(value)),
        other => Some(other.to_string()),
    }
}

// The ids of built-in types, which never change.
const BOOL: u32 = 16;
const BYTEA: u32 = 17;
const INT8: u32 = 20;
const INT2: u32 = 21;
const INT4: u32 = 23;
const OID: u32 = 26;
const FLOAT4: u32 = 700;
const FLOAT8: u32 = 701;
const NUMERIC: u32 = 1700;

fn cells(row: &PgRow) -> impl Iterator<Item = Cell> {
    let cell = |column: &sqlx::postgres::PgColumn| {
        let Ok(Some(text)) = row.try_get_unchecked::<Option<&str>, _>(column.ordinal()) else { return Cell::Null };
        match column.type_info().oid().unwrap_or_default().0 {
            BOOL => Cell::Bool(text == "t"),
            INT2 | INT4 | INT8 | OID => Cell::integer(text),
            FLOAT4 | FLOAT8 => Cell::float(text),
            BYTEA => Cell::Bytes(row.try_get_unchecked(column.ordinal()).unwrap_or_default()),
            _ => Cell::Text(text.to_owned()),
        }
    };
    row.columns().iter().map(cell)
}
