//! The tables made so far, within bounds on their size, and indexed so that a statement costs only what it touches.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Deref;

use anyhow::{Result, ensure};
use throughline_core::wording;

use crate::tokens::{Kind, Lexer};
use crate::{Column, Dialect, ForeignKey, Index, Partition, Table};

/// MySQL's limit, which is the highest of the engines' usual ones.
pub(super) const MOST_COLUMNS: usize = 4096;
const MOST_CONSTRAINTS: usize = 1000;
/// In bytes of memory. `LIKE`, `INHERITS` and `*` copy columns, so a short script can ask for any amount.
const TABLE_LIMIT: usize = 4 << 20;
pub(super) const SCHEMA_LIMIT: usize = 192 << 20;

/// A table's schema, and its name as the engine compares it. MySQL's first database counts as none.
pub(super) type Key = (Option<String>, String);

pub(super) struct Tables {
    by_key: BTreeMap<Key, Table>,
    /// By a name in lower case, the tables that have at some time held it.
    holders: HashMap<String, BTreeSet<Key>>,
    size: usize,
    dialect: Dialect,
}

impl Deref for Tables {
    type Target = BTreeMap<Key, Table>;

    fn deref(&self) -> &Self::Target {
        &self.by_key
    }
}

impl Tables {
    pub fn new(dialect: Dialect) -> Self {
        Self { by_key: BTreeMap::new(), holders: HashMap::new(), size: 0, dialect }
    }

    /// What is left of [`SCHEMA_LIMIT`].
    pub fn room(&self) -> usize {
        SCHEMA_LIMIT.saturating_sub(self.size)
    }

    /// Gives the table that it replaces.
    pub fn insert(&mut self, key: Key, table: Table) -> Option<Table> {
        let old = self.remove(&key);
        for name in names_in(&table, self.dialect) {
            self.holders.entry(name).or_default().insert(key.clone());
        }
        self.size += size_of_table(&table);
        self.by_key.insert(key, table);
        old
    }

    pub fn remove(&mut self, key: &Key) -> Option<Table> {
        self.by_key.remove(key).inspect(|table| self.size -= size_of_table(table))
    }

    /// Does nothing where there is no such table, or no room.
    pub fn update(&mut self, key: &Key, change: impl FnOnce(&mut Table)) {
        if self.room() > 0
            && let Some(mut table) = self.remove(key)
        {
            change(&mut table);
            self.insert(key.clone(), table);
        }
    }

    pub fn update_each(&mut self, keys: &[Key], mut change: impl FnMut(&mut Table)) {
        keys.iter().for_each(|key| self.update(key, &mut change));
    }

    /// The tables that may have `name` as an index, a constraint, a trigger or its function, a key's target, a
    /// parent or a word of their query.
    pub fn holding(&self, name: &str) -> Vec<Key> {
        let keys = self.holders.get(&name.to_lowercase()).into_iter().flatten();
        keys.filter(|key| self.contains_key(key)).cloned().collect()
    }

    /// A parent can have thousands, so they are changed in place.
    pub fn partitions(&mut self, key: &Key) -> Option<&mut Vec<Partition>> {
        Some(&mut self.by_key.get_mut(key)?.partitions)
    }

    pub fn in_schema(&self, schema: &Option<String>) -> Vec<Key> {
        let keys = self.range((schema.clone(), String::new())..).map(|(key, _)| key);
        keys.take_while(|key| key.0 == *schema).cloned().collect()
    }

    pub fn into_values(self) -> impl Iterator<Item = Table> {
        self.by_key.into_values()
    }
}

/// Of its indexes, keys and checks.
pub(super) fn constraint_names(table: &Table) -> impl Iterator<Item = &String> {
    let optional = table.foreign_keys.iter().map(|key| &key.name).chain(table.checks.iter().map(|check| &check.name));
    table.indexes.iter().map(|index| &index.name).chain(optional.flatten())
}

fn names_in(table: &Table, dialect: Dialect) -> impl Iterator<Item = String> {
    let words = Lexer::new(table.definition.as_deref().unwrap_or_default(), dialect)
        .filter(|token| matches!(token.kind, Kind::Word | Kind::Quoted))
        .map(|token| token.unquoted().to_lowercase());
    constraint_names(table)
        .chain(table.triggers.iter().flat_map(|trigger| trigger.function.iter().chain([&trigger.name])))
        .chain(table.foreign_keys.iter().map(|key| &key.ref_table))
        .chain(table.parents())
        .map(|name| name.to_lowercase())
        .chain(words)
}

pub(super) fn ensure_count_fits(table: &Table) -> Result<()> {
    let Table { name, columns, indexes, foreign_keys, checks, triggers, inherits, .. } = table;
    ensure!(columns.len() <= MOST_COLUMNS, "{name} would pass the limit of {MOST_COLUMNS} columns");
    ensure!(
        indexes.len() + foreign_keys.len() + checks.len() + triggers.len() + inherits.len() <= MOST_CONSTRAINTS,
        "{name} would pass the limit of {MOST_CONSTRAINTS} indexes, keys, checks and triggers"
    );
    Ok(())
}

pub(super) fn ensure_fits(table: &Table) -> Result<()> {
    ensure_count_fits(table)?;
    let limit = || wording::size(TABLE_LIMIT as u64);
    ensure!(size_of_table(table) <= TABLE_LIMIT, "{} would pass the limit of {} for one table", table.name, limit());
    Ok(())
}

pub(super) fn size_of_texts<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    texts.into_iter().map(|text| size_of::<String>() + text.len()).sum()
}

pub(super) fn size_of_column(column: &Column) -> usize {
    let Column { name, data_type, default, comment, generated, values, .. } = column;
    let optional = [default, comment, generated].into_iter().flatten();
    size_of::<Column>() + optional.chain([name, data_type]).map(String::len).sum::<usize>() + size_of_texts(values)
}

/// Less its partitions, which no statement copies.
fn size_of_table(table: &Table) -> usize {
    let index = |index: &Index| size_of::<Index>() + size_of_texts(index.columns.iter().chain(&index.predicate));
    let key = |key: &ForeignKey| size_of::<ForeignKey>() + size_of_texts(key.columns.iter().chain(&key.ref_columns));
    let texts = [&table.comment, &table.definition, &table.partitioned_by].into_iter().flatten();
    size_of::<Table>()
        + table.columns.iter().map(size_of_column).sum::<usize>()
        + table.indexes.iter().map(index).sum::<usize>()
        + table.foreign_keys.iter().map(key).sum::<usize>()
        + size_of_texts(table.checks.iter().map(|check| &check.expression).chain(texts))
}
