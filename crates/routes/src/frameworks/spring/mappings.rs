//! Controllers' mappings: written, inherited, or generated from a spec.

use foldhash::{HashMap, HashSet};
use throughline_core::text::listed;
use throughline_openapi::Operation;
use throughline_program::{Site, Sym};
use throughline_syntax::{DefKind, Name};

use super::annotations::{Annotation, annotations, find};
use super::applications::Application;
use super::beans::{is_bean_with, run};
use crate::endpoint::{Endpoint, Framework, Handler};
use crate::guards::Request;
use crate::machine::{Arguments, Certainty, Machine, Value, hole};
use crate::paths::{ANY, from_braces, join_trimmed};
use crate::project::{Gap, Project};

const MAPPINGS: &str = "RequestMapping GetMapping PostMapping PutMapping PatchMapping DeleteMapping \
    HttpExchange GetExchange PostExchange PutExchange PatchExchange DeleteExchange";

pub struct Route {
    pub endpoint: Endpoint,
    /// The handler and the methods that it overrides.
    pub methods: Vec<Sym>,
    /// Its class and that one's supertypes.
    pub classes: Vec<Sym>,
}

impl Route {
    /// The method's annotations, then the class's.
    pub fn annotations(&self, project: &Project) -> Vec<Annotation> {
        self.methods.iter().chain(&self.classes).flat_map(|element| annotations(project, *element)).collect()
    }

    /// The annotations, as code that asks for one gets them.
    pub fn marks(&self, machine: &mut Machine) -> Vec<(Value, Value)> {
        self.annotations(machine.project).iter().map(|it| (machine.string(&it.name), it.instance(machine))).collect()
    }
}

/// The paths and the methods of a mapping. No methods means all.
fn parts(machine: &mut Machine, mapping: &Annotation) -> (Vec<String>, Vec<String>) {
    let paths: Vec<_> = mapping.texts(machine, "value path url").iter().map(|path| from_braces(path)).collect();
    let methods = match mapping.name.trim_end_matches("Mapping").trim_end_matches("Exchange") {
        "Request" | "Http" => {
            let given =
                mapping.value(machine, "method").map(|methods| machine.possibilities(methods)).unwrap_or_default();
            given.into_iter().filter_map(|method| machine.http_method(method)).collect()
        }
        verb => vec![verb.to_uppercase()],
    };
    (if paths.is_empty() { vec![String::new()] } else { paths }, methods)
}

