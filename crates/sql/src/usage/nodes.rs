//! Tokens, grouped by their brackets.

use throughline_core::Allowance;

use crate::Dialect;
use crate::tokens::{Kind, Lexer, Token};

/// Brackets below this depth are read as if they were not there.
const DEPTH_LIMIT: usize = 48;
const LONGEST_PARAMETER: usize = 200;

#[derive(Debug)]
pub(super) enum Node<'a> {
    Token(Token<'a>),
    /// A placeholder, in any driver's spelling, at this byte.
    Parameter(usize),
    Group(Vec<Node<'a>>),
}

impl<'a> Node<'a> {
    pub fn is(&self, words: &str) -> bool {
        matches!(self, Self::Token(token) if matches!(token.kind, Kind::Word | Kind::Sign) && token.is_among(words))
    }

    /// A word or a quoted name, and no number.
    pub fn name(&self) -> Option<&Token<'a>> {
        match self {
            Self::Token(token) if token.kind == Kind::Quoted => Some(token),
            Self::Token(token) if token.kind == Kind::Word && !token.text.starts_with(|c: char| c.is_ascii_digit()) => {
                Some(token)
            }
            _ => None,
        }
    }

    pub fn group(&self) -> Option<&[Node<'a>]> {
        if let Self::Group(nodes) = self { Some(nodes) } else { None }
    }
}

/// Brackets that do not pair up, as in a statement with several branches, are forgiven.
pub(super) fn nested(sql: &str) -> Vec<Node<'_>> {
    let (mut open, mut flattened) = (vec![Vec::new()], 0);
    // SQLite's lexer takes every engine's quotes for names, and no `#` for a comment.
    let mut lexer = Lexer::new(sql, Dialect::Sqlite);
    let rereading = Allowance::for_rereading(sql);
    while let Some(token) = lexer.next() {
        let rest = &sql[token.end()..];
        let node = match (token.kind, token.text) {
            (Kind::Comment, _) => continue,
            (Kind::Unclosed, _) => {
                if rereading.spend(token.text.len()) {
                    lexer.at = token.start + 1;
                }
                continue;
            }
            (Kind::Sign, "(") if open.len() > DEPTH_LIMIT => {
                flattened += 1;
                continue;
            }
            (Kind::Sign, "(") => {
                open.push(Vec::new());
                continue;
            }
            (Kind::Sign, ")") if flattened > 0 => {
                flattened -= 1;
                continue;
            }
            (Kind::Sign, ")") if open.len() > 1 => Node::Group(open.pop().unwrap_or_default()),
            // A cast, with its type.
            (Kind::Sign, ":") if rest.starts_with(':') => {
                lexer.nth(1);
                continue;
            }
            (Kind::Sign, "%")
                if let Some((name, _)) = rest[..rest.floor_char_boundary(LONGEST_PARAMETER)]
                    .strip_prefix('(')
                    .and_then(|it| it.split_once(")s")) =>
            {
                lexer.at += name.len() + "()s".len();
                Node::Parameter(token.start)
            }
            (Kind::Sign, ":" | "@" | "%") if rest.starts_with(|c: char| c.is_alphanumeric() || c == '_') => {
                lexer.next();
                Node::Parameter(token.start)
            }
            (Kind::Sign, "?") => Node::Parameter(token.start),
            (Kind::Word, word) if word.starts_with('$') => Node::Parameter(token.start),
            _ => Node::Token(token),
        };
        open.last_mut().into_iter().zip([node]).for_each(|(nodes, node)| nodes.push(node));
    }
    let closed = open.into_iter().rev().reduce(|inner, mut outer| {
        outer.push(Node::Group(inner));
        outer
    });
    closed.unwrap_or_default()
}

/// Whether a group holds a statement, and not a list or an expression.
pub(super) fn is_statement(nodes: &[Node]) -> bool {
    match nodes {
        [Node::Group(first), rest @ ..] => {
            is_statement(first) && rest.first().is_none_or(|it| it.is(super::words::SET_OPERATORS))
        }
        [first, second, ..] => first.is("select with") || first.is("insert update delete") && second.group().is_none(),
        _ => false,
    }
}
