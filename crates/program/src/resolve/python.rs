//! Python's rules for modules, and for names that no scope of the file declares.

use throughline_core::files::{folder_of, join};
use throughline_syntax::{DefId, Family, Name};

use super::{Found, Resolver, Value, Want};
use crate::model::{FileId, Site, Sym};

impl Resolver<'_> {
    pub(super) fn python_name(&self, site: Site, name: Name, want: Want) -> Found {
        let found = self.choose_among(self.python_global(site.file, name).unwrap_or_default(), want);
        found.or_else(|| self.library(Family::Python, "", name, want))
    }

    /// The definitions of `name` in a module, or in the modules that it imports with `*`.
    fn python_global(&self, file: FileId, name: Name) -> Option<Vec<Sym>> {
        self.remember(&self.exports, (file, name), || {
            let unit = self.unit(file);
            let own: Vec<_> = unit.members_named(DefId::MODULE, name).map(|def| file.sym(def)).collect();
            let imported = || {
                unit.wildcards.iter().rev().find_map(|wildcard| match self.module_at(file.site(*wildcard)) {
                    Value::Module(module) => self.python_global(module, name),
                    _ => None,
                })
            };
            Some(own).filter(|own| !own.is_empty()).or_else(imported)
        })
    }

    pub(super) fn python_module_member(&self, module: FileId, name: Name, want: Want) -> Found {
        let path = &self.program[module].path;
        let submodule = || {
            if path.ends_with("__init__.py") { self.python_submodule(folder_of(path), name) } else { Found::Unknown }
        };
        let globals = self.python_global(module, name).unwrap_or_default();
        // Of `try: import a` and its fallback, the one that is the project's own.
        let fallback =
            || globals.iter().map(|sym| self.through(*sym, Default::default(), want)).find(|it| it.sym().is_some());
        match self.choose_among(globals.clone(), want) {
            Found::Unknown => fallback().unwrap_or_else(submodule),
            found @ Found::Other(Value::Library(_)) => fallback().unwrap_or(found),
            found => found,
        }
    }

    pub(super) fn python_submodule(&self, folder: &str, name: Name) -> Found {
        let target = self.program.layout.python.at(self.program, &join(folder, &name));
        target.map_or(Found::Unknown, |target| Found::Other(target.value(&name)))
    }
}
