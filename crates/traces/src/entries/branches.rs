//! A Python function often answers several methods, and tells them apart with a test. Django's views are run with
//! facts instead, which also hold in the functions that they call.

use std::collections::BTreeSet;

use throughline_persistence::branches::{statements, truth};
use throughline_program::Program;
use throughline_routes::paths::ANY;
use throughline_routes::{Endpoint, Framework};
use throughline_syntax::{ExprId, ExprKind, Family, Unit};

/// The lines of the handler that a request with the endpoint's method never runs.
pub(crate) fn lines_not_run(endpoint: &Endpoint, program: &Program) -> BTreeSet<u32> {
    let is_read = endpoint.framework != Framework::Django && endpoint.method != ANY;
    let handler = endpoint.handler.as_ref().map(|it| it.sym);
    let Some(handler) = handler.filter(|it| is_read && program.family(it.file) == Family::Python) else {
        return BTreeSet::new();
    };
    let unit = program.unit(handler.file);
    let test = |condition| holds_for(&endpoint.method, unit, condition);
    // A form that is not submitted is not checked either.
    let is_idle = |root| truth(unit, root, &test).is_some() && calls_first(unit, root).all(|it| test(it).is_some());
    let (mut run, mut not_run) = (BTreeSet::new(), BTreeSet::new());
    for (root, runs) in statements(unit, program[handler].shape().body.unwrap_or_default(), &test) {
        let lines = if runs && !is_idle(root) { &mut run } else { &mut not_run };
        lines.extend(unit.descendants(root).map(|it| unit[it].line));
    }
    &not_run - &run
}

/// The calls before the first `and` of a condition.
fn calls_first(unit: &Unit, condition: ExprId) -> impl Iterator<Item = ExprId> {
    let lefts = std::iter::successors(Some(condition), |it| match unit[*it].kind {
        ExprKind::Binary { operator, left, .. } if operator == "&&" => Some(left),
        _ => None,
    });
    unit.descendants(lefts.last().unwrap_or(condition)).filter(|it| matches!(unit[*it].kind, ExprKind::Call { .. }))
}

fn holds_for(method: &str, unit: &Unit, condition: ExprId) -> Option<bool> {
    match unit[condition].kind {
        ExprKind::Binary { operator, left, right } if unit.dotted(left)?.ends_with("request.method") => {
            let methods = Vec::from_iter(unit.descendants(right).filter_map(|it| unit.string(it)));
            let is_among = (!methods.is_empty()).then(|| methods.contains(&method))?;
            Some(is_among == matches!(operator.as_str(), "==" | "in"))
        }
        ExprKind::Call { callee, .. }
            if matches!(unit[callee].name()?.as_str(), "validate_on_submit" | "is_submitted") =>
        {
            matches!(method, "GET" | "HEAD").then_some(false)
        }
        _ => None,
    }
}
