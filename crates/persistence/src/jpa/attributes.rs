//! What each stored member of an entity is: a column, an embedded object or a relation.

use throughline_program::{Nature, Resolver, Sym};

use super::annotation::Annotation;
use super::entities;
use super::members::{Member, mapped_lineage, maps_getters, stored_members};
use super::model::{Attribute, Class, Column, Kind, Link, Model, Relation, Strategy};
use crate::{Catalog, Place, Project, Table};

/// Objects that embed each other can double their fields at each step.
const ATTRIBUTE_LIMIT: usize = 2000;
const RELATIONS: &str = "ManyToOne OneToOne OneToMany ManyToMany";

struct Reader<'r> {
    project: &'r Project<'r>,
    catalog: &'r Catalog,
    model: &'r Model,
    class: &'r Class,
    maps_getters: bool,
    attributes: Vec<Attribute>,
    members_seen: usize,
}

/// What the members of an entity or of an embedded object take from around them.
#[derive(Clone)]
struct Around<'r> {
    table: Table,
    path: String,
    column_prefix: String,
    embedders: Vec<Sym>,
    /// The `@Column`s of `@AttributeOverride`s by their paths, the outermost first.
    overrides: Vec<(String, Annotation<'r>)>,
    is_id: bool,
    is_in_element: bool,
}

pub(super) fn read(project: &Project, catalog: &Catalog, model: &mut Model) {
    for id in (0..model.classes.len()).take_while(|_| !project.cancel.is_cancelled()) {
        let class = &model.classes[id];
        let maps_getters = !class.is_relational && maps_getters(project.resolver, class.sym);
        let attributes =
            Reader { project, catalog, model, class, maps_getters, attributes: Vec::new(), members_seen: 0 }.read();
        attributes.iter().for_each(|it| model.holders.entry(it.sym).or_default().push(id));
        model.classes[id].attributes = attributes;
    }
}

/// The project's class that a member of `class` holds, alone or in a collection.
fn held_class(resolver: &Resolver, member: &Member, class: Sym) -> Option<Sym> {
    let ty = member.annotated.file.site(resolver.program[member.annotated].ty?);
    resolver.classes_of_type(ty, &resolver.frame_on(member.annotated, class)).pop()
}

/// As [`held_class`], leaving out a reference to another aggregate, which is only its id.
fn aggregated_class(resolver: &Resolver, member: &Member, class: Sym) -> Option<Sym> {
    let ty = member.sym.file.site(resolver.program[member.sym].ty?);
    let is_reference = |it: &Nature| matches!(it, Nature::Foreign(name) if name.ends_with("AggregateReference"));
    let is_column = resolver.type_natures(ty).iter().any(is_reference)
        || Annotation::among(resolver, member.sym, "Embedded Nullable Empty Id").is_some();
    held_class(resolver, member, class).filter(|_| !is_column)
}

/// The classes that Spring Data JDBC stores along with `class`.
pub(super) fn aggregated_classes(project: &Project, class: Sym) -> Vec<Sym> {
    let members =
        mapped_lineage(project.resolver, class, true).into_iter().flat_map(|it| stored_members(project, it, false));
    members.filter_map(|member| aggregated_class(project.resolver, &member, class)).collect()
}

impl<'r> Reader<'r> {
    fn read(mut self) -> Vec<Attribute> {
        let lineage = mapped_lineage(self.project.resolver, self.class.sym, self.class.is_relational);
        let overrides = Vec::from_iter(lineage.iter().rev().flat_map(|it| self.overrides(*it, "")));
        for (at, holder) in lineage.iter().enumerate() {
            // A mapped superclass's columns are in the table of the first entity below it.
            let owner = lineage[at..].iter().find_map(|it| self.model.id(*it)).map(|id| &self.model.classes[id]);
            let table = owner.filter(|_| self.class.strategy == Strategy::Joined).unwrap_or(self.class).table;
            let (path, column_prefix, embedders) = Default::default();
            let overrides = overrides.clone();
            let around =
                Around { table, path, column_prefix, embedders, overrides, is_id: false, is_in_element: false };
            self.add_members(*holder, self.class.sym, &around);
        }
        if self.members_seen > ATTRIBUTE_LIMIT {
            self.project.note_cut_short(Place::of_sym(self.project.program, self.class.sym));
        }
        self.attributes
    }

    fn overrides(&self, sym: Sym, path: &str) -> Vec<(String, Annotation<'r>)> {
        let read = |it: Annotation<'r>| Some((format!("{path}{}", it.text("name")?), it.nested("column").pop()?));
        Annotation::all_on(self.project.resolver, sym, "AttributeOverride").into_iter().filter_map(read).collect()
    }

