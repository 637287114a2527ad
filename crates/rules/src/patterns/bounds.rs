//! Refusing a rule that ast-grep would overflow the stack on, or never finish with.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

/// In bytes. Each can open a level of nesting.
pub(super) const PATTERN_LIMIT: usize = 2000;
/// With every `matches` written out.
const PART_LIMIT: usize = 50_000;
const DEPTH_LIMIT: usize = 200;
/// A rule that leads back to itself by both of a pair can go to and fro between two nodes.
const OPPOSITES: [[&str; 2]; 2] = [["has", "inside"], ["precedes", "follows"]];

struct Expansion<'r> {
    utils: Option<&'r Value>,
    /// The keys down to the current part, each with whether it is the name of a util.
    way: Vec<(&'r str, bool)>,
    /// For each util that leads back to itself, the keys on the way.
    cycles: BTreeMap<&'r str, BTreeSet<&'r str>>,
    parts: usize,
}

/// `shape` holds the keys that go to ast-grep.
pub(super) fn check(shape: &Map<String, Value>) -> Result<()> {
    let mut expansion = Expansion { utils: shape.get("utils"), way: Vec::new(), cycles: BTreeMap::new(), parts: 0 };
    shape.iter().try_for_each(|(key, value)| expansion.enter((key, false), value))
}

impl<'r> Expansion<'r> {
    fn enter(&mut self, step: (&'r str, bool), part: &'r Value) -> Result<()> {
        self.parts += 1;
        ensure!(
            self.parts <= PART_LIMIT && self.way.len() < DEPTH_LIMIT,
            "with each `matches` written out, it has over {PART_LIMIT} parts or nests over {DEPTH_LIMIT} deep"
        );
        self.way.push(step);
        match (step.0, part) {
            (_, Value::Object(keys)) => keys.iter().try_for_each(|(key, value)| self.enter((key, false), value))?,
            (_, Value::Array(items)) => items.iter().try_for_each(|item| self.enter(("", false), item))?,
            ("pattern" | "context", Value::String(code)) => {
                ensure!(code.len() <= PATTERN_LIMIT, "a `pattern` has over {PATTERN_LIMIT} bytes")
            }
            ("matches", Value::String(name)) => self.follow(name)?,
            _ => {}
        }
        self.way.pop();
        Ok(())
    }

    fn follow(&mut self, name: &'r str) -> Result<()> {
        let Some(start) = self.way.iter().position(|step| *step == (name, true)) else {
            return self.utils.and_then(|utils| utils.get(name)).map_or(Ok(()), |util| self.enter((name, true), util));
        };
        let keys = self.cycles.entry(name).or_default();
        keys.extend(self.way[start..].iter().filter(|(_, is_util)| !is_util).map(|(key, _)| *key));
        for [one, other] in OPPOSITES {
            ensure!(
                !keys.contains(one) || !keys.contains(other),
                "the util `{name}` leads back to itself by both `{one}` and `{other}`, so matching it may never end"
            );
        }
        Ok(())
    }
}
