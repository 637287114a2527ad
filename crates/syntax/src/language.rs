//! The languages that are read: one row each.

use std::time::Duration;

use throughline_core::{Cancel, Cancelled};

use crate::deadline::{Deadline, TIME_LIMIT};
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
    /// Whether its grammar reads `<` both as a comparison and as the start of a type's arguments.
    has_angles: bool,
    /// None if the deadline passed.
    lower: fn(Source) -> Option<Unit>,
}

#[rustfmt::skip]
static LANGUAGES: &[Language] = &[
    Language { name: "Java", family: Family::Java, extensions: &["java"], has_angles: true, lower: java::lower },
    Language { name: "JavaScript", family: Family::Script, extensions: &["js", "jsx", "mjs", "cjs"], has_angles: true, lower: script::javascript },
    Language { name: "TypeScript", family: Family::Script, extensions: &["ts", "mts", "cts"], has_angles: true, lower: script::typescript },
    Language { name: "TypeScript", family: Family::Script, extensions: &["tsx"], has_angles: true, lower: script::tsx },
    Language { name: "Vue", family: Family::Script, extensions: &["vue"], has_angles: true, lower: vue::lower },
    Language { name: "Python", family: Family::Python, extensions: &["py"], has_angles: false, lower: python::lower },
    Language { name: "Go", family: Family::Go, extensions: &["go"], has_angles: false, lower: go::lower },
    Language { name: "Rust", family: Family::Outline, extensions: &["rs"], has_angles: false, lower: outline::rust },
    Language { name: "C", family: Family::Outline, extensions: &["c", "h"], has_angles: false, lower: outline::c },
    Language { name: "C#", family: Family::Outline, extensions: &["cs"], has_angles: true, lower: outline::c_sharp },
    Language { name: "PHP", family: Family::Outline, extensions: &["php"], has_angles: false, lower: outline::php },
    Language { name: "Ruby", family: Family::Outline, extensions: &["rb", "rake"], has_angles: false, lower: outline::ruby },
    Language { name: "Kotlin", family: Family::Outline, extensions: &["kt", "kts"], has_angles: true, lower: outline::kotlin },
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

/// The parser frees its attempts at recovering from errors by recursion, a level for every few tokens.
pub const STACK_PER_BROKEN_BYTE: usize = 32;

/// Text with syntax errors gives what can be read, and [`Unit::error_lines`]. Text that would cost too much time or
/// memory gives a unit that [`is_unread`](Unit::is_unread).
pub fn parse(language: &'static Language, text: &str, cancel: &Cancel) -> Result<Unit, Cancelled> {
    parse_within(TIME_LIMIT, language, text, cancel)
}

fn parse_within(time: Duration, language: &'static Language, text: &str, cancel: &Cancel) -> Result<Unit, Cancelled> {
    let deadline = &Deadline::new(time, cancel);
    let is_hopeless = language.has_angles && piles_up_angles(text);
    match if is_hopeless { None } else { (language.lower)(Source { language, text, deadline }) } {
        Some(unit) if !deadline.is_spent() => Ok(unit),
        _ => cancel.check().map(|()| Unit { is_unread: true, error_lines: vec![1], ..Unit::empty(language, text) }),
    }
}

/// Whether `text` leaves a long run such as `a<a<a<…` open. Each `<` may compare or start a type, and where the text
/// ends inside them the parser builds every reading in one step that cannot be stopped: 60 KB take over a gigabyte.
pub(crate) fn piles_up_angles(text: &str) -> bool {
    const OPEN_ANGLES_LIMIT: usize = 1000;
    text.split([';', '{', '}', '=']).filter(|statement| statement.len() > OPEN_ANGLES_LIMIT).any(|statement| {
        let count = |open: usize, pair: &[u8]| match pair {
            [before, b'<'] if *before != b'<' => open + 1,
            [_, b'>'] => open.saturating_sub(1),
            _ => open,
        };
        statement.as_bytes().windows(2).fold(0, count) > OPEN_ANGLES_LIMIT
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_runs_out_of_time_is_unread_and_the_next_is_not() {
        // From each `/*` the lexer seeks the comment's end through all the rest.
        let (java, cancel) = (Language::of("A.java").unwrap(), Cancel::default());
        for text in ["/* ".repeat(30_000), "class A {}".into()] {
            let unit = parse_within(Duration::ZERO, java, &text, &cancel).unwrap();
            assert_eq!((unit.is_unread, unit.definitions().count(), unit.error_lines), (true, 1, vec![1]));
        }
        assert_eq!(parse(java, "class B {}", &cancel).unwrap().definitions().count(), 2);
    }
}
