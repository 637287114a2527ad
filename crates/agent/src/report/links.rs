//! Which endpoints reach which findings, and the tables of both.

use std::collections::HashMap;

use super::data::{Endpoint, Finding, Route, Touched, Toucher};
use crate::traces::{Tables, Trace};

/// A method, a path and an application.
type Key = (String, String, Option<String>);

pub struct Links<'a> {
    /// Handlers that differ only in a parameter or a media type share a route.
    by_route: HashMap<Key, Vec<&'a Trace>>,
    by_fingerprint: HashMap<&'a str, Vec<&'a Trace>>,
}

impl<'a> Links<'a> {
    pub fn new(traces: &'a [Trace]) -> Self {
        let mut links = Self { by_route: HashMap::new(), by_fingerprint: HashMap::new() };
        for trace in traces {
            links.by_route.entry(key_of_trace(trace)).or_default().push(trace);
            trace.findings.iter().for_each(|it| links.by_fingerprint.entry(&it.fingerprint).or_default().push(trace));
        }
        links
    }

    pub fn tables_of(&self, finding: &Finding) -> Option<Touched> {
        let (reaching, line) = (self.reaching(finding), finding.line..=finding.line);
        let own: Tables = reaching.iter().map(|trace| trace.tables_from(&finding.file, &line)).collect();
        let touched = match own.is_empty() {
            false => Touched { by: Toucher::Line, tables: own },
            true => Touched { by: Toucher::Endpoints, tables: reaching.into_iter().map(Trace::tables).collect() },
        };
        (!touched.tables.is_empty()).then_some(touched)
    }

    /// Adds each endpoint's tables and findings, and puts the open ones first.
    pub fn complete(&self, endpoints: &mut [Endpoint], findings: &[Finding]) {
        let mut reached = HashMap::<Key, Vec<String>>::new();
        for finding in findings {
            for trace in self.reaching(finding) {
                reached.entry(key_of_trace(trace)).or_default().push(finding.fingerprint.clone());
            }
        }
        for endpoint in endpoints.iter_mut() {
            endpoint.tables = self.serving(&endpoint.route).map(Trace::tables).collect();
            endpoint.secret_columns = self.serving(&endpoint.route).flat_map(Trace::secrets_read).collect();
            endpoint.findings = reached.get(&key_of(&endpoint.route)).cloned().unwrap_or_default();
            endpoint.findings.dedup();
        }
        endpoints.sort_by_cached_key(|Endpoint { route, .. }| (route.auth, route.app.clone(), route.path.clone()));
    }

    fn serving(&self, route: &Route) -> impl Iterator<Item = &'a Trace> {
        self.by_route.get(&key_of(route)).into_iter().flatten().copied()
    }

    /// A finding names only ten of its endpoints, but a trace leaves out findings of low confidence.
    fn reaching(&self, finding: &Finding) -> Vec<&'a Trace> {
        let named = || finding.endpoints.iter().flat_map(|route| self.serving(route)).collect();
        self.by_fingerprint.get(&*finding.fingerprint).cloned().unwrap_or_else(named)
    }
}

fn key_of(route: &Route) -> Key {
    (route.method.clone(), route.path.clone(), route.app.clone())
}

fn key_of_trace(trace: &Trace) -> Key {
    (trace.method.clone(), trace.path.clone(), trace.app.clone())
}
