//! Validation that runs before a handler, and that is not followed. It makes findings doubtful.

use throughline_program::Program;
use throughline_routes::Endpoint;
use throughline_syntax::{ExprKind, Family};

use super::domain::Classes;
use super::model::{Action, Models, Sanitiser};
use super::run::Middleware;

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
pub fn validated(endpoint: &Endpoint, middleware: &Middleware, program: &Program, models: &Models) -> Classes {
    let names = middleware.of(endpoint, program).into_iter().flat_map(|site| {
        let unit = program.unit(site.file);
        unit.descendants(site.expr).filter_map(|expr| unit[expr].name())
    });
    let names: Vec<_> = names.collect();
    classes(models, |_, sanitiser| names.iter().any(|name| sanitiser.routed_with.has(name)))
}
