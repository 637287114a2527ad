//! From sightings to hits: one for each flaw and line, with its shortest way and the endpoints that lead to it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use throughline_core::Note;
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
const OUTPUT_LIMIT: usize = 60;

pub fn hits(outcome: &Outcome, subject: &Subject, models: &Models, reach: &Reach) -> Vec<Hit> {
    let mut by_place = BTreeMap::<_, Vec<_>>::new();
    for (sighting, handler) in &outcome.sightings {
        by_place.entry((sighting.file, sighting.line, sighting.fault)).or_default().push((sighting, *handler));
    }
    let gravity = |it: &Sighting| (it.confidence, !it.is_minor, Reverse(it.line));
    let mut worst = BTreeMap::<(Sym, Fault), _>::new();
    for (sighting, _) in &outcome.sightings {
        let known = worst.entry((sighting.function, sighting.fault)).or_insert(gravity(sighting));
        *known = gravity(sighting).max(*known);
    }
    let manners = || by_place.values().map(|seen| seen[0].0.manner);
    let mut callers = BTreeMap::<_, usize>::new();
    for manner in manners() {
        if let Manner::Through(file, line) = manner {
            *callers.entry((file, line)).or_default() += 1;
        }
    }
    let is_flooded = flooding_outputs(outcome).is_some();
    let doubted = doubted(subject.program, models);
    let hit = |seen: &Vec<(&Sighting, Option<Sym>)>| {
        let confidence = seen.iter().map(|(it, _)| it.confidence).max()?;
        let surest = seen.iter().filter(|(it, _)| it.confidence == confidence);
        let endpoints: BTreeSet<_> = surest
            .clone()
            .flat_map(|(_, handler)| handler.iter().flat_map(|it| reach.served_by(*it)))
            .copied()
            .collect();
        // The way that is shown is one from an open endpoint, where there is one.
        let is_guarded = |handler: Sym| {
            reach
                .served_by(handler)
                .iter()
                .all(|at| subject.endpoints[*at].auth() == throughline_openapi::Auth::Required)
        };
        let ways =
            surest.take(64).map(|(it, handler)| (it, handler.map(is_guarded), outcome.trails.lines(it.taint.trail)));
        let (sighting, _, lines) =
            ways.min_by_key(|(it, guarded, lines)| (it.is_minor, guarded.is_none(), *guarded, lines.len()))?;
        if sighting.is_minor && worst[&(sighting.function, sighting.fault)] > gravity(sighting) {
            return None;
        }
        // The sink's own finding shows the way through its only caller.
        if matches!(sighting.manner, Manner::Through(file, line) if callers.get(&(file, line)) <= Some(&1)) {
            return None;
        }
        let confidence = if is_flooded && is_stored_output(sighting) { Level::Low } else { confidence };
        let mut flow: Vec<_> =
            lines.iter().map(|(file, line)| (subject.program[*file].path.clone(), *line as usize)).collect();
        let end = (sighting.file.to_string(), sighting.line as usize);
        flow.truncate(flow.iter().position(|step| *step == end).unwrap_or(flow.len()));
        flow.push(end);
        flow.dedup();
        flow.drain(
            (STEP_LIMIT / 2).min(flow.len())
                ..flow.len().saturating_sub(STEP_LIMIT / 2).max((STEP_LIMIT / 2).min(flow.len())),
        );
        let (rule, confidence, message) = match sighting.fault {
            Fault::Setting(rule) => (
                rule.to_owned(),
                confidence,
                format!("{} is given a weak algorithm by a variable or a setting", sighting.sink),
            ),
            Fault::Flaw(at) => {
                let data = match sighting.taint.origin {
                    Origin::Request if subject.is_snippet => "untrusted input",
                    Origin::Request => "request input",
                    Origin::Shared => "request input, kept in a shared variable,",
                    Origin::Stored => "stored data",
                    _ => "a value of unknown origin",
                };
                let routes = endpoints.iter().map(|at| validated(&subject.endpoints[*at], subject.program, models));
                let validated = routes.reduce(|all, one| all & one).unwrap_or_default();
                let (flaw, is_doubted) = (&models.flaws[at], (doubted | validated).contains(Classes::nth(at)));
                let unless = if is_doubted { ", unless the project's validation stops it" } else { "" };
                (
                    flaw.id.clone(),
                    if is_doubted { Level::Low } else { confidence },
                    format!("{}: {data} reaches {}{unless}", flaw.name, sighting.sink),
                )
            }
        };
        Some(Hit {
            rule,
            confidence,
            file: sighting.file.to_string(),
            line: sighting.line as usize,
            message,
            fix: sighting.fix.map(String::from),
            flow: if sighting.taint.is_proven() { flow } else { Vec::new() },
            endpoints: Some(Vec::from_iter(endpoints)).filter(|found| !found.is_empty()),
        })
    };
    by_place.values().filter_map(hit).collect()
}

fn is_stored_output(sighting: &Sighting) -> bool {
    sighting.manner == Manner::Unescaping && sighting.taint.origin == Origin::Stored
}

/// So many outputs have one cause, and would bury every other finding.
pub fn flooding_outputs(outcome: &Outcome) -> Option<Note> {
    let outputs = outcome.sightings.iter().map(|(it, _)| it).filter(|it| is_stored_output(it));
    let count = outputs.map(|it| (it.file, it.line)).collect::<BTreeSet<_>>().len();
    let message = format!(
        "{count} outputs in templates write stored data, and their engine escapes nothing. Turn its escaping on; they count as of low confidence"
    );
    (count > OUTPUT_LIMIT).then(|| Note::new("no_escaping", message))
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
