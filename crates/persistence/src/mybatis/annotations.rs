//! Statements written in `@Select`, `@Insert`, `@Update` and `@Delete`, or left to a provider.

use throughline_program::{Resolver, Site, Sym};
use throughline_syntax::{ExprId, ExprKind, Family, Role, Unit};

use super::classes::full_name;
use super::walk::{Walk, Walked};
use super::xml::Mapper;
use super::{Signature, Statement};
use crate::Place;

const VERBS: [&str; 4] = ["Select", "Insert", "Update", "Delete"];

/// Java's strings, each on a line of its own, so that a line of the text leads back to the source.
#[derive(Default)]
struct Written {
    text: String,
    /// In the annotation.
    lines: Vec<usize>,
    /// Where the literal is, which may be in a constant.
    origins: Vec<Place>,
}

pub(super) fn read(resolver: &Resolver) -> Vec<(Sym, Statement)> {
    let program = resolver.program;
    let names = VERBS.into_iter().flat_map(|verb| [verb.to_owned(), format!("{verb}Provider")]);
    let mentions = names.flat_map(|name| program.mentions(name.as_str().into()));
    let annotations =
        mentions.filter(|site| program.family(site.file) == Family::Java && program[*site].role == Role::Annotation);
    annotations.filter_map(|name| statement(resolver, name)).collect()
}

fn statement(resolver: &Resolver, name: Site) -> Option<(Sym, Statement)> {
    let (file, unit) = (&resolver.program[name.file], resolver.program.unit(name.file));
    let (annotation, verb) = (unit.call_of(name.expr)?, unit[name.expr].name()?);
    let method = Some(unit[annotation].owner).filter(|it| unit[*it].kind.is_callable())?;
    let written = if verb.ends_with("Provider") { None } else { Some(value(unit, annotation)?) };
    let written = written.map(|it| Written::of(resolver, name.file.site(it))).unwrap_or_default();
    let mut walk = written.walk(&file.path);
    for splice in &mut walk.splices {
        splice.line = written.lines.get(splice.line - 1).copied().unwrap_or(unit[annotation].line as usize);
    }
    let key = unit.annotation(method, "SelectKey").and_then(|it| unit.keyword(it, "statement"));
    let key = key.map(|it| Written::of(resolver, name.file.site(it)));
    walk.script.asides.extend(key.map(|it| it.walk(&file.path).script.pieces));

    let maps = unit.annotation(method, "ResultMap").and_then(|it| value(unit, it));
    let maps = maps.into_iter().flat_map(|it| pieces(unit, it)).filter_map(|it| resolver.constant(name.file.site(it)));
    let statement = Statement {
        namespace: full_name(resolver.program, name.file.sym(unit[method].parent)),
        id: unit[method].name.to_string(),
        file: file.path.clone(),
        line: unit[annotation].line as usize,
        splices: walk.splices,
        script: walk.script,
        signature: Signature {
            is_query: verb.starts_with("Select"),
            result_maps: maps.map(|it| it.text).collect(),
            ..Signature::default()
        },
    };
    Some((name.file.sym(method), statement))
}

/// The annotation, such as `@SelectProvider`, that leaves a method's statement to other code.
pub(super) fn provider_annotation(unit: &Unit, method: Sym) -> Option<ExprId> {
    VERBS.iter().find_map(|verb| unit.annotation(method.def, &format!("{verb}Provider")))
}

/// The class that such an annotation names, and its methods that may give the statement.
pub(super) fn providers(resolver: &Resolver, method: Sym, annotation: ExprId) -> Vec<(Sym, Sym)> {
    let (program, unit) = (resolver.program, resolver.program.unit(method.file));
    let written = unit.keyword(annotation, "type").or(value(unit, annotation));
    let mut named = written.into_iter().flat_map(|it| unit.descendants(it));
    let class =
        named.find_map(|it| resolver.definition(method.file.site(it)).filter(|it| program[*it].kind.is_class()));
    let Some(class) = class else { return Vec::new() };
    let given = unit.keyword(annotation, "method").and_then(|it| resolver.constant(method.file.site(it)));
    let names = given.map_or(vec![program[method].name, "provideSql".into()], |it| vec![it.text.as_str().into()]);
    let found = names.into_iter().map(|name| resolver.members_of(class, name)).find(|it| !it.is_empty());
    found
        .unwrap_or_default()
        .into_iter()
        .filter(|it| program[*it].shape().body.is_some())
        .map(|it| (class, it))
        .collect()
}

fn value(unit: &Unit, annotation: ExprId) -> Option<ExprId> {
    unit.keyword(annotation, "value").or(unit.arguments(annotation).first().copied())
}

/// The literals and the constants in an annotation's value.
fn pieces(unit: &Unit, written: ExprId) -> impl Iterator<Item = ExprId> {
    unit.descendants(written).filter(|piece| {
        let is_qualifier =
            unit[*piece].parent.is_some_and(|parent| matches!(unit[parent].kind, ExprKind::Field { .. }));
        !is_qualifier && !matches!(unit[*piece].kind, ExprKind::Binary { .. } | ExprKind::List(_))
    })
}

impl Written {
    fn of(resolver: &Resolver, site: Site) -> Self {
        let (unit, mut written) = (resolver.program.unit(site.file), Self::default());
        let is_in_word = |c: char| c.is_alphanumeric() || "_.`{}".contains(c);
        for piece in pieces(unit, site.expr) {
            let Some(constant) = resolver.constant(site.file.site(piece)) else { continue };
            let (line, is_text_block) = (unit[piece].line as usize, constant.text.starts_with('\n'));
            let here = Place::of_site(resolver.program, site.file.site(piece));
            let origin = constant.origins.first().map_or(here, |(file, line)| Place::new(file, *line as usize));
            // As in `"FROM " + PREFIX + "user"`.
            let goes_on = written.text.ends_with(is_in_word)
                && constant.text.starts_with(is_in_word)
                && written.lines.last() == Some(&line)
                && unit[piece].parent.is_some_and(|it| matches!(unit[it].kind, ExprKind::Binary { .. }));
            for (offset, text) in constant.text.split('\n').enumerate() {
                if offset > 0 || !goes_on {
                    let offset = if is_text_block { offset } else { 0 };
                    written.text.extend((!written.lines.is_empty()).then_some('\n'));
                    written.lines.push(line + if unit.string(piece).is_some() { offset } else { 0 });
                    written.origins.push(Place { line: origin.line + offset as u32, ..origin });
                }
                written.text += text;
            }
        }
        written
    }

    fn walk(&self, path: &str) -> Walked {
        let walk = Walk::in_code(&self.origins);
        match self.text.trim_start().starts_with("<script>").then(|| Mapper::parse(path, &self.text)) {
            Some(Ok(script)) => walk.through(&script, script.document.root_element()),
            _ => walk.through_text(&self.text, path),
        }
    }
}
