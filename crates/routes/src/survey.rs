//! All frameworks' endpoints as one list, kept for as long as the project is unchanged.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use throughline_core::files::Snapshot;
use throughline_core::{Cancel, Note, digest};
use throughline_openapi::{Auth, Operation};
use throughline_program::Program;

use crate::endpoint::{App, Endpoint};
use crate::paths::HOLE;
use crate::project::{Gap, Project};
use crate::resources::Resources;
use crate::{frameworks, unsupported};

pub struct Routes {
    /// By application, then by file and line.
    pub endpoints: Vec<Endpoint>,
    pub notes: Vec<Note>,
    /// Whether some routes are written in a way that is not read, so that an endpoint may exist and not be here.
    pub is_partial: bool,
}

#[derive(Default)]
pub struct Cache(Mutex<Option<(u64, Arc<Routes>)>>);

impl Cache {
    /// `program` is that of `snapshot`. `operations` are those of its specs, from which handlers may be generated.
    pub fn routes(
        &self,
        program: &Program,
        snapshot: &dyn Snapshot,
        operations: &[Operation],
        cancel: &Cancel,
    ) -> Result<Arc<Routes>> {
        let resources = Resources::read(snapshot, cancel)?;
        let declared: Vec<_> =
            operations.iter().map(|it| (&it.method, &it.path, &it.base_path, &it.spec, &it.id)).collect();
        let version = digest(&(program.version(), &resources.texts, &resources.too_large, declared));
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, routes)) = kept.as_ref().filter(|(known, _)| *known == version) {
            return Ok(Arc::clone(routes));
        }
        let routes = Arc::new(survey(&Project::new(program, snapshot, &resources, operations, cancel)));
        cancel.check()?;
        *kept = Some((version, Arc::clone(&routes)));
        Ok(routes)
    }
}

fn survey<'p>(project: &'p Project<'p>) -> Routes {
    let mut endpoints = merged(frameworks::READERS.iter().flat_map(|read| read(project)));
    name_apps(&mut endpoints);
    endpoints.sort_by(|a, b| (&a.app.name, &a.file, a.line).cmp(&(&b.app.name, &b.file, b.line)));
    let places =
        endpoints.iter().flat_map(|it| it.guards.iter().map(|guard| &guard.file).chain([&it.file, &it.app.file]));
    for file in places.collect::<BTreeSet<_>>().into_iter().filter_map(|path| project.program.file_at(path)) {
        let (path, errors) = (&project.program[file].path, &project.program.unit(file).error_lines);
        errors.first().into_iter().for_each(|line| project.gap(Gap::SyntaxErrors, format!("{path}:{line}")));
    }
    project.resources.too_large.iter().for_each(|path| project.gap(Gap::TooLarge, path));
    let unsupported = unsupported::note(project);
    let mut notes: Vec<_> = unsupported.into_iter().chain(project.notes()).collect();
    let is_partial = notes.iter().any(|note| {
        ["unsupported_framework", "unknown_mount", "library_routes", "setup_unfinished"].contains(&note.code)
    });
    if endpoints.iter().any(|endpoint| endpoint.path.contains(HOLE)) {
        notes.push(Note::new("path_unknown", "{?name} marks a part of a path that could not be computed"));
    }
    Routes { endpoints, notes, is_partial }
}

/// An application that is set up twice, as by two entry files, declares each route twice.
fn merged(found: impl Iterator<Item = Endpoint>) -> Vec<Endpoint> {
    let (mut endpoints, mut known) = (Vec::<Endpoint>::new(), HashMap::new());
    for mut endpoint in found {
        endpoint.guards.dedup();
        let handler = endpoint.handler.as_ref().map(|handler| handler.sym);
        let key = (endpoint.app.clone(), endpoint.method.clone(), endpoint.path.clone(), handler);
        let at = *known.entry(key).or_insert(endpoints.len());
        match endpoints.get_mut(at) {
            None => endpoints.push(endpoint),
            Some(first) if first.auth() == endpoint.auth() => {}
            Some(first) => {
                let guarded = if endpoint.auth() == Auth::Required || first.auth() == Auth::None {
                    endpoint
                } else {
                    first.clone()
                };
                let guards = guarded
                    .guards
                    .iter()
                    .map(|guard| guard.clone().doubted("is on it in one set-up and not in another"));
                *first = Endpoint { guards: guards.collect(), ..guarded };
            }
        }
    }
    endpoints
}

/// An application goes by its folder, or by its file where that is not enough.
fn name_apps(endpoints: &mut [Endpoint]) {
    let apps: BTreeSet<App> =
        endpoints.iter().map(|endpoint| endpoint.app.clone()).filter(|app| !app.file.is_empty()).collect();
    for app in endpoints.iter_mut().map(|endpoint| &mut endpoint.app) {
        let beside: Vec<_> = apps.iter().filter(|other| other.home == app.home).collect();
        // Routes whose application was not found are likely to be those of the one beside them.
        if let ([only], true) = (&beside[..], app.file.is_empty()) {
            *app = (*only).clone();
        }
        app.name = match beside.iter().filter(|other| other.file == app.file).count() {
            _ if beside.len() < 2 && !app.home.is_empty() => app.home.clone(),
            0 => format!("{}/ (application not found)", app.home),
            1 => app.file.clone(),
            _ => format!("{}:{}", app.file, app.line),
        };
    }
}
