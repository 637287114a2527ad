//! doc-server on specs that are written in `@swagger` comments.

use serde_json::{Value, json};

use crate::specs::endpoints;
use crate::support::*;

const ROUTES: &str = "router.get('/', list);

/**
 * @swagger
 * tags:
 *   name: Orders
 */

/**
 * Lists and places orders.
 * @openapi
 * /orders:
 *   get:
 *     summary: 查询订单
 *     responses:
 *       200:
 *         $ref: '#/components/responses/Orders'
 *   post:
 *     security:
 *       - bearerAuth: []
 * @param {Request} request
 */
";

const MODEL: &str = "/**
 * @swagger
 * components:
 *   schemas:
 *     Order:
 *       properties:
 *         total: {type: number}
 */
";

const COMPONENTS: &str = "components:
  responses:
    Orders:
      content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Order'}}}}
";

fn comment(yaml: &str) -> String {
    format!("/**\n * @swagger\n * {}\n */\n", yaml.replace('\n', "\n * "))
}

fn in_docs() -> Value {
    json!({"source": "docs"})
}

#[test]
fn the_comments_and_yaml_files_of_a_package_are_one_spec() {
    let project = Project::with(&[("src/routes.js", ROUTES), ("src/order.ts", MODEL), ("docs/parts.yml", COMPONENTS)]);
    let mut doc = project.serve("doc-server");
    assert_eq!(endpoints(&mut doc, in_docs()), ["GET /orders none", "POST /orders required"]);
    let listing = doc.json("get_api_endpoints", in_docs());
    assert_eq!(note_codes(&listing), [""; 0]);
    let placing = &listing["items"][1];
    assert_eq!((&placing["file"], &placing["line"]), (&json!("src/routes.js"), &json!(18)));
    assert_eq!((&placing["guards"][0]["name"], &placing["guards"][0]["line"]), (&json!("bearerAuth"), &json!(19)));
    let described = doc.text("describe_endpoint", json!({"method": "GET", "route": "/orders"}));
    assert_has(&described, &["200 Order[]", "total: number"]);
}

#[test]
fn silence_means_open_only_where_some_operation_asks_for_a_login() {
    let project = Project::with(&[("a.js", &comment("/a/:id:\n  get: {}\n  put: {security: []}"))]);
    let mut doc = project.serve("doc-server");
    assert_eq!(endpoints(&mut doc, in_docs()), ["GET /a/{id} unknown", "PUT /a/{id} none"]);
    project.write("head.yaml", "openapi: 3.0.0\nservers: [{url: /v1}]\nsecurity: [{key: []}]\n");
    assert_eq!(endpoints(&mut doc, in_docs()), ["GET /a/{id} required", "PUT /a/{id} none"]);
    assert_eq!(field(&doc.items("get_api_endpoints", in_docs()), "base_path"), ["/v1", "/v1"]);
}

#[test]
fn packages_stay_apart_and_copies_and_tests_are_left_out() {
    let (bare, other) = (comment("paths:\n  /ping:\n    get: {}"), comment("/other:\n  get: {}"));
    let project = Project::with(&[
        ("shop/package.json", "{}"),
        ("shop/routes.js", ROUTES),
        ("shop/dist/routes.js", &other),
        ("shop/routes.test.js", &other),
        ("shop/test/app.js", &other),
        ("shop/node_modules/lib/index.js", &other),
        ("status/package.json", "{}"),
        ("status/app.mjs", &bare),
    ]);
    let rows = endpoints(&mut project.serve("doc-server"), in_docs());
    assert_eq!(rows, ["GET /orders none", "POST /orders required", "GET /ping unknown"]);
}

#[test]
fn a_broken_comment_costs_only_itself() {
    let script = comment("/a:\n  get: [") + &comment("/b:\n  get: {}");
    let text = Project::with(&[("app.js", &script)]).serve("doc-server").text("get_api_endpoints", in_docs());
    assert_has(&text, &["GET /b", "app.js: the comment at line 3 was not read", "not valid YAML"]);
}

#[test]
fn every_saved_form_and_each_edit_is_read() {
    let project = Project::with(&[]);
    let mut doc = project.serve("doc-server");
    for (round, (encoding, bytes)) in saved_forms(ROUTES).into_iter().enumerate() {
        project.write("routes.js", bytes);
        let items = doc.items("get_api_endpoints", in_docs());
        assert_eq!((&items[0]["summary"], &items[0]["line"]), (&json!("查询订单"), &json!(13)), "{encoding}");
        project.write("routes.js", comment(&format!("/{round}:\n  get: {{}}")));
        assert_eq!(endpoints(&mut doc, in_docs()), [format!("GET /{round} unknown")]);
    }
}
