//! Flask, with the `Api` and `Namespace` of Flask-RESTful and Flask-RESTX.

use foldhash::HashSet;
use throughline_program::Site;
use throughline_syntax::Family;

use super::python_views::{VERBS, add_view_guards, declared, declared_at, decorator_guard, methods_of};
use super::{NOT_MOUNTED, escape_doubt, unknown_prefix};
use crate::endpoint::{App, Endpoint, Framework, Handler};
use crate::guards::Request;
use crate::machine::{Arg, Arguments, Branch, Call, Machine, Origin, TermId, Value};
use crate::paths::{from_angles, join};
use crate::project::{Gap, Project};
use crate::startup::Startup;

const STARTUP: Startup = Startup {
    family: Family::Python,
    packages: "flask quart apiflask flask_restful flask_restx flask_restplus flask_smorest flask_openapi3",
    applications: "Flask Quart APIFlask OpenAPI",
    routers: "Blueprint APIBlueprint Api Namespace",
    registrations: "route add_url_rule register_blueprint add_resource",
    stand_in: "Flask",
};

/// What a router's routes inherit.
#[derive(Clone, Default)]
struct Context {
    app: App,
    prefix: String,
    /// The dotted name of the blueprint.
    blueprint: String,
    /// Functions that run before each request, with where and under what condition they were registered.
    hooks: Vec<(Value, Site, Branch)>,
    decorators: Vec<(Value, Site)>,
    doubt: Option<String>,
}

struct Reader<'m, 'p> {
    machine: &'m mut Machine<'p>,
    apis: Vec<TermId>,
    open: Vec<TermId>,
    reached: HashSet<TermId>,
    /// The hooks that blueprints register for the whole application.
    app_hooks: Vec<(Value, Site, Branch)>,
    routes: Vec<(Context, Route)>,
}

struct Route {
    path: String,
    view: Value,
    methods: Option<Value>,
    name: Option<Value>,
    site: Site,
    branch: Branch,
}

pub fn read<'p>(project: &'p Project<'p>) -> Vec<Endpoint> {
    let Some(mut machine) = STARTUP.run(project) else { return Vec::new() };
    let current = machine.dotted("flask.current_app");
    let mut routers: Vec<_> = machine
        .calls()
        .into_iter()
        .flat_map(|(term, call)| {
            [Some(term), machine.receiver(term)].into_iter().flatten().map(move |it| (it, call.site))
        })
        .collect();
    routers.retain(|(term, _)| is_router(&machine, *term));
    routers.sort_by_key(|(term, _)| {
        (
            !is_application(&machine, *term),
            machine.as_call(*term).is_some(),
            !machine.is_named(*term, "Blueprint APIBlueprint"),
            *term,
        )
    });
    routers.dedup_by_key(|(term, _)| *term);
    let has_application = routers.first().is_some_and(|(first, _)| is_application(&machine, *first));
    let apis = routers.iter().map(|(term, _)| *term).filter(|term| machine.is_named(*term, "Api")).collect();
    let mut reader = Reader {
        machine: &mut machine,
        apis,
        open: Vec::new(),
        reached: HashSet::default(),
        app_hooks: Vec::new(),
        routes: Vec::new(),
    };
    let mut endpoints = Vec::new();
    for (router, site) in routers {
        if is_application(reader.machine, router) {
            let context = Context {
                app: App::created_at(project.program, site),
                prefix: super::outer_prefix(reader.machine, router, "DispatcherMiddleware"),
                ..Context::default()
            };
            reader.walk(router, Some(current), context, None);
        } else if !reader.reached.contains(&router) {
            // A blueprint's own prefix is seldom replaced.
            let has_own_prefix = reader.machine.arguments_of(router).named("url_prefix").is_some();
            let prefix = unknown_prefix(
                has_application && !has_own_prefix && !reader.machine.is_named(router, STARTUP.applications),
            );
            reader.walk(
                router,
                None,
                Context {
                    app: App::around(project.program, site),
                    prefix,
                    doubt: Some(NOT_MOUNTED.into()),
                    ..Context::default()
                },
                None,
            );
        }
        let app_hooks = std::mem::take(&mut reader.app_hooks);
        for (mut context, route) in std::mem::take(&mut reader.routes) {
            context.hooks.splice(0..0, app_hooks.iter().copied());
            endpoints.extend(endpoints_of(reader.machine, &context, &route));
        }
    }
    endpoints
}

fn is_router(machine: &Machine, term: TermId) -> bool {
    let is_made = matches!(machine[term].origin, Origin::Call(_) | Origin::Instance(_));
    let is_named = machine.is_named(term, STARTUP.applications)
        || machine.is_named(term, STARTUP.routers)
        || machine.is_named(term, "namespace");
    is_made && is_named && machine.is_from(term, STARTUP.packages)
}

