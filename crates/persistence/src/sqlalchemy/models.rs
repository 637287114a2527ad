//! Which classes and variables stand for tables.

use foldhash::{HashMap, HashSet};
use throughline_program::{FileId, Frame, Resolver, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Family, Flags, Role};

use super::columns::{self, Column};
use super::naming::{computed, provided_name, snake_by_words};
use super::relations::Relation;
use super::syntax::{called, constant, declared_value, is_true, positional};
use crate::code::{self, calls_named, unhidden};
use crate::{Entity, Field, Mapping, Place, Project, Table};

/// A place in [`Models::all`].
pub(super) type ModelId = usize;

/// A mapped class, or a Core table.
pub(super) struct Model {
    pub entity: Entity,
    /// The tables and the classes that its foreign keys name.
    pub refers_to: Vec<String>,
    pub relations: Vec<Relation>,
    /// Each event with the function that listens for it.
    pub listeners: Vec<(String, Sym)>,
}

#[derive(Default)]
pub(super) struct Models {
    pub all: Vec<Model>,
    /// By their classes, and by the variables that hold tables.
    by_sym: HashMap<Sym, ModelId>,
    /// Classes that are mapped, or tables, whose names are computed in a way that is not known.
    pub nameless: Vec<Sym>,
}

impl std::ops::Index<ModelId> for Models {
    type Output = Model;

    fn index(&self, id: ModelId) -> &Model {
        &self.all[id]
    }
}

/// Migrations have tables of their own, as those once were.
pub(super) fn own_files<'p>(project: &'p Project) -> impl Iterator<Item = FileId> + 'p {
    project.files(Family::Python).filter(|file| !super::migrations::is_migration(project.program.unit(*file)))
}

impl Models {
    pub fn read(project: &Project, mapping: &mut Mapping) -> Self {
        let (program, resolver, mut models) = (project.program, project.resolver, Self::default());
        let own = Vec::from_iter(own_files(project));
        let calls =
            |name: &str| Vec::from_iter(calls_named(program, name).filter(|it| own.binary_search(&it.file).is_ok()));
        calls("Table").into_iter().for_each(|call| _ = models.add_table(resolver, call, mapping));
        for call in ["mapper", "map_imperatively"].into_iter().flat_map(calls) {
            let mut given =
                positional(program.unit(call.file), call.expr).map(|it| resolver.definition(call.file.site(it)));
            if let (Some(Some(class)), Some(Some(table))) = (given.next(), given.next()) {
                models.add_class_over(resolver, class, table, mapping);
            }
        }
        let classes = own.iter().flat_map(|file| {
            let classes = program.unit(*file).definitions().filter(|(_, it)| it.kind == DefKind::Class);
            classes.map(|(def, _)| file.sym(def))
        });
        let mut classes = Vec::from_iter(classes);
        classes.sort_by_key(|class| resolver.lineage(*class).len());
        // SQLModel's `class Order(SQLModel, table=True)`.
        let is_set = |it: &Site| matches!(program[*it].kind, ExprKind::Keyword { value, .. } if is_true(program.unit(it.file), Some(value)));
        let marked = HashSet::from_iter(
            program.mentions("table".into()).filter(is_set).map(|it| it.file.sym(program[it].owner)),
        );
        classes.into_iter().for_each(|class| _ = models.add_class(resolver, class, marked.contains(&class), mapping));
        models
    }

    pub fn of(&self, sym: Sym) -> Option<ModelId> {
        self.by_sym.get(&sym).copied()
    }

    pub fn table_named(&self, name: &str) -> Option<ModelId> {
        let name = name.rsplit('.').next()?;
        self.all.iter().position(|it| it.entity.table.name.eq_ignore_ascii_case(name))
    }

    fn add(&mut self, sym: Sym, entity: Entity, columns: &[Column], mapping: &mut Mapping) {
        mapping.add_entity(entity.clone());
        self.by_sym.insert(sym, self.all.len());
        let refers_to = columns.iter().filter_map(|it| it.refers_to.clone()).collect();
        self.all.push(Model { entity, refers_to, relations: Vec::new(), listeners: Vec::new() });
    }

