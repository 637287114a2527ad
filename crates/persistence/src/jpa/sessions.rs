//! JPA's `EntityManager`, Hibernate's `Session`, and Spring's templates around them.

use throughline_core::text::{among, listed};
use throughline_program::{Frame, Site};
use throughline_sql::usage::HOLE;
use throughline_syntax::DefKind;

use super::Jpa;
use super::code::{Call, base_arguments, local};
use super::jpql::Query;
use super::methods::is_saving;
use super::model::ClassId;
use crate::code::name_around;
use crate::strings::texts_of;
use crate::{Catalog, Effects, Place, SqlText, Statement};

/// Hibernate's `Session` is an `EntityManager`, and other libraries' are not.
const TYPES: &str = "EntityManager StatelessSession HibernateTemplate HibernateOperations R2dbcEntityTemplate \
    R2dbcEntityOperations JdbcAggregateTemplate JdbcAggregateOperations";
const PROVIDERS: &str = "getCurrentSession openSession openStatelessSession currentSession createEntityManager \
    getEntityManager getHibernateTemplate unwrap";
const LOADING: &str = "find get load loadAll getReference refresh byId bySimpleNaturalId byNaturalId byMultipleIds \
    createCriteria findById findAll findAllById findByExample select selectOne";
const DELETING: &str = "remove delete deleteAll deleteById";
const QUERYING: &str = "createQuery createSelectionQuery createMutationQuery bulkUpdate";
const NATIVE: &str = "createNativeQuery createSQLQuery createNativeMutationQuery";
const NAMED: &str = "createNamedQuery getNamedQuery getNamedNativeQuery findByNamedQuery";
const PROCEDURES: &str = "createStoredProcedureQuery createNamedStoredProcedureQuery createStoredProcedureCall";

impl Jpa<'_> {
    pub(super) fn is_on_session(&self, call: Call, frame: &Frame) -> bool {
        let names = [LOADING, DELETING, QUERYING, NATIVE, NAMED, PROCEDURES];
        let Some(receiver) =
            call.receiver.filter(|_| is_saving(call.name) || names.iter().any(|it| listed(call.name, it)))
        else {
            return false;
        };
        let provider = Call::at(self.resolver, receiver).filter(|it| listed(it.name, PROVIDERS));
        provider.is_some_and(|it| self.resolver.definitions_in(it.head, frame).is_empty())
            || self.resolver.library_types_in(receiver, frame).iter().any(|(name, _)| listed(name, TYPES))
    }

    pub(super) fn add_session_call(&self, call: Call, frame: &Frame, catalog: &Catalog, effects: &mut Effects) {
        let (resolver, place) = (self.resolver, Place::of_site(self.resolver.program, call.site));
        let told = call.arguments().find_map(|it| self.model.among(&resolver.classes_in(it, frame)));
        let mut statement = Statement::new("JPA", self.name_around(call.site), place);
        effects.is_understood = true;
        match (call.name, call.argument(0)) {
            (name, _) if listed(name, PROCEDURES) => statement.unknown.push(place),
            (name, Some(text)) if listed(name, NAMED) => {
                let name = resolver.constant(text).map(|it| it.text);
                match self.named_queries.iter().find(|it| Some(&it.name) == name.as_ref()) {
                    Some(named) => self.add_named_query(&mut statement, named, catalog),
                    None => statement.unknown.push(place),
                }
            }
            // The SQL itself is read as any other is.
            (name, _) if listed(name, NATIVE) => {
                told.into_iter().for_each(|it| self.model.load_relations(&mut statement, it))
            }
            (name, Some(argument))
                if listed(name, QUERYING) || name == "find" && told.is_none() && self.is_text(argument, frame) =>
            {
                let is_given =
                    local(resolver, argument).is_some_and(|it| resolver.program[it].kind == DefKind::Parameter);
                // A criteria query is read where it is built, and a parameter's text where it is written.
                if self.is_text(argument, frame) && !is_given {
                    let texts = texts_of(argument, resolver, frame);
                    effects.statements.extend(texts.iter().map(|text| self.query_statement(text, argument, frame)));
                }
            }
            (name, _) => {
                let given = || self.model.among(&resolver.classes_in(self.supplier(call)?, frame));
                let Some(class) = told.or_else(given).or_else(|| self.class_of_generic_code(frame)) else {
                    effects.has_unknown_table |= call.arguments().all(|it| resolver.classes_in(it, frame).is_empty());
                    return;
                };
                statement.name = format!("{}.{name}", self.model.classes[class].name);
                match name {
                    _ if is_saving(name) => self.add_saving(&mut statement, class, call, frame),
                    _ if listed(name, DELETING) => self.model.delete(&mut statement, class),
                    _ => self.model.load(&mut statement, class),
                }
            }
        }
        effects.statements.extend(Some(statement).filter(|it| !it.is_empty()));
    }

    fn is_text(&self, argument: Site, frame: &Frame) -> bool {
        self.resolver.library_types_in(argument, frame).iter().any(|(name, _)| name == "String")
            || texts_of(argument, self.resolver, frame)[0].text().contains(char::is_alphabetic)
    }

    /// A generic DAO keeps its entity's class in a field, which only its type argument tells.
    pub(super) fn class_of_generic_code(&self, frame: &Frame) -> Option<ClassId> {
        let (resolver, class) = (self.resolver, self.resolver.receiver_in(frame)?);
        let lineage = resolver.lineage(class).into_iter();
        lineage.flat_map(|it| base_arguments(resolver, it, frame)).find_map(|it| self.model.id(it))
    }

    pub(super) fn name_around(&self, site: Site) -> String {
        name_around(self.resolver.program, site).unwrap_or_default()
    }

    pub(super) fn query_statement(&self, text: &SqlText, site: Site, frame: &Frame) -> Statement {
        let place = text.place_at(0).unwrap_or(Place::of_site(self.resolver.program, site));
        let mut statement = Statement::new("JPA", self.name_around(site), place);
        let own = text.text().contains(HOLE).then(|| self.class_of_generic_code(frame)).flatten();
        Query { model: &self.model, text, file: site.file, own }.add_to(&mut statement);

        statement
    }

    /// An entity and its table may have one name, and then only what runs the text tells its language.
    pub(super) fn is_jpql(&self, text: &SqlText, site: Site, frame: &Frame) -> bool {
        let (unit, taker) = (self.resolver.program.unit(site.file), Call::taking(self.resolver, site));
        if let Some(call) = taker.filter(|it| self.is_on_session(*it, frame)) {
            return !listed(call.name, NATIVE);
        }
        let uses_jdbc = unit.imports("org.springframework.jdbc")
            || ["prepareStatement", "createStatement"]
                .into_iter()
                .any(|it| self.resolver.program.files_naming(it.into()).contains(&site.file));
        let mut words = text.text().split_whitespace();
        let is_hql = words.next().is_some_and(|it| among(it, "from"));
        let is_sql = words.any(|it| it == "*" || it.ends_with(".*"))
            || taker.is_some_and(|it| it.name.to_lowercase().contains("sql"));
        Query { model: &self.model, text, file: site.file, own: None }.names_an_entity()
            && (is_hql || !uses_jdbc && !is_sql)
    }
}
