//! Finding and reading Swagger 2.0 and OpenAPI 3.0 to 3.2 files, and the same YAML in `@swagger` comments.
//!
//! Specs are walked as plain JSON values, since typed readers reject a whole file for one small fault.
//!
//! This crate is internal. What Throughline offers is its commands and their tools.

mod comments;
mod details;
mod discovery;
mod files;
mod key_lines;
mod lenient;
mod node;
mod operations;
mod package;
mod parse;
mod reader;
mod schemas;
mod security;
mod wording;

pub use details::{Body, Details, Parameter, Response};
pub use files::{ByStamp, SpecCache};
pub use operations::Operation;
pub use reader::Reader;
pub use schemas::{Field, ObjectSchema};
pub use security::{Auth, Guard};
