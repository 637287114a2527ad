//! Inputs that a handler's own body reads from the request, as in `req.query.page` or `c.Query("page")`.

use throughline_core::text::listed;
use throughline_program::{Program, Sym};
use throughline_syntax::{ExprId, ExprKind, Role, Unit};

use super::Input;

/// For each location, the parts of a request that hold it and the methods that read it.
const SOURCES: [(&str, &str, &str); 5] = [
    ("query", "query args GET query_params", "Query DefaultQuery GetQuery QueryArray getParameter getParameterValues"),
    ("body", "body json data", ""),
    ("formData", "form POST files FILES", "PostForm DefaultPostForm FormFile getPart"),
    ("header", "headers", "GetHeader getHeader header get"),
    ("cookie", "cookies COOKIES", "Cookie"),
];
const BINDERS: &str = "Bind BindJSON ShouldBind ShouldBindJSON ShouldBindBodyWith ShouldBindQuery BindQuery";

pub fn inputs(program: &Program, handler: Sym) -> Vec<Input> {
    let (unit, definition) = (program.unit(handler.file), &program[handler]);
    let is_inside = |it: &throughline_syntax::Expr| {
        (definition.start_line..=definition.end_line).contains(&it.line)
            && unit.ancestors(it.owner).any(|def| def == handler.def)
    };
    let is_request = |expr: ExprId| match unit[expr].kind {
        ExprKind::Name { binding: Some(def), .. } if definition.shape().parameters.first() == Some(&def) => true,
        _ => unit[expr].name().is_some_and(|name| listed(&name, "request req")),
    };
    let part = |expr: ExprId| match unit[seen_through(unit, expr)].kind {
        ExprKind::Call { callee, .. } if unit[callee].name().is_some_and(|name| name == "get_json") => Some("body"),
        ExprKind::Field { object, name } if is_request(object) => {
            SOURCES.iter().find(|(_, parts, _)| listed(&name, parts)).map(|source| source.0)
        }
        _ => None,
    };
    let read = |(expr, it): (ExprId, &throughline_syntax::Expr)| {
        let (location, name) = match it.kind {
            ExprKind::Field { object, name } if it.role == Role::Value => (part(object)?, name.as_str()),
            ExprKind::Index { object, index } => (part(object)?, unit.string(index)?),
            ExprKind::Call { callee, .. } => {
                let (ExprKind::Field { object, name }, first) = (unit[callee].kind, *unit.arguments(expr).first()?)
                else {
                    return None;
                };
                if listed(&name, BINDERS) && is_request(object) {
                    let (location, name) = if name.ends_with("Query") { ("query", "query") } else { ("body", "") };
                    return Some(Input {
                        location,
                        name: name.into(),
                        ty: bound_type(unit, first).map(|ty| handler.file.site(ty)),
                        is_required: false,
                    });
                }
                let own = SOURCES
                    .iter()
                    .find(|(.., readers)| listed(&name, readers) && is_request(object))
                    .map(|source| source.0);
                (own.or_else(|| part(object).filter(|_| listed(&name, "get getlist")))?, unit.string(first)?)
            }
            _ => return None,
        };
        Some(Input { location, name: name.into(), ty: None, is_required: false }).filter(|input| !input.name.is_empty())
    };
    unit.exprs().filter(|(_, it)| is_inside(it)).filter_map(read).collect()
}

/// What a variable was given, as in `const { page } = req.query`.
fn seen_through(unit: &Unit, expr: ExprId) -> ExprId {
    let ExprKind::Name { binding: Some(def), .. } = unit[expr].kind else { return unit.without_casts(expr) };
    unit[def].value.map_or(expr, |value| unit.without_casts(value))
}

/// The type of `form` in Gin's `c.ShouldBind(&form)`.
fn bound_type(unit: &Unit, argument: ExprId) -> Option<ExprId> {
    let def = unit
        .descendants(argument)
        .find_map(|it| if let ExprKind::Name { binding, .. } = unit[it].kind { binding } else { None })?;
    unit[def].ty.or_else(|| {
        unit.descendants(unit[def].value?)
            .find_map(|it| if let ExprKind::New { class, .. } = unit[it].kind { Some(class) } else { None })
    })
}
