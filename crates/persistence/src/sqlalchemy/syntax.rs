//! Small questions about Python calls.

use throughline_program::{Frame, Program, Resolver, Site, Sym};
use throughline_syntax::{ExprId, ExprKind, Unit};

use crate::code::{name_of, object_of};

/// The last name of what a call calls. Empty for anything else.
pub(super) fn called(unit: &Unit, call: ExprId) -> &'static str {
    let ExprKind::Call { callee, .. } = unit[call].kind else { return "" };
    name_of(unit, callee)
}

/// `a` of `a.b` and of `a.b()`.
pub(super) fn receiver(unit: &Unit, expr: ExprId) -> Option<ExprId> {
    object_of(unit, unit.head(expr))
}

/// `expr.name`, and the call of that if it is one.
pub(super) fn member_after(unit: &Unit, expr: ExprId) -> Option<(&'static str, ExprId)> {
    let parent = unit[expr].parent?;
    let ExprKind::Field { name, .. } = unit[parent].kind else { return None };
    Some((name.as_str(), unit.call_of(parent).unwrap_or(parent)))
}

/// Each member and method that follows `expr` in its chain.
pub(super) fn chain_after(unit: &Unit, expr: ExprId) -> impl Iterator<Item = (&'static str, ExprId)> {
    std::iter::successors(member_after(unit, expr), |(_, link)| member_after(unit, *link))
}

pub(super) fn positional(unit: &Unit, call: ExprId) -> impl Iterator<Item = ExprId> {
    unit.arguments(call).iter().copied().filter(|it| !matches!(unit[*it].kind, ExprKind::Keyword { .. }))
}

/// The names that a call's keywords spell, and the keys of the dictionaries that it is given.
pub(super) fn keys(unit: &Unit, call: ExprId) -> Vec<(&str, ExprId)> {
    let key = |part: ExprId| match unit[part].kind {
        ExprKind::Keyword { name, .. } if unit[part].parent == Some(call) => Some((name.as_str(), part)),
        ExprKind::Pair { key, .. } => Some((unit.string(key)?, key)),
        _ => None,
    };
    let parts = unit.arguments(call).iter().flat_map(|it| match unit[*it].kind {
        ExprKind::Keyword { .. } => vec![*it],
        _ => unit.descendants(*it).collect(),
    });
    parts.filter_map(key).collect()
}

pub(super) fn is_true(unit: &Unit, value: Option<ExprId>) -> bool {
    value.is_some_and(|it| matches!(unit[it].kind, ExprKind::Bool(true)))
}

pub(super) fn text_keyword<'u>(unit: &'u Unit, call: ExprId, name: &str) -> Option<&'u str> {
    unit.string(unit.keyword(call, name)?)
}

/// What a field is given, or what a `declared_attr` returns.
pub(super) fn declared_value(program: &Program, member: Sym) -> Option<Site> {
    let (unit, definition) = (program.unit(member.file), &program[member]);
    let is_declared =
        unit[definition.annotations].iter().filter_map(|it| unit.dotted(*it)).any(|it| it.contains("declared_attr"));
    let value = match definition.kind.is_callable() {
        true => definition.shape().returns.last().copied().filter(|_| is_declared),
        false => definition.value,
    };
    value.map(|it| member.file.site(unit.without_casts(it)))
}

/// The values that the project's function at `call` returns.
pub(super) fn returned_by(resolver: &Resolver, call: Site) -> Vec<Site> {
    let callees = resolver.callees(call, &Frame::of(call.file.module())).frames.into_iter().map(|it| it.function);
    callees.flat_map(|it| resolver.program[it].shape().returns.iter().map(move |value| it.file.site(*value))).collect()
}

/// The text of a string that is wholly known.
pub(super) fn constant(resolver: &Resolver, site: Site) -> Option<String> {
    resolver.constant(site).filter(|it| !it.is_number).map(|it| it.text)
}
