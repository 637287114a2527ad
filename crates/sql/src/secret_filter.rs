//! Marking or hiding secret columns, along with every piece of catalog text that could give a value away.

use std::collections::HashSet;

use anyhow::Result;
use throughline_core::config::SecretColumns;
use throughline_core::files::NameGlob;
use throughline_core::secrets::{self, PLACEHOLDER};

use crate::tokens::{Kind, tokens};
use crate::value_flows::value_flows;
use crate::{Column, Dialect, Schema, Table};

pub struct SecretFilter {
    mode: SecretColumns,
    extra: Vec<NameGlob>,
    exempt: Vec<NameGlob>,
}

/// The lower-case names of some secret columns, for judging SQL text that may mention them.
struct Mentions {
    names: HashSet<String>,
    dialect: Dialect,
    hide: bool,
}

impl SecretFilter {
    /// A name is `column`, `table.column` or `schema.table.column`, and may be a glob.
    pub fn new(mode: SecretColumns, extra: &[String], exempt: &[String]) -> Result<Self> {
        Ok(Self { mode, extra: NameGlob::list(extra)?, exempt: NameGlob::list(exempt)? })
    }

    pub fn hides(&self) -> bool {
        self.mode == SecretColumns::Hide
    }

    /// Marks the secret columns, and withholds or leaves out all that the mode says.
    pub fn apply(&self, schema: &mut Schema) {
        self.filter(schema, self.hides());
    }

    /// As [`Self::apply`], but no column is left out in any mode.
    pub fn mask(&self, schema: &mut Schema) {
        self.filter(schema, false);
    }

    /// Only marks: by name, and then wherever a secret column's values are bound to be too.
    pub fn mark(&self, schema: &mut Schema) {
        for table in &mut schema.tables {
            let verdicts: Vec<_> = table.columns.iter().map(|column| self.is_secret(table, column)).collect();
            table.columns.iter_mut().zip(verdicts).for_each(|(column, secret)| column.secret = secret);
        }
        let mut flows = value_flows(schema);
        flows.retain(|(_, (table, column))| {
            !self.exempts(&schema.tables[*table], &schema.tables[*table].columns[*column])
        });
        flows.sort_unstable();
        let mut pending: Vec<_> =
            flows.iter().map(|(from, _)| *from).filter(|from| schema.tables[from.0].columns[from.1].secret).collect();
        pending.dedup();
        while let Some(secret) = pending.pop() {
            let from_it = &flows[flows.partition_point(|(from, _)| *from < secret)..];
            for (_, to) in from_it.iter().take_while(|(from, _)| *from == secret) {
                if !std::mem::replace(&mut schema.tables[to.0].columns[to.1].secret, true) {
                    pending.push(*to);
                }
            }
        }
    }

    pub(crate) fn exempts(&self, table: &Table, column: &Column) -> bool {
        is_listed(&self.exempt, table, column)
    }

    fn filter(&self, schema: &mut Schema, hide: bool) {
        self.mark(schema);
        let mentions = |names| Mentions { names, dialect: schema.dialect, hide };
        let secret_names = |table: &Table| -> HashSet<_> {
            table.columns.iter().filter(|column| column.secret).map(|column| column.name.to_lowercase()).collect()
        };
        let anywhere = mentions(schema.tables.iter().flat_map(secret_names).collect());
        for table in &mut schema.tables {
            mentions(secret_names(table)).filter(table);
            table.definition = table.definition.take().and_then(|query| anywhere.clean(&query));
            table
                .foreign_keys
                .retain(|key| !(anywhere.hide && key.ref_columns.iter().any(|name| anywhere.is_secret(name))));
        }
    }

    fn is_secret(&self, table: &Table, column: &Column) -> bool {
        // A flag or a time, such as `secret boolean`, can hold no secret.
        let data_type = column.data_type.to_lowercase();
        let can_hold_one =
            !["bool", "tinyint(1)", "bit(1)", "date", "time"].iter().any(|kind| data_type.starts_with(kind));
        let by_name = can_hold_one && secrets::is_secret_name(&column.name);
        !self.exempts(table, column) && (by_name || is_listed(&self.extra, table, column))
    }
}

fn is_listed(globs: &[NameGlob], table: &Table, column: &Column) -> bool {
    globs.iter().any(|glob| {
        let in_table = format!("{}.{}", table.name, column.name);
        let in_schema = table.schema.as_ref().is_some_and(|schema| glob.matches(&format!("{schema}.{in_table}")));
        glob.matches(&column.name) || glob.matches(&in_table) || in_schema
    })
}

