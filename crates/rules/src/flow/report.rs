//! From sightings to hits: one for each flaw and line, with its ways and the endpoints that lead to it.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use throughline_core::Note;
use throughline_openapi::Auth;
use throughline_program::Sym;
use throughline_syntax::Name;

use super::domain::{Classes, Origin};
use super::doubts::{doubted, validated};
use super::model::Models;
use super::reach::Reach;
use super::run::{Fault, Manner, Outcome, Sighting};
use crate::finding::Hit;
use crate::{Level, Subject};

/// A longer way keeps its two ends.
const STEP_LIMIT: usize = 14;
const WAY_LIMIT: usize = 1000;
const OUTPUT_LIMIT: usize = 50;

type Seen<'s> = (&'s Sighting<'s>, Option<Sym>);

struct Report<'r> {
    outcome: &'r Outcome<'r>,
    subject: &'r Subject<'r>,
    models: &'r Models,
    reach: &'r Reach,
    /// The gravest sighting of each fault in each function.
    worst: BTreeMap<(Sym, Fault<'r>), Gravity>,
    /// How many calls hand a query to each sink.
    callers: BTreeMap<(Name, u32), usize>,
    doubted: Classes,
    /// What the middleware of each endpoint may stop.
    validated: Vec<OnceCell<Classes>>,
}

type Gravity = (Level, bool, Reverse<u32>);

fn gravity(sighting: &Sighting) -> Gravity {
    (sighting.confidence, !sighting.is_minor, Reverse(sighting.line))
}

pub fn hits(outcome: &Outcome, subject: &Subject, models: &Models, reach: &Reach) -> Vec<Hit> {
    let (mut by_place, mut worst, mut callers) = (BTreeMap::<_, Vec<Seen>>::new(), BTreeMap::new(), BTreeMap::new());
    for (sighting, handler) in &outcome.sightings {
        by_place.entry((sighting.file, sighting.line, sighting.fault)).or_default().push((sighting, *handler));
        let known = worst.entry((sighting.function, sighting.fault)).or_insert(gravity(sighting));
        *known = gravity(sighting).max(*known);
    }
    for seen in by_place.values() {
        if let Manner::Through(file, line) = seen[0].0.manner {
            *callers.entry((file, line)).or_default() += 1;
        }
    }
    let doubted = doubted(subject.program, models);
    let validated = vec![OnceCell::new(); subject.endpoints.len()];
    let report = Report { outcome, subject, models, reach, worst, callers, doubted, validated };
    by_place.values().filter_map(|seen| report.hit(seen)).collect()
}

