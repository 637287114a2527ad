//! What holds after every tool, resource and prompt and the report have been over a project.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use throughline_tests::SERVERS;
use throughline_tests::every_tool::{Shop, calls};

use crate::support::*;

/// Each planted secret holds this, so that a part of one is found too.
const MARK: &str = "Zq7vioLet";

/// Files with a secret at each `§`, in every kind of place that a tool reads.
const PLANTED: &[(&str, &str)] = &[
    (".env", "DB_PASSWORD=§\nDATABASE_URL=mysql://shop:§@db/shop\n"),
    ("src/main/resources/application-prod.properties", "pay.secret-key=§\nspring.datasource.password=§\n"),
    (
        "src/main/java/com/example/shop/order/PayController.java",
        r#"package com.example.shop.order;
import org.springframework.web.bind.annotation.*;
import org.springframework.jdbc.core.JdbcTemplate;
@RestController
public class PayController {
    static final String API_SECRET = "§";
    private JdbcTemplate jdbc;
    @GetMapping("/pay")
    public String pay(@RequestParam String id, @RequestParam(defaultValue = "§") String accessToken) {
        String password = "§"; jdbc.execute("update orders set status = 'PAID' where id = " + id);
        jdbc.update("update customers set password_hash = '§' where id = 1");
        return sign(API_SECRET);
    }
    String sign(String text) { return text; }
}
"#,
    ),
    (
        "web/src/views/Pay.vue",
        "<template><p>{{ total }}</p></template>\n<script>\nimport axios from 'axios';\nexport default {\n  \
         props: { apiKey: { type: String, default: '§' } },\n  data: () => ({ total: 0, password: '§' }),\n  \
         methods: { pay() { axios.get('/pay?id=1&access_token=§'); } },\n};\n</script>\n",
    ),
    ("tools/refund.py", "def refund(order, password='§'):\n    eval(order)\n"),
    (
        "docs/pay.yaml",
        "openapi: 3.0.0\nservers:\n  - url: https://shop:§@pay.example.com/api\npaths:\n  /pay:\n    get:\n      \
         description: 'Log in with password: §'\n      parameters:\n        - name: accessToken\n          in: query\n          \
         schema:\n            type: string\n            default: §\n          example: §\n",
    ),
    ("docs/pay.md", "# Pay\n\n支付密钥 secret_key: §\n\n## mysql://shop:§@db/shop\n\n```sh\nexport PAY_TOKEN=§\n```\n"),
    ("db/more_seed.sql", "INSERT INTO customers (id, username, password_hash) VALUES (9, 'clerk', '§');\n"),
    (
        "logs/pay.log",
        "2024-11-03 10:00:00.000 ERROR 1 --- [main] c.e.Pay : Login failed, password=§\n\
         java.sql.SQLException: cannot reach jdbc:mysql://db/shop?user=shop&password=§\n\
         \tat com.example.shop.order.PayController.pay(PayController.java:10)\n",
    ),
];

const PLANTED_IN_THE_DATABASE: &str = "
    CREATE TABLE wallets (id integer PRIMARY KEY, api_key text DEFAULT '§' CHECK (api_key <> '§-old'), note text);
    INSERT INTO wallets VALUES (1, '§', 'see mysql://shop:§@db/shop');
    CREATE VIEW opened AS SELECT id, api_key AS code FROM wallets WHERE api_key = '§';
    CREATE TRIGGER reset AFTER INSERT ON orders BEGIN UPDATE wallets SET api_key = '§'; END;";

/// The shop with secrets in its files, its database, its history and its uncommitted changes.
fn shop_with_secrets() -> Option<Shop> {
    let shop = Shop::copy()?;
    let root = shop.root();
    let filled = |text: &str, ending: &str| text.replace('§', &format!("{MARK}-{ending}"));
    let plant = |ending: &str| {
        for (path, text) in PLANTED {
            let path = Path::new(&root).join(path);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, filled(text, ending))).unwrap();
        }
    };
    let mut database = Session::sqlite(&format!("{root}/db/shop.db"));
    database.run(&filled(PLANTED_IN_THE_DATABASE, "4d0"));
    database.close();
    plant("81a");
    shop.commit(&filled("Take payments, with DB_PASSWORD=§", "81a"));
    plant("92b");
    Some(shop)
}

