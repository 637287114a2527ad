//! One file a tool.

mod db_query;
mod describe_table;
mod get_db_schema;
mod lint_db_schema;
mod selection;

use std::sync::Arc;

use throughline_core::tool::Offered;

pub use db_query::DbQuery;

use crate::database::Database;

/// The tools that show no rows, which are always offered.
pub fn of_schema(database: &Arc<Database>) -> Vec<Offered> {
    vec![
        Offered::listing(get_db_schema::GetDbSchema(Arc::clone(database))),
        Offered::record(describe_table::DescribeTable(Arc::clone(database))),
        Offered::listing(lint_db_schema::LintDbSchema(Arc::clone(database))),
    ]
}
