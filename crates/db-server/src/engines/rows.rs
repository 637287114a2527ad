//! Catalog rows. Every query selects text, since engines disagree on the types of their catalogs.

use sqlx::{ColumnIndex, Decode, Row};

use super::TableKey;

pub trait CatalogRow {
    /// None for NULL.
    fn nullable(&self, column: &str) -> Option<String>;

    fn text(&self, column: &str) -> String {
        self.nullable(column).unwrap_or_default()
    }

    /// None for NULL and for the empty string.
    fn given(&self, column: &str) -> Option<String> {
        self.nullable(column).filter(|text| !text.is_empty())
    }

    fn flag(&self, column: &str) -> bool {
        ["1", "t", "YES"].contains(&self.text(column).as_str())
    }

    /// A JSON array of strings.
    fn list(&self, column: &str) -> Vec<String> {
        serde_json::from_str(&self.text(column)).unwrap_or_default()
    }

    /// The table that the row is about.
    fn table(&self) -> TableKey {
        (self.nullable("table_schema"), self.text("table_name"))
    }
}

impl<R: Row> CatalogRow for R
where
    for<'a> &'a str: ColumnIndex<R>,
    for<'a> Option<String>: Decode<'a, R::Database>,
{
    fn nullable(&self, column: &str) -> Option<String> {
        self.try_get_unchecked(column).ok().flatten()
    }
}
