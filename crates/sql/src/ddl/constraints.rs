//! Keys, indexes and checks, with the names that each engine makes up for them. Later migrations
//! drop them by those names.

use std::collections::HashSet;

use anyhow::{Context, Result};

use super::cursor::Cursor;
use super::replay::Replay;
use super::tables::constraint_names;
use crate::model::TableName;
use crate::tokens::{Kind, Lexer, Token};
use crate::{Check, Dialect, ForeignKey, Index, Table};

/// PostgreSQL's `table_columns_label`, with the longer part cut until the whole fits a name.
pub(super) fn generated_name(table: &str, columns: &str, label: &str) -> String {
    let (mut table, mut columns) = (table.to_owned(), columns[..columns.ceil_char_boundary(64)].to_owned());
    while table.len() + columns.len() + usize::from(!columns.is_empty()) + 1 + label.len() > 63 {
        if table.len() > columns.len() {
            table.pop()
        } else {
            columns.pop()
        };
    }
    [table.as_str(), &columns, label].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
}

fn unused(candidates: impl IntoIterator<Item = String>, table: &Table) -> String {
    let used: HashSet<_> = constraint_names(table).collect();
    candidates.into_iter().find(|name| !used.contains(name)).unwrap_or_default()
}

/// MySQL's `orders_ibfk_3`, which counts on from the highest so far.
fn mysql_name<'a>(table: &str, label: &str, names: impl Iterator<Item = &'a Option<String>>) -> String {
    let prefix = format!("{table}_{label}_");
    let highest = names.filter_map(|name| name.as_ref()?.strip_prefix(&prefix)?.parse::<u32>().ok()).max();
    format!("{prefix}{}", highest.unwrap_or(0).saturating_add(1))
}

impl Replay {
    /// It is free in the whole schema, where a table that was renamed keeps its old names.
    fn postgres_name(&self, table: &Table, columns: &[String], label: &str) -> String {
        // Thousands of long names can be cut to one.
        const MOST_TRIES: usize = 100;
        // An expression goes by its function's name.
        let part = |column: &String| {
            column
                .split_once('(')
                .map_or(column.clone(), |(name, _)| if name.is_empty() { "expr".into() } else { name.to_lowercase() })
        };
        let columns = columns.iter().map(part).collect::<Vec<_>>().join("_");
        let is_anothers = |name: &String| {
            let mut others =
                self.tables.holding(name).into_iter().filter(|key| key.0 == table.schema && key.1 != table.name);
            others.any(|key| constraint_names(&self.tables[&key]).any(|own| own == name))
        };
        let free = (0..).filter_map(|count| {
            let name = generated_name(
                &table.name,
                &columns,
                &if count == 0 { label.into() } else { format!("{label}{count}") },
            );
            (count >= MOST_TRIES || !is_anothers(&name)).then_some(name)
        });
        unused(free, table)
    }

    /// Adds the table constraint that `words` define. False where they define a column instead.
    pub fn constraint(&mut self, table: &mut Table, mut words: Cursor) -> Result<bool> {
        let is_mysql = self.dialect == Dialect::Mysql;
        let is_named = words.eat("constraint") && !words.sees_any("primary unique foreign check");
        let name = is_named.then(|| words.name()).transpose()?;
        if words.eat("foreign key") {
            let index_name = (!words.sees("(")).then(|| words.name()).transpose()?;
            let columns = words.names()?;
            words.expect("references")?;
            self.add_foreign_key(table, name.or(index_name), columns, &mut words)?;
        } else if words.eat("check") {
            self.add_check(table, Check { name, expression: words.group()?.expression() });
        } else if words.sees("exclude using") || words.sees("exclude (") {
            table.checks.push(Check { name, expression: words.text() });
        } else if words.eat("not null") {
            let at = self.existing_column(table, &words.name()?)?;
            table.columns[at].nullable = false;
        } else if words.sees("primary key")
            || words.sees("unique")
            || is_mysql && words.sees_any("key index fulltext spatial")
        {
            let kind = words.take(1);
            words.eat_any("key index");
            let _ = words.eat("nulls not distinct") || words.eat("nulls distinct") || words.eat("if not exists");
            let mut index = Index {
                name: name.filter(|_| self.dialect != Dialect::Sqlite).unwrap_or_default(),
                unique: kind.sees_any("primary unique"),
                primary: kind.sees("primary"),
                method: kind.sees_any("fulltext spatial").then(|| kind.text().to_lowercase()),
                is_constraint: !is_mysql,
                ..Index::default()
            };
            if words.eat("using index") {
                let old = words.name()?;
                let old = table
                    .indexes
                    .extract_if(.., |index| index.name == old)
                    .next()
                    .with_context(|| format!("there is no index {old}"))?;
                (index.columns, index.name) = (old.columns, if is_named { index.name } else { old.name });
            } else {
                if !words.sees_any("( using") {
                    index.name = words.name()?;
                }
                read_index(&mut index, words)?;
            }
            self.add_index(table, index);
        } else {
            return Ok(is_named || words.sees("period for"));
        }
        Ok(true)
    }

