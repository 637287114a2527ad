//! The database or the files being served. Each call makes its own connection, so a server that was
//! down or restarted is simply there for the next one.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use throughline_core::Note;
use throughline_core::tool::Call;
use throughline_sql::ddl::{DdlCache, DdlSchema};
use throughline_sql::{Dialect, SecretFilter};

use crate::connected::{connected, connected_with};
use crate::discovery::{self, Discovery};
use crate::engines::{Catalog, Request, Stamp, mysql, postgres, sqlite};
use crate::query::{Answer, Job};
use crate::settings::{self, Connection};
use crate::source::Source;
use crate::target::Target;

pub struct Database {
    pub source: Source,
    pub skips_ddl: bool,
    pub root: PathBuf,
    pub dialect: Option<Dialect>,
    pub allows_queries: bool,
    pub filter: SecretFilter,
    pub ddl: DdlCache,
}

/// What a source comes to at the time of one call.
pub enum Found {
    Live(Target),
    Files(Arc<DdlSchema>),
}

/// A filtered catalog, and how it was come by.
pub struct Reading {
    pub catalog: Catalog,
    /// The DDL files and folders, or the SQLite file that was discovered.
    pub files: Vec<String>,
    /// Listed only where the user named no source.
    pub connections: Vec<Connection>,
}

impl Database {
    /// With [`Self::masked`], the only way to the catalog, so that nothing reaches a tool unfiltered.
    pub fn read(&self, request: &Request, call: &Call) -> Result<Reading> {
        let mut reading = self.unfiltered(request, call)?;
        self.filter.apply(&mut reading.catalog.schema);
        if self.filter.hides() {
            call.note(Note::new(
                "hidden",
                "secret columns are left out, with the keys, indexes and checks that name them",
            ));
        }
        Ok(reading)
    }

    /// It has its secret columns in any mode, so the caller must leave out those that are hidden.
    pub fn masked(&self, request: &Request, call: &Call) -> Result<Catalog> {
        let mut catalog = self.unfiltered(request, call)?.catalog;
        self.filter.mask(&mut catalog.schema);
        Ok(catalog)
    }

    /// Whether the schema is as it was when a catalog with this stamp was read.
    pub fn has_stamp(&self, stamp: Option<Stamp>, call: &Call) -> bool {
        let Some(stamp) = stamp else { return false };
        let Ok(Discovery { found: Found::Live(target), .. }) = self.find(call) else { return false };
        let is_same = connected(&target, call, async {
            match &target {
                Target::Unusable(_) => Ok(false),
                Target::Sqlite(path) => sqlite::catalog::has_stamp(path, stamp, call).await,
                Target::Postgres(address) => postgres::catalog::has_stamp(address, stamp, call).await,
                Target::Mysql(address) => mysql::catalog::has_stamp(address, stamp, call).await,
            }
        });
        is_same.unwrap_or(false)
    }

    pub fn answer(&self, job: &Job) -> Result<Answer> {
        let Discovery { found: Found::Live(target), file, .. } = self.find(job.call)? else {
            bail!(
                "there are no rows to query, since the schema is read from files. Start db-server with --database or --database-from"
            );
        };
        job.call.notes(
            file.map(|file| Note::about(file, "discovered", "this SQLite file was found under the root, and queried")),
        );
        let stop = async {
            match (&target, job.running.get()) {
                (Target::Postgres(address), Some(running)) => postgres::query::stop(address, running).await,
                (Target::Mysql(address), Some(running)) => mysql::query::stop(address, running).await,
                _ => Ok(()),
            }
        };
        connected_with(&target, job.call, stop, async {
            match &target {
                Target::Unusable(reason) => bail!("{reason}"),
                Target::Sqlite(path) => sqlite::query::answer(path, job).await,
                Target::Postgres(address) => postgres::query::answer(address, job).await,
                Target::Mysql(address) => mysql::query::answer(address, job).await,
            }
        })
    }

    fn find(&self, call: &Call) -> Result<Discovery> {
        let (found, notes) = match &self.source {
            Source::Database(target) => (Found::Live(target.clone()), Vec::new()),
            Source::Settings(file) => {
                settings::target(file, &self.root).map(|(target, notes)| (Found::Live(target), notes))?
            }
            Source::Ddl(paths) => {
                (Found::Files(self.ddl.named(paths, &self.root, self.dialect, &call.cancel)?), Vec::new())
            }
            Source::Discovered => return discovery::discover(self, &call.cancel),
        };
        Ok(Discovery { found, notes, file: None, connections: Vec::new() })
    }

    fn unfiltered(&self, request: &Request, call: &Call) -> Result<Reading> {
        let Discovery { found, file, connections, notes } = self.find(call)?;
        call.notes(notes);
        call.notes(self.skips_ddl.then(|| Note::new("other_ddl", "--ddl is not read, since a database is named too")));
        let (catalog, files) = match found {
            Found::Files(read) => (catalog_of(&read, call), read.sources.clone()),
            Found::Live(target) => {
                let catalog = connected(&target, call, async {
                    match &target {
                        Target::Unusable(reason) => bail!("{reason}"),
                        Target::Sqlite(path) => sqlite::catalog::read(path, request, call).await,
                        Target::Postgres(address) => postgres::catalog::read(address, call).await,
                        Target::Mysql(address) => mysql::catalog::read(address, request, call).await,
                    }
                });
                (catalog?, Vec::from_iter(file))
            }
        };
        Ok(Reading { catalog, files, connections })
    }
}

fn catalog_of(read: &DdlSchema, call: &Call) -> Catalog {
    call.notes(read.notes.clone());
    let mut schema_names: Vec<_> = read.schema.tables.iter().filter_map(|table| table.schema.clone()).collect();
    schema_names.dedup();
    let (engine, schema) = (format!("{} DDL", read.schema.dialect), read.schema.clone());
    Catalog {
        engine,
        schema,
        schema_names,
        row_estimates: Default::default(),
        unreadable: Default::default(),
        stamp: None,
    }
}
