//! The servers run standalone.

use serde_json::json;
use throughline_tests::{SERVERS, server_command, workspace};

use crate::support::*;

/// The exit code, stdout and stderr.
fn run(server: &str, project: &Project, arguments: &[&str]) -> (i32, String, String) {
    let output = server_command(server).current_dir(project.path("")).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn call_prints_what_mcp_gives() {
    let project = Project::with(&[("a.txt", "x=1\nx=2\n")]);
    for format in ["text", "json"] {
        let over_mcp =
            project.serve("code-server").text("search_code", json!({"pattern": "x=2", "context": 1, "format": format}));
        let arguments = ["call", "search_code", "pattern=x=2", "context=1", &format!("format={format}")];
        assert_eq!(run("code-server", &project, &arguments), (0, over_mcp + "\n", String::new()));
    }
}

#[test]
fn flags_go_before_or_after_the_command() {
    let project = Project::with(&[("app/a.txt", "")]);
    for arguments in [["--root", "app", "call", "list_directory"], ["call", "list_directory", "--root", "app"]] {
        assert_eq!(run("code-server", &project, &arguments).1, "a.txt 0 B\n");
    }
}

#[test]
fn the_exit_code_tells_a_tool_error_from_a_wrong_command_line() {
    let project = Project::with(&[]);
    for (arguments, code, message) in [
        ("call get_file_content file_path=gone.txt", 1, "does not exist"),
        ("call search_code", 1, "`pattern` is required"),
        ("call search_cod pattern=a", 2, "Did you mean"),
        ("call search_code pattern", 2, "KEY=VALUE"),
        ("call search_code pattern=a pattern=b", 2, "twice"),
        ("--rot . tools", 2, "--root"),
        ("--tools search tools", 2, "has no tool `search`"),
        ("--max-reply-bytes 10 tools", 2, "at least 1024"),
        ("--config gone.json tools", 2, "gone.json"),
    ] {
        let (status, stdout, stderr) = run("code-server", &project, &arguments.split(' ').collect::<Vec<_>>());
        assert_eq!((status, stdout.as_str()), (code, ""), "{arguments}");
        assert_has(&stderr, &[message]);
    }
}

#[test]
fn a_connection_string_in_the_wrong_place_is_not_echoed() {
    let project = Project::with(&[]);
    for url in ["mysql://ann:violet@127.0.0.1/shop", "ann:violet@127.0.0.1/shop", "host=127.0.0.1 password=violet"] {
        let flag = format!("--databse={url}");
        for arguments in
            [&[url][..], &[&flag], &["--secret-columns", url], &["call", url], &["--config", url], &["--tools", url]]
        {
            let (status, stdout, stderr) = run("db-server", &project, arguments);
            assert_eq!(status, 2);
            assert_lacks(&(stdout + &stderr), &["violet"]);
        }
    }
}

#[test]
fn tools_lists_what_mcp_lists() {
    for server in SERVERS {
        let listing = run(server, &Project::with(&[]), &["tools"]).1;
        let names: Vec<_> = listing.lines().filter(|line| line.starts_with(char::is_alphabetic)).collect();
        assert_eq!(names, field(&start(server, &[]).tools(), "name"));
    }
}

#[test]
fn each_command_completes_its_own_flags() {
    let flags = ["logs", "database", "token-file", "fail-on"];
    for (command, flag) in SERVERS.into_iter().chain(["throughline"]).zip(flags) {
        for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
            let (status, script, _) = run(command, &Project::with(&[]), &["completions", shell]);
            assert_eq!(status, 0);
            assert_has(&script, &[command, flag]);
        }
    }
}

#[test]
fn the_reference_pages_are_current() {
    for server in SERVERS {
        let page = run(server, &Project::with(&[]), &["--config", &shop_config(), "tools", "--markdown"]).1;
        let path = workspace().join(format!("docs/tools/{server}.md"));
        if is_updating() {
            std::fs::write(&path, &page).unwrap();
        }
        assert!(std::fs::read_to_string(&path).unwrap() == page, "{} is stale: run `just docs`", path.display());
    }
}
