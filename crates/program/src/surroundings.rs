//! What the crates above ask about the code around a file: imports, modules, properties and classes.

use throughline_syntax::Family;

use crate::layout::Target;
use crate::model::{FileId, Program, Site, Sym};
use crate::properties::Property;
use crate::resolve::{Found, Resolver, Value};

impl Program {
    /// What an import of `written` in a JavaScript, Python or Go file names.
    pub fn import(&self, from: FileId, written: &str) -> Target {
        let path = &self[from].path;
        match self.family(from) {
            Family::Script if written.is_empty() => Target::File(from),
            Family::Script => self.layout.script.resolve(self, path, written),
            Family::Python => self.layout.python.resolve(self, path, written),
            Family::Go => self.layout.go.resolve(path, written),
            Family::Java | Family::Outline => Target::Missing,
        }
    }

    /// The Python module or package at `path`, which has no extension.
    pub fn python_module(&self, path: &str) -> Option<Target> {
        self.layout.python.at(self, path)
    }

    pub fn go_package(&self, folder: &str) -> &[FileId] {
        self.layout.go.files_in(folder)
    }

    /// The folder of the package.json nearest to `file`.
    pub fn script_package(&self, file: FileId) -> Option<&str> {
        self.layout.script.package_of(&self[file].path)
    }

    /// The folder of the Maven or Gradle module that holds `path`.
    pub fn java_module<'a>(&self, path: &'a str) -> &'a str {
        self.layout.java.module_of(path)
    }

    /// `module`, then the project's modules that it depends on, nearest first.
    pub fn java_modules_needed_by<'a>(&'a self, module: &'a str) -> Vec<&'a str> {
        self.layout.java.needed_by(module)
    }

    /// What the first of `modules` that sets `key` gives it: one value, or each item of a list.
    pub fn properties(&self, modules: &[&str], key: &str) -> Vec<Property<'_>> {
        self.properties.all(modules, key)
    }

    /// Whether a profile that is not active sets `key` for `modules`, or a file that could not be read may.
    pub fn may_have_property(&self, modules: &[&str], key: &str) -> bool {
        self.properties.may_have(modules, key)
    }
}

impl Resolver<'_> {
    /// The project's definition that a name or a member means.
    pub fn definition(&self, site: Site) -> Option<Sym> {
        let found = match self.binding(site) {
            Found::Each(all) | Found::Unsure(all) => all.first()?.sym(),
            found => found.sym(),
        };
        found.filter(|sym| !self.program.is_library(sym.file))
    }

    /// `class` and the project's classes that it derives from, in the order of lookup.
    pub fn lineage(&self, class: Sym) -> Vec<Sym> {
        let own = |ancestor: &Value| match ancestor {
            Value::Instance(class, _) if !self.program.is_library(class.file) => Some(*class),
            _ => None,
        };
        self.ancestry(class).iter().filter_map(own).collect()
    }
}
