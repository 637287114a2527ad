//! `new Promise((resolve) => …)`. Calling `resolve` counts as a change to it, so its value comes out of nested callbacks
//! as any change to a captured variable does.

use throughline_syntax::ExprId;

use super::Run;
use super::invocation::Invocation;
use crate::flow::domain::{Key, Value, Variable, What};

const SETTLER: &str = "<resolve>";

/// A promise's `resolve`, or Express's `next`.
pub fn settler() -> Value {
    What::Library(SETTLER.into()).into()
}

impl Run<'_> {
    pub(super) fn promise(&mut self, call: &Invocation) -> Value {
        let executor = call.argument(0).cloned().unwrap_or_default();
        let What::Function(function) = executor.what else { return Value::default() };
        let held = Variable::Undeclared(SETTLER.into());
        let mut values = vec![Value::default(); self.program[function].shape().parameters.len() + 1];
        values[0] = executor;
        values.iter_mut().skip(1).take(1).for_each(|first| *first = settler());
        self.state.set(held, settler(), None);
        let before = self.state.clone();
        if self.may_run(function) {
            self.calls.insert((function, self.frame.function));
            self.summarised(function, values, &[None, Some(held.into())], Some(self.unit()[call.at].line));
        }
        let result = self.state.get(held).and_then(|it| it.part(Key::Any)).cloned().unwrap_or_default();
        // What the executor throws rejects the promise, and its caller goes on.
        self.state.join(before, &self.inputs);
        result.uncertain()
    }

    /// Whether `function`, which is written at `written`, resolves a promise. It then takes `value`. Express's `next` is one too.
    pub(super) fn settle(&mut self, function: &Value, written: ExprId, value: &Value) -> bool {
        let place = self.place_of(written).filter(|_| function.label().is_some_and(|label| label == SETTLER));
        let Some(place) = place else { return false };
        self.change(&place, &function.clone().with_part(Key::Any, value.clone(), &self.inputs));
        true
    }
}
