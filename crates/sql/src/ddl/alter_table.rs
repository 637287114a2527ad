//! ALTER TABLE and its actions.

use anyhow::{Context, Result, bail, ensure};

use super::columns::{default_value, generate};
use super::create_table::add_partitions;
use super::cursor::Cursor;
use super::replay::Replay;
use super::tables::{Key, ensure_count_fits, ensure_fits};
use super::types;
use crate::model::TableName;
use crate::{Dialect, Partition, Table, TableKind};

/// Actions on what the model does not hold: owners, storage, triggers' states, MySQL's table options.
const NO_EFFECT: &str = "owner enable disable force no validate cluster set reset replica of not options engine auto_increment \
    default character charset collate convert row_format algorithm lock order key_block_size stats_persistent stats_auto_recalc \
    tablespace compression encryption pack_keys checksum max_rows with without truncate coalesce exchange analyze optimize rebuild \
    discard import";

/// What an action does beyond its own table, once the whole statement has been read.
enum Effect {
    RenameColumn { old: String, new: String },
    DropColumn { name: String, cascades: bool },
    Move { schema: Option<String>, name: String },
    Attach { child: Key, bound: String },
    Detach(Key),
}

impl Replay {
    /// A change that fails leaves the table as it was.
    pub fn change_table(
        &mut self,
        name: &TableName,
        change: impl FnOnce(&mut Self, &mut Table) -> Result<()>,
    ) -> Result<()> {
        if self.temporary.contains(&self.key(name)) {
            return Ok(());
        }
        let key = self.existing(name)?;
        // No change reads PostgreSQL's list of partitions, which is too long to copy for each.
        let is_postgres = self.dialect == Dialect::Postgres;
        let set_aside = self.tables.partitions(&key).filter(|_| is_postgres).map(std::mem::take);
        let mut table = self.tables[&key].clone();
        let outcome = change(self, &mut table).and_then(|()| ensure_fits(&table));
        if outcome.is_ok() {
            self.tables.insert(key.clone(), table);
        }
        if let Some((partitions, kept)) = self.tables.partitions(&key).zip(set_aside) {
            *partitions = kept;
        }
        outcome
    }

    pub fn alter_table(&mut self, mut words: Cursor) -> Result<()> {
        let (is_guarded, is_only) = (words.eat("if exists"), words.eat("only"));
        let name = words.qualified_name()?;
        words.eat("*");
        let Some(key) = self.find(&name) else {
            // A dump alters sequences this way, and with --clean drops keys and defaults before their tables exist.
            let is_harmless = is_guarded
                || words.sees_any(NO_EFFECT)
                || words.skip_past("drop")
                || self.temporary.contains(&self.key(&name));
            return if is_harmless { Ok(()) } else { self.existing(&name).map(drop) };
        };
        let actions = if words.sees("drop partition") { vec![words] } else { words.split() };
        ensure!(!actions.is_empty(), "it has no action");
        let mut effects = Vec::new();
        self.change_table(&name, |replay, table| {
            for action in &actions {
                replay.cancel.check()?;
                replay.action(table, *action, &mut effects)?;
                ensure_fits(table)?;
            }
            replay.index_foreign_keys(table);
            Ok(())
        })?;
        if !is_only && self.dialect == Dialect::Postgres {
            self.alter_children(&key, &actions);
        }
        effects.sort_by_key(|effect| matches!(effect, Effect::Move { .. }));
        for effect in effects {
            self.cancel.check()?;
            self.effect(&key, effect);
        }
        Ok(())
    }

    /// A change to a parent's column is made to its children's too, as is the NOT NULL of a new key.
    fn alter_children(&mut self, parent: &Key, actions: &[Cursor]) {
        let is_on_column = |mut action: Cursor| {
            action.eat_any("add drop alter rename") && !action.sees_any("constraint primary unique foreign exclude to")
        };
        let on_columns: Vec<_> = actions.iter().filter(|action| is_on_column(**action)).collect();
        if on_columns.is_empty() && !actions.iter().any(|action| action.sees("add")) {
            return;
        }
        for child in self.descendants(parent) {
            if self.tables.room() == 0 || self.cancel.is_cancelled() {
                return;
            }
            let mut table = self.tables[&child].clone();
            // A child that has a column of its own by that name keeps it.
            on_columns.iter().for_each(|action| drop(self.action(&mut table, **action, &mut Vec::new())));
            table
                .columns
                .iter_mut()
                .for_each(|column| column.nullable &= !self.tables[parent].primary_key.contains(&column.name));
            self.tables.insert(child, table);
        }
    }

