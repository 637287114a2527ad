//! run_static_analysis: what it lists, what it only counts, and that it is never stale.

use serde_json::json;

use crate::support::*;

const TOOL: &str = "run_static_analysis";

const DIGESTS: &str = "import hashlib


def sign(data: bytes) -> str:
    print(data)
    return hashlib.md5(data).hexdigest()


def etag(data: bytes) -> str:
    print(len(data))
    return hashlib.sha1(data).hexdigest()  # throughline-ignore weak-hash: only a cache key
";

#[test]
fn style_and_silenced_findings_are_counted_with_how_to_see_them() {
    let project = Project::with(&[("app/digests.py", DIGESTS)]);
    let mut code = project.serve("code-server");
    let report = code.json(TOOL, json!({}));
    assert_eq!(places(&report["items"]), ["weak-hash app/digests.py:6"]);
    assert_eq!(report["items"][0]["cwe"], 328);
    assert_eq!(
        report["unlisted"],
        json!({"below_severity": {"debug-print": 2}, "below_confidence": {}, "suppressed": 1})
    );
    let text = code.text(TOOL, json!({}));
    assert_has(&text, &["1 finding: 1 medium.", "min_severity=low", "debug-print 2", "suppressed=true"]);

    assert_eq!(code.json(TOOL, json!({"min_severity": "low"}))["total"], 3);
    assert_eq!(code.json(TOOL, json!({"min_severity": "high"}))["total"], 0);
    assert_eq!(places(&code.json(TOOL, json!({"suppressed": true}))["items"]), ["weak-hash app/digests.py:11"]);
}

#[test]
fn rules_are_chosen_by_id_kind_or_cwe() {
    let project = Project::with(&[("digests.py", DIGESTS)]);
    let mut code = project.serve("code-server");
    for (rules, expected) in [
        (json!(["debug-print"]), &["debug-print", "debug-print"][..]),
        (json!("quality"), &["debug-print", "debug-print"]),
        (json!(["security"]), &["weak-hash"]),
        (json!(["CWE-328"]), &["weak-hash"]),
        (json!("cwe-328, Debug-Print"), &["weak-hash", "debug-print", "debug-print"]),
        (json!(["weak-cipher"]), &[]),
    ] {
        assert_eq!(field(&code.items(TOOL, json!({"rules": rules})), "rule"), expected, "{rules}");
    }
    assert_has(&code.error(TOOL, json!({"rules": ["weak_hsah"]})), &["Did you mean `weak-hash`?"]);
    assert_has(&code.error(TOOL, json!({"rules": ["CWE-9999"]})), &["Rules exist for CWE", "328"]);
    assert_has(&code.error(TOOL, json!({"path": "digest.py"})), &["Did you mean digests.py?"]);
}

#[test]
fn a_fix_and_a_long_folder_are_each_said_once() {
    let folder = "services/accounts/source/main/python/company/accounts";
    let project = Project::with(&[]);
    (0..6).for_each(|number| project.write(&format!("{folder}/part{number}.py"), DIGESTS));
    let text = project.serve("code-server").text(TOOL, json!({}));
    assert_eq!((text.matches("Fix:").count(), text.matches(folder).count()), (1, 1), "{text}");
    assert_has(&text, &["6 findings", "/part0.py:6", "/part5.py:6"]);
}

#[test]
fn pages_hold_each_finding_once_and_an_edit_ends_them() {
    let project = Project::with(&[]);
    (0..30).for_each(|number| project.write(&format!("part{number}.py"), DIGESTS));
    let mut code = start("code-server", &["--root", &project.path(""), "--max-reply-bytes", "2048"]);
    let mut fingerprints = field(&code.items(TOOL, json!({})), "fingerprint");
    fingerprints.sort();
    fingerprints.dedup();
    assert_eq!(fingerprints.len(), 30);

    let cursor = code.json(TOOL, json!({}))["next_cursor"].clone();
    project.write("part0.py", "");
    assert_has(&code.error(TOOL, json!({"cursor": cursor, "format": "json"})), &["has changed"]);
    assert_eq!(code.json(TOOL, json!({}))["total"], 29);
}

#[test]
fn an_edit_to_a_settings_file_counts_at_once_and_no_secret_is_shown() {
    let project = Project::with(&[("app.py", ""), ("application.yml", "db:\n  password: ${DB_PASSWORD}\n")]);
    let mut code = project.serve("code-server");
    assert_eq!(code.json(TOOL, json!({}))["total"], 0);
    project.write("application.yml", "db:\n  password: vQ7mZ2rTk9Lx\n");
    assert_eq!(places(&code.json(TOOL, json!({}))["items"]), ["hard-coded-secret application.yml:2"]);
    assert_lacks(&(code.everything(TOOL, json!({})) + &code.text(TOOL, json!({"format": "sarif"}))), &["vQ7mZ2rTk9Lx"]);
}

#[test]
fn a_path_finds_a_shared_sink_and_shows_the_way_through_itself() {
    let route = |name: &str| {
        format!("const find = require('../db');\nmodule.exports = (req, res) => find(req.query.{name});\n")
    };
    let project = Project::with(&[
        (
            "app.js",
            "const app = require('express')();\napp.get('/a', require('./a/a'));\napp.get('/b', require('./b/b'));\n",
        ),
        ("db.js", "module.exports = name => db.query(`select 1 where name = '${name}'`);\n"),
        ("a/a.js", &route("a")),
        ("b/b.js", &route("b")),
        ("c/c.js", "module.exports = 1;\n"),
    ]);
    let mut code = project.serve("code-server");
    for (path, source) in [("a", "a/a.js"), ("b", "b/b.js")] {
        let report = code.json(TOOL, json!({"path": path}));
        assert_eq!(places(&report["items"]), ["sql-injection db.js:1"]);
        assert_eq!(report["items"][0]["flow"][0]["file"], source);
    }
    assert_eq!(code.json(TOOL, json!({"path": "c"}))["total"], 0);
}

#[test]
fn code_in_a_language_that_is_not_parsed_is_named() {
    let project = Project::with(&[("a.py", "A = 1\n"), ("api/B.scala", "object B\n"), ("node_modules/c/c.cc", "")]);
    let text = project.serve("code-server").text("run_static_analysis", json!({}));
    assert_has(&text, &["Note: in a language that is not parsed: api/B.scala\n"]);
}