pub fn read(machine: &mut Machine, application: &Application) -> Vec<Route> {
    let (project, program) = (machine.project, machine.program);
    let (prefixes, mut routes) = (path_prefixes(machine, application), view_controllers(machine, application));
    for &class in application.classes.iter().filter(|class| !program[**class].annotations.is_empty()) {
        let own = annotations(project, class);
        let has = |names: &str| own.iter().any(|it| listed(&it.name, names));
        let is_controller = has("Controller RestController") || has("RequestMapping") && has("Component Service");
        let generated = generated_supertype(project, class);
        let is_delegate = generated.is_some_and(|(name, _)| name.ends_with("Delegate"));
        if !is_controller && !is_delegate {
            continue;
        }
        let classes = project.resolver.lineage(class);
        let of_class = find(project, &classes, MAPPINGS).map(|mapping| parts(machine, &mapping));
        let prefix = prefix_of(machine, &prefixes, &own, class);
        let members = classes.iter().flat_map(|holder| {
            program.unit(holder.file).members(holder.def).into_iter().map(|(_, def)| holder.file.sym(def))
        });
        let members: Vec<_> = members.filter(|it| program[*it].kind == DefKind::Method).collect();
        let mut by_name = HashMap::<_, Vec<_>>::default();
        members.iter().for_each(|it| by_name.entry(program[*it].name).or_default().push(*it));
        let (mut hidden, first_route) = (HashSet::<Sym>::default(), routes.len());
        for &method in &members {
            if hidden.contains(&method) {
                continue;
            }
            // An inherited method may implement an interface that its own class does not.
            let is_namesake = |other: &&Sym| {
                **other != method
                    && program.parent(**other) != program.parent(method)
                    && program[**other].shape().parameters.len() == program[method].shape().parameters.len()
            };
            let mut overridden: Vec<_> = by_name[&program[method].name].iter().filter(is_namesake).copied().collect();
            if !overridden.is_empty() {
                let exact = project.resolver.overridden(method);
                overridden.retain(|other| {
                    exact.contains(other)
                        || !project.resolver.lineage(program.parent(method)).contains(&program.parent(*other))
                });
            }
            hidden.extend(&overridden);
            let methods = [&[method], &overridden[..]].concat();
            let (site, (paths, verbs)) = match (
                find(project, &methods, MAPPINGS),
                generated.and_then(|_| operation_of(project, application, method)),
            ) {
                (Some(mapping), _) => (mapping.site(), parts(machine, &mapping)),
                (None, Some(operation)) => {
                    // The generated controller has the spec's base path; a written one has its own.
                    let base = operation.base_path.as_deref().filter(|_| is_delegate).unwrap_or_default();
                    let Some(site) = project.site_in(method) else { continue };
                    (site, (vec![join_trimmed(base, &operation.path)], vec![operation.method.clone()]))
                }
                (None, None) => continue,
            };
            let (starts, mut verbs) = of_class
                .clone()
                .map_or((vec![String::new()], verbs.clone()), |(starts, more)| (starts, [verbs, more].concat()));
            verbs.extend(verbs.is_empty().then(|| ANY.into()));
            for (start, end) in starts.iter().flat_map(|start| paths.iter().map(move |end| (start, end))) {
                if !project.has_room(verbs.len(), site) {
                    return routes;
                }
                let start = start.strip_suffix("/*").filter(|_| !end.is_empty()).unwrap_or(start);
                let path = join_trimmed(&join_trimmed(&prefix, start), end);
                for verb in &verbs {
                    let mut endpoint = Endpoint::new(program, Framework::Spring, &application.app, verb, &path, site);
                    let name = format!("{}.{}", program[class].name, program[method].name);
                    endpoint.handler = Some(Handler { name, class: Some(class), ..Handler::of(program, method) });
                    // An interface or a base class may be shared with other applications.
                    if site.file != class.file {
                        (endpoint.file, endpoint.line) = (
                            program[class.file].path.clone(),
                            program[if method.file == class.file { method } else { class }].line as usize,
                        );
                    }
                    routes.push(Route { endpoint, methods: methods.clone(), classes: classes.clone() });
                }
            }
        }
        generated
            .filter(|_| routes.len() == first_route)
            .into_iter()
            .for_each(|(_, site)| project.gap_at(Gap::UnknownMount, site));
    }
    routes
}

/// An interface that is not in the project and is named as a generator names one.
fn generated_supertype(project: &Project, class: Sym) -> Option<(Name, Site)> {
    let unit = project.program.unit(class.file);
    let supertypes = unit[class.def]
        .shape()
        .supertypes
        .iter()
        .filter_map(|it| Some((unit[unit.head(*it)].name()?, class.file.site(unit.head(*it)))));
    supertypes.into_iter().find(|(name, site)| {
        (name.ends_with("Api") || name.ends_with("ApiDelegate")) && project.resolver.definition(*site).is_none()
    })
}

/// The operation whose id a method is named after. The application's own specs come first.
fn operation_of<'p>(project: &Project<'p>, application: &Application, method: Sym) -> Option<&'p Operation> {
    let letters = |name: &str| name.chars().filter(|it| it.is_alphanumeric()).collect::<String>().to_lowercase();
    let name = letters(&project.program[method].name);
    let named = project.operations.iter().filter(|it| {
        it.id.as_ref().map_or_else(|| letters(&format!("{}{}", it.path, it.method)), |id| letters(id)) == name
    });
    named.min_by_key(|it| {
        application
            .modules
            .iter()
            .position(|module| *module == project.program.java_module(&it.spec))
            .unwrap_or(usize::MAX)
    })
}

