//! The tables and columns that a statement reads and writes.
//!
//! The reader is our own, on tokens, and refuses nothing. Statements from source code have holes, stray commas and
//! all the branches of their dynamic parts at once, so no parser takes them.

mod clauses;
mod nodes;
mod scope;
mod words;

use throughline_core::Allowance;

pub use crate::model::TableName as Named;

/// In steps, each of which compares one name or copies one byte. Each `*` can double a result's columns.
const WORK_LIMIT: usize = 20_000_000;

/// Stands in a statement for text that is not known, such as a spliced table name.
pub const HOLE: char = '¿';

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Read,
    Write,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    pub table: Named,
    /// None for the table itself.
    pub column: Option<String>,
    pub mode: Mode,
    /// The byte at which it is named. None for a column that `*` or a bare `VALUES` stands for.
    pub at: Option<usize>,
    /// False for a column that may be another table's, since no DDL tells.
    pub is_sure: bool,
    /// The byte of the `?` that the column is given or compared with.
    pub value_at: Option<usize>,
}

/// A column of the result that is a table's column, unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub label: String,
    pub table: Named,
    pub column: String,
}

#[derive(Debug, Default)]
pub struct Usage {
    pub uses: Vec<Use>,
    pub outputs: Vec<Output>,
    /// The tables whose every column is in the result, where those are not known.
    pub starred: Vec<Named>,
    /// The bytes at which a table is computed or a stored procedure called; and the start, if not all could be read.
    pub unknown_at: Vec<usize>,
    /// What `CREATE TABLE` and `ALTER TABLE` name. Those of the first, which are all of a table's, are sure.
    pub definitions: Vec<Use>,
}

/// The columns of a table, in order, where they are known.
pub type Columns<'a> = &'a dyn Fn(&Named) -> Option<Vec<&'a str>>;

/// `sql` may hold several statements.
pub fn read(sql: &str, columns: Columns) -> Usage {
    let work = &Allowance::new(WORK_LIMIT);
    let mut reader = scope::Reader { columns, usage: Usage::default(), work };
    let result = reader.statements(&nodes::nested(sql), &scope::Scope::outermost(work));
    reader.usage.unknown_at.extend(work.is_spent().then_some(0));
    let mut usage = Usage { outputs: result.outputs, starred: result.starred, ..reader.usage };
    usage.uses.sort_by_key(|it| it.at.unwrap_or(usize::MAX));
    usage
}
