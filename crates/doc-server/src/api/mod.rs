//! The project's endpoints, as its code serves them and as its documents describe them.

mod alignment;
pub mod drift;
mod endpoint;
mod nearness;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use throughline_core::tool::Call;
use throughline_core::{Cancel, Note, Root};
use throughline_openapi::{Auth, Operation, Reader, SpecCache};
use throughline_program::Program;

pub use endpoint::{Endpoint, SourceKind};

use crate::docs::Docs;
use alignment::Index;

pub struct Api {
    root: PathBuf,
    /// Empty to use all that are found.
    specs: Vec<PathBuf>,
    cache: SpecCache,
    programs: throughline_program::Cache,
    routes: throughline_routes::Cache,
    pub docs: Docs,
}

/// What one call found.
#[derive(Default)]
pub struct Survey {
    pub served: Vec<Endpoint>,
    /// One for each declaration, document by document: specs, then comments, then Markdown.
    pub documented: Vec<Endpoint>,
    pub notes: Vec<Note>,
    /// Whether some routes are written in a way that is not read.
    pub is_partial: bool,
    pub program: Option<Arc<Program>>,
}

impl Api {
    pub fn new(root: PathBuf, specs: Vec<PathBuf>) -> Self {
        let (cache, programs, routes, docs) = Default::default();
        Self { root, specs, cache, programs, routes, docs }
    }

    pub fn root(&self) -> Result<Root> {
        Root::open(&self.root)
    }

    pub fn reader<'a>(&'a self, cancel: &'a Cancel) -> Reader<'a> {
        Reader::new(&self.cache, cancel)
    }

    /// The operations of the specs and the `@swagger` comments.
    pub fn operations(&self, reader: &mut Reader) -> Result<Vec<Operation>> {
        reader.operations(&self.root, &self.specs)
    }

    pub fn survey(&self, reader: &mut Reader, call: &Call, reads_code: bool, reads_docs: bool) -> Result<Survey> {
        // Code needs the specs only for the handlers that are generated from one.
        let operations =
            if reads_docs { self.operations(reader)? } else { self.operations(reader).unwrap_or_default() };
        let (mut survey, spec_notes) = (Survey::default(), reader.notes());
        // Specs that are named at launch are of use without a root.
        let root = match self.root() {
            Err(error) if reads_docs && !self.specs.is_empty() => {
                survey.notes.push(Note::new("code_not_read", format!("only the named specs were read: {error:#}")));
                None
            }
            root => Some(root?),
        };
        if let Some(root) = root.as_ref().filter(|_| reads_code) {
            let program = self.programs.program(root, &call.progress, &call.cancel)?;
            let routes = self.routes.routes(&program, root, &operations, &call.cancel)?;
            let has_several_apps = routes.endpoints.iter().any(|it| it.app != routes.endpoints[0].app);
            survey.served = routes.endpoints.iter().map(|route| Endpoint::served(route, has_several_apps)).collect();
            survey.notes.extend(routes.notes.iter().chain(program.notes()).cloned());
            (survey.is_partial, survey.program) = (routes.is_partial, Some(program));
        }
        if reads_docs {
            let has_several_apis = operations.iter().map(|operation| &operation.api).collect::<BTreeSet<_>>().len() > 1;
            survey.documented =
                operations.into_iter().map(|operation| Endpoint::specified(operation, has_several_apis)).collect();
            let (mentions, notes) =
                root.map(|root| self.docs.mentions(&root, &call.cancel)).transpose()?.unwrap_or_default();
            survey.documented.extend(mentions.into_iter().map(Endpoint::mentioned));
            // That there is no spec is news only where there is nothing else.
            let is_empty = survey.served.is_empty() && survey.documented.is_empty();
            let is_news = |note: &Note| is_empty || !["no_spec", "ignored"].contains(&note.code);
            for note in spec_notes.into_iter().chain(notes).filter(is_news) {
                survey.notes.extend(Some(note).filter(|note| !survey.notes.contains(note)));
            }
        }
        Ok(survey)
    }
}

impl Survey {
    /// Each document's endpoints.
    pub fn documents(&self) -> impl Iterator<Item = &[Endpoint]> {
        self.documented.chunk_by(|a, b| a.document == b.document)
    }

    /// One endpoint seen in several places is one row. The code's path and login count.
    pub fn merged(&self, cancel: &Cancel) -> Result<Vec<Endpoint>> {
        let (mut rows, mut specified) = (self.served.clone(), HashMap::new());
        let mut index = Index::of(&rows);
        for document in self.documents() {
            let is_spec = document[0].sources[0].kind == SourceKind::Spec;
            for (claim, mut found) in document.iter().zip(index.align(&rows, document, cancel)?.matches) {
                // Documents that disagree about a login stay apart, so that neither hides the other.
                let agrees = |row: &Endpoint| row.auth == claim.auth || claim.auth == Auth::Unknown;
                found.retain(|at| *at < self.served.len() || !is_spec && agrees(&rows[*at]));
                if let Some(operation) = claim.operation.as_ref().filter(|_| found.is_empty()) {
                    let key = (&operation.api, &claim.base_path, &claim.method, &claim.path, claim.auth);
                    found.extend(Some(*specified.entry(key).or_insert(rows.len())).filter(|at| *at < rows.len()));
                }
                found.iter().for_each(|at| rows[*at].absorb(claim));
                if found.is_empty() {
                    index.add(rows.len(), claim);
                    rows.push(claim.clone());
                }
            }
        }
        Ok(rows)
    }
}
