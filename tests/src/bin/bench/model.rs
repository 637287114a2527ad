//! Measures the program model: its first answer, later ones, and its memory, as the project grows.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use throughline_tests::{Client, large_program, server_command};

use crate::timing::{let_files_settle, medians, memory_bytes, run};

const SIZES: [usize; 5] = [62_500, 125_000, 250_000, 500_000, 1_000_000];

/// Times are in seconds.
struct Measured {
    first: f64,
    later: f64,
    ripgrep: f64,
    peak_bytes: f64,
}

pub fn of_checkout(checkout: &Path, name: &str) {
    let Measured { first, later, ripgrep, peak_bytes } = measure(checkout, name).0;
    println!("| first call | later call | ripgrep for the name | peak memory |\n| --- | --- | --- | --- |");
    println!("| {first:.2} s | {:.0} ms | {:.0} ms | {:.0} MB |", later * 1e3, ripgrep * 1e3, peak_bytes / 1e6);
}

pub fn growth() {
    println!(
        "| lines | files | first call | a line | peak memory | a line | later call | beside ripgrep | after an edit |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- | --- | --- |");
    let mut smallest = None;
    for size in SIZES {
        let root = tempfile::tempdir().expect("a folder");
        let (files, lines) = large_program::write(root.path(), size);
        let_files_settle();
        let name = "java.m1.Service1.step0";
        let (Measured { first, later, ripgrep, peak_bytes }, mut client) = measure(root.path(), name);
        let edited_path = root.path().join("java/m2/Service2.java");
        let mut text = std::fs::read_to_string(&edited_path).expect("the module exists");
        let [edited] = medians([&mut || {
            text += "// edited\n";
            std::fs::write(&edited_path, &text).expect("the file is written");
            ask(&mut client, name);
        }]);
        let per_line = [first, peak_bytes].map(|total| total / lines as f64);
        let base = *smallest.get_or_insert(per_line);
        println!(
            "| {lines} | {files} | {first:.2} s | {:.2}× | {:.0} MB | {:.2}× | {:.0} ms | {:.2}× | {:.0} ms |",
            per_line[0] / base[0],
            peak_bytes / 1e6,
            per_line[1] / base[1],
            later * 1e3,
            later / ripgrep,
            edited * 1e3
        );
    }
}

fn measure(root: &Path, name: &str) -> (Measured, Client) {
    let start = || {
        let mut client = Client::start(server_command("code-server").arg("--root").arg(root));
        ask(&mut client, name);
        client
    };
    let mut warm = start();
    let word = name.rsplit('.').next().unwrap_or(name);
    let [first] = medians([&mut || drop(start())]);
    let [later, ripgrep] = medians([&mut || ask(&mut warm, name), &mut || {
        run(Command::new("rg").current_dir(root).args(["-nw", word, "."]))
    }]);
    let peak_bytes = memory_bytes(warm.process_id(), "VmHWM").unwrap_or(f64::NAN);
    (Measured { first, later, ripgrep, peak_bytes }, warm)
}

fn ask(client: &mut Client, name: &str) {
    let answer = client.json("find_references", json!({"name": name}));
    assert_eq!(answer["items"][0]["resolved"], Value::Bool(true), "`{name}` must have a resolved use");
}
