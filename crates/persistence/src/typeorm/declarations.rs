//! Entities as they are declared, by decorators or by an `EntitySchema`, before anything is named.

use throughline_core::text::listed;
use throughline_program::{FileId, Sym};
use throughline_syntax::{DefKind, ExprKind, Name};

use crate::Place;
use crate::script::{Entry, Reading, Term, Values};

const COLUMNS: &str = "Column PrimaryColumn PrimaryGeneratedColumn CreateDateColumn UpdateDateColumn DeleteDateColumn \
                       VersionColumn ViewColumn ObjectIdColumn TreeLevelColumn";
/// An embedded class may embed itself.
const EMBEDDING_LIMIT: usize = 3;
const MEMBER_LIMIT: usize = 2000;

pub(super) struct Declared {
    pub name: Name,
    pub class: Option<Sym>,
    /// The construction of its `EntitySchema`.
    pub schema: Option<Term>,
    pub place: Place,
    pub table: Option<String>,
    pub options: Reading,
    /// It is kept in the table of its base.
    pub is_child: bool,
    pub members: Vec<Member>,
    /// It has more members than were read.
    pub is_cut_short: bool,
    /// Those that a `RelationId` names.
    pub listed_relations: Vec<Name>,
}

pub(super) struct Member {
    pub property: Name,
    /// From the entity, as in `name.first`.
    pub path: Name,
    pub prefixes: Vec<String>,
    pub sym: Option<Sym>,
    pub place: Place,
    pub options: Reading,
    pub shape: Shape,
}

pub(super) enum Shape {
    Column { is_primary: bool, marks_deletion: bool },
    Relation(Box<Related>),
}

pub(super) struct Related {
    pub kind: Kind,
    /// None for a tree's own class.
    pub target: Option<Term>,
    pub inverse: Option<Name>,
    /// The options of each `JoinColumn`.
    pub join_columns: Option<Vec<Reading>>,
    pub join_table: Option<Reading>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    OneToOne,
    ManyToOne,
    OneToMany,
    ManyToMany,
}

impl Kind {
    fn of(name: &str) -> Option<Self> {
        Some(match name {
            "OneToOne" | "one-to-one" => Self::OneToOne,
            "ManyToOne" | "many-to-one" | "TreeParent" => Self::ManyToOne,
            "OneToMany" | "one-to-many" | "TreeChildren" => Self::OneToMany,
            "ManyToMany" | "many-to-many" => Self::ManyToMany,
            _ => return None,
        })
    }
}

pub(super) fn in_file(file: FileId, values: &Values) -> Vec<Declared> {
    let unit = values.program.unit(file);
    // MikroORM's decorators have the same names.
    if unit.imports("@mikro-orm") {
        return Vec::new();
    }
    let classes = unit.definitions().filter(|(_, it)| it.kind == DefKind::Class);
    let decorated = classes.filter_map(|(def, _)| values.afresh(|| of_class(file.sym(def), values)));
    let made = unit.exprs().filter(|(_, it)| matches!(it.kind, ExprKind::New { .. }));
    let schemas = made.map(|(expr, _)| values.term(file.site(expr))).filter(|it| values.name(it) == "EntitySchema");
    decorated.chain(schemas.filter_map(|it| values.afresh(|| of_schema(it, values)))).collect()
}

fn of_class(class: Sym, values: &Values) -> Option<Declared> {
    let mark = values.decorator(class, "Entity ViewEntity ChildEntity")?;
    let (options, mut members) = (values.options(&mark), Vec::new());
    add_members(class, &[], &[], values, &mut members);
    let first = values.texts_in(&options).into_iter().next().map(|(text, _)| text);
    let fields = values.program.unit(class.file).members(class.def).into_iter();
    let marks = fields.filter_map(|(_, def)| values.decorator(class.file.sym(def), "RelationId"));
    Some(Declared {
        name: values.program[class].name,
        class: Some(class),
        schema: None,
        place: values.place(&mark),
        table: first.or_else(|| values.text_of(&options, "name")),
        is_child: values.name(&mark) == "ChildEntity",
        is_cut_short: members.len() >= MEMBER_LIMIT || values.is_spent(),
        options,
        members,
        listed_relations: marks
            .flat_map(|it| values.arguments(&it))
            .filter_map(|it| named_field(&it, values))
            .collect(),
    })
}

