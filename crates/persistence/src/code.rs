//! Small questions about how code is written, which several libraries ask.

use foldhash::HashSet;
use throughline_core::files::is_test_file;
use throughline_program::{Program, Site, Sym};
use throughline_syntax::{ExprId, ExprKind, Flags, Unit};

/// Empty for what is no name and no member.
pub(crate) fn name_of(unit: &Unit, expr: ExprId) -> &'static str {
    unit[expr].name().map_or("", |name| name.as_str())
}

/// The last name of what is called or constructed, or of `expr` itself.
pub(crate) fn called_name(unit: &Unit, expr: ExprId) -> &'static str {
    match unit[expr].kind {
        ExprKind::Call { callee: head, .. } | ExprKind::New { class: head, .. } => name_of(unit, unit.head(head)),
        _ => name_of(unit, unit.head(expr)),
    }
}

/// `a` of `a.b` and of `a::b`.
pub(crate) fn object_of(unit: &Unit, member: ExprId) -> Option<ExprId> {
    match unit[member].kind {
        ExprKind::Field { object, .. } | ExprKind::MethodRef { object, .. } => Some(object),
        _ => None,
    }
}

/// `this`, `self`, or a Go method's receiver.
pub(crate) fn is_own_object(unit: &Unit, object: ExprId) -> bool {
    match unit[object].kind {
        ExprKind::Name { binding: Some(def), .. } => unit[def].is(Flags::RECEIVER),
        kind => matches!(kind, ExprKind::This),
    }
}

/// An argument that may be given by its position or by its name.
pub(crate) fn argument(unit: &Unit, call: ExprId, position: usize, name: &str) -> Option<ExprId> {
    let is_positional = |it: &ExprId| !matches!(unit[*it].kind, ExprKind::Keyword { .. } | ExprKind::Spread(_));
    unit.keyword(call, name).or(unit.arguments(call).get(position).copied().filter(is_positional))
}

/// Each call of something with this name, tests aside.
pub(crate) fn calls_named(program: &Program, name: &str) -> impl Iterator<Item = Site> {
    let own = program.mentions(name.into()).filter(|it| !is_test_file(&program[it.file].path));
    own.filter_map(|it| Some(it.file.site(program.unit(it.file).call_of(it.expr)?)))
}

/// The qualified name of the function or the constant that `site` is in.
pub(crate) fn name_around(program: &Program, site: Site) -> Option<String> {
    let unit = program.unit(site.file);
    unit.symbol_around(unit[site.expr].owner).map(|def| unit.qualified_name(def))
}

/// What each of `classes` declares, in turn.
pub(crate) fn members(program: &Program, classes: impl IntoIterator<Item = Sym>) -> impl Iterator<Item = Sym> {
    let own =
        |class: Sym| program.unit(class.file).members(class.def).into_iter().map(move |(_, it)| class.file.sym(it));
    classes.into_iter().flat_map(own)
}

/// Of each name the first, which hides the others.
pub(crate) fn unhidden(program: &Program, members: impl Iterator<Item = Sym>) -> Vec<Sym> {
    let mut names = HashSet::default();
    members.filter(|it| names.insert(program[*it].name)).collect()
}
