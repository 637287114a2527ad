//! Views, and the columns that a query gives. A column's type is known only where it is a table's
//! column or a cast.

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use sqlparser::ast::{
    Expr, ObjectName, Query, SelectItem, SelectItemQualifiedWildcardKind, SetExpr, Statement, TableAlias, TableFactor,
    TableWithJoins,
};

use throughline_core::Allowance;

use super::cursor::Cursor;
use super::replay::Replay;
use super::tables::{MOST_COLUMNS, ensure_fits, size_of_column};
use super::types;
use crate::model::TableName;
use crate::parse::{Parsed, last_parts, name_of};
use crate::respelling::Purpose;
use crate::tokens::tokens;
use crate::{Column, Dialect, TableKind};

/// A table in FROM or a WITH query, by the name that it goes by.
type Source = (String, Vec<Column>);

/// In bytes, the columns that one query may copy from its tables and subqueries.
const COPY_LIMIT: usize = 16 << 20;

/// One query being read.
struct Selection<'a> {
    replay: &'a Replay,
    dialect: Dialect,
    room: Allowance,
}

impl Replay {
    pub fn create_view(&mut self, mut words: Cursor, is_materialized: bool) -> Result<()> {
        let is_guarded = words.eat("if not exists");
        let name = words.qualified_name()?;
        let key = self.key(&name);
        if is_guarded && self.tables.contains_key(&key) {
            return Ok(());
        }
        let listed = words.sees("(").then(|| words.names()).transpose()?.unwrap_or_default();
        if !words.skip_past("as") {
            bail!("AS is missing");
        }
        let ends = ["with data", "with no data", "with check option", "with local check", "with cascaded check"];
        let query = words.until(|next, _| ends.iter().any(|end| next.sees(end))).text();
        let kind = if is_materialized { TableKind::MaterializedView } else { TableKind::View };
        let mut view = self.new_table(key.0.clone(), name.name, kind);
        match self.selected_columns(&query) {
            Ok(columns) => view.columns = columns,
            Err(_) if !listed.is_empty() => {}
            Err(reason) => {
                self.note("no_columns", &format!("the columns of the view {} are missing: {reason}", view.name))
            }
        }
        view.columns.resize(view.columns.len().max(listed.len()), unknown(String::new()));
        view.columns.iter_mut().zip(listed).for_each(|(column, name)| column.name = name);
        view.definition = Some(query);
        ensure_fits(&view)?;
        self.tables.insert(key, view);
        Ok(())
    }

    pub fn selected_columns(&self, query: &str) -> Result<Vec<Column>> {
        // The parser's reason could quote a string.
        let Ok(Parsed { statement: Statement::Query(query), .. }) = Parsed::new(query, self.dialect, Purpose::Reading)
        else {
            bail!("its query does not parse")
        };
        let selection = Selection { replay: self, dialect: self.dialect, room: Allowance::new(COPY_LIMIT) };
        let columns = selection.outputs(&query, &[]);
        ensure!(!selection.room.is_spent(), "its query brings in too many columns");
        columns
    }
}

