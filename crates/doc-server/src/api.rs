//! The project's endpoints: the operations of all its specs, with copies of one spec as one.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::{Cancel, Root};
use throughline_openapi::{Auth, Guard, Operation, Reader, SpecCache};

use crate::docs::Docs;

pub struct Api {
    root: PathBuf,
    /// Empty to use all that are found.
    specs: Vec<PathBuf>,
    cache: SpecCache,
    pub docs: Docs,
}

#[derive(Clone, Hash, Serialize, JsonSchema)]
pub struct Endpoint {
    /// In upper case.
    pub method: String,
    /// With parameters as {name}.
    pub path: String,
    /// The API's title, where the project has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
    /// What a request's URL has before `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_path: Option<String>,
    pub file: String,
    pub line: usize,
    /// An optional login counts as `none`. `unknown` where the spec describes no logins at all.
    pub auth: Auth,
    pub guards: Vec<Guard>,
    /// Every place that declares it.
    pub sources: Vec<Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deprecated: bool,
    /// The main file of its spec.
    #[serde(skip)]
    pub spec: String,
}

#[derive(Clone, Hash, Serialize, JsonSchema)]
pub struct Source {
    kind: SourceKind,
    file: String,
    line: usize,
}

#[derive(Clone, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SourceKind {
    Spec,
}

impl Api {
    pub fn new(root: PathBuf, specs: Vec<PathBuf>) -> Self {
        Self { root, specs, cache: SpecCache::default(), docs: Docs::default() }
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

    /// Each endpoint with the first operation that declares it, in the order of the specs.
    pub fn endpoints(&self, reader: &mut Reader) -> Result<Vec<(Endpoint, Operation)>> {
        let operations = self.operations(reader)?;
        let has_several_apis = operations.iter().map(|operation| &operation.api).collect::<HashSet<_>>().len() > 1;
        let (mut endpoints, mut known) = (Vec::<(Endpoint, Operation)>::new(), HashMap::new());
        for operation in operations {
            let Operation { method, path, base_path, api, spec, file, line, summary, deprecated, auth, guards, .. } =
                operation.clone();
            let source = Source { kind: SourceKind::Spec, file: file.clone(), line };
            // Specs that disagree about a login stay apart, so that neither hides the other.
            let index = *known
                .entry((api.clone(), base_path.clone(), method.clone(), path.clone(), auth))
                .or_insert(endpoints.len());
            match endpoints.get_mut(index) {
                Some((endpoint, _)) => endpoint.sources.push(source),
                None => {
                    let (app, sources) = (has_several_apis.then(|| api.unwrap_or_else(|| spec.clone())), vec![source]);
                    endpoints.push((
                        Endpoint {
                            method,
                            path,
                            app,
                            base_path,
                            file,
                            line,
                            auth,
                            guards,
                            sources,
                            summary,
                            deprecated,
                            spec,
                        },
                        operation,
                    ));
                }
            }
        }
        Ok(endpoints)
    }
}

impl Endpoint {
    /// The path as written, and as a request has it.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        [self.path.clone()].into_iter().chain(self.base_path.as_ref().map(|base| format!("{base}{}", self.path)))
    }

    /// Such as "login: oauth(read) or apiKey".
    pub fn login_text(&self, with_schemes: bool) -> String {
        let guard = |guard: &Guard| {
            let roles = if guard.roles.is_empty() { String::new() } else { format!("({})", guard.roles.join(" ")) };
            let scheme =
                guard.scheme.as_ref().filter(|_| with_schemes).map(|scheme| format!(" [{scheme}]")).unwrap_or_default();
            format!("{}{roles}{scheme}", guard.name)
        };
        let alternatives = self.guards.chunk_by(|a, b| a.alternative == b.alternative);
        let guards = alternatives
            .map(|together| together.iter().map(guard).collect::<Vec<_>>().join(" and "))
            .collect::<Vec<_>>()
            .join(" or ");
        match self.auth {
            Auth::Required => format!("login: {guards}"),
            Auth::None if guards.is_empty() => "open".into(),
            Auth::None => format!("open, optional login: {guards}"),
            Auth::Unknown => "login unknown".into(),
        }
    }
}
