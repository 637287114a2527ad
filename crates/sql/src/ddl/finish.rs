//! From the last statement to the model that the engine's catalog would give.

use anyhow::Result;
use throughline_core::{Allowance, Note, wording};

use super::replay::{Replay, UserType};
use super::tables::{Key, SCHEMA_LIMIT, Tables, size_of_texts};
use crate::{Column, Dialect, ForeignKey, Index, Schema, Table};

impl Replay {
    pub fn finish(mut self) -> Result<(Schema, Vec<Note>)> {
        let is_top = |table: &Table| table.partition_of.is_none() && table.partitioned_by.is_some();
        let tops = self.tables.iter().filter(|(_, table)| is_top(table)).map(|(key, _)| key);
        for partition in tops.flat_map(|top| self.descendants(top)).collect::<Vec<_>>() {
            self.cancel.check()?;
            self.take_parents_keys(&partition);
        }
        let default_schema =
            if self.dialect == Dialect::Postgres { Some("public".into()) } else { self.first_database.clone() };
        let room = Allowance::new(self.tables.room());
        let keys: Vec<_> = self.tables.values().map(|table| self.completed_foreign_keys(table, &room)).collect();
        let mut tables: Vec<_> = std::mem::replace(&mut self.tables, Tables::new(self.dialect)).into_values().collect();
        for (table, keys) in tables.iter_mut().zip(keys) {
            table.foreign_keys = keys;
            table.columns.iter_mut().for_each(|column| self.resolve_type(column, &room));
            for schema in table.foreign_keys.iter_mut().map(|key| &mut key.ref_schema).chain([&mut table.schema]) {
                *schema = schema.take().or(default_schema.clone());
            }
            table.indexes.iter_mut().for_each(|index| index.is_constraint &= self.dialect != Dialect::Mysql);
            table.indexes.sort_by_key(|index| index.name.to_lowercase());
        }
        tables.sort_by(|a, b| (&a.schema, &a.name).cmp(&(&b.schema, &b.name)));
        if !room.spend(1) {
            let limit = wording::size(SCHEMA_LIMIT as u64);
            let message = format!("the schema reached its limit of {limit} in memory, and the rest of it is missing");
            self.notes.insert(0, Note::new("truncated", message));
        }
        Ok((Schema { dialect: self.dialect, default_schema, tables }, self.notes))
    }

    /// A partition has its parent's keys, indexes and checks.
    pub fn take_parents_keys(&mut self, key: &Key) {
        let Some(parent) = self.partitioned_parent(key).filter(|_| self.tables.room() > 0) else { return };
        let (parent, mut child) = (&self.tables[&parent], self.tables[key].clone());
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
    fn completed_foreign_keys(&self, table: &Table, room: &Allowance) -> Vec<ForeignKey> {
        let respell = |names: &mut Vec<String>, owner: &Table| {
            names.iter_mut().for_each(|name| {
                *name = self.position(owner, name).map_or(name.clone(), |at| owner.columns[at].name.clone())
            });
        };
        let mut keys = table.foreign_keys.clone();
        for key in &mut keys {
            respell(&mut key.columns, table);
            if let Some(target) = self.tables.get(&self.key_of(&key.ref_schema, &key.ref_table)) {
                key.ref_table.clone_from(&target.name);
                if key.ref_columns.is_empty() && room.spend(size_of_texts(&target.primary_key)) {
                    key.ref_columns.clone_from(&target.primary_key);
                }
                respell(&mut key.ref_columns, target);
            }
        }
        keys
    }

    fn resolve_type(&self, column: &mut Column, room: &Allowance) {
        if room.is_spent() {
            return;
        }
        if let Some(UserType::Domain { base, is_required }) = self.types.get(&column.data_type)
            && room.spend(base.len())
        {
            column.data_type = format!("{base} (domain {})", column.data_type);
            column.nullable &= !is_required;
        }
        let name = column.data_type.split(" (domain ").next().unwrap_or_default().trim_end_matches("[]");
        if let Some(UserType::Enum(labels)) = self.types.get(name)
            && room.spend(size_of_texts(labels))
        {
            column.values.clone_from(labels);
        }
    }
}
