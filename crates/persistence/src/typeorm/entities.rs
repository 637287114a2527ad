//! From declared entities to tables and columns.

use foldhash::{HashMap, HashSet};
use throughline_core::text::listed;
use throughline_program::{Site, Sym};
use throughline_syntax::Name;

use super::declarations::{Declared, Member, Shape};
use super::naming::{Naming, Spellings};
use crate::script::{Model, Models, Reading, Relation, Term, Values, spelled_column, spelled_table};
use crate::{Entity, Field, Mapping, Mention, MentionKind, Place, Table};

#[derive(Default)]
pub(super) struct Entities {
    pub models: Models,
    /// One for each model.
    pub details: Vec<Details>,
    pub by_class: HashMap<Sym, usize>,
    by_schema: HashMap<Site, usize>,
}

#[derive(Default)]
pub(super) struct Details {
    /// The table's name without the prefix.
    pub stem: String,
    pub keys: Vec<Field>,
    pub deletion_mark: Option<Name>,
    /// The table of a tree's ancestors and descendants.
    pub closure: Option<Table>,
    /// By the relation's name.
    pub manners: HashMap<Name, Manner>,
}

/// What TypeORM does with a relation unasked.
#[derive(Clone, Default)]
pub(super) struct Manner {
    pub sym: Option<Sym>,
    pub is_eager: bool,
    pub is_lazy: bool,
    /// A `RelationId` field lists the keys of its rows.
    pub has_ids_loaded: bool,
    /// Such as `insert` and `soft-remove`.
    pub cascades: Vec<String>,
    pub deletes_orphans: bool,
}

impl Entities {
    /// The entities that a value stands for: a class, a schema, or the name of an entity or of its table.
    pub fn named_by(&self, reading: &Reading, values: &Values) -> Vec<usize> {
        let classes = values.classes(reading).into_iter().filter_map(|it| self.by_class.get(&it).copied());
        let schemas = reading.ends.iter().filter_map(|it| self.by_schema.get(&it.site).copied());
        let named = values.texts_in(reading).into_iter().filter_map(|(text, _)| {
            let all = || self.models.0.iter().map(|it| &it.entity);
            all().position(|it| it.name == text).or_else(|| all().position(|it| it.table.name == text))
        });
        classes.chain(schemas).chain(named).collect()
    }

    pub fn manner(&self, relation: &Relation) -> &Manner {
        &self.details[relation.owner].manners[&relation.name]
    }
}

pub(super) struct Reader<'r> {
    pub values: &'r Values<'r>,
    pub naming: Naming,
    /// Each name in the project's migrations, in lower case.
    pub migrated: HashSet<String>,
    pub declared: &'r [Declared],
    pub mapping: &'r mut Mapping,
    pub entities: Entities,
}

