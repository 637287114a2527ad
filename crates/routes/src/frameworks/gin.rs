//! Gin. A group copies its parent's middleware when it is made, and a route its group's, so order is everything.

use foldhash::HashMap;
use throughline_program::Site;
use throughline_syntax::Family;

use super::{HANDLERS_A_REGISTRATION, NOT_MOUNTED, escape_doubt, unknown_prefix};
use crate::endpoint::{App, Endpoint, Framework, Handler};
use crate::guards::Request;
use crate::machine::{Arg, Arguments, Branch, Call, Certainty, Flow, Machine, Origin, TermId, Value};
use crate::paths::{ANY, METHODS, from_colons, join};
use crate::project::Project;
use crate::startup::Startup;

const STARTUP: Startup = Startup {
    family: Family::Go,
    packages: "github.com/gin-gonic/gin",
    applications: "New Default",
    routers: "",
    registrations: "GET POST PUT PATCH DELETE HEAD OPTIONS Any Handle Match Group",
    stand_in: "RouterGroup",
};

#[derive(Clone)]
struct Group {
    app: App,
    prefix: String,
    middleware: Vec<(Arg, Site, Branch)>,
    doubt: Option<String>,
}

pub fn read<'p>(project: &'p Project<'p>) -> Vec<Endpoint> {
    let Some(mut machine) = STARTUP.run(project) else { return Vec::new() };
    let calls = machine.calls();
    let is_engine = |machine: &Machine, term: TermId| {
        machine.is_from(term, STARTUP.packages) && machine.is_named(term, STARTUP.applications)
    };
    let has_engine = calls.iter().any(|(term, _)| is_engine(&machine, *term));
    // Most methods give their receiver back, so several terms stand for one group.
    let (mut groups, mut group_of, mut endpoints) = (Vec::<Group>::new(), HashMap::default(), Vec::new());
    for (term, call) in calls {
        let group = |app, prefix, doubt| Group { app, prefix, middleware: Vec::new(), doubt };
        if is_engine(&machine, term) {
            group_of.insert(term, groups.len());
            groups.push(group(
                App::created_at(project.program, call.site),
                super::outer_prefix(&machine, term, "StripPrefix"),
                None,
            ));
            continue;
        }
        let Some(mut receiver) = machine.receiver(term) else { continue };
        if matches!(machine[receiver].origin, Origin::Member(_)) && machine.is_named(receiver, "RouterGroup") {
            receiver = machine.receiver(receiver).unwrap_or(receiver);
        }
        if !group_of.contains_key(&receiver) && is_stand_in(&machine, receiver, &call) {
            let prefix = unknown_prefix(has_engine && !machine.is_named(receiver, "Engine"));
            group_of.insert(receiver, groups.len());
            groups.push(group(App::around(project.program, call.site), prefix, Some(NOT_MOUNTED.into())));
        }
        let Some(&index) = group_of.get(&receiver) else { continue };
        if !project.has_room(groups[index].middleware.len() / HANDLERS_A_REGISTRATION, call.site) {
            break;
        }
        group_of.insert(term, index);
        let (name, first) = (machine[term].name, call.args.at(0).unwrap_or(Value::Null));
        let from = |start: usize| call.args.iter().skip(start).map(|arg| (*arg, call.site, call.branch));
        let (methods, path_at) = match name.as_str() {
            "Use" => {
                groups[index].middleware.extend(from(0));
                continue;
            }
            "Group" => {
                let mut inner = groups[index].clone();
                inner.prefix = join(&inner.prefix, &from_colons(&machine.shown(first)));
                inner.middleware.extend(from(1));
                group_of.insert(term, groups.len());
                groups.push(inner);
                continue;
            }
            "Any" => (vec![ANY.into()], 0),
            "Handle" | "Match" => (
                machine
                    .possibilities(first)
                    .into_iter()
                    .map(|it| machine.http_method(it).unwrap_or(ANY.into()))
                    .collect(),
                1,
            ),
            _ if machine.is_named(term, METHODS) => (vec![name.to_string()], 0),
            _ => {
                groups[index].doubt = groups[index].doubt.take().or_else(|| escape_doubt(&machine, term));
                continue;
            }
        };
        let mut group = groups[index].clone();
        group.middleware.extend(from(path_at + 1));
        let Some(((handler, ..), path)) = group.middleware.pop().zip(call.args.at(path_at)) else { continue };
        for path in machine.texts(path).iter().map(|path| join(&group.prefix, &from_colons(path))) {
            if !project.has_room(methods.len(), call.site) {
                break;
            }
            endpoints.extend(
                methods.iter().map(|method| endpoint(&mut machine, &group, method, &path, handler.value, &call)),
            );
        }
    }
    endpoints
}

/// Whether `receiver` is a router that was not seen to be made: by its type, or by being given a route.
fn is_stand_in(machine: &Machine, receiver: TermId, call: &Call) -> bool {
    let is_typed =
        matches!(machine[receiver].origin, Origin::Instance(_)) && machine.is_from(receiver, STARTUP.packages);
    let imports_gin = machine.project.imports(call.site.file).any(|(_, path)| path == STARTUP.packages);
    let is_foreign = !machine.is_from(receiver, STARTUP.packages) && machine.as_call(receiver).is_some() && imports_gin;
    is_typed && !machine.is_named(receiver, "Context")
        || is_foreign
            && (machine.is_named(call.callee, METHODS) || machine.is_named(call.callee, "Group Use"))
            && machine.is_named(receiver, "GetEngine Engine Router")
}

fn endpoint(machine: &mut Machine, group: &Group, method: &str, path: &str, handler: Value, call: &Call) -> Endpoint {
    let mut endpoint = Endpoint::new(machine.program, Framework::Gin, &group.app, method, path, call.site);
    for (middleware, site, _) in &group.middleware {
        endpoint.run_first(machine, [middleware.value], *site == call.site);
    }
    let request = Request::new(method, &endpoint.path);
    let run = |machine: &mut Machine, middleware: Value, context: Value| -> Flow {
        machine.apply(middleware, &[context], call.site)
    };
    // To write a 401 is not enough: only `Abort` stops the chain.
    let attempt =
        |machine: &mut Machine, middleware, context| run(machine, middleware, context).map(|_| !machine.has_answered());
    for &(middleware, site, branch) in &group.middleware {
        let applies: Certainty = machine.has_run(branch, call.branch);
        endpoint.guards.extend(machine.guard(middleware, site, applies, &request, &attempt));
    }
    let wrappers = machine.wrapper_guards(handler, call.site, &request, &|machine, wrapper, context| {
        run(machine, wrapper, context).map(|_| false)
    });
    endpoint.guards.extend(wrappers);
    (endpoint.handler, endpoint.doubt) = (Handler::inside(machine, handler), group.doubt.clone());
    machine.look_into_handler(&mut endpoint, handler, &request, &run);
    endpoint
}
