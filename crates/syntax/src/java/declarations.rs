//! Imports, types and their members.

use tree_sitter::Node;

use super::Java;
use crate::lower::{Lowering, Syntax};
use crate::{DefId, DefKind, ExprKind, Exprs, Flags, Role, Stmt};

impl Lowering<'_, Java> {
    /// False if `node` declares nothing.
    pub(super) fn declaration(&mut self, node: Node) -> bool {
        match node.kind() {
            "package_declaration" => {
                self.unit.package = Some(self.dotted(node.parts().last().copied()).as_str().into())
            }
            "import_declaration" => self.import(node),
            "class_declaration" => self.class(node, DefKind::Class),
            "interface_declaration" => self.class(node, DefKind::Interface),
            "enum_declaration" => self.class(node, DefKind::Enum),
            "record_declaration" => self.class(node, DefKind::Record),
            "annotation_type_declaration" => self.class(node, DefKind::Annotation),
            "method_declaration" | "annotation_type_element_declaration" => self.method(node, DefKind::Method),
            "constructor_declaration" | "compact_constructor_declaration" => self.method(node, DefKind::Constructor),
            "field_declaration" | "constant_declaration" => self.variables(node, DefKind::Field),
            "local_variable_declaration" => self.variables(node, DefKind::Variable),
            "enum_constant" => self.enum_constant(node),
            "module_declaration" => {}
            _ => return false,
        }
        true
    }

    fn import(&mut self, node: Node) {
        let path = node.first();
        if node.part("asterisk").is_some() {
            let module = self.module(&self.dotted(path), node.line());
            self.unit.wildcards.push(module);
        } else if let Some(name) = path.field("name") {
            let def = self.define(DefKind::Import, Some(name), node);
            self.flag(def, Flags::STATIC, node.has_token("static"));
            self.initialise(def, |java| {
                let module = java.module(&java.dotted(path.field("scope")), node.line());
                let imported = java.member(module, Some(name));
                Some(java.mark(imported, Role::Import))
            });
        }
    }

    /// Reads the flags and annotations of `node`, and starts the header after the leading annotations.
    pub(super) fn modifiers(&mut self, def: DefId, node: Node) {
        let Some(modifiers) = node.first().filter(|first| first.kind() == "modifiers") else { return };
        let mut annotations = Vec::new();
        let mut first_keyword = None;
        for modifier in modifiers.children(&mut modifiers.walk()).filter(|modifier| !modifier.is_extra()) {
            let flag = match modifier.kind() {
                "annotation" | "marker_annotation" => {
                    annotations.push(modifier);
                    continue;
                }
                "static" => Flags::STATIC,
                "abstract" => Flags::ABSTRACT,
                "private" => Flags::PRIVATE,
                "final" => Flags::FINAL,
                "transient" => Flags::TRANSIENT,
                _ => Flags::empty(),
            };
            first_keyword.get_or_insert(modifier.start_byte());
            self.flag(def, flag, true);
        }
        let after = node.children(&mut node.walk()).filter(|child| !child.is_extra()).nth(1);
        self.header_starts(def, first_keyword.unwrap_or(after.map_or(modifiers.end_byte(), |next| next.start_byte())));
        self.def(def).annotations = self.inside(def, |java| java.exprs(annotations));
    }

    fn class(&mut self, node: Node, kind: DefKind) {
        let def = self.define(kind, node.field("name"), node);
        self.modifiers(def, node);
        self.header_ends(def, node.field("body"));
        if self.unit[def].is(Flags::LOCAL) {
            self.bind(def);
        }
        self.inside(def, |java| {
            java.type_parameters(node);
            let lists = [node.field("interfaces"), node.part("extends_interfaces")];
            let interfaces = lists.into_iter().flat_map(|list| list.first().parts());
            for written in node.field("superclass").first().into_iter().chain(interfaces) {
                let supertype = java.ty(Some(written));
                java.mark(supertype, Role::Supertype);
                java.shape(def).supertypes.push(supertype);
            }
            java.list_of(node.field("permits").first().parts(), |java, permitted| java.ty(Some(permitted)));
            for component in node.field("parameters").parts() {
                let field = java.define(DefKind::Field, declared_name(component), component);
                java.flag(field, Flags::PRIVATE | Flags::FINAL, true);
                java.typed(field, component);
            }
            java.class_body(node.field("body"));
            java.imply_members(def);
        });
    }

    pub(super) fn class_body(&mut self, body: Option<Node>) {
        for member in body.parts() {
            self.deeper(member, |java| match member.kind() {
                "enum_body_declarations" | "ERROR" => java.class_body(Some(member)),
                "block" | "static_initializer" => {
                    let def = java.define(DefKind::Initializer, None, member);
                    java.flag(def, Flags::STATIC, member.kind() == "static_initializer");
                    java.inside(def, |java| java.body(|java| java.statements(member.parts())));
                }
                _ => java.statement(member),
            });
        }
    }

    fn type_parameters(&mut self, node: Node) {
        for parameter in node.field("type_parameters").parts() {
            let def = self.type_parameter(parameter.part("type_identifier"), parameter);
            self.def(def).ty = match parameter.part("type_bound").parts().as_slice() {
                [] => None,
                [bound] => Some(self.ty(Some(*bound))),
                bounds => {
                    let bounds = self.list_of(bounds.to_vec(), |java, bound| java.ty(Some(bound)));
                    Some(self.push(ExprKind::Intersection(bounds), parameter.line()))
                }
            };
        }
    }

    fn method(&mut self, node: Node, kind: DefKind) {
        let def = self.define(kind, node.field("name"), node);
        let body = node.field("body");
        self.modifiers(def, node);
        self.header_ends(def, body);
        self.flag(def, Flags::ABSTRACT, body.is_none());
        self.inside(def, |java| {
            java.type_parameters(node);
            java.def(def).ty = node.field("type").map(|ty| java.ty(Some(ty)));
            java.parameters(node.field("parameters"));
            if node.kind() == "compact_constructor_declaration" {
                java.take_components(def);
            }
            if kind == DefKind::Method {
                java.note_method(java.unit[def].parent, java.unit[def].name, java.unit[def].shape().parameters.len());
            }
            java.list_of(node.part("throws").parts(), |java, thrown| java.ty(Some(thrown)));
            java.def(def).value = java.optional(node.field("value"));
            if body.is_some() {
                java.body(|java| java.statements(body.parts()));
            }
        });
    }

    pub(super) fn parameters(&mut self, list: Option<Node>) {
        for node in list.parts() {
            match node.kind() {
                "identifier" => drop(self.parameter(Some(node), node)),
                "formal_parameter" | "spread_parameter" => {
                    let def = self.parameter(declared_name(node), node);
                    self.typed(def, node);
                }
                _ => {}
            }
        }
    }

    /// Reads the modifiers and type of a parameter, a resource or a loop variable.
    pub(super) fn typed(&mut self, def: DefId, node: Node) {
        self.modifiers(def, node);
        let is_variadic = node.kind() == "spread_parameter";
        let written = match is_variadic {
            true => node.parts().into_iter().find(|part| part.kind() != "modifiers"),
            false => node.field("type"),
        };
        self.flag(def, Flags::VARIADIC, is_variadic);
        self.declare_type(def, written, self.dimensions(node) + usize::from(is_variadic));
    }

    fn declare_type(&mut self, def: DefId, written: Option<Node>, dimensions: usize) {
        if written.is_some() && !matches!(self.text(written), "var" | "val") {
            self.def(def).ty = self.inside(def, |java| {
                let element = java.ty(written);
                Some(java.array_of(element, dimensions))
            });
        }
    }

    fn variables(&mut self, node: Node, kind: DefKind) {
        let in_interface = matches!(self.unit[self.owner].kind, DefKind::Interface | DefKind::Annotation);
        for declarator in node.fields("declarator") {
            if !self.may_go_on() {
                return;
            }
            let def = self.define(kind, declarator.field("name"), node);
            self.modifiers(def, node);
            self.header_ends(def, declarator.field("value"));
            self.flag(def, Flags::STATIC | Flags::FINAL, in_interface);
            self.declare_type(def, node.field("type"), self.dimensions(declarator));
            if kind == DefKind::Variable {
                self.bind(def);
            }
            self.initialise(def, |java| java.optional(declarator.field("value")));
            if kind == DefKind::Variable {
                self.emit(Stmt::Declare(def));
            }
        }
    }

    fn enum_constant(&mut self, node: Node) {
        let class = self.owner;
        let def = self.define(DefKind::EnumMember, node.field("name"), node);
        self.modifiers(def, node);
        self.header_ends(def, node.field("arguments").or(node.field("body")));
        self.flag(def, Flags::STATIC | Flags::FINAL, true);
        self.def(def).ty = Some(self.reference(class, node.line()));
        self.initialise(def, |java| {
            let created = java.reference(class, java.unit[def].line);
            Some(java.construct(created, node.field("arguments"), node.field("body")))
        });
    }

    pub(super) fn type_arguments(&mut self, list: Option<Node>) -> Exprs {
        self.list_of(list.parts(), |java, argument| java.ty(Some(argument)))
    }
}

fn declared_name(node: Node) -> Option<Node> {
    node.field("name").or_else(|| node.part("variable_declarator").field("name"))
}
