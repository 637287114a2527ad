//! Servlets, by `@WebServlet`, web.xml or a registration bean, and the container's own constraints.

use throughline_core::files::file_name;
use throughline_program::Sym;

use super::annotations::find;
use super::applications::Application;
use super::beans::{is_bean_with, run};
use super::descriptors::{self, Element};
use super::mappings::Route;
use super::rules::chained_on;
use crate::endpoint::{Effect, Endpoint, Framework, Guard, Handler};
use crate::machine::{Arguments, Certainty, Machine, Value};
use crate::paths::{ANY, covers};
use crate::project::Project;

/// A URL pattern, the methods that it is limited to, and what it asks for.
pub type Constraint = (String, Vec<String>, Guard);

/// A servlet's URL pattern in Ant's syntax. Only `/a/*` and `*.ext` are patterns at all.
pub fn ant_pattern(pattern: &str) -> String {
    match (pattern.strip_suffix("/*"), pattern.strip_prefix("*.")) {
        (Some(start), _) => format!("{start}/**"),
        (_, Some(extension)) => format!("/**/*.{extension}"),
        _ if pattern == "*" => "/**".into(),
        // Elsewhere two stars are plain letters, which no route has.
        _ => pattern.replace("**", "\0"),
    }
}

/// What `collect` finds in each web.xml.
pub fn in_descriptors<T>(project: &Project, application: &Application, collect: impl Fn(Element) -> Vec<T>) -> Vec<T> {
    let files = application.resources(project).filter(|(path, _)| file_name(path) == "web.xml");
    files.flat_map(|(path, text)| descriptors::read(path, text, &collect)).collect()
}

/// The application's class with this qualified name.
pub fn class_named(project: &Project, application: &Application, qualified: &str) -> Option<Sym> {
    let (package, name) = qualified.rsplit_once('.').unwrap_or(("", qualified));
    application.classes.iter().copied().find(|class| {
        project.program[*class].name == name && project.program.unit(class.file).package.unwrap_or_default() == package
    })
}

/// Spring Boot's own server finds annotated servlets and filters only when it is told to look.
pub fn reads_annotations(project: &Project, application: &Application) -> bool {
    let is_complete = !in_descriptors(project, application, |top| {
        Vec::from_iter((top.attribute("metadata-complete") == Some("true")).then_some(()))
    })
    .is_empty();
    let is_told = || {
        ["ServletComponentScan", "SpringBootServletInitializer"]
            .iter()
            .any(|name| !project.program.files_naming((*name).into()).is_empty())
    };
    !is_complete && (application.starter.is_none() || is_told())
}

pub fn read(machine: &mut Machine, application: &Application) -> Vec<Route> {
    let (project, program) = (machine.project, machine.program);
    let mut mapped = in_descriptors(project, application, |top| {
        let classes = top.table("servlet", "servlet-name", "servlet-class");
        let class_of = |name: Vec<String>| classes.get(name.first()?)?.first();
        let each = top.all("servlet-mapping").filter_map(|it| {
            Some((class_named(project, application, class_of(it.texts("servlet-name"))?)?, it.texts("url-pattern")))
        });
        each.collect()
    });
    for &class in application
        .classes
        .iter()
        .filter(|class| program.unit(class.file).annotation(class.def, "WebServlet").is_some())
    {
        mapped.extend(find(project, &[class], "WebServlet").map(|it| (class, it.texts(machine, "value urlPatterns"))));
    }
    for (bean, method, _) in
        application.bean_methods(machine, |project, method| is_bean_with(project, method, "ServletRegistrationBean"))
    {
        let (servlet, patterns) = registration(machine, bean, method);
        mapped.extend(machine.class_of(servlet).map(|class| (machine[class].sym, patterns)));
    }
    let mut routes = Vec::new();
    for (class, patterns) in mapped {
        let classes = project.resolver.lineage(class);
        let declared = |name: &str| {
            classes.iter().find_map(|holder| {
                Some(holder.file.sym(program.unit(holder.file).members_named(holder.def, name.into()).next()?))
            })
        };
        let by_verb = ["Get", "Post", "Put", "Patch", "Delete"]
            .into_iter()
            .filter_map(|verb| Some((verb, declared(&format!("do{verb}"))?)));
        let handlers: Vec<_> = declared("service").map_or_else(|| by_verb.collect(), |service| vec![(ANY, service)]);
        for (pattern, (verb, method)) in
            patterns.iter().flat_map(|pattern| handlers.iter().map(move |handler| (pattern, *handler)))
        {
            let Some(site) = project.site_in(class).filter(|site| project.has_room(1, *site)) else { break };
            let mut endpoint = Endpoint::new(
                program,
                Framework::Servlet,
                &application.app,
                verb,
                &crate::paths::join("", pattern),
                site,
            );
            endpoint.handler = Some(Handler::of(program, method));
            routes.push(Route { endpoint, methods: vec![method], classes: classes.clone() });
        }
    }
    routes
}

