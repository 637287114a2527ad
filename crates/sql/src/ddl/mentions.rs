//! The lines of a script that name a table or one of its columns.

use super::script::Statements;
use super::series::{Script, Series};
use crate::Dialect;
use crate::ddl::inference::Flavour;
use crate::tokens::{Kind, Token};
use crate::usage;

/// Of a statement with rows, only so much is read: its column list, and no more than a few values.
const ROWS_HEAD: usize = 4096;

/// In order. Of the statements that fill the table, only the first is given, since a dump has thousands.
pub fn lines_naming(path: &str, sql: &str, table: &str, column: Option<&str>) -> Vec<usize> {
    let script = Script { path: path.into(), text: sql.into() };
    let dialect = if let Some(Flavour::Known(it)) = Series::of_file(&script).flavour() { it } else { Dialect::Sqlite };
    let (mut bytes, mut has_rows) = (Vec::new(), false);
    let mut statements = Statements::new(sql, dialect).peekable();
    while let Some(statement) = statements.next() {
        let (tokens, end) = (&statement.tokens, statements.peek().map_or(sql.len(), |next| next.tokens[0].start));
        let in_query = |start: usize, end: usize| {
            let uses = usage::read(sql.get(start..end).unwrap_or_default(), &|_| None).uses.into_iter().filter(|it| {
                it.table.name.eq_ignore_ascii_case(table)
                    && it.column.as_deref().map(str::to_lowercase) == column.map(str::to_lowercase)
            });
            Vec::from_iter(uses.filter_map(|it| Some(start + it.at?)))
        };
        let query = tokens.windows(2).find(|pair| pair[0].is("as") && pair[1].is_among("select with ("));
        if tokens[0].is_among("insert replace update delete") && !has_rows {
            bytes.extend(
                in_query(tokens[0].start, sql.floor_char_boundary(end.min(tokens[0].start + ROWS_HEAD))).first(),
            );
            has_rows = bytes.last() >= Some(&tokens[0].start);
        } else if let Some(pair) = query.filter(|_| tokens.iter().take(16).any(|it| it.is("view"))) {
            bytes.extend(in_query(pair[1].start, end));
            bytes.extend(
                in_definition(&tokens[..tokens.partition_point(|it| it.start < pair[0].start)], table, None)
                    .filter(|_| column.is_none()),
            );
        } else {
            bytes.extend(in_definition(tokens, table, column));
        }
    }
    bytes.sort_unstable();
    let (mut line, mut counted) = (1, 0);
    let mut lines = Vec::from_iter(bytes.into_iter().map(|byte| {
        line += memchr::memchr_iter(b'\n', &sql.as_bytes()[std::mem::replace(&mut counted, byte)..byte]).count();
        line
    }));
    lines.dedup();
    lines
}

/// The bytes at which a `CREATE`, an `ALTER` or the like names it.
fn in_definition<'t>(tokens: &'t [Token], table: &'t str, column: Option<&'t str>) -> impl Iterator<Item = usize> + 't {
    let names = |token: &Token, name: &str| {
        matches!(token.kind, Kind::Word | Kind::Quoted) && token.unquoted().eq_ignore_ascii_case(name)
    };
    // The table that bare names belong to, and whether it is a foreign key's, which ends with its bracket.
    let (mut subject, mut referred, mut awaits_table) = (None, None, None::<bool>);
    // Whether a bracket was opened since the last `REFERENCES`.
    let mut is_in_list = false;
    tokens.iter().enumerate().filter_map(move |(at, token)| {
        is_in_list = token.is("(") || is_in_list && !token.is("references");
        let is_qualifier = tokens.get(at + 1).is_some_and(|next| next.is("."));
        let qualifier = at.checked_sub(2).filter(|it| tokens[it + 1].is(".")).map(|it| names(&tokens[it], table));
        if token.is("references") || subject.is_none() && token.is_among("table view on") {
            awaits_table = Some(token.is("references"));
        } else if token.is_among("column constraint") && tokens[0].is("comment") {
            awaits_table = None;
        } else if token.is(")") || token.is(",") && referred.is_some() && !is_in_list {
            referred = None;
        } else if let Some(is_referred) = awaits_table {
            if !is_qualifier && token.kind != Kind::Sign && !token.is_among("if not exists only") {
                *(if is_referred { &mut referred } else { &mut subject }) = Some(names(token, table));
                awaits_table = None;
                return (column.is_none() && names(token, table)).then_some(token.start);
            }
        } else if column.is_some_and(|column| names(token, column)) && qualifier.or(referred).or(subject) == Some(true)
        {
            return Some(token.start);
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCRIPT: &str = "create table if not exists shop.users (
        code int,
        team int references teams (code),
        unique (code));
        create table teams (code int, owner int references users,
          boss int, foreign key (boss, boss)
          references users (team, code));
        create index by_code on users (code);
        alter table teams drop column code;
        comment on column users.code is 'x';
        create view named as select t.code,
          u.code from users u, teams t;
        insert into teams (code) values (1);
        insert into users (code) values (1);
        insert into users (code) values (2);";

    #[test]
    fn a_column_is_told_from_its_namesakes() {
        assert_eq!(lines_naming("a.sql", SCRIPT, "users", Some("code")), [2, 4, 7, 8, 10, 12, 14]);
        assert_eq!(lines_naming("a.sql", SCRIPT, "USERS", None), [1, 5, 7, 8, 12, 14]);
    }
}