fn is_application(machine: &Machine, term: TermId) -> bool {
    machine.as_call(term).is_some() && machine.is_named(term, STARTUP.applications)
}

impl Reader<'_, '_> {
    /// `alias` is another name for the router. A prefix given at registration replaces the router's own.
    fn walk(&mut self, router: TermId, alias: Option<TermId>, mut context: Context, given_prefix: Option<Value>) {
        if self.open.contains(&router) {
            return;
        }
        self.open.push(router);
        self.reached.insert(router);
        let made = self.machine.as_call(router);
        let args = made.as_ref().map_or(&[][..], |call| &call.args);
        let name = args.given(0, "name").map(|name| name.value);
        let own_prefix = match self.machine[router].name.as_str() {
            "Namespace" | "namespace" => {
                args.given(2, "path").map(|path| path.value).filter(|path| *path != Value::Null).or(name)
            }
            "Api" => args.named("prefix"),
            "Blueprint" | "APIBlueprint" => {
                let name = name.map(|name| self.machine.shown(name)).unwrap_or_default();
                context.blueprint = format!("{}.{name}", context.blueprint).trim_start_matches('.').into();
                self.machine.field(Value::Term(router), "url_prefix").or(args.named("url_prefix"))
            }
            _ => None,
        };
        context.prefix = join(
            &context.prefix,
            &given_prefix.or(own_prefix).map(|it| from_angles(&self.machine.shown(it))).unwrap_or_default(),
        );
        if let Some((decorators, made)) = args.named("decorators").zip(made.as_ref()) {
            context.decorators.extend(self.machine.items(decorators).into_iter().map(|it| (it, made.site)));
        }
        let calls: Vec<_> =
            [Some(router), alias].into_iter().flatten().flat_map(|receiver| self.machine.calls_on(receiver)).collect();
        for (term, call) in &calls {
            let hook = call.args.at(0).map(|hook| (hook, call.site, call.branch));
            match self.machine[*term].name.as_str() {
                "before_request" => context.hooks.extend(hook),
                "before_app_request" => self.app_hooks.extend(hook),
                _ => context.doubt = context.doubt.take().or_else(|| escape_doubt(self.machine, *term)),
            }
        }
        calls.iter().for_each(|(term, call)| self.register(*term, call, &context));
        // An `Api` names its application or blueprint, and is not registered on it.
        for api in self.apis.clone() {
            let inits = self
                .machine
                .calls_on(api)
                .into_iter()
                .filter(|(term, _)| self.machine.is_named(*term, "init_app"))
                .map(|(_, call)| call);
            let mut holders = inits
                .chain(self.machine.as_call(api))
                .filter_map(|call| self.machine.library_part(call.args.given(0, "app")?.value));
            if holders.any(|holder| holder == router) {
                self.walk(api, None, context.clone(), None);
            }
        }
        self.open.pop();
    }

    fn register(&mut self, term: TermId, call: &Call, context: &Context) {
        let (name, args) = (self.machine[term].name, &call.args[..]);
        let is_resource =
            self.machine.receiver(term).is_some_and(|it| self.machine.is_named(it, "Api Namespace namespace"));
        let decorated =
            || self.machine.calls_of(term).into_iter().filter_map(|(_, call)| call.args.at(0)).collect::<Vec<_>>();
        let rule = || Vec::from_iter(args.given(0, "rule"));
        let (views, rules, methods) = match name.as_str() {
            "route" if is_resource => (decorated(), args.positional().collect(), args.named("methods")),
            "route" => (decorated(), rule(), args.named("methods")),
            "add_url_rule" => {
                (Vec::from_iter(args.given(2, "view_func").map(|view| view.value)), rule(), args.named("methods"))
            }
            "add_resource" => (Vec::from_iter(args.at(0)), args.positional().skip(1).collect(), args.named("methods")),
            verb if VERBS.contains(&verb) => (decorated(), rule(), Some(self.machine.string(verb))),
            "namespace" => return self.walk(term, None, context.clone(), None),
            "register_blueprint" | "register_api" | "add_namespace" => {
                let prefix = if name == "add_namespace" {
                    args.given(1, "path").map(|path| path.value).filter(|path| *path != Value::Null)
                } else {
                    args.named("url_prefix")
                };
                for inner in args
                    .given(0, "blueprint ns")
                    .map(|inner| self.machine.alternatives(inner.value))
                    .unwrap_or_default()
                {
                    match self.machine.library_part(inner) {
                        Some(inner) if is_router(self.machine, inner) => {
                            if self.machine.project.follows_mount(self.open.len(), call.site) {
                                self.walk(inner, None, context.clone(), prefix);
                            }
                        }
                        Some(_) => self.machine.project.gap_at(Gap::LibraryRoutes, call.site),
                        None if inner == Value::Null => {}
                        None => self.machine.project.gap_at(Gap::UnknownMount, call.site),
                    }
                }
                return;
            }
            "websocket" => return self.machine.project.gap_at(Gap::Sockets, call.site),
            _ => return,
        };
        for path in rules.into_iter().flat_map(|rule| self.machine.texts(rule.value)).collect::<Vec<_>>() {
            if !self.machine.project.has_room(views.len(), call.site) {
                return;
            }
            let (path, name) = (join(&context.prefix, &from_angles(&path)), args.named("endpoint"));
            self.routes.extend(views.iter().map(|view| {
                (
                    context.clone(),
                    Route { path: path.clone(), view: *view, methods, name, site: call.site, branch: call.branch },
                )
            }));
        }
    }
}

