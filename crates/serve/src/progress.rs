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

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn work_that_goes_on_is_reported() {
        let progress = Progress::default();
        progress.start("reading source files", 3);
        progress.advance();
        let (sender, mut reports) = tokio::sync::mpsc::channel(1);
        tokio::select! {
            () = relay(&progress, |step| sender.send(message(step))) => unreachable!("it never ends"),
            report = reports.recv() => assert_eq!(report.as_deref(), Some("reading source files: 1 of 3")),
        }
    }
}
