//! FastAPI. Prefixes and dependencies add up from the application, through each router, to the route.

mod dependencies;

use foldhash::HashSet;
use throughline_program::Site;
use throughline_syntax::Family;

use super::python_views::{add_view_guards, methods_of};
use super::{NOT_MOUNTED, escape_doubt, unknown_prefix};
use crate::endpoint::{App, Endpoint, Framework, Handler};
use crate::guards::Request;
use crate::machine::{Arg, Arguments, Branch, Call, Machine, Origin, TermId, Value};
use crate::paths::{from_braces, join};
use crate::project::{Gap, Project};
use crate::startup::Startup;

const STARTUP: Startup = Startup {
    family: Family::Python,
    packages: "fastapi fastapi_utils fastapi_restful",
    applications: "FastAPI",
    routers: "APIRouter InferringRouter",
    registrations: "get post put patch delete include_router add_api_route",
    stand_in: "APIRouter",
};

#[derive(Clone, Default)]
struct Context {
    app: App,
    prefix: String,
    dependencies: Vec<(Value, Site)>,
    /// Each with where and under what condition it was added.
    middleware: Vec<(Value, Site, Branch)>,
    doubt: Option<String>,
}

struct Reader<'m, 'p> {
    machine: &'m mut Machine<'p>,
    open: Vec<TermId>,
    endpoints: Vec<Endpoint>,
}

pub fn read<'p>(project: &'p Project<'p>) -> Vec<Endpoint> {
    let Some(mut machine) = STARTUP.run(project) else { return Vec::new() };
    let (mut routers, mut mounted) = (Vec::new(), HashSet::default());
    for (term, call) in machine.calls() {
        let receiver = machine
            .receiver(term)
            .map(|it| if machine.is_named(it, "router") { machine.receiver(it).unwrap_or(it) } else { it });
        routers.extend(
            [Some(term), receiver]
                .into_iter()
                .flatten()
                .filter(|it| is_router(&machine, *it))
                .map(|it| (it, call.site)),
        );
        if machine.is_named(term, "include_router mount") {
            mounted.extend(
                call.args
                    .iter()
                    .flat_map(|arg| machine.alternatives(arg.value))
                    .filter_map(|it| machine.library_part(it)),
            );
        }
    }
    routers.sort_by_key(|(router, _)| *router);
    routers.dedup_by_key(|(router, _)| *router);
    let is_application = |machine: &Machine, router: TermId| {
        machine.as_call(router).is_some() && machine.is_named(router, STARTUP.applications)
    };
    let has_application = routers.iter().any(|(router, _)| is_application(&machine, *router));
    let mut reader = Reader { machine: &mut machine, open: Vec::new(), endpoints: Vec::new() };
    for (router, site) in routers.into_iter().filter(|(router, _)| !mounted.contains(router)) {
        let context = match is_application(reader.machine, router) {
            true => Context { app: App::created_at(project.program, site), ..Context::default() },
            false => Context {
                app: App::around(project.program, site),
                prefix: unknown_prefix(has_application),
                doubt: Some(NOT_MOUNTED.into()),
                ..Context::default()
            },
        };
        reader.walk(router, context);
    }
    let is_overridden = project.mentions(Family::Python, "dependency_overrides").next().is_some();
    for guards in reader.endpoints.iter_mut().map(|endpoint| &mut endpoint.guards).filter(|_| is_overridden) {
        *guards = guards.drain(..).map(|guard| guard.doubted("may be replaced through dependency_overrides")).collect();
    }
    reader.endpoints
}

fn is_router(machine: &Machine, term: TermId) -> bool {
    let is_made = matches!(machine[term].origin, Origin::Call(_) | Origin::Instance(_));
    is_made
        && machine.is_from(term, STARTUP.packages)
        && (machine.is_named(term, STARTUP.applications) || machine.is_named(term, STARTUP.routers))
}

impl Reader<'_, '_> {
    /// `context`, with the prefix and dependencies that `call` adds.
    fn extended(&mut self, context: &Context, call: &Call) -> Context {
        let mut context = context.clone();
        if let Some(prefix) = call.args.named("prefix") {
            context.prefix = join(&context.prefix, &from_braces(&self.machine.shown(prefix)));
        }
        let dependencies = call.args.named("dependencies").map(|all| self.machine.items(all));
        context.dependencies.extend(dependencies.into_iter().flatten().map(|it| (it, call.site)));
        context
    }

    fn walk(&mut self, router: TermId, mut context: Context) {
        if self.open.contains(&router) {
            return;
        }
        self.open.push(router);
        if let Some(made) = self.machine.as_call(router) {
            context = self.extended(&context, &made);
            if let Some(prefix) =
                self.machine.field(Value::Term(router), "prefix").filter(|_| made.args.named("prefix").is_none())
            {
                context.prefix = join(&context.prefix, &from_braces(&self.machine.shown(prefix)));
            }
            // Each is `Middleware(Class, …)`.
            let listed = made.args.named("middleware").map(|all| self.machine.possibilities(all)).unwrap_or_default();
            for entry in listed.into_iter().filter_map(|it| self.machine.as_call(it.term()?)).collect::<Vec<_>>() {
                self.add_middleware(&mut context, &entry);
            }
        }
        let own_router = self.machine.member_term(router, "router".into());
        let mut calls = [router, own_router].map(|receiver| self.machine.calls_on(receiver)).concat();
        calls.sort_by_key(|(term, _)| *term);
        for (term, call) in &calls {
            match self.machine[*term].name.as_str() {
                "add_middleware" => self.add_middleware(&mut context, call),
                "middleware" => {
                    let decorated = self.machine.calls_of(*term).into_iter().filter_map(|(_, it)| it.args.at(0));
                    context.middleware.extend(decorated.map(|function| (function, call.site, call.branch)));
                }
                _ => context.doubt = context.doubt.take().or_else(|| escape_doubt(self.machine, *term)),
            }
        }
        calls.iter().for_each(|(term, call)| self.register(*term, call, &context));
        self.open.pop();
    }

