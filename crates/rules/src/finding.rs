//! What is found.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use throughline_openapi::Auth;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Low,
    Medium,
    High,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Finding {
    pub rule: String,
    /// Stays the same when lines move.
    pub fingerprint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwe: Option<u32>,
    pub severity: Level,
    pub confidence: Level,
    pub file: String,
    /// For a flow, the line of its sink.
    pub line: usize,
    pub message: String,
    pub fix: String,
    /// From the source to the sink. Empty where no data was followed.
    pub flow: Vec<Step>,
    /// Further ways to the same sink, each through a file that no earlier one passes.
    #[serde(skip)]
    pub other_flows: Vec<Vec<Step>>,
    /// The endpoints that reach it, those that need no login first.
    #[serde(serialize_with = "as_list")]
    pub endpoints: Arc<[Reach]>,
}

fn as_list<S: Serializer>(endpoints: &[Reach], serializer: S) -> Result<S::Ok, S::Error> {
    endpoints.serialize(serializer)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Step {
    pub file: String,
    pub line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The line, with secrets masked.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Reach {
    pub method: String,
    pub path: String,
    /// Set where the project has several applications.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
    pub auth: Auth,
}

/// A finding before it has its rule's words, its fingerprint and its lines' text.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Hit {
    pub rule: String,
    pub confidence: Level,
    pub file: String,
    pub line: usize,
    /// Holds names, and never a literal's value.
    pub message: String,
    /// Where it is more exact than the rule's.
    pub fix: Option<String>,
    /// The file and line of each step.
    pub flow: Vec<(String, usize)>,
    pub other_flows: Vec<Vec<(String, usize)>>,
    /// Stored data is written into a page by a means that never escapes.
    pub is_routine_output: bool,
    /// The endpoints whose input reaches it, by their places in the list of routes. None for all that run its code.
    pub endpoints: Option<Vec<usize>>,
}

impl Level {
    pub fn word(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}
