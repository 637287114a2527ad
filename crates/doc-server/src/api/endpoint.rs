//! One row of a reply, whichever source it came from.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::wording::first_few;
use throughline_openapi::{self as openapi, Auth, Operation};
use throughline_routes as routes;

use crate::docs::Mention;

#[derive(Clone, Serialize, JsonSchema)]
pub struct Endpoint {
    /// In upper case, or ANY.
    pub method: String,
    /// With parameters as {name}, and a part that could not be computed as {?name}.
    pub path: String,
    /// The application's folder or file, or the API's title, where the project has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
    /// What a request's URL has before `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_path: Option<String>,
    /// For a route in code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub framework: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handler: Option<Handler>,
    pub file: String,
    pub line: usize,
    /// An optional login counts as `none`. `unknown` where the code does not show it, or a document does not say.
    pub auth: Auth,
    /// Why `auth` is unknown, for a route in code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auth_reason: Option<String>,
    pub guards: Vec<Guard>,
    /// Every place that declares it.
    pub sources: Vec<Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deprecated: bool,
    /// A spec's main file, a Markdown file, or the source file of a route.
    #[serde(skip)]
    pub document: String,
    /// The paths that documents give it.
    #[serde(skip)]
    aliases: Vec<String>,
    /// A sample request, whose path may hold values in place of parameters.
    #[serde(skip)]
    pub is_example: bool,
    #[serde(skip)]
    pub route: Option<Arc<routes::Endpoint>>,
    /// The first operation that declares it.
    #[serde(skip)]
    pub operation: Option<Arc<Operation>>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Handler {
    pub name: String,
    pub file: String,
    pub line: usize,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Guard {
    #[serde(flatten)]
    pub declared: openapi::Guard,
    /// What a guard in code does with a request that has no credentials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Refuses,
    Admits,
    Unknown,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Source {
    pub kind: SourceKind,
    pub file: String,
    pub line: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    Code,
    Spec,
    Comment,
    Markdown,
}

impl Endpoint {
    fn new(kind: SourceKind, method: &str, path: &str, file: &str, line: usize, auth: Auth) -> Self {
        Self {
            method: method.into(),
            path: path.into(),
            app: None,
            base_path: None,
            framework: None,
            handler: None,
            file: file.into(),
            line,
            auth,
            auth_reason: None,
            guards: Vec::new(),
            sources: vec![Source { kind, file: file.into(), line }],
            summary: None,
            deprecated: false,
            document: file.into(),
            aliases: Vec::new(),
            is_example: false,
            route: None,
            operation: None,
        }
    }

    pub fn served(route: &routes::Endpoint, names_app: bool) -> Self {
        let guard = |guard: &routes::Guard| {
            let routes::Guard { name, file, line, roles, effect } = guard.clone();
            let effect = match effect {
                routes::Effect::Refuses => Effect::Refuses,
                routes::Effect::Admits => Effect::Admits,
                routes::Effect::Unsure(_) => Effect::Unknown,
            };
            Guard {
                declared: openapi::Guard { name, file, line, roles, scheme: None, alternative: 1 },
                effect: Some(effect),
            }
        };
        Self {
            app: names_app.then(|| route.app.name.clone()),
            base_path: route.base_path.clone(),
            framework: Some(route.framework.name()),
            handler: route.handler.clone().map(|it| Handler { name: it.name, file: it.file, line: it.line }),
            auth_reason: route.uncertainty().filter(|_| route.auth() == Auth::Unknown),
            guards: route.guards.iter().map(guard).collect(),
            route: Some(route.clone().into()),
            ..Self::new(SourceKind::Code, &route.method, &route.path, &route.file, route.line, route.auth())
        }
    }

    pub fn specified(operation: Operation, names_api: bool) -> Self {
        let kind = if operation.is_comment { SourceKind::Comment } else { SourceKind::Spec };
        let bare = Self::new(kind, &operation.method, &operation.path, &operation.file, operation.line, operation.auth);
        Self {
            app: names_api.then(|| operation.api.clone().unwrap_or_else(|| operation.spec.clone())),
            base_path: operation.base_path.clone(),
            guards: operation.guards.iter().map(|guard| Guard { declared: guard.clone(), effect: None }).collect(),
            summary: operation.summary.clone(),
            deprecated: operation.deprecated,
            document: operation.spec.clone(),
            operation: Some(operation.into()),
            ..bare
        }
    }

    pub fn mentioned(mention: Mention) -> Self {
        let Mention { method, path, file, line, auth, summary, is_example } = mention;
        Self { summary, is_example, ..Self::new(SourceKind::Markdown, &method, &path, &file, line, auth) }
    }

    /// Takes in another declaration of the same endpoint.
    pub fn absorb(&mut self, other: &Self) {
        self.sources.extend(other.sources.iter().cloned());
        self.aliases.extend(other.own_paths().filter(|_| other.operation.is_some()));
        self.summary = self.summary.take().or_else(|| other.summary.clone());
        self.deprecated |= other.deprecated && self.route.is_some();
        self.operation = self.operation.take().or_else(|| other.operation.clone());
    }

    /// The path as written, and as a request has it.
    pub fn own_paths(&self) -> impl Iterator<Item = String> {
        [self.path.clone()].into_iter().chain(self.base_path.as_ref().map(|base| format!("{base}{}", self.path)))
    }

    /// Those, and the ones that its specs give it.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.own_paths().chain(self.aliases.iter().cloned())
    }

    pub fn answers(&self, method: &str) -> bool {
        self.method == "ANY" || self.method.eq_ignore_ascii_case(method.trim())
    }

    /// Whether `wanted` is a part of the name of its application, or of its API's title or spec file.
    pub fn is_in_app(&self, wanted: &str) -> bool {
        let of_spec = self.operation.iter().flat_map(|operation| operation.api.iter().chain([&operation.spec]));
        let mut names = self
            .route
            .iter()
            .map(|route| &route.app.name)
            .chain(of_spec)
            .chain(self.route.is_none().then_some(&self.document));
        names.any(|name| name.to_lowercase().contains(&wanted.trim().to_lowercase()))
    }

    /// What only a route in code has, as lines with their indents.
    pub fn served_lines(&self) -> Vec<(&'static str, String)> {
        let Some(route) = &self.route else { return Vec::new() };
        let app = self.app.as_ref().map(|app| format!(", in {app}")).unwrap_or_default();
        let handler = self
            .handler
            .as_ref()
            .map_or("a library's, or not found".into(), |it| format!("{} {}:{}", it.name, it.file, it.line));
        let mut lines = vec![("", format!("Handler ({}{app}): {handler}", route.framework.name()))];
        lines.extend((!route.guards.is_empty()).then(|| ("", "Guards, in order:".into())));
        lines.extend(route.guards.iter().map(|routes::Guard { name, file, line, roles, effect }| {
            let effect = match effect {
                routes::Effect::Refuses => "refuses an anonymous request",
                routes::Effect::Admits => "lets an anonymous request in",
                routes::Effect::Unsure(reason) => reason,
            };
            let roles = if roles.is_empty() { String::new() } else { format!("; needs {}", roles.join(", ")) };
            (" ", format!("{name} {file}:{line} {effect}{roles}"))
        }));
        lines.extend(
            route
                .doubt
                .as_ref()
                .filter(|_| self.auth == Auth::Unknown)
                .map(|doubt| ("", format!("Login unknown: {doubt}"))),
        );
        let documents: Vec<_> = self.sources[1..].iter().map(|it| format!("{}:{}", it.file, it.line)).collect();
        lines.extend((!documents.is_empty()).then(|| ("", format!("Documented in {}", first_few(&documents, 4)))));
        lines
    }

    /// Such as "login: oauth(read) or apiKey".
    pub fn login_text(&self, with_schemes: bool) -> String {
        let guard = |Guard { declared: guard, .. }: &Guard| {
            let roles = if guard.roles.is_empty() { String::new() } else { format!("({})", guard.roles.join(" ")) };
            let scheme =
                guard.scheme.as_ref().filter(|_| with_schemes).map(|scheme| format!(" [{scheme}]")).unwrap_or_default();
            format!("{}{roles}{scheme}", guard.name)
        };
        let counts = |guard: &&Guard| {
            self.auth != Auth::Required
                || guard.effect.is_none_or(|effect| {
                    effect == Effect::Refuses || effect == Effect::Unknown && !guard.declared.roles.is_empty()
                })
        };
        let alternatives = self.guards.chunk_by(|a, b| a.declared.alternative == b.declared.alternative);
        let alternatives = alternatives.map(|together| together.iter().filter(counts).map(guard).collect::<Vec<_>>());
        let guards = match self.route {
            Some(_) => first_few(&alternatives.flatten().collect::<Vec<_>>(), 4),
            None => alternatives.map(|together| together.join(" and ")).collect::<Vec<_>>().join(" or "),
        };
        match self.auth {
            Auth::Required if guards.is_empty() => "login".into(),
            Auth::Required => format!("login: {guards}"),
            Auth::None if guards.is_empty() => "open".into(),
            Auth::None if self.route.is_some() => format!("open, let in by {guards}"),
            Auth::None => format!("open, optional login: {guards}"),
            Auth::Unknown => "login unknown".into(),
        }
    }
}
