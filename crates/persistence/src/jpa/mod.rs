//! JPA, Hibernate and Spring Data.

mod annotation;
mod attributes;
mod changes;
mod code;
mod criteria;
mod derived;
mod entities;
mod jpql;
mod lazy;
mod links;
mod mappers;
mod members;
mod mentions;
mod methods;
mod model;
mod named;
mod names;
mod operations;
mod origins;
mod paths;
mod repositories;
mod sessions;

use foldhash::HashSet;
use throughline_program::{Resolver, Site, Sym};
use throughline_syntax::{Family, Name, Role};

use crate::{Catalog, Effects, Library, Mapping, Project, Scene, SqlText, Statement};
use code::Call;

struct Jpa<'p> {
    project: &'p Project<'p>,
    resolver: &'p Resolver<'p>,
    model: model::Model,
    /// Each interface, with the class that it stores.
    repositories: Vec<(Sym, Sym)>,
    named_queries: Vec<named::NamedQuery>,

    repository_methods: HashSet<Name>,
    lazy_names: HashSet<Name>,
    loads_for_responses: bool,
    has_querydsl: bool,
    origins: origins::Origins,
    changes: changes::Changes,
}

pub(crate) fn open<'p>(project: &'p Project<'p>, mapping: &mut Mapping) -> Option<Box<dyn Library + 'p>> {
    project.note(named::unread_mappings(project));
    let model = entities::read(project, mapping);
    let mut jpa = Jpa {
        project,
        resolver: project.resolver,
        loads_for_responses: lazy::are_loaded_for_responses(project, model.classes.first()?.sym),
        named_queries: named::read(project, &model),
        model,
        repositories: repositories::all(project),
        repository_methods: HashSet::default(),

        lazy_names: HashSet::default(),
        has_querydsl: project.imports(Family::Java, "com.querydsl")
            || project.imports(Family::Java, "com.mysema.query"),
        origins: Default::default(),
        changes: Default::default(),
    };
    jpa.repository_methods = jpa.read_repository_methods().collect();
    mapping.mentions.extend(jpa.mapper_mentions());
    jpa.lazy_names = jpa.read_lazy_names().collect();

    Some(Box::new(jpa))
}

impl Library for Jpa<'_> {
    fn at(&self, site: Site, scene: &Scene, effects: &mut Effects) {
        if scene.program.family(site.file) != Family::Java {
            return;
        }
        let (frame, catalog) = (scene.frame, &scene.mapping.catalog);
        effects.statements.extend(self.lazy_statement(site, frame));
        let call = Call::at(self.resolver, site).filter(|it| scene.program[it.head].role != Role::Annotation);
        let Some(call) = call else { return };
        if self.is_on_session(call, frame) {
            self.add_session_call(call, frame, catalog, effects);
        } else if !self.add_repository_call(call, frame, catalog, effects) {
            effects.is_understood |= self.builds_criteria(call, frame);
            effects.statements.extend(self.copy_statement(call, frame));
        }
    }

    fn entering(&self, scene: &Scene, effects: &mut Effects) {
        if scene.program.family(scene.frame.function.file) == Family::Java {
            let kinds =
                [Self::lookup_statement, Self::criteria_statement, Self::flush_statement, Self::response_statement];
            effects.statements.extend(kinds.into_iter().filter_map(|statement| statement(self, scene.frame)));
            self.add_mapper_run(scene.frame, effects);
        }
    }

    fn adopt(&self, text: &SqlText, site: Site, scene: &Scene) -> Option<Statement> {
        let is_jpql = scene.program.family(site.file) == Family::Java && self.is_jpql(text, site, scene.frame);
        is_jpql.then(|| self.query_statement(text, site, scene.frame))
    }

    fn declared(&self, catalog: &Catalog, each: &mut dyn FnMut(Statement)) {
        self.declared_statements(catalog).take_while(|_| !self.project.cancel.is_cancelled()).for_each(&mut *each);
        for named in &self.named_queries {
            let mut statement = Statement::new("JPA", "named query", named.place);
            self.add_named_query(&mut statement, named, catalog);
            each(statement);
        }
    }
}
