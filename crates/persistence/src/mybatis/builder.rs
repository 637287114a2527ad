//! Statements that are put together with MyBatis's `SQL` class, clause by clause and in any order.

use throughline_core::text::listed;
use throughline_program::{Resolver, Site, Sym};
use throughline_syntax::{ExprKind, Role};

use super::script::{Piece, Script};
use super::walk::Walk;
use crate::{Place, Splice};

/// In the order of a statement: the methods, which of their arguments, what opens the clause, what stands between
/// its items, and what closes it.
const CLAUSES: &[(&str, Option<usize>, &str, &str, &str)] = &[
    ("INSERT_INTO", None, " INSERT INTO ", " , ", ""),
    ("VALUES INTO_COLUMNS", Some(0), " ( ", " , ", " ) "),
    ("VALUES INTO_VALUES", Some(1), " VALUES ( ", " , ", " ) "),
    ("UPDATE", None, " UPDATE ", " , ", ""),
    ("DELETE_FROM", None, " DELETE FROM ", " , ", ""),
    ("SELECT SELECT_DISTINCT", None, " SELECT ", " , ", ""),
    ("FROM", None, " FROM ", " , ", ""),
    ("JOIN INNER_JOIN OUTER_JOIN LEFT_OUTER_JOIN RIGHT_OUTER_JOIN", None, " JOIN ", " JOIN ", ""),
    ("SET", None, " SET ", " , ", ""),
    ("WHERE", None, " WHERE ", " AND ", ""),
    ("GROUP_BY", None, " GROUP BY ", " , ", ""),
    ("HAVING", None, " HAVING ", " AND ", ""),
    ("ORDER_BY", None, " ORDER BY ", " , ", ""),
];

/// None where `function` names no table to a builder.
pub(super) fn built_by(resolver: &Resolver, function: Sym) -> Option<Script> {
    let (program, unit) = (resolver.program, resolver.program.unit(function.file));
    let callees = resolver.body(function).filter(|it| program[*it].role == Role::Callee);
    let calls = Vec::from_iter(callees.filter_map(|it| Some((program[it].name()?, unit.call_of(it.expr)?))));
    calls.iter().find(|(name, _)| listed(name, "FROM UPDATE INSERT_INTO DELETE_FROM"))?;
    let mut pieces = Vec::new();
    for (methods, position, opening, between, closing) in CLAUSES {
        let items = calls.iter().filter(|(name, _)| listed(name, methods)).flat_map(|(name, call)| {
            let arguments = unit.arguments(*call).iter().enumerate();
            arguments.filter(move |(at, _)| *name != "VALUES" || Some(*at) == *position).map(|(_, it)| *it)
        });
        let before = pieces.len();
        for (at, item) in items.enumerate() {
            pieces.push(Piece::Implied(if at == 0 { opening } else { between }));
            add_text(resolver, function.file.site(item), &mut pieces);
        }
        pieces.extend((pieces.len() > before).then_some(Piece::Implied(closing)));
    }
    Some(Script { pieces, ..Script::default() })
}

fn add_text(resolver: &Resolver, site: Site, pieces: &mut Vec<Piece>) {
    let (unit, mut pending) = (resolver.program.unit(site.file), vec![site.expr]);
    while let Some(expr) = pending.pop() {
        let place = Place::of_site(resolver.program, site.file.site(expr));
        if let ExprKind::Binary { left, right, .. } = unit[expr].kind {
            pending.extend([right, left]);
        } else if let Some(constant) = resolver.constant(site.file.site(expr)) {
            let origins = vec![place; constant.text.split('\n').count()];
            pieces.extend(Walk::in_code(&origins).through_text(&constant.text, &place.file).script.pieces);
        } else {
            let name = unit[unit.head(expr)].name().map_or("a value", |it| it.as_str());
            pieces.push(Piece::Spliced(Splice { name: name.into(), place }));
        }
    }
}
