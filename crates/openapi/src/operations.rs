//! The operations of one spec.

use std::collections::HashSet;

use throughline_core::wording;

use crate::node::Node;
use crate::security::{self, Auth, Guard};
use crate::{Reader, comments};

pub(crate) const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

/// What else a path item may hold.
const PATH_FIELDS: [&str; 5] = ["$ref", "summary", "description", "servers", "parameters"];

const LONGEST_URL: usize = 2000;
/// About the memory that the smallest operation takes.
const OPERATION_SIZE: usize = 1000;

#[derive(Clone)]
pub struct Operation {
    /// In upper case.
    pub method: String,
    pub path: String,
    pub base_path: Option<String>,
    pub id: Option<String>,
    /// The spec's title or, for comments that give none, their package's folder.
    pub api: Option<String>,
    /// The spec's main file. For comments, their package's manifest or, with none, its first script.
    pub spec: String,
    /// True where `file` is a script, and the operation is in one of its `@swagger` comments.
    pub is_comment: bool,
    /// The file that the operation is written in.
    pub file: String,
    pub line: usize,
    pub summary: Option<String>,
    pub deprecated: bool,
    pub auth: Auth,
    pub guards: Vec<Guard>,
    pub(crate) node: Node,
    /// The path item, and the one that it refers to.
    pub(crate) path_items: Vec<Node>,
    pub(crate) top: Node,
}

pub(crate) fn is_spec(top: &Node) -> bool {
    let has_paths = || {
        top.get("paths")
            .entries()
            .any(|(path, item)| path.starts_with('/') && METHODS.iter().any(|method| item.get(method).exists()))
    };
    version(top).is_some() || has_paths()
}

fn version(top: &Node) -> Option<String> {
    top.word("openapi").or_else(|| top.word("swagger"))
}

/// False for a file that is only the head of a spec, or only its paths.
pub(crate) fn is_whole(top: &Node) -> bool {
    version(top).is_some() && top.get("paths").entries().next().is_some()
}

pub(crate) fn read(top: &Node, reader: &mut Reader) -> Vec<Operation> {
    note_oddities(top, reader);
    let paths = reader.follow(top.get("paths"));
    of_paths(paths.iter().flat_map(Node::entries).map(|(path, item)| (path.to_owned(), item)).collect(), top, reader)
}

pub(crate) fn of_paths(paths: Vec<(String, Node)>, top: &Node, reader: &mut Reader) -> Vec<Operation> {
    let (mut operations, package) = (Vec::new(), top.file.package.as_ref());
    let package_folder = || package.map(|package| package.folder.clone()).filter(|folder| !folder.is_empty());
    let api = top.top_with("info").get("info").prose("title", 80).or_else(package_folder);
    let (with_servers, with_base_path) = (top.top_with("servers"), top.top_with("basePath"));
    let with_security = top.top_with("security");
    for (path, item) in paths.into_iter().filter(|(path, _)| !path.starts_with("x-")) {
        if !path.starts_with('/') {
            reader.note(&item.file.shown, "invalid", &format!("the path `{path}` does not start with /"));
        }
        // A path item may have operations of its own beside its `$ref`.
        let referred = item.word("$ref").and_then(|_| reader.follow(item.clone()));
        let path_items: Vec<_> = [item].into_iter().chain(referred).collect();
        if !reader.has_room(&top.file.shown, path_items.iter().skip(1).map(Node::size).sum()) {
            break;
        }
        let mut seen = HashSet::new();
        for (method, node) in path_items.iter().flat_map(|item| methods(&path, item, reader)).collect::<Vec<_>>() {
            if !seen.insert(method.clone()) {
                continue;
            }
            let resolved = reader.follow(node.clone());
            let (auth, guards) =
                resolved.as_ref().map_or((Auth::Unknown, Vec::new()), |node| security::of(node, top, reader));
            let node = resolved.unwrap_or(node);
            let scopes = [&node].into_iter().chain(&path_items).chain([&with_servers]);
            let server = scopes.map(|scope| scope.get("servers").get("0")).find(Node::exists);
            let taken = path_items.iter().map(|item| item.get("parameters")).chain(server.clone());
            let taken = taken.chain([with_base_path.get("basePath"), with_security.get("security")]);
            let size = taken.map(|node| node.size()).chain(guards.iter().map(Guard::size)).sum::<usize>();
            if !reader.has_room(&top.file.shown, size + node.size() + path.len() + OPERATION_SIZE) {
                break;
            }
            operations.push(Operation {
                method,
                path: template(&path, package.is_some()),
                base_path: base_path(server, &with_base_path),
                api: api.clone(),
                spec: package.map_or(&top.file.shown, |package| &package.main_file).clone(),
                is_comment: comments::may_hold_comments(&node.file.path) && package.is_some(),
                file: node.file.shown.clone(),
                line: node.line(),
                summary: node.prose("summary", 120).or_else(|| node.prose("description", 80)),
                deprecated: node.flag("deprecated"),
                id: node.word("operationId"),
                path_items: path_items.clone(),
                top: top.clone(),
                auth,
                guards,
                node,
            });
        }
    }
    operations
}

