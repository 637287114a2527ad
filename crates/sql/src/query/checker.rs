//! The state of one query's check. The modules beside this one each add the rules for some syntax.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use sqlparser::ast::{Ident, ObjectName, Statement};
use throughline_core::{Allowance, Cancel};

use super::scope::{Field, Origin, Relation, may_be_same};
use super::{Known, Policy, tables};
use crate::parse::{last_parts, name_of};
use crate::tokens::{Kind, tokens};
use crate::{Dialect, SecretFilter};

/// Recursive WITH queries are checked several times over, and can be nested.
const MOST_SELECTS: usize = 20_000;
/// In bytes, the columns that all of a query's tables and `*`s bring in. Each `*` can double them.
const COLUMNS_LIMIT: usize = 32 << 20;

pub(super) struct Checker<'a> {
    pub known: &'a Known,
    pub policy: &'a Policy,
    pub filter: &'a SecretFilter,
    pub dialect: Dialect,
    /// The WITH queries in reach, innermost last.
    pub ctes: Vec<Cte>,
    /// The views being checked, innermost last. Their text runs as it is stored, not as it is rewritten.
    pub open_views: Vec<String>,
    pub checked_views: HashMap<String, Relation>,
    /// The secret columns of all the tables that the query names.
    pub secret_names: Vec<(String, Origin)>,
    pub names_a_secret: bool,
    pub computes_on_secrets: bool,
    pub merges_masked: bool,
    pub cancel: &'a Cancel,
    selects: Allowance,
    columns: Allowance,
}

pub(super) struct Cte {
    pub name: String,
    /// Differs from `name` where a table has that too, so that the engine cannot pick the table.
    pub sent_as: String,
    pub relation: Relation,
}

impl<'a> Checker<'a> {
    pub fn new(known: &'a Known, policy: &'a Policy, filter: &'a SecretFilter, cancel: &'a Cancel) -> Self {
        Self {
            known,
            policy,
            filter,
            dialect: known.schema.dialect,
            ctes: Vec::new(),
            open_views: Vec::new(),
            checked_views: HashMap::new(),
            secret_names: Vec::new(),
            names_a_secret: false,
            computes_on_secrets: false,
            merges_masked: false,
            cancel,
            selects: Allowance::new(MOST_SELECTS),
            columns: Allowance::new(COLUMNS_LIMIT),
        }
    }

    pub fn name(&self, ident: &Ident) -> String {
        name_of(ident, self.dialect)
    }

    /// The last part of a dotted name, and the part before it.
    pub fn split(&self, name: &ObjectName) -> Result<(Option<String>, String)> {
        let Some(super::TableName { schema, name }) = last_parts(name, self.dialect) else {
            bail!("`{name}` is not a plain name")
        };
        Ok((schema, name))
    }

    /// In quotes, a name cannot be taken for a keyword that the parser does not know.
    pub fn ident(&self, name: &str) -> Ident {
        Ident::with_quote(self.dialect.quote_mark(), name)
    }

    pub fn count_select(&self) -> Result<()> {
        ensure!(self.selects.spend(1), "it is too complex to check. Nest fewer recursive WITH queries");
        Ok(self.cancel.check()?)
    }

    /// For columns that are about to be copied, each with its table's name.
    pub fn count_columns<'f>(&self, columns: impl Iterator<Item = (&'f Option<String>, &'f Field)>) -> Result<()> {
        let size = |(table, field): (&Option<String>, &Field)| {
            size_of::<Field>() + table.iter().chain(&field.name).map(String::len).sum::<usize>()
        };
        ensure!(
            self.columns.spend(columns.map(size).sum()),
            "its tables and `*`s come to too many columns to check. Name the columns"
        );
        Ok(())
    }

    /// SQLite reads a WITH query anew where it is used, so a name there can reach any table of the query.
    pub fn learn_secret_names(&mut self, statement: &Statement) {
        for wanted in tables::named_in(statement, self.dialect) {
            let relation = self.find_table(&wanted).and_then(|table| self.stored(table).ok());
            let fields =
                relation.into_iter().flat_map(|relation| relation.fields).filter(|field| !field.origin.is_open());
            self.secret_names.extend(fields.filter_map(|field| Some((field.name?, field.origin))));
        }
    }

    pub fn secret_namesake(&self, name: &str) -> Option<Origin> {
        let namesakes = self.secret_names.iter().filter(|(secret, _)| may_be_same(secret, name, self.dialect));
        namesakes.map(|(_, origin)| origin.clone()).max()
    }

    /// Guards against a column whose name the parser took for a keyword, as in `SELECT uuid 'x'`.
    pub fn ensure_every_mention_was_seen(&self, sql: &str, identifiers: &[String]) -> Result<()> {
        let all = tokens(sql, self.dialect);
        for (secret, _) in self.secret_names.iter().filter(|_| self.dialect != Dialect::Postgres) {
            let words = all.iter().filter(|token| matches!(token.kind, Kind::Word | Kind::Quoted));
            let written = words.filter(|token| may_be_same(&token.unquoted(), secret, self.dialect)).count();
            let seen = identifiers.iter().filter(|name| may_be_same(name, secret, self.dialect)).count();
            ensure!(
                written <= seen,
                "`{secret}` is a secret column's name, and is used as a keyword. Quote it where it is the column"
            );
        }
        Ok(())
    }

    /// MySQL reads a row that a key picks while it plans, and its fuller plans show the values.
    pub fn may_quote_rows_in_plan(&self) -> bool {
        self.dialect == Dialect::Mysql && self.names_a_secret
    }

    /// `place` says where the value stands, such as "WHERE".
    pub fn ensure_open(&self, origin: &Origin, place: &str) -> Result<()> {
        match origin {
            Origin::Open => Ok(()),
            Origin::Unproved(what) => {
                bail!("{place} uses {what}, whose origin cannot be proved, so it counts as secret")
            }
            Origin::Stored(column) | Origin::StandIn(column) | Origin::Computed(column) => bail!(
                "{place} uses a value from the secret column {column}. A secret column can be selected (it comes back masked), \
                 counted or tested with IS NULL, but not filtered, joined, grouped or sorted on"
            ),
        }
    }
}
