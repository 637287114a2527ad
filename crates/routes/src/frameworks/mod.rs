//! One module a framework. Each gives the endpoints that it finds, with their guards.

mod django;
mod express;
mod fastapi;
mod flask;
mod gin;
mod nest;
mod python_views;
mod spring;

use throughline_syntax::{ExprId, Unit};

use crate::endpoint::Endpoint;
use crate::machine::{Arguments, ESCAPED, Machine, TermId, Value, hole};
use crate::project::Project;

type Reader = for<'p> fn(&'p Project<'p>) -> Vec<Endpoint>;

pub const READERS: [Reader; 7] =
    [spring::read, express::read, nest::read, fastapi::read, flask::read, django::read, gin::read];

/// A route or a group counts as one more registration for each so many handlers that it holds.
const HANDLERS_A_REGISTRATION: usize = 16;

const NOT_MOUNTED: &str = "where its router is mounted was not found, nor so what guards it there";

/// The prefix of a router that was not seen to be mounted. With no application in sight, none is assumed.
fn unknown_prefix(has_application: bool) -> String {
    if has_application { format!("/{}", hole("mount")) } else { String::new() }
}

/// The path that a call of `wrapper`, such as Go's `http.StripPrefix("/api", engine)`, serves an application under.
fn outer_prefix(machine: &Machine, application: TermId, wrapper: &str) -> String {
    let is_it = |value: Value| machine.library_part(value) == Some(application);
    let mut calls = machine.calls().into_iter().filter(|(term, _)| machine.is_named(*term, wrapper));
    let found = calls.find_map(|(_, call)| match (call.args.at(0)?, call.args.at(1)?) {
        (prefix, inner) if is_it(inner) => Some(machine.shown(prefix)),
        _ if mounts_its_fallback(machine.program.unit(call.site.file), call.site.expr)
            && machine.fields(call.args.at(1)?).len() == 1 =>
        {
            None
        }
        (_, mounts) => {
            machine.fields(mounts).into_iter().find(|(_, inner)| is_it(*inner)).map(|(prefix, _)| prefix.to_string())
        }
    });
    found.unwrap_or_default()
}

/// As in `DispatcherMiddleware(app.wsgi_app, {root: app})`, where the application is served at `/` as well.
fn mounts_its_fallback(unit: &Unit, call: ExprId) -> bool {
    let [fallback, mounts] = unit.arguments(call) else { return false };
    let is_own =
        |part: ExprId| unit.dotted(part).is_some_and(|it| unit.dotted(*fallback) == Some(format!("{it}.wsgi_app")));
    unit.descendants(*mounts).any(is_own)
}

/// Why a router may have guards that were not seen: it was handed to code that could not be followed.
fn escape_doubt(machine: &Machine, call: TermId) -> Option<String> {
    let callee = machine.label(machine.as_call(call).filter(|_| machine[call].name == ESCAPED)?.args.first()?.value);
    crate::guards::vocabulary::sounds_like_login(&callee)
        .then(|| format!("its router is handed to {callee}, which could not be followed"))
}
