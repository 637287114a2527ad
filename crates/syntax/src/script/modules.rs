//! Imports and exports, of ECMAScript modules and of CommonJS.

use tree_sitter::Node;

use super::Script;
use super::functions::is_function;
use crate::lower::{Lowering, Syntax};
use crate::{DefId, DefKind, ExprId, ExprKind, Flags, Role, Stmt};

impl<'s> Lowering<'s, Script> {
    /// The text of a name, or of a string without its quotes.
    pub(super) fn word(&self, node: Option<Node>) -> &'s str {
        let text = self.text(node);
        match node.map(|node| node.kind()) {
            Some("string" | "template_string") => text.get(1..text.len().saturating_sub(1)).unwrap_or_default(),
            _ => text,
        }
    }

    fn module_of(&mut self, source: Option<Node>) -> ExprId {
        self.module(self.word(source), source.line())
    }

    fn exported_by(&mut self, source: Option<Node>, name: &str, line: u32, role: Role) -> ExprId {
        let object = self.module_of(source);
        let member = self.push(ExprKind::Field { object, name: name.into() }, line);
        self.mark(member, role)
    }

    pub(super) fn import(&mut self, node: Node) {
        let required = node.part("import_require_clause");
        let source = node.field("source").or(required.field("source"));
        let clauses = node.part("import_clause").parts();
        if clauses.is_empty() && required.is_none() {
            let module = self.module_of(source);
            return self.emit(Stmt::Expr(module));
        }
        for clause in clauses.into_iter().chain(required) {
            let names = match clause.kind() {
                "identifier" => vec![(Some(clause), Some("default"))],
                "named_imports" => {
                    let named = |it: Node<'_>| self.word(it.field("name"));
                    clause
                        .parts()
                        .into_iter()
                        .map(|it| (it.field("alias").or(it.field("name")), Some(named(it))))
                        .collect()
                }
                _ => vec![(clause.first(), None)],
            };
            for (local, imported) in names {
                let def = self.define(DefKind::Import, local, node);
                self.bind(def);
                self.initialise(def, |script| {
                    Some(match imported {
                        Some(name) => script.exported_by(source, name, local.line(), Role::Import),
                        None => script.module_of(source),
                    })
                });
            }
        }
    }

    fn add_export(&mut self, name: &str, node: Node) -> DefId {
        let def = self.define(DefKind::Export, None, node);
        let definition = self.def(def);
        // CommonJS can export from inside a function.
        (definition.name, definition.parent, definition.flags) = (name.into(), DefId::MODULE, Flags::empty());
        def
    }

    pub(super) fn export(&mut self, node: Node) {
        let source = node.field("source");
        if let Some(declaration) = node.field("declaration") {
            self.export_declaration(node, declaration);
        } else if let Some(clause) = node.part("export_clause") {
            for specifier in clause.parts() {
                let (name, line) = (self.word(specifier.field("name")), specifier.line());
                let def =
                    self.add_export(specifier.field("alias").map_or(name, |alias| self.word(Some(alias))), specifier);
                self.initialise(def, |script| {
                    let value = match source {
                        Some(_) => script.exported_by(source, name, line, Role::Export),
                        None => script.named(name, line),
                    };
                    Some(script.mark(value, Role::Export))
                });
            }
        } else if let Some(namespace) = node.part("namespace_export") {
            let def = self.add_export(self.word(namespace.first()), node);
            self.initialise(def, |script| Some(script.module_of(source)));
        } else if source.is_some() {
            let module = self.module_of(source);
            self.unit.wildcards.push(module);
        } else if node.has_token("default") {
            self.export_value("default", node.field("value"), node);
        } else if node.has_token("=") {
            self.export_value("=", node.first(), node);
        }
    }

    /// As `export { default } from 'path'`.
    pub(crate) fn export_default_of(&mut self, path: &str, node: Node) {
        let def = self.add_export("default", node);
        self.initialise(def, |script| {
            let object = script.module(path, node.line());
            Some(script.push(ExprKind::Field { object, name: "default".into() }, node.line()))
        });
    }

    fn export_declaration(&mut self, node: Node, declaration: Node) {
        let first = self.unit.definitions.len();
        self.statement(declaration);
        let is_declared = |def: &DefId| self.unit[*def].parent == self.owner && !self.unit[*def].name.is_empty();
        let declared: Vec<_> = (first..self.unit.definitions.len()).map(DefId::at).filter(is_declared).collect();
        let keyword = node.children(&mut node.walk()).find(|child| child.kind() == "export");
        let decorators = node.fields("decorator");
        for def in declared {
            if !self.may_go_on() {
                return;
            }
            self.decorate(def, decorators.clone());
            if let Some(keyword) = keyword.filter(|_| self.unit[def].header.range().start == declaration.start_byte()) {
                self.header_starts(def, keyword.start_byte());
            }
            if self.owner == DefId::MODULE {
                let name = if node.has_token("default") { "default" } else { self.unit[def].name.as_str() };
                let export = self.add_export(name, node);
                self.initialise(export, |script| Some(script.reference(def, script.unit[def].line)));
            }
        }
    }

    fn export_value(&mut self, name: &str, value: Option<Node>, node: Node) -> ExprId {
        let def = self.add_export(name, node);
        self.initialise(def, |script| {
            let own_name = value.field("name").map(|own| script.text(own)).filter(|_| matches!(name, "=" | "default"));
            let known_as = own_name.unwrap_or(if name == "=" { "exports" } else { name });
            let lowered = match value {
                Some(value) if is_function(value) || value.kind() == "class" => {
                    script.named_value(known_as, value, node)
                }
                _ => script.expr(value),
            };
            let is_name = script.unit[lowered].name().is_some();
            Some(if is_name { script.mark(lowered, Role::Export) } else { lowered })
        });
        self.emit(Stmt::Declare(def));
        self.reference(def, node.line())
    }

    /// `module.exports`, or `exports`.
    pub(super) fn is_exports(&self, node: Option<Node>) -> bool {
        matches!(self.text(node), "exports" | "module.exports")
    }

    fn holds_exports(&self, node: Option<Node>) -> bool {
        let is_name = node.is_some_and(|node| node.kind() == "identifier");
        self.owner == DefId::MODULE && is_name && self.grammar.export_holders.contains(&self.text(node).into())
    }

    /// None for an assignment that exports nothing.
    pub(super) fn common_export(&mut self, node: Node) -> Option<ExprId> {
        let (target, value) = (node.field("left"), node.field("right"));
        match self.text(target) {
            "module.exports" => Some(self.export_value("=", value, node)),
            // Only `module.exports` changes what is exported.
            "exports" => Some(self.expr(value)),
            _ if self.is_exports(target.field("object")) || self.holds_exports(target.field("object")) => {
                let name =
                    target.field("property").or(target.field("index").filter(|index| index.kind() == "string"))?;
                // Compilers set every export to `void 0` before they fill it in.
                let is_placeholder = self.text(value).ends_with("void 0");
                (!is_placeholder).then(|| self.export_value(self.word(Some(name)), value, node))
            }
            _ => None,
        }
    }

    /// In `var app = module.exports = {}`, what is later added to `app` is exported too.
    pub(super) fn export_through(&mut self, variable: DefId) {
        let Some(value) = self.unit[variable].value else { return };
        if matches!(self.unit[value].kind, ExprKind::Module(path) if path.is_empty()) {
            self.grammar.export_holders.insert(self.unit[variable].name);
        } else if let ExprKind::Name { binding: Some(export), .. } = self.unit[value].kind
            && self.unit[export].kind == DefKind::Export
        {
            self.def(variable).value = self.unit[export].value;
            self.initialise(export, |script| Some(script.reference(variable, script.unit[export].line)));
        }
    }

    /// `require('x')`, `import('x')`, and the `require(['x'], done)` of lazy routes.
    pub(super) fn loaded_module(&mut self, node: Node) -> Option<ExprId> {
        let function = self.text(node.field("function"));
        if !matches!(function, "require" | "import") {
            return None;
        }
        let arguments = node.field("arguments").parts();
        let (first, rest) = arguments.split_first()?;
        let is_lazy = function == "import" || first.kind() == "array";
        let path = if first.kind() == "array" { first.first()? } else { *first };
        let is_literal =
            matches!(path.kind(), "string" | "template_string") && path.part("template_substitution").is_none();
        if !is_lazy {
            return is_literal.then(|| self.module_of(Some(path)));
        }
        let operand = if is_literal { self.module_of(Some(path)) } else { self.expr(path) };
        rest.iter().for_each(|argument| self.evaluate(*argument));
        Some(self.push(ExprKind::Unary { operator: "import".into(), operand }, node.line()))
    }
}
