//! The tables that are known, from DDL and from entities.

use std::collections::BTreeMap;
use std::fmt;

use foldhash::HashMap;
use throughline_core::secrets::is_secret_name;
use throughline_sql::Schema;
use throughline_syntax::Name;

/// Made by [`Catalog::table`], so that one table has one spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Table {
    pub name: Name,
    /// None for the default one.
    pub schema: Option<Name>,
}

#[derive(Debug)]
pub struct KnownTable {
    pub table: Table,
    /// Each with whether it holds a secret.
    pub columns: Vec<(Name, bool)>,
    /// False where only entities tell of it, which may leave columns out.
    pub has_ddl: bool,
    /// In `columns`, by their names in lower case.
    places: HashMap<String, usize>,
}

#[derive(Debug, Default)]
pub struct Catalog {
    /// By their names in lower case. Engines differ on case, and code that works is right for its own.
    tables: BTreeMap<String, Vec<KnownTable>>,
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.schema.map_or(Ok(()), |schema| write!(f, "{schema}."))?;
        f.write_str(&self.name)
    }
}

impl KnownTable {
    fn new(table: Table, has_ddl: bool) -> Self {
        Self { table, columns: Vec::new(), has_ddl, places: HashMap::default() }
    }

    fn column(&self, name: &str) -> Option<(Name, bool)> {
        self.places.get(&name.to_ascii_lowercase()).map(|at| self.columns[*at])
    }

    fn add(&mut self, name: Name, is_secret: bool) {
        self.places.entry(name.to_ascii_lowercase()).or_insert(self.columns.len());
        self.columns.push((name, is_secret));
    }
}

impl Catalog {
    /// `schema` has its secret columns marked.
    pub fn new(schema: &Schema) -> Self {
        let mut catalog = Self::default();
        for table in &schema.tables {
            let own_schema = table.schema.as_deref().filter(|it| Some(*it) != schema.default_schema.as_deref());
            let mut known =
                KnownTable::new(Table { name: table.name.as_str().into(), schema: own_schema.map(Name::from) }, true);
            table.columns.iter().for_each(|it| known.add(it.name.as_str().into(), it.secret));
            catalog.tables.entry(table.name.to_lowercase()).or_default().push(known);
        }
        catalog
    }

    pub fn tables(&self) -> impl Iterator<Item = &KnownTable> {
        self.tables.values().flatten()
    }

    pub fn find(&self, schema: Option<&str>, name: &str) -> Option<&KnownTable> {
        let namesakes = self.tables.get(&name.to_lowercase())?;
        let is_in =
            |known: &&KnownTable| known.table.schema.zip(schema).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
        let only = namesakes.first().filter(|_| namesakes.len() == 1 && schema.is_none());
        namesakes.iter().find(is_in).or_else(|| namesakes.iter().find(|it| it.table.schema.is_none())).or(only)
    }

    pub fn known(&self, table: Table) -> Option<&KnownTable> {
        self.find(table.schema.as_deref(), &table.name)
    }

    /// The table that code means by a name, known or not.
    pub fn table(&self, schema: Option<&str>, name: &str) -> Table {
        let unknown = || Table { name: unshouted(name), schema: schema.map(unshouted) };
        self.find(schema, name).map_or_else(unknown, |known| known.table)
    }

    /// The spelling that `table` has for a column.
    pub fn column(&self, table: Table, name: &str) -> Name {
        self.known_column(table, name).map_or_else(|| unshouted(name), |(name, _)| name)
    }

    pub fn has_column(&self, table: Table, name: &str) -> bool {
        self.known_column(table, name).is_some()
    }

    pub fn is_secret(&self, table: Table, column: &str) -> bool {
        self.known_column(table, column).map_or_else(|| is_secret_name(column), |(_, is_secret)| is_secret)
    }

    fn known_column(&self, table: Table, name: &str) -> Option<(Name, bool)> {
        self.known(table)?.column(name)
    }

    /// Adds what an entity says, where no DDL does.
    pub(crate) fn learn(&mut self, table: Table, column: Option<Name>) {
        let namesakes = self.tables.entry(table.name.to_lowercase()).or_default();
        let at = namesakes.iter().position(|it| it.table.schema == table.schema).unwrap_or_else(|| {
            namesakes.push(KnownTable::new(table, false));
            namesakes.len() - 1
        });
        let known = &mut namesakes[at];
        if let Some(name) = column.filter(|name| !known.has_ddl && known.column(name).is_none()) {
            known.add(name, is_secret_name(&name));
        }
    }
}

/// SQL is often written in capitals, which say nothing of the name.
fn unshouted(name: &str) -> Name {
    if name.contains(char::is_lowercase) { name.into() } else { name.to_lowercase().as_str().into() }
}
