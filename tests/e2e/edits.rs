//! check_edits: matching, syntax, findings and signatures.

use serde_json::{Value, json};

use crate::support::*;

pub fn edits(edits: &[[&str; 3]]) -> Value {
    json!({"edits": Vec::from_iter(edits.iter().map(|[file, old, new]| json!({"file_path": file, "old": old, "new": new})))})
}

/// Each change as "kind name", and then each of its uses as "file:line", with `!` for a broken one.
pub fn changes(verdict: &Value) -> Vec<String> {
    let change = |change: &Value| {
        let uses = change["uses"].as_array().unwrap().iter();
        let uses = uses.map(|it| {
            format!(" {}:{}{}", it["file"].as_str().unwrap(), it["line"], if it["broken"] == true { "!" } else { "" })
        });
        format!("{} {}{}", change["kind"].as_str().unwrap(), change["name"].as_str().unwrap(), String::from_iter(uses))
    };
    verdict["interface_changes"].as_array().unwrap().iter().map(change).collect()
}

const SIGN: &str = "# 根据订单内容计算签名，并返回十六进制字符串
import hashlib


def sign(data: bytes) -> str:
    digest = hashlib.md5(data)
    return digest.hexdigest()
";

#[test]
fn findings_are_fixed_added_or_still_there_and_nothing_is_written() {
    let project = Project::with(&[("sign.py", SIGN)]);
    let (mut code, before) = (project.serve("code-server"), project.snapshot());
    let mut check = |old, new| code.json("check_edits", edits(&[["sign.py", old, new]]));
    let outcome = |verdict: Value| {
        let lists =
            ["fixed_findings", "new_findings", "remaining_findings"].map(|list| places(&verdict[list]).join(", "));
        format!("{} {}", verdict["ok"], lists.join("|"))
    };
    assert_eq!(outcome(check("md5", "sha256")), "true weak-hash sign.py:6||");
    assert_eq!(outcome(check("import hashlib", "import hashlib\nimport os\n")), "true ||");
    assert_eq!(outcome(check("md5", "sha1")), "true ||weak-hash sign.py:6");
    assert_eq!(outcome(check("digest.hexdigest()", "hashlib.sha1(data).hexdigest()")), "false |weak-hash sign.py:7|");
    assert_eq!(outcome(check("    return", "    print(data)\n    return")), "true |debug-print sign.py:7|");
    let silenced = check("md5(data)", "md5(data)  # throughline-ignore");
    assert_eq!(note_codes(&silenced), ["suppressed"]);
    assert_eq!(outcome(silenced), "true ||weak-hash sign.py:6");
    assert_eq!(places(&code.json("run_static_analysis", json!({}))["items"]), ["weak-hash sign.py:6"]);
    assert!(project.snapshot() == before);
}

#[test]
fn an_edit_with_line_feeds_fits_a_file_however_it_was_saved() {
    let project = Project::with(&[]);
    let mut code = project.serve("code-server");
    for (encoding, bytes) in saved_forms(SIGN) {
        project.write("sign.py", bytes);
        let both = [
            ["sign.py", "字符串\nimport", "\nimport"],
            ["sign.py", "md5(data)\n    return", "sha256(data)\n    return"],
        ];
        assert_eq!(
            places(&code.json("check_edits", edits(&both))["fixed_findings"]),
            ["weak-hash sign.py:6"],
            "{encoding}"
        );
    }
}

#[test]
fn an_edit_that_does_not_fit_teaches() {
    let project = Project::with(&[("app/sign.py", SIGN)]);
    let mut code = project.serve("code-server");
    for (edit, expected) in [
        (["app/sign.py", "data", "x"], "more than once, at lines 5, 6"),
        (
            ["app/sign.py", "hashlib.md5(data)\n\treturn digest", "x"],
            "line 7, which is: \"    return digest.hexdigest()\"",
        ),
        (["app/sign.py", "2\timport hashlib", "x"], "Leave out the line numbers"),
        (["app/sign.py", "nothing like it", "x"], "Copy it from get_file_content"),
        (["app/sign.py", "", "x"], "exists"),
        (["sign.py", "md5", "x"], "Did you mean app/sign.py?"),
        (["app", "md5", "x"], "is a folder"),
        (["../sign.py", "", "x"], "outside the root"),
    ] {
        assert_has(&code.error("check_edits", edits(&[["new.py", "", "a = 1\n"], edit])), &["edits[1]", expected]);
    }
    assert_has(&code.error("check_edits", json!({"edits": []})), &["at least one"]);
}

#[test]
fn a_new_or_ignored_file_is_checked_like_any_other() {
    let project = Project::with(&[(".gitignore", "local.py\n"), ("local.py", SIGN)]);
    let all = [
        ["app/new.py", "", SIGN],
        ["app/new.py", "import hashlib\n", "import hashlib\n\n"],
        ["local.py", "bytes", "bytes"],
    ];
    assert_eq!(
        places(&project.serve("code-server").json("check_edits", edits(&all))["new_findings"]),
        ["weak-hash app/new.py:7"]
    );
}

