//! Dependency trees. One refuses a request if it, or any that it needs, raises.

use throughline_core::text::listed;
use throughline_program::{Site, Sym};
use throughline_syntax::{DefKind, Flags};

use crate::endpoint::Guard;
use crate::guards::Request;
use crate::guards::vocabulary::is_credential;
use crate::machine::{Arg, Arguments, Certainty, Flow, Machine, ScopeId, Value};

const MARKERS: &str = "Depends Security";
const DEEPEST: usize = 16;
const MOST_FUNCTIONS: usize = 64;

/// A parameter, as FastAPI reads it.
struct Parameter {
    sym: Sym,
    /// What it is annotated as, less `Annotated`.
    ty: Value,
    /// Its default, and the extras of `Annotated`.
    markers: Vec<Value>,
}

impl Parameter {
    fn read(machine: &mut Machine, sym: Sym, scope: ScopeId) -> Self {
        let definition = &machine.program[sym];
        let [mut ty, default] =
            [definition.ty, definition.value].map(|expr| expr.map(|expr| machine.value_at(scope, expr)));
        let mut markers = Vec::from_iter(default);
        while let Some(annotated) = ty.and_then(|ty| machine.call_named(ty, "Annotated")) {
            markers.extend(annotated.args.iter().skip(1).map(|arg| arg.value));
            ty = annotated.args.at(0);
        }
        Self { sym, ty: ty.unwrap_or(Value::unknown()), markers }
    }

    /// Its `Depends(…)`, with the type filled in where that is left empty.
    fn dependency(&self, machine: &mut Machine) -> Option<Value> {
        let is_marker = |value: &Value| {
            machine.alternatives(*value).into_iter().any(|it| machine.call_named(it, MARKERS).is_some())
        };
        let marker = self.markers.iter().copied().find(is_marker)?;
        match machine.call_named(marker, MARKERS).filter(|call| call.args.given(0, "dependency").is_none()) {
            Some(empty) => Some(Value::Term(machine.call_term(empty.callee, vec![self.ty.into()], empty.site, false))),
            None => Some(marker),
        }
    }
}

/// What runs when a function, a class or an instance is called.
fn callable_of(machine: &mut Machine, callable: Value) -> Value {
    let method = if callable.class().is_some() { "__init__" } else { "__call__" };
    crate::frameworks::python_views::declared(machine, callable, method).unwrap_or(callable)
}

fn parameters(machine: &mut Machine, callable: Value) -> Vec<Parameter> {
    let function = callable_of(machine, callable);
    let Some(function) = machine.callable_inside(function) else { return Vec::new() };
    let (sym, scope) = (machine[function].sym, machine[function].scope);
    let declared = machine.program[sym].shape().parameters.iter().map(|def| sym.file.sym(*def));
    let declared: Vec<_> = declared.filter(|it| !machine.program[*it].is(Flags::VARIADIC | Flags::KEYWORDS)).collect();
    declared.into_iter().map(|parameter| Parameter::read(machine, parameter, scope)).collect()
}

/// The dependencies of a view's parameters and, for a method, of its class's fields.
pub fn of_view(machine: &mut Machine, view: Value) -> Vec<(Value, Site)> {
    let mut all = parameters(machine, view);
    if let Some(function) =
        machine.callable_inside(view).filter(|it| machine.program[machine[*it].sym].kind == DefKind::Method)
    {
        let (class, scope) = (machine.program.parent(machine[function].sym), machine[function].scope);
        all.extend(machine.project.fields_of(class).into_iter().map(|field| Parameter::read(machine, field, scope)));
    }
    all.into_iter()
        .filter_map(|parameter| Some((parameter.dependency(machine)?, machine.project.site_in(parameter.sym)?)))
        .collect()
}

