//! What a function returns, and what its result tells of the checks on the way to it.

use throughline_program::Sym;
use throughline_syntax::{DefKind, ExprId, ExprKind, Family};

use super::Run;
use crate::flow::domain::{Implied, Key, Value, Variable, What};

impl Run<'_> {
    pub(super) fn give_back(&mut self, expr: Option<ExprId>) {
        let mut value = match expr {
            Some(expr) => self.eval(expr),
            None => self.named_results(),
        };
        if self.state.is_dead {
            return;
        }
        if let Some(expr) = expr {
            value = self.respond(value, expr);
            let place = self.place_of(expr).map(|place| self.state.home(place));
            let place = place.filter(|place| matches!(place.variable, Variable::Argument(_)));
            self.frame.result_place = self.frame.result_place.take().or(place);
        }
        let value = self.with_outcomes(value, expr);
        let value = match self.frame.result.take() {
            Some(earlier) => earlier.or_under(&self.frame.exit.checks, &value, &self.state.checks, &self.inputs),
            None => value,
        };
        self.frame.result = Some(value);
        let state = self.leave();
        self.frame.exit.join(state, &self.inputs);
    }

    /// The variables that a Go function declares with its result types.
    pub(super) fn result_variables(&self) -> Vec<Sym> {
        let (unit, function) = (self.unit(), self.frame.function);
        let Some(ty) = unit[function.def].ty.filter(|_| self.family() == Family::Go) else { return Vec::new() };
        let types = if let ExprKind::Tuple(types) = unit[ty].kind { &unit[types] } else { std::slice::from_ref(&ty) };
        let index = self.index();
        let results = index.children(function.def).filter(|def| unit[*def].kind == DefKind::Variable).take(types.len());
        results
            .filter(|def| unit[*def].ty.is_some_and(|ty| types.contains(&ty)))
            .map(|def| function.file.sym(def))
            .collect()
    }

    /// What a `return` without a value gives.
    fn named_results(&self) -> Value {
        let held = |variable| self.state.get(Variable::Declared(variable)).cloned().unwrap_or_default();
        match &self.result_variables().into_iter().map(held).collect::<Vec<_>>()[..] {
            [] => What::Null.into(),
            [only] => only.clone(),
            all => Value::list(all.to_vec(), &self.inputs),
        }
    }

    /// A result tells its caller which checks were passed on the way to it.
    fn with_outcomes(&self, mut value: Value, written: Option<ExprId>) -> Value {
        let is_go = self.family() == Family::Go;
        let result_type = self.unit()[self.frame.function.def].ty.filter(|_| is_go);
        let last_type = result_type.and_then(|ty| self.unit().descendants(ty).last());
        let ends_in_error = last_type.is_some_and(|ty| self.unit()[ty].name().is_some_and(|name| name == "error"));
        let ends_in_error = ends_in_error && self.is_failure(written);
        let finished =
            |value: &Value, is_error: bool| match is_error && value.what != What::Null && value.implied.is_none() {
                true => self.conditioned(value.clone().implying(Implied::given(Some(true)))),
                false => self.conditioned(value.clone()),
            };
        match value.what {
            What::List(Some(length)) if is_go => {
                for (key, part) in &mut value.edit().parts {
                    *part = finished(part, ends_in_error && *key == Key::Position(length - 1));
                }
                value
            }
            _ => finished(&value, ends_in_error),
        }
    }

    /// Whether a Go `return` whose error is not known to be nil reports one. A last `return rows, err` may not.
    fn is_failure(&self, written: Option<ExprId>) -> bool {
        let unit = self.unit();
        let error = written.and_then(|all| match unit[all].kind {
            ExprKind::Tuple(results) => unit[results].last().copied(),
            _ => Some(all),
        });
        let is_made_here = |error: ExprId| match unit[error].kind {
            ExprKind::Name { binding: Some(def), .. } => unit.function_around(def).is_none(),
            ExprKind::Call { callee, .. } => {
                unit.dotted(callee).is_some_and(|name| name.to_lowercase().contains("err"))
            }
            // As in GORM's `db.Find(&rows).Error`.
            ExprKind::Field { name, .. } => name != "Error",
            _ => true,
        };
        self.frame.conditions > 0 || error.is_some_and(is_made_here)
    }

    pub(super) fn conditioned(&self, value: Value) -> Value {
        value.under(&self.state.checks)
    }
}
