//! Paths: each framework's syntax as `{name}`, joining them, and whether a pattern covers one.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::machine::Certainty;
pub use crate::machine::HOLE;

pub const METHODS: &str = "GET POST PUT PATCH DELETE HEAD OPTIONS TRACE";
pub const ANY: &str = "ANY";

fn fixed(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a fixed pattern")
}

/// With one slash at the start and between parts. A slash at the end of `path` stays.
pub fn join(prefix: &str, path: &str) -> String {
    let segments: Vec<_> = prefix.split('/').chain(path.split('/')).filter(|segment| !segment.is_empty()).collect();
    let ends_in_slash = if path.is_empty() { prefix } else { path }.ends_with('/') && !segments.is_empty();
    format!("/{}{}", segments.join("/"), if ends_in_slash { "/" } else { "" })
}

/// As [`join`], for frameworks to which a slash at the end means nothing.
pub fn join_trimmed(prefix: &str, path: &str) -> String {
    join(format!("{prefix}/{path}").trim_end_matches('/'), "")
}

/// Express, Nest and Gin: `:id`, `:id(\d+)?`, `{/:id}` and `*rest`, which becomes `{*rest}`.
pub(crate) fn from_colons(path: &str) -> String {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        fixed(r"\{\?[^}]*\}|\\(.)|:([\w$]+)(?:\((?:[^()]|\([^()]*\))*\))?([?*+])?|\*(\w+)|\(\.\*\)|[{}]")
    });
    let part = |found: &Captures| match (found.get(1), found.get(2), found.get(4)) {
        (Some(escaped), ..) => escaped.as_str().into(),
        (_, Some(name), _) if found.get(3).is_none_or(|count| count.as_str() == "?") => {
            format!("{{{}}}", name.as_str())
        }
        (_, Some(name), _) | (.., Some(name)) => format!("{{*{}}}", name.as_str()),
        _ if found[0].starts_with(HOLE) => found[0].to_owned(),
        _ => if found[0].len() > 1 { "*" } else { "" }.into(),
    };
    PART.replace_all(path, part).into()
}

/// Flask and Django: `<id>` and `<int:id>`.
pub(crate) fn from_angles(path: &str) -> String {
    static PART: LazyLock<Regex> = LazyLock::new(|| fixed(r"<(?:\w+(?:\(.*?\))?:)?\s*(\w+)>"));
    PART.replace_all(path, "{$1}").into()
}

/// Spring and FastAPI: `{id:\d{2}}` and `{rest:path}`.
pub(crate) fn from_braces(path: &str) -> String {
    static PART: LazyLock<Regex> = LazyLock::new(|| fixed(r"\{\s*([\w-]+)\s*:(?:[^{}]|\{[^{}]*\})*\}"));
    PART.replace_all(path, "{$1}").into()
}

/// A regular expression, with each group and each open-ended run as a parameter.
pub(crate) fn from_regex(pattern: &str) -> String {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        let (class, repeat) = (r"\[(?:\\.|[^\]\\])*\]", r"(?:[*+?]|\{\d[\d,]*\})");
        let group = (0..3).fold(String::new(), |inner, _| {
            format!(r"\((?:\\.|{class}|[^()\\]{}{inner})*\)", if inner.is_empty() { "" } else { "|" })
        });
        fixed(&format!(
            r"\{{\?[^}}]*\}}|({group}){repeat}?|((?:{class}|\\[dwS]){repeat}?|\.[*+])\??|\\[AZ]|\\(.)\??|/\?|[\^$?]"
        ))
    });
    static NAME: LazyLock<Regex> = LazyLock::new(|| fixed(r"^\(\?P?<(\w+)>"));
    let part = |found: &Captures| match (found.get(1).map(|it| it.as_str()), found.get(2), found.get(3)) {
        (Some(group), ..) => match (NAME.captures(group), group.strip_prefix("(?:")) {
            (Some(name), _) => format!("{{{}}}", &name[1]),
            (_, Some(inner)) if !inner.contains('|') => from_regex(&inner[..inner.len() - 1]),
            (_, None) if group.starts_with("(?") => String::new(),
            _ => "{param}".into(),
        },
        (_, Some(run), _) => if run.as_str().starts_with('.') { "*" } else { "{param}" }.into(),
        (.., Some(escaped)) => escaped.as_str().into(),
        _ if found[0].starts_with(HOLE) => found[0].to_owned(),
        _ => if &found[0] == "/?" { "/" } else { "" }.into(),
    };
    PART.replace_all(pattern, part).into()
}

