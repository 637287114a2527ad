//! Classes and their instances.

use throughline_program::{Site, Sym};
use throughline_syntax::{DefId, DefKind, ExprId, ExprKind, Exprs, Family, Flags, Name};

use super::heap::Place;
use super::{
    Arg, Arguments, Class, ClassId, Exit, Flow, Machine, Object, ObjectId, Origin, ScopeId, Stored, Value, deeper,
};

/// Where a Java enum's member keeps its name.
pub(super) const ENUM_NAME: &str = "name()";
/// Counted once for each way that leads to them. The rest are unknown.
const MOST_ANCESTORS: usize = 200;
/// Bases that add nothing.
const PLAIN_BASES: &str = "object Object ABC Generic Protocol Serializable";

impl Machine<'_> {
    pub(super) fn define_class(&mut self, sym: Sym, scope: ScopeId) -> Flow {
        let (unit, definition, family) = (self.unit(scope), &self.program[sym], self.family(scope));
        let mut all = Vec::new();
        // Go's embedded types are fields, and what a script's class implements adds no members.
        let bases = definition.shape().supertypes.iter().filter(|_| family != Family::Go);
        for &base in bases {
            let base = if matches!(unit[base].kind, ExprKind::Generic { .. }) { unit.head(base) } else { base };
            let base = self.eval(scope, base)?;
            match self.alternatives(base)[0] {
                Value::Term(term) if self.is_named(term, PLAIN_BASES) => {}
                base @ Value::Class(_) => all.extend(self.lineage(base)),
                base => all.push(base),
            }
        }
        if all.len() > MOST_ANCESTORS {
            all.truncate(MOST_ANCESTORS);
            all.push(Value::unknown());
        }
        // A shared base comes after all that derive from it.
        let ancestors = (0..all.len()).filter(|at| !all[at + 1..].contains(&all[*at])).map(|at| all[at]).collect();
        let id = Class { sym, scope, ancestors, decorators: Vec::new() }.store(self);
        let class = Value::Class(id);
        if !definition.name.is_empty() {
            self.set_variable(scope, sym.def, class);
        }
        match (family, definition.shape().body) {
            (Family::Python | Family::Script, Some(body)) => _ = self.run(scope, body)?,
            (Family::Java, _) => self.run_initialisers(class, id)?,
            _ => {}
        }
        for &decorator in unit[definition.annotations].iter().rev().filter(|_| family == Family::Python) {
            let (site, value) = (sym.file.site(decorator), self.eval(scope, decorator)?);
            self.apply(value, &[class], site)?;
            self[id].decorators.push(Arg { name: None, value, site: Some(site) });
        }
        Ok(class)
    }

    /// Runs Java's static blocks for a class, and its other blocks for an instance.
    pub(super) fn run_initialisers(&mut self, this: Value, class: ClassId) -> Flow<()> {
        let Class { sym, scope, .. } = self[class];
        let (unit, is_static) = (self.program.unit(sym.file), this == Value::Class(class));
        let inside = unit.definitions().skip(sym.def.index());
        for (def, block) in inside.filter(|(_, it)| it.kind == DefKind::Initializer && it.parent == sym.def) {
            if let (Some(site), true) = (self.project.site_in(sym), block.is(Flags::STATIC) == is_static) {
                let function = self.function(sym.file.sym(def), scope);
                self.call(function, Some(this), Vec::new(), site)?;
            }
        }
        Ok(())
    }

    pub fn class_at(&mut self, sym: Sym) -> Option<ClassId> {
        let scope = self.module_scope(sym.file);
        self.variable(scope, sym.def).ok()?.class()
    }

    pub fn class_of(&self, value: Value) -> Option<ClassId> {
        if let Value::Object(object) = value { self[object].class } else { value.class() }
    }

    /// The class of an instance, or a class itself, and then its ancestors.
    pub fn lineage(&self, value: Value) -> Vec<Value> {
        self.class_of(value).map_or(Vec::new(), |class| [&[Value::Class(class)], &self[class].ancestors[..]].concat())
    }

    /// The ancestors that are a library's.
    pub fn library_bases(&self, value: Value) -> Vec<super::TermId> {
        self.lineage(value).into_iter().filter_map(Value::term).collect()
    }

    pub(super) fn new_expr(
        &mut self,
        scope: ScopeId,
        expr: ExprId,
        class: ExprId,
        args: Exprs,
        body: Option<DefId>,
    ) -> Flow {
        let site = self[scope].file.site(expr);
        if self.family(scope) == Family::Go {
            return self.go_literal(scope, expr, args);
        }
        let class = match body {
            Some(body) => self.define_class(site.file.sym(body), scope)?,
            None => self.eval(scope, class)?,
        };
        let args = self.arguments(scope, args)?;
        match class {
            // Java's `new HashMap<>() {{ put(…); }}`.
            Value::Class(class)
                if body.is_some()
                    && self[class]
                        .ancestors
                        .iter()
                        .any(|it| self.label(*it).ends_with("Map") || self.label(*it).ends_with("List")) =>
            {
                Ok(Value::unknown())
            }
            Value::Term(term) if self.is_named(term, "Promise") => self.promise(&args, site),
            Value::Term(term) => self.call_library(term, args, site, true),
            Value::Function(_) => {
                let (prototype, instance) = (self.member(class, "prototype".into(), None)?, self.object([]));
                self.copy_members(instance, prototype)?;
                let result = self.call(class, Some(instance), args, site)?;
                Ok(if result == Value::Null { instance } else { result })
            }
            _ => self.call(class, None, args, site),
        }
    }

    fn promise(&mut self, args: &[Arg], site: Site) -> Flow {
        let promise = Object::default().store(self);
        let settlers = [true, false].map(|fulfils| Value::Settle { promise, fulfils });
        self.apply(args.at(0).unwrap_or(Value::Null), &settlers, site)?;
        match self.field(Value::Object(promise), "error") {
            Some(error) if self.visit.is_some() => Err(Exit::Throw(error)),
            _ => Ok(self.field(Value::Object(promise), "value").unwrap_or(Value::unknown())),
        }
    }

    pub(super) fn construct(&mut self, class: ClassId, args: Vec<Arg>, site: Site) -> Flow {
        let sym = self[class].sym;
        let bases = self.library_bases(Value::Class(class));
        // A call of a Go type is a conversion, and one of a Python enum finds the member with that value.
        if self.program.family(sym.file) == Family::Go || bases.iter().any(|it| self[*it].name.ends_with("Enum")) {
            return Ok(args.at(0).unwrap_or(Value::unknown()));
        }
        let object = Object { class: Some(class), arguments: args.clone(), ..Object::default() }.store(self);
        if self.program.family(sym.file) == Family::Java {
            self.run_initialisers(Value::Object(object), class)?;
        }
        self.run_constructor(object, &self.lineage(Value::Class(class)), args, site)?;
        self.give_library_part(object, Vec::new(), site);
        if bases.iter().any(|it| self.is_named(*it, "BaseSettings")) {
            self.fill_from_environment(Value::Object(object), class, site);
        }
        Ok(Value::Object(object))
    }

    pub(super) fn constructor(&self, class: ClassId) -> Option<Sym> {
        let sym = self[class].sym;
        let unit = self.program.unit(sym.file);
        let names = ["__init__".into(), "constructor".into(), unit[sym.def].name];
        let mut all = names.into_iter().flat_map(|name| unit.members_named(sym.def, name));
        all.find(|def| unit[*def].kind == DefKind::Constructor && unit[*def].shape().body.is_some())
            .map(|def| sym.file.sym(def))
    }

    pub(super) fn run_constructor(
        &mut self,
        object: ObjectId,
        lineage: &[Value],
        args: Vec<Arg>,
        site: Site,
    ) -> Flow<()> {
        let this = Value::Object(object);
        let mut classes = lineage.iter().filter_map(|it| it.class());
        let Some((class, constructor)) = classes.find_map(|class| Some((class, self.constructor(class)?))) else {
            self.fill_data_class(this, lineage, &args);
            self.give_library_part(object, args, site);
            return Ok(());
        };
        let unit = self.program.unit(constructor.file);
        // TypeScript's `constructor(private users: Users)` sets a field.
        for (parameter, value) in unit[constructor.def].shape().parameters.iter().zip(args.positional()) {
            if unit
                .members_named(self[class].sym.def, unit[*parameter].name)
                .any(|field| unit[field].header == unit[*parameter].header)
            {
                self.set_field(this, unit[*parameter].name, value.value);
            }
        }
        let function = self.function(constructor, self[class].scope);
        let method = self.bind(function, this, constructor);
        self.call(method, None, args, site).map(drop)
    }

    /// A class with no constructor takes its fields as arguments: a data class, a record, a settings model.
    fn fill_data_class(&mut self, this: Value, lineage: &[Value], args: &[Arg]) {
        let classes = lineage.iter().rev().filter_map(|it| it.class()).map(|class| self[class].sym);
        let fields: Vec<_> = classes
            .flat_map(|class| self.project.fields_of(class))
            .filter(|it| self.program[*it].ty.is_some())
            .collect();
        for (field, arg) in fields.into_iter().zip(args.positional()) {
            self.set_field(this, self.program[field].name, arg.value);
        }
        args.iter()
            .filter_map(|arg| Some((arg.name?, arg.value)))
            .for_each(|(name, value)| self.set_field(this, name, value));
    }

    pub(super) fn give_library_part(&mut self, object: ObjectId, args: Vec<Arg>, site: Site) {
        if let (None, Some(&class)) = (self[object].inner, self.library_bases(Value::Object(object)).first()) {
            let base = self.derived(self[class].name, Origin::Base { class, heir: Value::Object(object) });
            self[object].inner = Some(self.call_term(base, args, site, true));
        }
    }

    /// The receiver of the method around `scope`, and its ancestors after the class of that method.
    pub(super) fn beyond_own_class(&self, scope: ScopeId) -> Option<(Value, Vec<Value>)> {
        let (unit, this) = (self.unit(scope), self.this(scope)?);
        let own = self[scope].file.sym(unit.ancestors(self[scope].owner).find(|def| unit[*def].kind.is_class())?);
        let lineage = self.lineage(this);
        let at = lineage.iter().position(|it| it.class().is_some_and(|class| self[class].sym == own))?;
        Some((this, lineage[at + 1..].to_vec()))
    }

    pub(super) fn construct_base(&mut self, scope: ScopeId, args: Vec<Arg>, site: Site) -> Flow {
        if let Some((Value::Object(object), ancestors)) = self.beyond_own_class(scope) {
            self.run_constructor(object, &ancestors, args, site)?;
        }
        Ok(Value::Null)
    }

    pub(super) fn enum_members(&mut self, class: ClassId) -> Flow<Vec<(Name, Value)>> {
        let members = self.project.fields_of(self[class].sym).into_iter().map(|field| self.program[field].name);
        members
            .collect::<Vec<_>>()
            .into_iter()
            .map(|name| Ok((name, self.member(Value::Class(class), name, None)?)))
            .collect()
    }

    fn go_literal(&mut self, scope: ScopeId, literal: ExprId, args: Exprs) -> Flow {
        let (unit, site) = (self.unit(scope), self[scope].file.site(literal));
        let ty = self.go_literal_type(site).map(|ty| (ty, self.program[ty].kind));
        let class = match ty {
            Some((_, ExprKind::MapOf { .. })) => return self.map(scope, args),
            Some((_, ExprKind::ArrayOf(_))) => {
                let items = self.arguments(scope, args)?;
                return Ok(self.list(items.into_iter().map(|item| item.value).collect()));
            }
            _ if unit[args].iter().any(|it| matches!(unit[*it].kind, ExprKind::Pair { .. })) => {
                return self.map(scope, args);
            }
            Some((ty, _)) if ty.file == site.file => self.eval(scope, ty.expr)?,
            Some((ty, _)) => self.constant(ty),
            None => Value::unknown(),
        };
        let args = self.arguments(scope, args)?;
        if let Value::Term(term) = class {
            return Ok(Value::Term(self.call_term(term, args, site, true)));
        }
        // An empty literal is there to be filled, often by a library.
        let object = Object { class: class.class(), is_open: args.is_empty(), ..Object::default() }.store(self);
        self.fill_data_class(Value::Object(object), &[class], &args);
        Ok(Value::Object(object))
    }

    /// Named list and map types are looked through. An element's literal may leave its type to the one around it.
    fn go_literal_type(&self, literal: Site) -> Option<Site> {
        let unit = self.program.unit(literal.file);
        let ExprKind::New { class, .. } = unit[literal.expr].kind else { return None };
        let mut ty = literal.file.site(class);
        if matches!(unit[class].kind, ExprKind::Other(_)) {
            let mut around = std::iter::successors(unit[literal.expr].parent, |it| unit[*it].parent);
            let outer = literal.file.site(around.find(|it| matches!(unit[*it].kind, ExprKind::New { .. }))?);
            let outer = deeper(|| self.go_literal_type(outer))?;
            let (ExprKind::ArrayOf(element) | ExprKind::MapOf { value: element, .. }) = self.program[outer].kind else {
                return None;
            };
            ty = outer.file.site(element);
        }
        let named = self.project.resolver.definition(ty).filter(|it| self.program[*it].kind != DefKind::Struct);
        Some(named.and_then(|named| Some(named.file.site(self.program[named].ty?))).unwrap_or(ty))
    }

    /// What a Python class's body left under `def`.
    pub(super) fn class_variable(&self, class: ClassId, def: DefId) -> Option<Value> {
        self.load(Place::Variable(self[class].scope, def))
    }
}
