//! The bodies of PEM, OpenSSH and PGP private keys, also where code holds them in strings.

use super::{Spans, first_line, span_of};

/// More than any real key.
const LONGEST: usize = 32 * 1024;
const MARK: &str = "PRIVATE KEY";

pub(super) fn find(text: &str, spans: &mut Spans) {
    let mut headers =
        memchr::memmem::find_iter(text.as_bytes(), MARK).filter_map(|at| after_header(text, at)).peekable();
    while let Some(rest) = headers.next() {
        let to_next = rest.len() - headers.peek().map_or(0, |next| next.len());
        let rest = &rest[..rest.floor_char_boundary(to_next.min(LONGEST))];
        let body = match rest.find("-----END").or_else(|| rest.find("---- END")).map(|end| &rest[..end]) {
            Some(body) if is_key_material(body) => body,
            // Code that strips or adds the two marker lines.
            Some(_) => continue,
            None => unfinished_body(rest),
        };
        for line in body.lines() {
            let material = line.trim_matches(|c: char| c.is_whitespace() || "\"'`,;".contains(c));
            let material = material
                .trim_start_matches("+ \"")
                .trim_end_matches("\" +")
                .trim_start_matches("\\n")
                .trim_end_matches("\\n");
            if material.contains(|c: char| c.is_ascii_alphanumeric()) {
                spans.push(span_of(text, material));
            }
        }
    }
}

/// The text after the line that opens a key, if the mark at `at` is part of one.
fn after_header(text: &str, at: usize) -> Option<&str> {
    let near = &text[text.ceil_char_boundary(at.saturating_sub(64))..at];
    let lead = near.trim_end_matches(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == ' ');
    let end = text[at + MARK.len()..].trim_start_matches(" BLOCK").trim_start_matches(' ');
    (near[lead.len()..].trim_start().starts_with("BEGIN") && end.starts_with("----"))
        .then(|| end.trim_start_matches('-'))
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || "+/=".contains(c)
}

fn is_key_material(body: &str) -> bool {
    let only_base64 = || body.replace("\\n", "").chars().all(|c| is_base64(c) || c.is_whitespace());
    body.split(|c| !is_base64(c)).any(|run| run.len() >= 40) || only_base64()
}

/// The lines of base64 after a header whose closing line is missing.
fn unfinished_body(rest: &str) -> &str {
    let is_material = |line: &&str| line.trim().len() >= 16 && line.trim().chars().all(|c| is_base64(c) || c == '\\');
    let own_line = first_line(rest);
    match own_line.trim() {
        "" => {
            let below = rest[own_line.len()..].trim_start();
            &below[..below.split_inclusive('\n').take_while(is_material).map(str::len).sum()]
        }
        _ => own_line.split(['"', '\'']).next().filter(is_material).unwrap_or_default(),
    }
}
