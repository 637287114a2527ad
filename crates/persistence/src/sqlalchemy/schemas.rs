//! Pydantic's and marshmallow's schemas, which read a row's attributes by name, and so load its relations.

use throughline_core::text::among;
use throughline_program::{Frame, Resolver, Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Flags, Name};

use super::Sent;
use super::models::{ModelId, Models, members};
use super::relations::Relation;
use super::syntax::{called, declared_value, positional, receiver, text_keyword};
use crate::Distinct;

/// One attribute that a schema reads.
pub(super) struct Read {
    pub model: ModelId,
    pub attribute: Name,
    pub field: Sym,
}

/// A schema with the rows that a function returns through it: `response_model=…`, `@marshal_with(…)`.
pub(super) fn of_function(resolver: &Resolver, models: &Models, frame: &Frame) -> Vec<(Sym, ModelId)> {
    let (file, unit, definition) =
        (frame.function.file, resolver.program.unit(frame.function.file), &resolver.program[frame.function]);
    let mut schemas = Vec::new();
    for decorator in unit[definition.annotations].iter().copied() {
        let name = called(unit, decorator);
        if let Some(written) = unit.keyword(decorator, "response_model") {
            schemas.extend(resolver.classes_of_type(file.site(written), frame));
        } else if among(name, "get post put patch") {
            schemas.extend(definition.ty.iter().flat_map(|it| resolver.classes_of_type(file.site(*it), frame)));
        } else if ["marshal", "response", "output"].iter().any(|it| name.contains(it)) {
            schemas.extend(positional(unit, decorator).flat_map(|it| resolver.classes_in(file.site(it), frame)));
        }
    }
    let returns = definition.shape().returns.iter().filter(|_| !schemas.is_empty());
    let returned = Vec::from_iter(
        returns.flat_map(|it| resolver.classes_in(file.site(*it), frame)).filter_map(|it| models.of(it)),
    );
    pairs(models, schemas, &returned)
}

/// Likewise for `OrderOut.model_validate(order)` and `schema.dump(order)`.
pub(super) fn of_call(resolver: &Resolver, models: &Models, call: Site, frame: &Frame) -> Vec<(Sym, ModelId)> {
    let unit = resolver.program.unit(call.file);
    let (Some(on), Some(first)) = (receiver(unit, call.expr), positional(unit, call.expr).next()) else {
        return Vec::new();
    };
    if !among(called(unit, call.expr), "model_validate from_orm dump dumps jsonify") {
        return Vec::new();
    }
    let rows =
        Vec::from_iter(resolver.classes_in(call.file.site(first), frame).into_iter().filter_map(|it| models.of(it)));
    pairs(models, resolver.classes_in(call.file.site(on), frame), &rows)
}

fn pairs(models: &Models, schemas: Vec<Sym>, rows: &[ModelId]) -> Vec<(Sym, ModelId)> {
    let is_certain = rows.iter().all(|it| *it == rows[0]);
    let schemas = schemas.into_iter().filter(|it| is_certain && models.of(*it).is_none());
    schemas.filter_map(|schema| Some((schema, *rows.first()?))).collect()
}

/// All that the schemas read, through those that they nest.
pub(super) fn reads(resolver: &Resolver, models: &Models, pairs: Vec<(Sym, ModelId)>) -> Vec<Read> {
    let mut pairs = Distinct::from_iter(pairs);
    let (program, mut reads, mut next) = (resolver.program, Vec::new(), 0);
    while let Some(&(schema, model)) = pairs.get(next) {
        next += 1;
        for field in
            members(resolver, &resolver.lineage(schema)).into_iter().filter(|it| program[*it].kind == DefKind::Field)
        {
            let (unit, value) = (program.unit(field.file), declared_value(program, field));
            let keyword = |name| value.and_then(|it| unit.keyword(it.expr, name));
            if keyword("load_only").is_some() {
                continue;
            }
            let source = value.and_then(|it| text_keyword(unit, it.expr, "attribute")?.split('.').next());
            let attribute = source.map_or(program[field].name, Name::from);
            reads.push(Read { model, attribute, field });
            let Some(Relation { target, .. }) = models.relation(resolver, model, attribute) else { continue };
            for nested in nested(resolver, field).into_iter().filter(|it| models.of(*it).is_none()) {
                pairs.push((nested, *target));
            }
        }
    }
    reads
}

fn nested(resolver: &Resolver, field: Sym) -> Vec<Sym> {
    let (unit, frame) = (resolver.program.unit(field.file), Frame::of(field));
    let typed = unit[field.def].ty.iter().flat_map(|it| resolver.classes_of_type(field.file.site(*it), &frame));
    let calls = unit[field.def]
        .value
        .into_iter()
        .flat_map(|it| unit.descendants(it))
        .filter(|it| called(unit, *it) == "Nested");
    let given = calls.filter_map(|it| positional(unit, it).next()).flat_map(|it| match unit[it].kind {
        ExprKind::Str(name) => Vec::from_iter(resolver.mapped_class_named(unit[name].into(), field.file.site(it))),
        _ => resolver.classes_in(field.file.site(it), &frame),
    });
    typed.chain(given).collect()
}

/// WTForms checks a field with the method that is named after it, which often asks the database.
pub(super) fn validators(resolver: &Resolver, call: Site, frame: &Frame) -> Vec<Frame> {
    let unit = resolver.program.unit(call.file);
    let form = receiver(unit, call.expr).filter(|_| among(called(unit, call.expr), "validate validate_on_submit"));
    let classes = form.into_iter().flat_map(|it| resolver.classes_in(call.file.site(it), frame));
    let methods =
        classes.flat_map(|class| members(resolver, &resolver.lineage(class)).into_iter().map(move |it| (it, class)));
    let is_validator =
        |it: &Sym| resolver.program[*it].kind.is_callable() && resolver.program[*it].name.starts_with("validate_");
    methods.filter(|(it, _)| is_validator(it)).map(|(method, class)| resolver.frame_on(method, class)).collect()
}

pub(super) fn serialise(resolver: &Resolver, models: &Models, pairs: Vec<(Sym, ModelId)>, sent: &mut Sent) {
    for Read { model, attribute, .. } in reads(resolver, models, pairs) {
        if let Some(relation) = models.relation(resolver, model, attribute) {
            sent.name_after(&models[model], attribute.as_str());
            models.join(relation, &mut sent.statement);
            models.load(relation.target, &mut sent.statement);
        } else if let Some(class) = models[model].entity.class {
            let getter =
                resolver.members_of(class, attribute).into_iter().find(|it| resolver.program[*it].is(Flags::GETTER));
            sent.calls.extend(getter.map(|it| resolver.frame_on(it, class)));
        }
    }
}
