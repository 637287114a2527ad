//! Imports, classes and functions.

use tree_sitter::Node;

use super::Python;
use crate::lower::{Lowering, Syntax};
use crate::{DefId, DefKind, ExprKind, Flags, Role, Stmt};

impl Lowering<'_, Python> {
    pub(super) fn import(&mut self, node: Node) {
        let from = node.field("module_name");
        if node.part("wildcard_import").is_some() {
            let module = self.module(&self.dotted(from), node.line());
            self.unit.wildcards.push(module);
        }
        for imported in node.fields("name") {
            let (name, alias) = (imported.field("name").or(Some(imported)), imported.field("alias"));
            // `import a.b` binds `a`.
            let def = self.define(DefKind::Import, alias.or(name.first()), node);
            self.bind(def);
            self.initialise(def, |python| {
                let path = python.dotted(from.or(if alias.is_some() { name } else { name.first() }));
                let module = python.module(&path, node.line());
                let value = if from.is_some() { python.member(module, name) } else { module };
                Some(python.mark(value, Role::Import))
            });
        }
    }

    pub(super) fn definition(&mut self, node: Node, decorators: Vec<Node>) {
        let is_class = node.kind() == "class_definition";
        let name = node.field("name");
        let kind = match (is_class, self.unit[self.owner].kind == DefKind::Class, self.text(name)) {
            (true, ..) => DefKind::Class,
            (_, true, "__init__") => DefKind::Constructor,
            (_, true, _) => DefKind::Method,
            _ => DefKind::Function,
        };
        let def = self.define(kind, name, node);
        // Comments in front of the first statement are not part of the body's node.
        let colon = node.children(&mut node.walk()).find(|child| child.kind() == ":");
        self.header_ends(def, colon);
        if let Some(first) = decorators.first() {
            self.starts_with(def, *first);
        }
        // Decorators, bases and defaults are evaluated in the scope around the definition.
        self.def(def).annotations = self.owned_by(def, |python| python.list_of(decorators, Self::decorator));
        if is_class {
            self.class(def, node);
        } else {
            self.decorator_flags(def);
            self.function(def, node);
        }
        self.bind(def);
        self.emit(Stmt::Declare(def));
    }

    fn decorator_flags(&mut self, def: DefId) {
        let mut flags = Flags::empty();
        for &decorator in &self.unit[self.unit[def].annotations] {
            flags |= match self.unit[self.unit.head(decorator)].name().unwrap_or_default().as_str() {
                "staticmethod" | "classmethod" => Flags::STATIC,
                "abstractmethod" | "overload" => Flags::ABSTRACT,
                "setter" | "deleter" => Flags::SETTER,
                name if name.ends_with("property") || name == "declared_attr" => Flags::GETTER,
                _ => continue,
            };
        }
        self.flag(def, flags, true);
    }

    fn class(&mut self, def: DefId, node: Node) {
        self.inside(def, |python| {
            python.type_parameters(node);
            for base in node.field("superclasses").parts() {
                let supertype = if base.kind() == "subscript" { python.ty(base) } else { python.expr(base) };
                if base.kind() != "keyword_argument" {
                    python.mark(supertype, Role::Supertype);
                    python.shape(def).supertypes.push(supertype);
                }
            }
            python.body(|python| python.statements(node.field("body")));
        });
    }

    fn type_parameters(&mut self, node: Node) {
        for parameter in node.field("type_parameters").parts() {
            let (name, bound) = match parameter.first() {
                Some(bounded) if bounded.kind() == "constrained_type" => {
                    (bounded.first(), bounded.parts().get(1).copied())
                }
                name => (name, None),
            };
            let def = self.type_parameter(name, parameter);
            self.def(def).ty = bound.map(|bound| self.ty(bound));
        }
    }

    fn function(&mut self, def: DefId, node: Node) {
        self.flag(def, Flags::ASYNC, node.has_token("async"));
        let parameters = node.field("parameters").parts();
        let defaults: Vec<_> =
            self.owned_by(def, |python| parameters.iter().map(|it| python.optional(it.field("value"))).collect());
        self.inside(def, |python| {
            python.type_parameters(node);
            for (parameter, default) in parameters.into_iter().zip(defaults) {
                if let Some(parameter) = python.function_parameter(parameter) {
                    python.def(parameter).value = default;
                    python.flag(parameter, Flags::OPTIONAL, default.is_some());
                }
            }
            python.take_receiver(def);
            python.def(def).ty = node.field("return_type").map(|ty| python.ty(ty));
            python.body(|python| match node.field("body") {
                Some(value) if node.kind() == "lambda" => {
                    let value = python.expr(value);
                    python.emit_return(Some(value));
                }
                block => python.statements(block),
            });
        });
    }

    fn function_parameter(&mut self, node: Node) -> Option<DefId> {
        let written = match node.kind() {
            "keyword_separator" | "positional_separator" => return None,
            "typed_parameter" => node.first()?,
            _ => node.field("name").unwrap_or(node),
        };
        let def = self.parameter(written.first().or(Some(written)), node);
        let mut ty = node.field("type").map(|ty| self.ty(ty));
        if written.kind() == "list_splat_pattern" {
            self.flag(def, Flags::VARIADIC, true);
            ty = ty.map(|element| self.push(ExprKind::ArrayOf(element), node.line()));
        } else if written.kind() == "dictionary_splat_pattern" {
            self.flag(def, Flags::KEYWORDS, true);
            let key = self.nothing(node.line());
            ty = ty.map(|value| self.push(ExprKind::MapOf { key, value }, node.line()));
        }
        self.def(def).ty = ty;
        Some(def)
    }

    fn take_receiver(&mut self, method: DefId) {
        let is_method = matches!(self.unit[method].kind, DefKind::Method | DefKind::Constructor);
        let first = self.unit[method].shape().parameters.first().copied();
        if let Some(first) = first.filter(|first| is_method && !self.unit[*first].is(Flags::VARIADIC))
            && self.unit.annotation(method, "staticmethod").is_none()
        {
            self.flag(first, Flags::RECEIVER, true);
            self.flag(
                method,
                Flags::STATIC,
                matches!(self.unit[method].name.as_str(), "__new__" | "__init_subclass__"),
            );
            let shape = self.shape(method);
            shape.receiver = Some(shape.parameters.remove(0));
        }
    }

    pub(super) fn lambda(&mut self, node: Node) -> ExprKind {
        let def = self.define(DefKind::Closure, None, node);
        self.function(def, node);
        ExprKind::Function(def)
    }

    pub(super) fn type_alias(&mut self, node: Node) {
        let left = node.field("left").first();
        let def = self.define(DefKind::TypeAlias, left.first().or(left), node);
        self.bind(def);
        self.def(def).ty = node.field("right").map(|right| self.inside(def, |python| python.ty(right)));
    }
}
