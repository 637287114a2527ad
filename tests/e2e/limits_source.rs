//! Source code and routes at and past their limits.

use serde_json::{Value, json};

use crate::support::*;

/// `form` for each number below `count`, with `#` as the number and `~` as the next.
fn numbered(form: &str, count: usize) -> String {
    (0..count).map(|at| form.replace('#', &at.to_string()).replace('~', &(at + 1).to_string())).collect()
}

fn capped(project: &Project, server: &str) -> Client {
    start_capped(server, &["--root", &project.path("")])
}

fn endpoints(files: &[(&str, &str)]) -> String {
    capped(&Project::with(files), "doc-server").text("get_api_endpoints", json!({}))
}

fn references(files: &[(&str, &str)]) -> String {
    capped(&Project::with(files), "code-server").text("find_references", json!({"name": "target"}))
}

/// What opens a level, what is innermost, what closes a level, and how many steps of the limit a level takes.
type Nesting = (&'static str, &'static str, &'static str, usize);

const EXPRESSIONS: [Nesting; 4] = [("(", "a", ")", 1), ("", "a", "+a", 1), ("", "a", ".b()", 2), ("f(", "a", ")", 1)];
const BLOCKS: [Nesting; 2] = [("{", "", "}", 2), ("if (a) {} else ", "{}", "", 2)];

/// One line for each nesting, between `before` and `after`.
fn nested(nestings: &[Nesting], depth: usize, before: &str, after: &str) -> String {
    let line = |(open, inner, close, steps): &Nesting| {
        format!("{before}{}{inner}{}{after}\n", open.repeat(depth / steps), close.repeat(depth / steps))
    };
    nestings.iter().map(line).collect()
}

/// `source` gives a file for a depth. Its handler of `GET /x` holds the deep code, and then calls `target`.
fn passes_every_tool(path: &str, source: impl Fn(usize) -> String) {
    for (depth, is_whole) in [(3900, true), (8000, false)] {
        let project = Project::with(&[(path, &source(depth))]);
        let mut code = capped(&project, "code-server");
        let outline = code.json("get_file_outline", json!({"file_path": path}));
        assert_eq!(note_codes(&outline).contains(&"syntax_error".into()), !is_whole, "{depth}: {outline}");
        assert_has(&code.text("get_symbol", json!({"name": "target"})), &["target("]);
        assert_has(&code.text("find_references", json!({"name": "target"})), &["1 call"]);
        assert_has(&code.text("trace_endpoint", json!({"route": "/x"})), &["GET /x"]);
        assert!(code.json("run_static_analysis", json!({}))["total"].is_number());
        assert_has(&capped(&project, "doc-server").text("get_api_endpoints", json!({})), &["GET /x"]);
    }
}

#[test]
fn deep_java_passes_every_tool() {
    passes_every_tool("A.java", |depth| {
        let generic = nested(&[("List<", "A", ">", 1)], depth, "", " list;");
        let body = nested(&EXPRESSIONS, depth, "a = ", ";") + &nested(&BLOCKS, depth, "", "") + &generic;
        format!(
            "@RestController class A {{ void target() {{}}\n@GetMapping(\"/x\") void x(String a) {{\n{body}target(); }} }}"
        )
    });
}

#[test]
fn deep_typescript_passes_every_tool() {
    passes_every_tool("app.ts", |depth| {
        let body = nested(&EXPRESSIONS, depth, "a = ", ";") + &nested(&BLOCKS, depth, "", "");
        let more = nested(&[("[", "a", "]", 1), ("a ? a : ", "a", "", 1)], depth, "b = ", ";");
        format!("function target() {{}}\nrequire('express')().get('/x', (a) => {{\n{body}{more}target(); }});")
    });
}

#[test]
fn deep_python_passes_every_tool() {
    passes_every_tool("app.py", |depth| {
        let body = nested(&EXPRESSIONS, depth, " a = ", "")
            + &nested(&[("", "if a: pass", "\n elif a: pass", 1)], depth, " ", "");
        format!(
            "from flask import Flask\napp = Flask('a')\ndef target(): pass\n@app.get('/x')\ndef x(a):\n{body} target()"
        )
    });
}

#[test]
fn deep_go_passes_every_tool() {
    passes_every_tool("main.go", |depth| {
        let body = nested(&EXPRESSIONS, depth, "a = ", "") + &nested(&BLOCKS, depth, "", "");
        let start = "package main\nimport \"github.com/gin-gonic/gin\"\nfunc main() { gin.New().GET(\"/x\", x) }";
        format!("{start}\nfunc target() {{}}\nfunc x(a *gin.Context) {{\n{body}target() }}")
    });
}

#[test]
fn deep_definitions_templates_and_outline_languages_are_cut_and_the_rest_is_read() {
    let deep = |open: &str, close: &str| open.repeat(5000) + "a" + &close.repeat(5000);
    for (path, text) in [
        ("A.java", format!("class A {{ Object f = {};\nvoid target() {{ target(); }} }}", deep("a -> ", ""))),
        ("a.ts", format!("x = {};\nfunction target() {{ target(); }}", deep("{ k: ", "}"))),
        ("a.py", format!("x = {}\ndef target(): target()", deep("lambda a=", ": 1"))),
        (
            "a.vue",
            format!(
                "<template>{}\n{{{{ target() }}}}</template><script setup>function target() {{}}</script>",
                deep("<b>", "</b>")
            ),
        ),
        ("a.rs", format!("fn f() {{ {} }}\nfn target() {{ target(); }}", deep("(", ")"))),
        ("a.c", format!("int x = {};\nint target() {{ target(); }}", deep("(", ")"))),
        ("a.cs", format!("class A {{ int x = {};\nvoid target() {{ target(); }} }}", deep("", "+a"))),
        ("a.php", format!("<?php {};\nfunction target() {{ target(); }}", deep("[", "]"))),
        ("a.rb", format!("{}\ndef target\ntarget()\nend", deep("", ".b"))),
        ("a.kt", format!("val x = {}\nfun target() {{ target() }}", deep("(", ")"))),
    ] {
        assert_has(&references(&[(path, &text)]), &["target(", "could not be", path]);
    }
}

#[test]
fn files_that_would_take_all_memory_are_left_out_and_named() {
    let angles = "a<".repeat(100_000);
    let doubling = format!("package p\ntype T {}int{}", "struct { a, b ".repeat(40), "}".repeat(40));
    let shared = format!("class B {{ {} int {}z; }}", "@A ".repeat(5000), numbered("f#, ", 5000));
    let found = references(&[
        ("A.java", &angles),
        ("B.java", &shared),
        ("b.go", &doubling),
        ("c.py", "def target(): target()"),
    ]);
    assert_has(&found, &["1 call", "too much time or memory: A.java, B.java, b.go"]);
}

#[test]
fn a_call_that_hundreds_of_overloads_fit_is_unresolved() {
    let class = format!("class A {{\n{}}}", numbered("void target(B# b) {} void f#() { target(null); }\n", 500));
    let project = Project::with(&[("A.java", &class)]);
    let uses = capped(&project, "code-server")
        .json("find_references", json!({"name": "target", "file_path": "A.java", "line": 2}));
    assert_eq!((&uses["total"], &uses["items"][0]["resolved"]), (&json!(500), &json!(false)), "{uses}");
}

#[test]
fn a_class_of_thousands_of_lombok_fields_has_their_accessors() {
    let class =
        format!("@Data class A {{\n{}int target;\nint f() {{ return getTarget(); }} }}", numbered("int f#;\n", 8000));
    assert_has(&references(&[("A.java", &class)]), &["getTarget()"]);
}

#[test]
fn types_values_and_mixins_that_double_end() {
    let doubled = |form: &str| numbered(form, 60);
    let values = format!(
        "function target() {{}}\nconst a0 = [1];\n{}a60.map(it => it.target());",
        doubled("const a~ = [a#, a#];\n")
    );
    assert_has(&references(&[("a.js", &values)]), &["a60.map"]);

    let props = format!(
        "<script setup lang='ts'>type A0 = {{ a: 1 }};\n{}defineProps<A60>()</script>",
        doubled("type A~ = A# & A#;\n")
    );
    let mixins = doubled("const m~ = { mixins: [m#, m#] };\n");
    let mixins =
        format!("<script>const m0 = {{ created() {{}} }};\n{mixins}export default {{ mixins: [m60] }}</script>");
    let project = Project::with(&[("Props.vue", &props), ("Mixins.vue", &mixins)]);
    let mut code = capped(&project, "code-server");
    assert_has(&code.text("get_vue_component", json!({"file_path": "Props.vue"})), &["does not show: A60"]);
    assert_has(&code.text("get_vue_component", json!({"file_path": "Mixins.vue"})), &["after 2000 members"]);
}

#[test]
fn circles_and_long_lines_of_classes_and_imports_end() {
    let classes = numbered("class A~ extends A# {}\n", 1500);
    let java = format!(
        "class A0 extends A1500 {{ void target() {{}} }}\n{classes}class B extends A3 {{ void f() {{ target(); }} }}"
    );
    assert_has(&references(&[("A.java", &java)]), &["B", "target();"]);
    let found = references(&[
        ("a.js", "export * from './b';\nexport function target() {}"),
        ("b.js", "export * from './a';\nexport { lost } from './c';"),
        ("c.js", "import { target, lost } from './b';\nexport { lost };\ntarget(lost());"),
    ]);
    assert_has(&found, &["1 call"]);
}

#[test]
fn constants_and_properties_that_double_have_no_value() {
    let constants = numbered("static final String a~ = a# + a#;\n", 60);
    let java = format!(
        "@RestController class A {{ static final String a0 = \"x\";\n{constants}@Value(\"${{big}}\") String big;\n\
         @GetMapping(\"/${{big}}\") void x() {{}} }}"
    );
    let properties = format!("big={}${{big}}${{big}}", "x".repeat(100_000));
    let project = Project::with(&[("A.java", &java), ("application.properties", &properties)]);
    let mut code = capped(&project, "code-server");
    for (name, value) in [("a2", json!("xxxx")), ("a60", Value::Null), ("big", Value::Null)] {
        assert_eq!(code.items("get_symbol", json!({"name": name}))[0]["value"], value, "{name}");
    }
    assert_has(&capped(&project, "doc-server").text("get_api_endpoints", json!({})), &["GET /{?big}"]);
}

#[test]
fn deep_manifests_are_named_and_aliases_that_double_end() {
    let deep = format!("{{\"exports\": {}{}}}", "[".repeat(300_000), "]".repeat(300_000));
    let config = numbered(&format!("const a~ = [{}];\n", "a#,".repeat(300)), 4) + "export default { alias: { x: a4 } }";
    let aliases = format!("a: &a {}\n{}", "x".repeat(500_000), numbered("k#: *a\n", 1000));
    let found = references(&[
        ("src/main/resources/application.yml", &aliases),
        ("a.js", "function target() { target(); }"),
        ("package.json", &deep),
        ("tsconfig.json", &deep),
        ("vite.config.js", &config),
    ]);
    assert_has(&found, &["1 call", "nested over 128 deep", "package.json, tsconfig.json", "aliases expand too far"]);
}

const EXPRESS: &str =
    "const express = require('express'), app = express(), h = (q, s) => s.end();\napp.get('/x', h);\n";

#[test]
fn routers_that_double_or_nest_too_deep_are_cut_with_a_note() {
    let levels = |first: &str, make: &str, mount: &str, times, count| {
        first.to_owned() + &numbered(&format!("r~ = {make}\n{}", format!("r~.{mount}\n").repeat(times)), count)
    };
    let script = |times, count| {
        let routers = levels("r0 = express.Router()\n", "express.Router()", "use('/a', r#)", times, count);
        format!("{EXPRESS}{routers}app.use(r{count})")
    };
    let python = |start: &str, make: &str, mount: &str| {
        let routers = levels(&format!("r0 = {make}\n"), make, &format!("{mount}(r#)"), 8, 10);
        format!("{start}\n@app.get('/x')\ndef x(): pass\n{routers}app.{mount}(r10)")
    };
    let too_many = "over 100000 routes, mounts and middleware";
    for (path, text, note) in [
        ("app.js", script(8, 10), too_many),
        ("app.js", script(1, 20), "mounted over 12 deep"),
        ("app.py", python("from fastapi import *\napp = FastAPI()", "APIRouter()", "include_router"), too_many),
        ("app.py", python("from flask import *\napp = Flask('a')", "Blueprint('b')", "register_blueprint"), too_many),
    ] {
        assert_has(&endpoints(&[(path, &text)]), &["GET /x", note]);
    }
}

#[test]
fn endless_set_up_that_copies_long_lists_and_texts_ends_with_a_note() {
    let long = format!(
        "let list = [1];\nfor (let i = 0; i < 20; i++) list = list.concat(list);\nconst text = '{}';\n",
        "y".repeat(8000)
    );
    for work in ["list = [...list]", "list.join(text)", "text.replace('y', text)", "app.set(1)"] {
        let script = format!("{EXPRESS}{long}while (true) while (true) while (true) {work};");
        assert_has(&endpoints(&[("app.js", &script)]), &["GET /x", "too long to follow to its end"]);
    }
}

#[test]
fn a_comprehension_of_many_clauses_and_pointcuts_that_double_end() {
    let python = format!(
        "from flask import Flask\napp = Flask('a')\n@app.get('/x')\ndef x(): pass\n[1 for a in [1] {}]",
        "if 1 ".repeat(30_000)
    );
    assert_has(&endpoints(&[("app.py", &python)]), &["GET /x"]);
    let pointcuts = numbered("@Pointcut(\"p~x() || p~x()\") void p#x() {}\n", 60);
    let java = format!(
        "@RestController class A {{ @GetMapping(\"/x\") void x() {{}}\n@Before(\"p0x()\") void b() {{}}\n{pointcuts}}}"
    );
    assert_has(&endpoints(&[("A.java", &java)]), &["GET /x"]);
}

#[test]
fn a_descriptor_that_is_too_large_is_named() {
    let descriptor = format!("<web-app>{}</web-app>", " ".repeat(1 << 20));
    let java = "@RestController class A { @GetMapping(\"/x\") void x() {} }";
    assert_has(
        &endpoints(&[("A.java", java), ("WEB-INF/web.xml", &descriptor)]),
        &["GET /x", "over 1", "WEB-INF/web.xml"],
    );
}

const CONFIGS: [(&str, &str); 10] = [
    (
        "订单 api/pom.xml",
        "<project>\n<artifactId>${name}</artifactId>\n<dependencies><dependency>\n<artifactId>公共</artifactId>\n</dependency></dependencies>\n</project>\n",
    ),
    (
        "订单 api/src/main/resources/application.yml",
        "# 订单服务的配置文件\nspring:\n  profiles:\n    active: dev\nbase: 订单\n",
    ),
    (
        "订单 api/src/main/resources/application-dev.properties",
        "# 开发环境的配置文件\nserver.servlet.context-path=/shop\n",
    ),
    (
        "订单 api/src/main/webapp/WEB-INF/web.xml",
        "<web-app>\n<!-- 后台页面需要登录 -->\n<security-constraint><web-resource-collection>\n<url-pattern>\n/*\n</url-pattern>\n</web-resource-collection><auth-constraint/></security-constraint>\n</web-app>\n",
    ),
    ("公共 lib/pom.xml", "<project>\n<!-- 各个服务共用的代码 -->\n<artifactId>公共</artifactId>\n</project>\n"),
    ("商店 app/build.gradle", "// 商店服务的构建文件\ndependencies {\nimplementation project(':商店 lib')\n}\n"),
    ("商店 lib/build.gradle", "// 商店共用的代码\n"),
    ("前端 web/package.json", "{\n\"imports\": {\"#a\": \"./页面 a/路径.js\"}\n}\n"),
    ("前端 web/tsconfig.json", "{\n// 路径的别名\n\"compilerOptions\": {\"paths\": {\"@b/*\": [\"页面 b/*\"]}}\n}\n"),
    ("服务 go/go.mod", "// 订单服务的模块\nmodule example.com/shop // 名字\n\ngo 1.22\n"),
];

#[test]
fn config_files_give_the_same_routes_however_they_are_saved() {
    let controller =
        |name: &str, path: &str| format!("@RestController class {name} {{ @GetMapping(\"{path}\") void x() {{}} }}");
    let project = Project::with(&[
        ("订单 api/src/main/java/App.java", "@SpringBootApplication class App {}"),
        ("公共 lib/src/main/java/Orders.java", &controller("Orders", "/${base}")),
        ("商店 app/src/main/java/Shop.java", "@SpringBootApplication class Shop {}"),
        ("商店 lib/src/main/java/Goods.java", &controller("Goods", "/goods")),
        (
            "前端 web/app.js",
            "import a from '#a'; import b from '@b/p'; require('express')().get(a + b, (q, s) => s.end());",
        ),
        ("前端 web/页面 a/路径.js", "export default '/a';"),
        ("前端 web/页面 b/p.js", "export default '/b';"),
        (
            "服务 go/main.go",
            "package main\nimport (\"github.com/gin-gonic/gin\"; \"example.com/shop/p\")\nfunc main() { gin.New().GET(p.Path, func(c *gin.Context) {}) }",
        ),
        ("服务 go/p/p.go", "package p\nconst Path = \"/go\""),
    ]);
    let mut docs = project.serve("doc-server");
    for form in 0..saved_forms("").len() {
        for (path, text) in CONFIGS {
            let spaced = text.replace('\n', if form % 2 == 0 { "\n" } else { "\n\n" });
            project.write(path, &saved_forms(&spaced)[form].1);
        }
        let found = docs.items("get_api_endpoints", json!({}));
        assert_eq!(field(&found, "path"), ["/a/b", "/goods", "/go", "/订单"], "form {form}");
        assert_eq!(field(&found, "auth"), ["none", "none", "none", "required"], "form {form}");
        assert_eq!(found[3]["base_path"], "/shop", "form {form}");
    }
}
