//! A project's history. libgit2 reads the objects and compares lines; the walks are ours, since its
//! blame and rename detection differ from git's and its status fails on a sparse index.
//!
//! Paths here are bytes from the top of the work tree, as git stores them.

mod blame;
mod commits;
mod diff;
mod lines;
mod log;
mod objects;
mod open;
mod patch;
mod renames;
mod repo;
mod revisions;
mod trees;
mod work_tree;

pub use blame::Run;
pub use commits::{CommitInfo, short_id};
pub use diff::Side;
pub use lines::{COMPARED_BYTES, Edit, StandIns, TooLarge, edits};
pub use log::LogQuery;
pub use repo::Repo;
pub use trees::{Change, Source};
