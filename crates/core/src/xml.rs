//! Reading XML.

pub use roxmltree::{Document, Error, Node};

/// The parser recurses for each open element, and a stack overflow cannot be caught.
const STACK_PER_TAG: usize = if cfg!(debug_assertions) { 16 << 10 } else { 2 << 10 };

/// Mappers and old descriptors name a DTD, which is never fetched.
pub fn parse(text: &str) -> Result<Document<'_>, Error> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let stack = (256 << 10) + STACK_PER_TAG * text.matches('<').count();
    stacker::maybe_grow(stack, stack, || Document::parse_with_options(text, options))
}
