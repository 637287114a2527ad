//! The bodies that a call of a method may run.

use std::rc::Rc;

use foldhash::HashSet;
use throughline_core::files::is_test_file;
use throughline_program::{Resolver, Sym};
use throughline_syntax::{DefKind, ExprKind, Family, Flags};

use super::Run;
use super::invocation::Invocation;
use crate::flow::domain::{Origin, Taint, What};

/// A call that could run more methods than this runs the first ones.
const TARGET_LIMIT: usize = 12;

/// The classes that others derive from. Only their methods need a search for overrides, which reads every namesake.
pub fn subclassed(resolver: &Resolver) -> HashSet<Sym> {
    let definitions =
        resolver.program.files().flat_map(|(file, it)| it.unit.definitions().map(move |(def, it)| (file.sym(def), it)));
    let derived = definitions.filter(|(_, it)| it.kind.is_class() && !it.shape().supertypes.is_empty());
    derived.flat_map(|(class, _)| resolver.lineage(class).into_iter().skip(1)).collect()
}

impl Run<'_> {
    /// The bodies that a call of `declared` may run.
    pub(super) fn targets(&mut self, declared: &[Sym], call: &Invocation) -> Vec<Sym> {
        let program = self.program;
        let has_body = |sym: &Sym| program[*sym].kind.is_callable() && program[*sym].shape().body.is_some();
        let is_exact =
            call.object.is_some_and(|it| matches!(self.unit()[self.unit().without_casts(it)].kind, ExprKind::Super));
        let mut targets = declared.to_vec();
        for method in declared.iter().filter(|it| program[**it].kind == DefKind::Method && !is_exact) {
            targets.extend(self.overriders_of(*method).iter());
        }
        if let (What::Instance(class) | What::Class(class), false) = (&call.receiver.what, is_exact) {
            let members = self.resolver.members_of(*class, call.name).into_iter();
            let mut members = members.filter(|member| self.family() != Family::Java || targets.contains(member));
            if let Some(own) = members.next().filter(has_body) {
                return vec![own];
            }
        }
        if declared.is_empty() && self.is_dynamic() {
            targets = self.namesakes(call);
        }
        if self.family() == Family::Go && declared.iter().any(|it| program[*it].kind == DefKind::Field) {
            targets = self.held_in_fields(call);
        }
        targets.retain(has_body);
        targets.truncate(TARGET_LIMIT);
        targets
    }

    /// The functions that any literal of a struct puts into a field of this name.
    fn held_in_fields(&self, call: &Invocation) -> Vec<Sym> {
        let held = self.program.mentions(call.name).filter_map(|site| {
            let ExprKind::Keyword { value, .. } = self.program[site].kind else { return None };
            match self.program[site.file.site(value)].kind {
                ExprKind::Function(def) => Some(site.file.sym(def)),
                _ => self.resolver.definition(site.file.site(value)),
            }
        });
        let fits = |it: &Sym| {
            self.program[*it].shape().parameters.len() == call.args.len() && !is_test_file(&self.program[it.file].path)
        };
        held.filter(fits).collect()
    }

    fn overriders_of(&mut self, method: Sym) -> Rc<[Sym]> {
        let (resolver, program) = (&self.resolver, self.program);
        let class = program.parent(method);
        let is_leaf = program.family(method.file) != Family::Go
            && program[class].kind == DefKind::Class
            && !self.subclassed.contains(&class);
        let find = || match is_leaf || program[method].is(Flags::STATIC | Flags::PRIVATE) {
            true => Rc::default(),
            false => {
                resolver.overriders(method).into_iter().filter(|it| !is_test_file(&program[it.file].path)).collect()
            }
        };
        self.overriders.entry(method).or_insert_with(find).clone()
    }

    /// Where nothing tells what a receiver is, the project's one method of that name, if the name is no common word.
    fn namesakes(&mut self, call: &Invocation) -> Vec<Sym> {
        let is_compound = call.name.chars().skip(1).any(|letter| letter == '_' || letter.is_uppercase());
        let is_unknown = call.receiver.what == What::Any && !call.receiver.has_taint(&Taint::is_proven);
        let has_data = call.args.iter().any(|argument| argument.value.has_taint(&|it| it.origin == Origin::Request));
        if !is_compound || !is_unknown || !has_data || !self.rows_for(call, false).is_empty() {
            return Vec::new();
        }
        let program = self.program;
        let methods = program.defined_as(call.name).filter(|sym| {
            program[*sym].kind.is_callable()
                && program.family(sym.file) == self.family()
                && !is_test_file(&program[sym.file].path)
        });
        Some(methods.take(3).collect::<Vec<_>>()).filter(|methods| methods.len() < 3).unwrap_or_default()
    }
}
