//! Ordered rules on paths, of which the first that matches decides. Spring Security and Shiro both work so.

use super::mappings::Route;
use crate::endpoint::{Effect, Guard};
use crate::machine::{Certainty, Machine, TermId};
use crate::paths::{ANY, HOLE, covers};

#[derive(Clone)]
pub enum Matcher {
    Ant(String),
    Regex(String),
    /// The handlers that have one of these annotations, which the application collects when it starts.
    Annotated(Vec<String>),
}

#[derive(Clone)]
pub struct Rule {
    /// Each with the method that it is limited to.
    pub matchers: Vec<(Option<String>, Matcher)>,
    pub guard: Guard,
    pub applies: Certainty,
}

impl Rule {
    pub fn on(pattern: &str, guard: Guard) -> Self {
        Self { matchers: vec![(None, Matcher::Ant(pattern.into()))], guard, applies: Certainty::Always }
    }
}

pub fn matches(machine: &Machine, matchers: &[(Option<String>, Matcher)], method: &str, route: &Route) -> Certainty {
    let path = &route.endpoint.path;
    let each =
        matchers.iter().filter(|(only, _)| only.as_ref().is_none_or(|only| only == method)).map(|(_, matcher)| {
            match matcher {
                Matcher::Ant(pattern) => covers(pattern, path),
                Matcher::Regex(pattern) => {
                    let compiled =
                        machine.project.regex(&format!("^(?:{pattern})$")).filter(|_| !pattern.contains(HOLE));
                    compiled.map_or(Certainty::Perhaps, |regex| Certainty::of(regex.is_match(path)))
                }
                Matcher::Annotated(names) => Certainty::of(
                    route.annotations(machine.project).iter().any(|it| names.iter().any(|name| it.name == **name)),
                ),
            }
        });
    each.max().unwrap_or(Certainty::Never)
}

/// What is decided by the first of some alternatives that certainly applies, and by those before it that may.
pub fn first_of(alternatives: impl Iterator<Item = (Certainty, Option<Guard>)>) -> Option<Guard> {
    let mut possible = Vec::new();
    for (applies, guard) in
        alternatives.filter(|(applies, _)| *applies != Certainty::Never).chain([(Certainty::Always, None)])
    {
        possible.push(guard);
        if applies == Certainty::Always {
            break;
        }
    }
    let is_open = |guard: &Option<Guard>| guard.as_ref().is_none_or(|guard| guard.effect == Effect::Admits);
    let strict = possible.iter().flatten().rfind(|guard| guard.effect != Effect::Admits).cloned();
    match possible.iter().position(|guard| guard.as_ref().is_none_or(|guard| guard.effect != Effect::Refuses)) {
        None => strict,
        Some(_) if strict.is_none() => possible.into_iter().flatten().next_back(),
        Some(at) => {
            let other = possible[at]
                .as_ref()
                .map(|it| format!("may not apply: {} at {}:{} may come first", it.name, it.file, it.line));
            let reason = other.unwrap_or(crate::guards::CONDITIONAL.into());
            if is_open(&possible[at]) { strict.map(|guard| guard.doubted(&reason)) } else { possible.swap_remove(at) }
        }
    }
}

/// A route for any method is as open as it is for the most open of them.
pub fn for_each_method(route: &Route, decide: impl Fn(&str) -> Option<Guard>) -> Option<Guard> {
    let methods = if route.endpoint.method == ANY {
        vec!["GET", "POST", "PUT", "PATCH", "DELETE"]
    } else {
        vec![route.endpoint.method.as_str()]
    };
    let strictness = |guard: &Option<Guard>| match guard.as_ref().map(|guard| &guard.effect) {
        None | Some(Effect::Admits) => 0,
        Some(Effect::Unsure(_)) => 1,
        Some(Effect::Refuses) => 2,
    };
    methods.into_iter().map(decide).min_by_key(strictness)?
}

pub fn decide_for(machine: &Machine, rules: &[Rule], method: &str, route: &Route) -> Option<Guard> {
    let matching = rules.iter().map(|rule| (matches(machine, &rule.matchers, method, route).min(rule.applies), rule));
    first_of(
        matching
            .filter(|(applies, _)| *applies != Certainty::Never)
            .map(|(applies, rule)| (applies, Some(rule.guard.clone()))),
    )
}

pub fn decide(machine: &Machine, rules: &[Rule], route: &Route) -> Option<Guard> {
    for_each_method(route, |method| decide_for(machine, rules, method, route))
}

/// The annotations that set-up looked for on all handlers. An allow-list with unknown entries is then made of those.
pub fn collected_annotations(machine: &Machine) -> Vec<String> {
    let calls = machine.calls();
    let collectors: Vec<_> = calls
        .iter()
        .filter(|(term, _)| machine.is_named(*term, "getHandlerMethods"))
        .map(|(_, call)| call.site.file)
        .collect();
    let classes = collectors.into_iter().flat_map(|file| {
        let unit = machine.program.unit(file);
        unit.exprs().filter_map(move |(_, it)| {
            if let throughline_syntax::ExprKind::ClassOf(class) = it.kind { unit[class].name() } else { None }
        })
    });
    classes
        .filter(|name| !name.contains("Mapping") && !name.ends_with("Controller"))
        .map(|name| name.to_string())
        .collect()
}

/// A pattern as a matcher. One that is wholly unknown stands for the `collected` annotations, if there are any.
pub fn matcher(pattern: String, collected: &[String]) -> Matcher {
    let is_unknown = pattern.starts_with(HOLE) && pattern.matches('}').count() == 1 && pattern.ends_with('}');
    if is_unknown && !collected.is_empty() {
        Matcher::Annotated(collected.into())
    } else {
        Matcher::Ant(crate::paths::from_braces(&pattern))
    }
}

/// The calls on `term`, and on the results of those in turn.
pub fn chained_on(machine: &Machine, term: TermId) -> Vec<(TermId, std::rc::Rc<crate::machine::Call>)> {
    let (mut found, mut next) = (machine.calls_on(term), 0);
    while let Some(&(term, _)) = found.get(next) {
        found.extend(machine.calls_on(term));
        next += 1;
    }
    found.sort_by_key(|(term, _)| *term);
    found
}