#[test]
fn only_the_syntax_errors_that_an_edit_adds_are_reported() {
    let project = Project::with(&[
        ("sign.py", SIGN),
        ("broken.js", "const a = 1;\n\nfunction b() {\n  return a +* 2;\n}\n"),
        ("Mapper.xml", "<mapper>\n<select>a &lt; b</select>\n</mapper>\n"),
        ("package.json", "{\n\"name\": \"a\"\n}\n"),
        ("application.yml", "a: 1\nb: 2\n"),
    ]);
    let mut code = project.serve("code-server");
    for (edit, line) in [
        (["sign.py", "md5(data)", "md5(data))"], 6),
        (["broken.js", "const a = 1;", "const a = = 1;"], 1),
        (["Mapper.xml", "&lt;", "<"], 2),
        (["package.json", "\"a\"", "a"], 2),
        (["application.yml", "b: 2", "b: c: 2"], 2),
    ] {
        let verdict = code.json("check_edits", edits(&[edit]));
        assert_eq!(field(verdict["syntax_errors"].as_array().unwrap(), "line"), [line.to_string()], "{edit:?}");
        assert_eq!((&verdict["ok"], &verdict["fixed_findings"]), (&json!(false), &json!([])));
    }
    assert_eq!(code.json("check_edits", edits(&[["broken.js", "const a", "\n\nconst a"]]))["ok"], true);
}

#[test]
fn an_edit_can_neither_test_nor_uncover_a_secret() {
    let source = "def connect(password=\"vQ7mZ2rTk9Lx\"):\n    return password\n";
    let project = Project::with(&[("db.py", source)]);
    let mut code = project.serve("code-server");
    let [right, wrong] =
        ["password=\"vQ7", "password=\"xY1"].map(|old| code.error("check_edits", edits(&[["db.py", old, ""]])));
    assert_eq!(right, wrong);
    let renamed = code.everything("check_edits", edits(&[["db.py", "(password=", "(word="]]));
    assert_has(&renamed, &["connect(word=\"[redacted]\")"]);
    assert_lacks(&renamed, &["vQ7"]);
    let removed = code.json("check_edits", edits(&[["db.py", "password=\"[redacted]\"", "password"]]));
    assert_eq!(places(&removed["fixed_findings"]), ["hard-coded-secret db.py:1"]);
    assert_eq!(note_codes(&removed), ["masked"]);
}

const JAVA: &[(&str, &str)] = &[
    ("Prices.java", "interface Prices {\n  int of(String item);\n}"),
    (
        "Shelf.java",
        "class Shelf implements Prices {\n  public int of(String item) { return tax(1); }\n  private int tax(int net) { return net; }\n}",
    ),
    ("Cart.java", "class Cart {\n  int total(Prices prices) {\n    return prices.of(\"tea\");\n  }\n}"),
];

#[test]
fn a_changed_signature_names_the_callers_and_overriders_that_it_breaks() {
    let project = Project::with(JAVA);
    let mut code = project.serve("code-server");
    let declaration = ["Prices.java", "String item", "String item, int count"];
    let verdict = code.json("check_edits", edits(&[declaration]));
    assert_eq!(
        (&verdict["ok"], changes(&verdict)),
        (&json!(false), vec!["signature Prices.of Cart.java:3! Shelf.java:2!".into()])
    );
    let text = code.text("check_edits", edits(&[declaration]));
    assert_has(
        &text,
        &["Not OK: 1 breaking change.", "int of(String item) -> int of(String item, int count)", "breaks Cart.java:3"],
    );

    let whole =
        [declaration, ["Shelf.java", "String item", "String item, int count"], ["Cart.java", "\"tea\"", "\"tea\", 2"]];
    assert_eq!(code.json("check_edits", edits(&whole))["ok"], true);
}

#[test]
fn a_private_rename_is_news_only_while_a_use_is_left() {
    let project = Project::with(JAVA);
    let mut code = project.serve("code-server");
    let declaration = ["Shelf.java", "int tax(", "int duty("];
    assert_eq!(changes(&code.json("check_edits", edits(&[declaration]))), ["signature Shelf.tax Shelf.java:2!"]);
    assert_eq!(changes(&code.json("check_edits", edits(&[declaration, ["Shelf.java", "tax(1)", "duty(1)"]]))), [""; 0]);
}

#[test]
fn imports_defaults_and_keywords_count_in_scripts_and_python() {
    let project = Project::with(&[
        ("prices.js", "export function price(item) { return item }\n"),
        ("cart.js", "import { price } from './prices'\n\nexport const total = price('tea')\n"),
        ("prices.py", "def price(item, count):\n    return item\n"),
        ("cart.py", "from prices import price\n\nprice('tea', count=2)\n"),
    ]);
    let mut code = project.serve("code-server");
    for (edit, expected) in [
        (["prices.js", "function price", "function cost"], "signature price cart.js:1! cart.js:3!"),
        (["prices.js", "(item)", "(item, count = 1)"], "signature price cart.js:3"),
        (["prices.py", "count", "amount"], "signature price cart.py:3!"),
        (["prices.py", "count", "count, tax=0"], "signature price cart.py:3"),
    ] {
        assert_eq!(changes(&code.json("check_edits", edits(&[edit]))), [expected]);
    }
}
