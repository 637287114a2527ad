//! Driving the real server binaries, for the end-to-end tests, the demo and the benchmarks.

mod binaries;
mod client;
#[cfg(unix)]
pub mod databases;
pub mod every_tool;
pub mod git;
pub mod http;
pub mod large_program;
mod large_schema;
pub mod programs;

pub use binaries::{SERVERS, server_command, workspace};
pub use client::Client;
pub use large_schema::large_schema;
