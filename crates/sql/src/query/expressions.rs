//! Expressions: where their values come from, with each secret among their inputs blanked.

use std::ops::ControlFlow;

use anyhow::{Error, Result, bail, ensure};
use sqlparser::ast::helpers::attached_token::AttachedToken;
use sqlparser::ast::{AccessExpr, BinaryOperator, CaseWhen, Expr, Ident, InTarget, Query, Value, VisitMut, VisitorMut};
use throughline_core::secrets::PLACEHOLDER;
use throughline_core::wording::did_you_mean;

use super::checker::Checker;
use super::functions;
use super::scope::{Origin, Scope};
use super::selects::FOREIGN_SYNTAX;
use crate::Dialect;

impl Checker<'_> {
    /// The origin of what is computed from the expressions in `node`.
    pub fn walk(&mut self, node: &mut impl VisitMut, scope: &Scope) -> Result<Origin> {
        let mut walk = Walk { checker: self, scope, origin: Origin::Open, depth_in_handled: 0 };
        match node.visit(&mut walk) {
            ControlFlow::Break(error) => Err(error),
            ControlFlow::Continue(()) => {
                let origin = walk.origin.computed();
                self.computes_on_secrets |= !origin.is_open() && !self.open_views.is_empty();
                Ok(origin)
            }
        }
    }

    /// For a clause in which no secret may take part.
    pub fn open(&mut self, node: &mut impl VisitMut, scope: &Scope, place: &str) -> Result<()> {
        let origin = self.walk(node, scope)?;
        self.ensure_open(&origin, place)
    }

    /// None where the expression is just its parts, which the walk goes on to.
    fn handle(&mut self, expr: &mut Expr, scope: &Scope) -> Result<Option<Origin>> {
        if let Some(parts) = column_name(expr) {
            let origin = self.reference(parts, scope)?.computed();
            return Ok(Some(stand_in(expr, origin)));
        }
        let origin = match expr {
            Expr::IsNull(tested) | Expr::IsNotNull(tested) => {
                let is_of_secret = column_name(tested)
                    .map(|parts| self.reference(parts, scope))
                    .transpose()?
                    .is_some_and(|origin| !origin.is_open());
                let origin = self.presence(tested, false, scope)?;
                // The engine could bind the column to an operator beside it, where the parser did not.
                if is_of_secret {
                    *expr = Expr::Nested(Box::new(expr.clone()));
                }
                origin
            }
            Expr::Function(call) => self.call(call, scope)?,
            Expr::Exists { subquery, .. } => self.query(subquery, scope).map(|_| Origin::Open)?,
            Expr::QualifiedWildcard(name, _) => {
                let (_, table) = self.split(name)?;
                let origin = self.whole_row(&table, scope)?;
                if !origin.is_open() {
                    *expr = Expr::Identifier(self.ident(&table));
                }
                stand_in(expr, origin)
            }
            Expr::CompoundFieldAccess { root, access_chain } => self.field_access(root, access_chain, scope)?,
            Expr::MatchAgainst { columns, .. } => {
                for column in columns {
                    let (table, name) = self.split(column)?;
                    let mut parts: Vec<_> = table.iter().chain([&name]).map(|part| self.ident(part)).collect();
                    let origin = self.reference(&mut parts, scope)?;
                    self.ensure_open(&origin, "MATCH")?;
                }
                Origin::Open
            }
            Expr::Prefixed { prefix, .. }
                if self.dialect == Dialect::Mysql && self.secret_namesake(&prefix.value).is_none() =>
            {
                return Ok(None);
            }
            Expr::Value(value) => self.literal(&value.value).map(|()| Origin::Open)?,
            Expr::In { target: InTarget::Table { .. } | InTarget::Unnest(_), .. } => {
                bail!("IN takes a list or a subquery here")
            }
            Expr::BinaryOp { op: BinaryOperator::Assignment, .. } => bail!("it assigns to a variable"),
            Expr::Prefixed { .. }
            | Expr::JsonAccess { .. }
            | Expr::Struct { .. }
            | Expr::Named { .. }
            | Expr::Dictionary(_)
            | Expr::Map(_)
            | Expr::Wildcard(_)
            | Expr::OuterJoin(_)
            | Expr::Prior(_)
            | Expr::Lambda(_) => bail!(FOREIGN_SYNTAX),
            _ => return Ok(None),
        };
        Ok(Some(origin))
    }

    /// For IS NULL and count, which may see a secret column itself but nothing computed from it.
    pub fn presence(&mut self, tested: &mut Expr, is_distinct: bool, scope: &Scope) -> Result<Origin> {
        let Some(parts) = column_name(tested) else { return self.walk(tested, scope) };
        match self.reference(parts, scope)? {
            Origin::Stored(_) => Ok(Origin::Open),
            Origin::StandIn(_) if !is_distinct => Ok(Origin::Open),
            other => Ok(stand_in(tested, other.computed())),
        }
    }

    /// The origin of a column, whose name is rewritten so that the engine cannot read it as anything else.
    pub fn reference(&mut self, parts: &mut [Ident], scope: &Scope) -> Result<Origin> {
        let names: Vec<_> = parts.iter().map(|part| self.name(part)).collect();
        let (table, name) = match names.as_slice() {
            [.., table, name] => (Some(table.as_str()), name),
            [name] => (None, name),
            [] => bail!(FOREIGN_SYNTAX),
        };
        let (meaning, written) = (scope.column(table, name, self.dialect), names.join("."));
        let is_bare = parts[0].quote_style.is_none();
        let namesake = self
            .secret_namesake(name)
            .filter(|_| self.dialect != Dialect::Postgres && !meaning.is_local && self.open_views.is_empty());
        if is_bare
            && functions::is_bare_value(&written, self.dialect)
            && meaning.origin.as_ref().is_none_or(Origin::is_open)
            && namesake.is_none()
        {
            return Ok(Origin::Open);
        }
        ensure!(
            !(is_bare && written.starts_with(['@', '#', '$', ':'])),
            "it uses the variable {written}. Give values in `params`"
        );
        let mut origin = meaning.origin.filter(|_| !meaning.is_hidden || !self.open_views.is_empty());
        if let Some(table) = table.filter(|_| self.is_callable(name)) {
            // PostgreSQL reads `t.f` as `f(t)` where t has no such column.
            for relation in scope
                .all_relations()
                .filter(|relation| relation.may_be_named(table, self.dialect) && !relation.has(name, self.dialect))
            {
                self.field_as_call(name)?;
                origin = origin.max(Some(relation.origin().computed()));
            }
        }
        let origin = match origin {
            Some(origin) => origin.max(namesake.unwrap_or_default()),
            // SQLite takes a quoted name that no column has for a string.
            None if !self.open_views.is_empty()
                && self.dialect == Dialect::Sqlite
                && parts[0].quote_style == Some('"') =>
            {
                Origin::Open
            }
            // The login may not see every column that a view reads.
            None if !self.open_views.is_empty() => Origin::Unproved(format!("`{written}`")),
            None => return Err(self.no_such_column(&written, name, &parts[0], scope)),
        };
        parts.iter_mut().zip(&names).for_each(|(part, name)| *part = self.ident(name));
        self.names_a_secret |= !origin.is_open();
        Ok(origin)
    }

    fn no_such_column(&self, written: &str, name: &str, first: &Ident, scope: &Scope) -> Error {
        let fields = scope
            .all_relations()
            .flat_map(|relation| &relation.fields)
            .filter(|field| !field.is_hidden && !field.is_implicit);
        let hint = match did_you_mean(name, fields.filter_map(|field| field.name.as_deref())) {
            hint if hint.is_empty() && first.quote_style == Some('"') => " A string takes single quotes.".into(),
            hint if hint == did_you_mean(name, [name]) => " Check the table that it is qualified with.".into(),
            hint => hint,
        };
        anyhow::anyhow!("there is no column `{written}` in its tables.{hint} describe_table lists a table's columns")
    }

    pub fn whole_row(&self, table: &str, scope: &Scope) -> Result<Origin> {
        let origins = scope
            .all_relations()
            .filter(|relation| relation.may_be_named(table, self.dialect))
            .map(|relation| relation.origin().computed());
        origins.max().ok_or_else(|| anyhow::anyhow!("`{table}.*` names no table of the query"))
    }

    /// For `t.tags[1]` and `(address).city`.
    fn field_access(&mut self, root: &mut Expr, chain: &mut Vec<AccessExpr>, scope: &Scope) -> Result<Origin> {
        ensure!(self.dialect == Dialect::Postgres, FOREIGN_SYNTAX);
        let mut origin = Origin::Open;
        let mut name_length = 0;
        if let Expr::Identifier(first) = root {
            let dotted = chain.iter().map_while(|access| match access {
                AccessExpr::Dot(Expr::Identifier(part)) => Some(part.clone()),
                _ => None,
            });
            let mut parts: Vec<_> = [first.clone()].into_iter().chain(dotted).collect();
            origin = self.reference(&mut parts, scope)?.computed();
            name_length = parts.len() - 1;
            if !origin.is_open() {
                chain.drain(..std::mem::take(&mut name_length));
                *root = if let [only] = parts.as_slice() {
                    Expr::Identifier(only.clone())
                } else {
                    Expr::CompoundIdentifier(parts)
                };
                stand_in(root, origin.clone());
            }
        } else {
            origin = origin.max(self.walk(root, scope)?);
        }
        for access in &mut chain[name_length..] {
            match access {
                AccessExpr::Dot(Expr::Identifier(field)) => {
                    let name = self.name(field);
                    if self.is_callable(&name) {
                        self.field_as_call(&name)?;
                    }
                }
                AccessExpr::Dot(_) => bail!(FOREIGN_SYNTAX),
                AccessExpr::Subscript(subscript) => origin = origin.max(self.walk(subscript, scope)?),
            }
        }
        Ok(origin)
    }

    fn literal(&self, value: &Value) -> Result<()> {
        match value {
            Value::Placeholder(mark) => {
                let is_numbered = |sign: char| {
                    mark.strip_prefix(sign).is_some_and(|digits| digits.parse::<std::num::NonZeroU16>().is_ok())
                };
                let (is_usable, form) = match self.dialect {
                    Dialect::Postgres => (is_numbered('$'), "$1, $2"),
                    Dialect::Mysql => (mark == "?", "?"),
                    Dialect::Sqlite => (mark == "?" || is_numbered('?') || is_numbered('$'), "? or ?1, ?2"),
                };
                ensure!(is_usable, "{mark} is no placeholder of {}, which takes {form}", self.dialect);
            }
            Value::Number(..)
            | Value::Boolean(_)
            | Value::Null
            | Value::SingleQuotedString(_)
            | Value::NationalStringLiteral(_)
            | Value::UnicodeStringLiteral(_)
            | Value::HexStringLiteral(_)
            | Value::SingleQuotedByteStringLiteral(_) => {}
            Value::DoubleQuotedString(_) if self.dialect == Dialect::Mysql => {}
            _ => bail!(FOREIGN_SYNTAX),
        }
        Ok(())
    }
}

