//! The select list: stand-ins for secret columns, and `*` written out where it would cover one.

use anyhow::{Context, Result, bail, ensure};
use sqlparser::ast::{
    AccessExpr, Expr, ObjectName, SelectItem, SelectItemQualifiedWildcardKind, WildcardAdditionalOptions,
};

use super::checker::Checker;
use super::from::{Sources, Star};
use super::references::{column_name, stand_in};
use super::scope::{Field, Origin, Relation, Scope};
use super::selects::FOREIGN_SYNTAX;
use crate::Dialect;
use crate::parse::SURROGATE;

/// MySQL takes no longer name for a subquery's column.
const LABEL_LIMIT: usize = 60;

impl Checker<'_> {
    pub fn projection(&mut self, items: &mut Vec<SelectItem>, sources: &Sources, scope: &Scope) -> Result<Relation> {
        let mut outputs = Relation::default();
        for mut item in std::mem::take(items) {
            if let SelectItem::Wildcard(options) | SelectItem::QualifiedWildcard(_, options) = &item {
                ensure!(*options == WildcardAdditionalOptions::default(), FOREIGN_SYNTAX);
            }
            match &mut item {
                SelectItem::UnnamedExpr(expr) => {
                    let name = self.label(expr);
                    let origin = self.selected(expr, scope)?;
                    // The rewritten text would otherwise become the column's name.
                    if let Some(name) =
                        name.as_deref().filter(|_| self.dialect != Dialect::Postgres || !origin.is_open())
                    {
                        item = SelectItem::ExprWithAlias { expr: expr.clone(), alias: self.ident(name) };
                    }
                    outputs.fields.push(Field::new(name, origin));
                    items.push(item);
                }
                SelectItem::ExprWithAlias { expr, alias } => {
                    outputs.fields.push(Field::new(Some(self.name(alias)), self.selected(expr, scope)?));
                    items.push(item);
                }
                SelectItem::Wildcard(_) => items.extend(self.wildcard(item, &sources.star, sources, &mut outputs)?),
                SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                    let (_, table) = self.split(name)?;
                    let mut star = Star::default();
                    for (at, relation) in sources.relations.iter().enumerate() {
                        if relation.may_be_named(&table, self.dialect) {
                            star.append(Star::of(at, relation));
                        }
                    }
                    if star.relations.is_empty() {
                        self.ensure_open(&self.whole_row(&table, scope)?, &format!("{table}.* from an outer query"))?;
                        outputs.has_more = true;
                    }
                    *name = vec![self.ident(&table)].into();
                    items.extend(self.wildcard(item, &star, sources, &mut outputs)?);
                }
                SelectItem::QualifiedWildcard(..) | SelectItem::ExprWithAliases { .. } => bail!(FOREIGN_SYNTAX),
            }
        }
        Ok(outputs)
    }

    /// A secret column that is selected as it is keeps its NULLs.
    fn selected(&mut self, expr: &mut Expr, scope: &Scope) -> Result<Origin> {
        let Some(parts) = column_name(expr) else { return self.walk(expr, scope) };
        let origin = self.reference(parts, scope)?;
        Ok(stand_in(expr, origin))
    }

    fn wildcard(
        &mut self,
        written: SelectItem,
        star: &Star,
        sources: &Sources,
        outputs: &mut Relation,
    ) -> Result<Vec<SelectItem>> {
        self.count_columns(star.columns.iter().map(|(table, field)| (table, field)))?;
        let relations = || star.relations.iter().map(|at| &sources.relations[*at]);
        let holds_secrets = |relation: &Relation| relation.is_stored && !relation.origin().is_open();
        outputs.has_more |= relations().any(|relation| relation.has_more);
        // A view's `*` keeps its hidden columns, since the view has them.
        let is_kept = |field: &Field| !field.is_hidden || !self.open_views.is_empty();
        let mut items = Vec::new();
        let write_out = |table: &Option<String>, field: &Field, items: &mut Vec<_>| {
            let name = field
                .name
                .as_deref()
                .context("`*` covers a secret column beside one that has no name. Name the columns")?;
            let mut expr = match table {
                Some(table) => Expr::CompoundIdentifier(vec![self.ident(table), self.ident(name)]),
                None => Expr::Identifier(self.ident(name)),
            };
            stand_in(&mut expr, field.origin.clone());
            items.push(SelectItem::ExprWithAlias { expr, alias: self.ident(name) });
            anyhow::Ok(())
        };
        if !relations().any(holds_secrets) {
            items.push(written);
        } else if star.is_merged || relations().any(|relation| holds_secrets(relation) && relation.has_more) {
            ensure!(
                !relations().any(|relation| relation.has_more),
                "`*` covers a secret column beside a function's columns. Name the columns"
            );
            star.columns
                .iter()
                .filter(|(_, field)| is_kept(field))
                .try_for_each(|(table, field)| write_out(table, field, &mut items))?;
        } else {
            for relation in relations() {
                if holds_secrets(relation) {
                    let mut fields = relation.fields.iter().filter(|field| !field.is_implicit && is_kept(field));
                    fields.try_for_each(|field| write_out(&relation.name, field, &mut items))?;
                } else if let Some(table) = &relation.name {
                    let table = SelectItemQualifiedWildcardKind::ObjectName(ObjectName::from(vec![self.ident(table)]));
                    items.push(SelectItem::QualifiedWildcard(table, WildcardAdditionalOptions::default()));
                }
            }
        }
        let fields = star.columns.iter().map(|(_, field)| field).filter(|field| is_kept(field));
        outputs.fields.extend(fields.map(|field| Field::new(field.name.clone(), field.origin.clone().passed_on())));
        self.names_a_secret |= relations().any(holds_secrets);
        Ok(items)
    }

    /// The name that the engine gives a column with no alias. On PostgreSQL, None where that is not known here.
    fn label(&self, expr: &Expr) -> Option<String> {
        match expr {
            Expr::Identifier(name) => Some(self.name(name)),
            Expr::CompoundIdentifier(parts) => parts.last().map(|name| self.name(name)),
            Expr::Nested(inner)
                if self.dialect == Dialect::Postgres
                    || matches!(**inner, Expr::Identifier(_) | Expr::CompoundIdentifier(_)) =>
            {
                self.label(inner)
            }
            _ if self.dialect != Dialect::Postgres => {
                let text = expr.to_string().replace(SURROGATE, "…").replace(['`', '\\'], "");
                // MySQL's names hold no character outside the basic plane.
                Some(text.chars().filter(|c| c.len_utf8() < 4).take(LABEL_LIMIT).collect::<String>().trim().to_owned())
            }
            Expr::Function(call) => self.split(&call.name).ok().map(|(_, name)| name),
            Expr::Cast { expr, .. } | Expr::Collate { expr, .. } => self.label(expr),
            Expr::CompoundFieldAccess { root, access_chain } => {
                let last_field = access_chain.iter().rev().find_map(|access| match access {
                    AccessExpr::Dot(field) => Some(field),
                    AccessExpr::Subscript(_) => None,
                });
                self.label(last_field.unwrap_or(root))
            }
            _ => None,
        }
    }
}
