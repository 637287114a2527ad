//! The three engines: reading each one's catalog into the one schema model, in a few queries however
//! many tables there are, and running a checked query on it.

pub mod mysql;
pub mod postgres;
mod rows;
pub mod sqlite;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use throughline_sql::{Schema, Table};

pub use rows::CatalogRow;

use crate::target::Address;

const CONNECT_LIMIT: Duration = Duration::from_secs(10);

/// What a call is after. An engine may read more than that, but not less.
#[derive(Default)]
pub struct Request<'a> {
    /// A name or a glob.
    pub schema: Option<&'a str>,
    /// A name or a glob, perhaps with its schema.
    pub table: Option<&'a str>,
    /// Whether that table's row estimate, and what refers to it, are needed.
    pub in_detail: bool,
}

pub struct Catalog {
    /// Such as "MariaDB 10.11".
    pub engine: String,
    pub schema: Schema,
    /// Every schema that is not the engine's own, whether or not it was read.
    pub schema_names: Vec<String>,
    pub row_estimates: HashMap<TableKey, u64>,
    /// Why the columns of some tables could not be read.
    pub unreadable: HashMap<TableKey, String>,
    /// None where a change is known only by reading it all again.
    pub stamp: Option<Stamp>,
}

/// For telling cheaply that a live schema is as it was.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp {
    schema: u64,
    /// On PostgreSQL, changes with any write at all, and is far quicker to read.
    writes: u64,
}

/// A table's schema and name.
pub type TableKey = (Option<String>, String);

/// Tables being put together from the rows of several queries.
type Tables = BTreeMap<TableKey, Table>;

async fn connect<O: sqlx::ConnectOptions<Connection: Sized>>(
    engine: &str,
    address: &Address,
    options: sqlx::Result<O>,
) -> Result<O::Connection> {
    // The driver's own message would quote the value.
    let options = options.map_err(|_| {
        anyhow!("the database URL has a parameter, user or password that the {engine} driver cannot read")
    })?;
    let place = address.place();
    match tokio::time::timeout(CONNECT_LIMIT, options.connect()).await {
        Ok(Ok(connection)) => Ok(connection),
        Ok(Err(sqlx::Error::Database(refusal))) => {
            bail!(
                "the {engine} server{place} refused the connection: {}. Check the URL's login and database name",
                refusal.message()
            )
        }
        Ok(Err(sqlx::Error::Io(error))) => {
            bail!("cannot reach the {engine} server{place}: {error}. Check that it runs, and the URL's host and port")
        }
        Ok(Err(error)) => bail!("cannot connect to the {engine} server{place}: {error}"),
        Err(_) => bail!(
            "the {engine} server{place} did not answer in {} s. Check the URL's scheme, host and port",
            CONNECT_LIMIT.as_secs()
        ),
    }
}

/// Whether the server went away or ended the session.
pub fn is_lost(error: &sqlx::Error) -> bool {
    let sqlx::Error::Database(refusal) = error else { return matches!(error, sqlx::Error::Io(_)) };
    match refusal.try_downcast_ref::<sqlx::mysql::MySqlDatabaseError>() {
        // A shutdown, and a killed connection.
        Some(refusal) => matches!(refusal.number(), 1053 | 1927),
        None => matches!(refusal.code().as_deref(), Some("57P01" | "57P02")),
    }
}

/// "10.11" of "10.11.6-MariaDB".
fn short_version(version: &str) -> String {
    version.split(|c: char| !c.is_ascii_digit()).take(2).collect::<Vec<_>>().join(".")
}
