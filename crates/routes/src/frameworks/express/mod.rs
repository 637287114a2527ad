//! Express. All routers under an application flatten to one list of layers, in the order of registration.

mod layers;

use std::rc::Rc;

use foldhash::HashSet;
use throughline_core::text::listed;
use throughline_program::Site;
use throughline_syntax::Family;

use super::{HANDLERS_A_REGISTRATION, NOT_MOUNTED, escape_doubt, unknown_prefix};
use crate::endpoint::{App, Endpoint};
use crate::guards::vocabulary::words;
use crate::machine::{Arg, Arguments, Branch, Call, Machine, Origin, TermId, Value};
use crate::paths::{ANY, from_colons, from_regex, join_trimmed};
use crate::project::{Gap, Project};
use crate::startup::Startup;

pub use layers::middleware_guard;
use layers::{Layer, endpoints_of};

const STARTUP: Startup = Startup {
    family: Family::Script,
    packages: "express express-promise-router express-async-router ultimate-express",
    applications: "express",
    routers: "Router",
    registrations: "get post put patch delete all use route",
    stand_in: "Router",
};
const VERBS: &str = "get post put patch delete del head options all";

struct Reader<'m, 'p> {
    machine: &'m mut Machine<'p>,
    layers: Vec<Layer>,
    /// The routers being walked, outermost first.
    open: Vec<TermId>,
    mounted: HashSet<TermId>,
    /// False while it is only found out which routers are mounted.
    enters_mounts: bool,
    doubt: Option<String>,
}

pub fn read<'p>(project: &'p Project<'p>) -> Vec<Endpoint> {
    let Some(mut machine) = STARTUP.run(project) else { return Vec::new() };
    let mut routers: Vec<_> = machine
        .calls()
        .into_iter()
        .filter_map(|(term, call)| Some((router_of(&machine, Value::Term(term))?, call.site)))
        .collect();
    routers.sort_by_key(|(router, _)| *router);
    routers.dedup_by_key(|(router, _)| *router);
    let mut reader = Reader {
        machine: &mut machine,
        layers: Vec::new(),
        open: Vec::new(),
        mounted: HashSet::default(),
        enters_mounts: false,
        doubt: None,
    };
    routers.iter().for_each(|(router, _)| drop(reader.layers_of(*router, "")));
    reader.enters_mounts = true;
    let is_application =
        |machine: &Machine, router: TermId| machine.as_call(router).is_some() && machine[router].name == "express";
    let has_application = routers.iter().any(|(router, _)| is_application(reader.machine, *router));
    let mut endpoints = Vec::new();
    for (router, site) in routers {
        if reader.mounted.contains(&router) {
            continue;
        }
        if is_application(reader.machine, router) {
            let layers = reader.layers_of(router, "");
            endpoints.extend(endpoints_of(reader.machine, &layers, &App::created_at(project.program, site)));
        } else {
            let layers = reader.layers_of(router, &unknown_prefix(has_application));
            let found = endpoints_of(reader.machine, &layers, &App::around(project.program, site));
            endpoints
                .extend(found.into_iter().map(|endpoint| Endpoint { doubt: Some(NOT_MOUNTED.into()), ..endpoint }));
        }
    }
    endpoints
}

/// The application or router that a value is. Its methods give it back, so that calls can be chained.
fn router_of(machine: &Machine, value: Value) -> Option<TermId> {
    let mut term = machine.library_part(value).filter(|term| machine.is_from(*term, STARTUP.packages))?;
    loop {
        let is_router_type = machine.is_named(term, "Router AsyncRouter Express Application")
            || machine[term].name == machine[term].root;
        match &machine[term].origin {
            Origin::Instance(_) | Origin::Call(_) if is_router_type => return Some(term),
            Origin::Call(_)
                if machine.is_named(term, VERBS) || machine.is_named(term, "use set enable disable param route") =>
            {
                term = machine.receiver(term)?
            }
            _ => return None,
        }
    }
}

impl Reader<'_, '_> {
    fn layers_of(&mut self, router: TermId, prefix: &str) -> Vec<Layer> {
        self.doubt = None;
        self.walk(router, prefix, &[]);
        std::mem::take(&mut self.layers)
    }

    /// The calls on a router and on its chained results, in order, each with the path of the `route()` that it is on.
    fn registrations(&self, router: TermId) -> Vec<(TermId, Rc<Call>, Option<Value>)> {
        let (mut found, mut pending) = (Vec::new(), vec![(router, None)]);
        while let Some((receiver, route)) = pending.pop() {
            for (term, call) in self.machine.calls_on(receiver) {
                pending.push((term, if self.machine[term].name == "route" { call.args.at(0) } else { route }));
                found.push((term, call, route));
            }
        }
        found.sort_by_key(|(term, ..)| *term);
        found
    }

