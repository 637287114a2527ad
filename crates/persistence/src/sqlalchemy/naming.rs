//! The names of tables that are computed from those of their classes.

use throughline_program::{Frame, Resolver, Site, Sym};
use throughline_syntax::{ExprKind, Name};

use super::syntax::{called, constant, declared_value, receiver};
use crate::naming::{snake, snake_at_each_capital};
use crate::plurals::plural;

const DEPTH_LIMIT: usize = 8;

/// Flask-SQLAlchemy's rule, and that of most helpers: `HTTPLog2Entry` gives `http_log2_entry`.
pub(super) fn snake_by_words(name: &str) -> String {
    let starts_word = |before: char, precedes_small| before.is_lowercase() || before.is_ascii_digit() || precedes_small;
    snake(name, starts_word).trim_start_matches('_').into()
}

/// The name that one of FastAPI Users' bases gives.
pub(super) fn provided_name(resolver: &Resolver, class: Sym) -> Option<&'static str> {
    let names = [
        ("BaseUserTable", "user"),
        ("BaseOAuthAccountTable", "oauth_account"),
        ("BaseAccessTokenTable", "accesstoken"),
    ];
    let bases = resolver.library_bases(class);
    names.into_iter().find(|(base, _)| bases.iter().any(|it| it.contains(base))).map(|(_, name)| name)
}

/// The value of a `__tablename__` for `class`. Changes of case are recognised, not run.
pub(super) fn computed(resolver: &Resolver, site: Site, class: Name) -> Option<String> {
    evaluate(resolver, site, class, DEPTH_LIMIT)
}

fn evaluate(resolver: &Resolver, site: Site, class: Name, depth: usize) -> Option<String> {
    let (unit, depth) = (resolver.program.unit(site.file), depth.checked_sub(1)?);
    let of = |expr| evaluate(resolver, site.file.site(expr), class, depth);
    match unit[site.expr].kind {
        _ if let Some(text) = constant(resolver, site) => Some(text),
        ExprKind::Field { name, .. } if name == "__name__" => Some(class.to_string()),
        ExprKind::Template(parts) => unit[parts].iter().map(|it| of(*it)).collect(),
        ExprKind::Binary { operator, left, right } if operator == "+" => Some(of(left)? + &of(right)?),
        ExprKind::Name { .. } | ExprKind::Field { .. } => {
            evaluate(resolver, declared_value(resolver.program, resolver.definition(site)?)?, class, depth)
        }
        ExprKind::Call { .. } => {
            let (name, arguments) = (called(unit, site.expr), unit.arguments(site.expr));
            let text = || of(receiver(unit, site.expr)?);
            let subject = || arguments.iter().rev().find_map(|it| of(*it));
            match (name, arguments) {
                ("lower", []) => Some(text()?.to_lowercase()),
                ("upper", []) => Some(text()?.to_uppercase()),
                ("removesuffix", [end]) => Some(text()?.trim_end_matches(&of(*end)?).into()),
                ("replace", [old, new]) => Some(text()?.replacen(&of(*old)?, &of(*new)?, 1)),
                ("strip" | "lstrip", [ends]) => Some(text()?.trim_start_matches(&of(*ends)?).into()),
                ("tableize", _) => Some(plural(&snake_by_words(&subject()?))),
                ("plural" | "pluralize", _) => Some(plural(&subject()?)),
                ("sub" | "join", _) => Some(snake_as_in(resolver, site)?(&class)),
                _ => Some(snake_as_in(resolver, site)?(&subject()?)),
            }
        }
        _ => None,
    }
}

/// The kind of snake case that a call makes, going by its name and by the patterns in its code.
fn snake_as_in(resolver: &Resolver, call: Site) -> Option<fn(&str) -> String> {
    let program = resolver.program;
    let owner = call.file.sym(program[call].owner);
    let callees = resolver.callees(call, &Frame::of(owner)).frames.into_iter().map(|it| it.function);
    let around = program.unit(call.file).function_around(owner.def).map(|it| call.file.sym(it));
    let code = Vec::from_iter(callees.chain(around).flat_map(|it| resolver.body(it)));
    let compiled = code.iter().filter_map(|it| declared_value(program, resolver.definition(*it)?));
    let compiled =
        compiled.flat_map(|it| program.unit(it.file).descendants(it.expr).map(move |part| it.file.site(part)));
    let words = code
        .iter()
        .copied()
        .chain(compiled)
        .filter_map(|it| program.unit(it.file).string(it.expr).or(program[it].name().map(|name| name.as_str())));
    let words = Vec::from_iter(words);
    let has = |parts: &[&str]| words.iter().any(|word| parts.iter().any(|part| word.contains(part)));
    match has(&["[A-Z]", "isupper"]) {
        true if !has(&["[a-z", "islower"]) => Some(snake_at_each_capital),
        true => Some(snake_by_words),
        false => has(&["snake", "underscore", "decamelize"]).then_some(snake_by_words),
    }
}
