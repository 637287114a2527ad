//! Requests that are too deep or too large.

use serde_json::json;

use crate::support::*;

#[test]
fn a_request_nested_without_end_costs_only_itself() {
    let mut client = start_capped("code-server", &["--root", &shop()]);
    client.write_line(&"[".repeat(1_000_000));
    assert_has(&client.text("list_directory", json!({})), &["src"]);
}
