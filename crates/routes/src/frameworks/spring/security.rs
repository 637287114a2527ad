//! Spring Security's filter chains. The first chain that matches a request runs, and in it the first rule.

use throughline_core::text::listed;
use throughline_program::{Site, Sym};

use super::annotations::find;
use super::applications::Application;
use super::beans::{has_type, run};
use super::descriptors::{self, Element};
use super::mappings::Route;
use super::method_security::of_expression;
use super::rules::{
    Matcher, Rule, chained_on, collected_annotations, decide_for, first_of, for_each_method, matcher, matches,
};
use crate::endpoint::{Effect, Guard};
use crate::machine::{Arguments, Call, Certainty, Machine, TermId, Value};
use crate::project::Project;

const MATCHERS: &str = "antMatchers mvcMatchers requestMatchers regexMatchers pathMatchers anyRequest anyExchange";
const AUTHORISERS: &str = "authorizeRequests authorizeHttpRequests authorizeExchange";
const ADAPTERS: &str = "WebSecurityConfigurerAdapter ResourceServerConfigurerAdapter";

type Matchers = Vec<(Option<String>, Matcher)>;

struct Chain {
    order: i64,
    /// Empty for every request.
    scope: Matchers,
    rules: Vec<Rule>,
    applies: Certainty,
}

#[derive(Default)]
pub struct Security {
    chains: Vec<Chain>,
    /// The project's filters that a chain for every request adds.
    pub filters: Vec<(Value, Site, Certainty)>,
    /// What a chain grants to requests with no login, without `ROLE_`.
    anonymous_roles: Vec<String>,
}

pub fn read(machine: &mut Machine, application: &Application) -> Security {
    let is_chain = |project: &Project, method: Sym| {
        let is_bean = project.program.unit(method.file).annotation(method.def, "Bean").is_some();
        (is_bean || project.program[method].name == "configure")
            && has_type(project, method, "HttpSecurity ServerHttpSecurity WebSecurity WebSecurityCustomizer")
    };
    let mut security = Security::default();
    let mut has_chain = false;
    for (bean, method, applies) in application.bean_methods(machine, is_chain) {
        let bases: Vec<_> = machine.library_bases(bean).into_iter().map(|base| machine[base].name).collect();
        let is_adapter =
            bases.iter().any(|base| listed(base, ADAPTERS) || base.ends_with("WebSecurityConfigurerAdapter"));
        if machine.program[method].name == "configure"
            && !is_adapter
            && machine.program.unit(method.file).annotation(method.def, "Bean").is_none()
        {
            continue;
        }
        let (given, result, mut calls) = run(machine, bean, method);
        let Some(site) = machine.project.site_in(method) else { continue };
        if result.is_function() {
            let web = Value::Term(machine.root("WebSecurity"));
            calls = machine
                .calls_made_by(site.file, |machine| machine.apply(result, &[web], site))
                .into_iter()
                .filter_map(Value::term)
                .collect();
        }
        let holder = machine.class_of(bean).map(|class| machine[class].sym);
        let order = find(machine.project, &[method].into_iter().chain(holder).collect::<Vec<_>>(), "Order")
            .map(|order| order_of(machine, order.site()));
        let usual = if bases.iter().any(|base| base == "ResourceServerConfigurerAdapter") {
            3
        } else if is_adapter {
            100
        } else {
            i32::MAX.into()
        };
        let mut chain = Chain { order: order.unwrap_or(usual), scope: Vec::new(), rules: Vec::new(), applies };
        calls.retain(|term| {
            machine.is_from(*term, "HttpSecurity ServerHttpSecurity WebSecurity")
                || machine.is_named(*term, "configure") && machine.heir(*term) == Some(bean)
        });
        security.read_calls(machine, &mut chain, &calls);
        if given.iter().any(|it| machine.label(*it).ends_with("HttpSecurity")) {
            has_chain = true;
            security.chains.push(chain);
        }
    }
    for (path, text) in application.resources(machine.project).filter(|(_, text)| text.contains("intercept-url")) {
        security
            .chains
            .extend(descriptors::read(path, text, |top| top.all("http").map(|http| xml_chain(&http)).collect()));
        has_chain = true;
    }
    if !has_chain {
        security.chains.extend(default_chain(machine, application));
    }
    security.chains.sort_by_key(|chain| chain.order);
    security
}

