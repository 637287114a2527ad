//! Running statements.

use throughline_syntax::{Block, ExprId, Exprs, Family, Stmt};

use super::{Exit, Flow, Machine, ScopeId, Value, deeper};

/// The types that catch any error.
const CATCH_ALLS: &str = "Exception BaseException Throwable RuntimeException";

impl Machine<'_> {
    pub(super) fn run(&mut self, scope: ScopeId, block: Block) -> Flow {
        for statement in &self.unit(scope)[block] {
            deeper(|| self.statement(scope, *statement))?;
        }
        Ok(Value::Null)
    }

    fn statement(&mut self, scope: ScopeId, statement: Stmt) -> Flow {
        self.step()?;
        let optional =
            |machine: &mut Self, expr: Option<ExprId>| expr.map_or(Ok(Value::Null), |expr| machine.eval(scope, expr));
        match statement {
            Stmt::Expr(expr) => self.eval(scope, expr),
            Stmt::Declare(def) => self.declare(scope, def).map(|()| Value::Null),
            Stmt::Return(value) => Err(Exit::Return(optional(self, value)?)),
            Stmt::Throw(error) => {
                let error = if error.is_some() { optional(self, error)? } else { Value::Fault };
                self.throw(error)
            }
            Stmt::Break => Err(Exit::Break),
            Stmt::Continue => Err(Exit::Continue),
            Stmt::If { condition, then, otherwise } => {
                let value = self.eval(scope, condition)?;
                let condition = if self.depends_on_deployment(scope, condition) { Value::unknown() } else { value };
                self.branch_on(condition, |machine, holds| machine.run(scope, if holds { then } else { otherwise }))
            }
            Stmt::Switch { subject, cases } => {
                let subject = if subject.is_some() { optional(self, subject)? } else { Value::Bool(true) };
                match self.cases(scope, subject, &self.unit(scope)[cases], 0) {
                    Err(Exit::Break) if self.family(scope) != Family::Python => Ok(Value::Null),
                    other => other,
                }
            }
            Stmt::Loop { condition, body } => self.repeat(scope, condition, body),
            Stmt::Try { body, catches, finally } => {
                let result = match self.run(scope, body) {
                    Err(Exit::Throw(error)) if self.visit.is_some() => self.catch(scope, catches, error),
                    other => other,
                };
                if !matches!(result, Err(Exit::Passed | Exit::Spent)) {
                    self.run(scope, finally)?;
                }
                result
            }
            Stmt::Case { .. } | Stmt::Catch { .. } => Ok(Value::Null),
        }
    }

    /// An application that is deployed does start. So where set-up seems bound to fail, it was misread, and goes on.
    pub(super) fn throw(&self, error: Value) -> Flow {
        let is_conditional = self.frames.last().is_some_and(|frame| frame.forks > 0);
        if self.visit.is_some() || is_conditional { Err(Exit::Throw(error)) } else { Ok(Value::Null) }
    }

    fn cases(&mut self, scope: ScopeId, subject: Value, cases: &[Stmt], from: usize) -> Flow {
        let labels_of = |case: &Stmt| if let Stmt::Case { labels, .. } = case { *labels } else { Exprs::default() };
        let Some(next) = (from..cases.len()).find(|index| !labels_of(&cases[*index]).is_empty()) else {
            let default = cases.iter().position(|case| labels_of(case).is_empty());
            return self.run_cases(scope, &cases[default.unwrap_or(cases.len())..]);
        };
        let mut fits = Some(false);
        for label in &self.unit(scope)[labels_of(&cases[next])] {
            self.visit.iter_mut().for_each(|visit| visit.is_comparing = true);
            let label = self.eval(scope, *label);
            self.visit.iter_mut().for_each(|visit| visit.is_comparing = false);
            let label = label?;
            fits = match self.equal(subject, label) {
                Some(false) => fits,
                other => other.or(fits.filter(|fits| *fits)),
            };
        }
        self.branch_on(fits.map_or(Value::unknown(), Value::Bool), |machine, fits| match fits {
            true => machine.run_cases(scope, &cases[next..]),
            false => deeper(|| machine.cases(scope, subject, cases, next + 1)),
        })
    }

    fn run_cases(&mut self, scope: ScopeId, cases: &[Stmt]) -> Flow {
        for case in cases {
            let Stmt::Case { body, falls_through, .. } = *case else { continue };
            match self.run(scope, body) {
                Ok(_) if falls_through => {}
                Ok(_) => break,
                Err(Exit::Break) if self.family(scope) != Family::Python => break,
                exit => return exit,
            }
        }
        Ok(Value::Null)
    }

    fn catch(&mut self, scope: ScopeId, catches: Block, error: Value) -> Flow {
        let unit = self.unit(scope);
        let mut thrown: Vec<_> = self.lineage(error).into_iter().map(|class| self.label(class)).collect();
        thrown.push(self.label(error));
        for catch in &unit[catches] {
            let Stmt::Catch { types, variable, body } = *catch else { continue };
            let is_caught = |ty: &ExprId| {
                // A library's class may be imported under another name.
                unit[*ty].name().is_some_and(|name| {
                    throughline_core::text::listed(&name, CATCH_ALLS)
                        || thrown.iter().any(|it| !it.is_empty() && name.ends_with(it.as_str()))
                })
            };
            if types.is_empty() || error == Value::Fault || unit[types].iter().any(is_caught) {
                variable.into_iter().for_each(|variable| self.set_variable(scope, variable, error));
                return self.run(scope, body);
            }
        }
        Err(Exit::Throw(error))
    }
}
