//! The flat list of layers. A route is guarded by the earlier ones that match it.

use std::rc::Rc;

use throughline_program::Site;
use throughline_syntax::{ExprKind, Role};

use crate::endpoint::{App, Endpoint, Framework, Guard, Handler};
use crate::guards::Request;
use crate::machine::{Arg, Branch, Certainty, Flow, Machine, Value};
use crate::paths::{ANY, covers, starred};

pub(super) struct Layer {
    pub path: String,
    /// Its router's path and its own regular expression, where that is how its path is given.
    pub regex: Option<(String, Rc<str>)>,
    /// None for a middleware, which matches every method and every path that starts with its own.
    pub method: Option<String>,
    /// The path of the router that holds it.
    pub mount: String,
    pub handlers: Vec<Arg>,
    pub site: Site,
    /// The conditions that it and each mount above it were registered under.
    pub branches: Vec<Branch>,
    pub doubt: Option<String>,
}

fn run(machine: &mut Machine, middleware: Value, request: Value, site: Site) -> Flow {
    let response = machine.request_part("response");
    machine.apply(middleware, &[request, response, Value::Next, Value::unknown()], site)
}

fn handles_errors(machine: &Machine, middleware: Value) -> bool {
    machine.layers(middleware).len() == 1
        && machine.code_of(middleware).is_some_and(|code| machine.program[code].shape().parameters.len() == 4)
}

/// Whether a handler of errors may call `next` with none.
fn resumes(machine: &mut Machine, middleware: Value, site: Site, request: &Request) -> bool {
    let with_error = |machine: &mut Machine, incoming| {
        let response = machine.request_part("response");
        machine.apply(middleware, &[Value::Fault, incoming, response, Value::Next], site).map(|_| Value::Bool(false))
    };
    handles_errors(machine, middleware) && machine.holds(request, &with_error) != Certainty::Never
}

/// A middleware that neither calls `next` nor answers is taken to have called it where that could not be seen.
pub fn middleware_guard(
    machine: &mut Machine,
    middleware: Arg,
    site: Site,
    applies: Certainty,
    request: &Request,
) -> Option<Guard> {
    if handles_errors(machine, middleware.value) {
        return None;
    }
    machine.guard(middleware, site, applies, request, &|machine, middleware, incoming| {
        run(machine, middleware, incoming, site).map(|_| !machine.has_answered())
    })
}

/// Whether two paths differ before either has a parameter or a wildcard. Each route is compared with each middleware,
/// and this spares most of those the full match.
fn part_ways(one: &str, other: &str) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii() && !b"{*?".contains(byte);
    let mut pairs = one.bytes().take_while(is_plain).zip(other.bytes().take_while(is_plain));
    pairs.any(|(one, other)| !one.eq_ignore_ascii_case(&other))
}

impl Layer {
    /// Whether it runs before `route`, for all of that route's requests.
    fn precedes(&self, machine: &Machine, route: &Layer) -> Certainty {
        if self.method.as_ref().is_some_and(|method| method != ANY && Some(method) != route.method.as_ref()) {
            return Certainty::Never;
        }
        if self.regex.is_none() && part_ways(&self.path, &route.path) {
            return Certainty::Never;
        }
        let pattern = format!("{}{}", starred(&self.path), if self.method.is_none() { "/**" } else { "" });
        let has_run = |branch: &Branch| {
            let answers: Vec<_> = route.branches.iter().map(|known| machine.has_run(*branch, *known)).collect();
            if answers.contains(&Certainty::Never) {
                Certainty::Never
            } else {
                answers.into_iter().max().unwrap_or(Certainty::Always)
            }
        };
        let matches = match &self.regex {
            // Lookarounds do not compile, and are what such patterns are mostly for.
            Some((mount, regex)) => {
                route.path.strip_prefix(mount.trim_end_matches('/')).map_or(Certainty::Never, |rest| {
                    machine.project.regex(regex).map_or(Certainty::Perhaps, |it| Certainty::of(it.is_match(rest)))
                })
            }
            None => covers(&pattern.to_lowercase(), &route.path.to_lowercase()),
        };
        if matches == Certainty::Never {
            matches
        } else {
            self.branches.iter().map(has_run).fold(matches, Certainty::min)
        }
    }

