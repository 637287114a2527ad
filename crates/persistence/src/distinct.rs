//! A list that holds each item once, in the order of their coming.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;

use foldhash::HashMap;
use foldhash::fast::FixedState;

/// Adding takes constant time, so it also serves as the work list of a search.
#[derive(Clone, Debug)]
pub struct Distinct<T> {
    items: Vec<T>,
    /// By the item's hash, which spares a second copy of each.
    places: HashMap<u64, usize>,
}

impl<T: Eq + Hash> Distinct<T> {
    /// Does nothing if it has the item already.
    pub fn push(&mut self, item: T) {
        let next = self.items.len();
        let place = *self.places.entry(FixedState::default().hash_one(&item)).or_insert(next);
        if place == next || self.items[place] != item && !self.items.contains(&item) {
            self.items.push(item);
        }
    }

    pub fn retain(&mut self, is_kept: impl FnMut(&T) -> bool) {
        *self = std::mem::take(self).into_iter().filter(is_kept).collect();
    }

    pub fn into_vec(self) -> Vec<T> {
        self.items
    }
}

impl<T> Default for Distinct<T> {
    fn default() -> Self {
        Self { items: Vec::new(), places: HashMap::default() }
    }
}

impl<T> Deref for Distinct<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T: PartialEq> PartialEq for Distinct<T> {
    fn eq(&self, other: &Self) -> bool {
        self.items == other.items
    }
}

impl<T: Eq> Eq for Distinct<T> {}

impl<T: Hash> Hash for Distinct<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.items.hash(state);
    }
}

impl<T: Eq + Hash> Extend<T> for Distinct<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(item));
    }
}

impl<T: Eq + Hash> FromIterator<T> for Distinct<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut distinct = Self::default();
        distinct.extend(items);
        distinct
    }
}

impl<T> IntoIterator for Distinct<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.into_iter()
    }
}

impl<'d, T> IntoIterator for &'d Distinct<T> {
    type Item = &'d T;
    type IntoIter = std::slice::Iter<'d, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.iter()
    }
}