    pub fn add_index(&self, table: &mut Table, mut index: Index) {
        for column in &mut index.columns {
            *column = self.position(table, column).map_or(column.clone(), |at| table.columns[at].name.clone());
        }
        if index.primary {
            table.primary_key.clone_from(&index.columns);
            let is_row_id = matches!(index.columns.as_slice(), [only] if table.column(only).is_some_and(|column| column.data_type == "INTEGER"));
            let keys = table.columns.iter_mut().filter(|column| index.columns.contains(&column.name));
            keys.filter(|_| self.dialect != Dialect::Sqlite || is_row_id).for_each(|column| column.nullable = false);
            if self.dialect == Dialect::Sqlite && is_row_id {
                return;
            }
            table.indexes.retain(|other| !other.primary);
        }
        // The engines fold a UNIQUE that only repeats another key into that one.
        let is_repeat = |other: &Index| other.is_constraint && other.unique && other.columns == index.columns;
        if self.dialect != Dialect::Mysql
            && index.is_constraint
            && !index.primary
            && index.name.is_empty()
            && table.indexes.iter().any(is_repeat)
        {
            return;
        }
        index.name = match self.dialect {
            Dialect::Mysql if index.primary => "PRIMARY".into(),
            _ if !index.name.is_empty() => index.name,
            Dialect::Postgres if index.primary => self.postgres_name(table, &[], "pkey"),
            Dialect::Postgres => {
                self.postgres_name(table, &index.columns, if index.is_constraint { "key" } else { "idx" })
            }
            Dialect::Sqlite => unused((1..).map(|count| format!("sqlite_autoindex_{}_{count}", table.name)), table),
            Dialect::Mysql => {
                let first = index.columns.first().map_or("", String::as_str);
                unused((1..).map(|count| if count == 1 { first.into() } else { format!("{first}_{count}") }), table)
            }
        };
        // MySQL drops the index that it made for a foreign key once another can serve.
        let is_superseded = |other: &Index| {
            self.dialect == Dialect::Mysql && other.is_constraint && index.columns.starts_with(&other.columns)
        };
        table.indexes.retain(|other| !self.dialect.is_same(&other.name, &index.name) && !is_superseded(other));
        table.indexes.push(index);
    }

    /// MySQL makes an index for each foreign key that has none.
    pub fn index_foreign_keys(&self, table: &mut Table) {
        for key in table.foreign_keys.clone().into_iter().filter(|_| self.dialect == Dialect::Mysql) {
            let serves = |index: &Index| {
                index.columns.len() >= key.columns.len()
                    && index.columns.iter().zip(&key.columns).all(|(a, b)| a.eq_ignore_ascii_case(b))
            };
            if !table.indexes.iter().any(serves) {
                let name =
                    key.name.filter(|name| !name.starts_with(&format!("{}_ibfk_", table.name))).unwrap_or_default();
                self.add_index(table, Index { name, columns: key.columns, is_constraint: true, ..Index::default() });
            }
        }
    }

    /// For what follows REFERENCES.
    pub fn add_foreign_key(
        &self,
        table: &mut Table,
        name: Option<String>,
        columns: Vec<String>,
        words: &mut Cursor,
    ) -> Result<()> {
        let mut target = words.qualified_name()?;
        if self.dialect == Dialect::Mysql && target.schema.is_none() {
            target = TableName { schema: table.schema.clone(), ..target };
        }
        let (ref_schema, _) = self.find(&target).unwrap_or_else(|| self.key(&target));
        let ref_columns = words.sees("(").then(|| words.names()).transpose()?.unwrap_or_default();
        let name = match self.dialect {
            Dialect::Sqlite => None,
            Dialect::Postgres => name.or_else(|| Some(self.postgres_name(table, &columns, "fkey"))),
            Dialect::Mysql => {
                name.or_else(|| Some(mysql_name(&table.name, "ibfk", table.foreign_keys.iter().map(|key| &key.name))))
            }
        };
        let mut key =
            ForeignKey { name, columns, ref_schema, ref_table: target.name, ref_columns, ..ForeignKey::default() };
        while words.sees("on delete") || words.sees("on update") || words.sees("match") {
            let clause = words.take(2);
            if clause.sees("on") {
                let rule = ForeignKey::action(&words.take(if words.sees_any("no set") { 2 } else { 1 }).text());
                *(if clause.sees("on delete") { &mut key.on_delete } else { &mut key.on_update }) = rule;
                words.optional_group()?;
            }
        }
        table.foreign_keys.retain(|other| other.name.is_none() || other.name != key.name);
        table.foreign_keys.push(key);
        Ok(())
    }

