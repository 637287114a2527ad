//! Functions and their parameters.

use tree_sitter::Node;

use super::Script;
use super::variables::Binder;
use crate::lower::{Lowering, Syntax};
use crate::{DefId, DefKind, ExprId, ExprKind, Flags, Stmt};

pub(super) fn is_function(node: Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function")
}

impl Lowering<'_, Script> {
    pub(super) fn function_declaration(&mut self, node: Node) {
        let def = self.define(DefKind::Function, node.field("name"), node);
        self.bind(def);
        self.function(def, node);
        self.emit(Stmt::Declare(def));
    }

    pub(super) fn closure(&mut self, node: Node) -> ExprKind {
        let name = node.field("name").filter(|_| is_function(node));
        let def = self.define(if name.is_some() { DefKind::Function } else { DefKind::Closure }, name, node);
        self.flag(def, Flags::LOCAL, true);
        self.function(def, node);
        ExprKind::Function(def)
    }

    /// A function or class expression that takes its name from what it is assigned to, in `whole`.
    pub(super) fn named_value(&mut self, name: &str, value: Node, whole: Node) -> ExprId {
        let def = self.define(if is_function(value) { DefKind::Function } else { DefKind::Class }, None, whole);
        self.def(def).name = name.into();
        self.flag(def, Flags::LOCAL, true);
        let kind = if is_function(value) {
            self.function(def, value);
            ExprKind::Function(def)
        } else {
            self.class(def, value);
            ExprKind::Class(def)
        };
        self.push(kind, value.line())
    }

    /// Fills in `def` from any node that has parameters: a function, a method or a function type.
    pub(super) fn function(&mut self, def: DefId, node: Node) {
        let body = node.field("body");
        self.header_ends(def, body);
        self.flag(def, Flags::ARROW, node.kind() == "arrow_function");
        self.flag(def, Flags::ABSTRACT, body.is_none());
        self.keywords(def, node);
        self.inside(def, |script| {
            if is_function(node) {
                script.bind_as(script.text(node.field("name")), def);
            }
            script.type_parameters(node);
            let lower = |script: &mut Self| {
                for parameter in node.field("parameter").into_iter().chain(node.field("parameters").parts()) {
                    script.function_parameter(parameter);
                }
                script.def(def).ty = script.annotated(node.field("return_type"));
                match body {
                    Some(block) if block.kind() == "statement_block" => script.statements(block.parts()),
                    Some(value) => {
                        let value = script.expr(value);
                        script.emit_return(Some(value));
                    }
                    None => {}
                }
            };
            match body {
                Some(_) => script.body(lower),
                None => drop(script.block(lower)),
            }
        });
    }

    pub(super) fn keywords(&mut self, def: DefId, node: Node) {
        for keyword in node.children(&mut node.walk()) {
            let flag = match keyword.kind() {
                "async" => Flags::ASYNC,
                "*" => Flags::GENERATOR,
                "static" => Flags::STATIC,
                "get" => Flags::GETTER,
                "static get" => Flags::STATIC | Flags::GETTER,
                "set" => Flags::SETTER,
                "abstract" => Flags::ABSTRACT,
                "readonly" => Flags::FINAL,
                "?" => Flags::OPTIONAL,
                "accessibility_modifier" if self.text(keyword) == "private" => Flags::PRIVATE,
                _ => continue,
            };
            self.flag(def, flag, true);
        }
    }

    fn function_parameter(&mut self, node: Node) {
        let (mut pattern, default) = match node.kind() {
            "required_parameter" | "optional_parameter" => (node.field("pattern"), node.field("value")),
            "assignment_pattern" => (node.field("left"), node.field("right")),
            _ => (Some(node), None),
        };
        let kind = pattern.map_or("", |pattern| pattern.kind());
        if kind == "this" {
            let def = self.define(DefKind::Parameter, None, node);
            self.def(def).ty = self.annotated(node.field("type"));
            self.shape(self.owner).receiver = Some(def);
            return;
        }
        if kind == "rest_pattern" {
            pattern = pattern.first();
        }
        let name = pattern.filter(|pattern| pattern.kind() == "identifier");
        let def = self.parameter(name, node);
        self.keywords(def, node);
        self.flag(def, Flags::VARIADIC, kind == "rest_pattern");
        self.flag(def, Flags::OPTIONAL, default.is_some());
        self.decorate(def, node.fields("decorator"));
        self.def(def).ty = self.annotated(node.field("type"));
        self.initialise(def, |script| script.optional(default));
        if name.is_none() {
            self.take_apart(pattern, def, Binder::Block);
        } else if node.part("accessibility_modifier").is_some() || node.has_token("readonly") {
            self.parameter_property(def);
        }
    }

    /// `constructor(private users: Users)` declares a field too.
    fn parameter_property(&mut self, parameter: DefId) {
        let mut field = self.unit[parameter].clone();
        (field.kind, field.parent) = (DefKind::Field, self.unit[self.owner].parent);
        field.flags -= Flags::LOCAL;
        self.unit.definitions.push(field);
    }
}