    fn add_middleware(&mut self, context: &mut Context, call: &Call) {
        let middleware = match (call.args.at(0), call.args.named("dispatch")) {
            (_, Some(function)) => function,
            (Some(class @ Value::Class(_)), _) => {
                let args = [&[Arg::from(Value::Next)], &call.args[1..]].concat();
                self.machine.settled(call.site.file, |machine| machine.call(class, None, args, call.site))
            }
            (other, _) => other.unwrap_or(Value::Null),
        };
        context.middleware.push((middleware, call.site, call.branch));
    }

    fn register(&mut self, term: TermId, call: &Call, outer: &Context) {
        let (name, args, project) = (self.machine[term].name, &call.args[..], self.machine.project);
        let mut context = self.extended(outer, call);
        let decorated = self.machine.calls_of(term).into_iter().filter_map(|(_, call)| call.args.at(0)).collect();
        let listed = args.named("methods").map_or(vec!["GET".into()], |methods| methods_of(self.machine, methods));
        let (views, methods): (Vec<_>, _) = match name.as_str() {
            "get" | "post" | "put" | "patch" | "delete" | "head" | "options" | "trace" => {
                (decorated, vec![name.to_uppercase()])
            }
            "api_route" | "route" => (decorated, listed),
            "add_api_route" | "add_route" => {
                (Vec::from_iter(args.given(1, "endpoint route").map(|view| view.value)), listed)
            }
            "include_router" | "mount" => {
                if name == "mount" {
                    context.prefix = join(
                        &context.prefix,
                        &self.machine.shown(args.given(0, "path").map_or(Value::Null, |path| path.value)),
                    );
                    context.dependencies.clear();
                }
                let inner = args
                    .given(usize::from(name == "mount"), "router app")
                    .map(|inner| self.machine.alternatives(inner.value));
                for inner in inner.into_iter().flatten().filter(|it| *it != Value::Null) {
                    match self.machine.library_part(inner) {
                        Some(inner) if is_router(self.machine, inner) => {
                            if project.follows_mount(self.open.len(), call.site) {
                                self.walk(inner, context.clone());
                            }
                        }
                        Some(inner) if self.machine.is_named(inner, "StaticFiles") => {}
                        Some(_) => project.gap_at(Gap::LibraryRoutes, call.site),
                        None => project.gap_at(Gap::UnknownMount, call.site),
                    }
                }
                return;
            }
            "websocket" | "add_api_websocket_route" | "add_websocket_route" => {
                return project.gap_at(Gap::Sockets, call.site);
            }
            _ => return,
        };
        // Starlette's own routes take no dependencies.
        if name == "route" || name == "add_route" {
            context.dependencies.clear();
        }
        for path in self.machine.texts(args.given(0, "path").map_or(Value::Null, |path| path.value)) {
            let path = join(&context.prefix, &from_braces(&path));
            for (view, method) in views.iter().flat_map(|view| methods.iter().map(move |method| (*view, method))) {
                if !project.has_room(1, call.site) {
                    return;
                }
                self.endpoints.push(endpoint(self.machine, &context, method, &path, view, call));
            }
        }
    }
}

fn endpoint(machine: &mut Machine, context: &Context, method: &str, path: &str, view: Value, call: &Call) -> Endpoint {
    let mut endpoint = Endpoint::new(machine.program, Framework::FastApi, &context.app, method, path, call.site);
    (endpoint.handler, endpoint.doubt) = (Handler::inside(machine, view), context.doubt.clone());
    let mut request = Request::new(method, &endpoint.path);
    request.facts.push(("type", machine.string("http")));
    for &(middleware, site, branch) in &context.middleware {
        let attempt = |machine: &mut Machine, middleware: Value, incoming: Value| {
            let method = super::python_views::declared(machine, middleware, "dispatch");
            match method.or(Some(middleware).filter(|it| it.is_function())) {
                Some(dispatch) => machine.apply(dispatch, &[incoming, Value::Next], site).map(|_| false),
                None => machine
                    .call_member(
                        middleware,
                        "__call__".into(),
                        [incoming, Value::unknown(), Value::unknown()].map(Arg::from).into(),
                        site,
                    )
                    .map(|_| machine.class_of(middleware).is_none()),
            }
        };
        let applies = machine.has_run(branch, call.branch);
        endpoint.guards.extend(machine.guard(middleware.into(), site, applies, &request, &attempt));
    }
    let declared = Vec::from_iter(context.dependencies.iter().copied().chain(dependencies::of_view(machine, view)));
    let functions = dependencies::functions(machine, declared.iter().map(|(marker, _)| *marker).collect());
    endpoint.run_first(machine, functions, true);
    endpoint.guards.extend(
        declared.into_iter().filter_map(|(dependency, site)| dependencies::guard(machine, dependency, site, &request)),
    );
    add_view_guards(machine, &mut endpoint, view, None, false, &request, call.site);
    endpoint
}
