//! Measures the servers beside the tools that people would use instead, on one git checkout.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use throughline_tests::{Client, SERVERS, programs, server_command};

use crate::timing::{medians, memory_bytes, run};

const BLAMED_FILES: usize = 10;

/// One question, as a tool's arguments and as the other program's.
struct Job {
    arguments: Value,
    rival_arguments: Vec<String>,
}

pub fn search_and_history(root: &Path) {
    let mut client = Client::start(server_command("code-server").arg("--root").arg(root));
    println!("| job | beside | its time | over MCP | standalone |\n| --- | --- | --- | --- | --- |");
    let mut compare =
        |title: &str, tool: &str, rival: &str, jobs: &[Job]| compare(&mut client, root, title, tool, rival, jobs);
    for (title, pattern, is_regex) in [
        ("search, a rare word", "deprecated_since", false),
        ("search, a common word", "return", false),
        ("search, a word beside secrets", "password", false),
        ("search, a regular expression", r"(get|set)\w+Id\(", true),
    ] {
        let mode = if is_regex { "--no-fixed-strings" } else { "--fixed-strings" };
        let rival_arguments = words(&["-nS", "--hidden", "--glob=!.git", mode, pattern, "."]);
        compare(
            title,
            "search_code",
            "rg",
            &[Job { arguments: json!({"pattern": pattern, "regex": is_regex}), rival_arguments }],
        );
    }
    let files = most_changed_files(root);
    let jobs = |key: &str, command: &[&str]| -> Vec<_> {
        let job =
            |file: &String| Job { arguments: json!({key: file}), rival_arguments: words(&[command, &[file]].concat()) };
        files.iter().map(job).collect()
    };
    let title = |job: &str| format!("{job} of the {} most changed files", files.len());
    compare(&title("blame"), "get_git_blame", "git", &jobs("file_path", &["blame", "--"]));
    compare(&title("log"), "get_git_log", "git", &jobs("path", &["log", "--oneline", "--"]));
}

fn compare(client: &mut Client, root: &Path, title: &str, tool: &str, rival: &str, jobs: &[Job]) {
    if programs::find(rival).is_none() || jobs.is_empty() {
        return println!("| {title} | {rival} | skipped: not installed, or no history | | |");
    }
    let standalone = |job: &Job| {
        let pairs = job.arguments.as_object().into_iter().flatten();
        let pairs =
            pairs.map(|(key, value)| format!("{key}={}", value.as_str().map_or(value.to_string(), str::to_owned)));
        run(server_command("code-server").current_dir(root).args(["call", tool]).args(pairs));
    };
    let [theirs, over_mcp, alone] = medians([
        &mut || jobs.iter().for_each(|job| run(Command::new(rival).current_dir(root).args(&job.rival_arguments))),
        &mut || jobs.iter().for_each(|job| drop(client.text(tool, job.arguments.clone()))),
        &mut || jobs.iter().for_each(standalone),
    ]);
    println!("| {title} | {rival} | {:.0} ms | {:.2}× | {:.2}× |", theirs * 1000.0, over_mcp / theirs, alone / theirs);
}

pub fn start_up(root: &Path) {
    if programs::find("node").is_none() {
        return println!("Start-up: skipped, since node is not installed.");
    }
    let node_report = Command::new("node").args(["-p", "process.memoryUsage().rss"]).output().expect("node runs");
    let node_bytes: f64 = String::from_utf8_lossy(&node_report.stdout).trim().parse().expect("a number of bytes");
    println!("| server | ready, beside an empty Node process | idle memory, beside the same |\n| --- | --- | --- |");
    for server in SERVERS {
        let start = || Client::start(server_command(server).current_dir(root));
        let [theirs, ours] = medians([&mut || run(Command::new("node").args(["-e", ""])), &mut || drop(start())]);
        let mut idle = start();
        idle.tools();
        let memory = memory_bytes(idle.process_id(), "VmRSS")
            .map_or("not measured".into(), |bytes| format!("{:.2}× ({:.1} MB)", bytes / node_bytes, bytes / 1e6));
        println!("| {server} | {:.2}× ({:.1} ms) | {memory} |", ours / theirs, ours * 1000.0);
    }
}

fn most_changed_files(root: &Path) -> Vec<String> {
    let log = Command::new("git")
        .current_dir(root)
        .args(["log", "--format=", "--name-only", "--no-renames", "--relative"])
        .output();
    let log = log.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let mut changes = BTreeMap::<&str, usize>::new();
    log.lines().for_each(|file| *changes.entry(file).or_default() += 1);
    let mut files: Vec<_> = changes.into_iter().filter(|(file, _)| root.join(file).is_file()).collect();
    files.sort_by_key(|(_, changes)| std::cmp::Reverse(*changes));
    files.into_iter().take(BLAMED_FILES).map(|(file, _)| file.to_owned()).collect()
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}
