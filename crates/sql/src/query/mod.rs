//! The policy on a caller's query: that it only reads, and that no secret value takes part in it.
//!
//! A query is not filtered after it has run; it is rewritten before. Each reference to a secret
//! column becomes a stand-in, so the engine computes nothing from the value, and no result, row count,
//! error or delay can depend on it. Where a stand-in would make the answer wrong, as in a filter, the
//! query is refused. What runs is the checked tree written out again, with every table resolved.
//!
//! The caller alternates [`Query::wanted_tables`] with catalog lookups, and then calls [`Query::check`].

mod calls;
mod checked;
mod checker;
mod explain;
mod expressions;
mod from;
mod functions;
mod projection;
mod references;
mod scope;
mod selects;
mod system_tables;
mod tables;

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use anyhow::{Result, bail, ensure};
use sqlparser::ast::{Ident, Statement, Visit, Visitor};
use throughline_core::Cancel;
use throughline_core::files::NameGlob;

pub use crate::model::TableName;
use crate::parse::{Parsed, name_of};
use crate::respelling::Purpose;
use crate::tokens::{Kind, Lexer, tokens};
use crate::{Dialect, ForeignKey, Schema, SecretFilter, Table};
pub use checked::{Checked, Mask};
use checker::Checker;
use explain::limit_explain;

const LONGEST_QUERY: usize = 1 << 20;

/// What the config adds to the built-in rules.
pub struct Policy {
    functions: Vec<NameGlob>,
    views: Vec<NameGlob>,
}

/// As much of a database's catalog as one query needs.
pub struct Known {
    pub schema: Schema,
    /// The schemas in which a bare table name is looked for, in order.
    pub search_path: Vec<String>,
    /// The functions that some name in the query could call.
    pub routines: Vec<Routine>,
    /// PostgreSQL schemas with operators that the database's users wrote.
    pub barred_schemas: Vec<String>,
}

pub struct Routine {
    pub name: String,
    /// False for the engine's own and its extensions'.
    pub is_users: bool,
}

pub struct Query {
    parsed: Parsed,
    dialect: Dialect,
}

impl Policy {
    /// Each name is bare or has its schema, and may be a glob.
    pub fn new(allow_functions: &[String], allow_views: &[String]) -> Result<Self> {
        Ok(Self { functions: NameGlob::list(allow_functions)?, views: NameGlob::list(allow_views)? })
    }

    pub fn allows_function(&self, schema: Option<&str>, name: &str) -> bool {
        is_listed(&self.functions, schema, name)
    }
}

fn is_listed(globs: &[NameGlob], schema: Option<&str>, name: &str) -> bool {
    globs
        .iter()
        .any(|glob| glob.matches(name) || schema.is_some_and(|schema| glob.matches(&format!("{schema}.{name}"))))
}

impl Query {
    pub fn parse(sql: &str, dialect: Dialect) -> Result<Self> {
        ensure!(sql.len() <= LONGEST_QUERY, "it is too long: the limit is 1 MB. Give long values in `params`");
        // By its first word, a statement that the parser lacks gets the more useful refusal too.
        if let Some(first) = Lexer::new(sql, dialect).find(|token| token.kind != Kind::Comment) {
            ensure!(
                !first.is_among("show describe desc pragma"),
                "{} is not run. get_db_schema and describe_table give the schema",
                first.text.to_uppercase()
            );
            ensure!(!first.is_among(NOT_QUERIES), "{} is not a query. {ONLY_QUERIES}", first.text.to_uppercase());
        }
        let mut parsed = Parsed::new(&selects::without_table_shorthand(sql, dialect), dialect, Purpose::Running)?;
        query_of(&mut parsed.statement)?;
        Ok(Self { parsed, dialect })
    }

