//! Which files are the project's own code. A folder's name alone is weak evidence, since `build`
//! and `vendor` are also names of packages, so most rules ask what the folder stands beside.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashSet;
use throughline_core::Cancel;
use throughline_core::files::{Listed, PathTest, Snapshot, file_name, folder_of, join};
use throughline_core::text::among;
use throughline_syntax::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Omission {
    Vendored,
    Built,
    TooLarge,
    TooCostly,
    Binary,
    Unreadable,
}

const PACKAGE_FOLDERS: &str = "node_modules bower_components jspm_packages site-packages .yarn";
const TOOL_FOLDERS: &str = ".next .nuxt .output .svelte-kit .angular .gradle .tox";
const MANIFESTS: &str = "package.json pom.xml build.gradle build.gradle.kts go.mod Cargo.toml composer.json Gemfile \
                         pyproject.toml setup.cfg";
/// What a web server hands out as it is.
const SERVED_FOLDERS: &str = "static public webapp wwwroot";
const SERVED_LIBRARIES: &str = "lib libs vendor vendors plugins third-party third_party webjars";

/// A folder, and the manifests beside which it is what it seems. The root counts as any manifest's folder for `*`.
const FOLDERS: &[(&str, &str, Omission)] = &[
    ("target", "pom.xml Cargo.toml", Omission::Built),
    ("build", "build.gradle build.gradle.kts pyproject.toml setup.cfg", Omission::Built),
    ("dist", "* package.json pyproject.toml setup.cfg", Omission::Built),
    ("out", "package.json pom.xml build.gradle", Omission::Built),
    ("coverage", "package.json", Omission::Built),
    ("vendor", "* go.mod composer.json Gemfile Cargo.toml package.json", Omission::Vendored),
    ("third_party", "* go.mod Cargo.toml package.json pyproject.toml", Omission::Vendored),
];

/// No hand-written file averages such lines.
const MINIFIED_LINE: usize = 500;

pub(crate) fn is_config(path: &str) -> bool {
    let name = file_name(path);
    let is_named = |starts: &[&str], ends: &[&str]| {
        starts.iter().any(|start| name.starts_with(start)) && ends.iter().any(|end| name.ends_with(end))
    };
    among(name, MANIFESTS)
        || is_named(&["tsconfig", "jsconfig"], &[".json"])
        || is_named(&["application", "bootstrap"], &[".yml", ".yaml", ".properties"])
}

pub(crate) fn is_wanted(path: &str) -> bool {
    Language::of(path).is_some() || is_config(path)
}

pub(crate) fn is_closed(folder: &str) -> bool {
    among(file_name(folder), PACKAGE_FOLDERS) || among(file_name(folder), TOOL_FOLDERS)
}

/// The `wanted` files outside vendored and built folders, in the order of their paths.
pub fn own_files(snapshot: &dyn Snapshot, wanted: PathTest, cancel: &Cancel) -> Result<Vec<Listed>> {
    let mut listed =
        snapshot.list(&|path| wanted(path) || among(file_name(path), MANIFESTS), &is_closed, cancel)?.items;
    listed.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(sift(listed).0.into_iter().filter(|file| wanted(&file.path)).collect())
}

/// The files to read, and the folders that are left out. `listed` is sorted.
pub(crate) fn sift(mut listed: Vec<Listed>) -> (Vec<Listed>, BTreeMap<Omission, Vec<String>>) {
    let manifests: HashSet<_> =
        listed.iter().filter(|file| among(file_name(&file.path), MANIFESTS)).map(|file| file.path.clone()).collect();
    let mut omitted: BTreeMap<_, Vec<String>> = BTreeMap::new();
    listed.retain(|file| {
        let Some((folder, reason)) = omitted_folder(file, &manifests) else { return true };
        let folders = omitted.entry(reason).or_default();
        if folders.last().is_none_or(|last| last.trim_end_matches('/') != folder) {
            folders.push(format!("{folder}/"));
        }
        false
    });
    (listed, omitted)
}

fn omitted_folder<'f>(file: &'f Listed, manifests: &HashSet<String>) -> Option<(&'f str, Omission)> {
    let mut is_served = false;
    let found = file.path.match_indices('/').map(|(end, _)| &file.path[..end]).find_map(|folder| {
        let (name, around) = (file_name(folder), folder_of(folder));
        if is_served && file.path.ends_with(".js") && among(name, SERVED_LIBRARIES) {
            return Some((folder, Omission::Vendored));
        }
        is_served |= among(name, SERVED_FOLDERS);
        let (_, beside, reason) = FOLDERS.iter().find(|(known, ..)| *known == name)?;
        let is_there =
            |manifest| if manifest == "*" { around.is_empty() } else { manifests.contains(&join(around, manifest)) };
        beside.split(' ').any(is_there).then_some((folder, *reason))
    });
    let reason = if among(file_name(&file.path), PACKAGE_FOLDERS) { Omission::Vendored } else { Omission::Built };
    found.or(file.is_folder.then_some((&file.path, reason)))
}

/// Whether a script is the output of a compiler, bundler or minifier.
pub(crate) fn is_bundled(path: &str, text: &str) -> bool {
    // Long lines of data alone have few statements.
    let is_minified = || {
        text.len() > 4 * MINIFIED_LINE
            && text.len() / text.lines().count().max(1) > MINIFIED_LINE
            && text.matches([';', '{']).count() > text.len() / 200
    };
    let has_source_map =
        || text.trim_end().lines().next_back().is_some_and(|last| last.starts_with("//# sourceMappingURL="));
    let is_plain_script = [".js", ".mjs", ".cjs"].iter().any(|extension| path.ends_with(extension));
    is_plain_script && (path.ends_with(".min.js") || text.starts_with("/******/") || has_source_map() || is_minified())
}
