//! Driving the real server binaries, for the end-to-end tests, the demo and the benchmarks.

mod binaries;
mod client;

pub use binaries::{SERVERS, server_command, workspace};
pub use client::Client;
