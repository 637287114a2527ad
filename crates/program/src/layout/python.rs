//! Python's modules. The search path is set at run time, so it is inferred from where packages are.

use foldhash::{HashMap, HashSet};
use throughline_core::files::{file_name, folder_of, join};
use throughline_core::text::listed;

use super::{Target, best, closeness, folders_around, follow};
use crate::model::{File, FileId, Program};

/// The standard modules that a project is likely to have a namesake of, or to call methods through.
const STANDARD: &str = "abc argparse array ast asyncio base64 builtins calendar collections concurrent contextlib copy csv \
    dataclasses datetime decimal email enum functools glob gzip hashlib hmac html http importlib inspect io itertools json \
    logging math multiprocessing operator os pathlib pickle platform queue random re secrets select shutil signal socket \
    sqlite3 ssl statistics string struct subprocess sys tempfile threading time token traceback types typing unittest \
    urllib uuid warnings xml zipfile";

pub(crate) fn is_standard_module(dotted: &str) -> bool {
    listed(dotted.split('.').next().unwrap_or_default(), STANDARD)
}

pub(crate) struct Roots {
    folders: HashSet<String>,
    /// For each top-level package, the folders that hold one of that name.
    holders: HashMap<String, Vec<String>>,
}

impl Roots {
    pub fn new(files: &[(FileId, &File)]) -> Self {
        let folders = files.iter().flat_map(|(_, file)| folders_around(&file.path)).collect::<HashSet<_>>();
        let packages: Vec<_> = files.iter().filter_map(|(_, file)| file.path.strip_suffix("/__init__.py")).collect();
        let known: HashSet<_> = packages.iter().copied().collect();
        let mut holders: HashMap<_, Vec<_>> = HashMap::default();
        for package in packages.into_iter().filter(|package| !known.contains(folder_of(package))) {
            holders.entry(file_name(package).into()).or_default().push(folder_of(package).into());
        }
        Self { folders: folders.into_iter().map(String::from).collect(), holders }
    }

    /// The module or package at `path`, which has no extension.
    pub fn at(&self, program: &Program, path: &str) -> Option<Target> {
        let file = program.file_at(&join(path, "__init__.py")).or_else(|| program.file_at(&format!("{path}.py")));
        file.map(Target::File).or_else(|| self.folders.contains(path).then(|| Target::Folder(path.into())))
    }

    pub fn resolve(&self, program: &Program, from: &str, dotted: &str) -> Target {
        let name = dotted.trim_start_matches('.');
        let relative = name.replace('.', "/");
        if name.len() < dotted.len() {
            let path = follow(folder_of(from), &format!("{}{relative}", "../".repeat(dotted.len() - name.len() - 1)));
            return path.and_then(|path| self.at(program, &path)).unwrap_or(Target::Missing);
        }
        if is_standard_module(name) {
            return Target::Outside;
        }
        let first = name.split('.').next().unwrap_or_default();
        let is_package = |folder: &&str| program.file_at(&join(folder, "__init__.py")).is_some();
        let (packages, plain): (Vec<_>, Vec<_>) = folders_around(from).partition(is_package);
        let mut roots: Vec<_> = plain.iter().flat_map(|folder| [folder.to_string(), join(folder, "src")]).collect();
        if let [only] = best(self.holders.get(first).into_iter().flatten(), |holder| closeness(from, holder))[..] {
            roots.push(only.clone());
        }
        // An application is often started from inside its outermost package.
        roots.extend(packages.last().map(|folder| folder.to_string()));
        let mut found = roots.iter().filter_map(|root| self.at(program, &join(root, &relative)));
        // `import redis` in redis.py means the library.
        let found = found.find(|target| !matches!(target, Target::File(file) if program[*file].path == from && !from.ends_with("__init__.py")));
        found.unwrap_or(if self.holders.contains_key(first) { Target::Missing } else { Target::Outside })
    }
}
