//! What the symbol tools share: choosing a definition, showing its text, and walking its callers.

mod callers;
mod choice;
mod enclosing;
mod text;

pub use callers::{Node, Use, tree};
pub use choice::{choose, definitions, describe, error_note, source_file, template_note};
pub use enclosing::{SymbolMap, SymbolMaps};
pub use text::{Lines, short_name, signature, unless_masked};
