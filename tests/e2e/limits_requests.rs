//! Requests that are too deep, too large or malformed, on stdio and over HTTP.

use serde_json::json;

use crate::support::*;

/// With its id last, where the TypeScript SDK puts it.
fn call_with(code: &str) -> String {
    format!(
        r#"{{"method": "tools/call", "params": {{"name": "review_code", "arguments": {{"code": {code}}}}}, "jsonrpc": "2.0", "id": 7}}"#
    )
}

#[test]
fn a_request_past_a_bound_is_refused_by_its_id_and_costs_only_itself() {
    for start in TRANSPORTS {
        let mut code = start(capped("code-server").args(["--root", &shop()]));
        for (value, reason) in [
            ("[".repeat(1_000_000) + &"]".repeat(1_000_000), "nested more than 100 deep"),
            (format!("[{}0]", "0,".repeat(1_000_000)), "more than 100000 values"),
        ] {
            code.write_line(&call_with(&value));
            let refusal = code.receive();
            assert_eq!(refusal["id"], 7);
            assert_has(refusal["error"]["message"].as_str().unwrap(), &[reason]);
            assert_has(&code.text("list_directory", json!({})), &["pom.xml"]);
        }
    }
}

#[test]
fn a_huge_request_is_refused_with_the_limit() {
    for (start, id) in TRANSPORTS.into_iter().zip([json!(7), json!(null)]) {
        let mut code = start(capped("code-server").args(["--root", &shop()]));
        code.write_line(&call_with(&format!("\"{}\"", "x".repeat(16 << 20))));
        let refusal = code.receive();
        assert_eq!(refusal["id"], id, "over HTTP, the connection tells which request is meant");
        assert_has(refusal["error"]["message"].as_str().unwrap(), &["over 16 MB"]);
        assert_has(&code.text("list_directory", json!({})), &["pom.xml"]);
    }
}

#[test]
fn brackets_and_commas_in_a_string_do_not_count() {
    for start in TRANSPORTS {
        let mut code = start(capped("code-server").args(["--root", &shop()]));
        let pattern = "\\\"".to_owned() + &"[{,".repeat(200);
        assert_eq!(code.json("search_code", json!({"pattern": pattern}))["total"], 0);
    }
}

#[test]
fn a_request_that_cannot_be_parsed_is_answered_if_it_has_an_id() {
    let mut code = start_capped("code-server", &["--root", &shop()]);
    for (line, id, reason) in [
        (call_with(r#""half an emoji: \ud83d""#), json!(7), "not valid JSON"),
        (r#"{"jsonrpc": "1.0", "id": "a", "method": "ping"}"#.to_owned(), json!("a"), "JSON-RPC 2.0"),
        (r#"[{"jsonrpc": "2.0", "id": 1, "method": "ping"}]"#.to_owned(), json!(null), "not one JSON-RPC"),
    ] {
        code.write_line(&line);
        let refusal = code.receive();
        assert_eq!(refusal["id"], id);
        assert_has(refusal["error"]["message"].as_str().unwrap(), &[reason]);
    }
}

#[test]
fn a_line_that_never_closes_does_not_swallow_the_next() {
    let mut code = start_capped("code-server", &["--root", &shop()]);
    code.write_line(&format!(r#"{{"params": {}"#, "[".repeat(1_000_000)));
    code.write_line("\u{feff}{\"jsonrpc\": \"2.0\", \"id\": 7, \"method\": \"ping\"}\r");
    assert_eq!(code.receive(), json!({"jsonrpc": "2.0", "id": 7, "result": {}}));
}
