//! NestJS: the controllers that an application's modules reach, under its global prefix and versioning.

mod decorators;
mod guards;
mod modules;

use throughline_program::{Site, Sym};
use throughline_syntax::{DefKind, Family};

use super::express::paths_of;
use crate::endpoint::{App, Endpoint, Framework, Handler};
use crate::machine::{Arguments, Certainty, ClassId, Machine, TermId, Value};
use crate::paths::{ANY, covers, from_colons, join_trimmed, starred};
use crate::project::{Gap, Project};
use crate::startup::Startup;
use decorators::Decorator;
use modules::Graph;

const STARTUP: Startup = Startup {
    family: Family::Script,
    packages: "@nestjs/core @nestjs/common",
    applications: "create",
    routers: "",
    registrations: "",
    stand_in: "",
};
const VERBS: &str = "Get Post Put Patch Delete Head Options All Sse Search";

/// What the bootstrap code says.
#[derive(Default)]
struct Application {
    app: App,
    prefix: String,
    /// Routes that the prefix is left off.
    exclusions: Vec<Value>,
    /// The text before a version's number, where versions are in the path.
    version_prefix: Option<String>,
    default_version: Option<Value>,
    guards: guards::Global,
    doubt: Option<String>,
}

pub fn read<'p>(project: &'p Project<'p>) -> Vec<Endpoint> {
    let controllers = decorated_classes(project, "Controller");
    let Some(mut machine) = controllers.first().and_then(|_| STARTUP.run(project)) else { return Vec::new() };
    let is_creation = |term: TermId| {
        machine.is_named(term, "create") && machine.receiver(term).is_some_and(|it| machine.is_named(it, "NestFactory"))
    };
    let mut creations: Vec<_> = machine.calls().into_iter().filter(|(term, _)| is_creation(*term)).collect();
    // A script that only writes a spec or seeds a database makes the application too, and never listens.
    let listens = |term: TermId| machine.calls_on(term).iter().any(|(call, _)| machine.is_named(*call, "listen"));
    let served: Vec<_> = creations.iter().filter(|(term, _)| listens(*term)).map(|(_, call)| call.args.at(0)).collect();
    creations.retain(|(term, call)| listens(*term) || !served.contains(&call.args.at(0)));
    let mut unclaimed: Vec<_> = controllers.into_iter().filter_map(|sym| machine.class_at(sym)).collect();
    let (mut endpoints, mut complete) = (Vec::new(), Vec::new());
    let mut applications: Vec<_> = creations
        .iter()
        .map(|(term, call)| (Graph::of(&mut machine, call.args.at(0).as_slice()), *term, call.site))
        .collect();
    unclaimed
        .retain(|class| !applications.iter().any(|(graph, ..)| graph.controllers.iter().any(|(it, _)| it == class)));
    let package = |machine: &Machine<'p>, class: ClassId| project.program.script_package(machine[class].sym.file);
    for (graph, term, site) in &mut applications {
        let home = project.program.script_package(site.file);
        match graph.is_partial {
            true => graph.controllers.extend(
                unclaimed.extract_if(.., |class| package(&machine, *class) == home).map(|class| (class, String::new())),
            ),
            false => complete.push(home),
        }
        let application = Application::read(&mut machine, *term, *site, graph);
        endpoints.extend(
            graph
                .controllers
                .iter()
                .flat_map(|(class, path)| application.endpoints(&mut machine, *class, path))
                .collect::<Vec<_>>(),
        );
    }
    let modules: Vec<_> = decorated_classes(project, "Module")
        .into_iter()
        .filter_map(|sym| machine.class_at(sym))
        .map(Value::Class)
        .collect();
    let everything = if !unclaimed.is_empty() { Graph::of(&mut machine, &modules) } else { Default::default() };
    for class in unclaimed {
        let Some(site) = project.site_in(machine[class].sym) else { continue };
        if complete.contains(&package(&machine, class)) {
            project.gap_at(Gap::NeverRegistered, site);
            continue;
        }
        let (app, guards) = (App::around(project.program, site), guards::Global::of_modules(&mut machine, &everything));
        let doubt = Some("the code that starts its application was not found, nor so its global guards".into());
        endpoints.extend(Application { app, guards, doubt, ..Application::default() }.endpoints(
            &mut machine,
            class,
            "",
        ));
    }
    endpoints
}

/// The classes with a decorator that is, or ends as, `name`, in packages that use Nest.
fn decorated_classes(project: &Project, name: &str) -> Vec<Sym> {
    let files = project
        .files(Family::Script)
        .filter(|file| project.imports(*file).any(|(_, path)| path.starts_with("@nestjs/")));
    let classes = files.flat_map(|file| {
        let unit = project.program.unit(file);
        let is_marked = |it: &throughline_syntax::Definition| {
            unit[it.annotations].iter().any(|mark| unit[unit.head(*mark)].name().is_some_and(|own| own.ends_with(name)))
        };
        let marked = unit
            .definitions()
            .filter(|(_, it)| it.kind == DefKind::Class && is_marked(it) && unit.function_around(it.parent).is_none());
        marked.map(|(def, _)| file.sym(def)).collect::<Vec<_>>()
    });
    classes.collect()
}

/// Whether a route of `exclude` or `forRoutes` is this one. With `is_start`, a plain path covers what is below it.
fn names_route(machine: &mut Machine, route: Value, method: &str, path: &str, is_start: bool) -> Certainty {
    let wanted = machine.field(route, "method").and_then(|method| machine.http_method(method));
    let pattern = from_colons(&machine.shown(machine.field(route, "path").unwrap_or(route)));
    let pattern = format!("{}{}", starred(&pattern), if is_start && wanted.is_none() { "/**" } else { "" });
    if wanted.is_none_or(|wanted| wanted == method) { covers(&pattern, path) } else { Certainty::Never }
}

