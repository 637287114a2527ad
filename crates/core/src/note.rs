//! How a reply says what it did not cover.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct Note {
    /// A stable name for the kind of note.
    pub code: &'static str,
    pub message: String,
    /// The file that the note is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

impl Note {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), file: None }
    }

    pub fn about(file: impl Into<String>, code: &'static str, message: impl Into<String>) -> Self {
        Self { file: Some(file.into()), ..Self::new(code, message) }
    }

    /// One note for many paths, as "`what`: a, b, c and 9 more". None where there are no paths.
    pub fn naming(code: &'static str, what: &str, paths: &[impl AsRef<str>]) -> Option<Self> {
        (!paths.is_empty()).then(|| Self::new(code, format!("{what}: {}", crate::wording::first_few(paths, 3))))
    }
}
