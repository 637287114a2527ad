//! What a variable, a field or a parameter is given, and what is then done to it in place.

use std::rc::Rc;

use throughline_core::text::listed;
use throughline_program::{Site, Sym};
use throughline_syntax::{DefId, DefKind, ExprId, ExprKind, Flags, Name, Unit};

use super::{Entry, Reading, Term, Values};

/// A function with more callers than this is too general to say what it is given.
const CALLER_LIMIT: usize = 16;
/// The methods that give each item of their receiver to a function.
const VISITORS: &str = "map flatMap forEach filter find findLast findIndex some every sort toSorted then";
const ADDERS: &str = "push unshift";
const REMOVERS: &str = "splice pop shift";

impl Values<'_> {
    /// `mention` names `definitions`, and is an end where they say no more.
    pub(super) fn follow_definitions(&self, definitions: &[Sym], mention: &Term, to: &mut Reading) {
        let mut is_explained = false;
        for &sym in definitions {
            let definition = &self.program[sym];
            if definition.is(Flags::GETTER) && !definition.shape().returns.is_empty() {
                let results = definition.shape().returns.iter();
                results.for_each(|it| self.follow(&mention.to_site(sym.file.site(*it)), to));
                is_explained = true;
            } else if definition.kind.is_variable() || definition.kind == DefKind::Export {
                is_explained |= self.follow_variable(sym, mention, to);
            }
        }
        to.ends.extend((!is_explained).then(|| mention.clone()));
    }

    /// Gives whether anything shows what it holds.
    fn follow_variable(&self, variable: Sym, mention: &Term, to: &mut Reading) -> bool {
        let (file, unit, definition) = (variable.file, self.program.unit(variable.file), &self.program[variable]);
        to.holders.push(variable);
        to.is_given |= definition.kind == DefKind::Parameter;
        to.types.extend(definition.ty.map(|ty| file.site(ty)));
        // What a function does to its own variable later on has not happened yet.
        let is_straight = file == mention.site.file
            && definition.kind != DefKind::Field
            && unit.function_around(variable.def).is_some()
            && unit.function_around(variable.def) == unit.function_around(unit[mention.site.expr].owner);
        let is_past = |expr: ExprId| !is_straight || expr < mention.site.expr;
        let here = |expr: ExprId| mention.to_site(file.site(expr));
        let parameter = self.parameter_behind(variable);
        let arguments = parameter.and_then(|it| self.given_to(it, mention));
        let is_stated =
            |it: &Term| matches!(self.kind(it), ExprKind::Bool(_) | ExprKind::Map { .. } | ExprKind::List(_));
        let initial =
            definition.value.filter(|_| !arguments.iter().flatten().any(is_stated) || mention.run.asks_callers);
        let assignments = unit.assignments_to(variable.def);
        let is_explained =
            if parameter.is_some() { arguments.is_some() } else { initial.is_some() || !assignments.is_empty() };
        let assigned = assignments
            .iter()
            .take_while(|_| !self.is_spent())
            .filter(|it| is_past(it.since) && self.is_reached(&here(it.at)));
        let mut given = Vec::from_iter(initial.into_iter().chain(assigned.map(|it| it.value)).map(here));
        given.extend(arguments.into_iter().flatten());

        let (taken, first_entry) = (self.taken_before(variable), to.entries.len());
        given.iter().for_each(|value| self.follow(value, to));
        let kept = Vec::from_iter(to.entries.drain(first_entry..).filter(|it| !taken.contains(&it.name)));
        to.entries.extend(kept);
        to.taken.extend(taken);
        for used in self.changing_uses(variable).iter().take_while(|it| is_past(**it) && !self.is_spent()) {
            self.add_changes(&here(*used), to);
        }
        is_explained
    }

    /// The parameter that `variable` is, or that declares it as a field.
    fn parameter_behind(&self, variable: Sym) -> Option<Sym> {
        let (unit, definition) = (self.program.unit(variable.file), &self.program[variable]);
        if definition.kind != DefKind::Field {
            return (definition.kind == DefKind::Parameter).then_some(variable);
        }
        let constructors = unit.members_named(definition.parent, "constructor".into());
        let mut parameters = constructors.flat_map(|it| &unit[it].shape().parameters);
        let is_same = |it: &&DefId| (unit[**it].name, unit[**it].line) == (definition.name, definition.line);
        parameters.find(is_same).map(|it| variable.file.sym(*it))
    }

    /// None where that is not known, and empty where the argument is left out.
    fn given_to(&self, parameter: Sym, mention: &Term) -> Option<Vec<Term>> {
        let function = self.program.parent(parameter);
        let definition = &self.program[function];
        let position = definition.shape().parameters.iter().position(|it| *it == parameter.def)?;
        let count = if self.program[parameter].is(Flags::VARIADIC) { usize::MAX } else { 1 };
        let of_call = |call: &Term| {
            let arguments = self.unit(call).arguments(call.site.expr).iter().skip(position).take(count);
            Vec::from_iter(arguments.map(|it| Term { hops: mention.hops + 1, ..call.to(*it) }))
        };
        let run = mention.runs().find(|run| run.frame.function == function);
        if let Some(call) = run.and_then(|run| run.call.as_ref()) {
            return Some(of_call(call));
        }
        if definition.kind == DefKind::Closure {
            let call = self.program[function.file.site(definition.value?)].parent?;
            let call = mention.to_site(function.file.site(call));
            let is_item = match self.name(&call) {
                "reduce" => position == 1,
                name => position == 0 && listed(name, VISITORS),
            };
            return self.receiver(&call).filter(|_| is_item).map(|items| vec![items]);
        }
        if definition.kind == DefKind::Constructor {
            return self.call_of_super(function, mention).map(|call| of_call(&call));
        }
        run.inspect(|run| run.lacks_argument.set(true));
        let callers = mention.run.asks_callers.then(|| self.callers_of(function)).filter(|it| !it.is_empty())?;
        Some(callers.iter().flat_map(|call| of_call(&self.term_for_all_callers(*call))).collect())
    }

    /// The `super(…)` by which the running class reaches `constructor`.
    fn call_of_super(&self, constructor: Sym, mention: &Term) -> Option<Term> {
        let lineage = self.resolver.lineage(self.resolver.receiver_in(mention.frame())?);
        let below = &lineage[..lineage.iter().position(|it| *it == self.program.parent(constructor))?];
        let nearest = below.iter().rev().find_map(|class| {
            let own = self.program.unit(class.file).members_named(class.def, "constructor".into()).last()?;
            Some(class.file.sym(own))
        })?;
        let unit = self.program.unit(nearest.file);
        let is_super = |it: &Site| matches!(self.program[*it].kind, ExprKind::Call { callee, .. } if matches!(unit[callee].kind, ExprKind::Super));
        self.resolver.body(nearest).find(is_super).map(|call| mention.to_site(call))
    }

    fn callers_of(&self, function: Sym) -> Rc<[Site]> {
        let find = || {
            let call = |site: Site| self.program.unit(site.file).call_of(site.expr).map(|it| site.file.site(it));
            let calls = Vec::from_iter(self.project.references(function).into_iter().filter_map(call));
            if calls.len() > CALLER_LIMIT { Rc::default() } else { calls.into() }
        };
        self.callers.borrow_mut().entry(function).or_insert_with(find).clone()
    }

    /// The keys that a pattern names before it gives the rest to `variable`.
    fn taken_before(&self, variable: Sym) -> Vec<Name> {
        let unit = self.program.unit(variable.file);
        match unit[variable.def].value.map(|it| unit[it].kind) {
            Some(ExprKind::Name { binding: Some(whole), .. }) if unit[whole].name.is_empty() => {
                let uses = self.uses_of(variable.file.sym(whole));
                uses.iter().filter_map(|it| unit[unit[*it].parent?].name()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Those to which [`Self::add_changes`] may have something to say. A client has thousands of others.
    fn changing_uses(&self, variable: Sym) -> Rc<[ExprId]> {
        let unit = self.program.unit(variable.file);
        let may_change = |used: &ExprId| {
            unit[*used].parent.is_some_and(|around| match unit[around].kind {
                ExprKind::Cast { .. } | ExprKind::Call { .. } => true,
                ExprKind::Field { name, .. } if unit.call_of(around).is_some() => is_changing(&name),
                ExprKind::Field { .. } | ExprKind::Index { .. } => {
                    unit.call_of(around).is_some() || is_changed_in_place(unit, around)
                }
                _ => false,
            })
        };
        let find = || self.uses_of(variable).iter().copied().filter(may_change).collect();
        self.changing_uses.borrow_mut().entry(variable).or_insert_with(find).clone()
    }

    /// What the expression around `used` adds to it.
    pub(super) fn add_changes(&self, used: &Term, to: &mut Reading) {
        let (unit, expr) = (self.unit(used), used.site.expr);
        let Some(around) = unit[expr].parent.filter(|_| self.affords(used)).map(|it| used.to(it)) else { return };
        let names = match self.kind(&around) {
            ExprKind::Cast { .. } => return self.add_changes(&around, to),
            ExprKind::Call { .. } => return self.add_changes_by_call(&around, expr, to),
            ExprKind::Field { name, .. } => vec![name],
            ExprKind::Index { object, index } if object == expr => Vec::from_iter(unit.string(index).map(Into::into)),
            _ => return,
        };
        if let Some(call) = unit.call_of(around.site.expr) {
            if names.iter().any(|it| listed(it, ADDERS)) && self.is_reached(used) {
                self.arguments(&used.to(call)).iter().for_each(|item| self.follow(item, to));
            } else if names.iter().any(|it| listed(it, REMOVERS)) {
                to.ends.push(used.to(call));
            }
            return;
        }
        let value = match unit[around.site.expr].parent.map(|it| unit[it].kind) {
            Some(ExprKind::Assign { target, value }) if target == around.site.expr => around.to(value),
            _ if is_changed_in_place(unit, around.site.expr) => Term { is_changed_here: true, ..around.clone() },
            _ => return,
        };
        // After `object[key] = value`, it may have any key.
        to.ends.extend((names.is_empty() && !value.is_changed_here).then(|| around.clone()));
        let (place, is_reached) = (self.place(&around), self.is_reached(used));
        to.entries.extend(names.into_iter().filter(|_| is_reached).map(|name| Entry {
            name,
            place,
            value: value.clone(),
        }));
    }

    /// `Object.assign(it, more)`, and helpers that fill in what they are given.
    fn add_changes_by_call(&self, call: &Term, argument: ExprId, to: &mut Reading) {
        let Some(position) = self.unit(call).arguments(call.site.expr).iter().position(|it| *it == argument) else {
            return;
        };
        if call.run.asks_callers {
            return;
        }
        let runs = self.runs_of(call);
        if runs.is_empty() && listed(self.name(call), "assign merge") {
            self.arguments(call)[position + 1..].iter().for_each(|more| self.follow(more, to));
        }
        // A helper's own helpers are left alone, or each object would be followed down through every layer.
        for run in runs.iter().filter(|it| it.runs().count() <= 2) {
            let function = run.frame().function;
            let Some(parameter) = self.program[function].shape().parameters.get(position) else { continue };
            for &used in self.changing_uses(function.file.sym(*parameter)).iter() {
                self.add_changes(&run.to_site(function.file.site(used)), to);
            }
        }
    }
}

/// As `user.roles` is in `user.roles.push(role)` and in `user.roles[0].name = name`.
fn is_changed_in_place(unit: &Unit, member: ExprId) -> bool {
    let mut expr = member;
    while let Some(parent) = unit[expr].parent {
        match unit[parent].kind {
            ExprKind::Field { object, .. } | ExprKind::Index { object, .. } if object == expr => expr = parent,
            ExprKind::Assign { target, .. } => return target == expr,
            ExprKind::Call { callee, .. } if callee == expr && expr != member => {
                return unit[expr].name().is_some_and(|it| is_changing(&it));
            }
            _ => break,
        }
    }
    false
}

fn is_changing(method: &str) -> bool {
    listed(method, ADDERS) || listed(method, REMOVERS)
}
