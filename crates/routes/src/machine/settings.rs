//! Settings. One that goes into a value has its default; one that tells deployments apart may have any.

use throughline_core::text::listed;
use throughline_program::Site;
use throughline_syntax::{ExprId, Family, Name};

use super::{Arg, Arguments, ClassId, Flow, Machine, Origin, ScopeId, TermId, Value};
use crate::guards::vocabulary::words;

/// The roots and holders through which environment variables and config files are read.
const SETTINGS: &str =
    "env environ getenv Getenv config decouple environs github.com/spf13/viper nconf ConfigService Environment";

const DEPLOYMENT_WORDS: &str = "env environment debug dev development prod production staging testing";

fn is_named_as(name: &str, last_words: &str) -> bool {
    words(name).last().is_some_and(|word| listed(word, last_words))
}

impl Machine<'_> {
    pub fn is_setting(&self, term: TermId) -> bool {
        self[term].is_setting
    }

    pub(super) fn reads_settings(&self, name: Name, origin: &Origin) -> bool {
        // Nest's `app.get(ConfigService)` gives a reader too.
        let asked_for = if let Origin::Call(call) = origin { call.args.at(0) } else { None };
        listed(&name, SETTINGS)
            || origin.parent().is_some_and(|it| self[it].is_setting)
            || asked_for.is_some_and(|it| {
                it.term().is_some_and(|it| self[it].name == "ConfigService")
                    || self.text(it).is_some_and(|it| &*it == "ConfigService")
            })
    }

    /// Settings are taken to have their defaults, so `process.env.PREFIX || '/api'` is `/api`.
    pub(super) fn is_unset_setting(&self, value: Value) -> bool {
        self.visit.is_none() && value.term().is_some_and(|term| self.is_setting(term))
    }

    /// An empty default says only that a deployment gives the value, but an empty prefix is a prefix.
    pub(super) fn as_default(&mut self, default: Value, key: &str) -> Value {
        if self.text(default).is_some_and(|text| text.is_empty()) && !is_named_as(key, "prefix path") {
            self.either([default, Value::Unknown(key.into())])
        } else {
            default
        }
    }

    /// What the project's own `.env` gives a variable that is named as a path, and so is no secret.
    pub(super) fn environment_variable(&mut self, reader: Site, name: &str) -> Option<Value> {
        let is_path = is_named_as(name, "prefix path paths routes version whitelist");
        if !is_path || throughline_core::secrets::is_secret_name(name) {
            return None;
        }
        let value = self.project.resources.variable(&self.program[reader.file].path, name)?;
        Some(self.string(&value))
    }

    /// pydantic's settings read each field from the environment.
    pub(super) fn fill_from_environment(&mut self, object: Value, class: ClassId, site: Site) {
        for field in self.project.fields_of(self[class].sym) {
            let name = self.program[field].name;
            let is_list = matches!(self.class_variable(class, field.def), Some(Value::List(_)));
            if is_list && self.project.resources.variable(&self.program[site.file].path, &name).is_some() {
                self.set_field(object, name, Value::Unknown(name));
            } else if let Some(value) = self.environment_variable(site, &name) {
                self.set_field(object, name, value);
            }
        }
    }

    /// In a helper such as `env(key, fallback)`, the variable that it reads is not set.
    pub(super) fn yields_to_default(&self, scope: ScopeId, value: Value) -> bool {
        let unit = self.unit(scope);
        let is_variable = |term: TermId| {
            self.receiver(term).is_some_and(|it| self.is_named(it, "env environ")) && !self.is_named(term, "get")
                || self.as_call(term).is_some() && self.is_setting(term)
        };
        let has_default = || {
            unit[self[scope].owner]
                .shape()
                .parameters
                .iter()
                .any(|it| words(&unit[*it].name).iter().any(|word| listed(word, "default fallback def")))
        };
        self.visit.is_none() && value.term().is_some_and(is_variable) && has_default()
    }

    /// Whether set-up asks which deployment this is. Routes and guards of each are then read.
    pub(super) fn depends_on_deployment(&self, scope: ScopeId, condition: ExprId) -> bool {
        let unit = self.unit(scope);
        let is_holder = |part: ExprId| unit[part].parent.is_some_and(|parent| unit[parent].name().is_some());
        let mut names =
            unit.descendants(condition).filter(|part| !is_holder(*part)).filter_map(|part| unit[part].name());
        let is_deployment = |name: Name| name.len() > 2 && is_named_as(&name, DEPLOYMENT_WORDS);
        let mut parts = unit.descendants(condition).filter(|_| unit.language.family == Family::Go);
        self.visit.is_none()
            && self.relevant.contains(&self[scope].file)
            && (names.any(is_deployment) || parts.any(|part| self.is_filled_from_file(self[scope].file.site(part))))
    }

    /// Whether `site` names a field of a Go struct that a settings file fills, so that its zero value is no default.
    fn is_filled_from_file(&self, site: Site) -> bool {
        let field = self.program[site].name().and_then(|_| self.project.resolver.definition(site));
        field.is_some_and(|field| {
            let unit = self.program.unit(field.file);
            let mut tags = unit[unit[field.def].annotations]
                .iter()
                .flat_map(|it| unit.descendants(*it))
                .filter_map(|it| unit.string(it));
            tags.any(|tag| ["mapstructure:", "yaml:", "toml:", "ini:"].iter().any(|kind| tag.contains(kind)))
        })
    }

    /// Flask's `app.config.from_object(…)` and its kin.
    fn fill_settings(&mut self, config: TermId, args: &[Arg], site: Site) -> Flow<()> {
        let mut members: Vec<_> = args.iter().filter_map(|arg| Some((arg.name?, arg.value))).collect();
        for mut source in args.positional().flat_map(|arg| self.alternatives(arg.value)).collect::<Vec<_>>() {
            if let Some(path) = self.exact(source) {
                source = self.import_dotted(site.file, &path);
            }
            let mut own =
                if let Value::Module(file) = source { self.module_entries(file)? } else { self.fields(source) };
            for class in self.lineage(source).into_iter().filter_map(Value::class) {
                own.extend(
                    self.enum_members(class)?
                        .into_iter()
                        .filter(|(name, _)| own.iter().all(|(known, _)| known != name))
                        .collect::<Vec<_>>(),
                );
            }
            members.extend(own);
        }

        for (name, _) in members.clone() {
            let value = self.either(members.iter().filter(|(other, _)| *other == name).map(|(_, value)| *value));
            self.set_member(Value::Term(config), name, value);
        }
        Ok(())
    }

    /// What a reader of settings gives: the project's own value for the key, or else the default that is passed.
    pub(super) fn setting(&mut self, callee: TermId, args: &[Arg], site: Site) -> Flow<Option<Value>> {
        let reader = self[callee].name.as_str();
        if let Some(config) = self.receiver(callee).filter(|_| listed(reader, "from_object from_mapping update")) {
            return self.fill_settings(config, args, site).map(|()| Some(Value::Null));
        }
        let Some(key) = args.at(0).and_then(|key| self.exact(key)) else { return Ok(None) };
        if !listed(reader, "get getOrThrow getenv getProperty config env Env str bool GetString GetBool") {
            return Ok(None);
        }
        if let Some(set) = self.receiver(callee).and_then(|config| self.field(Value::Term(config), &key)) {
            return Ok(Some(set));
        }
        let default = args
            .given(1, "default")
            .map(|it| it.value)
            .filter(|it| matches!(it, Value::Text(_) | Value::Bool(_) | Value::Number(_)));
        let default = self.environment_variable(site, &key).or(default.map(|default| self.as_default(default, &key)));
        let own = match self.program.family(site.file) {
            Family::Java => self.property(&key),
            Family::Script | Family::Go => self.project.resources.setting(&self.program[site.file].path, &key),
            _ => None,
        };
        let own = own.filter(|_| !throughline_core::secrets::is_secret_name(&key));
        Ok(self.registered_setting(&key, site)?.or(own.map(|text| self.scalar(&text))).or(default))
    }

    /// `app.prefix`, where `registerAs('app', …)` gives the section.
    fn registered_setting(&mut self, key: &str, site: Site) -> Flow<Option<Value>> {
        let (program, mut names) = (self.program, key.split('.'));
        let section = names.next();
        let calls = program
            .mentions("registerAs".into())
            .filter_map(|it| Some(it.file.site(program.unit(it.file).call_of(it.expr)?)));
        let mut calls = calls.filter(|call| program.script_package(call.file) == program.script_package(site.file));
        let factory = calls.find_map(|call| match program.unit(call.file).arguments(call.expr) {
            [name, factory] if self.text_at(call.file.site(*name)).as_deref() == section => {
                Some(call.file.site(*factory))
            }
            _ => None,
        });
        let Some(factory) = factory else { return Ok(None) };
        let function = self.constant(factory);
        let section = self.settled(factory.file, |machine| machine.apply(function, &[], factory));
        names.try_fold(section, |holder, name| self.member(holder, name.into(), None)).map(Some)
    }

    fn text_at(&mut self, site: Site) -> Option<std::rc::Rc<str>> {
        let value = self.constant(site);
        self.exact(value)
    }
}