impl Report<'_> {
    fn hit(&self, seen: &[Seen]) -> Option<Hit> {
        let confidence = seen.iter().map(|(it, _)| it.confidence).max()?;
        let surest = seen.iter().filter(|(it, _)| it.confidence == confidence);
        let served = |handler: &Option<Sym>| handler.map_or(&[][..], |it| self.reach.served_by(it));
        let endpoints: BTreeSet<_> = surest.clone().flat_map(|(_, handler)| served(handler)).copied().collect();

        // The first way is one from an open endpoint, where there is one.
        let is_guarded =
            |handler| served(handler).iter().all(|at| self.subject.endpoints[*at].auth() == Auth::Required);
        let ways = surest
            .take(WAY_LIMIT)
            .map(|(it, handler)| ((it.is_minor, handler.is_none(), is_guarded(handler)), self.way(it), *it));
        let mut ways: Vec<_> = ways.collect();
        ways.sort_by_key(|(rank, way, _)| (*rank, way.len()));
        let sighting = ways[0].2;
        if self.is_told_elsewhere(sighting) {
            return None;
        }
        let mut files = BTreeSet::new();
        let passes_new_file =
            |way: &Vec<(String, usize)>| way.iter().filter(|(file, _)| files.insert(file.clone())).count() > 0;
        let mut flows = ways.into_iter().map(|(_, way, _)| way).filter(passes_new_file);

        let (rule, message, is_doubted) = self.words(sighting, &endpoints);
        Some(Hit {
            rule,
            confidence: if is_doubted { Level::Low } else { confidence },
            file: sighting.file.to_string(),
            line: sighting.line as usize,
            message,
            fix: sighting.fix.map(String::from),
            flow: flows.next().unwrap_or_default(),
            other_flows: flows.collect(),
            is_routine_output: sighting.manner == Manner::Unescaping && sighting.taint.origin == Origin::Stored,
            endpoints: Some(Vec::from_iter(endpoints)).filter(|found| !found.is_empty()),
        })
    }

    fn is_told_elsewhere(&self, sighting: &Sighting) -> bool {
        match sighting.manner {
            // The sink's own finding shows the way through its only caller.
            Manner::Through(file, line) => self.callers.get(&(file, line)) <= Some(&1),
            _ => sighting.is_minor && self.worst[&(sighting.function, sighting.fault)] > gravity(sighting),
        }
    }

    fn way(&self, sighting: &Sighting) -> Vec<(String, usize)> {
        if !sighting.taint.is_proven() {
            return Vec::new();
        }
        let end = (sighting.file.to_string(), sighting.line as usize);
        let lines = self.outcome.trails.lines(sighting.taint.trail).into_iter();
        let steps = lines.map(|(file, line)| (self.subject.program[file].path.clone(), line as usize));
        let mut way: Vec<_> = steps.take_while(|step| *step != end).collect();
        way.push(end);
        if way.len() > STEP_LIMIT {
            way.drain(STEP_LIMIT / 2..way.len() - STEP_LIMIT / 2);
        }
        way
    }

    /// The rule, the message, and whether validation that is not followed may stop the flaw.
    fn words(&self, sighting: &Sighting, endpoints: &BTreeSet<usize>) -> (String, String, bool) {
        let (subject, sink) = (self.subject, sighting.sink);
        let at = match sighting.fault {
            Fault::Flaw(at) => at,
            Fault::Setting(rule) => {
                return (rule.into(), format!("{sink} is given a weak algorithm by a variable or a setting"), false);
            }
        };
        let data = match sighting.taint.origin {
            Origin::Request if subject.is_snippet => "untrusted input",
            Origin::Request => "request input",
            Origin::Shared => "request input, kept in a shared variable,",
            Origin::Stored => "stored data",
            _ => "a value of unknown origin",
        };
        let is_stopped = |classes: Classes| classes.contains(Classes::nth(at));
        let find =
            |at: usize| validated(&subject.endpoints[at], &self.outcome.middleware, subject.program, self.models);
        let is_validated = |at: &usize| is_stopped(*self.validated[*at].get_or_init(|| find(*at)));
        let is_doubted = is_stopped(self.doubted) || !endpoints.is_empty() && endpoints.iter().all(is_validated);
        let (flaw, unless) =
            (&self.models.flaws[at], if is_doubted { ", unless the project's validation stops it" } else { "" });
        (flaw.id.clone(), format!("{}: {data} reaches {sink}{unless}", flaw.name), is_doubted)
    }
}

/// So many outputs have one cause, and would bury every other finding.
pub fn lower_flood(hits: &mut [Hit]) -> Option<Note> {
    let outputs: Vec<_> = hits.iter_mut().filter(|hit| hit.is_routine_output && hit.confidence > Level::Low).collect();
    let count = Some(outputs.len()).filter(|count| *count > OUTPUT_LIMIT)?;
    outputs.into_iter().for_each(|hit| hit.confidence = Level::Low);
    let message = format!(
        "{count} places write stored data into pages with nothing that escapes it. That is one fault of the whole front end, so they count as of low confidence"
    );
    Some(Note::new("no_escaping", message))
}

/// The CWEs of the sinks that were run and have no sighting, by file and line.
pub fn harmless(outcome: &Outcome, models: &Models) -> BTreeMap<(Name, usize), Vec<u32>> {
    let sighted: BTreeSet<_> = outcome.sightings.iter().map(|(it, _)| (it.file, it.line, it.fault)).collect();
    let mut harmless = BTreeMap::<_, Vec<_>>::new();
    for (file, line, flaw) in
        outcome.sinks_run.iter().filter(|(file, line, flaw)| !sighted.contains(&(*file, *line, Fault::Flaw(*flaw))))
    {
        harmless.entry((*file, *line as usize)).or_default().extend(models.flaws[*flaw].cwe);
    }
    harmless
}
