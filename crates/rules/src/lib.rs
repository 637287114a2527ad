//! Findings: flaws that [`flow`] proves by following data, code that [`patterns`] matches, and what only the
//! [`joined`] layers show.
//!
//! This crate is internal. What Throughline offers is its commands and their tools.

mod analysis;
mod copies;
mod coverage;
mod external;
mod finding;
mod flow;
mod joined;
mod lexer;
mod patterns;
mod report;
mod rule;
mod rule_set;

pub use analysis::{Analyser, Analysis, Subject};
pub use external::External;
pub use finding::{Finding, Level, Reach, Step};
pub use rule::{Category, Rule};
pub use rule_set::RuleSet;