fn order_of(machine: &mut Machine, annotation: Site) -> i64 {
    let unit = machine.program.unit(annotation.file);
    let is_highest = unit
        .descendants(annotation.expr)
        .any(|part| unit[part].name().is_some_and(|name| name == "HIGHEST_PRECEDENCE"));
    match machine.annotation_value(annotation, "value") {
        Some(Value::Number(order)) => order,
        _ if is_highest => i32::MIN.into(),
        _ => (i32::MAX - 1).into(),
    }
}

/// With the starter and no chain of its own, Spring Boot asks every request for a login.
fn default_chain(machine: &mut Machine, application: &Application) -> Option<Chain> {
    let (project, starter) = (machine.project, application.starter?);
    let artifacts = ["spring-boot-starter-security", "spring-boot-starter-oauth2", "spring-cloud-starter-oauth2"];
    let (name, (file, line)) =
        artifacts.into_iter().find_map(|artifact| Some((artifact, application.dependency(project, artifact)?)))?;
    let is_excluded = project.program.files_naming("SecurityAutoConfiguration".into()).contains(&starter.file)
        || project
            .program
            .properties(&machine.java_modules, "spring.autoconfigure.exclude")
            .iter()
            .any(|it| it.entry.value.contains(".SecurityAutoConfiguration"))
        || machine.property("security.basic.enabled").is_some_and(|enabled| enabled == "false");
    // A library, or code that was not understood, may bring a chain of its own.
    let is_sure = throughline_core::files::folder_of(file) == application.modules[0]
        && !project
            .program
            .files_naming("HttpSecurity".into())
            .iter()
            .any(|file| application.classes.iter().any(|class| class.file == *file));
    let guard = Guard { name: name.into(), file: file.into(), line, roles: Vec::new(), effect: Effect::Refuses };
    let guard = if is_sure {
        guard
    } else {
        guard.doubted("guards everything by default, unless a chain that was not found replaces that")
    };
    (!is_excluded).then(|| Chain {
        order: 0,
        scope: Vec::new(),
        rules: vec![Rule::on("/**", guard)],
        applies: Certainty::Always,
    })
}

fn xml_chain(http: &Element) -> Chain {
    let rule = |element: Element| {
        let access = element.attribute("access").unwrap_or("permitAll");
        let (effect, roles) = of_expression(access);
        let mut rule =
            Rule::on(element.attribute("pattern").unwrap_or("/**"), element.guard("intercept-url", effect, roles));
        rule.matchers[0].0 = element.attribute("method").map(String::from);
        rule
    };
    let scope = Vec::from_iter(http.attribute("pattern").map(|pattern| (None, Matcher::Ant(pattern.into()))));
    Chain { order: 0, scope, rules: http.all("intercept-url").map(rule).collect(), applies: Certainty::Always }
}

impl Security {
    pub fn is_empty(&self) -> bool {
        self.chains.is_empty()
    }

