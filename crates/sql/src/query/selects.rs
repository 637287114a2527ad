//! Queries and their clauses.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};
use sqlparser::ast::{
    Distinct, Expr, GroupByExpr, OrderByKind, Query, Select, SelectFlavor, SetExpr, SetOperator, SetQuantifier, Value,
    With,
};

use super::checker::{Checker, Cte};
use super::scope::{Field, Origin, Relation, Scope};
use super::{TableName, tables};
use crate::Dialect;
use crate::tokens::{Kind, Lexer};

/// Enough to parse, copy or print the deepest statement that is taken.
const STACK_PER_QUERY: usize = 4 << 20;

pub(super) struct Selected {
    pub outputs: Relation,
    /// The tables that an ORDER BY after it can name.
    from: Vec<Relation>,
}

pub(super) const FOREIGN_SYNTAX: &str = "it uses syntax of another engine, or syntax that cannot be checked";

/// `TABLE t` as `SELECT * FROM t`, where it opens the statement.
pub(super) fn without_table_shorthand(sql: &str, dialect: Dialect) -> Cow<'_, str> {
    match Lexer::new(sql, dialect).find(|token| token.kind != Kind::Comment) {
        Some(first) if first.is("table") => format!("SELECT * FROM{}", &sql[first.end()..]).into(),
        _ => sql.into(),
    }
}

