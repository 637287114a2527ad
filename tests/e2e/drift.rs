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

fn serving(paths: &[&str]) -> String {
    let routes: Vec<_> = paths.iter().map(|path| format!("app.get('{path}', (req, res) => res.end());")).collect();
    format!("const app = require('express')();\n{}\napp.listen(80);\n", routes.join("\n"))
}

fn drift(files: &[(&str, &str)]) -> Vec<String> {
    rows(&Project::with(files).serve("doc-server").json("check_api_docs", json!({})))
}

#[test]
fn a_spec_in_an_applications_folder_describes_that_application_alone() {
    let rows = drift(&[
        ("users/app.js", &serving(&["/users"])),
        ("users/package.json", "{}"),
        ("users/openapi.yaml", "openapi: 3.0.0\npaths:\n  /users: {get: {}}\n  /orders: {get: {}}\n"),
        ("orders/app.js", &serving(&["/orders", "/users"])),
        ("orders/package.json", "{}"),
        ("orders/openapi.yaml", "openapi: 3.0.0\npaths:\n  /orders: {get: {}}\n"),
    ]);
    assert_eq!(rows, ["unimplemented GET /orders", "undocumented GET /users"]);
}

#[test]
fn a_base_path_that_fits_holds_for_every_operation() {
    let spec =
        "openapi: 3.0.0\nservers: [{url: /api}]\npaths:\n  /a: {get: {}}\n  /b: {get: {}}\n  /health: {get: {}}\n";
    let rows = drift(&[("app.js", &serving(&["/api/a", "/api/b", "/health"])), ("openapi.yaml", spec)]);
    assert_eq!(rows, ["near_miss GET /api/health"]);
}

#[test]
fn a_heading_gives_its_table_a_prefix_and_neither_generated_pages_nor_fallbacks_are_drift() {
    let table = |path: &str| format!("| Method | Path |\n|-|-|\n| GET | `{path}` |\n");
    let readme = format!(
        "## Users (`/api/users`)\n\n{}\n## Posts (`/api/posts`)\n\n{}\n## Other\n\n{}",
        table("/:id"),
        table("/"),
        table("/openapi.json")
    );
    let app = serving(&["/api/users/:id", "/api/posts", "/api/tags", "/static/*"]);
    assert_eq!(drift(&[("app.js", &app), ("README.md", &readme)]), ["undocumented GET /api/tags"]);
}
