//! `throughline report`: what it joins, how it ranks, and its exit codes as a gate.

use serde_json::{Value, json};

use crate::support::*;

const APP: &str = "import hashlib
import sqlite3
from flask import Flask, redirect, request
from flask_login import login_required

app = Flask(__name__)
db = sqlite3.connect('shop.db')

@app.get('/orders')
@login_required
def orders():
    db.execute('SELECT id FROM customers')
    return list(db.execute('SELECT id FROM orders WHERE id = ' + request.args['id']))

@app.get('/go')
def go():
    return redirect(request.args['to'])

def digest(body):
    return hashlib.md5(body)
";

const SCHEMA: &str = "CREATE TABLE customers (id integer PRIMARY KEY);\nCREATE TABLE orders (id integer);\n";

fn as_json(root: &str, more: &[&str], code: i32) -> Value {
    run(&[&["report", root, "--format", "json"], more].concat()).ending(code).json()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn the_sample_shops_planted_faults_are_all_in_it() {
    let out = run(&["report", &shop()]).ending(0).out;
    let injection = [
        "OrderMapper.xml:14 SQL injection",
        "From: GET /orders (login)",
        "Tables: its SQL reads customers, orders",
        "OrderService.java:22",
        "Fix: Write #{",
    ];
    assert_has(&out, &injection);
    assert_has(
        &out,
        &[
            "no login  GET /admin/orders/export",
            "let in by permitAll at SecurityConfig.java:",
            "(ADMIN)",
            "unimplemented DELETE /orders/{id}",
            "HIGH customers.password_hash",
            "Not covered",
        ],
    );
    assert_lacks(&out, &["sample-mail-pass", "\u{1b}"]);
}

#[test]
fn findings_are_ranked_by_reach_and_joined_with_tables_and_authors() {
    let Some(repository) = Repository::with(&[("app.py", APP), ("schema.sql", SCHEMA)]) else { return };
    let first = repository.git("rev-parse HEAD");
    repository.write("app.py", APP.replace("md5", "sha1"));
    let before = repository.snapshot();
    let report = as_json(&repository.path(""), &[], 0);
    assert_eq!(repository.snapshot(), before);

    let findings = list(&report["findings"]);
    assert_eq!(field(findings, "rule"), ["open-redirect", "sql-injection", "weak-hash"]);
    assert_eq!(field(findings, "reach"), ["anonymous", "login", "no_known_request"]);
    assert_eq!(findings[1]["tables"], json!({"by": "line", "reads": ["orders"], "writes": []}));
    assert_eq!(
        [&findings[1]["last_change"]["author"], &findings[1]["last_change"]["commit"]],
        [&json!("tester"), &json!(first)]
    );
    assert_eq!(
        [&findings[2]["last_change"]["commit"], &findings[2]["text"]],
        [&Value::Null, &json!("return hashlib.sha1(body)")]
    );

    let endpoints = list(&report["endpoints"]);
    assert_eq!(field(endpoints, "path"), ["/go", "/orders"]);
    assert_eq!(endpoints[1]["tables"]["reads"], json!(["customers", "orders"]));
    assert_eq!(endpoints[1]["findings"], json!([findings[1]["fingerprint"]]));
    assert_eq!(places(&report["schema_lint"]), ["no_primary_key schema.sql:2"]);
    assert_eq!([&report["drift"], &report["complete"]], [&Value::Null, &json!(true)]);
}

#[test]
fn the_gate_fails_only_on_what_is_new_and_severe_enough() {
    let Some(repository) = Repository::with(&[("app.py", APP)]) else { return };
    let root = repository.path("");
    let gate = |since: &str, level: &str| run(&["report", &root, "--since", since, "--fail-on", level]);
    assert_has(&run(&["report", &root, "--fail-on", "HIGH"]).ending(1).out, &["Failed: 1 finding of high severity."]);
    assert_has(
        &gate("HEAD", "low").ending(0).out,
        &["No new findings since", "Passed: no new finding of low severity or higher."],
    );

    repository.git("switch -c feature");
    repository
        .write("app.py", format!("\n{APP}\nKEY = hashlib.sha1(b'k')\nOLD = hashlib.md5(b'o')  # throughline-ignore\n"));
    repository.commit("Add a key");
    assert_has(
        &gate("main...HEAD", "high").ending(0).out,
        &["1 new finding since", "Newly silenced", "weak-hash at app.py:24"],
    );
    assert_lacks(&gate("main...HEAD", "medium").ending(1).out, &["SQL injection"]);
    assert_has(&gate("mian", "high").ending(2).log, &["mian"]);
    gate("", "high").ending(2);
}

#[test]
fn a_gate_on_low_severity_lists_it() {
    let project = Project::with(&[("a.py", "# TODO: round\nA = 1\n")]);
    assert_eq!(as_json(&project.path(""), &[], 0)["unlisted"]["below_severity"], json!({"todo": 1}));
    assert_eq!(field(list(&as_json(&project.path(""), &["--fail-on", "low"], 1)["findings"]), "rule"), ["todo"]);
}

#[test]
fn code_that_was_not_analysed_makes_a_gate_incomplete() {
    for (path, text, code) in [
        ("b.py", "def broken(:\n", "syntax_errors"),
        ("b.php", "<?php echo 1;\n", "no_data_flow"),
        ("b.txt", "no code\n", "no_source"),
    ] {
        let project = Project::with(&[(path, text)]);
        let root = project.path("");
        assert_eq!(as_json(&root, &[], 0)["complete"], false);
        assert_has(
            &run(&["report", &root, "--fail-on", "high"]).ending(3).out,
            &[&format!("(incomplete: {code})"), "Incomplete:"],
        );
        run(&["report", &root, "--fail-on", "high", "--allow-gap", code]).ending(0);
        project.write("app.py", APP);
        run(&["report", &root, "--fail-on", "high"]).ending(1);
    }
}

#[test]
fn a_language_that_is_not_parsed_is_named_beside_one_that_is() {
    let project = Project::with(&[("web/a.js", "let a\n"), ("api/B.scala", "object B\n"), ("node_modules/c/c.cc", "")]);
    let out = run(&["report", &project.path(""), "--fail-on", "high"]).ending(3).out;
    assert_has(&out, &["(incomplete: unread_language): in a language that is not parsed: api/B.scala\n"]);
    run(&["report", &project.path(""), "--fail-on", "high", "--allow-gap", "unread_language"]).ending(0);
}

#[test]
fn a_part_that_fails_leaves_the_rest_and_a_missing_part_is_no_failure() {
    let project = Project::with(&[("app.py", APP)]);
    let gaps = |report: &Value| {
        Vec::from_iter(
            list(&report["not_covered"])
                .iter()
                .map(|it| format!("{} {} {}", it["part"], it["code"], it["incomplete"]).replace('"', "")),
        )
    };
    assert_eq!(
        gaps(&as_json(&project.path(""), &[], 0)),
        ["history no_history false", "docs no_docs false", "schema no_schema false"]
    );
    let report = as_json(&project.path(""), &["--database", &project.path("missing.db")], 3);
    assert_eq!((&*gaps(&report)[0], list(&report["findings"]).len()), ("schema failed true", 3));
}

#[test]
fn an_error_names_its_cause() {
    let project = Project::with(&[
        ("a.py", ""),
        ("bad.json", "{\"rot\": 1}"),
        ("rules.yaml", "id: ["),
        ("none.json", "{\"mcpServers\": {}}"),
    ]);
    let cases: [(&[&str], &str); 7] = [
        (&["nowhere"], "cannot find nowhere"),
        (&["a.py"], "does not exist"),
        (&["--config", "bad.json"], "Did you mean `root`?"),
        (&["--rules", "rules.yaml"], "rules.yaml"),
        (&["--dialect", "oracle"], "db-server did not start"),
        (&["--mcp-config", "none.json"], "no entry runs code-server"),
        (&["--output", "report.pdf"], "End its name in .html"),
    ];
    for (arguments, cause) in cases {
        let run = Run::of(throughline(&["report"]).args(arguments).current_dir(project.path("")), "").ending(2);
        assert_has(&run.log, &[cause]);
        assert_eq!(run.out, "");
    }
}

#[test]
fn a_named_config_has_its_variables_filled_and_one_that_is_not_named_is_not_read() {
    let entry = json!({"command": "code-server", "args": ["--root", "${workspaceFolder}/${env:PART}${NONE:-}", "--max-reply-bytes=1024"]});
    let project = Project::with(&[
        ("api/app.py", APP),
        (".vscode/mcp.json", &json!({"servers": {"code": entry}}).to_string()),
        (".mcp.json", "broken"),
    ]);
    let mut command = throughline(&["report", "--format", "json", "--mcp-config", &project.path(".vscode/mcp.json")]);
    assert_has(&Run::of(&mut command, "").ending(2).log, &["the variable PART is not set"]);
    let report = Run::of(command.env("PART", "api"), "").ending(3).json();
    assert_eq!(
        (&report["project"], list(&report["findings"]).len(), &report["endpoints"]),
        (&json!("api"), 3, &Value::Null)
    );
    Run::of(throughline(&["report"]).current_dir(project.path("")), "").ending(0);
}
