//! Measures a server's memory over 10,000 calls, which go round all of its tools on the sample shop.

use std::fs;
use std::path::Path;

use throughline_tests::every_tool::{Shop, calls};
use throughline_tests::{Client, SERVERS};

use crate::timing::memory_bytes;

const MARKS: [usize; 3] = [1_000, 5_000, 10_000];
const EDITED: &str = "src/main/java/com/example/shop/order/OrderService.java";

pub fn measure() {
    let Some(shop) = Shop::copy() else { return };
    let edited = Path::new(&shop.root()).join(EDITED);
    let original = fs::read_to_string(&edited).expect("the shop has it");
    println!("| server | transport | after 1,000 calls | 5,000 | 10,000 | growth |\n|{}", " --- |".repeat(6));
    for server in SERVERS {
        for transport in ["stdio", "HTTP"] {
            let start = if transport == "HTTP" { Client::start_over_http } else { Client::start };
            let (mut client, calls, mut readings) = (start(&mut shop.command(server)), calls(server), Vec::new());
            for (number, call) in (1..=MARKS[2]).zip(calls.iter().cycle()) {
                // New names in the project and in each snippet, so that whatever is kept by name or by content shows.
                if number.is_multiple_of(100) {
                    fs::write(&edited, format!("{original}class Added{number} {{}}\n")).expect("it is written");
                }
                let mut arguments = call.arguments.clone();
                if let Some(code) = call.arguments["code"].as_str() {
                    arguments["code"] = format!("{code}\nadded{number} = 'text {number}'").into();
                }
                client.text(&call.tool, arguments);
                if MARKS.contains(&number) {
                    readings.push(memory_bytes(client.process_id(), "VmRSS").unwrap_or(f64::NAN) / 1e6);
                }
            }
            let cells: String = readings.iter().map(|megabytes| format!(" {megabytes:.1} MB |")).collect();
            println!("| {server} | {transport} |{cells} {:.2}× |", readings[2] / readings[0]);
        }
    }
}
