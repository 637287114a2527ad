//! Which tables an endpoint or a stretch of code touches, from `trace_endpoint`'s replies.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use throughline_core::wording::first_few;

#[derive(Deserialize)]
pub struct Trace {
    pub method: String,
    pub path: String,
    pub app: Option<String>,
    calls: Vec<Call>,
    reads: Vec<Access>,
    writes: Vec<Access>,
    splices: Vec<Splice>,
    pub findings: Vec<Fingerprinted>,
    pub total_unresolved: usize,
}

#[derive(Deserialize)]
pub struct Fingerprinted {
    pub fingerprint: String,
}

#[derive(Deserialize)]
struct Call {
    file: String,
    line: usize,
    symbol: String,
    depth: usize,
    kind: String,
    target_file: String,
    target_line: usize,
    #[serde(default)]
    reads: Vec<String>,
    #[serde(default)]
    writes: Vec<String>,
}

#[derive(Deserialize)]
struct Access {
    table: String,
    #[serde(default)]
    secret_columns: Vec<String>,
}

#[derive(Deserialize)]
struct Splice {
    file: String,
    line: usize,
    statement: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Tables {
    pub reads: BTreeSet<String>,
    pub writes: BTreeSet<String>,
}

impl Trace {
    pub fn tables(&self) -> Tables {
        let names = |accesses: &[Access]| accesses.iter().map(|access| access.table.clone()).collect();
        Tables { reads: names(&self.reads), writes: names(&self.writes) }
    }

    /// Each as `table.column`.
    pub fn secrets_read(&self) -> Vec<String> {
        let columns =
            self.reads.iter().map(|it| it.secret_columns.iter().map(move |name| format!("{}.{name}", it.table)));
        columns.flatten().collect()
    }

    /// The tables of the statements that stand in these lines, or that a call in them leads to.
    pub fn tables_from(&self, file: &str, lines: &RangeInclusive<usize>) -> Tables {
        let is_inside = |other: &str, line: usize| other == file && lines.contains(&line);
        // SQL in code is named after its function, which may hold several statements.
        let statement_of = |splice: &Splice| {
            let named = self.calls.iter().filter(|call| call.kind == "statement" && call.symbol == splice.statement);
            named
                .min_by_key(|call| (call.target_file != splice.file, call.target_line.abs_diff(splice.line)))
                .map(|call| (&call.target_file, call.target_line))
        };
        let spliced =
            Vec::from_iter(self.splices.iter().filter(|it| is_inside(&it.file, it.line)).filter_map(statement_of));
        let (mut tables, mut entered_at) = (Tables::default(), None);
        for call in &self.calls {
            let starts_here = is_inside(&call.file, call.line)
                || is_inside(&call.target_file, call.target_line)
                || spliced.contains(&(&call.target_file, call.target_line));
            entered_at = entered_at.filter(|depth| *depth < call.depth).or(starts_here.then_some(call.depth));
            if entered_at.is_some() {
                tables.reads.extend(call.reads.iter().cloned());
                tables.writes.extend(call.writes.iter().cloned());
            }
        }
        tables
    }
}

impl Tables {
    pub fn is_empty(&self) -> bool {
        self.reads.is_empty() && self.writes.is_empty()
    }

    /// "reads a, b" and "writes c", with at most `most` names of each.
    pub fn phrases(&self, most: usize) -> Vec<String> {
        let kinds =
            [("reads", &self.reads), ("writes", &self.writes)].into_iter().filter(|(_, names)| !names.is_empty());
        Vec::from_iter(kinds.map(|(verb, names)| format!("{verb} {}", first_few(&Vec::from_iter(names), most))))
    }
}

impl FromIterator<Self> for Tables {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.reads.extend(part.reads);
            all.writes.extend(part.writes);
        }
        all
    }
}