fn endpoints_of(machine: &mut Machine, context: &Context, route: &Route) -> Vec<Endpoint> {
    let innermost = machine.layers(route.view).pop().unwrap_or(route.view);
    let class = machine
        .call_named(innermost, "as_view")
        .and_then(|call| machine.heir(call.callee))
        .or(route.view.class().map(Value::Class));
    let by_verb: Vec<_> =
        VERBS.iter().filter_map(|verb| Some((verb.to_uppercase(), declared(machine, class?, verb)?))).collect();
    let dispatcher = class.and_then(|class| declared(machine, class, "dispatch_request"));
    let listed =
        route.methods.or_else(|| declared(machine, class?, "methods")).map(|methods| methods_of(machine, methods));
    let implied =
        if by_verb.is_empty() { vec!["GET".into()] } else { by_verb.iter().map(|(verb, _)| verb.clone()).collect() };
    let mut endpoints = Vec::new();
    for method in listed.unwrap_or(implied) {
        let own = by_verb.iter().find(|(verb, _)| *verb == method).map(|(_, view)| *view);
        let Some(view) = own.or(dispatcher).or(by_verb.is_empty().then_some(route.view)) else { continue };
        let mut endpoint =
            Endpoint::new(machine.program, Framework::Flask, &context.app, &method, &route.path, route.site);
        (endpoint.handler, endpoint.doubt) = (Handler::inside(machine, view), context.doubt.clone());
        endpoint.run_first(machine, context.hooks.iter().map(|(hook, ..)| *hook), false);
        let own_name = route
            .name
            .map(|name| machine.shown(name))
            .or_else(|| Some(machine.program[machine.code_of(view).filter(|_| class.is_none())?].name.to_string()));
        let name = own_name.map_or(Value::unknown(), |name| {
            machine.string(format!("{}.{name}", context.blueprint).trim_start_matches('.'))
        });
        let facts = vec![("endpoint", name), ("blueprint", machine.string(&context.blueprint))];
        let request = Request { facts, ..Request::new(&method, &endpoint.path) };
        for &(hook, site, branch) in &context.hooks {
            // A hook that returns something has answered.
            let attempt = |machine: &mut Machine, hook, _| {
                machine.apply(hook, &[], site).map(|result| machine.chosen(result) == Value::Null)
            };
            let applies = machine.has_run(branch, route.branch);
            endpoint.guards.extend(machine.guard(Arg::from(hook), site, applies, &request, &attempt));
        }
        let mut decorators = context.decorators.clone();
        for (class, name) in class.into_iter().flat_map(|class| [(class, "decorators"), (class, "method_decorators")]) {
            let Some(all) = declared(machine, class, name) else { continue };
            let own = if matches!(all, Value::Object(_)) {
                machine.field(all, &method.to_lowercase()).unwrap_or(Value::Null)
            } else {
                all
            };
            let site = declared_at(machine, class, name).unwrap_or(route.site);
            decorators.extend(machine.items(own).into_iter().map(|decorator| (decorator, site)));
        }
        endpoint.guards.extend(
            decorators
                .into_iter()
                .filter_map(|(decorator, site)| decorator_guard(machine, decorator.into(), false, &request, site)),
        );
        let instance = class.and_then(Value::class).map(|class| machine.bean(class));
        for around in [dispatcher, class.map(|_| route.view)].into_iter().flatten().filter(|it| *it != view) {
            let attempt = |machine: &mut Machine, wrapper, _| {
                super::python_views::call_view(machine, wrapper, instance.as_slice(), route.site).map(|_| false)
            };
            endpoint.guards.extend(machine.wrapper_guards(around, route.site, &request, &attempt));
        }
        add_view_guards(machine, &mut endpoint, view, instance, false, &request, route.site);
        endpoints.push(endpoint);
    }
    endpoints
}
