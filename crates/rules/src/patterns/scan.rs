//! Running the patterns over a snapshot, in parallel, and remembering each file's hits by its content.

use std::cell::LazyCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use throughline_core::files::is_test_file;
use throughline_core::{Cancel, Document, Note, Progress, digest};
use throughline_program::own_files;
use throughline_syntax::{SIZE_LIMIT, Unit};

use super::calls::{self, Call};
use super::tree::{self, Grammar};
use super::{Check, Code, Match, Pattern, Patterns, Source, Test, secrets};
use crate::copies::Copies;
use crate::finding::Hit;
use crate::{Level, Subject};

/// How many scans of files that the latest snapshot lacks are kept, for other revisions and for edits that are undone.
const SPARE_SCANS: usize = 50_000;

/// By the digest of a file's path and content.
#[derive(Default)]
pub(crate) struct Scans(Mutex<HashMap<u64, Arc<Scan>>>);

#[derive(Default)]
struct Scan {
    hits: Vec<Hit>,
    /// Whether some patterns could not be tried.
    is_partial: bool,
}

struct Job<'j> {
    path: &'j str,
    /// Changes when the content does. None where only reading the file can tell.
    version: Option<u64>,
    unit: Option<&'j Unit>,
}

impl Scans {
    pub fn run(
        &self,
        patterns: &Patterns,
        subject: &Subject,
        copies: &Copies,
        progress: &Progress,
        cancel: &Cancel,
    ) -> Result<(Vec<Hit>, Vec<Note>)> {
        let (settings, too_large): (Vec<_>, Vec<_>) = own_files(subject.snapshot, &secrets::is_settings, cancel)?
            .into_iter()
            .partition(|it| it.size <= SIZE_LIMIT);
        let sources = || subject.program.files().filter(|(file, _)| !copies.has(*file)).map(|(_, file)| file);
        let jobs = sources().map(|it| Job { path: &it.path, version: Some(it.digest), unit: Some(&it.unit) });
        let others = settings.iter().filter(|it| subject.program.file_at(&it.path).is_none());
        let jobs: Vec<_> =
            jobs.chain(others.map(|it| Job { path: &it.path, version: it.version, unit: None })).collect();

        progress.start("matching patterns", jobs.len());
        let scans = jobs.par_iter().with_max_len(8).map(|job| {
            progress.advance();
            cancel.check().map(|()| self.scan(job, patterns, subject, cancel))
        });
        let scans = scans.collect::<Result<Vec<_>, _>>()?;
        cancel.check()?;
        self.forget_most_but(&scans);

        let partial = jobs.iter().zip(&scans).filter(|(_, scan)| scan.is_partial).map(|(job, _)| job.path);
        let too_large: Vec<_> = too_large.iter().map(|file| &file.path).collect();
        let broken = sources().filter(|file| !subject.is_snippet && !file.unit.error_lines.is_empty());
        let broken: Vec<_> = broken.map(|file| format!("{}:{}", file.path, file.unit.error_lines[0])).collect();
        let notes = [
            Note::naming(
                "patterns_skipped",
                "unreadable or too deeply nested for patterns",
                &partial.collect::<Vec<_>>(),
            ),
            Note::naming("too_large", "too large to be searched for secrets", &too_large),
            Note::naming("syntax_errors", "analysed only in part, for syntax that could not be read", &broken),
        ];
        let hits = scans.iter().flat_map(|scan| scan.hits.iter().cloned()).collect();
        Ok((hits, notes.into_iter().flatten().collect()))
    }

    fn scan(&self, job: &Job, patterns: &Patterns, subject: &Subject, cancel: &Cancel) -> Arc<Scan> {
        let key = |version: u64| digest(&(job.path, version, subject.is_snippet));
        let known = |version| self.kept().get(&key(version)).cloned();
        let failed = || Scan { hits: Vec::new(), is_partial: true };
        if let Some(scan) = job.version.and_then(known) {
            return scan;
        }
        let Ok(bytes) = subject.snapshot.read(job.path) else { return Arc::new(failed()) };
        let content = digest(&bytes);
        if let Some(scan) = known(content) {
            return scan;
        }
        let scan = Document::decode(job.path, &bytes).map_or_else(Scan::default, |document| {
            let source = Source { path: job.path, document: &document, unit: job.unit, cancel };
            catch_unwind(AssertUnwindSafe(|| patterns.scan(&source, subject.is_snippet))).unwrap_or_else(|_| failed())
        });
        let scan = Arc::new(scan);
        // A source file that was saved since it was parsed no longer fits its model.
        if !cancel.is_cancelled() && (job.unit.is_none() || job.version == Some(content)) {
            self.kept().extend(job.version.into_iter().chain([content]).map(|version| (key(version), scan.clone())));
        }
        scan
    }

