//! A column's definition, with the constraints that stand inside it.

use anyhow::{Context, Result, ensure};

use super::constraints::generated_name;
use super::cursor::Cursor;
use super::replay::Replay;
use super::types;
use crate::tokens::{Kind, Token};
use crate::{Check, Column, Dialect, Index, Table};

/// The words that can follow a column's type or its default.
const OPTIONS: &str = "not null default primary unique references check constraint collate generated as auto_increment \
    autoincrement comment on charset visible invisible srid column_format storage compression first after deferrable initially";

pub(super) fn sees_option(next: &Cursor, previous: Option<&Token>) -> bool {
    (next.sees_any(OPTIONS) || next.sees("character set"))
        && !previous.is_some_and(|token| token.is_among(": . then else is"))
}

/// None for NULL, which is no default.
pub(super) fn default_value(words: &mut Cursor) -> Option<String> {
    let value = words.until(|next, previous| previous.is_some() && sees_option(next, previous));
    let is_null = value.sees("null") && (value.rest.len() == 1 || value.sees("null : :"));
    // SQLite's catalog leaves out the brackets that it wants around an expression.
    (!is_null && !value.is_done())
        .then(|| if value.dialect == Dialect::Mysql { value.text() } else { value.expression() })
}

impl Replay {
    pub fn position(&self, table: &Table, column: &str) -> Option<usize> {
        table.columns.iter().position(|own| self.dialect.is_same(&own.name, column))
    }

    pub fn existing_column(&self, table: &Table, column: &str) -> Result<usize> {
        self.position(table, column).with_context(|| format!("{} has no column {column}", table.name))
    }

    /// Adds the column that `words` define, or puts it in the place of the one at `replaces`.
    pub fn define_column(
        &mut self,
        table: &mut Table,
        mut words: Cursor,
        replaces: Option<usize>,
        comment: Option<String>,
    ) -> Result<()> {
        let name = words.name()?;
        let written_type = types::take(&mut words);
        let mut column =
            Column { name, data_type: types::canonical(written_type), nullable: true, comment, ..Column::default() };
        if self.dialect == Dialect::Mysql && written_type.sees("enum") {
            column.values =
                written_type.rest.iter().filter(|token| token.kind == Kind::Text).map(Token::unquoted).collect();
        }
        if self.dialect != Dialect::Sqlite
            && written_type.sees_any("serial bigserial smallserial serial2 serial4 serial8")
        {
            self.make_serial(table, &mut column);
        }
        // A child may repeat a column that it inherits.
        let replaces = replaces.or(self.position(table, &column.name).filter(|_| !table.inherits.is_empty()));
        ensure!(
            self.position(table, &column.name).is_none_or(|at| Some(at) == replaces),
            "{} has a column {} already",
            table.name,
            column.name
        );
        let mut at = replaces.unwrap_or(table.columns.len());
        table.columns.splice(at..at + usize::from(replaces.is_some()), [column]);
        while !words.is_done() {
            if words.sees_any("first after") {
                let column = table.columns.remove(at);
                at = if words.take(1).sees("first") { 0 } else { self.existing_column(table, &words.name()?)? + 1 };
                table.columns.insert(at, column);
            } else if !self.column_option(table, at, &mut words)? {
                let message = format!(
                    "the end of the definition of {}.{} was not understood",
                    table.name, table.columns[at].name
                );
                self.note("partly_read", &message);
                break;
            }
        }
        Ok(())
    }

    fn make_serial(&self, table: &mut Table, column: &mut Column) {
        column.nullable = false;
        if self.dialect == Dialect::Postgres {
            column.default = Some(format!("nextval('{}'::regclass)", generated_name(&table.name, &column.name, "seq")));
        } else {
            column.generated = Some("auto_increment".into());
            self.add_index(table, Index { columns: vec![column.name.clone()], unique: true, ..Index::default() });
        }
    }

    /// False where what comes next is no option.
    fn column_option(&mut self, table: &mut Table, at: usize, words: &mut Cursor) -> Result<bool> {
        let constraint_name = words.eat("constraint").then(|| words.name()).transpose()?;
        let column = &mut table.columns[at];
        let own_index = |primary| Index {
            name: constraint_name.clone().filter(|_| self.dialect == Dialect::Postgres).unwrap_or_default(),
            columns: vec![column.name.clone()],
            unique: true,
            primary,
            is_constraint: self.dialect != Dialect::Mysql,
            ..Index::default()
        };
        if words.eat("primary key") || self.dialect == Dialect::Mysql && words.eat("key") {
            let index = own_index(true);
            self.add_index(table, index);
        } else if words.eat("unique") {
            let index = own_index(false);
            self.add_index(table, index);
            words.eat("key");
        } else if words.eat("references") {
            let columns = vec![column.name.clone()];
            self.add_foreign_key(table, constraint_name, columns, words)?;
        } else if words.eat("check") {
            let check = Check { name: constraint_name, expression: words.group()?.expression() };
            self.add_check(table, check);
        } else if words.eat("not null") {
            column.nullable = false;
        } else if words.eat("default") {
            column.default = default_value(words);
        } else if words.eat("generated always") || words.eat("generated by default") || words.sees("as") {
            words.expect("as")?;
            generate(column, words)?;
        } else if words.sees_any("auto_increment autoincrement") {
            column.generated = Some(words.take(1).text().to_lowercase());
            column.nullable = false;
        } else if words.eat("on update") {
            column.generated = default_value(words).map(|value| format!("on update {value}"));
        } else if words.eat("comment") {
            column.comment = words.string().filter(|text| !text.is_empty());
        } else if words.eat("character set")
            || words.eat("on conflict")
            || words.eat_any("charset collate srid column_format storage compression initially")
        {
            words.dotted_name()?;
        } else {
            let phrases = ["not deferrable", "not enforced", "no inherit", "nulls not distinct", "nulls distinct"];
            return Ok(words
                .eat_any("null asc desc visible invisible stored virtual persistent deferrable enforced binary")
                || phrases.iter().any(|phrase| words.eat(phrase)));
        }
        Ok(true)
    }
}

/// For what follows `GENERATED ALWAYS AS`.
pub(super) fn generate(column: &mut Column, words: &mut Cursor) -> Result<()> {
    if words.eat("identity") {
        words.optional_group()?;
        (column.generated, column.nullable) = (Some("identity".into()), false);
    } else {
        column.generated = Some(format!("as ({})", words.group()?.expression()));
    }
    Ok(())
}
