//! Rules that look at one file at a time.

mod bounds;
mod calls;
mod checks;
mod definition;
mod purpose;
mod scan;
mod secrets;
mod tree;

use throughline_core::files::PathGlob;
use throughline_core::{Cancel, Document};
use throughline_syntax::Unit;

use crate::Level;
use crate::rule_set::embedded;
use checks::Check;
pub(crate) use scan::Scans;

pub(crate) const EMBEDDED: &[(&str, &str)] = embedded![
    "patterns":
    "secrets.yml",
    "ciphers.yml",
    "hashes.yml",
    "randomness.yml",
    "cookies.yml",
    "tls.yml",
    "execution.yml",
    "catches.yml",
    "leftovers.yml",
    "structure.yml"
];

#[derive(Default)]
pub(crate) struct Patterns(Vec<Pattern>);

/// A user's patterns are compiled at once, to report their faults. Ours are tested, and wait until a file needs them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Author {
    Throughline,
    User,
}

/// One way in which a rule is broken.
struct Pattern {
    rule: String,
    confidence: Level,
    /// None for every file.
    paths: Option<PathGlob>,
    test: Test,
}

enum Test {
    Check(Check),
    Code(Box<Code>),
}

/// What to look for in the code of one language. It has `calls`, a `shape`, or both.
struct Code {
    grammar: tree::Grammar,
    /// A file must hold one of these, if there are any.
    needs: Vec<String>,
    calls: Option<calls::Wanted>,
    shape: Option<tree::Shape>,
    message: String,
}

/// The file that is being scanned.
struct Source<'s> {
    path: &'s str,
    document: &'s Document<'s>,
    /// None for a file of settings.
    unit: Option<&'s Unit>,
    cancel: &'s Cancel,
}

struct Match {
    line: usize,
    message: String,
    /// Set where it is not the pattern's.
    confidence: Option<Level>,
}

impl Match {
    fn new(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into(), confidence: None }
    }
}
