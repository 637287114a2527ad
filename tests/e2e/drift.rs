//! `check_api_docs`.

use serde_json::{Value, json};

use crate::support::*;

const APP: &str = "const app = require('express')(), h = (req, res) => res.end();
app.use('/v1/in', (req, res, next) => (req.user ? next() : res.sendStatus(401)));
app.get('/v1/in/orders/:id', h);
app.get('/v1/in/users', h);
app.get('/v1/prices', h);
app.post('/export', h);
app.put('/v1/profile', h);
app.get('/v1/baskets', h);
app.get('/v1/secret', h);
";

fn check(files: &[(&str, &str)]) -> Value {
    Project::with(&[&[("app.js", APP)], files].concat()).serve("doc-server").json("check_api_docs", json!({}))
}

fn rows(result: &Value) -> Vec<String> {
    let row = |it: &Value| format!("{} {} {}", it["kind"], it["method"], it["path"]).replace('"', "");
    result["items"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn each_kind_of_disagreement_is_reported_once() {
    let spec = "openapi: 3.0.0
servers: [{url: /v1}]
components: {securitySchemes: {key: {type: http, scheme: bearer}}}
security: [{key: []}]
paths:
  /in/orders/{orderId}: {get: {}, delete: {}}
  /in/users: {get: {security: []}}
  /prices: {get: {}}
  /in/export: {post: {}}
  /profile: {patch: {}}
  /basket: {get: {security: []}}
";
    let result = check(&[("openapi.yaml", spec), ("copy/openapi.yaml", spec)]);
    let expected = [
        "auth_mismatch GET /v1/in/users",
        "auth_mismatch GET /v1/prices",
        "near_miss POST /v1/in/export",
        "near_miss PATCH /v1/profile",
        "near_miss GET /v1/basket",
        "unimplemented DELETE /v1/in/orders/{orderId}",
        "undocumented GET /v1/secret",
    ];
    assert_eq!(rows(&result), expected);
    assert_has(result["items"][2]["message"].as_str().unwrap(), &["POST /export (app.js:6)", "promises a login"]);
}

#[test]
fn any_document_counts_and_a_prefix_that_all_of_one_lacks_is_assumed() {
    let table = "| Method | Path |\n|-|-|\n| GET | /in/orders/42 |\n| GET | /in/users |\n| GET | /prices |\n| PUT | /profile |\n| GET | /baskets |\n";
    let result = check(&[("README.md", table), ("more.md", "## POST /export\n")]);
    assert_eq!(
        (rows(&result), note_codes(&result)),
        (vec!["undocumented GET /v1/secret".into()], vec!["prefix_assumed".into()])
    );
}

#[test]
fn nothing_to_compare_is_one_note_and_no_flood() {
    let other = "openapi: 3.0.0\npaths:\n  /moons: {get: {}}\n  /stars: {get: {}}\n";
    for (files, code) in [(&[][..], "no_docs"), (&[("other.yaml", other)][..], "no_overlap")] {
        let result = check(files);
        assert_eq!((rows(&result).len(), note_codes(&result)), (0, vec![code.into()]));
    }
    let result = Project::with(&[("other.yaml", other)]).serve("doc-server").json("check_api_docs", json!({}));
    assert_eq!((rows(&result).len(), note_codes(&result)), (0, vec!["no_routes".into()]));
}
