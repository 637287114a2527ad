//! Spring MVC and servlets. Mappings are declared, and guards are configured apart from them, by path.

mod annotations;
mod applications;
mod aspects;
mod beans;
mod descriptors;
mod filters;
mod mappings;
mod method_security;
mod rules;
mod security;
mod servlets;
mod shiro;

use crate::endpoint::{Effect, Endpoint};
use crate::guards::Request;
use crate::machine::Machine;
use crate::project::Project;

pub fn read<'p>(project: &'p Project<'p>) -> Vec<Endpoint> {
    let mut all = Vec::new();
    for application in applications::find(project) {
        let machine = &mut Machine::new(project);
        machine.java_modules = application.modules.clone();
        machine.relevant.extend(application.classes.iter().map(|class| class.file));
        let mut routes = mappings::read(machine, &application);
        routes.extend(servlets::read(machine, &application));
        routes.retain(|route| {
            route
                .classes
                .first()
                .is_none_or(|class| application.serves(project.program.java_module(&project.program[class.file].path)))
        });
        if routes.is_empty() {
            continue;
        }
        let (security, shiro) = (security::read(machine, &application), shiro::read(machine, &application));
        let (constraints, methods) =
            (servlets::constraints(machine, &application), method_security::Enabled::read(machine, &application));
        let checks = filters::read(machine, &application, &security.filters);
        let is_secured = !security.is_empty() || shiro.is_some();
        let doubt = application
            .gateway
            .as_ref()
            .filter(|_| !is_secured)
            .map(|gateway| format!("the gateway in {gateway} may check logins for it"));
        let broken = descriptors::unreadable(project, &application)
            .map(|file| format!("{file} could not be read, and may guard it"));
        let doubt = doubt.or(broken);
        let base_path = application.base_path(machine);
        for mut route in routes.into_iter().take_while(|_| !project.cancel.is_cancelled()) {
            let marks = route.marks(machine);
            let facts = Vec::from_iter(
                route.methods.first().map(|method| ("getMethod.Name", machine.string(&project.program[*method].name))),
            );
            let request = Request {
                marks,
                facts,
                mount: base_path.clone().unwrap_or_default(),
                ..Request::new(&route.endpoint.method, &route.endpoint.path)
            };
            let mut guards = Vec::from_iter(servlets::constraint_on(&constraints, &route.endpoint));
            guards.extend(security.guard(machine, &route));
            guards.extend(shiro.as_ref().and_then(|rules| rules::decide(machine, rules, &route)));
            if guards.iter().any(|guard| guard.effect == Effect::Refuses) {
                machine.note_guarded(&request);
            }
            guards.extend(checks.iter().filter_map(|check| check.guard(machine, &route, &request)));
            guards.extend(methods.guards(machine, &application, &route, &request, &checks));
            let guards = guards.into_iter().map(|guard| security.allowing_for_anonymous_roles(guard)).collect();
            (route.endpoint.guards, route.endpoint.doubt) = (guards, doubt.clone().or(application.doubt.clone()));
            all.push(Endpoint { base_path: base_path.clone(), ..route.endpoint });
        }
    }
    all
}
