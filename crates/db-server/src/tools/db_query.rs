//! `db_query`: the rows of one statement that only reads.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use schemars::{JsonSchema, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use throughline_core::Note;
use throughline_core::text::LINE_LIMIT;
use throughline_core::tool::{Call, Format, Record, Tool};
use throughline_core::wording::count;
use throughline_sql::query::Policy;

use crate::database::Database;
use crate::query::{Answer, Job, Rows};

const USUAL_ROWS: usize = 100;

pub struct DbQuery {
    pub database: Arc<Database>,
    pub policy: Policy,
    pub time_limit: Duration,
}

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// One SELECT, WITH, VALUES or EXPLAIN statement in the engine's dialect, such as SELECT status, count(*) FROM orders GROUP BY status.
    sql: String,
    /// The values of the placeholders in order, such as ["PAID", 10]. Placeholders are $1, $2 on PostgreSQL, and ? on MySQL and SQLite.
    #[serde(default)]
    #[schemars(schema_with = "list_of_scalars")]
    params: Vec<Value>,
    /// The most rows to return, such as 20. Default: 100.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

/// Some clients reject items that have no type. Null, lists and objects are taken as well.
fn list_of_scalars(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    json_schema!({"type": "array", "items": {"anyOf": [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]}})
}

#[derive(Serialize, JsonSchema)]
pub struct Selection {
    /// Two can have one name.
    columns: Vec<String>,
    /// Decimals, integers past 2^53 and types that JSON lacks are strings, as the engine writes them.
    rows: Vec<Vec<Value>>,
    /// True where the query has more rows.
    truncated: bool,
}

impl Tool for DbQuery {
    const NAME: &str = "db_query";
    const DESCRIPTION: &str = "Run one read-only SQL query on the live database, to check what its data is like. Returns the columns and \
        up to 100 rows with exact values. A secret column, and anything computed from it, comes back as [redacted]; it can be counted or \
        tested with IS NULL, but not filtered, joined or sorted on. For tables and columns, use get_db_schema first.";
    const NARROW: &str = "select fewer columns";

    type Args = Args;
    type Output = Selection;

    fn run(&self, args: Args, call: &Call) -> Result<Selection> {
        let row_limit = args.limit.unwrap_or(USUAL_ROWS);
        let job = Job {
            sql: &args.sql,
            params: &args.params,
            row_limit,
            time_limit: self.time_limit.min(call.limits.time),
            policy: &self.policy,
            filter: &self.database.filter,
            call,
            running: Default::default(),
        };
        let Answer { rows, checked } = self.database.answer(&job)?;
        call.notes(Note::naming(
            "masked",
            "masked, since the values come from",
            &Vec::from_iter(checked.secret_sources()),
        ));
        if checked.merges_masked {
            call.note(Note::new(
                "masked",
                "DISTINCT and UNION saw the masked values, so rows that differ only in a secret are merged",
            ));
        }
        let (selection, clipped_to) = fit(&rows, call);
        call.notes(
            clipped_to
                .map(|most| Note::new("long_lines", format!("values are cut at {most} characters; substr() reads on"))),
        );
        if selection.truncated {
            let (limit, way) = match selection.rows.len() == row_limit {
                true => ("the row limit", "raise `limit`"),
                false => ("the limit of a reply's size", "select fewer columns"),
            };
            call.note(Note::new(
                "truncated",
                format!("there are more rows, past {limit}. Aggregate, page with ORDER BY and OFFSET, or {way}"),
            ));
        }
        Ok(selection)
    }
}

/// Long values are cut before rows are dropped. Gives the length at which some were cut.
fn fit(rows: &Rows, call: &Call) -> (Selection, Option<usize>) {
    let size = |row: &[Value]| {
        1 + if call.format == Format::Json { Value::from(row).to_string().len() } else { line(row).len() }
    };
    let heading: Vec<_> = rows.columns.iter().map(|name| Value::from(name.as_str())).collect();
    let room = call.room().saturating_sub(size(&heading));
    let mut most = room.max(LINE_LIMIT);
    let mut shown = loop {
        let shown: Vec<Vec<_>> =
            rows.cells.iter().map(|row| row.iter().map(|cell| cell.to_json(most)).collect()).collect();
        if most == LINE_LIMIT || shown.iter().map(|row| size(row)).sum::<usize>() <= room {
            break shown;
        }
        most = (most * 3 / 4).max(LINE_LIMIT);
    };
    let sizes = shown.iter().scan(0, |used, row| Some(*used + size(row)).inspect(|now| *used = *now));
    shown.truncate(sizes.take_while(|used| *used <= room).count().max(1));
    let is_clipped = rows.cells[..shown.len()]
        .iter()
        .flatten()
        .any(|cell| cell.as_str().is_some_and(|text| text.chars().nth(most).is_some()));
    let truncated = rows.is_truncated || shown.len() < rows.cells.len();
    (Selection { columns: rows.columns.clone(), rows: shown, truncated }, is_clipped.then_some(most))
}

/// A string is quoted, as in JSON, where it could otherwise pass for NULL or for more than one value.
fn line(row: &[Value]) -> String {
    let is_plain = |text: &str| {
        !["", "NULL"].contains(&text)
            && text.trim() == text
            && !text.starts_with('"')
            && !text.contains(" | ")
            && !text.contains(char::is_control)
    };
    let shown = |value: &Value| match value {
        Value::Null => "NULL".to_owned(),
        Value::String(text) if is_plain(text) && !text.starts_with("Note: ") => text.clone(),
        other => other.to_string(),
    };
    row.iter().map(shown).collect::<Vec<_>>().join(" | ")
}

impl Record for Selection {
    fn text(&self) -> String {
        let heading: Vec<_> = self.columns.iter().map(|name| Value::from(name.as_str())).collect();
        let lines: Vec<_> = [&heading].into_iter().chain(&self.rows).map(|row| line(row)).collect();
        format!(
            "{}{}.\n{}",
            if self.truncated { "The first " } else { "" },
            count(self.rows.len(), "row"),
            lines.join("\n")
        )
    }
}
