//! Measures reading routes, beside building the program model that they are read from.

#![expect(clippy::print_stdout, reason = "the benchmark is its output")]

use serde_json::json;
use throughline_tests::timing::{medians, memory_bytes};
use throughline_tests::{Client, server_command};

fn main() {
    println!("| checkout | routes | first call | beside the model alone | later call | peak memory |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for checkout in std::env::args().skip(1) {
        let start = |server: &str| Client::start(server_command(server).args(["--root", &checkout]));
        let routes = |client: &mut Client| client.json("get_api_endpoints", json!({"source": "code"}))["total"].clone();
        // Whether or not the name exists, the model has been built.
        let mut model_alone = || drop(start("code-server").call("get_symbol", json!({"name": "main"})));
        let [first, model] = medians([&mut || drop(routes(&mut start("doc-server"))), &mut model_alone]);
        let mut warm = start("doc-server");
        let total = routes(&mut warm);
        let [later] = medians([&mut || drop(routes(&mut warm))]);
        let peak = memory_bytes(warm.process_id(), "VmHWM").unwrap_or(f64::NAN) / 1e6;
        println!(
            "| {checkout} | {total} | {first:.2} s | {:.2}× | {:.0} ms | {peak:.0} MB |",
            first / model,
            later * 1e3
        );
    }
}