/// A path with its leading slash. Beside a router's code, people also write its `:id` for `{id}`.
fn template(path: &str, is_beside_code: bool) -> String {
    let segment = |text: &str| match text.strip_prefix(':').filter(|_| is_beside_code) {
        Some(name) => format!("/{{{}}}", name.trim_end_matches('?')),
        None => format!("/{text}"),
    };
    path.strip_prefix('/').unwrap_or(path).split('/').map(segment).collect()
}

fn methods(path: &str, item: &Node, reader: &mut Reader) -> Vec<(String, Node)> {
    if item.exists() && !item.value().is_object() {
        reader.note(&item.file.shown, "invalid", &format!("`{path}` is not an object, so it gives no endpoint"));
    }
    let mut methods = Vec::new();
    for (key, node) in item.entries() {
        match key {
            "additionalOperations" => {
                methods.extend(node.entries().map(|(method, node)| (method.to_uppercase(), node)))
            }
            "x-amazon-apigateway-any-method" => methods.push(("ANY".into(), node)),
            _ if METHODS.contains(&key.to_lowercase().as_str()) => methods.push((key.to_uppercase(), node)),
            _ if PATH_FIELDS.contains(&key) || key.starts_with("x-") => {}
            _ => reader.note(
                &item.file.shown,
                "invalid",
                &format!("`{key}` under `{path}` is no HTTP method, and was passed over"),
            ),
        }
    }
    methods
}

fn note_oddities(top: &Node, reader: &mut Reader) {
    let file = &top.file.shown;
    match version(top) {
        None => reader.note(file, "invalid", "it names no `openapi` or `swagger` version"),
        Some(version)
            if ["2.0", "3.0", "3.1", "3.2"].iter().any(|known| version.starts_with(known))
                || ["2", "3"].contains(&version.as_str()) => {}
        Some(version) => reader.note(file, "version", &format!("version {version} is not known, and was read as 3.2")),
    }
    if top.get("paths").exists() && !top.get("paths").value().is_object() {
        reader.note(file, "invalid", "`paths` is not an object, so it gives no endpoint");
    }
    let webhooks = top.get("webhooks").entries().count();
    if webhooks > 0 {
        reader.note(
            file,
            "webhooks",
            &format!("{} left out: the API sends those, and does not serve them", wording::count(webhooks, "webhook")),
        );
    }
    reader.note_foreign_references(&top.file);
}

/// The path of a server's URL or, with no server, Swagger's `basePath`.
fn base_path(server: Option<Node>, top: &Node) -> Option<String> {
    let from_server = |server: Node| {
        let defaults = server.get("variables");
        let filled = |url: String, (name, variable): (&str, Node)| match variable.word("default") {
            // A default may name another variable, and so double the URL.
            Some(default) if url.len().max(default.len()) <= LONGEST_URL => {
                url.replace(&format!("{{{name}}}"), &default)
            }
            _ => url,
        };
        let url = defaults.entries().fold(server.word("url")?, filled);
        let url = url.split(['?', '#']).next()?;
        // A host may be written with no scheme, or be a variable.
        let names_host = |first: &str| first.len() > 2 && first.contains(['.', ':', '{']) || first == "localhost";
        Some(match url.split_once("//") {
            Some((_, from_host)) => from_host.split_once('/')?.1.to_owned(),
            None if url.split('/').next().is_some_and(names_host) => url.split_once('/')?.1.to_owned(),
            None => url.trim_start_matches('.').to_owned(),
        })
    };
    let path = match server {
        Some(server) => from_server(server)?,
        None => top.word("basePath")?,
    };
    Some(format!("/{}", path.trim_matches('/'))).filter(|path| path != "/" && path.len() <= LONGEST_URL)
}
