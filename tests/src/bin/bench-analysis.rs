//! Measures the static analysis, beside building the program model that it runs over.

use serde_json::json;
use throughline_tests::first_call::beside_the_model;

fn main() {
    beside_the_model("code-server", "run_static_analysis", &json!({}), "findings");
}
