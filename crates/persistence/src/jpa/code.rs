//! The shapes of Java code that several parts of this module look for.

use throughline_program::{Frame, Resolver, Site, Sym};
use throughline_syntax::{DefId, DefKind, ExprId, ExprKind, Flags, Unit};

use crate::SqlText;
use crate::code::object_of;
use crate::naming::property_of_accessor;
use crate::strings::texts_of;

/// A call of a method, or a reference to one.
#[derive(Clone, Copy)]
pub(super) struct Call<'p> {
    pub site: Site,
    pub name: &'static str,
    /// What names the method.
    pub head: Site,
    /// None for an unwritten `this`.
    pub receiver: Option<Site>,
    arguments: &'p [ExprId],
}

impl<'p> Call<'p> {
    pub fn at(resolver: &Resolver<'p>, site: Site) -> Option<Self> {
        let unit = resolver.program.unit(site.file);
        let head = match unit[site.expr].kind {
            ExprKind::Call { callee, .. } => callee,
            ExprKind::MethodRef { .. } => site.expr,
            _ => return None,
        };
        let receiver = object_of(unit, head).map(|it| site.file.site(it));
        let (name, arguments) = (unit[head].name()?.as_str(), unit.arguments(site.expr));
        Some(Self { site, name, head: site.file.site(head), receiver, arguments })
    }

    /// The call that is made on the value of `site`.
    pub fn on(resolver: &Resolver<'p>, site: Site) -> Option<Self> {
        let unit = resolver.program.unit(site.file);
        let member = unit[site.expr].parent.filter(|it| matches!(unit[*it].kind, ExprKind::Field { .. }))?;
        Self::at(resolver, site.file.site(unit.call_of(member)?))
    }

    /// The call that has `site` as an argument.
    pub fn taking(resolver: &Resolver<'p>, site: Site) -> Option<Self> {
        let call = Self::at(resolver, site.file.site(resolver.program[site].parent?))?;
        call.arguments.contains(&site.expr).then_some(call)
    }

    pub fn arguments(self) -> impl Iterator<Item = Site> {
        self.arguments.iter().map(move |it| self.site.file.site(*it))
    }

    pub fn argument(self, at: usize) -> Option<Site> {
        self.arguments().nth(at)
    }

    pub fn is_reference(self) -> bool {
        self.head == self.site
    }
}

/// The run of the function that `site` is written in, with nothing known of its caller.
pub(super) fn frame_around(resolver: &Resolver, site: Site) -> Frame {
    let (unit, owner) = (resolver.program.unit(site.file), resolver.program[site].owner);
    let is_method = |def: &DefId| matches!(unit[*def].kind, DefKind::Method | DefKind::Constructor);
    Frame::of(site.file.sym(unit.ancestors(owner).find(is_method).unwrap_or(owner)))
}

/// The text of an annotation's argument.
pub(super) fn text_at(resolver: &Resolver, site: Site) -> SqlText {
    texts_of(site, resolver, &frame_around(resolver, site)).swap_remove(0)
}

/// The local variable or the parameter that `site` names.
pub(super) fn local(resolver: &Resolver, site: Site) -> Option<Sym> {
    let unit = resolver.program.unit(site.file);
    let ExprKind::Name { binding: Some(def), .. } = unit[site.expr].kind else { return None };
    (unit[def].is(Flags::LOCAL) || unit[def].kind == DefKind::Parameter).then_some(site.file.sym(def))
}

/// All that a variable is ever given.
pub(super) fn values(unit: &Unit, variable: Sym) -> impl Iterator<Item = Site> {
    let assigned = unit.assignments_to(variable.def).iter().map(|it| it.value);
    unit[variable.def].value.into_iter().chain(assigned).map(move |it| variable.file.site(it))
}

/// The field that `method` only hands out.
pub(super) fn field_of_getter(resolver: &Resolver, method: Sym) -> Option<Sym> {
    let (unit, definition) = (resolver.program.unit(method.file), &resolver.program[method]);
    if definition.kind != DefKind::Method || !definition.shape().parameters.is_empty() {
        return None;
    }
    let named = || {
        let name = property_of_accessor(&definition.name).map_or(definition.name, |it| it.as_str().into());
        unit.members_named(definition.parent, name).find(|it| unit[*it].kind == DefKind::Field)
    };
    let returned = || {
        let field = resolver.definition(method.file.site(*definition.shape().returns.last()?))?;
        (resolver.program[field].kind == DefKind::Field).then_some(field)
    };
    definition.shape().stands_for.or_else(named).map(|it| method.file.sym(it)).or_else(returned)
}

/// The project's classes among the type arguments that `class` gives its bases, in one run of its code.
pub(super) fn base_arguments(resolver: &Resolver, class: Sym, frame: &Frame) -> Vec<Sym> {
    let unit = resolver.program.unit(class.file);
    let arguments =
        unit[class.def].shape().supertypes.iter().flat_map(|it| unit[*it].kind.children(unit).skip(1).take(1));
    arguments.flat_map(|it| resolver.classes_of_type(class.file.site(it), frame)).collect()
}
