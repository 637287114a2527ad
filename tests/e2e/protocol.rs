//! What any MCP client relies on, from all three servers.

use std::io::Read;
use std::net::TcpListener;

use serde_json::{Value, json};
use throughline_tests::{SERVERS, server_command};

use crate::support::*;

#[test]
fn each_server_introduces_itself_in_the_revision_asked_for() {
    for server in SERVERS {
        for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
            let mut client = Client::without_handshake(&mut server_command(server));
            client.handshake(revision);
            assert_eq!(client.info["protocolVersion"], revision);
            assert_eq!(client.info["serverInfo"]["name"], server);
            let tools = field(&client.tools(), "name");
            assert_has(
                client.info["instructions"].as_str().unwrap(),
                &tools.iter().map(String::as_str).collect::<Vec<_>>(),
            );
        }
    }
}

#[test]
fn the_revision_with_no_handshake_is_served() {
    let project = Project::with(&[("a.txt", "hello\n")]);
    let mut client = Client::without_handshake(server_command("code-server").current_dir(project.path("")));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "tests", "version": "1"},
    });
    let call = json!({"name": "get_file_content", "arguments": {"file_path": "a.txt"}, "_meta": meta});
    assert_has(client.request("tools/call", call)["content"][0]["text"].as_str().unwrap(), &["1\thello"]);
}

/// Strict clients drop a server for any of these.
fn assert_portable(schema: &Value) {
    if let Some(forms) = schema["anyOf"].as_array() {
        return forms.iter().for_each(assert_portable);
    }
    assert!(schema["type"].is_string(), "one type is needed in {schema}");
    for keyword in ["$ref", "$defs", "oneOf", "allOf", "format"] {
        assert!(schema.get(keyword).is_none(), "{keyword} in {schema}");
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        assert!(property["description"].is_string(), "{name} has no description");
        assert_portable(property);
    }
    schema.get("items").into_iter().for_each(assert_portable);
}

#[test]
fn every_tool_is_read_only_with_a_small_portable_schema() {
    for server in SERVERS {
        let tools = start(server, &["--config", &shop_config()]).tools();
        assert!(json!(tools).to_string().len() < 24 * 1024);
        for tool in tools {
            assert_portable(&tool["inputSchema"]);
            assert_eq!(tool["inputSchema"]["properties"]["format"]["enum"].as_array().unwrap()[..2], ["text", "json"]);
            assert_eq!(tool["annotations"]["readOnlyHint"], true);
            assert!(tool.get("outputSchema").is_none());
        }
    }
}

#[test]
fn a_wrong_argument_teaches() {
    let project = Project::with(&[("a.txt", "one\ntwo\n")]);
    let mut code = project.serve("code-server");
    for (arguments, expected) in [
        (json!({}), "`file_path` is required"),
        (json!({"file_path": "a.txt", "start_line": "soon"}), "`start_line` must be an integer of at least 1"),
        (json!({"file_path": "a.txt", "start_line": 0}), "`start_line` must be an integer of at least 1"),
        (json!({"file_path": ["a.txt"]}), "`file_path` must be a string"),
        (json!({"file_path": "a.txt", "format": "xml"}), "one of text, json"),
        (json!({"file_path": "a.txt", "startLine": 1}), "Did you mean `start_line`?"),
        (json!({"path": "a.txt"}), "Did you mean `file_path`?"),
    ] {
        assert_has(&code.error("get_file_content", arguments), &[expected]);
    }
    assert_has(&code.error("search", json!({})), &["Did you mean", "search_code"]);
}

#[test]
fn an_argument_with_one_clear_meaning_is_taken() {
    let project = Project::with(&[("a.txt", "one\n2024\n")]);
    let mut code = project.serve("code-server");
    let arguments = json!({"file_path": "a.txt", "start_line": "2", "end_line": 2.0, "revision": null});
    assert_eq!(code.json("get_file_content", arguments)["content"], "2024\n");
    assert_eq!(code.json("search_code", json!({"pattern": 2024, "regex": "true", "glob": ""}))["total"], 1);
}

