//! A server that the system ends if an input makes it run away.

use std::process::Command;

use super::Client;

/// Of heap and thread stacks together.
const MEMORY_MEGABYTES: u32 = 1_024;
/// Processor time, which a busy machine does not stretch as it does the clock's. The tests' build is not optimised.
const PROCESSOR_SECONDS: u32 = 60;

/// As `start`, under caps on memory and time. Past either the server dies, and the call that waits for it panics.
pub fn start_capped(server: &str, flags: &[&str]) -> Client {
    Client::start(capped(server).args(flags))
}

pub fn capped(server: &str) -> Command {
    let program = throughline_tests::server_command(server).get_program().to_owned();
    let script = format!("ulimit -d {} && ulimit -t {PROCESSOR_SECONDS} && exec \"$@\"", MEMORY_MEGABYTES << 10);
    let mut capped = Command::new("/bin/sh");
    // Each worker's stack counts as memory, so their number must not depend on the machine.
    capped.env_clear().env("RAYON_NUM_THREADS", "2");
    capped.args(["-c", &script, "sh"]).arg(program);
    capped
}
