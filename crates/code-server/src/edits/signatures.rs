//! Declarations that edits change or remove, and the code that uses them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use throughline_core::Document;
use throughline_program::{FileId, Program, Site, Sym, Usage};
use throughline_syntax::{DefKind, Expr, ExprId, ExprKind, Family, Flags, Unit};

use super::disguise::without_stand_ins;
use super::interface::{Comparison, InterfaceChange, State, Uses};
use crate::symbols::signature;

struct Declared {
    sym: Sym,
    signature: String,
}

impl Comparison<'_> {
    pub(super) fn signature_changes(&self, old_file: FileId, new_file: FileId) -> Vec<InterfaceChange> {
        let (program, mut declared_after) = (self.after.resolver.program, declared(&self.after, new_file));
        let (mut changes, mut removed_holders) = (Vec::new(), Vec::new());
        for (name, mut old) in declared(&self.before, old_file) {
            // Of overloads, those that are as they were drop out, and the rest pair up in order.
            let mut new = declared_after.remove(&name).unwrap_or_default();
            let is_same = |a: &Declared, b: &Declared| squeezed(&a.signature) == squeezed(&b.signature);
            old.retain(|old| new.iter().position(|new| is_same(old, new)).map(|at| new.remove(at)).is_none());
            for (index, old) in old.into_iter().enumerate() {
                let (new, was) = (new.get(index), &self.before.resolver.program[old.sym]);
                let uses = self.uses_of(old.sym, new.map(|new| new.sym));
                let line = new.map_or(was.line, |new| program[new.sym].line);
                let mut change = self.change("signature", &name, (new_file, line), uses);
                (change.before, change.after) = (Some(old.signature), new.map(|new| new.signature.clone()));
                // What only its own file can see is no interface, and neither are a removed class's members.
                let is_inner = was.is(Flags::PRIVATE | Flags::ASSIGNED)
                    || was.kind == DefKind::Property
                    || program.unit(new_file).template.is_some()
                    || removed_holders.iter().any(|holder: &String| name.starts_with(holder));
                removed_holders.extend(new.is_none().then(|| format!("{name}.")));
                changes.extend((change.breaks || !is_inner).then_some(change));
            }
        }
        changes.sort_by_key(|change| change.line);
        changes
    }

    /// What used `old`, where the edits leave it, and the new calls of its successor.
    fn uses_of(&self, old: Sym, successor: Option<Sym>) -> Uses {
        let (before, after) = (&self.before.resolver, &self.after.resolver);
        let mut uses = Uses::new();
        let mut add =
            |site: Site, is_broken: bool| *uses.entry((site.file, after.program[site].line)).or_default() |= is_broken;
        // The model's own lines for what Lombok implies use nothing that a person wrote.
        let is_written = |site: Site| !before.program[site.file.sym(before.program[site].owner)].is(Flags::IMPLIED);
        for reference in before.references(old).into_iter().filter(|it| it.is_resolved && is_written(it.site)) {
            if is_binding(before.program, reference.site, successor.is_none()) {
                continue;
            }
            for site in self.what_became_of(reference.site) {
                let is_import = |sym: &Sym| after.program[*sym].kind == DefKind::Import;
                match (after.definition(site).filter(|sym| !is_import(sym)), successor) {
                    (None, None) => add(site, true),
                    (Some(other), None)
                        if !fits(after.program, site, other) && fits(before.program, reference.site, old) =>
                    {
                        add(site, true)
                    }
                    (_, Some(new)) if reference.usage != Usage::Import => {
                        add(site, !fits(after.program, site, new) && fits(before.program, reference.site, old));
                    }
                    _ => {}
                }
            }
        }
        let Some(new) = successor.filter(|new| after.program[*new].kind.is_callable()) else { return uses };
        for site in after.references(new).into_iter().filter(|it| it.is_resolved).map(|it| it.site) {
            if self.lines.change_at(&after.program[site.file].path, after.program[site].line as usize).is_some() {
                add(site, after.program.family(site.file) != Family::Script && !fits(after.program, site, new));
            }
        }
        // A method that no longer overrides it, or is no longer overridden, is called in its stead or not at all.
        let now = [after.overriders(new), after.overridden(new)].concat();
        for kin in [before.overriders(old), before.overridden(old)].concat() {
            let (path, was) = (&before.program[kin.file].path, &before.program[kin]);
            let Some(file) = after.program.file_at(path) else { continue };
            let lines = self.lines.onward(path, was.line as usize);
            let is_it = |sym: &Sym| sym.file == file && lines.contains(&(after.program[*sym].line as usize));
            if let Some(kin) = after.program.defined_as(was.name).find(is_it) {
                uses.insert((file, after.program[kin].line), !now.contains(&kin));
            }
        }
        uses
    }

    /// The mentions of the same name on the line, or on those that replaced it.
    fn what_became_of(&self, site: Site) -> Vec<Site> {
        let (before, after) = (self.before.resolver.program, self.after.resolver.program);
        let (path, was) = (&before[site.file].path, &before[site]);
        let Some(file) = after.file_at(path) else { return Vec::new() };
        if !self.lines.0.contains_key(path) {
            return vec![file.site(site.expr)];
        }
        let lines = self.lines.onward(path, was.line as usize);
        let alike = after
            .unit(file)
            .exprs()
            .filter(|(_, it)| it.name() == was.name() && it.role == was.role && lines.contains(&(it.line as usize)));
        let is_same_form = |(_, it): &(_, &Expr)| std::mem::discriminant(&it.kind) == std::mem::discriminant(&was.kind);
        alike.filter(is_same_form).map(|(expr, _)| file.site(expr)).collect()
    }
}

