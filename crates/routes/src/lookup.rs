//! Matching a `route` argument against endpoints' paths. Parameter names are not identity.

use anyhow::Result;
use foldhash::HashMap;
use throughline_core::files::NameGlob;

use crate::Endpoint;
use crate::paths::{ANY, join};

/// The segments of a path or a whole URL, with every parameter as `{}`.
pub fn segments(route: &str) -> Vec<String> {
    let route = route.trim();
    let path = route.split_once("://").map_or(route, |(_, rest)| rest.split_once('/').map_or("", |(_, path)| path));
    let segment = |text: &str| match text.split_once('{') {
        None if text.starts_with([':', '<']) => "{}".to_owned(),
        None => text.to_owned(),
        Some((start, rest)) => rest
            .split('{')
            .fold(start.to_owned(), |all, part| all + "{}" + part.split_once('}').map_or("", |(_, after)| after)),
    };
    // A `?` starts the query, unless it marks an unknown part.
    path.replace("{?", "{")
        .split('?')
        .next()
        .unwrap_or_default()
        .split('/')
        .filter(|text| !text.is_empty())
        .map(segment)
        .collect()
}

fn plain(route: &str) -> String {
    format!("/{}", segments(route).join("/"))
}

/// Chooses paths by a prefix, or by a glob where it has a `*`.
pub struct RouteFilter {
    whole: NameGlob,
    /// For `/orders/` and `/orders/*`, the path `/orders` itself.
    folder: Option<String>,
}

impl RouteFilter {
    pub fn new(route: &str) -> Result<Self> {
        let (pattern, ends_in_slash) = (plain(route), route.trim().len() > 1 && route.trim().ends_with('/'));
        let pattern = match pattern.contains('*') {
            true if route.trim().starts_with('*') => pattern[1..].to_owned(),
            true => pattern,
            false => pattern + if ends_in_slash { "/*" } else { "*" },
        };
        let folder = pattern.trim_end_matches('*').strip_suffix('/').map(str::to_owned);
        Ok(Self { whole: NameGlob::new(&pattern)?, folder })
    }

    pub fn matches(&self, path: &str) -> bool {
        let path = plain(path);
        self.whole.matches(&path) || self.folder.as_ref() == Some(&path)
    }
}

/// How well `route`, a template or a concrete URL, fits the template `path`: the number of segments
/// that a parameter had to stand for, so that 0 is best. None where it does not fit.
pub fn distance(route: &str, path: &str) -> Option<usize> {
    let (given, template) = (segments(route), segments(path));
    let fills = |given: &str, template: &str| {
        template.contains("{}") && NameGlob::new(&template.replace("{}", "?*")).is_ok_and(|glob| glob.matches(given))
    };
    let costs = given
        .iter()
        .zip(&template)
        .map(|(given, template)| if given == template { Some(0) } else { fills(given, template).then_some(1) });
    (given.len() == template.len()).then(|| costs.sum())?
}

/// The places in `endpoints` of those that fit a template or a concrete URL best, with or without their base path.
/// With no `method`, the best for each method.
pub fn serving(endpoints: &[Endpoint], method: Option<&str>, route: &str) -> Vec<usize> {
    let fit = |endpoint: &Endpoint| {
        let based = endpoint.base_path.as_ref().and_then(|base| distance(route, &join(base, &endpoint.path)));
        let is_taken = method.is_none_or(|it| endpoint.method.eq_ignore_ascii_case(it) || endpoint.method == ANY);
        distance(route, &endpoint.path).into_iter().chain(based).min().filter(|_| is_taken)
    };
    let fitting: Vec<_> = endpoints.iter().enumerate().filter_map(|(at, it)| Some((at, fit(it)?))).collect();
    let group = |at: usize| if method.is_some() { "" } else { endpoints[at].method.as_str() };
    let mut best = HashMap::default();
    for &(at, own) in &fitting {
        best.entry(group(at)).and_modify(|least| *least = own.min(*least)).or_insert(own);
    }
    fitting.into_iter().filter(|(at, own)| best[group(*at)] == *own).map(|(at, _)| at).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_and_urls_fit() {
        let cases = [
            ("/orders/{orderId}", "/orders/{id}", Some(0)),
            ("orders/:id/", "/orders/{id}", Some(0)),
            ("https://shop.example/orders/42?full=1", "/orders/{id}", Some(1)),
            ("/files/7.json", "/files/{id}.json", Some(1)),
            ("/files/7.xml", "/files/{id}.json", None),
            ("/orders/{id}", "/orders/new", None),
            ("/orders", "/orders/{id}", None),
        ];
        for (route, path, expected) in cases {
            assert_eq!(distance(route, path), expected, "{route} on {path}");
        }
    }

    #[test]
    fn filters_are_prefixes_or_globs() {
        let cases = [
            ("/order", "/orders/{id}", true),
            ("/orders/", "/orders-old", false),
            ("/orders/*", "/orders", true),
            ("/orders/{x}/pay", "/orders/{id}/pay", true),
            ("*/pay", "/orders/{id}/pay", true),
            ("*/pay", "/orders", false),
            ("/", "/orders", true),
        ];
        for (route, path, expected) in cases {
            assert_eq!(RouteFilter::new(route).unwrap().matches(path), expected, "{route} on {path}");
        }
    }
}
