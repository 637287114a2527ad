//! doc-server on specs that are in order.

use serde_json::{Value, json};

use crate::support::*;

/// A row for each endpoint, such as "GET /orders required".
pub fn endpoints(doc: &mut Client, arguments: Value) -> Vec<String> {
    let row =
        |endpoint: &Value| format!("{} {} {}", endpoint["method"], endpoint["path"], endpoint["auth"]).replace('"', "");
    doc.items("get_api_endpoints", arguments).iter().map(row).collect()
}

const ORDERS: &str = "openapi: 3.1.0
info: {title: 订单服务, version: '1'}
servers:
  - url: https://{host}/api/{version}/
    variables: {host: {default: shop.example.com}, version: {default: v2}}
security:
  - oauth: [read]
paths:
  /orders:
    get:
      summary: 查询订单
    post:
      security: [{oauth: [write], key: []}, {basic: []}]
  /orders/{id}:
    get:
      security: [{}, {key: []}]
  /orders/export:
    get:
      security: []
      servers: [{url: /files}]
components:
  securitySchemes:
    oauth: {type: oauth2}
    key: {type: apiKey, in: header, name: X-Key}
    basic: {type: http, scheme: basic}
";

#[test]
fn a_listing_gives_base_paths_and_logins_however_the_spec_was_saved() {
    let expected = "4 endpoints: 2 with a login, 2 open.

docs/any-name.yml, under /api/v2
GET /orders [login: oauth(read)] 查询订单
POST /orders [login: oauth(write) and key or basic]
GET /orders/{id} [open, optional login: key]

docs/any-name.yml, under /files
GET /orders/export [open]";
    let project = Project::with(&[("package.json", r#"{"dependencies": {"openapi": "3.0.1", "swagger": "2.0.0"}}"#)]);
    let mut doc = project.serve("doc-server");
    for (encoding, bytes) in saved_forms(ORDERS) {
        project.write("docs/any-name.yml", bytes);
        assert_eq!(doc.text("get_api_endpoints", json!({"source": "docs"})), expected, "{encoding}");
        assert_eq!(field(&doc.items("get_api_endpoints", json!({})), "line"), ["10", "12", "15", "18"]);
    }
}

#[test]
fn endpoints_can_be_filtered() {
    let project = Project::with(&[("api.yaml", ORDERS)]);
    let mut doc = project.serve("doc-server");
    assert_eq!(endpoints(&mut doc, json!({"method": "post"})), ["POST /orders required"]);
    assert_eq!(endpoints(&mut doc, json!({"auth": "none"})), ["GET /orders/{id} none", "GET /orders/export none"]);
    assert_eq!(endpoints(&mut doc, json!({"route": "/*/export"})), ["GET /orders/export none"]);
    assert_eq!(endpoints(&mut doc, json!({"route": "/api/v2/orders"})).len(), 3);
}

#[test]
fn a_route_is_found_as_a_router_would() {
    let project = Project::with(&[("api.yaml", ORDERS)]);
    let mut doc = project.serve("doc-server");
    for (route, path) in [
        ("/orders/export", "/orders/export"),
        ("/orders/:orderId", "/orders/{id}"),
        ("https://shop.example.com/api/v2/orders/42?full=1", "/orders/{id}"),
        ("orders/", "/orders"),
    ] {
        assert_eq!(doc.json("describe_endpoint", json!({"method": "get", "route": route}))["path"], path);
    }
    assert_has(
        &doc.error("describe_endpoint", json!({"method": "PUT", "route": "/orders"})),
        &["GET /orders, POST /orders"],
    );
    assert_has(
        &doc.error("describe_endpoint", json!({"method": "GET", "route": "/order"})),
        &["Did you mean", "/orders"],
    );
}

#[test]
fn swagger_2_has_its_body_among_its_parameters() {
    let spec = json!({
        "swagger": "2.0",
        "basePath": "/v1",
        "securityDefinitions": {"token": {"type": "apiKey", "in": "header", "name": "Authorization"}},
        "paths": {"/pets/{id}": {
            "parameters": [{"name": "id", "in": "path", "required": true, "type": "string"}],
            "put": {
                "security": [{"token": []}],
                "parameters": [
                    {"name": "id", "in": "path", "required": true, "type": "integer"},
                    {"name": "pet", "in": "body", "required": true, "schema": {"$ref": "#/definitions/Result«Pet»"}},
                ],
                "responses": {"200": {"description": "OK", "schema": {"type": "array", "items": {"type": "string"}}}},
            },
        }},
        "definitions": {"Result«Pet»": {"required": ["name"], "properties": {"name": {"type": "string"}}}},
    });
    let project = Project::with(&[("swagger.json", &spec.to_string())]);
    let expected = "PUT /pets/{id} (under /v1) [login: token [apiKey in header Authorization]]
swagger.json:1
Parameters (* is required):
 path id*: integer
Body*: Result«Pet»
Responses:
 200 string[] -- OK

Result«Pet»
 name*: string";
    assert_eq!(
        project.serve("doc-server").text("describe_endpoint", json!({"method": "PUT", "route": "/pets/1"})),
        expected
    );
}

#[test]
fn openapi_3_2_has_more_methods() {
    let spec = "openapi: 3.2.0\npaths:\n  /files:\n    query: {}\n    additionalOperations:\n      COPY: {}\nwebhooks:\n  saved: {post: {}}\n";
    let project = Project::with(&[("api.yaml", spec)]);
    let mut doc = project.serve("doc-server");
    assert_eq!(endpoints(&mut doc, json!({})), ["QUERY /files unknown", "COPY /files unknown"]);
    assert_has(
        &doc.text("get_api_endpoints", json!({"auth": "none"})),
        &["2 endpoints may be open too", "1 webhook left out"],
    );
}

#[test]
fn references_cross_files_and_may_be_circular() {
    let project = Project::with(&[
        ("api/main.yaml", "openapi: 3.0.3\npaths:\n  /trees:\n    $ref: paths/trees.yaml#/~1trees\n"),
        (
            "api/paths/trees.yaml",
            "/trees:\n  post:\n    requestBody:\n      content:\n        application/json:\n          schema: {$ref: '../my%20types.json#/Tree'}\n",
        ),
        (
            "api/my types.json",
            r##"{"Tree": {"allOf": [{"$ref": "#/Named"}, {"properties": {"children": {"type": "array", "items": {"$ref": "#/Tree"}}}}]},
                 "Named": {"required": ["name"], "properties": {"name": {"type": "string"}}}}"##,
        ),
    ]);
    let mut doc = project.serve("doc-server");
    let route = json!({"method": "POST", "route": "/trees"});
    assert_has(
        &doc.text("describe_endpoint", route.clone()),
        &["api/paths/trees.yaml:2", "Body: Tree", "name*: string", "children: Tree[]"],
    );
    project.write("api/my types.json", r#"{"Tree": {"properties": {"height": {"type": "number"}}}}"#);
    assert_has(&doc.text("describe_endpoint", route), &["height: number"]);
}

#[test]
fn several_apis_are_told_apart_and_copies_are_one() {
    let spec = |title: &str| {
        format!("openapi: 3.0.0\ninfo: {{title: {title}}}\npaths:\n  /health:\n    get: {{summary: Of {title}}}\n")
    };
    let project = Project::with(&[
        ("billing/api.yaml", &spec("Billing")),
        ("billing/public/copy.yaml", &spec("Billing")),
        ("stock/api.yaml", &spec("Stock")),
        ("node_modules/tool/sample.yaml", &spec("Sample")),
    ]);
    let mut doc = project.serve("doc-server");
    let listing = doc.json("get_api_endpoints", json!({"source": "docs"}));
    assert_eq!(field(listing["items"].as_array().unwrap(), "app"), ["Billing", "Stock"]);
    assert_eq!(listing["items"][0]["sources"].as_array().unwrap().len(), 2);
    assert_eq!(note_codes(&listing), ["vendored"]);
    assert_eq!(note_codes(&doc.json("describe_endpoint", json!({"method": "GET", "route": "/health"}))), ["ambiguous"]);
    assert_eq!(
        doc.json("describe_endpoint", json!({"method": "GET", "route": "/health", "app": "stock"}))["summary"],
        "Of Stock"
    );
}

#[test]
fn a_named_spec_may_lie_outside_the_root() {
    let project = Project::with(&[
        ("elsewhere/api.yaml", ORDERS),
        ("app/other.yaml", "swagger: '2.0'\npaths: {/other: {get: {}}}\n"),
    ]);
    let mut doc = start("doc-server", &["--root", &project.path("app"), "--spec", &project.path("elsewhere/api.yaml")]);
    assert_eq!(endpoints(&mut doc, json!({})).len(), 4);
}

#[test]
fn secrets_in_a_spec_are_masked() {
    let spec = "openapi: 3.0.0
servers: [{url: 'https://ann:violet@shop.example.com/api'}]
paths:
  /login:
    post:
      description: 'Try it with password: indigo42'
      parameters:
        - {name: api_key, in: query, example: violet, schema: {type: string, default: violet, enum: [violet]}}
      requestBody:
        content:
          application/json:
            schema: {properties: {password: {type: string, default: violet, example: violet}}}
";
    let project = Project::with(&[("api.yaml", spec)]);
    let mut doc = project.serve("doc-server");
    let replies = doc.everything("get_api_endpoints", json!({}))
        + &doc.everything("describe_endpoint", json!({"method": "POST", "route": "/login"}));
    assert_has(&replies, &["api_key", "password: string"]);
    assert_lacks(&replies, &["violet", "indigo"]);
}
