//! One module a framework. Each gives the endpoints that it finds, with their guards.

mod django;
mod express;
mod fastapi;
mod flask;
mod gin;
mod nest;
mod python_views;
mod spring;

use crate::endpoint::Endpoint;
use crate::machine::{ESCAPED, Machine, TermId, hole};
use crate::project::Project;

type Reader = for<'p> fn(&'p Project<'p>) -> Vec<Endpoint>;

pub const READERS: [Reader; 7] =
    [spring::read, express::read, nest::read, fastapi::read, flask::read, django::read, gin::read];

/// Routers may be mounted in each other in a circle, or each in two others at every level.
const DEEPEST_MOUNT: usize = 12;
const MOST_ROUTES: usize = 50_000;

const NOT_MOUNTED: &str = "where its router is mounted was not found, nor so what guards it there";

/// The prefix of a router that was not seen to be mounted. With no application in sight, none is assumed.
fn unknown_prefix(has_application: bool) -> String {
    if has_application { format!("/{}", hole("mount")) } else { String::new() }
}

/// Why a router may have guards that were not seen: it was handed to code that could not be followed.
fn escape_doubt(machine: &Machine, call: TermId) -> Option<String> {
    let callee = machine.label(machine.as_call(call).filter(|_| machine[call].name == ESCAPED)?.args.first()?.value);
    crate::guards::vocabulary::sounds_like_login(&callee)
        .then(|| format!("its router is handed to {callee}, which could not be followed"))
}
