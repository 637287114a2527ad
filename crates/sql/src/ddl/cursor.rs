//! Reading a statement's tokens from left to right.

use anyhow::{Context, Result, ensure};

use super::tables::MOST_COLUMNS;
use crate::Dialect;
use crate::model::TableName;
use crate::tokens::{Kind, Token};

/// In bytes, with its quotes: MySQL's 64 characters at their widest. A rename repeats a name wherever it stands.
const LONGEST_NAME: usize = 258;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a [Token<'a>],
    pub dialect: Dialect,
}

impl<'a> Cursor<'a> {
    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn take(&mut self, count: usize) -> Self {
        let taken;
        (taken, self.rest) = self.rest.split_at(count.min(self.rest.len()));
        Self { rest: taken, ..*self }
    }

    /// Whether these words come next, in this order.
    pub fn sees(&self, words: &str) -> bool {
        let mut rest = self.rest.iter();
        words.split(' ').all(|word| rest.next().is_some_and(|token| token.is(word)))
    }

    pub fn sees_any(&self, words: &str) -> bool {
        self.rest.first().is_some_and(|token| token.is_among(words))
    }

    pub fn eat(&mut self, words: &str) -> bool {
        self.sees(words) && !self.take(words.split(' ').count()).is_done()
    }

    pub fn eat_any(&mut self, words: &str) -> bool {
        self.sees_any(words) && !self.take(1).is_done()
    }

    pub fn expect(&mut self, words: &str) -> Result<()> {
        ensure!(self.eat(words), "{} is missing", words.to_uppercase());
        Ok(())
    }

    /// Moves past the first `words` outside any brackets, or stays put where there are none.
    pub fn skip_past(&mut self, words: &str) -> bool {
        let mut ahead = *self;
        ahead.until(|next, _| next.sees(words));
        let is_found = ahead.eat(words);
        *self = if is_found { ahead } else { *self };
        is_found
    }

    /// The tokens before the first place outside any brackets that `stops`, given what follows and what precedes it.
    pub fn until(&mut self, stops: impl Fn(&Self, Option<&Token>) -> bool) -> Self {
        let mut depth = 0;
        let length = (0..self.rest.len()).position(|at| {
            if depth == 0 && stops(&Self { rest: &self.rest[at..], ..*self }, self.rest[..at].last()) {
                return true;
            }
            depth += nesting(&self.rest[at]);
            false
        });
        self.take(length.unwrap_or(usize::MAX))
    }

    /// The inside of the brackets that come next.
    pub fn group(&mut self) -> Result<Self> {
        self.expect("(")?;
        let inside = self.until(|next, _| next.sees(")"));
        ensure!(self.eat(")"), "a bracket is never closed");
        Ok(inside)
    }

    pub fn optional_group(&mut self) -> Result<Option<Self>> {
        self.sees("(").then(|| self.group()).transpose()
    }

    /// The parts between commas outside any brackets.
    pub fn split(mut self) -> Vec<Self> {
        let mut parts = Vec::new();
        while !self.is_done() {
            parts.push(self.until(|next, _| next.sees(",")));
            self.eat(",");
        }
        parts
    }

    pub fn name(&mut self) -> Result<String> {
        let token = self.take(1).rest.first().filter(|token| token.kind != Kind::Sign).context("a name is missing")?;
        ensure!(token.text.len() <= LONGEST_NAME, "a name is longer than the limit of 256 bytes");
        Ok(self.dialect.fold(&token.unquoted(), token.kind != Kind::Word))
    }

    pub fn dotted_name(&mut self) -> Result<Vec<String>> {
        // A schema that a migration tool fills in, as in `${schema}.orders`, counts as the default one.
        if self.sees("$ {") {
            self.until(|next, _| next.sees("}"));
            ensure!(self.eat("} ."), "a name is made from a placeholder");
        }
        let mut parts = vec![self.name()?];
        while self.eat(".") {
            parts.push(self.name()?);
        }
        Ok(parts)
    }

    pub fn qualified_name(&mut self) -> Result<TableName> {
        let mut parts = self.dotted_name()?;
        Ok(TableName { name: parts.pop().unwrap_or_default(), schema: parts.pop() })
    }

    /// The parts of the key or index in the brackets that come next.
    pub fn key_parts(&mut self) -> Result<Vec<Self>> {
        let parts = self.group()?.split();
        ensure!(parts.len() <= MOST_COLUMNS, "a list passes the limit of {MOST_COLUMNS} columns");
        Ok(parts)
    }

    /// A list of names in brackets.
    pub fn names(&mut self) -> Result<Vec<String>> {
        self.key_parts()?.into_iter().map(|mut part| part.name()).collect()
    }

    /// The value of the string that comes next, or of several in a row.
    pub fn string(&mut self) -> Option<String> {
        self.eat("n");
        let strings = self.until(|next, _| next.rest[0].kind != Kind::Text).rest;
        let value = |token: &Token| match self.dialect == Dialect::Mysql || token.text.starts_with(['E', 'e']) {
            true => unescaped(&token.unquoted()),
            false => token.unquoted(),
        };
        (!strings.is_empty()).then(|| strings.iter().map(value).collect())
    }

    /// As written, on one line and without comments.
    pub fn text(&self) -> String {
        let gaps = std::iter::once(false).chain(self.rest.windows(2).map(|pair| pair[0].end() < pair[1].start));
        self.rest.iter().zip(gaps).flat_map(|(token, has_gap)| [if has_gap { " " } else { "" }, token.text]).collect()
    }

    /// As [`Self::text`], less any brackets around the whole.
    pub fn expression(self) -> String {
        let inside = |whole: &Self| {
            let mut rest = *whole;
            rest.group().ok().filter(|_| rest.is_done())
        };
        std::iter::successors(Some(self), inside).take(8).last().unwrap_or(self).text()
    }
}

fn nesting(token: &Token) -> i32 {
    match token.text {
        "(" | "[" => 1,
        ")" | "]" => -1,
        _ => 0,
    }
}

fn unescaped(text: &str) -> String {
    let (mut out, mut letters) = (String::new(), text.chars());
    while let Some(letter) = letters.next() {
        out.extend(match letter {
            '\\' => letters.next().map(|next| "nrt".find(next).map_or(next, |at| ['\n', '\r', '\t'][at])),
            _ => Some(letter),
        });
    }
    out
}
