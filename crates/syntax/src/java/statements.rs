//! Statements.

use tree_sitter::Node;

use super::Java;
use crate::lower::{Lowering, Syntax};
use crate::{DefId, DefKind, ExprId, ExprKind, Stmt};

impl Lowering<'_, Java> {
    pub(super) fn lower_statement(&mut self, node: Node) {
        if self.declaration(node) {
            return;
        }
        let statement = match node.kind() {
            "block" => return self.scoped(|java| java.statements(node.parts())),
            "expression_statement" | "synchronized_statement" | "assert_statement" | "ERROR" => {
                return self.statements(node.parts());
            }
            "labeled_statement" => return self.statements(node.parts().into_iter().skip(1)),
            "return_statement" => {
                let value = self.optional(node.first());
                return self.emit_return(value);
            }
            "yield_statement" => {
                self.give_switch_result(node.first());
                Stmt::Break
            }
            "throw_statement" => Stmt::Throw(self.optional(node.first())),
            "break_statement" => Stmt::Break,
            "continue_statement" => Stmt::Continue,
            "if_statement" => Stmt::If {
                condition: self.expr(node.field("condition")),
                then: self.block_of(node.field("consequence")),
                otherwise: self.block_of(node.field("alternative")),
            },
            "while_statement" | "do_statement" => Stmt::Loop {
                condition: self.optional(node.field("condition")),
                body: self.block_of(node.field("body")),
            },
            "for_statement" => self.scoped(|java| {
                java.statements(node.fields("init"));
                let condition = java.optional(node.field("condition"));
                let steps = node.field("body").into_iter().chain(node.fields("update"));
                Stmt::Loop { condition, body: java.block(|java| java.statements(steps)) }
            }),
            "enhanced_for_statement" => self.scoped(|java| java.for_each(node)),
            "switch_expression" => self.switch(node, None),
            "try_statement" | "try_with_resources_statement" => self.attempt(node),
            _ => return self.evaluate(node),
        };
        self.emit(statement);
    }

    fn for_each(&mut self, node: Node) -> Stmt {
        let collection = self.expr(node.field("value"));
        let body = self.block(|java| {
            if let Some(name) = node.field("name") {
                let element = java.push(ExprKind::Element(collection), name.line());
                let def = java.variable(name, Some(element));
                java.typed(def, node);
            }
            java.statements(node.field("body"));
        });
        Stmt::Loop { condition: None, body }
    }

    pub(super) fn switch_value(&mut self, node: Node) -> ExprId {
        let result = self.temporary(None, node.line());
        let switch = self.switch(node, Some(result));
        self.emit(switch);
        self.reference(result, node.line())
    }

    fn switch(&mut self, node: Node, result: Option<DefId>) -> Stmt {
        let subject = self.optional(node.field("condition"));
        let outer = self.grammar.switch_result;
        self.grammar.switch_result = result.or(outer);
        let cases = self.scoped(|java| {
            java.block(|java| {
                for case in node.field("body").parts() {
                    let case = java.case(case, result.is_some());
                    java.emit(case);
                }
            })
        });
        self.grammar.switch_result = outer;
        Stmt::Switch { subject, cases }
    }

    fn case(&mut self, node: Node, has_value: bool) -> Stmt {
        let (labels, statements): (Vec<_>, Vec<_>) =
            node.parts().into_iter().partition(|part| part.kind() == "switch_label");
        let is_rule = node.kind() == "switch_rule";
        let mut lowered = Default::default();
        let body = self.block(|java| {
            lowered = java.exprs(labels.into_iter().flat_map(Syntax::parts).collect());
            match statements[..] {
                [value] if is_rule && has_value && value.kind() == "expression_statement" => {
                    java.give_switch_result(value.first());
                }
                _ => java.statements(statements),
            }
        });
        Stmt::Case { labels: lowered, body, falls_through: !is_rule }
    }

    fn give_switch_result(&mut self, value: Option<Node>) {
        let mut expr = self.expr(value);
        if let Some(result) = self.grammar.switch_result {
            let target = self.reference(result, value.line());
            expr = self.assign(target, "=", expr);
        }
        self.emit(Stmt::Expr(expr));
    }

    fn attempt(&mut self, node: Node) -> Stmt {
        let body = self.block(|java| {
            java.scoped(|java| {
                for resource in node.field("resources").parts() {
                    match resource.field("name") {
                        Some(name) => {
                            let value = java.optional(resource.field("value"));
                            let def = java.variable(name, value);
                            java.typed(def, resource);
                        }
                        None => java.evaluate(resource),
                    }
                }
                java.statements(node.field("body"));
            });
        });
        let catches = self.block(|java| {
            for clause in node.parts().into_iter().filter(|part| part.kind() == "catch_clause") {
                let catch = java.scoped(|java| java.catch(clause));
                java.emit(catch);
            }
        });
        Stmt::Try { body, catches, finally: self.block_of(node.part("finally_clause").first()) }
    }

    fn catch(&mut self, clause: Node) -> Stmt {
        let parameter = clause.part("catch_formal_parameter");
        let types = self.type_arguments(parameter.part("catch_type"));
        let variable = parameter.field("name").map(|name| {
            let def = self.define(DefKind::Variable, Some(name), name);
            self.def(def).ty = Some(self.push(ExprKind::Union(types), name.line()));
            self.bind(def);
            def
        });
        Stmt::Catch { types, variable, body: self.block_of(clause.field("body")) }
    }
}
