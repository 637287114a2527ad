//! Lines that name a column in a string or under another class: keys, indexes, orderings and schemas.

use throughline_core::text::among;
use throughline_program::{Frame, Resolver, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Name};

use super::models::{ModelId, Models, own_files};
use super::schemas::{self, Read};
use super::syntax::{called, positional, receiver};
use crate::{Binding, Mapping, Mention, MentionKind, Place, Project};

/// Those whose strings are names of their own table's columns.
const CONSTRAINTS: &str =
    "Index UniqueConstraint PrimaryKeyConstraint CheckConstraint ForeignKeyConstraint synonym validates";

struct Settings<'s> {
    resolver: &'s Resolver<'s>,
    models: &'s Models,
    mapping: &'s mut Mapping,
    /// Each schema with the model that it is filled from, or fills.
    pairs: Vec<(Sym, ModelId)>,
}

pub(super) fn read(project: &Project, models: &Models, mapping: &mut Mapping) {
    let (resolver, program) = (project.resolver, project.program);
    let mut settings = Settings { resolver, models, mapping, pairs: Vec::new() };
    for file in own_files(project) {
        for (def, definition) in program.unit(file).definitions() {
            if definition.kind.is_callable() && !definition.annotations.is_empty() {
                settings.pairs.extend(schemas::of_function(resolver, models, &Frame::of(file.sym(def))));
            } else if definition.kind == DefKind::Class {
                settings.listing_class(file.sym(def));
            }
        }
        let calls = program.unit(file).exprs().filter(|(_, it)| matches!(it.kind, ExprKind::Call { .. }));
        calls.for_each(|(call, _)| settings.call(file.site(call)));
    }
    settings.pairs.sort_unstable();
    settings.pairs.dedup();
    for Read { model, attribute, field } in schemas::reads(resolver, models, std::mem::take(&mut settings.pairs)) {
        let class = program.parent(field);
        let Some(own) = models[model].entity.field(&attribute).filter(|it| it.sym != Some(field)) else { continue };
        settings.mapping.bindings.push(Binding { class, field, table: own.table, column: own.column });
    }
}

impl Settings<'_> {
    fn call(&mut self, call: Site) {
        let (resolver, unit) = (self.resolver, self.resolver.program.unit(call.file));
        let (name, frame) = (called(unit, call.expr), Frame::of(call.file.module()));
        let strings = || unit.descendants(call.expr).filter_map(|it| Some((call.file.site(it), unit.string(it)?)));
        let words = |text: &str| {
            Vec::from_iter(text.split(|it: char| !it.is_alphanumeric() && !"_.".contains(it)).map(str::to_owned))
        };
        let own = || unit.ancestors(unit[call.expr].owner).find_map(|it| self.models.of(call.file.sym(it)));
        if among(name, "ForeignKey ForeignKeyConstraint relationship")
            || unit.keyword(call.expr, "foreign_key").is_some()
        {
            for (site, path) in strings().flat_map(|(site, text)| words(text).into_iter().map(move |it| (site, it))) {
                let path = path.replace(".c.", ".");
                let path = path.strip_suffix(".desc").or(path.strip_suffix(".asc")).unwrap_or(&path);
                let Some((holder, column)) = path.rsplit_once('.') else { continue };
                let class = self.models.all.iter().position(|it| it.entity.name == holder);
                class
                    .or_else(|| self.models.table_named(holder))
                    .into_iter()
                    .for_each(|it| self.mention(it, column, site));
            }
        }
        if let Some(model) = among(name, CONSTRAINTS).then(own).flatten() {
            strings().for_each(|(site, text)| words(text).iter().for_each(|it| self.mention(model, it, site)));
        }
        self.pairs.extend(schemas::of_call(resolver, self.models, call, &frame));
        self.pairs.extend(self.filled_from(call, &frame));
    }

    /// `Order(**new.dict())` and `Order.model_validate(new)`.
    fn filled_from(&self, call: Site, frame: &Frame) -> Option<(Sym, ModelId)> {
        let unit = self.resolver.program.unit(call.file);
        let first = positional(unit, call.expr).next()?;
        let (class, schema) = match unit[first].kind {
            ExprKind::Spread(dump) if among(called(unit, dump), "dict model_dump") => {
                (unit.head(call.expr), receiver(unit, dump)?)
            }
            _ if among(called(unit, call.expr), "model_validate from_orm") => (receiver(unit, call.expr)?, first),
            _ => return None,
        };
        let model = self.models.of(self.resolver.definition(call.file.site(class))?)?;
        Some((*self.resolver.classes_in(call.file.site(schema), frame).first()?, model))
    }

    /// `class Meta: model = Order; fields = (…)`.
    fn listing_class(&mut self, class: Sym) {
        let (program, unit) = (self.resolver.program, self.resolver.program.unit(class.file));
        let value = |name: &str| unit[unit.members_named(class.def, name.into()).next()?].value;
        let named = value("model").and_then(|it| self.resolver.definition(class.file.site(it)));
        let Some(model) = named.and_then(|it| self.models.of(it)).filter(|_| program[class].name == "Meta") else {
            return;
        };
        self.pairs.push((program.parent(class), model));
        let lists = ["fields", "exclude", "only", "load_only", "dump_only"].into_iter().filter_map(value);
        for item in lists.flat_map(|it| unit.descendants(it)) {
            unit.string(item).into_iter().for_each(|name| self.mention(model, name, class.file.site(item)));
        }
    }

    fn mention(&mut self, model: ModelId, name: &str, site: Site) {
        let (program, entity) = (self.resolver.program, &self.models[model].entity);
        let Some(field) = entity.field(name).or(entity.fields.iter().find(|it| it.column == Name::from(name))) else {
            return;
        };
        let symbol = program.unit(site.file).qualified_name(program[site].owner);
        let (kind, place) = (MentionKind::Setting, Place::of_site(program, site));
        self.mapping.mentions.push(Mention { kind, place, symbol, table: field.table, column: Some(field.column) });
    }
}