impl Reader<'_> {
    pub fn read(mut self) -> Entities {
        let values = self.values;
        for (at, declared) in self.declared.iter().enumerate() {
            self.entities.by_class.extend(declared.class.map(|class| (class, at)));
            self.entities.by_schema.extend(declared.schema.as_ref().map(|made| (made.site, at)));
        }
        self.declared.iter().for_each(|declared| values.afresh(|| self.add_model(declared)));
        self.add_relations();
        for model in 0..self.declared.len() {
            self.mapping.add_entity(self.entities.models[model].entity.clone());
            values.afresh(|| self.add_settings(model));
        }
        self.entities
    }

    fn add_model(&mut self, declared: &Declared) {
        let values = self.values;
        let lineage = declared.class.filter(|_| declared.is_child).map(|it| values.resolver.lineage(it));
        let bases = lineage.into_iter().flatten().filter_map(|it| self.entities.by_class.get(&it));
        let root = bases.map(|at| &self.declared[*at]).find(|it| !it.is_child).unwrap_or(declared);
        let stems = root.table.clone().map_or_else(|| self.naming.table(&root.name), |given| vec![given]);
        let (stem, table) = self.table(values.text_of(&root.options, "schema").as_deref(), stems);
        let (mut fields, mut details) = (Vec::new(), Details { stem, ..Details::default() });
        for member in &declared.members {
            let Shape::Column { is_primary, marks_deletion } = member.shape else { continue };
            let given = values.text_of(&member.options, "name");
            let column = self.column(table, self.naming.column(&member.prefixes, &member.property, given.as_deref()));
            let field = self.field(member, table, column);
            // The column's name may stand on another line than the field's.
            let spelled = member.options.get("name").map(|it| (MentionKind::Field, it.place));
            spelled.for_each(|(kind, place)| self.mention(kind, place, declared, member, table, Some(column)));
            details.keys.extend(is_primary.then(|| field.clone()));
            details.deletion_mark = details.deletion_mark.or(marks_deletion.then_some(column));
            fields.push(field);
        }
        let marked = |name| values.options(&values.decorator(root.class?, name)?).into();
        if let Some(inheritance) = marked("TableInheritance") {
            let column = values.read_key(&inheritance, "column");
            let name = values.text_of(&column, "name").or_else(|| values.text_of(&inheritance, "column"));
            self.mapping.catalog.learn(table, Some(name.as_deref().unwrap_or("type").into()));
        }
        if let Some(tree) =
            marked("Tree").filter(|it| values.texts_in(it).iter().any(|(kind, _)| kind == "closure-table"))
        {
            let name = values.text_of(&tree, "closureTableName").unwrap_or_else(|| details.stem.clone());
            let (_, table) = self.table(table.schema.as_deref(), vec![format!("{name}_closure")]);
            let (kind, symbol) = (MentionKind::Entity, declared.name.to_string());
            self.mapping.add_table(Mention { kind, place: declared.place, symbol, table, column: None });
            details.closure = Some(table);
        }
        let entity = Entity { name: declared.name, class: declared.class, place: declared.place, table, fields };
        self.entities.models.0.push(Model { entity, relations: Vec::new() });
        self.entities.details.push(details);
    }

    pub fn field(&self, member: &Member, table: Table, column: Name) -> Field {
        let is_loaded = !member.options.first("select").is_some_and(|it| self.values.is_always(it, false));
        Field { name: member.path, sym: member.sym, place: member.place, table, column, is_loaded }
    }

    pub fn mention(
        &mut self,
        kind: MentionKind,
        place: Place,
        of: &Declared,
        member: &Member,
        table: Table,
        column: Option<Name>,
    ) {
        self.mapping.add_table(Mention { kind, place, symbol: format!("{}.{}", of.name, member.path), table, column });
    }

    /// The first of `stems` that DDL or a migration has, with the prefix or without; else the first.
    pub fn table(&self, schema: Option<&str>, stems: Spellings) -> (String, Table) {
        let catalog = &self.mapping.catalog;
        let prefixed = stems.iter().map(|stem| (stem, format!("{}{stem}", self.naming.prefix)));
        let all = Vec::from_iter(prefixed.chain(stems.iter().map(|stem| (stem, stem.clone()))));
        let exists = |name: &str| {
            catalog.find(schema, name).is_some_and(|it| it.has_ddl) || self.migrated.contains(&name.to_lowercase())
        };
        let (stem, name) = all.iter().find(|(_, name)| exists(name)).unwrap_or(&all[0]);
        ((*stem).clone(), spelled_table(catalog, schema, name))
    }

    pub fn column(&self, table: Table, spellings: Spellings) -> Name {
        let catalog = &self.mapping.catalog;
        let in_ddl = spellings.iter().find(|it| catalog.has_column(table, it));
        let migrated =
            || spellings.iter().find(|it| self.migrated.contains(&format!("{}.{it}", table.name).to_lowercase()));
        spelled_column(catalog, table, in_ddl.or_else(migrated).unwrap_or(&spellings[0]))
    }

    /// Indexes, unique constraints and the default order.
    fn add_settings(&mut self, model: usize) {
        let (values, declared, models) = (self.values, &self.declared[model], &self.entities.models);
        let all =
            declared.class.into_iter().flat_map(|it| values.resolver.lineage(it)).flat_map(|it| values.decorators(it));
        let mut lists = Vec::from_iter(
            all.filter(|it| listed(values.name(it), "Index Unique")).flat_map(|it| values.arguments(&it)),
        );
        for key in ["indices", "uniques"] {
            lists.extend(values.read_key(&declared.options, key).get("columns").map(|it| it.value.clone()));
        }
        let ordered = values.read_key(&declared.options, "orderBy").entries.into_iter();
        let listed = lists.iter().flat_map(|list: &Term| values.texts(list));
        for (name, place) in listed.chain(ordered.map(|it| (it.name.to_string(), it.place))) {
            let entity = &models[model].entity;
            let field = entity.field(&name).or_else(|| entity.fields.iter().find(|it| it.column == name));
            self.mapping.mentions.extend(field.map(|it| models.mention(MentionKind::Setting, model, it, place)));
        }
    }
}