    fn walk(&mut self, router: TermId, prefix: &str, branches: &[Branch]) {
        self.open.push(router);
        let (registrations, mut loaders) = (self.registrations(router), Vec::new());
        // What `param` registers runs for each of the router's own routes that has the parameter, in whatever order.
        for (_, call, _) in registrations
            .iter()
            .filter(|(term, call, _)| self.machine[*term].name == "param" && call.branch.is_none())
            .collect::<Vec<_>>()
        {
            let (Some(names), Some(loader)) = (call.args.at(0), call.args.get(1)) else { continue };
            let value = self.machine.bound(loader.value, None, Vec::new());
            loaders.extend(self.machine.texts(names).into_iter().map(|name| (name, Arg { value, ..*loader })));
        }
        for (term, call, route) in registrations {
            let (name, branches) = (self.machine[term].name, [branches, &[call.branch]].concat());
            self.doubt = self.doubt.take().or_else(|| escape_doubt(self.machine, term));
            let first = call.args.at(0).unwrap_or(Value::Null);
            let (path, handlers) = match route {
                _ if name != "use" && !listed(&name, VERBS) => continue,
                Some(path) => (Some(path), &call.args[..]),
                None if name == "use" && !self.is_path(&call.args) => (None, &call.args[..]),
                // With one argument, `get` reads a setting.
                None if call.args.len() < 2 => continue,
                None => (Some(first), &call.args[1..]),
            };
            let handlers = self.flattened(handlers);
            let regex = if let Some(Value::Regex(regex)) = path {
                Some((prefix.to_owned(), Rc::clone(&self.machine[regex].text)))
            } else {
                None
            };
            let paths = path.map_or(vec![String::new()], |path| paths_of(self.machine, path));
            for own in paths.into_iter().take(if self.enters_mounts { usize::MAX } else { 1 }) {
                let (path, site) = (join_trimmed(prefix, &own), call.site);
                let count = if name == "use" { handlers.len() } else { 1 + handlers.len() / HANDLERS_A_REGISTRATION };
                if self.enters_mounts && !self.machine.project.has_room(count, site) {
                    break;
                }
                let layer = |method, mount: &str, handlers, doubt| Layer {
                    path: path.clone(),
                    regex: regex.clone(),
                    method,
                    mount: mount.into(),
                    handlers,
                    site,
                    branches: branches.clone(),
                    doubt,
                };
                if name != "use" {
                    let method = match name.as_str() {
                        "all" => ANY.into(),
                        "del" => "DELETE".into(),
                        verb => verb.to_uppercase(),
                    };
                    let named = loaders.iter().filter(|(name, _)| own.contains(&format!("{{{name}}}")));
                    let handlers = named.map(|(_, loader)| *loader).chain(handlers.iter().copied()).collect();
                    self.layers.push(layer(Some(method), prefix, handlers, self.doubt.clone()));
                    continue;
                }
                for (position, handler) in (1..).zip(&handlers) {
                    let inner: Vec<_> = self
                        .machine
                        .alternatives(handler.value)
                        .into_iter()
                        .filter_map(|it| router_of(self.machine, it))
                        .collect();
                    if !inner.is_empty() {
                        inner.into_iter().for_each(|inner| self.mount(inner, &path, &branches, site));
                    } else if matches!(handler.value, Value::Unknown(_))
                        && position == handlers.len()
                        && !crate::guards::vocabulary::sounds_like_login(&self.machine.guard_name(*handler))
                    {
                        self.machine.project.gap_at(Gap::UnknownMount, site);
                        // With no path of its own, it may as well be a guard.
                        self.layers.extend(own.is_empty().then(|| layer(None, &path, vec![*handler], None)));
                    } else {
                        let is_terminal = self
                            .machine
                            .code_of(handler.value)
                            .is_some_and(|code| self.machine.program[code].shape().parameters.len() == 2);
                        let is_service = words(&self.machine.guard_name(*handler))
                            .iter()
                            .any(|word| listed(word, "graphql swagger proxy"));
                        if (is_terminal || is_service) && !own.is_empty() && !own.contains('*') {
                            self.machine.project.gap_at(Gap::PrefixHandlers, site);
                        }
                        self.layers.push(layer(None, &path, vec![*handler], None));
                    }
                }
            }
        }
        self.open.pop();
    }

    fn mount(&mut self, router: TermId, path: &str, branches: &[Branch], site: Site) {
        // Routers may be mounted in each other in a circle.
        if !self.open.contains(&router) {
            self.mounted.insert(router);
            if self.enters_mounts && self.machine.project.follows_mount(self.open.len(), site) {
                self.walk(router, path, branches);
            }
        }
    }

    /// Whether the first argument of `use` is a path.
    fn is_path(&mut self, args: &[Arg]) -> bool {
        let Some(first) = args.at(0).and_then(|first| self.machine.possibilities(first).first().copied()) else {
            return false;
        };
        match first {
            Value::Text(_) | Value::Regex(_) => true,
            Value::Unknown(_) | Value::Term(_) if args.len() > 1 && router_of(self.machine, first).is_none() => {
                let is_setting = first.term().is_some_and(|term| self.machine.is_setting(term));
                is_setting
                    || words(&self.machine.guard_name(args[0]))
                        .iter()
                        .any(|word| listed(word, "path prefix url base route root mount endpoint"))
            }
            _ => false,
        }
    }

    fn flattened(&mut self, args: &[Arg]) -> Vec<Arg> {
        let each = |arg: &Arg| match self.machine.flattened(arg.value) {
            items if items == [arg.value] => vec![*arg],
            items => items.into_iter().map(Arg::from).collect(),
        };
        args.iter().flat_map(each).collect()
    }
}

pub fn paths_of(machine: &mut Machine, path: Value) -> Vec<String> {
    let paths = machine.possibilities(path);
    let convert = |path: Value| {
        if let Value::Regex(pattern) = path {
            from_regex(&machine[pattern].text)
        } else {
            from_colons(&machine.shown(path))
        }
    };
    paths.into_iter().map(convert).collect()
}
