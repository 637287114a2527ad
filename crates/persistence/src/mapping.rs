//! How a project's classes stand for its tables.

use foldhash::HashMap;
use throughline_program::Sym;
use throughline_syntax::Name;

use crate::{Catalog, Distinct, Place, Table};

#[derive(Debug, Default)]
pub struct Mapping {
    pub catalog: Catalog,
    pub mentions: Vec<Mention>,
    pub bindings: Distinct<Binding>,
    entities: Vec<Entity>,
    by_class: HashMap<Sym, usize>,
}

/// A class, or a model of a schema file, whose instances are rows. Its relations are its library's own business.
#[derive(Clone, Debug)]
pub struct Entity {
    pub name: Name,
    pub class: Option<Sym>,
    pub place: Place,
    pub table: Table,
    /// Those that are columns, inherited and embedded ones too.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    pub sym: Option<Sym>,
    pub place: Place,
    /// The entity's own, unless that is spread over several.
    pub table: Table,
    pub column: Name,
    /// False where loading the entity leaves it out.
    pub is_loaded: bool,
}

/// On an instance of `class`, `field` holds a column. The field may be one of a base that other tables share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub class: Sym,
    pub field: Sym,
    pub table: Table,
    pub column: Name,
}

/// A line outside any statement that names a table or a column.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mention {
    pub kind: MentionKind,
    pub place: Place,
    /// What the line belongs to, such as `Order.total`.
    pub symbol: String,
    pub table: Table,
    pub column: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MentionKind {
    /// One that is written in code.
    Migration,
    /// From a result's columns to an object: MyBatis's `resultMap`, or a row mapper.
    ResultMap,
    Entity,
    Field,
    /// A list of fields, as in a serializer, an index or an ordering.
    Setting,
    /// A use of a field on a row that no class of the project describes.
    Code,
}

impl Entity {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl Mapping {
    pub fn new(catalog: Catalog) -> Self {
        Self { catalog, ..Self::default() }
    }

    pub fn entity(&self, class: Sym) -> Option<&Entity> {
        self.by_class.get(&class).map(|at| &self.entities[*at])
    }

    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// Its table and columns become known, its lines mentions, and its fields bindings.
    pub fn add_entity(&mut self, entity: Entity) {
        let (kind, symbol) = (MentionKind::Entity, entity.name.to_string());
        self.add_table(Mention { kind, place: entity.place, symbol, table: entity.table, column: None });
        for Field { name, sym, place, table, column, .. } in entity.fields.iter().cloned() {
            let symbol = format!("{}.{name}", entity.name);
            self.add_table(Mention { kind: MentionKind::Field, place, symbol, table, column: Some(column) });
            self.bindings.extend(entity.class.zip(sym).map(|(class, field)| Binding { class, field, table, column }));
        }
        self.by_class.extend(entity.class.map(|class| (class, self.entities.len())));
        self.entities.push(entity);
    }

    /// A line that brings a table or a column about, such as the relation that has a join table.
    pub fn add_table(&mut self, mention: Mention) {
        self.catalog.learn(mention.table, mention.column);
        self.mentions.push(mention);
    }
}
