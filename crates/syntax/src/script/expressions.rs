//! Expressions, JSX among them.

use tree_sitter::Node;

use super::Script;
use super::functions::is_function;
use super::variables::Binder;
use crate::lower::{Lowering, Syntax};
use crate::{DefKind, ExprId, ExprKind, Exprs, Flags, Role};

impl Lowering<'_, Script> {
    pub(super) fn lower_expr(&mut self, node: Node) -> ExprId {
        let kind = match node.kind() {
            // The empty path is the file's own module.
            "identifier" | "member_expression" if self.is_exports(Some(node)) => return self.module("", node.line()),
            "identifier" | "shorthand_property_identifier" | "shorthand_property_identifier_pattern" => {
                return self.name(node);
            }
            "this" => ExprKind::This,
            "super" => ExprKind::Super,
            "null" | "undefined" => ExprKind::Null,
            "true" | "false" => ExprKind::Bool(node.kind() == "true"),
            "number" => ExprKind::Number(self.literal(self.text(node))),
            "string" => ExprKind::Str(self.unescaped(self.word(Some(node)))),
            "template_string" => {
                let holes = node.parts().into_iter().filter(|part| part.kind() == "template_substitution");
                let holes: Vec<_> = holes.map(|hole| (hole, hole.first())).collect();
                self.interpolated(node.start_byte() + 1..node.end_byte().saturating_sub(1), &holes, false, node.line())
            }
            "regex" => ExprKind::Regex(self.literal(self.text(node.field("pattern")))),
            "parenthesized_expression"
            | "non_null_expression"
            | "jsx_expression"
            | "expression_statement"
            | "instantiation_expression" => return self.expr(node.first()),
            "sequence_expression" => {
                let mut parts = node.parts();
                let last = parts.pop();
                self.statements(parts);
                return self.expr(last);
            }
            "member_expression" | "nested_identifier" => {
                let object = self.expr(node.field("object"));
                return self.member(object, node.field("property"));
            }
            "subscript_expression" => match (self.expr(node.field("object")), node.field("index")) {
                (object, Some(key)) if key.kind() == "string" => {
                    ExprKind::Field { object, name: self.word(Some(key)).into() }
                }
                (object, index) => ExprKind::Index { object, index: self.expr(index) },
            },
            "call_expression" => return self.loaded_module(node).unwrap_or_else(|| self.invocation(node)),
            "new_expression" => {
                let class = self.expr(node.field("constructor"));
                let class = self.applied(class, node.field("type_arguments"));
                self.mark(class, Role::Constructed);
                let args = self.exprs(node.field("arguments").parts());
                return self.push(ExprKind::New { class, args, body: None }, self.unit[class].line);
            }
            "assignment_expression" => return self.common_export(node).unwrap_or_else(|| self.assignment(node)),
            "augmented_assignment_expression" => {
                let (target, value) = (self.expr(node.field("left")), self.expr(node.field("right")));
                return self.assign(target, self.text(node.field("operator")), value);
            }
            "update_expression" => return self.step(node.field("argument"), node),
            "binary_expression" => self.binary(node, self.text(node.field("operator"))),
            "unary_expression" => ExprKind::Unary {
                operator: self.text(node.field("operator")).into(),
                operand: self.expr(node.field("argument")),
            },
            "ternary_expression" => {
                self.conditional(["condition", "consequence", "alternative"].map(|part| node.field(part)))
            }
            "await_expression" => ExprKind::Await(self.expr(node.first())),
            "yield_expression" => self.yielded(node, node.has_token("*")),
            "spread_element" => ExprKind::Spread(self.expr(node.first())),
            "array" => ExprKind::List(self.exprs(node.parts())),
            "object" => self.object(node),
            "class" => {
                let def = self.define(DefKind::Class, node.field("name"), node);
                self.flag(def, Flags::LOCAL, true);
                self.class(def, node);
                ExprKind::Class(def)
            }
            "as_expression" | "satisfies_expression" | "type_assertion" => return self.cast(node),
            "jsx_element" => self.markup(node.field("open_tag"), node.parts()),
            "jsx_self_closing_element" => self.markup(Some(node), Vec::new()),
            "jsx_attribute" => {
                let parts = node.parts();
                ExprKind::Keyword {
                    name: self.text(parts.first().copied()).into(),
                    value: self.expr(parts.get(1).copied()),
                }
            }
            kind if kind == "method_definition" || is_function(node) => self.closure(node),
            "lexical_declaration"
            | "variable_declaration"
            | "function_declaration"
            | "class_declaration"
            | "statement_block" => {
                self.statement(node);
                ExprKind::Other(Exprs::default())
            }
            _ => self.other(node),
        };
        self.push(kind, node.line())
    }

    fn invocation(&mut self, node: Node) -> ExprId {
        // The TypeScript grammar reads `await f<T>()` as `(await f)<T>()`.
        let function = node.field("function");
        let is_awaited = function.is_some_and(|function| function.kind() == "await_expression");
        let callee = self.expr(if is_awaited { function.first() } else { function });
        let type_args = self.type_arguments(node.field("type_arguments"));
        let args = match node.field("arguments") {
            Some(template) if template.kind() == "template_string" => self.exprs(vec![template]),
            list => self.exprs(list.parts()),
        };
        let call = self.call(callee, args, type_args);
        self.unit.tagged.extend(node.field("arguments").filter(|it| it.kind() == "template_string").map(|_| call));
        if is_awaited { self.push(ExprKind::Await(call), node.line()) } else { call }
    }

    fn assignment(&mut self, node: Node) -> ExprId {
        let (left, right) = (node.field("left"), node.field("right"));
        // The TypeScript grammar reads `using x = …` as an assignment.
        let declares = node.has_token("using");
        if declares || left.is_some_and(|left| matches!(left.kind(), "object_pattern" | "array_pattern")) {
            let value = self.expr(right);
            self.give(left, value, if declares { Binder::Constant } else { Binder::Assignment });
            return self.nothing(node.line());
        }
        let value = match (left.field("property"), right) {
            (Some(name), Some(function)) if is_function(function) => self.named_value(self.text(name), function, node),
            _ => self.expr(right),
        };
        let target = self.expr(left);
        self.assign(target, "=", value)
    }

    fn cast(&mut self, node: Node) -> ExprId {
        let (value, written) = match node.parts()[..] {
            [arguments, value] if node.kind() == "type_assertion" => (value, arguments.first()),
            [value, ty] => (value, Some(ty)),
            // `as const`
            _ => return self.expr(node.first()),
        };
        let (value, ty) = (self.expr(value), self.ty(written));
        match node.kind() {
            "satisfies_expression" => value,
            _ => self.push(ExprKind::Cast { value, ty }, node.line()),
        }
    }

    fn markup(&mut self, opening: Option<Node>, mut children: Vec<Node>) -> ExprKind {
        let name = opening.field("name");
        let written = self.text(name);
        let tag = if written.contains('.') || written.starts_with(char::is_uppercase) {
            let component = self.expr(name);
            self.mark(component, Role::Markup)
        } else {
            let text = self.literal(written);
            self.push(ExprKind::Str(text), opening.line())
        };
        children.retain(|child| matches!(child.kind(), "jsx_element" | "jsx_self_closing_element" | "jsx_expression"));
        ExprKind::Markup { tag, parts: self.exprs([opening.fields("attribute"), children].concat()) }
    }
}
