//! Types as they are written, with the fields of the project's classes among them spelled out once each.

use throughline_core::text::listed;
use throughline_openapi::{Field, ObjectSchema};
use throughline_program::{Resolver, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Exprs, Family, Flags};

const MOST_SCHEMAS: usize = 60;
const DEEPEST: usize = 8;
const REQUIRING: &str = "NotNull NotBlank NotEmpty";

pub struct Types<'r> {
    resolver: &'r Resolver<'r>,
    met: Vec<Sym>,
}

impl<'r> Types<'r> {
    pub fn new(resolver: &'r Resolver<'r>) -> Self {
        Self { resolver, met: Vec::new() }
    }

    pub fn name(&mut self, ty: Site) -> String {
        self.spell(ty, 0)
    }

    /// Literals are left out, since one may be a secret.
    fn spell(&mut self, ty: Site, depth: usize) -> String {
        let (program, unit) = (self.resolver.program, self.resolver.program.unit(ty.file));
        let mut inner = |expr| self.spell(ty.file.site(expr), depth + 1);
        let brackets =
            if matches!(unit.language.family, Family::Python | Family::Go) { ['[', ']'] } else { ['<', '>'] };
        let all = |exprs: Exprs, between: &str, inner: &mut dyn FnMut(_) -> String| {
            unit[exprs].iter().map(|it| inner(*it)).collect::<Vec<_>>().join(between)
        };
        match unit[ty.expr].kind {
            _ if depth > DEEPEST => "…".into(),
            ExprKind::Generic { base, args } if unit[base].name().is_some_and(|name| name == "Annotated") => {
                unit[args].first().map(|it| inner(*it)).unwrap_or_default()
            }
            ExprKind::Generic { base, args } => {
                format!("{}{}{}{}", inner(base), brackets[0], all(args, ", ", &mut inner), brackets[1])
            }
            ExprKind::Index { object, index } => format!("{}[{}]", inner(object), inner(index)),
            ExprKind::ArrayOf(element) => format!("{}[]", inner(element)),
            ExprKind::MapOf { key, value } => format!("map[{}]{}", inner(key), inner(value)),
            ExprKind::Union(parts) => all(parts, " | ", &mut inner),
            ExprKind::Binary { left, right, .. } => format!("{} | {}", inner(left), inner(right)),
            ExprKind::Null => if unit.language.family == Family::Python { "None" } else { "null" }.into(),
            _ => {
                let class =
                    self.resolver.definition(ty).filter(|it| program[*it].kind.is_class() && !self.met.contains(it));
                self.met.extend(class.filter(|_| self.met.len() < MOST_SCHEMAS));
                unit[ty.expr].name().map_or("any".into(), |name| name.to_string())
            }
        }
    }

    /// Each class that was named, and those that their fields name.
    pub fn schemas(mut self) -> Vec<ObjectSchema> {
        let (program, mut schemas, mut next) = (self.resolver.program, Vec::new(), 0);
        while let Some(&class) = self.met.get(next) {
            next += 1;
            let members = self.resolver.lineage(class).into_iter().flat_map(|holder| {
                program.unit(holder.file).members(holder.def).into_iter().map(move |(_, def)| holder.file.sym(def))
            });
            let is_field = |it: &Sym| {
                program[*it].kind == DefKind::Field
                    && !program[*it].is(Flags::STATIC | Flags::ASSIGNED | Flags::EMBEDDED)
            };
            let mut fields: Vec<_> = members
                .filter(is_field)
                .collect::<Vec<_>>()
                .into_iter()
                .filter_map(|field| self.field(field))
                .collect();
            let mut seen = std::collections::HashSet::new();
            fields.retain(|field: &Field| seen.insert(field.name.clone()));
            schemas
                .extend((!fields.is_empty()).then(|| ObjectSchema { name: program[class].name.to_string(), fields }));
        }
        schemas
    }

    fn field(&mut self, field: Sym) -> Option<Field> {
        let (unit, definition) = (self.resolver.program.unit(field.file), &self.resolver.program[field]);
        let marks = || unit[definition.annotations].iter().copied();
        let has =
            |names: &str| marks().any(|mark| unit[unit.head(mark)].name().is_some_and(|name| listed(&name, names)));
        let tag = marks().find_map(|mark| unit.string(mark)).unwrap_or_default();
        let tagged = ["json:\"", "form:\""].iter().find_map(|key| tag.split_once(key)?.1.split(['"', ',']).next());
        let required = match unit.language.family {
            Family::Java => has(REQUIRING),
            Family::Go => tag.contains("required"),
            _ => definition.value.is_none() && !definition.is(Flags::OPTIONAL) && !has("IsOptional"),
        };
        let ty = definition.ty.filter(|_| tagged != Some("-") && !has("JsonIgnore Exclude"))?;
        let name = tagged.filter(|name| !name.is_empty()).unwrap_or(&definition.name).to_owned();
        Some(Field {
            name,
            data_type: self.name(field.file.site(ty)),
            required,
            constraints: Vec::new(),
            description: None,
        })
    }
}