/// `path` and `prefixes` are those of the fields that embed `class`.
fn add_members(class: Sym, path: &[&str], prefixes: &[String], values: &Values, to: &mut Vec<Member>) {
    for holder in values.resolver.lineage(class) {
        for (property, def) in values.program.unit(holder.file).members(holder.def) {
            let (sym, path) = (holder.file.sym(def), [path, &[property.as_str()]].concat());
            let (all, joined) = (values.decorators(sym), Name::from(&path.join(".")));
            let is_mark = |it: &&Term| listed(values.name(it), COLUMNS) || Kind::of(values.name(it)).is_some();
            let mark = all.iter().find(is_mark).or_else(|| all.iter().find(|it| wraps_column(it, values)));
            let Some(mark) = mark.filter(|_| to.len() < MEMBER_LIMIT && to.iter().all(|it| it.path != joined)) else {
                continue;
            };
            let (name, arguments, options) = (values.name(mark), values.arguments(mark), values.options(mark));
            let embedded = arguments.first().map(|it| values.classes(&values.read_all(&values.results_of(it))));
            let shape = match (Kind::of(name), embedded.unwrap_or_default().first()) {
                (Some(kind), _) => Shape::Relation(Box::new(related(kind, mark, sym, values))),
                (None, Some(inner)) => {
                    if path.len() <= EMBEDDING_LIMIT {
                        let prefixes = [prefixes, &prefix(property, &options, values)].concat();
                        add_members(*inner, &path, &prefixes, values, to);
                    }
                    continue;
                }
                _ => Shape::Column {
                    is_primary: name.starts_with("Primary")
                        || name == "ObjectIdColumn"
                        || values.is_set(&options, "primary"),
                    marks_deletion: name == "DeleteDateColumn",
                },
            };
            let (prefixes, place) = (prefixes.to_vec(), Place::of_sym(values.program, sym));
            to.push(Member { property, path: joined, prefixes, sym: Some(sym), place, options, shape });
        }
    }
}

/// A decorator of the project's own, such as `@JsonColumn()`.
fn wraps_column(decorator: &Term, values: &Values) -> bool {
    values.read(decorator).ends.iter().any(|end| match values.name(end) {
        "applyDecorators" => values.options(end).ends.iter().any(|it| listed(values.name(it), COLUMNS)),
        name => listed(name, COLUMNS),
    })
}

fn prefix(property: Name, options: &Reading, values: &Values) -> Vec<String> {
    let is_off = options.first("prefix").is_some_and(|it| values.is_always(it, false));
    let prefix = values.text_of(options, "prefix").unwrap_or_else(|| property.to_string());
    Vec::from_iter(Some(prefix).filter(|it| !is_off && !it.is_empty()))
}

fn related(kind: Kind, mark: &Term, field: Sym, values: &Values) -> Related {
    let (arguments, is_tree) = (values.arguments(mark), values.name(mark).starts_with("Tree"));
    let inverse = arguments.get(1).and_then(|it| named_field(it, values));
    let join_columns = values.decorator(field, "JoinColumn").map(|it| each_of(values.arguments(&it).first(), values));
    let join_table = values.decorator(field, "JoinTable").map(|it| values.options(&it));
    Related { kind, target: arguments.first().filter(|_| !is_tree).cloned(), inverse, join_columns, join_table }
}

/// By `(user) => user.posts`, or by a string.
fn named_field(term: &Term, values: &Values) -> Option<Name> {
    match values.results_of(term).first() {
        Some(member) => Some(values.name(member).into()),
        None => values.text(term).map(|text| text.as_str().into()),
    }
}

/// One object, or a list of them.
pub(super) fn each_of(term: Option<&Term>, values: &Values) -> Vec<Reading> {
    let Some(term) = term else { return Vec::new() };
    match values.kind(term) {
        ExprKind::List(items) => values.unit(term)[items].iter().map(|it| values.read(&term.to(*it))).collect(),
        _ => vec![values.read(term)],
    }
}

fn of_schema(made: Term, values: &Values) -> Option<Declared> {
    let (options, mut members) = (values.options(&made), Vec::new());
    let class = values.classes(&values.read_key(&options, "target")).first().copied();
    let name =
        class.map(|it| values.program[it].name).or_else(|| Some(values.text_of(&options, "name")?.as_str().into()))?;
    for key in ["columns", "relations"] {
        for Entry { name, place, value } in values.read_key(&options, key).entries {
            let options = values.read(&value);
            let kind = values.text_of(&options, "type").and_then(|it| Kind::of(&it));
            let stated = |key| options.first(key).filter(|it| !values.is_always(it, false));
            let shape = match kind {
                Some(kind) => Shape::Relation(Box::new(Related {
                    kind,
                    target: options.first("target").cloned(),
                    inverse: values.text_of(&options, "inverseSide").map(|it| it.as_str().into()),
                    join_columns: stated("joinColumn").map(|it| each_of(Some(it), values)),
                    join_table: stated("joinTable").map(|it| values.read(it)),
                })),
                None => Shape::Column {
                    is_primary: values.is_set(&options, "primary"),
                    marks_deletion: values.is_set(&options, "deleteDate"),
                },
            };
            let sym = class.and_then(|it| values.resolver.members_of(it, name).first().copied());
            members.push(Member { property: name, path: name, prefixes: Vec::new(), sym, place, options, shape });
        }
    }
    let (place, table) = (values.place(&made), values.text_of(&options, "tableName"));
    Some(Declared {
        name,
        class,
        schema: Some(made),
        place,
        table,
        options,
        is_child: false,
        is_cut_short: values.is_spent(),
        members,
        listed_relations: Vec::new(),
    })
}
