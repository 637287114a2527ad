//! PostgreSQL 12 and later. All of a call happens in one read-only transaction and prepares nothing
//! by name, which is what PgBouncer's transaction mode asks.

pub mod catalog;
pub mod query;

use std::time::Duration;

use anyhow::{Context, Result};
use sqlx::postgres::{PgConnectOptions, PgRow};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection};
use throughline_sql::Dialect;

use super::rows::CatalogRow;
use crate::target::Address;

pub struct Session {
    connection: PgConnection,
    version: String,
    /// The login's own, without `pg_catalog`.
    search_path: Vec<String>,
}

impl Session {
    /// With only `pg_catalog` on its path, it can run no function or operator of the database's own.
    async fn open(address: &Address, time_limit: Duration) -> Result<Self> {
        // PgBouncer refuses the driver's `extra_float_digits`.
        let options = PgConnectOptions::from_url(&address.url).map(|options| {
            options.extra_float_digits(None).application_name("throughline").statement_cache_capacity(0)
        });
        let connection = super::connect("PostgreSQL", address, options).await?;
        let mut session = Self { connection, version: String::new(), search_path: Vec::new() };
        // JDBC's name for it, and Prisma's.
        let chosen = address.parameter("currentSchema").or_else(|| address.parameter("schema"));
        let chosen = chosen.map(|names| set_search_path(names.split(',').map(str::trim))).unwrap_or_default();
        let begin = format!(
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL statement_timeout = {}; SET LOCAL jit = off;
             SET LOCAL standard_conforming_strings = on; SET LOCAL extra_float_digits = 1; SET LOCAL bytea_output = hex; {chosen};
             SELECT pg_catalog.array_to_json(pg_catalog.current_schemas(false)) AS path, pg_catalog.current_setting('server_version') AS version;
             SET LOCAL search_path = pg_catalog",
            time_limit.as_millis().clamp(1, i32::MAX as u128)
        );
        let row = session.fetch(begin).await?.pop().context("the server did not say which version it is")?;
        (session.version, session.search_path) = (row.text("version"), row.list("path"));
        session.search_path.retain(|schema| schema != "pg_catalog");
        Ok(session)
    }

    /// By the simple protocol, which gives every value as text.
    async fn fetch(&mut self, sql: String) -> Result<Vec<PgRow>> {
        let rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut self.connection).await;
        rows.context("the catalog cannot be read (PostgreSQL 12 or later is needed)")
    }

    async fn close(mut self) -> Result<()> {
        self.fetch("ROLLBACK".into()).await?;
        Ok(self.connection.close().await?)
    }
}

fn set_search_path<'a>(schemas: impl Iterator<Item = &'a str>) -> String {
    let quoted: String =
        schemas.filter(|name| !name.is_empty()).map(|name| format!("{}, ", Dialect::Postgres.quote(name))).collect();
    format!("SET LOCAL search_path = {quoted}pg_temp")
}

/// Strings as an SQL array of names.
fn name_array<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let literals: Vec<_> = names.into_iter().map(|name| format!("'{}'", name.replace('\'', "''"))).collect();
    format!("ARRAY[{}]::name[]", literals.join(", "))
}