/// The parts of a name, where the expression is just that, perhaps in brackets.
pub(super) fn column_name(expr: &mut Expr) -> Option<&mut [Ident]> {
    match expr {
        Expr::Identifier(name) => Some(std::slice::from_mut(name)),
        Expr::CompoundIdentifier(parts) => Some(parts),
        Expr::Nested(inner) => column_name(inner),
        _ => None,
    }
}

/// Replaces a column of that origin by what the engine may see of it, and gives the origin of that.
pub(super) fn stand_in(column: &mut Expr, origin: Origin) -> Origin {
    let number = |digit: &str| Box::new(Expr::value(Value::Number(digit.into(), false)));
    let (condition, result) = match origin {
        Origin::Open => return origin,
        Origin::Stored(_) | Origin::StandIn(_) => {
            (Expr::IsNotNull(Box::new(column.clone())), Expr::value(Value::SingleQuotedString(PLACEHOLDER.into())))
        }
        // A NULL of the column's own type, so that what is computed from it still compiles.
        Origin::Computed(_) | Origin::Unproved(_) => {
            (Expr::BinaryOp { left: number("1"), op: BinaryOperator::Eq, right: number("0") }, column.clone())
        }
    };
    *column = Expr::Nested(Box::new(Expr::Case {
        case_token: AttachedToken::empty(),
        end_token: AttachedToken::empty(),
        operand: None,
        conditions: vec![CaseWhen { condition, result }],
        else_result: None,
    }));
    origin.passed_on()
}

