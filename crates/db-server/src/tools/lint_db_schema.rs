//! `lint_db_schema`: faults in the schema's design, each with the SQL that mends it.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use throughline_core::tool::{Call, Listing, NoSummary, Page, Tool};
use throughline_core::wording::count;
use throughline_core::{Note, digest};

use super::selection::{no_such_table, select, unquoted};
use crate::database::Database;
use crate::engines::{Request, Stamp};
use crate::lint::{self, Finding};
use crate::table_text::row;

pub struct LintDbSchema(pub Arc<Database>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// A table's name or a glob, such as orders or order*. Default: all tables.
    table: Option<String>,
}

pub struct Findings {
    all: Vec<Finding>,
    tables: usize,
    database: Arc<Database>,
    stamp: Option<Stamp>,
}

impl Tool for LintDbSchema {
    const NAME: &str = "lint_db_schema";
    const DESCRIPTION: &str = "Find faults in the schema's design: no primary key, a foreign key with no index or of another type than its \
        target, redundant indexes, money in a float, a password column too short for a modern hash, a secret in a default, and x_id columns \
        with no constraint. Returns each, most severe first, with SQL that fixes it. It reads no rows and changes nothing.";
    const NARROW: &str = "narrow it with `table`";

    type Args = Args;
    type Output = Findings;

    fn run(&self, args: Args, call: &Call) -> Result<Findings> {
        let wanted = args.table.as_deref().map(unquoted);
        let request = Request { table: wanted.as_deref(), schema: None, in_detail: false };
        let catalog = self.0.masked(&request, call)?;
        let mut tables = select(&catalog, &request)?;
        ensure!(wanted.is_none() || !tables.is_empty(), no_such_table(&catalog, wanted.as_deref().unwrap_or_default()));
        tables.retain(|table| !table.is_view() && table.module.is_none() && !table.columns.is_empty());
        let hides = self.0.filter.hides();
        call.notes(hides.then(|| Note::new("hidden", "findings that name a secret column are left out")));
        let all = lint::findings(&catalog.schema, &tables, hides, call)?;
        Ok(Findings { all, tables: tables.len(), database: Arc::clone(&self.0), stamp: catalog.stamp })
    }
}

impl Listing for Findings {
    type Item = Finding;
    type Summary = NoSummary;

    fn total(&self) -> usize {
        self.all.len()
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<Finding>> {
        Ok(self.all[range].to_vec())
    }

    fn version(&self) -> u64 {
        digest(&self.all)
    }

    fn is_current(&self, call: &Call) -> bool {
        self.database.has_stamp(self.stamp, call)
    }

    fn text(&self, page: &Page<Finding>) -> String {
        let mut out = String::new();
        if page.is_first {
            let mut rules = Vec::<(&str, usize)>::new();
            for finding in &self.all {
                match rules.iter_mut().find(|(rule, _)| *rule == finding.rule) {
                    Some((_, seen)) => *seen += 1,
                    None => rules.push((finding.rule, 1)),
                }
            }
            let rules: Vec<_> = rules.iter().map(|(rule, seen)| format!("{seen} {rule}")).collect();
            let by_rule = if page.is_whole { String::new() } else { format!(": {}", rules.join(", ")) };
            let _ = writeln!(out, "{} in {}{by_rule}.", count(self.all.len(), "finding"), count(self.tables, "table"));
        }
        for Finding { rule, severity, table, column, message, fix } in page.items {
            let column = column.as_ref().map(|name| format!(".{name}")).unwrap_or_default();
            let _ = writeln!(out, "\n{}", row(&format!("[{severity}] {rule} {table}{column}: {message}")));
            out.extend(fix.lines().map(|statement| format!(" {statement}\n")));
        }
        out
    }
}
