//! A place in a spec, which knows its file so that the `$ref`s in it can be followed.

use std::sync::Arc;

use serde_json::Value;
use throughline_core::{Root, secrets, text};

use crate::files::Parsed;
use crate::package::Package;

pub(crate) struct SpecFile {
    /// The folder that this file's `$ref`s may not leave.
    pub home: Arc<Root>,
    /// Relative to `home`.
    pub path: String,
    /// As replies give it: `path`, or an absolute path where `home` is not the project's root.
    pub shown: String,
    pub parsed: Arc<Parsed>,
    /// Where this is one piece of a spec that is written in comments.
    pub package: Option<Arc<Package>>,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub file: Arc<SpecFile>,
    /// The keys and indices that lead here from the top of the file.
    pub keys: Vec<String>,
}

impl Node {
    /// Null where nothing is here.
    pub fn value(&self) -> &Value {
        value_at(&self.file.parsed.value, &self.keys)
    }

    /// About the bytes that it takes to write out, without what its `$ref`s lead to.
    pub fn size(&self) -> usize {
        size_of_value(self.value())
    }

    pub fn exists(&self) -> bool {
        !self.value().is_null()
    }

    pub fn get(&self, key: &str) -> Self {
        Self { file: Arc::clone(&self.file), keys: self.keys.iter().cloned().chain([key.to_owned()]).collect() }
    }

    /// An object's fields, in the order of the file.
    pub fn entries(&self) -> impl Iterator<Item = (&str, Self)> {
        self.value().as_object().into_iter().flatten().map(|(key, _)| (key.as_str(), self.get(key)))
    }

    pub fn items(&self) -> Vec<Self> {
        (0..self.value().as_array().map_or(0, Vec::len)).map(|index| self.get(&index.to_string())).collect()
    }

    /// A field that is a string, or a number that should have been one.
    pub fn word(&self, key: &str) -> Option<String> {
        scalar_text(&self.value()[key])
    }

    pub fn words(&self, key: &str) -> Vec<String> {
        self.value()[key].as_array().map_or_else(
            || self.word(key).into_iter().collect(),
            |items| items.iter().filter_map(scalar_text).collect(),
        )
    }

    pub fn flag(&self, key: &str) -> bool {
        self.word(key).is_some_and(|word| word.eq_ignore_ascii_case("true"))
    }

    /// A field of free text, masked and then shortened to one line of at most `limit` characters.
    pub fn prose(&self, key: &str, limit: usize) -> Option<String> {
        let line = text::one_line(&secrets::mask_prose(&self.word(key)?));
        (!line.is_empty()).then(|| text::clip(&line, limit).into_owned())
    }

    /// For the top of a spec, the top of whichever of its pieces has `key`.
    pub fn top_with(&self, key: &str) -> Self {
        let elsewhere = || self.file.package.as_ref().filter(|_| !self.get(key).exists())?.top_with(key);
        elsewhere().unwrap_or_else(|| self.clone())
    }

    pub fn line(&self) -> usize {
        self.file.parsed.lines.line(&self.keys)
    }

    /// The same for two nodes at one place.
    pub fn identity(&self) -> (String, Vec<String>) {
        (self.file.shown.clone(), self.keys.clone())
    }
}

pub(crate) fn value_at<'v>(top: &'v Value, keys: &[String]) -> &'v Value {
    keys.iter().fold(top, |value, key| match value {
        Value::Array(items) => key.parse().ok().and_then(|index: usize| items.get(index)).unwrap_or(&Value::Null),
        other => &other[key],
    })
}

fn size_of_value(value: &Value) -> usize {
    4 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size_of_value).sum(),
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + size_of_value(value)).sum(),
        _ => 0,
    }
}

fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
