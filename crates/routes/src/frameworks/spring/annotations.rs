//! Java annotations, with the project's own looked through to those that they are made of.

use throughline_core::text::listed;
use throughline_program::{Site, Sym};
use throughline_syntax::{DefKind, Name};

use crate::machine::{Machine, Value};
use crate::project::Project;

#[derive(Clone)]
pub struct Annotation {
    pub name: Name,
    /// Where it is written: first on the element itself, and last where its own name stands.
    pub sites: Vec<Site>,
    /// The project's declaration of it.
    pub class: Option<Sym>,
}

/// Those written on `element`, then those on their declarations, and so on.
pub fn annotations(project: &Project, element: Sym) -> Vec<Annotation> {
    let written = |holder: Sym, outer: &[Site]| {
        let unit = project.program.unit(holder.file);
        let each = unit[unit[holder.def].annotations].iter().map(|&expr| Annotation {
            name: unit[unit.head(expr)].name().unwrap_or_default(),
            sites: [outer, &[holder.file.site(expr)]].concat(),
            class: project
                .resolver
                .definition(holder.file.site(unit.head(expr)))
                .filter(|it| project.program[*it].kind == DefKind::Annotation),
        });
        each.collect::<Vec<_>>()
    };
    let (mut all, mut next) = (written(element, &[]), 0);
    while let Some(annotation) = all.get(next).cloned() {
        let is_new = all[..next].iter().all(|earlier| earlier.class != annotation.class);
        all.extend(annotation.class.filter(|_| is_new).into_iter().flat_map(|class| written(class, &annotation.sites)));
        next += 1;
    }
    all
}

/// The first annotation with one of `names`, on the first of `elements` that has one.
pub fn find(project: &Project, elements: &[Sym], names: &str) -> Option<Annotation> {
    elements.iter().find_map(|element| annotations(project, *element).into_iter().find(|it| listed(&it.name, names)))
}

impl Annotation {
    pub fn site(&self) -> Site {
        self.sites[0]
    }

    /// An attribute. One of an annotation that is made of this one counts first, as with `@AliasFor`.
    pub fn value(&self, machine: &mut Machine, names: &str) -> Option<Value> {
        self.sites.iter().find_map(|site| machine.annotation_value(*site, names))
    }

    /// The texts of an attribute, with properties filled in.
    pub fn texts(&self, machine: &mut Machine, names: &str) -> Vec<String> {
        let texts = self.value(machine, names).map(|value| machine.texts(value)).unwrap_or_default();
        texts.iter().map(|text| machine.with_properties(text)).collect()
    }

    /// The annotation as code reads it: its attributes, with their defaults, as methods.
    pub fn instance(&self, machine: &mut Machine) -> Value {
        let Some(class) = self.class else { return Value::Bool(true) };
        let (unit, own) = (machine.program.unit(class.file), self.sites[self.sites.len() - 1]);
        let attribute = |(name, def): (Name, throughline_syntax::DefId)| {
            let value = machine
                .annotation_value(own, &name)
                .or_else(|| Some(machine.constant(class.file.site(unit[def].value?))));
            (name, value.unwrap_or(Value::Unknown(name)))
        };
        let attributes: Vec<_> = unit.members(class.def).into_iter().map(attribute).collect();
        machine.object(attributes)
    }
}
