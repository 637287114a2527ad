//! The protocol's own clients and its conformance suite, against all three servers.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Map, Value, json};
use throughline_tests::every_tool::{SampleCall, Shop, calls};
use throughline_tests::http::TOKEN;
use throughline_tests::{SERVERS, workspace};

use crate::support::*;

fn file(name: &str) -> PathBuf {
    workspace().join("tests/clients").join(name)
}

/// A program that `.ci/run` installs, with the Node that it needs and a home of its own. `package` shows that it is there.
fn installed(program: &str, package: &str, home: &Project) -> Option<Command> {
    let folder = programs::installed_for_tests();
    if !folder.join(package).exists() {
        programs::report_missing(package);
        return None;
    }
    let mut command = Command::new(folder.join(program));
    command.env_clear().env("PATH", folder.join("conda/bin")).env("HOME", home.path("")).current_dir(home.path(""));
    Some(command)
}

fn node_program(name: &str, home: &Project) -> Option<Command> {
    let program = format!("node_modules/.bin/{name}");
    installed(&program, &program, home)
}

fn launch(shop: &Shop, server: &str) -> Vec<String> {
    let command = shop.command(server);
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_str().unwrap().to_owned()).collect()
}

fn url(server: &Client) -> String {
    format!("http://{}/mcp", server.address())
}

#[track_caller]
fn assert_answers(result: &Value, call: &SampleCall) {
    assert_ne!(result["isError"], true, "{}: {result}", call.tool);
    assert_has(result["content"][0]["text"].as_str().unwrap(), &[&call.shows]);
}

#[test]
fn the_inspector_finds_no_fault_in_the_listings_and_calls_every_tool() {
    let (Some(shop), home) = (Shop::copy(), Project::with(&[])) else { return };
    for server in SERVERS {
        let launch = launch(&shop, server);
        let listening = Client::start_over_http(&mut shop.command(server));
        let entries = json!({
            "stdio": {"command": launch[0], "args": launch[1..]},
            "http": {"type": "http", "url": url(&listening), "headers": {"Authorization": format!("Bearer {TOKEN}")}},
        });
        home.write("mcp.json", json!({"mcpServers": entries}).to_string());
        let inspect = |entry: &str, arguments: &[&str]| {
            let mut inspector = node_program("mcp-inspector", &home)?;
            // By default it would open the keychain of whoever runs the tests.
            inspector.env("MCP_INSPECTOR_SECRET_STORE", "memory");
            inspector.args(["--cli", "--config", "mcp.json", "--server", entry]).args(arguments);
            Some(Run::of(&mut inspector, "").ending(0))
        };
        let calls = calls(server);
        for entry in ["stdio", "http"] {
            let Some(listing) = inspect(entry, &["--method", "tools/list", "--strict"]) else { return };
            let mut warnings = listing.log.lines().filter(|line| !line.to_lowercase().contains("secret"));
            assert_eq!(warnings.next(), None);
            assert_eq!(listing.json()["tools"].as_array().unwrap().len(), calls.len());
        }
        for (call, entry) in calls.iter().zip(["stdio", "http"].iter().cycle()) {
            let arguments = call.arguments.to_string();
            let flags = ["--method", "tools/call", "--tool-name", &call.tool, "--tool-args-json", &arguments];
            assert_answers(&inspect(entry, &flags).unwrap().json(), call);
        }
    }
}

#[test]
fn the_python_client_calls_every_tool_in_the_newest_revision_and_an_older_one() {
    let (Some(shop), home) = (Shop::copy(), Project::with(&[])) else { return };
    for (server, [resources, prompts]) in SERVERS.into_iter().zip([[1, 3], [1, 0], [0, 0]]) {
        let (calls, listening) = (calls(server), Client::start_over_http(&mut shop.command(server)));
        let arguments: Map<_, _> = calls.iter().map(|call| (call.tool.clone(), call.arguments.clone())).collect();
        for (mode, revision) in [("auto", "2026-07-28"), ("legacy", "2025-11-25")] {
            for target in [launch(&shop, server), vec![url(&listening)]] {
                let Some(mut python) = installed("python/bin/python", "python/bin/mcp", &home) else { return };
                python.arg(file("call_every_tool.py")).args([mode, &json!(arguments).to_string()]).args(target);
                let run = Run::of(python.env("THROUGHLINE_TOKEN", TOKEN), "").ending(0);
                let seen = run.json();
                assert_eq!(run.log, "");
                assert_eq!(
                    json!([seen["revision"], seen["resources"], seen["prompts"]]),
                    json!([revision, resources, prompts])
                );
                for call in &calls {
                    let results = &seen["results"][&call.tool];
                    assert_answers(&results[0], call);
                    assert!(results[1]["structuredContent"]["notes"].is_array(), "{}: {results}", call.tool);
                }
            }
        }
    }
}

#[test]
fn the_conformance_suite_passes_but_for_its_own_fixtures() {
    let (Some(shop), home) = (Shop::copy(), Project::with(&[])) else { return };
    for server in SERVERS {
        // The suite cannot send a token.
        let listening = Client::listening(shop.command(server).args(["--http", "0", "--no-auth"]));
        // Each with a scenario that needs no fixture, and that the suite runs but does not score yet.
        for (revision, unscored) in
            [("2025-11-25", "✓ server-session-lifecycle"), ("2026-07-28", "✓ http-header-validation")]
        {
            let Some(mut suite) = node_program("conformance", &home) else { return };
            suite.args(["server", "--url", &url(&listening), "--requirements", revision, "--expected-failures"]);
            let run = Run::of(suite.arg(file("conformance.yml")), "").ending(0);
            assert_has(&run.out, &["✓ tools-list", "✓ dns-rebinding-protection", unscored]);
        }
    }
}
