//! The fields and properties of a class that are stored.

use throughline_program::{Resolver, Sym};
use throughline_syntax::{DefKind, Flags};

use super::annotation::Annotation;
use crate::Project;
use crate::code::members;
use crate::naming::property_of_accessor;

#[derive(Clone)]
pub(super) struct Member {
    pub name: String,
    pub sym: Sym,
    pub annotated: Sym,
}

fn members_of(resolver: &Resolver, class: Sym) -> impl Iterator<Item = Sym> {
    members(resolver.program, [class]).filter(|it| !resolver.program[*it].is(Flags::STATIC))
}

/// `class` and those of its bases whose fields are stored with it, from the top down.
pub(super) fn mapped_lineage(resolver: &Resolver, class: Sym, is_relational: bool) -> Vec<Sym> {
    let is_mapped = |base: &Sym| match is_relational {
        true => resolver.program[*base].kind != DefKind::Interface,
        false => *base == class || Annotation::among(resolver, *base, "Entity MappedSuperclass").is_some(),
    };
    resolver.lineage(class).into_iter().rev().filter(is_mapped).collect()
}

/// JPA looks for the mapping where it finds the id: on fields, or on getters.
pub(super) fn maps_getters(resolver: &Resolver, class: Sym) -> bool {
    let mut members = resolver.lineage(class).into_iter().flat_map(|it| members_of(resolver, it));
    let id = members.find(|it| Annotation::among(resolver, *it, "Id EmbeddedId").is_some());
    id.is_some_and(|id| resolver.program[id].kind == DefKind::Method && !resolver.program[id].is(Flags::IMPLIED))
}

/// Those that `class` itself declares.
pub(super) fn stored_members(project: &Project, class: Sym, maps_getters: bool) -> Vec<Member> {
    let (program, resolver) = (project.program, project.resolver);
    let maps_getter = |sym: Sym| Annotation::on(resolver, sym, "Access").map(|it| it.says("value", "PROPERTY"));
    let maps_getters = maps_getter(class).unwrap_or(maps_getters);
    let all = Vec::from_iter(members_of(resolver, class));
    let fields = || all.iter().copied().filter(|it| program[*it].kind == DefKind::Field);

    let member = |sym: &Sym| {
        let definition = &program[*sym];
        let is_getter = definition.kind == DefKind::Method && definition.shape().parameters.is_empty();
        let is_wanted = maps_getter(*sym).unwrap_or(maps_getters) == is_getter;
        if !is_wanted || Annotation::on(resolver, *sym, "Transient").is_some() {
            return None;
        }
        if !is_getter {
            let is_stored = definition.kind == DefKind::Field && !definition.is(Flags::TRANSIENT);
            return is_stored.then(|| Member { name: definition.name.to_string(), sym: *sym, annotated: *sym });
        }
        let name = property_of_accessor(&definition.name)?;
        let field = fields().find(|it| program[*it].name.eq_ignore_ascii_case(&name));
        Some(Member { name, sym: field.unwrap_or(*sym), annotated: *sym })
    };
    all.iter().filter_map(member).collect()
}
