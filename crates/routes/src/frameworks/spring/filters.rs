//! The project's own servlet filters and Spring interceptors: where each is mapped, and what its code does.

use throughline_program::{Site, Sym};

use super::annotations::find;
use super::applications::Application;
use super::beans::{is_bean_with, run};
use super::descriptors;
use super::mappings::Route;
use super::rules::chained_on;
use super::servlets::{ant_pattern, class_named, in_descriptors, reads_annotations, registration};
use crate::endpoint::{Effect, Framework, Guard};
use crate::guards::Request;
use crate::guards::vocabulary::sounds_like_login;
use crate::machine::{Arguments, Certainty, Flow, Machine, Value};
use crate::paths::{covers, from_braces};

/// Sa-Token's, which run the function that they are given.
const SA_TOKEN: &str = "SaInterceptor SaAnnotationInterceptor SaRouteInterceptor SaServletFilter";
const FILTER_BASES: &str = "Filter OncePerRequestFilter GenericFilterBean HttpFilter GenericFilter";

pub struct Check {
    /// The filter or interceptor.
    instance: Value,
    is_interceptor: bool,
    /// Ant patterns. Empty for every path.
    included: Vec<String>,
    excluded: Vec<String>,
    site: Site,
    /// Where it is mapped, if that is in a descriptor.
    place: Option<(String, usize)>,
    applies: Certainty,
}

impl Check {
    fn filter(instance: Value, patterns: &[String], site: Site, applies: Certainty) -> Self {
        Self {
            instance,
            is_interceptor: false,
            included: patterns.iter().map(|it| ant_pattern(it)).collect(),
            excluded: Vec::new(),
            site,
            place: None,
            applies,
        }
    }

    fn of_class(machine: &mut Machine, class: Sym, patterns: &[String]) -> Option<Self> {
        let (id, site) = (machine.class_at(class)?, machine.project.site_in(class)?);
        Some(Self::filter(machine.bean(id), patterns, site, Certainty::Always))
    }

    fn reaches(&self, route: &Route) -> Certainty {
        let any = |patterns: &[String]| patterns.iter().map(|pattern| covers(pattern, &route.endpoint.path)).max();
        let is_reached = Certainty::of(!self.is_interceptor || route.endpoint.framework == Framework::Spring);
        any(&self.included)
            .unwrap_or(Certainty::Always)
            .min(!any(&self.excluded).unwrap_or(Certainty::Never))
            .min(self.applies)
            .min(is_reached)
    }

    pub fn enforces_sa_token(&self, machine: &Machine, route: &Route) -> Certainty {
        self.reaches(route)
            .min(Certainty::of(machine.call_named(self.instance, "SaInterceptor SaAnnotationInterceptor").is_some()))
    }

    pub fn guard(&self, machine: &mut Machine, route: &Route, request: &Request) -> Option<Guard> {
        let is_ignored = self.enforces_sa_token(machine, route) != Certainty::Never
            && route.annotations(machine.project).iter().any(|it| it.name == "SaIgnore");
        let applies = self.reaches(route).min(Certainty::of(!is_ignored));
        let guard =
            machine.guard(self.instance.into(), self.site, applies, request, &|machine, instance, incoming| {
                self.lets_in(machine, instance, incoming)
            })?;
        let (file, line) = self.place.clone().unwrap_or((guard.file.clone(), guard.line));
        // What only reads a token for Spring Security is no guard of its own.
        Some(Guard { file, line, roles: Vec::new(), ..guard }).filter(|guard| guard.effect != Effect::Admits)
    }

