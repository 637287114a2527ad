//! Dropping and renaming, with all that depends on the thing dropped or renamed.

use std::collections::BTreeSet;

use anyhow::Result;
use throughline_core::text::among;

use super::cursor::Cursor;
use super::replay::{MODELLED, Replay};
use super::tables::Key;
use super::types::user_type;
use crate::tokens::{mentions, tokens};
use crate::{Dialect, ForeignKey, Table};

impl Replay {
    /// Dropping what is not there is no fault: scripts do it to start clean.
    pub fn drop_objects(&mut self, kind: &str, mut words: Cursor) -> Result<()> {
        if !among(kind, MODELLED) && kind != "function" {
            return Ok(());
        }
        words.eat("concurrently");
        words.eat("if exists");
        let cascades = words.rest.last().is_some_and(|last| last.is("cascade"));
        for mut part in words.split() {
            self.cancel.check()?;
            let name = part.qualified_name()?;
            let owner = part.eat("on").then(|| part.qualified_name()).transpose()?.map(|owner| self.find(&owner));
            let is_named = |own: &str| part.dialect.is_same(own, &name.name);
            let holders = || {
                let mut keys = owner.clone().map_or_else(|| self.tables.holding(&name.name), Vec::from_iter);
                let schema = |key: &Key| &self.tables[key].schema;
                keys.retain(|key| name.schema.is_none() || schema(key).is_none() || *schema(key) == name.schema);
                keys
            };
            match kind {
                "index" | "trigger" | "function" => {
                    let keys = holders();
                    self.tables.update_each(&keys, |table| match kind {
                        "index" => table.indexes.retain(|index| !is_named(&index.name)),
                        "trigger" => table.triggers.retain(|trigger| !is_named(&trigger.name)),
                        _ => table.triggers.retain(|it| !(cascades && it.function.as_ref() == Some(&name.name))),
                    });
                }
                "type" | "domain" => drop(self.types.remove(&user_type(&name))),
                "database" if self.dialect != Dialect::Mysql => {}
                "schema" | "database" => {
                    let schema = Some(name.name).filter(|name| Some(name) != self.first_database.as_ref());
                    self.tables.in_schema(&schema).iter().for_each(|key| drop(self.tables.remove(key)));
                }
                _ => {
                    if !self.temporary.remove(&self.key(&name)) {
                        let is_of_kind = |key: &Key| self.tables[key].is_view() == (kind == "view");
                        self.find(&name).filter(is_of_kind).into_iter().for_each(|key| self.drop_table(&key, cascades));
                    }
                }
            }
        }
        Ok(())
    }

    fn drop_table(&mut self, key: &Key, cascades: bool) {
        // Elsewhere keys and views outlive their table, and hold again once it is made anew.
        if self.dialect != Dialect::Postgres {
            self.tables.remove(key);
            return;
        }
        let mut pending = vec![key.clone()];
        while let Some(key) = pending.pop() {
            self.leave_parent(&key);
            let Some(dropped) = self.tables.remove(&key) else { continue };
            pending.extend(self.children(&key));
            if cascades {
                let holders = self.tables.holding(&dropped.name);
                self.tables.update_each(&holders, |table| table.foreign_keys.retain(|key| !key.refers_to(&dropped)));
                pending.extend(holders.into_iter().filter(|key| reads(&self.tables[key], &dropped.name)));
            }
        }
    }

    /// Takes a partition off its parent's list.
    pub fn leave_parent(&mut self, key: &Key) {
        let label = self.label(key);
        if let Some(partitions) = self.partitioned_parent(key).and_then(|parent| self.tables.partitions(&parent)) {
            partitions.retain(|partition| partition.name != label);
        }
    }

    pub fn drop_column(&self, table: &mut Table, at: usize) {
        let name = table.columns.remove(at).name;
        let is_used_in = |sql: &String| mentions(sql, &name, self.dialect);
        table.foreign_keys.retain(|key| !key.columns.iter().any(is_used_in));
        table.checks.retain(|check| !is_used_in(&check.expression));
        // MySQL shortens an index where PostgreSQL drops it.
        if self.dialect == Dialect::Mysql {
            table.indexes.iter_mut().for_each(|index| index.columns.retain(|column| *column != name));
            table.primary_key.retain(|column| *column != name);
        } else if table.primary_key.contains(&name) {
            table.primary_key.clear();
        }
        table
            .indexes
            .retain(|index| !index.columns.is_empty() && !index.columns.iter().chain(&index.predicate).any(is_used_in));
    }

    pub fn drop_users_of_column(&mut self, owner: &Key, column: &str, cascades: bool) {
        if !cascades || self.dialect != Dialect::Postgres {
            return;
        }
        let mut holders = self.tables.holding(&owner.1);
        let is_user =
            |key: &ForeignKey| points_at(key, owner, self.dialect) && key.ref_columns.iter().any(|name| name == column);
        self.tables.update_each(&holders, |table| table.foreign_keys.retain(|key| !is_user(key)));
        holders.retain(|key| reads(&self.tables[key], column) && reads(&self.tables[key], &owner.1));
        holders.iter().for_each(|view| self.drop_table(view, true));
    }

