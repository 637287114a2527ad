//! Shiro's chain definitions: paths in order, each with the filters that it goes through.

use throughline_core::text::listed;
use throughline_program::Site;

use super::applications::Application;
use super::beans::{is_bean_with, run};
use super::descriptors;
use super::rules::{Rule, collected_annotations, matcher};
use crate::endpoint::{Effect, Guard};
use crate::guards::Request;
use crate::guards::vocabulary::sounds_like_login;
use crate::machine::{Arguments, Certainty, HOLE, Machine, Value};

use crate::project::Project;

const REFUSING: &str = "authc authcBasic authcBearer user roles perms rest";
/// The classes of those filters, which the project's own may extend.
const REFUSING_CLASSES: &str = "FormAuthenticationFilter UserFilter BasicHttpAuthenticationFilter BearerHttpAuthenticationFilter \
    AuthenticatingFilter AuthenticationFilter PermissionsAuthorizationFilter RolesAuthorizationFilter";

struct Definition {
    pattern: String,
    chain: String,
    file: String,
    line: usize,
    applies: Certainty,
}

/// None where Shiro is not used.
pub fn read(machine: &mut Machine, application: &Application) -> Option<Vec<Rule>> {
    let (mut definitions, mut filters, mut login, mut is_ordered) = (Vec::new(), Vec::new(), None, true);
    let is_wanted =
        |project: &Project, method| is_bean_with(project, method, "ShiroFilterFactoryBean ShiroFilterChainDefinition");
    for (bean, method, applies) in application.bean_methods(machine, is_wanted) {
        for (term, call) in run(machine, bean, method)
            .2
            .into_iter()
            .filter_map(|term| Some((term, machine.as_call(term)?)))
            .collect::<Vec<_>>()
        {
            let (first, applies) =
                (call.args.at(0).unwrap_or(Value::Null), applies.min(machine.has_run(call.branch, None)));
            let entries = match machine[term].name.as_str() {
                "addPathDefinition" => vec![(machine.spelled(first), call.args.at(1).unwrap_or(Value::Null))],
                "setFilterChainDefinitionMap" | "addPathDefinitions" if first.is_opaque() => {
                    vec![(crate::machine::hole(""), first)]
                }
                "setFilterChainDefinitionMap" | "addPathDefinitions" => {
                    is_ordered &= machine.is_ordered(first);
                    machine.fields(first).into_iter().map(|(pattern, chain)| (pattern.to_string(), chain)).collect()
                }
                "setFilterChainDefinitions" => {
                    let text = machine.spelled(first);
                    let entries = text
                        .lines()
                        .map(|line| line.split_once('=').unwrap_or((line, line)))
                        .filter(|(pattern, _)| !pattern.trim().is_empty());
                    entries.map(|(pattern, chain)| (pattern.trim().into(), machine.string(chain.trim()))).collect()
                }
                "setFilters" => {
                    filters.extend(machine.fields(first).into_iter().map(|(name, filter)| (name, filter, call.site)));
                    continue;
                }
                "put" if machine.receiver(term).is_some_and(|it| machine.is_named(it, "getFilters")) => {
                    filters.extend(
                        machine.key(first).zip(call.args.at(1)).map(|(name, filter)| (name, filter, call.site)),
                    );
                    continue;
                }
                "setLoginUrl" => {
                    login = Some((machine.spelled(first), call.site));
                    continue;
                }
                _ => continue,
            };
            for (pattern, chains) in entries {
                let chains = machine.alternatives(chains);
                for &chain in &chains {
                    let site = machine.origin(chain).unwrap_or(call.site);
                    let (file, line) = (machine.program[site.file].path.clone(), machine.program[site].line as usize);
                    let applies =
                        if chains.len() > 1 && Some(&chain) != chains.last() { Certainty::Perhaps } else { applies };
                    definitions.push(Definition {
                        pattern: pattern.clone(),
                        chain: machine.spelled(chain),
                        file,
                        line,
                        applies,
                    });
                }
            }
        }
    }
    for (path, text) in application.resources(machine.project) {
        let written = match text.contains("filterChainDefinitions") {
            true => descriptors::read(path, text, |top| {
                top.all("property")
                    .filter(|it| it.attribute("name") == Some("filterChainDefinitions"))
                    .flat_map(|it| it.lines())
                    .collect()
            }),
            false => {
                (1..).zip(text.lines().map(String::from)).skip_while(|(_, line)| line.trim() != "[urls]").collect()
            }
        };
        let entries = written
            .iter()
            .filter(|(_, line)| line.trim_start().starts_with('/'))
            .filter_map(|(line, text)| Some((*line, text.split_once('=')?)));
        definitions.extend(entries.map(|(line, (pattern, chain))| Definition {
            pattern: pattern.trim().into(),
            chain: chain.trim().into(),
            file: path.into(),
            line,
            applies: Certainty::Always,
        }));
    }
    definitions.first()?;
    let collected = collected_annotations(machine);
    // Its filters let the login page through.
    let mut rules = Vec::from_iter(
        login
            .filter(|(url, _)| !url.contains(HOLE))
            .map(|(url, site)| Rule::on(&url, Guard::at(machine.program, site, "loginUrl", Effect::Admits))),
    );
    for Definition { pattern, chain, file, line, applies } in definitions {
        let (effect, roles) = of_chain(machine, &chain, &filters);
        let name = chain.split(['[', ',']).next().unwrap_or_default().trim().into();
        // A plain HashMap forgets the order in which it was filled.
        let applies = if is_ordered || pattern == "/**" { applies } else { applies.min(Certainty::Perhaps) };
        rules.push(Rule {
            matchers: vec![(None, matcher(pattern, &collected))],
            guard: Guard { name, file, line, roles, effect },
            applies,
        });
    }
    Some(rules)
}