impl Mentions {
    fn is_secret(&self, name: &str) -> bool {
        self.names.contains(&name.to_lowercase())
    }

    fn filter(&self, table: &mut Table) {
        if self.hide {
            table.columns.retain(|column| !column.secret);
            table.primary_key.retain(|name| !self.is_secret(name));
            table.foreign_keys.retain(|key| !key.columns.iter().any(|name| self.is_secret(name)));
        }
        let prose =
            |text: &mut Option<String>| *text = text.as_deref().map(|text| secrets::mask_prose(text).into_owned());
        prose(&mut table.comment);
        for column in &mut table.columns {
            let default = column.default.as_deref().unwrap_or_default();
            column.has_secret_default = match column.secret {
                true => !default.starts_with("nextval(") && holds_a_value(default, self.dialect),
                false => secrets::mask_prose(default) != default,
            };
            if column.secret {
                (column.default, column.comment) = (None, None);
                column.generated = column.generated.as_deref().map(|expression| self.without_literals(expression));
                column.data_type = self.without_literals(&column.data_type);
                column.values.clear();
            }
            prose(&mut column.comment);
            prose(&mut column.default);
            column.generated = column.generated.take().and_then(|expression| self.clean(&expression));
        }
        let clean_in_place = |sql: &mut String| self.clean(sql).map(|clean| *sql = clean).is_some();
        table.checks.retain_mut(|check| clean_in_place(&mut check.expression));
        table.indexes.retain_mut(|index| index.columns.iter_mut().chain(&mut index.predicate).all(clean_in_place));
        if table.partitioned_by.as_deref().is_some_and(|key| self.appear_in(key)) {
            table.partitions.iter_mut().for_each(|partition| partition.bound = None);
        }
        table.partitioned_by = table.partitioned_by.take().and_then(|key| self.clean(&key));
    }

    /// `sql` fit to show, or None where it names a hidden column.
    fn clean(&self, sql: &str) -> Option<String> {
        match self.appear_in(sql) {
            true => (!self.hide).then(|| self.without_literals(sql)),
            false if sql.contains(['\'', '-', '*']) => Some(secrets::mask_sql(sql).into_owned()),
            false => Some(sql.to_owned()),
        }
    }

    fn appear_in(&self, sql: &str) -> bool {
        let names_one = || {
            tokens(sql, self.dialect)
                .iter()
                .any(|token| !token.text.starts_with('\'') && self.is_secret(&token.unquoted()))
        };
        !self.names.is_empty() && (self.is_secret(sql) || names_one())
    }

    /// Masks strings, comments and long numbers. Short numbers are lengths, as in `length(x) >= 8`.
    fn without_literals(&self, sql: &str) -> String {
        let (mut out, mut done, mut previous) = (String::new(), 0, "");
        for token in tokens(sql, self.dialect) {
            let replacement = match token.kind {
                Kind::Text | Kind::Unclosed if token.text != "''" => Some(format!("'{PLACEHOLDER}'")),
                // SQLite takes a quoted name that no column has for a string.
                Kind::Quoted
                    if self.dialect == Dialect::Sqlite
                        && token.text.starts_with('"')
                        && ["=", ">"].contains(&previous) =>
                {
                    Some(PLACEHOLDER.into())
                }
                Kind::Word
                    if token.text.len() > 3
                        && token.text.starts_with(|c: char| c.is_ascii_digit())
                        && previous != "(" =>
                {
                    Some(PLACEHOLDER.into())
                }
                Kind::Comment => Some(String::new()),
                _ => None,
            };
            if let Some(replacement) = replacement {
                out.extend([&sql[done..token.start], &replacement]);
                done = token.end();
            }
            previous = token.text;
        }
        out + &sql[done..]
    }
}

/// True for `'changeme'`, `123456` and `md5('admin')`; false for `''`, `0` and `encode(random_bytes(16), 'hex')`.
fn holds_a_value(default: &str, dialect: Dialect) -> bool {
    let all = tokens(default, dialect);
    let is_random = all.iter().any(|token| {
        token.kind == Kind::Word
            && ["rand", "uuid("].iter().any(|stem| format!("{}(", token.text).to_lowercase().contains(stem))
    });
    let is_number = all.len() == 1 && default.len() > 3 && default.bytes().all(|byte| byte.is_ascii_digit());
    let is_filled = |text: String| text.contains(char::is_alphanumeric) && text != "0";
    is_number
        || !is_random
            && all
                .iter()
                .any(|token| (token.kind == Kind::Text || token.text.starts_with('"')) && is_filled(token.unquoted()))
}
