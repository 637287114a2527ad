//! MySQL 5.7 and later, and MariaDB 10.3 and later.

pub mod catalog;
pub mod query;

use std::time::Duration;

use anyhow::Result;
use sqlx::mysql::{MySqlConnectOptions, MySqlRow};
use sqlx::{AssertSqlSafe, ConnectOptions, MySqlConnection};

use super::rows::CatalogRow;
use crate::target::Address;

pub struct Session {
    connection: MySqlConnection,
    version: String,
    default_schema: Option<String>,
}

impl Session {
    async fn open(address: &Address, time_limit: Duration) -> Result<Self> {
        let mut connection = super::connect("MySQL", address, options(address)).await?;
        let row = sqlx::raw_sql("SELECT version() AS version, database() AS name").fetch_one(&mut connection).await?;
        let mut session = Self { connection, version: row.text("version"), default_schema: row.nullable("name") };
        let time_limit = match session.is_mariadb() {
            true => format!("max_statement_time = {}", time_limit.as_secs_f64()),
            false => format!("max_execution_time = {}", time_limit.as_millis().min(u32::MAX.into())),
        };
        // A read-only transaction would still allow DDL; a read-only session does not. The character
        // set and the mode decide where a string ends, so neither is left to the server or the URL.
        let settings = format!(
            "SET NAMES utf8mb4; SET SESSION TRANSACTION READ ONLY; SET SESSION sql_mode = '', SESSION {time_limit}"
        );
        session.fetch(settings).await?;
        Ok(session)
    }

    fn is_mariadb(&self) -> bool {
        self.version.contains("MariaDB")
    }

    async fn fetch(&mut self, sql: String) -> sqlx::Result<Vec<MySqlRow>> {
        sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut self.connection).await
    }
}

fn options(address: &Address) -> sqlx::Result<MySqlConnectOptions> {
    let mut options = MySqlConnectOptions::from_url(&address.url)?
        .timezone(None)
        .pipes_as_concat(false)
        .no_engine_substitution(false);
    // JDBC URLs carry the login as parameters.
    if let Some(user) = address.parameter("user") {
        options = options.username(&user);
    }
    if let Some(password) = address.parameter("password") {
        options = options.password(&password);
    }
    Ok(options)
}
