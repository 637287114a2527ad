//! Adding the entities to the mapping, with each line of theirs that names a table or a column.

use throughline_program::{Resolver, Site};

use super::annotation::Annotation;
use super::code::text_at;
use super::model::{Attribute, Class, Column, Kind, Link, Model};
use crate::{Binding, Catalog, Entity, Field, Mapping, Mention, MentionKind, Mode, Place, Statement, Table, Touch};

pub(super) fn add(resolver: &Resolver, model: &mut Model, mapping: &mut Mapping) {
    for class in model.classes.iter().filter(|it| it.has_rows) {
        mapping.add_entity(entity(resolver, class));
        class.attributes.iter().for_each(|attribute| add_attribute(resolver, class, attribute, mapping));
    }
    for class in &model.classes {
        add_constraints(resolver, class, mapping);
        class.attributes.iter().for_each(|it| add_relation_settings(resolver, model, class, it, mapping));
    }
    for class in &mut model.classes {
        add_sql(resolver, class, mapping);
    }
}

fn entity(resolver: &Resolver, class: &Class) -> Entity {
    let program = resolver.program;
    let fields = class.own_attributes().flat_map(|attribute| {
        attribute.columns().iter().map(|column| Field {
            name: attribute.path.as_str().into(),
            sym: Some(attribute.sym),
            place: Place::of_sym(program, attribute.sym),
            table: column.table,
            column: column.name,
            is_loaded: true,
        })
    });
    let given = Annotation::on(resolver, class.sym, "Table").and_then(Annotation::given_name);
    let place = given.map_or(Place::of_sym(program, class.sym), |(_, place)| place);
    Entity { name: class.name, class: Some(class.sym), place, table: class.table, fields: fields.collect() }
}

fn add_attribute(resolver: &Resolver, class: &Class, attribute: &Attribute, mapping: &mut Mapping) {
    let (symbol, own) = (format!("{}.{}", class.name, attribute.path), Place::of_sym(resolver.program, attribute.sym));
    let mention =
        |place, table, column| Mention { kind: MentionKind::Field, place, symbol: symbol.clone(), table, column };
    let owned = attribute.relation().filter(|it| it.mapped_by.is_none());
    if let Some(Link::Between(table)) = owned.map(|it| it.link) {
        let given = Annotation::among(resolver, attribute.annotated, "JoinTable CollectionTable");
        mapping.add_table(mention(given.and_then(Annotation::given_name).map_or(own, |(_, it)| it), table, None));
    }
    for column in owned.map_or(attribute.columns(), |it| &it.columns) {
        mapping.add_table(mention(column.given_at.unwrap_or(own), column.table, Some(column.name)));
    }
    for Column { table, name, .. } in attribute.columns().iter().filter(|_| attribute.is_in_element) {
        mapping.bindings.push(Binding { class: class.sym, field: attribute.sym, table: *table, column: *name });
    }
}

fn setting(class: &Class, place: Place, table: Table, column: &str) -> Mention {
    Mention { kind: MentionKind::Setting, place, symbol: class.name.to_string(), table, column: Some(column.into()) }
}

/// The first word of each item of a list such as `name asc, id`.
fn listed_names(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter_map(|item| item.split_whitespace().next())
}

fn add_constraints(resolver: &Resolver, class: &Class, mapping: &mut Mapping) {
    for (name, key) in [("Index", "columnList"), ("UniqueConstraint", "columnNames")] {
        for (list, place) in Annotation::all_on(resolver, class.sym, name).into_iter().flat_map(|it| it.texts(key)) {
            let columns = listed_names(&list).map(|name| class.names.column(&mapping.catalog, class.table, &[name]));
            mapping.mentions.extend(columns.map(|column| setting(class, place, class.table, &column)));
        }
    }
    for secondary in Annotation::all_on(resolver, class.sym, "SecondaryTable") {
        let Some((name, place)) = secondary.given_name() else { continue };
        let (table, symbol) = (class.names.table(&mapping.catalog, None, &[&name]), class.name.to_string());
        mapping.add_table(Mention { kind: MentionKind::Entity, place, symbol, table, column: None });
    }
    let discriminator = Annotation::on(resolver, class.sym, "DiscriminatorColumn").and_then(Annotation::given_name);
    if let Some((name, place)) = discriminator {
        let column = class.names.column(&mapping.catalog, class.table, &[&name]);
        mapping.add_table(setting(class, place, class.table, &column));
    }
}

/// A relation names fields and columns of its target.
fn add_relation_settings(resolver: &Resolver, model: &Model, class: &Class, attribute: &Attribute, to: &mut Mapping) {
    let Some((relation, target)) = attribute.relation().and_then(|it| Some((it, &model.classes[it.target?]))) else {
        return;
    };
    let texts = |name, key| {
        Annotation::all_on(resolver, attribute.annotated, name).into_iter().flat_map(move |it| it.texts(key))
    };
    for (list, place) in texts("OrderBy", "value").chain(texts("MapKey", "name")).chain(relation.mapped_by.clone()) {
        let columns = listed_names(&list).filter_map(|path| target.attribute(path)).flat_map(Attribute::columns);
        to.mentions.extend(columns.map(|column| setting(class, place, column.table, &column.name)));
    }
    let join_table = Annotation::on(resolver, attribute.annotated, "JoinTable");
    let from_owner = join_table.map(|it| it.nested("joinColumns")).unwrap_or_default();
    for join in Annotation::all_on(resolver, attribute.annotated, "JoinColumn") {
        let is_to_owner = relation.link == Link::TargetTable || from_owner.iter().any(|it| it.site == join.site);
        let referred = if is_to_owner { class } else { target };
        for (name, place) in join.texts("referencedColumnName") {
            let column = referred.names.column(&to.catalog, referred.table, &[&name]);
            to.mentions.push(setting(class, place, referred.table, &column));
        }
    }
}

/// The SQL that Hibernate's annotations add to an entity's statements.
fn add_sql(resolver: &Resolver, class: &mut Class, mapping: &mut Mapping) {
    let (sym, table) = (class.sym, class.table);
    let read = |before: &str, site: Site, after: &str, catalog: &Catalog| {
        let mut statement = Statement::new("", "", Place::of_sym(resolver.program, sym));
        text_at(resolver, site).between(before, after).add_to(&mut statement, catalog);
        statement.touches
    };
    let (catalog, from) = (&mapping.catalog, format!(" FROM {table} "));
    for attribute in &class.attributes {
        if let Kind::Formula(site) = attribute.kind {
            class.on_load.extend(read("SELECT (", site, &format!("){from}"), catalog));
        }
    }
    for holder in resolver.lineage(sym) {
        let argument = |name, key| Annotation::on(resolver, holder, name).and_then(|it| it.argument(key));
        for site in [argument("Where", "clause"), argument("SQLRestriction", "value")].into_iter().flatten() {
            class.on_load.extend(read(&format!("SELECT 1{from}WHERE "), site, "", catalog));
        }
        if let Some(site) = argument("SQLDelete", "sql").filter(|_| holder == sym) {
            class.on_delete.extend(
                read("", site, "", catalog).into_iter().filter(|it| it.mode == Mode::Write || it.column.is_some()),
            );
        }
    }
    // Each is listed once, and not with every statement that it is a part of.
    let symbol = class.name.to_string();
    for Touch { table, column, named_at, .. } in class.on_load.iter_mut().chain(&mut class.on_delete) {
        let (kind, table, column) = (MentionKind::Setting, *table, *column);
        mapping.mentions.extend(named_at.take().map(|place| Mention {
            kind,
            place,
            symbol: symbol.clone(),
            table,
            column,
        }));
    }
}
