//! What a tool is: one argument struct, one result type and one function.
//!
//! Its schema, validation, paging, text and JSON forms and reference page all follow from those. A
//! result type implements [`Record`] or [`Listing`], and [`Offered`] makes the tool callable by name.

pub mod arguments;
mod call;
mod cursor;
mod listing;
mod offered;
mod reply;
pub mod schema;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use call::{Call, Format, Limits};
pub use listing::{Listing, NoSummary, Page, Part};
pub use offered::Offered;
pub use reply::Reply;

pub trait Tool: Send + Sync + 'static {
    const NAME: &'static str;
    /// The tool's interface to a model: when to use it, what comes back, and what to use instead.
    const DESCRIPTION: &'static str;
    /// How to ask for less, in words that follow "or": shown where a reply is cut.
    const NARROW: &'static str;
    /// The formats beyond text and JSON, each with a few words on what it gives.
    const MORE_FORMATS: &'static [(Format, &'static str)] = &[];

    /// Each field's doc comment is the description that a model reads.
    type Args: DeserializeOwned + JsonSchema;
    type Output;

    /// Runs on a thread of its own, and may block. Long work checks [`Call::cancel`].
    fn run(&self, args: Self::Args, call: &Call) -> Result<Self::Output>;
}

/// A result that is one object. Its JSON form is its fields, with the call's notes.
pub trait Record: Serialize + JsonSchema {
    fn text(&self) -> String;
}
