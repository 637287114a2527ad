//! `describe_table`: all that the catalog knows of one table or view.

use std::sync::Arc;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::Note;
use throughline_core::files::NameGlob;
use throughline_core::text::one_line;
use throughline_core::tool::{Call, Record, Tool};
use throughline_core::wording::first_few;
use throughline_sql::{ForeignKey, Schema, Table, TableKind, Trigger};

use super::selection::{no_such_table, select, unquoted, unreadable_note};
use crate::database::Database;
use crate::engines::Request;
use crate::table_text::{on_delete, row, write_table};

pub struct DescribeTable(pub Arc<Database>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// A table or view, such as orders, or billing.invoices in another schema.
    table: String,
    /// Of a very wide table, show only the columns like this, such as pay_*.
    column: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Description {
    #[serde(flatten)]
    table: Table,
    /// The foreign keys that point at this table.
    referenced_by: Vec<Referrer>,
    triggers: Vec<Trigger>,
    /// A view's query.
    #[serde(skip_serializing_if = "Option::is_none")]
    definition: Option<String>,
    /// From the engine's statistics, where it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    row_estimate: Option<u64>,
    /// For the text form's names; it holds no tables.
    #[serde(skip)]
    naming: Schema,
}

#[derive(Serialize, JsonSchema)]
struct Referrer {
    table: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<String>,
    #[serde(flatten)]
    key: ForeignKey,
}

impl Tool for DescribeTable {
    const NAME: &str = "describe_table";
    const DESCRIPTION: &str = "Look at one table or view in full. Returns what get_db_schema does, and also the foreign keys that point \
        at it, its triggers and partitions, a view's query and a row estimate. To find a table's name, use get_db_schema.";
    const NARROW: &str = "narrow it with `column`";

    type Args = Args;
    type Output = Description;

    fn run(&self, args: Args, call: &Call) -> Result<Description> {
        let wanted = unquoted(&args.table);
        let request = Request { table: Some(&wanted), schema: None, in_detail: true };
        let catalog = self.0.read(&request, call)?.catalog;
        let matching = select(&catalog, &request)?;
        // As in SQL, a bare name means the default schema's table.
        let (usual, others): (Vec<&Table>, Vec<_>) =
            matching.iter().partition(|table| table.schema == catalog.schema.default_schema);
        let names = |tables: &[&Table]| tables.iter().map(|table| catalog.schema.name_of(table)).collect::<Vec<_>>();
        let mut table = match (usual.as_slice(), others.as_slice()) {
            ([], []) => bail!(no_such_table(&catalog, &wanted)),
            ([only], namesakes) => {
                call.notes(Note::naming("namesakes", "other schemas have a match too", &names(namesakes)));
                (*only).clone()
            }
            ([], [only]) => (*only).clone(),
            _ => bail!("`table` matches several: {}. Name one of them", first_few(&names(&matching), 20)),
        };
        call.notes(unreadable_note(&catalog, &[&table]));
        if let Some(glob) = args.column.as_deref().map(NameGlob::new).transpose()? {
            table.columns.retain(|column| glob.matches(&column.name));
        }
        if table.kind == TableKind::View && table.definition.is_none() {
            call.note(Note::new(
                "no_definition",
                "the view's query is withheld: the login may not see it, or it names a hidden column",
            ));
        }
        let referrers = catalog.schema.tables.iter().flat_map(|other| {
            let keys = other.foreign_keys.iter().filter(|key| key.refers_to(&table));
            keys.map(|key| Referrer { table: other.name.clone(), schema: other.schema.clone(), key: key.clone() })
        });
        Ok(Description {
            referenced_by: referrers.collect(),
            triggers: std::mem::take(&mut table.triggers),
            definition: table.definition.take(),
            row_estimate: catalog.row_estimates.get(&(table.schema.clone(), table.name.clone())).copied(),
            naming: Schema { tables: Vec::new(), ..catalog.schema },
            table,
        })
    }
}

impl Record for Description {
    fn text(&self) -> String {
        let mut out = String::new();
        write_table(&self.naming, &self.table, true, &mut out);
        let mut line = |text: String| out.push_str(&format!("{}\n", row(&text)));
        self.table
            .file
            .iter()
            .zip(self.table.line)
            .for_each(|(file, number)| line(format!("Created at {file}:{number}")));
        self.row_estimate.iter().for_each(|rows| line(format!("Rows: about {rows}")));
        for Referrer { table, schema, key } in &self.referenced_by {
            let name = self.naming.qualified(schema.as_deref(), table);
            line(format!("Referenced by {name}({}){}", key.columns.join(", "), on_delete(key)));
        }
        for Trigger { name, when, function } in &self.triggers {
            line(format!(
                "Trigger {name}: {when}{}",
                function.as_ref().map(|function| format!(" runs {function}()")).unwrap_or_default()
            ));
        }
        self.definition.iter().for_each(|query| out.push_str(&format!("Query: {}\n", one_line(query))));
        out
    }
}
