//! `search_logs`: what the application's logs say, with repeats grouped.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::tool::{Call, Listing, Page, Tool};
use throughline_core::wording::count;
use throughline_core::{Note, digest};

use crate::audit::Auditor;
use crate::logs::{Filter, Item, Level, LogFile, Reporter, Scan, Window, span};
use crate::search::{Query, QueryOptions};

pub struct SearchLogs(pub Arc<Auditor>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// Text anywhere in an entry or its stack trace, such as timeout.
    pattern: Option<String>,
    /// Read `pattern` as a regular expression.
    regex: Option<bool>,
    /// The lowest level: debug, info, warn, error or fatal.
    level: Option<String>,
    /// Such as 2024-05-17 09:30 or 2 hours ago.
    since: Option<String>,
    /// In the same forms; inclusive.
    until: Option<String>,
    /// One log file or folder. Default: all.
    path: Option<String>,
    /// Show entries whole, with library frames.
    full: Option<bool>,
}

impl Tool for SearchLogs {
    const NAME: &str = "search_logs";
    const DESCRIPTION: &str = "Search the application's logs. Returns entries with repeats grouped, most severe and frequent \
        first: count, first and last time, stack frames as project files, and a request's endpoint.";
    const NARROW: &str = "narrow it with `pattern`, `level` or `since`";

    type Args = Args;
    type Output = Found;

    fn run(&self, args: Args, call: &Call) -> Result<Found> {
        let options = QueryOptions { regex: args.regex.unwrap_or(false), case_sensitive: None, whole_word: false };
        let level = args.level.as_deref().map_or(Some(Level::Trace), |level| Level::named(level.trim()));
        let filter = Filter {
            query: args.pattern.as_deref().map(|pattern| Query::new(pattern, &options)).transpose()?,
            level: level.context("`level` must be trace, debug, info, warn, error or fatal")?,
            window: Window::new(args.since.as_deref(), args.until.as_deref())?,
        };
        let files = self.0.project.logs.files(args.path.as_deref(), call)?;
        let scan = Scan::run(&files, &filter, call)?;
        call.notes(filter.query.as_ref().filter(|_| scan.groups.is_empty()).and_then(Query::literal_note));
        if let Err(error) = self.0.project.root() {
            call.note(Note::new("unreadable", format!("no frame or endpoint can be found, since {error}")));
        }
        let reporter = Reporter::new(self.0.clone(), args.full.unwrap_or(false));
        Ok(Found { files, scan, query: filter.query, reporter })
    }
}

pub struct Found {
    files: Vec<LogFile>,
    scan: Scan,
    query: Option<Query>,
    reporter: Reporter,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Summary {
    /// The number of entries that were read.
    total_entries: usize,
    /// The number that match, by level.
    matching_entries: BTreeMap<&'static str, usize>,
}

impl Found {
    fn overview(&self) -> String {
        let Scan { groups, entries, matches, .. } = &self.scan;
        let mut out =
            format!("{} of {entries} entries match in {}", self.scan.matching(), count(self.files.len(), "log"));
        if let Some((first, last)) = self.scan.span {
            let _ = write!(out, " (covering {})", span(first, last));
        }
        let levels: Vec<_> = matches.iter().rev().map(|(level, count)| format!("{count} {}", level.name())).collect();
        if levels.is_empty() {
            return out + ".\n";
        }
        format!("{out}: {}. {}, each shown by its latest entry.\n", levels.join(", "), count(groups.len(), "group"))
    }
}

impl Listing for Found {
    type Item = Item;
    type Summary = Summary;

    fn total(&self) -> usize {
        self.scan.groups.len()
    }

    fn summary(&self, _: &Call) -> Summary {
        let matching_entries = self.scan.matches.iter().map(|(level, count)| (level.name(), *count)).collect();
        Summary { total_entries: self.scan.entries, matching_entries }
    }

    fn items(&self, range: Range<usize>, call: &Call) -> Result<Vec<Item>> {
        let groups = self.scan.groups[range].iter();
        groups.map(|group| self.reporter.item(group, &self.files[group.file], self.query.as_ref(), call)).collect()
    }

    /// Counts are left out, so that a later process can go on in a growing log while the groups keep their order.
    fn version(&self) -> u64 {
        digest(&self.scan.groups.iter().map(|group| group.latest.key).collect::<Vec<_>>())
    }

    /// Later pages show the logs as the first one found them.
    fn is_current(&self, _: &Call) -> bool {
        self.files.iter().all(LogFile::has_only_grown)
    }

    fn text(&self, page: &Page<Item>) -> String {
        let overview = if page.is_first { self.overview() + "\n" } else { String::new() };
        page.items.iter().fold(overview, |out, item| out + &item.text).trim_end().into()
    }
}
