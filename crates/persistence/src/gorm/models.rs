//! What a struct's fields and tags say: its columns and its relations.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;
use throughline_program::{Frame, Nature, Program, Sym};
use throughline_syntax::{DefKind, Flags, Name};

use super::flow::Flow;
use super::generated::Generated;
use super::strategy::Naming;
use crate::Place;
use crate::naming::letters;

const EMBEDDING_LIMIT: usize = 8;
/// Of those that are looked at, since structs that embed each other multiply theirs at each step.
const FIELD_LIMIT: usize = 2000;

#[derive(Default)]
pub(super) struct Model {
    pub columns: Vec<Column>,
    pub relations: Vec<Relation>,
}

pub(super) struct Column {
    pub field: Name,
    /// None for those of `gorm.Model`.
    pub sym: Option<Sym>,
    pub place: Place,
    pub name: String,
    pub is_read: bool,
    pub is_written: bool,
    pub is_key: bool,
    /// Deleting a row only sets it.
    pub marks_deletion: bool,
}

pub(super) struct Relation {
    pub field: Sym,
    pub name: Name,
    pub target: Sym,
    pub is_many: bool,
    pub tags: Tags,
}

/// The settings in a field's `gorm` tag, under keys in lower case and without underscores.
#[derive(Default)]
pub(super) struct Tags(Vec<(String, String)>);

pub(super) struct Models<'p> {
    pub flow: Flow<'p>,
    pub naming: Naming<'p>,
    pub generated: Generated,
    pub is_v1: bool,
    /// The structs that `SetupJoinTable` gives to relations.
    pub join_models: HashMap<Sym, Sym>,
    known: RefCell<HashMap<Sym, Rc<Model>>>,
}

/// Each `key:"value"` of a field's tag.
pub(super) fn tag_values(program: &Program, field: Sym) -> impl Iterator<Item = (&str, &str)> {
    static PAIR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(\w+):"((?:[^"\\]|\\.)*)""#).expect("a fixed pattern"));
    let unit = program.unit(field.file);
    let tags = unit[program[field].annotations].iter().filter_map(|it| unit.string(*it));
    tags.flat_map(|tag| PAIR.captures_iter(tag)).map(|it| it.extract().1.into())
}

impl Tags {
    fn of(program: &Program, field: Sym, is_v1: bool) -> Self {
        let own = tag_values(program, field).filter(|(key, _)| *key == "gorm" || is_v1 && *key == "sql");
        let settings = own.flat_map(|(_, value)| value.split(';')).map(|it| it.split_once(':').unwrap_or((it, "")));
        Self(settings.map(|(key, value)| (letters(key.trim()), value.trim().into())).collect())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Whether the field is read, and whether it is written.
    pub fn permissions(&self) -> (bool, bool) {
        let is_written = self.get("<-").map_or(!self.has("->"), |it| it != "false");
        (self.get("->") != Some("false"), is_written)
    }
}

impl Model {
    /// GORM takes a field's name wherever it takes a column's.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|it| it.name == name).or_else(|| self.columns.iter().find(|it| it.field == name))
    }

    pub fn relation(&self, name: &str) -> Option<&Relation> {
        self.relations.iter().find(|it| it.name == name)
    }

    pub fn key(&self) -> Option<&Column> {
        self.columns.iter().find(|it| it.is_key).or_else(|| self.column("id"))
    }
}

impl<'p> Models<'p> {
    pub fn new(flow: Flow<'p>, naming: Naming<'p>, generated: Generated, is_v1: bool) -> Self {
        Self { flow, naming, generated, is_v1, join_models: HashMap::default(), known: RefCell::default() }
    }

    pub fn of(&self, class: Sym) -> Rc<Model> {
        let read = || {
            let (mut fields, mut seen) = (Vec::new(), 0);
            self.gather(&mut vec![class], "", &mut seen, &mut fields);
            if seen > FIELD_LIMIT {
                self.flow.project.note_cut_short(Place::of_sym(self.flow.program, class));
            }
            // A struct's own field hides one that it embeds.
            fields.sort_by_key(|(depth, _)| *depth);
            let mut model = Model::default();
            for (_, member) in fields {
                match member {
                    Member::Column(it) if model.columns.iter().all(|known| known.name != it.name) => {
                        model.columns.push(it)
                    }
                    Member::Relation(it) if model.relation(&it.name).is_none() => model.relations.push(it),
                    _ => {}
                }
            }
            Rc::new(model)
        };
        self.known.borrow_mut().entry(class).or_insert_with(read).clone()
    }

