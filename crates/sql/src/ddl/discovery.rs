//! Choosing, among all of a project's SQL files, those that make its schema.
//!
//! Projects keep one schema in several forms: for each engine, as a dump beside migrations, as a test
//! fixture. Each series of scripts is replayed alone; the best one is taken, along with any other for
//! the same engine that adds only new tables, as a module's own script does.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use throughline_core::files::{Listed, Snapshot, Stamp};
use throughline_core::{Allowance, Cancel, Note, Root, digest};

use super::inference::Flavour;
use super::order::{Step, is_tools, series_of, step_of};
use super::series::{Script, Series, TOTAL_LIMIT};
use super::{DdlCache, DdlSchema, are_settled, is_for_tests};
use crate::Dialect;

/// Which engine's scripts to take, where a project has several.
#[derive(Clone, Copy, Default, Hash)]
pub struct Preference {
    /// What the user gave. Scripts for another engine are passed over.
    pub given: Option<Dialect>,
    /// What the project's own settings connect to.
    pub configured: Option<Dialect>,
}

struct Candidate<'a> {
    label: &'a str,
    series: Series<'a>,
    flavour: Option<Flavour>,
    tables: BTreeSet<String>,
}

impl DdlCache {
    /// `files` are the project's SQL files. The result has no tables where none of them creates any.
    pub fn discovered(
        &self,
        root: &Root,
        files: &[(String, Stamp)],
        preference: Preference,
        cancel: &Cancel,
    ) -> Result<Arc<DdlSchema>> {
        self.get_or_make(are_settled(files).then(|| digest(&(files, preference))), || {
            let room = Allowance::new(TOTAL_LIMIT);
            let read = |path| root.open_file(path).and_then(|file| Script::read(path, file, &room));
            best_of(files.iter().map(|(path, _)| (path.as_str(), read(path))), preference, false, cancel)
        })
    }

    /// As [`Self::discovered`], for the SQL files of a snapshot. Only names are wanted of these, so scripts for an
    /// engine that is not supported are taken where there are no others.
    pub fn in_snapshot(&self, snapshot: &dyn Snapshot, files: &[&Listed], cancel: &Cancel) -> Result<Arc<DdlSchema>> {
        let version = |file: &Listed| file.version.unwrap_or_else(|| digest(&snapshot.read(&file.path).ok()));
        self.get_or_make(Some(digest(&Vec::from_iter(files.iter().map(|it| (&it.path, version(it)))))), || {
            let room = Allowance::new(TOTAL_LIMIT);
            let read = |file: &Listed| Script::of_size(&file.path, file.size, &room, || snapshot.read(&file.path));
            best_of(files.iter().map(|file| (file.path.as_str(), read(file))), Preference::default(), true, cancel)
        })
    }
}

fn best_of<'p>(
    files: impl Iterator<Item = (&'p str, Result<Script>)>,
    preference: Preference,
    takes_any_engine: bool,
    cancel: &Cancel,
) -> Result<DdlSchema> {
    let (mut scripts, mut notes) = (Vec::new(), Vec::new());
    for (path, script) in files {
        cancel.check()?;
        match script {
            Ok(script) => scripts.push(script),
            Err(reason) => notes.push(Note::about(path, "unreadable", format!("not read: {reason:#}"))),
        }
    }
    let mut candidates = candidates(&scripts, preference, cancel)?;
    let is_of_no_use = |it: &Candidate| it.tables.is_empty() || matches!(it.flavour, Some(Flavour::Other(_)));
    if takes_any_engine && candidates.iter().all(is_of_no_use) {
        candidates.iter_mut().for_each(|it| it.flavour = None);
    }
    let mut read = choose(candidates, preference, cancel)?;
    read.notes.extend(notes);
    Ok(read)
}

fn candidates<'a>(scripts: &'a [Script], preference: Preference, cancel: &Cancel) -> Result<Vec<Candidate<'a>>> {
    // A script with no number stands alone.
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for script in scripts {
        let folder = series_of(&script.path);
        let is_alone = step_of(&script.path[folder.len()..]) == Step::Unnumbered && !is_tools(&script.path);
        groups.entry((if is_alone { &script.path } else { folder }, is_alone)).or_default().push(script);
    }
    let mut candidates = Vec::new();
    for ((label, is_alone), scripts) in groups {
        let series = if is_alone { Series::of_file(scripts[0]) } else { Series::of_folder(label, &scripts) };
        let flavour = series.flavour();
        let dialect = dialect_of(flavour, preference).unwrap_or(Dialect::Postgres);
        let tables =
            series.replay(Some(dialect), cancel)?.schema.tables.into_iter().map(|table| table.name.to_lowercase());
        candidates.push(Candidate {
            label: if label.is_empty() { "." } else { label },
            tables: tables.collect(),
            series,
            flavour,
        });
    }
    Ok(candidates)
}

fn dialect_of(flavour: Option<Flavour>, preference: Preference) -> Option<Dialect> {
    match flavour {
        Some(Flavour::Known(dialect)) => Some(dialect),
        Some(Flavour::Other(_)) => None,
        None => preference.given.or(preference.configured),
    }
}

fn choose(mut candidates: Vec<Candidate>, preference: Preference, cancel: &Cancel) -> Result<DdlSchema> {
    let is_usable = |candidate: &Candidate| {
        let is_wanted = |flavour| matches!(flavour, Flavour::Known(dialect) if preference.given.is_none_or(|given| given == dialect));
        !candidate.tables.is_empty() && candidate.flavour.is_none_or(is_wanted)
    };
    // Of two dated dumps that are equally full, the later one comes first.
    candidates.reverse();
    candidates.sort_by_key(|candidate| {
        // Migrations are what is run, so they beat a somewhat fuller dump.
        let weight = if candidate.series.scripts.iter().any(|script| is_tools(&script.path)) { 2 } else { 1 };
        let is_configured =
            preference.configured.is_some() && dialect_of(candidate.flavour, preference) == preference.configured;
        std::cmp::Reverse((
            is_usable(candidate),
            !is_for_tests(candidate.label),
            is_configured,
            weight * candidate.tables.len(),
        ))
    });
    let (mut chosen, mut tables, mut passed_over) = (Series::default(), BTreeSet::new(), Vec::new());
    let best = candidates.first().map(|best| (dialect_of(best.flavour, preference), is_for_tests(best.label)));
    for candidate in candidates {
        let is_alike = |(dialect, is_test)| {
            (candidate.flavour.is_none() || dialect_of(candidate.flavour, preference) == dialect)
                && is_for_tests(candidate.label) == is_test
        };
        if is_usable(&candidate) && best.is_some_and(is_alike) && tables.is_disjoint(&candidate.tables) {
            tables.extend(candidate.tables);
            chosen.append(candidate.series);
        } else if candidate.series.scripts.iter().any(|script| script.changes_tables()) {
            passed_over.push(candidate.label);
        }
    }
    let mut read = chosen.replay(best.and_then(|(dialect, _)| dialect), cancel)?;
    if chosen.scripts.is_empty() {
        read.notes.clear();
    }
    read.notes.splice(..0, Note::naming("other_ddl", "other DDL, not read unless --ddl names it", &passed_over));
    Ok(read)
}
