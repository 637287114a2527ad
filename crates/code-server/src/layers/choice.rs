//! From a path, a URL or a prefix to endpoints, or to an error that says what there is.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use throughline_core::secrets;
use throughline_core::text::among;
use throughline_core::wording::{did_you_mean, first_few};
use throughline_routes::Endpoint;
use throughline_routes::lookup::{RouteFilter, distance, segments, serving};
use throughline_routes::paths::{ANY, HOLE, join};

/// The endpoints that are meant, and whether they are one route and not a module.
pub fn choose(endpoints: &[Endpoint], method: Option<&str>, route: &str) -> Result<(Vec<usize>, bool)> {
    let (is_narrowed, method) = (method.is_some(), method.filter(|it| !among(it, ANY)));
    let has_method =
        |at: &usize| method.is_none_or(|it| among(it, &endpoints[*at].method) || endpoints[*at].method == ANY);
    let paths = |at: usize| {
        let based = endpoints[at].base_path.as_ref().map(|base| join(base, &endpoints[at].path));
        based.into_iter().chain([endpoints[at].path.clone()])
    };
    let those = |test: &dyn Fn(&str) -> bool| {
        Vec::from_iter((0..endpoints.len()).filter(has_method).filter(|at| paths(*at).any(|path| test(&path))))
    };
    let (exact, wanted) = (those(&|path| distance(route, path) == Some(0)), segments(route));
    let under = those(&|path| segments(path).starts_with(&wanted));
    if !exact.is_empty() && (is_narrowed || under == exact || wanted.iter().any(|it| it.contains("{}"))) {
        return Ok((exact, true));
    }
    let (filter, concrete) = (RouteFilter::new(route)?, serving(endpoints, method, route));
    let is_concrete = under.is_empty() && !concrete.is_empty() && !route.contains('*');
    let chosen = if is_concrete {
        concrete
    } else if under.is_empty() {
        those(&|path| filter.matches(path))
    } else {
        under
    };
    if !chosen.is_empty() {
        let is_detailed = is_concrete || chosen.len() == 1;
        return Ok((chosen, is_detailed));
    }
    // A part of a path that could not be computed may be any number of segments.
    let ends_alike = |path: &str| {
        let known = path.rsplit_once(HOLE).and_then(|(_, rest)| rest.split_once('}')).map(|(_, known)| known);
        known
            .filter(|it| it.len() > 1)
            .is_some_and(|it| (0..wanted.len()).any(|at| distance(&wanted[at..].join("/"), it).is_some()))
    };
    if let guessed @ [_, ..] = &those(&ends_alike)[..] {
        return Ok((guessed.to_vec(), true));
    }
    ensure!(
        !endpoints.is_empty(),
        "no endpoint was found in the project's source. doc-server's get_api_endpoints says why"
    );
    let methods = BTreeSet::from_iter(serving(endpoints, None, route).into_iter().map(|at| &endpoints[at].method));
    let route = secrets::mask_prose(route);
    ensure!(methods.is_empty(), "`{route}` has no such `method`. It has: {}", first_few(&Vec::from_iter(methods), 10));
    let starts =
        BTreeSet::from_iter(endpoints.iter().map(|it| format!("/{}", it.path.split('/').nth(1).unwrap_or_default())));
    let hint = did_you_mean(&route, endpoints.iter().map(|it| it.path.as_str()));
    bail!("no endpoint fits `{route}`.{hint} Paths start with: {}", first_few(&Vec::from_iter(starts), 20))
}
