//! The benchmarks. Each prints Markdown tables; the justfile has a recipe for each.

#![expect(clippy::print_stdout, reason = "a benchmark is its output")]

mod checkout;
mod endurance;
mod first_call;
mod growth;
mod logs;
mod model;
#[cfg(unix)]
mod schema;
mod timing;
mod workloads;

use std::path::Path;

use serde_json::json;

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => everything(throughline_tests::workspace()),
        ["checkout", root] => {
            checkout::search_and_history(root.as_ref());
            println!();
            checkout::start_up(root.as_ref());
        }
        ["growth"] => growth::measure(""),
        ["growth", filter] => growth::measure(filter),
        #[cfg(unix)]
        ["schema"] => schema::measure(),
        ["endurance"] => endurance::measure(),
        ["model"] => model::growth(),
        ["model", checkout, name] => model::of_checkout(checkout.as_ref(), name),
        ["routes", checkouts @ ..] => first_call::beside_the_model(
            "doc-server",
            "get_api_endpoints",
            &json!({"source": "code"}),
            "routes",
            checkouts,
        ),
        ["analysis", checkouts @ ..] => {
            first_call::beside_the_model("code-server", "run_static_analysis", &json!({}), "findings", checkouts)
        }
        ["report", checkouts @ ..] => first_call::report_beside_the_analysis(checkouts),
        ["logs"] => logs::measure(1024),
        ["logs", megabytes] => logs::measure(megabytes.parse().expect("a number of megabytes")),
        [root] => everything(root.as_ref()),
        _ => panic!("no such benchmark: `just` lists them"),
    }
}

fn everything(root: &Path) {
    let heading = |title: &str| println!("\n## {title}\n");
    heading("At ten times the size");
    growth::measure("");
    #[cfg(unix)]
    {
        heading("A live schema");
        schema::measure();
    }
    heading("Search and history, on the checkout");
    checkout::search_and_history(root);
    heading("Start-up");
    checkout::start_up(root);
    heading("10,000 calls");
    endurance::measure();
}
