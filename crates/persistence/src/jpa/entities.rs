//! Finding the entities, and the table of each.

use foldhash::HashMap;
use throughline_program::{Resolver, Sym};
use throughline_syntax::{DefKind, Family, Flags};

use super::annotation::Annotation;
use super::model::{Class, Model, Strategy};
use super::names::Names;
use super::{attributes, links, mentions, repositories};
use crate::{Catalog, Distinct, Mapping, Project, Table};

const RELATIONAL_PACKAGES: [&str; 3] =
    ["org.springframework.data.relational", "org.springframework.data.jdbc", "org.springframework.data.r2dbc"];
/// What marks a class as stored in something other than a table.
const DOCUMENTS: &str = "Document RedisHash KeySpace Node NodeEntity SolrDocument DynamoDBTable Entry Region Container";

pub(super) fn read(project: &Project, mapping: &mut Mapping) -> Model {
    let (program, resolver, mut model) = (project.program, project.resolver, Model::default());
    let mut found = jpa_classes(project);
    found.extend(relational_classes(project).into_iter().map(|class| (class, true)));
    // A parent comes before its children, so no chain of parents can be a cycle.
    found.sort_by_cached_key(|(class, _)| (resolver.lineage(*class).len(), *class));
    let mut names_by_module = HashMap::default();
    for (sym, is_relational) in found {
        let module = program.java_module(&program[sym.file].path);
        let names = match is_relational {
            true => Names::RELATIONAL,
            false => *names_by_module.entry(module).or_insert_with(|| Names::of(project, sym.file)),
        };
        add_class(resolver, &mapping.catalog, &mut model, sym, is_relational, names);
    }
    attributes::read(project, &mapping.catalog, &mut model);
    links::read(resolver, &mapping.catalog, &mut model);
    mentions::add(resolver, &mut model, mapping);
    model
}

fn classes<'p>(project: &'p Project) -> impl Iterator<Item = Sym> + 'p {
    project
        .definitions(Family::Java)
        .filter(|(_, it)| matches!(it.kind, DefKind::Class | DefKind::Record))
        .map(|(class, _)| class)
}

fn jpa_classes(project: &Project) -> Vec<(Sym, bool)> {
    let is_entity = |class: &Sym| {
        let unit = project.program.unit(class.file);
        unit.annotation(class.def, "Entity").is_some_and(|annotation| {
            let is_qualified = unit.dotted(unit.head(annotation)).is_some_and(|it| it.contains(".persistence."));
            is_qualified || unit.imports("javax.persistence") || unit.imports("jakarta.persistence")
        })
    };
    classes(project).filter(is_entity).map(|class| (class, false)).collect()
}

/// Spring Data JDBC needs no annotation, so the classes of repositories count too, and the classes that they hold.
fn relational_classes(project: &Project) -> Vec<Sym> {
    let (program, resolver) = (project.program, project.resolver);
    let uses = |package: &str| project.imports(Family::Java, package);
    if !RELATIONAL_PACKAGES.into_iter().any(uses) {
        return Vec::new();
    }
    let is_free = |class: &Sym| {
        matches!(program[*class].kind, DefKind::Class | DefKind::Record)
            && Annotation::among(resolver, *class, DOCUMENTS).or(Annotation::on(resolver, *class, "Entity")).is_none()
    };
    let is_marked = |class: &Sym| {
        Annotation::on(resolver, *class, "Table").is_some() && program.unit(class.file).imports(RELATIONAL_PACKAGES[0])
    };
    let stored = repositories::all(project).into_iter().map(|(_, domain)| domain);
    let mut found = Vec::from_iter(classes(project).filter(is_marked).chain(stored).filter(is_free));
    found.sort();
    let mut found = Distinct::from_iter(found);
    let (has_aggregates, mut next) = (!uses(RELATIONAL_PACKAGES[2]), 0);
    while let Some(class) = found.get(next).copied().filter(|_| has_aggregates) {
        found.extend(attributes::aggregated_classes(project, class).into_iter().filter(is_free));
        next += 1;
    }
    found.into_vec()
}

fn add_class(resolver: &Resolver, catalog: &Catalog, model: &mut Model, sym: Sym, is_relational: bool, names: Names) {
    let (definition, annotation) = (&resolver.program[sym], |name| Annotation::on(resolver, sym, name));
    let name = annotation("Entity").and_then(|it| it.text("name")).map_or(definition.name, |it| it.as_str().into());
    let bases = resolver.lineage(sym).into_iter().skip(1).filter(|_| !is_relational);
    let bases = Vec::from_iter(bases.filter_map(|base| model.id(base)));
    let parent = bases.first().map(|id| &model.classes[*id]);
    let strategy = match annotation("Inheritance") {
        _ if let Some(parent) = parent => parent.strategy,
        Some(it) if it.says("strategy", "JOINED") => Strategy::Joined,
        Some(it) if it.says("strategy", "TABLE_PER_CLASS") => Strategy::TablePerClass,
        _ => Strategy::SingleTable,
    };
    let shared = parent.filter(|_| strategy == Strategy::SingleTable).map(|it| it.table);
    let class = Class {
        sym,
        name,
        package: resolver.program.unit(sym.file).package.unwrap_or_default(),
        table: shared.unwrap_or_else(|| table(annotation("Table"), &[&name], names, catalog)),
        has_rows: !(strategy == Strategy::TablePerClass && definition.is(Flags::ABSTRACT)),
        is_relational,
        names,
        parent: bases.first().copied(),
        descendants: Vec::new(),
        strategy,
        attributes: Vec::new(),
        on_load: Vec::new(),
        on_delete: Vec::new(),
    };
    let id = model.classes.len();
    bases.into_iter().for_each(|base| model.classes[base].descendants.push(id));
    model.by_sym.insert(sym, id);
    model.classes.push(class);
}

/// The table that a `@Table`, a `@JoinTable` or the like names, or else the first of `defaults`.
pub(super) fn table(annotation: Option<Annotation>, defaults: &[&str], names: Names, catalog: &Catalog) -> Table {
    let schema = annotation.and_then(|it| it.text("schema"));
    match annotation.and_then(Annotation::given_name) {
        Some((given, _)) => names.for_given_name().table(catalog, schema.as_deref(), &[&given]),
        None => names.table(catalog, schema.as_deref(), defaults),
    }
}