    fn lets_in(&self, machine: &mut Machine, instance: Value, incoming: Value) -> Flow<bool> {
        let (response, handler) = (machine.request_part("response"), machine.request_part("handler"));
        let call = |machine: &mut Machine, name: &str, last: Value| -> Flow<Option<Value>> {
            let method = machine.declared_member(instance, name)?;
            method.map(|method| machine.apply(method, &[incoming, response, last], self.site)).transpose()
        };
        if let Some(term) = instance.term().filter(|term| machine.is_from(*term, SA_TOKEN)) {
            let given = machine
                .chain(term)
                .filter(|link| machine.is_named(*link, SA_TOKEN) || machine.is_named(*link, "setAuth"));
            let check = given.filter_map(|link| machine.as_call(link)?.args.at(0)).next();
            return check.map_or(Ok(true), |check| {
                machine.apply(check, &[incoming, response, handler], self.site).map(|_| true)
            });
        }
        if instance.is_opaque() {
            return machine.call_unseen(machine.label(instance), &[Value::Next.into()], self.site).map(|_| true);
        }
        if self.is_interceptor {
            return Ok(call(machine, "preHandle", handler)?.is_none_or(|answer| machine.decide(answer) == Some(true)));
        }
        if call(machine, "shouldNotFilter", Value::Null)?.is_some_and(|answer| machine.decide(answer) == Some(true)) {
            return Ok(true);
        }
        Ok(call(machine, "doFilterInternal", Value::Next)?.is_none()
            && call(machine, "doFilter", Value::Next)?.is_none())
    }
}

/// `in_chain` are the filters that Spring Security's chains add.
pub fn read(machine: &mut Machine, application: &Application, in_chain: &[(Value, Site, Certainty)]) -> Vec<Check> {
    let own = in_chain.iter().filter(|(filter, ..)| machine.class_of(*filter).is_some());
    let mut checks: Vec<_> = own.map(|&(filter, site, applies)| Check::filter(filter, &[], site, applies)).collect();
    read_filters(machine, application, &mut checks);
    read_interceptors(machine, application, &mut checks);
    checks
}

fn read_filters(machine: &mut Machine, application: &Application, checks: &mut Vec<Check>) {
    let (project, program) = (machine.project, machine.program);
    for (bean, method, applies) in application.bean_methods(machine, |project, method| {
        is_bean_with(project, method, "FilterRegistrationBean SaServletFilter")
    }) {
        let Some(site) = project.site_in(method) else { continue };
        if is_bean_with(project, method, "FilterRegistrationBean") {
            let (filter, patterns) = registration(machine, bean, method);
            checks.push(Check::filter(filter, &patterns, site, applies));
            continue;
        }
        let (_, filter, calls) = run(machine, bean, method);
        let mut given = |names: &str| {
            calls
                .iter()
                .filter_map(|it| machine.call_named(Value::Term(*it), names))
                .flat_map(|call| call.args.clone())
                .collect::<Vec<_>>()
                .iter()
                .flat_map(|arg| machine.texts(arg.value))
                .collect()
        };
        checks.push(Check {
            included: given("addInclude setIncludeList"),
            excluded: given("addExclude setExcludeList"),
            ..Check::filter(filter, &[], site, applies)
        });
    }
    let described = in_descriptors(project, application, |top| {
        let classes = top.table("filter", "filter-name", "filter-class");
        let class_of = |name: Vec<String>| classes.get(name.first()?)?.first().cloned();
        let servlets = top.table("servlet-mapping", "servlet-name", "url-pattern");
        let patterns = |mapping: &descriptors::Element| {
            let named = mapping.texts("servlet-name").into_iter().filter_map(|name| servlets.get(&name));
            let of_servlets =
                named.flatten().cloned().map(|pattern| if pattern == "/" { "/*".into() } else { pattern });
            mapping.texts("url-pattern").into_iter().chain(of_servlets).collect::<Vec<_>>()
        };
        let for_requests = top
            .all("filter-mapping")
            .filter(|it| it.texts("dispatcher").is_empty() || it.texts("dispatcher").contains(&"REQUEST".into()));
        for_requests
            .filter_map(|it| Some((class_of(it.texts("filter-name"))?, patterns(&it), (it.file.to_owned(), it.line()))))
            .collect()
    });
    for (name, patterns, place) in described.into_iter().filter(|(_, patterns, _)| !patterns.is_empty()) {
        let foreign =
            application.classes.first().and_then(|any| project.site_in(*any)).filter(|_| sounds_like_login(&name));
        let foreign =
            foreign.map(|site| Check::filter(Value::Unknown(name.as_str().into()), &patterns, site, Certainty::Always));
        let check = class_named(project, application, &name)
            .and_then(|class| Check::of_class(machine, class, &patterns))
            .or(foreign);
        checks.extend(check.map(|check| Check { place: Some(place), ..check }));
    }
    let reads_annotations = reads_annotations(project, application);
    for &class in application
        .classes
        .iter()
        .filter(|class| !program[**class].annotations.is_empty() && !program[**class].shape().supertypes.is_empty())
    {
        let is_filter_base = |holder: &Sym| {
            program[*holder].shape().supertypes.iter().any(|it| {
                program[holder.file.site(*it)]
                    .name()
                    .is_some_and(|name| throughline_core::text::listed(&name, FILTER_BASES))
            })
        };
        if !project.resolver.lineage(class).iter().any(is_filter_base)
            || checks.iter().any(|known| machine.class_of(known.instance).is_some_and(|it| machine[it].sym == class))
        {
            continue;
        }
        // A filter that is a bean sees every request, whatever its annotation says.
        let as_bean =
            if application.starter.is_some() { application.has_bean(machine, class) } else { Certainty::Never };
        let patterns = find(project, &[class], "WebFilter")
            .filter(|_| reads_annotations)
            .map(|it| it.texts(machine, "value urlPatterns"));
        let (patterns, applies) = patterns
            .filter(|it| !it.is_empty())
            .map_or((Vec::new(), as_bean), |patterns| (patterns, Certainty::Always));
        checks.extend(Check::of_class(machine, class, &patterns).map(|check| Check { applies, ..check }));
    }
}

