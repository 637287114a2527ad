//! Measures reading routes, beside building the program model that they are read from.

use serde_json::json;
use throughline_tests::first_call::beside_the_model;

fn main() {
    beside_the_model("doc-server", "get_api_endpoints", &json!({"source": "code"}), "routes");
}
