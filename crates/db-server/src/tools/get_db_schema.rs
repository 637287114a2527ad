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
use throughline_core::{Note, digest};
use throughline_sql::{Schema, Table};

use super::selection::{no_such_table, select, unquoted, unreadable_note};
use crate::database::{Database, Reading};
use crate::diagram::{self, Link};
use crate::engines::{Request, Stamp};
use crate::overview::write_overview;
use crate::settings::Connection;
use crate::table_text::{row, write_table};

const MOST_CONNECTIONS: usize = 10;

pub struct GetDbSchema(pub Arc<Database>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// A table's name or a glob, such as orders or order*. Default: all tables and views.
    table: Option<String>,
    /// A schema's name or a glob, such as public. Default: all on PostgreSQL, the URL's database on MySQL.
    schema: Option<String>,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Summary {
    /// Such as PostgreSQL 17.2, or MySQL DDL for a schema read from files.
    engine: String,
    /// The project's connection settings, where no source and no `table` is named. None is connected to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    connections: Vec<Connection>,
}

pub struct Tables {
    summary: Summary,
    /// Says which files it was read from.
    origin: String,
    /// Holds only the tables to list.
    schema: Schema,
    /// For a diagram: those of the whole schema.
    links: Vec<Link>,
    database: Arc<Database>,
    stamp: Option<Stamp>,
}

impl Tool for GetDbSchema {
    const NAME: &str = "get_db_schema";
    const DESCRIPTION: &str = "See the database's tables and views, all or those matching a glob. Returns each with its columns (type, \
        nullability, default, comment), keys with their targets, indexes and checks; secret columns are marked. For what refers to one \
        table, its triggers or a view's query, use describe_table.";
    const NARROW: &str = "narrow it with `table`";
    const MORE_FORMATS: &[(Format, &str)] =
        &[(Format::Mermaid, "an ER diagram of the chosen tables and their neighbours")];

    type Args = Args;
    type Output = Tables;

    fn run(&self, args: Args, call: &Call) -> Result<Tables> {
        let (table, schema) = (args.table.as_deref().map(unquoted), args.schema.as_deref().map(unquoted));
        let request = Request { table: table.as_deref(), schema: schema.as_deref(), in_detail: false };
        let Reading { catalog, files, mut connections } = self.0.read(&request, call)?;
        let origin = if files.is_empty() { String::new() } else { format!(" from {}", first_few(&files, 4)) };
        let mut tables = select(&catalog, &request)?;
        if let Some(wanted) = request.table.filter(|_| tables.is_empty()) {
            call.note(Note::new("no_match", no_such_table(&catalog, wanted)));
        }
        call.notes(unreadable_note(&catalog, &tables));
        if call.format != Format::Json {
            let listed: HashSet<_> = tables.iter().map(|table| catalog.schema.name_of(table)).collect();
            tables.retain(|table| table.partition_of.as_ref().is_none_or(|parent| !listed.contains(parent)));
        }
        tables.sort_by_key(|table| table.schema != catalog.schema.default_schema);
        if request.schema.is_none() && (request.table.is_none() || tables.is_empty()) {
            let read: HashSet<_> = catalog.schema.tables.iter().filter_map(|table| table.schema.as_ref()).collect();
            let others: Vec<_> = catalog.schema_names.iter().filter(|name| !read.contains(name)).collect();
            if !others.is_empty() {
                call.note(Note::new(
                    "other_schemas",
                    format!("nothing is listed from these schemas (see `schema`): {}", first_few(&others, 10)),
                ));
            }
        }
        connections.retain(|_| request.table.is_none());
        let more: Vec<_> = connections
            .drain(connections.len().min(MOST_CONNECTIONS)..)
            .map(|other| format!("{}:{}", other.file, other.line))
            .collect();
        call.notes(Note::naming("truncated", "more connection settings", &more));
        let links = if call.format == Format::Mermaid { diagram::links(&catalog.schema) } else { Vec::new() };
        if call.format == Format::Mermaid && links.is_empty() && tables.len() > 1 {
            call.note(Note::new(
                "no_foreign_keys",
                "the schema declares no foreign keys, so no line is drawn. lint_db_schema lists the likely ones",
            ));
        }
        let tables = tables.into_iter().cloned().collect();
        Ok(Tables {
            summary: Summary { engine: catalog.engine, connections },
            schema: Schema { tables, ..catalog.schema },
            database: Arc::clone(&self.0),
            stamp: catalog.stamp,
            origin,
            links,
        })
    }
}

impl Tables {
    fn write_head(&self, page: &Page<Table>, out: &mut String) {
        let all = &self.schema.tables;
        let views = all.iter().filter(|table| table.is_view()).count();
        let views_too = if views > 0 { format!(" and {}", count(views, "view")) } else { String::new() };
        let place =
            self.schema.default_schema.as_ref().map(|name| format!(", default schema {name}")).unwrap_or_default();
        let source = row(&format!("{}{}{place}", self.summary.engine, self.origin));
        let _ = writeln!(out, "{source}: {}{views_too}.", count(all.len() - views, "table"));
        if !self.summary.connections.is_empty() {
            *out += "Connection settings, not connected to (the user can name a file with --database-from):\n";
        }
        for Connection { file, line, url, user, password, .. } in &self.summary.connections {
            let login = [("user", user.as_deref()), ("password", *password)];
            let login: String =
                login.into_iter().filter_map(|(part, value)| Some(format!(" {part} {}", value?))).collect();
            let _ = writeln!(out, " {}", row(&format!("{file}:{line} {url}{login}")));
        }
        if !page.is_whole {
            write_overview(&self.schema, page.items.len(), page.reply_bytes / 3, out);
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
        self.summary.clone()
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<Table>> {
        Ok(self.schema.tables[range].to_vec())
    }

    fn version(&self) -> u64 {
        digest(&(&self.schema.tables, &self.links))
    }

    fn is_current(&self, call: &Call) -> bool {
        self.database.has_stamp(self.stamp, call)
    }

    fn text(&self, page: &Page<Table>) -> String {
        if page.format == Format::Mermaid {
            return diagram::draw(&self.schema, page.items, &self.links);
        }
        let mut out = String::new();
        if page.is_first {
            self.write_head(page, &mut out);
        }
        for table in page.items {
            out.push('\n');
            write_table(&self.schema, table, false, &mut out);
        }
        out
    }
}
