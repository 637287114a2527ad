//! Running the analysis over a snapshot, and keeping its result for as long as nothing has changed.

mod base;
mod joined;
mod pairing;
mod rule_files;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use throughline_core::files::Snapshot;
use throughline_core::text::among;
use throughline_core::tool::Call;
use throughline_core::{Cancel, Note, Root, digest};
use throughline_openapi::{Operation, Reader, SpecCache};
use throughline_program::Program;
use throughline_rules::{Analyser, Analysis, Subject};
use throughline_syntax::{Language, SIZE_LIMIT};

pub use joined::{Joined, Tables};
pub use pairing::{Pairing, Side};

use crate::analyzers::Analyzer;
use crate::project::{Project, holds_packages};
use rule_files::RuleFiles;

/// The work tree, a base revision, and both sides of a set of edits.
const KEPT_ANALYSES: usize = 4;

pub struct Auditor {
    pub project: Project,
    rule_files: RuleFiles,
    /// Empty to use all that are found.
    specs: Vec<PathBuf>,
    allowed: Vec<Analyzer>,
    tables: Tables,
    spec_cache: SpecCache,
    routes: throughline_routes::Cache,
    /// By the version of all that each was made from, the last used first.
    kept: Mutex<VecDeque<(u64, Arc<Analysis>)>>,
}

/// The rules and the specs as one call finds them, so that two snapshots are judged alike.
pub struct Audit<'a> {
    auditor: &'a Auditor,
    call: &'a Call,
    pub root: Root,
    pub analyser: Arc<Analyser>,
    operations: Vec<Operation>,
    version: u64,
}

pub struct Audited {
    pub program: Arc<Program>,
    pub analysis: Arc<Analysis>,
}

impl Auditor {
    pub fn new(
        project: Project,
        rules: Vec<PathBuf>,
        specs: Vec<PathBuf>,
        allowed: Vec<Analyzer>,
        tables: Tables,
    ) -> Self {
        let rule_files = RuleFiles::new(rules, project.folder.clone());
        let (spec_cache, routes, kept) = Default::default();
        Self { project, rule_files, specs, allowed, tables, spec_cache, routes, kept }
    }

    /// It needs no project.
    pub fn analyser(&self, cancel: &Cancel) -> Result<Arc<Analyser>> {
        Ok(self.rule_files.analyser(cancel)?.1)
    }

    /// The work tree's endpoints. It needs no rules.
    pub fn routes(&self, call: &Call) -> Result<Arc<throughline_routes::Routes>> {
        let root = self.project.root()?;
        let program = self.project.programs.program(&root, &call.progress, &call.cancel)?;
        let operations = Reader::new(&self.spec_cache, &call.cancel).operations(&self.project.folder, &self.specs);
        self.routes.routes(&program, &root, &operations.unwrap_or_default(), &call.cancel)
    }

    pub fn begin<'a>(&'a self, call: &'a Call) -> Result<Audit<'a>> {
        let root = self.project.root()?;
        let (rules_version, analyser) = self.rule_files.analyser(&call.cancel)?;
        let operations = Reader::new(&self.spec_cache, &call.cancel).operations(&self.project.folder, &self.specs);
        call.cancel.check()?;
        // Only handlers that are generated from a spec need it.
        let operations =
            operations.inspect_err(|error| call.note(Note::new("no_spec", error.to_string()))).unwrap_or_default();
        let declared: Vec<_> = operations.iter().map(|it| (&it.method, &it.path, &it.base_path, &it.id)).collect();
        let version = digest(&(rules_version, declared));
        Ok(Audit { auditor: self, call, root, analyser, operations, version })
    }
}

