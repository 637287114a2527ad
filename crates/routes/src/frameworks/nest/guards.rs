//! Middleware, then guards: the global ones, the controller's and the method's. None overrides another.

use throughline_program::Site;

use super::decorators::Decorator;
use super::modules::Graph;
use super::names_route;
use crate::endpoint::{Effect, Endpoint, Guard};
use crate::frameworks::express::middleware_guard;

use crate::guards::Request;
use crate::guards::vocabulary::may_name_roles;
use crate::machine::{Arg, Arguments, Call, Certainty, ClassId, Machine, Origin, TermId, Value};

#[derive(Default)]
pub struct Global {
    guards: Vec<(Value, Site, Certainty)>,
    middleware: Vec<Middleware>,
}

struct Middleware {
    handlers: Vec<Value>,
    /// Paths, `{ path, method }` and controllers.
    routes: Vec<Value>,
    exclusions: Vec<Value>,
    /// `app.use` sees the whole path, where a module's routes leave the global prefix out.
    sees_prefix: bool,
    site: Site,
    applies: Certainty,
}

/// The instance that Nest makes of a class.
fn instance(machine: &mut Machine, value: Value) -> Value {
    let each: Vec<_> =
        machine.alternatives(value).into_iter().map(|it| it.class().map_or(it, |class| machine.bean(class))).collect();
    machine.either(each)
}

impl Global {
    pub fn of_modules(machine: &mut Machine, graph: &Graph) -> Self {
        let mut global = Self::default();
        for &(listed, site) in &graph.providers {
            for provider in machine.possibilities(listed) {
                if machine.field(provider, "provide").is_none_or(|token| machine.label(token) != "APP_GUARD") {
                    continue;
                }
                let made = ["useClass", "useExisting", "useValue"].iter().find_map(|key| machine.field(provider, key));
                let factory = machine.get(provider, "useFactory");
                let guard = made.unwrap_or_else(|| {
                    machine.settled(site.file, |machine| {
                        let args = machine.code_of(factory).map(|code| machine.injected_arguments(code)).transpose()?;
                        machine.call(factory, None, args.unwrap_or_default(), site)
                    })
                });
                global.guards.push((
                    guard,
                    site,
                    if provider == listed { Certainty::Always } else { Certainty::Perhaps },
                ));
            }
        }
        graph.modules.iter().for_each(|module| global.configure(machine, *module));
        global
    }

    /// Runs a module's `configure(consumer)`.
    fn configure(&mut self, machine: &mut Machine, module: ClassId) {
        let method = machine.declared_member(Value::Class(module), "configure").unwrap_or_default();
        let Some(site) = method.and(machine.project.site_in(machine[module].sym)) else {
            return;
        };
        let (bean, class) = (machine.bean(module), machine.root("MiddlewareConsumer"));
        let consumer = Value::Term(machine.derived(machine[class].name, Origin::Instance(class)));
        let calls = machine.calls_made_by(site.file, |machine| {
            machine.call_member(bean, "configure".into(), vec![consumer.into()], site)
        });
        for term in calls
            .into_iter()
            .filter_map(Value::term)
            .filter(|term| machine.is_named(*term, "forRoutes"))
            .collect::<Vec<_>>()
        {
            let mut given = [Vec::new(), Vec::new(), Vec::new()];
            let links: Vec<_> =
                machine.chain(term).filter_map(|link| Some((machine[link].name, machine.as_call(link)?))).collect();
            for (name, call) in &links {
                let Some(at) = ["forRoutes", "exclude", "apply"].iter().position(|known| name == known) else {
                    continue;
                };
                given[at].extend(call.args.iter().flat_map(|arg| machine.flattened(arg.value)));
                if name == "apply" {
                    let ([routes, exclusions, handlers], applies) = (given, machine.has_run(links[0].1.branch, None));
                    self.middleware.push(Middleware {
                        handlers,
                        routes,
                        exclusions,
                        sees_prefix: false,
                        site: call.site,
                        applies,
                    });
                    break;
                }
            }
        }
    }