impl Selection<'_> {
    /// False once there is no room for a copy.
    fn may_copy(&self, column: &Column) -> bool {
        !self.room.is_spent() && self.room.spend(size_of_column(column))
    }

    fn outputs(&self, query: &Query, around: &[Rc<Source>]) -> Result<Vec<Column>> {
        let mut ctes = around.to_vec();
        for cte in query.with.iter().flat_map(|with| &with.cte_tables) {
            let source = self.aliased(String::new(), self.outputs(&cte.query, &ctes)?, Some(&cte.alias));
            ctes.insert(0, Rc::new(source));
        }
        let mut body = &*query.body;
        while let SetExpr::SetOperation { left, .. } = body {
            body = left;
        }
        let select = match body {
            SetExpr::Select(select) => select,
            SetExpr::Query(inner) => return self.outputs(inner, &ctes),
            SetExpr::Values(values) => {
                let width = values.rows.first().map_or(0, |row| row.content.len());
                return Ok((1..=width).map(|number| unknown(format!("column{number}"))).collect());
            }
            _ => bail!("its query is no SELECT"),
        };
        let mut sources = Vec::new();
        select.from.iter().for_each(|joined| self.add_sources(joined, &ctes, &mut sources));
        let mut columns = Vec::new();
        for item in &select.projection {
            let table = match item {
                SelectItem::UnnamedExpr(expr) => {
                    columns.push(self.column_of(expr, &sources));
                    continue;
                }
                SelectItem::ExprWithAlias { expr, alias } => {
                    columns.push(Column { name: name_of(alias, self.dialect), ..self.column_of(expr, &sources) });
                    continue;
                }
                SelectItem::Wildcard(_) => None,
                SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                    Some(self.written(name).name)
                }
                _ => bail!("it selects the fields of an expression"),
            };
            for (name, own) in
                sources.iter().filter(|(name, _)| table.as_ref().is_none_or(|table| self.dialect.is_same(name, table)))
            {
                if own.is_empty() {
                    bail!("it selects * from {name}, whose columns are not known");
                }
                // A name can come twice only through USING or NATURAL, which give it once.
                let taken: HashSet<_> = columns.iter().map(|column| &column.name).collect();
                let copies = own.iter().take_while(|column| self.may_copy(column));
                let new: Vec<_> = copies.filter(|column| !taken.contains(&column.name)).cloned().collect();
                ensure!(!self.room.is_spent() && columns.len() <= MOST_COLUMNS, "its query has too many columns");
                columns.extend(new);
            }
        }
        Ok(columns)
    }

    fn add_sources(&self, joined: &TableWithJoins, ctes: &[Rc<Source>], sources: &mut Vec<Source>) {
        for factor in [&joined.relation].into_iter().chain(joined.joins.iter().map(|join| &join.relation)) {
            match factor {
                TableFactor::Table { name, alias, .. } => {
                    let name = self.written(name);
                    let cte = ctes
                        .iter()
                        .find(|cte| name.schema.is_none() && self.dialect.is_same(&cte.0, &name.name))
                        .map(|cte| &cte.1);
                    let columns = cte.or_else(|| Some(&self.replay.tables[&self.replay.find(&name)?].columns));
                    let columns = columns.into_iter().flatten().take_while(|column| self.may_copy(column));
                    let plain = |column: &Column| Column {
                        data_type: column.data_type.clone(),
                        values: column.values.clone(),
                        ..unknown(column.name.clone())
                    };
                    sources.push(self.aliased(name.name, columns.map(plain).collect(), alias.as_ref()));
                }
                TableFactor::Derived { subquery, alias, .. } => {
                    sources.push(self.aliased(
                        "a subquery".into(),
                        self.outputs(subquery, ctes).unwrap_or_default(),
                        alias.as_ref(),
                    ));
                }
                TableFactor::NestedJoin { table_with_joins, .. } => self.add_sources(table_with_joins, ctes, sources),
                _ => sources.push(("a function".into(), Vec::new())),
            }
        }
    }

    fn aliased(&self, name: String, mut columns: Vec<Column>, alias: Option<&TableAlias>) -> Source {
        let Some(alias) = alias else { return (name, columns) };
        columns.resize(columns.len().max(alias.columns.len()), unknown(String::new()));
        columns.iter_mut().zip(&alias.columns).for_each(|(column, new)| column.name = name_of(&new.name, self.dialect));
        (name_of(&alias.name, self.dialect), columns)
    }

    fn column_of(&self, expr: &Expr, sources: &[Source]) -> Column {
        let is_postgres = self.dialect == Dialect::Postgres;
        let TableName { schema: table, name } = match expr {
            Expr::Identifier(name) => self.written(&vec![name.clone()].into()),
            Expr::CompoundIdentifier(parts) => self.written(&parts.clone().into()),
            Expr::Nested(inner) => return self.column_of(inner, sources),
            Expr::Cast { expr, data_type, .. } if is_postgres => {
                let written = data_type.to_string();
                let data_type =
                    types::canonical(Cursor { rest: &tokens(&written, self.dialect), dialect: self.dialect });
                return Column { data_type, ..unknown(self.column_of(expr, sources).name) };
            }
            Expr::Function(call) if is_postgres => return unknown(self.written(&call.name).name),
            _ if is_postgres => return unknown("?column?".into()),
            _ => return unknown(expr.to_string()),
        };
        let sources =
            sources.iter().filter(|(own, _)| table.as_ref().is_none_or(|table| self.dialect.is_same(own, table)));
        let column = sources.flat_map(|(_, columns)| columns).find(|column| self.dialect.is_same(&column.name, &name));
        Column { name, ..column.filter(|column| self.may_copy(column)).cloned().unwrap_or(unknown(String::new())) }
    }

    fn written(&self, name: &ObjectName) -> TableName {
        last_parts(name, self.dialect).unwrap_or_default()
    }
}

fn unknown(name: String) -> Column {
    Column { name, nullable: true, ..Column::default() }
}
