//! From sightings to hits: one for each flaw and line, with its shortest way and the endpoints that lead to it.

use std::collections::{BTreeMap, BTreeSet};

use throughline_program::{Program, Sym};
use throughline_syntax::{ExprKind, Family, Name};

use super::domain::{Classes, Origin};
use super::model::{Action, Models};
use super::reach::Reach;
use super::run::{Fault, Outcome, Sighting};
use crate::finding::Hit;
use crate::{Level, Subject};

/// A longer way keeps its two ends.
const STEP_LIMIT: usize = 14;

pub fn hits(outcome: &Outcome, subject: &Subject, models: &Models, reach: &Reach) -> Vec<Hit> {
    let mut by_place = BTreeMap::<_, Vec<_>>::new();
    for (sighting, handler) in &outcome.sightings {
        by_place.entry((sighting.file, sighting.line, sighting.fault)).or_default().push((sighting, *handler));
    }
    let mut worst = BTreeMap::<(Sym, Fault), Level>::new();
    for (sighting, _) in outcome.sightings.iter().filter(|(it, _)| !it.is_minor) {
        let known = worst.entry((sighting.function, sighting.fault)).or_insert(Level::Low);
        *known = sighting.confidence.max(*known);
    }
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
        if sighting.is_minor
            && worst.get(&(sighting.function, sighting.fault)).is_some_and(|other| *other >= confidence)
        {
            return None;
        }
        let mut flow: Vec<_> =
            lines.iter().map(|(file, line)| (subject.program[*file].path.clone(), *line as usize)).collect();
        flow.push((sighting.file.to_string(), sighting.line as usize));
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
                    Origin::Stored => "stored data",
                    _ => "a value of unknown origin",
                };
                let (flaw, is_doubted) = (&models.flaws[at], doubted.contains(Classes::nth(at)));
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

/// The CWEs of the sinks that were run and have no sighting, by file and line.
pub fn harmless(outcome: &Outcome, models: &Models) -> BTreeMap<(Name, usize), Vec<u32>> {
    let sighted: BTreeSet<_> = outcome.sightings.iter().map(|(it, _)| (it.file, it.line, it.fault)).collect();
    let mut harmless = BTreeMap::<_, Vec<_>>::new();
    for (file, line, flaw) in outcome.sinks_run.iter().filter(|(file, line, flaw)| !sighted.contains(&(*file, *line, Fault::Flaw(*flaw)))) {
        harmless.entry((*file, *line as usize)).or_default().extend(models.flaws[*flaw].cwe);
    }
    harmless
}

/// The flaws that a package of the project's may stop before any handler runs.
fn doubted(program: &Program, models: &Models) -> Classes {
    let sanitisers = models.rows.iter().filter_map(|row| match &row.action {
        Action::Sanitiser(sanitiser) if !sanitiser.imported.is_empty() => Some((row.family, sanitiser)),
        _ => None,
    });
    let is_imported = |family: Family, packages: &super::model::Words| {
        let mut units = program.files().filter(|(file, _)| program.family(*file) == family).map(|(_, file)| &file.unit);
        units.any(|unit| {
            unit.exprs().any(|(_, expr)| matches!(expr.kind, ExprKind::Module(path) if packages.has(&unit[path])))
        })
    };
    sanitisers
        .filter(|(family, it)| is_imported(*family, &it.imported))
        .map(|(_, it)| models.classes(&it.flaws))
        .collect()
}
