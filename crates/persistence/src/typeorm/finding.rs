//! What conditions and find options touch, with the relations that are loaded unasked.

use throughline_core::text::listed;
use throughline_syntax::ExprKind;

use super::TypeOrm;
use crate::script::{Link, Reading, Relation, Term};
use crate::{Field, Mode, Place, Statement};

const OPTIONS: &str = "where select relations order skip take join cache lock withDeleted loadRelationIds \
                       loadEagerRelations relationLoadStrategy transaction comment";

/// A way from an entity through relations, to one of them or to a field.
#[derive(Clone)]
struct Path<'m> {
    relations: Vec<&'m Relation>,
    field: Option<&'m Field>,
    place: Place,
}

/// Where a walk over nested options has come to.
#[derive(Clone)]
struct Position<'m> {
    model: usize,
    relations: Vec<&'m Relation>,
    /// The embedded classes that it is inside, as `name.`.
    prefix: String,
}

impl TypeOrm<'_> {
    /// Before 0.3, conditions could stand in the place of options.
    pub(super) fn find(&self, model: usize, options: &Reading, loads: bool, statement: &mut Statement) {
        let (values, models) = (&self.values, &self.entities.models);
        statement.touch(models.table(model), Mode::Read);
        if !options.entries.iter().any(|it| listed(&it.name, OPTIONS)) {
            self.filter(model, options, statement);
        }
        self.search(model, &values.read_key(options, "where"), statement);
        for path in self.paths(model, &values.read_key(options, "order"), false) {
            self.touch_path(&path, statement);
        }
        let [mut loaded, selected] =
            ["relations", "select"].map(|key| self.paths(model, &values.read_key(options, key), true));
        // The joins of old are `{ alias, leftJoinAndSelect: { name: 'alias.relation' } }`.
        for join in values.read_key(options, "join").entries {
            for (text, place) in values.read(&join.value).entries.iter().flat_map(|it| values.texts(&it.value)) {
                let start = Position { model, relations: Vec::new(), prefix: String::new() };
                self.step(start, text.split_once('.').map_or("", |(_, rest)| rest), place, &mut loaded);
            }
        }
        loaded.iter().flat_map(|it| &it.relations).for_each(|it| models.join(it, statement));
        if !loads {
            return;
        }
        let is_eager = !options.first("loadEagerRelations").is_some_and(|it| values.is_always(it, false));
        let mut trails = vec![Vec::new()];
        trails.extend(loaded.iter().flat_map(|it| (1..=it.relations.len()).map(|end| it.relations[..end].to_vec())));
        let mut eager_seen = Vec::new();
        while let Some(trail) = trails.pop() {
            let model = trail.last().map_or(model, |it: &&Relation| it.target);
            let is_here = |it: &&Path| {
                it.field.is_some() && it.relations.iter().map(|it| it.name).eq(trail.iter().map(|it| it.name))
            };
            match &Vec::from_iter(selected.iter().filter(is_here))[..] {
                [] => statement.touch_entity(&models[model].entity, Mode::Read),
                own => own.iter().for_each(|path| self.touch_path(path, statement)),
            }
            let listed = models[model].relations.iter().filter(|it| self.entities.manner(it).has_ids_loaded);
            listed.for_each(|relation| models.link(relation, Mode::Read, statement));
            for relation in models[model].relations.iter().filter(|it| is_eager && self.entities.manner(it).is_eager) {
                if !eager_seen.contains(&(model, relation.name)) {
                    eager_seen.push((model, relation.name));
                    models.join(relation, statement);
                    trails.push([&trail[..], &[relation]].concat());
                }
            }
        }
    }

    /// The conditions of `find`, which joins each relation that they look into, if only for its key.
    pub(super) fn search(&self, model: usize, conditions: &Reading, statement: &mut Statement) {
        let paths = self.paths(model, conditions, false);
        paths.iter().filter(|it| it.field.is_some()).for_each(|path| self.touch_path(path, statement));
        self.filter(model, conditions, statement);
    }

    pub(super) fn filter(&self, model: usize, conditions: &Reading, statement: &mut Statement) {
        for mut path in self.paths(model, conditions, false) {
            // A row that is asked for by its key is told by the join column alone.
            let is_by_key = |it: &&mut &Relation| {
                let keys = &self.entities.details[it.target].keys;
                matches!(it.link, Link::Own(_))
                    && path.field.is_none_or(|field| keys.iter().any(|key| key.name == field.name))
            };
            if let Some(last) = path.relations.last_mut().filter(is_by_key).map(|it| *it) {
                path.relations.pop();
                path.field = self.entities.models[last.owner].entity.field(&last.name);
                self.entities.models.link(last, Mode::Read, statement);
            }
            self.touch_path(&path, statement);
        }
    }

    fn touch_path(&self, path: &Path, statement: &mut Statement) {
        path.relations.iter().for_each(|it| self.entities.models.join(it, statement));
        path.field.inspect(|it| statement.name_column(it.table, it.column, Mode::Read, path.place));
    }

    /// `is_listing` is for `select` and `relations`, which take strings too, and where `false` leaves a key out.
    fn paths(&self, model: usize, options: &Reading, is_listing: bool) -> Vec<Path<'_>> {
        let mut paths = Vec::new();
        self.add_paths(
            &Position { model, relations: Vec::new(), prefix: String::new() },
            options,
            is_listing,
            &mut paths,
        );
        paths
    }

    fn add_paths<'m>(&'m self, at: &Position<'m>, options: &Reading, is_listing: bool, to: &mut Vec<Path<'m>>) {
        let values = &self.values;
        for (text, place) in values.texts_in(options).into_iter().filter(|_| is_listing) {
            self.step(at.clone(), &text, place, to);
        }
        for entry in options.entries.iter().filter(|it| !is_listing || values.may_be(&it.value, true)) {
            if let Some(inner) = self.step(at.clone(), &entry.name, entry.place, to) {
                self.add_paths(&inner, &values.read(&entry.value), is_listing, to);
            }
        }
    }

    /// Adds the path that the dotted `names` lead on to, and gives its end where that has members.
    fn step<'m>(
        &'m self,
        mut at: Position<'m>,
        names: &str,
        place: Place,
        to: &mut Vec<Path<'m>>,
    ) -> Option<Position<'m>> {
        for name in names.split('.').take(16) {
            let (model, path) = (&self.entities.models[at.model], format!("{}{name}", at.prefix));
            if let Some(relation) = model.relation(&path) {
                at.relations.push(relation);
                (at.model, at.prefix) = (relation.target, String::new());
            } else if let Some(field) = model.entity.field(&path) {
                to.push(Path { relations: at.relations, field: Some(field), place });
                return None;
            } else {
                at.prefix = path + ".";
                model.entity.fields.iter().find(|it| it.name.starts_with(&at.prefix))?;
            }
        }
        to.extend(at.prefix.is_empty().then(|| Path { relations: at.relations.clone(), field: None, place }));
        Some(at)
    }

    /// `await user.posts`, where that relation is loaded on demand.
    pub(super) fn lazy_load(&self, member: &Term) -> Option<Statement> {
        let (values, models) = (&self.values, &self.entities.models);
        let ExprKind::Field { object, name } = values.kind(member) else { return None };
        let named = values.resolver.definitions_in(member.site, member.frame());
        let owners = self.rows(&member.to(object));
        let is_meant = |it: &&Relation| {
            let manner = self.entities.manner(it);
            manner.is_lazy && (owners.contains(&it.owner) || manner.sym.is_some_and(|sym| named.contains(&sym)))
        };
        let relation = models.0.iter().filter_map(|it| it.relation(&name)).find(is_meant)?;
        let mut statement = self.statement(Some(relation.owner), member);
        models.join(relation, &mut statement);
        statement.touch_entity(&models[relation.target].entity, Mode::Read);
        Some(statement)
    }
}
