//! The parts of a SARIF log that hold a project's text, escaped as the standard asks.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const NOT_IN_URI_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// Viewers read `[text](target)` as a link and `{0}` as a placeholder, and project text must become neither.
pub fn message(text: &str) -> Value {
    let pieces: Vec<_> = text.split('{').collect();
    let is_placeholder = |after: &&str| after.split_once('}').is_some_and(|(inside, _)| inside.parse::<u32>().is_ok());
    let text = if pieces[1..].iter().any(is_placeholder) { pieces.join("{{").replace('}', "}}") } else { text.into() };
    json!({"text": if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text }})
}

pub fn location(file: &str, line: usize) -> Value {
    let uri = utf8_percent_encode(file, NOT_IN_URI_PATH).to_string();
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": line.max(1)},
    }})
}

pub fn notification(code: &str, file: Option<&str>, text: &str) -> Value {
    let file = file.map(|file| format!("{file}: ")).unwrap_or_default();
    json!({"descriptor": {"id": code}, "level": "warning", "message": message(&format!("{file}{text}"))})
}