    /// The tables that the query names, and those behind the views, keys and parents known so far.
    pub fn wanted_tables(&self, known: &Known) -> BTreeSet<TableName> {
        let mut wanted = tables::named_in(&self.parsed.statement, self.dialect);
        let tables = || {
            known
                .schema
                .tables
                .iter()
                .filter(|table| !system_tables::is_engines(table.schema.as_deref(), &table.name, self.dialect))
        };
        for body in
            tables().filter_map(|table| Parsed::new(table.definition.as_deref()?, self.dialect, Purpose::Reading).ok())
        {
            wanted.extend(tables::named_in(&body.statement, self.dialect));
        }
        // Of a table that is only a key's target, only the columns referred to matter. Otherwise
        // one query would walk the whole schema.
        let matters = |table: &Table, column: &String| {
            let is_target = |key: &ForeignKey| key.refers_to(table) && key.ref_columns.contains(column);
            wanted.iter().any(|named| named.name.eq_ignore_ascii_case(&table.name))
                || table.parents().next().is_some()
                || tables().any(|other| other.foreign_keys.iter().any(is_target))
        };
        let keys = tables().flat_map(|table| {
            table.foreign_keys.iter().filter(move |key| key.columns.iter().any(|column| matters(table, column)))
        });
        let targets: Vec<_> =
            keys.map(|key| TableName { schema: key.ref_schema.clone(), name: key.ref_table.clone() }).collect();
        wanted.extend(targets);
        wanted
    }

    /// Every name in the query, since on PostgreSQL what looks like a field can be a call.
    pub fn names(&self) -> BTreeSet<String> {
        identifiers(&self.parsed.statement, self.dialect).into_iter().collect()
    }

    pub fn check(
        mut self,
        known: &mut Known,
        policy: &Policy,
        filter: &SecretFilter,
        cancel: &Cancel,
    ) -> Result<Checked> {
        filter.mark(&mut known.schema);
        let dialect = self.dialect;
        // PostgreSQL would cut such a name short, and so take it for another.
        let is_too_long = |name: &String| dialect == Dialect::Postgres && name.len() > 63;
        ensure!(!self.names().iter().any(is_too_long), "a name is longer than PostgreSQL's 63 bytes");
        let mut checker = Checker::new(known, policy, filter, cancel);
        checker.learn_secret_names(&self.parsed.statement);
        let outputs = checker.query(query_of(&mut self.parsed.statement)?, &scope::Scope::default())?.outputs;
        let is_explain = limit_explain(&mut self.parsed.statement, &checker)?;
        let mut sql = self.parsed.render()?;
        if is_explain && checker.may_quote_rows_in_plan() {
            // The server's own default can be another form.
            sql.insert_str("EXPLAIN".len(), " FORMAT=TRADITIONAL");
        }
        checker.operators(&sql)?;
        checker.ensure_every_mention_was_seen(&sql, &identifiers(&self.parsed.statement, dialect))?;
        Ok(Checked {
            parameters: count_parameters(&sql, dialect),
            outputs: if is_explain { scope::Relation::default() } else { outputs },
            computes_on_secrets: checker.computes_on_secrets,
            merges_masked: checker.merges_masked,
            is_explain,
            sql,
        })
    }
}

const NOT_QUERIES: &str = "insert update delete merge replace create alter drop truncate rename grant revoke set reset call do \
    copy load lock unlock begin start commit rollback savepoint attach detach vacuum analyze reindex prepare execute use handler";
const ONLY_QUERIES: &str = "Only SELECT, WITH, VALUES and EXPLAIN of those are run";

fn query_of(statement: &mut Statement) -> Result<&mut sqlparser::ast::Query> {
    match statement {
        Statement::Query(query) => Ok(query),
        Statement::Explain { statement, .. } => match &mut **statement {
            Statement::Query(query) => Ok(query),
            _ => bail!("what it explains is not a query. {ONLY_QUERIES}"),
        },
        _ => bail!("it is not a query. {ONLY_QUERIES}"),
    }
}

fn identifiers(statement: &Statement, dialect: Dialect) -> Vec<String> {
    struct Names(Vec<String>, Dialect);
    impl Visitor for Names {
        type Break = ();

        fn pre_visit_ident(&mut self, ident: &Ident) -> ControlFlow<()> {
            self.0.push(name_of(ident, self.1));
            ControlFlow::Continue(())
        }
    }
    let mut names = Names(Vec::new(), dialect);
    let _ = statement.visit(&mut names);
    names.0
}

/// A bare `?` takes the number after the highest so far.
fn count_parameters(sql: &str, dialect: Dialect) -> usize {
    let digits_after = |at: usize| sql[at..].split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok();
    tokens(sql, dialect).iter().fold(0, |highest, token| match token.kind {
        Kind::Sign if token.is("?") && dialect != Dialect::Postgres => {
            digits_after(token.end()).map_or(highest + 1, |number| number.max(highest))
        }
        Kind::Word if token.text.starts_with('$') => digits_after(token.start + 1).unwrap_or(0).max(highest),
        _ => highest,
    })
}
