//! A group as a reply shows it: its trace folded, its frames placed in the project, and its request's endpoint.

use std::fmt::Write;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::text::{LINE_LIMIT, clip, printable};
use throughline_core::tool::Call;
use throughline_openapi::Auth;
use throughline_routes::{Routes, lookup};
use throughline_rules::Reach;

use super::entry;
use super::folding::{self, Folded, OwnFrame};
use super::places::{Place, Places};
use super::requests::Request;
use super::stamps::Time;
use super::{Group, Level, LogFile};
use crate::audit::Auditor;
use crate::search::Query;

const MOST_ENDPOINTS: usize = 5;

#[derive(Serialize, JsonSchema)]
pub struct Item {
    /// The latest entry's message, then the exceptions and causes below it. With `full`, all of the entry.
    message: String,
    /// UNKNOWN where the entry states none.
    level: Level,
    count: usize,
    /// Given, as false, where there may be more than `count`.
    #[serde(skip_serializing_if = "Option::is_none")]
    count_exact: Option<bool>,
    /// Such as 2024-05-17T09:30:00.120+08:00, less what the log does not tell; null with no time at all.
    first: Option<String>,
    last: Option<String>,
    /// The frames that lie in the project, in the log's order.
    frames: Vec<OwnFrame>,
    /// What serves the request that the entry speaks of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    endpoints: Vec<Served>,
    #[serde(skip_serializing_if = "String::is_empty")]
    logger: String,
    /// A structured entry's other fields, as key=value.
    #[serde(skip_serializing_if = "String::is_empty")]
    fields: String,
    /// The text around the match, where the rest does not show it.
    #[serde(skip_serializing_if = "Option::is_none")]
    matched: Option<String>,
    /// The file that holds the latest entry.
    log: String,
    log_line: usize,
    #[serde(skip)]
    pub text: String,
}

#[derive(Serialize, JsonSchema)]
struct Served {
    #[serde(flatten)]
    endpoint: Reach,
    #[serde(skip_serializing_if = "Option::is_none")]
    handler: Option<Handler>,
    /// The start of the logged path, where only the rest of it fits: a proxy is taken to remove it.
    #[serde(skip_serializing_if = "Option::is_none")]
    assumed_prefix: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Handler {
    name: String,
    file: String,
    line: usize,
}

/// It reads the project only once an entry has a frame or a request.
pub struct Reporter {
    auditor: Arc<Auditor>,
    is_full: bool,
    /// None where the project cannot be read, which the logs do not depend on.
    places: OnceLock<Option<Places>>,
    routes: OnceLock<Option<Arc<Routes>>>,
}

impl Reporter {
    pub fn new(auditor: Arc<Auditor>, is_full: bool) -> Self {
        Self { auditor, is_full, places: OnceLock::new(), routes: OnceLock::new() }
    }

    pub fn item(&self, group: &Group, log: &LogFile, query: Option<&Query>, call: &Call) -> Result<Item> {
        let (entry, project) = (&group.latest, &self.auditor.project);
        let Folded { mut said, mut rows, frames } = folding::fold(entry, |frame, source| {
            let places = self.places.get_or_init(|| Places::new(project.root().ok()?, &call.cancel).ok());
            places.as_ref().map_or(Place::Unknown, |it| it.find(frame, source, &project.symbol_maps, &call.cancel))
        });
        let endpoints = entry.request().map(|request| self.served(&request, call)).unwrap_or_default();
        call.cancel.check()?;

        let mut fields = entry.fields.clone();
        if self.is_full {
            said = [entry.head.as_str(), &entry.body]
                .concat()
                .lines()
                .map(|line| clip(line, 5 * LINE_LIMIT).into())
                .collect();
            rows = said.clone();
        } else {
            fields = clip(&fields, LINE_LIMIT / 2).into();
        }
        let is_shown =
            |query: &Query| rows.iter().chain([&fields, &entry.logger]).any(|row| entry::find(query, row).is_some());
        let matched = entry.hit.clone().filter(|_| !query.is_some_and(is_shown));
        rows.extend((!fields.is_empty()).then(|| fields.clone()));
        rows.extend(matched.iter().map(|text| format!("matched: {text}")));
        rows.extend(endpoints.iter().map(Served::row));
        let mut text = heading(group, log);
        rows.iter().for_each(|row| text.extend(["  ", row, "\n"]));
        Ok(Item {
            message: said.join("\n"),
            level: entry.level,
            count: group.count,
            count_exact: (!group.is_count_exact).then_some(false),
            first: group.first.map(|time| time.to_string()),
            last: entry.time.map(|time| time.to_string()),
            frames,
            endpoints,
            logger: entry.logger.clone(),
            fields,
            matched,
            log: log.name.clone(),
            log_line: entry.line,
            text,
        })
    }

