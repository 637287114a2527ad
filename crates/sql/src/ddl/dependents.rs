//! Dropping and renaming, with all that depends on the thing dropped or renamed.

use anyhow::Result;
use throughline_core::text::among;

use super::cursor::Cursor;
use super::replay::{Key, MODELLED, Replay};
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
            let name = part.qualified_name()?;
            let owner = part.eat("on").then(|| part.qualified_name()).transpose()?.map(|owner| self.find(&owner));
            let is_named = |own: &str| part.dialect.is_same(own, &name.name);
            let tables = self
                .tables
                .iter_mut()
                .filter(|(key, _)| owner.as_ref().is_none_or(|owner| owner.as_ref() == Some(key)));
            let tables = tables
                .map(|(_, table)| table)
                .filter(|table| name.schema.is_none() || table.schema.is_none() || table.schema == name.schema);
            match kind {
                "index" => tables.for_each(|table| table.indexes.retain(|index| !is_named(&index.name))),
                "trigger" => tables.for_each(|table| table.triggers.retain(|trigger| !is_named(&trigger.name))),
                "function" if cascades => tables
                    .for_each(|table| table.triggers.retain(|trigger| trigger.function.as_ref() != Some(&name.name))),
                "type" | "domain" => drop(self.types.remove(&user_type(&name))),
                "schema" | "database" if self.dialect == Dialect::Mysql => {
                    let schema = Some(name.name).filter(|name| Some(name) != self.first_database.as_ref());
                    self.tables.retain(|key, _| key.0 != schema);
                }
                "schema" => self.tables.retain(|key, _| key.0.as_ref() != Some(&name.name)),
                "database" | "function" => {}
                _ => {
                    let key = self.key(&name);
                    if self.temporary.extract_if(.., |other| *other == key).count() == 0 {
                        let is_of_kind = |key: &Key| self.tables[key].is_view() == (kind == "view");
                        self.find(&name).filter(is_of_kind).into_iter().for_each(|key| self.drop_table(&key, cascades));
                    }
                }
            }
        }
        Ok(())
    }

    fn drop_table(&mut self, key: &Key, cascades: bool) {
        let mut pending = vec![key.clone()];
        while let Some(key) = pending.pop() {
            let Some(dropped) = self.tables.remove(&key) else { continue };
            // Elsewhere keys and views outlive their table, and hold again once it is made anew.
            if self.dialect != Dialect::Postgres {
                return;
            }
            let label = self.label(&key);
            pending.extend(self.children(&key));
            for (key, table) in &mut self.tables {
                table.foreign_keys.retain(|key| !(cascades && key.refers_to(&dropped)));
                table.partitions.retain(|partition| partition.name != label);
                pending.extend((cascades && reads(table, &dropped.name)).then(|| key.clone()));
            }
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
        let mut views = Vec::new();
        for (key, table) in &mut self.tables {
            table.foreign_keys.retain(|key| {
                !(points_at(key, owner, self.dialect) && key.ref_columns.iter().any(|name| name == column))
            });
            let uses_it = table.definition.as_ref().is_some_and(|query| mentions(query, column, self.dialect));
            views.extend((uses_it && reads(table, &owner.1)).then(|| key.clone()));
        }
        views.iter().for_each(|view| self.drop_table(view, true));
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
        let keys = self.tables.values_mut().flat_map(|table| &mut table.foreign_keys);
        let columns = keys.filter(|key| points_at(key, owner, self.dialect)).flat_map(|key| &mut key.ref_columns);
        columns.filter(|column| self.dialect.is_same(column, old)).for_each(|column| *column = new.to_owned());
    }

    pub fn move_table(&mut self, old: &Key, schema: Option<String>, name: String) {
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
        for table in self.tables.values_mut() {
            for key in table.foreign_keys.iter_mut().filter(|key| points_at(key, old, self.dialect)) {
                (key.ref_schema, key.ref_table) = (schema.clone(), name.clone());
            }
            let partitions = table
                .partitions
                .iter_mut()
                .map(|partition| &mut partition.name)
                .filter(|_| self.dialect == Dialect::Postgres);
            let labels = table.partition_of.iter_mut().chain(&mut table.inherits).chain(partitions);
            labels.filter(|label| **label == old_label).for_each(|label| label.clone_from(&new_label));
            // A MySQL view goes on naming the old table.
            if let Some(query) = table.definition.as_mut().filter(|_| self.dialect != Dialect::Mysql) {
                *query = renamed(query, &old.1, &name, self.dialect);
            }
        }
    }

    pub fn alter_schema(&mut self, mut words: Cursor) -> Result<()> {
        let old = Some(words.name()?);
        if words.eat("rename to") {
            let new = Some(words.name()?);
            let moved: Vec<_> = self.tables.keys().filter(|key| key.0 == old).cloned().collect();
            moved.iter().for_each(|key| self.move_table(key, new.clone(), key.1.clone()));
        }
        Ok(())
    }
}

fn points_at(key: &ForeignKey, (schema, name): &Key, dialect: Dialect) -> bool {
    key.ref_schema == *schema && dialect.is_same(&key.ref_table, name)
}

fn reads(view: &Table, table: &str) -> bool {
    view.definition.as_ref().is_some_and(|query| mentions(query, table, Dialect::Postgres))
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