fn read_interceptors(machine: &mut Machine, application: &Application, checks: &mut Vec<Check>) {
    let project = machine.project;
    for (bean, method, applies) in
        application.bean_methods(machine, |project, method| project.program[method].name == "addInterceptors")
    {
        for term in run(machine, bean, method).2 {
            let Some(call) = machine.call_named(Value::Term(term), "addInterceptor") else { continue };
            let instance = call.args.at(0).unwrap_or(Value::Null);
            let mut check = Check {
                is_interceptor: true,
                ..Check::filter(instance, &[], call.site, applies.min(machine.has_run(call.branch, None)))
            };
            for (setter, call) in chained_on(machine, term) {
                let patterns: Vec<_> =
                    call.args.iter().flat_map(|arg| machine.texts(arg.value)).map(|it| from_braces(&it)).collect();
                match machine[setter].name.as_str() {
                    "addPathPatterns" => check.included.extend(patterns),
                    "excludePathPatterns" => check.excluded.extend(patterns),
                    _ => {}
                }
            }
            checks.push(check);
        }
    }
    for (path, text) in application.resources(project).filter(|(_, text)| text.contains("interceptors")) {
        let declared = descriptors::read(path, text, |top| {
            let class_of = |it: descriptors::Element| {
                it.attribute("class")
                    .or_else(|| {
                        top.all("bean").find(|bean| bean.attribute("id") == it.attribute("bean"))?.attribute("class")
                    })
                    .map(String::from)
            };
            let paths = |holder: &descriptors::Element, name| {
                holder.all(name).filter_map(|it| it.attribute("path")).map(String::from).collect::<Vec<_>>()
            };
            let mapped = top.all("interceptor").filter_map(|it| {
                Some((
                    class_of(it.all("bean").chain(it.all("ref")).next()?)?,
                    paths(&it, "mapping"),
                    paths(&it, "exclude-mapping"),
                    it.line(),
                ))
            });
            let global = top.all("bean").chain(top.all("ref")).filter(|it| it.parent_name() == "interceptors");
            mapped.chain(global.filter_map(|it| Some((class_of(it)?, Vec::new(), Vec::new(), it.line())))).collect()
        });
        for (name, included, excluded, line) in declared {
            let check = class_named(project, application, &name).and_then(|class| Check::of_class(machine, class, &[]));
            checks.extend(check.map(|check| Check {
                is_interceptor: true,
                included,
                excluded,
                place: Some((path.into(), line)),
                ..check
            }));
        }
    }
}
