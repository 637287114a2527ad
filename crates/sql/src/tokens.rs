//! SQL text as tokens. Quotes and comments end exactly where each engine ends them, since the query
//! policy and the splitting of scripts both rest on that.

use throughline_core::text::among;

use crate::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a bare name or digits.
    Word,
    /// A name in quotes, backticks or brackets.
    Quoted,
    Text,
    Comment,
    /// Any other single character.
    Sign,
    /// A quote or a comment that runs to the end of the text.
    Unclosed,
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

    /// Whether it is one of `words`, which are written as one string.
    pub fn is_among(&self, words: &str) -> bool {
        among(self.text, words)
    }

    /// The name that the engine takes it for, if it is one, bare or quoted.
    pub fn name(&self, dialect: Dialect) -> Option<String> {
        matches!(self.kind, Kind::Word | Kind::Quoted)
            .then(|| dialect.fold(&self.unquoted(), self.kind == Kind::Quoted))
    }

    pub(crate) fn names(&self, name: &str, dialect: Dialect) -> bool {
        self.name(dialect).is_some_and(|own| dialect.is_same(&own, name))
    }

    /// A name or a string without its quotes. Backslashes stay.
    pub fn unquoted(&self) -> String {
        if !matches!(self.kind, Kind::Quoted | Kind::Text) {
            return self.text.to_owned();
        }
        if let Some(tag) = dollar_tag(self.text) {
            return self.text[tag.len()..self.text.len() - tag.len()].to_owned();
        }
        let quoted = self.text.trim_start_matches(['E', 'e']);
        let (quote, inside) = (&quoted[..1], &quoted[1..quoted.len() - 1]);
        inside.replace(&quote.repeat(2), quote)
    }
}

/// Whether `sql`, a bare name or an expression, has `name` as a name.
pub fn mentions(sql: &str, name: &str, dialect: Dialect) -> bool {
    sql == name || Lexer::new(sql, dialect).any(|token| token.names(name, dialect))
}

pub fn tokens(sql: &str, dialect: Dialect) -> Vec<Token<'_>> {
    Lexer::new(sql, dialect).collect()
}

pub struct Lexer<'a> {
    sql: &'a str,
    dialect: Dialect,
    /// The byte from which the next token is looked for.
    pub at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(sql: &'a str, dialect: Dialect) -> Self {
        Self { sql, dialect, at: 0 }
    }

    /// The kind and length of the token that opens `rest`; no length where it is never closed.
    fn measure(&self, rest: &str) -> (Kind, Option<usize>) {
        let (is_mysql, is_postgres) = (self.dialect == Dialect::Mysql, self.dialect == Dialect::Postgres);
        let line = || rest.find(|c| c == '\n' || c == '\r' && is_postgres).or(Some(rest.len()));
        match rest.as_bytes() {
            [b'-', b'-', next, ..] if is_mysql && *next > b' ' => (Kind::Sign, Some(1)),
            [b'-', b'-', ..] => (Kind::Comment, line()),
            [b'#', ..] if is_mysql => (Kind::Comment, line()),
            [b'/', b'*', ..] => (Kind::Comment, comment_length(rest, is_postgres)),
            [b'\'', ..] => (Kind::Text, quote_length(rest, is_mysql)),
            [b'"', ..] if is_mysql => (Kind::Text, quote_length(rest, true)),
            [b'"', ..] => (Kind::Quoted, quote_length(rest, false)),
            [b'`', ..] if !is_postgres => (Kind::Quoted, quote_length(rest, false)),
            [b'[', ..] if self.dialect == Dialect::Sqlite => (Kind::Quoted, rest.find(']').map(|end| end + 1)),
            [b'E' | b'e', b'\'', ..] if is_postgres => (Kind::Text, quote_length(&rest[1..], true).map(|end| end + 1)),
            _ => match dollar_tag(rest).filter(|_| is_postgres) {
                Some(tag) => (Kind::Text, rest[tag.len()..].find(tag).map(|inside| inside + 2 * tag.len())),
                None => match rest.find(|c| !is_in_word(c)) {
                    Some(0) => (Kind::Sign, Some(1)),
                    end => (Kind::Word, end.or(Some(rest.len()))),
                },
            },
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let rest = Some(self.sql[self.at..].trim_start_matches(is_space)).filter(|rest| !rest.is_empty())?;
        let (kind, text) = match self.measure(rest) {
            (kind, Some(length)) => (kind, &rest[..length]),
            (_, None) => (Kind::Unclosed, rest),
        };
        let token = Token { kind, text, start: self.sql.len() - rest.len() };
        self.at = token.end();
        Some(token)
    }
}

/// Files that were joined keep their byte order marks.
fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$' || !c.is_ascii() && !is_space(c)
}

fn quote_length(text: &str, has_escapes: bool) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 1);
    let (quote, escape) = (bytes[0], if has_escapes { b'\\' } else { bytes[0] });
    loop {
        at += memchr::memchr2(quote, escape, bytes.get(at..)?)?;
        if bytes[at] == quote && bytes.get(at + 1) != Some(&quote) {
            return Some(at + 1);
        }
        at += 2;
    }
}

fn comment_length(text: &str, nests: bool) -> Option<usize> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 2, 1);
    while depth > 0 {
        (at, depth) = match bytes.get(at..at + 2)? {
            b"*/" => (at + 2, depth - 1),
            b"/*" if nests => (at + 2, depth + 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

/// The `$$` or `$body$` that opens `text`.
fn dollar_tag(text: &str) -> Option<&str> {
    let name = text.strip_prefix('$').filter(|name| !name.starts_with(|c: char| c.is_ascii_digit()))?;
    let end = name.find(|c| c == '$' || !is_in_word(c))?;
    name[end..].starts_with('$').then(|| &text[..end + 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(sql: &str, dialect: Dialect) -> Vec<&str> {
        tokens(sql, dialect).iter().map(|token| token.text).collect()
    }

    #[test]
    fn quotes_and_comments_end_where_the_engine_ends_them() {
        assert_eq!(texts(r"'a\' b", Dialect::Postgres), [r"'a\'", "b"]);
        assert_eq!(texts(r"E'a\' b' $x$ $$ $x$ $1", Dialect::Postgres), [r"E'a\' b'", "$x$ $$ $x$", "$1"]);
        assert_eq!(texts("/* /* */ */ a -- b\rc", Dialect::Postgres), ["/* /* */ */", "a", "-- b", "c"]);
        assert_eq!(
            texts(r#"'a\' b' "c\"" 1--2 # d"#, Dialect::Mysql),
            [r"'a\' b'", r#""c\"""#, "1", "-", "-", "2", "# d"]
        );
        assert_eq!(texts("/* /* */ [a'b] 'it''s' 订单", Dialect::Sqlite), ["/* /* */", "[a'b]", "'it''s'", "订单"]);
        assert_eq!(tokens(r"a 'b\'", Dialect::Mysql)[1].kind, Kind::Unclosed);
    }
}
