//! doc-server on routes in source code. Each framework's own cases are in the `routes` crate.

use serde_json::json;

use crate::specs::endpoints;
use crate::support::*;

const APP: &str = "const app = require('express')();
// 登录检查
const signedIn = (role) => (req, res, next) => (req.user ? next() : res.sendStatus(401));
function search(req, res) { const { page } = req.query; res.json(req.query.关键词); }
app.get('/api/订单/:id', signedIn('clerk'), search);
app.post('/api/login', (req, res) => res.end());
app.get('/api/sso', require('acme-auth').guard(), search);
";

#[test]
fn a_route_has_its_handler_and_its_guards_with_their_places() {
    let project = Project::with(&[("app.js", APP)]);
    let mut doc = project.serve("doc-server");
    let rows = doc.items("get_api_endpoints", json!({"auth": "required"}));
    let expected = json!([{
        "method": "GET", "path": "/api/订单/{id}", "framework": "Express", "file": "app.js", "line": 5, "auth": "required",
        "handler": {"name": "search", "file": "app.js", "line": 4},
        "guards": [{"name": "signedIn", "file": "app.js", "line": 5, "roles": ["clerk"], "alternative": 1, "effect": "refuses"}],
        "sources": [{"kind": "code", "file": "app.js", "line": 5}],
    }]);
    assert_eq!(json!(rows), expected);
    let open = doc.text("get_api_endpoints", json!({"auth": "none"}));
    assert_has(&open, &["POST /api/login [open] :6", "1 endpoint may be open too"]);
    assert_has(
        &doc.text("get_api_endpoints", json!({"auth": "unknown"})),
        &["hands the decision to code that could not be followed"],
    );
    let described = doc.text("describe_endpoint", json!({"method": "get", "route": "/api/订单/7"}));
    assert_has(
        &described,
        &["signedIn app.js:5 refuses an anonymous request; needs clerk", "path id*", "query page", "query 关键词"],
    );
}

#[test]
fn a_file_gives_the_same_routes_however_it_is_saved_and_an_edit_is_seen() {
    let project = Project::with(&[("app.js", APP)]);
    let mut doc = project.serve("doc-server");
    let clean = doc.items("get_api_endpoints", json!({}));
    assert_eq!(clean.len(), 3);
    for (encoding, bytes) in saved_forms(APP) {
        project.write("app.js", bytes);
        assert_eq!(doc.items("get_api_endpoints", json!({})), clean, "{encoding}");
    }
    project.write("app.js", APP.replace("signedIn('clerk'), ", ""));
    assert_eq!(endpoints(&mut doc, json!({"route": "/api/订单"})), ["GET /api/订单/{id} none"]);
}

#[test]
fn one_endpoint_in_several_places_is_one_row() {
    let spec = "openapi: 3.0.0\nservers: [{url: /api}]\npaths:\n  /订单/{orderId}: {get: {summary: One order, parameters: [{name: page, in: query}]}}\n  /gone: {get: {}}\n";
    let project = Project::with(&[("app.js", APP), ("openapi.yaml", spec), ("README.md", "### POST /api/login/\n")]);
    let mut doc = project.serve("doc-server");
    let rows = doc.items("get_api_endpoints", json!({}));
    assert_eq!(field(&rows, "path"), ["/api/订单/{id}", "/api/login", "/api/sso", "/gone"]);
    assert_eq!(field(rows[0]["sources"].as_array().unwrap(), "kind"), ["code", "spec"]);
    assert_eq!(field(rows[1]["sources"].as_array().unwrap(), "kind"), ["code", "markdown"]);
    assert_eq!(
        endpoints(&mut doc, json!({"source": "docs"})),
        ["GET /订单/{orderId} unknown", "GET /gone unknown", "POST /api/login/ unknown"]
    );
    // The spec's own path still names it.
    let described = doc.text("describe_endpoint", json!({"method": "GET", "route": "/订单/{orderId}"}));
    assert_has(&described, &["One order", "query 关键词: string -- in the code, and not in the spec"]);
    assert_eq!(described.matches("query page").count(), 1);
}

#[test]
fn several_applications_are_named_and_can_be_chosen() {
    let app = "from flask import Flask\napp = Flask(__name__)\n@app.get('/ping')\ndef ping(): ...\n";
    let project = Project::with(&[("admin/app.py", app), ("shop/app.py", app)]);
    let mut doc = project.serve("doc-server");
    assert_eq!(field(&doc.items("get_api_endpoints", json!({})), "app"), ["admin", "shop"]);
    assert_eq!(field(&doc.items("get_api_endpoints", json!({"app": "sh"})), "file"), ["shop/app.py"]);
    assert_eq!(note_codes(&doc.json("describe_endpoint", json!({"method": "GET", "route": "/ping"}))), ["ambiguous"]);
    assert_eq!(
        doc.json("describe_endpoint", json!({"method": "GET", "route": "/ping", "app": "shop"}))["file"],
        "shop/app.py"
    );
}

#[test]
fn a_handler_of_a_generated_interface_takes_its_route_from_the_spec() {
    let spec = "openapi: 3.0.0\npaths:\n  /pets/{id}: {delete: {operationId: remove-pet}}\n  /oops: {get: {operationId: fail}}\n";
    let controller = "@RestController @RequestMapping(\"/api\") class Pets implements PetsApi {\n @Override public void removePet(Long id) {}\n}";
    let project = Project::with(&[("src/main/resources/api.yml", spec), ("src/main/java/Pets.java", controller)]);
    let rows = project.serve("doc-server").items("get_api_endpoints", json!({"source": "code"}));
    assert_eq!(
        (field(&rows, "path"), &rows[0]["handler"]["name"]),
        (vec!["/api/pets/{id}".into()], &json!("Pets.removePet"))
    );
}

#[test]
fn declared_parameters_and_bodies_are_described() {
    let java = "class Order { @NotNull String item; Line[] lines; } class Line { int count; }
@RestController class C { @PutMapping(\"/j/{id}\") Order put(@PathVariable(\"id\") Long key, @RequestParam(defaultValue = \"1\") int page,
  @RequestHeader(\"X-Shop\") String shop, @RequestBody Order order, HttpServletRequest request) { return order; } }";
    let python = "from fastapi import FastAPI, Depends, Query\nclass Item(BaseModel):\n    name: str\napp = FastAPI()
@app.put('/p/{id}')\ndef put(id: int, item: Item, q: str | None = Query(None, alias='text'), db=Depends(open_db)): ...\n";
    let go = "package main\nimport \"github.com/gin-gonic/gin\"\ntype Form struct { Name string `json:\"name\" binding:\"required\"` }
func main() { gin.New().PUT(\"/g\", func(c *gin.Context) { var form Form; c.ShouldBindJSON(&form); c.Query(\"page\") }) }";
    let project = Project::with(&[("C.java", java), ("main.py", python), ("main.go", go)]);
    let mut doc = project.serve("doc-server");
    let mut describe = |route: &str| doc.text("describe_endpoint", json!({"method": "PUT", "route": route}));
    let java = describe("/j/1");
    assert_has(
        &java,
        &["path id*: Long", "query page: int", "header X-Shop*: String", "Body*: Order", "item*: String", "count: int"],
    );
    assert_lacks(&java, &["request"]);
    let python = describe("/p/1");
    assert_has(&python, &["path id*: int", "query text: str | None", "Body*: Item", "name*: str"]);
    assert_lacks(&python, &["db"]);
    assert_has(&describe("/g"), &["query page", "Body: Form", "name*: string"]);
}
