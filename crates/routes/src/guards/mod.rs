//! Whether a guard refuses a request that has no credentials. Names mislead, so the guard's code is tried on such a
//! request, once for each way through its unknown conditions.

mod anonymous;
mod libraries;
mod outside;
mod sa_token;
mod trial;
mod visit;
pub mod vocabulary;

use foldhash::{HashMap, HashSet};
use throughline_program::Site;
use throughline_syntax::{ExprKind, Flags};

pub use visit::{Request, Specificity, Visit};

use crate::endpoint::{Effect, Guard};
use crate::machine::{Arg, Certainty, Flow, Machine, Value};
use vocabulary::{is_role_like, sounds_like_login};

use trial::Tally;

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
            let is_local = matches!(unit[site.expr].kind,
                ExprKind::Name { binding: Some(def), .. } if unit[def].is(Flags::LOCAL));
            let name = name.trim_start_matches("this.").trim_start_matches("self.");
            (!name.is_empty() && (!is_local || self.label(guard.value).is_empty())).then(|| name.to_owned())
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
