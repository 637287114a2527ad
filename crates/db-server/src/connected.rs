//! Waiting for a database on a call's own thread.

use std::time::Duration;

use anyhow::{Result, anyhow};
use throughline_core::Cancelled;
use throughline_core::tool::Call;

use crate::engines::is_lost;
use crate::target::Target;

const CANCEL_POLL: Duration = Duration::from_millis(25);
/// For telling a server to stop a query. Failing that, the query's time limit does.
const STOP_LIMIT: Duration = Duration::from_secs(5);

/// Runs `work` until it ends or the call is cancelled. No error of it holds the target's password.
pub fn connected<T>(target: &Target, call: &Call, work: impl Future<Output = Result<T>>) -> Result<T> {
    connected_with(target, call, async { Ok(()) }, work)
}

/// A server does not notice a closed connection while it computes, so a cancellation first runs `stop`.
pub fn connected_with<T>(
    target: &Target,
    call: &Call,
    stop: impl Future<Output = Result<()>>,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let cancelled = async {
        while !call.cancel.is_cancelled() {
            tokio::time::sleep(CANCEL_POLL).await;
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        // Its connection stays open until after `stop`, so that no pooler has given the session to someone else.
        let mut work = std::pin::pin!(work);
        tokio::select! {
            outcome = &mut work => outcome,
            () = cancelled => {
                let _ = tokio::time::timeout(STOP_LIMIT, stop).await;
                Err(Cancelled.into())
            }
        }
    });
    // A name lookup that hangs is not waited for.
    runtime.shutdown_background();
    outcome.map_err(|error| match target {
        Target::Postgres(_) | Target::Mysql(_) if error.downcast_ref().is_some_and(is_lost) => {
            anyhow!(
                "the connection to the database was lost, as when its server restarts. The next call opens a new one"
            )
        }
        Target::Postgres(address) | Target::Mysql(address) => anyhow!(address.without_password(&format!("{error:#}"))),
        Target::Sqlite(_) | Target::Unusable(_) => error,
    })
}
