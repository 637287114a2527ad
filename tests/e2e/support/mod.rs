//! What the tests share: scratch projects, throwaway databases, and ways to look at a reply.

mod caps;
mod command;
mod engines;
mod git;
pub mod model;
mod project;
mod replies;
mod same_schema;
mod wire;

pub use caps::{capped, start_capped};
pub use command::{Run, run, shop, throughline};
pub use engines::{Engine, Live};
pub use git::Repository;
pub use project::{Project, saved_forms, snapshot, sqlite_database};
pub use replies::{assert_has, assert_lacks, field, named, note_codes, places};

pub use throughline_tests::databases::{Database, PASSWORD, Session};
pub use throughline_tests::{Client, programs};

/// A running server with these flags.
pub fn start(server: &str, flags: &[&str]) -> Client {
    Client::start(throughline_tests::server_command(server).args(flags))
}

/// The two ways to start a server and reach it.
pub const TRANSPORTS: [fn(&mut std::process::Command) -> Client; 2] = [Client::start, Client::start_over_http];

/// The sample shop's config, under which every tool is offered.
pub fn shop_config() -> String {
    throughline_tests::workspace().join("config/project.json").to_str().unwrap().to_owned()
}

/// Whether a test that compares with a committed file should write that file instead.
pub fn is_updating() -> bool {
    std::env::var_os("THROUGHLINE_UPDATE").is_some()
}
