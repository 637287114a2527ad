//! Reading a quoted value without knowing the language.

use super::first_line;

/// A value left open further than this is a stray quote.
const LONGEST: usize = 16 * 1024;

pub(super) struct Literal<'a> {
    pub quote: u8,
    pub content: &'a str,
    pub rest: &'a str,
}

/// The string literal that `text` opens with, after any prefix such as Python's `b` or C#'s `@`.
pub(super) fn opening_literal(text: &str, may_span_lines: bool) -> Option<Literal<'_>> {
    let prefix = text.bytes().take(2).take_while(|byte| b"brufBRUN@L".contains(byte)).count();
    let text = &text[prefix..];
    let text = &text[..text.floor_char_boundary(LONGEST)];
    // `\"` opens a string that is written inside another.
    let delimiter =
        ["\"\"\"", "'''", "\\\"", "\"", "'", "`"].into_iter().find(|delimiter| text.starts_with(delimiter))?;
    let body = &text[delimiter.len()..];
    let spans_lines = may_span_lines || delimiter.len() == 3;
    let bytes = body.as_bytes();
    let mut at = 0;
    while at < bytes.len() && (spans_lines || bytes[at] != b'\n') {
        if bytes[at..].starts_with(delimiter.as_bytes()) {
            let is_doubled_quote = delimiter == "'" && at > 0 && bytes.get(at + 1) == Some(&b'\'');
            if !is_doubled_quote {
                let quote = delimiter.as_bytes()[delimiter.len() - 1];
                return Some(Literal { quote, content: &body[..at], rest: &body[at + delimiter.len()..] });
            }
            at += 1;
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    // Where backslashes escape nothing, the last one may have hidden the closing quote.
    let (content, rest) = first_line(body).split_once(delimiter)?;
    Some(Literal { quote: delimiter.as_bytes()[0], content, rest })
}

/// The quote that is still open at the end of `line`.
pub(super) fn open_quote(line: &str) -> Option<u8> {
    let (mut open, mut escaped) = (None, false);
    for byte in line.bytes() {
        match (open, byte) {
            _ if escaped => escaped = false,
            (_, b'\\') => escaped = true,
            (None, b'"' | b'\'' | b'`') => open = Some(byte),
            (Some(quote), _) if quote == byte => open = None,
            _ => {}
        }
    }
    open
}