    fn effect(&mut self, key: &Key, effect: Effect) {
        match effect {
            Effect::RenameColumn { old, new } if old == new => {}
            Effect::RenameColumn { old, new } => self.rename_referenced_column(key, &old, &new),
            Effect::DropColumn { name, cascades } => self.drop_users_of_column(key, &name, cascades),
            Effect::Move { schema, name } => self.move_table(key, schema, name),
            Effect::Attach { child, bound } => {
                let (parent, name) = (self.label(key), self.label(&child));
                if let Some(partitions) = self.tables.partitions(key) {
                    partitions.push(Partition { name, bound: Some(bound) });
                }
                self.tables
                    .update(&child, |child| (child.kind, child.partition_of) = (TableKind::Partition, Some(parent)));
            }
            Effect::Detach(child) => {
                self.take_parents_keys(&child);
                self.leave_parent(&child);
                self.tables.update(&child, |child| (child.kind, child.partition_of) = (TableKind::Table, None));
            }
        }
    }

    fn action(&mut self, table: &mut Table, mut words: Cursor, effects: &mut Vec<Effect>) -> Result<()> {
        if words.eat("add partition") {
            add_partitions(table, words.optional_group()?)
        } else if words.eat("add") {
            self.add(table, words)
        } else if words.eat("drop") {
            self.drop_part(table, words, effects)
        } else if words.eat("rename") {
            self.rename(table, words, effects)
        } else if words.sees_any("modify change") {
            let is_renaming = words.take(1).sees("change");
            words.eat("column");
            let is_guarded = words.eat("if exists");
            let old = if is_renaming { words.name()? } else { { words }.name()? };
            if is_guarded && self.position(table, &old).is_none() {
                return Ok(());
            }
            let (at, new) = (self.existing_column(table, &old)?, { words }.name()?);
            self.rename_column(table, at, &new);
            effects.push(Effect::RenameColumn { old, new: new.clone() });
            self.define_column(table, words, Some(at), None)?;
            table
                .columns
                .iter_mut()
                .filter(|column| table.primary_key.contains(&column.name))
                .for_each(|column| column.nullable = false);
            Ok(())
        } else if words.eat("alter") {
            self.alter_column(table, words)
        } else if words.sees("comment") || words.sees("partition by") {
            self.table_options(table, words)
        } else {
            if words.eat("set schema") {
                effects.push(Effect::Move { schema: Some(words.name()?), name: table.name.clone() });
            } else if words.eat("attach partition") {
                effects.push(Effect::Attach { child: self.existing(&words.qualified_name()?)?, bound: words.text() });
            } else if words.eat("detach partition") {
                effects.push(Effect::Detach(self.existing(&words.qualified_name()?)?));
            } else if words.eat("inherit") {
                table.inherits.push(self.label(&self.existing(&words.qualified_name()?)?));
            } else if words.eat("no inherit") {
                let parent = self.label(&self.key(&words.qualified_name()?));
                table.inherits.retain(|name| *name != parent);
            } else if words.eat("remove partitioning") {
                (table.partitioned_by, table.partitions) = (None, Vec::new());
            } else {
                ensure!(words.sees_any(NO_EFFECT), "one of its actions on {} is not known", table.name);
                self.table_options(table, words)?;
            }
            Ok(())
        }
    }

    fn add(&mut self, table: &mut Table, mut words: Cursor) -> Result<()> {
        if !words.eat("column") && self.constraint(table, words)? {
            return Ok(());
        }
        let is_guarded = words.eat("if not exists");
        for definition in words.optional_group()?.map_or(vec![words], Cursor::split) {
            if !(is_guarded && self.position(table, &{ definition }.name()?).is_some()) {
                self.define_column(table, definition, None, None)?;
                ensure_count_fits(table)?;
            }
        }
        Ok(())
    }

