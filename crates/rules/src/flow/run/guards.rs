//! Tests of a value. Each gives a result that says, for true and for false, which inputs have then been checked.

use throughline_syntax::ExprKind;

use super::Run;
use super::invocation::Invocation;
use super::pieces::last_key;
use super::strings::fixes_host;
use crate::flow::domain::{Checks, Classes, HOLE, Implied, Input, Key, Origin, Taint, Turn, Value, What};
use crate::flow::model::{Effect, Guard, Pick, Summary, Test};

fn is_chosen_by_sender(value: &Value) -> bool {
    value.all_taints().iter().any(|taint| taint.origin == Origin::Request)
}

impl Run<'_> {
    pub(super) fn add_check(&self, checks: &mut Checks, input: Input, classes: Classes) {
        checks.add(input, classes);
        // Who checks a URL's host has checked where the URL leads.
        if let Some((url, Turn::Host)) = self.inputs.source_of(input) {
            checks.add(url, classes & self.natures.url);
        }
    }

    pub(super) fn checked(&self, value: &Value, classes: Classes) -> Checks {
        self.checked_if(value, Classes::empty(), classes)
    }

    /// Only the data that has all the `marks`.
    fn checked_if(&self, value: &Value, marks: Classes, classes: Classes) -> Checks {
        let mut checks = Checks::default();
        // An object's parts may be copies of what other variables hold, and a test of the object says little of them.
        let taints = if matches!(value.what, What::Instance(_) | What::Map | What::Library(_)) {
            value.taints.clone()
        } else {
            value.all_taints()
        };
        for taint in taints.iter().filter(|it| it.origin != Origin::Carrier && it.cleared.contains(marks)) {
            self.add_check(&mut checks, taint.input, classes);
        }
        checks
    }

    /// None where the call is not the test that its name suggests.
    pub(super) fn guard(&mut self, row: &Guard, call: &Invocation) -> Option<Value> {
        let subject = self.values(call, &row.subject, &[Pick::Receiver]).into_iter().next()?;
        let others = self.values(call, &row.other, &[Pick::Position(0)]);
        let other = others.first().cloned().unwrap_or_default();
        let implied = match row.test {
            Test::Accepts => {
                let classes = if row.flaws.is_empty() { Classes::FLAWS } else { self.models.classes(&row.flaws) };
                Implied::when_true(self.checked(&subject, classes))
            }
            Test::Equals => {
                // Two texts that differ may still be equal to a test that ignores case.
                let is_exact = !call.name.to_lowercase().contains("case") && !call.name.contains("Fold");
                let fixed = |other: &Value| if is_exact { other.clone() } else { other.clone().uncertain() };
                self.any_of(others.iter().map(|other| self.equality(&subject, &fixed(other))))?
            }
            Test::Empty | Test::Length => {
                let is_empty = Implied::when_true(self.checked(&subject, Classes::FLAWS));
                if row.test == Test::Empty { is_empty } else { is_empty.negated() }
            }
            Test::Contains | Test::Position => {
                self.any_of(others.iter().map(|other| self.containment(&subject, other)))?
            }
            Test::ContainsAny => {
                let refused = other.constant()?;
                let stopped = self.stopped_by(|stopper| stopper.chars().any(|it| refused.contains(it)), false);
                Implied::when_true(self.checked(&subject, stopped | self.lacking(|it| !refused.contains(it)))).negated()
            }
            Test::StartsWith => self.starts_with(&subject, &other),
            Test::EndsWith if is_chosen_by_sender(&other) => Implied::given(None),
            Test::EndsWith => Implied::when_true(self.checked_if(&subject, Classes::HOST, self.natures.url)),
            Test::MatchesWhole | Test::MatchesStart | Test::MatchesPart => self.matching(row.test, &subject, &other),
            Test::Holds => self.truth(&subject),
        };
        let implied = if row.negated { implied.negated() } else { implied };
        if row.throws {
            self.state.assume(Some(&implied.if_true.unwrap_or_default()), &self.inputs);
            // Such a call may give its subject back, parsed.
            let classes = self.models.classes(&row.flaws);
            return Some(if classes.is_empty() { Value::default() } else { subject.clearing(classes) });
        }
        Some(match row.test {
            _ if row.fails => {
                Value::list(vec![Value::default(), Value::default().implying(implied.negated())], &self.inputs)
            }
            Test::Position if call.name.starts_with("last") => {
                Value::from(What::Position).with_part(last_key(), other, &self.inputs).implying(implied)
            }
            Test::Position => Value::from(What::Position).implying(implied),
            Test::Length => Value::default().implying(implied),
            // A match holds its groups.
            Test::MatchesWhole | Test::MatchesStart | Test::MatchesPart if self.is_dynamic() && call.name != "test" => {
                let groups = self.derived(subject.all_taints().into_iter(), Turn::At(self.site(call.at)));
                Value::default().tainted(groups).implying(implied)
            }
            _ => self.outcome(implied),
        })
    }

    /// What each item has passed, the whole has.
    pub(super) fn for_all_items(&self, checks: &Checks) -> Checks {
        let mut all = checks.clone();
        for (input, classes) in checks.iter() {
            if let Some((whole, Turn::Part(Key::Any))) = self.inputs.source_of(input) {
                all.add(whole, classes);
            }
        }
        all
    }

    /// `some(test)`, `noneMatch(test)`, `all(results)` and their kin.
    pub(super) fn quantified(&mut self, row: &Summary, call: &Invocation) -> Value {
        let item = self.read(&self.value(call, &row.from, Pick::Receiver), Key::Any);
        let reference = call.args.first().and_then(|it| it.written).map(|it| self.unit()[it].kind);
        let passed = match reference {
            Some(ExprKind::MethodRef { object, name }) if name.starts_with("equals") => {
                let subject = self.eval(object);
                self.equality(&subject, &item.uncertain())
            }
            _ if row.from.0.is_empty() => {
                self.call_back(call, &item).map_or(Implied::given(None), |it| self.truth(&it))
            }
            _ => self.truth(&item),
        };
        let (some_did, none_did) = (passed.if_true.unwrap_or_default(), passed.if_false.unwrap_or_default());
        self.outcome(match row.does {
            Effect::AllPass => Implied::when_true(self.for_all_items(&some_did)),
            does => {
                // That one item of an input has passed says nothing of the others.
                let is_of_item = |input| {
                    self.inputs
                        .lineage(input)
                        .any(|it| matches!(self.inputs.source_of(it), Some((_, Turn::Part(Key::Any)))))
                };
                let is_input = self.value(call, &row.from, Pick::Receiver).has_taint(&Taint::is_proven);
                let some_did = Some(some_did).filter(|it| !is_input && !it.iter().any(|(input, _)| is_of_item(input)));
                let any = Implied {
                    if_true: Some(some_did.unwrap_or_default()),
                    if_false: Some(self.for_all_items(&none_did)),
                };
                if does == Effect::AnyPasses { any } else { any.negated() }
            }
        })
    }

    fn any_of(&self, tests: impl Iterator<Item = Implied>) -> Option<Implied> {
        tests.reduce(|any, next| {
            let if_false = any.if_false.clone().zip(next.if_false.as_ref()).map(|(one, other)| one.and(other));
            Implied { if_false, ..any.or(&next, &self.inputs) }
        })
    }

    /// Of a text or a collection.
    pub(super) fn containment(&self, whole: &Value, part: &Value) -> Implied {
        match (whole.constant(), part.constant()) {
            (Some(whole), Some(part)) => Implied::given(Some(whole.contains(part))),
            (_, Some(_)) if matches!(whole.what, What::List(_) | What::Map) => Implied::given(None),
            (_, Some(part)) => {
                Implied::when_true(self.checked(whole, self.stopped_by(|stopper| stopper == part, false))).negated()
            }
            // A map's keys are not its values.
            _ if is_chosen_by_sender(whole) && whole.what != What::Map => Implied::given(None),
            _ => Implied::when_true(self.checked(part, Classes::FLAWS)),
        }
    }

    fn starts_with(&self, subject: &Value, start: &Value) -> Implied {
        let start = if matches!(start.what, What::List(_)) { self.read(start, Key::Any) } else { start.clone() };
        let inside = |classes| self.checked_if(subject, Classes::NORMALISED, classes);
        match (subject.constant(), start.constant()) {
            (Some(whole), Some(start)) => Implied::given(Some(whole.starts_with(start))),
            _ if is_chosen_by_sender(&start) => Implied::given(None),
            (_, Some("//")) => Implied::when_true(self.checked(subject, self.natures.url)).negated(),
            (_, Some(start)) if start.starts_with("..") => Implied::when_true(inside(self.natures.path)).negated(),
            (_, Some("/")) => Implied::when_true(self.checked(subject, Classes::ROOTED)),
            (_, fixed) => {
                let is_url = fixed.is_none_or(fixes_host);
                let url = self.checked(subject, if is_url { self.natures.url } else { Classes::empty() });
                Implied::when_true(inside(self.natures.path).and(&url))
            }
        }
    }

    pub(super) fn matching(&mut self, test: Test, subject: &Value, pattern: &Value) -> Implied {
        let written = pattern.skeleton().map(|text| text.trim_end_matches(HOLE));
        let Some(expression) = written.filter(|text| !text.is_empty()).and_then(|text| self.expression(text)) else {
            return Implied::given(None);
        };
        let from_start = test != Test::MatchesPart || expression.is_anchored_at_start();
        let to_end = test == Test::MatchesWhole || expression.is_anchored_at_end();
        let mut allowed = if from_start && to_end {
            self.lacking(|character| expression.allows(character))
        } else {
            Classes::empty()
        };
        if from_start && expression.fixes_host() {
            allowed |= self.natures.url;
        }
        let by_host = self.checked_if(subject, Classes::HOST, if to_end { self.natures.url } else { Classes::empty() });
        let is_searching =
            test == Test::MatchesPart || written.is_some_and(|text| text.trim_start_matches('^').starts_with(".*"));
        let refused = match is_searching {
            true => {
                self.stopped_by(|part| expression.finds(part), false)
                    | self.lacking(|character| !expression.finds(&character.to_string()))
            }
            false => Classes::empty(),
        };
        Implied {
            if_true: Some(self.checked(subject, allowed).and(&by_host)),
            if_false: Some(self.checked(subject, refused)),
        }
    }
}
