//! The values that dumps and seed files give to secret columns, which only their position names.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::literals::opening_literal;
use super::names::is_secret_name;
use super::values::is_placeholder;
use super::{Spans, among, first_line, span_of};
use crate::Allowance;

pub(super) fn find(text: &str, spans: &mut Spans) {
    static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
        let verb = r"create\s+table(?:\s+if\s+not\s+exists)?|(?:insert(?:\s+ignore|\s+or\s+\w+)?|replace)\s+into|copy";
        Regex::new(&format!(r"(?i-u)\b(?:{verb})\s+[^\s(]+\s*")).expect("a fixed pattern")
    });
    // For each table created so far, which of its columns are secret, up to the last that is.
    let mut tables: HashMap<String, Vec<bool>> = HashMap::new();
    let (mut at, allowance) = (0, Allowance::for_rereading(text));
    while let Some(head) = STATEMENT.find_at(text.as_bytes(), at) {
        if allowance.is_spent() {
            return spans.push(at..text.len());
        }
        at = head.end();
        let (head, rest) = (&text[head.range()], &text[at..]);
        let table = unquoted(head.trim_end().rsplit([' ', '\t', '\n', '.']).next().unwrap_or_default()).to_lowercase();
        let (names, rest) = tuple(rest, &allowance).unwrap_or((Vec::new(), rest));
        let names = names.iter().filter_map(|definition| definition.split_whitespace().next());
        let is_column = |name: &&str| !among(name, "primary foreign unique key index constraint check fulltext");
        let mut listed: Vec<bool> = names.filter(is_column).map(|name| is_secret_name(unquoted(name))).collect();
        let has_list = !listed.is_empty();
        listed.truncate(listed.iter().rposition(|is_secret| *is_secret).map_or(0, |last| last + 1));
        at = span_of(text, rest).start;
        if head[..2].eq_ignore_ascii_case("cr") {
            tables.insert(table, listed);
            continue;
        }
        let secret = if has_list { &listed } else { tables.get(&table).unwrap_or(&listed) };
        if secret.is_empty() {
            continue;
        }
        let mut mask_row = |row: &mut dyn Iterator<Item = &str>| {
            let values =
                row.zip(secret).filter(|(value, secret)| **secret && !is_placeholder(value) && *value != "\\N");
            spans.extend(values.map(|(value, _)| span_of(text, value)));
        };
        if head[..2].eq_ignore_ascii_case("co") {
            let rows = rest.lines().skip(1).take_while(|row| *row != "\\.");
            if allowance.spend(first_line(rest).len()) && first_line(rest).contains("stdin") {
                for row in rows {
                    allowance.spend(row.len() + 1);
                    mask_row(&mut row.split('\t'));
                }
            }
            continue;
        }
        let mut rest = rest.trim_start().trim_start_matches(|c: char| c.is_ascii_alphabetic());
        while let Some((row, after)) = tuple(rest.trim_start(), &allowance) {
            mask_row(&mut row.into_iter().map(|value| quoted_part(value).unwrap_or_default()));
            at = span_of(text, after).start;
            rest = after.trim_start().strip_prefix(',').unwrap_or_default();
        }
    }
}

fn unquoted(name: &str) -> &str {
    name.trim_matches(['`', '"', '[', ']'])
}

/// The text of `'x'`, and of `md5('x')`.
fn quoted_part(value: &str) -> Option<&str> {
    Some(opening_literal(&value[value.find(['\'', '"'])?..], true)?.content)
}

/// The comma-separated parts of the brackets that `text` opens with, and what follows them.
fn tuple<'t>(text: &'t str, allowance: &Allowance) -> Option<(Vec<&'t str>, &'t str)> {
    let body = text.strip_prefix('(')?;
    let bytes = body.as_bytes();
    let (mut parts, mut start, mut depth, mut at) = (Vec::new(), 0, 0, 0);
    let mut quote = None;
    while let Some(&byte) = bytes.get(at) {
        match (quote, byte) {
            (Some(_), b'\\') => at += 1,
            (Some(open), _) => quote = quote.filter(|_| open != byte),
            (None, b'\'' | b'"' | b'`') => quote = Some(byte),
            (None, b'-') if bytes[at..].starts_with(b"--") => {
                let is_own_line = body[start..at].trim_end().is_empty();
                at += first_line(&body[at..]).len();
                start = if is_own_line { at } else { start };
            }
            (None, b';') => break,
            (None, b'(') => depth += 1,
            (None, b')') if depth > 0 => depth -= 1,
            (None, b',' | b')') if depth == 0 => {
                parts.push(body[start..at].trim());
                start = at + 1;
                if byte == b')' {
                    return Some((parts, &body[start..]));
                }
            }
            _ => {}
        }
        at += 1;
    }
    // The next statement is looked for from this one's start.
    allowance.spend(at);
    None
}
