//! Syntax that the parser lacks or misreads, in a spelling that it reads rightly.

use crate::Dialect;
use crate::tokens::{Kind, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The tree will be run, so it must mean exactly the same.
    Running,
    /// The tree is only looked at, so words that name no column, table or function may go.
    Reading,
}

/// The text to give the parser for each of `all`, which holds no comments.
pub(crate) fn respell(all: &[Token], dialect: Dialect, purpose: Purpose) -> Vec<String> {
    let mut texts: Vec<_> = all.iter().map(|token| token.text.to_owned()).collect();
    let is = |at: usize, words: &str| all.get(at).is_some_and(|token| token.is_among(words));
    for (at, token) in all.iter().enumerate().skip(1).filter(|(at, _)| !is(at - 1, ". as")) {
        let is_operator = !is(at + 1, "( . , )");
        let dropped = match dialect {
            Dialect::Mysql if token.is("mod") && is_operator => {
                texts[at] = "%".into();
                0
            }
            // The parser would take all that follows for the operand.
            Dialect::Mysql
                if token.is("binary") && !is(at - 1, "using collate charset set") && !is_type(&all[at + 1..]) =>
            {
                texts[at] = "CAST(".into();
                texts[at + operand_length(&all[at + 1..])] += " AS BINARY)";
                0
            }
            Dialect::Mysql
                if is(at - 1, "char )") && (token.is("charset") || token.is("character") && is(at + 1, "set")) =>
            {
                let length = if token.is("charset") { 2 } else { 3 };
                // That is the connection's own character set.
                if is(at + length, ")") && (purpose == Purpose::Reading || is(at + length - 1, "utf8mb4")) {
                    length
                } else {
                    0
                }
            }
            Dialect::Sqlite | Dialect::Postgres if token.is("isnull") && !is(at + 1, "(") => {
                texts[at] = "IS NULL".into();
                0
            }
            Dialect::Postgres if token.is(".") && is(at + 1, "*") && is(at + 2, ":") => 2,
            Dialect::Postgres => usize::from(purpose == Purpose::Reading && token.is("variadic")),
            _ => 0,
        };
        texts[at..at + dropped].fill(String::new());
    }
    texts
}

/// For what follows the BINARY of `CONVERT(x, BINARY)` or `CONVERT(x, BINARY(4))`.
fn is_type(rest: &[Token]) -> bool {
    match rest {
        [open, size, close, ..] if open.is("(") => close.is(")") && size.text.bytes().all(|byte| byte.is_ascii_digit()),
        _ => rest.first().is_none_or(|next| next.kind == Kind::Sign && !next.is_among("( ?")),
    }
}

/// Of a name, a literal, a call or brackets.
fn operand_length(rest: &[Token]) -> usize {
    let mut depth = 0;
    let is_last = |(at, token): (usize, &Token)| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        let is_joined =
            |next: &Token| next.is(".") || next.start == token.end() && (next.is("(") || next.kind == Kind::Text);
        depth == 0 && !token.is(".") && !rest.get(at + 1).is_some_and(is_joined)
    };
    rest.iter().enumerate().position(is_last).map_or(rest.len(), |last| last + 1)
}
