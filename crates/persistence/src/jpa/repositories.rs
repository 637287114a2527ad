//! Spring Data's repositories: which entity a call is about, and whose code implements it.

use throughline_program::{Frame, Nature, Resolver, Site, Sym};
use throughline_syntax::{DefKind, Family, Flags, Name};

use super::Jpa;
use super::annotation::Annotation;
use super::code::{Call, base_arguments};
use super::model::ClassId;
use crate::code::members;
use crate::{Catalog, Effects, Place, Project, Statement};

const OTHER_STORES: [&str; 9] =
    ["Mongo", "Elasticsearch", "Cassandra", "Couchbase", "Neo4j", "Solr", "KeyValue", "Redis", "Ldap"];

const EXECUTORS: [&str; 3] = ["SpecificationExecutor", "PredicateExecutor", "ByExampleExecutor"];

/// What a call's receiver is a repository of.
#[derive(Clone, Copy)]
pub(super) struct Repository {
    /// The project's interface, if the receiver has one.
    pub interface: Option<Sym>,
    /// None in generic code whose caller is not known.
    pub domain: Option<Sym>,
}

/// None for a type that is no repository of tables. A project's own base may come from a library that is not known.
fn domain_among(types: &[(Name, Vec<Option<Sym>>)]) -> Option<Option<Sym>> {
    let is_base = |name: &str| name.ends_with("Repository") || EXECUTORS.iter().any(|it| name.ends_with(it));
    let mut bases = types.iter().filter(|(name, arguments)| is_base(name) && !arguments.is_empty()).peekable();
    let is_elsewhere = types.iter().any(|(name, _)| OTHER_STORES.iter().any(|store| name.contains(store)));
    bases.peek().filter(|_| !is_elsewhere)?;
    Some(bases.find_map(|(_, arguments)| arguments[0]))
}

fn domain_of(resolver: &Resolver, interface: Sym) -> Option<Option<Sym>> {
    let defined = Annotation::on(resolver, interface, "RepositoryDefinition").map(|it| it.class("domainClass"));
    defined.or_else(|| domain_among(&resolver.library_types_of(interface)))
}

/// Each interface that Spring Data implements, with the class that it stores.
pub(super) fn all(project: &Project) -> Vec<(Sym, Sym)> {
    let interfaces = project.definitions(Family::Java).filter(|(_, it)| it.kind == DefKind::Interface);
    interfaces.filter_map(|(it, _)| Some((it, domain_of(project.resolver, it)??))).collect()
}