/// The parser's own walk, which reaches every part of every expression.
struct Walk<'w, 'c> {
    checker: &'w mut Checker<'c>,
    scope: &'w Scope<'w>,
    origin: Origin,
    /// The walk cannot skip a node's parts, so inside one that is done it only counts its depth.
    depth_in_handled: usize,
}

impl Walk<'_, '_> {
    fn enter(&mut self, handle: impl FnOnce(&mut Checker, &Scope) -> Result<Option<Origin>>) -> ControlFlow<Error> {
        if self.depth_in_handled > 0 {
            self.depth_in_handled += 1;
            return ControlFlow::Continue(());
        }
        match handle(self.checker, self.scope) {
            Err(error) => return ControlFlow::Break(error),
            Ok(Some(origin)) => (self.origin, self.depth_in_handled) = (origin.max(self.origin.clone()), 1),
            Ok(None) => {}
        }
        ControlFlow::Continue(())
    }

    fn leave(&mut self) -> ControlFlow<Error> {
        self.depth_in_handled = self.depth_in_handled.saturating_sub(1);
        ControlFlow::Continue(())
    }
}

impl VisitorMut for Walk<'_, '_> {
    type Break = Error;

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<Error> {
        self.enter(|checker, scope| checker.handle(expr, scope))
    }

    fn post_visit_expr(&mut self, _: &mut Expr) -> ControlFlow<Error> {
        self.leave()
    }

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<Error> {
        self.enter(|checker, scope| Ok(Some(checker.query(query, scope)?.outputs.origin())))
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<Error> {
        self.leave()
    }
}
