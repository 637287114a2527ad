//! review_code and check_security.

use serde_json::json;

use crate::support::*;

/// They need no project.
fn server() -> Client {
    start("code-server", &["--root", "/no/such/folder"])
}

#[test]
fn a_fragment_is_read_in_its_language_with_its_own_line_numbers() {
    let mut code = server();
    for (language, line, fragment) in [
        (
            "Java",
            2,
            "public byte[] sign(byte[] data) throws Exception {\n  return MessageDigest.getInstance(\"MD5\").digest(data);\n}",
        ),
        (
            "Java",
            3,
            "import java.security.MessageDigest;\n\nMessageDigest md = MessageDigest.getInstance(\"MD5\");\nreturn md;",
        ),
        (
            "Java",
            4,
            "    private int calls;\n\n    Object sign() throws Exception {\n        return MessageDigest.getInstance(\"MD5\");\n    }",
        ),
        ("Go", 2, "func sign(data []byte) [16]byte {\n\treturn md5.Sum(data)\n}"),
        ("Go", 5, "import (\n\t\"crypto/md5\"\n)\n\nsum := md5.Sum(data)\nreturn sum"),
        ("Python", 3, "\n    def sign(self, data):\n        return hashlib.md5(data).hexdigest()\n"),
        ("Python", 2, "        if data:\r\n            return hashlib.md5(data)\r\n"),
        (
            "JavaScript",
            3,
            "constructor() { this.calls = 0 }\nsign(data) {\n  return crypto.createHash('md5').update(data)\n}",
        ),
        (
            "JavaScript",
            4,
            "data() { return {} },\nmethods: {\n  sign(data) {\n    return crypto.createHash('md5')\n  }\n}",
        ),
        ("TypeScript", 2, "private sign(data: string): Hash {\n  return crypto.createHash('md5').update(data);\n}"),
        (
            "Vue",
            3,
            "<template><p>{{ hash }}</p></template>\n<script setup>\nconst hash = crypto.createHash('md5')\n</script>",
        ),
        ("Python", 2, "```python\ndigest = hashlib.md5(data)\n```"),
        ("Go", 4, "Is this safe?\n\n~~~\nsum := md5.Sum(data)\n~~~\n"),
    ] {
        let review = code.json("review_code", json!({"code": fragment}));
        assert_eq!(review["language"], language, "{fragment}");
        assert_eq!(places(&review["issues"]), [format!("weak-hash snippet:{line}")], "{fragment}");
        assert_eq!(
            code.json("review_code", json!({"code": fragment, "language": language}))["issues"],
            review["issues"]
        );
    }
}

const MIXED: &str = "import hashlib

API_KEY = \"vQ7mZ2rTk9Lx4Wb8\"


def sign(data: bytes) -> str:
    print(data)
    return hashlib.md5(data).hexdigest()
";

#[test]
fn strictness_chooses_the_issues_and_they_make_the_score() {
    let mut code = server();
    for (strictness, score, severities) in [
        (json!("loose"), 80, &["high"][..]),
        (json!(null), 75, &["high", "medium"]),
        (json!("strict"), 74, &["high", "medium", "low"]),
    ] {
        let review = code.json("review_code", json!({"code": MIXED, "strictness": strictness}));
        assert_eq!(field(review["issues"].as_array().unwrap(), "severity"), severities);
        assert_eq!([&review["score"], &review["lines_of_code"]], [score, 5]);
    }
    let text = code.text("review_code", json!({"code": MIXED}));
    assert_has(&text, &["Score 75/100. Python (guessed), 5 lines.", "strictness=strict"]);
    let many: String = (0..6).map(|number| format!("API_KEY_{number} = \"vQ7mZ2rTk9Lx4Wb{number}\"\n")).collect();
    assert_eq!(code.json("review_code", json!({"code": many, "language": "py"}))["score"], 0);
}

#[test]
fn the_lines_that_complete_a_fragment_are_not_reviewed() {
    let statements = "total = total + 1\n".repeat(60);
    let review =
        server().json("review_code", json!({"code": statements, "language": "python", "strictness": "strict"}));
    assert_eq!((&review["score"], &review["issues"]), (&json!(100), &json!([])));
}

#[test]
fn check_security_gives_only_flaws_and_neither_tool_echoes_a_secret() {
    let mut code = server();
    let flaws = code.json("check_security", json!({"code": MIXED}));
    assert_eq!(places(&flaws["items"]), ["hard-coded-secret snippet:3", "weak-hash snippet:8"]);
    for fragment in [MIXED, "String password = \"vQ7mZ2rTk9Lx4Wb8\"; int broken = ;"] {
        for tool in ["check_security", "review_code"] {
            assert_lacks(&code.everything(tool, json!({"code": fragment})), &["vQ7mZ2rTk9Lx4Wb8"]);
        }
    }
}

#[test]
fn a_syntax_error_is_high_and_at_its_line() {
    let mut code = server();
    for (language, line, fragment) in [
        ("Python", 3, "def total(items):\n    count = len(items)\n    return count +* 2\n"),
        ("Java", 3, "public int total(int count) {\n  int a = count;\n  int b = a +;\n  return b;\n}"),
        ("Go", 2, "func total(count int) int {\n\tsum := count + ]\n\treturn sum\n}"),
        ("MyBatis XML", 3, "<select id=\"find\" resultType=\"Order\">\n  select * from orders\n</selct>"),
    ] {
        let review = code.json("review_code", json!({"code": fragment, "strictness": "loose"}));
        assert_eq!((&review["language"], &review["score"]), (&json!(language), &json!(80)), "{review}");
        assert_eq!(places(&review["issues"]), [format!("syntax-error snippet:{line}")], "{fragment}");
        assert_eq!(note_codes(&code.json("check_security", json!({"code": fragment}))), ["syntax_error"]);
    }
}

#[test]
fn code_that_cannot_be_reviewed_gets_no_score() {
    let mut code = server();
    for (arguments, expected) in [
        (json!({"code": "```\n\n```"}), "`code` is empty"),
        (
            json!({"code": "x = 1", "language": "cobol"}),
            "one of javascript, typescript, python, java, go, vue, mybatis",
        ),
        (json!({"code": "<?php echo $_GET['a'];"}), "cannot be reviewed"),
        (json!({"code": "Please look at this for me, thanks!"}), "could not be told"),
    ] {
        assert_has(&code.error("review_code", arguments), &[expected]);
    }
}
