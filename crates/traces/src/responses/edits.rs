//! What an endpoint's code does to fields before it answers.

use throughline_persistence::naming::{letters, property_of_accessor};
use throughline_program::{Resolver, Site, Sym};
use throughline_syntax::{ExprId, ExprKind, Name, Role};

/// Those of one function.
pub(super) struct Edits {
    /// By the [`letters`] of their names.
    pub cleared: Vec<String>,
    pub filled: Vec<Name>,
}

impl Edits {
    pub fn of(resolver: &Resolver, function: Sym) -> Self {
        Self {
            cleared: resolver.body(function).filter_map(|it| Some(letters(&cleared(resolver, it)?))).collect(),
            filled: resolver.body(function).filter_map(|it| filled(resolver, it)).collect(),
        }
    }
}

/// The field that an expression gives a value.
fn filled(resolver: &Resolver, site: Site) -> Option<Name> {
    let unit = resolver.program.unit(site.file);
    match unit[site.expr].kind {
        ExprKind::Field { name, .. } if unit[site.expr].role == Role::Write => Some(name),
        ExprKind::Keyword { name, .. } => Some(name),
        ExprKind::Member(key) => Some(unit[key].name),
        _ => None,
    }
}

/// The field that an expression empties or leaves out, as `setPassword(null)` and `omit(user, ['password'])` do.
fn cleared(resolver: &Resolver, site: Site) -> Option<String> {
    let unit = resolver.program.unit(site.file);
    let is_blank = |value: ExprId| {
        matches!(unit[value].kind, ExprKind::Null)
            || unit[value].name().is_some_and(|it| it == "undefined" || it == "EMPTY")
            || unit.string(value).is_some_and(|it| it.trim_matches('*').is_empty())
    };
    let key = |expr: ExprId| match unit[expr].kind {
        ExprKind::Index { index, .. } => unit.string(index).map(str::to_owned),
        _ => unit[expr].name().map(|name| name.to_string()),
    };
    match unit[site.expr].kind {
        ExprKind::Call { callee, .. } => match (unit[callee].name()?, unit.arguments(site.expr)) {
            (setter, [value]) if is_blank(*value) => property_of_accessor(&setter),
            (remover, [key, ..]) if matches!(remover.as_str(), "pop" | "remove") => {
                unit.string(*key).map(str::to_owned)
            }
            _ => None,
        },
        ExprKind::Assign { target, value } if is_blank(value) => key(target),
        ExprKind::Unary { operator, operand } if operator == "delete" || operator == "del" => key(operand),
        ExprKind::Member(def) if unit[def].value.is_some_and(is_blank) => Some(unit[def].name.to_string()),
        // Taken out by destructuring, as in `const { password, ...rest } = user`.
        ExprKind::Field { object, name } if unit[object].name().is_some_and(|it| it.is_empty()) => {
            let is_input = unit[object].role != Role::Value || is_from_request(resolver, site.file.site(object));
            (!is_input).then(|| name.to_string())
        }
        ExprKind::Str(text) => {
            let mut around = std::iter::successors(unit[site.expr].parent, |it| unit[*it].parent).take(3);
            let leaves_out = |expr: ExprId| {
                let taker = if let ExprKind::Keyword { name, .. } = unit[expr].kind {
                    Some(name)
                } else {
                    unit[unit.head(expr)].name()
                };
                taker.is_some_and(|it| {
                    ["omit", "exclude", "without", "ignore"].iter().any(|word| it.to_lowercase().contains(word))
                })
            };
            around.any(leaves_out).then(|| unit[text].to_owned())
        }
        _ => None,
    }
}

/// Whether a value that is taken apart is a request's body or a parameter, and so no row.
fn is_from_request(resolver: &Resolver, whole: Site) -> bool {
    let unit = resolver.program.unit(whole.file);
    let ExprKind::Name { binding: Some(def), .. } = unit[whole.expr].kind else { return false };
    unit[def]
        .value
        .and_then(|value| unit.dotted(value))
        .is_some_and(|it| it.contains("body") || it.to_lowercase().ends_with("dto"))
}
