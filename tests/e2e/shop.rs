//! The sample shop, served as `.mcp.json` and `config/project.json` say.

use std::process::Command;

use serde_json::{Value, json};
use throughline_tests::{server_command, workspace};

use crate::support::*;

fn read(path: &str) -> String {
    std::fs::read_to_string(workspace().join(path)).unwrap()
}

/// The server of one entry in `.mcp.json`, built in this profile.
fn entry(name: &str) -> Client {
    let entry = &serde_json::from_str::<Value>(&read(".mcp.json")).unwrap()["mcpServers"][name];
    let server = entry["command"].as_str().unwrap().strip_prefix("./target/release/").unwrap();
    let arguments = entry["args"].as_array().unwrap().iter().map(|argument| argument.as_str().unwrap());
    Client::start(server_command(server).current_dir(workspace()).args(arguments))
}

#[test]
fn all_three_servers_answer() {
    let injections = entry("code").items("search_code", json!({"pattern": "${", "glob": "*.xml"}));
    assert_eq!(field(&injections, "line"), ["14", "16"]);
    let orders = entry("db").text("describe_table", json!({"table": "orders"}));
    assert_has(
        &orders,
        &["receiver_phone VARCHAR(20) not null SECRET", "pay_token VARCHAR(64) SECRET", "Rows: about 4"],
    );
    assert_has(
        &entry("doc").text("get_api_endpoints", json!({})),
        &["7 endpoints", "GET /admin/orders/export [open", "GET /coupons [open]"],
    );
}

#[test]
fn none_of_its_secrets_can_be_read() {
    let mut code = entry("code");
    let mut replies = entry("db").everything("get_db_schema", json!({}));
    for file in field(&code.items("list_directory", json!({"glob": "*"})), "path") {
        replies += &code.everything("get_file_content", json!({"file_path": file}));
    }
    assert_has(
        &replies,
        &["password: [redacted]", "smtp://orders:[redacted]@", "'管理员', '[redacted]', '[redacted]'"],
    );
    assert_lacks(&replies, &["sample-", "SAMPLETOTP"]);
}

#[test]
fn its_database_is_its_schema_and_seed() {
    let fresh = sqlite_database(&(read("tests/shop/db/schema.sql") + &read("tests/shop/db/seed.sql")));
    let committed = workspace().join("tests/shop/db/shop.db");
    if is_updating() {
        std::fs::copy(fresh.path("app.db"), &committed).unwrap();
    }
    // The header names the SQLite release that wrote the file.
    let pages = |path: &std::path::Path| std::fs::read(path).unwrap().split_off(100);
    assert!(pages(&committed) == pages(fresh.path("app.db").as_ref()), "shop.db is stale: run `just shop-db`");
}

#[test]
fn the_demo_shows_each_server() {
    let output = Command::new(env!("CARGO_BIN_EXE_demo")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_has(
        &String::from_utf8_lossy(&output.stdout),
        &["order by ${sort}", "password_hash", "GET /admin/orders/export [open", "GET /coupons"],
    );
}