    fn forget_most_but(&self, current: &[Arc<Scan>]) {
        let mut kept = self.kept();
        if kept.len() > 2 * current.len() + SPARE_SCANS {
            let current: HashSet<_> = current.iter().map(Arc::as_ptr).collect();
            kept.retain(|_, scan| current.contains(&Arc::as_ptr(scan)));
        }
    }

    fn kept(&self) -> MutexGuard<'_, HashMap<u64, Arc<Scan>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Patterns {
    fn scan(&self, source: &Source, is_snippet: bool) -> Scan {
        let (mut matches, mut code) = (Vec::new(), Vec::new());
        for pattern in self.0.iter().filter(|it| it.paths.as_ref().is_none_or(|paths| paths.matches(source.path, ""))) {
            match &pattern.test {
                // In a project the fault is more often our grammar's, and goes into a note.
                Test::Check(Check::Syntax) if !is_snippet => {}
                Test::Check(check) => matches.extend(check.run(source).into_iter().map(|found| (pattern, found))),
                Test::Code(wanted) => code.push((pattern, &**wanted)),
            }
        }
        let is_partial = match_code(source, &code, &mut matches).is_err();
        let is_test = !is_snippet && is_test_file(source.path);
        let hit = |(pattern, found): (&Pattern, Match)| Hit {
            rule: pattern.rule.clone(),
            confidence: if is_test { Level::Low } else { found.confidence.unwrap_or(pattern.confidence) },
            file: source.path.into(),
            line: found.line,
            message: found.message,
            fix: None,
            flow: Vec::new(),
            other_flows: Vec::new(),
            is_routine_output: false,
            endpoints: None,
        };
        Scan { hits: matches.into_iter().map(hit).collect(), is_partial }
    }
}

/// The file is parsed only if some pattern with a shape finds its literals and its calls in it.
fn match_code<'p>(
    source: &Source,
    patterns: &[(&'p Pattern, &Code)],
    matches: &mut Vec<(&'p Pattern, Match)>,
) -> Result<()> {
    let Some((unit, grammar)) = source.unit.and_then(|unit| Some((unit, Grammar::of(source.path, unit)?))) else {
        return Ok(());
    };
    let all_calls = LazyCell::new(|| calls::all(unit));
    let (mut shapes, mut waiting) = (Vec::new(), Vec::new());
    for &(pattern, code) in patterns.iter().filter(|(_, code)| code.grammar.covers(grammar)) {
        if !code.needs.is_empty() && !code.needs.iter().any(|literal| source.document.raw().contains(literal)) {
            continue;
        }
        let calls = code.calls.iter().flat_map(|wanted| all_calls.iter().filter(|call| wanted.holds(call, unit)));
        let calls: Vec<_> = calls.collect();
        match &code.shape {
            Some(_) if code.calls.is_some() && calls.is_empty() => {}
            Some(shape) => {
                shapes.push(shape);
                // Of two alike on one line, the first stands for both.
                let by_place: HashMap<_, _> =
                    calls.into_iter().rev().map(|call| ((call.line, call.name.as_str()), call)).collect();
                waiting.push((pattern, code, by_place));
            }
            None => {
                for call in calls {
                    source.cancel.check()?;
                    matches.push((pattern, code.at_call(call, unit, &code.message)));
                }
            }
        }
    }
    if shapes.is_empty() {
        return Ok(());
    }
    for found in tree::search(source, grammar, &shapes)? {
        let (pattern, code, calls) = &waiting[found.shape];
        source.cancel.check()?;
        match found.callee.as_ref().and_then(|(line, name)| calls.get(&(*line, name.as_str()))) {
            Some(call) => matches.push((pattern, code.at_call(call, unit, &found.message))),
            None if calls.is_empty() => matches.push((pattern, Match::new(found.line, found.message))),
            None => {}
        }
    }
    Ok(())
}

impl Code {
    fn at_call(&self, call: &Call, unit: &Unit, message: &str) -> Match {
        let is_doubtful = self.calls.as_ref().is_some_and(|wanted| !wanted.purpose.is_met(unit, call.expr));
        let message = message.replace("{call}", &format!("`{}`", call.name));
        Match { line: call.line, message, confidence: is_doubtful.then_some(Level::Low) }
    }
}
