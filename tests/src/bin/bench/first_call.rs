//! Measures work that reads a whole checkout, beside the step that it starts from.

use serde_json::{Value, json};
use throughline_tests::{Client, server_command};

use crate::timing::{medians, memory_bytes, run};

/// `noun` says what the tool lists.
pub fn beside_the_model(server: &str, tool: &str, arguments: &Value, noun: &str, checkouts: &[&str]) {
    println!("| checkout | {noun} | first call | beside the model alone | later call | peak memory |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for checkout in checkouts {
        let start = |server: &str| Client::start(server_command(server).args(["--root", checkout]));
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

pub fn report_beside_the_analysis(checkouts: &[&str]) {
    println!("| checkout | report | beside the analysis alone |");
    println!("| --- | --- | --- |");
    for checkout in checkouts {
        let [report, analysis] = medians([
            &mut || run(server_command("throughline").args(["report", checkout, "--format", "html"])),
            &mut || run(server_command("code-server").args(["--root", checkout, "call", "run_static_analysis"])),
        ]);
        println!("| {checkout} | {report:.2} s | {:.2}× |", report / analysis);
    }
}
