//! What every Throughline server stands on: guarded file access, decoding, secret masking, config,
//! and the tool interface with its paging.
//!
//! This crate is internal. What Throughline offers is its commands and their tools.

mod allowance;
mod cancel;
pub mod config;
mod document;
pub mod files;
mod note;
pub mod patch;
mod progress;
pub mod sarif;
pub mod secrets;
pub mod settings;
pub mod text;
pub mod tool;
pub mod wording;
pub mod xml;

pub use allowance::Allowance;
pub use cancel::{Cancel, Cancelled};
pub use document::Document;
pub use files::Root;
pub use note::Note;
pub use progress::{Progress, Step};

/// A fingerprint for noticing change. It is the same in every process of one build.
pub fn digest(value: &(impl std::hash::Hash + ?Sized)) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
