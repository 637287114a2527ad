//! Remembering the answers to questions that can lead back to themselves.

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use foldhash::HashMap;

pub(crate) type Memo<K, V> = RefCell<HashMap<K, V>>;

/// How many questions are open, one inside the other.
#[derive(Default)]
pub(crate) struct Depth<const LIMIT: usize>(Cell<usize>);

impl<const LIMIT: usize> Depth<LIMIT> {
    /// None for a question that is asked too deep down. One that meets itself gives the default.
    pub fn remember<K: Clone + Eq + Hash, V: Clone + Default>(
        &self,
        memo: &Memo<K, V>,
        key: &K,
        answer: impl FnOnce() -> V,
    ) -> Option<V> {
        if let Some(known) = memo.borrow().get(key) {
            return Some(known.clone());
        }
        let depth = Some(self.0.get()).filter(|depth| *depth < LIMIT)?;
        memo.borrow_mut().insert(key.clone(), V::default());
        self.0.set(depth + 1);
        let value = answer();
        self.0.set(depth);
        memo.borrow_mut().insert(key.clone(), value.clone());
        Some(value)
    }
}
