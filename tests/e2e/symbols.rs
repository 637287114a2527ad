//! Outlines, symbols and references, and the symbols that search hits and hunks name.

use serde_json::json;
use throughline_tests::large_program;

use crate::support::{Project, Repository, assert_has, assert_lacks, field, note_codes, saved_forms};

const SERVICE: &str = "package shop;

public class Orders {
    private Store store;

    /** 取消订单，并把库存退回仓库。 */
    @Transactional
    public void cancel(
            long id) {
        store
            .remove(id);
    }

    public void cancel(String code) { cancel(1L); }
}
";
const STORE: &str = "package shop;\ninterface Store { void remove(long id); }\nclass Disk implements Store { public void remove(long id) {} }\n";
const PAGE: &str = "package shop;\nclass Page {\n    void click(Orders orders, Lib<Page> lib) {\n        orders.cancel(\"a\");\n        lib.get().remove(1);\n    }\n}\n";

fn shop() -> Project {
    Project::with(&[("Orders.java", SERVICE), ("Store.java", STORE), ("Page.java", PAGE), ("notes.txt", "cancel")])
}

#[test]
fn an_outline_gives_signatures_and_lines_however_the_file_was_saved() {
    let project = shop();
    let mut code = project.serve("code-server");
    for (form, bytes) in saved_forms(SERVICE) {
        project.write("Orders.java", bytes);
        assert_eq!(
            code.text("get_file_outline", json!({"file_path": "Orders.java"})).trim_end(),
            "Orders.java, 15 lines\n3-15 public class Orders\n  4 private Store store\n  7-12 public void cancel(long id)\n  \
             14 public void cancel(String code)",
            "{form}"
        );
        let symbol = &code.items("get_symbol", json!({"name": "Orders.cancel"}))[0];
        assert_eq!(
            (&symbol["doc"], &symbol["start_line"], &symbol["end_line"]),
            (&json!("取消订单，并把库存退回仓库。"), &json!(7), &json!(12)),
            "{form}"
        );
    }
}

