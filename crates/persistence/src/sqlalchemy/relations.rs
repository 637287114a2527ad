//! Relationships, and what loading, changing and deleting do along them.

use throughline_core::text::among;
use throughline_program::{Frame, Resolver, Site, Sym};
use throughline_syntax::{ExprId, ExprKind, Name, Unit};

use super::models::{ModelId, Models, members};
use super::syntax::{called, constant, declared_value, is_true, positional, text_keyword};
use crate::{Distinct, Mode, Statement, Table};

#[derive(Clone)]
pub(super) struct Relation {
    pub name: Name,
    pub target: ModelId,
    pub link: Link,
    pub loading: Loading,
    pub deletion: Deletion,
}

/// Where the foreign key is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    Own,
    Target,
    Secondary(ModelId),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Loading {
    Lazy,
    Eager,
    /// The attribute is a query, and loads nothing by itself.
    Query,
}

/// What deleting a row does to those that it holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Deletion {
    Cascades,
    Unlinks,
    Nothing,
}

impl Models {
    pub fn read_relations(&mut self, resolver: &Resolver) {
        for id in 0..self.all.len() {
            let lineage = self[id].entity.class.map(|it| resolver.lineage(it)).unwrap_or_default();
            for member in members(resolver, &lineage) {
                self.read_relation(resolver, id, member);
            }
        }
    }

    /// `association_proxy("links", "tag")` is a relation through the class of the links.
    pub fn read_proxies(&mut self, resolver: &Resolver) {
        for id in 0..self.all.len() {
            let lineage = self[id].entity.class.map(|it| resolver.lineage(it)).unwrap_or_default();
            let proxies =
                Vec::from_iter(members(resolver, &lineage).into_iter().filter_map(|it| self.proxy(resolver, id, it)));
            self.all[id].relations.extend(proxies);
        }
    }

    fn proxy(&self, resolver: &Resolver, owner: ModelId, member: Sym) -> Option<Relation> {
        let call = declared_value(resolver.program, member)?;
        let unit = resolver.program.unit(call.file);
        let mut names = positional(unit, call.expr).filter(|_| called(unit, call.expr) == "association_proxy");
        let first = self.relation(resolver, owner, unit.string(names.next()?)?.into())?;
        let second = self.relation(resolver, first.target, unit.string(names.next()?)?.into());
        let (target, link) = second.map_or((first.target, first.link), |it| (it.target, Link::Secondary(first.target)));
        Some(Relation {
            name: resolver.program[member].name,
            target,
            link,
            loading: Loading::Lazy,
            deletion: Deletion::Nothing,
        })
    }

    fn read_relation(&mut self, resolver: &Resolver, owner: ModelId, member: Sym) -> Option<()> {
        let call = declared_value(resolver.program, member)?;
        let (unit, definition) = (resolver.program.unit(call.file), &resolver.program[member]);
        if !among(called(unit, call.expr), "relationship dynamic_loader") {
            return None;
        }
        let written =
            Vec::from_iter(definition.ty.iter().flat_map(|it| unit.descendants(*it)).filter_map(|it| unit[it].name()));
        let annotated = || written.iter().find_map(|it| self.of(resolver.mapped_class_named(*it, call)?));
        let target = resolver.related_class(call).and_then(|it| self.of(it)).or_else(annotated)?;
        let is_query = written.iter().any(|it| among(it, "DynamicMapped WriteOnlyMapped"));
        let is_many = is_query || written.iter().any(|it| among(it, "list set dict sequence"));
        let link = match option(unit, call.expr, "secondary").or(unit.keyword(call.expr, "link_model")) {
            Some(secondary) => Link::Secondary(self.secondary(resolver, call.file.site(secondary))?),
            None if !is_many && self.holds_key(unit, call.expr, owner, target, definition.name) => Link::Own,
            None => Link::Target,
        };
        let mut relation = configured(unit, call.expr, definition.name, target, link);
        relation.loading = if is_query { Loading::Query } else { relation.loading };
        self.all[owner].relations.push(relation);

        let backref = unit.keyword(call.expr, "backref")?;
        let name = unit.string(positional(unit, backref).next().unwrap_or(backref))?;
        let link = match link {
            Link::Own => Link::Target,
            Link::Target => Link::Own,
            secondary => secondary,
        };
        if self.all[target].relations.iter().all(|it| it.name != name) {
            self.all[target].relations.push(configured(unit, backref, name.into(), owner, link));
        }
        Some(())
    }

