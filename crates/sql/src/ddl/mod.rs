//! A schema from files: dumps and migrations replayed into the model that a live catalog gives.
//!
//! The reader is our own, on tokens. Real DDL is full of storage options and vendor clauses that a
//! full parser rejects, and none of them bears on the model. Only a view's query needs the parser.

mod alter_table;
mod annotations;
mod columns;
mod constraints;
mod create_table;
mod cursor;
mod dependents;
mod discovery;
mod finish;
mod inference;
mod mentions;
mod named;
mod order;
mod replay;
mod script;
mod series;
mod tables;
mod types;
mod views;

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use throughline_core::files::Stamp;
use throughline_core::text::among;
use throughline_core::{Cancel, Note};

pub use discovery::Preference;
pub use mentions::lines_naming;
pub use series::SIZE_LIMIT;

use crate::{Dialect, Schema};

pub const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";

/// Unfiltered: it still has its secrets.
pub struct DdlSchema {
    pub schema: Schema,
    /// Each file, or each folder with its number of files, in the order in which they were replayed.
    pub sources: Vec<String>,
    pub notes: Vec<Note>,
}

/// The last schema read, kept for as long as its files' stamps hold.
#[derive(Default)]
pub struct DdlCache(Mutex<Option<(u64, Arc<DdlSchema>)>>);

impl DdlCache {
    /// With no `version`, nothing is kept.
    fn get_or_make(&self, version: Option<u64>, make: impl FnOnce() -> Result<DdlSchema>) -> Result<Arc<DdlSchema>> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, schema)) = kept.as_ref().filter(|(known, _)| Some(*known) == version) {
            return Ok(Arc::clone(schema));
        }
        *kept = None;
        let schema = Arc::new(make()?);
        *kept = version.map(|version| (version, Arc::clone(&schema)));
        Ok(schema)
    }
}

/// False where a file was written so lately that it could change again and keep its stamp.
fn are_settled(files: &[(String, Stamp)]) -> bool {
    files.iter().all(|(_, stamp)| stamp.version().is_some())
}

/// The schema that `statements` make, each of which is read by itself.
pub fn from_statements(
    statements: impl IntoIterator<Item = String>,
    dialect: Dialect,
    cancel: &Cancel,
) -> Result<Schema> {
    let mut replay = replay::Replay::new(dialect, cancel);
    statements.into_iter().try_for_each(|statement| replay.script("", &statement))?;
    Ok(replay.finish()?.0)
}

pub fn is_script(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| among(extension, "sql ddl pgsql"))
}

/// True under a folder of tests or examples.
pub fn is_for_tests(path: &str) -> bool {
    path.split('/').any(|part| among(part, "test tests __tests__ spec testdata fixtures e2e example examples"))
}
