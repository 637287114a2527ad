//! `check_api_docs`: where the documents and the code disagree.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use throughline_core::digest;
use throughline_core::text::one_line;
use throughline_core::tool::{Call, Listing, NoSummary, Page, Tool};
use throughline_core::wording::count;
use throughline_routes::lookup::RouteFilter;

use crate::api::Api;
use crate::api::drift::{self, Drift, Kind};

pub struct CheckApiDocs(pub Arc<Api>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// Only paths with this start or glob, such as /orders.
    route: Option<String>,
}

pub struct Drifts {
    found: Vec<Drift>,
    matched: usize,
    served: usize,
}

const KINDS: [(Kind, &str); 4] = [
    (Kind::AuthMismatch, "auth_mismatch"),
    (Kind::NearMiss, "near_miss"),
    (Kind::Unimplemented, "unimplemented"),
    (Kind::Undocumented, "undocumented"),
];

impl Tool for CheckApiDocs {
    const NAME: &str = "check_api_docs";
    const DESCRIPTION: &str = "Compare the routes in the code with the specs, @swagger comments and Markdown. Returns logins on which they \
        disagree, near misses (a doubt: perhaps one endpoint under another prefix, method or spelling), documented endpoints that no \
        route serves, and routes in no document. To list the endpoints themselves, use get_api_endpoints.";
    const NARROW: &str = "narrow it with `route`";

    type Args = Args;
    type Output = Drifts;

    fn run(&self, args: Args, call: &Call) -> Result<Drifts> {
        let route = args.route.as_deref().map(RouteFilter::new).transpose()?;
        let survey = self.0.survey(&mut self.0.reader(&call.cancel), call, true, true)?;
        let mut comparison = drift::compare(&survey, &call.cancel)?;
        comparison.drifts.retain(|drift| route.as_ref().is_none_or(|route| route.matches(&drift.path)));
        call.notes(
            comparison.notes.into_iter().chain(survey.notes.iter().filter(|note| note.code != "no_spec").cloned()),
        );
        Ok(Drifts { found: comparison.drifts, matched: comparison.matched, served: survey.served.len() })
    }
}

impl Listing for Drifts {
    type Item = Drift;
    type Summary = NoSummary;

    fn total(&self) -> usize {
        self.found.len()
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<Drift>> {
        Ok(self.found[range].to_vec())
    }

    fn version(&self) -> u64 {
        digest(&self.found)
    }

    fn text(&self, page: &Page<Drift>) -> String {
        let mut out = String::new();
        let _ = match self.matched {
            _ if !page.is_first => Ok(()),
            0 if self.found.is_empty() => writeln!(out, "Nothing was compared."),
            matched => writeln!(
                out,
                "{matched} of the code's {} documented; {}.",
                count(self.served, "endpoint"),
                count(self.found.len(), "disagreement")
            ),
        };
        for group in page.items.chunk_by(|a, b| a.kind == b.kind) {
            let label = KINDS.iter().find(|(kind, _)| *kind == group[0].kind).map_or("", |(_, label)| label);
            let _ =
                writeln!(out, "\n{label} ({})", self.found.iter().filter(|drift| drift.kind == group[0].kind).count());
            for Drift { method, path, file, line, message, .. } in group {
                let _ = writeln!(out, "{}", one_line(&format!("{method} {path} ({file}:{line}): {message}")));
            }
        }
        out
    }
}