impl Checker<'_> {
    pub fn query(&mut self, query: &mut Query, outer: &Scope) -> Result<Selected> {
        // No `..`, so that a clause which a later parser adds does not pass unchecked.
        let Query {
            with,
            body,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        ensure!(locks.is_empty(), "it has a locking clause, such as FOR UPDATE. Remove it");
        ensure!(
            for_clause.is_none() && settings.is_none() && format_clause.is_none() && pipe_operators.is_empty(),
            FOREIGN_SYNTAX
        );
        let ctes_around = self.ctes.len();
        if let Some(with) = with {
            self.with(with, outer)?;
        }
        let selected = self.body(body, outer)?;
        let scope = Scope { outputs: Some(&selected.outputs), ..outer.inner(&selected.from) };
        if let Some(order_by) = order_by {
            let OrderByKind::Expressions(keys) = &order_by.kind else { bail!(FOREIGN_SYNTAX) };
            self.positions(keys.iter().map(|key| &key.expr), &selected.outputs, "ORDER BY")?;
            self.open(order_by, &scope, "ORDER BY")?;
        }
        self.open(limit_clause, &scope, "LIMIT")?;
        self.open(fetch, &scope, "FETCH")?;
        self.ctes.truncate(ctes_around);
        Ok(selected)
    }

    fn with(&mut self, with: &mut With, outer: &Scope) -> Result<()> {
        for cte in &mut with.cte_tables {
            ensure!(cte.from.is_none(), FOREIGN_SYNTAX);
            let name = self.name(&cte.alias.name);
            let is_a_table =
                self.known.schema.tables.iter().any(|table| table.name.to_lowercase() == name.to_lowercase());
            let sent_as = if is_a_table { format!("with~{}", self.ctes.len()) } else { name.clone() };
            cte.alias.name = self.ident(&sent_as);
            let is_itself = |table: &TableName| table.schema.is_none() && self.dialect.is_same(&table.name, &name);
            // SQLite needs no RECURSIVE.
            let may_recur = (with.recursive || self.dialect == Dialect::Sqlite)
                && tables::named_in(&cte.query, self.dialect).iter().any(is_itself);
            let first_part = first_part(&cte.query.body).filter(|_| may_recur).cloned();
            let outputs_of = |checker: &mut Self, query: &mut Query| {
                let mut outputs = checker.query(query, outer)?.outputs;
                checker.rename_fields(&mut outputs, &cte.alias)?;
                anyhow::Ok(outputs)
            };
            let Some(first_part) = first_part else {
                let relation = outputs_of(self, &mut cte.query)?;
                self.ctes.push(Cte { name, sent_as, relation });
                continue;
            };
            let mut start = Query { body: Box::new(first_part), order_by: None, ..(*cte.query).clone() };
            let (at, relation) = (self.ctes.len(), outputs_of(self, &mut start)?);
            self.ctes.push(Cte { name, sent_as, relation });
            // Each round can move a secret one column on.
            loop {
                let mut rewritten = (*cte.query).clone();
                let relation = outputs_of(self, &mut rewritten)?;
                if std::mem::replace(&mut self.ctes[at].relation, relation.clone()) == relation {
                    *cte.query = rewritten;
                    break;
                }
            }
        }
        Ok(())
    }

    fn body(&mut self, body: &mut SetExpr, outer: &Scope) -> Result<Selected> {
        self.count_select()?;
        // Each view may be as deep as a query, and the parser's own walk leaves only a little stack.
        stacker::maybe_grow(STACK_PER_QUERY, 4 * STACK_PER_QUERY, || self.body_parts(body, outer))
    }

    fn body_parts(&mut self, body: &mut SetExpr, outer: &Scope) -> Result<Selected> {
        let outputs = match body {
            SetExpr::Select(select) => return self.select(select, outer),
            SetExpr::Query(query) => return self.query(query, outer),
            SetExpr::SetOperation { left, op, set_quantifier, right } => {
                let (mut outputs, other) = (self.body(left, outer)?.outputs, self.body(right, outer)?.outputs);
                let either = outputs.origin().max(other.origin());
                if *op != SetOperator::Union {
                    self.ensure_open(&either, &op.to_string())?;
                }
                ensure!(
                    either.is_open() || !(outputs.has_more || other.has_more),
                    "a UNION has both a secret column and a `*` over a function. Name the function's columns"
                );
                self.merges_masked |= !either.is_open() && *set_quantifier != SetQuantifier::All;
                for (field, other) in outputs.fields.iter_mut().zip(other.fields) {
                    field.origin = other.origin.max(field.origin.clone());
                }
                outputs
            }
            SetExpr::Values(values) => {
                let mut origins = Vec::new();
                for (at, value) in values.rows.iter_mut().flat_map(|row| row.content.iter_mut().enumerate()) {
                    origins.resize(origins.len().max(at + 1), Origin::Open);
                    origins[at] = self.walk(value, &outer.inner(&[]))?.max(origins[at].clone());
                }
                let name = |at: usize| (self.dialect != Dialect::Mysql).then(|| format!("column{}", at + 1));
                let fields = origins.into_iter().enumerate().map(|(at, origin)| Field::new(name(at), origin));
                Relation { fields: fields.collect(), ..Relation::default() }
            }
            SetExpr::Table(_) => bail!("TABLE cannot be checked inside a query. Write SELECT * FROM"),
            SetExpr::Insert(_) | SetExpr::Update(_) | SetExpr::Delete(_) | SetExpr::Merge(_) => {
                bail!("it changes data. Only reading is allowed, in a WITH query too")
            }
        };
        Ok(Selected { outputs, from: Vec::new() })
    }

    fn select(&mut self, select: &mut Select, outer: &Scope) -> Result<Selected> {
        let Select {
            select_token: _,
            select_modifiers: _,
            top_before_distinct: _,
            window_before_qualify: _,
            optimizer_hints,
            distinct,
            top,
            projection,
            exclude,
            into,
            from,
            lateral_views,
            prewhere,
            selection,
            connect_by,
            group_by,
            cluster_by,
            distribute_by,
            sort_by,
            having,
            named_window,
            qualify,
            value_table_mode,
            flavor,
        } = select;
        ensure!(into.is_none(), "it has INTO, which writes. Remove it");
        let lists = [
            optimizer_hints.len(),
            lateral_views.len(),
            connect_by.len(),
            cluster_by.len(),
            distribute_by.len(),
            sort_by.len(),
        ];
        let options =
            [top.is_some(), exclude.is_some(), prewhere.is_some(), qualify.is_some(), value_table_mode.is_some()];
        ensure!(lists == [0; 6] && options == [false; 5] && *flavor == SelectFlavor::Standard, FOREIGN_SYNTAX);

        let sources = self.sources(from, outer)?;
        let outputs = self.projection(projection, &sources, &outer.inner(&sources.relations))?;
        let scope = Scope { outputs: Some(&outputs), ..outer.inner(&sources.relations) };
        self.open(selection, &scope, "WHERE")?;
        let GroupByExpr::Expressions(keys, _) = group_by else { bail!(FOREIGN_SYNTAX) };
        self.positions(keys.iter(), &outputs, "GROUP BY")?;
        self.open(group_by, &scope, "GROUP BY")?;
        self.open(having, &scope, "HAVING")?;
        self.open(named_window, &scope, "WINDOW")?;
        match distinct {
            Some(Distinct::On(keys)) => {
                self.positions(keys.iter(), &outputs, "DISTINCT ON")?;
                self.open(keys, &scope, "DISTINCT ON")?;
            }
            Some(Distinct::Distinct) => self.merges_masked |= !outputs.origin().is_open(),
            Some(Distinct::All) | None => {}
        }
        Ok(Selected { outputs, from: sources.relations })
    }

    /// For keys such as the 2 of `ORDER BY 2`.
    fn positions<'e>(&self, keys: impl Iterator<Item = &'e Expr>, outputs: &Relation, place: &str) -> Result<()> {
        let mut fields = keys.filter_map(position).filter_map(|number| outputs.fields.get(number.checked_sub(1)?));
        fields.try_for_each(|field| self.ensure_open(&field.origin, place))
    }
}

fn position(key: &Expr) -> Option<usize> {
    match key {
        Expr::Nested(expr) | Expr::Collate { expr, .. } => position(expr),
        Expr::Value(value) => match &value.value {
            Value::Number(digits, _) => digits.parse().ok(),
            _ => None,
        },
        _ => None,
    }
}

/// The leftmost arm of a UNION, from which a recursive query starts.
fn first_part(body: &SetExpr) -> Option<&SetExpr> {
    match body {
        SetExpr::SetOperation { left, .. } => first_part(left).or(Some(left)),
        SetExpr::Query(query) if query.with.is_none() => first_part(&query.body),
        _ => None,
    }
}
