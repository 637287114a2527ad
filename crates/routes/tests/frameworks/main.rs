//! Small projects, each with the endpoints that it must give.
//!
//! A fixture is several files, each after a line `--- path`. An endpoint is written as its method, its path and its
//! login: `open`, `unknown`, or `login` with any roles in brackets.

mod django;
mod express;
mod fastapi;
mod flask;
mod gin;
mod hard_inputs;
mod nest;
mod servlets;
mod spring;
mod spring_security;

use std::sync::Arc;

use throughline_core::files::Texts;
use throughline_core::{Cancel, Progress};
use throughline_openapi::Auth;
use throughline_routes::{Cache, Endpoint, Routes};

fn survey(fixture: &str) -> Arc<Routes> {
    let files = fixture.split("\n--- ").skip(1).filter_map(|file| file.split_once('\n'));
    let (texts, cancel) = (Texts(files.map(|(path, text)| (path.into(), text.into())).collect()), Cancel::default());
    let program = throughline_program::Cache::default().program(&texts, &Progress::default(), &cancel).unwrap();
    for (_, file) in program.files() {
        assert_eq!(file.unit.error_lines, [0; 0], "{} does not parse", file.path);
    }
    Cache::default().routes(&program, &texts, &[], &cancel).unwrap()
}

fn line(endpoint: &Endpoint) -> String {
    let roles: Vec<_> = endpoint.guards.iter().flat_map(|guard| guard.roles.clone()).collect();
    let login = match endpoint.auth() {
        Auth::Required if roles.is_empty() => "login".into(),
        Auth::Required => format!("login[{}]", roles.join(" ")),
        Auth::None => "open".into(),
        Auth::Unknown => "unknown".into(),
    };
    format!("{} {} {login}", endpoint.method, endpoint.path)
}

/// The order of `expected` does not count.
#[track_caller]
fn check(fixture: &str, expected: &str) -> Arc<Routes> {
    let routes = survey(fixture);
    let mut found: Vec<_> = routes.endpoints.iter().map(line).collect();
    let mut wanted: Vec<_> = expected.split([';', '\n']).map(str::trim).filter(|line| !line.is_empty()).collect();
    wanted.retain(|line| found.iter().position(|it| it == line).map(|at| found.remove(at)).is_none());
    let reasons: Vec<_> =
        routes.endpoints.iter().filter(|it| found.contains(&line(it))).filter_map(Endpoint::uncertainty).collect();
    assert!(
        found.is_empty() && wanted.is_empty(),
        "missing {wanted:?}\nunexpected {found:?}\n{reasons:?}\n{:?}",
        routes.notes
    );
    routes
}

#[track_caller]
fn at<'r>(routes: &'r Routes, method: &str, path: &str) -> &'r Endpoint {
    routes.endpoints.iter().find(|it| it.method == method && it.path == path).unwrap()
}

fn note_codes(routes: &Routes) -> Vec<&str> {
    routes.notes.iter().map(|note| note.code).collect()
}
