//! A table's or a column's uses, as replies give them.

use schemars::JsonSchema;
use serde::Serialize;
use throughline_rules::Reach;

#[derive(Serialize, JsonSchema)]
pub struct Use {
    pub file: String,
    pub line: u32,
    /// ddl, migration, statement, result_map, entity, field, accessor, setting (a list of fields), code (it uses the field) or name (it only spells the name).
    pub kind: &'static str,
    /// The statement, function or field that the line belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// read or write, for a statement and for code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<&'static str>,
    /// False for a match by name only.
    pub resolved: bool,
    /// The first 10 of those that run the line, the least protected first.
    pub endpoints: Vec<Reach>,
    pub total_endpoints: usize,
    pub text: String,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Summary {
    pub table: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    pub secret: bool,
    /// The files with a resolved use.
    pub total_files: usize,
    pub total_unresolved: usize,
    /// The statements that read or write the column through `*` or a whole entity. They are no items, as a rename leaves them alone.
    pub total_implied: usize,
    /// The first 40 endpoints whose statements write it.
    pub written_by: Vec<Reach>,
    pub total_written_by: usize,
    /// The first 40 others that read it or use its field.
    pub read_by: Vec<Reach>,
    pub total_read_by: usize,
    /// The first 40 components that call those endpoints.
    pub pages: Vec<String>,
    pub total_pages: usize,
}
