//! Stderr, the only place that a server logs to.

use std::io::Write;

use throughline_core::secrets;

pub(crate) fn line(text: &str) {
    // A client that has closed stderr is no reason to stop.
    let _ = writeln!(std::io::stderr().lock(), "{}", secrets::scrub(text.trim_end()));
}

/// A panic's message can quote the text being worked on, so only its place is logged.
pub(crate) fn keep_panics_quiet(server: &'static str) {
    std::panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        line(&format!("{server}: internal error{place}"));
    }));
}
