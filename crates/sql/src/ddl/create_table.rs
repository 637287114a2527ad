//! CREATE TABLE in its forms: a list of columns, LIKE, AS SELECT, PARTITION OF and USING.

use anyhow::{Result, bail, ensure};

use super::cursor::Cursor;
use super::replay::Replay;
use super::tables::{ensure_count_fits, ensure_fits};
use crate::tokens::{Kind, Token};
use crate::{Column, Dialect, Partition, Table, TableKind};

impl Replay {
    pub fn create_table(
        &mut self,
        mut words: Cursor,
        replaces: bool,
        beside: &dyn Fn(&Token) -> Option<String>,
    ) -> Result<()> {
        let is_guarded = words.eat("if not exists");
        let name = words.qualified_name()?;
        if self.dialect == Dialect::Mysql && self.tables.is_empty() && self.first_database.is_none() {
            self.first_database.clone_from(&name.schema);
        }
        let key = self.key(&name);
        let is_sqlites_own = self.dialect == Dialect::Sqlite && key.1.starts_with("sqlite_");
        if is_sqlites_own || is_guarded && self.tables.contains_key(&key) {
            return Ok(());
        }
        let mut table = self.new_table(key.0.clone(), name.name, TableKind::Table);
        let opening = words.rest.first();
        let mut bound = None;
        if words.eat("partition of") {
            let parent = self.existing(&words.qualified_name()?)?;
            (table.kind, table.partition_of) = (TableKind::Partition, Some(self.label(&parent)));
            table.columns.clone_from(&self.tables[&parent].columns);
            let own = words.optional_group()?.map(Cursor::split).unwrap_or_default();
            for part in own {
                self.constraint(&mut table, part)?;
                ensure_count_fits(&table)?;
            }
            bound = Some((parent, words.until(|next, _| next.sees("partition by") || next.sees("tablespace")).text()));
        } else if words.eat("using") {
            read_module(&mut table, &mut words)?;
        } else if words.sees("like") {
            self.copy_like(&mut table, words)?;
        } else if words.sees("(") && !words.sees("( select") {
            let elements = words.group()?;
            // SQLite has no other way to comment.
            let beside = |token: Option<&Token>| token.filter(|_| elements.dialect == Dialect::Sqlite).and_then(beside);
            table.comment = beside(opening);
            self.inherit(&mut table, words)?;
            for element in elements.split() {
                ensure!(!element.is_done(), "its list of columns has an empty place");
                if element.sees("like") {
                    self.copy_like(&mut table, element)?;
                } else if !self.constraint(&mut table, element)? {
                    self.define_column(&mut table, element, None, beside(element.rest.last()))?;
                }
                ensure_count_fits(&table)?;
            }
        }
        let options = words.until(|next, _| next.sees_any("as select") || next.sees("( select"));
        self.table_options(&mut table, options)?;
        // Only in these tables does SQLite keep NULL out of any key.
        if options.sees_any("without strict") && self.dialect == Dialect::Sqlite {
            table.columns.iter_mut().for_each(|column| column.nullable &= !table.primary_key.contains(&column.name));
        }
        words.eat("as");
        if !words.is_done() {
            let query = words.until(|next, _| next.sees("with data") || next.sees("with no data")).text();
            let selected = self.selected_columns(&query)?;
            self.add_selected(&mut table, selected);
        }
        ensure!(
            !table.columns.is_empty() || opening.is_some_and(|token| token.is_among("( using")),
            "it has no columns"
        );
        self.index_foreign_keys(&mut table);
        ensure_fits(&table)?;
        if let Some((parent, bound)) = bound {
            let partition = Partition { name: self.label(&key), bound: Some(bound) };
            if let Some(partitions) = self.tables.partitions(&parent) {
                partitions.push(partition);
            }
        }
        self.temporary.remove(&key);
        let old = self.tables.insert(key.clone(), table);
        if let Some(Table { file: Some(file), line: Some(line), .. }) = old.filter(|old| !replaces && !old.is_view()) {
            self.note("redefined", &format!("{} replaces the table of that name from {file}:{line}", key.1));
        }
        Ok(())
    }

    pub fn new_table(&self, schema: Option<String>, name: String, kind: TableKind) -> Table {
        Table { name, schema, kind, file: Some(self.file.clone()), line: Some(self.line), ..Table::default() }
    }

    /// On MySQL the query's columns follow the listed ones; elsewhere the list only names them.
    fn add_selected(&self, table: &mut Table, selected: Vec<Column>) {
        for (at, column) in selected.into_iter().enumerate() {
            if self.dialect != Dialect::Mysql && at < table.columns.len() {
                table.columns[at].data_type = column.data_type;
            } else if self.position(table, &column.name).is_none() {
                table.columns.push(column);
            }
        }
    }

