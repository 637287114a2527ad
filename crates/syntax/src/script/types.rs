//! TypeScript's types.

use tree_sitter::Node;

use super::Script;
use crate::lower::{Lowering, Syntax};
use crate::{DefKind, ExprId, ExprKind, Exprs, Flags, Role};

impl Lowering<'_, Script> {
    pub(super) fn annotated(&mut self, annotation: Option<Node>) -> Option<ExprId> {
        annotation.map(|annotation| self.ty(Some(annotation)))
    }

    pub(crate) fn ty(&mut self, node: Option<Node>) -> ExprId {
        let lowered = node.and_then(|node| self.deeper(node, |script| script.lower_type(node)));
        lowered.unwrap_or_else(|| self.nothing(node.line()))
    }

    fn lower_type(&mut self, node: Node) -> ExprId {
        let kind = match node.kind() {
            "type_identifier" | "predefined_type" | "identifier" => {
                let name = self.name(node);
                return self.mark(name, Role::Type);
            }
            "nested_type_identifier" => {
                let namespace = self.expr(node.field("module"));
                let name = self.member(namespace, node.field("name"));
                return self.mark(name, Role::Type);
            }
            "generic_type" => {
                let base = self.ty(node.field("name"));
                return self.applied(base, node.field("type_arguments"));
            }
            "type_annotation"
            | "parenthesized_type"
            | "readonly_type"
            | "optional_type"
            | "rest_type"
            | "constraint"
            | "default_type"
            | "opting_type_annotation"
            | "omitting_type_annotation"
            | "adding_type_annotation" => {
                return self.ty(node.first());
            }
            // A named member of a tuple.
            "required_parameter" | "optional_parameter" => return self.ty(node.field("type")),
            "literal_type" => return self.expr(node.first()),
            "member_expression" | "call_expression" => return self.expr(node),
            "this_type" => ExprKind::This,
            "array_type" => ExprKind::ArrayOf(self.ty(node.first())),
            "tuple_type" => ExprKind::Tuple(self.type_arguments(Some(node))),
            "union_type" => ExprKind::Union(self.type_arguments(Some(node))),
            "intersection_type" => ExprKind::Intersection(self.type_arguments(Some(node))),
            "type_query" => ExprKind::TypeOf(self.expr(node.first())),
            "lookup_type" => {
                ExprKind::Index { object: self.ty(node.first()), index: self.ty(node.parts().get(1).copied()) }
            }
            "constructor_type" => ExprKind::ClassOf(self.ty(node.field("type"))),
            "function_type" => self.closure(node),
            "object_type" => {
                let def = self.define(DefKind::Interface, None, node);
                self.flag(def, Flags::LOCAL, true);
                self.inside(def, |script| script.class_body(Some(node)));
                ExprKind::Class(def)
            }
            _ => ExprKind::Other(self.type_arguments(Some(node))),
        };
        self.push(kind, node.line())
    }

    pub(super) fn type_arguments(&mut self, list: Option<Node>) -> Exprs {
        self.list_of(list.parts(), |script, argument| script.ty(Some(argument)))
    }

    /// `base<arguments>`, or `base` where there are none.
    pub(super) fn applied(&mut self, base: ExprId, arguments: Option<Node>) -> ExprId {
        if arguments.is_none() {
            return base;
        }
        let args = self.type_arguments(arguments);
        self.push(ExprKind::Generic { base, args }, self.unit[base].line)
    }

    pub(super) fn type_parameters(&mut self, node: Node) {
        for parameter in node.field("type_parameters").parts() {
            let def = self.type_parameter(parameter.field("name"), parameter);
            self.def(def).ty = self.annotated(parameter.field("constraint"));
            self.def(def).value = self.annotated(parameter.field("value"));
        }
    }
}