impl Jpa<'_> {
    /// All that a repository can be asked, which spares resolving most calls.
    pub(super) fn read_repository_methods(&self) -> impl Iterator<Item = Name> {
        let interfaces = self.repositories.iter().flat_map(|(it, _)| self.resolver.lineage(*it));
        let declared = interfaces.flat_map(|it| self.resolver.program.unit(it.file).members(it.def));
        declared.map(|(name, _)| name).chain(super::methods::inherited_names().map(Name::from))
    }

    /// A plain interface stands for the repositories that extend it.
    pub(super) fn repositories_at(&self, call: Call, frame: &Frame) -> Vec<Repository> {
        let resolver = self.resolver;
        if !self.repository_methods.contains(&call.name.into()) {
            return Vec::new();
        }
        let (interface, domain) = match call.receiver {
            Some(receiver) => {
                let is_instance = |it| if let Nature::Instance(class) = it { Some(class) } else { None };
                let interface = resolver.natures_in(receiver, frame).into_iter().find_map(is_instance);
                (interface, domain_among(&resolver.library_types_in(receiver, frame)))
            }
            None => (resolver.receiver_in(frame), None),
        };
        let is_inherited =
            || resolver.definitions_in(call.head, frame).iter().all(|it| !resolver.program[*it].is(Flags::STATIC));
        if interface.is_some_and(|it| self.model.id(it).is_some()) || call.receiver.is_none() && !is_inherited() {
            return Vec::new();
        }
        match (domain.flatten().map(Some).or_else(|| domain_of(resolver, interface?)).or(domain), interface) {
            (Some(domain), _) => {
                let in_this_run = || base_arguments(resolver, resolver.class_of_member(frame.function)?, frame).pop();
                vec![Repository {
                    interface,
                    domain: domain.or_else(|| in_this_run().filter(|_| call.receiver.is_none())),
                }]
            }
            (None, Some(plain)) if resolver.program[plain].kind == DefKind::Interface => {
                let extending = self.repositories.iter().filter(|(it, _)| resolver.subclasses(plain).contains(it));
                let mut found = Vec::from_iter(
                    extending.map(|(it, domain)| Repository { interface: Some(*it), domain: Some(*domain) }),
                );
                if found.iter().any(|it| it.domain != found[0].domain) {
                    // A generic interface that several share tells its class only by its type arguments.
                    let told = call.receiver.map(|it| self.type_arguments(it, frame)).unwrap_or_default();
                    found.retain(|it| it.domain.is_some_and(|domain| told.contains(&domain)));
                }
                found
            }
            _ => Vec::new(),
        }
    }

    /// Those of the declared type of the variable at `site`.
    fn type_arguments(&self, site: Site, frame: &Frame) -> Vec<Sym> {
        let declared = self.resolver.definition(site).and_then(|it| Some(it.file.site(self.resolver.program[it].ty?)));
        let Some(ty) = declared else { return Vec::new() };
        let unit = self.resolver.program.unit(ty.file);
        unit[ty.expr]
            .kind
            .children(unit)
            .flat_map(|it| self.resolver.classes_of_type(ty.file.site(it), frame))
            .collect()
    }

    /// Whether `call` is a repository's.
    pub(super) fn add_repository_call(
        &self,
        call: Call,
        frame: &Frame,
        catalog: &Catalog,
        effects: &mut Effects,
    ) -> bool {
        let (resolver, program) = (self.resolver, self.resolver.program);
        let repositories = self.repositories_at(call, frame);
        for Repository { interface, domain } in repositories.iter().copied() {
            let named = resolver.definitions_in(call.head, frame).first().copied();
            let count = named.map_or(call.arguments().count(), |it| program[it].shape().parameters.len());
            let fits =
                |it: &Sym| program[*it].kind == DefKind::Method && program[*it].shape().parameters.len() == count;
            // A repository may declare a plain interface's method again, to give it a query.
            let nearest = interface.filter(|it| named.is_some_and(|named| program.parent(named) != *it));
            let again = nearest.into_iter().flat_map(|it| resolver.members_of(it, call.name.into())).filter(fits);
            let declared =
                again.into_iter().find(|it| Annotation::among(resolver, *it, "Query EntityGraph").is_some()).or(named);
            effects.is_understood = true;
            if declared.is_some_and(|it| program[it].shape().body.is_some()) {
                continue;
            }
            let custom = interface.into_iter().flat_map(|it| self.custom_classes(it));
            let mut methods = custom
                .flat_map(|class| resolver.members_of(class, call.name.into()).into_iter().map(move |it| (it, class)));
            if let Some((method, class)) =
                methods.find(|(it, _)| named.is_some() && fits(it) && program[*it].shape().body.is_some())
            {
                let is_followed = resolver.callees(call.site, frame).frames.iter().any(|it| it.function == method);
                effects.calls.extend((!is_followed).then(|| resolver.frame_on(method, class)));
                continue;
            }
            let Some(domain) = domain else {
                effects.has_unknown_table = true;
                continue;
            };
            let Some(class) = self.model.id(domain) else { continue };
            match self.method_statement(class, interface, declared, Some((call, frame)), catalog) {
                Some(statement) => {
                    effects.statements.push(statement);
                    self.pass_over_base_class(call, frame, effects);
                }
                None => effects.has_unknown_table |= named.is_some() || call.receiver.is_some(),
            }
        }
        !repositories.is_empty()
    }

    /// A class that stands in for Spring Data's own base serves every entity, so the method's name tells more than
    /// its code does.
    fn pass_over_base_class(&self, call: Call, frame: &Frame, effects: &mut Effects) {
        let (resolver, callees) = (self.resolver, self.resolver.callees(call.site, frame).frames);
        let is_in_base = |it: &Frame| self.is_base_class(resolver.program.parent(it.function));
        if callees.iter().any(is_in_base) {
            effects.replaces_callees = true;
            effects.calls.extend(callees.into_iter().filter(|it| !is_in_base(it)));
        }
    }

    fn is_base_class(&self, class: Sym) -> bool {
        self.resolver.program[class].kind == DefKind::Class && domain_of(self.resolver, class) == Some(None)
    }

    /// The entities that a handler is given by their ids.
    pub(super) fn lookup_statement(&self, frame: &Frame) -> Option<Statement> {
        let (program, function) = (self.resolver.program, frame.function);
        let parameters = program[function].shape().parameters.iter();
        let classes = Vec::from_iter(parameters.filter_map(|it| self.class_looked_up_for(function.file.sym(*it))));
        let name = format!("{}.findById", self.model.classes[*classes.first()?].name);
        let mut statement = Statement::new("Spring Data", name, Place::of_sym(program, function));
        classes.into_iter().for_each(|class| self.model.load(&mut statement, class));
        Some(statement)
    }

    /// The classes that implement a repository's own methods: by Spring Data's rule, an interface's name and `Impl`.
    fn custom_classes(&self, interface: Sym) -> Vec<Sym> {
        let program = self.resolver.program;
        let implementing = |base: Sym| {
            let namesakes = program.defined_as(format!("{}Impl", program[base].name).as_str().into());
            namesakes.filter(|it| program[*it].kind == DefKind::Class && !self.is_base_class(*it))
        };
        self.resolver.lineage(interface).into_iter().flat_map(implementing).collect()
    }

    /// The statement of each method that a repository declares or inherits from the project's interfaces.
    pub(super) fn declared_statements(&self, catalog: &Catalog) -> impl Iterator<Item = Statement> {
        let (resolver, program) = (self.resolver, self.resolver.program);
        let of = move |interface: Sym, class: ClassId| {
            let custom = self.custom_classes(interface);

            let is_derived = move |it: &Sym| {
                let is_implemented = |class: &Sym| {
                    resolver.members_of(*class, program[*it].name).iter().any(|it| program[*it].shape().body.is_some())
                };
                program[*it].kind == DefKind::Method
                    && program[*it].shape().body.is_none()
                    && !custom.iter().any(is_implemented)
            };
            members(program, resolver.lineage(interface))
                .filter(is_derived)
                .filter_map(move |it| self.method_statement(class, Some(interface), Some(it), None, catalog))
        };
        let stored =
            self.repositories.iter().filter_map(|(interface, domain)| Some((*interface, self.model.id(*domain)?)));
        stored.flat_map(move |(interface, class)| of(interface, class))
    }
}
