//! Conditions whose outcome is not known. Set-up runs both arms and remembers what ran under which; a trial of a
//! guard takes one arm, and is repeated for the other.

use foldhash::HashMap;
use throughline_syntax::Family;

use super::heap::Place;
use super::{Exit, Flow, ForkId, ListId, Machine, Origin, Stored, Value};

/// One arm of a condition.
#[derive(Clone, Copy)]
pub struct Fork {
    parent: Branch,
    /// The arm that runs in its place.
    rival: Option<ForkId>,
    /// Lists made before this one are older than the arm.
    first_list: ListId,
}

/// The innermost unknown condition that code runs under.
pub type Branch = Option<ForkId>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Never,
    Perhaps,
    Always,
}

impl Certainty {
    pub fn of(holds: bool) -> Self {
        if holds { Self::Always } else { Self::Never }
    }
}

impl std::ops::Not for Certainty {
    type Output = Self;

    fn not(self) -> Self {
        if self == Self::Perhaps { self } else { Self::of(self == Self::Never) }
    }
}

impl Machine<'_> {
    fn arms(&self, branch: Branch) -> impl Iterator<Item = ForkId> {
        std::iter::successors(branch, |arm| self[*arm].parent)
    }

    /// Whether code under `branch` has run, given that code under `known` has.
    pub fn has_run(&self, branch: Branch, known: Branch) -> Certainty {
        if branch.is_none() || branch == known {
            return Certainty::Always;
        }
        // An arm is stored after the one around it.
        let known: Vec<_> = self.arms(known).collect();
        let is_known = |arm: ForkId| known.binary_search_by(|it| arm.cmp(it)).is_ok();
        match self.arms(branch).filter(|arm| !is_known(*arm)).collect::<Vec<_>>() {
            open if open.is_empty() => Certainty::Always,
            open if open.iter().any(|arm| self[*arm].rival.is_some_and(is_known)) => Certainty::Never,
            _ => Certainty::Perhaps,
        }
    }

    fn arm(&mut self) -> ForkId {
        let first_list = Vec::new().store(self);
        Fork { parent: self.branch, rival: None, first_list }.store(self)
    }

    pub(super) fn list_is_older_than_branch(&self, list: ListId) -> bool {
        self.branch.is_some_and(|arm| list < self[arm].first_list)
    }

    /// None where it is not known.
    pub fn truth(&self, value: Value) -> Option<bool> {
        let is_script = self.running_family() != Some(Family::Python);
        match value {
            Value::Unknown(_) => None,
            Value::Null | Value::Absent => Some(false),
            Value::Bool(truth) => Some(truth),
            Value::Number(number) => Some(number != 0),
            Value::Text(_) => self.exact(value).map(|text| !text.is_empty()).or(Some(true)),
            Value::List(list) => Some(is_script || !self[list].is_empty()),
            Value::Object(object) if self[object].class.is_none() && !is_script => {
                Some(!self.fields(value).is_empty()).filter(|is_full| *is_full || !self[object].is_open)
            }
            Value::Term(term) => (self.is_constructed(term) || self.is_request_part(term)).then_some(true),
            Value::Either(all) => self[all].iter().map(|it| self.truth(*it)).reduce(|a, b| a.filter(|_| a == b))?,
            _ => Some(true),
        }
    }

    /// Whether a term is an object that a library made, as opposed to data that it read.
    pub(super) fn is_constructed(&self, term: super::TermId) -> bool {
        let Origin::Call(call) = &self[term].origin else { return false };
        let is_class = self[term].name.starts_with(char::is_uppercase) || self[call.callee].origin.parent().is_none();
        call.is_new
            || is_class
                && matches!(self.program.family(call.site.file), Family::Script | Family::Python)
                && self[term].name.len() > 4
                && !self[term].name.contains('_')
    }

    /// The truth of a condition. A trial always has an answer.
    pub fn decide(&mut self, condition: Value) -> Option<bool> {
        self.truth(condition).or_else(|| Some(self.visit.as_mut()?.choose()))
    }

    /// In a trial, one of a value's alternatives.
    pub fn chosen(&mut self, value: Value) -> Value {
        let all = self.alternatives(value);
        let Some(visit) = &mut self.visit else { return value };
        all[..all.len() - 1].iter().copied().find(|_| visit.choose()).unwrap_or(all[all.len() - 1])
    }

    /// Runs the arm that `condition` selects, or both. `run` is told which arm it is in.
    pub(super) fn branch_on(&mut self, condition: Value, mut run: impl FnMut(&mut Self, bool) -> Flow) -> Flow {
        if let Some(truth) = self.decide(condition) {
            return run(self, truth);
        }
        let (outer, arms) = (self.branch, [self.arm(), self.arm()]);
        (self[arms[0]].rival, self[arms[1]].rival) = (Some(arms[1]), Some(arms[0]));
        self.frames.iter_mut().last().into_iter().for_each(|frame| frame.forks += 1);
        let [(first, first_end), (second, second_end)] = [0, 1].map(|index| {
            self.branch = Some(arms[index]);
            (self.tentatively(|machine| run(machine, index == 0)), self.branch)
        });
        self.frames.iter_mut().last().into_iter().for_each(|frame| frame.forks -= 1);
        self.branch = outer;
        let ends = |flow: &Flow| matches!(flow, Err(Exit::Throw(_) | Exit::Return(_)));
        self.merge([(first.1, !ends(&first.0)), (second.1, !ends(&second.0))]);
        match (first.0, second.0) {
            (Err(Exit::Spent), _) | (_, Err(Exit::Spent)) => Err(Exit::Spent),
            // Set-up is taken to succeed, so what follows a failing arm is not conditional.
            (Err(Exit::Throw(_)), other) | (other, Err(Exit::Throw(_))) => other,
            (Ok(one), Ok(other)) => {
                if [first_end, second_end] != arms.map(Some) {
                    self.branch = Some(self.arm());
                }
                Ok(self.either([one, other]))
            }
            (Err(Exit::Return(one)), Err(Exit::Return(other))) => Err(Exit::Return(self.either([one, other]))),
            (one, other) => {
                let goes_on = one.is_ok() || other.is_err() && matches!(other, Err(Exit::Return(_)));
                let (kept, left, end) = if goes_on { (one, other, first_end) } else { (other, one, second_end) };
                if let (Err(Exit::Return(value)), Some(frame)) = (left, self.frames.last_mut()) {
                    frame.returned.push(value);
                }
                self.branch = end;
                kept
            }
        }
    }

    /// Runs `run`, which may or may not happen.
    pub(super) fn perhaps(&mut self, mut run: impl FnMut(&mut Self) -> Flow) -> Flow {
        self.branch_on(Value::unknown(), |machine, runs| if runs { run(machine) } else { Ok(Value::Null) })
    }

    /// Gives each place what either arm left there. With each arm's changes comes whether it ran on.
    fn merge(&mut self, arms: [(Vec<(Place, Value)>, bool); 2]) {
        let mut left = arms.each_ref().map(|(changes, _)| changes.iter().copied().collect::<HashMap<_, _>>());
        for (place, _) in arms.iter().flat_map(|(changes, _)| changes) {
            let (before, set) = (self.load(*place), [0, 1].map(|arm| left[arm].remove(place)));
            if set == [None, None] {
                continue;
            }
            // A variable of an arm that returned is not read again, but what it did to objects stays.
            let counts = |arm: usize| arms[arm].1 || before.is_none() || matches!(place, Place::Member(..));
            let values: Vec<_> = (0..2).filter(|arm| counts(*arm)).filter_map(|arm| set[arm].or(before)).collect();
            if !values.is_empty() {
                let merged = self.either(values);
                self.put(*place, merged);
            }
        }
    }
}
