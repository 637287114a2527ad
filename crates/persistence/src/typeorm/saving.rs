//! What saving and removing write: the entity's table, and those of the relations that the code has set.

use std::collections::BTreeSet;

use throughline_core::text::listed;
use throughline_syntax::ExprKind;

use super::TypeOrm;
use crate::script::{Entry, Link, Reading, Relation, Term};
use crate::{Mode, Statement};

/// Calls that make an entity of the objects that they are given.
const MAKERS: &str = "create merge preload save plainToInstance plainToClass";

impl TypeOrm<'_> {
    /// The keys that a row is given, by the literals that it is made of, by assignments, and by the type of a request.
    fn given(&self, mut row: Reading) -> Reading {
        let (values, mut looked_at) = (&self.values, 0);
        while let Some(end) = row.ends.get(looked_at).cloned() {
            looked_at += 1;
            let is_making = match values.kind(&end) {
                ExprKind::Call { .. } => listed(values.name(&end), MAKERS),
                kind => matches!(kind, ExprKind::New { .. }),
            };
            if is_making {
                let Reading { entries, ends, .. } = values.read_all(&values.arguments(&end));
                row.entries.extend(entries);
                row.ends.extend(ends);
            }
        }
        let is_entity = |class| self.entities.by_class.contains_key(&class);
        row.entries.extend(values.declared_entries(&row, |class| !is_entity(class)));
        row
    }

    /// `insert`, `update` and their like, which write one table.
    pub(super) fn set_columns(&self, model: usize, row: Reading, statement: &mut Statement) {
        let (row, entity) = (self.given(row), &self.entities.models[model].entity);
        statement.touch(entity.table, Mode::Write);
        if !row.ends.is_empty() {
            statement.touch_entity(entity, Mode::Write);
        }
        self.name_columns(model, "", &row, statement);
    }

    fn name_columns(&self, model: usize, prefix: &str, row: &Reading, statement: &mut Statement) {
        let model_at = &self.entities.models[model];
        for Entry { name, place, value } in &row.entries {
            let (path, inner) = (format!("{prefix}{name}"), format!("{prefix}{name}."));
            if let Some(field) = model_at.entity.field(&path) {
                statement.name_column(field.table, field.column, Mode::Write, *place);
            } else if let Some(relation) = model_at.relation(&path).filter(|it| matches!(it.link, Link::Own(_))) {
                self.entities.models.link(relation, Mode::Write, statement);
            } else if model_at.entity.fields.iter().any(|it| it.name.starts_with(&inner)) {
                self.name_columns(model, &inner, &self.values.read(value), statement);
            }
        }
    }

    pub(super) fn save(&self, model: usize, row: Reading, statement: &mut Statement) {
        let (values, models, row) = (&self.values, &self.entities.models, self.given(row));
        statement.touch_entity(&models[model].entity, Mode::Write);
        self.entities.details[model].closure.inspect(|table| statement.touch(*table, Mode::Write));
        self.name_columns(model, "", &row, statement);
        for relation in models[model].relations.iter().filter(|it| row.first(&it.name).is_some()) {
            let (related, manner) = (values.read_key(&row, &relation.name), self.entities.manner(relation));
            let is_empty = related.entries.is_empty() && related.ends.is_empty();
            // An empty list takes nothing away from a row that is new.
            let is_new = row
                .ends
                .iter()
                .all(|it| matches!(values.kind(it), ExprKind::New { .. }) || values.name(it) == "create");
            if !is_empty || !is_new {
                models.link(relation, Mode::Write, statement);
            }
            if manner.deletes_orphans && !is_new {
                models.delete(relation.target, statement);
            }
            if manner.cascades.iter().any(|it| it == "insert" || it == "update")
                && row.get(&relation.name).any(|it| self.may_differ(relation, &it.value))
            {
                self.save(relation.target, related, statement);
            }
        }
    }

    /// False for rows that the code only refers to, and neither makes nor changes.
    fn may_differ(&self, relation: &Relation, rows: &Term) -> bool {
        let (rows, keys) = (self.given(self.values.read(rows)), &self.entities.details[relation.target].keys);
        let is_made =
            |end: &Term| matches!(self.values.kind(end), ExprKind::New { .. }) || self.values.name(end) == "create";
        rows.entries.iter().any(|entry| keys.iter().all(|key| key.name != entry.name))
            || rows.entries.is_empty() && rows.ends.iter().any(is_made)
    }

    /// `cascade` is `remove`, `soft-remove` or `recover`. It reaches the relations that the row was loaded with.
    pub(super) fn remove(&self, model: usize, row: &Reading, cascade: &str, statement: &mut Statement) {
        let (models, mut loads) = (&self.entities.models, Vec::new());
        for end in
            row.ends.iter().filter(|it| !matches!(self.values.name(it), "save" | "remove" | "softRemove" | "recover"))
        {
            let start = self.builder_start(end).unwrap_or_else(|| end.clone());
            loads.extend(
                self.sent(&start, &crate::Catalog::default())
                    .statements
                    .iter()
                    .flat_map(|it| it.tables())
                    .map(|(table, _)| table),
            );
        }
        let (mut reached, mut pending) = (BTreeSet::from([model]), vec![model]);
        while let Some(model) = pending.pop() {
            if cascade == "remove" {
                self.delete(model, statement)
            } else {
                self.mark_deleted(model, statement)
            }
            for relation in &models[model].relations {
                let manner = self.entities.manner(relation);
                let is_loaded = manner.is_eager || loads.contains(&models.table(relation.target));
                if is_loaded && manner.cascades.iter().any(|it| it == cascade) && reached.insert(relation.target) {
                    pending.push(relation.target);
                }
            }
        }
    }

    pub(super) fn delete(&self, model: usize, statement: &mut Statement) {
        self.entities.models.delete(model, statement);
        self.entities.details[model].closure.inspect(|table| statement.touch(*table, Mode::Write));
    }

    pub(super) fn mark_deleted(&self, model: usize, statement: &mut Statement) {
        let table = self.entities.models.table(model);
        statement.touch(table, Mode::Write);
        self.entities.details[model]
            .deletion_mark
            .inspect(|column| statement.imply_column(table, *column, Mode::Write));
    }
}
