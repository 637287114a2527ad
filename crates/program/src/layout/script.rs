//! From an import's specifier to a file, as Node, TypeScript and bundlers go about it.

use foldhash::HashMap;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, parse_to_serde_value};
use serde_json::Value;
use throughline_core::Note;
use throughline_core::files::{file_name, folder_of, join};

use super::aliases::{self, Alias};
use super::{Target, closeness, folders_around, follow};
use crate::model::{File, FileId, Program};

const ENDINGS: [&str; 10] = [".ts", ".tsx", ".js", ".jsx", ".vue", ".mjs", ".cjs", ".mts", ".cts", ".d.ts"];
/// Where a package's entry is built to, in place of `src`.
const OUTPUT_FOLDERS: [&str; 5] = ["dist/", "lib/", "build/", "out/", "esm/"];

/// The parser recurses for each level, and a stack overflow cannot be caught.
const JSON_DEPTH_LIMIT: usize = 128;

pub(crate) struct Packages {
    /// Each package.json, by folder.
    manifests: HashMap<String, Value>,
    by_name: HashMap<String, Vec<String>>,
    /// By the folder that they hold for.
    aliases: HashMap<String, Vec<Alias>>,
}

impl Packages {
    pub fn new(files: &[(FileId, &File)], configs: &[(&str, &str)], notes: &mut Vec<Note>) -> Self {
        let mut broken = Vec::new();
        let documents: Vec<_> = configs
            .iter()
            .filter(|(path, _)| path.ends_with(".json"))
            .filter_map(|(path, text)| {
                let parsed = (!nests_too_deep(text)).then(|| parse_to_serde_value(text, &Default::default()).ok());
                let parsed = parsed.flatten();
                broken.extend(parsed.is_none().then_some(*path));
                Some((*path, parsed??))
            })
            .collect();
        let what = format!("not valid JSON, or nested over {JSON_DEPTH_LIMIT} deep, so its path aliases are unknown");
        notes.extend(Note::naming("bad_config", &what, &broken));

        let mut packages =
            Self { manifests: HashMap::default(), by_name: HashMap::default(), aliases: HashMap::default() };
        for (path, document) in &documents {
            let folder = folder_of(path).to_owned();
            let aliases = packages.aliases.entry(folder.clone()).or_default();
            if file_name(path) == "package.json" {
                aliases.extend(aliases::of_manifest(&folder, document));
                if let Some(name) = document["name"].as_str() {
                    packages.by_name.entry(name.into()).or_default().push(folder.clone());
                }
                packages.manifests.insert(folder, document.clone());
            } else {
                aliases.extend(aliases::of_tsconfig(path, &documents));
            }
        }
        for (_, file) in files.iter().filter(|(_, file)| aliases::is_bundler_config(&file.path)) {
            let package = packages.package_of(&file.path).unwrap_or(folder_of(&file.path));
            packages.aliases.entry(package.into()).or_default().extend(aliases::of_bundler(file, package));
        }
        packages
    }

