//! Lists and maps, whose items are told apart while their positions and keys are constant.

use throughline_syntax::{DefKind, ExprId, ExprKind, Exprs, Family};

use super::Run;
use super::invocation::Invocation;
use crate::flow::domain::{Classes, HOLE, Implied, Key, Origin, Turn, Value, What};
use crate::flow::model::{Effect, Pick, Summary};

impl Run<'_> {
    pub(super) fn list_of(&mut self, items: Exprs) -> Value {
        self.unit()[items].iter().fold(What::List(Some(0)).into(), |list, item| {
            let value = self.eval(*item);
            match self.unit()[*item].kind {
                ExprKind::Spread(_) => self.extended(list, &value),
                _ => list.pushed(value, &self.inputs),
            }
        })
    }

    pub(super) fn map_of(&mut self, entries: Exprs, mut map: Value) -> Value {
        let unit = self.unit();
        for entry in &unit[entries] {
            map = match unit[*entry].kind {
                ExprKind::Member(def) => {
                    let value = match unit[def].value.filter(|_| unit[def].kind == DefKind::Property) {
                        Some(value) => self.eval(value),
                        None => self.closure(self.file().sym(def)),
                    };
                    map.with_part(Key::Name(unit[def].name), value, &self.inputs)
                }
                ExprKind::Keyword { name, value } => map.with_part(Key::Name(name), self.eval(value), &self.inputs),
                ExprKind::Pair { key, value } => {
                    let (key, value) = (self.eval(key), self.eval(value));
                    self.with_entry(map, &key, value)
                }
                _ => {
                    let spread = self.eval(*entry);
                    self.merged(map, &spread)
                }
            };
        }
        map
    }

    pub(super) fn with_entry(&self, map: Value, key: &Value, value: Value) -> Value {
        let mut map = if key.as_key() == Key::Any { map.unordered(&self.inputs) } else { map };
        let chosen = key.taints.iter().copied().filter(|it| it.origin == Origin::Request);
        if map.what == What::Map && chosen.clone().next().is_some() {
            let keys = map.part(Key::Keys).cloned().unwrap_or_default().tainted(chosen);
            map = map.with_part(Key::Keys, keys, &self.inputs);
        }
        map.with_part(key.as_key(), value, &self.inputs)
    }

    /// `more` is a map, or a list of pairs.
    fn with_entries(&self, map: Value, more: &Value) -> Value {
        if !matches!(more.what, What::List(_)) {
            return self.merged(map, more);
        }
        more.parts.iter().fold(map.tainted(more.taints.iter().copied()), |map, (_, pair)| {
            self.with_entry(map, &self.read(pair, Key::Position(0)), self.read(pair, Key::Position(1)))
        })
    }

    fn merged(&self, mut map: Value, more: &Value) -> Value {
        if !more.taints.is_empty() {
            for (key, part) in map.edit().parts.iter_mut().filter(|(key, _)| more.part(*key).is_none()) {
                *part = part.or(&self.read(more, *key), &self.inputs);
            }
        }
        let map = map.tainted(more.taints.iter().copied());
        more.parts.iter().fold(map, |map, (key, part)| map.with_part(*key, part.clone(), &self.inputs))
    }

    pub(super) fn extended(&self, list: Value, more: &Value) -> Value {
        match more.what {
            What::List(Some(_)) => {
                more.parts.iter().fold(list, |list, (_, item)| list.pushed(item.clone(), &self.inputs))
            }
            _ => list.unordered(&self.inputs).with_part(Key::Any, self.read(more, Key::Any), &self.inputs),
        }
    }

    /// A call's named arguments, as a map.
    pub(super) fn keywords(&self, call: &Invocation) -> Value {
        call.args.iter().fold(What::Map.into(), |map, argument| match argument.keyword {
            Some(name) => map.with_part(Key::Name(name), argument.value.clone(), &self.inputs),
            None if argument.is_spread => self.merged(map, &argument.value),
            None => map,
        })
    }

    /// What an index picks. The index itself is no part of it, which is why a lookup in a table makes data safe.
    pub(super) fn item(&self, whole: &Value, index: &Value, at: ExprId) -> Value {
        match (whole.constant(), &whole.what, &index.what) {
            (Some(text), _, What::Int(position)) => {
                let character = usize::try_from(*position).ok().and_then(|position| text.chars().nth(position));
                Value::text(&character.unwrap_or(HOLE).to_string())
            }
            (_, What::List(Some(length)), What::Int(back @ ..0)) => {
                self.read(whole, u32::try_from(i64::from(*length) + back).map_or(Key::Any, Key::Position))
            }
            // Each key that is not known picks its own data.
            _ if index.as_key() == Key::Any => {
                let name =
                    self.unit()[at].kind.children(self.unit()).last().and_then(|index| self.unit().dotted(index));
                let turn = name.map_or(Turn::At(self.site(at)), |name| Turn::Call("[]".into(), name.as_str().into()));
                let mut item = self.read(whole, Key::Any);
                item.edit().taints = self.derived(item.taints.iter().copied(), turn);
                // What is found in a table of fixed keys is one of them.
                let is_table = whole.what == What::Map
                    && whole.taints.is_empty()
                    && whole.part(Key::Any).is_none()
                    && !whole.parts.is_empty();
                let found = Implied::when_true(self.checked(index, Classes::FLAWS));
                if is_table && found.tells() { item.implying(found) } else { item }
            }
            _ => self.read(whole, index.as_key()),
        }
    }

    /// Several keys, as a section and an option, count as one.
    fn key_of(&self, row: &Summary, call: &Invocation) -> Value {
        let keys = self.values(call, &row.from, &[Pick::Position(0)]);
        match &keys[..] {
            [one] => one.clone(),
            _ => keys
                .iter()
                .map(Value::constant)
                .collect::<Option<Vec<_>>>()
                .map_or(Value::default(), |all| Value::text(&all.join("."))),
        }
    }

    pub(super) fn collection_effect(&mut self, row: &Summary, call: &Invocation) -> Value {
        let line = self.unit()[call.at].line;
        match row.does {
            Effect::List => match &self.values(call, &row.from, &[Pick::From(0)])[..] {
                [list] if matches!(list.what, What::List(_)) => list.clone(),
                items => Value::list(items.to_vec(), &self.inputs),
            },
            Effect::Map => {
                let given = self.values(call, &row.from, &[Pick::From(0)]);
                let is_pairs = self.family() == Family::Java && given.len() > 1;
                let map = match is_pairs {
                    true => given
                        .chunks_exact(2)
                        .fold(What::Map.into(), |map, pair| self.with_entry(map, &pair[0], pair[1].clone())),
                    false => given.iter().fold(What::Map.into(), |map, more| self.with_entries(map, more)),
                };
                self.merged(map, &self.keywords(call))
            }
            Effect::Add | Effect::AddAll | Effect::PutAll => {
                let mut target = self.value(call, &row.into, Pick::Receiver);
                for more in self.values(call, &row.from, &[Pick::From(0)]) {
                    let more = self.passing(more, line);
                    target = match row.does {
                        Effect::Add => target.pushed(more, &self.inputs),
                        Effect::AddAll => self.extended(target, &more),
                        _ => self.merged(target, &more),
                    };
                }
                let target =
                    if row.does == Effect::PutAll { self.merged(target, &self.keywords(call)) } else { target };
                self.change_operands(call, &row.into, |_, _| target.clone())
            }
            Effect::Put => {
                let (key, value) = (self.key_of(row, call), self.value(call, &row.with, Pick::Last));
                let value = self.passing(value, line);
                self.change_operands(call, &row.into, |run, map| run.with_entry(map, &key, value.clone()))
            }
            Effect::Get | Effect::Take => self.taken(row, call),
            Effect::Items => {
                let whole = self.value(call, &row.from, Pick::Receiver);
                let items = if call.name.to_lowercase().starts_with("key") {
                    self.keys_of(&whole, call.at)
                } else if call.object.is_none() {
                    self.iterated(&whole, call.at)
                } else {
                    self.read(&whole, Key::Any)
                };
                let is_entries = ["entr", "items"].iter().any(|start| call.name.starts_with(start));
                let items = if is_entries {
                    Value::list(vec![self.keys_of(&whole, call.at), items], &self.inputs)
                } else {
                    items
                };
                let added = self.values(call, &row.with, &[]);
                let is_ordered = matches!(whole.what, What::List(Some(_))) && !is_entries;
                let list = if is_ordered {
                    whole
                } else {
                    Value::from(What::List(None)).with_part(Key::Any, items, &self.inputs)
                };
                added.into_iter().fold(list, |list, more| self.with_more(list, more, call))
            }
            Effect::Reorder => {
                let list = call.receiver.clone().unordered(&self.inputs);
                let computed = self.call_back(call, &self.read(&list, Key::Any));
                let added = self.values(call, &row.from, &[]).into_iter().map(|it| match it.what {
                    What::Function(_) => computed.clone().unwrap_or_default(),
                    _ => it,
                });
                let list = added.fold(list, |list, it| list.pushed(it, &self.inputs));
                self.change_receiver(call, list)
            }
            _ => self.mapped_over(row, call),
        }
    }

    fn with_more(&self, list: Value, more: Value, call: &Invocation) -> Value {
        let is_spread = call.args.last().is_some_and(|last| last.is_spread);
        if is_spread || matches!(more.what, What::List(_)) {
            self.extended(list, &more)
        } else {
            list.pushed(more, &self.inputs)
        }
    }

    fn taken(&mut self, row: &Summary, call: &Invocation) -> Value {
        let (key, whole) =
            (if call.args.is_empty() { Value::default() } else { self.key_of(row, call) }, &call.receiver);
        let is_collection = matches!(whole.what, What::List(_) | What::Map)
            || !whole.parts.is_empty()
            || whole.has_taint(&|it| it.origin >= Origin::Stored);
        if !is_collection && (whole.label().is_some() || self.is_dynamic()) {
            return self.answered(call);
        }
        let item = if call.args.is_empty() && whole.parts.is_empty() {
            whole.clone().being(What::Any)
        } else {
            self.item(whole, &key, call.at)
        };
        if row.does == Effect::Take {
            let rest = match (key.as_key(), &whole.what) {
                (Key::Position(gone), What::List(Some(_))) => {
                    let kept = whole.parts.iter().filter(|(key, _)| *key != Key::Position(gone));
                    Value::list(kept.map(|(_, item)| item.clone()).collect(), &self.inputs)
                }
                (Key::Name(_), _) if !matches!(whole.what, What::List(_)) => {
                    self.with_entry(whole.clone(), &key, What::Null.into())
                }
                _ => whole.clone().unordered(&self.inputs),
            };
            self.change_receiver(call, rest);
            self.frame.places.remove(&call.at);
        } else if let Some(place) = call.object.and_then(|object| self.place_of(object)) {
            self.frame.places.insert(call.at, place.then(&[key.as_key()]));
        }
        let defaults = self.values(call, &row.with, &[]).into_iter().filter(|_| whole.part(key.as_key()).is_none());
        self.either([item].into_iter().chain(defaults)).unwrap_or_default()
    }

    /// A call that runs a function on each item, or on a promise's result.
    fn mapped_over(&mut self, row: &Summary, call: &Invocation) -> Value {
        let whole = self.value(call, &row.from, Pick::Receiver);
        let is_single = row.does == Effect::Then || whole.parts.is_empty() && whole.skeleton().is_some();
        let item = if is_single { whole.clone() } else { self.read(&whole, Key::Any) };
        let has_unseen = call
            .args
            .iter()
            .filter_map(|it| it.written)
            .any(|it| matches!(self.unit()[it].kind, ExprKind::MethodRef { .. } | ExprKind::Name { .. }));
        let is_for_errors = matches!(call.name.as_str(), "catch" | "finally");
        let returned = self.call_back(call, &if is_for_errors { Value::default() } else { item.clone() });
        match row.does {
            Effect::Each => {
                // A filter keeps what passes its test.
                let passed = returned
                    .filter(|_| call.name == "filter")
                    .and_then(|test| self.truth(&test).if_true)
                    .unwrap_or_default();
                whole.unordered(&self.inputs).mapped(&mut |taint| taint.clearing(passed.of(taint.input, &self.inputs)))
            }
            Effect::Then if is_for_errors => whole,
            Effect::Then => returned.unwrap_or_else(|| {
                let place = call
                    .object
                    .filter(|_| row.from.0.is_empty() && !self.is_dynamic())
                    .and_then(|object| self.place_of(object));
                self.frame.places.extend(place.map(|place| (call.at, place)));
                whole
            }),
            _ => {
                let unseen = || if has_unseen { self.mapped_by_library(call, &item) } else { Value::default() };
                let item = returned.unwrap_or_else(unseen);
                Value::from(What::List(None)).with_part(Key::Any, item, &self.inputs)
            }
        }
    }

    /// As by `map(Number)` or `map(String::trim)`.
    fn mapped_by_library(&self, call: &Invocation, item: &Value) -> Value {
        let unit = self.unit();
        let names = call
            .args
            .iter()
            .filter_map(|it| it.written)
            .flat_map(|it| unit.descendants(it))
            .filter_map(|it| unit[it].name());
        let is_number = |name: throughline_syntax::Name| {
            throughline_core::text::among(&name, "Number parseInt parseFloat int float Integer Long Double")
        };
        if names.into_iter().any(is_number) { Value::default() } else { Value::default().tainted(item.all_taints()) }
    }
}
