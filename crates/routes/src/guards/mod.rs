//! Whether a guard refuses a request that has no credentials. Names mislead, so the guard's code is tried on such a
//! request, once for each way through its unknown conditions.

mod anonymous;
mod libraries;
mod sa_token;
mod visit;
pub mod vocabulary;

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use throughline_program::{Site, Sym};

pub use visit::{Request, Specificity, Visit};

use crate::endpoint::{Effect, Endpoint, Guard};
use crate::machine::{Arg, Certainty, Exit, Flow, Machine, Value};
use vocabulary::{is_plumbing, is_role_like, sounds_like_login};

const MOST_WAYS: usize = 96;
const STEPS_EACH_WAY: u64 = 10_000;

const STEPS_BEHIND_ANOTHER: u64 = 300_000;

pub const CONDITIONAL: &str = "is applied under a condition";
const UNSEEN: &str = "hands the decision to code that could not be followed";
const TOO_LONG: &str = "is too long to follow to its end";
const MIXED: &str = "refuses an anonymous request only under conditions that could not be decided";

/// Runs a guard, given the request, and says whether it let the request in.
pub type Attempt<'a> = &'a dyn Fn(&mut Machine, Value, Value) -> Flow<bool>;

#[derive(Default)]
pub struct Verdicts {
    /// Those that hold for every route, by the guard and, if it went by that, the method.
    known: HashMap<(Value, Option<String>), Option<Effect>>,
    tried_blind: HashSet<Value>,
    /// What each guard has cost.
    steps: HashMap<Value, u64>,
    guarded: Option<(String, String)>,
}

#[derive(Default)]
struct Tally {
    admitted: bool,
    /// Ways that refused for want of a login, and ways that refused for what may be another reason.
    refused: bool,
    refused_otherwise: bool,
    /// Not even a status shows that the other reason was a bad input.
    refused_unexplained: bool,
    saw_credential: bool,
    says_unauthorised: bool,
    is_certain: bool,
    is_lost: bool,
    is_cut_short: bool,
    has_asked_unseen: bool,
    specificity: Specificity,
}

