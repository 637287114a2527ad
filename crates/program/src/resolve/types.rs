//! What a written type stands for.

use throughline_syntax::{DefKind, ExprId, ExprKind, Family, Name};

use super::hierarchy::last_word;
use super::value::THIS;
use super::{Env, Found, Resolver, Value, Want};
use crate::model::{FileId, Site, Sym};

impl Resolver<'_> {
    /// A value of the type that `site` spells.
    pub(crate) fn type_at(&self, site: Site) -> Value {
        self.remember_value(&self.types, site, || {
            let (file, unit) = (site.file, self.unit(site.file));
            let of = |expr: ExprId| self.type_at(file.site(expr));
            let all = |list: throughline_syntax::Exprs| unit[list].iter().map(|expr| of(*expr));
            match unit[site.expr].kind {
                ExprKind::Name { .. } | ExprKind::Field { .. } => {
                    self.named_type(file, &self.binding(site), Vec::new())
                }
                ExprKind::Generic { base, args } => {
                    self.named_type(file, &self.binding(file.site(base)), all(args).collect())
                }
                ExprKind::Index { object, index } if self.family(file) == Family::Script => match unit.string(index) {
                    Some(key) => self.value_of(&self.member(Family::Script, &of(object), key.into(), Want::Value)),
                    None => self.element(Family::Script, &of(object)),
                },
                ExprKind::Index { object, index } => {
                    self.named_type(file, &self.binding(file.site(object)), vec![of(index)])
                }
                ExprKind::ArrayOf(element) => Value::sequence(of(element)),
                ExprKind::MapOf { key, value } => Value::Mapping([of(key), of(value)].into()),
                ExprKind::Tuple(parts) | ExprKind::List(parts) => Value::Tuple(all(parts).collect()),
                ExprKind::Union(alternatives) => Value::union(all(alternatives)),
                ExprKind::Binary { operator, left, right } if operator == "|" => Value::union([of(left), of(right)]),
                ExprKind::Intersection(parts) => Value::Intersection(all(parts).collect()),
                ExprKind::Unary { operand, .. } => of(operand),
                ExprKind::TypeOf(value) => self.value(file.site(value)),
                ExprKind::ClassOf(instance) => self.class_of(&of(instance)),
                ExprKind::Function(def) => Value::Function(file.sym(def), Env::default()),
                ExprKind::Class(def) => Value::instance(file.sym(def)),
                ExprKind::This => Value::Parameter(THIS),
                ExprKind::Null => Value::Null,
                ExprKind::Str(_) | ExprKind::Number(_) | ExprKind::Bool(_) => self.value(site),
                ExprKind::Call { .. } | ExprKind::Module(_) => self.instance_of(&self.value(site)),
                _ => Value::Unknown,
            }
        })
    }

    pub(super) fn declared_type(&self, sym: Sym) -> Value {
        self.program[sym].ty.map_or(Value::Unknown, |ty| self.type_at(sym.file.site(ty)))
    }

    fn named_type(&self, file: FileId, found: &Found, arguments: Vec<Value>) -> Value {
        let family = self.family(file);
        match found {
            Found::Def(sym, _) => {
                let definition = &self.program[*sym];
                match definition.kind {
                    DefKind::TypeParameter => Value::Parameter(*sym),
                    DefKind::TypeAlias => self.substitute(&self.declared_type(*sym), &self.applied(*sym, arguments)),
                    kind if kind.is_class() || kind == DefKind::Function => self.instantiate(*sym, arguments),
                    DefKind::Module => Value::Component(*sym),
                    _ if family == Family::Python => self.python_alias(*sym),
                    _ => self.instance_of(&self.symbol_value(*sym)),
                }
            }
            Found::Other(Value::Library(name)) => {
                self.built_in_type(family, *name, &arguments).unwrap_or_else(|| Value::Foreign(*name, arguments.into()))
            }
            Found::Other(Value::Foreign(..)) => Value::Foreign(Name::default(), arguments.into()),
            Found::Other(value) => self.instance_of(value),
            Found::Each(all) => Value::union(all.iter().map(|found| self.named_type(file, found, arguments.clone()))),
            Found::Unsure(_) | Found::Unknown => Value::Unknown,
        }
    }

    pub(super) fn instantiate(&self, class: Sym, arguments: Vec<Value>) -> Value {
        let is_described = self.program.is_library(class.file) && self.is_dynamic(class.file);
        let built_in =
            is_described.then(|| self.built_in_type(self.family(class.file), self.program[class].name, &arguments));
        built_in.flatten().unwrap_or_else(|| Value::Instance(class, self.applied(class, arguments)))
    }

    /// `Id = NewType(…)`, `T = TypeVar(…)` and `MaybeUser = Optional[User]`.
    fn python_alias(&self, variable: Sym) -> Value {
        let (file, unit) = (variable.file, self.unit(variable.file));
        let Some(value) = unit[variable.def].value.filter(|_| unit[variable.def].kind != DefKind::Parameter) else {
            return self.instance_of(&self.symbol_value(variable));
        };
        match (unit[unit.head(value)].name().unwrap_or_default().as_str(), unit.arguments(value)) {
            ("TypeVar", [_, ..]) => Value::Parameter(variable),
            ("NewType", [_, base]) => self.type_at(file.site(*base)),
            _ => self.type_at(file.site(value)),
        }
    }

    /// The types that the language itself gives a meaning.
    fn built_in_type(&self, family: Family, name: Name, arguments: &[Value]) -> Option<Value> {
        let argument = |index: usize| arguments.get(index).cloned().unwrap_or_default();
        let mapping = || Value::Mapping([argument(0), argument(1)].into());
        Some(match (family, last_word(&name)) {
            (Family::Script, "any" | "unknown" | "object" | "Object") | (Family::Python, "Any" | "object") => {
                Value::Unknown
            }
            (Family::Script, "void" | "never" | "undefined") => Value::Null,
            (
                Family::Script,
                "Array" | "ReadonlyArray" | "IterableIterator" | "AsyncIterable" | "Generator" | "AsyncGenerator",
            ) => Value::sequence(argument(0)),
            (Family::Script, "Record") => mapping(),
            (
                Family::Script,
                "Partial" | "Required" | "Readonly" | "Pick" | "Omit" | "NonNullable" | "Exclude" | "Mocked"
                | "DeepMocked" | "PropsWithChildren",
            ) => argument(0),
            (Family::Script, "Awaited") => self.awaited(&argument(0)),
            (Family::Script, "InstanceType") => self.instance_of(&argument(0)),
            (Family::Script, "ReturnType") => self.result_of(family, &argument(0), None),
            (Family::Python, "Self") => Value::Parameter(THIS),
            (
                Family::Python,
                "Optional" | "Annotated" | "ClassVar" | "Final" | "Mapped" | "Awaitable" | "Task" | "Future"
                | "Required" | "NotRequired",
            ) => argument(0),
            (Family::Python, "Coroutine") => argument(2),
            (Family::Python, "Union") => Value::union(arguments.iter().cloned()),
            (Family::Python, "Type" | "type") => self.class_of(&argument(0)),
            (Family::Python, "Tuple" | "tuple") if arguments.len() == 2 && arguments[1] == Value::Unknown => {
                Value::sequence(argument(0))
            }
            (Family::Python, "Tuple" | "tuple") => Value::Tuple(arguments.into()),
            (
                Family::Python,
                "dict" | "Dict" | "Mapping" | "MutableMapping" | "DefaultDict" | "defaultdict" | "OrderedDict",
            ) => mapping(),
            (
                Family::Python,
                "list"
                | "List"
                | "set"
                | "Set"
                | "frozenset"
                | "FrozenSet"
                | "Sequence"
                | "MutableSequence"
                | "Collection"
                | "deque"
                | "Deque"
                | "Iterable"
                | "Iterator"
                | "Generator"
                | "AsyncIterable"
                | "AsyncIterator"
                | "AsyncGenerator"
                | "ContextManager"
                | "AsyncContextManager",
            ) => Value::sequence(argument(0)),
            _ => return None,
        })
    }

    /// What constructing `class` gives.
    pub(super) fn instance_of(&self, class: &Value) -> Value {
        class.each(|class| match class {
            Value::Class(class) | Value::Function(class, _) => self.instantiate(*class, Vec::new()),
            Value::Library(name) => Value::foreign(name),
            Value::Foreign(name, of) if *name == "type" => of.first().cloned().unwrap_or_default(),
            Value::Component(_) => class.clone(),
            _ => Value::Unknown,
        })
    }

    /// The class of a type parameter has to wait until that is known.
    pub(super) fn class_of(&self, instance: &Value) -> Value {
        instance.each(|instance| match instance {
            Value::Instance(class, _) => Value::Class(*class),
            Value::Parameter(_) => Value::Foreign("type".into(), [instance.clone()].into()),
            Value::Foreign(name, _) => Value::Library(*name),
            _ => Value::Unknown,
        })
    }
}
