//! Calls, in each form that they can take.

use anyhow::{Result, bail, ensure};
use sqlparser::ast::{
    DuplicateTreatment, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgOperator, FunctionArguments,
    ObjectName,
};
use throughline_core::text::among;

use super::checker::Checker;
use super::functions;
use super::references::stand_in;
use super::scope::{Origin, Scope};
use super::selects::FOREIGN_SYNTAX;
use crate::Dialect;
use crate::tokens::{Kind, tokens};

impl Checker<'_> {
    pub fn call(&mut self, call: &mut Function, scope: &Scope) -> Result<Origin> {
        let Function { name, uses_odbc_syntax, parameters, args, within_group, filter, null_treatment: _, over } = call;
        ensure!(!*uses_odbc_syntax && *parameters == FunctionArguments::None, FOREIGN_SYNTAX);
        let bare = self.split(name)?.1.to_ascii_lowercase();
        let is_built_in = self.function_name(name)?;
        self.open(within_group, scope, "WITHIN GROUP")?;
        self.open(filter, scope, "FILTER")?;
        self.open(over, scope, "OVER")?;
        let list = match args {
            // With no brackets, as in CURRENT_USER, another engine would read a column.
            FunctionArguments::None => {
                return self
                    .ensure_open(&self.secret_namesake(&bare).unwrap_or_default(), &bare)
                    .map(|()| Origin::Open);
            }
            FunctionArguments::Subquery(query) => return self.walk(query, scope),
            FunctionArguments::List(list) => list,
        };
        self.open(&mut list.clauses, scope, &format!("a clause of {bare}()"))?;
        let is_distinct = list.duplicate_treatment == Some(DuplicateTreatment::Distinct);
        let origin = match (is_built_in && among(&bare, "count isnull"), list.args.as_mut_slice()) {
            (true, [FunctionArg::Unnamed(FunctionArgExpr::Expr(counted))]) => {
                self.presence(counted, is_distinct, scope)?
            }
            (true, [FunctionArg::Unnamed(FunctionArgExpr::QualifiedWildcard(_))]) if !is_distinct => Origin::Open,
            (_, [FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Identifier(unit))), rest @ ..])
                if is_built_in && functions::takes_keyword(&bare, unit) =>
            {
                self.arguments(rest, scope)?
            }
            (_, all) => self.arguments(all, scope)?,
        };
        if functions::returns_rows(&bare) {
            self.ensure_open(&origin, &format!("{bare}(), which makes rows,"))?;
        }
        Ok(origin)
    }

    pub fn arguments(&mut self, arguments: &mut [FunctionArg], scope: &Scope) -> Result<Origin> {
        let is_postgres = self.dialect == Dialect::Postgres;
        let is_label = |operator: &FunctionArgOperator| {
            is_postgres && matches!(operator, FunctionArgOperator::RightArrow | FunctionArgOperator::Assignment)
        };
        let mut origin = Origin::Open;
        for argument in arguments {
            let value = match argument {
                FunctionArg::Unnamed(arg) => arg,
                FunctionArg::Named { arg, operator, .. }
                | FunctionArg::ExprNamed { name: Expr::Identifier(_), arg, operator }
                    if is_label(operator) =>
                {
                    arg
                }
                // The key of `json_object(key: value)` is computed like the value.
                FunctionArg::ExprNamed { name, arg, .. } => {
                    origin = origin.max(self.walk(name, scope)?);
                    arg
                }
                FunctionArg::Named { name, arg, .. } if name.quote_style == Some('\'') => arg,
                FunctionArg::Named { .. } => bail!(FOREIGN_SYNTAX),
            };
            origin = origin.max(match value {
                FunctionArgExpr::Expr(expr) => self.walk(expr, scope)?,
                FunctionArgExpr::Wildcard => Origin::Open,
                FunctionArgExpr::QualifiedWildcard(name) => {
                    let (_, table) = self.split(name)?;
                    let mut row = Expr::Identifier(self.ident(&table));
                    let origin = stand_in(&mut row, self.whole_row(&table, scope)?);
                    if !origin.is_open() {
                        *value = FunctionArgExpr::Expr(row);
                    }
                    origin
                }
                FunctionArgExpr::WildcardWithOptions(_) => bail!(FOREIGN_SYNTAX),
            });
        }
        Ok(origin)
    }

    /// True for a harmless function of the engine's own, false for one that the config allows.
    pub fn function_name(&self, written: &mut ObjectName) -> Result<bool> {
        let (schema, name) = self.split(written)?;
        let is_engines =
            schema.as_deref().is_none_or(|schema| self.dialect == Dialect::Postgres && schema == "pg_catalog");
        let is_harmless = is_engines && written.0.len() <= 2 && functions::is_harmless(&name, self.dialect);
        let has_namesake = schema.is_none()
            && self.known.routines.iter().any(|routine| routine.is_users && self.dialect.is_same(&routine.name, &name));
        let is_allowed = match &schema {
            Some(schema) => self.policy.allows_function(Some(schema), &name),
            None => self.policy.allows_function(self.known.schema.default_schema.as_deref(), &name),
        };
        match self.dialect {
            _ if is_harmless && !has_namesake => Ok(true),
            _ if is_allowed => Ok(false),
            // In a view's text, a bare name is already the engine's own.
            Dialect::Postgres if is_harmless => {
                *written = vec![self.ident("pg_catalog"), self.ident(&name)].into();
                Ok(true)
            }
            _ => Err(not_allowed(&schema.map_or(name.clone(), |schema| format!("{schema}.{name}")))),
        }
    }

    pub fn is_callable(&self, name: &str) -> bool {
        self.dialect == Dialect::Postgres
            && self.open_views.is_empty()
            && self.known.routines.iter().any(|routine| routine.name == name)
    }

    /// For `x.f`, which PostgreSQL may run as `f(x)`.
    pub fn field_as_call(&self, name: &str) -> Result<()> {
        let mut written = ObjectName::from(vec![self.ident(name)]);
        self.function_name(&mut written)?;
        if written.0.len() > 1 { Err(not_allowed(name)) } else { Ok(()) }
    }

    /// A barred schema is left off the search path, so only `OPERATOR(schema.+)` could reach into it.
    pub fn operators(&self, sql: &str) -> Result<()> {
        for window in
            tokens(sql, self.dialect).windows(3).filter(|window| window[0].is("operator") && window[1].is("("))
        {
            let schema = self.dialect.fold(&window[2].unquoted(), window[2].kind == Kind::Quoted);
            ensure!(
                self.known.barred_schemas.is_empty() || schema == "pg_catalog" || window[2].kind == Kind::Sign,
                "it names an operator of {schema}, and this database has operators that its users wrote. \
                 Add their functions to `allow_functions` in the config if they are harmless"
            );
        }
        Ok(())
    }
}

fn not_allowed(function: &str) -> anyhow::Error {
    anyhow::anyhow!(
        "it calls {function}(), which is not known to be free of side effects and of file, network and secret access. \
         If it is, the user can add it to `allow_functions` in the config"
    )
}
