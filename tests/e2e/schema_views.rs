//! The other ways to see a schema: as a diagram, as resources, and as the overview of a large one.

use serde_json::json;
use throughline_tests::large_schema;

use crate::support::*;

const SHOP: &str = r#"
    CREATE TABLE customers (id serial PRIMARY KEY, email varchar(80) UNIQUE, password text DEFAULT 'violetgarden');
    CREATE TABLE orders (id serial PRIMARY KEY, customer_id int NOT NULL REFERENCES customers, total numeric(9, 2));
    CREATE TABLE "发票 ""<b>" (order_id int UNIQUE REFERENCES orders, "pk" int, uk号 int, "2nd name" text[]);
    CREATE TABLE far (id int REFERENCES customers);"#;

#[test]
fn a_diagram_has_the_chosen_tables_in_full_and_their_neighbours_by_name() {
    let project = Project::with(&[("schema.sql", SHOP)]);
    let mut db = project.serve("db-server");
    let expected = r#"erDiagram
"orders" {
 integer id PK
 integer customer_id FK
 numeric total
}
"customers" ||--o{ "orders" : "customer_id"
"orders" |o--o| "发票 __b_" : "order_id""#;
    assert_eq!(db.text("get_db_schema", json!({"table": "orders", "format": "mermaid"})), expected);
    let all = db.text("get_db_schema", json!({"format": "mermaid"}));
    assert_has(
        &all,
        &[" varchar email UK\n text password \"SECRET\"", " integer _pk\n integer _uk号\n text[] _2nd_name"],
    );
    assert_lacks(&all, &["violet"]);
    assert_has(&db.text("get_db_schema", json!({"format": "mermaid", "limit": 1})), &["\n%% Shown: 1-1 of 4"]);
    assert_has(&db.error("describe_table", json!({"table": "orders", "format": "mermaid"})), &["one of text, json,"]);
}

#[test]
fn the_resources_give_the_tools_text() {
    let project = Project::with(&[("schema.sql", SHOP)]);
    let mut db = project.serve("db-server");
    assert!(db.info["capabilities"]["resources"].is_object());
    assert_eq!(field(db.request("resources/list", json!({}))["resources"].as_array().unwrap(), "uri"), ["db://schema"]);
    assert_eq!(
        db.request("resources/templates/list", json!({}))["resourceTemplates"][0]["uriTemplate"],
        "db://table/{name}"
    );
    for (uri, tool, arguments) in [
        ("db://schema", "get_db_schema", json!({})),
        ("db://table/%E5%8F%91*", "describe_table", json!({"table": "发*"})),
    ] {
        assert_eq!(db.request("resources/read", json!({"uri": uri}))["contents"][0]["text"], db.text(tool, arguments));
    }
    for (uri, reason) in [("db://table/order", "Did you mean `orders`?"), ("db://rows", "db://table/{name}")] {
        assert_has(db.answer("resources/read", json!({"uri": uri}))["error"]["message"].as_str().unwrap(), &[reason]);
    }
    let mut narrowed = start("db-server", &["--root", &project.path(""), "--tools", "describe_table"]);
    assert_eq!(narrowed.request("resources/list", json!({}))["resources"], json!([]));
}

#[test]
fn the_first_page_of_a_large_schema_says_what_there_is_and_how_to_narrow_it() {
    let project = Project::with(&[("schema.sql", &large_schema(2000).concat())]);
    let mut db = project.serve("db-server");
    let page = db.text("get_db_schema", json!({}));
    assert!(page.len() <= 16384);
    assert_has(
        &page,
        &[
            ": 2000 tables.",
            "crm_* (200), erp_* (200)",
            "wms_* (200)",
            "crm_entity_0 (199)",
            "With secret columns: crm_entity_0,",
            "\ncrm_entity_0\n id",
        ],
    );
    assert_has(&db.text("get_db_schema", json!({"table": "wms_*"})), &[": 200 tables."]);
}

#[test]
fn a_later_page_is_refused_once_the_live_schema_has_changed() {
    for live in Live::on_each_engine(&large_schema(3).concat()) {
        let mut db = live.serve();
        for (tool, change) in [
            ("get_db_schema", "ALTER TABLE hr_entity_0 ADD price float"),
            ("lint_db_schema", "ALTER TABLE hr_entity_0 ADD fee float"),
        ] {
            live.run("CREATE TABLE IF NOT EXISTS keyless (cost float)");
            let cursor = db.json(tool, json!({"limit": 1}))["next_cursor"].take();
            live.run(change);
            assert_has(&db.error(tool, json!({"limit": 1, "cursor": cursor, "format": "json"})), &["has changed"]);
        }
    }
}
