//! Statements written in `@Select`, `@Insert`, `@Update` and `@Delete`.

use throughline_program::{Resolver, Site, Sym};
use throughline_syntax::{ExprKind, Family, Role};

use super::splices::Scope;
use super::{Statement, xml};

pub(super) fn read(resolver: &Resolver) -> Vec<(Sym, Statement)> {
    let program = resolver.program;
    let mentions = ["Select", "Insert", "Update", "Delete"].into_iter().flat_map(|name| program.mentions(name.into()));
    let annotations =
        mentions.filter(|site| program.family(site.file) == Family::Java && program[*site].role == Role::Annotation);
    annotations.filter_map(|name| statement(resolver, name)).collect()
}

fn statement(resolver: &Resolver, name: Site) -> Option<(Sym, Statement)> {
    let (file, unit) = (&resolver.program[name.file], resolver.program.unit(name.file));
    let annotation = unit.call_of(name.expr)?;
    let (method, _) = unit.definitions().find(|(_, it)| unit[it.annotations].contains(&annotation))?;
    let written = unit.keyword(annotation, "value").or(unit.arguments(annotation).first().copied())?;

    // Each piece gets a line of its own, so that a splice's line in the text leads back to the source.
    let (mut text, mut lines) = (String::new(), Vec::new());
    let pieces = unit.descendants(written).filter(|piece| {
        let is_qualifier =
            unit[*piece].parent.is_some_and(|parent| matches!(unit[parent].kind, ExprKind::Field { .. }));
        !is_qualifier && !matches!(unit[*piece].kind, ExprKind::Binary { .. } | ExprKind::List(_))
    });
    for piece in pieces {
        let Some(constant) = resolver.constant(name.file.site(piece)) else { continue };
        let is_text_block = constant.text.starts_with('\n') && unit.string(piece).is_some();
        for (offset, line) in constant.text.split('\n').enumerate() {
            text.extend([line, "\n"]);
            lines.push(unit[piece].line as usize + if is_text_block { offset } else { 0 });
        }
    }
    let scripted = text.trim_start().starts_with("<script>").then(|| xml::script_splices(&file.path, &text)).flatten();
    let mut splices = scripted.unwrap_or_else(|| Scope::default().splices(&text, &file.path, 1));
    for splice in &mut splices {
        splice.line = lines.get(splice.line - 1).copied().unwrap_or(unit[annotation].line as usize);
    }
    let statement = Statement {
        namespace: unit.qualified_name(unit[method].parent),
        id: unit[method].name.to_string(),
        file: file.path.clone(),
        line: unit[annotation].line as usize,
        splices,
    };
    Some((name.file.sym(method), statement))
}
