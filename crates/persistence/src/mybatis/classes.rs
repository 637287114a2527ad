//! The Java classes that mappers name, and their fields.

use foldhash::HashMap;
use throughline_core::text::among;
use throughline_core::xml;
use throughline_program::{Frame, Program, Resolver, Sym};
use throughline_syntax::{DefKind, Family, Flags};

use crate::Project;
use crate::code::{members, unhidden};
use crate::naming::{is_respelling, last_word, letters};

const BUILT_IN_ALIASES: &str = "string byte char character long short int integer double float boolean date decimal \
    bigdecimal biginteger object map hashmap list arraylist collection iterator resultset";

pub(super) struct Classes<'p> {
    program: &'p Program,
    /// By their simple names and aliases, in lower case.
    named: HashMap<String, Vec<Sym>>,
}

impl<'p> Classes<'p> {
    /// `files` are the XML files, among which MyBatis's configuration may be.
    pub fn new(project: &Project<'p>, files: &[(&str, &str)]) -> Self {
        let (program, mut named) = (project.program, HashMap::<String, Vec<Sym>>::default());
        for file in project.files(Family::Java) {
            let unit = program.unit(file);
            for (def, class) in unit.definitions().filter(|(_, it)| matches!(it.kind, DefKind::Class | DefKind::Record))
            {
                let alias = unit.annotation(def, "Alias").and_then(|it| unit.arguments(it).first());
                let alias = alias.and_then(|it| project.resolver.constant(file.site(*it))).map(|it| it.text);
                for name in alias.iter().map(String::as_str).chain([class.name.as_str()]) {
                    named.entry(name.to_lowercase()).or_default().push(file.sym(def));
                }
            }
        }
        let mut classes = Self { program, named };
        for (path, text) in files.iter().filter(|(_, text)| text.contains("<typeAlias")) {
            let Ok(document) = xml::parse(text.trim_start()) else { continue };
            for node in document.descendants().filter(|it| it.has_tag_name("typeAlias")) {
                let class = node.attribute("type").and_then(|it| classes.find(it, path, &[]));
                if let Some((alias, class)) = node.attribute("alias").zip(class) {
                    classes.named.entry(alias.to_lowercase()).or_default().insert(0, class);
                }
            }
        }
        classes
    }

    /// The class that the file at `path` means by a full name or an alias. Among namesakes, one of `likely`.
    pub fn find(&self, written: &str, path: &str, likely: &[Sym]) -> Option<Sym> {
        let (program, full) = (self.program, written.replace('$', "."));
        let namesakes =
            self.named.get(&last_word(written).to_lowercase()).filter(|_| !among(written, BUILT_IN_ALIASES))?;
        let fitting = namesakes.iter().copied().filter(|it| !full.contains('.') || full_name(program, *it) == full);
        let modules = program.java_modules_needed_by(program.java_module(path));
        fitting.min_by_key(|class| {
            let module = program.java_module(&program[class.file].path);
            (!likely.contains(class), modules.iter().position(|it| *it == module).unwrap_or(usize::MAX))
        })
    }
}

pub(super) fn full_name(program: &Program, class: Sym) -> String {
    let unit = program.unit(class.file);
    let name = unit.qualified_name(class.def);
    unit.package.map_or(name.clone(), |package| format!("{package}.{name}"))
}

/// The fields of an instance: the class's own, and then the inherited ones that those do not hide.
pub(crate) fn fields(resolver: &Resolver, class: Sym) -> Vec<Sym> {
    let program = resolver.program;
    unhidden(program, members(program, resolver.lineage(class)).filter(|it| is_instance_field(program, *it)))
}

fn is_instance_field(program: &Program, sym: Sym) -> bool {
    program[sym].kind == DefKind::Field && !program[sym].is(Flags::STATIC)
}

/// The field at the end of a path such as `customer.name`, with the class that it is on.
pub(super) fn field_at(resolver: &Resolver, mut class: Sym, path: &[&str]) -> Option<(Sym, Sym)> {
    let (program, (last, before)) = (resolver.program, path.split_last()?);
    let field = |class: Sym, name: &str| {
        let exact = resolver.members_of(class, name.into()).into_iter().find(|it| is_instance_field(program, *it));
        exact.or_else(|| fields(resolver, class).into_iter().find(|it| is_respelling(&program[*it].name, name)))
    };
    for name in before {
        class = held_class(resolver, field(class, name)?, class)?;
    }
    Some((class, field(class, last)?))
}

/// The project's class that a field holds or a method gives, alone or in a collection, on an instance of `class`.
pub(crate) fn held_class(resolver: &Resolver, member: Sym, class: Sym) -> Option<Sym> {
    class_in(resolver, member, &resolver.frame_on(member, class))
}

/// As [`held_class`], for anything that has a declared type. An enum is a column's value, and so none.
pub(super) fn class_in(resolver: &Resolver, typed: Sym, frame: &Frame) -> Option<Sym> {
    let classes = resolver.classes_of_type(typed.file.site(resolver.program[typed].ty?), frame);
    classes.into_iter().find(|it| resolver.program[*it].kind != DefKind::Enum)
}

/// Whether a class is called after a table, as `UserDO` is after `sys_user`.
pub(super) fn is_named_after(class: &str, table: &str) -> bool {
    let suffixes = ["Entity", "Model", "Bean", "DO", "PO", "Do", "Po", "WithBLOBs"];
    let stem = suffixes.iter().find_map(|it| class.strip_suffix(it)).unwrap_or(class).to_lowercase();
    let table = letters(table);
    !stem.is_empty() && [&table, table.trim_end_matches('s')].iter().any(|it| it.ends_with(&stem))
}
