//! The readers of logs. The input is one log.

#![no_main]

mod project;

use std::sync::LazyLock;

use project::Project;
use serde_json::json;

static PROJECT: LazyLock<Project> =
    LazyLock::new(|| Project::new().served_by::<code_server::CodeServer>(&["--logs", "fuzzed.log"]));

libfuzzer_sys::fuzz_target!(|input: &str| {
    PROJECT.hold(&format!("--- fuzzed.log\n{input}"));
    PROJECT.call("search_logs", json!({}));
    PROJECT.call("get_file_content", json!({"file_path": "fuzzed.log"}));
});
