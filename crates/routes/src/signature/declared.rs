//! Inputs that a handler's parameters declare, in Spring, Nest and FastAPI.

use throughline_core::text::listed;
use throughline_program::{Program, Resolver, Site, Sym};
use throughline_syntax::{ExprId, ExprKind, Flags, Unit};

use super::Input;
use crate::endpoint::{Endpoint, Framework};

const LOCATIONS: [(&str, &str); 6] = [
    ("path", "PathVariable Param Path"),
    ("query", "RequestParam Query ModelAttribute"),
    ("header", "RequestHeader Headers Header"),
    ("cookie", "CookieValue Cookie"),
    ("formData", "RequestPart UploadedFile UploadedFiles Form File"),
    ("body", "RequestBody Body"),
];
/// What a framework passes by itself.
const SUPPLIED: &str = "HttpServletRequest HttpServletResponse HttpSession Model ModelMap ModelAndView Map BindingResult Errors Principal \
    Authentication RedirectAttributes Locale UriComponentsBuilder ServerWebExchange Request Response BackgroundTasks";
const MOST_DEPENDENCIES: usize = 16;
const INJECTED: &str = "Depends Security AuthenticationPrincipal RequestAttribute SessionAttribute Value";

pub fn inputs(resolver: &Resolver, endpoint: &Endpoint, handler: Sym) -> Vec<Input> {
    if !matches!(endpoint.framework, Framework::Spring | Framework::Nest | Framework::FastApi) {
        return Vec::new();
    }
    // An interface may hold the annotations of the method that implements it.
    let program = resolver.program;
    let parameters = |method: Sym| program[method].shape().parameters.iter().map(move |def| method.file.sym(*def));
    let is_annotated = |method: &Sym| parameters(*method).any(|it| !program[it].annotations.is_empty());
    let holder = [handler].into_iter().chain(resolver.overridden(handler)).find(is_annotated).unwrap_or(handler);
    let (mut functions, mut found) = (vec![holder], Vec::new());
    // FastAPI's dependencies take inputs of their own.
    for next in 0..MOST_DEPENDENCIES {
        for parameter in functions.get(next).copied().into_iter().flat_map(parameters) {
            found.extend(input(resolver, endpoint, parameter));
            functions.extend(dependency(resolver, parameter).filter(|it| !functions.contains(it)));
        }
    }
    found
}

/// The function that a parameter's `Depends` names.
fn dependency(resolver: &Resolver, parameter: Sym) -> Option<Sym> {
    let (program, definition) = (resolver.program, &resolver.program[parameter]);
    let alias = definition
        .ty
        .and_then(|ty| resolver.definition(parameter.file.site(ty)))
        .and_then(|it| Some(it.file.site(program[it].value?)));
    let mut places =
        definition.value.into_iter().chain(definition.ty).map(|expr| parameter.file.site(expr)).chain(alias);
    places.find_map(|place| {
        let unit = program.unit(place.file);
        let marker = unit
            .descendants(place.expr)
            .find(|it| listed(name_of(unit, *it), "Depends Security") && !unit.arguments(*it).is_empty())?;
        let named = unit.arguments(marker).first().filter(|it| unit[**it].name().is_some())?;
        resolver.definition(place.file.site(*named)).filter(|it| program[*it].kind.is_callable())
    })
}

fn name_of(unit: &Unit, expr: ExprId) -> &'static str {
    unit[unit.head(expr)].name().unwrap_or_default().as_str()
}

fn input(resolver: &Resolver, endpoint: &Endpoint, parameter: Sym) -> Option<Input> {
    let (program, file) = (resolver.program, parameter.file);
    let (unit, definition) = (program.unit(file), &program[parameter]);
    let (mut ty, mut markers) = (definition.ty, [&unit[definition.annotations], definition.value.as_slice()].concat());
    if let Some(ExprKind::Generic { args, .. }) =
        ty.filter(|ty| name_of(unit, *ty) == "Annotated").map(|ty| unit[ty].kind)
    {
        (ty, markers) = (unit[args].first().copied(), [unit[args].get(1..).unwrap_or_default(), &markers].concat());
    }
    let declared = ty.and_then(|ty| resolver.definition(file.site(unit.head(ty))));
    // An alias of `Annotated[…, Depends(…)]`.
    let is_alias = declared.is_some_and(|it| !program[it].kind.is_class() && endpoint.framework == Framework::FastApi);
    let is_own_marker = |marker: &ExprId| {
        endpoint.framework != Framework::FastApi && resolver.definition(file.site(unit.head(*marker))).is_some()
    };
    let marked = markers.iter().find_map(|marker| {
        Some((*marker, LOCATIONS.iter().find(|(_, names)| listed(name_of(unit, *marker), names))?.0))
    });
    let is_supplied = is_alias
        || ty.is_some_and(|ty| listed(name_of(unit, ty), SUPPLIED))
        || markers.iter().any(|it| listed(name_of(unit, *it), INJECTED) || is_own_marker(it));
    let is_model = declared.is_some_and(|it| {
        program[it].kind.is_class()
            && !program[it]
                .shape()
                .supertypes
                .iter()
                .any(|base| name_of(program.unit(it.file), *base).ends_with("Enum"))
    });
    let has_type =
        |names: &str| ty.is_some_and(|ty| unit.descendants(ty).any(|part| listed(name_of(unit, part), names)));
    let location = match marked {
        _ if has_type("MultipartFile UploadFile") => "formData",
        Some((_, location)) => location,
        None if is_supplied
            || endpoint.framework == Framework::Nest
            || definition.is(Flags::VARIADIC | Flags::KEYWORDS) =>
        {
            return None;
        }
        None if endpoint.path.contains(&format!("{{{}}}", definition.name)) => "path",

        None if is_model && endpoint.framework == Framework::FastApi => "body",
        None => "query",
    };
    let marker = marked.map(|(marker, _)| marker);
    let keyword = |name: &str| unit.keyword(marker?, name);
    let first = marker
        .and_then(|marker| unit.arguments(marker).first().copied())
        .filter(|it| !matches!(unit[*it].kind, ExprKind::Keyword { .. }));
    let written = ["alias", "name", "value"]
        .into_iter()
        .find_map(keyword)
        .or(first.filter(|_| endpoint.framework != Framework::FastApi));
    let name = written.and_then(|it| resolver.constant(file.site(it))).map(|it| it.shown());
    let is_required = match endpoint.framework {
        _ if location == "path" => true,
        Framework::Spring if has_type("Optional") => false,
        _ if is_model && location == "query" => false,
        Framework::Spring => {
            marker.is_some()
                && keyword("defaultValue").is_none()
                && !keyword("required").is_some_and(|it| matches!(unit[it].kind, ExprKind::Bool(false)))
        }
        Framework::FastApi if marker.is_some() && marker == definition.value => {
            keyword("default").or(first).is_none_or(|it| matches!(unit[it].kind, ExprKind::Other(_)))
        }
        Framework::FastApi => definition.value.is_none(),
        _ => location == "body",
    };
    let name = name.unwrap_or_else(|| if location == "body" { String::new() } else { definition.name.to_string() });
    Some(Input { location, name, ty: ty.map(|ty| file.site(ty)), is_required })
}

/// FastAPI's `response_model`, or else the declared result.
pub fn result(program: &Program, handler: Sym) -> Option<Site> {
    let unit = program.unit(handler.file);
    let model =
        unit[unit[handler.def].annotations].iter().find_map(|decorator| unit.keyword(*decorator, "response_model"));
    model.or(unit[handler.def].ty).map(|ty| handler.file.site(ty))
}
