//! Measures a whole report, beside the one analysis that it starts from.

#![expect(clippy::print_stdout, reason = "the benchmark is its output")]

use throughline_tests::server_command;
use throughline_tests::timing::{medians, run};

fn main() {
    println!("| checkout | report | beside the analysis alone |");
    println!("| --- | --- | --- |");
    for checkout in std::env::args().skip(1) {
        let [report, analysis] = medians([
            &mut || run(server_command("throughline").args(["report", &checkout, "--format", "html"])),
            &mut || run(server_command("code-server").args(["--root", &checkout, "call", "run_static_analysis"])),
        ]);
        println!("| {checkout} | {report:.2} s | {:.2}× |", report / analysis);
    }
}
