//! Tables and views: which one a name means, and where each of its columns comes from.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use sqlparser::ast::{Statement, Visit, visit_relations};
use throughline_core::text::among;

use super::checker::Checker;
use super::scope::{Field, Origin, Relation, Scope};
use super::{TableName, is_listed, system_tables};
use crate::parse::{Parsed, last_parts};
use crate::respelling::Purpose;
use crate::{Column, Dialect, Table, TableKind};

const DEEPEST_VIEW: usize = 32;

/// SQLite's modules whose tables hold what was put into them, and nothing else.
const PLAIN_MODULES: &str = "fts3 fts4 fts5 rtree rtree_i32 geopoly";

pub(super) fn named_in(node: &impl Visit, dialect: Dialect) -> BTreeSet<TableName> {
    let mut names = BTreeSet::new();
    let _ = visit_relations(node, |name| {
        names.extend(last_parts(name, dialect));
        ControlFlow::<()>::Continue(())
    });
    names
}

impl<'a> Checker<'a> {
    pub fn find_table(&self, wanted: &TableName) -> Option<&'a Table> {
        let tables = &self.known.schema.tables;
        let in_schema = |schema: &String| {
            let fits = |table: &Table, is_same: &dyn Fn(&str, &str) -> bool| {
                is_same(&table.name, &wanted.name) && is_same(table.schema.as_deref().unwrap_or("main"), schema)
            };
            let exact = tables.iter().find(|table| fits(table, &|a, b| a == b));
            exact.or_else(|| tables.iter().find(|table| fits(table, &|a, b| self.dialect.is_same(a, b))))
        };
        wanted.schema.as_ref().map_or_else(|| self.known.search_path.iter().find_map(in_schema), in_schema)
    }

    pub fn no_such_table(&self, wanted: &TableName) -> Error {
        let TableName { schema, name } = wanted;
        if system_tables::is_engines(schema.as_deref(), name, self.dialect) {
            return system_tables::closed(name);
        }
        let written = schema.as_ref().map_or(name.clone(), |schema| format!("{schema}.{name}"));
        let namesakes = self.known.schema.tables.iter().filter(|table| table.name.eq_ignore_ascii_case(name));
        let quoted = |table: &Table| {
            table.schema.iter().chain([&table.name]).map(|part| self.dialect.quote(part)).collect::<Vec<_>>().join(".")
        };
        let hint = namesakes.map(|table| format!(" Did you mean {}?", quoted(table))).next().unwrap_or_default();
        anyhow!("there is no table or view `{written}` that this login can see.{hint} get_db_schema lists them")
    }

    pub fn stored(&mut self, table: &'a Table) -> Result<Relation> {
        let name = self.known.schema.name_of(table);
        let is_engines = system_tables::is_engines(table.schema.as_deref(), &table.name, self.dialect);
        if is_engines && (self.filter.hides() || !system_tables::is_readable(table.schema.as_deref(), &table.name)) {
            return Err(system_tables::closed(&name));
        }
        let is_allowed = is_listed(&self.policy.views, table.schema.as_deref(), &table.name);
        let mut origins: Vec<_> = match table.kind {
            _ if is_engines => {
                let origin = |column: &Column| {
                    system_tables::holds_free_text(&column.name)
                        .then(|| Origin::Stored(format!("{name}.{}", column.name)))
                };
                table.columns.iter().map(|column| origin(column).unwrap_or_default()).collect()
            }
            _ if table.is_view() || table.definition.is_some() => match self.view(table, &name) {
                Ok(origins) => origins,
                Err(_) if is_allowed => {
                    self.computes_on_secrets = true;
                    Vec::new()
                }
                // Its query does not run now, so only its values are in doubt.
                Err(_) if table.kind == TableKind::MaterializedView => {
                    vec![Origin::Unproved(name.clone()); table.columns.len()]
                }
                Err(error) if !self.open_views.is_empty() => return Err(error),
                Err(error) => bail!(
                    "{error:#}. If the view {name} is harmless, the user can add it to `allow_views` in the config"
                ),
            },
            _ => Vec::new(),
        };
        origins.resize(table.columns.len(), Origin::Open);

        self.computes_on_secrets |= table.columns.iter().any(|column| column.secret && column.expression().is_some());
        let field = |(column, origin): (&Column, Origin)| {
            let is_secret = column.secret && !is_engines;
            let source = format!("{name}.{}", if self.filter.hides() { "(hidden)" } else { &column.name });
            let own = if is_secret { Origin::Stored(source) } else { Origin::Open };
            let origin = if self.filter.exempts(table, column) && !is_engines { Origin::Open } else { origin.max(own) };
            Field {
                name: Some(column.name.clone()),
                origin,
                is_implicit: column.is_invisible,
                is_hidden: is_secret && self.filter.hides(),
            }
        };
        let fields = table.columns.iter().zip(origins).map(field).collect();
        let mut relation = Relation { name: Some(table.name.clone()), fields, has_more: false, is_stored: true };
        if let Some(module) = &table.module {
            // A full-text search through any column can match in the others.
            let origin = if among(module, PLAIN_MODULES) || is_allowed {
                relation.origin().computed()
            } else {
                Origin::Unproved(name)
            };
            let implicit = [&table.name, "rank", "docid"]
                .map(|name| Field { is_implicit: true, ..Field::new(Some(name.into()), Origin::Open) });
            relation.fields.extend(implicit);
            relation.fields.iter_mut().for_each(|field| field.origin = origin.clone());
        }
        self.add_row_ids(table, &mut relation);
        Ok(relation)
    }

    /// A row id can be another name for a key, which can be secret.
    fn add_row_ids(&self, table: &Table, relation: &mut Relation) {
        let is_integer_key = |field: &&Field| {
            let column = field.name.as_ref().and_then(|name| table.column(name));
            column.is_some_and(|column| {
                table.primary_key.contains(&column.name) && column.data_type.to_lowercase().contains("int")
            })
        };
        let key =
            relation.fields.iter().filter(is_integer_key).map(|field| field.origin.clone()).max().unwrap_or_default();
        let names = match self.dialect {
            Dialect::Sqlite => "rowid oid _rowid_",
            Dialect::Mysql => "_rowid",
            Dialect::Postgres => "ctid xmin xmax tableoid",
        };
        for name in names.split(' ').filter(|_| !table.is_view()) {
            if !relation.has(name, self.dialect) {
                let origin = if self.dialect == Dialect::Postgres { Origin::Open } else { key.clone() };
                relation.fields.push(Field { is_implicit: true, ..Field::new(Some(name.into()), origin) });
            }
        }
    }

    /// The origin of each of a view's columns. Its query must pass as a caller's would.
    fn view(&mut self, view: &Table, name: &str) -> Result<Vec<Origin>> {
        if !self.checked_views.contains_key(name) {
            ensure!(!self.open_views.iter().any(|open| open == name), "the view {name} is defined in terms of itself");
            ensure!(self.open_views.len() < DEEPEST_VIEW, "views are nested more than {DEEPEST_VIEW} deep");
            self.count_select()?;
            let body = view.definition.as_deref().with_context(|| {
                format!("the query of the view {name} cannot be checked, since this login lacks SHOW VIEW")
            })?;
            let (ctes, merges_masked) = (std::mem::take(&mut self.ctes), self.merges_masked);
            self.open_views.push(name.to_owned());
            let outputs = self.view_body(body);
            self.open_views.pop();
            (self.ctes, self.merges_masked) = (ctes, merges_masked);
            let outputs = outputs.map_err(|reason| anyhow!("in the view {name}, {reason:#}"))?;
            self.checked_views.insert(name.to_owned(), outputs);
        }
        let outputs = &self.checked_views[name];
        let origins: Vec<_> = match outputs.has_more || outputs.fields.len() != view.columns.len() {
            true => vec![outputs.origin().computed(); view.columns.len()],
            false => outputs.fields.iter().map(|field| field.origin.clone()).collect(),
        };
        let as_stored = |origin| if let Origin::StandIn(source) = origin { Origin::Stored(source) } else { origin };
        Ok(origins.into_iter().map(as_stored).collect())
    }

    fn view_body(&mut self, body: &str) -> Result<Relation> {
        self.operators(body)?;
        // The parser's reason could quote the view's text, and that can hold a secret.
        let Ok(Parsed { statement: Statement::Query(mut query), .. }) =
            Parsed::new(body, self.dialect, Purpose::Reading)
        else {
            bail!("the query does not parse, so it cannot be checked")
        };
        Ok(self.query(&mut query, &Scope::default())?.outputs)
    }
}
