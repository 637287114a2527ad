//! Which known endpoints a document's are. Parameter names are not identity, and a document may leave out a prefix.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use throughline_core::Cancel;
use throughline_core::files::below;
use throughline_routes::lookup::{self, distance};

use super::{Endpoint, SourceKind};

/// A document states its base URL once, and seldom with more segments than this.
const LONGEST_PREFIX: usize = 3;

/// How a document's paths differ from the known ones, all alike.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shift {
    pub dropped: Vec<String>,
    pub added: Vec<String>,
}

pub struct Alignment {
    /// For each of the document's endpoints, the known ones that it is.
    pub matches: Vec<Vec<usize>>,
    pub shift: Shift,
}

/// Known endpoints by their paths.
#[derive(Default)]
pub struct Index {
    /// Each path, with its endpoint's place among the known ones. The maps below give places in this list.
    paths: Vec<(usize, Vec<String>)>,
    whole: HashMap<Vec<String>, Vec<usize>>,
    /// By what is left of a path without a short prefix.
    endings: HashMap<Vec<String>, Vec<usize>>,
    /// A tree of all the paths, in which any segment with a parameter is `{}`. Its root is 0.
    branches: HashMap<(usize, String), usize>,
    leaves: HashMap<usize, Vec<usize>>,
    /// The folders of the applications.
    homes: HashSet<String>,
}

/// A star is a parameter with no name.
pub fn segments(path: &str) -> Vec<String> {
    lookup::segments(&path.replace("/*", "/{}"))
}

pub fn have_same_method(a: &Endpoint, b: &Endpoint) -> bool {
    a.answers(&b.method) || b.answers(&a.method)
}

fn says_something(path: &[String]) -> bool {
    path.iter().any(|segment| segment != "{}")
}

/// What is left of a path without each short prefix.
fn endings(path: &[String]) -> impl Iterator<Item = &[String]> {
    (1..=LONGEST_PREFIX).filter_map(|start| path.get(start..)).filter(|ending| says_something(ending))
}

fn home_of(endpoint: &Endpoint) -> Option<&str> {
    endpoint.route.as_ref().map(|route| route.app.home.as_str()).filter(|home| !home.is_empty())
}

impl Shift {
    pub fn apply(&self, path: &[String]) -> Option<Vec<String>> {
        Some([&self.added[..], path.strip_prefix(&self.dropped[..])?].concat())
    }

    /// The shift that makes `from` into `to`, if one is the other with a short prefix.
    pub fn between(from: &[String], to: &[String]) -> Option<Self> {
        let shift = match (from.strip_suffix(to), to.strip_suffix(from)) {
            (Some([]), _) => return Some(Self::default()),
            (Some(dropped), _) if says_something(to) => Self { dropped: dropped.into(), added: Vec::new() },
            (_, Some(added)) if says_something(from) => Self { dropped: Vec::new(), added: added.into() },
            _ => return None,
        };
        (shift.dropped.len() + shift.added.len() <= LONGEST_PREFIX).then_some(shift)
    }
}

impl Index {
    pub fn of(known: &[Endpoint]) -> Self {
        let mut index = Self::default();
        known.iter().enumerate().for_each(|(at, endpoint)| index.add(at, endpoint));
        index
    }

    pub fn add(&mut self, at: usize, endpoint: &Endpoint) {
        self.homes.extend(home_of(endpoint).map(str::to_owned));
        for path in endpoint.own_paths().map(|path| segments(&path)) {
            let place = self.paths.len();
            self.whole.entry(path.clone()).or_default().push(place);
            endings(&path).for_each(|ending| self.endings.entry(ending.into()).or_default().push(place));
            let leaf = path.iter().fold(0, |node, segment| {
                let (label, next) = (if segment.contains("{}") { "{}" } else { segment }, self.branches.len() + 1);
                *self.branches.entry((node, label.into())).or_insert(next)
            });
            self.leaves.entry(leaf).or_default().push(place);
            self.paths.push((at, path));
        }
    }

    fn at<'a>(&'a self, places: Option<&'a Vec<usize>>) -> impl Iterator<Item = &'a (usize, Vec<String>)> {
        places.into_iter().flatten().map(|place| &self.paths[*place])
    }

    /// The paths that are `path`, or differ from it by a short prefix.
    fn shifted<'a>(&'a self, path: &'a [String]) -> impl Iterator<Item = &'a (usize, Vec<String>)> {
        let shorter = endings(path).map(|ending| self.whole.get(ending));
        [self.whole.get(path), self.endings.get(path)].into_iter().chain(shorter).flat_map(|places| self.at(places))
    }