    /// The folder of the nearest package.json.
    pub fn package_of<'p>(&self, path: &'p str) -> Option<&'p str> {
        folders_around(path).find(|folder| self.manifests.contains_key(*folder))
    }

    /// Whether the package around `path` lists `name` among its dependencies.
    pub fn depends_on(&self, path: &str, name: &str) -> bool {
        let manifest = self.package_of(path).map(|folder| &self.manifests[folder]);
        manifest.is_some_and(|it| ["dependencies", "devDependencies"].iter().any(|list| it[list].get(name).is_some()))
    }

    /// Whether the package around `path` depends on the one around `other`.
    pub fn uses_package_of(&self, path: &str, other: &str) -> bool {
        let name = self.package_of(other).and_then(|folder| self.manifests[folder]["name"].as_str());
        name.is_some_and(|name| self.depends_on(path, name))
    }

    /// The paths that `specifier` may stand for, best first. They need not exist.
    pub fn paths(&self, from: &str, specifier: &str) -> Vec<String> {
        if specifier.starts_with('.') {
            return follow(folder_of(from), specifier).into_iter().collect();
        }
        let mut paths = Vec::new();
        for aliases in folders_around(from).filter_map(|folder| self.aliases.get(folder)) {
            let mut matching: Vec<_> = aliases.iter().filter_map(|alias| alias.apply(specifier)).collect();
            matching.sort_by_key(|(exactness, _)| std::cmp::Reverse(*exactness));
            paths.extend(matching.into_iter().map(|(_, path)| path));
        }
        // Vue CLI, Nuxt and uni-app set these up with no word in the project.
        if let Some(rest) = ["@/", "~/", "~~/", "@@/", "/"].iter().find_map(|start| specifier.strip_prefix(start)) {
            let roots: Vec<_> =
                self.package_of(from).map_or_else(|| folders_around(from).collect(), |package| vec![package]);
            paths.extend(
                roots
                    .into_iter()
                    .flat_map(|root| ["src", "", "app"].map(|top| follow(root, &join(top, rest))))
                    .flatten(),
            );
        }
        paths
    }

    pub fn resolve(&self, program: &Program, from: &str, specifier: &str) -> Target {
        // Loaders and queries, as in `raw-loader!./a.js?inline`, do not change which file it is.
        let specifier = specifier.rsplit('!').next().and_then(|rest| rest.split('?').next()).unwrap_or_default();
        let aliased = self.paths(from, specifier).iter().find_map(|path| self.entry(program, path));
        if let Some(file) = aliased {
            return Target::File(file);
        }
        let name_length = specifier
            .match_indices('/')
            .nth(usize::from(specifier.starts_with('@')))
            .map_or(specifier.len(), |(at, _)| at);
        let (name, rest) = (&specifier[..name_length], specifier[name_length..].trim_start_matches('/'));
        match self.by_name.get(name).and_then(|folders| folders.iter().max_by_key(|folder| closeness(from, folder))) {
            Some(folder) => self.in_package(program, folder, rest).map_or(Target::Missing, Target::File),
            None if specifier.starts_with(['.', '~', '#', '/']) || specifier.starts_with("@/") => Target::Missing,
            None => Target::Outside,
        }
    }

    fn entry(&self, program: &Program, path: &str) -> Option<FileId> {
        file_for(program, path)
            .or_else(|| self.manifests.contains_key(path).then(|| self.in_package(program, path, ""))?)
    }

    /// A file of a package of the workspace. Its source is taken for an entry that names build output.
    fn in_package(&self, program: &Program, folder: &str, rest: &str) -> Option<FileId> {
        let manifest = &self.manifests[folder];
        let exports = &manifest["exports"];
        let mut entries = Vec::new();
        if rest.is_empty() {
            let root = exports.get(".").unwrap_or(exports);
            [root, &manifest["module"], &manifest["main"], &manifest["types"]]
                .into_iter()
                .for_each(|it| entries.extend(aliases::strings(it)));
        } else {
            let exported = aliases::of_exports(exports).into_iter().filter_map(|alias| alias.apply(rest));
            entries.extend(exported.map(|(_, path)| path));
        }
        entries.extend([rest.into(), join("src", rest)]);
        entries.iter().find_map(|entry| {
            let entry = entry.trim_start_matches("./");
            let source =
                OUTPUT_FOLDERS.iter().find_map(|output| entry.strip_prefix(output)).map(|rest| join("src", rest));
            source.into_iter().chain([entry.into()]).find_map(|entry| file_for(program, &follow(folder, &entry)?))
        })
    }
}

fn nests_too_deep(json: &str) -> bool {
    let (mut scanner, mut depth) = (Scanner::new(json), 0_usize);
    std::iter::from_fn(|| scanner.scan().ok()?).any(|token| {
        depth = match token {
            Token::OpenBrace | Token::OpenBracket => depth + 1,
            Token::CloseBrace | Token::CloseBracket => depth.saturating_sub(1),
            _ => depth,
        };
        depth > JSON_DEPTH_LIMIT
    })
}

fn file_for(program: &Program, path: &str) -> Option<FileId> {
    let completed = |stem: &str| ENDINGS.iter().find_map(|ending| program.file_at(&format!("{stem}{ending}")));
    // TypeScript imports `a.ts` as `a.js`.
    let compiled =
        || [".js", ".jsx", ".mjs", ".cjs", ".d.ts"].iter().find_map(|ending| completed(path.strip_suffix(ending)?));
    program.file_at(path).or_else(|| completed(path)).or_else(compiled).or_else(|| completed(&join(path, "index")))
}
