//! `get_db_schema`: tables and views with their columns, keys and indexes.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::tool::{Call, Format, Listing, Page, Tool};
use throughline_core::wording::{count, first_few};
use throughline_core::{Note, digest, text};
use throughline_sql::{Schema, Table, TableKind};

use super::selection::{no_such_table, select, unquoted, unreadable_note};
use crate::database::Database;
use crate::engines::Request;
use crate::table_text::write_table;

pub struct GetDbSchema(pub Arc<Database>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// A table's name or a glob, such as orders or order*. Default: all tables and views.
    table: Option<String>,
    /// A schema's name or a glob, such as public. Default: all on PostgreSQL, the URL's database on MySQL.
    schema: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Summary {
    /// Such as PostgreSQL 17.2.
    engine: String,
}

pub struct Tables {
    engine: String,
    /// Holds only the tables to list.
    schema: Schema,
}

impl Tool for GetDbSchema {
    const NAME: &str = "get_db_schema";
    const DESCRIPTION: &str = "See the database's tables and views, all or those matching a glob. Returns each with its columns (type, \
        nullability, default, comment), keys with their targets, indexes and checks; secret columns are marked. For what refers to one \
        table, its triggers or a view's query, use describe_table.";
    const NARROW: &str = "narrow it with `table`";

    type Args = Args;
    type Output = Tables;

    fn run(&self, args: Args, call: &Call) -> Result<Tables> {
        let (table, schema) = (args.table.as_deref().map(unquoted), args.schema.as_deref().map(unquoted));
        let request = Request { table: table.as_deref(), schema: schema.as_deref(), in_detail: false };
        let catalog = self.0.catalog(&request, call)?;
        let mut tables = select(&catalog, &request)?;
        if let Some(wanted) = request.table.filter(|_| tables.is_empty()) {
            call.note(Note::new("no_match", no_such_table(&catalog, wanted)));
        }
        call.notes(unreadable_note(&catalog, &tables));
        if call.format == Format::Text {
            let listed: HashSet<_> = tables.iter().map(|table| catalog.schema.name_of(table)).collect();
            tables.retain(|table| table.partition_of.as_ref().is_none_or(|parent| !listed.contains(parent)));
        }
        tables.sort_by_key(|table| table.schema != catalog.schema.default_schema);
        if request.schema.is_none() && (request.table.is_none() || tables.is_empty()) {
            let is_read =
                |name: &&String| catalog.schema.tables.iter().any(|table| table.schema.as_ref() == Some(name));
            let others: Vec<_> = catalog.schema_names.iter().filter(|name| !is_read(name)).collect();
            if !others.is_empty() {
                call.note(Note::new(
                    "other_schemas",
                    format!("nothing is listed from these schemas (see `schema`): {}", first_few(&others, 10)),
                ));
            }
        }
        let tables = tables.into_iter().cloned().collect();
        Ok(Tables { engine: catalog.engine, schema: Schema { tables, ..catalog.schema } })
    }
}

impl Tables {
    fn write_overview(&self, page: &Page<Table>, out: &mut String) {
        let all = &self.schema.tables;
        let views =
            all.iter().filter(|table| matches!(table.kind, TableKind::View | TableKind::MaterializedView)).count();
        let views_too = if views > 0 { format!(" and {}", count(views, "view")) } else { String::new() };
        let place =
            self.schema.default_schema.as_ref().map(|name| format!(", default schema {name}")).unwrap_or_default();
        let _ = writeln!(out, "{}{place}: {}{views_too}.", self.engine, count(all.len() - views, "table"));
        if !page.is_whole {
            let later: Vec<_> = all[page.items.len()..].iter().map(|table| self.schema.name_of(table)).collect();
            let mut used = 0;
            let fitting = later.iter().take_while(|name| {
                used += name.len() + ", ".len();
                used < page.reply_bytes / 3
            });
            let _ = writeln!(out, "On later pages: {}", text::one_line(&first_few(&later, fitting.count())));
        }
    }
}

impl Listing for Tables {
    type Item = Table;
    type Summary = Summary;

    fn total(&self) -> usize {
        self.schema.tables.len()
    }

    fn summary(&self, _: &Call) -> Summary {
        Summary { engine: self.engine.clone() }
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<Table>> {
        Ok(self.schema.tables[range].to_vec())
    }

    fn version(&self) -> u64 {
        digest(&self.schema.tables)
    }

    fn text(&self, page: &Page<Table>) -> String {
        let mut out = String::new();
        if page.is_first {
            self.write_overview(page, &mut out);
        }
        for table in page.items {
            out.push('\n');
            write_table(&self.schema, table, false, &mut out);
        }
        out
    }
}