    fn read_calls(&mut self, machine: &mut Machine, chain: &mut Chain, calls: &[TermId]) {
        let collected = collected_annotations(machine);
        let mut filters = Vec::new();
        // What holds for a request that no rule names.
        let mut rest = None;
        for (term, call) in calls.iter().filter_map(|term| Some((*term, machine.as_call(*term)?))).collect::<Vec<_>>() {
            let (name, applies) = (machine[term].name, machine.has_run(call.branch, None));
            let guard = |machine: &Machine, name: &str, effect| Guard::at(machine.program, call.site, name, effect);
            let is_section = |link: &TermId| {
                let opens_scope = machine.is_named(*link, "requestMatchers securityMatchers")
                    && machine.as_call(*link).is_some_and(|it| it.args.iter().all(|arg| arg.value.is_function()));
                opens_scope
                    || machine.as_call(*link).is_some()
                        && (machine.is_named(*link, AUTHORISERS)
                            || machine.is_named(
                                *link,
                                "ignoring csrf and formLogin oauth2Login saml2Login logout requiresChannel",
                            ))
            };
            let section = machine.chain(term).skip(1).find(is_section);
            match (name.as_str(), section.map_or("", |it| machine[it].name.as_str())) {
                ("authorizeHttpRequests" | "authorizeExchange", _) => {
                    rest = rest.or(Some(guard(
                        machine,
                        &name,
                        Effect::Unsure("has no rule for it, which Spring Security 6 denies and 5 allows".into()),
                    )));
                }
                ("withObjectPostProcessor" | "accessDecisionManager", _) => {
                    rest = Some(guard(
                        machine,
                        &name,
                        Effect::Unsure("hands the decision to the project's own manager".into()),
                    ))
                }
                ("antMatcher" | "mvcMatcher" | "regexMatcher" | "securityMatcher" | "requestMatcher", _) => {
                    chain.scope = read_matchers(machine, &name, &call, &[])
                }
                (_, "requestMatchers" | "securityMatchers") if listed(&name, MATCHERS) => {
                    chain.scope.extend(read_matchers(machine, &name, &call, &[]))
                }
                (_, "ignoring") if listed(&name, MATCHERS) => {
                    let (scope, rules) = (
                        read_matchers(machine, &name, &call, &collected),
                        vec![Rule::on("/**", guard(machine, "ignoring", Effect::Admits))],
                    );
                    self.chains.extend((!scope.is_empty()).then(|| Chain {
                        order: i64::MIN,
                        scope,
                        rules,
                        applies: applies.min(chain.applies),
                    }));
                }
                (_, section) if listed(&name, MATCHERS) && listed(section, AUTHORISERS) => {
                    let matchers = read_matchers(machine, &name, &call, &collected);
                    for (decision, call) in machine.calls_on(term) {
                        chain.rules.push(Rule {
                            matchers: matchers.clone(),
                            guard: read_decision(machine, decision, &call),
                            applies: machine.has_run(call.branch, None),
                        });
                    }
                }
                // The pages of a login are opened before any other rule.
                ("permitAll", "formLogin" | "oauth2Login" | "saml2Login" | "logout")
                    if call.args.at(0) != Some(Value::Bool(false)) =>
                {
                    let Some(section) = section else { continue };
                    for (setter, given) in chained_on(machine, section)
                        .into_iter()
                        .take_while(|(it, _)| machine[*it].name != "and")
                        .collect::<Vec<_>>()
                    {
                        if let Some(url) = given.args.at(0).filter(|_| {
                            machine.is_named(setter, "loginPage loginProcessingUrl failureUrl logoutSuccessUrl")
                        }) {
                            let url = machine.shown(url);
                            chain.rules.splice(
                                0..0,
                                (!url.contains('?'))
                                    .then(|| Rule::on(&url, guard(machine, "permitAll", Effect::Admits))),
                            );
                        }
                    }
                }
                ("authorities", _) if machine.chain(term).any(|link| machine.is_named(link, "anonymous")) => {
                    let roles = call.args.iter().flat_map(|arg| machine.role_names(arg.value));
                    self.anonymous_roles.extend(roles.map(|role| role.trim_start_matches("ROLE_").into()));
                }
                // What an adapter does unless it is overridden.
                ("configure", _) if call.args.at(0).is_some_and(|it| machine.label(it) == "HttpSecurity") => {
                    chain.rules.push(Rule::on("/**", guard(machine, "authenticated", Effect::Refuses)))
                }
                _ if name.starts_with("addFilter") => {
                    filters.extend(call.args.at(0).map(|filter| (filter, call.site, applies.min(chain.applies))))
                }
                _ => {}
            }
        }
        chain.rules.extend(rest.map(|guard| Rule::on("/**", guard)));
        self.filters.extend(filters.into_iter().map(|(filter, site, applies)| {
            (filter, site, if chain.scope.is_empty() { applies } else { applies.min(Certainty::Perhaps) })
        }));
    }

