//! One file a tool.

mod describe_table;
mod get_db_schema;
mod selection;

use std::sync::Arc;

use throughline_core::tool::Offered;

use crate::database::Database;

pub fn all(database: &Arc<Database>) -> Vec<Offered> {
    vec![
        Offered::listing(get_db_schema::GetDbSchema(Arc::clone(database))),
        Offered::record(describe_table::DescribeTable(Arc::clone(database))),
    ]
}
