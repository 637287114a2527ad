//! MapStruct's mappers and the copying of beans, whose code is not in the source and reads or fills relations.

use std::sync::LazyLock;

use regex::Regex;
use throughline_core::text::listed;
use throughline_program::{Frame, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Flags, Role};

use super::Jpa;
use super::annotation::Annotation;
use super::code::Call;
use super::model::{Attribute, ClassId};
use super::paths::{Path, Purpose};
use crate::code::members;
use crate::naming::decapitalised;
use crate::{Distinct, Effects, Mention, MentionKind, Place, Statement};

/// The calls of libraries that fill one object from another.
const COPYING: &str = "copyProperties copy map toBean";

/// In an `expression`: a variable and the getters that follow it.
static GETTERS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+(?:\.get\w+\(\))+").expect("a valid pattern"));
/// A method that it calls, and the field that it is called on.
static CALLED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:(\w+)\.)?(\w+)\(").expect("a valid pattern"));

/// One method that MapStruct implements.
struct Mapper<'p> {
    /// The mapper that it is called on.
    class: Sym,
    method: Sym,
    rules: Vec<Annotation<'p>>,
    /// Each parameter's name, and the project's class that it holds.
    sources: Vec<(&'static str, Option<Sym>)>,
    target: Option<Sym>,
    /// The position of a `@MappingTarget`.
    target_at: Option<usize>,
    /// Properties of one name are mapped with no rule.
    is_implicit: bool,
}

/// An entity that a call fills from other objects.
pub(super) struct Filling {
    pub class: ClassId,
    /// The argument that is filled. None where it is the result.
    pub object: Option<Site>,
    /// None where the source's properties are not known.
    pub fields: Option<Vec<Sym>>,
}

impl<'p> Mapper<'p> {
    fn rule_for(&self, property: &str) -> Option<Annotation<'p>> {
        self.rules.iter().copied().find(|it| it.text("target").is_some_and(|it| first_name(&it) == property))
    }
}

fn first_name(path: &str) -> &str {
    path.split('.').next().unwrap_or_default()
}

impl<'p> Jpa<'p> {
    fn class_of(&self, sym: Sym, frame: &Frame) -> Option<Sym> {
        self.resolver.classes_of_type(sym.file.site(self.resolver.program[sym].ty?), frame).pop()
    }

