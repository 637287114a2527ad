//! `find_table_usage`: every layer that depends on a table or a column.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use throughline_core::text::{clip, window};
use throughline_core::tool::{Call, Listing, Page, Tool};
use throughline_core::wording::{did_you_mean, first_few};
use throughline_core::{Note, Root, digest};
use throughline_persistence::naming::is_respelling;
use throughline_persistence::{Mode, Place, Table};
use throughline_program::Resolver;
use throughline_rules::Reach;
use throughline_syntax::Name;
use throughline_traces::{Spellings, TableUse, Traces, UseKind};

use crate::audit::{Audit, Auditor, Joined};
use crate::layers::{self, Summary, Use};
use crate::symbols::Lines;

pub struct FindTableUsage(pub Arc<Auditor>);

const TEXT_LIMIT: usize = 160;
const ENDPOINTS_OF_A_USE: usize = 10;
/// Of the endpoints and the pages above all uses.
const SUMMARY_LIMIT: usize = 40;
const SPELLING_LIMIT: usize = 200;

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// A table, such as orders or shop.orders, or its entity's name.
    table: String,
    /// One of its columns, such as receiver_name, or its field's name.
    column: Option<String>,
}

pub struct Usage {
    root: Root,
    joined: Joined,
    uses: Vec<TableUse>,
    summary: Summary,
    /// All the components that call its endpoints.
    pages: BTreeSet<String>,
}

impl Tool for FindTableUsage {
    const NAME: &str = "find_table_usage";
    const DESCRIPTION: &str = "What depends on a table or a column, as before a rename or a drop: its DDL, the statements that read \
        and write it, result maps, entity fields and the code that uses them, and the endpoints and pages above. A column of the \
        same name in another table is told apart. Matches by name only come last.";
    const NARROW: &str = "give a `column`";

    type Args = Args;
    type Output = Usage;

    fn run(&self, args: Args, call: &Call) -> Result<Usage> {
        let audit = self.0.begin(call)?;
        let joined = audit.joined()?;
        let (traces, program) = (&*joined.traces, &*joined.program);
        let (table, column) =
            meant(traces, args.table.trim(), args.column.as_deref().map(str::trim).filter(|it| !it.is_empty()))?;
        let column = column.map(|it| it.as_str());
        let mut uses = in_ddl(&audit, table, column, call)?;
        uses.extend(traces.uses(&Resolver::new(program, &call.cancel), table, column));
        uses.dedup_by(|next, kept| next.place == kept.place && kept.kind == UseKind::Ddl);

        let (mut writers, mut all, mut implied) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for (at, statement) in traces.statements.iter().enumerate() {
            let touches =
                statement.touches.iter().filter(|it| it.table == table && it.column.as_deref() == column && it.is_sure);
            let touches = Vec::from_iter(touches);
            if touches.is_empty() {
                continue;
            }
            let endpoints = traces.endpoints_running(at);
            writers.extend(endpoints.iter().filter(|_| touches.iter().any(|it| it.mode == Mode::Write)));
            all.extend(endpoints);
            implied.extend(
                (column.is_some() && touches.iter().all(|it| it.named_at.is_none())).then_some(statement.place),
            );
        }
        all.extend(uses.iter().filter(|it| it.is_resolved).flat_map(|it| &it.endpoints));
        let pages = layers::pages_of(traces, &all);
        let files = BTreeSet::from_iter(uses.iter().filter(|it| it.is_resolved).map(|it| it.place.file));
        let near = BTreeSet::from_iter(pages.iter().map(|page| Name::from(page)).chain(files.iter().copied()));
        let search = Spellings { program, snapshot: &audit.root, table, column, uses: &uses, near: &near };
        let mut spellings = search.find(traces, &call.cancel)?;
        call.cancel.check()?;
        // A log uses no table, and its lines need more masking than they get here.
        let masking = self.0.project.masking();
        spellings.retain(|it| !masking.is_log(&it.place.file));
        if spellings.len() > SPELLING_LIMIT {
            let message =
                format!("{} more lines spell the name; search_code lists them", spellings.len() - SPELLING_LIMIT);
            call.note(Note::new("truncated", message));
            spellings.truncate(SPELLING_LIMIT);
        }
        uses.extend(spellings);
        if traces.mapping.catalog.known(table).is_none_or(|it| !it.has_ddl) {
            call.note(Note::new(
                "no_ddl",
                "no DDL declares the table, so its name and columns are the code's; --ddl names a schema",
            ));
        }

        let [written_by, read_by] =
            [&writers, &(&all - &writers)].map(|it| Reach::all(&joined.routes.endpoints, it.iter().copied()));
        let summary = Summary {
            table: table.to_string(),
            column: column.map(str::to_owned),
            secret: column.is_some_and(|it| traces.mapping.catalog.is_secret(table, it)),
            total_files: files.len(),
            total_unresolved: uses.iter().filter(|it| !it.is_resolved).count(),
            total_implied: implied.len(),
            total_written_by: written_by.len(),
            written_by: written_by.into_iter().take(SUMMARY_LIMIT).collect(),
            total_read_by: read_by.len(),
            read_by: read_by.into_iter().take(SUMMARY_LIMIT).collect(),
            total_pages: pages.len(),
            pages: pages.iter().take(SUMMARY_LIMIT).cloned().collect(),
        };
        Ok(Usage { root: audit.root, joined, uses, summary, pages })
    }
}

