//! The small languages of a row: lists of names, the owners of a call, and its operands.

use regex::Regex;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use throughline_syntax::Name;

/// Names, written as a list or with spaces between them. One may start or end with `*`.
#[derive(Clone, Debug, Default)]
pub struct Words(pub Vec<String>);

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = match Value::deserialize(deserializer)? {
            Value::Array(items) => items,
            one => vec![one],
        };
        let mut words = Vec::new();
        for item in written {
            match item {
                Value::String(text) => words.extend(text.split_whitespace().map(String::from)),
                Value::Number(number) => words.push(number.to_string()),
                other => return Err(D::Error::custom(format!("expected names or positions, and found `{other}`"))),
            }
        }
        Ok(Self(words))
    }
}

impl Words {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|word| match (word.strip_suffix('*'), word.strip_prefix('*')) {
            (Some(start), _) if start.starts_with('*') => name.contains(&start[1..]),
            (Some(start), _) => name.starts_with(start),
            (_, Some(end)) => name.ends_with(end),
            _ => word == name,
        })
    }

    /// Whether a dotted label ends in one of these, or holds one that is written as `name.*`.
    pub fn owns(&self, label: &str) -> bool {
        self.0.iter().any(|word| {
            let (wanted, is_open) = word.strip_suffix(".*").map_or((word.as_str(), false), |start| (start, true));
            let (wanted, is_suffix) = wanted.strip_prefix('*').map_or((wanted, false), |end| (end, true));
            label.match_indices(wanted).any(|(at, _)| {
                let (before, after) = (&label[..at], &label[at + wanted.len()..]);
                (is_suffix || before.is_empty() || before.ends_with('.'))
                    && (after.is_empty() || is_open && after.starts_with('.'))
            })
        })
    }
}

/// A value that a call is given, or a member of one: `0`, `sql`, `receiver`, `1.shell`.
#[derive(Clone, Debug)]
pub struct Operand {
    pub pick: Pick,
    pub members: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    Receiver,
    Position(usize),
    /// Each argument from this position on: `0..`.
    From(usize),
    Last,
    Keyword(Name),
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Words")]
pub struct Operands(pub Vec<Operand>);

impl From<Words> for Operands {
    fn from(words: Words) -> Self {
        let operand = |word: &String| {
            if let Some(Ok(first)) = word.strip_suffix("..").map(str::parse) {
                return Operand { pick: Pick::From(first), members: Vec::new() };
            }
            let mut names = word.split('.');
            let pick = match names.next().unwrap_or_default() {
                "receiver" => Pick::Receiver,
                "last" => Pick::Last,
                other => other.parse().map_or_else(|_| Pick::Keyword(other.into()), Pick::Position),
            };
            Operand { pick, members: names.map(Name::from).collect() }
        };
        Self(words.0.iter().map(operand).collect())
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(pub Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(written: String) -> Result<Self, regex::Error> {
        Regex::new(&written).map(Self)
    }
}
