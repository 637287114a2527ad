//! One endpoint, from its pages down to its columns.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::text::clip;
use throughline_openapi::Auth;
use throughline_persistence::{Mode, Place, Statement};
use throughline_routes::{Effect, Endpoint};
use throughline_rules::{Analysis, Finding, Level, Reach};
use throughline_traces::{Row, Target, Tie};

use super::access::{Access, names};
use super::requests::{Request, requests_to};
use crate::audit::Joined;
use crate::findings::Shown;
use crate::symbols::{Lines, unless_masked};

const CALL_LIMIT: usize = 80;
const GAP_LIMIT: usize = 10;
const TEXT_LIMIT: usize = 120;

#[derive(Serialize, JsonSchema)]
pub struct Trace {
    pub method: String,
    pub path: String,
    /// Set where the project has several applications.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
    /// Null where it is a library's, or was not found.
    pub handler: Option<Named>,
    pub auth: Auth,
    /// Why `auth` is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auth_doubt: Option<String>,
    pub guards: Vec<Guard>,
    /// A tree in reading order, without accessors, logging and plumbing. It holds the first 80.
    pub calls: Vec<Step>,
    pub total_calls: usize,
    pub reads: Vec<Access>,
    pub writes: Vec<Access>,
    /// What only aspects and the middleware of a whole router read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reads_around: Vec<Access>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writes_around: Vec<Access>,
    /// The values that are written into its statements' text, and not bound.
    pub splices: Vec<Splice>,
    /// Those of medium or high confidence.
    pub findings: Vec<Shown>,
    /// The front end's calls of it.
    pub requests: Vec<Request>,
    /// The first 10 calls that could not be followed.
    pub unresolved: Vec<Unresolved>,
    pub total_unresolved: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Named {
    pub name: String,
    pub file: String,
    pub line: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Guard {
    #[serde(flatten)]
    pub at: Named,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<String>,
    /// True where it lets an anonymous request in by design.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub admits: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Step {
    /// Where the call is made.
    pub file: String,
    pub line: u32,
    /// The function or the statement that it runs.
    pub symbol: String,
    /// The line.
    pub text: String,
    /// 0 for the handler and its middleware.
    pub depth: usize,
    /// call, statement, callback (a library runs it), around (an aspect or a middleware) or by_name (a guess).
    pub kind: &'static str,
    /// Where that function or statement is written.
    pub target_file: String,
    pub target_line: u32,
    /// A statement's tables.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reads: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Splice {
    pub file: String,
    pub line: u32,
    /// Such as ${sort}.
    pub name: String,
    pub statement: String,
    /// True where request data was found to reach it.
    pub has_finding: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Unresolved {
    pub file: String,
    pub line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    pub text: String,
    pub reason: &'static str,
}

/// The findings that are sure enough to show, by the method and path of each endpoint that reaches them.
pub fn findings_by_endpoint(analysis: &Analysis) -> BTreeMap<(&str, &str), Vec<(&Reach, &Finding)>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for finding in analysis.findings.iter().filter(|it| it.confidence > Level::Low) {
        finding.endpoints.iter().for_each(|it| found.entry((&*it.method, &*it.path)).or_default().push((it, finding)));
    }
    found
}

impl Trace {
    /// `reaching` are the findings of all endpoints that have its method and path.
    pub fn of(joined: &Joined, at: usize, reaching: &[(&Reach, &Finding)], lines: &mut Lines) -> Self {
        let (Joined { program, traces, .. }, endpoint) = (joined, &joined.routes.endpoints[at]);
        let Reach { method, path, app, auth } = Reach::at(&joined.routes.endpoints, at);
        let findings = Vec::from_iter(reaching.iter().filter(|(it, _)| it.app == app).map(|(_, finding)| *finding));
        let rows = traces.outline(
            program,
            at,
            &endpoint.file,
            &Vec::from_iter(findings.iter().map(|it| Place::new(&it.file, it.line))),
        );
        let statements = |follows: fn(Tie) -> bool| {
            Vec::from_iter(
                traces.reached(&traces.entries[at], follows).statements.iter().map(|it| &traces.statements[*it]),
            )
        };
        let (own, all) = (statements(|tie| tie != Tie::Around), statements(|_| true));
        let [(reads, reads_around), (writes, writes_around)] = [Mode::Read, Mode::Write].map(|mode| {
            let (own, mut all) =
                (Access::of(&own, mode, &traces.mapping.catalog), Access::of(&all, mode, &traces.mapping.catalog));
            all.retain(|it| !names(&own).contains(&it.name()));
            (own, all)
        });
        let gaps = traces.gaps(program, at, &endpoint.file);
        let unresolved = gaps.iter().take(GAP_LIMIT).map(|gap| Unresolved {
            file: gap.place.file.to_string(),
            line: gap.place.line,
            symbol: Some(gap.name.clone()).filter(|name| !name.is_empty()),
            text: line_text(lines, gap.place),
            reason: gap.reason,
        });
        Self {
            unresolved: unresolved.collect(),
            total_unresolved: gaps.len(),
            handler: endpoint.handler.as_ref().map(|it| Named {
                name: it.name.clone(),
                file: it.file.clone(),
                line: it.line,
            }),
            auth_doubt: endpoint.uncertainty().filter(|_| auth == Auth::Unknown),
            guards: guards(endpoint),
            calls: rows.iter().take(CALL_LIMIT).filter_map(|row| step(joined, row, lines)).collect(),
            total_calls: rows.len(),
            splices: splices(&own, &findings, lines),
            findings: findings.into_iter().map(Shown::from).collect(),
            requests: requests_to(traces, at),
            method,
            path,
            app,
            auth,
            reads,
            writes,
            reads_around,
            writes_around,
        }
    }
}

fn line_text(lines: &mut Lines, place: Place) -> String {
    clip(lines.at(&place.file, place.line), TEXT_LIMIT).into_owned()
}

fn guards(endpoint: &Endpoint) -> Vec<Guard> {
    let guards = endpoint.guards.iter().map(|it| Guard {
        at: Named { name: it.name.clone(), file: it.file.clone(), line: it.line },
        roles: it.roles.clone(),
        admits: it.effect == Effect::Admits,
    });
    guards.collect()
}

fn step(Joined { program, traces, .. }: &Joined, row: &Row, lines: &mut Lines) -> Option<Step> {
    let (symbol, kind, target, [reads, writes]) = match row.target {
        Target::Statement(at) => {
            let statement = &traces.statements[at];
            let tables =
                [Mode::Read, Mode::Write].map(|it| names(&Access::of(&[statement], it, &traces.mapping.catalog)));
            (statement.name.clone(), "statement", statement.place, tables)
        }
        Target::Node(node, tie) => {
            let function = traces.nodes[node].function;
            let kind = match tie {
                Tie::Call => "call",
                Tie::ByName => "by_name",
                Tie::Callback => "callback",
                Tie::Around => "around",
            };
            let name = throughline_routes::Handler::of(program, function).name;
            (name, kind, Place::of_sym(program, function), Default::default())
        }
        Target::UnknownCode(_) | Target::UnknownTable => return None,
    };
    let (file, line, text) = (row.place.file.to_string(), row.place.line, line_text(lines, row.place));
    let (target_file, target_line) = (target.file.to_string(), target.line);
    Some(Step { file, line, symbol, text, depth: row.depth, kind, target_file, target_line, reads, writes })
}

fn splices(statements: &[&Statement], findings: &[&Finding], lines: &mut Lines) -> Vec<Splice> {
    let all = statements.iter().flat_map(|statement| statement.splices.iter().map(move |it| (statement, it)));
    let mut splices = Vec::from_iter(all.map(|(statement, splice)| {
        let Place { file, line } = splice.place;
        let is_at = |own_file: &str, own_line: usize| file == own_file && own_line == line as usize;
        let passes =
            |it: &&Finding| is_at(&it.file, it.line) || it.flow.iter().any(|step| is_at(&step.file, step.line));
        Splice {
            file: file.to_string(),
            line,
            name: unless_masked(&splice.name, lines.at(&file, line)).into(),
            statement: statement.name.clone(),
            has_finding: findings.iter().filter(|it| it.cwe == Some(89)).any(passes),
        }
    }));
    splices.sort();
    splices.dedup();
    splices
}
