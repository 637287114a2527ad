//! Assignments, and the other places where a name takes a value.

use tree_sitter::Node;

use super::Python;
use crate::lower::{Lowering, Syntax};
use crate::{DefId, DefKind, ExprId, ExprKind, Stmt};

impl Lowering<'_, Python> {
    /// Whether assigning to `target` here declares it.
    fn is_new(&self, target: Node) -> bool {
        let name = self.text(target);
        let function = self.unit.function_around(self.owner);
        target.kind() == "identifier"
            && self.declared_here(name).is_none()
            && !function.is_some_and(|function| self.grammar.outer_names.contains(&(function, name.into())))
    }

    fn declare(&mut self, name: Node, whole: Node) -> DefId {
        let text = self.text(name);
        let kind = match self.unit[self.owner].kind {
            DefKind::Class => DefKind::Field,
            DefKind::Module if !text.contains(char::is_lowercase) && text != "_" => DefKind::Constant,
            _ => DefKind::Variable,
        };
        self.define(kind, Some(name), whole)
    }

    pub(super) fn assignment(&mut self, node: Node) -> ExprId {
        let (right, line) = (node.field("right"), node.line());
        let Some(left) = node.field("left") else { return self.expr(right) };
        if self.is_new(left) {
            let def = self.declare(left, node);
            self.header_ends(def, right);
            self.def(def).ty = node.field("type").map(|ty| self.inside(def, |python| python.ty(ty)));
            // In `a = b = 1`, `b` is declared beside `a` and not inside it.
            match right {
                Some(chained) if chained.kind() == "assignment" => self.def(def).value = Some(self.expr(chained)),
                _ => self.initialise(def, |python| python.optional(right)),
            }
            self.bind(def);
            self.emit(Stmt::Declare(def));
            return self.reference(def, line);
        }
        let mut value = self.expr(right);
        if let Some(ty) = node.field("type") {
            let ty = self.ty(ty);
            value = self.push(ExprKind::Cast { value, ty }, line);
        }
        if is_unpacking(left) {
            self.give(left, value);
            return self.nothing(line);
        }
        let target = self.expr(left);
        self.assign(target, "=", value)
    }

    /// Gives `value` to a name, a member, or a list of those.
    pub(super) fn give(&mut self, target: Node, value: ExprId) {
        if is_unpacking(target) {
            let source = self.temporary(Some(value), target.line());
            for (index, part) in (0..).zip(target.parts()) {
                let whole = self.reference(source, part.line());
                let is_rest = part.kind().starts_with("list_splat");
                let value = if is_rest { whole } else { self.push(ExprKind::Part { whole, index }, part.line()) };
                self.deeper(part, |python| python.give(part.first().filter(|_| is_rest).unwrap_or(part), value));
            }
        } else if let Some(inner) =
            target.first().filter(|_| matches!(target.kind(), "as_pattern_target" | "parenthesized_expression"))
        {
            self.deeper(inner, |python| python.give(inner, value));
        } else if self.is_new(target) {
            let def = self.declare(target, target);
            self.def(def).value = Some(value);
            self.bind(def);
            self.emit(Stmt::Declare(def));
        } else {
            let target = self.expr(target);
            let assignment = self.assign(target, "=", value);
            self.emit(Stmt::Expr(assignment));
        }
    }
}

fn is_unpacking(target: Node) -> bool {
    matches!(target.kind(), "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" | "expression_list")
}