#[test]
fn a_server_starts_without_its_source_and_finds_it_later() {
    let project = Project::with(&[]);
    let (mut code, mut doc) = (project.serve_folder("code-server", "app"), project.serve_folder("doc-server", "app"));
    let mut db = start("db-server", &["--database", &project.path("app/app.db")]);
    assert_has(&code.error("list_directory", json!({})), &["cannot be opened", "--root"]);
    assert_has(&doc.error("get_api_endpoints", json!({})), &["cannot be opened", "--root"]);
    assert_has(&db.error("get_db_schema", json!({})), &["app.db cannot be opened"]);
    assert_has(&project.serve("db-server").error("get_db_schema", json!({})), &["--database", "DATABASE_URL"]);

    project.write("app/api.yaml", "openapi: 3.0.0\npaths:\n  /ping:\n    get: {}\n");
    Session::sqlite(&project.path("app/app.db")).run("create table pings (id integer)");
    assert_has(&code.text("list_directory", json!({})), &["api.yaml"]);
    assert_has(&doc.text("get_api_endpoints", json!({})), &["GET /ping"]);
    assert_has(&db.text("get_db_schema", json!({})), &["pings"]);
}

/// A db-server whose database accepts connections and never answers.
fn stuck_server(flags: &[&str]) -> (Client, TcpListener) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("mysql://tester@{}/shop", listener.local_addr().unwrap());
    (start("db-server", &[&["--database", &url, "--log-calls"], flags].concat()), listener)
}

#[test]
fn a_cancelled_call_stops_its_work_and_blocks_no_other() {
    let (mut db, listener) = stuck_server(&[]);
    let id = db.send("tools/call", json!({"name": "get_db_schema", "arguments": {}}));
    let (mut connection, _) = listener.accept().unwrap();
    assert_has(&db.error("describe_table", json!({})), &["`table` is required"]);
    db.notify("notifications/cancelled", json!({"requestId": id}));
    assert_eq!(connection.read(&mut [0]).unwrap(), 0, "the connection is closed");
    assert!(!db.tools().is_empty());
    assert_has(&db.finish().1, &["tool=get_db_schema", "outcome=cancelled"]);
}

#[test]
fn a_call_past_its_deadline_is_stopped() {
    let (mut db, listener) = stuck_server(&["--timeout-seconds", "1"]);
    assert_has(&db.error("get_db_schema", json!({})), &["time limit of 1 s", "--timeout-seconds"]);
    assert_eq!(listener.accept().unwrap().0.read(&mut [0]).unwrap(), 0, "the connection is closed");
    assert!(!db.tools().is_empty());
    assert_has(&db.finish().1, &["outcome=timeout"]);
}

#[test]
fn a_line_that_is_no_message_costs_nothing() {
    let mut code = start("code-server", &[]);
    for line in ["", "not json", "{\"jsonrpc\": \"2.0\"", "[]", r#"{"jsonrpc": "2.0", "id": "x", "method": "no/such"}"#]
    {
        code.write_line(line);
        assert!(!code.tools().is_empty(), "after {line:?}");
    }
}

#[test]
fn the_end_of_input_is_a_quiet_exit() {
    for server in SERVERS {
        for client in [Client::without_handshake(&mut server_command(server)), start(server, &[])] {
            let (status, log) = client.finish();
            assert_eq!((status.code(), log.as_str()), (Some(0), ""));
        }
    }
}

#[test]
fn calls_are_logged_only_when_asked_for_and_without_their_arguments() {
    let project = Project::with(&[("a.txt", "hello\n")]);
    let log_of = |flags: &[&str]| {
        let mut code = start("code-server", &[&["--root", &project.path("")], flags].concat());
        let bytes = code.text("search_code", json!({"pattern": "hello"})).len();
        code.error("get_file_content", json!({"file_path": "hello"}));
        (bytes, code.finish().1)
    };
    assert_eq!(log_of(&[]).1, "");
    let (bytes, log) = log_of(&["--log-calls"]);
    assert_eq!(log.lines().count(), 2);
    assert_has(&log, &["tool=search_code time=", &format!("ms bytes={bytes} outcome=ok\n"), "outcome=error\n"]);
    assert_lacks(&log, &["hello"]);
}
