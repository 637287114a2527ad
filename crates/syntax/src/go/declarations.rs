//! Imports, types, functions and variables.

use tree_sitter::Node;

use super::Go;
use crate::lower::{Lowering, Syntax};
use crate::{DefId, DefKind, ExprId, ExprKind, Flags, Role, Stmt};

impl Lowering<'_, Go> {
    pub(super) fn import(&mut self, spec: Node) {
        let path = self.text(spec.field("path")).trim_matches(['"', '`']);
        let module = self.module(path, spec.line());
        let alias = spec.field("name");
        if self.text(alias) == "." {
            return self.unit.wildcards.push(module);
        }
        let def = self.define(DefKind::Import, alias, spec);
        if alias.is_none() {
            self.def(def).name = likely_name(path).into();
            self.flag(def, Flags::UNALIASED, true);
        }
        self.def(def).value = Some(module);
        // A guess, as `gin` is for `gin-swagger`, must not hide a package of that very name.
        let name = self.unit[def].name;
        if alias.is_some() || path.split('/').any(|part| name == part) || self.declared_here(&name).is_none() {
            self.bind(def);
        }
    }

    /// The specs of a `type`, `var` or `const` declaration. One that stands alone starts at the keyword.
    pub(super) fn specs(&mut self, node: Node) {
        let specs = node.part("var_spec_list").unwrap_or(node).parts();
        let mut repeated_type = None;
        for &spec in &specs {
            let whole = if specs.len() == 1 { node } else { spec };
            match spec.kind() {
                "type_spec" | "type_alias" => self.type_spec(spec, whole),
                "var_spec" => drop(self.variables(DefKind::Variable, spec, whole, None)),
                "const_spec" => repeated_type = self.variables(DefKind::Constant, spec, whole, repeated_type),
                _ => self.statement(spec),
            }
        }
    }

    /// A constant with no value has the type of the one before it. Gives the type.
    fn variables(&mut self, kind: DefKind, spec: Node, whole: Node, before: Option<ExprId>) -> Option<ExprId> {
        let (names, written) = (spec.fields("name"), spec.field("value"));
        let values = written.parts();
        let ty = spec.field("type").map(|ty| self.ty(ty)).or(before.filter(|_| values.is_empty()));
        let shared = (values.len() == 1 && names.len() > 1).then(|| self.shared(values[0]));
        for (index, name) in names.into_iter().enumerate() {
            let def = self.define(kind, Some(name), whole);
            self.header_ends(def, written);
            self.flag(def, Flags::FINAL, kind == DefKind::Constant);
            self.def(def).ty = ty;
            self.initialise(def, |go| match shared {
                Some(source) => Some(go.part_of(source, index)),
                None => go.optional(values.get(index).copied()),
            });
            self.bind(def);
            self.emit(Stmt::Declare(def));
        }
        ty
    }

    /// Holds the results of a call that several names take.
    pub(super) fn shared(&mut self, value: Node) -> DefId {
        let results = self.expr(value);
        self.temporary(Some(results), value.line())
    }

    pub(super) fn part_of(&mut self, source: DefId, index: usize) -> ExprId {
        let line = self.unit[source].line;
        let whole = self.reference(source, line);
        self.push(ExprKind::Part { whole, index: index as u32 }, line)
    }

    fn type_spec(&mut self, spec: Node, whole: Node) {
        let written = spec.field("type");
        let kind = match written.map(|written| written.kind()) {
            _ if spec.kind() == "type_alias" => DefKind::TypeAlias,
            Some("struct_type") => DefKind::Struct,
            Some("interface_type") => DefKind::Interface,
            _ => DefKind::NamedType,
        };
        let def = self.define(kind, spec.field("name"), whole);
        self.bind(def);
        self.inside(def, |go| {
            go.type_parameters(spec);
            match written {
                Some(body) if matches!(kind, DefKind::Struct | DefKind::Interface) => {
                    go.header_ends(def, body.child(1));
                    go.type_members(body);
                }
                _ => go.def(def).ty = written.map(|written| go.ty(written)),
            }
        });
    }

    pub(super) fn type_members(&mut self, node: Node) {
        for member in node.part("field_declaration_list").unwrap_or(node).parts() {
            match member.kind() {
                "field_declaration" => self.fields(member),
                "method_elem" => drop(self.function(DefKind::Method, member)),
                _ => {
                    for embedded in member.parts() {
                        let supertype = self.ty(embedded);
                        self.mark(supertype, Role::Supertype);
                        self.shape(self.owner).supertypes.push(supertype);
                    }
                }
            }
        }
    }

    fn fields(&mut self, node: Node) {
        let names: Vec<_> = node.fields("name").into_iter().map(Some).collect();
        let (tag, written) = (node.field("tag"), node.field("type"));
        for name in if names.is_empty() { vec![None] } else { names } {
            let def = self.define(DefKind::Field, name, node);
            self.header_ends(def, tag);
            let ty = written.map(|ty| self.inside(def, |go| go.ty(ty)));
            self.def(def).ty = ty;
            self.def(def).annotations = self.exprs(Vec::from_iter(tag));
            if let (None, Some(ty)) = (name, ty) {
                self.def(def).name = self.unit[self.unit.head(ty)].name().unwrap_or_default();
                self.flag(def, Flags::EMBEDDED, true);
                self.shape(self.owner).supertypes.push(ty);
            }
        }
    }

    fn type_parameters(&mut self, node: Node) {
        for declaration in node.field("type_parameters").parts() {
            for name in declaration.fields("name") {
                let def = self.type_parameter(Some(name), declaration);
                self.def(def).ty = declaration.field("type").map(|bound| self.ty(bound));
            }
        }
    }

    pub(super) fn function(&mut self, kind: DefKind, node: Node) -> DefId {
        let def = self.define(kind, node.field("name"), node);
        let body = node.field("body");
        self.header_ends(def, body);
        self.flag(def, Flags::ABSTRACT, body.is_none());
        self.inside(def, |go| {
            go.type_parameters(node);
            let mut declared = Vec::new();
            if let Some(receiver) = node.field("receiver") {
                go.receiver_type_parameters(receiver.first().field("type"));
                declared = go.parameters(Some(receiver), DefKind::Parameter);
                go.shape(def).receiver = declared.first().copied();
            }
            let parameters = go.parameters(node.field("parameters"), DefKind::Parameter);
            declared.extend(&parameters);
            go.shape(def).parameters = parameters;
            go.def(def).ty = match node.field("result") {
                Some(list) if list.kind() == "parameter_list" => {
                    let results = go.parameters(Some(list), DefKind::Variable);
                    declared.extend(&results);
                    let types: Vec<_> = results.iter().filter_map(|result| go.unit[*result].ty).collect();
                    let tuple = ExprKind::Tuple(go.list(&types));
                    Some(if let [only] = types[..] { only } else { go.push(tuple, list.line()) })
                }
                result => result.map(|result| go.ty(result)),
            };
            // Only now, as in `func f(url string) *url.URL` the result still means the package.
            declared.into_iter().for_each(|parameter| go.bind(parameter));
            if body.is_some() {
                go.body(|go| go.statements(body.parts()));
            }
        });
        def
    }

    /// `func (l *List[T]) …` declares `T`.
    fn receiver_type_parameters(&mut self, ty: Option<Node>) {
        let generic = ty.filter(|ty| ty.kind() == "pointer_type").first().or(ty);
        for argument in generic.field("type_arguments").parts() {
            self.type_parameter(Some(argument), argument);
        }
    }

    fn parameters(&mut self, list: Option<Node>, kind: DefKind) -> Vec<DefId> {
        let mut parameters = Vec::new();
        for declaration in list.parts() {
            let is_variadic = declaration.kind() == "variadic_parameter_declaration";
            let mut ty = declaration.field("type").map(|ty| self.ty(ty));
            if is_variadic {
                ty = ty.map(|element| self.push(ExprKind::ArrayOf(element), declaration.line()));
            }
            let names: Vec<_> = declaration.fields("name").into_iter().map(Some).collect();
            for name in if names.is_empty() { vec![None] } else { names } {
                let def = self.define(kind, name, declaration);
                self.flag(def, Flags::VARIADIC, is_variadic);
                self.def(def).ty = ty;
                parameters.push(def);
            }
        }
        parameters
    }
}

/// By convention: `yaml` for `gopkg.in/yaml.v3`, and `redis` for `example.com/go-redis/v9`.
fn likely_name(path: &str) -> &str {
    let is_version =
        |part: &str| part.strip_prefix('v').is_some_and(|number| number.parse().is_ok_and(|it: u32| it > 1));
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    let last = last.strip_prefix("go-").unwrap_or(last);
    last.split(['.', '-']).next().unwrap_or(last)
}
