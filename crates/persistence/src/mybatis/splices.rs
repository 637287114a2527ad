//! `${…}`: a value that MyBatis writes into the statement's text, where `#{…}` would bind it.

use std::cell::Cell;

/// A name that is bound to two others doubles the ways at each step.
const WAY_LIMIT: usize = 64;
const TURN_LIMIT: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    /// What stands between the braces.
    pub written: String,
    pub file: String,
    pub line: usize,
    /// The ways from the statement's parameters to each value that it reads.
    pub reads: Vec<Vec<Turn>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Turn {
    Property(String),
    /// Any item of a list or value of a map.
    Item,
    /// Any key of a map.
    Key,
}

/// The names that `<foreach>`, `<bind>` and the tests around a splice give a meaning.
#[derive(Default)]
pub(super) struct Scope {
    names: Vec<(String, Vec<Vec<Turn>>)>,
    /// What a test has compared with literals, so that it is one of them.
    pinned: Vec<Vec<Turn>>,
    /// About the bytes that it has read and made so far.
    pub work: Cell<usize>,
}

impl Scope {
    /// For [`Self::restore`].
    pub fn mark(&self) -> (usize, usize) {
        (self.names.len(), self.pinned.len())
    }

    pub fn restore(&mut self, (names, pinned): (usize, usize)) {
        self.names.truncate(names);
        self.pinned.truncate(pinned);
    }

    pub fn bind(&mut self, name: &str, expression: &str, then: Option<Turn>) {
        let reads = self.reads(expression).into_iter().map(|way| way.into_iter().chain(then.clone()).collect());
        self.names.push((name.into(), reads.collect()));
    }

    pub fn assume(&mut self, test: &str) {
        let test = test.replace("&&", " and ").replace("||", " or ").replace(['(', ')'], " ");
        let compared = |comparison: &str| {
            let (one, other) = comparison.split_once("==").or_else(|| comparison.split_once(".equals"))?;
            let is_literal = |side: &str| side.trim().starts_with(['\'', '"']);
            match (is_literal(one), is_literal(other)) {
                (true, false) => self.reads(other).pop(),
                (false, true) => self.reads(one).pop(),
                _ => None,
            }
        };
        let mut choices = test
            .split(" or ")
            .map(|choice| choice.split(" and ").filter_map(compared).take(WAY_LIMIT).collect::<Vec<_>>());
        let mut in_all = choices.next().unwrap_or_default();
        choices.for_each(|choice| in_all.retain(|way| choice.contains(way)));
        self.pinned.extend(in_all);
    }

    /// The splices in `text`, which starts at `line`.
    pub fn splices(&self, text: &str, file: &str, mut line: usize) -> impl Iterator<Item = Splice> {
        let mut counted = 0;
        text.match_indices("${").filter(|(at, _)| !text[..*at].ends_with('\\')).filter_map(move |(at, _)| {
            // Of openings that share one closing, only the last is a splice.
            let written = text[at + 2..].split("${").next()?.split_once('}')?.0.trim();
            let mut reads = self.reads(written);
            reads.retain(|way| !self.pinned.contains(way));
            (line, counted) = (line + text[counted..at].matches('\n').count(), at);
            (!reads.is_empty()).then(|| Splice { written: written.into(), file: file.into(), line, reads })
        })
    }

    /// The properties that an OGNL expression reads.
    pub fn reads(&self, expression: &str) -> Vec<Vec<Turn>> {
        let keyed = expression.replace("['", ".").replace("']", "").replace("[\"", ".").replace("\"]", "");
        let unquoted: String = keyed.split(['\'', '"']).step_by(2).collect::<Vec<_>>().join(" ");
        let is_in_path = |c: char| c.is_alphanumeric() || "_.[]@(".contains(c);
        let paths = unquoted.replace('(', "( ");
        let paths = paths.split(|c| !is_in_path(c)).filter(|path| {
            path.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && !["null", "true", "false", "and", "or", "not", "eq", "neq"].contains(path)
        });
        let ways = Vec::from_iter(paths.flat_map(|path| self.ways(path)).take(WAY_LIMIT));
        let size = |turn: &Turn| size_of::<Turn>() + if let Turn::Property(name) = turn { name.len() } else { 0 };
        self.work.update(|work| work + expression.len() + ways.iter().flatten().map(size).sum::<usize>());
        ways
    }

    fn ways(&self, path: &str) -> Vec<Vec<Turn>> {
        // A method's result stands for what it is called on.
        let path = if path.ends_with('(') { path.rsplit_once('.').map_or("", |(object, _)| object) } else { path };
        let turn = |word: &str| if word.ends_with(']') { Turn::Item } else { Turn::Property(word.into()) };
        let turns: Vec<_> = path.split(['.', '[']).filter(|word| !word.is_empty()).map(turn).take(TURN_LIMIT).collect();
        let Some(Turn::Property(first)) = turns.first() else { return Vec::new() };
        match self.names.iter().rfind(|(name, _)| name == first) {
            Some((_, meant)) => {
                meant.iter().map(|way| way.iter().chain(&turns[1..]).take(TURN_LIMIT).cloned().collect()).collect()
            }
            None => vec![turns],
        }
    }
}
