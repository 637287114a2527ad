//! Whatever has members: classes, interfaces, enums, namespaces and object literals.

use tree_sitter::Node;

use super::Script;
use super::functions::is_function;
use crate::lower::{Lowering, Syntax};
use crate::{DefId, DefKind, ExprId, ExprKind, Flags, Role, Stmt};

impl Lowering<'_, Script> {
    pub(super) fn type_declaration(&mut self, kind: DefKind, node: Node) {
        let def = self.define(kind, node.field("name"), node);
        self.bind(def);
        self.class(def, node);
        self.emit(Stmt::Declare(def));
    }

    pub(super) fn class(&mut self, def: DefId, node: Node) {
        let body = node.field("body");
        self.header_ends(def, body.or(node.field("value")));
        self.keywords(def, node);
        self.decorate(def, node.fields("decorator"));
        self.inside(def, |script| {
            if node.kind() == "class" {
                script.bind_as(script.text(node.field("name")), def);
            }
            script.type_parameters(node);
            for clause in node.part("class_heritage").parts().into_iter().chain(node.part("extends_type_clause")) {
                script.supertypes(clause);
            }
            match script.unit[def].kind {
                DefKind::TypeAlias => script.def(def).ty = script.annotated(node.field("value")),
                DefKind::Namespace => script.body(|script| script.statements(body.parts())),
                DefKind::Enum => body.parts().into_iter().for_each(|member| script.enum_member(member)),
                _ => script.class_body(body),
            }
        });
    }

    fn supertypes(&mut self, clause: Node) {
        let supertypes = match clause.kind() {
            "implements_clause" | "extends_type_clause" => {
                clause.parts().into_iter().map(|it| self.ty(Some(it))).collect()
            }
            "extends_clause" => {
                let base = self.expr(clause.field("value"));
                vec![self.applied(base, clause.field("type_arguments"))]
            }
            _ => vec![self.expr(clause)],
        };
        for supertype in supertypes {
            if !matches!(self.unit[supertype].kind, ExprKind::Call { .. }) {
                self.mark(supertype, Role::Supertype);
            }
            self.shape(self.owner).supertypes.push(supertype);
        }
    }

    /// Adds decorators to `def`, and starts its header after them.
    pub(super) fn decorate(&mut self, def: DefId, decorators: Vec<Node>) {
        let (Some(first), Some(last)) = (decorators.first(), decorators.last()) else { return };
        self.starts_with(def, *first);
        let header = self.unit[def].header.range();
        if header.contains(&last.start_byte()) {
            self.header_starts(def, last.end_byte());
        }
        self.def(def).annotations = self.inside(def, |script| script.list_of(decorators, Self::decorator));
    }

    pub(super) fn class_body(&mut self, body: Option<Node>) {
        let mut decorators = Vec::new();
        for member in body.parts() {
            let name = member.field("name").or(member.field("property"));
            let def = match member.kind() {
                "decorator" => {
                    decorators.push(member);
                    continue;
                }
                "method_definition" | "method_signature" | "abstract_method_signature" => {
                    self.method(name, member, member)
                }
                "field_definition" | "public_field_definition" | "property_signature" => self.field(name, member),
                "call_signature" => {
                    let def = self.method(None, member, member);
                    self.def(def).name = "()".into();
                    def
                }
                "index_signature" => {
                    let def = self.field(None, member);
                    self.def(def).name = "[]".into();
                    def
                }
                "class_static_block" => {
                    let def = self.define(DefKind::Initializer, None, member);
                    self.flag(def, Flags::STATIC, true);
                    self.inside(def, |script| script.body(|script| script.statements(member.field("body").parts())));
                    def
                }
                "ERROR" => {
                    self.deeper(member, |script| script.class_body(Some(member)));
                    continue;
                }
                _ => {
                    self.statement(member);
                    continue;
                }
            };
            decorators.extend(member.fields("decorator"));
            self.decorate(def, std::mem::take(&mut decorators));
        }
    }

    fn keyed(&mut self, kind: DefKind, key: Option<Node>, node: Node) -> DefId {
        let def = self.define(kind, key, node);
        self.def(def).name = self.word(key).into();
        if let Some(computed) = key.filter(|key| key.kind() == "computed_property_name") {
            self.inside(def, |script| script.expr(computed.first()));
        }
        def
    }

    fn method(&mut self, name: Option<Node>, function: Node, whole: Node) -> DefId {
        let is_constructor = self.text(name) == "constructor" && self.unit[self.owner].kind == DefKind::Class;
        let def = self.keyed(if is_constructor { DefKind::Constructor } else { DefKind::Method }, name, whole);
        self.function(def, function);
        def
    }

    fn field(&mut self, name: Option<Node>, node: Node) -> DefId {
        let value = node.field("value");
        let ty = node.field("type");
        let def = match (value, ty.first()) {
            (Some(function), _) if is_function(function) => {
                let def = self.method(name, function, node);
                self.shape(def).conforms_to = self.annotated(ty);
                def
            }
            (None, Some(signature)) if signature.kind() == "function_type" => self.method(name, signature, node),
            _ => {
                let def = self.keyed(DefKind::Field, name, node);
                self.header_ends(def, value);
                self.def(def).ty = self.inside(def, |script| script.annotated(ty));
                self.initialise(def, |script| script.optional(value));
                def
            }
        };
        self.keywords(def, node);
        def
    }

    fn enum_member(&mut self, node: Node) {
        let def = self.keyed(DefKind::EnumMember, node.field("name").or(Some(node)), node);
        self.header_ends(def, node.field("value"));
        self.flag(def, Flags::STATIC | Flags::FINAL, true);
        self.bind(def);
        self.initialise(def, |script| script.optional(node.field("value")));
    }

    pub(super) fn object(&mut self, node: Node) -> ExprKind {
        let def = self.define(DefKind::Object, None, node);
        let entries = self.inside(def, |script| script.list_of(node.parts(), Self::entry));
        ExprKind::Map { entries, object: Some(def) }
    }

    fn entry(&mut self, node: Node) -> ExprId {
        let def = match (node.kind(), node.field("key"), node.field("value")) {
            ("method_definition", ..) => self.method(node.field("name"), node, node),
            ("pair", Some(key), value) if key.kind() == "computed_property_name" => {
                let pair = ExprKind::Pair { key: self.expr(key.first()), value: self.expr(value) };
                return self.push(pair, node.line());
            }
            ("pair", key, Some(function)) if is_function(function) => self.method(key, function, node),
            ("pair", key, value) => self.property(key, value, node),
            ("shorthand_property_identifier", ..) => self.property(Some(node), Some(node), node),
            _ => return self.expr(node),
        };
        self.push(ExprKind::Member(def), node.line())
    }

    fn property(&mut self, key: Option<Node>, value: Option<Node>, node: Node) -> DefId {
        let def = self.keyed(DefKind::Property, key, node);
        self.header_ends(def, value.filter(|value| *value != node));
        self.initialise(def, |script| script.optional(value));
        def
    }
}