/// A file's symbols by their qualified names.
fn declared(state: &State, file: FileId) -> BTreeMap<String, Vec<Declared>> {
    let file_model = &state.resolver.program[file];
    let (unit, bytes) = (&file_model.unit, state.snapshot.read(&file_model.path).unwrap_or_default());
    let mut symbols: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let Some(document) = Document::decode(&file_model.path, &bytes) else { return symbols };
    for (def, it) in
        unit.definitions().filter(|(def, it)| unit.is_symbol(*def) && !it.is(Flags::IMPLIED | Flags::LOCAL))
    {
        let is_declared = !it.is(Flags::ASSIGNED) && it.kind != DefKind::Property;
        let signature = if is_declared { signature(&document, it) } else { it.name.to_string() };
        let declared = Declared { sym: file.sym(def), signature: without_stand_ins(&signature) };
        symbols.entry(unit.qualified_name(def)).or_default().push(declared);
    }
    symbols
}

/// Whether a use is a Vue component's own, which is compared with its other bindings.
fn is_binding(program: &Program, site: Site, is_removed: bool) -> bool {
    let unit = program.unit(site.file);
    let is_of_this =
        matches!(unit[site.expr].kind, ExprKind::Field { object, .. } if matches!(unit[object].kind, ExprKind::This));
    unit.is_in_template(site.expr) || unit.template.is_some() && is_of_this && is_removed
}

fn squeezed(signature: &str) -> String {
    signature.split_whitespace().collect()
}

/// False where `site` calls `function` with arguments that it cannot take.
fn fits(program: &Program, site: Site, function: Sym) -> bool {
    let (unit, home) = (program.unit(site.file), program.unit(function.file));
    let Some(call) = unit.call_of(site.expr).filter(|_| program[function].kind.is_callable()) else { return true };
    let (arguments, parameters) = (unit.arguments(call), &program[function].shape().parameters);
    if arguments.iter().any(|it| matches!(unit[*it].kind, ExprKind::Spread(_))) {
        return true;
    }
    let is_taken = |argument: &ExprId| match unit[*argument].kind {
        ExprKind::Keyword { name, .. } => {
            parameters.iter().any(|it| home[*it].name == name || home[*it].is(Flags::KEYWORDS))
        }
        _ => true,
    };
    arity(home, function).contains(&arguments.len()) && arguments.iter().all(is_taken)
}

fn arity(unit: &Unit, function: Sym) -> RangeInclusive<usize> {
    let parameters = || unit[function.def].shape().parameters.iter().map(|def| &unit[*def]);
    let rest = Flags::VARIADIC | Flags::KEYWORDS;
    let least = parameters().filter(|it| !it.is(rest | Flags::OPTIONAL) && it.value.is_none()).count();
    least..=if parameters().any(|it| it.is(rest)) { usize::MAX } else { parameters().count() }
}