    /// The paths that have, for each segment of `path`, the same or a parameter.
    fn templates(&self, path: &[String]) -> impl Iterator<Item = &(usize, Vec<String>)> {
        let nodes = path.iter().fold(vec![0], |nodes, segment| {
            let labels = ["{}", segment].into_iter().take(if segment == "{}" { 1 } else { 2 });
            let edges = labels.flat_map(|label| nodes.iter().map(move |node| (*node, label.to_owned())));
            edges.filter_map(|edge| self.branches.get(&edge).copied()).collect()
        });
        nodes.into_iter().flat_map(|node| self.at(self.leaves.get(&node)))
    }

    pub fn align(&self, known: &[Endpoint], document: &[Endpoint], cancel: &Cancel) -> Result<Alignment> {
        // A document that lies in an application's folder is about that application.
        let holds_document = |home: &str| below(&document[0].document, home).is_some();
        let is_around = |at: usize| home_of(&known[at]).is_some_and(holds_document);
        let has_home = self.homes.iter().any(|home| holds_document(home));
        let is_candidate = |at: &usize| !has_home || is_around(*at) || known[*at].route.is_none();
        // Each endpoint votes for the ways under which it would be found: with its base path or not, shifted, in an application.
        let mut votes: BTreeMap<(bool, Shift, Option<&String>), usize> = BTreeMap::new();
        for claim in document {
            cancel.check()?;
            let mut own = Vec::new();
            for (with_base, path) in claim.own_paths().map(|path| segments(&path)).enumerate() {
                let alike =
                    self.shifted(&path).filter(|(at, _)| is_candidate(at) && have_same_method(&known[*at], claim));
                own.extend(alike.filter_map(|(at, other)| {
                    Some((with_base == 1, Shift::between(&path, other)?, known[*at].app.as_ref()))
                }));
            }
            own.sort();
            own.dedup();
            own.into_iter().for_each(|key| *votes.entry(key).or_default() += 1);
        }
        // One endpoint that fits under a prefix is a coincidence, and a base path that fits is no guess.
        votes.retain(|(_, shift, _), count| *shift == Shift::default() || *count >= 2 && *count * 2 >= document.len());
        let is_stated = |(with_base, shift, _): &(bool, Shift, _)| *with_base && *shift == Shift::default();
        let (with_base, shift, app) = votes
            .into_iter()
            .rev()
            .max_by_key(|(key, count)| (is_stated(key), *count))
            .map(|(key, _)| key)
            .unwrap_or_default();
        let matches = document.iter().map(|claim| {
            cancel.check()?;
            let mut found = self.find(known, claim, with_base, &shift);
            found.retain(is_candidate);
            if found.iter().any(|at| known[*at].app.as_ref() == app) {
                found.retain(|at| known[*at].app.as_ref() == app);
            }
            Ok(found)
        });
        Ok(Alignment { matches: matches.collect::<Result<_>>()?, shift })
    }

    fn find(&self, known: &[Endpoint], claim: &Endpoint, with_base: bool, shift: &Shift) -> Vec<usize> {
        let written: Vec<_> = claim
            .own_paths()
            .skip(usize::from(with_base && claim.base_path.is_some()))
            .map(|path| segments(&path))
            .collect();
        let paths: Vec<_> =
            written.iter().rev().flat_map(|path| [shift.apply(path), Some(path.clone())]).flatten().collect();
        let fits = |at: &usize| have_same_method(&known[*at], claim);
        let same =
            |path: &Vec<String>| self.at(self.whole.get(path)).map(|(at, _)| *at).filter(fits).collect::<Vec<_>>();
        // Prose writes values where a route has parameters.
        let filled = |path: &Vec<String>| {
            let ends_alike =
                |other: &[String]| other.last() == path.last() || other.last().is_some_and(|it| it == "{}");
            let templates = self.templates(path).filter(|(at, other)| ends_alike(other) && fits(at));
            let costs = templates.filter_map(|(at, other)| Some((distance(&path.join("/"), &other.join("/"))?, *at)));
            Vec::from_iter(costs.min().map(|(_, at)| at))
        };
        let in_prose = paths.iter().filter(|_| claim.sources[0].kind == SourceKind::Markdown);
        let mut found =
            paths.iter().map(same).chain(in_prose.map(filled)).find(|found| !found.is_empty()).unwrap_or_default();
        found.dedup();
        found
    }
}