/// Each configured prefix, with the predicate that picks its controllers.
fn path_prefixes(machine: &mut Machine, application: &Application) -> Vec<(String, Value, Site)> {
    let mut found = Vec::new();
    for (bean, method, _) in application.bean_methods(machine, |project, method| {
        listed(&project.program[method].name, "configurePathMatch configurePathMatching")
    }) {
        for call in run(machine, bean, method)
            .2
            .into_iter()
            .filter_map(|term| machine.call_named(Value::Term(term), "addPathPrefix"))
        {
            found.extend(call.args.at(0).zip(call.args.at(1)).map(|(prefix, test)| {
                (from_braces(&machine.with_properties(&machine.shown(prefix))), test, call.site)
            }));
        }
    }
    for (bean, method, _) in
        application.bean_methods(machine, |project, method| is_bean_with(project, method, "WebMvcRegistrations"))
    {
        let (registrations, Some(site)) = (run(machine, bean, method).1, machine.project.site_in(method)) else {
            continue;
        };
        let calls = machine.calls_made_by(site.file, |machine| {
            machine.call_member(registrations, "getRequestMappingHandlerMapping".into(), Vec::new(), site)
        });
        for table in calls.into_iter().filter_map(|term| machine.call_named(term, "setPathPrefixes")?.args.at(0)) {
            let entries =
                if table.is_opaque() { vec![(hole("prefix").as_str().into(), table)] } else { machine.fields(table) };
            found.extend(entries.into_iter().map(|(prefix, test)| (prefix.to_string(), test, site)));
        }
    }
    found
}

/// The first prefix whose predicate takes `class`.
fn prefix_of(machine: &mut Machine, prefixes: &[(String, Value, Site)], own: &[Annotation], class: Sym) -> String {
    let (package, name) = (machine.program.unit(class.file).package.unwrap_or_default(), machine.program[class].name);
    for &(ref prefix, test, site) in prefixes {
        let given =
            machine.made_with(test).into_iter().flat_map(|arg| machine.possibilities(arg.value)).collect::<Vec<_>>();
        let is_any = |test: &dyn Fn(Value) -> bool| Certainty::of(given.iter().copied().any(test));
        let package_of = |value: Value| value.class().and_then(|it| machine.program.unit(machine[it].sym.file).package);
        let applies = match machine.label(test).as_str() {
            "forAnyHandlerType" => Certainty::Always,
            "forAnnotation" => is_any(&|it| own.iter().any(|own| own.name == machine.label(it))),
            "forBasePackage" => is_any(&|it| package.starts_with(&machine.spelled(it))),
            "forBasePackageClass" => {
                is_any(&|it| package_of(it).is_some_and(|base| package.starts_with(base.as_str())))
            }
            "forAssignableType" => is_any(&|it| {
                it.class().is_some_and(|base| machine.project.resolver.lineage(class).contains(&machine[base].sym))
            }),
            _ => {
                let facts = [
                    ("Package", &*package),
                    ("PackageName", &package),
                    ("SimpleName", &name),
                    ("Name", &format!("{package}.{name}")),
                ];
                let facts = facts.map(|(key, text)| (key, machine.string(text))).into();
                let marks = own.iter().map(|it| (machine.string(&it.name), Value::Bool(true))).collect();
                machine.holds(&Request { facts, marks, ..Request::default() }, &|machine, class| {
                    machine.apply(test, &[class], site)
                })
            }
        };
        match applies {
            Certainty::Always => return prefix.clone(),
            Certainty::Perhaps => return hole("prefix"),
            Certainty::Never => {}
        }
    }
    String::new()
}

/// Pages and redirects that have no handler.
fn view_controllers(machine: &mut Machine, application: &Application) -> Vec<Route> {
    let mut routes = Vec::new();
    for (bean, method, _) in
        application.bean_methods(machine, |project, method| project.program[method].name == "addViewControllers")
    {
        for term in run(machine, bean, method).2 {
            let Some(call) = machine.call_named(Value::Term(term), "addViewController addRedirectViewController")
            else {
                continue;
            };
            let path = join_trimmed("", &from_braces(&machine.shown(call.args.at(0).unwrap_or(Value::Null))));
            let endpoint = Endpoint::new(machine.program, Framework::Spring, &application.app, "GET", &path, call.site);
            routes.push(Route { endpoint, methods: Vec::new(), classes: Vec::new() });
        }
    }
    routes
}
