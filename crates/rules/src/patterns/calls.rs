//! A file's calls under their full names, whatever the file imports them as. It needs the IR alone.

use throughline_syntax::{DefId, DefKind, ExprId, ExprKind, Family, Name, Unit};

use super::purpose::Purpose;

/// How far names are followed. It ends cycles such as `a = a.next`.
const REACH: u8 = 16;
/// How many expressions are looked at to tell that an argument is constant.
const CONSTANT_STEPS: usize = 200;

/// The calls that a pattern is after.
pub(super) struct Wanted {
    /// Such as `hashlib.md5`. `java.util.Random().next*` is a method of what a call gives, and `*` is any text.
    pub names: Vec<String>,
    /// Whether a call whose first argument is constant is harmless.
    pub unless_constant: bool,
    pub purpose: Purpose,
}

pub(super) struct Call {
    pub expr: ExprId,
    /// The last name of the callee as it is written, and its line.
    pub name: Name,
    pub line: usize,
    full: FullName,
}

#[derive(Clone)]
struct FullName {
    text: String,
    /// Whether it starts with a name that the file does not declare: a built-in, or one that a snippet does not import.
    is_open: bool,
}

pub(super) fn all(unit: &Unit) -> Vec<Call> {
    let call = |expr: ExprId| {
        let (ExprKind::Call { callee, .. } | ExprKind::New { class: callee, .. }) = unit[expr].kind else {
            return None;
        };
        let callee = if matches!(unit[callee].kind, ExprKind::Generic { .. }) { unit.head(callee) } else { callee };
        let (name, line) = (unit[callee].name()?, unit[callee].line as usize);
        Some(Call { expr, name, line, full: full_name(unit, callee, REACH)? })
    };
    unit.exprs().filter_map(|(expr, _)| call(expr)).collect()
}

impl Wanted {
    pub fn holds(&self, call: &Call, unit: &Unit) -> bool {
        let is_harmless = || unit.arguments(call.expr).first().is_none_or(|first| is_constant(unit, *first));
        self.names.iter().any(|wanted| call.full.can_be(wanted, unit)) && !(self.unless_constant && is_harmless())
    }
}

impl FullName {
    fn can_be(&self, wanted: &str, unit: &Unit) -> bool {
        let fits = |wanted: &str| match wanted.split_once('*') {
            Some((start, end)) => self.text.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
            None => self.text == wanted,
        };
        if !self.is_open {
            return fits(wanted);
        }
        // A bare `md5(…)` may be anyone's, unless `hashlib` is imported whole. `Cipher.getInstance` is clear enough.
        let is_telling = self.text.contains('.') || self.text.starts_with(char::is_uppercase);
        let is_imported = |module: &str| {
            unit.wildcards.iter().any(|it| matches!(unit[*it].kind, ExprKind::Module(path) if &unit[path] == module))
        };
        // Without its package, `New*` is any constructor.
        let is_vague = |rest: &str| !rest.contains('.') && (rest.contains('*') || unit.language.family == Family::Go);
        let fits_after = |at: usize| {
            let (module, rest) = (&wanted[..at], &wanted[at + 1..]);
            rest.as_bytes().first() == self.text.as_bytes().first()
                && fits(rest)
                && (is_telling && !is_vague(rest) || is_imported(module))
        };
        fits(wanted) || wanted.bytes().enumerate().any(|(at, byte)| b"./".contains(&byte) && fits_after(at))
    }

    fn followed_by(mut self, parts: &[&str]) -> Self {
        self.text.extend(parts.iter().copied());
        self
    }
}