    /// `path` leads from the model to the embedded struct whose fields are wanted.
    fn gather(&self, path: &mut Vec<Sym>, prefix: &str, seen: &mut usize, found: &mut Vec<(usize, Member)>) {
        let (Flow { program, resolver, .. }, class) = (&self.flow, path[path.len() - 1]);
        for (_, def) in program.unit(class.file).members(class.def) {
            *seen += 1;
            if *seen > FIELD_LIMIT {
                return;
            }
            let (field, depth) = (class.file.sym(def), path.len());
            let (definition, tags) = (&program[field], Tags::of(program, field, self.is_v1));
            let is_hidden =
                !definition.name.starts_with(char::is_uppercase) || tags.get("-").is_some_and(|it| it != "migration");
            let Some(ty) = definition.ty.filter(|_| definition.kind == DefKind::Field && !is_hidden) else {
                continue;
            };
            let natures = resolver.type_natures(class.file.site(ty));
            let foreign = if let [Nature::Foreign(name)] = natures[..] { name.as_str() } else { "" };
            let classes = resolver.classes_of_type(class.file.site(ty), &Frame::of(class));
            let is_scalar =
                ["serializer", "json"].iter().any(|it| tags.has(it)) || classes.iter().any(|it| self.is_scanned(*it));
            let inner = self.flow.structs_among(classes.clone()).first().copied().filter(|_| !is_scalar);
            let inner_prefix = format!("{prefix}{}", tags.get("embeddedprefix").unwrap_or_default());
            let column = |name: &str, sym, prefix: &str| {
                let own = tags.get("column").filter(|it| !it.is_empty() && sym == Some(field));
                let (is_read, is_written) = tags.permissions();
                let column = Column {
                    field: name.into(),
                    sym,
                    place: Place::of_sym(program, field),
                    name: format!(
                        "{prefix}{}",
                        own.map_or_else(|| self.naming.column(path[0], name), |it| it.replace('`', ""))
                    ),
                    is_read,
                    is_written,
                    is_key: tags.has("primarykey"),
                    marks_deletion: foreign.ends_with(".DeletedAt")
                        || name == "DeletedAt" && (self.is_v1 || sym.is_none()),
                };
                (depth + usize::from(sym.is_none()), Member::Column(column))
            };
            match (inner, definition.is(Flags::EMBEDDED) || tags.has("embedded")) {
                (Some(inner), true) if depth < EMBEDDING_LIMIT && !path.contains(&inner) => {
                    path.push(inner);
                    self.gather(path, &inner_prefix, seen, found);
                    path.pop();
                }
                (None, true) if foreign.ends_with("gorm.Model") => {
                    found.extend(
                        ["ID", "CreatedAt", "UpdatedAt", "DeletedAt"].map(|it| column(it, None, &inner_prefix)),
                    );
                }
                (_, true) if !is_scalar => {}
                (Some(target), _) if !tags.has("type") || tags.has("foreignkey") || tags.has("many2many") => {
                    let is_many = matches!(natures[..], [Nature::Sequence(_)]) || classes != [target];
                    found.push((
                        depth,
                        Member::Relation(Relation { field, name: definition.name, target, is_many, tags }),
                    ));
                }
                _ => found.push(column(&definition.name, Some(field), prefix)),
            }
        }
    }

    /// Whether a type stores itself in one column.
    fn is_scanned(&self, class: Sym) -> bool {
        let resolver = self.flow.resolver;
        let has = |name: &str| {
            resolver.members_of(class, name.into()).iter().any(|it| self.flow.program[*it].kind.is_callable())
        };
        has("Scan")
            || has("Value")
            || has("GormDataType")
            || resolver.library_bases(class).iter().any(|it| *it == "time.Time" || it.starts_with("database/sql."))
    }

    /// The owner's column that holds the key of the target, where the owner belongs to it.
    pub fn own_key(&self, owner: Sym, relation: &Relation) -> Option<String> {
        let (model, target) = (self.of(owner), self.of(relation.target));
        let guess = || format!("{}{}", relation.name, target.key().map_or("ID", |it| it.field.as_str()));
        let field = relation.tags.get("foreignkey").map_or_else(guess, str::to_owned);
        let column = model.column(&field).or_else(|| model.column(&self.naming.column(owner, &field)))?;
        // With `foreignKey:UserID` on both sides, the owner's own key is what the target refers to.
        let is_referred_to = model.key().is_some_and(|it| it.name == column.name) && target.column(&field).is_some();
        (!relation.is_many && !is_referred_to).then(|| column.name.clone())
    }
}

enum Member {
    Column(Column),
    Relation(Relation),
}
