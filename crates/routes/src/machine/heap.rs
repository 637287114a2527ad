//! Everything that code can change: variables, members and lists. Changes can be taken back.

use foldhash::{HashMap, HashSet};
use throughline_syntax::{DefId, Name};

use super::{ListId, Machine, Object, ScopeId, Stored, Value};

/// More alternatives than this say nothing useful.
const MOST_ALTERNATIVES: usize = 12;
pub(super) const LONGEST_LIST: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Variable(ScopeId, DefId),
    Member(Value, Name),
}

pub(super) enum Change {
    /// With what the place held before.
    Set(Place, Option<Value>),
    List(ListId, Vec<Value>),
}

#[derive(Default)]
pub(super) struct Heap {
    places: HashMap<Place, Value>,
    /// The names of each holder's members, in the order in which they were first set.
    names: HashMap<Value, Vec<Name>>,
    /// None where nothing will be taken back.
    pub journal: Option<Vec<Change>>,
}

impl Machine<'_> {
    pub(super) fn load(&self, place: Place) -> Option<Value> {
        self.heap.places.get(&place).copied()
    }

    pub(super) fn put(&mut self, place: Place, value: Value) {
        let before = self.heap.places.insert(place, value);
        if before.is_none() {
            self.hold(size_of::<(Place, Value)>());
        }
        if let (Place::Member(holder, name), None) = (place, before) {
            self.heap.names.entry(holder).or_default().push(name);
        }
        self.heap.journal.iter_mut().for_each(|journal| journal.push(Change::Set(place, before)));
    }

    /// A member that was set on `holder` itself.
    pub fn field(&self, holder: Value, name: &str) -> Option<Value> {
        self.load(Place::Member(holder, name.into()))
    }

    pub fn set_field(&mut self, holder: Value, name: Name, value: Value) {
        self.put(Place::Member(holder, name), value);
    }

    pub fn is_ordered(&self, map: Value) -> bool {
        !matches!(map, Value::Object(object) if self[object].is_unordered)
    }

    pub fn fields(&self, holder: Value) -> Vec<(Name, Value)> {
        let names = self.heap.names.get(&holder).into_iter().flatten();
        names.filter_map(|name| Some((*name, self.load(Place::Member(holder, *name))?))).collect()
    }

    /// Runs `work`, takes back its changes, and gives what it had left in each place, in the order of setting.
    pub(super) fn tentatively<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Vec<(Place, Value)>) {
        let outer = self.heap.journal.replace(Vec::new());
        let result = work(self);
        let changes = std::mem::replace(&mut self.heap.journal, outer).unwrap_or_default();
        let left = changes.iter().filter_map(|change| match change {
            Change::Set(place, _) => Some((*place, self.load(*place)?)),
            Change::List(..) => None,
        });
        let left = left.collect();
        for change in changes.into_iter().rev() {
            match change {
                Change::Set(place, Some(before)) => _ = self.heap.places.insert(place, before),
                Change::Set(place, None) => self.forget(place),
                Change::List(list, before) => self[list] = before,
            }
        }
        (result, left)
    }

    /// Runs `work`, and leaves the heap as it was.
    pub fn without_trace<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.tentatively(work).0
    }

    pub(super) fn forget(&mut self, place: Place) {
        self.heap.places.remove(&place);
        if let Place::Member(holder, name) = place {
            let names = self.heap.names.entry(holder).or_default();
            if let Some(at) = names.iter().rposition(|known| *known == name) {
                names.remove(at);
            }
        }
    }

    pub fn list(&mut self, mut items: Vec<Value>) -> Value {
        if items.len() > LONGEST_LIST {
            items.truncate(LONGEST_LIST);
            items.push(Value::unknown());
        }
        Value::List(items.store(self))
    }

    /// Under a condition that is not known, an item is only perhaps there.
    pub(super) fn insert(&mut self, list: ListId, at: usize, mut items: Vec<Value>) {
        if self.visit.is_some() {
            self.charge(size_of_val(&self[list][..]));
            let before = Change::List(list, self[list].clone());
            self.heap.journal.get_or_insert_default().push(before);
        } else if self.branch.is_some() && self.list_is_older_than_branch(list) {
            items = items.into_iter().map(|item| self.either([item, Value::Null])).collect();
        }
        let (at, room) = (at.min(self[list].len()), LONGEST_LIST.saturating_sub(self[list].len()));
        self.hold(items.len().min(room) * size_of::<Value>());
        self[list].splice(at..at, items.into_iter().take(room));
    }

    pub fn object(&mut self, members: impl IntoIterator<Item = (Name, Value)>) -> Value {
        let object = Value::Object(Object::default().store(self));
        members.into_iter().for_each(|(name, value)| self.set_field(object, name, value));
        object
    }

    pub fn either(&mut self, values: impl IntoIterator<Item = Value>) -> Value {
        let mut distinct: Vec<Value> = Vec::new();
        for value in values.into_iter().flat_map(|value| self.alternatives(value)) {
            let is_same =
                |known: &Value| *known == value || self.text(value).is_some_and(|text| self.text(*known) == Some(text));
            if !distinct.iter().any(is_same) {
                distinct.push(value);
            }
            if distinct.len() > MOST_ALTERNATIVES {
                break;
            }
        }
        match distinct[..] {
            [only] => only,
            _ if (2..=MOST_ALTERNATIVES).contains(&distinct.len()) => Value::Either(distinct.store(self)),
            _ => Value::unknown(),
        }
    }

    pub fn alternatives(&self, value: Value) -> Vec<Value> {
        if let Value::Either(all) = value { self[all].clone() } else { vec![value] }
    }

    /// The items of a list, or else the value alone. An item that only some alternatives hold is perhaps null.
    pub fn items(&mut self, value: Value) -> Vec<Value> {
        match value {
            Value::List(list) => {
                self.charge(size_of_val(&self[list][..]));
                self[list].clone()
            }
            Value::Null | Value::Absent => Vec::new(),
            Value::Either(all) if self[all].iter().any(|it| matches!(it, Value::List(_))) => {
                let lists: Vec<_> = self[all].clone().into_iter().map(|list| self.items(list)).collect();
                let sets: Vec<HashSet<_>> = lists.iter().map(|list| list.iter().collect()).collect();
                let mut seen = HashSet::default();
                let distinct = lists.iter().flatten().filter(|item| seen.insert(**item));
                let marked = distinct.map(|item| match sets.iter().all(|set| set.contains(item)) {
                    true => *item,
                    false => self.either([*item, Value::Null]),
                });
                marked.collect()
            }
            single => vec![single],
        }
    }

    /// As [`Self::items`], with lists inside lists opened too.
    pub fn flattened(&mut self, value: Value) -> Vec<Value> {
        let mut items = vec![value];
        // A list may hold itself.
        for _ in 0..4 {
            items = items.into_iter().flat_map(|item| self.items(item)).take(LONGEST_LIST).collect();
        }
        items
    }

    /// Everything that a value, or any list in it, may be.
    pub fn possibilities(&mut self, value: Value) -> Vec<Value> {
        let items = self.flattened(value).into_iter().flat_map(|item| self.likely(item));
        items.filter(|item| *item != Value::Null).collect()
    }
}
