//! Path aliases, from tsconfig.json, package.json and bundlers' config scripts, which are read and never run.

use serde_json::Value;
use throughline_core::files::{file_name, folder_of};
use throughline_syntax::{DefId, DefKind, ExprId, ExprKind, Unit};

use super::follow;
use crate::model::File;

/// How many files one tsconfig.json may inherit from. It also ends a cycle.
const EXTENDS_LIMIT: usize = 12;
/// How many expressions may make up one path. It also ends variables that double, or lead back to themselves.
const PATH_PARTS_LIMIT: usize = 200;

pub(super) struct Alias {
    /// With at most one `*`.
    pattern: String,
    /// A root-relative path, in which `*` stands for what the pattern's matched.
    path: String,
}

impl Alias {
    fn new(pattern: &str, folder: &str, relative: &str) -> Option<Self> {
        Some(Self { pattern: pattern.into(), path: follow(folder, relative)? })
    }

    /// A bundler's alias stands for a name and for all that is below it.
    fn of_prefix(name: &str, folder: &str, relative: &str) -> impl Iterator<Item = Self> + use<> {
        let name = name.trim_end_matches(['$', '/']);
        [Self::new(name, folder, relative), Self::new(&format!("{name}/*"), folder, &format!("{relative}/*"))]
            .into_iter()
            .flatten()
    }

    /// How much of `specifier` the pattern spells out, and the path.
    pub fn apply(&self, specifier: &str) -> Option<(usize, String)> {
        let Some((start, end)) = self.pattern.split_once('*') else {
            return (specifier == self.pattern).then(|| (usize::MAX, self.path.clone()));
        };
        let middle = specifier.strip_prefix(start)?.strip_suffix(end)?;
        Some((start.len(), follow("", &self.path.replacen('*', middle, 1))?))
    }
}

/// The strings of a value, under whatever conditions.
pub(super) fn strings(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(entries) => entries.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn pairs(map: &Value) -> impl Iterator<Item = (&str, String)> {
    map.as_object()
        .into_iter()
        .flatten()
        .flat_map(|(key, value)| strings(value).into_iter().map(move |path| (key.as_str(), path)))
}

pub(super) fn of_exports(exports: &Value) -> Vec<Alias> {
    pairs(exports).filter_map(|(key, path)| Alias::new(key.strip_prefix("./")?, "", &path)).collect()
}

pub(super) fn of_manifest(folder: &str, manifest: &Value) -> Vec<Alias> {
    let imports = pairs(&manifest["imports"]).filter_map(|(key, path)| Alias::new(key, folder, &path));
    imports
        .chain(pairs(&manifest["_moduleAliases"]).flat_map(|(key, path)| Alias::of_prefix(key, folder, &path)))
        .collect()
}

pub(super) fn of_tsconfig(path: &str, documents: &[(&str, Value)]) -> Vec<Alias> {
    let find =
        |wanted: &str| documents.iter().find(|(path, _)| *path == wanted || path.strip_suffix(".json") == Some(wanted));
    let (mut chain, mut pending) = (Vec::new(), Vec::from_iter(find(path)));
    while let Some((path, document)) = pending.pop().filter(|_| chain.len() < EXTENDS_LIMIT) {
        chain.push((folder_of(path), &document["compilerOptions"]));
        pending.extend(strings(&document["extends"]).iter().filter_map(|base| find(&follow(folder_of(path), base)?)));
    }
    let base = chain.iter().find_map(|(folder, options)| follow(folder, options["baseUrl"].as_str()?));
    let mut aliases = Vec::new();
    if let Some((folder, options)) = chain.iter().find(|(_, options)| options["paths"].is_object()) {
        aliases.extend(
            pairs(&options["paths"])
                .filter_map(|(key, path)| Alias::new(key, base.as_deref().unwrap_or(folder), &path)),
        );
    }
    aliases.extend(base.and_then(|base| Alias::new("*", &base, "*")));
    aliases
}

pub(super) fn is_bundler_config(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("webpack")
        || name.starts_with(".babelrc")
        || name.starts_with(".umirc")
        || name.contains(".config.")
}

/// `alias: { name: path }`, `alias: [{ find, replacement }]` and `alias.set(name, path)`.
pub(super) fn of_bundler(file: &File, package: &str) -> Vec<Alias> {
    let unit = &file.unit;
    let mut written: Vec<(String, ExprId)> = Vec::new();
    let value_of = |object: DefId, key: &str| unit[unit.members_named(object, key.into()).next()?].value;
    let tables =
        unit.definitions().filter(|(_, it)| it.name == "alias" && it.kind.is_variable()).filter_map(|(_, it)| it.value);
    for expr in tables.flat_map(|table| unit.descendants(table)) {
        let ExprKind::Map { object: Some(object), .. } = unit[expr].kind else { continue };
        match (value_of(object, "find"), value_of(object, "replacement")) {
            (Some(find), Some(path)) => written.extend(unit.string(find).map(|name| (name.into(), path))),
            _ => written.extend(
                unit.members(object).into_iter().filter_map(|(name, def)| Some((name.to_string(), unit[def].value?))),
            ),
        }
    }
    for (call, expr) in unit.exprs() {
        let names = |wanted: &str, expr: ExprId| unit[expr].name().is_some_and(|name| name == wanted);
        match (expr.kind, unit.arguments(call)) {
            (ExprKind::Call { callee, .. }, [name, path])
                if names("set", callee) && unit.descendants(callee).any(|it| names("alias", it)) =>
            {
                written.extend(unit.string(*name).map(|name| (name.into(), *path)));
            }
            (ExprKind::Assign { target, value }, _) => {
                if let ExprKind::Field { object, name } = unit[target].kind
                    && names("alias", object)
                {
                    written.push((name.to_string(), value));
                }
            }
            _ => {}
        }
    }
    // A helper such as `resolve('src')` starts from the config's folder or from the package's.
    let folders = [folder_of(&file.path), package];
    let aliases = written.iter().flat_map(|(name, path)| {
        let path = path_in(unit, *path).join("/");
        folders.into_iter().flat_map(move |folder| Alias::of_prefix(name, folder, &path))
    });
    aliases.collect()
}

/// The string literals that go into a path, through the variables of the file.
fn path_in(unit: &Unit, expr: ExprId) -> Vec<&str> {
    let (mut pieces, mut open) = (Vec::new(), vec![unit.descendants(expr)]);
    for _ in 0..PATH_PARTS_LIMIT {
        let Some(innermost) = open.last_mut() else { break };
        match innermost.next().map(|part| unit[part].kind) {
            None => _ = open.pop(),
            Some(ExprKind::Str(text)) => pieces.push(&unit[text]),
            Some(ExprKind::Name { binding: Some(def), .. })
                if matches!(unit[def].kind, DefKind::Constant | DefKind::Variable) =>
            {
                open.extend(unit[def].value.map(|value| unit.descendants(value)));
            }
            Some(_) => {}
        }
    }
    pieces
}