impl Audit<'_> {
    /// The reply notes what this leaves out.
    pub fn work_tree(&self) -> Result<Audited> {
        let audited = self.quietly()?;
        let own = &audited.analysis.notes;
        self.call.notes(own.iter().chain(audited.program.notes().iter().filter(|note| !own.contains(note))).cloned());
        Ok(audited)
    }

    /// As [`Self::work_tree`], without the notes.
    pub fn quietly(&self) -> Result<Audited> {
        self.analyse(self.program()?, &self.root, true)
    }

    /// A snapshot that is mostly the work tree, whose parses it shares.
    pub fn variant(&self, snapshot: &dyn Snapshot) -> Result<Audited> {
        let program = self.auditor.project.programs.program_beside(snapshot, &self.call.progress, &self.call.cancel)?;
        self.analyse(program, snapshot, false)
    }

    /// What another analyser finds in the work tree's files under `path`.
    pub fn by_another(&self, analyzer: Analyzer, path: &str) -> Result<Analysis> {
        ensure!(
            self.auditor.allowed.contains(&analyzer),
            "{0} is not allowed: the user must start the server with --allow-analyzer {0}. Leave `analyzer` out for the \
             built-in rules",
            analyzer.name()
        );
        let program = self.auditor.project.program(&self.root, self.call)?;
        let reported = analyzer.run(&self.root, &program, path, self.call)?;
        let subject =
            Subject { program: &program, snapshot: &self.root, endpoints: &[], traces: None, is_snippet: false };
        self.analyser.adopt(reported, &subject, &self.call.cancel)
    }

    pub fn work_tree_version(&self) -> Result<u64> {
        self.version_of(&*self.program()?, &self.root)
    }

    fn program(&self) -> Result<Arc<Program>> {
        self.auditor.project.programs.program(&self.root, &self.call.progress, &self.call.cancel)
    }

    fn version_of(&self, program: &Program, snapshot: &dyn Snapshot) -> Result<u64> {
        Ok(digest(&(
            self.version,
            self.ddl_version()?,
            program.version(),
            version_beside_code(snapshot, &self.call.cancel)?,
        )))
    }

    fn analyse(&self, program: Arc<Program>, snapshot: &dyn Snapshot, is_work_tree: bool) -> Result<Audited> {
        let Call { cancel, progress, .. } = self.call;
        let version = self.version_of(&program, snapshot)?;
        // A second call waits here for the first one's result, and does not make its own.
        let mut kept = self.auditor.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let analysis = match kept.iter().position(|(known, _)| *known == version).and_then(|at| kept.remove(at)) {
            Some((_, analysis)) => analysis,
            None => {
                let routes = self.auditor.routes.routes(&program, snapshot, &self.operations, cancel)?;
                let traces = || match is_work_tree {
                    true => self.kept_traces(version, &program, &routes),
                    false => self.traces(&program, snapshot, &routes),
                };
                let endpoints = &routes.endpoints;
                let subject =
                    Subject { program: &program, snapshot, endpoints, traces: Some(&traces), is_snippet: false };
                let mut analysis = self.analyser.analyse(&subject, progress, cancel)?;
                cancel.check()?;
                analysis.notes.extend(routes.notes.iter().filter(|note| hides_handlers(note.code)).cloned());
                Arc::new(analysis)
            }
        };
        kept.push_front((version, analysis.clone()));
        kept.truncate(KEPT_ANALYSES);
        Ok(Audited { program, analysis })
    }
}

/// Whether a note on routes means that some of the project's own handlers are not known.
fn hides_handlers(code: &str) -> bool {
    among(code, "unsupported_framework unknown_mount setup_unfinished bad_config")
}

/// Changes when a mapper, a template or a settings file does. Rules may read any file, so all count but those
/// that a running application writes.
fn version_beside_code(snapshot: &dyn Snapshot, cancel: &Cancel) -> Result<u64> {
    let is_output =
        |path: &str| path.rsplit_once('.').is_some_and(|(_, end)| among(end, "log pyc class db db-wal db-shm sqlite3"));
    let is_wanted = |path: &str| Language::of(path).is_none() && !is_output(path);

    let listed = snapshot.list(&is_wanted, &holds_packages, cancel)?.items;
    let versions = listed
        .iter()
        .filter(|file| !file.is_folder && file.size <= SIZE_LIMIT)
        .map(|file| digest(&(&file.path, file.version.unwrap_or_else(|| digest(&snapshot.read(&file.path).ok())))));
    // The walk is parallel, so the result must not depend on its order.
    Ok(versions.fold(0, u64::wrapping_add))
}
