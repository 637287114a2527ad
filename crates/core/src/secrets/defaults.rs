//! The default or example value that a declaration gives a secret-like name, some way off from that name.

use std::sync::LazyLock;

use regex::Regex;

use super::assignments::{REACH, Site};
use super::literals::opening_literal;
use super::{Spans, Syntax, first_line, lines_from_column, span_of};

pub(super) fn find(site: &Site, spans: &mut Spans) {
    match site.syntax {
        Syntax::Code if site.before.ends_with("String ") => in_annotations(site, spans),
        Syntax::Yaml | Syntax::Json => in_a_schema(site, spans),
        _ => {}
    }
}

/// `@RequestParam(defaultValue = "x") String token` and `@Value("${pay.k:x}") private String secret`.
fn in_annotations(site: &Site, spans: &mut Spans) {
    static OWN: LazyLock<Regex> = LazyLock::new(|| {
        let arguments = r#"\((?:"[^"\n]*"|[^"()])*\)"#;
        Regex::new(&format!(r"(?:@[A-Za-z.]+(?:{arguments})?[ \t\n]*)+(?:[a-z]+ )*String $")).expect("a fixed pattern")
    });
    static GIVES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\b(?:defaultValue|example) *= *|@DefaultValue\(|@Value\(").expect("a fixed pattern")
    });
    let start = span_of(site.text, site.name).start;
    let near = &site.text[site.text.ceil_char_boundary(start.saturating_sub(REACH))..start];
    let Some(annotations) = near.contains('@').then(|| OWN.find(near)).flatten() else { return };
    for gives in GIVES.find_iter(annotations.as_str()) {
        if let Some(literal) = opening_literal(&annotations.as_str()[gives.end()..], false) {
            site.mask(literal.content, false, spans);
        }
    }
}

/// The `default` and `example` of a spec's property `password`, or of its parameter with `name: password`.
fn in_a_schema(site: &Site, spans: &mut Spans) {
    static GIVES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m-u)(?:^|[{,])[ -]*"?(?:default|example|x-example|properties)"? *: *"#)
            .expect("a fixed pattern")
    });
    let Some(schema) = schema_of(site).filter(|it| it.contains("default") || it.contains("example")) else { return };
    // The properties of an object have names of their own.
    for gives in GIVES.find_iter(schema).take_while(|gives| !gives.as_str().contains("properties")) {
        let value = &site.text[span_of(site.text, schema).start + gives.end()..];
        if let Some(literal) = opening_literal(value, false) {
            site.mask(literal.content, true, spans);
        } else if !value.starts_with(['{', '[', '|', '>']) {
            let ends: &[char] =
                if schema.starts_with('{') || gives.as_str().starts_with(['{', ',']) { &[',', '}'] } else { &[] };
            let line = site.setting_value(value, Syntax::Yaml);
            site.mask(line[..line.find(ends).unwrap_or(line.len())].trim_end(), true, spans);
        }
    }
}

/// The mapping that the name is the key of, or the `name` in; as much of it as is near.
fn schema_of<'a>(site: &Site<'a>) -> Option<&'a str> {
    let (text, name) = (site.text, span_of(site.text, site.name));
    let start = text.ceil_char_boundary(name.start.saturating_sub(2 * REACH));
    let end = text.floor_char_boundary(name.end + 4 * REACH);
    let lead = site.before.trim_end_matches(['"', '\'']);
    if let Some(value) = site.after_quoted_name().unwrap_or(site.after).strip_prefix(':') {
        let value = text.get(span_of(text, value).start..end)?.trim_start_matches(' ');
        return match value.bytes().next()? {
            b'{' => Some(&value[..1 + until_unmatched(value.bytes().skip(1), b'{', b'}')]),
            b'\n' => Some(&value[..lines_from_column(value.split_inclusive('\n'), lead.len() + 1)]),
            _ => None,
        };
    }
    let lead = lead.trim_end().strip_suffix(':')?.trim_end_matches('"').strip_suffix("name")?.trim_end_matches('"');
    if site.syntax == Syntax::Json || lead.contains('{') {
        let back = until_unmatched(text[start..name.start].bytes().rev(), b'}', b'{');
        let forth = until_unmatched(text[name.end..end].bytes(), b'{', b'}');
        return text.get((name.start - back).saturating_sub(1).max(start)..name.end + forth);
    }
    if !lead.bytes().all(|byte| b" -".contains(&byte)) {
        return None;
    }
    let line_start = name.start - site.before.len();
    let line_end = name.end + first_line(&text[name.end..end]).len();
    let mut first = line_start;
    if !lead.contains('-') {
        first -= lines_from_column(text[start..line_start].split_inclusive('\n').rev(), lead.len());
        // A list item's first key stands on the line of its dash.
        first -= text[start..first]
            .split_inclusive('\n')
            .next_back()
            .filter(|line| line.trim_start().starts_with("- "))
            .map_or(0, str::len);
    }
    Some(&text[first..line_end + lines_from_column(text[line_end..end].split_inclusive('\n'), lead.len())])
}

/// The number of `bytes` before a `close` that has no `open`.
fn until_unmatched(bytes: impl Iterator<Item = u8>, open: u8, close: u8) -> usize {
    let mut depth = 0_isize;
    let is_inside = |byte: &u8| {
        depth += isize::from(*byte == open) - isize::from(*byte == close);
        depth >= 0
    };
    bytes.take_while(is_inside).count()
}
