//! Variables: where each lives, and its first value.

use throughline_core::files::folder_of;
use throughline_program::{Site, Sym};
use throughline_syntax::{DefId, DefKind, ExprKind, Family, Flags, Name, Role};

use super::heap::Place;
use super::{Arg, Flow, Function, Machine, ScopeId, Stored, Value};

/// The decorators whose meaning the lowering has already turned into flags.
const LOWERED_DECORATORS: &str =
    "staticmethod classmethod property cached_property abstractmethod setter overload computed_field";

impl Machine<'_> {
    fn scopes_around(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |scope| self[*scope].parent)
    }

    fn home(&self, scope: ScopeId, def: DefId) -> ScopeId {
        let unit = self.unit(scope);
        let owner = unit.function_around(unit[def].parent).unwrap_or(DefId::MODULE);
        let mut around = self.scopes_around(scope);
        around.find(|it| self[*it].owner == owner || self[*it].parent.is_none()).unwrap_or(scope)
    }

    pub(super) fn this(&self, scope: ScopeId) -> Option<Value> {
        self.scopes_around(scope).find_map(|scope| self[scope].this)
    }

    pub(super) fn set_variable(&mut self, scope: ScopeId, def: DefId, value: Value) {
        let name = self.unit(scope)[def].name;
        let value = match value {
            // Go's errors are told by their names. Set-up is taken to succeed, and checking no credential to fail.
            _ if self.family(scope) == Family::Go && (name.starts_with("err") || name.ends_with("Err")) => {
                match value {
                    Value::Absent => Value::Fault,
                    _ if self.visit.is_none() && self[self.home(scope, def)].parent.is_some() => Value::Null,
                    other => other,
                }
            }
            Value::Unknown(label) if label.is_empty() => Value::Unknown(name),
            known => known,
        };
        self.put(Place::Variable(self.home(scope, def), def), value);
    }

    pub(super) fn variable(&mut self, scope: ScopeId, def: DefId) -> Flow {
        let (home, unit, file) = (self.home(scope, def), self.unit(scope), self[scope].file);
        let definition = &unit[def];
        if let Some(value) = self.load(Place::Variable(home, def)) {
            // A global that is still empty when a guard reads it is filled once the server runs.
            let is_empty = matches!(value, Value::List(list) if self[list].is_empty())
                || value == Value::Null && !unit.assignments_to(def).is_empty();
            return Ok(if is_empty && self.visit.is_some() && self[home].parent.is_none() {
                Value::Unknown(definition.name)
            } else {
                value
            });
        }
        let is_alias = match definition.value.map(|value| unit[value].kind) {
            Some(ExprKind::Name { .. }) => definition.kind == DefKind::Export,
            _ => definition.kind == DefKind::Import,
        };
        match definition.value {
            // Not kept, since what it names may not be there yet.
            Some(value) if is_alias => {
                if self.following.contains(&file.sym(def)) {
                    return Ok(Value::Unknown(definition.name));
                }
                self.following.push(file.sym(def));
                let value = self.eval(scope, value);
                self.following.pop();
                value.map(|value| if value == Value::unknown() { Value::Unknown(definition.name) } else { value })
            }
            Some(value) if self.is_comprehension_variable(scope, def) => self.eval(scope, value),
            _ if definition.kind == DefKind::Parameter => Ok(Value::Unknown(definition.name)),
            _ if self[home].parent.is_none() => {
                self.early.insert((home, def));
                self.settled(file, |machine| machine.initialise(home, def));
                self.variable(home, def)
            }
            _ if definition.kind.is_variable() => Ok(Value::Unknown(definition.name)),
            _ => self.initialise(home, def),
        }
    }

    fn is_comprehension_variable(&self, scope: ScopeId, def: DefId) -> bool {
        let unit = self.unit(scope);
        unit[def].value.is_some_and(|value| match unit[value].kind {
            ExprKind::Element(_) => unit[value].parent.is_some_and(|it| matches!(unit[it].kind, ExprKind::Comprehension { .. })),
            ExprKind::Part { whole, .. } => {
                matches!(unit[whole].kind, ExprKind::Name { binding: Some(source), .. } if self.is_comprehension_variable(scope, source))
            }
            _ => false,
        })
    }

    pub(super) fn declare(&mut self, scope: ScopeId, def: DefId) -> Flow<()> {
        if !self.early.remove(&(scope, def)) && !self.is_comprehension_variable(scope, def) {
            self.initialise(scope, def)?;
        }
        Ok(())
    }

    fn initialise(&mut self, scope: ScopeId, def: DefId) -> Flow {
        let (sym, definition) = (self[scope].file.sym(def), &self.unit(scope)[def]);
        // An initial value may lead back to its own variable.
        let place = Place::Variable(self.home(scope, def), def);
        self.put(place, Value::Unknown(definition.name));
        let value = match (definition.value, definition.ty) {
            _ if definition.kind.is_callable() => self.decorated(sym, scope)?,
            _ if definition.kind.is_class() || definition.kind == DefKind::Namespace => {
                self.define_class(sym, scope)?
            }
            (Some(value), _) | (None, Some(value))
                if definition.value.is_some() || definition.kind == DefKind::TypeAlias =>
            {
                self.eval(scope, value)?
            }
            (None, _) if definition.kind == DefKind::Constant => self.repeated_constant(scope, def)?,
            (None, Some(_)) if self.family(scope) == Family::Go => self.zero_value(sym)?,
            (None, Some(_)) if self.family(scope) == Family::Python => Value::unknown(),
            _ => Value::Null,
        };
        self.set_variable(scope, def, value);
        if definition.kind == DefKind::Export {
            self.add_to_whole_module(sym.file, definition.name, value);
        }
        Ok(self.load(place).unwrap_or(value))
    }

    /// A Go constant with no value counts on from the one before it.
    fn repeated_constant(&mut self, scope: ScopeId, def: DefId) -> Flow {
        let unit = self.unit(scope);
        let before = unit
            .definitions()
            .take(def.index())
            .filter(|(_, it)| it.kind == DefKind::Constant && it.value.is_some())
            .last();
        let Some((first, _)) = before.filter(|_| self.family(scope) == Family::Go) else { return Ok(Value::unknown()) };
        let Value::Number(start) = self.variable(scope, first)? else { return Ok(Value::unknown()) };
        Ok(Value::Number(start.wrapping_add((def.index() - first.index()) as i64)))
    }

    pub fn function(&mut self, sym: Sym, scope: ScopeId) -> Value {
        Value::Function(Function { sym, scope, made_by: None, maker: None, made_at: None }.store(self))
    }

    /// A function, outside any run of the code around it.
    pub fn closure_of(&mut self, function: Sym) -> Value {
        let scope = self.module_scope(function.file);
        self.function(function, scope)
    }

    /// A function, as Python's decorators leave it.
    fn decorated(&mut self, sym: Sym, scope: ScopeId) -> Flow {
        let (unit, mut function) = (self.unit(scope), self.function(sym, scope));
        if self.family(scope) != Family::Python {
            return Ok(function);
        }
        for &decorator in unit[unit[sym.def].annotations].iter().rev() {
            if unit[decorator].name().is_some_and(|name| throughline_core::text::listed(&name, LOWERED_DECORATORS)) {
                continue;
            }
            let (site, applied) = (sym.file.site(decorator), self.eval(scope, decorator)?);
            let result = self.call(applied, None, vec![Arg::from(function)], site)?;
            function =
                if self.callable_inside(result).is_some() { result } else { self.wrapped_by_unknown(site, function) };
        }
        Ok(function)
    }

    /// A name that no scope of the file declares.
    pub(super) fn global(&mut self, scope: ScopeId, site: Site, name: Name) -> Flow {
        let (file, path) = (site.file, self.program[site.file].path.as_str());
        if let Some(assigned) = self.field(Value::Module(file), &name) {
            return Ok(assigned);
        }
        let found = match (self.family(scope), name.as_str()) {
            (Family::Script, "__dirname") => Some(self.string(&format!("/{}", folder_of(path)))),
            (Family::Script, "__filename") | (Family::Python, "__file__") => Some(self.string(&format!("/{path}"))),
            (Family::Script, "undefined") => Some(Value::Null),
            (Family::Script, _) => {
                let everywhere = Value::Term(self.root("global"));
                // One that is only passed along is no built-in object, but something that was not found.
                let is_used = self.program[site].role != Role::Value
                    || self.program[site].parent.is_some_and(|it| self.program.unit(file)[it].name().is_some());
                self.field(everywhere, &name)
                    .or((!is_used && name.starts_with(char::is_lowercase)).then_some(Value::Unknown(name)))
            }
            (Family::Python, "__name__") if self.main == Some(file) => Some(self.string("__main__")),
            (Family::Python, "__name__") => {
                Some(self.string(&path.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".")))
            }
            (Family::Python, _) => self.python_wildcard(file, name)?,
            (Family::Go, "iota") => Some(Value::Number(0)),
            (Family::Go | Family::Java, _) => match self.project.resolver.definition(site) {
                Some(sym) => Some(self.definition(Some(scope), sym, site)?),
                None => self.inherited_from_library(scope, site, name)?,
            },
            (Family::Outline, _) => None,
        };
        Ok(found.unwrap_or_else(|| Value::Term(self.root(&name))))
    }

    fn inherited_from_library(&mut self, scope: ScopeId, site: Site, name: Name) -> Flow<Option<Value>> {
        let unit = self.unit(scope);
        let is_imported = unit.members_named(DefId::MODULE, name).next().is_some();
        match self.this(scope).filter(|this| self.library_part(*this).is_some()) {
            Some(this) if unit[site.expr].role == Role::Callee && !is_imported => {
                self.member(this, name, Some(site)).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The value of a definition that was found by names and types, as code in `scope` sees it.
    pub(super) fn definition(&mut self, scope: Option<ScopeId>, sym: Sym, site: Site) -> Flow {
        let (definition, holder) = (&self.program[sym], self.program.parent(sym));
        if definition.kind.is_class() || !self.program[holder].kind.is_class() {
            let module = self.module_scope(sym.file);
            return self.variable(module, sym.def);
        }
        let Some(class) = self.class_at(holder) else { return Ok(Value::Unknown(definition.name)) };
        let receivers =
            scope.into_iter().flat_map(|scope| self.scopes_around(scope)).filter_map(|scope| self[scope].this);
        let own = receivers.into_iter().find(|this| self.lineage(*this).contains(&Value::Class(class)));
        let receiver = match own {
            _ if definition.is(Flags::STATIC)
                || self.program[holder].kind == DefKind::Interface && definition.kind.is_variable() =>
            {
                Value::Class(class)
            }
            Some(this) => this,
            None => self.bean(class),
        };
        self.member(receiver, definition.name, Some(site))
    }
}
