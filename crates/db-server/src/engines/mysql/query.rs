//! A caller's query on MySQL and MariaDB. Rows come by the text protocol, which gives every type in
//! its own exact form, so parameters are bound to variables and the statement is run with EXECUTE.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use futures_util::TryStreamExt;
use serde_json::Value;
use sqlx::mysql::{MySqlColumn, MySqlRow};
use sqlx::{AssertSqlSafe, Column, Connection, Executor, MySql, Row, SqlSafeStr, Statement, Type, TypeInfo};
use throughline_core::Note;
use throughline_sql::query::{Checked, Known, Routine, TableName};
use throughline_sql::{Dialect, Schema, Table};

use super::Session;
use super::catalog::Choice;
use crate::engines::CONNECT_LIMIT;
use crate::engines::rows::CatalogRow;
use crate::query::{self, Answer, Cell, Job, Rows, Running, Stage};
use crate::target::Address;

pub async fn answer(address: &Address, job: &Job<'_>) -> Result<Answer> {
    let query = job.parse(Dialect::Mysql)?;
    let mut session = Session::open(address, job.time_limit).await?;
    let answer = job.answer(query, &mut session).await;
    // Otherwise rows may still be on their way. The engine stops once it finds no one reading.
    if answer.as_ref().is_ok_and(|answer| !answer.rows.is_truncated) {
        session.connection.close().await?;
    }
    answer
}

pub async fn stop(address: &Address, running: &Running) -> Result<()> {
    let mut session = Session::open(address, CONNECT_LIMIT).await?;
    if session.running(&running.id.to_string()).await.is_some_and(|found| found.mark == running.mark) {
        session.fetch(format!("KILL QUERY {}", running.id)).await?;
    }
    Ok(session.connection.close().await?)
}

impl query::Session for Session {
    async fn surroundings(&mut self, _: &BTreeSet<String>, _: &Job<'_>) -> Result<Known> {
        // Where this version lacks a built-in function, a stored one can have its name.
        let stored = "SELECT routine_name AS name FROM information_schema.routines WHERE routine_schema = database() AND routine_type = 'FUNCTION'";
        let routines = self
            .fetch(stored.into())
            .await?
            .iter()
            .map(|row| Routine { name: row.text("name"), is_users: true })
            .collect();
        Ok(Known {
            schema: Schema { dialect: Dialect::Mysql, default_schema: self.default_schema.clone(), tables: Vec::new() },
            search_path: self.default_schema.iter().cloned().collect(),
            routines,
            barred_schemas: Vec::new(),
        })
    }

    async fn look_up(&mut self, wanted: &[TableName]) -> Result<Vec<Table>> {
        let mut by_schema = BTreeMap::<_, Vec<_>>::new();
        for TableName { schema, name } in wanted {
            match schema.as_ref().or(self.default_schema.as_ref()) {
                Some(own) if own.eq_ignore_ascii_case("information_schema") => {
                    by_schema.entry(own.to_lowercase()).or_default().push(name.to_uppercase())
                }
                Some(schema) => by_schema.entry(schema.clone()).or_default().push(name.clone()),
                None => {}
            }
        }
        let mut tables = Vec::new();
        for (schema, names) in &by_schema {
            tables.extend(self.tables(&Choice { schemas: &[schema], names: Some(names) }).await?.0.into_values());
        }
        Ok(tables)
    }

    async fn run(&mut self, checked: &Checked, job: &Job<'_>, rows: &mut Rows) -> Result<()> {
        if let Some(running) = self.running("connection_id()").await {
            let _ = job.running.set(running);
        }
        self.fetch(format!("SET SESSION sql_select_limit = {}, SESSION group_concat_max_len = 1048576", rows.wanted()))
            .await?;
        let prepared = self.connection.prepare(AssertSqlSafe(checked.sql.as_str()).into_sql_str()).await;
        rows.columns = query::names(prepared.map_err(|error| job.failure(error, Stage::Compiling, checked))?.columns());
        let failure = |error| job.failure(error, Stage::Running, checked);
        let sql = if job.params.is_empty() {
            checked.sql.clone()
        } else {
            self.bind(checked, job.params).await.map_err(failure)?
        };
        let mut stream = sqlx::raw_sql(AssertSqlSafe(sql)).fetch(&mut self.connection);
        while let Some(row) = stream.try_next().await.map_err(failure)? {
            // An EXPLAIN tells its columns only as it runs.
            if rows.columns.len() != row.len() {
                rows.columns = query::names(row.columns());
            }
            if !rows.push(row.columns().iter().map(|column| cell(&row, column))) {
                return Ok(());
            }
        }
        drop(stream);
        // A warning is all that tells of a value which was coerced or cut. A note can quote a row.
        let warnings = self.fetch("SHOW WARNINGS LIMIT 3".into()).await?;
        let warnings =
            warnings.iter().filter(|row| row.text("Level") != "Note" && !row.text("Message").contains("deprecated"));
        job.call.notes(warnings.map(|row| {
            Note::new("engine_warning", format!("the engine warns: {}", query::shown(&row.text("Message"), checked)))
        }));
        Ok(())
    }
}

impl Session {
    /// The login's session with this id, marked by its client's address and port. A proxy may not tell.
    async fn running(&mut self, id: &str) -> Option<Running> {
        let sql =
            format!("SELECT CAST(id AS CHAR) AS id, host AS mark FROM information_schema.processlist WHERE id = {id}");
        Running::of(self.fetch(sql).await.ok()?.first()?)
    }

    /// Gives the statement that runs the query with these values.
    async fn bind(&mut self, checked: &Checked, values: &[Value]) -> sqlx::Result<String> {
        let variables: Vec<_> = (1..=values.len()).map(|number| format!("@p{number}")).collect();
        let assign =
            sqlx::query(AssertSqlSafe(format!("SET @query = ?, {} = ?", variables.join(" = ?, ")))).bind(&checked.sql);
        values.iter().fold(assign, query::bind).execute(&mut self.connection).await?;
        self.fetch("PREPARE checked FROM @query".into()).await?;
        Ok(format!("EXECUTE checked USING {}", variables.join(", ")))
    }
}

fn cell(row: &MySqlRow, column: &MySqlColumn) -> Cell {
    let Ok(Some(bytes)) = row.try_get_unchecked::<Option<&[u8]>, _>(column.ordinal()) else { return Cell::Null };
    let (kind, text) = (column.type_info().name(), || String::from_utf8_lossy(bytes));
    match kind {
        _ if <str as Type<MySql>>::compatible(column.type_info()) => Cell::Text(text().into()),
        "FLOAT" | "DOUBLE" => Cell::float(&text()),
        "BIT" => Cell::integer(&bytes.iter().fold(0u128, |number, byte| number << 8 | u128::from(*byte)).to_string()),
        "BOOLEAN" | "YEAR" => Cell::integer(&text()),
        _ if kind.contains("INT") => Cell::integer(&text()),
        _ if ["BINARY", "BLOB", "GEOMETRY", "VECTOR"].iter().any(|word| kind.contains(word)) => {
            Cell::Bytes(bytes.into())
        }
        _ => Cell::Text(text().into()),
    }
}
