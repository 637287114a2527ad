//! Trying a guard on a request, once for each way through its unknown conditions.

use std::collections::VecDeque;

use throughline_program::Sym;

use super::vocabulary::is_plumbing;
use super::{Attempt, Request, Specificity, Visit, anonymous};
use crate::endpoint::{Effect, Endpoint, Guard};
use crate::machine::{Certainty, Exit, Flow, Machine, Value};

const MOST_WAYS: usize = 96;

const STEPS_EACH_WAY: u64 = 10_000;

#[derive(Default)]
pub(super) struct Tally {
    pub admitted: bool,
    /// Ways that refused for want of a login, and ways that refused for what may be another reason.
    pub refused: bool,
    pub refused_otherwise: bool,
    /// Not even a status shows that the other reason was a bad input.
    pub refused_unexplained: bool,
    pub saw_credential: bool,
    pub says_unauthorised: bool,
    pub is_certain: bool,
    pub is_lost: bool,
    pub is_cut_short: bool,
    pub has_asked_unseen: bool,
    pub specificity: Specificity,
}

impl Machine<'_> {
    pub(super) fn tally(&mut self, guard: Value, request: &Request, attempt: Attempt) -> Tally {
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
}