/// Such as `authc, roles[admin, audit]`.
fn of_chain(
    machine: &mut Machine,
    chain: &str,
    own: &[(throughline_syntax::Name, Value, Site)],
) -> (Effect, Vec<String>) {
    let (mut effects, mut roles) = (Vec::new(), Vec::new());
    for part in chain.split_inclusive(']') {
        let (names, settings) = part.trim_end_matches(']').split_once('[').unwrap_or((part, ""));
        roles.extend(
            settings.split(',').map(|role| role.trim().trim_matches('"').to_owned()).filter(|role| !role.is_empty()),
        );
        for name in names.split(',').map(str::trim).filter(|name| !name.is_empty() && settings != "permissive") {
            effects.push(match own.iter().find(|(known, ..)| *known == name) {
                Some(&(_, filter, site)) => of_filter(machine, filter, site),
                None if listed(name, REFUSING) => Effect::Refuses,
                None if sounds_like_login(name) || name.contains(HOLE) => {
                    Effect::Unsure("is a filter that was not found".into())
                }
                None => Effect::Admits,
            });
        }
    }
    let strictest =
        effects.iter().find(|it| **it == Effect::Refuses).or(effects.iter().find(|it| **it != Effect::Admits));
    (strictest.cloned().unwrap_or(Effect::Admits), roles)
}

/// A filter lets a request in if `isAccessAllowed` does, or else if `onAccessDenied` does.
fn of_filter(machine: &mut Machine, filter: Value, site: Site) -> Effect {
    let refuses_by_default = machine.library_bases(filter).iter().any(|base| machine.is_named(*base, REFUSING_CLASSES));
    let attempt = |machine: &mut Machine, filter: Value, incoming: Value| {
        let response = machine.request_part("response");
        for name in ["isAccessAllowed", "onAccessDenied"] {
            let answer = match machine.declared_member(filter, name)? {
                Some(method) => machine.apply(method, &[incoming, response, Value::unknown()], site)?,
                None if refuses_by_default => machine.absent(),
                None => return Ok(true),
            };
            if machine.decide(answer) == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    };
    machine
        .guard(
            filter.into(),
            site,
            Certainty::Always,
            &Request::new(crate::paths::ANY, &crate::machine::hole("")),
            &attempt,
        )
        .map_or(Effect::Admits, |guard| guard.effect)
}
