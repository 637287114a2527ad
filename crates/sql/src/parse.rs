//! One statement's text to a syntax tree, and a tree back to text that the engine reads the same way.
//!
//! The parser and the engines differ on comments and escapes, and any such difference could hide SQL
//! from the policy. So the parser sees neither: comments are blanked, and a string with anything
//! special in it is swapped for a plain one until the text is written out again.

use std::ops::ControlFlow;

use anyhow::{Result, anyhow, bail, ensure};
use sqlparser::ast::{Expr, Ident, ObjectName, Statement, Visit, Visitor};
use sqlparser::dialect::{MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::{Parser, ParserError};

use crate::Dialect;
use crate::model::TableName;
use crate::respelling::{Purpose, respell};
use crate::tokens::{Kind, Lexer, Token, tokens};

/// These two keep every walk of a tree within the stack.
const MOST_TOKENS: usize = 20_000;
const DEEPEST: usize = 400;

/// Opens the plain string that stands for a special one.
pub(crate) const SURROGATE: &str = "~literal";

pub(crate) struct Parsed {
    pub statement: Statement,
    dialect: Dialect,
    /// The special strings, as written.
    literals: Vec<String>,
}

impl Parsed {
    pub fn new(sql: &str, dialect: Dialect, purpose: Purpose) -> Result<Self> {
        let is_comment = |token: &Token| token.kind == Kind::Comment;
        let all: Vec<_> = Lexer::new(sql, dialect).filter(|token| !is_comment(token)).take(MOST_TOKENS + 1).collect();
        ensure!(all.len() <= MOST_TOKENS, "it is too long: the limit is {MOST_TOKENS} words and signs");
        // The parser nests these one inside another without counting them.
        let links = all.iter().filter(|token| token.is_among("union except intersect minus [")).count();
        ensure!(links <= DEEPEST, "it is nested too deeply: the limit is {DEEPEST} set operations and square brackets");
        ensure!(!sql.contains('\0'), "it holds a NUL character");
        ensure!(
            all.iter().all(|token| token.kind != Kind::Unclosed),
            "it does not parse: a quote or a comment is never closed"
        );
        ensure!(
            dialect != Dialect::Mysql
                || !Lexer::new(sql, dialect).filter(is_comment).any(|comment| is_executable(comment.text)),
            "it has an executable comment (/*! */, /*M! */ or /*+ */), which the engine would act on. Remove it"
        );
        let (mut plain, mut literals, mut done) = (String::new(), Vec::new(), 0);
        for (token, mut text) in all.iter().zip(respell(&all, dialect, purpose)) {
            // Lines and columns stay, for the parser's messages.
            plain.extend(sql[done..token.start].chars().map(|c| if c == '\n' { c } else { ' ' }));
            if matches!(token.kind, Kind::Text | Kind::Word) && is_special(token) {
                text = text.replacen(token.text, &format!("'{SURROGATE}{}'", literals.len()), 1);
                literals.push(token.text.to_owned());
            }
            plain += &text;
            done = token.end();
        }
        match <[_; 1]>::try_from(statements(&plain, dialect)?) {
            Ok([statement]) if statement.visit(&mut Depth(0)).is_continue() => {
                Ok(Self { statement, dialect, literals })
            }
            Ok(_) => bail!("it is nested more than {DEEPEST} deep"),
            Err(none) if none.is_empty() => bail!("it holds no statement"),
            Err(several) => bail!("it holds {} statements. Send one at a time", several.len()),
        }
    }

    /// The text of the tree as it now stands, proved to parse back to that tree.
    pub fn render(&self) -> Result<String> {
        let unfaithful = || anyhow!("it cannot be passed on exactly as it was checked. Write it more plainly");
        let plain = self.statement.to_string();
        if statements(&plain, self.dialect).ok().as_deref() != Some(std::slice::from_ref(&self.statement)) {
            return Err(unfaithful());
        }
        let (mut out, mut done) = (String::new(), 0);
        for token in tokens(&plain, self.dialect) {
            match token.kind {
                Kind::Comment | Kind::Unclosed => return Err(unfaithful()),
                Kind::Sign if token.is(";") => return Err(unfaithful()),
                Kind::Text if token.text.contains(SURROGATE) => {
                    let index = token.unquoted().strip_prefix(SURROGATE).and_then(|index| index.parse::<usize>().ok());
                    let literal = index.and_then(|index| self.literals.get(index)).ok_or_else(unfaithful)?;
                    // After a prefix such as N, an E or a $ would be read as part of a name.
                    if !literal.starts_with(['\'', '"'])
                        && plain[..token.start].ends_with(|c: char| c.is_alphanumeric() || c == '&')
                    {
                        return Err(unfaithful());
                    }
                    out.extend([&plain[done..token.start], literal]);
                    done = token.end();
                }
                _ => {}
            }
        }
        Ok(out + &plain[done..])
    }
}

fn statements(plain: &str, dialect: Dialect) -> Result<Vec<Statement>> {
    let parser = match dialect {
        Dialect::Sqlite => Parser::new(&SQLiteDialect {}),
        Dialect::Postgres => Parser::new(&PostgreSqlDialect {}),
        Dialect::Mysql => Parser::new(&MySqlDialect {}),
    };
    // Stored views bracket every operator and join.
    let parsed =
        parser.with_recursion_limit(DEEPEST / 2).try_with_sql(plain).and_then(|mut parser| parser.parse_statements());
    parsed.map_err(|error| match error {
        ParserError::TokenizerError(reason) | ParserError::ParserError(reason) => {
            anyhow!("it does not parse: {reason}")
        }
        ParserError::RecursionLimitExceeded => anyhow!("it is nested too deeply"),
    })
}

fn is_executable(comment: &str) -> bool {
    ["/*!", "/*M!", "/*m!", "/*+"].iter().any(|start| comment.starts_with(start))
}

fn is_special(token: &Token) -> bool {
    if token.kind == Kind::Word {
        // The parser would write the number 0xff back as the bytes X'ff'.
        let digits = token.text.strip_prefix("0x").or(token.text.strip_prefix("0b"));
        return digits
            .is_some_and(|digits| !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
    }
    let inside = &token.text[1..token.text.len() - 1];
    !token.text.starts_with(['\'', '"']) || inside.contains(['\\', '\'', '"']) || inside.contains(SURROGATE)
}

struct Depth(usize);

impl Visitor for Depth {
    type Break = ();

    fn pre_visit_expr(&mut self, _: &Expr) -> ControlFlow<()> {
        self.0 += 1;
        if self.0 > DEEPEST { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn post_visit_expr(&mut self, _: &Expr) -> ControlFlow<()> {
        self.0 -= 1;
        ControlFlow::Continue(())
    }
}

/// The name that the engine takes an identifier for.
pub(crate) fn name_of(ident: &Ident, dialect: Dialect) -> String {
    dialect.fold(&ident.value, ident.quote_style.is_some())
}

/// The last part of a dotted name, and the part before it. None where it is no plain name.
pub(crate) fn last_parts(name: &ObjectName, dialect: Dialect) -> Option<TableName> {
    let mut parts = name.0.iter().rev().map(|part| Some(name_of(part.as_ident()?, dialect)));
    Some(TableName { name: parts.next()??, schema: parts.next().flatten() })
}
