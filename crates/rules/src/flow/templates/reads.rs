//! Which of a template's data an expression reads, through the loops around it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use throughline_core::text::among;
use throughline_syntax::Name;

use crate::flow::compiled;
use crate::flow::domain::Key;

const LOOP_LIMIT: usize = 40;
/// A longer way into the data is taken to read all that its start leads to.
const WAY_LIMIT: usize = 16;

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
    let mut keys: Vec<_> = path.split(['.', '[']).take(WAY_LIMIT).map(key).collect();
    if is_call
        && let Some(Key::Name(method)) = keys.pop()
        && let Some(property) = method.strip_prefix("get").filter(|it| !it.is_empty())
    {
        let (initial, rest) = property.split_at(property.ceil_char_boundary(1));
        keys.push(Key::Name([&initial.to_lowercase(), rest].concat().as_str().into()));
    }
    let is_scope = matches!(keys.first(), Some(Key::Name(name)) if among(name, "locals requestScope this"));
    keys.split_off(usize::from(is_scope))
}

pub struct Loop {
    /// Where its head ends.
    end: usize,
    /// None in Handlebars and Go, where the item has no name.
    item: Option<Name>,
    list: Vec<Key>,
    /// The item is only another name for the list.
    is_alias: bool,
}

/// In the order of the text.
pub fn loops_in(text: &str) -> Vec<Loop> {
    let read = |found: Captures| Loop {
        end: found.get_match().end(),
        item: Some(&found["item"]).filter(|item| !item.is_empty()).map(Name::from),
        list: keys(&found["list"], false),
        is_alias: found.name("same").is_some(),
    };
    let mut loops: Vec<_> = LOOPS.iter().flat_map(|it| it.captures_iter(text)).map(read).collect();
    loops.sort_by_key(|it| it.end);
    loops
}

/// The last ones, since no template nests more.
pub fn loops_before(loops: &[Loop], at: usize) -> &[Loop] {
    let end = loops.partition_point(|it| it.end <= at);
    &loops[end.saturating_sub(LOOP_LIMIT)..end]
}

/// The ways that a name can be meant, where one of the loops before it may have bound its first word.
pub fn through_loops(way: Vec<Key>, loops: &[Loop]) -> Vec<Vec<Key>> {
    let first = way.first().copied();
    let binds = |it: &Loop| it.item.is_none_or(|item| first == Some(Key::Name(item)));
    let Some(at) = loops.iter().rposition(binds) else { return Vec::from_iter(first.map(|_| way)) };
    let Loop { item, list, is_alias, .. } = &loops[at];
    // What an item with no name lacks is looked up around its loop.
    let (rest, outer) = if item.is_none() { (&way[..], &[][..]) } else { (&way[1..], &loops[..at]) };
    let into_item = |list: Vec<Key>| {
        list.into_iter().chain((!is_alias).then_some(Key::Any)).chain(rest.iter().copied()).take(WAY_LIMIT).collect()
    };
    let items = through_loops(list.clone(), outer).into_iter().map(into_item);
    items.chain(Some(way.clone()).filter(|way| item.is_none() && !way.is_empty())).collect()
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
