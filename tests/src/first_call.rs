//! Measuring a tool that reads the whole program, beside building that program alone.

#![expect(clippy::print_stdout, reason = "the benchmark is its output")]

use serde_json::{Value, json};

use crate::timing::{medians, memory_bytes};
use crate::{Client, server_command};

/// Prints a row for each checkout that the command line names. `noun` says what the tool lists.
pub fn beside_the_model(server: &str, tool: &str, arguments: &Value, noun: &str) {
    println!("| checkout | {noun} | first call | beside the model alone | later call | peak memory |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for checkout in std::env::args().skip(1) {
        let start = |server: &str| Client::start(server_command(server).args(["--root", &checkout]));
        let list = |client: &mut Client| client.json(tool, arguments.clone())["total"].clone();
        // Whether or not the name exists, the model has been built.
        let mut model_alone = || drop(start("code-server").call("get_symbol", json!({"name": "main"})));
        let [first, model] = medians([&mut || drop(list(&mut start(server))), &mut model_alone]);
        let mut warm = start(server);
        let total = list(&mut warm);
        let [later] = medians([&mut || drop(list(&mut warm))]);
        let peak = memory_bytes(warm.process_id(), "VmHWM").unwrap_or(f64::NAN) / 1e6;
        println!(
            "| {checkout} | {total} | {first:.2} s | {:.2}× | {:.0} ms | {peak:.0} MB |",
            first / model,
            later * 1e3
        );
    }
}
