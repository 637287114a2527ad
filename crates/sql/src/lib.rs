//! The model of a database schema, whatever it was read from, and the filter for its secrets.
//!
//! This crate is internal. What Throughline offers is its commands and their tools.

mod model;
mod secret_filter;
pub mod tokens;

pub use model::{Check, Column, Dialect, ForeignKey, Index, Partition, Schema, Table, TableKind, Trigger};
pub use secret_filter::SecretFilter;
