//! What loading, saving and deleting an entity touch, with eager relations and cascades.

use throughline_program::Sym;

use super::changes::{Change, How};
use super::model::{Attribute, ClassId, Link, Model, Relation, Strategy};
use crate::{Distinct, Mode, Statement};

impl Model {
    /// Rows are searched or counted, and no entity is built.
    pub fn scan(&self, statement: &mut Statement, class: ClassId) {
        let is_union = self.classes[class].strategy == Strategy::TablePerClass;
        let classes = self.family(class).filter(|it| *it == class || is_union);
        classes.flat_map(|it| self.tables(it)).for_each(|table| statement.touch(table, Mode::Read));
    }

    /// `start` and all that `next` leads to from it, each once.
    fn closure(&self, start: ClassId, next: impl Fn(&Attribute, &Relation) -> bool) -> Distinct<ClassId> {
        let (mut found, mut at) = (Distinct::from_iter(self.family(start)), 0);
        while let Some(class) = found.get(at).map(|id| &self.classes[*id]) {
            let targets =
                class.relations().filter(|(attribute, it)| next(attribute, it)).filter_map(|(_, it)| it.target);
            found.extend(targets.flat_map(|it| self.family(it)));
            at += 1;
        }
        found
    }

    pub fn load(&self, statement: &mut Statement, class: ClassId) {
        for id in self.closure(class, |_, relation| relation.is_eager) {
            self.touch_row(statement, id, Mode::Read);
            self.classes[id].on_load.iter().for_each(|touch| statement.add(*touch));
            for (attribute, _) in self.classes[id].relations().filter(|(_, it)| it.is_eager) {
                self.touch_link(statement, id, attribute, Mode::Read);
            }
        }
    }

    /// The entity's own row comes from a statement that is written out.
    pub fn load_relations(&self, statement: &mut Statement, class: ClassId) {
        let eager = self.classes[class].relations().filter(|(_, it)| it.is_eager);
        eager.for_each(|(attribute, _)| self.load_relation(statement, class, attribute));
    }

    pub fn load_relation(&self, statement: &mut Statement, class: ClassId, attribute: &Attribute) {
        self.touch_link(statement, class, attribute, Mode::Read);
        attribute.relation().and_then(|it| it.target).into_iter().for_each(|target| self.load(statement, target));
    }

    fn touch_row(&self, statement: &mut Statement, class: ClassId, mode: Mode) {
        self.tables(class).for_each(|table| statement.touch(table, mode));
        let attributes = self.classes[class].own_attributes().filter(|_| self.classes[class].has_rows);
        for column in attributes.flat_map(Attribute::columns) {
            statement.touch(column.table, mode);
            statement.imply_column(column.table, column.name, mode);
        }
    }

    /// A relation's join table, or its key in the target's table.
    fn touch_link(&self, statement: &mut Statement, class: ClassId, attribute: &Attribute, mode: Mode) {
        let Some(relation) = attribute.relation().filter(|it| it.link != Link::OwnTable) else { return };
        if mode == Mode::Write && relation.mapped_by.is_some() {
            return;
        }
        let parts = self.classes[class].attributes.iter().filter(|it| it.is_within(attribute));
        for column in relation.columns.iter().chain(parts.flat_map(Attribute::columns)) {
            statement.touch(column.table, mode);
            statement.imply_column(column.table, column.name, mode);
        }
    }

    /// With no `changes`, any of its relations may have been filled.
    pub fn save(&self, statement: &mut Statement, class: ClassId, changes: Option<&[Change]>) {
        self.touch_row(statement, class, Mode::Write);
        // Which subclass an abstract one stands for does not show.
        if !self.classes[class].has_rows {
            self.family(class).for_each(|id| self.touch_row(statement, id, Mode::Write));
        }
        let Some(changes) = changes else {
            for id in self.closure(class, |_, relation| relation.cascades_save) {
                let relations = self.classes[id].relations().filter(|_| id == class || !self.are_kin(id, class));
                relations.for_each(|(attribute, _)| self.change_relation(statement, id, attribute, How::Set));
            }
            return;
        };
        // Saving reaches the entities that were given to a relation, and passes through those that are only held.
        for id in self.closure(class, |_, relation| relation.cascades_save) {
            let own = || changes.iter().filter(|it| it.class.is_none_or(|changed| self.are_kin(changed, id)));
            if own().any(|it| it.class == Some(id) && it.is_loaded()) {
                self.touch_row(statement, id, Mode::Write);
            }
            for (attribute, _) in self.classes[id].relations() {
                let covers = |change: &&Change| {
                    change.field.is_none_or(|field| {
                        field == attribute.sym || change.how == How::Set && attribute.embedders.contains(&field)
                    })
                };
                own().filter(covers).for_each(|change| self.change_relation(statement, id, attribute, change.how));
            }
        }
    }

    pub fn cascades_save(&self, field: Sym) -> bool {
        let holders = self.holders.get(&field).into_iter().flatten();
        holders
            .flat_map(|id| self.classes[*id].relations())
            .any(|(it, relation)| it.sym == field && relation.cascades_save)
    }

    /// Whether one is the other, or derives from it.
    fn are_kin(&self, one: ClassId, other: ClassId) -> bool {
        self.family(one).any(|it| it == other) || self.family(other).any(|it| it == one)
    }

    /// What one change to a managed entity writes.
    pub fn change(&self, statement: &mut Statement, class: ClassId, field: Sym, how: How) {
        let attributes = self.classes[class].attributes.iter();
        for attribute in attributes.filter(|it| !it.is_id && (it.sym == field || it.embedders.contains(&field))) {
            for column in attribute.columns() {
                statement.touch(column.table, Mode::Write);
                statement.imply_column(column.table, column.name, Mode::Write);
            }
            self.change_relation(statement, class, attribute, how);
        }
    }

    fn change_relation(&self, statement: &mut Statement, class: ClassId, attribute: &Attribute, how: How) {
        self.touch_link(statement, class, attribute, Mode::Write);
        let Some((relation, target)) = attribute.relation().and_then(|it| Some((it, it.target?))) else { return };
        if relation.cascades_save && matches!(how, How::Set | How::Added) {
            self.touch_row(statement, target, Mode::Write);
        }
        if relation.removes_orphans && how == How::Removed {
            self.delete(statement, target);
        }
    }

    pub fn delete(&self, statement: &mut Statement, class: ClassId) {
        for id in self.closure(class, |_, relation| relation.cascades_delete) {
            self.delete_rows(statement, id);
            self.classes[id].on_delete.iter().for_each(|touch| statement.add(*touch));
            for (attribute, relation) in self.classes[id].relations() {
                self.touch_link(statement, id, attribute, Mode::Write);
                if relation.cascades_delete {
                    self.touch_link(statement, id, attribute, Mode::Read);
                }
            }
        }
    }

    /// A bulk delete has no cascades, but Hibernate clears the join tables that the entity owns.
    pub fn delete_in_bulk(&self, statement: &mut Statement, class: ClassId) {
        for id in self.family(class) {
            self.delete_rows(statement, id);
            let joined = self.classes[id].relations().filter(|(_, it)| matches!(it.link, Link::Between(_)));
            joined.for_each(|(attribute, _)| self.touch_link(statement, id, attribute, Mode::Write));
        }
    }

    fn delete_rows(&self, statement: &mut Statement, class: ClassId) {
        let secondary = self.classes[class].own_attributes().flat_map(Attribute::columns).map(|it| it.table);
        let tables = self.tables(class).chain(secondary.filter(|_| self.classes[class].has_rows));
        tables.for_each(|table| statement.touch(table, Mode::Write));
    }
}
