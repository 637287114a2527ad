//! Many calls at once, calls that are given up, and a project that changes under them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use throughline_tests::every_tool::{SampleCall, Shop, calls};
use throughline_tests::{SERVERS, large_program, server_command};

use crate::support::*;

fn replies_one_by_one(client: &mut Client, calls: &[SampleCall]) -> Vec<String> {
    calls.iter().map(|call| client.text(&call.tool, call.arguments.clone())).collect()
}

/// Sends `count` calls, going round `calls`, before it reads any answer. The results are in the calls' order.
fn results_at_once(client: &mut Client, calls: &[SampleCall], count: usize) -> Vec<Value> {
    for call in calls.iter().cycle().take(count) {
        client.send("tools/call", json!({"name": call.tool, "arguments": call.arguments}));
    }
    let answers = (0..count).map(|_| client.receive());
    let by_id: BTreeMap<_, _> = answers.map(|answer| (answer["id"].as_u64(), answer["result"].clone())).collect();
    assert_eq!(by_id.len(), count, "each call is answered once");
    by_id.into_values().collect()
}

#[test]
fn sixty_four_calls_at_once_get_the_replies_that_each_gets_alone() {
    let Some(shop) = Shop::copy() else { return };
    for server in SERVERS {
        let calls = calls(server);
        let alone = replies_one_by_one(&mut Client::start(&mut shop.command(server)), &calls);
        for start in TRANSPORTS {
            let results = results_at_once(&mut start(&mut shop.command(server)), &calls, 64);
            for (result, expected) in results.iter().zip(alone.iter().cycle()) {
                assert_eq!(result["content"][0]["text"], *expected);
            }
        }
    }
}

/// Cuts short, removes and restores the shop's files, round after round.
fn churn(root: &Path, files: &[String], should_stop: &AtomicBool) {
    let mut random = fastrand::Rng::with_seed(9);
    while !should_stop.load(Ordering::Relaxed) {
        let path = root.join(&files[random.usize(..files.len())]);
        let content = fs::read(&path).unwrap();
        match random.u8(..3) {
            0 => fs::write(&path, &content[..random.usize(..content.len())]).unwrap(),
            1 => fs::write(&path, content.repeat(2)).unwrap(),
            _ => fs::remove_file(&path).unwrap(),
        }
        std::thread::sleep(std::time::Duration::from_millis(random.u64(..5)));
        fs::write(&path, content).unwrap();
    }
}

#[test]
fn files_that_change_during_calls_break_nothing_and_leave_nothing_stale() {
    let Some(shop) = Shop::copy() else { return };
    let listed = Client::start(&mut shop.command("code-server")).items("list_directory", json!({"glob": "*"}));
    let files = field(&listed, "path");
    for (server, start) in SERVERS.into_iter().flat_map(|server| TRANSPORTS.map(|start| (server, start))) {
        let (calls, mut client, should_stop) =
            (calls(server), start(&mut shop.command(server)), AtomicBool::new(false));
        let results = std::thread::scope(|scope| {
            scope.spawn(|| churn(shop.root().as_ref(), &files, &should_stop));
            let caller = scope.spawn(|| (0..3).flat_map(|_| results_at_once(&mut client, &calls, 20)).collect());
            let results: Result<Vec<_>, _> = caller.join();
            should_stop.store(true, Ordering::Relaxed);
            results.unwrap()
        });
        assert_lacks(&json!(results).to_string(), &["internal error", "bug in Throughline"]);
        let fresh = replies_one_by_one(&mut Client::start(&mut shop.command(server)), &calls);
        assert_eq!(replies_one_by_one(&mut client, &calls), fresh);
        assert_eq!(client.finish().1, "");
    }
}

/// Far more than is read before the first report of progress.
fn large_project() -> Project {
    let project = Project::with(&[]);
    large_program::write(project.path("").as_ref(), 1_000_000);
    project
}

fn start_a_scan(code: &mut Client) -> u64 {
    code.send("tools/call", json!({"name": "run_static_analysis", "arguments": {}, "_meta": {"progressToken": 1}}))
}

/// The files read, and the files in all.
fn next_progress(code: &mut Client) -> [f64; 2] {
    let notice = code.receive();
    assert_eq!(notice["method"], "notifications/progress", "{notice}");
    ["progress", "total"].map(|name| notice["params"][name].as_f64().unwrap())
}

#[cfg(target_os = "linux")]
#[test]
fn a_scan_that_is_cancelled_stops_reading() {
    let project = large_project();
    for start in TRANSPORTS {
        let mut code = start(server_command("code-server").args(["--root", &project.path(""), "--log-calls"]));
        let id = start_a_scan(&mut code);
        let [_, files] = next_progress(&mut code);
        code.notify("notifications/cancelled", json!({"requestId": id}));
        assert_has(&code.log_line("tool=run_static_analysis"), &["outcome=cancelled"]);

        let read_bytes = || {
            std::thread::sleep(std::time::Duration::from_secs(1));
            let counts = fs::read_to_string(format!("/proc/{}/io", code.process_id())).unwrap();
            counts.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap()
        };
        let mut settled = read_bytes();
        while std::mem::replace(&mut settled, read_bytes()) < settled {}
        // A generated file has over 2,000 bytes.
        assert!(settled < files * 1_000.0, "{settled} bytes of {files} files were read");
        assert_has(&code.text("get_file_outline", json!({"file_path": "java/m1/Service1.java"})), &["step0"]);
    }
}

#[test]
fn a_server_whose_client_dies_in_the_middle_of_a_scan_ends() {
    let project = large_project();
    let mut code = start("code-server", &["--root", &project.path(""), "--log-calls"]);
    start_a_scan(&mut code);
    next_progress(&mut code);
    let (status, log) = code.finish();
    assert!(status.success());
    assert_lacks(&log, &["outcome=ok", "error"]);
}

#[test]
fn a_server_whose_output_is_closed_ends_quietly() {
    let piped = || Stdio::piped();
    let mut server = server_command("code-server").stdin(piped()).stdout(piped()).stderr(piped()).spawn().unwrap();
    drop(server.stdout.take());
    let hello =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}).to_string() + "\n";
    std::io::Write::write_all(server.stdin.as_mut().unwrap(), request.as_bytes()).unwrap();
    let output = server.wait_with_output().unwrap();
    assert!(output.status.code().is_some(), "no signal ends it");
    assert_lacks(&String::from_utf8_lossy(&output.stderr), &["internal error"]);
}
