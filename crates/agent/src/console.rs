//! What a person sees: results on stdout, steps and progress on stderr.

use std::io::{ErrorKind, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use throughline_core::secrets::scrub;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

/// Colours are dropped where the stream is no terminal or NO_COLOR is set, and the spinner where it is no terminal.
#[derive(Clone)]
pub struct Console {
    spinner: Arc<Mutex<Option<ProgressBar>>>,
}

impl Console {
    pub fn new() -> Self {
        Self { spinner: Arc::default() }
    }

    /// Shows that `work` is under way until it ends.
    pub async fn during<T>(&self, doing: &str, work: impl Future<Output = T>) -> T {
        let style =
            ProgressStyle::with_template("{spinner} {prefix} ({elapsed}) {wide_msg}").expect("a fixed template");
        let spinner = ProgressBar::new_spinner().with_style(style).with_prefix(inert(doing));
        spinner.enable_steady_tick(Duration::from_millis(120));
        *self.spinner() = Some(spinner.clone());
        let result = work.await;
        spinner.finish_and_clear();
        *self.spinner() = None;
        result
    }

    /// How far the work under way has come.
    pub fn progress(&self, message: &str) {
        self.spinner().iter().for_each(|spinner| spinner.set_message(inert(message)));
    }

    pub fn say(&self, style: Style, text: &str) {
        // Nothing could be told of a failure to write to stderr.
        let write = || drop(writeln!(anstream::stderr(), "{}", paint(style, &scrub(text))));
        match &*self.spinner() {
            Some(spinner) => spinner.suspend(write),
            None => write(),
        }
    }

    pub fn warn(&self, text: &str) {
        self.say(YELLOW, text);
    }

    pub fn error(&self, error: &anyhow::Error) {
        self.say(RED, &format!("error: {error:#}"));
    }

    fn spinner(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.spinner.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Prints what [`paint`] made.
pub fn print(painted: &str) -> Result<()> {
    print_to(anstream::stdout(), painted.as_bytes())
}

pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    print_to(std::io::stdout(), bytes)
}

fn print_to(mut stdout: impl Write, bytes: &[u8]) -> Result<()> {
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", inert(text))
}

/// Text from a project or a model, with an escape for each sign that would steer a terminal or reorder a line.
pub fn inert(text: &str) -> String {
    let steers = |sign: char| {
        sign.is_control() && sign != '\n' && sign != '\t'
            || matches!(sign, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut safe = String::with_capacity(text.len());
    text.chars().for_each(|sign| if steers(sign) { safe.extend(sign.escape_unicode()) } else { safe.push(sign) });
    safe
}

/// As [`inert`], and on one line.
pub fn inline(text: &str) -> String {
    inert(text).replace('\n', "\\n")
}