fn in_ddl(audit: &Audit, table: Table, column: Option<&str>, call: &Call) -> Result<Vec<TableUse>> {
    let mut uses = throughline_traces::in_ddl(&audit.root, table, column, &call.cancel)?;
    // DDL that the user names may lie outside the root, where only its table's line is known.
    if let Some(given) = audit.given_ddl()?.filter(|_| uses.is_empty()) {
        let declared = given.schema.tables.iter().filter(|it| it.name == *table.name);
        let places = declared.filter_map(|it| Some(Place::new(it.file.as_ref()?, it.line?)));
        uses.extend(places.map(|place| TableUse::new(UseKind::Ddl, place, None)));
    }
    Ok(uses)
}

/// The table and the column that the arguments name, in their own spelling.
fn meant(traces: &Traces, table: &str, column: Option<&str>) -> Result<(Table, Option<Name>)> {
    let (mapping, touches) = (&traces.mapping, || traces.statements.iter().flat_map(|it| &it.touches));
    let tables = BTreeSet::from_iter(mapping.catalog.tables().map(|it| it.table).chain(touches().map(|it| it.table)));
    let find = |written: &str| {
        let written = written.replace(['`', '"'], "");
        let (schema, name) = written.rsplit_once('.').map_or((None, &*written), |(schema, name)| (Some(schema), name));
        let named = |it: &&Table| it.name.eq_ignore_ascii_case(name);
        let entity = || mapping.entities().iter().find(|it| it.name == name).map(|it| it.table);
        let respelt = || tables.iter().find(|it| is_respelling(&it.name, name)).copied();
        tables
            .get(&mapping.catalog.table(schema, name))
            .or(tables.iter().find(named))
            .copied()
            .or_else(entity)
            .or_else(respelt)
    };
    let as_column =
        || table.rsplit_once('.').filter(|_| column.is_none()).and_then(|(it, column)| Some((find(it)?, Some(column))));
    let Some((table, column)) = as_column().or_else(|| Some((find(table)?, column))) else {
        // An error carries no notes, and the table may be in one of their files.
        let unread = Vec::from_iter(BTreeSet::from_iter(traces.notes.iter().filter_map(|note| note.file.as_deref())));
        let unread =
            if unread.is_empty() { String::new() } else { format!(". Not read whole: {}", first_few(&unread, 5)) };
        ensure!(!tables.is_empty(), "no table was found in the project's DDL, entities or statements{unread}");
        let names = Vec::from_iter(tables.iter().map(|it| it.name.as_str()));
        let hint = did_you_mean(table, names.iter().copied());
        bail!("`table` names no table `{}`.{hint} The tables are: {}{unread}", clip(table, 80), first_few(&names, 40));
    };
    let Some(column) = column else { return Ok((table, None)) };
    let known = mapping.catalog.known(table).into_iter().flat_map(|it| &it.columns).map(|(name, _)| *name);
    let named = touches().filter(|it| it.table == table).filter_map(|it| it.column);
    let mentioned = mapping.mentions.iter().filter(|it| it.table == table).filter_map(|it| it.column);
    let columns = BTreeSet::from_iter(known.chain(named).chain(mentioned));
    let fields = || mapping.entities().iter().flat_map(|it| &it.fields).filter(|it| it.table == table);
    let spelt = columns.iter().find(|it| it.eq_ignore_ascii_case(column)).copied();
    // A field of today comes before a column that only an old migration has.
    let current = spelt.filter(|it| mapping.catalog.has_column(table, it));
    let found = current.or_else(|| fields().find(|it| it.name == column).map(|it| it.column)).or(spelt);
    let Some(found) = found.or_else(|| columns.iter().find(|it| is_respelling(it, column)).copied()) else {
        let names = Vec::from_iter(columns.iter().map(|it| it.as_str()));
        let hint = did_you_mean(column, names.iter().copied());
        bail!("`{table}` has no `column` `{}`.{hint} It has: {}", clip(column, 80), first_few(&names, 60));
    };
    Ok((table, Some(found)))
}

impl Listing for Usage {
    type Item = Use;
    type Summary = Summary;

    fn total(&self) -> usize {
        self.uses.len()
    }

    fn summary(&self, _: &Call) -> Summary {
        self.summary.clone()
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<Use>> {
        let (mut lines, name) = (Lines::new(&self.root), self.summary.column.as_ref().unwrap_or(&self.summary.table));
        let uses = self.uses[range].iter().map(|it| {
            let mut endpoints = Reach::all(&self.joined.routes.endpoints, it.endpoints.iter().copied());
            let total_endpoints = endpoints.len();
            endpoints.truncate(ENDPOINTS_OF_A_USE);
            let text = lines.at(&it.place.file, it.place.line);
            Use {
                file: it.place.file.to_string(),
                line: it.place.line,
                kind: it.kind.word(),
                symbol: it.symbol.clone(),
                access: it.mode.map(|mode| if mode == Mode::Write { "write" } else { "read" }),
                resolved: it.is_resolved,
                endpoints,
                total_endpoints,
                text: clip(&window(text, text.find(name).unwrap_or(0)), TEXT_LIMIT).into_owned(),
            }
        });
        Ok(uses.collect())
    }

    fn version(&self) -> u64 {
        digest(&self.uses)
    }

    fn text(&self, page: &Page<Use>) -> String {
        layers::usage_text(page, &self.summary, &self.pages)
    }
}