impl Application {
    fn read(machine: &mut Machine, instance: TermId, site: Site, graph: &Graph) -> Self {
        let mut application = Self {
            app: App::created_at(machine.program, site),
            guards: guards::Global::of_modules(machine, graph),
            ..Self::default()
        };
        let (mut pending, mut calls) = (vec![instance], Vec::new());
        while let Some(receiver) = pending.pop() {
            let own = machine.calls_on(receiver);
            pending.extend(
                own.iter()
                    .map(|(term, _)| *term)
                    .filter(|term| ["set", "enable", "use"].iter().any(|start| machine[*term].name.starts_with(start))),
            );
            calls.extend(own);
        }
        for (term, call) in calls {
            let option = |machine: &Machine, name| machine.option(&call.args, name);
            match machine[term].name.as_str() {
                "setGlobalPrefix" => {
                    application.prefix = from_colons(&machine.shown(call.args.at(0).unwrap_or(Value::Null)));
                    application.exclusions =
                        option(machine, "exclude").map(|all| machine.items(all)).unwrap_or_default();
                }
                "enableVersioning" if option(machine, "type").is_none_or(|kind| machine.label(kind) == "URI") => {
                    let prefix = option(machine, "prefix")
                        .map(|prefix| if prefix == Value::Bool(false) { String::new() } else { machine.shown(prefix) });
                    (application.version_prefix, application.default_version) =
                        (Some(prefix.unwrap_or("v".into())), option(machine, "defaultVersion"));
                }
                "useGlobalGuards" | "use" => application.guards.add(machine, term, &call),
                _ => application.doubt = application.doubt.take().or_else(|| super::escape_doubt(machine, term)),
            }
        }
        application
    }

    fn endpoints(&self, machine: &mut Machine, class: ClassId, module_path: &str) -> Vec<Endpoint> {
        let lineage: Vec<_> = machine.lineage(Value::Class(class)).into_iter().filter_map(Value::class).collect();
        let of_class: Vec<_> =
            lineage.iter().flat_map(|it| Decorator::all(machine, machine[*it].sym, machine[*it].scope)).collect();
        let Some(options) =
            of_class.iter().find(|it| it.name == "Controller").map(|it| it.args.at(0).unwrap_or(Value::Null))
        else {
            return Vec::new();
        };
        let own_path = if matches!(options, Value::Object(_)) {
            machine.field(options, "path").unwrap_or(Value::Null)
        } else {
            options
        };
        let starts = paths_or_root(machine, own_path);
        let (mut endpoints, mut seen) = (Vec::new(), Vec::new());
        for holder in lineage {
            let (sym, scope) = (machine[holder].sym, machine[holder].scope);
            for (name, def) in machine.program.unit(sym.file).members(sym.def) {
                let method = sym.file.sym(def);
                if machine.program[method].kind != DefKind::Method || seen.contains(&name) {
                    continue;
                }
                seen.push(name);
                let own = Decorator::all(machine, method, scope);
                let Some(route) = own.iter().find(|it| throughline_core::text::listed(&it.name, VERBS)) else {
                    continue;
                };
                let verb = match route.name.as_str() {
                    "All" => ANY.into(),
                    "Sse" => "GET".into(),
                    verb => verb.to_uppercase(),
                };
                let version = own
                    .iter()
                    .find(|it| it.name == "Version")
                    .and_then(|it| it.args.at(0))
                    .or(machine.field(options, "version"));
                let ends = paths_or_root(machine, route.args.at(0).unwrap_or(Value::Null));
                for own_path in starts
                    .iter()
                    .flat_map(|start| ends.iter().map(move |end| join_trimmed(&join_trimmed(module_path, start), end)))
                {
                    for path in self.full_paths(machine, &verb, &own_path, version) {
                        if !machine.project.has_room(1, route.site) {
                            return endpoints;
                        }
                        let mut endpoint =
                            Endpoint::new(machine.program, Framework::Nest, &self.app, &verb, &path, route.site);
                        let handler =
                            Handler { class: Some(machine[class].sym), ..Handler::of(machine.program, method) };
                        (endpoint.handler, endpoint.doubt) = (Some(handler), self.doubt.clone());
                        endpoint.guards = self.guards.of_route(machine, &endpoint, &own_path, class, [&of_class, &own]);
                        endpoints.push(endpoint);
                    }
                }
            }
        }
        endpoints
    }

    fn full_paths(&self, machine: &mut Machine, method: &str, path: &str, version: Option<Value>) -> Vec<String> {
        let is_excluded =
            self.exclusions.iter().any(|route| names_route(machine, *route, method, path, false) == Certainty::Always);
        let versions =
            version.or(self.default_version).map(|it| machine.possibilities(it)).filter(|all| !all.is_empty());
        let segment = |version: Value| match &self.version_prefix {
            Some(prefix) if version != Value::Null && machine.label(version) != "VERSION_NEUTRAL" => {
                format!("{prefix}{}", machine.shown(version))
            }
            _ => String::new(),
        };
        let segments = versions.unwrap_or(vec![Value::Null]).into_iter().map(segment);
        segments
            .map(|segment| join_trimmed(&join_trimmed(if is_excluded { "" } else { &self.prefix }, &segment), path))
            .collect()
    }
}

fn paths_or_root(machine: &mut Machine, paths: Value) -> Vec<String> {
    Some(paths_of(machine, paths)).filter(|paths| !paths.is_empty()).unwrap_or(vec![String::new()])
}
