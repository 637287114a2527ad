//! Expressions and types.

use tree_sitter::Node;

use super::Java;
use crate::lower::{Lowering, Syntax};
use crate::{DefKind, ExprId, ExprKind, Exprs, Flags, Role};

impl Lowering<'_, Java> {
    pub(super) fn lower_expr(&mut self, node: Node) -> ExprId {
        let text = self.text(node);
        let kind = match node.kind() {
            "identifier" => return self.name(node),
            "this" => ExprKind::This,
            "super" => ExprKind::Super,
            "null_literal" => ExprKind::Null,
            "true" | "false" => ExprKind::Bool(text == "true"),
            "character_literal" => ExprKind::Char(self.unescaped(unquoted(text, "'"))),
            "string_literal" if text.starts_with("\"\"\"") => ExprKind::Str(self.unescaped(unquoted(text, "\"\"\""))),
            "string_literal" => ExprKind::Str(self.unescaped(unquoted(text, "\""))),
            kind if kind.ends_with("integer_literal") || kind.ends_with("point_literal") => {
                ExprKind::Number(self.literal(text))
            }
            "parenthesized_expression" => return self.expr(node.first()),
            "field_access" => {
                let object = self.receiver(node);
                return self.member(object, node.field("field"));
            }
            "method_invocation" => return self.invocation(node),
            "explicit_constructor_invocation" => {
                let (callee, args) =
                    (self.expr(node.field("constructor")), self.exprs(node.field("arguments").parts()));
                return self.call(callee, args, Exprs::default());
            }
            "object_creation_expression" => {
                let outer = node.first().filter(|first| first.start_byte() == node.start_byte());
                let class = match self.optional(outer) {
                    Some(outer) => self.member(outer, node.field("type")),
                    None => self.ty(node.field("type")),
                };
                return self.construct(class, node.field("arguments"), node.part("class_body"));
            }
            "array_creation_expression" => {
                let sizes = node.fields("dimensions");
                let depth = sizes
                    .iter()
                    .map(|size| if size.kind() == "dimensions" { self.text(*size).matches('[').count() } else { 1 })
                    .sum();
                let element = self.ty(node.field("type"));
                let ty = self.array_of(element, depth);
                let value = match node.field("value") {
                    Some(value) => self.expr(value),
                    None => {
                        let sizes = self.exprs(sizes);
                        self.push(ExprKind::Other(sizes), node.line())
                    }
                };
                ExprKind::Cast { value, ty }
            }
            "array_initializer" | "element_value_array_initializer" => ExprKind::List(self.exprs(node.parts())),
            "array_access" => {
                ExprKind::Index { object: self.expr(node.field("array")), index: self.expr(node.field("index")) }
            }
            "assignment_expression" => {
                let (target, value) = (self.expr(node.field("left")), self.expr(node.field("right")));
                return self.assign(target, self.text(node.field("operator")), value);
            }
            "update_expression" => return self.step(node.first(), node),
            "binary_expression" => self.binary(node, self.text(node.field("operator"))),
            "unary_expression" => ExprKind::Unary {
                operator: self.text(node.field("operator")).into(),
                operand: self.expr(node.field("operand")),
            },
            "ternary_expression" => {
                self.conditional(["condition", "consequence", "alternative"].map(|part| node.field(part)))
            }
            "cast_expression" => {
                ExprKind::Cast { ty: self.ty(node.field("type")), value: self.expr(node.field("value")) }
            }
            "instanceof_expression" => self.instance_test(node),
            "type_pattern" | "record_pattern" | "pattern" => return self.pattern(node),
            "lambda_expression" => self.lambda(node),
            "method_reference" => {
                let object = self.expr(node.first());
                let name = node.child(node.child_count().saturating_sub(1));
                return self.push(ExprKind::MethodRef { object, name: self.text(name).into() }, name.line());
            }
            "class_literal" => ExprKind::ClassOf(self.ty(node.first())),
            "switch_expression" => return self.switch_value(node),
            "annotation" | "marker_annotation" => {
                let callee = self.ty(node.field("name"));
                self.mark(callee, Role::Annotation);
                let args = self.exprs(node.field("arguments").parts());
                ExprKind::Call { callee, args, type_args: Exprs::default() }
            }
            "element_value_pair" => {
                ExprKind::Keyword { name: self.text(node.field("key")).into(), value: self.expr(node.field("value")) }
            }
            kind if kind.ends_with("_type") || kind.ends_with("_identifier") => return self.ty(Some(node)),
            "local_variable_declaration" | "method_declaration" | "class_declaration" | "block" => {
                self.statement(node);
                ExprKind::Other(Exprs::default())
            }
            _ => self.other(node),
        };
        self.push(kind, node.line())
    }

    /// `Interface.super` is lowered as a field named `super`, as `Outer.this` is one named `this`.
    fn receiver(&mut self, node: Node) -> ExprId {
        let written = node.field("object");
        let object = self.expr(written);
        let qualified = node.find(|part| Some(*part) != written).filter(|next| next.kind() == "super");
        qualified.map_or(object, |keyword| self.member(object, Some(keyword)))
    }

    fn invocation(&mut self, node: Node) -> ExprId {
        let callee = match node.field("object") {
            Some(_) => {
                let object = self.receiver(node);
                self.member(object, node.field("name"))
            }
            None => self.expr(node.field("name")),
        };
        let type_args = self.type_arguments(node.field("type_arguments"));
        let args = self.exprs(node.field("arguments").parts());
        self.call(callee, args, type_args)
    }

    pub(super) fn construct(&mut self, class: ExprId, arguments: Option<Node>, body: Option<Node>) -> ExprId {
        self.mark(class, Role::Constructed);
        let args = self.exprs(arguments.parts());
        let body = body.map(|body| {
            let def = self.define(DefKind::Class, None, body);
            self.shape(def).supertypes.push(class);
            self.inside(def, |java| java.class_body(Some(body)));
            def
        });
        self.push(ExprKind::New { class, args, body }, self.unit[class].line)
    }

    fn lambda(&mut self, node: Node) -> ExprKind {
        let def = self.define(DefKind::Closure, None, node);
        self.flag(def, Flags::ARROW, true);
        self.inside(def, |java| {
            match node.field("parameters") {
                Some(name) if name.kind() == "identifier" => drop(java.parameter(Some(name), name)),
                list => java.parameters(list),
            }
            java.body(|java| match node.field("body") {
                Some(block) if block.kind() == "block" => java.statements(block.parts()),
                value => {
                    let value = java.optional(value);
                    java.emit_return(value);
                }
            });
        });
        ExprKind::Function(def)
    }

    /// A pattern's variable is bound in the block around the test, as `if (!(x instanceof A a)) return;` needs.
    fn instance_test(&mut self, node: Node) -> ExprKind {
        let left = self.expr(node.field("left"));
        let right = match node.field("pattern") {
            Some(pattern) => self.pattern(pattern),
            None => self.ty(node.field("right")),
        };
        if let Some(name) = node.field("name") {
            let def = self.variable(name, Some(left));
            self.def(def).ty = Some(right);
        }
        ExprKind::Binary { operator: "instanceof".into(), left, right }
    }

    /// Declares a pattern's variables, and gives the type that it tests for.
    fn pattern(&mut self, node: Node) -> ExprId {
        let parts = node.parts();
        if let [inner] = parts[..]
            && inner.kind().ends_with("pattern")
        {
            return self.expr(inner);
        }
        let ty = self.ty(parts.first().copied());
        match parts.get(1) {
            Some(body) if body.kind() == "record_pattern_body" => {
                for component in body.parts() {
                    self.deeper(component, |java| java.pattern(component));
                }
            }
            Some(name) => {
                let def = self.variable(*name, None);
                self.def(def).ty = (self.text(parts[0]) != "var").then_some(ty);
            }
            None => {}
        }
        ty
    }

    pub(super) fn ty(&mut self, node: Option<Node>) -> ExprId {
        let lowered = node.and_then(|node| self.deeper(node, |java| java.lower_type(node)));
        let ty = lowered.unwrap_or_else(|| self.nothing(node.line()));
        self.mark(ty, Role::Type)
    }

    fn lower_type(&mut self, node: Node) -> ExprId {
        let parts = node.parts();
        match node.kind() {
            "generic_type" => {
                let (base, args) = (self.ty(parts.first().copied()), self.type_arguments(parts.last().copied()));
                self.push(ExprKind::Generic { base, args }, self.unit[base].line)
            }
            "scoped_type_identifier" | "scoped_identifier" => {
                let scope = self.ty(parts.first().copied());
                self.member(scope, parts.last().copied())
            }
            "array_type" => {
                let element = self.ty(node.field("element"));
                self.array_of(element, self.dimensions(node))
            }
            // A wildcard is read as its bound.
            "wildcard" | "annotated_type" => {
                self.ty(parts.last().copied().filter(|last| !last.kind().ends_with("annotation")))
            }
            _ => self.name(node),
        }
    }

    pub(super) fn dimensions(&self, node: Node) -> usize {
        self.text(node.field("dimensions")).matches('[').count()
    }

    pub(super) fn array_of(&mut self, element: ExprId, dimensions: usize) -> ExprId {
        (0..dimensions).fold(element, |element, _| self.push(ExprKind::ArrayOf(element), self.unit[element].line))
    }
}

fn unquoted<'t>(text: &'t str, quote: &str) -> &'t str {
    let opened = text.strip_prefix(quote).unwrap_or(text);
    opened.strip_suffix(quote).unwrap_or(opened)
}
