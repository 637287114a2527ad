//! Telling whoever waits how far a long call has come.

use std::time::Duration;

use throughline_core::{Progress, Step};

/// A call that ends sooner reports nothing.
const INTERVAL: Duration = Duration::from_millis(500);

/// Reports each rise in `progress`, and never ends.
pub(crate) async fn relay<F: Future>(progress: &Progress, report: impl Fn(Step) -> F) {
    let mut reported = 0;
    loop {
        tokio::time::sleep(INTERVAL).await;
        if let Some(step) = progress.now().filter(|step| step.done > reported) {
            reported = step.done;
            report(step).await;
        }
    }
}

pub(crate) fn message(step: Step) -> String {
    format!("{}: {} of {}", step.doing, step.done, step.total)
}