    fn add_table(&mut self, resolver: &Resolver, call: Site, mapping: &mut Mapping) -> Option<()> {
        let (program, unit) = (resolver.program, resolver.program.unit(call.file));
        let columns = columns::listed_in(resolver, call);
        let is_reflected = ["autoload", "autoload_with"].iter().any(|it| unit.keyword(call.expr, it).is_some());
        let written =
            call.file.site(positional(unit, call.expr).next().filter(|_| is_reflected || !columns.is_empty())?);
        let holder = call.file.sym(unit[call.expr].owner);
        let Some(name) = constant(resolver, written) else {
            self.nameless.extend((unit.function_around(holder.def).is_none()).then_some(holder));
            return None;
        };
        let schema = unit.keyword(call.expr, "schema").and_then(|it| constant(resolver, call.file.site(it)));
        let table = mapping.catalog.table(schema.as_deref(), &name);
        let fields = columns.iter().map(|it| field(it, table, mapping)).collect();
        let name = if unit[holder.def].value == Some(call.expr) { unit[holder.def].name } else { table.name };
        let entity = Entity { name, class: None, place: Place::of_site(program, written), table, fields };
        self.add(holder, entity, &columns, mapping);
        Some(())
    }

    /// A class that is mapped to a Core table.
    fn add_class_over(&mut self, resolver: &Resolver, class: Sym, table: Sym, mapping: &mut Mapping) -> Option<()> {
        let (program, model) = (resolver.program, &self[self.of(table)?]);
        let (name, place, refers_to) = (program[class].name, Place::of_sym(program, class), model.refers_to.clone());
        let mut entity = Entity { name, class: Some(class), place, ..model.entity.clone() };
        entity.fields.iter_mut().for_each(|it| it.sym = resolver.members_of(class, it.name).first().copied());
        self.add(class, entity, &[], mapping);
        self.all.last_mut()?.refers_to = refers_to;
        Some(())
    }

    fn add_class(&mut self, resolver: &Resolver, class: Sym, is_sqlmodel: bool, mapping: &mut Mapping) -> Option<()> {
        let (program, lineage) = (resolver.program, resolver.lineage(class));
        let own =
            |name: &str| resolver.members_of(class, name.into()).into_iter().find(|it| program.parent(*it) == class);
        let is_abstract = own("__abstract__").is_some_and(|it| is_true(program.unit(it.file), program[it].value));
        if is_abstract || self.of(class).is_some() {
            return None;
        }
        if let Some(table) = own("__table__") {
            let elsewhere = declared_value(program, table).and_then(|it| resolver.definition(it));
            return self.add_class_over(resolver, class, elsewhere.unwrap_or(table), mapping);
        }
        let unit = program.unit(class.file);

        let parent = lineage[1..].iter().find_map(|it| self.of(*it));
        let inherited = parent.and_then(|it| self[it].entity.class).map(|it| resolver.lineage(it)).unwrap_or_default();
        let members = members(resolver, &Vec::from_iter(lineage.iter().copied().filter(|it| !inherited.contains(it))));
        let columns = Vec::from_iter(members.iter().filter_map(|it| columns::of_member(resolver, *it, is_sqlmodel)));
        let is_declarative = is_sqlmodel || parent.is_some() || derives_from_base(resolver, &lineage);
        let provided = provided_name(resolver, class).filter(|_| parent.is_none());
        // Its key may be in a constraint, or in a library's base.
        let is_leaf = parent.is_none() && resolver.subclasses(class).is_empty() && unit.imports("sqlalchemy");
        let has_key = columns.iter().any(|it| it.is_key) || is_leaf && !columns.is_empty() || provided.is_some();
        let rule = resolver.members_of(class, "__tablename__".into()).first().copied();
        let rule = rule.filter(|it| program[*it].kind.is_callable() || !inherited.contains(&program.parent(*it)));
        let is_stated = rule.is_some_and(|it| program.parent(it) == class && !program[it].kind.is_callable());
        let is_base = is_base(resolver, class)
            || rule.is_some_and(|it| program.parent(it) == class)
                && !is_stated
                && !resolver.subclasses(class).is_empty();
        if !is_declarative || is_base || !(is_stated || has_key || is_sqlmodel || parent.is_some()) {
            return None;
        }
        let name = match rule {
            Some(rule) => declared_value(program, rule).and_then(|it| computed(resolver, it, program[class].name)),
            None if provided.is_some() => provided.map(str::to_owned),
            None if is_sqlmodel => Some(program[class].name.to_lowercase()),
            None => Some(snake_by_words(&program[class].name)),
        };
        let own_table = name.map(|it| mapping.catalog.table(schema(resolver, class, &members).as_deref(), &it));
        // Without a key of its own, a subclass shares its parent's table.
        let Some(table) = parent.filter(|_| !has_key).map(|it| self[it].entity.table).or(own_table) else {
            self.nameless.push(class);
            return None;
        };
        let mut fields = Vec::from_iter(columns.iter().map(|it| field(it, table, mapping)));
        fields.extend(parent.iter().flat_map(|it| self[*it].entity.fields.clone()));
        let place = Place::of_sym(program, rule.filter(|_| is_stated).unwrap_or(class));
        self.add(
            class,
            Entity { name: program[class].name, class: Some(class), place, table, fields },
            &columns,
            mapping,
        );
        Some(())
    }
}

