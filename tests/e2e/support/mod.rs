//! What the tests share: scratch projects, throwaway databases, and ways to look at a reply.

mod database_servers;
mod git;
mod programs;
mod project;
mod replies;
mod sql;

pub use database_servers::{Database, PASSWORD};
pub use git::Repository;
pub use project::{Project, saved_forms};
pub use replies::{assert_has, assert_lacks, field, named, note_codes};
pub use sql::{Session, sqlite_database};
pub use throughline_tests::Client;

/// A running server with these flags.
pub fn start(server: &str, flags: &[&str]) -> Client {
    Client::start(throughline_tests::server_command(server).args(flags))
}

/// Whether a test that compares with a committed file should write that file instead.
pub fn is_updating() -> bool {
    std::env::var_os("THROUGHLINE_UPDATE").is_some()
}
