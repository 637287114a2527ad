//! Measures search_logs on generated logs, usual and awkward: the time of three calls, and the server's peak memory.

use std::io::{BufWriter, Write};
use std::time::Instant;

use serde_json::json;
use throughline_tests::{Client, server_command, workspace};

use crate::timing::memory_bytes;

/// The text that a numbered step adds to a log.
type Step = fn(u64) -> String;

const LOGS: [(&str, Step); 6] = [
    ("Logback, with a trace in 200", logback),
    ("JSON lines", json_line),
    ("access lines", access),
    ("no two messages alike", |step| {
        format!("{} ERROR [main] c.e.shop.Orders - No shelf {} in the depot\n", stamp(step), word(step))
    }),
    ("one trace", |step| format!("\tat com.example.shop.Orders.{}(Orders.java:{})\n", word(step), step % 900)),
    ("one line", |step| word(step) + " "),
];

pub fn measure(megabytes: usize) {
    println!("| {megabytes} MB of | everything | `level` | `pattern` | peak memory |\n|{}", " --- |".repeat(5));
    for (kind, text) in LOGS {
        let log = tempfile::NamedTempFile::with_suffix(".log").expect("a scratch file");
        let (mut writer, mut written) = (BufWriter::new(log.as_file()), 0);
        for text in (0..).map(text) {
            writer.write_all(text.as_bytes()).expect("there is room for the log");
            written += text.len();
            if written >= megabytes << 20 {
                break;
            }
        }
        writer.flush().expect("there is room for the log");

        let mut command = server_command("code-server");
        let mut client =
            Client::start(command.arg("--root").arg(workspace().join("tests/shop")).arg("--logs").arg(log.path()));
        let times = [json!({}), json!({"level": "error"}), json!({"pattern": "timed out"})].map(|arguments| {
            let started = Instant::now();
            let is_partial = client.text("search_logs", arguments).contains("time ran out");
            format!("{:.1} s{}", started.elapsed().as_secs_f64(), if is_partial { ", partial" } else { "" })
        });
        let peak = memory_bytes(client.process_id(), "VmHWM")
            .map_or("?".into(), |bytes| format!("{:.0} MB", bytes / 1_048_576.0));
        println!("| {kind} | {} | {peak} |", times.join(" | "));
    }
}

fn stamp(step: u64) -> String {
    let second = step / 200;
    format!(
        "2024-11-03T{:02}:{:02}:{:02}.{:03}+08:00",
        second / 3600 % 24,
        second / 60 % 60,
        second % 60,
        step % 200 * 5
    )
}

/// Letters only, so that it is not taken for an id.
fn word(step: u64) -> String {
    step.to_string().bytes().map(|digit| char::from(digit - b'0' + b'k')).collect()
}

fn message(step: u64) -> (&'static str, String) {
    match step % 200 {
        0 => ("ERROR", format!("Order {step} failed: the query timed out")),
        1..5 => ("WARN", format!("Login refused for user=u{step}, token=t{step:x}")),
        kind => (
            "INFO",
            format!("Step {} of order {step} took {} ms for 'customer {}'", word(kind), step % 97, step % 1009),
        ),
    }
}

pub fn logback(step: u64) -> String {
    let (level, message) = message(step);
    let mut text = format!(
        "{} {level:>5} 4121 --- [exec-{}] c.example.shop.order.OrderService : {message}\n",
        stamp(step),
        step % 9
    );
    if level == "ERROR" {
        text += "java.sql.SQLTimeoutException: no answer\n\tat com.example.shop.order.OrderService.search(OrderService.java:22)\n";
        text.extend((1..60).map(|line| format!("\tat org.example.web.FilterChain.next(FilterChain.java:{line})\n")));
    }
    text
}

fn json_line(step: u64) -> String {
    let (level, message) = message(step);
    let request = json!({"method": "GET", "url": format!("/orders/{step}")});
    json!({"@timestamp": stamp(step), "level": level, "logger_name": "shop.Orders", "message": message, "req": request})
        .to_string()
        + "\n"
}

fn access(step: u64) -> String {
    let (time, status) = (&stamp(step)[11..19], if step.is_multiple_of(200) { 500 } else { 200 });
    let request = format!("GET /orders/{step}/{}?page=2 HTTP/1.1", word(step % 50));
    format!(
        "192.0.2.{} - - [03/Nov/2024:{time} +0800] \"{request}\" {status} 512 \"-\" \"Mozilla/5.0 (X11; Linux x86_64)\"\n",
        step % 250
    )
}