/// An Express or Nest path as an Ant pattern. A star at its end takes any rest, but `/a/*` is not `/a`.
pub(crate) fn starred(path: &str) -> String {
    let start = path.strip_suffix('*').or_else(|| Some(path.rsplit_once("{*")?.0).filter(|_| path.ends_with('}')));
    match start.map(|start| start.trim_end_matches('*')) {
        Some("" | "/") => "/**".into(),
        Some(start) => format!("{start}*/**"),
        None => path.into(),
    }
}

/// Whether an Ant-style `pattern` matches every request for the template `path`.
pub(crate) fn covers(pattern: &str, path: &str) -> Certainty {
    let segments = |text| -> Vec<&str> { str::split(text, '/').filter(|segment| !segment.is_empty()).collect() };
    let (pattern, path) = (segments(pattern), segments(path));
    // For each length of the path's start, whether the pattern so far matches it.
    let mut reach = vec![Certainty::Never; path.len() + 1];
    reach[0] = Certainty::Always;
    for wanted in pattern {
        let is_open = wanted.contains(HOLE);
        let (mut next, mut run) = (vec![Certainty::Never; reach.len()], Certainty::Never);
        for end in 0..reach.len() {
            run = run.max(reach[end]);
            next[end] = match end.checked_sub(1).map(|last| path[last]) {
                _ if wanted == "**" || wanted.starts_with("{*") => run,
                Some(given) if given == wanted => reach[end - 1],
                _ if is_open => run.min(Certainty::Perhaps),
                Some(given) if given.contains(HOLE) => reach[end - 1].max(reach[end]).min(Certainty::Perhaps),
                Some(given) if fits(wanted, given) => reach[end - 1],
                _ => Certainty::Never,
            };
        }
        reach = next;
    }
    reach[path.len()]
}

fn fits(wanted: &str, given: &str) -> bool {
    static PARAMETER: LazyLock<Regex> = LazyLock::new(|| fixed(r"\{[^}]*\}"));
    if !wanted.contains(['*', '?', '{']) {
        return wanted == given;
    }
    let glob = PARAMETER.replace_all(wanted, "*");
    let mut pieces = glob.split('*');
    let starts = |text: &str, piece: &str| {
        text.chars().count() >= piece.chars().count()
            && piece.chars().zip(text.chars()).all(|(a, b)| a == b || a == '?')
    };
    let (first, last) = (pieces.next().unwrap_or_default(), pieces.next_back());
    let Some(last) = last else { return starts(given, first) && given.chars().count() == first.chars().count() };
    let middle = given.strip_suffix(last).filter(|rest| starts(rest, first)).and_then(|rest| rest.get(first.len()..));
    middle.is_some_and(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)).is_some())
}

/// The names of a path's parameters.
pub(crate) fn parameters(path: &str) -> impl Iterator<Item = &str> {
    path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).filter(|name| !name.starts_with('?'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_syntax_gives_braces() {
        assert_eq!(from_colons(r"/a/:id(\d+)/:from-:to/:page?"), "/a/{id}/{from}-{to}/{page}");
        assert_eq!(from_colons("/files/*rest{.:ext}/{?base}"), "/files/{*rest}.{ext}/{?base}");
        assert_eq!(from_angles("/a/<int:id>/<any(x, y):kind>/<slug>"), "/a/{id}/{kind}/{slug}");
        assert_eq!(from_braces(r"/a/{year:\d{4}}/{rest:path}/{?base}"), "/a/{year}/{rest}/{?base}");
        assert_eq!(
            from_regex(r"^a/(?P<slug>[-\w]+(?:\.x)?)/b\.json/(\d+)(?:/page/(?P<n>[)\d]+))?/?$"),
            "a/{slug}/b.json/{param}/page/{n}/"
        );
    }

    #[test]
    fn patterns_cover_templates() {
        use Certainty::*;
        let cases = [
            ("/a/**", "/a", Always),
            ("/a/**", "/ab", Never),
            ("/**/*.js", "/x/{id}", Never),
            ("/*/docs", "/{v}/docs", Always),
            ("/a/me", "/a/{id}", Never),
            ("/a/{x}", "/a/me", Always),
            ("/img**", "/img", Always),
            ("/a/{?x}", "/a/b/c", Perhaps),
            ("/a/{?x}", "/b/c", Never),
            ("/api/**", "/{?prefix}/users", Perhaps),
            ("/**", "/{?prefix}/users", Always),
            ("/{?prefix}/**", "/{?prefix}/users", Always),
        ];
        for (pattern, path, expected) in cases {
            assert_eq!(covers(pattern, path), expected, "{pattern} on {path}");
        }
    }
}