    fn mapper(&self, frame: &Frame) -> Option<Mapper<'p>> {
        let (resolver, method, definition) = (self.resolver, frame.function, &self.resolver.program[frame.function]);
        let is_open = definition.kind == DefKind::Method && definition.shape().body.is_none();
        let class = resolver.receiver_in(frame).filter(|_| is_open && !definition.is(Flags::IMPLIED))?;
        resolver.program.unit(class.file).annotation(class.def, "Mapper")?;
        resolver.program.unit(class.file).imports("org.mapstruct").then_some(())?;
        let mut parameters = Vec::from_iter(definition.shape().parameters.iter().map(|it| method.file.sym(*it)));
        let target_at = parameters.iter().position(|it| Annotation::on(resolver, *it, "MappingTarget").is_some());
        let target = self.class_of(target_at.map_or(method, |at| parameters.remove(at)), frame);
        let source = |it: Sym| (resolver.program[it].name.as_str(), self.class_of(it, frame));
        let settings = Annotation::on(resolver, method, "BeanMapping");
        Some(Mapper {
            class,
            method,
            rules: Annotation::all_on(resolver, method, "Mapping"),
            sources: parameters.into_iter().map(source).collect(),
            target,
            target_at,
            is_implicit: settings.is_none_or(|it| it.flag("ignoreByDefault") != Some(true)),
        })
    }

    fn methods_of(&self, class: Sym) -> impl Iterator<Item = Sym> {
        let program = self.resolver.program;
        members(program, self.resolver.lineage(class)).filter(|it| program[*it].kind == DefKind::Method)
    }

    /// A `source` starts at a parameter's name or, where there is one parameter, at its property.
    fn source_path(&self, mapper: &Mapper, written: &str, place: Place) -> Option<Path<'_>> {
        let named = mapper.sources.iter().find(|(name, _)| *name == first_name(written));
        let (name, class) = named.or(mapper.sources.first().filter(|_| mapper.sources.len() == 1))?;
        let rest = if named.is_some() { written[name.len()..].trim_start_matches('.') } else { written };
        Some(self.model.root(self.model.id((*class)?)?).along(rest, place))
    }

    /// The lazy relations that the generated code reads, and the mapper's own methods that it calls.
    pub(super) fn add_mapper_run(&self, frame: &Frame, effects: &mut Effects) {
        let (resolver, program) = (self.resolver, self.resolver.program);
        let Some(mapper) = self.mapper(frame) else { return };
        let name = format!("{}.{} (lazy)", program[mapper.class].name, program[mapper.method].name);
        let mut statement = Statement::new("JPA", name, Place::of_sym(program, mapper.class));
        let run = |method| resolver.frame_on(method, mapper.class);

        // A method for lists leaves the work to the one for an item.
        let is_same = |it: &Mapper| {
            it.target == mapper.target && it.sources.iter().map(|it| it.1).eq(mapper.sources.iter().map(|it| it.1))
        };
        let has_rules = |it: &Sym| {
            Annotation::on(resolver, *it, "Named").is_none()
                && self.mapper(&run(*it)).is_some_and(|it| is_same(&it) && !it.rules.is_empty())
        };
        if let Some(method) = self.methods_of(mapper.class).filter(|_| mapper.rules.is_empty()).find(has_rules) {
            return effects.calls.push(run(method));
        }
        for rule in &mapper.rules {
            let names = Vec::from_iter(rule.texts("qualifiedByName").into_iter().map(|(name, _)| name));
            let is_named = |it: &Sym| {
                Annotation::on(resolver, *it, "Named")
                    .and_then(|it| it.text("value"))
                    .is_some_and(|it| names.contains(&it))
            };
            let named = Vec::from_iter(self.methods_of(mapper.class).filter(is_named).map(run));
            let takes_only_id = named
                .iter()
                .filter_map(|it| self.mapper(it))
                .any(|it| !it.is_implicit && it.rules.iter().all(|it| it.text("source").is_some_and(|it| it == "id")));
            let mut sources = rule.texts("source");
            for (expression, place) in rule.texts("expression") {
                let chains = GETTERS.find_iter(&expression).map(|it| it.as_str().replace("()", ""));
                sources.extend(chains.map(|it| (Vec::from_iter(it.split(".get").map(decapitalised)).join("."), place)));
                self.add_expression_calls(&mapper, &expression, effects);
            }
            for path in sources.iter().filter_map(|(written, place)| self.source_path(&mapper, written, *place)) {
                path.add_lazy_loads_to(&mut statement, if takes_only_id { Purpose::Compared } else { Purpose::Loaded });
            }
            effects.calls.extend(named);
        }
        let is_hook = |it: &Sym| {
            let takes = |def: &_| self.class_of(it.file.sym(*def), &run(*it));
            let is_given = |class| class == mapper.target || mapper.sources.iter().any(|it| it.1 == class);
            Annotation::among(resolver, *it, "BeforeMapping AfterMapping").is_some()
                && program[*it].shape().parameters.iter().map(takes).filter(Option::is_some).all(is_given)
        };
        effects.calls.extend(self.methods_of(mapper.class).filter(is_hook).map(run));
        for class in mapper.sources.iter().filter_map(|it| self.model.id(it.1?)).filter(|_| mapper.is_implicit) {
            let has_rule = |name: &str| {
                mapper
                    .rule_for(name)
                    .is_some_and(|it| it.argument("source").is_none() || it.argument("qualifiedByName").is_some())
            };
            mapper.target.into_iter().for_each(|target| self.add_copied(&mut statement, class, target, has_rule));
        }
        effects.statements.extend(Some(statement).filter(|it| !it.touches.is_empty()));
    }

    fn add_expression_calls(&self, mapper: &Mapper, expression: &str, effects: &mut Effects) {
        let resolver = self.resolver;
        for found in CALLED.captures_iter(expression) {
            let class = match found.get(1).map(|it| it.as_str()).filter(|it| *it != "this") {
                Some(field) => {
                    let field = resolver.members_of(mapper.class, field.into()).pop();
                    field.and_then(|it| self.class_of(it, &Frame::of(it)))
                }
                None => Some(mapper.class),
            };
            for class in class.iter().flat_map(|it| [it].into_iter().chain(resolver.subclasses(*it))) {
                let methods = resolver.members_of(*class, found[2].into()).into_iter();
                let methods = methods.filter(|it| resolver.program[*it].kind == DefKind::Method);
                effects.calls.extend(methods.map(|it| resolver.frame_on(it, *class)));
            }
        }
    }

    /// Loads each lazy relation that `target` has a property for, to any depth.
    fn add_copied(&self, statement: &mut Statement, class: ClassId, target: Sym, is_left: impl Fn(&str) -> bool) {
        let (mut pairs, mut at) = (Distinct::from_iter([(class, target)]), 0);
        while let Some((class, target)) = pairs.get(at).copied() {
            for (attribute, relation) in self.model.classes[class].relations() {
                let property = self.resolver.members_of(target, attribute.name().into()).pop();
                let Some(property) = property.filter(|_| at > 0 || !is_left(attribute.name())) else { continue };
                if !relation.is_eager {
                    self.model.load_relation(statement, class, attribute);
                }
                // An entity in the result is handed over as it is.
                let inner = self.class_of(property, &Frame::of(property)).filter(|it| self.model.id(*it).is_none());
                pairs.extend(relation.target.zip(inner));
            }
            at += 1;
        }
    }

    /// The source and the target of a library's call that copies a bean.
    fn copied(&self, call: Call, frame: &Frame) -> Option<(Site, Site)> {
        let arguments = call.argument(0).zip(call.argument(1)).filter(|_| listed(call.name, COPYING))?;
        let is_apache = self.resolver.program.unit(call.site.file).imports("org.apache.commons.beanutils");
        let ordered = if is_apache { (arguments.1, arguments.0) } else { arguments };
        self.resolver.definitions_in(call.head, frame).is_empty().then_some(ordered)
    }

    /// ModelMapper and Dozer go into relations, where Spring's `copyProperties` passes over them.
    pub(super) fn copy_statement(&self, call: Call, frame: &Frame) -> Option<Statement> {
        let (source, target) = self.copied(call, frame).filter(|_| call.name == "map")?;
        let class = self.model.among(&self.resolver.classes_in(source, frame))?;
        let name = format!("{} (lazy, in a copy)", self.model.classes[class].name);
        let mut statement = Statement::new("JPA", name, Place::of_site(self.resolver.program, call.site));
        self.add_copied(&mut statement, class, self.resolver.classes_in(target, frame).pop()?, |_| false);
        Some(statement).filter(|it| !it.touches.is_empty())
    }

    pub(super) fn filling(&self, call: Call, frame: &Frame, callees: &[Frame]) -> Option<Filling> {
        let resolver = self.resolver;
        let fields = |class: ClassId, is_set: &dyn Fn(&str) -> bool| {
            let attributes = self.model.classes[class].attributes.iter();
            Vec::from_iter(attributes.filter(|it| is_set(first_name(&it.path))).map(|it| it.sym))
        };
        let has = |class: Sym, name: &str| !resolver.members_of(class, name.into()).is_empty();
        if let Some((source, target)) = self.copied(call, frame) {
            let class = self.model.among(&resolver.classes_in(target, frame))?;
            let object = Some(target).filter(|it| !matches!(resolver.program[*it].kind, ExprKind::ClassOf(_)));
            let source = resolver.classes_in(source, frame).pop();
            return Some(Filling { class, object, fields: source.map(|it| fields(class, &|name| has(it, name))) });
        }
        let mapper = callees.iter().find_map(|it| self.mapper(it))?;
        let class = self.model.id(mapper.target?)?;
        let is_set = |name: &str| match mapper.rule_for(name) {
            Some(rule) => rule.flag("ignore") != Some(true),
            None => mapper.sources.iter().any(|(own, class)| *own == name || class.is_some_and(|it| has(it, name))),
        };
        // A generated class, which is not in the project, may have any property.
        let is_known = mapper.sources.iter().any(|(_, class)| class.is_some());
        let may_be_set = |name: &str| is_set(name) || !is_known && mapper.rule_for(name).is_none();
        let object = mapper.target_at.and_then(|at| call.argument(at));
        Some(Filling { class, object, fields: Some(fields(class, &may_be_set)) })
    }

    /// The `@Mapping`s that name an entity's field.
    pub(super) fn mapper_mentions(&self) -> Vec<Mention> {
        let (program, mut mentions) = (self.resolver.program, Vec::new());
        let annotations = program.mentions("Mapping".into()).filter(|it| program[*it].role == Role::Annotation);
        let mut methods = Vec::from_iter(annotations.map(|it| it.file.sym(program[it].owner)));
        methods.dedup();
        for mapper in methods.into_iter().filter_map(|it| self.mapper(&Frame::of(it))) {
            let symbol = program.unit(mapper.method.file).qualified_name(mapper.method.def);
            let target = mapper.target.and_then(|it| self.model.id(it)).map(|it| self.model.root(it));
            for (key, (written, place)) in ["source", "target"]
                .into_iter()
                .flat_map(|key| mapper.rules.iter().flat_map(move |rule| rule.texts(key)).map(move |text| (key, text)))
            {
                let path = match key {
                    "source" => self.source_path(&mapper, &written, place),
                    _ => target.as_ref().map(|it| it.along(&written, place)),
                };
                for column in path.iter().flat_map(Path::attributes).flat_map(Attribute::columns) {
                    let (kind, table, column) = (MentionKind::Setting, column.table, Some(column.name));
                    mentions.push(Mention { kind, place, symbol: symbol.clone(), table, column });
                }
            }
        }
        mentions
    }
}
