//! The languages that are read: one row each.

use throughline_core::{Cancel, Cancelled};

use crate::lower::Source;
use crate::{Unit, go, java, outline, python, script, vue};

/// Larger source files are machine output, and their trees take a hundred times their size.
pub const SIZE_LIMIT: u64 = 2 << 20;

/// Languages whose files can refer to each other, by the same rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Family {
    Java,
    Script,
    Python,
    Go,
    /// Definitions and the names that are used, with no bodies.
    Outline,
}

#[derive(Debug)]
pub struct Language {
    pub name: &'static str,
    pub family: Family,
    extensions: &'static [&'static str],
    lower: fn(Source) -> Result<Unit, Cancelled>,
}

#[rustfmt::skip]
static LANGUAGES: &[Language] = &[
    Language { name: "Java", family: Family::Java, extensions: &["java"], lower: java::lower },
    Language { name: "JavaScript", family: Family::Script, extensions: &["js", "jsx", "mjs", "cjs"], lower: script::javascript },
    Language { name: "TypeScript", family: Family::Script, extensions: &["ts", "mts", "cts"], lower: script::typescript },
    Language { name: "TypeScript", family: Family::Script, extensions: &["tsx"], lower: script::tsx },
    Language { name: "Vue", family: Family::Script, extensions: &["vue"], lower: vue::lower },
    Language { name: "Python", family: Family::Python, extensions: &["py"], lower: python::lower },
    Language { name: "Go", family: Family::Go, extensions: &["go"], lower: go::lower },
    Language { name: "Rust", family: Family::Outline, extensions: &["rs"], lower: outline::rust },
    Language { name: "C", family: Family::Outline, extensions: &["c", "h"], lower: outline::c },
    Language { name: "C#", family: Family::Outline, extensions: &["cs"], lower: outline::c_sharp },
    Language { name: "PHP", family: Family::Outline, extensions: &["php"], lower: outline::php },
    Language { name: "Ruby", family: Family::Outline, extensions: &["rb", "rake"], lower: outline::ruby },
    Language { name: "Kotlin", family: Family::Outline, extensions: &["kt", "kts"], lower: outline::kotlin },
];

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        let (_, extension) = path.rsplit_once('.')?;
        LANGUAGES.iter().find(|language| language.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension)))
    }

    pub fn names() -> Vec<&'static str> {
        let mut names: Vec<_> = LANGUAGES.iter().map(|language| language.name).collect();
        names.dedup();
        names
    }
}

/// Text with syntax errors gives what can be read, and [`Unit::error_lines`].
pub fn parse(language: &'static Language, text: &str, cancel: &Cancel) -> Result<Unit, Cancelled> {
    (language.lower)(Source { language, text, cancel })
}
