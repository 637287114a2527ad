//! Remembering answers to questions that can lead back to themselves.

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use foldhash::HashMap;

use super::{Resolver, Value};

/// A chain of questions longer than this is cut, as a cycle is.
const DEPTH_LIMIT: u32 = 600;
/// How many answers one question may throw away, for having been found inside a cycle. Without a
/// bound, tangled code takes exponential time.
const RETRY_LIMIT: u32 = 2000;

/// Bounds on the steps through one value, which types that contain themselves would make endless.
const NESTING_LIMIT: u32 = 24;
const STEP_LIMIT: u32 = 2000;

pub(crate) struct Memo<K, V>(RefCell<HashMap<K, Entry<V>>>);

enum Entry<V> {
    /// Being worked out, at this depth.
    Open(u32),
    Known(V),
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

#[derive(Default)]
pub(super) struct Stack {
    depth: Cell<u32>,
    /// The shallowest open question that the current one has run into.
    cycle: Cell<Option<u32>>,
    retries: Cell<u32>,
    nesting: Cell<u32>,
    steps: Cell<u32>,
}

impl Stack {
    fn note_cycle(&self, depth: Option<u32>) {
        self.cycle.set(self.cycle.get().into_iter().chain(depth).min());
    }
}

impl Resolver<'_> {
    /// Guards a step that has no key to remember it by, such as from a value to one inside it.
    pub(crate) fn deeper<V: Default>(&self, step: impl FnOnce() -> V) -> V {
        let (nesting, steps) = (self.stack.nesting.get(), self.stack.steps.get());
        if nesting >= NESTING_LIMIT || steps >= STEP_LIMIT {
            return V::default();
        }
        self.stack.nesting.set(nesting + 1);
        self.stack.steps.set(steps + 1);
        let value = stacker::maybe_grow(256 << 10, 4 << 20, step);
        self.stack.nesting.set(nesting);
        if nesting == 0 {
            self.stack.steps.set(0);
        }
        value
    }

    /// As [`Self::remember`], for a value, which must not grow without bound.
    pub(super) fn remember_value<K: Copy + Eq + Hash>(
        &self,
        memo: &Memo<K, Value>,
        key: K,
        answer: impl FnOnce() -> Value,
    ) -> Value {
        self.remember(memo, key, || answer().bounded())
    }

    /// A question that is asked while it is being answered gives the default.
    pub(crate) fn remember<K: Copy + Eq + Hash, V: Clone + Default>(
        &self,
        memo: &Memo<K, V>,
        key: K,
        answer: impl FnOnce() -> V,
    ) -> V {
        let (stack, depth) = (&self.stack, self.stack.depth.get());
        match memo.0.borrow().get(&key) {
            Some(Entry::Known(known)) => return known.clone(),
            Some(Entry::Open(at)) => {
                stack.note_cycle(Some(*at));
                return V::default();
            }
            None if depth >= DEPTH_LIMIT || self.cancel.is_cancelled() => return V::default(),
            None => {}
        }
        memo.0.borrow_mut().insert(key, Entry::Open(depth));
        let outer_cycle = stack.cycle.take();
        let (nesting, steps) = (stack.nesting.take(), stack.steps.take());
        stack.depth.set(depth + 1);
        let value = stacker::maybe_grow(256 << 10, 4 << 20, answer);
        stack.nesting.set(nesting);
        stack.steps.set(steps);
        stack.depth.set(depth);

        // An answer that leant on an unfinished one may be poorer than the one found later.
        let unfinished = stack.cycle.replace(outer_cycle).filter(|at| *at < depth);
        if unfinished.is_some() && stack.retries.get() < RETRY_LIMIT {
            stack.retries.set(stack.retries.get() + 1);
            stack.note_cycle(unfinished);
            memo.0.borrow_mut().remove(&key);
        } else {
            memo.0.borrow_mut().insert(key, Entry::Known(value.clone()));
        }
        if depth == 0 {
            stack.retries.set(0);
        }
        value
    }
}
