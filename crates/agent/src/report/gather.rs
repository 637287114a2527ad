//! Asking the three servers for each part of a report. A part that fails is a gap, unless it is the analysis itself.

use anyhow::{Context, Result};
use futures_util::future::try_join;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use throughline_core::text::listed;
use throughline_core::wording::count;

use super::data::{Commit, Endpoint, Finding, Gap, Lint, Part, Report};
use super::links::Links;
use super::{Scope, findings};
use crate::console::Console;
use crate::servers::{Note, Servers};
use crate::survey::Survey;
use crate::traces::Trace;

/// The analysis's notes which mean that some of the project's own code was not analysed.
const HIDING_CODE: &str = "syntax_errors too_large unreadable sparse patterns_skipped flow_unfinished flow_failed no_data_flow \
    unread_language unsupported_framework setup_unfinished more_notes";

pub struct Gatherer<'a> {
    pub servers: &'a Servers,
    scope: &'a Scope,
    gaps: Vec<Gap>,
}

impl Scope {
    pub(super) fn analysis_arguments(&self) -> Value {
        let min_severity = self.fail_on.unwrap_or(self.min_severity).min(self.min_severity);
        json!({"base_revision": self.since, "min_severity": min_severity, "min_confidence": self.min_confidence})
    }
}

pub(super) async fn report(project: String, scope: &Scope, servers: &Servers, console: &Console) -> Result<Report> {
    let analysis = servers.list::<Finding>("run_static_analysis", scope.analysis_arguments());
    let analysis = async { analysis.await.context("the analysis failed") };
    // doc-server parses the code too, and does so meanwhile.
    let (mut analysis, survey) = console.during("Analysing the code", try_join(analysis, Survey::of(servers))).await?;
    let mut gatherer = Gatherer { servers, scope, gaps: Vec::new() };
    analysis.notes.into_iter().for_each(|note| gatherer.note(Part::Code, note));
    if survey.languages.is_empty() {
        gatherer.gap(Part::Code, "no_source", "no file is in a language that is parsed".into(), true);
    }

    let mut endpoints =
        gatherer.list::<Endpoint>(Part::Endpoints, "get_api_endpoints", json!({"source": "code"})).await;
    let traces = match &endpoints {
        Some(endpoints) if endpoints.is_empty() => Vec::new(),
        _ => console.during("Tracing endpoints to their tables", gatherer.traces()).await,
    };
    let (mut findings, links) = (analysis.items, Links::new(&traces));
    console.during("Reading the history", findings::complete(&mut findings, &links, &mut gatherer)).await;
    endpoints.iter_mut().for_each(|endpoints| links.complete(endpoints, &findings));
    let drift = console
        .during("Comparing the docs with the code", gatherer.list(Part::Docs, "check_api_docs", json!({})))
        .await;
    let drift = drift.filter(|_| !gatherer.gaps.iter().any(|gap| listed(&gap.note.code, "no_docs no_routes")));
    let schema_lint = console.during("Checking the schema", gatherer.schema_lint(&survey)).await;

    let Gatherer { servers, mut gaps, .. } = gatherer;
    gaps.sort_by_key(|gap| !gap.incomplete);
    let newest = servers.json::<Value>("get_git_log", json!({"limit": 1})).await;
    Ok(Report {
        version: env!("CARGO_PKG_VERSION"),
        project,
        commit: newest.ok().and_then(|mut log| serde_json::from_value::<Commit>(log["items"].get_mut(0)?.take()).ok()),
        base: analysis.summary["base"].as_str().map(str::to_owned),
        fail_on: scope.fail_on,
        complete: gaps.iter().all(|gap| !gap.incomplete),
        survey,
        findings,
        unlisted: serde_json::from_value(analysis.summary["unlisted"].take())?,
        new_suppressions: serde_json::from_value::<Option<_>>(analysis.summary["new_suppressions"].take())?
            .unwrap_or_default(),
        endpoints,
        drift,
        schema_lint,
        not_covered: gaps,
    })
}

impl Gatherer<'_> {
    async fn list<T: DeserializeOwned>(&mut self, part: Part, tool: &str, arguments: Value) -> Option<Vec<T>> {
        let list = self.servers.list(tool, arguments).await;
        let list = list.inspect_err(|error| self.gap(part, Gap::FAILED, format!("{error:#}"), true)).ok()?;
        list.notes.into_iter().for_each(|note| self.note(part, note));
        Some(list.items)
    }

    async fn traces(&mut self) -> Vec<Trace> {
        let traces: Vec<Trace> =
            self.list(Part::Tables, "trace_endpoint", json!({"route": "/"})).await.unwrap_or_default();
        let partial = traces.iter().filter(|trace| trace.total_unresolved > 0).count();
        if partial > 0 {
            let message = format!(
                "some calls could not be followed in {}, which may touch more tables",
                count(partial, "endpoint")
            );
            self.gap(Part::Tables, "unresolved", message, false);
        }
        traces
    }

    async fn schema_lint(&mut self, survey: &Survey) -> Option<Vec<Lint>> {
        if survey.schema.is_none() && survey.schema_failure.is_none() {
            self.gap(
                Part::Schema,
                "no_schema",
                "no DDL or migrations were found; --database or --ddl names a schema".into(),
                false,
            );
            return None;
        }
        let mut lints: Vec<Lint> = self.list(Part::Schema, "lint_db_schema", json!({})).await?;
        for lint in &mut lints {
            (lint.file, lint.line) =
                survey.schema.as_ref().and_then(|schema| schema.places.get(&lint.table).cloned()).unzip();
        }
        Some(lints)
    }

    pub fn gap(&mut self, part: Part, code: &str, message: String, hides_code: bool) {
        self.add(part, Note { code: code.into(), message, file: None }, hides_code);
    }

    pub fn note(&mut self, part: Part, note: Note) {
        let hides_code = part == Part::Code && listed(&note.code, HIDING_CODE);
        self.add(part, note, hides_code);
    }

    /// Several servers leave out the same files, which is said once.
    fn add(&mut self, part: Part, note: Note, hides_code: bool) {
        if self.gaps.iter().all(|gap| gap.note != note) {
            let incomplete = hides_code && !self.scope.allow_gap.contains(&note.code);
            self.gaps.push(Gap { part, note, incomplete });
        }
    }
}