/// Those of each class in turn, but for the ones that an earlier class hides.
pub(super) fn members(resolver: &Resolver, classes: &[Sym]) -> Vec<Sym> {
    let declared = code::members(resolver.program, classes.iter().copied());
    unhidden(resolver.program, declared.filter(|it| !resolver.program[*it].is(Flags::ASSIGNED)))
}

fn field(column: &Column, table: Table, mapping: &Mapping) -> Field {
    let Column { attribute, name, sym, place, is_loaded, .. } = *column;
    Field { name: attribute, sym, place, table, column: mapping.catalog.column(table, &name), is_loaded }
}

/// A mixin has only the project's plain classes above it.
fn derives_from_base(resolver: &Resolver, lineage: &[Sym]) -> bool {
    let program = resolver.program;
    lineage.iter().any(|class| {
        let (unit, definition) = (program.unit(class.file), &program[*class]);
        let is_outside = |base: &throughline_syntax::ExprId| {
            let is_own_class =
                resolver.definition(class.file.site(unit.head(*base))).is_some_and(|it| program[it].kind.is_class());
            !is_own_class
                && !unit[unit.head(*base)].name().is_some_and(|it| ["object", "Generic", "ABC"].contains(&it.as_str()))
        };
        let decorators = ["as_declarative", "as_declarative_base", "mapped", "mapped_as_dataclass"];
        definition.shape().supertypes.iter().any(is_outside)
            || decorators.iter().any(|it| unit.annotation(class.def, it).is_some())
    })
}

/// Whether it is the class that all models derive from.
fn is_base(resolver: &Resolver, class: Sym) -> bool {
    let (program, unit) = (resolver.program, resolver.program.unit(class.file));
    let mut bases = unit[class.def].shape().supertypes.iter().filter_map(|it| unit[*it].name());
    let is_given = |site: Site| {
        let keyword = program[site].parent.map(|it| program.unit(site.file)[it].kind);
        program[site].role == Role::Value
            && matches!(keyword, Some(ExprKind::Keyword { name, .. }) if name == "model_class" || name == "cls")
            && resolver.definitions_in(site, &Frame::of(class)).contains(&class)
    };
    bases.any(|it| it.starts_with("DeclarativeBase"))
        || ["as_declarative", "as_declarative_base"].iter().any(|it| unit.annotation(class.def, it).is_some())
        || !resolver.subclasses(class).is_empty() && program.mentions(program[class].name).any(is_given)
}

/// From `__table_args__`, or from the base's `MetaData(schema=…)`.
fn schema(resolver: &Resolver, class: Sym, members: &[Sym]) -> Option<String> {
    let arguments = members.iter().copied().filter(|it| resolver.program[*it].name == "__table_args__");
    let holders = arguments.chain(resolver.members_of(class, "metadata".into()));
    holders.filter_map(|it| declared_value(resolver.program, it)).find_map(|site| {
        let unit = resolver.program.unit(site.file);
        let written = unit.descendants(site.expr).find_map(|part| match unit[part].kind {
            ExprKind::Pair { key, value } if unit.string(key) == Some("schema") => Some(value),
            _ => unit.keyword(part, "schema").filter(|_| matches!(called(unit, part), "MetaData" | "dict")),
        });
        constant(resolver, site.file.site(written?))
    })
}
