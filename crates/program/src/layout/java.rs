//! Java's classes by package, and which of several of one name a file sees.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use regex::Regex;
use throughline_core::files::{file_name, folder_of};
use throughline_syntax::{DefId, Name};

use super::{best, closeness, folders_around};
use crate::model::{File, FileId, Program, Sym};

pub(crate) struct Classes {
    by_name: HashMap<(Name, Name), Vec<Sym>>,
    /// Each package, and those around it.
    packages: HashSet<Name>,
    /// Maven and Gradle modules, by folder.
    modules: HashMap<String, Module>,
}

struct Module {
    name: String,
    needs: Vec<String>,
}

impl Classes {
    pub fn new(files: &[(FileId, &File)], configs: &[(&str, &str)]) -> Self {
        let (mut by_name, mut packages) = (HashMap::<_, Vec<_>>::default(), HashSet::default());
        for (id, file) in files {
            let package = file.unit.package.unwrap_or_default();
            packages.extend(package.match_indices('.').map(|(end, _)| Name::from(&package[..end])).chain([package]));
            for (name, def) in file.unit.members(DefId::MODULE) {
                if file.unit[def].kind.is_class() {
                    by_name.entry((package, name)).or_default().push(id.sym(def));
                }
            }
        }
        let modules =
            configs.iter().filter_map(|(path, text)| Some((folder_of(path).into(), Module::read(path, text)?)));
        Self { by_name, packages, modules: modules.collect() }
    }

    pub fn is_package(&self, dotted: Name) -> bool {
        self.packages.contains(&dotted)
    }

    pub fn is_package_root(&self, name: Name) -> bool {
        self.is_package(name)
            || matches!(name.as_str(), "java" | "javax" | "jakarta" | "org" | "com" | "io" | "net" | "cn")
    }

    /// The folder of the module that holds `path`.
    pub fn module_of<'p>(&self, path: &'p str) -> &'p str {
        let by_convention = || path.find("src/").map_or("", |at| path[..at].trim_end_matches('/'));
        folders_around(path).find(|folder| self.modules.contains_key(*folder)).unwrap_or_else(by_convention)
    }

    /// More than one where nothing says which is meant.
    pub fn find(&self, program: &Program, from: FileId, package: Name, name: Name) -> Vec<Sym> {
        let all = self.by_name.get(&(package, name)).cloned().unwrap_or_default();
        if all.len() < 2 {
            return all;
        }
        let here = program[from].path.as_str();
        let needed = self.needed_by(self.module_of(here));
        best(all, |class| {
            let there = program[class.file].path.as_str();
            let distance = needed.iter().position(|module| *module == self.module_of(there));
            let is_visible = here.contains("src/test/") || !there.contains("src/test/");
            (class.file == from, is_visible, distance.map(std::cmp::Reverse), closeness(here, there))
        })
    }

    /// The module in `folder`, then those that it depends on, nearest first.
    pub fn needed_by<'m>(&'m self, folder: &'m str) -> Vec<&'m str> {
        let mut reached = vec![folder];
        let mut next = 0;
        while let Some(&from) = reached.get(next) {
            next += 1;
            for need in self.modules.get(from).into_iter().flat_map(|module| &module.needs) {
                let named =
                    self.modules.iter().filter(|(_, module)| module.name == *need).map(|(folder, _)| folder.as_str());
                let nearest = named.max_by_key(|other| (closeness(from, other), *other));
                reached.extend(nearest.filter(|other| !reached.contains(other)));
            }
        }
        reached
    }
}

impl Module {
    fn read(path: &str, text: &str) -> Option<Self> {
        static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?s)<!--.*?-->|<parent>.*?</parent>|<dependencyManagement>.*?</dependencyManagement>|<exclusions>.*?</exclusions>").expect("a fixed pattern")
        });
        static ARTIFACT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"<artifactId>\s*([^<\s]+)\s*</").expect("a fixed pattern"));
        static PROJECT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"project\([^)]*?([\w. -]+)["']\s*[,)]"#).expect("a fixed pattern"));
        let names = |named: &Regex, text: &str| Vec::from_iter(named.captures_iter(text).map(|it| it[1].to_owned()));
        match file_name(path) {
            "pom.xml" => {
                let mut names = names(&ARTIFACT, &ASIDE.replace_all(text, "")).into_iter();
                Some(Self { name: names.next().unwrap_or_default(), needs: names.collect() })
            }
            "build.gradle" | "build.gradle.kts" => {
                Some(Self { name: file_name(folder_of(path)).into(), needs: names(&PROJECT, text) })
            }
            _ => None,
        }
    }
}
