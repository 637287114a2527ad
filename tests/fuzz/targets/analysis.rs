//! A small project through all that reads one: manifests, mappers, templates, routes, traces and data flow.

#![no_main]

mod project;

use std::sync::LazyLock;

use project::Project;
use serde_json::json;

static PROJECT: LazyLock<Project> = LazyLock::new(|| Project::new().served_by::<code_server::CodeServer>(&[]));

libfuzzer_sys::fuzz_target!(|input: &str| {
    for path in PROJECT.hold(input).into_iter().filter(|path| path.ends_with(".vue")) {
        PROJECT.call("get_vue_component", json!({"file_path": path}));
    }
    PROJECT.call("run_static_analysis", json!({"min_confidence": "low"}));
    PROJECT.call("trace_endpoint", json!({"route": "/"}));
    PROJECT.call("find_table_usage", json!({"table": "users"}));
});
