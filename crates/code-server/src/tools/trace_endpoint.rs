//! `trace_endpoint`: from the page, through the guard and the calls, to the SQL and the columns.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use throughline_core::Root;
use throughline_core::text::among;
use throughline_core::tool::{Call, Format, Listing, NoSummary, Page, Tool};
use throughline_core::wording::count;
use throughline_routes::paths::{ANY, METHODS};
use throughline_rules::{Analyser, Analysis};

use crate::audit::{Auditor, Joined};
use crate::layers::{self, Trace};
use crate::symbols::Lines;

pub struct TraceEndpoint(pub Arc<Auditor>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// A path such as /orders/{id}, a URL such as /orders/42, or a prefix such as /orders for a whole module.
    route: String,
    /// Such as GET. With it, a path that is also a prefix means that one endpoint.
    method: Option<String>,
}

pub struct Traces {
    root: Root,
    joined: Joined,
    analyser: Arc<Analyser>,
    analysis: Arc<Analysis>,
    chosen: Vec<usize>,
    is_detailed: bool,
    version: u64,
}

impl Tool for TraceEndpoint {
    const NAME: &str = "trace_endpoint";
    const DESCRIPTION: &str = "What a request does, in one call: its guards, handler, calls, SQL statements, the tables and secret \
        columns it reads and writes, findings, and the front-end pages that call it. A prefix audits a whole module, with a line an \
        endpoint and every value spliced into its SQL. To start from a table, use find_table_usage.";
    const NARROW: &str = "give a longer `route` or a `method`";
    const MORE_FORMATS: &[(Format, &str)] = &[(Format::Mermaid, "a flowchart")];

    type Args = Args;
    type Output = Traces;

    fn run(&self, args: Args, call: &Call) -> Result<Traces> {
        let (route, method) = (args.route.trim(), args.method.as_deref().map(str::trim).filter(|it| !it.is_empty()));
        // Models often write the two as one.
        let (method, route) = match route.split_once(' ') {
            Some((verb, rest)) if among(verb, METHODS) => (method.or(Some(verb)), rest.trim()),
            _ => (method, route),
        };
        ensure!(!route.is_empty(), "`route` is empty. Give a path such as /orders/42, or / for every endpoint");
        ensure!(
            method.is_none_or(|it| among(it, METHODS) || among(it, ANY)),
            "`method` is an HTTP method, such as GET or POST"
        );
        let audit = self.0.begin(call)?;
        // A route that fits nothing is refused before the analysis is paid for.
        let (chosen, is_detailed) = layers::choose(&self.0.routes(call)?.endpoints, method, route)?;
        let analysis = audit.quietly()?.analysis;
        let (joined, version) = (audit.joined()?, audit.work_tree_version()?);
        ensure!(
            chosen.iter().all(|at| *at < joined.routes.endpoints.len()),
            "the routes changed during the call. Call again"
        );
        call.notes(joined.traces.front_end.notes.iter().filter(|_| is_detailed).cloned());
        Ok(Traces {
            analyser: audit.analyser.clone(),
            root: audit.root,
            joined,
            analysis,
            chosen,
            is_detailed,
            version,
        })
    }
}

impl Listing for Traces {
    type Item = Trace;
    type Summary = NoSummary;

    fn total(&self) -> usize {
        self.chosen.len()
    }

    fn items(&self, range: Range<usize>, call: &Call) -> Result<Vec<Trace>> {
        let (mut lines, findings) = (Lines::new(&self.root), layers::findings_by_endpoint(&self.analysis));
        let traces = self.chosen[range].iter().map(|at| {
            call.cancel.check()?;
            let endpoint = &self.joined.routes.endpoints[*at];
            let reaching = findings.get(&(&*endpoint.method, &*endpoint.path)).map_or(&[][..], Vec::as_slice);
            Ok(Trace::of(&self.joined, *at, reaching, &mut lines))
        });
        traces.collect()
    }

    fn version(&self) -> u64 {
        throughline_core::digest(&(&self.chosen, self.version))
    }

    fn text(&self, page: &Page<Trace>) -> String {
        let rules = self.analyser.rules().rules();
        if page.format == Format::Mermaid {
            return layers::diagram(page.items, self.is_detailed);
        }
        if self.is_detailed {
            return layers::detailed(page.items, rules);
        }
        let total = format!(
            "{}. For one's calls, columns and pages, give its `route` and `method`.\n",
            count(self.total(), "endpoint")
        );
        format!("{}{}", if page.is_first { &total } else { "" }, layers::overview(page.items, rules))
    }
}
