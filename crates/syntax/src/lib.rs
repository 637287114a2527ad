//! One file's text to its model: definitions, imports, annotations, and bodies in a small IR that
//! is the same for every language.
//!
//! This crate is internal. What Throughline offers is its commands and their tools.

mod deadline;
mod go;
mod ir;
mod java;
mod language;
mod lower;
mod outline;
mod python;
mod script;
mod vue;

pub use ir::*;
pub use language::{Family, Language, SIZE_LIMIT, STACK_PER_BROKEN_BYTE, parse};
