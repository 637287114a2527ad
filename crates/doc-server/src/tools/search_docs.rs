//! `search_docs`: the sections and operations that are most about some words.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::files::{Kind, below};
use throughline_core::text::printable;
use throughline_core::tool::{Call, Listing, NoSummary, Page, Tool};
use throughline_core::wording::count;
use throughline_core::{Note, digest};
use throughline_openapi::Operation;

use crate::api::Api;
use crate::docs::search::{self, Passage, Query};
use crate::docs::{Shelf, is_markdown};

/// Past the first few, a hit with less than this share of the best score is left out.
const WEAK_SHARE: f32 = 0.3;
const ALWAYS_KEPT: usize = 10;

pub struct SearchDocs(pub Arc<Api>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// A few keywords in the documents' language, such as "refresh token" or "取消订单". Not a regular expression.
    query: String,
    /// Only in this folder or file, such as docs/api.
    path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Hit {
    file: String,
    /// As get_doc takes it; empty before a document's first heading. For an operation, its method and path.
    heading: String,
    /// The line that matches best, or an operation's first.
    line: usize,
    excerpt: String,
    kind: HitKind,
}

#[derive(PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum HitKind {
    Section,
    Operation,
}

pub struct Hits {
    query: Query,
    passages: Vec<Passage>,
    /// Such as "3 documents and 12 operations".
    searched: String,
}

impl Tool for SearchDocs {
    const NAME: &str = "search_docs";
    const DESCRIPTION: &str = "Search the project's Markdown documents and API specs by keywords, in English or Chinese. Returns the \
        sections and operations that match, best first, each with its file, line, heading and an excerpt. Read a section with get_doc, \
        and an operation with describe_endpoint. For exact text or source code, use code-server's search_code.";
    const NARROW: &str = "add keywords or a `path`";

    type Args = Args;
    type Output = Hits;

    fn run(&self, args: Args, call: &Call) -> Result<Hits> {
        let mut query =
            Query::new(&args.query).context("`query` has no word in it. Give keywords, such as \"refresh token\"")?;
        let root = self.0.root()?;
        let start = root.locate(args.path.as_deref().unwrap_or_default(), &call.cancel)?;
        let Shelf { pages, gaps, left_out } = self.0.docs.shelf(&root, &start.path, &call.cancel)?;
        call.notes(gaps);
        let operations = self.operations(&start.path, call)?;
        ensure!(
            start.kind == Kind::Directory || is_markdown(&start.path) || !operations.is_empty(),
            "`{}` is no Markdown document and has no API operations. code-server's search_code searches any file",
            start.path
        );
        let mut ranked = search::rank(&mut query, &pages, &operations, &call.cancel)?;
        let least = ranked.first().map_or(0.0, |(_, best)| best * WEAK_SHARE);
        let kept = ranked.partition_point(|(_, score)| *score >= least).max(ALWAYS_KEPT);
        if ranked.len() > kept {
            let weak = count(ranked.len() - kept, "much weaker hit");
            call.note(Note::new("weak_hits", format!("{weak} left out; fewer keywords or a `path` would show them")));
            ranked.truncate(kept);
        }
        if ranked.is_empty() {
            call.notes(left_out);
        }
        let searched = format!("{} and {}", count(pages.len(), "document"), count(operations.len(), "API operation"));
        Ok(Hits { query, passages: ranked.into_iter().map(|(passage, _)| passage).collect(), searched })
    }
}

impl SearchDocs {
    /// Those under `start`. A spec that cannot be read does not end a search of the documents.
    fn operations(&self, start: &str, call: &Call) -> Result<Vec<Operation>> {
        let mut reader = self.0.reader(&call.cancel);
        let outcome = self.0.operations(&mut reader);
        call.cancel.check()?;
        let is_inside = |file: &str| below(file, start).is_some();
        call.notes(
            reader
                .notes()
                .into_iter()
                .filter(|note| note.code == "unreadable" && note.file.as_deref().is_some_and(is_inside)),
        );
        let mut operations = outcome.unwrap_or_else(|error| {
            call.note(Note::new("unreadable", format!("{error:#}")));
            Vec::new()
        });
        operations.retain(|operation| is_inside(&operation.file) || operation.spec == start);
        // A spec is often kept as both JSON and YAML.
        let mut seen = std::collections::HashSet::new();
        operations
            .retain(|Operation { api, method, path, summary, .. }| seen.insert(digest(&(api, method, path, summary))));
        Ok(operations)
    }
}

impl Listing for Hits {
    type Item = Hit;
    type Summary = NoSummary;

    fn total(&self) -> usize {
        self.passages.len()
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<Hit>> {
        let hit = |passage: &Passage| {
            let (line, excerpt) = passage.excerpt(&self.query);
            let kind = if matches!(passage, Passage::Section(..)) { HitKind::Section } else { HitKind::Operation };
            Hit { file: passage.file().into(), heading: passage.heading().into(), line, excerpt, kind }
        };
        Ok(self.passages[range].iter().map(hit).collect())
    }

    fn version(&self) -> u64 {
        digest(
            &self
                .passages
                .iter()
                .map(|passage| (passage.file(), passage.heading(), passage.source()))
                .collect::<Vec<_>>(),
        )
    }

    fn text(&self, page: &Page<Hit>) -> String {
        let mut out = match self.passages.len() {
            0 => format!("No match in {}. Try other words, in the documents' language.\n", self.searched),
            total if page.is_first => format!("{} in {}, best first.\n", count(total, "hit"), self.searched),
            _ => String::new(),
        };
        for Hit { file, heading, line, excerpt, kind } in page.items {
            let mark = if *kind == HitKind::Section && !heading.is_empty() { "# " } else { "" };
            let _ = writeln!(out, "{}", format!("{}:{line} {mark}{heading}\n  {excerpt}", printable(file)).trim_end());
        }
        out
    }
}
