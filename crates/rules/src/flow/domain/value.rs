//! What an expression may be worth. Values never change; a write makes a new one that shares the rest.

use std::ops::Deref;
use std::rc::Rc;

use throughline_program::Sym;
use throughline_syntax::{DefId, Name};

use super::{Checks, Classes, Inputs, Origin, Taint, Turn};

/// Stands in a text for a stretch that is not known.
pub const HOLE: char = '\u{fffc}';

const TEXT_LIMIT: usize = 600;
const TAINT_LIMIT: usize = 6;
const PART_LIMIT: usize = 64;
/// A value with more parts in all is flattened when it is put into another.
const WEIGHT_LIMIT: usize = 120;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum What {
    #[default]
    Any,
    Null,
    Bool(bool),
    Int(i64),
    /// Where a search found something, or -1.
    Position,
    Text(Rc<str>),
    /// With its length, where each item's position is known.
    List(Option<u32>),
    Map,
    Instance(Sym),
    Class(Sym),
    /// Its parts are the variables that it closes over.
    Function(Sym),
    /// Something of a library's, by the names that led to it, as `sqlite3.connect.cursor`.
    Library(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Name(Name),
    Position(u32),
    Captured(DefId),
    /// The outside data among a map's keys, which is none of its values.
    Keys,
    /// To read, any part. To write, one that is not known.
    Any,
}

impl Key {
    /// Whether one is not known, and so may be the other.
    pub fn may_be(self, other: Self) -> bool {
        [self, other].contains(&Self::Any) && ![self, other].contains(&Self::Keys)
    }
}

/// What has been checked if a value turns out true, and if false. None where it cannot turn out so.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Implied {
    pub if_true: Option<Checks>,
    pub if_false: Option<Checks>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Data {
    pub what: What,
    /// Of the value itself, and of each part that is not listed.
    pub taints: Vec<Taint>,
    pub parts: Vec<(Key, Value)>,
    /// The flaws that a library's object was set up against, on every path.
    pub hardened: Classes,
    /// The flaws that it was opened to, on some path.
    pub armed: Classes,
    pub implied: Option<Rc<Implied>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Value(Rc<Data>);

impl Deref for Value {
    type Target = Data;

    fn deref(&self) -> &Data {
        &self.0
    }
}

impl From<What> for Value {
    fn from(what: What) -> Self {
        Self(Rc::new(Data { what, ..Data::default() }))
    }
}

impl Value {
    pub fn text(text: &str) -> Self {
        match text.len() > TEXT_LIMIT {
            true => What::Text(format!("{}{HOLE}", &text[..text.floor_char_boundary(TEXT_LIMIT - 4)]).into()).into(),
            false => What::Text(text.into()).into(),
        }
    }

    pub fn list(items: Vec<Self>, inputs: &Inputs) -> Self {
        let empty = Self::from(What::List(Some(0)));
        items.into_iter().fold(empty, |list, item| list.pushed(item, inputs))
    }

    pub fn edit(&mut self) -> &mut Data {
        Rc::make_mut(&mut self.0)
    }

    pub fn being(mut self, what: What) -> Self {
        self.edit().what = what;
        self
    }

    pub fn implying(mut self, implied: Implied) -> Self {
        self.edit().implied = Some(implied.into());
        self
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// The text, where all of it is known.
    pub fn constant(&self) -> Option<&str> {
        self.skeleton().filter(|text| !text.contains(HOLE))
    }

    /// The text, with holes.
    pub fn skeleton(&self) -> Option<&str> {
        if let What::Text(text) = &self.what { Some(text) } else { None }
    }

    pub fn label(&self) -> Option<Name> {
        if let What::Library(label) = self.what { Some(label) } else { None }
    }

    /// The part that this value picks as an index.
    pub fn as_key(&self) -> Key {
        match (&self.what, self.constant()) {
            (_, Some(text)) => Key::Name(text.into()),
            (What::Int(position), _) => u32::try_from(*position).map_or(Key::Any, Key::Position),
            _ => Key::Any,
        }
    }

    pub fn tainted(mut self, taints: impl IntoIterator<Item = Taint>) -> Self {
        for taint in
            taints.into_iter().filter(|it| !it.cleared.contains(Classes::FLAWS) || it.origin == Origin::Carrier)
        {
            let own = &mut self.edit().taints;
            match own.iter_mut().find(|known| (known.input, known.origin) == (taint.input, taint.origin)) {
                Some(known) if taint.cleared.contains(known.cleared) => {}
                Some(known) => *known = Taint { cleared: known.cleared & taint.cleared, ..taint },
                None => own.push(taint),
            }
            if own.len() > TAINT_LIMIT {
                own.sort_by_key(|it| (std::cmp::Reverse(it.origin), (it.cleared & Classes::FLAWS).bits().count_ones()));
                own.pop();
            }
        }
        self
    }

    /// Those of the value and of all its parts, but not what a function closes over nor a request as a whole.
    pub fn all_taints(&self) -> Vec<Taint> {
        let mut all: Vec<_> = self.taints.iter().copied().filter(|it| it.origin != Origin::Carrier).collect();
        if !matches!(self.what, What::Function(_)) {
            all.extend(self.parts.iter().flat_map(|(_, part)| part.all_taints()));
        }
        all
    }

    pub fn has_taint(&self, test: &impl Fn(&Taint) -> bool) -> bool {
        self.taints.iter().any(test) || self.parts.iter().any(|(_, part)| part.has_taint(test))
    }

    pub fn flattened(&self) -> Self {
        let what = if let What::List(_) = self.what { What::List(None) } else { self.what.clone() };
        Self(Rc::new(Data { what, parts: Vec::new(), ..Data::clone(self) })).tainted(self.all_taints())
    }

    /// Changes each taint, at any depth.
    pub fn mapped(&self, change: &mut impl FnMut(Taint) -> Taint) -> Self {
        if !self.has_taint(&|_| true) {
            return self.clone();
        }
        let taints: Vec<_> = self.taints.iter().map(|taint| change(*taint)).collect();
        let parts = self.parts.iter().map(|(key, part)| (*key, part.mapped(change))).collect();
        let (what, implied) = (self.what.clone(), self.implied.clone());
        Self(Rc::new(Data { what, taints: Vec::new(), parts, hardened: self.hardened, armed: self.armed, implied }))
            .tainted(taints)
    }

    pub fn clearing(&self, classes: Classes) -> Self {
        self.mapped(&mut |taint| taint.clearing(classes))
    }

    pub fn part(&self, key: Key) -> Option<&Self> {
        self.parts.iter().find(|(known, _)| *known == key).map(|(_, part)| part)
    }

    /// What reading `key` gives.
    pub fn read(&self, key: Key, checks: &Checks, inputs: &Inputs) -> Self {
        if let Some(part) = self.part(key).filter(|_| key != Key::Any) {
            return part.clone();
        }
        let inherited = self.taints.iter().filter(|it| it.origin != Origin::Carrier);
        let inherited = inherited.map(|taint| of_part(taint, key, checks, inputs));
        let candidates = self.parts.iter().filter(|(known, _)| key.may_be(*known));
        let held = candidates.map(|(_, part)| part.clone()).reduce(|all, part| all.or(&part, inputs));
        held.map_or_else(Self::default, |held| held.uncertain()).tainted(inherited)
    }

    /// The same, for a part that will be kept beside written ones. Only rows say what a request's members hold, so such
    /// a part keeps the request's mark until it is read.
    pub fn read_as_given(&self, key: Key, checks: &Checks, inputs: &Inputs) -> Self {
        let marks = self.taints.iter().filter(|it| it.origin == Origin::Carrier && self.part(key).is_none());
        self.read(key, checks, inputs).tainted(marks.map(|mark| of_part(mark, key, checks, inputs)))
    }

    /// The mark of [`Self::read_as_given`], which has the checks that the part had passed.
    pub fn mark(&self) -> Option<Taint> {
        self.taints.iter().copied().find(|it| it.origin == Origin::Carrier && self.label().is_none())
    }

    pub fn with_part(mut self, key: Key, part: Self, inputs: &Inputs) -> Self {
        let part = part.lightened();
        let (is_full, data) = (self.parts.len() >= PART_LIMIT, self.edit());
        match data.parts.iter().position(|(known, _)| *known == key) {
            Some(at) if key != Key::Any => data.parts[at].1 = part,
            None if key != Key::Any && !is_full => data.parts.push((key, part)),
            _ => {
                // An unknown key may be any of the known ones. One that does not fit is none of them.
                let affected = data.parts.iter_mut().filter(|(known, _)| key.may_be(*known));
                affected.for_each(|(_, held)| *held = held.or(&part, inputs));
                if data.parts.iter().all(|(known, _)| *known != Key::Any) {
                    data.parts.push((Key::Any, part));
                }
            }
        }
        self
    }

    pub fn pushed(self, item: Self, inputs: &Inputs) -> Self {
        match self.what {
            What::List(Some(length)) if (length as usize) < PART_LIMIT / 2 => {
                self.being(What::List(Some(length + 1))).with_part(Key::Position(length), item, inputs)
            }
            _ => self.unordered(inputs).with_part(Key::Any, item, inputs),
        }
    }

    /// The same list, with its items at positions that are not known.
    pub fn unordered(mut self, inputs: &Inputs) -> Self {
        if let What::List(Some(_)) = self.what {
            let items = std::mem::take(&mut self.edit().parts).into_iter().map(|(_, item)| item);
            self.edit().parts.extend(items.reduce(|all, item| all.or(&item, inputs)).map(|all| (Key::Any, all)));
            self.edit().what = What::List(None);
        }
        self
    }

    /// The same, where it may also be something else, so that no branch is decided by it.
    pub fn uncertain(self) -> Self {
        match (&self.what, self.constant()) {
            (_, Some(text)) => Self::text(&format!("{text}{HOLE}")),
            (What::Null | What::Bool(_) | What::Int(_), _) => self.being(What::Any),
            _ => self,
        }
    }

    /// As a part of another value.
    pub fn lightened(self) -> Self {
        if self.weight() > WEIGHT_LIMIT { self.flattened() } else { self }
    }

    pub fn weight(&self) -> usize {
        1 + self.parts.iter().map(|(_, part)| part.weight()).sum::<usize>()
    }
}

fn of_part(taint: &Taint, key: Key, checks: &Checks, inputs: &Inputs) -> Taint {
    let input = inputs.derive(taint.input, Turn::Part(key));
    Taint { input, ..taint.clearing(checks.of(input, inputs)) }
}
