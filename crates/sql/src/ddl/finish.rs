//! From the last statement to the model that the engine's catalog would give.

use throughline_core::Note;

use super::replay::{Key, Replay, UserType};
use crate::{Column, Dialect, Index, Schema, Table};

impl Replay {
    pub fn finish(mut self) -> (Schema, Vec<Note>) {
        let is_top = |table: &Table| table.partition_of.is_none() && table.partitioned_by.is_some();
        let tops = self.tables.iter().filter(|(_, table)| is_top(table)).map(|(key, _)| key);
        for partition in tops.flat_map(|top| self.descendants(top)).collect::<Vec<_>>() {
            self.take_parents_keys(&partition);
        }
        let default_schema =
            if self.dialect == Dialect::Postgres { Some("public".into()) } else { self.first_database.clone() };
        let mut tables: Vec<_> = self.tables.values().cloned().collect();
        for table in &mut tables {
            self.complete_foreign_keys(table);
            table.columns.iter_mut().for_each(|column| self.resolve_type(column));
            for schema in table.foreign_keys.iter_mut().map(|key| &mut key.ref_schema).chain([&mut table.schema]) {
                *schema = schema.take().or(default_schema.clone());
            }
            table.indexes.iter_mut().for_each(|index| index.is_constraint &= self.dialect != Dialect::Mysql);
            table.indexes.sort_by_key(|index| index.name.to_lowercase());
        }
        tables.sort_by(|a, b| (&a.schema, &a.name).cmp(&(&b.schema, &b.name)));
        (Schema { dialect: self.dialect, default_schema, tables }, self.notes)
    }

    /// A partition has its parent's keys, indexes and checks.
    pub fn take_parents_keys(&mut self, key: &Key) {
        let mut child = self.tables[key].clone();
        let parent = self.tables.iter().find(|(key, _)| Some(self.label(key)) == child.partition_of);
        let Some((_, parent)) = parent else { return };
        for index in &parent.indexes {
            if !child.indexes.iter().any(|own| own.columns == index.columns && own.unique == index.unique) {
                self.add_index(&mut child, Index { name: String::new(), ..index.clone() });
            }
        }
        for key in &parent.foreign_keys {
            if !child.foreign_keys.iter().any(|own| own.columns == key.columns && own.ref_table == key.ref_table) {
                child.foreign_keys.push(key.clone());
            }
        }
        parent.checks.iter().for_each(|check| self.add_check(&mut child, check.clone()));
        self.tables.insert(key.clone(), child);
    }

    /// A key may name its target in another letter case, and may leave out a primary key's columns.
    fn complete_foreign_keys(&self, table: &mut Table) {
        let respell = |names: &mut Vec<String>, owner: &Table| {
            names.iter_mut().for_each(|name| {
                *name = self.position(owner, name).map_or(name.clone(), |at| owner.columns[at].name.clone())
            });
        };
        let mut keys = std::mem::take(&mut table.foreign_keys);
        for key in &mut keys {
            respell(&mut key.columns, table);
            if let Some(target) = self.tables.get(&self.key_of(&key.ref_schema, &key.ref_table)) {
                key.ref_table.clone_from(&target.name);
                if key.ref_columns.is_empty() {
                    key.ref_columns.clone_from(&target.primary_key);
                }
                respell(&mut key.ref_columns, target);
            }
        }
        table.foreign_keys = keys;
    }

    fn resolve_type(&self, column: &mut Column) {
        if let Some(UserType::Domain { base, is_required }) = self.types.get(&column.data_type) {
            column.data_type = format!("{base} (domain {})", column.data_type);
            column.nullable &= !is_required;
        }
        let name = column.data_type.split(" (domain ").next().unwrap_or_default().trim_end_matches("[]");
        if let Some(UserType::Enum(labels)) = self.types.get(name) {
            column.values.clone_from(labels);
        }
    }
}
