//! What is known where two paths meet.

use std::rc::Rc;

use super::{Checks, HOLE, Implied, Inputs, Value, What};

impl Value {
    pub fn or(&self, other: &Self, inputs: &Inputs) -> Self {
        self.or_under(&Checks::default(), other, &Checks::default(), inputs)
    }

    /// Each value comes with the checks of its path, which bear on the parts that only the other lists.
    pub fn or_under(&self, checks: &Checks, other: &Self, other_checks: &Checks, inputs: &Inputs) -> Self {
        if self.is_same(other) {
            return self.clone();
        }
        inputs.spend(1);
        let (one, other) = match (&self.what, &other.what) {
            // A part at an unknown key meets each of the other's, so one join of deep values can double at every level.
            _ if inputs.is_overspent() => (self.flattened(), other.flattened()),
            (What::List(length), What::List(other_length)) if length != other_length => {
                (self.clone().unordered(inputs), other.clone().unordered(inputs))
            }
            _ => (self.clone(), other.clone()),
        };
        let mut joined = Self::from(one.what.or(&other.what)).tainted(one.taints.iter().chain(&other.taints).copied());
        let data = joined.edit();
        let only_in_other = other.parts.iter().filter(|(key, _)| one.part(*key).is_none());
        for (key, _) in one.parts.iter().chain(only_in_other) {
            let of = |value: &Self, checks| match value.part(*key) {
                Some(part) => part.clone(),
                None if value.taints.is_empty() && value.parts.is_empty() => What::Null.into(),
                None => value.read_as_given(*key, checks, inputs),
            };
            let part = of(&one, checks).or_under(checks, &of(&other, other_checks), other_checks, inputs);
            data.parts.push((*key, part.lightened()));
        }
        data.hardened = match (&one.what, &other.what) {
            (What::Null, _) => other.hardened,
            (_, What::Null) => one.hardened,
            _ => one.hardened & other.hardened,
        };
        data.armed = one.armed | other.armed;
        if one.implied.is_some() || other.implied.is_some() {
            data.implied = Some(one.stated().or(&other.stated(), inputs)).filter(Implied::tells).map(Rc::new);
        }
        joined
    }

    /// Whether this is null or false where the other is known to be something.
    pub fn is_flag_against(&self, other: &Self) -> bool {
        matches!(self.what, What::Null | What::Bool(false)) && other.stated().truth() == Some(true)
    }

    /// The same value, whose truth or falsehood shows that `checks` have passed.
    pub fn under(self, checks: &Checks) -> Self {
        if checks.is_empty() {
            return self;
        }
        let implied = self.stated().mapped(|own| own.clone().and(checks));
        self.implying(implied)
    }

    /// What the value's truth is known to depend on.
    pub fn stated(&self) -> Implied {
        let truth = match (&self.what, self.constant()) {
            (_, Some(text)) => Some(!text.is_empty()),
            (What::Null, _) => Some(false),
            (What::Bool(truth), _) => Some(*truth),
            (What::Int(number), _) => Some(*number != 0),
            _ => None,
        };
        self.implied.as_deref().cloned().unwrap_or_else(|| Implied::given(truth))
    }
}

impl What {
    fn or(&self, other: &Self) -> Self {
        let open = |text: &str| Value::text(&format!("{}{HOLE}", text.trim_end_matches(HOLE))).what.clone();
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Text(one), Self::Text(other)) => {
                let (short, long) = if one.len() < other.len() { (one, other) } else { (other, one) };
                let differing = short.char_indices().zip(long.chars()).find(|((_, one), other)| one != other);
                match differing {
                    None if short.ends_with(HOLE) => Self::Text(short.clone()),
                    None => open(long),
                    // The rest of the longer still tells SQL from HTML.
                    Some(((at, _), _)) => {
                        open(&format!("{}{HOLE}{}", &long[..at], long[at..].trim_start_matches(HOLE)))
                    }
                }
            }
            (Self::Text(text), Self::Null) | (Self::Null, Self::Text(text)) => open(text),
            (Self::Text(text), _) | (_, Self::Text(text)) => open(&format!("{HOLE}{}", text.trim_start_matches(HOLE))),
            (Self::List(_), _) | (_, Self::List(_)) => Self::List(None),
            (kept @ (Self::Instance(_) | Self::Class(_) | Self::Map), Self::Null)
            | (Self::Null, kept @ (Self::Instance(_) | Self::Class(_) | Self::Map))
            | (kept @ (Self::Library(_) | Self::Function(_)), _)
            | (_, kept @ (Self::Library(_) | Self::Function(_))) => kept.clone(),
            _ => Self::Any,
        }
    }
}

impl Implied {
    /// For a value that is known to be true or false, or is not.
    pub fn given(truth: Option<bool>) -> Self {
        let side = |side: bool| (truth != Some(!side)).then(Checks::default);
        Self { if_true: side(true), if_false: side(false) }
    }

    pub fn when_true(checks: Checks) -> Self {
        Self { if_true: Some(checks), if_false: Some(Checks::default()) }
    }

    pub fn negated(self) -> Self {
        Self { if_true: self.if_false, if_false: self.if_true }
    }

    pub fn truth(&self) -> Option<bool> {
        (self.if_true.is_some() != self.if_false.is_some()).then_some(self.if_true.is_some())
    }

    /// Whether either outcome shows a check.
    pub fn tells(&self) -> bool {
        [&self.if_true, &self.if_false].into_iter().flatten().any(|checks| !checks.is_empty())
    }

    pub fn mapped(&self, change: impl Fn(&Checks) -> Checks) -> Self {
        Self { if_true: self.if_true.as_ref().map(&change), if_false: self.if_false.as_ref().map(&change) }
    }

    /// Of a value that is one or the other.
    pub fn or(&self, other: &Self, inputs: &Inputs) -> Self {
        let either = |one: &Option<Checks>, other: &Option<Checks>| match (one, other) {
            (Some(one), Some(other)) => Some(one.or(other, inputs)),
            _ => one.clone().or_else(|| other.clone()),
        };
        Self { if_true: either(&self.if_true, &other.if_true), if_false: either(&self.if_false, &other.if_false) }
    }
}
