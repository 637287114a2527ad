//! The engines' ways with names.

use std::fmt;

use throughline_core::text::among;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dialect {
    Sqlite,
    Postgres,
    Mysql,
}

impl Dialect {
    /// The dialect that a flag, a URL's scheme or a folder names.
    pub fn named(name: &str) -> Option<Self> {
        let names = [
            ("postgres postgresql pgsql pg", Self::Postgres),
            ("mysql mariadb", Self::Mysql),
            ("sqlite sqlite3", Self::Sqlite),
        ];
        names.into_iter().find_map(|(words, dialect)| among(name, words).then_some(dialect))
    }

    /// SQLite takes backticks too, and never reads them as a string, as it may double quotes.
    pub(crate) fn quote_mark(self) -> char {
        if self == Self::Postgres { '"' } else { '`' }
    }

    /// `name` as SQL that can mean nothing else.
    pub fn quote(self, name: &str) -> String {
        let mark = self.quote_mark().to_string();
        format!("{mark}{}{mark}", name.replace(&mark, &mark.repeat(2)))
    }

    /// The name that the engine takes `written` for.
    pub(crate) fn fold(self, written: &str, is_quoted: bool) -> String {
        if self == Self::Postgres && !is_quoted { written.to_ascii_lowercase() } else { written.to_owned() }
    }

    /// Whether two folded names are one.
    pub(crate) fn is_same(self, a: &str, b: &str) -> bool {
        if self == Self::Postgres { a == b } else { a.eq_ignore_ascii_case(b) }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sqlite => "SQLite",
            Self::Postgres => "PostgreSQL",
            Self::Mysql => "MySQL",
        })
    }
}