    fn inherit(&self, table: &mut Table, mut options: Cursor) -> Result<()> {
        if !options.eat("inherits") {
            return Ok(());
        }
        for mut parent in options.group()?.split() {
            let parent = self.existing(&parent.qualified_name()?)?;
            table.inherits.push(self.label(&parent));
            let new = self.tables[&parent].columns.iter().filter(|column| table.column(&column.name).is_none());
            let new: Vec<_> = new.map(|column| Column { comment: None, ..column.clone() }).collect();
            table.columns.extend(new);
            table.checks.extend(self.tables[&parent].checks.iter().cloned());
            ensure_fits(table)?;
        }
        Ok(())
    }

    fn copy_like(&self, table: &mut Table, mut words: Cursor) -> Result<()> {
        words.expect("like")?;
        let model = &self.tables[&self.existing(&words.qualified_name()?)?];
        let includes = |what: &str| {
            let says = |words: Cursor, phrase: String| { words }.skip_past(&phrase);
            let is_included = says(words, "including all".into()) || says(words, format!("including {what}"));
            self.dialect == Dialect::Mysql || is_included && !says(words, format!("excluding {what}"))
        };
        table.columns.extend(model.columns.iter().cloned().map(|column| Column {
            default: column.default.clone().filter(|_| includes("defaults")),
            comment: column.comment.clone().filter(|_| includes("comments")),
            generated: column.generated.clone().filter(|_| includes("generated") || includes("identity")),
            ..column
        }));
        table.comment = model.comment.clone().filter(|_| self.dialect == Dialect::Mysql);
        table.checks.extend(model.checks.iter().filter(|_| includes("constraints")).cloned());
        for mut index in model.indexes.iter().filter(|_| includes("indexes")).cloned() {
            if self.dialect == Dialect::Postgres {
                index.name.clear();
            }
            self.add_index(table, index);
        }
        ensure_fits(table)
    }

    pub fn table_options(&self, table: &mut Table, mut options: Cursor) -> Result<()> {
        let before_partitions = options.until(|next, _| next.sees("partition by"));
        let mut comment = before_partitions;
        if self.dialect == Dialect::Mysql && comment.skip_past("comment") {
            comment.eat("=");
            table.comment = comment.string().filter(|text| !text.is_empty());
        }
        // A bracket that closes early leaves columns out here.
        let mut rest = before_partitions;
        rest.until(|next, _| next.sees(")"));
        if !rest.is_done() {
            bail!("it closes a bracket that is not open");
        }
        if options.eat("partition by") {
            let method = options.until(|next, _| next.sees("(")).text().to_uppercase();
            table.partitioned_by = Some(format!("{method} ({})", options.group()?.text()));
            options.until(|next, _| next.sees("( partition"));
            add_partitions(table, options.optional_group()?)?;
        }
        Ok(())
    }
}

/// For what follows the USING of a SQLite virtual table.
fn read_module(table: &mut Table, words: &mut Cursor) -> Result<()> {
    table.module = Some(words.name()?.to_lowercase());
    let mut content = None;
    for mut argument in words.optional_group()?.map(Cursor::split).unwrap_or_default() {
        let Ok(name) = argument.name() else { continue };
        if !argument.eat("=") {
            table.columns.push(Column { name, nullable: true, ..Column::default() });
        } else if name.eq_ignore_ascii_case("content") {
            content = argument.name().ok().filter(|source| !source.is_empty());
        }
    }
    // A full-text index over another table gives that table's values, as a view would.
    let columns: Vec<_> = table.columns.iter().map(|column| Dialect::Sqlite.quote(&column.name)).collect();
    let columns = if columns.is_empty() { "*".into() } else { columns.join(", ") };
    table.definition = content.map(|source| format!("SELECT {columns} FROM {}", Dialect::Sqlite.quote(&source)));
    Ok(())
}

/// MySQL's, which are no tables of their own.
pub(super) fn add_partitions(table: &mut Table, list: Option<Cursor>) -> Result<()> {
    for mut part in list.map(Cursor::split).unwrap_or_default() {
        part.expect("partition")?;
        let name = part.name()?;
        let bound = part.until(|next, previous| {
            previous.is_some_and(|token| token.is_among(") maxvalue"))
                || next.rest[0].kind == Kind::Word && !next.sees_any("values less than in maxvalue")
        });
        table.partitions.push(Partition { name, bound: Some(bound.text()).filter(|bound| !bound.is_empty()) });
    }
    Ok(())
}