    /// A table, its name, a lambda that gives it, a class or that class's `__table__`.
    fn secondary(&self, resolver: &Resolver, site: Site) -> Option<ModelId> {
        let unit = resolver.program.unit(site.file);
        let expr = match unit[site.expr].kind {
            ExprKind::Function(lambda) => *unit[lambda].shape().returns.first()?,
            _ => site.expr,
        };
        let named = constant(resolver, site.file.site(positional(unit, expr).next().unwrap_or(expr)));
        let held = || unit.descendants(expr).find_map(|it| self.of(resolver.definition(site.file.site(it))?));
        named.and_then(|it| self.table_named(&it)).or_else(held)
    }

    fn holds_key(&self, unit: &Unit, call: ExprId, owner: ModelId, target: ModelId, name: Name) -> bool {
        let refers = |from: ModelId, to: ModelId| {
            let (to, mut names) = (&self[to].entity, self[from].refers_to.iter());
            names.any(|it| to.table.name.eq_ignore_ascii_case(it) || to.name == **it)
        };
        let lazy = option(unit, call, "lazy").and_then(|it| unit.string(it));
        let has_namesake = self[owner].entity.field(&format!("{name}_id")).is_some();
        match (refers(owner, target), refers(target, owner)) {
            _ if option(unit, call, "remote_side").is_some() => true,
            _ if owner == target || lazy == Some("dynamic") => false,
            (true, false) => true,
            (false, true) => false,
            _ => has_namesake || !name.ends_with('s'),
        }
    }

    pub fn relation(&self, resolver: &Resolver, model: ModelId, name: Name) -> Option<&Relation> {
        let own = |id: ModelId| self[id].relations.iter().find(|it| it.name == name);
        // A backref is added to one class, and its subclasses have it too.
        own(model).or_else(|| resolver.lineage(self[model].entity.class?).iter().find_map(|it| own(self.of(*it)?)))
    }

    /// Whole rows, and all that is loaded with them.
    pub fn load(&self, model: ModelId, statement: &mut Statement) {
        let (mut reached, mut next) = (Distinct::from_iter([model]), 0);
        while let Some(&id) = reached.get(next) {
            statement.touch_entity(&self[id].entity, Mode::Read);
            for relation in self[id].relations.iter().filter(|it| it.loading == Loading::Eager) {
                self.join(relation, statement);
                reached.push(relation.target);
            }
            next += 1;
        }
    }

    pub fn join(&self, relation: &Relation, statement: &mut Statement) {
        statement.touch(self[relation.target].entity.table, Mode::Read);
        if let Link::Secondary(secondary) = relation.link {
            statement.touch(self[secondary].entity.table, Mode::Read);
        }
    }

    /// The table that changes when `relation` does.
    pub fn linking_table(&self, owner: ModelId, relation: &Relation) -> Table {
        let holder = match relation.link {
            Link::Own => owner,
            Link::Target => relation.target,
            Link::Secondary(secondary) => secondary,
        };
        self[holder].entity.table
    }

    /// What `session.delete` does. Gives the models whose rows go.
    pub fn delete(&self, model: ModelId, statement: &mut Statement) -> Distinct<ModelId> {
        let (mut deleted, mut next) = (Distinct::from_iter([model]), 0);
        while let Some(&id) = deleted.get(next) {
            self.write(id, statement);
            for relation in self[id].relations.iter().filter(|it| it.deletion != Deletion::Nothing) {
                statement.touch(self.linking_table(id, relation), Mode::Write);
                deleted.extend((relation.deletion == Deletion::Cascades).then_some(relation.target));
            }
            next += 1;
        }
        deleted
    }

