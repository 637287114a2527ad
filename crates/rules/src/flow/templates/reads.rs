//! Which of a template's data an expression reads, through the loops around it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use throughline_core::text::among;

use crate::flow::compiled;
use crate::flow::domain::Key;

const LOOP_LIMIT: usize = 40;

pub static PATH: LazyLock<Regex> =
    LazyLock::new(|| compiled(r#"'[^']*'|"[^"]*"|\|\s*\w+|\?\w+|([A-Za-z_]\w*(?:\??\.\w+|\[[^\]]*\])*)(\()?"#));
/// Loops, each with its `item` and its `list`. Where it is `same`, the item is only another name for the list.
static LOOPS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let patterns = [
        r"\b(?:for|each)\s*\(?\s*(?:const |let |var )?(?:\w+\s*,\s*)??(?<item>\w+)(?:\s*,\s*\w+)?\s+(?:in|of)\s+(?<list>[\w.]+)",
        r"(?<list>[\w.]+)\.(?:forEach|map)\(\s*(?:function\s*)?\(?\s*(?<item>\w+)",
        r#"th[:-]each\s*=\s*"\s*(?<item>\w+)[^:"]*:\s*\$\{(?<list>[\w.]+)"#,
        r#"items="\$\{(?<list>[\w.]+)\}"[^>]*var="(?<item>\w+)""#,
        r#"var="(?<item>\w+)"[^>]*items="\$\{(?<list>[\w.]+)\}""#,
        r"\bfor\s*\([\w.<> ]+\s(?<item>\w+)\s*:\s*(?<list>[\w.]+)",
        r"\s(?<item>\w+)\s*=\s*(?<same>)(?<list>requestScope\.\w+)",
        r"<#list\s+(?<list>[\w.]+)\s+as\s+(?<item>\w+)",
        r"#foreach\s*\(\s*\$(?<item>\w+)\s+in\s+\$(?<list>[\w.]+)",
        r"\{\{-?\s*range\s+\.(?<list>[\w.]+)(?<item>)",
        r"\{\{#(?:each\s+)?(?<list>[\w.]+)(?<item>)\s*\}\}",
    ];
    patterns.into_iter().map(compiled).collect()
});

/// A JSP's Java as its expression language would have it: `request.getAttribute("a").getB()` is `requestScope.a.b`.
pub fn as_expressions(page: &str) -> String {
    static ATTRIBUTE: LazyLock<Regex> =
        LazyLock::new(|| compiled(r#"(?:\([\w.<>, ]+\) *)?\brequest\.getAttribute\("(\w+)"\)"#));
    static GETTER: LazyLock<Regex> = LazyLock::new(|| compiled(r"\.get(?:([A-Z])(\w*)\(\)|\(\w+\))"));
    let property = |found: &Captures| match found.get(1) {
        Some(initial) => format!(".{}{}", initial.as_str().to_lowercase(), &found[2]),
        None => "[i]".into(),
    };
    GETTER.replace_all(&ATTRIBUTE.replace_all(page, "requestScope.$1"), property).into()
}

pub fn keys(path: &str, is_call: bool) -> Vec<Key> {
    let key = |word: &str| match word.strip_suffix(']') {
        Some(index) if index.starts_with(['\'', '"']) => Key::Name(index.trim_matches(['\'', '"']).into()),
        Some(_) => Key::Any,
        None => Key::Name(word.trim_end_matches('?').into()),
    };
    let mut keys: Vec<_> = path.split(['.', '[']).map(key).collect();
    if is_call
        && let Some(Key::Name(method)) = keys.pop()
        && let Some(property) = method.strip_prefix("get").filter(|it| !it.is_empty())
    {
        keys.push(Key::Name([&property[..1].to_lowercase(), &property[1..]].concat().as_str().into()));
    }
    let is_scope = matches!(keys.first(), Some(Key::Name(name)) if among(name, "locals requestScope this"));
    keys.split_off(usize::from(is_scope))
}

/// In the order of the text.
pub fn loops_in(text: &str) -> Vec<Captures<'_>> {
    let mut loops: Vec<_> = LOOPS.iter().flat_map(|it| it.captures_iter(text)).collect();
    loops.sort_by_key(|found| found.get_match().end());
    loops
}

/// The last ones, since no template nests more.
pub fn loops_before<'l, 't>(loops: &'l [Captures<'t>], at: usize) -> &'l [Captures<'t>] {
    let end = loops.partition_point(|found| found.get_match().end() <= at);
    &loops[end.saturating_sub(LOOP_LIMIT)..end]
}

/// The ways that a name can be meant, where one of the loops before it may have bound its first word.
pub fn through_loops(way: Vec<Key>, loops: &[Captures]) -> Vec<Vec<Key>> {
    let first = way.first().copied();
    let binds = |found: &Captures| found["item"].is_empty() || first == Some(Key::Name(found["item"].into()));
    let Some(at) = loops.iter().rposition(binds) else { return Vec::from_iter(first.map(|_| way)) };
    let found = &loops[at];
    // In Handlebars a loop's item has no name, and what it lacks is looked up around it.
    let (rest, outer) = if found["item"].is_empty() { (&way[..], &[][..]) } else { (&way[1..], &loops[..at]) };
    let lists = through_loops(keys(&found["list"], false), outer);
    let items = lists
        .into_iter()
        .map(|list| [&list[..], Some(Key::Any).filter(|_| found.name("same").is_none()).as_slice(), rest].concat());
    items.chain(Some(way.clone()).filter(|way| found["item"].is_empty() && !way.is_empty())).collect()
}

/// Django's and WTForms' fields write themselves as widgets, with their values escaped.
pub fn is_form_field(way: &[Key]) -> bool {
    matches!(way, [Key::Name(form)] | [Key::Name(form), _] if *form == "form" || form.ends_with("_form"))
}

pub fn is_request(way: &[Key], extension: &str) -> bool {
    match way {
        [Key::Name(scope), Key::Name(part), ..] if *scope == "request" => {
            among(part, "args form values GET POST META COOKIES headers cookies query_params")
        }
        [Key::Name(scope), _, ..] => {
            among(scope, "param paramValues RequestParameters")
                || extension.starts_with("jsp") && among(scope, "header cookie")
        }
        _ => false,
    }
}