    fn served(&self, request: &Request, call: &Call) -> Vec<Served> {
        let Some(routes) = self.routes.get_or_init(|| self.auditor.routes(call).ok()) else { return Vec::new() };
        let (all, path) = (&routes.endpoints, request.path());
        let serving = |path: &str| {
            let mut found = lookup::serving(all, request.method, path);
            // With no method, each method has a best fit, and only the closest of those is meant.
            let parameters = |at: &usize| all[*at].path.matches('{').count();
            let fewest = found.iter().map(parameters).min();
            found.retain(|at| Some(parameters(at)) == fewest);
            found
        };
        let (mut found, mut prefix) = (serving(path), None);
        // A proxy in front often takes off /api or /prod-api.
        if let Some((first, rest)) = path.get(1..).and_then(|path| path.split_once('/'))
            && found.is_empty()
            && first.ends_with("api")
            && request.status != Some(404)
        {
            found = serving(&format!("/{rest}"));
            found.retain(|at| !all[*at].path.starts_with("/{"));
            prefix = Some(format!("/{first}"));
        }
        let served = |at: usize| Served {
            endpoint: Reach::at(all, at),
            handler: all[at].handler.as_ref().map(|it| Handler {
                name: it.name.clone(),
                file: it.file.clone(),
                line: it.line,
            }),
            assumed_prefix: prefix.clone(),
        };
        found.iter().take(MOST_ENDPOINTS).copied().map(served).collect()
    }
}

impl Served {
    fn row(&self) -> String {
        let Reach { method, path, auth, .. } = &self.endpoint;
        let mut row =
            format!("endpoint: {method} {}{}", printable(path), if *auth == Auth::None { " [open]" } else { "" });
        if let Some(Handler { name, file, line }) = &self.handler {
            let _ = write!(row, " {} {}:{line}", printable(name), printable(file));
        }
        if let Some(prefix) = &self.assumed_prefix {
            let _ = write!(row, " (if a proxy removes {prefix})");
        }
        row
    }
}

fn heading(group: &Group, log: &LogFile) -> String {
    let entry = &group.latest;
    let mut heading = entry.level.name().to_owned();
    if group.count > 1 || !group.is_count_exact {
        let (more, alike) = (if group.is_count_exact { "" } else { "+" }, if group.varies { " alike" } else { "" });
        let _ = write!(heading, " ×{}{more}{alike}", group.count);
    }
    if let Some((first, last)) = group.first.zip(entry.time) {
        let _ = write!(heading, " {}{}", if first.is_borrowed { "after " } else { "" }, span(first, last));
    }
    let gap = if entry.logger.is_empty() { "" } else { " " };
    format!("{heading}{gap}{} ({}:{})\n", entry.logger, printable(&log.name), entry.line)
}

/// On the log's own clock, as `since` and `until` take it.
pub fn span(first: Time, last: Time) -> String {
    let (start, end) = (first.day(" ") + &first.time_of_day(), last.day(" ") + &last.time_of_day());
    match () {
        _ if start == end => start,
        _ if first.day("") == last.day("") => format!("{start} to {}", last.time_of_day()),
        _ if last.day("").is_empty() => format!("{start} to {end} on a day not told"),
        _ => format!("{start} to {end}"),
    }
}
