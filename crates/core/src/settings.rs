//! YAML, properties and .env files as flat lists of keys and values, each value exactly as written.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::{Captures, Regex};
use serde_saphyr::granit_parser::{Event, Parser};

use crate::Allowance;

#[derive(Clone)]
pub struct Entry {
    /// In lower case, with `.` for each of `.`, `_` and `-`: Spring takes them all alike.
    pub key: String,
    pub value: String,
    pub line: usize,
}

/// It tells only the line, since the parser's own message could quote a password.
#[derive(Debug)]
pub struct BadYaml {
    pub line: usize,
}

impl std::fmt::Display for BadYaml {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "it is not valid YAML at line {}", self.line)
    }
}

impl std::error::Error for BadYaml {}

pub fn normal_key(key: &str) -> String {
    key.trim().to_lowercase().replace(['_', '-'], ".")
}

/// One list for each document. `path` tells the syntax.
pub fn read(path: &str, text: &str) -> Result<Vec<Vec<Entry>>> {
    match path.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).as_deref() {
        Some("yml" | "yaml") => of_yaml(text),
        Some("properties") => Ok(of_properties(text)),
        _ => Ok(of_env(text)),
    }
}

fn of_yaml(text: &str) -> Result<Vec<Vec<Entry>>> {
    // Maven fills in `@name@`, which no YAML value may start with.
    static MAVEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^(\s*(?:[\w.-]+:|-) +)(@[\w.-]+@\S*)").expect("a fixed pattern"));
    let text = MAVEN.replace_all(text, "$1'$2'");
    let (mut documents, mut anchors) = (Vec::<Vec<Entry>>::new(), HashMap::new());
    // For each open collection: whether it is a mapping, and the key whose value is being read.
    let mut path = Vec::<(bool, Option<String>)>::new();
    // An alias repeats its value, and each entry all the keys above it.
    let allowance = Allowance::new(8 * text.len() + (16 << 20));
    for event in Parser::new_from_str(&text) {
        let (event, span) = event.map_err(|error| BadYaml { line: error.marker().line() })?;
        let value = match event {
            Event::DocumentStart(..) => {
                documents.push(Vec::new());
                continue;
            }
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                path.push((matches!(event, Event::MappingStart(..)), None));
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => path.pop().and(None),
            Event::Scalar(value, _, anchor, _) => {
                Some(anchors.entry(anchor).insert_entry(value.into_owned()).get().clone())
            }
            Event::Alias(anchor) => anchors.get(&anchor).cloned(),
            _ => continue,
        };
        let keys = path.iter().filter_map(|(_, key)| key.as_ref()).chain(&value);
        ensure!(allowance.spend(keys.map(String::len).sum()), "its aliases and keys expand to many times its size");
        if let Some((true, key @ None)) = path.last_mut() {
            *key = Some(value.unwrap_or_default());
            continue;
        }
        let key = normal_key(&path.iter().filter_map(|(_, key)| key.as_deref()).collect::<Vec<_>>().join("."));
        // The parser gives `~` for a value that is left out.
        let value = value.map(|value| if value == "~" { String::new() } else { value });
        documents.last_mut().into_iter().for_each(|entries| {
            entries.extend(value.clone().map(|value| Entry { key: key.clone(), value, line: span.start.line() }))
        });
        path.last_mut().into_iter().for_each(|(_, key)| *key = None);
    }
    Ok(documents)
}

fn of_properties(text: &str) -> Vec<Vec<Entry>> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(?:[#!]---$|[ \t]*([^#!\s=:]+)[ \t]*[=: \t][ \t]*((?:[^\\\n]|\\(?s:.))*))")
            .expect("a fixed pattern")
    });
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\(?:u([0-9a-fA-F]{4})|\n[ \t]*|(.))").expect("a fixed pattern"));
    let unescape = |escape: &Captures| match escape.get(1) {
        Some(digits) => {
            u32::from_str_radix(digits.as_str(), 16).ok().and_then(char::from_u32).map(String::from).unwrap_or_default()
        }
        None => escape.get(2).map_or("", |sign| sign.as_str()).to_owned(),
    };
    let mut documents = vec![Vec::new()];
    for (line, pair) in numbered(&PAIR, text) {
        match (pair.get(1), documents.last_mut()) {
            (Some(key), Some(entries)) => entries.push(Entry {
                key: normal_key(key.as_str()),
                value: ESCAPE.replace_all(&pair[2], unescape).into(),
                line,
            }),
            _ => documents.push(Vec::new()),
        }
    }
    documents
}

fn of_env(text: &str) -> Vec<Vec<Entry>> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        let value = r#""((?:[^"\\]|\\.)*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?[ \t]*$"#;
        Regex::new(&format!(r"(?m)^[ \t]*(?:export +)?([\w.]+)[ \t]*=[ \t]*(?:{value})")).expect("a fixed pattern")
    });
    let entry = |(line, pair): (usize, Captures)| {
        let quoted = pair.get(2).map(|inside| inside.as_str().replace("\\\"", "\"").replace("\\\\", "\\"));
        let value = quoted.or_else(|| Some(pair.get(3).or(pair.get(4))?.as_str().to_owned())).unwrap_or_default();
        Entry { key: normal_key(&pair[1]), value, line }
    };
    vec![numbered(&PAIR, text).map(entry).collect()]
}

fn numbered<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = (usize, Captures<'a>)> {
    pattern.captures_iter(text).scan((1, 0), |(line, counted), found| {
        let start = found.get_match().start();
        (*line, *counted) = (*line + text[*counted..start].matches('\n').count(), start);
        Some((*line, found))
    })
}
