//! What a rule says of itself.

use serde::Deserialize;

use crate::Level;

#[derive(Clone, Debug)]
pub struct Rule {
    pub id: String,

    pub category: Category,
    pub cwe: Option<u32>,
    pub severity: Level,
    /// Why what it finds matters.
    pub reason: String,
    pub fix: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Security,
    Quality,
}
