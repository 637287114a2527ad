//! Statements.

use tree_sitter::Node;

use super::Script;
use super::variables::Binder;
use crate::lower::{Lowering, Syntax};
use crate::{DefKind, ExprKind, Exprs, Stmt};

impl Lowering<'_, Script> {
    pub(super) fn lower_statement(&mut self, node: Node) {
        let statement = match node.kind() {
            "import_statement" => return self.import(node),
            "export_statement" => return self.export(node),
            "lexical_declaration" | "variable_declaration" | "using_declaration" => return self.variables(node),
            "function_declaration" | "generator_function_declaration" | "function_signature" => {
                return self.function_declaration(node);
            }
            "class_declaration" | "abstract_class_declaration" => return self.type_declaration(DefKind::Class, node),
            "interface_declaration" => return self.type_declaration(DefKind::Interface, node),
            "enum_declaration" => return self.type_declaration(DefKind::Enum, node),
            "type_alias_declaration" => return self.type_declaration(DefKind::TypeAlias, node),
            "internal_module" | "module" => return self.type_declaration(DefKind::Namespace, node),
            "statement_block" => return self.scoped(|script| script.statements(node.parts())),
            "expression_statement" | "ambient_declaration" | "else_clause" | "finally_clause" | "ERROR" => {
                return self.statements(node.parts());
            }
            "labeled_statement" => return self.statements(node.field("body")),
            "empty_statement" | "hash_bang_line" | "debugger_statement" => return,
            "return_statement" => {
                let value = self.optional(node.first());
                return self.emit_return(value);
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
            "for_statement" => self.scoped(|script| {
                script.statements(node.field("initializer"));
                let condition = script.optional(node.field("condition"));
                let steps = node.field("body").into_iter().chain(node.field("increment"));
                Stmt::Loop { condition, body: script.block(|script| script.statements(steps)) }
            }),
            "for_in_statement" => self.scoped(|script| script.for_each(node)),
            "switch_statement" => self.scoped(|script| script.switch(node)),
            "try_statement" => Stmt::Try {
                body: self.block_of(node.field("body")),
                catches: self.block(|script| script.scoped(|script| script.catch(node.field("handler")))),
                finally: self.block_of(node.field("finalizer")),
            },
            _ => return self.evaluate(node),
        };
        self.emit(statement);
    }

    fn for_each(&mut self, node: Node) -> Stmt {
        let collection = self.expr(node.field("right"));
        let body = self.block(|script| {
            let is_of = script.text(node.field("operator")) == "of";
            let taken = if is_of { ExprKind::Element(collection) } else { ExprKind::Key(collection) };
            let taken = script.push(taken, node.line());
            script.give(node.field("left"), taken, Binder::of(script.text(node.field("kind"))));
            script.statements(node.field("body"));
        });
        Stmt::Loop { condition: None, body }
    }

    fn switch(&mut self, node: Node) -> Stmt {
        let subject = self.optional(node.field("value"));
        let cases = self.block(|script| {
            for case in node.field("body").parts() {
                let labels = script.exprs(case.fields("value"));
                let body = script.block(|script| script.statements(case.fields("body")));
                script.emit(Stmt::Case { labels, body, falls_through: true });
            }
        });
        Stmt::Switch { subject, cases }
    }

    fn catch(&mut self, clause: Option<Node>) {
        if clause.is_none() {
            return;
        }
        let mut variable = None;
        let body = self.block(|script| {
            if let Some(parameter) = clause.field("parameter") {
                let name = Some(parameter).filter(|name| name.kind() == "identifier");
                let def = script.define(DefKind::Variable, name, parameter);
                script.bind(def);
                script.take_apart(Some(parameter).filter(|_| name.is_none()), def, Binder::Block);
                variable = Some(def);
            }
            script.statements(clause.field("body"));
        });
        self.emit(Stmt::Catch { types: Exprs::default(), variable, body });
    }
}
