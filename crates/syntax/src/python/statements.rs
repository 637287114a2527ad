//! Statements.

use tree_sitter::Node;

use super::Python;
use crate::lower::{Lowering, Syntax};
use crate::{ExprKind, Stmt};

impl Lowering<'_, Python> {
    pub(super) fn lower_statement(&mut self, node: Node) {
        let statement = match node.kind() {
            "import_statement" | "import_from_statement" => return self.import(node),
            "function_definition" | "class_definition" => return self.definition(node, Vec::new()),
            "decorated_definition" => {
                let decorators = node.parts().into_iter().filter(|part| part.kind() == "decorator").collect();
                return node.field("definition").map_or((), |definition| self.definition(definition, decorators));
            }
            "type_alias_statement" => return self.type_alias(node),
            "block" | "expression_statement" | "else_clause" | "finally_clause" | "ERROR" => {
                return self.statements(node.parts());
            }
            // A string that stands alone is documentation.
            "pass_statement" | "future_import_statement" | "string" => return,
            "global_statement" | "nonlocal_statement" => {
                let names: Vec<_> = node.parts().into_iter().map(|name| (self.owner, self.text(name).into())).collect();
                return self.grammar.outer_names.extend(names);
            }
            "assignment" => match self.assignment(node) {
                assignment if matches!(self.unit[assignment].kind, ExprKind::Assign { .. }) => Stmt::Expr(assignment),
                _ => return,
            },
            "return_statement" => {
                let value = self.optional(node.first());
                return self.emit_return(value);
            }
            "raise_statement" => {
                self.statements(node.field("cause"));
                Stmt::Throw(self.optional(node.first()))
            }
            "assert_statement" => {
                let condition = self.expr(node.first());
                let otherwise = self.block(|python| {
                    let message = python.optional(node.parts().get(1).copied());
                    python.emit(Stmt::Throw(message));
                });
                Stmt::If { condition, then: self.block(|_| {}), otherwise }
            }
            "break_statement" => Stmt::Break,
            "continue_statement" => Stmt::Continue,
            "if_statement" => self.branch(node, &node.fields("alternative")),
            "while_statement" | "for_statement" => {
                let repeated = self.repeat(node);
                self.emit(repeated);
                return self.statements(node.field("alternative"));
            }
            "with_statement" => return self.with(node),
            "try_statement" => self.attempt(node),
            "match_statement" => self.switch(node),
            _ => return self.evaluate(node),
        };
        self.emit(statement);
    }

    fn branch(&mut self, node: Node, rest: &[Node]) -> Stmt {
        let (condition, then) = (self.expr(node.field("condition")), self.block_of(node.field("consequence")));
        let otherwise = self.block(|python| match rest {
            [next, rest @ ..] if next.kind() == "elif_clause" => {
                python.deeper(*next, |python| python.branch(*next, rest)).into_iter().for_each(|it| python.emit(it));
            }
            _ => python.statements(rest.iter().copied()),
        });
        Stmt::If { condition, then, otherwise }
    }

    fn repeat(&mut self, node: Node) -> Stmt {
        let (condition, collection) = (self.optional(node.field("condition")), self.optional(node.field("right")));
        let body = self.block(|python| {
            if let (Some(target), Some(collection)) = (node.field("left"), collection) {
                let element = python.push(ExprKind::Element(collection), target.line());
                python.give(target, element);
            }
            python.statements(node.field("body"));
        });
        Stmt::Loop { condition, body }
    }

    fn with(&mut self, node: Node) {
        for item in node.part("with_clause").parts() {
            let Some(mut value) = item.field("value") else { continue };
            if value.kind() == "parenthesized_expression" {
                value = value.first().unwrap_or(value);
            }
            match value.field("alias") {
                Some(target) => {
                    let manager = self.expr(value.first());
                    let entered = self.push(ExprKind::Enter(manager), value.line());
                    self.give(target, entered);
                }
                None => self.evaluate(value),
            }
        }
        // `with suppress(Error):` is a `try` whose `except` does nothing.
        let managers =
            node.part("with_clause").parts().into_iter().filter_map(|item| item.field("value").field("function"));
        if !managers.into_iter().any(|manager| self.text(manager).ends_with("suppress")) {
            return self.statements(node.field("body"));
        }
        let catch = Stmt::Catch { types: Default::default(), variable: None, body: Default::default() };
        let (body, catches) = (self.block_of(node.field("body")), self.block(|python| python.emit(catch)));
        self.emit(Stmt::Try { body, catches, finally: Default::default() });
    }

    fn attempt(&mut self, node: Node) -> Stmt {
        let body =
            self.block(|python| python.statements(node.field("body").into_iter().chain(node.part("else_clause"))));
        let catches = self.block(|python| {
            for clause in node.parts().into_iter().filter(|part| part.kind().starts_with("except")) {
                let catch = python.catch(clause);
                python.emit(catch);
            }
        });
        Stmt::Try { body, catches, finally: self.block_of(node.part("finally_clause")) }
    }

    fn catch(&mut self, clause: Node) -> Stmt {
        let (caught, name) = match clause.field("value") {
            Some(aliased) if aliased.kind() == "as_pattern" => (aliased.first(), aliased.field("alias")),
            caught => (caught, clause.field("alias")),
        };
        let listed = caught.filter(|caught| caught.kind() == "tuple").map_or(Vec::from_iter(caught), Syntax::parts);
        let types = self.list_of(listed, Self::ty);
        let mut variable = None;
        let body = self.block(|python| {
            if let Some(name) = name {
                let (value, ty) = (python.nothing(name.line()), python.push(ExprKind::Union(types), name.line()));
                let error = python.push(ExprKind::Cast { value, ty }, name.line());
                python.give(name, error);
                variable = python.declared_here(python.text(name));
            }
            python.statements(clause.part("block"));
        });
        Stmt::Catch { types, variable, body }
    }

    fn switch(&mut self, node: Node) -> Stmt {
        let subject = self.optional(node.field("subject"));
        let cases = self.block(|python| {
            for case in node.field("body").parts() {
                let mut tests = case.parts();
                tests.retain(|part| part.kind() != "block" && python.text(*part) != "_");
                let (labels, body) = (python.exprs(tests), python.block_of(case.field("consequence")));
                python.emit(Stmt::Case { labels, body, falls_through: false });
            }
        });
        Stmt::Switch { subject, cases }
    }
}
