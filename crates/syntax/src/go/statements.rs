//! Statements.

use tree_sitter::Node;

use super::Go;
use crate::lower::{Lowering, Syntax};
use crate::{DefKind, ExprId, ExprKind, Stmt};

impl Lowering<'_, Go> {
    pub(super) fn lower_statement(&mut self, node: Node) {
        let statement = match node.kind() {
            "package_clause" => return self.unit.package = Some(self.text(node.first()).into()),
            "import_spec" => return self.import(node),
            "type_declaration" | "var_declaration" | "const_declaration" => return self.specs(node),
            "function_declaration" => Stmt::Declare(self.function(DefKind::Function, node)),
            "method_declaration" => Stmt::Declare(self.function(DefKind::Method, node)),
            "block" => return self.scoped(|go| go.statements(node.parts())),
            "import_declaration"
            | "import_spec_list"
            | "statement_list"
            | "expression_statement"
            | "go_statement"
            | "defer_statement"
            | "labeled_statement"
            | "ERROR" => return self.statements(node.parts()),
            "label_name" | "empty_statement" | "goto_statement" | "fallthrough_statement" => return,
            "short_var_declaration" | "assignment_statement" | "receive_statement" => return self.assignment(node),
            "inc_statement" | "dec_statement" => Stmt::Expr(self.step(node.first(), node)),
            "return_statement" => {
                let value = self.optional(node.first());
                return self.emit_return(value);
            }
            "break_statement" => Stmt::Break,
            "continue_statement" => Stmt::Continue,
            "if_statement" => self.scoped(|go| {
                go.statements(node.field("initializer"));
                Stmt::If {
                    condition: go.expr(node.field("condition")),
                    then: go.block_of(node.field("consequence")),
                    otherwise: go.block_of(node.field("alternative")),
                }
            }),
            "for_statement" => self.scoped(|go| go.repeat(node)),
            "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
                self.scoped(|go| go.switch(node))
            }
            _ => return self.evaluate(node),
        };
        self.emit(statement);
    }

    fn assignment(&mut self, node: Node) {
        let targets = node.field("left").parts();
        let values = node
            .field("right")
            .map_or(Vec::new(), |right| if right.kind() == "expression_list" { right.parts() } else { vec![right] });
        let values: Vec<_> = match values[..] {
            [call] if targets.len() != 1 => {
                let source = self.shared(call);
                (0..targets.len()).map(|index| self.part_of(source, index)).collect()
            }
            _ => values.into_iter().map(|value| self.expr(value)).collect(),
        };
        self.give(node, targets, values);
    }

    fn give(&mut self, node: Node, targets: Vec<Node>, values: Vec<ExprId>) {
        let declares = node.has_token(":=");
        let operator = node.field("operator").map_or("=", |operator| self.text(operator));
        for (target, value) in targets.into_iter().zip(values) {
            let name = self.text(target);
            if name == "_" {
                // A part that is thrown away has been evaluated with its whole.
                if !matches!(self.unit[value].kind, ExprKind::Key(_) | ExprKind::Element(_) | ExprKind::Part { .. }) {
                    self.emit(Stmt::Expr(value));
                }
            } else if declares && self.declared_here(name).is_none() {
                let def = self.variable(target, Some(value));
                self.unit.exprs[value.index()].owner = def;
            } else {
                let target = self.expr(target);
                let assignment = self.assign(target, operator, value);
                self.emit(Stmt::Expr(assignment));
            }
        }
    }

    fn repeat(&mut self, node: Node) -> Stmt {
        let (range, clause) = (node.part("range_clause"), node.part("for_clause"));
        self.statements(clause.field("initializer"));
        let bare = node.first().filter(|first| !matches!(first.kind(), "block" | "range_clause" | "for_clause"));
        let (condition, collection) =
            (self.optional(clause.field("condition").or(bare)), self.optional(range.field("right")));
        let body = self.block(|go| {
            if let (Some(range), Some(collection)) = (range, collection) {
                let taken =
                    [ExprKind::Key(collection), ExprKind::Element(collection)].map(|kind| go.push(kind, range.line()));
                match range.field("left") {
                    Some(targets) => go.give(range, targets.parts(), taken.into()),
                    None => go.emit(Stmt::Expr(collection)),
                }
            }
            go.statements(node.field("body").into_iter().chain(clause.field("update")));
        });
        Stmt::Loop { condition, body }
    }

    fn switch(&mut self, node: Node) -> Stmt {
        self.statements(node.field("initializer"));
        let subject = self.optional(node.field("value"));
        let cases = self.block(|go| {
            for case in node.parts().into_iter().filter(|part| part.kind().ends_with("_case")) {
                let types = go.list_of(case.fields("type"), Self::ty);
                let labels = if types.is_empty() { go.exprs(case.field("value").parts()) } else { types };
                let statements = case.part("statement_list");
                let lower = |go: &mut Self| {
                    // In a case of one type, the variable of a type switch has that type.
                    if let Some(alias) = node.field("alias").first() {
                        let def = go.variable(alias, subject);
                        go.def(def).ty = if let [only] = go.unit[types] { Some(only) } else { None };
                    }
                    go.statements(case.field("communication").into_iter().chain(statements));
                };
                let body = go.block(|go| go.scoped(lower));
                go.emit(Stmt::Case { labels, body, falls_through: statements.part("fallthrough_statement").is_some() });
            }
        });
        Stmt::Switch { subject, cases }
    }
}
