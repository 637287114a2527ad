//! The database being served. Each call makes its own connection, so a server that was down or
//! restarted is simply there for the next one.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use throughline_core::tool::Call;
use throughline_core::{Cancelled, Note};
use throughline_sql::SecretFilter;

use crate::engines::{self, Catalog, Request};
use crate::target::Target;

const CANCEL_POLL: Duration = Duration::from_millis(25);

pub struct Database {
    target: Option<Target>,
    filter: SecretFilter,
}

impl Database {
    pub fn new(target: Option<Target>, filter: SecretFilter) -> Self {
        Self { target, filter }
    }

    /// The only way to the catalog, so that nothing reaches a tool unfiltered.
    pub fn catalog(&self, request: &Request, call: &Call) -> Result<Catalog> {
        let read = async {
            let (address, result) = match &self.target {
                None => bail!("no database is named. Start db-server with --database URL_OR_FILE, or set DATABASE_URL"),
                Some(Target::Unusable(reason)) => bail!("{reason}"),
                Some(Target::Sqlite(path)) => return engines::sqlite::read(path, request, call).await,
                Some(Target::Postgres(address)) => (address, engines::postgres::read(address, call).await),
                Some(Target::Mysql(address)) => (address, engines::mysql::read(address, request, call).await),
            };
            result.map_err(|error| anyhow!(address.without_password(&format!("{error:#}"))))
        };
        let cancelled = async {
            while !call.cancel.is_cancelled() {
                tokio::time::sleep(CANCEL_POLL).await;
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let outcome = runtime.block_on(async {
            tokio::select! {
                catalog = read => catalog,
                () = cancelled => Err(Cancelled.into()),
            }
        });
        // A name lookup that hangs is not waited for.
        runtime.shutdown_background();
        let mut catalog = outcome?;
        self.filter.apply(&mut catalog.schema);
        if self.filter.hides() {
            call.note(Note::new(
                "hidden",
                "secret columns are left out, with the keys, indexes and checks that name them",
            ));
        }
        Ok(catalog)
    }
}
