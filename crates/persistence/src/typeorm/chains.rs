//! The calls that are made on one query builder: in a chain, through variables, and in the functions that it is given to.

use foldhash::HashSet;
use throughline_core::text::listed;
use throughline_program::{Site, Sym};
use throughline_syntax::ExprKind;

use super::TypeOrm;
use crate::script::Term;

pub(super) const STARTS: &str = "createQueryBuilder createDescendantsQueryBuilder createAncestorsQueryBuilder";
/// The methods whose result is no longer the builder.
const ENDS: &str = "execute stream loadOne loadMany add remove addAndRemove paginate";

#[derive(Default)]
pub(super) struct Chain {
    /// Each with whether it is made on a subquery.
    pub calls: Vec<(Term, bool)>,
    /// The functions that return the builder.
    pub givers: Vec<Sym>,
    seen: HashSet<Site>,
    holders: HashSet<Sym>,
}

fn ends_chain(method: &str) -> bool {
    method.starts_with("get") || listed(method, ENDS)
}

impl TypeOrm<'_> {
    /// Adds all that is done with `builder` from there on.
    pub(super) fn follow_builder(&self, builder: &Term, mut is_inner: bool, to: &mut Chain) {
        let (values, unit, mut at) = (&self.values, self.values.unit(builder), builder.clone());
        while values.affords(&at) && to.seen.insert(at.site) {
            if let Some(call) = values.call_on(&at) {
                is_inner |= values.name(&call) == "subQuery";
                to.calls.push((call.clone(), is_inner));
                self.follow_callbacks(&call, to);
                if ends_chain(values.name(&call)) {
                    return;
                }
                at = call;
                continue;
            }
            let Some(around) = unit[at.site.expr].parent.map(|it| at.beside(it)) else {
                let owner = unit[at.site.expr].owner;
                if unit[owner].value == Some(at.site.expr) {
                    self.follow_holder(at.site.file.sym(owner), &at, is_inner, to);
                }
                return to.givers.extend(values.returning(&at));
            };
            match values.kind(&around) {
                ExprKind::Await(_) | ExprKind::Cast { .. } | ExprKind::Conditional { .. } | ExprKind::Binary { .. } => {
                }
                ExprKind::Assign { target, value } if value == at.site.expr => {
                    if let ExprKind::Name { binding: Some(variable), .. } = unit[target].kind {
                        self.follow_holder(at.site.file.sym(variable), &at, is_inner, to);
                    }
                }
                ExprKind::Call { .. } if self.follow_argument(&at, &around, is_inner, to) => {}
                _ => return,
            }
            at = around;
        }
    }

    /// `within` is in the variable's run.
    fn follow_holder(&self, variable: Sym, within: &Term, is_inner: bool, to: &mut Chain) {
        if !to.holders.insert(variable) {
            return;
        }
        let uses = self.values.uses_of(variable);
        let uses = uses.iter().map(|it| within.to_site(variable.file.site(*it)));
        uses.filter(|it| self.values.is_reached(it)).for_each(|used| self.follow_builder(&used, is_inner, to));
    }

    /// Gives whether `call` returns the builder again.
    fn follow_argument(&self, builder: &Term, call: &Term, is_inner: bool, to: &mut Chain) -> bool {
        let values = &self.values;
        let position = values.arguments(call).iter().position(|it| it.site == builder.site);
        let mut is_returned = false;
        for run in values.runs_of(call) {
            let function = run.frame().function;
            let parameter = position.and_then(|at| values.program[function].shape().parameters.get(at));
            parameter.inspect(|it| self.follow_holder(function.file.sym(**it), &run, is_inner, to));
            is_returned |= to.givers.contains(&function);
            to.givers.retain(|it| *it != function);
        }
        is_returned
    }

    /// `where(qb => …)` and `where(new Brackets(qb => …))` are given a builder too.
    fn follow_callbacks(&self, call: &Term, to: &mut Chain) {
        let values = &self.values;
        for mut argument in values.arguments(call) {
            if values.name(&argument).ends_with("Brackets") {
                argument =
                    values.read(&argument).ends.iter().flat_map(|it| values.arguments(it)).next().unwrap_or(argument);
            }
            if let ExprKind::Function(closure) = values.kind(&argument)
                && let Some(parameter) = values.unit(&argument)[closure].shape().parameters.first()
            {
                let known = to.givers.len();
                self.follow_holder(argument.site.file.sym(*parameter), &argument, true, to);
                to.givers.truncate(known);
            }
        }
    }

    /// The `createQueryBuilder` that `term` is a method or the result of.
    pub(super) fn builder_start(&self, term: &Term) -> Option<Term> {
        let (values, mut pending, mut seen) = (&self.values, vec![term.clone()], HashSet::default());
        while let Some(at) = pending.pop().filter(|it| values.affords(it)) {
            let is_call = matches!(values.kind(&at), ExprKind::Call { .. });
            if !seen.insert(at.site) {
                continue;
            }
            if is_call && listed(values.name(&at), STARTS) && !values.is_own_code(&at) {
                return Some(at);
            }
            match values.receiver(&at).filter(|_| !values.is_own_code(&at)) {
                Some(receiver) => pending.push(receiver),
                None => pending.extend(values.read(&at).ends),
            }
        }
        None
    }
}
