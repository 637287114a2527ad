//! A caller's query on SQLite.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use futures_util::TryStreamExt;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Executor, Row, SqlSafeStr, SqliteConnection, Statement, TypeInfo, ValueRef};
use throughline_core::Cancel;
use throughline_sql::query::{Checked, Known, TableName};
use throughline_sql::{Dialect, Schema, Table};

use super::catalog;
use crate::query::{self, Answer, Cell, Job, Rows, Stage};

struct Session<'a> {
    connection: &'a mut SqliteConnection,
    cancel: &'a Cancel,
}

pub async fn answer(path: &Path, job: &Job<'_>) -> Result<Answer> {
    let cancel = &job.call.cancel;
    let answer =
        async |connection: &mut _| job.answer(job.parse(Dialect::Sqlite)?, &mut Session { connection, cancel }).await;
    super::with_connection(path, cancel, answer).await
}

impl query::Session for Session<'_> {
    async fn surroundings(&mut self, _: &BTreeSet<String>, _: &Job<'_>) -> Result<Known> {
        Ok(Known {
            schema: Schema { dialect: Dialect::Sqlite, default_schema: None, tables: Vec::new() },
            search_path: vec!["main".into()],
            routines: Vec::new(),
            barred_schemas: Vec::new(),
        })
    }

    async fn look_up(&mut self, wanted: &[TableName]) -> Result<Vec<Table>> {
        let names: Vec<_> = wanted.iter().map(|table| table.name.to_ascii_lowercase()).collect();
        catalog::look_up(self.connection, &names, self.cancel).await.context("the SQLite file cannot be read")
    }

    async fn run(&mut self, checked: &Checked, job: &Job<'_>, rows: &mut Rows) -> Result<()> {
        let prepared = self.connection.prepare(AssertSqlSafe(checked.sql.as_str()).into_sql_str()).await;
        let prepared = prepared.map_err(|error| job.failure(error, Stage::Compiling, checked))?;
        rows.columns = query::names(prepared.columns());
        let (deadline, cancel, has_enough) =
            (Instant::now() + job.time_limit, job.call.cancel.clone(), Cancel::default());
        let stop = has_enough.clone();
        let goes_on = move || !cancel.is_cancelled() && !stop.is_cancelled() && Instant::now() < deadline;
        self.connection.lock_handle().await?.set_progress_handler(1000, goes_on);
        let bound = job.params.iter().fold(sqlx::query(AssertSqlSafe(checked.sql.as_str())), query::bind);
        let mut stream = bound.fetch(&mut *self.connection);
        while let Some(row) = stream.try_next().await.map_err(|error| job.failure(error, Stage::Running, checked))? {
            job.call.cancel.check()?;
            if !rows.push((0..row.len()).map(|at| cell(&row, at)).collect::<sqlx::Result<Vec<_>>>()?) {
                break;
            }
        }
        // The driver's thread would go on looking for the next row.
        has_enough.cancel();
        Ok(())
    }
}

/// By the value's own type, since a column can hold any.
fn cell(row: &SqliteRow, at: usize) -> sqlx::Result<Cell> {
    let value = row.try_get_raw(at)?;
    Ok(match value.type_info().name() {
        _ if value.is_null() => Cell::Null,
        "INTEGER" => Cell::integer(&row.try_get_unchecked::<i64, _>(at)?.to_string()),
        "REAL" => Cell::real(row.try_get_unchecked(at)?),
        "TEXT" => String::from_utf8(row.try_get_unchecked(at)?)
            .map_or_else(|error| Cell::Bytes(error.into_bytes()), Cell::Text),
        _ => Cell::Bytes(row.try_get_unchecked(at)?),
    })
}