    pub fn add_check(&self, table: &mut Table, mut check: Check) {
        check.name = check.name.or_else(|| match self.dialect {
            Dialect::Sqlite => None,
            Dialect::Mysql => Some(mysql_name(&table.name, "chk", table.checks.iter().map(|check| &check.name))),
            Dialect::Postgres => {
                let names = table.columns.iter().map(|column| column.name.clone());
                let words: HashSet<_> =
                    Lexer::new(&check.expression, self.dialect).filter_map(|token| token.name(self.dialect)).collect();
                let used: Vec<_> = names.filter(|name| words.contains(name)).collect();
                Some(self.postgres_name(table, if used.len() == 1 { &used } else { &[] }, "check"))
            }
        });
        table.checks.retain(|other| other.name.is_none() || other.name != check.name);
        table.checks.push(check);
    }

    /// `modifiers` are the words between CREATE and INDEX.
    pub fn create_index(&mut self, mut words: Cursor, mut modifiers: Cursor) -> Result<()> {
        words.eat("concurrently");
        let is_guarded = words.eat("if not exists");
        let name =
            (!words.sees("on")).then(|| words.qualified_name()).transpose()?.map(|name| name.name).unwrap_or_default();
        modifiers.eat("or replace");
        let method = modifiers.sees_any("fulltext spatial").then(|| modifiers.text().to_lowercase());
        let mut index = Index { name, unique: modifiers.sees("unique"), method, ..Index::default() };
        words.skip_past("on");
        words.eat("only");
        let owner = words.qualified_name()?;
        read_index(&mut index, words)?;
        self.change_table(&owner, |replay, table| {
            if !(is_guarded && table.indexes.iter().any(|other| other.name == index.name)) {
                replay.add_index(table, index);
            }
            Ok(())
        })
    }

    pub fn alter_index(&mut self, mut words: Cursor) -> Result<()> {
        words.eat("if exists");
        let old = words.qualified_name()?.name;
        if words.eat("rename to") {
            let new = words.name()?;
            let place = |table: &Table| table.indexes.iter().position(|index| index.name == old);
            let owner = self.tables.holding(&old).into_iter().find_map(|key| Some((place(&self.tables[&key])?, key)));
            if let Some((at, key)) = owner {
                self.tables.update(&key, |table| table.indexes[at].name = new);
            }
        }
        Ok(())
    }
}

/// For `[USING method] (parts) [INCLUDE (...)] [WHERE ...]`.
fn read_index(index: &mut Index, mut words: Cursor) -> Result<()> {
    if words.eat("using") {
        // InnoDB makes a B-tree whatever is asked for.
        index.method =
            Some(words.name()?.to_lowercase()).filter(|method| method != "btree" && words.dialect != Dialect::Mysql);
    }
    for mut part in words.key_parts()? {
        let is_length =
            |size: &Token| part.dialect == Dialect::Mysql && size.text.starts_with(|c: char| c.is_ascii_digit());
        let is_column = match part.rest {
            [first, ..] if first.kind == Kind::Sign => false,
            [_, next, size, ..] if next.is("(") => is_length(size),
            [_, next, ..] => next.kind != Kind::Sign,
            _ => true,
        };
        index.columns.push(match is_column {
            true => part.name()?,
            false => {
                part.until(|next, previous| next.sees_any("asc desc collate") || part_ends(next, previous)).expression()
            }
        });
        part.eat("asc");
        index.is_tuned |= !part.is_done();
    }
    index.is_tuned |= words.sees("include");
    index.predicate = words.skip_past("where").then(|| words.expression());
    Ok(())
}

/// On PostgreSQL an operator class or an order can follow an expression's last bracket.
fn part_ends(next: &Cursor, previous: Option<&Token>) -> bool {
    next.dialect == Dialect::Postgres && previous.is_some_and(|token| token.is(")"))
}