/// The functions that `markers` name, and those that they depend on in turn.
pub fn functions(machine: &mut Machine, mut markers: Vec<Value>) -> Vec<Value> {
    let mut functions = Vec::new();
    while let Some(marker) = markers.pop().filter(|_| functions.len() < MOST_FUNCTIONS) {
        let calls = machine.alternatives(marker).into_iter().filter_map(|it| machine.call_named(it, MARKERS));
        for target in Vec::from_iter(calls.filter_map(|call| Some(call.args.given(0, "dependency")?.value))) {
            let function = callable_of(machine, target);
            if !functions.contains(&function) {
                functions.push(function);
                markers.extend(parameters(machine, target).iter().filter_map(|it| it.dependency(machine)));
            }
        }
    }
    functions
}

pub fn guard(machine: &mut Machine, marker: Value, site: Site, request: &Request) -> Option<Guard> {
    let calls: Vec<_> = machine.alternatives(marker).into_iter().map(|it| machine.call_named(it, MARKERS)).collect();
    let targets = calls.iter().map(|call| call.as_ref().and_then(|call| call.args.given(0, "dependency")));
    let targets: Vec<_> = targets
        .map(|target| {
            target.unwrap_or(Arg::from(if matches!(marker, Value::Unknown(_)) { marker } else { Value::Null }))
        })
        .collect();
    let target = Arg {
        value: machine.either(targets.iter().map(|target| target.value)),
        site: targets.iter().find_map(|target| target.site),
        name: None,
    };
    let mut guard = machine.guard(target, site, Certainty::Always, request, &|machine, target, incoming| {
        solve(machine, target, incoming, site, 0).map(|_| true)
    })?;
    let scopes = calls.into_iter().flatten().filter_map(|call| call.args.named("scopes"));
    guard.roles.extend(scopes.flat_map(|scopes| machine.role_names(scopes)));
    Some(Guard { roles: guard.roles, ..Guard::at(machine.program, site, guard.name, guard.effect) })
}

/// Calls a dependency as FastAPI would for an anonymous request.
fn solve(machine: &mut Machine, target: Value, incoming: Value, site: Site, depth: usize) -> Flow {
    let target = machine.chosen(target);
    let parameters = if depth < DEEPEST { parameters(machine, target) } else { Vec::new() };
    let is_own = machine.code_of(target).is_some() || target.class().is_some() || !parameters.is_empty();
    if !is_own {
        return machine.call_member(target, "__call__".into(), vec![incoming.into()], site);
    }
    let mut args = Vec::new();
    for parameter in parameters {
        let name = machine.program[parameter.sym].name;
        let dependency = parameter
            .dependency(machine)
            .map(|marker| machine.chosen(marker))
            .and_then(|marker| machine.call_named(marker, MARKERS));
        let value = match dependency.and_then(|call| call.args.given(0, "dependency")) {
            Some(inner) => solve(machine, inner.value, incoming, site, depth + 1)?,
            None if listed(&machine.label(parameter.ty), "Request HTTPConnection") || name == "request" => incoming,
            None => input(machine, &parameter)?,
        };
        args.push(Arg { name: Some(name), value, site: None });
    }
    machine.call(target, None, args, site)
}

/// A header, cookie or query parameter. A request that lacks a required one is refused before any code runs.
fn input(machine: &mut Machine, parameter: &Parameter) -> Flow {
    let definition = &machine.program[parameter.sym];
    let marker = parameter.markers.iter().find_map(|it| machine.call_named(*it, "Header Cookie"));
    let alias = marker.as_ref().and_then(|call| machine.exact(call.args.named("alias")?));
    let Some(marker) = marker.filter(|_| is_credential(alias.as_deref().unwrap_or(&definition.name))) else {
        return Ok(Value::Unknown(definition.name));
    };
    // `...` stands for no default.
    let has_default = marker.args.given(0, "default").is_some_and(|it| !matches!(it.value, Value::Unknown(_)))
        || parameter.markers.len() > 1;
    if has_default { Ok(machine.absent()) } else { machine.refuse() }
}
