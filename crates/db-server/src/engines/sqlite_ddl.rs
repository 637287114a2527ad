//! What SQLite keeps only in the text of its CREATE statements.

use throughline_sql::tokens::{Kind, Token, tokens};
use throughline_sql::{Check, Dialect, Index, Table};

/// Adds checks, computed columns' expressions, and the `--` comments beside columns.
pub(super) fn complete_table(table: &mut Table, sql: &str) {
    let all = tokens(sql, Dialect::Sqlite);
    let Some(body) = bracketed(&all) else { return };
    let comment_after = |token: &Token| {
        let next = all[all.partition_point(|other| other.start < token.end())..].iter().find(|next| !next.is(","))?;
        let is_beside = next.kind == Kind::Comment && !sql[token.end()..next.start].contains('\n');
        is_beside.then(|| next.text.trim_start_matches(['-', '/', '*']).trim_end_matches("*/").trim().to_owned())
    };
    table.comment = all.iter().find(|token| token.is("(")).and_then(comment_after);
    for definition in split_at_commas(body) {
        let Some((first, last)) = definition.first().zip(definition.last()) else { continue };
        let is_constraint = ["constraint", "check", "primary", "unique", "foreign"].iter().any(|word| first.is(word));
        let mut column = table.columns.iter_mut().find(|column| !is_constraint && column.name == first.unquoted());
        if let Some(column) = &mut column {
            column.comment = comment_after(last);
        }
        for (at, word) in definition.iter().enumerate() {
            let expression = || {
                bracketed(&definition[at..]).filter(|_| definition[at + 1].is("(")).map(|inside| text_of(inside, sql))
            };
            match &mut column {
                _ if word.is("check") => {
                    let name = (at >= 2 && definition[at - 2].is("constraint")).then(|| definition[at - 1].unquoted());
                    table.checks.extend(expression().map(|expression| Check { name, expression }));
                }
                Some(column) if word.is("autoincrement") => column.generated = Some("autoincrement".into()),
                Some(column) if word.is("as") && column.generated.is_none() => {
                    column.generated = expression().map(|expression| format!("as ({expression})"))
                }
                _ => {}
            }
        }
    }
}

/// Fills in the expressions, for which the catalog gives an empty name, and the condition.
pub(super) fn complete_index(index: &mut Index, sql: &str) {
    let all = tokens(sql, Dialect::Sqlite);
    let Some(body) = bracketed(&all) else { return };
    for (column, written) in index.columns.iter_mut().zip(split_at_commas(body)).filter(|(column, _)| column.is_empty())
    {
        *column = text_of(&written, sql);
    }
    index.predicate = all.iter().position(|token| token.is("where")).map(|at| text_of(&all[at + 1..], sql));
}

pub(super) fn view_query(sql: &str) -> Option<String> {
    let all = tokens(sql, Dialect::Sqlite);
    all.iter().position(|token| token.is("as")).map(|at| text_of(&all[at + 1..], sql))
}

/// Such as AFTER UPDATE.
pub(super) fn trigger_timing(sql: &str) -> String {
    let all = tokens(sql, Dialect::Sqlite);
    let head: Vec<_> = all.iter().take_while(|token| !token.is("on")).collect();
    let first_of = |words: [&'static str; 3]| {
        words
            .into_iter()
            .find(|word| head.iter().any(|token| word.split(' ').next().is_some_and(|word| token.is(word))))
    };
    format!(
        "{} {}",
        first_of(["AFTER", "INSTEAD OF", "BEFORE"]).unwrap_or("BEFORE"),
        first_of(["INSERT", "UPDATE", "DELETE"]).unwrap_or_default()
    )
}

/// The tokens inside the first pair of brackets.
fn bracketed<'a, 'b>(all: &'a [Token<'b>]) -> Option<&'a [Token<'b>]> {
    let inside = &all[all.iter().position(|token| token.is("("))? + 1..];
    Some(&inside[..with_depth(inside).position(|(_, depth)| depth < 0)?])
}

/// The parts between commas outside any brackets, less their comments.
fn split_at_commas<'a>(all: &[Token<'a>]) -> Vec<Vec<Token<'a>>> {
    let tokens: Vec<_> = with_depth(all).filter(|(token, _)| token.kind != Kind::Comment).collect();
    tokens
        .split(|(token, depth)| *depth == 0 && token.is(","))
        .map(|part| part.iter().map(|(token, _)| *token).collect())
        .collect()
}

fn with_depth<'a>(all: &[Token<'a>]) -> impl Iterator<Item = (Token<'a>, i32)> {
    all.iter().scan(0, |depth, token| {
        *depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        Some((*token, *depth))
    })
}

fn text_of(part: &[Token], sql: &str) -> String {
    part.first().zip(part.last()).map(|(first, last)| sql[first.start..last.end()].to_owned()).unwrap_or_default()
}
