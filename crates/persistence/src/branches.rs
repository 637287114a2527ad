//! The statements that one run of a function cannot reach, going by what is known of its conditions.

use throughline_syntax::{Block, ExprId, ExprKind, Stmt, Unit};

/// `test` tells the truth of a condition that is made with no `not`, `and` or `or`, where that is known.
pub fn truth(unit: &Unit, condition: ExprId, test: &dyn Fn(ExprId) -> Option<bool>) -> Option<bool> {
    match unit[condition].kind {
        ExprKind::Unary { operator, operand } if operator == "!" => truth(unit, operand, test).map(|it| !it),
        ExprKind::Binary { operator, left, right } if operator == "&&" || operator == "||" => {
            let (deciding, sides) = (operator == "||", [left, right].map(|it| truth(unit, it, test)));
            if sides.contains(&Some(deciding)) { Some(deciding) } else { sides[0].and(sides[1]) }
        }
        _ => test(condition),
    }
}

/// The expression of each statement in `body`, in the order of the source, with whether it may run.
pub fn statements(unit: &Unit, body: Block, test: &dyn Fn(ExprId) -> Option<bool>) -> Vec<(ExprId, bool)> {
    let mut walk = Walk { unit, test, found: Vec::new() };
    walk.block(body, true);
    walk.found
}

struct Walk<'w> {
    unit: &'w Unit,
    test: &'w dyn Fn(ExprId) -> Option<bool>,
    found: Vec<(ExprId, bool)>,
}

impl Walk<'_> {
    /// Whether the code after it may run.
    fn block(&mut self, block: Block, mut runs: bool) -> bool {
        let unit = self.unit;
        for statement in &unit[block] {
            match *statement {
                Stmt::Expr(expr) => self.note(Some(expr), runs),
                Stmt::Declare(def) => self.note(unit[def].value, runs),
                Stmt::Return(value) | Stmt::Throw(value) => self.note(value, std::mem::take(&mut runs)),
                Stmt::If { condition, then, otherwise } => {
                    let truth = runs.then(|| truth(unit, condition, self.test)).flatten();
                    self.note(Some(condition), runs);
                    let after_then = self.block(then, runs && truth != Some(false));
                    runs = self.block(otherwise, runs && truth != Some(true)) || after_then;
                }
                Stmt::Try { body, catches, finally } => {
                    let (after_body, after_catches) = (self.block(body, runs), self.block(catches, runs));
                    self.block(finally, runs);
                    runs = after_body || after_catches && !catches.is_empty();
                }
                Stmt::Loop { condition: expr, body } | Stmt::Switch { subject: expr, cases: body } => {
                    self.note(expr, runs);
                    self.block(body, runs);
                }
                Stmt::Catch { body, .. } | Stmt::Case { body, .. } => _ = self.block(body, runs),
                Stmt::Break | Stmt::Continue => {}
            }
        }
        runs
    }

    fn note(&mut self, expr: Option<ExprId>, runs: bool) {
        self.found.extend(expr.map(|it| (it, runs)));
    }
}