    pub fn rename_column(&self, table: &mut Table, at: usize, new: &str) {
        let old = std::mem::replace(&mut table.columns[at].name, new.to_owned());
        let indexes = table.indexes.iter_mut().flat_map(|index| index.columns.iter_mut().chain(&mut index.predicate));
        let keys = table.foreign_keys.iter_mut().flat_map(|key| &mut key.columns).chain(&mut table.primary_key);
        let checks = table.checks.iter_mut().map(|check| &mut check.expression);
        let computed = table
            .columns
            .iter_mut()
            .filter_map(|column| column.generated.as_mut().filter(|text| text.starts_with("as (")));
        for text in indexes.chain(keys).chain(checks).chain(computed).chain(&mut table.partitioned_by) {
            *text = renamed(text, &old, new, self.dialect);
        }
    }

    pub fn rename_referenced_column(&mut self, owner: &Key, old: &str, new: &str) {
        self.tables.update_each(&self.tables.holding(&owner.1), |table| {
            let keys = table.foreign_keys.iter_mut().filter(|key| points_at(key, owner, self.dialect));
            let columns = keys.flat_map(|key| &mut key.ref_columns);
            columns.filter(|column| self.dialect.is_same(column, old)).for_each(|column| *column = new.to_owned());
        });
    }

    pub fn move_table(&mut self, old: &Key, schema: Option<String>, name: String) {
        let parent = self.partitioned_parent(old);
        let Some(mut moved) = self.tables.remove(old) else { return };
        let new = self.key_of(&schema, &name);
        let (old_label, new_label) = (self.label(old), self.label(&new));
        // These made-up names follow the table's.
        let keys = moved.foreign_keys.iter_mut().flat_map(|key| &mut key.name);
        for own in keys.chain(moved.indexes.iter_mut().map(|index| &mut index.name)) {
            for form in ["{}_ibfk_", "sqlite_autoindex_{}_"] {
                *own = own.replacen(&form.replace("{}", &moved.name), &form.replace("{}", &name), 1);
            }
        }
        self.tables.insert(new, Table { schema: schema.clone(), name: name.clone(), ..moved });
        let siblings = parent.and_then(|parent| self.tables.partitions(&parent)).into_iter().flatten();
        siblings.filter(|it| it.name == old_label).for_each(|partition| partition.name.clone_from(&new_label));
        let holders = BTreeSet::from_iter([&old.1, &old_label].into_iter().flat_map(|name| self.tables.holding(name)));
        self.tables.update_each(&Vec::from_iter(holders), |table| {
            for key in table.foreign_keys.iter_mut().filter(|key| points_at(key, old, self.dialect)) {
                (key.ref_schema, key.ref_table) = (schema.clone(), name.clone());
            }
            let labels = table.partition_of.iter_mut().chain(&mut table.inherits);
            labels.filter(|label| **label == old_label).for_each(|label| label.clone_from(&new_label));
            // A MySQL view goes on naming the old table.
            if let Some(query) = table.definition.as_mut().filter(|_| self.dialect != Dialect::Mysql) {
                *query = renamed(query, &old.1, &name, self.dialect);
            }
        });
    }

    pub fn alter_schema(&mut self, mut words: Cursor) -> Result<()> {
        let old = Some(words.name()?);
        if words.eat("rename to") {
            let new = Some(words.name()?);
            for key in self.tables.in_schema(&old) {
                self.cancel.check()?;
                self.move_table(&key, new.clone(), key.1.clone());
            }
        }
        Ok(())
    }
}

fn points_at(key: &ForeignKey, (schema, name): &Key, dialect: Dialect) -> bool {
    key.ref_schema == *schema && dialect.is_same(&key.ref_table, name)
}

fn reads(view: &Table, name: &str) -> bool {
    view.definition.as_ref().is_some_and(|query| mentions(query, name, Dialect::Postgres))
}

fn renamed(sql: &str, old: &str, new: &str, dialect: Dialect) -> String {
    if dialect.is_same(sql, old) {
        return new.to_owned();
    }
    let is_plain = new.chars().all(|c| c.is_alphanumeric() || c == '_') && dialect.fold(new, false) == new;
    let new = if is_plain { new.to_owned() } else { dialect.quote(new) };
    let (mut out, mut done) = (String::new(), 0);
    for token in
        tokens(sql, dialect).iter().filter(|token| token.names(old, dialect) && !sql[token.end()..].starts_with('('))
    {
        out.extend([&sql[done..token.start], &new]);
        done = token.end();
    }
    out + &sql[done..]
}
