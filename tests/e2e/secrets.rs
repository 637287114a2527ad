//! No tool of code-server lets a secret out. What counts as one is tested in the core crate.

use serde_json::{Value, json};

use crate::support::*;

fn private_key(letters: &str) -> String {
    let body = format!("{}\n", letters.repeat(16));
    format!("-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----\n", body.repeat(12))
}

#[test]
fn a_range_inside_a_secret_is_masked_and_keeps_its_numbers() {
    let project = Project::with(&[("deploy.txt", &(private_key("QUJD") + "after\n"))]);
    let mut code = project.serve("code-server");
    let middle = code.json("get_file_content", json!({"file_path": "deploy.txt", "start_line": 5, "end_line": 6}));
    assert_eq!(middle["content"], "[redacted]\n[redacted]\n");
    let hit = code.text("search_code", json!({"pattern": "after", "context": 2}));
    assert_has(&hit, &["13- [redacted]\n", "15: after"]);
    assert_lacks(
        &code.everything("get_file_content", json!({"file_path": "deploy.txt", "start_column": 9})),
        &["QUJD"],
    );
}

#[test]
fn replies_do_not_depend_on_a_masked_value() {
    let replies = |secret: &str| -> Vec<Value> {
        let project = Project::with(&[(".env", &format!("DB_PASSWORD={secret}\nDB_USER=shop\nDB_PORT=1\n"))]);
        let mut code = project.serve("code-server");
        let patterns = [
            "violet",
            "PASSWORD=v",
            "=[a-v]",
            "=.{6}$",
            "=.{7,}",
            r"\bvio",
            "iolet|USER",
            "^DB",
            r"=\w+$",
            "(?i)VIOLET",
        ];
        patterns.map(|pattern| code.json("search_code", json!({"pattern": pattern, "regex": true, "limit": 1}))).into()
    };
    assert_eq!(replies("violet"), replies("Zebra-crossing-9"));
}

#[test]
fn a_placeholder_is_never_a_hit() {
    let project = Project::with(&[(".env", "DB_PASSWORD=violet\n"), ("a.txt", "this was redacted\n")]);
    let mut code = project.serve("code-server");
    assert_eq!(field(&code.items("search_code", json!({"pattern": "redacted"})), "file"), ["a.txt"]);
    assert_eq!(field(&code.items("search_code", json!({"pattern": "DB_PASS"})), "text"), ["DB_PASSWORD=[redacted]"]);
}

#[test]
fn history_is_masked_like_the_present() {
    let Some(repository) =
        Repository::with(&[(".env", "DB_PASSWORD=violet\nPORT=1\n"), ("key.txt", &private_key("QUJD"))])
    else {
        return;
    };
    repository.write(".env", "DB_PASSWORD=indigo\nPORT=1\n");
    // One line, so far from the key's ends that no hunk shows them.
    repository.write("key.txt", private_key("QUJD").replacen("QUJD", "WFla", 97).replacen("WFla", "QUJD", 96));
    repository.commit("Set DB_PASSWORD=indigo for mysql://shop:indigo@db/shop");
    repository.git("mv .env Settings.java");
    repository.commit("Rename");
    let mut code = repository.serve("code-server");
    let diff = code.text("get_git_diff", json!({"commit": "HEAD~"}));
    assert_has(&diff, &["modified .env +1 -1", "-DB_PASSWORD=[redacted]\n+DB_PASSWORD=[redacted]\n PORT=1"]);
    for (tool, arguments) in [
        ("get_git_diff", json!({"commit": "HEAD~"})),
        ("get_git_diff", json!({"commit": "HEAD~2"})),
        ("get_git_diff", json!({"commit": "HEAD"})),
        ("get_git_log", json!({})),
        ("get_git_blame", json!({"file_path": "key.txt"})),
        ("get_file_content", json!({"file_path": ".env", "revision": "HEAD~2"})),
        ("get_file_content", json!({"file_path": "Settings.java", "revision": "HEAD~2:.env"})),
        ("get_git_diff", json!({"from": "HEAD~2:.env", "to": "HEAD~:.env"})),
    ] {
        assert_lacks(&code.everything(tool, arguments), &["violet", "indigo", "QUJD", "WFla"]);
    }
}

#[test]
fn a_revision_cannot_search_commit_messages() {
    let Some(repository) = Repository::with(&[("a.txt", "")]) else { return };
    repository.commit("Set DB_PASSWORD=indigo");
    let mut code = repository.serve("code-server");
    for revision in [":/PASSWORD=i", "HEAD^{/PASSWORD=i}"] {
        assert_has(&code.error("get_git_log", json!({"revision": revision})), &["revision"]);
    }
}