    /// A call of `useGlobalGuards` or `use`.
    pub fn add(&mut self, machine: &mut Machine, term: TermId, call: &Call) {
        let (mut values, applies): (Vec<_>, _) = (
            call.args.iter().flat_map(|arg| machine.flattened(arg.value)).collect(),
            machine.has_run(call.branch, None),
        );
        if machine[term].name == "useGlobalGuards" {
            // `app.get(Guard)` gives the instance of a class.
            let guards =
                values.into_iter().map(|it| machine.call_named(it, "get").and_then(|get| get.args.at(0)).unwrap_or(it));
            return self.guards.extend(guards.map(|guard| (guard, call.site, applies)));
        }
        let mut routes: Vec<_> = values.extract_if(.., |value| matches!(value, Value::Text(_))).collect();
        if routes.is_empty() {
            routes.push(machine.string("/"));
        }
        self.middleware.push(Middleware {
            handlers: values,
            routes,
            exclusions: Vec::new(),
            sees_prefix: true,
            site: call.site,
            applies,
        });
    }

    /// `own_path` lacks the global prefix and the version. `decorators` are the class's, then the method's.
    pub fn of_route(
        &self,
        machine: &mut Machine,
        endpoint: &Endpoint,
        own_path: &str,
        controller: ClassId,
        decorators: [&[Decorator]; 2],
    ) -> Vec<Guard> {
        let marks: Vec<_> = decorators.iter().rev().flat_map(|list| list.iter()).filter_map(Decorator::mark).collect();
        let request = Request {
            marks: marks.clone(),
            class_marks: decorators[0].iter().filter_map(Decorator::mark).count(),
            ..Request::new(&endpoint.method, &endpoint.path)
        };
        let mut found = Vec::new();
        for middleware in &self.middleware {
            let path = if middleware.sees_prefix { &endpoint.path } else { own_path };
            let mut names = |routes: &[Value], is_start| {
                let each = routes.iter().map(|route| match route.class() {
                    Some(class) => Certainty::of(class == controller),
                    None => names_route(machine, *route, &endpoint.method, path, is_start),
                });
                each.max().unwrap_or(Certainty::Never)
            };
            let applies =
                names(&middleware.routes, true).min(!names(&middleware.exclusions, false)).min(middleware.applies);
            for &handler in &middleware.handlers {
                let (name, made) = (machine.label(handler), instance(machine, handler));
                let function = if machine.class_of(made).is_some() { machine.get(made, "use") } else { made };
                let guard = middleware_guard(machine, function.into(), middleware.site, applies, &request);
                found.extend(
                    guard.map(|guard| if name.is_empty() { guard } else { Guard { name: name.to_string(), ..guard } }),
                );
            }
        }
        let mut guards = self.guards.clone();
        // Decorators are applied from the bottom up.
        for used in decorators.iter().flat_map(|list| list.iter().rev()).filter(|it| it.name == "UseGuards") {
            guards.extend(
                used.args
                    .iter()
                    .flat_map(|arg| machine.flattened(arg.value))
                    .map(|guard| (guard, used.site, Certainty::Always)),
            );
        }
        for (guard, site, applies) in guards {
            let attempt = |machine: &mut Machine, guard, context: Value| {
                let answer = machine.call_member(guard, "canActivate".into(), vec![context.into()], site)?;
                Ok(machine.decide(answer) == Some(true))
            };
            let guard = Arg::from(instance(machine, guard));
            found.extend(machine.guard(guard, site, applies, &request, &attempt));
        }
        // Roles are metadata, which a guard after the login reads.
        let role_marks = marks.iter().filter(|(key, _)| key.term().is_some() || may_name_roles(&machine.spelled(*key)));
        let roles: Vec<_> = role_marks
            .map(|(_, value)| *value)
            .collect::<Vec<_>>()
            .into_iter()
            .flat_map(|value| machine.role_names(value))
            .collect();
        if let Some(last) = found.iter_mut().rfind(|guard| guard.effect != Effect::Admits) {
            last.roles.extend(roles);
        }
        found
    }
}
