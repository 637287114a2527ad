//! Entities with their relations, and what joining, linking and deleting their rows touches.

use std::collections::BTreeSet;
use std::ops::Index;

use foldhash::{HashMap, HashSet};
use throughline_core::files::is_test_file;
use throughline_syntax::{ExprKind, Family, Name, Role};

use super::{Term, Values};
use crate::code::name_around;
use crate::{Catalog, Entity, Field, Mention, MentionKind, Mode, Place, Statement, Table};

/// A model goes by its place in the list.
#[derive(Default)]
pub(crate) struct Models(pub Vec<Model>);

pub(crate) struct Model {
    pub entity: Entity,
    pub relations: Vec<Relation>,
}

#[derive(Clone)]
pub(crate) struct Relation {
    pub name: Name,
    pub owner: usize,
    pub target: usize,
    pub link: Link,
    pub is_list: bool,
    /// What becomes of the owner's row when the target's goes.
    pub on_delete: OnDelete,
}

/// Where a relation is stored.
#[derive(Clone)]
pub(crate) enum Link {
    /// In these columns of its owner.
    Own(Vec<Name>),
    /// In these columns of its target.
    Theirs(Vec<Name>),
    Through(Table, Vec<Name>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnDelete {
    Nothing,
    Cascade,
    Reset,
}

impl Model {
    pub fn relation(&self, name: &str) -> Option<&Relation> {
        self.relations.iter().find(|relation| relation.name == name)
    }
}

impl Index<usize> for Models {
    type Output = Model;

    fn index(&self, model: usize) -> &Model {
        &self.0[model]
    }
}

impl Models {
    pub fn table(&self, model: usize) -> Table {
        self[model].entity.table
    }

    /// The table and the columns that store `relation`.
    pub fn link(&self, relation: &Relation, mode: Mode, statement: &mut Statement) {
        let (table, columns) = match &relation.link {
            Link::Own(columns) => (self.table(relation.owner), columns),
            Link::Theirs(columns) => (self.table(relation.target), columns),
            Link::Through(table, columns) => (*table, columns),
        };
        statement.touch(table, mode);
        columns.iter().for_each(|column| statement.imply_column(table, *column, mode));
    }

    pub fn join(&self, relation: &Relation, statement: &mut Statement) {
        self.link(relation, Mode::Read, statement);
        statement.touch(self.table(relation.target), Mode::Read);
    }

    /// With all that the database is told to delete or reset along with it.
    pub fn delete(&self, model: usize, statement: &mut Statement) {
        let (mut deleted, mut pending) = (BTreeSet::from([model]), vec![model]);
        let mut referring = HashMap::<usize, Vec<&Relation>>::default();
        self.0.iter().flat_map(|it| &it.relations).for_each(|it| referring.entry(it.target).or_default().push(it));
        while let Some(model) = pending.pop() {
            statement.touch(self.table(model), Mode::Write);
            for relation in referring.remove(&model).unwrap_or_default() {
                match (&relation.link, relation.on_delete) {
                    (Link::Theirs(_), _) | (_, OnDelete::Nothing) => {}
                    (Link::Own(_), OnDelete::Cascade) => {
                        pending.extend(deleted.insert(relation.owner).then_some(relation.owner));
                    }
                    _ => self.link(relation, Mode::Write, statement),
                }
            }
            let own = self[model].relations.iter().filter(|it| it.on_delete != OnDelete::Nothing);
            own.filter(|it| matches!(it.link, Link::Through(..))).for_each(|it| self.link(it, Mode::Write, statement));
        }
    }

    pub fn mention(&self, kind: MentionKind, model: usize, field: &Field, place: Place) -> Mention {
        let symbol = format!("{}.{}", self[model].entity.name, field.name);
        Mention { kind, place, symbol, table: field.table, column: Some(field.column) }
    }

    /// Each `row.field` that the resolver has no class for. `rows` gives the models that an object is a row of.
    pub fn field_uses(&self, values: &Values, rows: impl Fn(&Term) -> Vec<usize>) -> Vec<Mention> {
        let (program, mut mentions) = (values.program, Vec::new());
        let fields = || self.0.iter().flat_map(|it| &it.entity.fields);
        let (names, bound) = (
            BTreeSet::from_iter(fields().map(|it| it.name)),
            HashSet::from_iter(fields().filter_map(|it| Some((it.name, it.sym?)))),
        );
        for (name, site) in names.into_iter().flat_map(|name| program.mentions(name).map(move |site| (name, site))) {
            let ExprKind::Field { object, .. } = program[site].kind else { continue };
            if program.family(site.file) != Family::Script
                || !matches!(program[site].role, Role::Value | Role::Write)
                || is_test_file(&program[site.file].path)
            {
                continue;
            }
            if values.resolver.definitions(site).into_iter().any(|it| bound.contains(&(name, it))) {
                continue;
            }
            for model in values.afresh(|| rows(&values.term_for_all_callers(site.file.site(object)))) {
                let Some(field) = self[model].entity.field(&name) else { continue };
                let mention = self.mention(MentionKind::Code, model, field, Place::of_site(program, site));
                mentions.push(Mention { symbol: name_around(program, site).unwrap_or(mention.symbol), ..mention });
            }
        }
        mentions
    }
}

pub(crate) fn each_once(models: impl IntoIterator<Item = usize>) -> Vec<usize> {
    BTreeSet::from_iter(models).into_iter().collect()
}

/// These libraries quote names, so capitals stay as they are written.
pub(crate) fn spelled_table(catalog: &Catalog, schema: Option<&str>, name: &str) -> Table {
    let schema = schema.filter(|it| !matches!(*it, "public" | "dbo"));
    let is_meant =
        |it: &Table| schema.is_none() || it.schema.is_some() || catalog.known(*it).is_some_and(|it| it.has_ddl);
    let known = catalog.find(schema, name).map(|it| it.table).filter(is_meant);
    known.unwrap_or(Table { name: name.into(), schema: schema.map(Name::from) })
}

pub(crate) fn spelled_column(catalog: &Catalog, table: Table, name: &str) -> Name {
    if catalog.has_column(table, name) { catalog.column(table, name) } else { name.into() }
}
