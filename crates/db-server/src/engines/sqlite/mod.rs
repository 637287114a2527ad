//! SQLite, through the bundled library.

pub mod catalog;
mod file;
pub mod query;

use std::path::Path;

use anyhow::{Context, Result, bail};
use sqlx::{Connection, SqliteConnection};
use throughline_core::Cancel;

use file::SqliteFile;

const ATTEMPTS: usize = 3;

/// Runs `read` in one transaction on a connection of its own, and again if a writer came by unseen.
async fn with_connection<T>(
    path: &Path,
    cancel: &Cancel,
    read: impl AsyncFn(&mut SqliteConnection) -> Result<T>,
) -> Result<T> {
    // See `SqliteFile::inspect` for why reads take turns.
    static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let _turn = TURN.lock().await;
    for _ in 0..ATTEMPTS {
        let file = SqliteFile::inspect(path)?;
        let mut connection = file.connect(cancel).await.context("the SQLite file cannot be opened")?;
        sqlx::raw_sql("BEGIN").execute(&mut connection).await?;
        let outcome = read(&mut connection).await;
        connection.close().await?;
        if file.is_unchanged() {
            return outcome;
        }
    }
    bail!("the SQLite file kept changing while it was read. Call again")
}
