//! Opening a SQLite file so that none of its bytes change and no file appears beside it.
//!
//! Read-only mode alone is not enough: it creates `-wal` and `-shm` files beside a WAL database.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, SqliteConnection};
use throughline_core::{Cancel, secrets};
use throughline_sql::ddl::SQLITE_MAGIC;

/// The header's byte that is 2 in WAL mode.
const READ_VERSION: usize = 19;
const MEMORY_LIMIT: u64 = 1 << 30;
/// The driver and the masking each copy a value.
const VALUE_LIMIT: std::ffi::c_int = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    /// A rollback journal: a reader takes a shared lock and makes no file.
    Locked,
    /// A WAL with its index, so perhaps live: the index is shared with the writer.
    SharedWal,
    /// A WAL with no index, as in a copy: the index is built in memory.
    PrivateWal,
    /// WAL mode with no WAL: the file is all there is.
    Immutable,
}

#[derive(PartialEq, Eq)]
pub(super) struct SqliteFile {
    path: PathBuf,
    access: Access,
    /// The size and time of the file and its WAL, where no lock guards the read.
    stamps: [Option<(u64, SystemTime)>; 2],
}

impl SqliteFile {
    /// Closing any handle to the file drops the locks that this process has on it, so no connection
    /// may be open meanwhile.
    pub fn inspect(given: &Path) -> Result<Self> {
        let written = given.to_string_lossy();
        let name = secrets::unless_login(&written);
        let path = given.canonicalize().with_context(|| {
            format!(
                "--database takes a postgres:// or mysql:// URL or a SQLite file, and the file {name} cannot be opened"
            )
        })?;
        ensure!(path.is_file(), "the database {name} is not a regular file");
        let mut header = Vec::new();
        #[expect(clippy::disallowed_methods, reason = "the user named this file at launch")]
        let file = std::fs::File::open(&path).with_context(|| format!("the database file {name} cannot be opened"))?;
        file.take(100).read_to_end(&mut header)?;
        if !header.is_empty() && !header.starts_with(SQLITE_MAGIC) {
            bail!("the file {name} is not a SQLite database, or is encrypted. --ddl reads SQL text");
        }
        let stamp = |suffix: &str| {
            let mut beside = path.clone().into_os_string();
            beside.push(suffix);
            Path::new(&beside).metadata().and_then(|metadata| Ok((metadata.len(), metadata.modified()?))).ok()
        };
        let access = match (stamp("-wal"), stamp("-shm")) {
            // SQLite deletes a WAL that lies beside an empty file.
            _ if header.is_empty() => Access::Immutable,
            (Some(_), Some(_)) => Access::SharedWal,
            (Some((1.., _)), None) => Access::PrivateWal,
            _ if header.get(READ_VERSION) == Some(&2) => Access::Immutable,
            _ => Access::Locked,
        };
        let is_unguarded = matches!(access, Access::PrivateWal | Access::Immutable);
        Ok(Self { stamps: ["", "-wal"].map(|suffix| stamp(suffix).filter(|_| is_unguarded)), path, access })
    }

    /// False where a writer came by during a read that no lock guarded.
    pub fn is_unchanged(&self) -> bool {
        self.stamps[0].is_none() || Self::inspect(&self.path).is_ok_and(|now| now == *self)
    }

    pub async fn connect(&self, cancel: &Cancel) -> Result<SqliteConnection> {
        let parameter = match self.access {
            Access::Locked => "mode=ro",
            Access::SharedWal => "readonly_shm=1",
            Access::PrivateWal if cfg!(windows) => "vfs=win32-none",
            Access::PrivateWal => "vfs=unix-none",
            Access::Immutable => "immutable=1",
        };
        let uri =
            format!("file:{}?{parameter}", percent_encode(self.path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
        let mut options = SqliteConnectOptions::new().filename(uri).read_only(true).pragma("trusted_schema", "OFF");
        if self.access == Access::PrivateWal {
            options = options.pragma("locking_mode", "EXCLUSIVE");
        }
        // A sort spills to no file, so its memory needs a bound. Rows that wait to be read count against that.
        let options = options
            .row_buffer_size(1)
            .pragma("query_only", "ON")
            .pragma("temp_store", "MEMORY")
            .pragma("hard_heap_limit", MEMORY_LIMIT.to_string());
        let mut connection = options.connect().await?;
        let mut handle = connection.lock_handle().await?;
        // SAFETY: the handle is open and locked, and the option takes an int and an optional int pointer.
        #[expect(unsafe_code)]
        let status = unsafe {
            let (raw, no_answer) = (handle.as_raw_handle().as_ptr(), std::ptr::null_mut::<std::ffi::c_int>());
            // Read-only mode would let ATTACH and VACUUM INTO make files.
            libsqlite3_sys::sqlite3_limit(raw, libsqlite3_sys::SQLITE_LIMIT_ATTACHED, 0);
            libsqlite3_sys::sqlite3_limit(raw, libsqlite3_sys::SQLITE_LIMIT_LENGTH, VALUE_LIMIT);
            // Otherwise the last connection to close folds the WAL into the file and deletes it.
            libsqlite3_sys::sqlite3_db_config(raw, libsqlite3_sys::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, no_answer)
        };
        ensure!(status == libsqlite3_sys::SQLITE_OK, "SQLite cannot be told to leave its WAL alone");
        let cancel = cancel.clone();
        handle.set_progress_handler(10_000, move || !cancel.is_cancelled());
        drop(handle);
        Ok(connection)
    }
}
