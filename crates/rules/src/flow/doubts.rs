//! Validation that runs before a handler, and that is not followed. It makes findings doubtful.

use throughline_program::Program;
use throughline_routes::Endpoint;
use throughline_syntax::{ExprKind, Family};

use super::domain::Classes;
use super::model::{Action, Models, Sanitiser};

fn classes(models: &Models, applies: impl Fn(Family, &Sanitiser) -> bool) -> Classes {
    let classes = models.rows.iter().filter_map(|row| match &row.action {
        Action::Sanitiser(sanitiser) if applies(row.family, sanitiser) => Some(models.classes(&sanitiser.flaws)),
        _ => None,
    });
    classes.collect()
}

/// The flaws that a package of the project's may stop for every endpoint.
pub fn doubted(program: &Program, models: &Models) -> Classes {
    classes(models, |family, Sanitiser { imported, .. }| {
        let mut units = program.files().filter(|(file, _)| program.family(*file) == family).map(|(_, file)| &file.unit);
        !imported.is_empty()
            && units.any(|unit| {
                unit.exprs().any(|(_, expr)| matches!(expr.kind, ExprKind::Module(path) if imported.has(&unit[path])))
            })
    })
}

/// The flaws that the middleware of one route may stop.
pub fn validated(endpoint: &Endpoint, program: &Program, models: &Models) -> Classes {
    let Some(unit) = program.file_at(&endpoint.file).map(|file| program.unit(file)) else { return Classes::empty() };
    classes(models, |family, Sanitiser { routed_with, .. }| {
        let verbs = unit
            .exprs()
            .filter(|(_, expr)| expr.line as usize == endpoint.line)
            .filter_map(|(expr, _)| unit.call_of(expr));
        let middleware = verbs.flat_map(|call| unit.arguments(call).split_last().map_or(&[][..], |(_, before)| before));
        let mut names =
            middleware.flat_map(|argument| unit.descendants(*argument)).filter_map(|expr| unit[expr].name());
        family == unit.language.family && !routed_with.is_empty() && names.any(|name| routed_with.has(&name))
    })
}
