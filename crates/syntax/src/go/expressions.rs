//! Expressions and types.

use tree_sitter::Node;

use super::Go;
use crate::lower::{Lowering, Syntax};
use crate::{DefKind, ExprId, ExprKind, Exprs, Flags, Role};

impl Lowering<'_, Go> {
    pub(super) fn lower_expr(&mut self, node: Node) -> ExprId {
        let text = self.text(node);
        let quoted = || text.get(1..text.len().saturating_sub(1)).unwrap_or_default();
        let kind = match node.kind() {
            "identifier" | "iota" | "package_identifier" => return self.name(node),
            "nil" => ExprKind::Null,
            "true" | "false" => ExprKind::Bool(text == "true"),
            "int_literal" | "float_literal" | "imaginary_literal" => ExprKind::Number(self.literal(text)),
            "rune_literal" => ExprKind::Char(self.unescaped(quoted())),
            "interpreted_string_literal" => ExprKind::Str(self.unescaped(quoted())),
            "raw_string_literal" => ExprKind::Str(self.literal(&quoted().replace('\r', ""))),
            "parenthesized_expression" | "literal_element" => return self.expr(node.first()),
            "expression_list" => match node.parts()[..] {
                [only] => return self.expr(only),
                _ => ExprKind::Tuple(self.exprs(node.parts())),
            },
            "selector_expression" => {
                let object = self.expr(node.field("operand"));
                return self.member(object, node.field("field"));
            }
            "index_expression" => {
                ExprKind::Index { object: self.expr(node.field("operand")), index: self.expr(node.field("index")) }
            }
            "slice_expression" => {
                let object = self.expr(node.field("operand"));
                ExprKind::Slice {
                    object,
                    bounds: self.bounds(&["start", "end", "capacity"].map(|part| node.field(part)), node.line()),
                }
            }
            "call_expression" => {
                return self.invocation(
                    node.field("function"),
                    node.field("type_arguments"),
                    node.field("arguments").parts(),
                );
            }
            // The grammar cannot tell `F[T](x)` from a conversion; a call of a type is one.
            "type_conversion_expression" => match node.field("type") {
                Some(generic) if generic.kind() == "generic_type" => {
                    return self.invocation(
                        generic.field("type"),
                        generic.field("type_arguments"),
                        node.fields("operand"),
                    );
                }
                _ => self.cast(node),
            },
            "type_assertion_expression" => self.cast(node),
            "variadic_argument" => ExprKind::Spread(self.expr(node.first())),
            "composite_literal" => {
                let class = node.field("type").map(|ty| self.ty(ty));
                return self.composite(class, node.field("body"));
            }
            "literal_value" => return self.composite(None, Some(node)),
            "binary_expression" => self.binary(node, self.text(node.field("operator"))),
            "unary_expression" => match (self.text(node.field("operator")), self.expr(node.field("operand"))) {
                ("<-", channel) => ExprKind::Element(channel),
                (operator, operand) => ExprKind::Unary { operator: operator.into(), operand },
            },
            "func_literal" => {
                let def = self.function(DefKind::Closure, node);
                self.flag(def, Flags::LOCAL, true);
                ExprKind::Function(def)
            }
            "block" | "statement_list" => {
                self.statement(node);
                ExprKind::Other(Exprs::default())
            }
            kind if kind.ends_with("_type") || kind == "type_identifier" => return self.ty(node),
            _ => self.other(node),
        };
        self.push(kind, node.line())
    }

    fn cast(&mut self, node: Node) -> ExprKind {
        let value = self.expr(node.field("operand"));
        ExprKind::Cast { value, ty: node.field("type").map_or(value, |ty| self.ty(ty)) }
    }

    fn invocation(&mut self, function: Option<Node>, type_arguments: Option<Node>, arguments: Vec<Node>) -> ExprId {
        let callee = self.expr(function);
        let type_args = self.list_of(type_arguments.parts(), Self::ty);
        let args = self.exprs(arguments);
        // Nor can it tell `F[T](x, y)` from calling an element.
        if let ExprKind::Index { object, .. } = self.unit[callee].kind {
            self.mark(object, Role::Callee);
        }
        self.call(callee, args, type_args)
    }

    /// `class` is absent in an element of another literal, whose type tells what it is.
    fn composite(&mut self, class: Option<ExprId>, body: Option<Node>) -> ExprId {
        let class = class.unwrap_or_else(|| self.nothing(body.line()));
        self.mark(class, Role::Constructed);
        let is_map = matches!(self.unit[class].kind, ExprKind::MapOf { .. } | ExprKind::ArrayOf(_));
        let args = self.list_of(body.parts(), |go, element| {
            let (key, value) = (element.field("key"), element.field("value"));
            let kind = match key.first() {
                Some(name) if name.kind() == "identifier" && !is_map => {
                    ExprKind::Keyword { name: go.text(name).into(), value: go.expr(value) }
                }
                Some(_) => ExprKind::Pair { key: go.expr(key), value: go.expr(value) },
                None => return go.expr(element),
            };
            go.push(kind, element.line())
        });
        self.push(ExprKind::New { class, args, body: None }, self.unit[class].line)
    }

    pub(super) fn ty(&mut self, node: Node) -> ExprId {
        let ty = self.deeper(node, |go| go.lower_type(node)).unwrap_or_else(|| self.nothing(node.line()));
        self.mark(ty, Role::Type)
    }

    fn optional_type(&mut self, node: Option<Node>) -> ExprId {
        match node {
            Some(node) => self.ty(node),
            None => self.nothing(0),
        }
    }

    fn lower_type(&mut self, node: Node) -> ExprId {
        let kind = match node.kind() {
            "type_identifier" | "identifier" => return self.name(node),
            "qualified_type" => {
                let package = self.expr(node.field("package"));
                return self.member(package, node.field("name"));
            }
            "pointer_type" | "parenthesized_type" | "negated_type" => return self.optional_type(node.first()),
            "type_elem" | "type_constraint" => match node.parts()[..] {
                [only] => return self.ty(only),
                _ => ExprKind::Union(self.list_of(node.parts(), Self::ty)),
            },
            "generic_type" => ExprKind::Generic {
                base: self.optional_type(node.field("type")),
                args: self.list_of(node.field("type_arguments").parts(), Self::ty),
            },
            "slice_type" | "array_type" | "implicit_length_array_type" => {
                ExprKind::ArrayOf(self.optional_type(node.field("element")))
            }
            "map_type" => ExprKind::MapOf {
                key: self.optional_type(node.field("key")),
                value: self.optional_type(node.field("value")),
            },
            // `range` gives a channel's values where it gives a map's keys.
            "channel_type" => {
                let value = self.optional_type(node.field("value"));
                ExprKind::MapOf { key: value, value }
            }
            "function_type" => ExprKind::Function(self.function(DefKind::Closure, node)),
            "struct_type" | "interface_type" => {
                let def = self.define(
                    if node.kind() == "struct_type" { DefKind::Struct } else { DefKind::Interface },
                    None,
                    node,
                );
                self.inside(def, |go| go.type_members(node));
                ExprKind::Class(def)
            }
            _ => self.other(node),
        };
        self.push(kind, node.line())
    }
}
