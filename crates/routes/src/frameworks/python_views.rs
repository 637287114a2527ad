//! What Python's frameworks share: views that are decorated functions, or classes with a method for each verb.

use throughline_program::{Site, Sym};

use crate::endpoint::{Endpoint, Guard};
use crate::guards::Request;
use crate::machine::{Arg, Certainty, Flow, Machine, Value};

pub const VERBS: [&str; 5] = ["get", "post", "put", "patch", "delete"];

/// Calls a view. `lead` are the arguments that come before the path's parameters.
pub fn call_view(machine: &mut Machine, view: Value, lead: &[Value], site: Site) -> Flow {
    machine.apply(view, &[lead, &[Value::unknown(); 3]].concat(), site)
}

/// Adds the guards among a view's decorators, and looks into the view itself. Django passes the request; Flask does not.
pub fn add_view_guards(
    machine: &mut Machine,
    endpoint: &mut Endpoint,
    view: Value,
    receiver: Option<Value>,
    passes_request: bool,
    request: &Request,
    site: Site,
) {
    let run = |machine: &mut Machine, view: Value, incoming: Value| {
        let lead: Vec<_> = receiver.into_iter().chain(passes_request.then_some(incoming)).collect();
        call_view(machine, view, &lead, site)
    };
    let guards = machine.wrapper_guards(view, site, request, &|machine, wrapper, incoming| {
        run(machine, wrapper, incoming).map(|_| false)
    });
    endpoint.guards.extend(guards);
    machine.look_into_handler(endpoint, view, request, &run);
}

/// A decorator that a framework applies itself, as one of a class's `decorators`.
pub fn decorator_guard(
    machine: &mut Machine,
    decorator: Arg,
    passes_request: bool,
    request: &Request,
    site: Site,
) -> Option<Guard> {
    let attempt = |machine: &mut Machine, decorator: Value, incoming: Value| {
        let view = machine.apply(decorator, &[Value::Next], site)?;
        call_view(machine, view, &[incoming][..usize::from(passes_request)], site).map(|_| false)
    };
    machine.guard(decorator, site, Certainty::Always, request, &attempt)
}

/// A class's own member, or one that it inherits from the project's classes. A method is not bound.
pub fn declared(machine: &mut Machine, class: Value, name: &str) -> Option<Value> {
    machine.declared_member(class, name).ok()?
}

/// The definition of `name` in a class, or in the nearest of its ancestors.
pub fn declared_sym(machine: &Machine, class: Value, name: &str) -> Option<Sym> {
    let mut classes = machine.lineage(class).into_iter().filter_map(Value::class).map(|class| machine[class].sym);
    classes
        .find_map(|sym| Some(sym.file.sym(machine.program.unit(sym.file).members_named(sym.def, name.into()).last()?)))
}

/// Where that gives it its value.
pub fn declared_at(machine: &Machine, class: Value, name: &str) -> Option<Site> {
    let member = declared_sym(machine, class, name)?;
    machine.program[member].value.map(|value| member.file.site(value)).or_else(|| machine.project.site_in(member))
}

/// The texts of a list of methods, in upper case.
pub fn methods_of(machine: &mut Machine, methods: Value) -> Vec<String> {
    let all = machine.possibilities(methods).into_iter();
    all.map(|method| machine.http_method(method).unwrap_or(crate::paths::ANY.into())).collect()
}