impl Machine<'_> {
    /// None for what has nothing to do with logins. `site` is where it is applied, if `guard` does not say.
    pub fn guard(
        &mut self,
        guard: Arg,
        site: Site,
        applies: Certainty,
        request: &Request,
        attempt: Attempt,
    ) -> Option<Guard> {
        if applies == Certainty::Never {
            return None;
        }
        let name = self.guard_name(Arg { site: guard.site.or_else(|| self.listed_at(guard.value)), ..guard });
        // Behind a guard that refuses, another changes no answer, so it is not worth any price.
        let is_behind = self
            .verdicts
            .guarded
            .as_ref()
            .is_some_and(|(method, path)| (method, path) == (&request.method, &request.path));
        if is_behind && self.verdicts.steps.get(&guard.value).is_some_and(|steps| *steps > STEPS_BEHIND_ANOTHER) {
            return None;
        }
        let before = self.trial_steps();
        let effect = self.effect(guard.value, &name, request, attempt);
        *self.verdicts.steps.entry(guard.value).or_default() += self.trial_steps() - before;
        let effect = effect?;
        if effect == Effect::Refuses && applies == Certainty::Always {
            self.note_guarded(request);
        }
        let roles = if effect == Effect::Admits { Vec::new() } else { self.roles(guard.value) };
        let guard = Guard { roles, ..Guard::at(self.program, guard.site.unwrap_or(site), name, effect) };
        Some(if applies == Certainty::Always { guard } else { guard.doubted(CONDITIONAL) })
    }

    /// Says that the route under trial is known to need a login.
    pub fn note_guarded(&mut self, request: &Request) {
        self.verdicts.guarded = Some((request.method.clone(), request.path.clone()));
    }

    /// A guard goes by what it is called where it is applied, or else by its own name.
    pub fn guard_name(&self, guard: Arg) -> String {
        let written = guard.site.and_then(|site| {
            let unit = self.program.unit(site.file);
            let name = unit.dotted(unit.head(unit.without_casts(site.expr)))?;
            let is_local = matches!(unit[site.expr].kind, throughline_syntax::ExprKind::Name { binding: Some(def), .. } if unit[def].is(throughline_syntax::Flags::LOCAL));
            Some(name.trim_start_matches("this.").trim_start_matches("self.").to_owned()).filter(|name| !name.is_empty() && (!is_local || self.label(guard.value).is_empty()))
        });
        let own = Some(self.label(guard.value).to_string()).filter(|name| !name.is_empty());
        written.or(own).unwrap_or_else(|| "(anonymous)".into())
    }

    fn effect(&mut self, guard: Value, name: &str, request: &Request, attempt: Attempt) -> Option<Effect> {
        if request.handler.is_some() {
            return self.verdict(guard, name, request, attempt).0;
        }
        let keys = [(guard, None), (guard, Some(request.method.clone()))];
        if let Some(known) = keys.iter().find_map(|key| self.verdicts.known.get(key)) {
            return known.clone();
        }
        let (effect, mut specificity) = self.verdict(guard, name, request, attempt);
        // Much code looks at the path and never asks for a login. One trial on an unknown route shows that for all.
        if specificity == Specificity::Route && effect.is_none() && self.verdicts.tried_blind.insert(guard) {
            let facts = request.facts.iter().map(|(name, _)| (*name, Value::unknown())).collect();
            let blind = self.tally(guard, &Request { is_blind: true, facts, ..Request::default() }, attempt);
            specificity = if blind.refused || blind.says_unauthorised && blind.saw_credential {
                specificity
            } else {
                Specificity::Nothing
            };
        }
        self.verdicts.known.extend(keys.into_iter().nth(specificity as usize).map(|key| (key, effect.clone())));
        effect
    }

    fn verdict(
        &mut self,
        guard: Value,
        name: &str,
        request: &Request,
        attempt: Attempt,
    ) -> (Option<Effect>, Specificity) {
        let is_suggestive = sounds_like_login(name) || sounds_like_login(&self.label(guard));
        let request = &Request { is_for_login_check: is_suggestive, ..request.clone() };
        let mut tally = self.tally(guard, request, attempt);
        // What fails with credentials too fails for another reason, such as state that only a running server has.
        if tally.refused && !tally.admitted && !tally.is_certain {
            let signed_in = self.tally(guard, &Request { has_credentials: true, ..request.clone() }, attempt);
            tally.specificity = tally.specificity.max(signed_in.specificity);
            if !signed_in.admitted && !signed_in.is_lost && !signed_in.is_cut_short {
                (tally.refused, tally.saw_credential) = (false, tally.says_unauthorised);
                (tally.refused_otherwise, tally.refused_unexplained) = (true, true);
            }
        }
        let effect = match tally {
            Tally { refused: true, admitted: false, is_lost: false, is_cut_short: false, .. } => Some(Effect::Refuses),
            Tally { is_lost: true, .. } => Some(Effect::Unsure(UNSEEN.into())),
            Tally { has_asked_unseen: true, .. } if tally.refused || is_suggestive => {
                Some(Effect::Unsure(UNSEEN.into()))
            }
            Tally { is_cut_short: true, .. } if tally.refused || !tally.admitted || is_suggestive => {
                Some(Effect::Unsure(TOO_LONG.into()))
            }
            Tally { refused: true, .. } => Some(Effect::Unsure(MIXED.into())),
            Tally { refused_otherwise: true, admitted: false, saw_credential: true, .. } => {
                Some(Effect::Unsure(MIXED.into()))
            }
            Tally { refused_unexplained: true, saw_credential: false, .. } if is_suggestive => {
                Some(Effect::Unsure(MIXED.into()))
            }
            _ => (is_suggestive && (tally.saw_credential || !tally.refused_otherwise)).then_some(Effect::Admits),
        };
        (effect, tally.specificity)
    }

    fn tally(&mut self, guard: Value, request: &Request, attempt: Attempt) -> Tally {
        let mut tally = Tally::default();
        let run = |machine: &mut Machine, incoming| match machine.chosen(guard) {
            Value::Null => Ok(true),
            Value::Unknown(name) => {
                machine.visit.iter_mut().for_each(|visit| visit.is_lost |= !is_plumbing(&name));
                Ok(true)
            }
            guard => attempt(machine, guard, incoming),
        };
        let mut ways = 0;
        let is_complete = self.explore(request, &run, &mut |outcome, visit| {
            match outcome {
                Ok(true) | Err(Exit::Passed) => tally.admitted = true,
                Err(Exit::Spent) => tally.is_cut_short = true,
                _ if visit.is_for_want_of_login() => tally.refused = true,
                _ => {
                    tally.refused_otherwise = true;
                    tally.refused_unexplained |= !visit.says_bad_input;
                }
            }
            tally.saw_credential |= visit.saw_credential;
            tally.says_unauthorised |= visit.says_unauthorised;
            tally.is_certain |= visit.is_certain;
            tally.is_lost |= visit.is_lost;
            tally.has_asked_unseen |= visit.has_asked_unseen;
            tally.specificity = tally.specificity.max(visit.specificity.get());
            ways += 1;
            // Once a way in is known, more ways can only turn open into unknown.
            !(tally.admitted && (tally.refused || request.has_credentials || ways > MOST_WAYS / 6 && !request.is_blind))
        });
        Tally { is_cut_short: tally.is_cut_short || !is_complete && !tally.admitted, ..tally }
    }

    /// Tries each way through `run`, those that part early first, while `goes_on`. True if it tried them all.
    fn explore(
        &mut self,
        request: &Request,
        run: &dyn Fn(&mut Machine, Value) -> Flow<bool>,
        goes_on: &mut dyn FnMut(Flow<bool>, &Visit) -> bool,
    ) -> bool {
        let mut pending = VecDeque::from([Vec::new()]);
        for _ in 0..MOST_WAYS {
            let Some(choices) = pending.pop_front() else { break };
            let (outcome, visit) = self.try_one_way(request, choices, run);
            if !goes_on(outcome, &visit) {
                return false;
            }
            pending.extend(visit.other_ways().take(MOST_WAYS));
        }
        pending.is_empty()
    }

    fn try_one_way(
        &mut self,
        request: &Request,
        choices: Vec<bool>,
        run: &dyn Fn(&mut Machine, Value) -> Flow<bool>,
    ) -> (Flow<bool>, Visit) {
        self.visit = Some(Visit::new(request.clone(), choices));
        let incoming = Value::Term(self.root(anonymous::REQUEST));
        let outcome = self.without_trace(|machine| machine.within(STEPS_EACH_WAY, |machine| run(machine, incoming)));
        (outcome, self.visit.take().unwrap_or_else(|| Visit::new(request.clone(), Vec::new())))
    }

    /// The guards among the wrappers and decorators of a handler, each tried on its own.
    pub fn wrapper_guards(&mut self, handler: Value, site: Site, request: &Request, attempt: Attempt) -> Vec<Guard> {
        let layers = self.layers(handler);
        let mut guards = Vec::new();
        for (&outer, &inner) in
            layers.iter().zip(layers.iter().skip(1)).filter(|(outer, _)| !matches!(outer, Value::Bound(_)))
        {
            let request = Request { handler: Some(inner), ..request.clone() };
            let applied = self.applied_at(outer);
            let found =
                self.guard(Arg { name: None, value: outer, site: applied }, site, Certainty::Always, &request, attempt);
            guards.extend(found);
        }
        guards
    }

    /// Whether `test` gives true for the request, on every way through it or on none.
    pub fn holds(&mut self, request: &Request, test: &dyn Fn(&mut Machine, Value) -> Flow) -> Certainty {
        let tally = self.tally(Value::Bool(true), request, &|machine, _, incoming| {
            test(machine, incoming).map(|answer| machine.decide(answer) == Some(true))
        });
        let fails = tally.refused || tally.refused_otherwise;
        if tally.is_lost || tally.is_cut_short || tally.admitted == fails {
            Certainty::Perhaps
        } else {
            Certainty::of(tally.admitted)
        }
    }

    /// A handler may turn every anonymous request away by itself. That is no guard, but nor is the route plainly open.
    pub fn look_into_handler(
        &mut self,
        endpoint: &mut Endpoint,
        handler: Value,
        request: &Request,
        run: &dyn Fn(&mut Machine, Value, Value) -> Flow,
    ) {
        if endpoint.auth() == throughline_openapi::Auth::None {
            endpoint.guards.extend(self.check_in_handler(
                handler,
                &Request { is_for_handler: true, ..request.clone() },
                run,
            ));
        }
    }

    fn check_in_handler(
        &mut self,
        handler: Value,
        request: &Request,
        run: &dyn Fn(&mut Machine, Value, Value) -> Flow,
    ) -> Option<Guard> {
        let inner = self
            .layers(handler)
            .into_iter()
            .rfind(|it| matches!(it, Value::Bound(bound) if self[*bound].callee.is_function()));
        let function = self.callable_inside(handler)?;
        let (sym, callee): (Sym, _) =
            (self[function].sym, inner.filter(|it| self.layers(*it).len() == 2).unwrap_or(Value::Function(function)));
        let run = |machine: &mut Machine, incoming| {
            machine.within(STEPS_EACH_WAY / 5, |machine| run(machine, callee, incoming)).map(|_| false)
        };
        let always_refuses = self.explore(request, &run, &mut |outcome, visit| {
            !matches!(outcome, Err(Exit::Spent)) && visit.saw_credential && visit.says_unauthorised
        });
        let (file, line) = (self.program[sym.file].path.clone(), self.program[sym].line as usize);
        always_refuses.then(|| Guard {
            name: "the handler".into(),
            file,
            line,
            roles: Vec::new(),
            effect: Effect::Unsure("checks for a login itself".into()),
        })
    }

    /// The roles and permissions that a guard was made with.
    pub fn roles(&mut self, guard: Value) -> Vec<String> {
        let guard = self.alternatives(guard).into_iter().find(|it| *it != Value::Null).unwrap_or(guard);
        if guard.term().is_some_and(|term| !libraries::takes_roles(&self[term].name)) {
            return Vec::new();
        }
        let is_for_roles = |arg: &Arg| arg.name.is_none_or(|name| vocabulary::may_name_roles(&name));
        let given: Vec<_> = self.made_with(guard).into_iter().filter(is_for_roles).map(|arg| arg.value).collect();
        given.into_iter().flat_map(|value| self.role_names(value)).collect()
    }

    pub fn role_names(&mut self, value: Value) -> Vec<String> {
        let mut values = self.possibilities(value);
        values.retain(|it| matches!(it, Value::Text(_) | Value::Number(_)));
        values.into_iter().map(|value| self.shown(value)).filter(|role| is_role_like(role)).collect()
    }
}