    /// A role proves no login if anonymous requests have it too.
    pub fn allowing_for_anonymous_roles(&self, guard: Guard) -> Guard {
        let is_granted = |role: &String| self.anonymous_roles.iter().any(|it| it == role.trim_start_matches("ROLE_"));
        if guard.roles.iter().any(is_granted) {
            guard.doubted("asks for a role that anonymous requests have")
        } else {
            guard
        }
    }

    pub fn guard(&self, machine: &Machine, route: &Route) -> Option<Guard> {
        for_each_method(route, |method| {
            let scope = |chain: &Chain| {
                if chain.scope.is_empty() { Certainty::Always } else { matches(machine, &chain.scope, method, route) }
            };
            first_of(
                self.chains
                    .iter()
                    .map(|chain| (scope(chain).min(chain.applies), decide_for(machine, &chain.rules, method, route))),
            )
        })
    }
}

fn read_matchers(machine: &mut Machine, name: &str, call: &Call, collected: &[String]) -> Matchers {
    let mut values: Vec<_> = call.args.iter().flat_map(|arg| machine.flattened(arg.value)).collect();
    // `new AntPathRequestMatcher(pattern, "GET")` has its method last.
    let method = values
        .extract_if(.., |value| machine.http_method(*value).is_some())
        .collect::<Vec<_>>()
        .first()
        .and_then(|it| machine.http_method(*it));
    if name.starts_with("any") || call.args.len() == 1 && method.is_some() && values.is_empty() {
        return vec![(method, Matcher::Ant("/**".into()))];
    }
    let mut found = Vec::new();
    for value in values
        .into_iter()
        .flat_map(|value| machine.alternatives(value))
        .filter(|it| *it != Value::Null)
        .collect::<Vec<_>>()
    {
        let inner = value.term().and_then(|term| Some((term, machine.as_call(term)?)));
        match inner {
            // Static files and Actuator's endpoints are no controller's.
            Some((term, _)) if machine.is_from(term, "PathRequest EndpointRequest") => {}
            Some((term, inner))
                if machine[term].name.to_lowercase().ends_with("matcher")
                    && !machine.is_named(term, "NegatedRequestMatcher AndRequestMatcher")
                    || machine.is_named(term, "pattern pathMatchers") =>
            {
                found.extend(read_matchers(machine, &machine[term].name.clone(), &inner, collected));
            }
            _ if machine.label(value) == "isPreFlightRequest" => {}
            _ if name.to_lowercase().starts_with("regex") => {
                found.push((method.clone(), Matcher::Regex(machine.spelled(value))))
            }
            _ => found.push((method.clone(), matcher(machine.with_properties(&machine.spelled(value)), collected))),
        }
    }
    found
}

fn read_decision(machine: &mut Machine, decision: TermId, call: &Call) -> Guard {
    let name = machine[decision].name;
    let (effect, roles) = match name.as_str() {
        "permitAll" | "anonymous" => (Effect::Admits, Vec::new()),
        "authenticated" | "fullyAuthenticated" | "rememberMe" | "denyAll" => (Effect::Refuses, Vec::new()),
        "hasRole" | "hasAnyRole" | "hasAuthority" | "hasAnyAuthority" => {
            let roles: Vec<_> = call.args.iter().flat_map(|arg| machine.role_names(arg.value)).collect();
            (if roles.iter().any(|role| role.ends_with("ANONYMOUS")) { Effect::Admits } else { Effect::Refuses }, roles)
        }
        _ => {
            let given = call.args.at(0).unwrap_or(Value::Null);
            let expression = machine
                .call_named(given, "WebExpressionAuthorizationManager")
                .and_then(|it| it.args.at(0))
                .unwrap_or(given);
            of_expression(&machine.shown(expression))
        }
    };
    Guard { roles, ..Guard::at(machine.program, call.site, name.as_str(), effect) }
}
