//! `get_api_endpoints`: which endpoints exist, and which need a login.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use throughline_core::text::one_line;
use throughline_core::tool::{Call, Listing, NoSummary, Page, Tool};
use throughline_core::wording::count;
use throughline_core::{Note, digest};
use throughline_openapi::Auth;

use crate::api::{Api, Endpoint};
use crate::route::RouteFilter;

pub struct GetApiEndpoints(pub Arc<Api>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// Where to read endpoints from. Default: all. Only docs (spec files) give any; routes in code are not read.
    source: Option<Source>,
    /// A path's start or a glob, such as /orders or /admin/*/export.
    route: Option<String>,
    /// An HTTP method, such as POST.
    method: Option<String>,
    /// Only endpoints whose login is this; none gives the open ones.
    auth: Option<Auth>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Source {
    All,
    Code,
    Docs,
}

pub struct Endpoints {
    chosen: Vec<Endpoint>,
    before_filters: usize,
}

impl Tool for GetApiEndpoints {
    const NAME: &str = "get_api_endpoints";
    const DESCRIPTION: &str = "List the HTTP endpoints that the project's Swagger and OpenAPI files declare. Returns a line each: method, \
        path, whether it needs a login and which, and its summary. For one endpoint's parameters, body and responses, use \
        describe_endpoint.";
    const NARROW: &str = "narrow it with `route`, `method` or `auth`";

    type Args = Args;
    type Output = Endpoints;

    fn run(&self, args: Args, call: &Call) -> Result<Endpoints> {
        let route = args.route.as_deref().map(RouteFilter::new).transpose()?;
        let mut reader = self.0.reader(&call.cancel);
        let all = if args.source == Some(Source::Code) { Vec::new() } else { self.0.endpoints(&mut reader)? };
        call.notes(reader.notes());
        if args.source != Some(Source::Docs) {
            call.note(Note::new(
                "code_not_read",
                "routes in source code are not read, so an endpoint that no spec declares is missing here",
            ));
        }
        let is_chosen = |endpoint: &Endpoint| {
            route.as_ref().is_none_or(|route| endpoint.paths().any(|path| route.matches(&path)))
                && args.method.as_ref().is_none_or(|method| {
                    endpoint.method == "ANY" || endpoint.method.eq_ignore_ascii_case(method.trim())
                })
        };
        let before_filters = all.len();
        let mut chosen: Vec<_> = all.into_iter().map(|(endpoint, _)| endpoint).filter(is_chosen).collect();
        let unknown = chosen.iter().filter(|endpoint| endpoint.auth == Auth::Unknown).count();
        if unknown > 0 && args.auth == Some(Auth::None) {
            call.note(Note::new(
                "auth_unknown",
                format!("{} may be open too; auth=unknown lists them", count(unknown, "endpoint")),
            ));
        }
        chosen.retain(|endpoint| args.auth.is_none_or(|auth| endpoint.auth == auth));
        Ok(Endpoints { chosen, before_filters })
    }
}

impl Listing for Endpoints {
    type Item = Endpoint;
    type Summary = NoSummary;

    fn total(&self) -> usize {
        self.chosen.len()
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<Endpoint>> {
        Ok(self.chosen[range].to_vec())
    }

    fn version(&self) -> u64 {
        digest(&self.chosen)
    }

    fn text(&self, page: &Page<Endpoint>) -> String {
        let mut out = String::new();
        let with = |auth| self.chosen.iter().filter(|endpoint| endpoint.auth == auth).count();
        let _ = match (self.chosen.len(), self.before_filters) {
            _ if !page.is_first => Ok(()),
            (0, 0) => writeln!(out, "No endpoints."),
            (0, all) => writeln!(out, "None of the {} matches.", count(all, "endpoint")),
            (chosen, _) => {
                let kinds =
                    [(Auth::Required, "with a login"), (Auth::None, "open"), (Auth::Unknown, "with no word on logins")];
                let counts: Vec<_> = kinds
                    .iter()
                    .filter(|(auth, _)| with(*auth) > 0)
                    .map(|(auth, label)| format!("{} {label}", with(*auth)))
                    .collect();
                writeln!(out, "{}: {}.", count(chosen, "endpoint"), counts.join(", "))
            }
        };
        for group in page.items.chunk_by(|a, b| a.spec == b.spec && a.base_path == b.base_path) {
            let Endpoint { spec, app, base_path, .. } = &group[0];
            let app = app.as_ref().map(|app| format!(" ({app})")).unwrap_or_default();
            let base = base_path.as_ref().map(|base| format!(", under {base}")).unwrap_or_default();
            let _ = writeln!(out, "\n{}", one_line(&format!("{spec}{app}{base}")));
            for endpoint in group {
                let (mark, summary) = (
                    if endpoint.deprecated { "(deprecated)" } else { "" },
                    endpoint.summary.as_deref().unwrap_or_default(),
                );
                let _ = writeln!(
                    out,
                    "{}",
                    one_line(&format!(
                        "{} {} [{}] {mark} {summary}",
                        endpoint.method,
                        endpoint.path,
                        endpoint.login_text(false)
                    ))
                );
            }
        }
        out
    }
}
