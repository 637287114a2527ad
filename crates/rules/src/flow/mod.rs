//! Following data from requests to the calls that it must not reach.
//!
//! [`model`] holds what is known of libraries, [`run`] interprets the program over the values of [`domain`], and
//! [`report`] turns what it saw into hits.

mod delimited;
mod domain;
mod doubts;
mod model;
mod pages;
mod reach;
mod report;
mod resources;
mod run;
mod templates;

use std::collections::BTreeMap;

use anyhow::Result;
use throughline_core::{Cancel, Note, Progress};
use throughline_program::Program;
use throughline_syntax::{ExprKind, Name};

use crate::rule_set::embedded;
pub(crate) use model::{Models, is_model};

use crate::copies::Copies;
use crate::finding::Hit;
use crate::report::overlap;
use crate::{RuleSet, Subject};
use resources::Resources;
use templates::Templates;

/// A later file's rows win, so each language's general ones come first.
pub(crate) const EMBEDDED: &[(&str, &str)] = embedded![
    "flow":
    "flaws.yml",
    "java/standard.yml",
    "java/libraries.yml",
    "java/web.yml",
    "java/sinks.yml",
    "javascript/standard.yml",
    "javascript/web.yml",
    "javascript/sinks.yml",
    "python/standard.yml",
    "python/web.yml",
    "python/sinks.yml",
    "go/standard.yml",
    "go/web.yml",
    "go/sinks.yml"
];

pub(crate) struct Flows {
    pub hits: Vec<Hit>,
    pub notes: Vec<Note>,
    reach: reach::Reach,
    /// The sinks that were given nothing dangerous: the CWEs at each file and line.
    harmless: BTreeMap<(Name, usize), Vec<u32>>,
}

impl Flows {
    pub fn found_harmless(&self, file: &str, line: usize, cwe: u32) -> bool {
        self.harmless.get(&(file.into(), line)).is_some_and(|all| all.iter().any(|it| overlap::are_alike(*it, cwe)))
    }

    /// The endpoints that run the code at a line.
    pub fn endpoints_running(&self, file: &str, line: usize) -> Vec<usize> {
        self.reach.endpoints_running(file, line)
    }
}

pub(crate) fn follow(
    subject: &Subject,
    copies: &Copies,
    rules: &RuleSet,
    progress: &Progress,
    cancel: &Cancel,
) -> Result<Flows> {
    let (program, models) = (subject.program, &rules.models);
    let resources = Resources::read(subject.snapshot, cancel)?;
    let templates = Templates::read(&resources, !turns_escaping_off(program), cancel);
    let setting = run::Setting {
        program,
        copies,
        models,
        resources: &resources,
        templates: &templates,
        is_snippet: subject.is_snippet,
        cancel,
    };
    let outcome = run::Run::over(&setting, subject.endpoints, progress);
    cancel.check()?;
    let reach = reach::Reach::new(subject, &outcome.calls);
    let mut hits = report::hits(&outcome, subject, models, &reach);
    let (in_pages, unread_pages) = follow_in_pages(&resources, models, cancel)?;
    hits.extend(in_pages);
    let flood = report::lower_flood(&mut hits);
    let harmless = report::harmless(&outcome, models);

    Ok(Flows {
        hits,
        notes: resources.notes.iter().cloned().chain(outcome.notes).chain(unread_pages).chain(flood).collect(),
        reach,
        harmless,
    })
}

/// The pages' code is a program of its own, so its calls of the project's functions count as calls of a library.
fn follow_in_pages(resources: &Resources, models: &Models, cancel: &Cancel) -> Result<(Vec<Hit>, Vec<Note>)> {
    let (code, progress) = (pages::code_of(resources), Progress::default());
    let program = &*throughline_program::Cache::default().program(&code, &progress, cancel)?;
    let resources = &Resources::read(&code, cancel)?;
    let templates = &Templates::read(resources, true, cancel);
    let setting =
        run::Setting { program, copies: &Copies::default(), models, resources, templates, is_snippet: false, cancel };
    let subject = Subject { program, snapshot: &code, endpoints: &[], traces: None, is_snippet: false };
    let outcome = run::Run::over(&setting, &[], &progress);
    let mut hits = report::hits(&outcome, &subject, models, &Default::default());
    for hit in &mut hits {
        for file in
            hit.flow.iter_mut().chain(hit.other_flows.iter_mut().flatten()).map(|(file, _)| file).chain([&mut hit.file])
        {
            *file = pages::page_of(file).into();
        }
    }
    let notes = program.notes().iter().filter(|note| note.code == "too_large").chain(&outcome.notes);
    let of_pages = |note: &Note| Note::new(note.code, format!("of the code inside pages, {}", note.message));
    Ok((hits, notes.map(of_pages).collect()))
}

/// As `autoescape=False` does for Jinja, and `autoescape: false` for Nunjucks and Swig.
fn turns_escaping_off(program: &Program) -> bool {
    let mut settings = program
        .mentions("autoescape".into())
        .filter(|it| !throughline_core::files::is_test_file(&program[it.file].path));
    settings.any(|site| {
        let unit = program.unit(site.file);
        let value = match unit[site.expr].kind {
            ExprKind::Keyword { value, .. } => Some(value),
            ExprKind::Member(key) => unit[key].value,
            _ => None,
        };
        value.is_some_and(|value| matches!(unit[value].kind, ExprKind::Bool(false)))
    })
}

fn compiled(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("a fixed pattern")
}
