//! run_static_analysis with `analyzer`: the real programs, and scripts in their place to show how they are run.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::json;
use throughline_tests::server_command;

use crate::sarif::valid_run;
use crate::support::*;

const TOOL: &str = "run_static_analysis";

/// A server for the project's `app` folder, with `folders` in front of its PATH.
fn serve(project: &Project, name: &str, folders: &[PathBuf], flags: &[&str]) -> Client {
    let usual = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(folders.iter().cloned().chain(std::env::split_paths(&usual))).unwrap();
    let mut command = server_command("code-server");
    command.current_dir(project.path("app")).env("PATH", path).env("DEPLOY_NOTE", "private");
    Client::start(command.args(["--allow-analyzer", name]).args(flags))
}

/// None, with the test skipped, where the program is missing.
fn serve_real(project: &Project, name: &str) -> Option<Client> {
    let Some(program) = programs::find(name) else {
        programs::report_missing(name);
        return None;
    };
    Some(serve(project, name, &[program.parent().unwrap().into()], &[]))
}

fn write_script(project: &Project, path: &str, body: &str) {
    project.write(path, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(project.path(path), std::fs::Permissions::from_mode(0o755)).unwrap();
}

const PYTHON: &str = "import os
import hashlib

db_password = 'vQ7mZ2rTk9Lx'
hashlib.md5(b'a')
hashlib.sha1(b'a')  # throughline-ignore
";

#[test]
fn bandit_reports_in_our_shape_with_no_secret_and_no_trace() {
    let project = Project::with(&[
        ("app/--help.py", PYTHON),
        ("app/.github/release.py", "import hashlib\nhashlib.md5(b'a')\nhashlib.md5(b'b')  # nosec\n"),
        ("app/broken.py", "def (:\n"),
        ("app/.bandit", "[bandit]\nskips = B324\n"),
        ("app/json.py", "open('imported', 'w')\n"),
    ]);
    let (Some(mut code), before) = (serve_real(&project, "bandit"), project.snapshot()) else { return };
    let arguments = json!({"analyzer": "bandit", "min_severity": "low"});
    let report = code.json(TOOL, arguments.clone());
    assert_eq!(places(&report["items"]), ["B105 --help.py:4", "B324 --help.py:5", "B324 .github/release.py:2"]);
    assert_eq!([&report["items"][0]["severity"], &report["items"][0]["cwe"]], [&json!("high"), &json!(327)]);
    assert_eq!(
        (note_codes(&report), &report["unlisted"]["suppressed"]),
        (vec!["syntax_error".into(), "suppressed".into()], &json!(1))
    );
    assert_lacks(&code.text(TOOL, arguments), &["vQ7mZ2rTk9Lx"]);
    let narrowed = json!({"analyzer": "bandit", "path": ".github", "rules": "B324"});
    assert_eq!(valid_run(&mut code, narrowed)["results"].as_array().unwrap().len(), 1);
    assert!(project.snapshot() == before);
}

#[test]
fn ruff_takes_the_projects_rules_but_not_its_wish_to_rewrite() {
    let settings = "fix = true\nfix-only = true\nlint.select = [\"F\", \"S\", \"SIM\"]\n";
    let quoted = "if input():\n    token = 'vQ7mZ2rTk9Lx'\nelse:\n    token = missing\n";
    let project = Project::with(&[("app/ruff.toml", settings), ("app/-a.py", PYTHON), ("app/b.py", quoted)]);
    let (Some(mut code), before) = (serve_real(&project, "ruff"), project.snapshot()) else { return };
    let report = code.json(TOOL, json!({"analyzer": "ruff"}));
    assert_eq!(places(&report["items"]), ["F821 b.py:4", "S105 -a.py:4", "S105 b.py:2", "S324 -a.py:5"]);
    assert_eq!(report["unlisted"]["below_severity"], json!({"F401": 1, "SIM108": 1}));
    assert_lacks(&code.everything(TOOL, json!({"analyzer": "ruff", "min_severity": "low"})), &["vQ7mZ2rTk9Lx"]);
    assert!(project.snapshot() == before);
}

#[test]
fn eslint_runs_with_each_packages_config_and_leaves_its_cache_alone() {
    let project = Project::with(&[
        ("app/web/eslint.config.mjs", "export default [{rules: {'no-eval': 'error', eqeqeq: 'warn'}}];\n"),
        ("app/web/.eslintcache", "kept"),
        ("app/web/--fix.js", "eval(a == 1);\neval(b); // eslint-disable-line\n"),
        ("app/web/broken.js", "const = 1;\n"),
        ("app/old/.eslintrc.json", r#"{"root": true, "rules": {"no-debugger": 2}}"#),
        ("app/old/index.js", "debugger;\n"),
        ("app/loose.js", "eval(a);\n"),
    ]);
    let (Some(mut code), before) = (serve_real(&project, "eslint"), project.snapshot()) else { return };
    let report = code.json(TOOL, json!({"analyzer": "eslint"}));
    assert_eq!(places(&report["items"]), ["no-debugger old/index.js:1", "no-eval web/--fix.js:1"]);
    assert_eq!(report["unlisted"]["below_severity"], json!({"eqeqeq": 1}));
    assert_eq!(note_codes(&report), ["syntax_error", "ignored", "suppressed"]);
    assert_has(
        &code.error(TOOL, json!({"analyzer": "eslint", "path": "loose.js"})),
        &["gave no report", "eslint.config"],
    );
    assert!(project.snapshot() == before);
}

#[test]
fn an_analyser_needs_its_own_permission_and_something_to_read() {
    let config = r#"{"root": "app", "allow_analyzer": ["ruff"]}"#;
    let project = Project::with(&[("app/a.js", ""), ("config.json", config)]);
    assert_has(&project.serve("code-server").error(TOOL, json!({"analyzer": "ruff"})), &["--allow-analyzer ruff"]);
    let mut code = start("code-server", &["--config", &project.path("config.json")]);
    assert_has(&code.error(TOOL, json!({"analyzer": "eslint"})), &["--allow-analyzer eslint"]);
    assert_has(&code.error(TOOL, json!({"analyzer": "ruff"})), &["ruff reads Python files, and the project has none"]);
    assert_has(&code.error(TOOL, json!({"analyzer": "ruff", "base_revision": "HEAD"})), &["Leave one out"]);
}

#[test]
fn a_program_inside_the_root_is_never_run() {
    let project = Project::with(&[("app/a.py", ""), ("links/.keep", "")]);
    write_script(&project, "app/bin/ruff", "echo []");
    project.link("links/ruff", &project.path("app/bin/ruff"));
    project.link("linked", &project.path("app/bin"));
    let path = [project.path("app/bin"), "bin".into(), project.path("links"), project.path("linked")].join(":");
    let mut command = server_command("code-server");
    let mut code =
        Client::start(command.current_dir(project.path("app")).env("PATH", path).args(["--allow-analyzer", "ruff"]));
    assert_has(&code.error(TOOL, json!({"analyzer": "ruff"})), &["not installed", "outside the root"]);
}

#[test]
fn it_gets_none_of_our_environment_and_is_not_run_again_for_a_page() {
    let project = Project::with(&[("app/a.py", "a\nb\n")]);
    let violation = |row| json!({"code": "F821", "message": "m", "filename": project.path("app/a.py"), "location": {"row": row}, "fix": null});
    write_script(
        &project,
        "bin/ruff",
        &format!("env >> {}\necho '{}'", project.path("seen"), json!([violation(1), violation(2)])),
    );
    let mut code = serve(&project, "ruff", &[project.path("app").into(), project.path("bin").into()], &[]);
    assert_eq!(code.items(TOOL, json!({"analyzer": "ruff", "limit": 1})).len(), 2);
    let seen = std::fs::read_to_string(project.path("seen")).unwrap();
    assert_eq!(seen.matches("NO_COLOR=").count(), 1);
    assert_lacks(&seen, &["DEPLOY_NOTE", "HOME=", &project.path("app")]);
}

#[test]
fn one_that_never_ends_is_stopped_with_what_it_started() {
    let project = Project::with(&[("app/a.py", "")]);
    let (pipe, bin) = (project.path("pipe"), [project.path("bin").into()]);
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    write_script(&project, "bin/ruff", &format!("sleep 600 > {pipe} &\nwait"));
    // The pipe ends only when the script's child has.
    let child_ended = std::thread::spawn(move || std::fs::read(pipe).is_ok());
    let mut code = serve(&project, "ruff", &bin, &["--timeout-seconds", "5"]);
    assert_has(&code.error(TOOL, json!({"analyzer": "ruff"})), &["time limit of 5 s"]);
    assert!(child_ended.join().unwrap());

    write_script(&project, "bin/ruff", "yes");
    assert_has(&serve(&project, "ruff", &bin, &[]).error(TOOL, json!({"analyzer": "ruff"})), &["printed over 64 MB"]);
}
