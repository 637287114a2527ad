//! What an expression is worth.

use throughline_syntax::{ExprId, ExprKind, Family, Name};

use super::hierarchy::is_same_type;
use super::overloads::{primitive, wider};
use super::{Env, Found, Resolver, Value, Want};
use crate::layout::Target;
use crate::model::Site;

/// How many items of a literal are looked at to tell what it holds.
const SAMPLE: usize = 12;

impl Target {
    pub(super) fn value(self, written: &str) -> Value {
        match self {
            Self::File(file) => Value::Module(file),
            Self::Folder(folder) => Value::Package(folder.as_str().into()),
            Self::Outside => Value::Library(written.trim_start_matches("node:").into()),
            Self::Missing => Value::Unknown,
        }
    }
}

impl Resolver<'_> {
    pub(crate) fn value(&self, site: Site) -> Value {
        self.remember_value(&self.values, site, || self.evaluate(site))
    }

    fn evaluate(&self, site: Site) -> Value {
        let (file, unit, family) = (site.file, self.unit(site.file), self.family(site.file));
        let of = |expr: ExprId| self.value(file.site(expr));
        match unit[site.expr].kind {
            ExprKind::Null => Value::Null,
            ExprKind::Str(_) | ExprKind::Template(_) => self.string_type(family),
            ExprKind::Bool(_) => Value::foreign("boolean"),
            ExprKind::Char(_) => Value::foreign("char"),
            ExprKind::Number(text) => {
                Value::foreign(if family == Family::Java { java_number(&unit[text]) } else { "number" })
            }
            ExprKind::Name { binding: Some(def), .. }
                if let Some(value) = self.assigned_before(site, file.sym(def)) =>
            {
                value
            }
            ExprKind::Name { .. } | ExprKind::Field { .. } | ExprKind::MethodRef { .. } => {
                self.value_of(&self.binding(site))
            }
            ExprKind::This => self.this(site),
            ExprKind::Super => match self.this(site) {
                Value::Instance(class, _) => self.ancestry(class).get(1).cloned().unwrap_or_default(),
                Value::Class(class) => self.class_of(self.ancestry(class).get(1).unwrap_or(&Value::Unknown)),
                _ => Value::Unknown,
            },
            ExprKind::Index { object, index } => self.index_value(file.site(object), index),
            ExprKind::Slice { object: same, .. }
            | ExprKind::Keyword { value: same, .. }
            | ExprKind::Assign { value: same, .. } => of(same),
            ExprKind::Generic { base, .. } => of(base),
            ExprKind::Call { callee, .. } => self.call_value(site, file.site(callee)),
            ExprKind::New { body: Some(subclass), .. } => Value::instance(file.sym(subclass)),
            ExprKind::New { class, .. } => self.new_value(site, file.site(class)),
            ExprKind::Spread(items) | ExprKind::Element(items) => self.element(family, &of(items)),
            ExprKind::Key(collection) => match self.underlying(&of(collection)) {
                Value::Mapping(parts) => parts[0].clone(),
                Value::Sequence(_) => Value::foreign("int"),
                _ => Value::Unknown,
            },
            ExprKind::Binary { operator, left, right } => {
                self.operation(family, operator, file.site(left), file.site(right))
            }
            ExprKind::Unary { operator, operand } => match operator.as_str() {
                "import" => self.promise(self.module_at(file.site(operand))),
                "!" | "delete" => Value::foreign("boolean"),
                "typeof" => self.string_type(family),
                "void" => Value::Null,
                _ => of(operand),
            },
            ExprKind::Conditional { then, otherwise, .. } => Value::union([of(then), of(otherwise)]),
            ExprKind::List(items) | ExprKind::Tuple(items) => {
                let values = unit[items].iter().take(SAMPLE).map(|item| of(*item));
                let is_spread = unit[items].iter().any(|item| matches!(unit[*item].kind, ExprKind::Spread(_)));
                if is_spread || unit[items].len() > SAMPLE {
                    Value::sequence(Value::union(values))
                } else {
                    Value::Tuple(values.collect())
                }
            }
            ExprKind::Map { object: Some(object), .. } => Value::Object(file.sym(object)),
            ExprKind::Map { entries, .. } => Value::Mapping(
                [Value::Unknown, Value::union(unit[entries].iter().take(SAMPLE).map(|it| of(*it)))].into(),
            ),
            ExprKind::Pair { value, .. } => of(value),
            ExprKind::Comprehension { item, .. } => match unit[item].kind {
                ExprKind::Pair { key, value } => Value::Mapping([of(key), of(value)].into()),
                _ => Value::sequence(of(item)),
            },
            ExprKind::Function(def) => Value::Function(file.sym(def), Env::default()),
            ExprKind::Class(def) => Value::Class(file.sym(def)),
            // `as any` hides a value's type from the compiler, and does not change it.
            ExprKind::Cast { value, ty } => {
                self.type_at(file.site(ty)).or_else(|| if self.is_dynamic(file) { of(value) } else { Value::Unknown })
            }
            ExprKind::Await(promise) => self.awaited(&of(promise)),
            ExprKind::Enter(manager) => self.entered(&of(manager)),
            ExprKind::Part { whole, index } => self.part(family, &of(whole), index as usize),
            ExprKind::Module(_) => match self.module_at(site) {
                Value::Module(module) if family == Family::Script => {
                    self.value_of(&self.whole_module(module, Want::Value))
                }
                other => other,
            },
            ExprKind::ClassOf(ty) if family == Family::Java => {
                self.described_instance(family, "Class".into(), vec![self.type_at(file.site(ty))])
            }
            _ => Value::Unknown,
        }
    }

    /// The module or package that an import names.
    pub(crate) fn module_at(&self, site: Site) -> Value {
        let ExprKind::Module(written) = self.program[site].kind else { return Value::Unknown };
        let written = &self.unit(site.file)[written];
        self.remember(&self.modules, site, || match self.family(site.file) {
            Family::Java => self.java_module(site.file, written),
            _ => self.program.import(site.file, written).value(written),
        })
    }

    pub(crate) fn value_of(&self, found: &Found) -> Value {
        match found {
            Found::Unknown => Value::Unknown,
            Found::Def(sym, env) => self.member_value(*sym, env),
            Found::Other(value) => value.clone(),
            Found::Each(all) => Value::union(all.iter().map(|found| self.value_of(found))),
            // Overloads that cannot be told apart still give a result where they agree on it.
            Found::Unsure(all) => {
                let result = |found: &Found| {
                    found.sym().filter(|it| self.program[*it].kind.is_callable()).map(|it| self.returned(it))
                };
                let agree = all
                    .iter()
                    .all(|it| result(it).zip(result(&all[0])).is_some_and(|(one, first)| is_same_type(&one, &first)));
                if agree { self.value_of(&all[0]) } else { Value::Unknown }
            }
        }
    }

    fn this(&self, site: Site) -> Value {
        match self.family(site.file) {
            Family::Script => self.script_this(site),
            _ => self.class_around(site).map_or(Value::Unknown, Value::instance),
        }
    }

    fn string_type(&self, family: Family) -> Value {
        match family {
            Family::Java => self.described_instance(family, "String".into(), Vec::new()),
            Family::Python => Value::foreign("str"),
            _ => Value::foreign("string"),
        }
    }

    fn new_value(&self, site: Site, class: Site) -> Value {
        match (self.type_at(class), self.program[class].kind) {
            // A Go literal inside another leaves its type out.
            (_, ExprKind::Other(_)) => self.deeper(|| self.expected(site)),
            (Value::Instance(class, env), _) if env.0.is_empty() && self.family(site.file) != Family::Go => {
                self.constructed(class, Some(site))
            }
            (Value::Unknown, _) if self.is_dynamic(site.file) => self.instance_of(&self.value(class)),
            (instance, _) => instance,
        }
    }

    fn operation(&self, family: Family, operator: Name, left: Site, right: Site) -> Value {
        let is_dynamic = self.is_dynamic(left.file);
        match operator.as_str() {
            "||" | "??" if is_dynamic => Value::union([self.value(left), self.value(right)]),
            "&&" if is_dynamic => self.value(right),
            "||" | "&&" | "==" | "!=" | "===" | "!==" | "<" | ">" | "<=" | ">=" | "instanceof" | "in" => {
                Value::foreign("boolean")
            }
            _ if family != Family::Java => self.value(left),
            _ => {
                let (text, right) = (self.string_type(family), self.value(right));
                let left = if right == text { text.clone() } else { self.value(left) };
                let number = |value: &Value| {
                    primitive(value).or_else(|| {
                        ["int", "long", "double", "float"]
                            .into_iter()
                            .find(|it| self.boxed(family, &Value::foreign(it)) == *value)
                    })
                };
                match (number(&left), number(&right)) {
                    _ if left == text => text,
                    (Some("boolean"), _) => left,
                    (Some(one), Some(other)) => Value::foreign(wider(one, other)),
                    _ => Value::foreign(""),
                }
            }
        }
    }
}

fn java_number(written: &str) -> &'static str {
    let is_hex = written.starts_with("0x") || written.starts_with("0X");
    match written.chars().next_back().map(|last| last.to_ascii_lowercase()) {
        Some('l') => "long",
        _ if is_hex => "int",
        Some('f') => "float",
        _ if written.contains(['.', 'e', 'E', 'd', 'D']) => "double",
        _ => "int",
    }
}
