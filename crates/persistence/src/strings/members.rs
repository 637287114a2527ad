//! The text of a constant or a field, which each subclass may set for itself.

use throughline_program::{Frame, Nature, Resolver, Site, Sym};
use throughline_syntax::{DefKind, ExprId, ExprKind, Family, Flags};

use super::evaluation::{Evaluation, argument_for};
use super::pieces::{Piece, Pieces};
use crate::Place;
use crate::code::{is_own_object, members};

impl Evaluation<'_> {
    /// A constant, a field or a computed property.
    pub fn member(&mut self, site: Site, frame: &Frame) -> Option<Pieces> {
        let program = self.resolver.program;
        let member = self.choose(self.resolver.definitions_in(site, frame))?;
        // As in `this.conditions += "…"`, where each addition is a way of its own.
        if self.open.contains(&member) {
            return Some(vec![Piece::Text(" ".into(), Place::of_site(program, site))]);
        }
        let definition = &program[member];
        if definition.kind.is_callable() {
            return self.returned(site, frame).filter(|_| definition.is(Flags::GETTER));
        }
        if definition.kind == DefKind::Parameter || self.is_only_a_default(member, site, frame) {
            return None;
        }
        let mut values = values_of(self.resolver, member);
        let class = self.resolver.receiver_in(frame).filter(|_| !frame.is_general());
        if let Some(own) = class.and_then(|class| self.set_by(class, member)) {
            values = vec![own];
        }
        values.retain(|it| !matches!(program[*it].kind, ExprKind::Null));
        let Some(value) = self.choose(values) else {
            let property = self.resolver.constant_of(member)?;
            return Some(vec![Piece::Text(property.text, Place::of_sym(program, member))]);
        };
        self.open.push(member);
        let text = self.text(self.given_to_base(value, class).unwrap_or(value), frame);
        self.open.pop();
        Some(text)
    }

    /// Whether `member` is read from an object that its maker may have given another value.
    fn is_only_a_default(&self, member: Sym, site: Site, frame: &Frame) -> bool {
        let program = self.resolver.program;
        let ExprKind::Field { object, name } = program[site].kind else { return false };
        let is_fixed = program[member].is(Flags::FINAL | Flags::STATIC) || !name.contains(char::is_lowercase);
        let is_instance = |it: &Nature| matches!(it, Nature::Instance(_));
        !is_fixed
            && !is_own_object(program.unit(site.file), object)
            && self.resolver.natures_in(site.file.site(object), frame).iter().any(is_instance)
    }

    /// What the constructor of a subclass assigns to an inherited field.
    fn set_by(&self, class: Sym, field: Sym) -> Option<Site> {
        let program = self.resolver.program;
        let assigned = |site: Site| match program[site].kind {
            ExprKind::Assign { target, value } if self.resolver.definition(site.file.site(target)) == Some(field) => {
                Some(site.file.site(value))
            }
            _ => None,
        };
        self.construction(class, program.parent(field)).into_iter().find_map(assigned)
    }

    /// The argument of `super(…)` that a constructor's parameter stands for.
    fn given_to_base(&self, value: Site, class: Option<Sym>) -> Option<Site> {
        let program = self.resolver.program;
        let parameter = self.resolver.definition(value).filter(|it| program[*it].kind == DefKind::Parameter)?;
        let constructor = program.parent(parameter);
        let runs_it = |site: &Site| {
            let frame = Frame::of(site.file.sym(program[*site].owner));
            self.resolver.callees(*site, &frame).frames.iter().any(|it| it.function == constructor)
        };
        let call = self.construction(class?, program.parent(constructor)).into_iter().find(runs_it)?;
        argument_for(self.resolver, call, parameter)
    }

    /// The code of the constructors from `class` up to `base`, without that one's.
    fn construction(&self, class: Sym, base: Sym) -> Vec<Site> {
        let program = self.resolver.program;
        let below = self.resolver.lineage(class).into_iter().take_while(|it| *it != base);
        members(program, below)
            .filter(|it| program[*it].kind == DefKind::Constructor)
            .flat_map(|it| self.resolver.body(it))
            .collect()
    }
}

/// All that a variable or a field is given in its own file.
pub(super) fn values_of(resolver: &Resolver, holder: Sym) -> Vec<Site> {
    let (file, unit) = (holder.file, resolver.program.unit(holder.file));
    let definition = &unit[holder.def];
    if let Some(value) =
        definition.value.filter(|_| definition.is(Flags::FINAL) || definition.kind == DefKind::Constant)
        && unit.language.family != Family::Python
    {
        return vec![file.site(value)];
    }
    let is_it = |target: ExprId| {
        unit[target].name() == Some(unit[holder.def].name) && resolver.definition(file.site(target)) == Some(holder)
    };
    let assigned = unit.exprs().filter_map(|(_, it)| match it.kind {
        ExprKind::Assign { target, value } if is_it(target) => Some(value),
        _ => None,
    });
    unit[holder.def].value.into_iter().chain(assigned).map(|it| file.site(it)).collect()
}