    /// `holder` is `class` or one of its bases.
    fn add_members(&mut self, holder: Sym, class: Sym, around: &Around<'r>) {
        let resolver = self.project.resolver;
        for member in stored_members(self.project, holder, self.maps_getters) {
            let path = format!("{}{}", around.path, member.name);
            self.members_seen += 1;
            if self.members_seen > ATTRIBUTE_LIMIT || around.embedders.contains(&member.sym) {
                continue;
            }
            let annotation = |names| Annotation::among(resolver, member.annotated, names);
            let held = held_class(resolver, &member, class);
            let embedded = held.filter(|held| match self.class.is_relational {
                true => annotation("Embedded Nullable Empty").is_some(),
                false => {
                    annotation("Embedded EmbeddedId").or(Annotation::on(resolver, *held, "Embeddable")).is_some()
                        && annotation("Convert Type JdbcTypeCode").is_none()
                }
            });
            let kind = if let Some(relation) = self.relation(&member, class, embedded.is_some()) {
                Kind::Relation(relation)
            } else if let Some(formula) = annotation("Formula").and_then(|it| it.argument("value")) {
                Kind::Formula(formula)
            } else if annotation(RELATIONS).is_some() {
                continue;
            } else if embedded.is_some() {
                Kind::Embedded
            } else {
                Kind::Basic(self.column(&member, &path, around))
            };
            let mut inside = around.clone();
            inside.is_id |= annotation("Id EmbeddedId").is_some();
            if let Kind::Relation(Relation { link: Link::Between(table), .. }) = kind {
                (inside.table, inside.is_in_element) = (table, true);
            }
            // A subclass may declare a member again.
            self.attributes.retain(|it| it.path != path);
            self.attributes.push(Attribute {
                path: path.clone(),
                sym: member.sym,
                annotated: member.annotated,
                embedders: around.embedders.clone(),
                is_id: inside.is_id,
                is_in_element: around.is_in_element,
                kind,
            });
            let Some(embedded) = embedded else { continue };
            inside.path = path + ".";
            inside.embedders.push(member.sym);
            inside.overrides.extend(self.overrides(member.annotated, &inside.path));
            inside.column_prefix.extend(annotation("Embedded Nullable Empty").and_then(|it| it.text("prefix")));
            for holder in mapped_lineage(resolver, embedded, self.class.is_relational) {
                self.add_members(holder, embedded, &inside);
            }
        }
    }

    fn column(&self, member: &Member, path: &str, around: &Around) -> Column {
        let overridden = around.overrides.iter().find(|(it, _)| it == path).map(|(_, column)| *column);
        let annotation = overridden.or(Annotation::on(self.project.resolver, member.annotated, "Column"));
        let (names, given) = (self.class.names, annotation.and_then(Annotation::given_name));
        let secondary = annotation.and_then(|it| it.text("table"));
        let table = secondary.map_or(around.table, |name| names.table(self.catalog, None, &[&name]));
        let prefixed = |name: &str| format!("{}{name}", around.column_prefix);
        let (short, long) = (prefixed(&member.name), path.replace('.', "_"));
        let name = match &given {
            Some((given, _)) => names.for_given_name().column(self.catalog, table, &[&prefixed(given)]),
            None if names.has_component_paths => names.column(self.catalog, table, &[&long, &short]),
            None => names.column(self.catalog, table, &[&short, &long]),
        };
        Column { table, name, given_at: given.map(|(_, place)| place) }
    }

    /// Without its columns, which need the ids of all the entities.
    fn relation(&self, member: &Member, class: Sym, has_embedded_items: bool) -> Option<Relation> {
        let resolver = self.project.resolver;
        let annotation = |names| Annotation::among(resolver, member.annotated, names);
        let owned = Relation {
            target: None,
            is_many: true,
            is_eager: true,
            cascades_save: true,
            cascades_delete: true,
            removes_orphans: true,
            mapped_by: None,
            link: Link::TargetTable,
            columns: Vec::new(),
        };
        if self.class.is_relational {
            return Some(Relation {
                target: Some(self.model.id(aggregated_class(resolver, member, class)?)?),
                ..owned
            });
        }
        if let Some(elements) = annotation("ElementCollection") {
            // An inherited collection keeps the table of the entity that first has it.
            let declaring = self.model.id(resolver.program.parent(member.sym)).map(|id| &self.model.classes[id]);
            let (owner, names) = (declaring.unwrap_or(self.class), self.class.names);
            let defaults = [owner.name, owner.table.name].map(|it| format!("{it}_{}", member.name));
            let given = annotation("CollectionTable JoinTable");
            let table = entities::table(given, &[&defaults[0], &defaults[1]], names, self.catalog);
            let name = annotation("Column").and_then(Annotation::given_name);
            let given_at = name.as_ref().map(|(_, place)| *place);
            let name = names.column(self.catalog, table, &[name.as_ref().map_or(&member.name, |(name, _)| name)]);
            let columns = Vec::from_iter((!has_embedded_items).then_some(Column { table, name, given_at }));
            let is_eager = elements.says("fetch", "EAGER");
            return Some(Relation { is_eager, link: Link::Between(table), columns, ..owned });
        }
        let relation = annotation(RELATIONS)?;
        let target = relation.class("targetEntity").or_else(|| held_class(resolver, member, class))?;
        let cascades = |kinds: &str| {
            let is_given =
                |kind| relation.says("cascade", kind) || annotation("Cascade").is_some_and(|it| it.says("value", kind));
            kinds.split(' ').any(is_given)
        };
        let is_many = relation.name().ends_with("Many");
        let removes_orphans = relation.flag("orphanRemoval") == Some(true) || cascades("DELETE_ORPHAN");
        Some(Relation {
            target: Some(self.model.id(target)?),
            is_many,
            is_eager: relation.says("fetch", "EAGER") || !is_many && !relation.says("fetch", "LAZY"),
            cascades_save: cascades("ALL PERSIST MERGE SAVE_UPDATE"),
            cascades_delete: removes_orphans || cascades("ALL REMOVE DELETE"),
            removes_orphans,
            mapped_by: relation.texts("mappedBy").pop(),
            ..owned
        })
    }
}