/// None for what the file itself defines. A member of an unknown value is `?.name`.
fn full_name(unit: &Unit, expr: ExprId, reach: u8) -> Option<FullName> {
    let reach = reach.checked_sub(1)?;
    match unit[expr].kind {
        ExprKind::Module(path) => Some(FullName { text: module_name(&unit[path]).into(), is_open: false }),
        ExprKind::Name { name, binding } => match binding.or_else(|| member(unit, expr, name)) {
            Some(def) => held_by(unit, def, reach),
            None => Some(FullName { text: name.to_string(), is_open: true }),
        },
        ExprKind::Field { object, name } => {
            let own = is_this(unit, object).then(|| held_by(unit, member(unit, expr, name)?, reach)).flatten();
            let unknown = || FullName { text: "?".into(), is_open: false };
            // A default import stands for its module.
            let parts = if name == "default" { &[][..] } else { &[".", name.as_str()] };
            own.or_else(|| Some(full_name(unit, object, reach).unwrap_or_else(unknown).followed_by(parts)))
        }
        ExprKind::Call { callee, .. } | ExprKind::New { class: callee, .. } => {
            Some(full_name(unit, callee, reach)?.followed_by(&["()"]))
        }
        ExprKind::Cast { value, .. } | ExprKind::Await(value) | ExprKind::Generic { base: value, .. } => {
            full_name(unit, value, reach)
        }
        _ => None,
    }
}

/// Without Node's scheme or Go's major version.
fn module_name(path: &str) -> &str {
    let versioned = path.rsplit_once("/v").filter(|(_, version)| version.parse::<u8>().is_ok());
    versioned.map_or(path, |(name, _)| name).trim_start_matches("node:")
}

/// What an import names, or the one thing that a variable is ever given.
fn held_by(unit: &Unit, def: DefId, reach: u8) -> Option<FullName> {
    let kind = unit[def].kind;
    if kind != DefKind::Import && (!kind.is_variable() || kind == DefKind::Parameter) {
        return None;
    }
    let values: Vec<_> =
        values_of(unit, def).filter(|value| !matches!(unit[*value].kind, ExprKind::Null)).take(4).collect();
    // Sharing the reach keeps the work linear.
    let reach = reach.checked_div(values.len() as u8).filter(|_| values.len() < 4)?;
    let first = full_name(unit, values[0], reach)?;
    values[1..]
        .iter()
        .all(|other| full_name(unit, *other, reach).is_some_and(|it| it.text == first.text))
        .then_some(first)
}

fn values_of(unit: &Unit, def: DefId) -> impl Iterator<Item = ExprId> {
    unit[def].value.into_iter().chain(unit.assignments_to(def).iter().map(|assignment| assignment.value))
}

fn is_this(unit: &Unit, expr: ExprId) -> bool {
    matches!(unit[expr].kind, ExprKind::This) || unit[expr].name().is_some_and(|name| name == "self")
}

/// What `name` means in the classes around `expr`, where no scope of the file binds it.
fn member(unit: &Unit, expr: ExprId, name: Name) -> Option<DefId> {
    let is_java = unit.language.family == Family::Java;
    let is_bare = matches!(unit[expr].kind, ExprKind::Name { .. });
    let holds_it =
        |def: &DefId| if *def == DefId::MODULE { is_bare } else { unit[*def].kind.is_class() && (is_java || !is_bare) };
    unit.ancestors(unit[expr].owner).filter(holds_it).find_map(|holder| unit.members_named(holder, name).next())
}

/// A literal, what is built from literals, or a variable that is given nothing else.
fn is_constant(unit: &Unit, expr: ExprId) -> bool {
    use ExprKind::*;
    let mut parts = vec![expr];
    for next in 0..CONSTANT_STEPS {
        let Some(&part) = parts.get(next) else { return true };
        let room = CONSTANT_STEPS.saturating_sub(parts.len());
        match unit[part].kind {
            Null | Bool(_) | Number(_) | Char(_) | Str(_) | Regex(_) => {}
            Conditional { then, otherwise, .. } => parts.extend([then, otherwise]),
            kind @ (Template(_) | Binary { .. } | List(_) | Tuple(_) | Keyword { .. }) => {
                parts.extend(kind.children(unit).take(room))
            }
            Name { name, binding } => {
                let variable =
                    binding.or_else(|| member(unit, part, name)).filter(|def| unit[*def].kind != DefKind::Parameter);
                let values = Vec::from_iter(variable.into_iter().flat_map(|def| values_of(unit, def)).take(room));
                // A list can be added to without an assignment.
                if values.is_empty() || values.iter().any(|value| matches!(unit[*value].kind, List(_))) {
                    return false;
                }
                parts.extend(values);
            }
            _ => return false,
        }
    }
    false
}
