//! Parts of a query that a flag turns on, as in `find(id, withPosts = false)`. Where every caller gives the flag as a
//! literal, they count for the callers that turn them on, and for no other.

use std::rc::Rc;

use foldhash::HashMap;
use throughline_syntax::{Block, DefKind, ExprId, ExprKind, Stmt, Unit};

use super::{Reading, Term, Values};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Truth {
    Is(bool),
    /// Each caller says.
    Deferred,
    Unknown,
}

/// The `if`s of one function.
#[derive(Default)]
pub(super) struct Conditions {
    /// Each with the value that leads into its arm, and with the place of the one around it.
    arms: Vec<(ExprId, bool, Option<usize>)>,
    /// The innermost arm of each statement.
    around: HashMap<ExprId, usize>,
}

impl Values<'_> {
    /// Whether what is written for a `condition` that is `wanted` counts in this run.
    pub fn may_be(&self, condition: &Term, wanted: bool) -> bool {
        condition.run.asks_callers || [Truth::Is(wanted), Truth::Unknown].contains(&self.truth(condition))
    }

    /// Whether no `if` around `term` keeps it from this run.
    pub fn is_reached(&self, term: &Term) -> bool {
        let unit = self.unit(term);
        let whole = std::iter::successors(Some(term.site.expr), |it| unit[*it].parent).last().unwrap_or(term.site.expr);
        let Some(function) = unit.function_around(unit[whole].owner) else { return true };
        let read = || {
            let mut conditions = Conditions::default();
            conditions.add(unit, unit[function].shape().body.unwrap_or_default(), None);
            Rc::new(conditions)
        };
        let conditions = self.conditions.borrow_mut().entry(term.site.file.sym(function)).or_insert_with(read).clone();
        let arms = std::iter::successors(conditions.around.get(&whole).copied(), |at| conditions.arms[*at].2);
        arms.map(|at| conditions.arms[at]).all(|(condition, wanted, _)| self.may_be(&term.to(condition), wanted))
    }

    fn truth(&self, term: &Term) -> Truth {
        match self.kind(term) {
            _ if !self.affords(term) => Truth::Unknown,
            ExprKind::Bool(value) => Truth::Is(value),
            ExprKind::Unary { operator, operand } if operator == "!" => match self.truth(&term.to(operand)) {
                Truth::Is(value) => Truth::Is(!value),
                other => other,
            },
            ExprKind::Name { .. } | ExprKind::Field { .. } => {
                let reading = self.read(term);
                match self.flags(&reading).as_deref() {
                    Some([]) => Truth::Is(false),
                    Some([first, rest @ ..]) if rest.iter().all(|it| it == first) => Truth::Is(*first),
                    None if self.is_each_callers(term, &reading) => Truth::Deferred,
                    _ => Truth::Unknown,
                }
            }
            _ => Truth::Unknown,
        }
    }

    /// None where it may be something else. Empty for an argument that is left out.
    fn flags(&self, reading: &Reading) -> Option<Vec<bool>> {
        let flag = |end: &Term| if let ExprKind::Bool(value) = self.kind(end) { Some(value) } else { None };
        let is_local = |kind: DefKind| kind != DefKind::Field;
        let is_plain = !reading.is_no_flag && reading.holders.iter().all(|it| is_local(self.program[*it].kind));
        reading
            .ends
            .iter()
            .map(flag)
            .collect::<Option<Vec<_>>>()
            .filter(|it| is_plain && (reading.is_given || !it.is_empty()))
    }

    fn is_each_callers(&self, term: &Term, reading: &Reading) -> bool {
        reading.is_given
            && term.runs().any(|run| run.lacks_argument.get())
            && self.flags(&self.read(&self.term_for_all_callers(term.site))).is_some_and(|it| !it.is_empty())
    }
}

impl Conditions {
    fn add(&mut self, unit: &Unit, block: Block, arm: Option<usize>) {
        for statement in &unit[block] {
            match *statement {
                Stmt::Expr(expr) => self.around.extend(arm.map(|arm| (expr, arm))),
                Stmt::If { condition, then, otherwise } => {
                    for (block, wanted) in [(then, true), (otherwise, false)] {
                        self.arms.push((condition, wanted, arm));
                        self.add(unit, block, Some(self.arms.len() - 1));
                    }
                }
                Stmt::Try { body, .. } | Stmt::Loop { body, .. } => self.add(unit, body, arm),
                _ => {}
            }
        }
    }
}
