//! The variables of one function at one point.

use throughline_program::Sym;
use throughline_syntax::Name;

use super::{Checks, Inputs, Key, Value};

/// Hand-written functions have fewer variables. Each step costs in proportion to their number.
const USUAL_VARIABLES: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variable {
    /// What the caller passed, which outlasts any assignment to the parameter. The first is the receiver.
    Argument(u16),
    Declared(Sym),
    /// A name that nothing declares.
    Undeclared(Name),
}

/// A variable, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub variable: Variable,
    pub path: Vec<Key>,
}

#[derive(Clone, Debug, PartialEq)]
struct Held {
    variable: Variable,
    value: Value,
    /// Where the value was read from. A change to the object is a change there too.
    alias: Option<Place>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// In the order of the variables.
    held: Vec<Held>,
    pub checks: Checks,
    /// No run of the function gets here.
    pub is_dead: bool,
}

impl Variable {
    pub const RECEIVER: Self = Self::Argument(0);
}

impl From<Variable> for Place {
    fn from(variable: Variable) -> Self {
        Self { variable, path: Vec::new() }
    }
}

impl Place {
    pub fn then(mut self, keys: &[Key]) -> Self {
        self.path.extend(keys);
        self
    }
}

impl State {
    pub fn dead() -> Self {
        Self { is_dead: true, ..Self::default() }
    }

    /// How many more variables it has than is usual.
    pub fn excess(&self) -> usize {
        self.held.len().saturating_sub(USUAL_VARIABLES)
    }

    fn find(&self, variable: Variable) -> Option<&Held> {
        self.held.binary_search_by_key(&variable, |held| held.variable).ok().map(|at| &self.held[at])
    }

    pub fn get(&self, variable: Variable) -> Option<&Value> {
        self.find(variable).map(|held| &held.value)
    }

    pub fn declared(&self) -> impl Iterator<Item = (Sym, &Value)> {
        self.held.iter().filter_map(|held| match held.variable {
            Variable::Declared(sym) => Some((sym, &held.value)),
            _ => None,
        })
    }

    pub fn set(&mut self, variable: Variable, value: Value, alias: Option<Place>) {
        let alias = alias.map(|place| self.home(place)).filter(|place| place.variable != variable);
        for held in &mut self.held {
            held.alias.take_if(|place| place.variable == variable);
        }
        match self.held.binary_search_by_key(&variable, |held| held.variable) {
            Ok(at) => self.held[at] = Held { variable, value, alias },
            Err(at) => self.held.insert(at, Held { variable, value, alias }),
        }
    }

    /// The place that `place` is another name for, or itself.
    pub fn home(&self, place: Place) -> Place {
        match self.find(place.variable).and_then(|held| held.alias.clone()) {
            Some(alias) => alias.then(&place.path),
            None => place,
        }
    }

    /// Changes the object at `place`, under each name that it is known by.
    pub fn write(&mut self, place: &Place, value: &Value, inputs: &Inputs) {
        let home = self.home(place.clone());
        for held in &mut self.held {
            let path = match &held.alias {
                _ if held.variable == place.variable => Some(&place.path[..]),
                _ if held.variable == home.variable => Some(&home.path[..]),
                Some(alias) if alias.variable == home.variable && !alias.path.contains(&Key::Any) => {
                    home.path.strip_prefix(&alias.path[..])
                }
                _ => None,
            };
            if let Some(path) = path {
                held.value = replaced(&held.value, path, value, &self.checks, inputs);
            }
        }
    }

    /// Goes on where `checks` have passed. None leads nowhere.
    pub fn assume(&mut self, checks: Option<&Checks>, inputs: &Inputs) {
        let Some(checks) = checks else { return *self = Self::dead() };
        if checks.is_empty() || self.is_dead {
            return;
        }
        for held in &mut self.held {
            if held.value.has_taint(&|taint| !taint.cleared.contains(checks.of(taint.input, inputs))) {
                held.value = held.value.mapped(&mut |taint| taint.clearing(checks.of(taint.input, inputs)));
            }
        }
        self.checks = std::mem::take(&mut self.checks).and(checks);
    }

    pub fn join(&mut self, other: Self, inputs: &Inputs) {
        inputs.spend(self.excess().max(other.excess()) / 2);
        if self.is_dead || other.is_dead {
            if self.is_dead {
                *self = other;
            }
            return;
        }
        // A variable of an outer scope that one path sets keeps its earlier value on the other.
        for own in self.held.iter_mut().filter(|own| other.find(own.variable).is_none()) {
            own.value = own.value.clone().uncertain();
        }
        for theirs in other.held {
            match self.held.binary_search_by_key(&theirs.variable, |held| held.variable) {
                Ok(at) => {
                    let own = &mut self.held[at];
                    let (mut one, mut another) = (own.value.clone(), theirs.value);
                    // A flag or an error that tells the two paths apart also tells what each has checked.
                    if one.is_flag_against(&another) || another.is_flag_against(&one) {
                        (one, another) = (one.under(&self.checks), another.under(&other.checks));
                    }
                    own.value = one.or_under(&self.checks, &another, &other.checks, inputs);
                    own.alias = own.alias.take().or(theirs.alias);
                }
                Err(at) => self.held.insert(at, Held { value: theirs.value.uncertain(), ..theirs }),
            }
        }
        self.checks = self.checks.or(&other.checks, inputs);
    }
}

fn replaced(whole: &Value, path: &[Key], part: &Value, checks: &Checks, inputs: &Inputs) -> Value {
    let Some((key, rest)) = path.split_first() else { return part.clone() };
    let inner = if rest.is_empty() {
        part.clone()
    } else {
        replaced(&whole.read_as_given(*key, checks, inputs), rest, part, checks, inputs)
    };
    whole.clone().with_part(*key, inner, inputs)
}
