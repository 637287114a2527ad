//! What a call's result is for, going by the names that it meets. A guessable number is a flaw in a token, and none in
//! a delay.

use std::collections::{BTreeMap, BTreeSet};

use throughline_core::secrets::name_words;
use throughline_syntax::{DefId, DefKind, ExprId, ExprKind, Flags, Unit};

/// Through how many variables a result is followed.
const HOPS: usize = 3;
/// How many expressions are read after a call's statement, and in its statements.
const NEARBY: usize = 2000;

/// Each phrase is in lower case, with a space on both sides.
pub(super) struct Purpose {
    used_for: Vec<String>,
    not_used_for: Vec<String>,
}

impl Purpose {
    /// Each list is of names with spaces between, such as `token reset_code`.
    pub fn new(used_for: Option<&str>, not_used_for: Option<&str>) -> Self {
        let phrases = |list: Option<&str>| list.unwrap_or_default().split_whitespace().map(phrase).collect();
        Self { used_for: phrases(used_for), not_used_for: phrases(not_used_for) }
    }

    pub fn is_met(&self, unit: &Unit, call: ExprId) -> bool {
        if self.used_for.is_empty() && self.not_used_for.is_empty() {
            return true;
        }
        let names = cache_busting_names(unit, call).unwrap_or_else(|| names_met(unit, call));
        let names: String = names.into_iter().map(phrase).collect();
        let has_any = |phrases: &[String]| phrases.iter().any(|phrase| names.contains(phrase));
        (self.used_for.is_empty() || has_any(&self.used_for)) && !has_any(&self.not_used_for)
    }
}

fn phrase(name: &str) -> String {
    format!(" {} ", name_words(name).join(" "))
}

/// Where a bare call's result only ends up as a parameter of a URL, as in `"/captcha?t=" + Math.random()`, the names of
/// those parameters. It mostly keeps a cache from answering, whatever the URL is for.
fn cache_busting_names(unit: &Unit, call: ExprId) -> Option<BTreeSet<&str>> {
    if !unit.arguments(call).is_empty() {
        return None;
    }
    let variable = unit[call].owner;
    if unit[variable].value != Some(call) {
        return Some([parameter_filled_by(unit, call)?].into());
    }
    let later = unit.exprs().skip(call.index()).take(NEARBY);
    let uses = later.filter(|(_, it)| matches!(it.kind, ExprKind::Name { binding, .. } if binding == Some(variable)));
    let names = uses.map(|(used, _)| parameter_filled_by(unit, used)).collect::<Option<BTreeSet<_>>>();
    names.filter(|names| !names.is_empty()).map(|mut names| {
        names.insert(unit[variable].name.as_str());
        names
    })
}

/// The name in the `?name=` or `&name=` that `value` is appended to. Empty after a bare `?`.
fn parameter_filled_by(unit: &Unit, value: ExprId) -> Option<&str> {
    let pieces = |expr: ExprId| match unit[expr].kind {
        ExprKind::Template(parts) => unit[parts].to_vec(),
        ExprKind::Binary { operator, left, right } if operator == "+" => vec![left, right],
        _ => Vec::new(),
    };
    let before = pieces(unit[value].parent?).into_iter().take_while(|piece| *piece != value).last()?;
    let text = unit.string(std::iter::successors(Some(before), |whole| pieces(*whole).pop()).last()?)?;
    let last = &text[text.rfind(['?', '&'])? + 1..];
    last.strip_suffix('=').or(last.is_empty().then_some(last))
}

/// The names and short strings in the call's statement and in the later ones that use what it fills, and the name of
/// their function.
fn names_met(unit: &Unit, call: ExprId) -> BTreeSet<&str> {
    let function = unit.function_around(unit[call].owner);
    let first = statement_of(unit, call);
    // The statements that use each variable. Numbers rise in the order of evaluation.
    let mut uses: BTreeMap<DefId, Vec<ExprId>> = BTreeMap::new();
    let is_near = |line: u32| function.is_some_and(|function| line <= unit[function].end_line);
    for (id, expr) in unit.exprs().skip(first.index() + 1).take_while(|(_, expr)| is_near(expr.line)).take(NEARBY) {
        if let ExprKind::Name { binding: Some(variable), .. } = expr.kind {
            uses.entry(variable).or_default().push(statement_of(unit, id));
        }
    }
    let mut statements = BTreeSet::from([first]);
    for _ in 0..HOPS {
        let filled = statements.iter().flat_map(|statement| filled_by(unit, *statement, *statement == first));
        let later: Vec<_> = filled.filter_map(|variable| uses.remove(&variable)).flatten().collect();
        statements.extend(later);
    }
    let owners = statements.iter().map(|statement| unit[*statement].owner).filter(|def| unit[*def].kind.is_variable());
    let owners = owners.chain(unit.symbol_around(unit[call].owner)).map(|def| unit[def].name.as_str());
    let parts = statements.iter().flat_map(|statement| unit.descendants(*statement)).take(NEARBY);
    let written = parts.filter_map(|part| match unit[part].kind {
        ExprKind::Keyword { name, .. } => Some(name.as_str()),
        _ => unit[part].name().map(|name| name.as_str()).or(unit.string(part).filter(|text| !text.contains(' '))),
    });
    owners.chain(written).collect()
}

fn statement_of(unit: &Unit, expr: ExprId) -> ExprId {
    std::iter::successors(Some(expr), |expr| unit[*expr].parent).take(64).last().unwrap_or(expr)
}

/// The variable that a statement declares or assigns. The call's own statement may fill any local that it names, as
/// `random.nextBytes(salt)` and `code.append(…)` do.
fn filled_by(unit: &Unit, statement: ExprId, is_first: bool) -> Vec<DefId> {
    let owner = unit[statement].owner;
    let holder = match unit[statement].kind {
        ExprKind::Assign { target, .. } => target,
        _ if unit[owner].kind.is_variable() => return vec![owner],
        _ if is_first => statement,
        _ => return Vec::new(),
    };
    let local = |part: ExprId| match unit[part].kind {
        ExprKind::Name { binding, .. } => {
            binding.filter(|def| unit[*def].is(Flags::LOCAL) && unit[*def].kind != DefKind::Import)
        }
        _ => None,
    };
    unit.descendants(holder).take(NEARBY).filter_map(local).collect()
}
