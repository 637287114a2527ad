//! Values that no code gives: what a container injects by type, and what annotations and tags say.

use throughline_core::secrets::is_secret_name;
use throughline_core::text::listed;
use throughline_program::{Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Family, Flags, Name};

use super::{Arg, ClassId, Flow, Machine, Object, Origin, Stored, Value};

/// Types whose values are data, so that to know the type is to know nothing.
const DATA_TYPES: &str = "string String str int Integer long Long int64 uint number bool boolean Boolean any Object object error \
    List Set Collection Map list dict Optional";

impl Machine<'_> {
    /// The instance that a container would make of `class`.
    pub fn bean(&mut self, class: ClassId) -> Value {
        if let Some(bean) = self.beans.get(&class) {
            return *bean;
        }
        let sym = self[class].sym;
        let prefix = self.annotation_text(sym, "ConfigurationProperties", "value prefix");
        let object = Object { class: Some(class), is_open: true, properties: prefix, ..Object::default() }.store(self);
        let bean = Value::Object(object);
        self.beans.insert(class, bean);
        let Some(site) = self.project.site_in(sym) else { return bean };
        self.settled(sym.file, |machine| {
            let lineage = machine.lineage(bean);
            let constructor = lineage.iter().filter_map(|it| it.class()).find_map(|class| machine.constructor(class));
            if let Some(constructor) = constructor.filter(|_| machine.program.family(sym.file) != Family::Python) {
                let args = machine.injected_arguments(constructor)?;
                machine.run_constructor(object, &lineage, args, site)?;
            }
            machine.give_library_part(object, Vec::new(), site);
            if machine.program.family(sym.file) == Family::Java {
                machine.run_initialisers(bean, class)?;
                machine.start_bean(bean, sym, site)?;
            }
            Ok(bean)
        });
        bean
    }

    fn start_bean(&mut self, bean: Value, class: Sym, site: Site) -> Flow<()> {
        let (program, unit) = (self.program, self.program.unit(class.file));
        for (name, def) in unit.members(class.def).into_iter().filter(|(_, def)| unit[*def].kind == DefKind::Method) {
            let is_marked = ["PostConstruct", "Value"].iter().any(|it| unit.annotation(def, it).is_some());
            if is_marked || listed(&name, "afterPropertiesSet setApplicationContext init") {
                let args = match self.configured(class.file.sym(def), bean) {
                    Some(value) => vec![value.into()],
                    None => self.injected_arguments(class.file.sym(def))?,
                };
                self.call_member(bean, name, args, site)?;
            }
        }
        // A list that stays empty is filled by code that was not seen, unless it is a setting that nobody set.
        let is_settings = matches!(bean, Value::Object(object) if self[object].properties.is_some());
        for field in self
            .project
            .fields_of(class)
            .into_iter()
            .filter(|it| self.program[*it].value.is_some() && !is_settings)
            .collect::<Vec<_>>()
        {
            if let Value::List(list) = self.member(bean, program[field].name, None)?
                && self[list].is_empty()
            {
                self[list].push(Value::Unknown(program[field].name));
            }
        }
        Ok(())
    }

    /// A method, on the instance that stands for its class.
    pub fn method_of_bean(&mut self, method: Sym) -> Option<Value> {
        let unit = self.program.unit(method.file);
        let holder = match unit.receiver_type(method.def) {
            Some(name) => {
                self.go_declaration(throughline_core::files::folder_of(&self.program[method.file].path), name)?
            }
            None => Some(self.program.parent(method)).filter(|it| self.program[*it].kind.is_class())?,
        };
        let class = self.class_at(holder)?;
        let receiver = if self.program[method].is(Flags::STATIC) { Value::Class(class) } else { self.bean(class) };
        let scope = self.module_scope(method.file);
        let function = self.class_variable(class, method.def).unwrap_or_else(|| self.function(method, scope));
        Some(self.bind(function, receiver, method))
    }

    /// An argument for each parameter, as far as its type or default says.
    pub fn injected_arguments(&mut self, function: Sym) -> Flow<Vec<Arg>> {
        let parameters = self.program[function].shape().parameters.iter().map(|def| function.file.sym(*def));
        let given = parameters.take_while(|it| {
            !self.program[*it].is(Flags::VARIADIC | Flags::KEYWORDS) && self.program[*it].value.is_none()
        });
        let given: Vec<_> = given.collect();
        given
            .into_iter()
            .map(|it| Ok(self.configured(it, Value::Null).map_or_else(|| self.injected(it, None), Ok)?.into()))
            .collect()
    }

    /// A field or parameter that was not seen to be set. `holder` is the object that the field belongs to.
    pub(super) fn injected(&mut self, variable: Sym, holder: Option<Value>) -> Flow {
        let (definition, family) = (&self.program[variable], self.program.family(variable.file));
        let is_literal = matches!(holder, Some(Value::Object(object)) if !self[object].is_open) && family == Family::Go;
        let value = match definition.ty {
            Some(ty) => self.value_of_type(variable.file.site(ty), definition.name)?,
            None => Value::Unknown(definition.name),
        };
        Ok(match value {
            Value::Unknown(_) | Value::Term(_) if is_literal => Value::Null,
            Value::Unknown(_) if family == Family::Go => self.tagged_setting(variable).unwrap_or(value),
            Value::List(_) if !is_literal && (family != Family::Go || !definition.annotations.is_empty()) => {
                Value::Unknown(definition.name)
            }
            _ => value,
        })
    }

    /// Go's `var x T`.
    pub(super) fn zero_value(&mut self, variable: Sym) -> Flow {
        let (definition, unit) = (&self.program[variable], self.program.unit(variable.file));
        let Some(ty) = definition.ty else { return Ok(Value::Null) };
        Ok(match self.value_of_type(variable.file.site(ty), definition.name)? {
            // A package's variable may be set by code that was not run, but a function's is still zero.
            Value::Unknown(_) | Value::Term(_) if unit.function_around(definition.parent).is_some() => Value::Null,
            value => value,
        })
    }

    pub(super) fn value_of_type(&mut self, ty: Site, label: Name) -> Flow {
        Ok(match self.program[ty].kind {
            ExprKind::ArrayOf(_) => self.list(Vec::new()),
            ExprKind::MapOf { .. } => self.object([]),
            _ => match self.constant(ty.file.site(self.program.unit(ty.file).head(ty.expr))) {
                Value::Class(class) if self.program.family(ty.file) == Family::Go => {
                    match self.program[self[class].sym].ty {
                        Some(underlying)
                            if self.project.resolver.definition(self[class].sym.file.site(underlying)).is_none() =>
                        {
                            self.value_of_type(self[class].sym.file.site(underlying), label)?
                        }
                        _ => {
                            Value::Object(Object { class: Some(class), is_open: true, ..Object::default() }.store(self))
                        }
                    }
                }
                Value::Class(class) if self.program[self[class].sym].kind != DefKind::Enum => self.bean(class),
                Value::Term(term) if !self.is_named(term, DATA_TYPES) => {
                    Value::Term(self.derived(self[term].name, Origin::Instance(term)))
                }
                _ => Value::Unknown(label),
            },
        })
    }

    /// What the config files give a Go field under the key in its tag.
    fn tagged_setting(&mut self, field: Sym) -> Option<Value> {
        let unit = self.program.unit(field.file);
        let tag = unit.string(*unit[unit[field.def].annotations].first()?)?;
        let key = tag.split('"').nth(1)?.split(',').next().filter(|key| !is_secret_name(key))?;
        let value = self.project.resources.setting(&self.program[field.file].path, key)?;
        Some(self.scalar(&value))
    }

    /// The text of a setting, in which `true` and `false` are no texts.
    pub(super) fn scalar(&mut self, text: &str) -> Value {
        text.parse().map_or_else(|_| self.string(text), Value::Bool)
    }

    /// The text of an annotation's unnamed argument, or of the one with one of `names`.
    pub fn annotation_text(&mut self, holder: Sym, annotation: &str, names: &str) -> Option<Name> {
        let unit = self.program.unit(holder.file);
        let annotation = unit.annotation(holder.def, annotation)?;
        let value = self.annotation_value(holder.file.site(annotation), names)?;
        Some((*self.text(value)?).into())
    }

    /// The argument with one of `names`. An unnamed one is `value`.
    pub fn annotation_value(&mut self, annotation: Site, names: &str) -> Option<Value> {
        let unit = self.program.unit(annotation.file);
        let argument = unit.arguments(annotation.expr).iter().find(|argument| match unit[**argument].kind {
            ExprKind::Keyword { name, .. } => listed(&name, names),
            _ => listed("value", names),
        })?;
        Some(self.constant(annotation.file.site(*argument)))
    }
}
