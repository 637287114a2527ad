//! Specs, `@swagger` comments and Markdown through doc-server, and DDL files and settings through db-server.

#![no_main]

mod project;

use std::sync::LazyLock;

use project::Project;
use serde_json::json;

static PROJECT: LazyLock<Project> =
    LazyLock::new(|| Project::new().served_by::<doc_server::DocServer>(&[]).served_by::<db_server::DbServer>(&[]));

libfuzzer_sys::fuzz_target!(|input: &str| {
    for path in PROJECT.hold(input) {
        PROJECT.call("get_doc", json!({"file_path": path}));
    }
    let endpoints = PROJECT.call("get_api_endpoints", json!({"source": "docs", "limit": 3}));
    for endpoint in endpoints["items"].as_array().into_iter().flatten() {
        PROJECT.call("describe_endpoint", json!({"method": endpoint["method"], "route": endpoint["path"]}));
    }
    PROJECT.call("search_docs", json!({"query": "orders 订单"}));
    PROJECT.call("get_db_schema", json!({}));
    PROJECT.call("lint_db_schema", json!({}));
});
