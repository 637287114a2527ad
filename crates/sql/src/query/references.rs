//! References to columns and rows: what each means, and the stand-in that the engine gets for a secret one.

use anyhow::{Error, Result, anyhow, bail, ensure};
use sqlparser::ast::helpers::attached_token::AttachedToken;
use sqlparser::ast::{AccessExpr, BinaryOperator, CaseWhen, Expr, Ident, Value};
use throughline_core::secrets::PLACEHOLDER;
use throughline_core::wording::did_you_mean;

use super::checker::Checker;
use super::functions;
use super::scope::{Origin, Scope};
use super::selects::FOREIGN_SYNTAX;
use crate::Dialect;

impl Checker<'_> {
    /// The origin of a column, whose name is rewritten so that the engine cannot read it as anything else.
    pub fn reference(&mut self, parts: &mut [Ident], scope: &Scope) -> Result<Origin> {
        self.cancel.check()?;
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
        anyhow!("there is no column `{written}` in its tables.{hint} describe_table lists a table's columns")
    }

    pub fn whole_row(&self, table: &str, scope: &Scope) -> Result<Origin> {
        let origins = scope
            .all_relations()
            .filter(|relation| relation.may_be_named(table, self.dialect))
            .map(|relation| relation.origin().computed());
        origins.max().ok_or_else(|| anyhow!("`{table}.*` names no table of the query"))
    }

    /// For `t.tags[1]` and `(address).city`.
    pub fn field_access(&mut self, root: &mut Expr, chain: &mut Vec<AccessExpr>, scope: &Scope) -> Result<Origin> {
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
