//! Telling which findings of one snapshot are those of an earlier one.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use throughline_core::files::Snapshot;
use throughline_core::text;
use throughline_rules::{Finding, Level};

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub findings: &'a [Finding],
    /// What they were found in.
    pub snapshot: &'a dyn Snapshot,
}

pub struct Pairing<'a> {
    before: &'a [Finding],
    after: &'a [Finding],
    /// For each of `after`, its place in `before`.
    earlier: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    /// `renamed` gives the new path of a file by its old one.
    pub fn of(before: Side<'a>, after: Side<'a>, renamed: &HashMap<String, String>) -> Self {
        let (earlier, is_taken) = (vec![None; after.findings.len()], vec![false; before.findings.len()]);
        let mut pairing = Self { before: before.findings, after: after.findings, earlier, is_taken };
        pairing.add(|old| Some(&old.fingerprint), |new| Some(&new.fingerprint));
        // A fingerprint holds the names of the file and the function, so after a rename only the code is the same.
        let (mut old_code, mut new_code) = (Code::new(before.snapshot), Code::new(after.snapshot));
        pairing.add(
            |old| Some((&old.rule, renamed.get(&old.file).unwrap_or(&old.file), old_code.at(old)?)),
            |new| Some((&new.rule, &new.file, new_code.at(new)?)),
        );
        pairing
    }

    /// Of the findings that are still single, pairs those with equal keys.
    pub fn add<K: Eq + Hash>(
        &mut self,
        mut old_key: impl FnMut(&'a Finding) -> Option<K>,
        mut new_key: impl FnMut(&'a Finding) -> Option<K>,
    ) {
        let mut single: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (at, old) in self.before.iter().enumerate().filter(|(at, _)| !self.is_taken[*at]) {
            old_key(old).into_iter().for_each(|key| single.entry(key).or_default().push_back(at));
        }
        for (new, earlier) in self.after.iter().zip(&mut self.earlier).filter(|(_, earlier)| earlier.is_none()) {
            // A doubt that has become a proven flow is news, and so is the reverse.
            let is_as_sure = |at: &usize| (self.before[*at].confidence == Level::Low) == (new.confidence == Level::Low);
            let Some(candidates) = new_key(new).and_then(|key| single.get_mut(&key)) else { continue };
            *earlier = candidates.iter().position(is_as_sure).and_then(|place| candidates.remove(place));
            earlier.iter().for_each(|at| self.is_taken[*at] = true);
        }
    }

    pub fn added(&self) -> impl Iterator<Item = &'a Finding> {
        self.after.iter().zip(&self.earlier).filter(|(_, earlier)| earlier.is_none()).map(|(new, _)| new)
    }

    /// As they are afterwards.
    pub fn kept(&self) -> impl Iterator<Item = &'a Finding> {
        self.after.iter().zip(&self.earlier).filter(|(_, earlier)| earlier.is_some()).map(|(new, _)| new)
    }

    pub fn gone(&self) -> impl Iterator<Item = &'a Finding> {
        self.before.iter().zip(&self.is_taken).filter(|(_, is_taken)| !**is_taken).map(|(old, _)| old)
    }
}

/// The lines of a snapshot's files, without their white space.
struct Code<'a> {
    snapshot: &'a dyn Snapshot,
    files: HashMap<&'a str, Vec<String>>,
}

impl<'a> Code<'a> {
    fn new(snapshot: &'a dyn Snapshot) -> Self {
        Self { snapshot, files: HashMap::new() }
    }

    fn at(&mut self, finding: &'a Finding) -> Option<String> {
        let lines = self.files.entry(&finding.file).or_insert_with(|| {
            let bytes = self.snapshot.read(&finding.file).unwrap_or_default();
            text::decode(&bytes).0.lines().map(|line| line.split_whitespace().collect()).collect()
        });
        lines.get(finding.line.checked_sub(1)?).cloned()
    }
}