    /// Its tables, and no column in particular.
    pub fn write(&self, model: ModelId, statement: &mut Statement) {
        let entity = &self[model].entity;
        entity.fields.iter().map(|it| it.table).chain([entity.table]).for_each(|it| statement.touch(it, Mode::Write));
    }

    /// `event` is `insert`, `update` or `delete`.
    pub fn listeners(&self, resolver: &Resolver, model: ModelId, event: &str) -> Vec<Frame> {
        let listening = self[model].listeners.iter().filter(|(name, _)| name.ends_with(event));
        let on_model = |function: Sym| match (self[model].entity.class, resolver.class_of_member(function)) {
            (Some(class), Some(_)) => resolver.frame_on(function, class),
            _ => Frame::of(function),
        };
        listening.map(|(_, function)| on_model(*function)).collect()
    }

    /// `@event.listens_for(Order, "after_insert")` and `event.listen(Order, "after_insert", function)`.
    pub fn read_listeners(&mut self, resolver: &Resolver) {
        let program = resolver.program;
        for site in ["listens_for", "listen"].into_iter().flat_map(|it| program.mentions(it.into())) {
            let unit = program.unit(site.file);
            let Some([target, event, rest @ ..]) = unit.call_of(site.expr).map(|it| unit.arguments(it)) else {
                continue;
            };
            let function = match rest.first().filter(|_| unit[site.expr].name().is_some_and(|it| it == "listen")) {
                Some(function) => resolver.definition(site.file.site(*function)),
                None => Some(site.file.sym(unit[site.expr].owner)),
            };
            let (Some(class), Some(event), Some(function)) =
                (resolver.definition(site.file.site(*target)), unit.string(*event), function)
            else {
                continue;
            };
            for class in [class].iter().chain(resolver.subclasses(class)) {
                self.of(*class).into_iter().for_each(|id| self.all[id].listeners.push((event.into(), function)));
            }
        }
    }
}

/// SQLModel passes most of them in a dictionary.
fn option(unit: &Unit, call: ExprId, name: &str) -> Option<ExprId> {
    let passed = unit.keyword(call, "sa_relationship_kwargs").or(unit.keyword(call, "sa_relationship"));
    let mut parts = passed.into_iter().flat_map(|it| unit.descendants(it));
    unit.keyword(call, name).or_else(|| {
        parts.find_map(|part| match unit[part].kind {
            ExprKind::Pair { key, value } if unit.string(key) == Some(name) => Some(value),
            _ => unit.keyword(part, name),
        })
    })
}

fn configured(unit: &Unit, call: ExprId, name: Name, target: ModelId, link: Link) -> Relation {
    let lazy = option(unit, call, "lazy").map(|it| (unit[it].kind, unit.string(it).unwrap_or_default()));
    let loading = match lazy {
        Some((ExprKind::Bool(false), _) | (_, "joined" | "selectin" | "subquery" | "immediate")) => Loading::Eager,
        Some((_, "dynamic" | "write_only")) => Loading::Query,
        _ => Loading::Lazy,
    };
    let cascade = option(unit, call, "cascade").and_then(|it| unit.string(it)).unwrap_or_default();
    let cascades = cascade.split(',').any(|it| among(it.trim(), "all delete"));
    let is_passive =
        is_true(unit, option(unit, call, "passive_deletes")) || text_keyword(unit, call, "passive_deletes").is_some();
    let deletion = match link {
        _ if is_true(unit, option(unit, call, "viewonly")) => Deletion::Nothing,
        _ if cascades || is_true(unit, unit.keyword(call, "cascade_delete")) => Deletion::Cascades,
        Link::Own => Deletion::Nothing,
        _ if is_passive => Deletion::Nothing,
        _ => Deletion::Unlinks,
    };
    Relation { name, target, link, loading, deletion }
}
