//! Expressions: where their values come from, with each secret among their inputs blanked.

use std::ops::ControlFlow;

use anyhow::{Error, Result, bail, ensure};
use sqlparser::ast::{BinaryOperator, Expr, InTarget, Query, Value, VisitMut, VisitorMut};

use super::checker::Checker;
use super::references::{column_name, stand_in};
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