    /// Whether a route's last handler hands on to the next route, as in `app.all('/admin/*', requireLogin)`.
    fn hands_on(&self, machine: &Machine) -> bool {
        let Some(last) = self
            .handlers
            .last()
            .filter(|_| self.method.as_deref() == Some(ANY) || self.path.contains('*') || self.regex.is_some())
        else {
            return false;
        };
        let Some(code) = machine.code_of(last.value) else { return last.value.is_opaque() };
        let (unit, next) = (machine.program.unit(code.file), machine.program[code].shape().parameters.get(2).copied());
        unit.exprs().any(|(expr, it)| {
            let is_bare_call =
                it.role != Role::Callee || unit.call_of(expr).is_some_and(|call| unit.arguments(call).is_empty());
            matches!(it.kind, ExprKind::Name { binding, .. } if binding == next && next.is_some()) && is_bare_call
        })
    }
}

pub(super) fn endpoints_of(machine: &mut Machine, layers: &[Layer], app: &App) -> Vec<Endpoint> {
    let is_middleware = |(at, layer): (usize, &Layer)| {
        let is_before_a_route = || {
            layers[at + 1..]
                .iter()
                .any(|later| later.method.is_some() && layer.precedes(machine, later) != Certainty::Never)
        };
        layer.method.is_none() || layer.hands_on(machine) && is_before_a_route()
    };
    let is_middleware: Vec<_> = layers.iter().enumerate().map(is_middleware).collect();
    let (mut endpoints, mut middleware) = (Vec::new(), Vec::new());
    let cancel = machine.project.cancel;
    for (layer, is_middleware) in layers.iter().zip(is_middleware).take_while(|_| !cancel.is_cancelled()) {
        let (Some(method), Some((last, own)), false) = (&layer.method, layer.handlers.split_last(), is_middleware)
        else {
            middleware.push(layer);
            continue;
        };
        let mut endpoint = Endpoint::new(machine.program, Framework::Express, app, method, &layer.path, layer.site);
        let request = |layer: &Layer| Request {
            mount: layer.mount.trim_end_matches('/').into(),
            ..Request::new(method, &endpoint.path)
        };
        let (mut guards, mut before) = (Vec::new(), Vec::<&Layer>::new());
        for earlier in &middleware {
            let applies = earlier.precedes(machine, layer);
            before.extend((applies != Certainty::Never).then_some(*earlier));
            if applies != Certainty::Never
                && earlier.handlers.iter().any(|it| resumes(machine, it.value, earlier.site, &request(earlier)))
            {
                guards = guards
                    .into_iter()
                    .map(|guard: Guard| guard.doubted("is followed by a handler of errors that may go on"))
                    .collect();
            }
            guards.extend(
                earlier
                    .handlers
                    .iter()
                    .filter_map(|it| middleware_guard(machine, *it, earlier.site, applies, &request(earlier))),
            );
        }
        let (request, site) = (request(layer), layer.site);
        guards.extend(own.iter().filter_map(|it| middleware_guard(machine, *it, site, Certainty::Always, &request)));
        guards.extend(machine.wrapper_guards(last.value, site, &request, &|machine, wrapper, incoming| {
            run(machine, wrapper, incoming, site).map(|_| !machine.has_answered())
        }));
        for earlier in before {
            let handlers = earlier.handlers.iter().map(|it| it.value).filter(|it| !handles_errors(machine, *it));
            endpoint.run_first(machine, handlers, earlier.path.contains('{'));
        }
        endpoint.run_first(machine, own.iter().map(|it| it.value), true);
        (endpoint.guards, endpoint.handler, endpoint.doubt) =
            (guards, Handler::inside(machine, last.value), layer.doubt.clone());
        machine.look_into_handler(&mut endpoint, last.value, &request, &|machine, handler, incoming| {
            run(machine, handler, incoming, site)
        });
        endpoints.push(endpoint);
    }
    endpoints
}
