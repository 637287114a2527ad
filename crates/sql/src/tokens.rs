//! SQL text as tokens, for the little that catalogs give only as text.

use std::sync::LazyLock;

use regex::Regex;

use crate::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A name in quotes, backticks or brackets.
    Quoted,
    Text,
    Comment,
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// The byte at which it starts.
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    /// A name or a string without its quotes.
    pub fn unquoted(&self) -> String {
        let Some(inside) =
            self.text.get(1..self.text.len() - 1).filter(|_| matches!(self.kind, Kind::Quoted | Kind::Text))
        else {
            return self.text.to_owned();
        };
        let quote = &self.text[..1];
        inside.replace(&quote.repeat(2), quote)
    }
}

pub fn tokens(sql: &str, dialect: Dialect) -> Vec<Token<'_>> {
    fn pattern(particular: &str) -> Regex {
        let shared = r#"--[^\n]*|/\*.*?\*/|"(?:[^"]|"")*"|`(?:[^`]|``)*`|[\w$]+|\S"#;
        Regex::new(&format!("(?s){particular}|{shared}")).expect("a fixed pattern")
    }
    static SQLITE: LazyLock<Regex> = LazyLock::new(|| pattern(r"'(?:[^']|'')*'|\[[^\]]*\]"));
    static POSTGRES: LazyLock<Regex> = LazyLock::new(|| pattern(r"'(?:[^']|'')*'"));
    static MYSQL: LazyLock<Regex> = LazyLock::new(|| pattern(r"'(?:[^'\\]|''|\\.)*'"));
    let pattern = match dialect {
        Dialect::Sqlite => &SQLITE,
        Dialect::Postgres => &POSTGRES,
        Dialect::Mysql => &MYSQL,
    };
    let token = |found: regex::Match| {
        let kind = match found.as_str().as_bytes() {
            [b'-', b'-', ..] | [b'/', b'*', ..] => Kind::Comment,
            [b'\'', _, ..] => Kind::Text,
            [b'"' | b'`' | b'[', _, ..] => Kind::Quoted,
            _ if found.as_str().starts_with(|c: char| c.is_alphanumeric() || c == '_') => Kind::Word,
            _ => Kind::Sign,
        };
        Token { kind, text: &sql[found.range()], start: found.start() }
    };
    pattern.find_iter(sql).map(token).collect()
}
