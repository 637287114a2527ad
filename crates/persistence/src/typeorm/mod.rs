//! TypeORM: its entities, and the calls of its repositories, managers, active records and query builders.

mod builders;
mod chains;
mod declarations;
mod entities;
mod finding;
mod listeners;
mod methods;
mod migrations;
mod naming;
mod receivers;
mod relations;
mod saving;

use foldhash::HashSet;

use throughline_core::text::listed;
use throughline_program::{Frame, Site};
use throughline_syntax::{ExprKind, Family, Name, Role};

use crate::code::calls_named;
use crate::script::{Entry, Handing, Migrated, Term, Values};
use crate::{Catalog, Effects, Library, Mapping, Mention, MentionKind, Project, Scene, Statement};
use chains::{Chain, STARTS};
use entities::{Entities, Reader};
use listeners::Listeners;
use methods::Method;
use naming::Naming;

const PACKAGES: [&str; 4] = ["typeorm", "@nestjs/typeorm", "@n8n/typeorm", "@midwayjs/typeorm"];
/// Methods that are TypeORM's on a manager or a repository, and send no statement of their own making.
const PLUMBING: &str = "transaction getRepository getTreeRepository getCustomRepository withRepository extend query \
                        createQueryRunner connect release startTransaction commitTransaction rollbackTransaction";

struct TypeOrm<'p> {
    values: Values<'p>,
    entities: Entities,
    listeners: Listeners,
    /// The names of the project's functions that return a query builder.
    builder_givers: HashSet<Name>,
    lazy_relations: HashSet<Name>,
    handing: Handing,
}

/// What one call comes to.
#[derive(Default)]
struct Sent {
    statements: Vec<Statement>,
    listeners: Vec<Frame>,
    is_understood: bool,
    has_unknown_table: bool,
}

pub(crate) fn open<'p>(project: &'p Project<'p>, mapping: &mut Mapping) -> Option<Box<dyn Library + 'p>> {
    if !PACKAGES.iter().any(|package| project.imports(Family::Script, package)) {
        return None;
    }
    let values = Values::new(project);
    let declared = Vec::from_iter(project.files(Family::Script).flat_map(|file| declarations::in_file(file, &values)));
    declared.iter().filter(|it| it.is_cut_short).for_each(|it| project.note_cut_short(it.place));
    let named = migrations::read(project, &values);
    let spelled =
        |it: &Migrated| it.column.as_ref().map_or(it.table.clone(), |column| format!("{}.{column}", it.table));
    let migrated = named.iter().map(|it| spelled(it).to_lowercase()).collect();
    let (naming, entities) = (Naming::of(project, &values), Entities::default());
    let entities = Reader { values: &values, naming, migrated, declared: &declared, mapping, entities }.read();
    named.into_iter().for_each(|it| it.add_to(mapping));

    let relations = entities.models.0.iter().flat_map(|it| &it.relations);
    let lazy_relations = relations.filter(|it| entities.manner(it).is_lazy).map(|it| it.name).collect();
    let listeners = Listeners::read(project, &values, &entities);
    let (builder_givers, handing) = Default::default();
    let mut orm = TypeOrm { values, entities, listeners, builder_givers, lazy_relations, handing };
    orm.find_builder_givers();
    mapping.mentions.extend(orm.entities.models.field_uses(&orm.values, |object| orm.rows(object)));
    mapping.mentions.extend(orm.made_fields());
    Some(Box::new(orm))
}

impl Library for TypeOrm<'_> {
    fn at(&self, site: Site, scene: &Scene, effects: &mut Effects) {
        let (values, expr, catalog) = (&self.values, &scene.program[site], &scene.mapping.catalog);
        if let (ExprKind::Field { name, .. }, Role::Value) = (expr.kind, expr.role)
            && self.lazy_relations.contains(&name)
        {
            effects.statements.extend(values.afresh(|| self.lazy_load(&Term::new(site, scene.frame))));
        }
        let Some(method) = values.called_at(site) else { return };
        let call = Term::new(site, scene.frame);
        values.afresh(|| {
            let sent = self.sent(&call, catalog);
            if sent.is_understood {
                effects.statements.extend(sent.statements);
                effects.calls.extend(sent.listeners);
                effects.has_unknown_table |= sent.has_unknown_table;
                effects.is_understood = true;
                effects.is_cut_short |= values.is_spent();
            } else if scene.resolver.callees(site, scene.frame).is_unknown {
                let is_ours = |it: Term| listed(&method, PLUMBING) && self.receiver(&it) != receivers::Receiver::Other;
                effects.is_understood |=
                    values.receiver(&call).is_some_and(is_ours) || self.builder_start(&call).is_some();
            } else {
                effects
                    .statements
                    .extend(self.handing.added_by(&call, values, &|it| self.sent(it, catalog).statements));
            }
        });
    }
}

impl TypeOrm<'_> {
    fn sent(&self, call: &Term, catalog: &Catalog) -> Sent {
        let (values, name) = (&self.values, self.values.name(call));
        if listed(name, STARTS) && !values.is_own_code(call) {
            return self.sent_by_builder(call, None, catalog);
        }
        let is_giver = self.builder_givers.contains(&name.into()) && values.is_own_code(call);
        if let Some(start) = is_giver.then(|| self.builder_start(call)).flatten() {
            return self.sent_by_builder(&start, Some(call), catalog);
        }
        Method::of(name).map(|method| self.sent_by_method(call, method)).unwrap_or_default()
    }

    fn statement(&self, model: Option<usize>, at: &Term) -> Statement {
        let entity = model.map(|it| format!("{}.", self.entities.models[it].entity.name)).unwrap_or_default();
        Statement::new("TypeORM", entity + self.values.name(at), self.values.place(at))
    }

    /// Each call of `name` outside tests.
    fn calls_of(&self, name: Name) -> Vec<Term> {
        calls_named(self.values.program, &name)
            .filter(|it| self.values.called_at(*it).is_some())
            .map(|it| self.values.term(it))
            .collect()
    }

    fn find_builder_givers(&mut self) {
        let mut pending = Vec::from_iter(STARTS.split(' ').map(Name::from));
        while let Some(name) = pending.pop() {
            for call in self.calls_of(name) {
                let mut chain = Chain::default();
                self.values.afresh(|| self.follow_builder(&call, false, &mut chain));
                let names = chain.givers.into_iter().map(|it| self.values.program[it].name);
                pending.extend(names.filter(|it| !it.is_empty() && self.builder_givers.insert(*it)));
            }
        }
    }

    /// The keys of the objects that `create` and `merge` make entities of, whether or not those are seen to be saved.
    fn made_fields(&self) -> Vec<Mention> {
        let (values, models) = (&self.values, &self.entities.models);
        let of_call = |call: &Term| {
            let (made, arguments) = self.subject(call, Method::Make).unwrap_or_default();
            let entries = values.read_all(&arguments).entries;
            let pairs = made.into_iter().flat_map(|model| entries.iter().map(move |entry| (model, entry)));
            let mention = |(model, entry): (usize, &Entry)| {
                Some(models.mention(MentionKind::Code, model, models[model].entity.field(&entry.name)?, entry.place))
            };
            Vec::from_iter(pairs.filter_map(mention))
        };
        let calls = ["create", "merge"].into_iter().flat_map(|name| self.calls_of(name.into()));
        calls.flat_map(|call| values.afresh(|| of_call(&call))).collect()
    }
}
