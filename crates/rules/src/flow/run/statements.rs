//! Order, branches and loops.

use throughline_syntax::{Block, DefId, DefKind, ExprId, ExprKind, Role, Stmt};

use super::{Run, with_stack};
use crate::flow::domain::{Checks, Implied, State, Value, Variable};

/// A loop is run until nothing changes, but at most this often; once for each level less, where loops nest.
const ROUNDS: usize = 4;

/// What holds at the `break`s and `continue`s of one loop or switch.
pub struct Jumps {
    is_loop: bool,
    broken: State,
    continued: State,
}

impl Jumps {
    fn new(is_loop: bool) -> Self {
        Self { is_loop, broken: State::dead(), continued: State::dead() }
    }
}

impl Run<'_> {
    pub(super) fn block(&mut self, block: Block) {
        for statement in &self.unit()[block] {
            if self.state.is_dead || self.is_stopped() {
                return;
            }
            self.statement(*statement);
        }
    }

    fn statement(&mut self, statement: Stmt) {
        self.inputs.spend(self.state.excess() / 32);
        with_stack(|| self.execute(statement));
    }

    fn execute(&mut self, statement: Stmt) {
        match statement {
            Stmt::Expr(expr) => drop(self.eval(expr)),
            Stmt::Declare(def) => self.declare(def),
            Stmt::Return(value) => self.give_back(value),
            Stmt::Throw(error) => {
                error.map(|error| self.eval(error));
                self.throw();
            }
            Stmt::Break | Stmt::Continue => {
                let (state, is_break) = (self.leave(), matches!(statement, Stmt::Break));
                match self.frame.jumps.iter_mut().rfind(|jumps| is_break || jumps.is_loop) {
                    Some(jumps) if is_break => jumps.broken.join(state, &self.inputs),
                    Some(jumps) => jumps.continued.join(state, &self.inputs),
                    None => self.state = state,
                }
            }
            Stmt::If { condition, then, otherwise } => {
                let implied = self.test(condition);
                let conditionally = |run: &mut Self| {
                    run.frame.conditions += 1;
                    run.block(then);
                    run.frame.conditions -= 1;
                };
                self.branch(&implied, conditionally, |run| run.block(otherwise));
            }
            Stmt::Switch { subject, cases } => self.switch(subject, cases),
            Stmt::Loop { condition, body } => self.repeat(condition, body),
            Stmt::Try { body, catches, finally } => self.attempt(body, catches, finally),
            Stmt::Case { body, .. } | Stmt::Catch { body, .. } => self.block(body),
        }
    }

    pub(super) fn leave(&mut self) -> State {
        std::mem::replace(&mut self.state, State::dead())
    }

    /// Runs each arm that can be taken, and gives its result.
    pub(super) fn branch<T>(
        &mut self,
        implied: &Implied,
        then: impl FnOnce(&mut Self) -> T,
        otherwise: impl FnOnce(&mut Self) -> T,
    ) -> [Option<T>; 2] {
        let before = self.state.clone();
        self.state.assume(implied.if_true.as_ref(), &self.inputs);
        let first = (!self.state.is_dead).then(|| then(self));
        let after_first = std::mem::replace(&mut self.state, before);
        self.state.assume(implied.if_false.as_ref(), &self.inputs);
        let second = (!self.state.is_dead).then(|| otherwise(self));
        self.state.join(after_first, &self.inputs);
        [first, second]
    }

    fn declare(&mut self, def: DefId) {
        let (definition, sym) = (&self.unit()[def], self.file().sym(def));
        if !definition.kind.is_variable() && definition.kind != DefKind::Export {
            return;
        }
        match definition.value {
            Some(expr) => {
                let value = self.eval(expr);
                let value = self.declared_as(sym, value);
                if matches!(self.unit()[expr].kind, ExprKind::Element(_)) {
                    self.frame.items.insert(def, value.taints.iter().map(|taint| taint.input).collect());
                }
                self.hold(Variable::Declared(sym), value, expr, definition.line);
            }
            None => self.state.set(Variable::Declared(sym), self.zero_of(sym), None),
        }
    }

    fn switch(&mut self, subject: Option<ExprId>, cases: Block) {
        let (unit, value) = (self.unit(), subject.map(|subject| self.eval(subject)));
        let mut entries = Vec::new();
        for case in &unit[cases] {
            let Stmt::Case { labels, .. } = *case else { continue };
            let choices = unit[labels].iter().flat_map(|label| match unit[*label].kind {
                ExprKind::Other(choices) if !choices.is_empty() => &unit[choices],
                _ => std::slice::from_ref(label),
            });
            let mut entry = State::dead();
            for label in choices {
                if self.is_stopped() {
                    return;
                }
                let implied = match &value {
                    None => self.test(*label),
                    Some(_) if unit[*label].role == Role::Type => Implied::given(None),
                    Some(value) => {
                        let label = self.eval(*label);
                        self.equality(value, &label)
                    }
                };
                let mut taken = self.state.clone();
                taken.assume(implied.if_true.as_ref(), &self.inputs);
                entry.join(taken, &self.inputs);
                self.state.assume(implied.if_false.as_ref(), &self.inputs);
            }
            entries.push(entry);
        }
        let mut unmatched = self.leave();
        self.frame.jumps.push(Jumps::new(false));
        let mut after = State::dead();
        for (case, entry) in unit[cases].iter().zip(entries) {
            let Stmt::Case { labels, body, falls_through } = *case else { continue };
            let entry = if labels.is_empty() { std::mem::replace(&mut unmatched, State::dead()) } else { entry };
            self.state.join(entry, &self.inputs);
            self.block(body);
            if !falls_through {
                after.join(self.leave(), &self.inputs);
            }
        }
        let broken = self.frame.jumps.pop().map(|jumps| jumps.broken);
        [after, unmatched].into_iter().chain(broken).for_each(|state| self.state.join(state, &self.inputs));
    }

    fn repeat(&mut self, condition: Option<ExprId>, body: Block) {
        let depth = self.frame.jumps.iter().filter(|jumps| jumps.is_loop).count();
        let rounds = if self.is_exhausted() { 1 } else { ROUNDS.saturating_sub(depth).max(1) };
        let (mut after, mut passed) = (State::dead(), None);
        for round in 1..=rounds {
            let start = self.state.clone();
            let mut implied = condition.map_or(Implied::given(None), |condition| self.test(condition));
            // The body of a `do` runs once whatever its condition, and the IR does not tell the two apart.
            implied.if_true.get_or_insert_default();
            let mut ended = self.state.clone();
            ended.assume(implied.if_false.as_ref(), &self.inputs);
            after.join(ended, &self.inputs);

            self.state.assume(implied.if_true.as_ref(), &self.inputs);
            self.frame.jumps.push(Jumps::new(true));
            self.block(body);
            if let Some(jumps) = self.frame.jumps.pop() {
                passed = passed.or((!jumps.broken.is_dead).then(Checks::default));
                after.join(jumps.broken, &self.inputs);
                self.state.join(jumps.continued, &self.inputs);
            }
            passed.get_or_insert_with(|| self.checks_of_items(body));
            self.state.join(start.clone(), &self.inputs);
            if self.state == start {
                break;
            }
            if round == rounds {
                after.join(self.state.clone(), &self.inputs);
            }
        }
        // A loop that seems never to end was left in a way that was not followed.
        if !after.is_dead {
            self.state = after;
            self.state.assume(Some(&passed.unwrap_or_default()), &self.inputs);
        }
    }

    /// What the item of a loop over a collection has passed by the end of the body. That holds for the collection
    /// afterwards, even if the body never ran.
    fn checks_of_items(&self, body: Block) -> Checks {
        let (unit, mut checks) = (self.unit(), Checks::default());
        let Some(Stmt::Declare(item)) = unit[body].first().filter(|_| !self.state.is_dead) else { return checks };
        for input in self.frame.items.get(item).into_iter().flatten().filter(|_| unit.assignments_to(*item).is_empty())
        {
            checks.add(*input, self.state.checks.of(*input, &self.inputs));
        }
        self.for_all_items(&checks)
    }

    pub(super) fn throw(&mut self) {
        self.may_throw();
        self.state = State::dead();
    }

    fn may_throw(&mut self) {
        if let Some(thrown) = self.frame.thrown.last_mut() {
            thrown.join(self.state.clone(), &self.inputs);
        }
    }

    fn attempt(&mut self, body: Block, catches: Block, finally: Block) {
        self.frame.thrown.push(self.state.clone());
        for statement in &self.unit()[body] {
            if !self.state.is_dead && !self.is_stopped() {
                self.may_throw();
                self.statement(*statement);
            }
        }
        let thrown = self.frame.thrown.pop().unwrap_or_default();
        let mut after = self.leave();
        for catch in &self.unit()[catches] {
            if self.is_stopped() {
                break;
            }
            self.state = thrown.clone();
            if let Stmt::Catch { variable: Some(error), .. } = catch {
                self.state.set(Variable::Declared(self.file().sym(*error)), Value::default(), None);
            }
            self.statement(*catch);
            after.join(self.leave(), &self.inputs);
        }
        let is_left = after.is_dead;
        self.state = if is_left { thrown } else { after };
        self.block(finally);
        if is_left {
            self.state = State::dead();
        }
    }
}
