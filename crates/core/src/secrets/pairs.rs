//! Secrets whose name and value are joined by a file's structure, not by an operator.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::assignments::{REACH, Site};
use super::literals::opening_literal;
use super::values::is_placeholder;
use super::{Spans, Syntax, first_line, lines_from_column, span_of};

/// `<password>x</password>`, `<property name="password" value="x"/>`, `name: PASSWORD` above
/// `value: x`, and a column's `DEFAULT 'x'`.
pub(super) fn find_named<'a>(site: &Site<'a>, spans: &mut Spans) {
    static VALUE_FIELD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)^(?:\s*,?\s*"?(?:value|defaultValue)"?\s*[=:][ \t]*|\s*>\s*<value>|>)"#)
            .expect("a fixed pattern")
    });
    let element_text = |rest: &'a str| {
        let rest = &rest[..rest.floor_char_boundary(4096)];
        let (content, end) = match rest.trim_start().strip_prefix("<![CDATA[") {
            Some(data) => data.split_once("]]>")?,
            None => rest.split_at(rest.find('<')?),
        };
        end.trim_start().starts_with("</").then(|| content.trim())
    };
    if site.before.ends_with('<')
        && let Some(content) = site.after.strip_prefix('>').and_then(element_text)
    {
        let closing = &site.text[span_of(site.text, content).end..];
        // In code, `List<Secret>` is no element.
        if closing.trim_start_matches(|c: char| c.is_whitespace() || "]></".contains(c)).starts_with(site.name) {
            site.mask(content, true, spans);
        }
    }
    if site.syntax == Syntax::Sql {
        column_default(site, spans);
    }
    let label = site.before.trim_end_matches(['"', '\'', ' ', '=', ':']);
    if label.len() == site.before.len() || !label.ends_with("name") && !label.ends_with("key") {
        return;
    }
    let rest = site.after_quoted_name().unwrap_or(site.after);
    let Some(field) = VALUE_FIELD.find(rest) else { return };
    let value = &rest[field.end()..];
    match opening_literal(value, false) {
        _ if field.as_str().ends_with('>') => {
            let is_setting = ["<property", "<entry", "<prop ", "<param"].iter().any(|element| label.contains(element));
            if let Some(content) = element_text(value).filter(|_| is_setting) {
                site.mask(content, true, spans);
            }
        }
        Some(literal) => drop(site.mask(literal.content, site.syntax.is_config() || label.contains('<'), spans)),
        None if site.syntax == Syntax::Yaml => yaml_value(site, value, spans),
        None => {}
    }
}

fn column_default(site: &Site, spans: &mut Spans) {
    static DEFAULT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i-u)^[`"\]]?[ \t]+[a-z][a-z0-9_ \t]*(?:\([0-9, ]*\)[a-z0-9_ \t]*)?[ \t]default[ \t]+\(?"#)
            .expect("a fixed pattern")
    });
    let near = &site.after[..site.after.floor_char_boundary(REACH)];
    if let Some(literal) = DEFAULT.find(near).and_then(|found| opening_literal(&site.after[found.end()..], false)) {
        site.mask(literal.content, true, spans);
    }
}

/// The scalar after a YAML key: on its line, in a `|` or `>` block, or alone on the next line.
pub(super) fn yaml_value<'a>(site: &Site<'a>, value: &'a str, spans: &mut Spans) {
    let mut own_line = site.setting_value(value, Syntax::Yaml);
    while own_line.starts_with('&') || own_line.starts_with("!!") {
        let Some((_, rest)) = own_line.split_once(' ') else { break };
        own_line = rest.trim_start();
    }
    let opens_block =
        own_line.starts_with(['|', '>']) && own_line[1..].bytes().all(|byte| b"+-0123456789".contains(&byte));
    if !opens_block && !own_line.is_empty() {
        let anchors = || site.anchors.get_or_init(|| anchors(site.text));
        let is_alias = own_line.strip_prefix('*').is_some_and(|anchor| anchors().contains(anchor));
        if !is_alias {
            site.mask(opening_literal(own_line, false).map_or(own_line, |literal| literal.content), true, spans);
        }
        return;
    }
    let indent = site.before.trim_end_matches(['"', '\'']).len();
    let block = site.read(nested_lines(&value[first_line(value).len()..], indent)).trim();
    let first = first_line(block).trim_end();
    let is_mapping = first.contains(": ") || first.ends_with(':') || first.starts_with(['#', '{', '[']);
    if opens_block || !is_mapping && !first.starts_with("- ") {
        site.mask(block, true, spans);
    }
}

fn anchors(yaml: &str) -> HashSet<String> {
    yaml.split('&').skip(1).filter_map(|rest| rest.split(char::is_whitespace).next()).map(str::to_owned).collect()
}

/// The lines after the line end that `text` opens with, for as long as they lie deeper than `indent`.
fn nested_lines(text: &str, indent: usize) -> &str {
    &text[..lines_from_column(text.split_inclusive('\n'), indent + 1)]
}

/// Secrets that have no name at all: the kind of file says where they are.
pub(super) fn find_by_layout(text: &str, syntax: Syntax, spans: &mut Spans) {
    let mut mask = |value: &str| spans.extend((!is_placeholder(value)).then(|| span_of(text, value)));
    match syntax {
        Syntax::Secret => mask(text.trim()),
        Syntax::PasswordFile => {
            let entries = text.lines().filter(|line| !line.starts_with('#') && line.contains(':'));
            // .pgpass has five fields, the last of which may hold colons, and .htpasswd has two.
            entries.filter_map(|line| line.splitn(5, ':').last()).for_each(mask);
        }
        Syntax::Yaml if text.contains("kind: Secret") => {
            for manifest in
                text.split("\n---").filter(|manifest| manifest.lines().any(|line| line.trim_end() == "kind: Secret"))
            {
                let data = ["\ndata:", "\nstringData:"].into_iter().filter_map(|key| manifest.split_once(key));
                for entries in data.map(|(_, rest)| nested_lines(rest, 0)) {
                    let indent = |line: &str| line.len() - line.trim_start().len();
                    let lines = || entries.lines().filter(|line| !line.trim().is_empty());
                    let key_indent = lines().map(indent).min().unwrap_or(0);
                    for line in lines() {
                        let value = line
                            .split_once(':')
                            .filter(|_| indent(line) == key_indent)
                            .map_or(line, |(_, value)| value);
                        mask(value.trim());
                    }
                }
            }
        }
        _ => {}
    }
}
