//! Where an expression takes its value from: variables, attributes, the items of literals, and what functions return.

use throughline_core::text::listed;
use throughline_program::{Frame, Site, Sym};
use throughline_syntax::{DefKind, ExprId, ExprKind, Flags, Name};

use super::{At, Kind, Object, Thing};
use crate::django::computed::computed;
use crate::django::written::value_of;
use crate::django::{Django, Fact};

/// How many expressions are looked at on the way to the ends of one.
const STEP_LIMIT: usize = 200;

/// What is done to a list, a dictionary or a `Q` that a variable holds.
pub enum Change {
    /// With its key and its value.
    Entry(At, At),
    Item(At),
    /// A call of `update`.
    Merge(At),
}

impl Django<'_> {
    /// One step back. Empty for an expression that makes its own value.
    pub(in crate::django) fn origins(&self, at: &At) -> Vec<At> {
        let (file, unit) = (at.site.file, self.program.unit(at.site.file));
        let each = |exprs: &[ExprId]| Vec::from_iter(exprs.iter().map(|it| at.to(*it)));
        match unit[at.site.expr].kind {
            ExprKind::Name { binding: Some(def), .. } if unit[def].kind.is_variable() => {
                self.given_to(file.sym(def), at)
            }
            ExprKind::Name { .. } => self.global(at),
            ExprKind::Field { object, name } => {
                let (owners, facts) = (self.things(&at.to(object)), self.facts_of(&at.frame));
                let held = Vec::from_iter(owners.iter().flat_map(|it| self.attribute(*it, name, &facts)));
                if owners.is_empty() { self.global(at) } else { held }
            }
            ExprKind::Keyword { value, .. }
            | ExprKind::Assign { value, .. }
            | ExprKind::Cast { value, .. }
            | ExprKind::Await(value) => each(&[value]),
            ExprKind::Conditional { condition, then, otherwise } => match self.truth(&at.to(condition)) {
                Some(holds) => each(&[if holds { then } else { otherwise }]),
                None => each(&[then, otherwise]),
            },
            ExprKind::Binary { operator, left, right } if operator == "||" => each(&[left, right]),
            ExprKind::Binary { operator, right, .. } if operator == "&&" => each(&[right]),
            ExprKind::Index { object, index } => self.items(&at.to(object), Some(&at.to(index))),
            ExprKind::Element(whole) => self.items(&at.to(whole), None),
            ExprKind::Part { whole, index } => {
                let part = |it: At| match self.program[it.site].kind {
                    ExprKind::Tuple(parts) => Some(it.to(*self.program.unit(it.site.file)[parts].get(index as usize)?)),
                    _ => None,
                };
                self.near_ends(&at.to(whole)).into_iter().filter_map(part).collect()
            }
            ExprKind::Call { callee, args, .. } => match (unit[callee].kind, &unit[args]) {
                (ExprKind::Field { object, name }, [key, rest @ ..])
                    if name == "get" && self.things(&at.to(object)).is_empty() =>
                {
                    let found = self.items(&at.to(object), Some(&at.to(*key)));
                    let is_sure = !found.is_empty() && self.fact(&at.to(*key)).is_some();
                    found.into_iter().chain(each(if is_sure { &[] } else { rest })).collect()
                }
                (ExprKind::Name { name, .. }, [holder, key, default @ ..]) if name == "getattr" => {
                    let known = |site| Some(self.fact(&at.with(site))?.first()?.to_string());
                    let Some(name) = computed(self.resolver, file.site(*key), &known) else { return Vec::new() };
                    let (holders, facts) = (self.things(&at.to(*holder)), self.facts_of(&at.frame));
                    let held =
                        Vec::from_iter(holders.iter().flat_map(|it| self.attribute(*it, Name::from(&name), &facts)));
                    let is_view = matches!(holders[..], [Thing::Object(Object { kind: Kind::View(Some(_)), .. })]);
                    if held.is_empty() && is_view { each(default) } else { held }
                }
                _ => self.called(at).iter().flat_map(|it| self.returns(it)).collect(),
            },
            _ => Vec::new(),
        }
    }

    /// The expressions that make the values which `at` may have.
    pub(in crate::django) fn ends(&self, at: &At) -> Vec<At> {
        let (mut pending, mut seen, mut ends) = (vec![at.clone()], Vec::new(), Vec::new());
        while let Some(next) = pending.pop().filter(|_| seen.len() < STEP_LIMIT) {
            if !seen.contains(&next) {
                let origins = self.origins(&next);
                ends.extend(origins.is_empty().then(|| next.clone()));
                pending.extend(origins.into_iter().rev());
                seen.push(next);
            }
        }
        ends
    }

    /// As [`Self::ends`], for a question that [`Self::origins`] itself asks.
    fn near_ends(&self, at: &At) -> Vec<At> {
        self.remembered(&self.memory.ends, at, || self.ends(at))
    }

    /// The items of the lists that `whole` may be, or the values of the dictionaries.
    fn items(&self, whole: &At, key: Option<&At>) -> Vec<At> {
        let wanted = key.and_then(|it| self.fact(it));
        let mut items = Vec::new();
        let mut pending = self.near_ends(whole);
        for _ in 0..STEP_LIMIT {
            let Some(literal) = pending.pop() else { break };
            let unit = self.program.unit(literal.site.file);
            match unit[literal.site.expr].kind {
                ExprKind::Binary { left, right, .. } => {
                    pending.extend([left, right].into_iter().flat_map(|it| self.near_ends(&literal.to(it))));
                }
                ExprKind::Call { callee, args, .. }
                    if unit[callee].name().is_some_and(|it| listed(&it, "list set tuple")) =>
                {
                    pending.extend(unit[args].iter().flat_map(|it| self.near_ends(&literal.to(*it))));
                }
                ExprKind::List(all) | ExprKind::Tuple(all) => items.extend(unit[all].iter().map(|it| literal.to(*it))),
                ExprKind::Map { entries, .. } if key.is_some() => {
                    for entry in &unit[entries] {
                        let ExprKind::Pair { key, value } = unit[*entry].kind else { continue };
                        let differs = wanted.as_ref().zip(unit.string(key)).is_some_and(|(a, b)| *a != [Name::from(b)]);
                        items.extend((!differs).then(|| literal.to(value)));
                    }
                }
                _ => {}
            }
        }
        items.truncate(STEP_LIMIT);
        items
    }

    /// The strings that `at` may be or hold, each with where it is written.
    pub(in crate::django) fn texts(&self, at: &At) -> Vec<(String, Site)> {
        let (mut pending, mut seen, mut texts) = (vec![at.clone()], Vec::new(), Vec::new());
        while let Some(next) = pending.pop().filter(|_| seen.len() < 5 * STEP_LIMIT) {
            for end in self.ends(&next) {
                if seen.contains(&end) {
                    continue;
                }
                let unit = self.program.unit(end.site.file);
                match (self.resolver.constant(end.site), unit[end.site.expr].kind) {
                    (Some(constant), _) => texts.push((constant.text, end.site)),
                    (
                        _,
                        kind @ (ExprKind::List(_) | ExprKind::Tuple(_) | ExprKind::Spread(_) | ExprKind::Binary { .. }),
                    ) => {
                        pending.extend(Vec::from_iter(kind.children(unit)).into_iter().rev().map(|it| end.to(it)));
                    }
                    _ => {}
                }
                seen.push(end);
            }
        }
        texts
    }

    /// The values that a variable may hold where `at` reads it.
    fn given_to(&self, variable: Sym, at: &At) -> Vec<At> {
        let (unit, definition) = (self.program.unit(variable.file), &self.program[variable]);
        let home = unit.function_around(definition.parent);

        let mut initial = definition.value.filter(|_| definition.kind != DefKind::Parameter);
        let all = unit.assignments_to(variable.def);
        if home.is_none() {
            let values = initial.into_iter().chain(all.iter().take(STEP_LIMIT).map(|it| it.value));
            return values.map(|it| self.anywhere(variable.file.site(it))).collect();
        }
        let is_at_home = home == unit.function_around(unit[at.site.expr].owner);
        let latest = all.iter().rev().filter(|it| !is_at_home || it.at < at.site.expr).take(STEP_LIMIT);
        let mut assignments = Vec::from_iter(latest.filter(|it| !self.is_ruled_out(&at.to(it.at))));
        assignments.reverse();
        if let Some(certain) = assignments.iter().rposition(|it| is_at_home && at.site.expr < it.until) {
            assignments.drain(..certain);
            initial = None;
        }
        let initial = initial.map(|it| at.to(it)).filter(|it| !self.is_ruled_out(it));
        initial.into_iter().chain(assignments.iter().map(|it| at.to(it.value))).collect()
    }

    /// What is put into a local before `at` reads it.
    pub(in crate::django) fn changes(&self, at: &At) -> Vec<Change> {
        let (unit, mut changes) = (self.program.unit(at.site.file), Vec::new());
        let ExprKind::Name { binding: Some(variable), .. } = unit[at.site.expr].kind else { return changes };
        let is_local = unit[variable].is(Flags::LOCAL) || unit[variable].kind == DefKind::Parameter;
        let earlier = unit.exprs_before(at.site.expr).take_while(|(_, it)| is_local && it.line >= unit[variable].line);
        let is_use = |kind| matches!(kind, ExprKind::Name { binding, .. } if binding == Some(variable));
        for part in earlier.take(5000).filter(|(_, it)| is_use(it.kind)).filter_map(|(_, it)| it.parent) {
            let Some(whole) = unit[part].parent.filter(|it| !self.is_ruled_out(&at.to(*it))) else { continue };
            match (unit[part].kind, unit[whole].kind) {
                (ExprKind::Index { index, .. }, ExprKind::Assign { target, value }) if target == part => {
                    changes.push(Change::Entry(at.to(index), at.to(value)));
                }
                (ExprKind::Field { name, .. }, ExprKind::Call { callee, args, .. }) if callee == part => match name
                    .as_str()
                {
                    "update" => changes.push(Change::Merge(at.to(whole))),
                    "append" | "add" | "extend" => changes.extend(unit[args].iter().map(|it| Change::Item(at.to(*it)))),
                    _ => {}
                },
                _ => {}
            }
        }
        changes
    }

    fn global(&self, at: &At) -> Vec<At> {
        let variable = self.resolver.definition(at.site).and_then(|it| value_of(self.resolver, it));
        Vec::from_iter(variable.map(|it| self.anywhere(it)))
    }

    /// What the project's code gives an attribute: in a class's body, in its methods, or as a property.
    pub(in crate::django) fn attribute(&self, of: Thing, name: Name, facts: &[Fact]) -> Vec<At> {
        if let Thing::Object(Object { kind: Kind::View(Some(view)), .. }) = of
            && let Some((_, given)) = self.views.borrow()[view].settings.iter().find(|(it, _)| *it == name)
        {
            return vec![self.anywhere(*given)];
        }
        // A model's fields and managers are descriptors, which give something else than themselves.
        let is_described = |model| {
            let models = &self.models;
            models.field(model, &name).is_some()
                || models.accessor(model, &name).is_some()
                || models[model].managers.iter().any(|it| it.name == name)
        };
        if matches!(of, Thing::Model(model) | Thing::Row(model, _) if is_described(model)) {
            return Vec::new();
        }
        let (mut found, mut is_declared) = (Vec::new(), false);
        for (member, class) in self.members(of, name) {
            let (unit, definition) = (self.program.unit(member.file), &self.program[member]);
            let run = |method: Sym| {
                if of.is_plain() {
                    self.resolver.frame_on(method, class)
                } else {
                    self.run_on(method, class, of, &[], facts)
                }
            };
            if definition.is(Flags::GETTER) && !is_declared {
                found.extend(self.returns(&run(member)));
                is_declared = true;
            } else if let Some(value) = value_of(self.resolver, member).filter(|_| !is_declared) {
                found.push(self.anywhere(value));
                is_declared = true;
            }
            for assignment in unit.assignments_to(member.def) {
                let site = member.file.site(assignment.value);
                let method = unit.function_around(unit[assignment.at].owner).map(|it| member.file.sym(it));
                let at = method.map_or_else(|| self.anywhere(site), |it| At { site, frame: run(it) });
                found.extend(Some(at).filter(|it| !self.is_ruled_out(it)));
            }
        }
        found
    }

    pub(in crate::django) fn returns(&self, frame: &Frame) -> Vec<At> {
        let (file, function) = (frame.function.file, &self.program[frame.function]);
        let returns = function.shape().returns.iter().filter(|_| !function.is(Flags::GENERATOR));
        returns
            .map(|it| At { site: file.site(*it), frame: frame.clone() })
            .filter(|it| !self.is_ruled_out(it))
            .collect()
    }
}
