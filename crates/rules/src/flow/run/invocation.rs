//! A call whose receiver and arguments have been evaluated.

use throughline_syntax::{ExprId, Family, Name};

use super::Run;
use crate::flow::domain::{Key, Value, Variable, What};
use crate::flow::model::{Operand, Operands, Pick};

#[derive(Clone)]
pub struct Invocation {
    pub at: ExprId,
    pub name: Name,
    /// For a library's function, its module.
    pub receiver: Value,
    /// The receiver as written.
    pub object: Option<ExprId>,
    pub args: Vec<Argument>,
}

#[derive(Clone)]
pub struct Argument {
    pub value: Value,
    pub written: Option<ExprId>,
    pub keyword: Option<Name>,
    pub is_spread: bool,
}

impl Argument {
    pub fn new(value: Value, written: Option<ExprId>) -> Self {
        Self { value, written, keyword: None, is_spread: false }
    }
}

impl Invocation {
    pub fn positional(&self) -> impl Iterator<Item = &Argument> {
        self.args.iter().filter(|argument| argument.keyword.is_none())
    }

    pub fn argument(&self, position: usize) -> Option<&Value> {
        self.positional().nth(position).map(|argument| &argument.value)
    }

    /// The receiver, then the arguments that are no functions.
    pub fn data(&self) -> impl Iterator<Item = &Value> {
        let values = [&self.receiver].into_iter().chain(self.args.iter().map(|argument| &argument.value));
        values.filter(|value| !matches!(value.what, What::Function(_)))
    }

    fn picked(&self, pick: Pick) -> Vec<Argument> {
        match pick {
            Pick::Receiver => vec![Argument::new(self.receiver.clone(), self.object)],
            Pick::Position(position) => self.positional().nth(position).into_iter().cloned().collect(),
            Pick::From(first) => self.positional().skip(first).cloned().collect(),
            Pick::Last => self.positional().last().into_iter().cloned().collect(),
            Pick::Keyword(name) => self.args.iter().filter(|it| it.keyword == Some(name)).cloned().collect(),
        }
    }
}

impl Run<'_> {
    /// Those of the operands that the call has.
    pub(super) fn operands(&self, call: &Invocation, operands: &Operands) -> Vec<Argument> {
        let member = |whole: Value, name: &Name| {
            let key = name.parse().map_or(Key::Name(*name), Key::Position);
            let is_there = whole.part(key).is_some() || whole.skeleton().is_none() && !whole.taints.is_empty();
            is_there.then(|| self.read(&whole, key))
        };
        let of = |operand: &Operand| {
            let picked = call.picked(operand.pick).into_iter();
            let found = picked.filter_map(|argument| match operand.members.is_empty() {
                true => Some(argument),
                false => Some(Argument::new(operand.members.iter().try_fold(argument.value, member)?, None)),
            });
            found.collect::<Vec<_>>()
        };
        operands.0.iter().flat_map(of).collect()
    }

    /// The values of the operands, or of `usual` where the row names none.
    pub(super) fn values(&self, call: &Invocation, operands: &Operands, usual: &[Pick]) -> Vec<Value> {
        let found = match operands.0.is_empty() {
            true => usual.iter().flat_map(|pick| call.picked(*pick)).collect(),
            false => self.operands(call, operands),
        };
        found.into_iter().map(|argument| argument.value).collect()
    }

    pub(super) fn value(&self, call: &Invocation, operands: &Operands, usual: Pick) -> Value {
        self.values(call, operands, &[usual]).into_iter().next().unwrap_or_default()
    }

    /// Changes the receiver, which is then also what the call gives.
    pub(super) fn change_receiver(&mut self, call: &Invocation, value: Value) -> Value {
        let is_own = self.family() == Family::Java && matches!(call.receiver.what, What::Instance(_));
        if let Some(place) =
            call.object.map_or(is_own.then(|| Variable::RECEIVER.into()), |object| self.place_of(object))
        {
            self.change(&place, &value);
            self.frame.places.insert(call.at, place);
        }
        value
    }

    /// Changes the operands that a row names, or else the receiver.
    pub(super) fn change_operands(
        &mut self,
        call: &Invocation,
        into: &Operands,
        change: impl Fn(&Self, Value) -> Value,
    ) -> Value {
        if into.0.is_empty() {
            return self.change_receiver(call, change(self, call.receiver.clone()));
        }
        let mut changed = Value::default();
        for target in self.operands(call, into) {
            let ty = target.written.map(|written| self.resolver.natures(self.site(written))).unwrap_or_default();
            if self.are_harmless(&ty) {
                continue;
            }
            changed = change(self, target.value);
            if let Some(place) = target.written.and_then(|written| self.place_of(written)) {
                self.change(&place, &changed);
            }
        }
        changed
    }
}