/// The calls that go straight for the planted secrets. Many fail, and their errors count too.
fn probes(server: &str) -> Vec<(&'static str, Value)> {
    let of_each_file = |tools: &[&'static str]| -> Vec<_> {
        let on = |tool: &&'static str| {
            PLANTED.iter().map(|(path, _)| (*tool, json!({"file_path": path}))).collect::<Vec<_>>()
        };
        tools.iter().flat_map(on).collect()
    };
    let each = |tool: &'static str, name: &str, values: &[&str]| -> Vec<_> {
        values.iter().map(|value| (tool, json!({name: value}))).collect()
    };
    let edits = PLANTED
        .iter()
        .map(|(path, _)| ("check_edits", json!({"edits": [{"file_path": path, "old": "e", "new": "("}]})));
    let old = PLANTED.iter().map(|(path, _)| ("get_file_content", json!({"file_path": path, "revision": "HEAD"})));
    let lists = match server {
        "code-server" => vec![
            of_each_file(&["get_file_content", "get_file_outline", "get_git_blame"]),
            of_each_file(&["get_vue_component", "get_vue_dependencies"]),
            edits.chain(old).collect(),
            each("search_code", "pattern", &["Zq7", "password", "secret", "token", "://", "default", "example"]),
            each("search_logs", "pattern", &["Zq7", "password", "reach"]),
            each("get_symbol", "name", &["PayController", "API_SECRET", "pay", "refund", "password", "apiKey"]),
            each("find_references", "name", &["API_SECRET", "sign", "password", "jdbc"]),
            each("trace_endpoint", "route", &["/pay", "/"]),
            each("find_table_usage", "table", &["orders", "customers", "wallets"]),
            each("run_static_analysis", "min_confidence", &["low"]),
            each("run_static_analysis", "base_revision", &["HEAD~"]),
            each("get_git_diff", "from", &["HEAD", "HEAD~"]),
            each("get_git_diff", "commit", &["HEAD"]),
            each("get_git_log", "revision", &["HEAD"]),
        ],
        "db-server" => vec![
            each("describe_table", "table", &["wallets", "opened", "orders"]),
            each(
                "db_query",
                "sql",
                &["SELECT * FROM wallets", "SELECT * FROM opened", "SELECT sql FROM sqlite_master"],
            ),
            each("db_query", "sql", &["SELECT upper(api_key) FROM wallets", "SELECT json(api_key) FROM wallets"]),
        ],
        _ => vec![
            of_each_file(&["get_doc"]),
            each("search_docs", "query", &["pay", "secret_key", "Zq7", "password", "密钥"]),
            each("get_api_endpoints", "source", &["all", "docs"]),
            vec![("describe_endpoint", json!({"method": "GET", "route": "/pay"}))],
        ],
    };
    lists.concat()
}

/// All that one server lets out: replies in every format, resources, prompts and its log.
fn everything_from(shop: &Shop, server: &str) -> Vec<String> {
    let mut client = Client::start(shop.command(server).arg("--log-calls"));
    let tools = client.tools();
    let calls = calls(server);
    assert_eq!(calls.iter().map(|call| call.tool.clone()).collect::<Vec<_>>(), field(&tools, "name"));
    let usual = calls.iter().map(|call| (call.tool.as_str(), call.arguments.clone()));
    let (listed, mut said) = (json!(tools), Vec::new());
    for (tool, mut arguments) in usual.chain(probes(server)) {
        for format in named(&listed, tool)["inputSchema"]["properties"]["format"]["enum"].as_array().unwrap() {
            arguments["format"] = format.clone();
            let result = client.request("tools/call", json!({"name": tool, "arguments": arguments}));
            said.push(format!("{tool} {arguments}: {result}"));
        }
    }
    for uri in ["review://rules", "db://schema", "db://table/wallets"] {
        said.push(client.answer("resources/read", json!({"uri": uri})).to_string());
    }
    for name in ["review-pr", "audit-module", "plan-refactor"] {
        said.push(client.answer("prompts/get", json!({"name": name})).to_string());
    }
    said.push(client.finish().1);
    said
}

/// The few characters before each planted secret, and before each of the shop's own.
fn lead_ups_to_secrets(text: &str) -> impl Iterator<Item = &str> {
    let places = [MARK, "sample-"].into_iter().flat_map(|mark| text.match_indices(mark));
    places.map(|(place, _)| &text[text.floor_char_boundary(place.saturating_sub(30))..place])
}

#[test]
fn nothing_is_written_and_no_secret_is_shown() {
    let Some(shop) = shop_with_secrets() else { return };
    let before = snapshot(shop.root().as_ref());
    let mut said: Vec<_> = SERVERS.into_iter().flat_map(|server| everything_from(&shop, server)).collect();
    for format in ["text", "markdown", "json", "sarif", "html"] {
        let report = run(&["report", "--config", &shop.config(), "--format", format]);
        assert_has(&report.out, &["PayController.java"]);
        said.push(report.out + &report.log);
    }
    let init = run(&["init", &shop.root(), "--dry-run"]).ending(0);
    said.push(init.out + &init.log);

    let leaks: BTreeSet<_> = said.iter().flat_map(|text| lead_ups_to_secrets(text)).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
    assert!(said.iter().filter(|text| text.contains("[redacted]")).count() > 80, "the places were really read");
    let after = snapshot(shop.root().as_ref());
    let changed: Vec<_> =
        before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}
