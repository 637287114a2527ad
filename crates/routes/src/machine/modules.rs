//! Modules and packages: running one when it is first needed, and finding its members.

use throughline_core::files::{folder_of, join};
use throughline_program::{FileId, Site, Target};
use throughline_syntax::{DefId, DefKind, ExprKind, Family, Name};

use super::heap::Place;
use super::{Flow, Machine, Scope, ScopeId, Stored, Value, deeper};

/// The export that `module.exports` is as a whole.
const WHOLE: &str = "=";

impl Machine<'_> {
    /// The file's top level has run by the time this returns, unless it is running.
    pub fn module_scope(&mut self, file: FileId) -> ScopeId {
        let scope = match self.module_scopes.get(&file) {
            Some(scope) => *scope,
            None => Scope { file, owner: DefId::MODULE, parent: None, this: None }.store(self),
        };
        self.module_scopes.insert(file, scope);
        let unit = self.program.unit(file);
        // Go and Java have nothing to run: their variables are worked out when they are read.
        if matches!(unit.language.family, Family::Script | Family::Python)
            && self.started.insert(file)
            && let Some(body) = unit[DefId::MODULE].shape().body
        {
            let following = std::mem::take(&mut self.following);
            self.settled(file, |machine| match machine.run(scope, body) {
                Err(super::Exit::Spent) => Err(super::Exit::Spent),
                _ => Ok(Value::Null),
            });
            self.following = following;
        }
        scope
    }

    /// What an import's path names, without running it.
    pub(super) fn imported(&mut self, site: Site) -> Value {
        let ExprKind::Module(written) = self.program[site].kind else { return Value::unknown() };
        let (program, written) = (self.program, &self.program.unit(site.file)[written]);
        let target = self.imports.entry(site).or_insert_with(|| program.import(site.file, written)).clone();
        self.module_value(site.file, written, target)
    }

    /// As an import of `written` in `from`.
    pub fn import(&mut self, from: FileId, written: &str) -> Value {
        let target = self.program.import(from, written);
        self.module_value(from, written, target)
    }

    /// What Python's `package.module` or `package.module.Name` names.
    pub fn import_dotted(&mut self, from: FileId, path: &str) -> Value {
        match (self.import(from, path), path.rsplit_once('.')) {
            (module @ Value::Module(_), _) | (module, None) => module,
            (_, Some((module, name))) => {
                let module = self.import(from, module);
                self.get(module, name)
            }
        }
    }

    fn module_value(&mut self, from: FileId, written: &str, target: Target) -> Value {
        match target {
            Target::File(file) => Value::Module(file),
            Target::Folder(folder) => Value::Package(folder.as_str().into()),
            Target::Outside if self.program.family(from) == Family::Python => Value::Term(self.dotted(written)),
            Target::Outside => Value::Term(self.root(written.trim_start_matches("node:"))),
            Target::Missing => Value::unknown(),
        }
    }

    /// What `require` gives.
    pub(super) fn whole_module(&mut self, module: Value) -> Flow {
        match module {
            Value::Module(file) if self.program.family(file) == Family::Script => {
                Ok(self.export(file, WHOLE.into())?.unwrap_or(module))
            }
            other => Ok(other),
        }
    }

    /// After `module.exports = f`, `module.exports.x = 1` sets a member of `f`.
    pub(super) fn add_to_whole_module(&mut self, file: FileId, name: Name, value: Value) {
        let (scope, wholes) =
            (self.module_scope(file), self.program.unit(file).members_named(DefId::MODULE, WHOLE.into()));
        if let Some(whole) =
            wholes.filter_map(|def| self.load(Place::Variable(scope, def))).last().filter(|_| name != WHOLE)
        {
            self.set_field(whole, name, value);
        }
    }

    fn export(&mut self, file: FileId, name: Name) -> Flow<Option<Value>> {
        let (scope, unit) = (self.module_scope(file), self.program.unit(file));
        let exports: Vec<_> =
            unit.members_named(DefId::MODULE, name).filter(|def| unit[*def].kind == DefKind::Export).collect();
        let has_run = exports.iter().rfind(|def| self.load(Place::Variable(scope, **def)).is_some());
        has_run.or(exports.last()).map(|def| self.variable(scope, *def)).transpose()
    }

    pub(super) fn module_member(&mut self, file: FileId, name: Name) -> Flow<Option<Value>> {
        let (scope, unit) = (self.module_scope(file), self.program.unit(file));
        if let Some(assigned) = self.field(Value::Module(file), &name) {
            return Ok(Some(assigned));
        }
        if unit.language.family == Family::Python {
            // `from . import views` in a package means the file, and not that very import.
            let declared =
                unit.members_named(DefId::MODULE, name).filter(|def| !self.following.contains(&file.sym(*def)));
            if let Some(def) = declared.last() {
                return self.variable(scope, def).map(Some);
            }
            let path = &self.program[file].path;
            let submodule = path.ends_with("__init__.py").then(|| self.submodule(folder_of(path), name)).flatten();
            return if submodule.is_some() { Ok(submodule) } else { self.python_wildcard(file, name) };
        }
        if let Some(value) = self.export(file, name)? {
            return Ok(Some(value));
        }
        if let Some(value) = self.through_wildcards(file, name)? {
            return Ok(Some(value));
        }
        match self.export(file, WHOLE.into())? {
            whole if name == "default" => Ok(whole.or(Some(Value::Module(file)))),
            Some(whole) if !matches!(whole, Value::Module(same) if same == file) => {
                self.member(whole, name, None).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// A name that `from … import *` may have brought in. One from a library is taken to be its last such import's.
    pub(super) fn python_wildcard(&mut self, file: FileId, name: Name) -> Flow<Option<Value>> {
        if let Some(found) = self.through_wildcards(file, name)? {
            return Ok(Some(found));
        }
        let wildcards = self.program.unit(file).wildcards.iter();
        let library = wildcards.filter_map(|it| self.imported(file.site(*it)).term()).last();
        library
            .filter(|_| !super::standard::is_python_builtin(&name))
            .map(|library| self.member(Value::Term(library), name, None))
            .transpose()
    }

    fn through_wildcards(&mut self, file: FileId, name: Name) -> Flow<Option<Value>> {
        // Modules may pass each other's names on in a circle.
        if self.following.iter().filter(|it| **it == file.module()).count() > 1 {
            return Ok(None);
        }
        self.following.push(file.module());
        let mut found = Ok(None);
        for wildcard in self.program.unit(file).wildcards.iter().rev() {
            if let (Ok(None), Value::Module(module)) = (&found, self.imported(file.site(*wildcard))) {
                found = self.step().and_then(|()| deeper(|| self.module_member(module, name)));
            }
        }
        self.following.pop();
        found
    }

    fn submodule(&self, folder: &str, name: Name) -> Option<Value> {
        match self.program.python_module(&join(folder, &name))? {
            Target::File(file) => Some(Value::Module(file)),
            Target::Folder(folder) => Some(Value::Package(folder.as_str().into())),
            Target::Outside | Target::Missing => None,
        }
    }

    pub(super) fn package_member(&mut self, folder: Name, name: Name) -> Flow<Option<Value>> {
        match self.go_declaration(&folder, name) {
            Some(sym) => {
                let scope = self.module_scope(sym.file);
                self.variable(scope, sym.def).map(Some)
            }
            None => Ok(self.submodule(&folder, name)),
        }
    }

    pub(super) fn go_declaration(&self, folder: &str, name: Name) -> Option<throughline_program::Sym> {
        let files =
            self.program.go_package(folder).iter().filter(|file| !self.program[**file].path.ends_with("_test.go"));
        let mut declared =
            files.flat_map(|file| self.program.unit(*file).members_named(DefId::MODULE, name).map(|def| file.sym(def)));
        declared.find(|sym| self.program[*sym].kind != DefKind::Import)
    }

    /// A module's names and their values, for code that goes through all of them.
    pub(super) fn module_entries(&mut self, file: FileId) -> Flow<Vec<(Name, Value)>> {
        let unit = self.program.unit(file);
        let is_offered = |def: DefId| unit.language.family == Family::Python || unit[def].kind == DefKind::Export;
        let mut entries = self.fields(Value::Module(file));
        for (name, _) in unit.members(DefId::MODULE).into_iter().filter(|(name, def)| is_offered(*def) && name != WHOLE)
        {
            entries.extend(self.module_member(file, name)?.map(|value| (name, value)));
        }
        for wildcard in &unit.wildcards {
            if let Value::Module(inner) = self.imported(file.site(*wildcard))
                && !self.following.contains(&inner.module())
            {
                self.following.push(inner.module());
                let more = self.step().and_then(|()| deeper(|| self.module_entries(inner)));
                self.following.pop();
                entries.extend(more?);
            }
        }
        Ok(entries)
    }
}
