//! `get_api_endpoints`: which endpoints exist, and which need a login.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use throughline_core::files::file_stem;
use throughline_core::text::one_line;
use throughline_core::tool::{Call, Listing, NoSummary, Page, Tool};
use throughline_core::wording::count;
use throughline_core::{Note, digest};
use throughline_openapi::Auth;
use throughline_routes::lookup::RouteFilter;

use crate::api::{Api, Endpoint};

pub struct GetApiEndpoints(pub Arc<Api>);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// Where to read endpoints from. Default: all. docs are specs, @swagger comments and Markdown.
    source: Option<Source>,
    /// A path's start or a glob, such as /orders or /admin/*/export.
    route: Option<String>,
    /// An HTTP method, such as POST.
    method: Option<String>,
    /// Only endpoints whose login is this; none gives the open ones.
    auth: Option<Auth>,
    /// Where there are several applications: part of one's name, such as admin.
    app: Option<String>,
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
    const DESCRIPTION: &str = "List the HTTP endpoints that the project's code serves (Spring, servlets, Express, NestJS, FastAPI, Flask, \
        Django, Gin) or its documents describe. Returns a line each: method, full path, whether it needs a login and by which guards \
        and roles, its handler and its line. For one endpoint's guards, parameters and body, use describe_endpoint.";
    const NARROW: &str = "narrow it with `route`, `method`, `auth` or `app`";

    type Args = Args;
    type Output = Endpoints;

    fn run(&self, args: Args, call: &Call) -> Result<Endpoints> {
        let route = args.route.as_deref().map(RouteFilter::new).transpose()?;
        let (reads_code, reads_docs) = (args.source != Some(Source::Docs), args.source != Some(Source::Code));
        let survey = self.0.survey(&mut self.0.reader(&call.cancel), call, reads_code, reads_docs)?;
        call.notes(survey.notes.iter().cloned());
        let is_chosen = |endpoint: &Endpoint| {
            route.as_ref().is_none_or(|route| endpoint.paths().any(|path| route.matches(&path)))
                && args.method.as_ref().is_none_or(|method| endpoint.answers(method))
                && args.app.as_ref().is_none_or(|app| endpoint.is_in_app(app))
        };
        let mut chosen = survey.merged(&call.cancel)?;
        let before_filters = chosen.len();
        chosen.retain(is_chosen);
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
        digest(&serde_json::to_string(&self.chosen).unwrap_or_default())
    }

    fn text(&self, page: &Page<Endpoint>) -> String {
        let mut out = String::new();
        let with = |auth| self.chosen.iter().filter(|endpoint| endpoint.auth == auth).count();
        let _ = match (self.chosen.len(), self.before_filters) {
            _ if !page.is_first => Ok(()),
            (0, 0) => writeln!(out, "No endpoints."),
            (0, all) => writeln!(out, "None of the {} matches.", count(all, "endpoint")),
            (chosen, _) => {
                let kinds = [
                    (Auth::Required, "with a login"),
                    (Auth::None, "open"),
                    (
                        Auth::Unknown,
                        if self.chosen.iter().any(|it| it.auth_reason.is_some()) {
                            "unknown"
                        } else {
                            "with no word on logins"
                        },
                    ),
                ];
                let counts: Vec<_> = kinds
                    .iter()
                    .filter(|(auth, _)| with(*auth) > 0)
                    .map(|(auth, label)| format!("{} {label}", with(*auth)))
                    .collect();
                writeln!(out, "{}: {}.", count(chosen, "endpoint"), counts.join(", "))
            }
        };
        let has_code = self.chosen.iter().any(|endpoint| endpoint.route.is_some());
        for group in
            page.items.chunk_by(|a, b| (&a.document, &a.app, &a.base_path) == (&b.document, &b.app, &b.base_path))
        {
            let Endpoint { document, app, base_path, route, .. } = &group[0];
            let app = app
                .as_ref()
                .filter(|app| route.is_none() || !document.starts_with(*app))
                .map(|app| format!(" ({app})"))
                .unwrap_or_default();
            let base = base_path.as_ref().map(|base| format!(", under {base}")).unwrap_or_default();
            let mark = if has_code && route.is_none() { ", not found in the code" } else { "" };
            let _ = writeln!(out, "\n{}", one_line(&format!("{document}{app}{base}{mark}")));
            let mut last_reason = None;
            for endpoint in group {
                let reason = endpoint.auth_reason.as_ref();
                let why = reason
                    .map(|text| if last_reason == reason { ": as above".into() } else { format!(": {text}") })
                    .unwrap_or_default();
                last_reason = reason;
                let _ = writeln!(out, "{}", one_line(&row(endpoint, &why)));
            }
        }
        out
    }
}

fn row(endpoint: &Endpoint, why: &str) -> String {
    // The heading already names the class that a file is called after.
    let own_class = format!("{}.", file_stem(&endpoint.file));
    let handler = endpoint
        .handler
        .as_ref()
        .map_or("", |it| it.name.trim_start_matches(&own_class))
        .trim_start_matches("(anonymous)");
    let place = if endpoint.route.is_some() { format!("{handler} :{}", endpoint.line) } else { String::new() };
    let (mark, summary) =
        (if endpoint.deprecated { "(deprecated)" } else { "" }, endpoint.summary.as_deref().unwrap_or_default());
    format!("{} {} [{}{why}] {place} {mark} {summary}", endpoint.method, endpoint.path, endpoint.login_text(false))
}