    fn drop_part(&mut self, table: &mut Table, mut words: Cursor, effects: &mut Vec<Effect>) -> Result<()> {
        let (dialect, is_mysql) = (self.dialect, self.dialect == Dialect::Mysql);
        if words.eat("primary key") {
            table.indexes.retain(|index| !index.primary);
            table.primary_key.clear();
            return Ok(());
        }
        if words.eat("partition") {
            let names: Vec<_> = words.split().into_iter().map(|mut name| name.name()).collect::<Result<_>>()?;
            table.partitions.retain(|partition| !names.contains(&partition.name));
            return Ok(());
        }
        let is_kind = words.sees_any("constraint check column") || is_mysql && words.sees_any("index key");
        let kind = words.take(if words.sees("foreign key") { 2 } else { usize::from(is_kind) });
        let (is_guarded, name) = (words.eat("if exists"), words.name()?);
        let was_there = if kind.is_done() || kind.sees("column") {
            let at = self.position(table, &name);
            at.into_iter().for_each(|at| self.drop_column(table, at));
            effects.push(Effect::DropColumn { name: name.clone(), cascades: words.sees("cascade") });
            at.is_some()
        } else {
            let is_named = |own: Option<&String>| own.is_some_and(|own| dialect.is_same(own, &name));
            let keys = table
                .foreign_keys
                .extract_if(.., |key| kind.sees_any("constraint foreign") && is_named(key.name.as_ref()))
                .count();
            let checks = table
                .checks
                .extract_if(.., |check| kind.sees_any("constraint check") && is_named(check.name.as_ref()))
                .count();
            let is_index = kind.sees_any("constraint index key") && keys + checks == 0;
            let index = table.indexes.extract_if(.., |index| is_index && is_named(Some(&index.name))).next();
            if index.as_ref().is_some_and(|index| index.primary) {
                table.primary_key.clear();
            }
            keys + checks > 0 || index.is_some()
        };
        if !was_there && !is_guarded {
            self.note("partly_read", &format!("{} has no {name} to drop", table.name));
        }
        Ok(())
    }

    fn rename(&mut self, table: &mut Table, mut words: Cursor, effects: &mut Vec<Effect>) -> Result<()> {
        if words.eat_any("to as") || !{ words }.skip_past("to") {
            let new = words.qualified_name()?;
            let schema = if self.dialect == Dialect::Mysql { self.key(&new).0 } else { table.schema.clone() };
            effects.push(Effect::Move { schema, name: new.name });
            return Ok(());
        }
        let is_constraint = words.eat("constraint") || self.dialect == Dialect::Mysql && words.eat_any("index key");
        words.eat("column");
        let old = words.name()?;
        words.expect("to")?;
        let new = words.name()?;
        if is_constraint {
            let indexes = table.indexes.iter_mut().map(|index| &mut index.name);
            let others = table
                .foreign_keys
                .iter_mut()
                .map(|key| &mut key.name)
                .chain(table.checks.iter_mut().map(|check| &mut check.name));
            let name = indexes.chain(others.flatten()).find(|name| self.dialect.is_same(name, &old));
            *name.with_context(|| format!("there is no constraint or index {old}"))? = new;
        } else {
            let at = self.existing_column(table, &old)?;
            self.rename_column(table, at, &new);
            effects.push(Effect::RenameColumn { old, new });
        }
        Ok(())
    }

    fn alter_column(&self, table: &mut Table, mut words: Cursor) -> Result<()> {
        if words.sees_any("constraint check") || self.dialect == Dialect::Mysql && words.sees("index") {
            return Ok(());
        }
        words.eat("column");
        let at = self.existing_column(table, &words.name()?)?;
        let column = &mut table.columns[at];
        if words.eat("type") || words.eat("set data type") {
            column.data_type = types::canonical(types::take(&mut words));
        } else if words.eat("set default") || words.eat("drop default") {
            column.default = default_value(&mut words);
        } else if words.sees("set not null") || words.sees("drop not null") {
            column.nullable = words.sees("drop");
        } else if words.sees("drop identity") || words.sees("drop expression") {
            column.generated = None;
        } else if (words.sees("add generated") || words.sees("set expression")) && words.skip_past("as") {
            generate(column, &mut words)?;
        } else if !words.sees_any("set reset restart options") {
            bail!("its change to {}.{} is not known", table.name, column.name);
        }
        Ok(())
    }
}