#[test]
fn callers_form_a_tree_and_the_unresolved_stand_apart() {
    let project = shop();
    let text = project.serve("code-server").text("find_references", json!({"name": "remove", "depth": 3}));
    assert_eq!(
        text.trim_end(),
        "method Store.remove at Store.java:2
1 call, 1 override, 2 further up, indented; 1 unresolved.
Orders.java
11 cancel: .remove(id);
  14 cancel: public void cancel(String code) { cancel(1L); }
    Page.java
    4 click: orders.cancel(\"a\");
Store.java
3 Disk.remove (override): class Disk implements Store { public void remove(long id) {} }

Unresolved: the name matches, and what it refers to is not known.
Page.java
5 click: lib.get().remove(1);"
    );
}

#[test]
fn an_ambiguous_name_lists_its_candidates_and_a_line_picks_one() {
    let project = shop();
    let mut code = project.serve("code-server");
    let error = code.error("find_references", json!({"name": "cancel"}));
    assert_has(
        &error,
        &["`file_path` and `line`", "Orders.cancel(long) at Orders.java:8", "Orders.cancel(String) at Orders.java:14"],
    );
    for (file, line, picked) in
        [("Orders.java", 8, 8), ("Orders.java", 7, 8), ("Orders.java", 14, 14), ("Page.java", 4, 14)]
    {
        let answer = code.json("find_references", json!({"name": "cancel", "file_path": file, "line": line}));
        assert_eq!(answer["definition"]["line"], picked, "{file}:{line}");
    }
}

#[test]
fn a_wrong_argument_says_what_to_do() {
    let project = shop();
    project.write("node_modules/x/index.js", "function cancel() {}");
    let mut code = project.serve("code-server");
    for (tool, arguments, expected) in [
        ("get_symbol", json!({"name": "cancle"}), "`cancel`"),
        ("get_symbol", json!({"name": "Page.cancel"}), "Orders.cancel(long) at Orders.java:8"),
        ("get_symbol", json!({"name": " "}), "`name` is empty"),
        ("find_references", json!({"name": "cancel", "line": 8}), "`line` needs `file_path`"),
        (
            "find_references",
            json!({"name": "cancel", "file_path": "Orders.java", "line": 1}),
            "line 1 neither defines nor uses",
        ),
        ("find_references", json!({"name": "cancel", "file_path": "node_modules/x/index.js"}), "left out of the model"),
        ("get_file_outline", json!({"file_path": "notes.txt"}), "none of the languages"),
        ("get_file_outline", json!({"file_path": "../Orders.java"}), "outside"),
    ] {
        assert_has(&code.error(tool, arguments), &[expected]);
    }
}

#[test]
fn an_edit_is_seen_by_the_next_call_and_nothing_is_written() {
    let project = shop();
    let mut code = project.serve("code-server");
    let mut callers = || {
        field(&code.items("find_references", json!({"name": "cancel", "file_path": "Orders.java", "line": 14})), "file")
    };
    let before = project.snapshot();
    assert_eq!(callers(), ["Page.java"]);
    assert_eq!(project.snapshot(), before);
    // Of the same size, and within one tick of the clock.
    project.write("Page.java", PAGE.replace("cancel(\"a\")", "cancel(111)"));
    assert_eq!(callers(), [""; 0]);
    project.write("Job.java", "package shop;\nclass Job { Object x = new Orders().cancel(\"\"); }");
    assert_eq!(callers(), ["Job.java"]);
}

#[test]
fn what_was_not_read_is_noted() {
    let project = shop();
    project.write("Broken.java", "package shop;\nclass Broken { void a(Store s) { s.remove(1); if ( } }");
    project.write("node_modules/x/index.js", "remove()");
    project.write("huge.js", "a();\n".repeat(500_000));
    let mut code = project.serve("code-server");
    let answer = code.json("find_references", json!({"name": "Store.remove"}));
    assert_eq!(note_codes(&answer), ["vendored", "too_large", "syntax_error"]);
    assert_eq!(answer["items"][0]["file"], "Broken.java");
    assert_eq!(note_codes(&code.json("get_file_outline", json!({"file_path": "Broken.java"}))), ["syntax_error"]);
}

#[test]
fn no_reply_shows_a_secret() {
    let project = Project::with(&[
        ("src/main/resources/application.yml", "db:\n  password: hunter2hunter2\n  host: db.internal\n"),
        (
            "src/main/java/Keys.java",
            "class Keys {\n  static final String PASSWORD = \"s3cr3tvalue99\";\n  static final String HEADER = \"Basic \" + PASSWORD;\n  \
             @Value(\"${db.password}\") String login;\n  @Value(\"${db.host}\") String host;\n  \
             void open() { use(\"mysql://root:t0psecret77@db/shop\"); }\n  void use(String url) {}\n}\n",
        ),
        (
            "Page.vue",
            "<script>\nconst PASSWORD = 's3cr3tvalue99';\nexport default { name: PASSWORD, created() { this.$emit(PASSWORD); } };\n</script>",
        ),
        ("keys.py", "def connect(password=\"s3cr3tvalue99\"): ...\n"),
    ]);
    let mut code = project.serve("code-server");
    let mut seen = String::new();
    for name in ["Keys", "PASSWORD", "HEADER", "login", "host", "use", "connect"] {
        seen += &code.everything("get_symbol", json!({"name": name}));
        seen += &code.everything("find_references", json!({"name": name}));
    }
    for file in ["src/main/java/Keys.java", "keys.py"] {
        seen += &code.everything("get_file_outline", json!({"file_path": file}));
    }
    seen += &code.everything("get_vue_component", json!({"file_path": "Page.vue"}));
    assert_lacks(&seen, &["hunter2", "s3cr3tvalue99", "t0psecret77"]);
    assert_has(&seen, &["value\t\"db.internal\"", "def connect(password=\"[redacted]\")"]);
}

#[test]
fn long_results_are_cut_or_paged_within_the_reply() {
    let methods: String = (0..900).map(|n| format!("    def step{n}(self):\n        return target()\n")).collect();
    let project = Project::with(&[("big.py", &format!("def target(): ...\nclass Big:\n{methods}"))]);
    let mut code = project.serve("code-server");
    assert_eq!(code.items("find_references", json!({"name": "target"})).len(), 900);
    assert_eq!(code.items("get_file_outline", json!({"file_path": "big.py"})).len(), 902);
    let class = code.text("get_symbol", json!({"name": "Big"}));
    assert!(class.len() <= 16 * 1024, "{}", class.len());
    assert_has(&class, &["get_file_content reads on with start_line="]);
}

#[test]
fn a_search_hit_names_its_symbol() {
    let project = shop();
    let mut code = project.serve("code-server");
    let hits = code.items("search_code", json!({"pattern": "store", "path": "Orders.java"}));
    assert_eq!(field(&hits, "symbol"), ["Orders.store", "Orders.cancel"]);
    assert_has(&code.text("search_code", json!({"pattern": "remove"})), &["Orders.java\n@ cancel\n11: .remove(id);"]);
    project.write("Orders.java", SERVICE.replace("cancel", "refund"));
    assert_has(&code.text("search_code", json!({"pattern": "remove"})), &["Orders.java\n@ refund\n"]);
}

#[test]
fn a_hunk_names_the_symbols_that_it_changes() {
    let Some(repository) = Repository::with(&[("Orders.java", SERVICE)]) else { return };
    repository
        .write("Orders.java", SERVICE.replace("remove(id)", "delete(id)").replace("    private Store store;\n", ""));
    let diff = repository.serve("code-server").text("get_git_diff", json!({"context": 0}));
    assert_has(&diff, &["@@ -4,1 +3,0 @@ Orders.store\n", "@@ -11,1 +10,1 @@ Orders.cancel\n"]);
}

#[test]
fn the_benchmarks_project_resolves_in_every_language() {
    let project = Project::with(&[]);
    large_program::write(project.path("").as_ref(), 2000);
    let mut code = project.serve("code-server");
    for (name, file) in [
        ("step3", "java/m1/Service1.java"),
        ("step3", "web/m1/service.ts"),
        ("step3", "python/m1/service.py"),
        ("Step3", "go/m1/service.go"),
    ] {
        let references = code.items("find_references", json!({"name": name, "file_path": file}));
        assert_eq!(field(&references, "file"), [file.replace('1', "2"), file.replace('1', "2")]);
        assert!(references.iter().all(|reference| reference["resolved"] == true), "{references:?}");
    }
}
