//! Reading and writing members.

use throughline_core::files::folder_of;
use throughline_core::text::listed;
use throughline_program::{Site, Sym};
use throughline_syntax::{DefKind, ExprId, ExprKind, Family, Flags, Name, Role};

use super::classes::ENUM_NAME;
use super::{Arguments, Class, ClassId, Flow, Machine, Origin, Scope, ScopeId, Stored, TermId, Value, deeper};

impl Machine<'_> {
    /// `site` is where the member is named, which lets types answer where values cannot.
    pub(super) fn member(&mut self, object: Value, name: Name, site: Option<Site>) -> Flow {
        self.step()?;
        deeper(|| self.find_member(object, name, site))
    }

    fn find_member(&mut self, object: Value, name: Name, site: Option<Site>) -> Flow {
        let is_called = site.is_some_and(|site| {
            self.program[site].role == Role::Callee && self.program.family(site.file) == Family::Java
        });
        if let Some(set) = self.field(object, &name).filter(|_| !is_called) {
            return Ok(set);
        }
        let found = match (object, name.as_str()) {
            (Value::Either(all), _) => {
                let present: Vec<_> = self[all].iter().copied().filter(|it| *it != Value::Null).collect();
                let members: Flow<Vec<_>> = present.into_iter().map(|object| self.member(object, name, site)).collect();
                Some(self.either(members?))
            }
            (Value::Module(file), _) => self.module_member(file, name)?,
            (Value::Package(folder), _) => self.package_member(folder, name)?,
            (Value::Class(_) | Value::Function(_), "name" | "__name__")
                if self.class_member(object, &self.lineage(object), name, site)?.is_none() =>
            {
                Some(self.string(&self.label(object)))
            }
            (Value::Function(_), "prototype") => {
                let prototype = self.object([]);
                self.set_field(object, name, prototype);
                Some(prototype)
            }
            (Value::Object(_) | Value::Class(_), _) => self.instance_member(object, name, site)?,
            (Value::Term(term), _) => Some(self.library_member(term, name, site)?),
            (Value::List(list), "length")
                if !self[list].iter().any(|it| matches!(it, Value::Unknown(_) | Value::Either(_))) =>
            {
                Some(Value::Number(self[list].len() as i64))
            }
            (Value::Text(_), "length") => self.exact(object).map(|text| Value::Number(text.chars().count() as i64)),
            // The path of the request's URL.
            (Value::Text(text), "path") if self[text].tells == crate::guards::Specificity::Route => Some(object),
            // An enum's member is its value.
            (Value::Text(_) | Value::Number(_), "value") => Some(object),
            (Value::Absent | Value::Guest, _) => Some(self.member_of_absent(name)),
            (Value::Null, _) => Some(Value::Null),
            _ => None,
        };
        match (found, site) {
            (Some(found), _) => Ok(found),
            (None, Some(site)) => Ok(self.member_by_type(site)?.unwrap_or(Value::Unknown(name))),
            (None, None) => Ok(Value::Unknown(name)),
        }
    }

    fn member_by_type(&mut self, site: Site) -> Flow<Option<Value>> {
        let is_member = matches!(self.program[site].kind, ExprKind::Field { .. });
        let Some(sym) = is_member.then(|| self.project.resolver.definition(site)).flatten() else { return Ok(None) };
        let definition = &self.program[sym];
        let is_field = definition.kind == DefKind::Field && !definition.is(Flags::STATIC);
        match definition.kind {
            _ if definition.is(Flags::LOCAL) || definition.kind == DefKind::Property => Ok(None),
            DefKind::Method => Ok(self.method_of_bean(sym)),
            _ if is_field => self.injected(sym, None).map(Some),
            _ => self.definition(None, sym, site).map(Some),
        }
    }

    fn library_member(&mut self, term: TermId, name: Name, site: Option<Site>) -> Flow {
        // A qualified name starts as a term.
        if let Some(site) = site.filter(|site| {
            matches!(self.program.family(site.file), Family::Java | Family::Go) && self.as_call(term).is_none()
        }) && let Some(found) = self.member_by_type(site)?
        {
            return Ok(found);
        }
        let given = self.as_call(term).and_then(|call| call.args.named(&name));
        let variable =
            site.filter(|_| self.is_named(term, "env")).and_then(|site| self.environment_variable(site, &name));
        let known =
            given.or(variable).or_else(|| self.read_in_visit(term, name)).or_else(|| self.library_constant(term, name));
        Ok(known.unwrap_or_else(|| Value::Term(self.member_term(term, name))))
    }

    fn instance_member(&mut self, object: Value, name: Name, site: Option<Site>) -> Flow<Option<Value>> {
        let is_open = matches!(object, Value::Object(id) if self[id].is_open);
        let Some(class) = self.class_of(object) else { return Ok((!is_open).then_some(Value::Null)) };
        let family = self.program.family(self[class].sym.file);
        if family == Family::Go {
            return self.go_member(object, class, name, 0);
        }
        let lineage = self.lineage(object);
        let found = match self.class_member(object, &lineage, name, site)? {
            None => self.base_member(object, name),
            found => found,
        };
        let is_closed = family == Family::Script && !is_open && lineage.iter().all(|it| it.class().is_some());
        Ok(found.or(is_closed.then_some(Value::Null)))
    }

    fn base_member(&mut self, object: Value, name: Name) -> Option<Value> {
        let base = match self.library_part(object) {
            Some(inner) => inner,
            None => {
                let class = *self.library_bases(object).first()?;
                self.derived(self[class].name, Origin::Base { class, heir: object })
            }
        };
        Some(self.read_in_visit(base, name).unwrap_or_else(|| Value::Term(self.member_term(base, name))))
    }

    /// A member that the class of `object` declares, or inherits from the project's classes.
    pub fn declared_member(&mut self, object: Value, name: &str) -> Flow<Option<Value>> {
        self.class_member(object, &self.lineage(object), name.into(), None)
    }

    /// A member that one of the project's classes in `lineage` declares.
    pub(super) fn class_member(
        &mut self,
        object: Value,
        lineage: &[Value],
        name: Name,
        site: Option<Site>,
    ) -> Flow<Option<Value>> {
        let is_called = site.is_some_and(|site| self.program[site].role == Role::Callee);
        for class in lineage.iter().filter_map(|it| it.class()) {
            let Class { sym, scope, .. } = self[class];
            let unit = self.program.unit(sym.file);
            let is_java = unit.language.family == Family::Java;
            if let Some(set) = self.field(Value::Class(class), &name).filter(|_| !is_java || !is_called) {
                return Ok(Some(set));
            }
            let declared = unit.members_named(sym.def, name).filter(|def| {
                let it = &unit[*def];
                is_java || !(it.is(Flags::SETTER) || it.kind == DefKind::Field && it.is(Flags::ASSIGNED))
            });
            let Some(def) = declared.max_by_key(|def| {
                (is_java && unit[*def].kind.is_callable() == is_called, unit[*def].shape().body.is_some())
            }) else {
                continue;
            };
            let (member, definition) = (sym.file.sym(def), &unit[def]);
            let value = match self.class_variable(class, def) {
                Some(value) => value,
                None if definition.kind.is_callable() => self.function(member, scope),
                None if definition.kind.is_class() => self.variable(scope, def)?,
                None => return self.first_value(object, class, member).map(Some),
            };
            if !definition.kind.is_callable() {
                return Ok(Some(value));
            }
            let method = self.bind(value, object, member);
            return match self.project.site_in(sym).filter(|_| definition.is(Flags::GETTER) && !is_java) {
                Some(site) => self.call(method, None, Vec::new(), site).map(Some),
                None => Ok(Some(method)),
            };
        }
        Ok(None)
    }

    /// A field is worked out when it is first read.
    fn first_value(&mut self, object: Value, class: ClassId, field: Sym) -> Flow {
        let (definition, outer) = (&self.program[field], self[class].scope);
        let is_shared = definition.is(Flags::STATIC) || object.class().is_some();
        let holder = if is_shared { Value::Class(class) } else { object };
        let work = |machine: &mut Self| {
            machine.set_field(holder, definition.name, Value::Unknown(definition.name));
            let scope =
                Scope { file: field.file, owner: field.def, parent: Some(outer), this: Some(holder) }.store(machine);
            let value = match (machine.configured(field, holder), definition.value) {
                (Some(configured), _) => configured,
                (None, Some(value)) => machine.eval(scope, value)?,
                (None, None) if definition.kind == DefKind::EnumMember => machine.string(&definition.name),
                (None, None) => machine.injected(field, Some(holder))?,
            };
            if definition.kind == DefKind::EnumMember && matches!(value, Value::Object(_)) {
                let name = machine.string(&definition.name);
                machine.set_field(value, ENUM_NAME.into(), name);
            }
            machine.set_field(holder, definition.name, value);
            Ok(value)
        };
        Ok(self.settled(field.file, work))
    }

    /// Python and Go pass the receiver as the first argument.
    pub(super) fn bind(&mut self, function: Value, receiver: Value, method: Sym) -> Value {
        let definition = &self.program[method];
        match self.program.family(method.file) {
            Family::Python if definition.shape().receiver.is_none() => function,
            Family::Python if definition.is(Flags::STATIC) => {
                let class = self.class_of(receiver).map_or(receiver, Value::Class);
                self.bound(function, None, vec![class.into()])
            }
            Family::Python if receiver.class().is_some() => function,
            Family::Python | Family::Go if definition.shape().receiver.is_some() => {
                self.bound(function, None, vec![receiver.into()])
            }
            _ => self.bound(function, Some(receiver), Vec::new()),
        }
    }

    fn go_member(&mut self, object: Value, class: ClassId, name: Name, depth: usize) -> Flow<Option<Value>> {
        let sym = self[class].sym;
        let qualified = format!("{}.{name}", self.program[sym].name);
        let declared = self.program.unit(sym.file).members_named(sym.def, name).next().map(|def| sym.file.sym(def));
        if let Some(member) =
            declared.or_else(|| self.go_declaration(folder_of(&self.program[sym.file].path), qualified.as_str().into()))
        {
            if self.program[member].kind.is_callable() {
                let function = self.closure_of(member);
                return Ok(Some(self.bind(function, object, member)));
            }
            let value = self.injected(member, Some(object))?;
            self.set_field(object, name, value);
            return Ok(Some(value));
        }
        let mut from_library = None;
        for field in self
            .project
            .fields_of(sym)
            .into_iter()
            .filter(|it| self.program[*it].is(Flags::EMBEDDED) && depth < 6)
            .collect::<Vec<_>>()
        {
            let embedded = self.member(object, self.program[field].name, None)?;
            let found = match (self.field(embedded, &name), self.class_of(embedded)) {
                (None, Some(class)) => self.go_member(embedded, class, name, depth + 1)?,
                (set, _) => set,
            };
            if found.is_some() {
                return Ok(found);
            }
            from_library = from_library.or(embedded.term());
        }
        from_library.map(|term| self.library_member(term, name, None)).transpose()
    }

    /// None unless `object` is `super`.
    pub(super) fn super_member(
        &mut self,
        scope: ScopeId,
        object: ExprId,
        name: Name,
        site: Site,
    ) -> Flow<Option<Value>> {
        let unit = self.unit(scope);
        if !matches!(unit[unit.without_casts(object)].kind, ExprKind::Super) {
            return Ok(None);
        }
        let Some((this, ancestors)) = self.beyond_own_class(scope) else { return Ok(Some(Value::Unknown(name))) };
        let inherited = self.class_member(this, &ancestors, name, Some(site))?;
        Ok(inherited.or_else(|| self.base_member(this, name)).or(Some(Value::Unknown(name))))
    }

    pub(super) fn set_member(&mut self, holder: Value, name: Name, value: Value) {
        // Flask's `current_app` is the application.
        if holder.term().is_some_and(|term| self.is_named(term, "config") && self.is_from(term, "flask")) {
            let current = Value::Term(self.dotted("flask.current_app.config"));
            self.set_field(current, name, value);
        }
        if !matches!(
            holder,
            Value::Unknown(_) | Value::Null | Value::Absent | Value::Guest | Value::Number(_) | Value::Bool(_)
        ) {
            self.set_field(holder, name, value);
        }
    }

    fn library_constant(&mut self, holder: TermId, name: Name) -> Option<Value> {
        let methods = (name == "SAFE_METHODS").then_some(["GET", "HEAD", "OPTIONS"]);
        let methods = methods.map(|methods| methods.map(|method| self.string(method)).to_vec());
        let is_separator = listed(&name, "sep") && self.is_from(holder, "path os");
        methods.map(|methods| self.list(methods)).or_else(|| is_separator.then(|| self.string("/")))
    }
}
