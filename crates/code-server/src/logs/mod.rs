//! Searching logs of any size in one pass.
//!
//! `sources` finds the files, `blocks` decodes them and `splitter` cuts them into entries. Each entry is masked and
//! only then matched (`entry`), and counted with its like (`groups`). `report` lays a group out when a page needs it.

mod blocks;
mod calendar;
mod entry;
mod fields;
mod folding;
mod groups;
mod header;
mod in_place;
mod key_lines;
mod level;
mod likeness;
mod masking;
mod open_entry;
mod places;
mod report;
mod requests;
mod scan;
mod sources;
mod splitter;
mod stamps;
mod traces;
mod window;
mod wrappers;

pub use groups::Group;
pub use in_place::masked_in_place;
pub use level::Level;
pub use report::{Item, Reporter, span};
pub use scan::{Filter, Scan};
pub use sources::{LogFile, Sources, extension, is_log_name};
pub use window::Window;
