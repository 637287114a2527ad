//! Where a file's text does not parse, be it source code, XML, JSON or YAML.

use serde::de::IgnoredAny;
use throughline_core::{Cancel, Cancelled, settings, xml};
use throughline_syntax::{Language, parse};

pub const SYNTAX_ERROR_RULE: &str = "syntax-error";

/// In order. Empty too for a kind of file that is not parsed.
pub fn lines(path: &str, text: &str, cancel: &Cancel) -> Result<Vec<usize>, Cancelled> {
    if let Some(language) = Language::of(path) {
        return Ok(parse(language, text, cancel)?.error_lines.into_iter().map(|line| line as usize).collect());
    }
    let line = match path.rsplit_once('.').map(|(_, extension)| extension) {
        Some("xml") => xml_error(text),
        Some("json") => serde_json::from_str::<IgnoredAny>(text).err().map(|error| error.line()),
        Some("yml" | "yaml") => settings::read(path, text)
            .err()
            .and_then(|error| error.downcast().ok())
            .map(|settings::BadYaml { line }| line),
        _ => None,
    };
    Ok(Vec::from_iter(line))
}

fn xml_error(text: &str) -> Option<usize> {
    use xml::Error::{UnclosedRootNode, UnexpectedEndOfStream};
    match xml::parse(text).err()? {
        UnclosedRootNode | UnexpectedEndOfStream => Some(text.lines().count()),
        error => Some(error.pos().row as usize),
    }
}
