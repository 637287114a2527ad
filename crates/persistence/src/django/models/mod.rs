//! The project's models, Django's own among them, and the relations between them.

mod apps;
mod fields;
mod reading;
mod relations;
mod shipped;

use foldhash::HashMap;
use throughline_program::{FileId, Resolver, Site, Sym};
use throughline_syntax::Name;

use super::written::{self, library_path, own_class};
use crate::naming::last_word;
use crate::{Field, Place, Table};

pub type ModelId = usize;
pub type LinkId = usize;

#[derive(Default)]
pub struct Models {
    pub all: Vec<Model>,
    pub links: Vec<Link>,
    /// What `AUTH_USER_MODEL` names.
    pub user: Option<ModelId>,
    by_class: HashMap<Sym, ModelId>,
    /// By the name in lower case.
    by_name: HashMap<String, Vec<ModelId>>,
    apps: apps::Apps,
}

/// The table of a many-to-many field is one too.
pub struct Model {
    pub name: Name,
    pub label: Name,
    pub class: Option<Sym>,
    pub place: Place,
    /// Its name is empty where it is computed.
    pub table: Table,
    /// Its own table's.
    pub fields: Vec<Field>,
    pub key: Option<Name>,
    /// The fields whose values a form checks against the table.
    pub unique: Vec<Name>,
    /// The models with tables of their own that it derives from, the nearest first.
    pub parents: Vec<ModelId>,
    pub is_proxy: bool,
    pub links: Vec<LinkId>,
    /// The default one first.
    pub managers: Vec<Manager>,
    pub dependents: Vec<Dependent>,
    pub ordering: Option<Site>,
}

pub struct Manager {
    pub name: Name,
    pub class: Option<Sym>,
    /// The project's class of its query sets.
    pub queries: Option<Sym>,
}

/// One direction of a relation.
#[derive(Clone, Copy)]
pub struct Link {
    /// The attribute of an instance. Empty where there is none.
    pub accessor: Name,
    /// What a lookup calls it.
    pub query: Name,
    pub to: ModelId,
    pub is_many: bool,
    /// The model itself declares it.
    pub is_forward: bool,
    pub route: Route,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// A column of the model's own table.
    Key(Table, Name),
    /// A column of the other model's table.
    Back(Table, Name),
    Through(ModelId),
}

/// A foreign key, seen from the model that it points at.
#[derive(Clone, Copy)]
pub struct Dependent {
    pub model: ModelId,
    pub column: Name,
    pub on_delete: OnDelete,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnDelete {
    Cascade,
    Set,
    Protect,
    Nothing,
}

impl std::ops::Index<ModelId> for Models {
    type Output = Model;

    fn index(&self, id: ModelId) -> &Model {
        &self.all[id]
    }
}

impl Models {
    pub fn of_class(&self, class: Sym) -> Option<ModelId> {
        self.by_class.get(&class).copied()
    }

    /// `id`, then the models that it derives from.
    pub fn family(&self, id: ModelId) -> impl Iterator<Item = ModelId> {
        [id].into_iter().chain(self[id].parents.iter().copied())
    }

    /// The model whose table a proxy stands for.
    pub fn concrete(&self, id: ModelId) -> ModelId {
        self.family(id).find(|it| !self[*it].is_proxy).unwrap_or(id)
    }

    pub fn fields(&self, id: ModelId) -> impl Iterator<Item = &Field> {
        self.family(id).flat_map(|it| &self[it].fields)
    }

    /// A foreign key `author` also goes by `author_id`.
    pub fn field(&self, id: ModelId, name: &str) -> Option<&Field> {
        let named = |name: &str| self.fields(id).find(|it| it.name == name);
        let as_key = || named(name.strip_suffix("_id").filter(|it| self.accessor(id, it).is_some())?);
        named(name).or_else(as_key)
    }

    pub fn key(&self, id: ModelId) -> Option<&Field> {
        self.field(id, &self[self.concrete(id)].key?)
    }

    pub fn links_of(&self, id: ModelId) -> impl Iterator<Item = LinkId> {
        self.family(id).flat_map(|it| self[it].links.iter().copied())
    }

    pub fn accessor(&self, id: ModelId, name: &str) -> Option<LinkId> {
        self.links_of(id).find(|it| self.links[*it].accessor == name && !name.is_empty())
    }

    pub fn queried(&self, id: ModelId, name: &str) -> Option<LinkId> {
        self.links_of(id).find(|it| self.links[*it].query == name && !name.is_empty())
    }

    /// The model that a class's name means, be it the project's or Django's.
    pub fn at(&self, resolver: &Resolver, site: Site) -> Option<ModelId> {
        if let Some(class) = own_class(resolver, site) {
            return self.of_class(class);
        }
        let path = library_path(resolver, site)?;
        let label = shipped::label_of(&path, resolver.program.unit(site.file))?;
        self.namesakes(last_word(&path)).find(|it| self[*it].label == label && self[*it].class.is_none())
    }

    /// As `shop.Order` or `Order` is meant in `file`.
    pub fn named(&self, resolver: &Resolver, written: &str, file: FileId) -> Option<ModelId> {
        let path = &resolver.program[file].path;
        let (label, name) = match written.rsplit_once('.') {
            Some((label, name)) => (label.into(), name),
            None => (self.apps.label(resolver.program, file), written),
        };
        // One repository may hold several projects.
        let shared = |id: &ModelId| self[*id].place.file.bytes().zip(path.bytes()).take_while(|(a, b)| a == b).count();
        self.namesakes(name).filter(|it| self[*it].label == label).max_by_key(shared)
    }

    /// As a relation or a signal names a model: by its class, by a string, or as the user's.
    pub fn referred_to(&self, resolver: &Resolver, site: Site, from: FileId) -> Option<ModelId> {
        let program = resolver.program;
        let mut site = site;
        // It may be an alias, as `User = get_user_model()` is.
        for _ in 0..8 {
            let name = program[written::callee(resolver, site).unwrap_or(site)].name().unwrap_or_default();
            if name == "AUTH_USER_MODEL" || name == "get_user_model" {
                return self.user;
            }
            if let Some(text) = program.unit(site.file).string(site.expr) {
                return self.named(resolver, text, from);
            }
            if let Some(model) = self.at(resolver, site) {
                return Some(model);
            }
            site = written::value_of(resolver, resolver.definition(site)?)?;
        }
        None
    }

    fn namesakes(&self, name: &str) -> impl Iterator<Item = ModelId> {
        self.by_name.get(&name.to_lowercase()).into_iter().flatten().copied()
    }

    fn add(&mut self, name: &str, label: Name, class: Option<Sym>, place: Place, table: Table) -> ModelId {
        let id = self.all.len();
        self.by_class.extend(class.map(|class| (class, id)));
        self.by_name.entry(name.to_lowercase()).or_default().push(id);
        self.all.push(Model {
            name: name.into(),
            label,
            class,
            place,
            table,
            fields: Vec::new(),
            key: None,
            unique: Vec::new(),
            parents: Vec::new(),
            is_proxy: false,
            links: Vec::new(),
            managers: Vec::new(),
            dependents: Vec::new(),
            ordering: None,
        });
        id
    }
}