/// The servlet or filter that a registration bean holds, and its URL patterns. None of either if it is disabled.
pub fn registration(machine: &mut Machine, bean: Value, method: Sym) -> (Value, Vec<String>) {
    let made = run(machine, bean, method).1;
    let Some(term) = machine.library_part(made) else { return (Value::Null, Vec::new()) };
    let mut args = machine.arguments_of(term);
    for (setter, call) in chained_on(machine, term) {
        match machine[setter].name.as_str() {
            "setEnabled" if call.args.at(0) == Some(Value::Bool(false)) => return (Value::Null, Vec::new()),
            "setFilter" | "setServlet" => args.splice(0..0, call.args.iter().copied()).for_each(drop),
            "addUrlPatterns" | "setUrlPatterns" | "addUrlMappings" | "setUrlMappings" => args.extend(&call.args),
            _ => {}
        }
    }
    (args.at(0).unwrap_or(Value::Null), args.iter().skip(1).flat_map(|arg| machine.texts(arg.value)).collect())
}

pub fn constraints(machine: &Machine, application: &Application) -> Vec<Constraint> {
    in_descriptors(machine.project, application, |top| {
        let each = top.all("security-constraint").flat_map(|constraint| {
            let effect =
                if constraint.all("auth-constraint").next().is_some() { Effect::Refuses } else { Effect::Admits };
            let guard = constraint.guard("security-constraint", effect, constraint.texts("role-name"));
            let collections: Vec<_> = constraint.all("web-resource-collection").collect();
            collections.into_iter().flat_map(move |it| {
                let (omitted, guard) = (it.texts("http-method-omission"), guard.clone());
                let others = crate::paths::METHODS
                    .split(' ')
                    .map(String::from)
                    .filter(|method| !omitted.is_empty() && !omitted.contains(method));
                let methods: Vec<_> = it.texts("http-method").into_iter().chain(others).collect();
                it.texts("url-pattern").into_iter().map(move |pattern| (pattern, methods.clone(), guard.clone()))
            })
        });
        each.collect()
    })
}

/// The best pattern decides, whatever the order. Of its constraints, one that asks for nothing wins.
pub fn constraint_on(constraints: &[Constraint], endpoint: &Endpoint) -> Option<Guard> {
    let matching = constraints
        .iter()
        .filter(|(pattern, ..)| pattern == "/" || covers(&ant_pattern(pattern), &endpoint.path) == Certainty::Always);
    let (best, ..) = matching.max_by_key(|(pattern, ..)| {
        (pattern != "/", !pattern.contains('*'), !pattern.starts_with('*'), pattern.len())
    })?;
    let own = constraints
        .iter()
        .filter(|(pattern, methods, _)| pattern == best && (methods.is_empty() || methods.contains(&endpoint.method)));
    own.map(|(.., guard)| guard).min_by_key(|guard| guard.effect == Effect::Refuses).cloned()
}
