//! Generated projects. Each is written at a `scale` of 1, the usual size, or of 10.

use std::fmt::Write as _;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use throughline_tests::{git, large_program, large_schema, workspace};

use crate::logs::logback;

fn put(root: &Path, path: &str, text: &str) {
    let path = root.join(path);
    fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(path, text)).expect("it is written");
}

pub fn source_tree(root: &Path, scale: usize) {
    large_program::write(root, 100_000 * scale);
}

/// One file of 1,000 lines. Every fourth commit changes a line of it, and the rest change other files.
pub fn history(root: &Path, scale: usize) {
    let mut lines: Vec<_> = (0..1000).map(|line| format!("total += step({line});\n")).collect();
    let mut stream = String::new();
    for commit in 0..2000 * scale {
        let (path, text) = if commit.is_multiple_of(4) {
            lines[commit / 4 * 37 % 900] = format!("total += changed({commit});\n");
            ("src/main.c".to_owned(), lines.concat())
        } else {
            (format!("src/part{}/file{}.c", commit % 17, commit % 23), format!("int version = {commit};\n"))
        };
        let (time, bytes) = (1_600_000_000 + commit * 3600, text.len());
        let header =
            format!("commit refs/heads/main\ncommitter tester <tester@example.com> {time} +0000\ndata 6\nChange");
        writeln!(stream, "{header}\nM 644 inline {path}\ndata {bytes}\n{text}").expect("a string takes text");
    }
    for (arguments, input) in
        [("init -qb main", ""), ("fast-import --quiet", &stream), ("reset -q --hard", ""), ("repack -qadf", "")]
    {
        let mut git = git::command(root);
        let mut git = git.args(arguments.split(' ')).stdin(Stdio::piped()).spawn().expect("git runs");
        git.stdin.take().expect("it is piped").write_all(input.as_bytes()).expect("git reads");
        assert!(git.wait().expect("git ends").success(), "git {arguments}");
    }
}

/// `@` is the module's number and `~` the view's.
const FLASK_VIEW: &str = r#"

%views.route("/items~/<int:number>", methods=["GET", "POST"])
def item~(number):
    name = request.args.get("name", "").strip()
    if not name or number < 0:
        abort(400)
    rows = find~(name, number)
    names = [row[0].title() for row in rows]
    return jsonify({"names": names, "total": len(names)})


def find~(name, limit):
    cursor = sqlite3.connect("shop.db").cursor()
    if limit > 100:
        cursor.execute("SELECT name FROM items@ WHERE name = '" + name + "'")
    else:
        cursor.execute("SELECT name FROM items@ WHERE name = ? LIMIT ?", (name, limit))
    return cursor.fetchall()
"#;

/// Blueprints of 10 views, each view with one SQL injection.
pub fn flask_application(root: &Path, scale: usize) {
    let mut main = "from flask import Flask\n\napp = Flask(__name__)\n".to_owned();
    for module in 0..25 * scale {
        let head = "import sqlite3\n\nfrom flask import Blueprint, abort, jsonify, request\n\nviews = Blueprint(\"m@\", __name__)\n";
        let views: String = (0..10).map(|view| FLASK_VIEW.replace('~', &view.to_string())).collect();
        let text = (head.to_owned() + &views).replace('@', &module.to_string()).replace('%', "@");
        put(root, &format!("shop/m{module}.py"), &text);
        main += &format!(
            "from shop import m{module}\napp.register_blueprint(m{module}.views, url_prefix=\"/m{module}\")\n"
        );
    }
    put(root, "app.py", &main);
}

const SHOP_ONCE: [&str; 6] = [
    "pom.xml",
    "src/main/java/com/example/shop/ShopApplication.java",
    "src/main/java/com/example/shop/config/SecurityConfig.java",
    "src/main/resources/application.yml",
    "web/package.json",
    "web/src/main.js",
];

const SHOP_MODULE: [&str; 9] = [
    "src/main/java/com/example/shop/order/AdminOrderController.java",
    "src/main/java/com/example/shop/order/Order.java",
    "src/main/java/com/example/shop/order/OrderController.java",
    "src/main/java/com/example/shop/order/OrderMapper.java",
    "src/main/java/com/example/shop/order/OrderService.java",
    "src/main/resources/mapper/OrderMapper.xml",
    "web/src/api/order.js",
    "web/src/views/OrderList.vue",
    "docs/orders.md",
];

/// What gets a module's number, so that each has its own classes, URLs and tables.
const NUMBERED: [&str; 8] =
    ["Order", "shop.order", "shop/order", "api/order", "orders", "order_items", "products", "daily_sales"];

/// The sample shop with its order module many times over: Spring, MyBatis, Vue, one schema, one spec and the documents.
pub fn shop(root: &Path, scale: usize) {
    let read = |path: &str| fs::read_to_string(workspace().join("tests/shop").join(path)).expect("the shop has it");
    SHOP_ONCE.iter().for_each(|path| put(root, path, &read(path)));
    let each_module = |text: &str| -> Vec<String> {
        let numbered =
            |module| NUMBERED.iter().fold(text.to_owned(), |text, name| text.replace(name, &format!("{name}{module}")));
        (0..50 * scale).map(numbered).collect()
    };
    for path in SHOP_MODULE {
        each_module(path).iter().zip(each_module(&read(path))).for_each(|(path, text)| put(root, path, &text));
    }
    let schema = read("db/schema.sql");
    let (customers, tables) = schema.split_at(schema.find("CREATE TABLE products").expect("that table"));
    put(root, "db/schema.sql", &(customers.to_owned() + &each_module(tables).concat()));
    let spec = read("docs/openapi.yaml");
    let [first, after] = ["  /orders:", "  /coupons:"].map(|path| spec.find(path).expect("that path"));
    let paths = each_module(&spec[first..after]).concat();
    // The components are shared, so the references to them lose their numbers again.
    let shared = |line: &str| line.replace(|sign: char| sign.is_ascii_digit() && line.contains("$ref"), "") + "\n";
    let paths: String = paths.lines().map(shared).collect();
    put(root, "docs/openapi.yaml", &[&spec[..first], &paths, &spec[after..]].concat());
}

/// One migration a table.
pub fn migrations(root: &Path, scale: usize) {
    for (number, statements) in large_schema(500 * scale).iter().enumerate() {
        put(root, &format!("db/migration/V{}__table.sql", number + 1), statements);
    }
}

pub fn log(root: &Path, scale: usize) {
    put(root, "logs/shop.log", &(0..100_000 * scale as u64).map(logback).collect::<String>());
}
