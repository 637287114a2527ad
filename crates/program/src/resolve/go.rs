//! Go's rules: a package is a folder, a method may be in any of its files, and a type implements
//! an interface by having its methods.

use throughline_core::files::folder_of;
use throughline_syntax::{DefId, DefKind, Family, Flags, Name};

use super::{Found, Resolver, Value, Want};
use crate::model::{FileId, Site, Sym};

impl Resolver<'_> {
    pub(super) fn go_name(&self, site: Site, name: Name, want: Want) -> Found {
        let (file, unit) = (site.file, self.unit(site.file));
        let renamed = || {
            // Imports come before all else.
            let imports = unit.definitions().skip(1).take_while(|(_, it)| it.kind == DefKind::Import);
            let mut imports = imports.filter(|(_, it)| it.is(Flags::UNALIASED)).map(|(def, _)| file.sym(def));
            let import = imports.find(|import| self.go_package_name(*import) == Some(name));
            import.map_or(Found::Unknown, |import| self.through(import, Default::default(), want))
        };
        let dotted = || {
            let mut found =
                unit.wildcards.iter().map(|it| self.member(Family::Go, &self.module_at(file.site(*it)), name, want));
            found.find(|found| !matches!(found, Found::Other(_))).unwrap_or_default()
        };
        let own = Found::each(self.go_siblings(file, name).into_iter().map(Found::def));
        own.or_else(dotted).or_else(renamed).or_else(|| Found::Other(Value::Library(name)))
    }

    fn go_package_name(&self, import: Sym) -> Option<Name> {
        let Value::Package(folder) = self.module_at(import.file.site(self.program[import].value?)) else { return None };
        let names = self.program.layout.go.files_in(&folder).iter().filter_map(|file| self.unit(*file).package);
        names.min_by_key(|name| name.ends_with("_test") || *name == "main")
    }

    pub(super) fn go_package_is_called(&self, import: Sym, name: Name) -> bool {
        self.go_package_name(import).is_none_or(|declared| declared == name)
    }

    /// More than one where build tags choose between files.
    fn go_declared(&self, folder: &str, name: Name, is_in_package: impl Fn(FileId) -> bool) -> Vec<Sym> {
        let files = self.program.layout.go.files_in(folder).iter().copied().filter(|file| is_in_package(*file));
        let members =
            files.flat_map(|file| self.unit(file).members_named(DefId::MODULE, name).map(move |def| file.sym(def)));
        members.filter(|sym| self.program[*sym].kind != DefKind::Import).collect()
    }

    /// The declarations of `name` in the package of `file`. Its own hide the others.
    fn go_siblings(&self, file: FileId, name: Name) -> Vec<Sym> {
        if self.program.is_library(file) {
            return self.unit(file).members_named(DefId::MODULE, name).map(|def| file.sym(def)).collect();
        }
        let package = self.unit(file).package;
        let mut found =
            self.go_declared(folder_of(&self.program[file].path), name, |other| self.unit(other).package == package);
        if found.iter().any(|sym| sym.file == file) {
            found.retain(|sym| sym.file == file);
        }
        found
    }

    pub(super) fn go_package_member(&self, folder: Name, name: Name) -> Found {
        let is_importable = |file| self.unit(file).package.is_some_and(|package| !package.ends_with("_test"));
        Found::each(self.go_declared(&folder, name, is_importable).into_iter().map(Found::def))
    }

    pub(super) fn go_methods(&self, class: Sym, name: Name) -> Vec<Sym> {
        self.go_siblings(class.file, format!("{}.{name}", self.program[class].name).as_str().into())
    }

    pub(super) fn go_receiver_class(&self, method: Sym) -> Option<Sym> {
        self.go_siblings(method.file, self.unit(method.file).receiver_type(method.def)?).first().copied()
    }

    /// Two `interface{}`s are one type though each is written out, so such types are compared as `any` is.
    pub(super) fn go_without_literals(&self, ty: &Value) -> Value {
        let of = |part: &Value| self.deeper(|| self.go_without_literals(part));
        match ty {
            Value::Instance(class, _) if self.program[*class].name.is_empty() => Value::foreign("any"),
            Value::Sequence(element) => Value::sequence(of(element)),
            Value::Mapping(parts) => Value::Mapping([of(&parts[0]), of(&parts[1])].into()),
            Value::Tuple(parts) => Value::Tuple(parts.iter().map(of).collect()),
            _ => ty.clone(),
        }
    }

    pub(super) fn go_implements(&self, class: Sym, interface: Sym) -> bool {
        let interfaces = self.ancestry(interface);
        let mut required = interfaces.iter().flat_map(|ancestor| match ancestor {
            Value::Instance(it, _) => {
                self.unit(it.file).members(it.def).into_iter().map(|(name, def)| (name, it.file.sym(def))).collect()
            }
            _ => Vec::new(),
        });
        required.all(|(name, wanted)| match self.member(Family::Go, &Value::instance(class), name, Want::Value) {
            Found::Def(offered, _) => self.has_same_signature(offered, wanted),
            Found::Other(_) => self.ancestry(class).iter().any(|ancestor| matches!(ancestor, Value::Foreign(..))),
            Found::Unknown => false,
            Found::Each(_) | Found::Unsure(_) => true,
        })
    }
}
