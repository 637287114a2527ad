//! `get_git_diff`.

use serde_json::{Value, json};

use crate::support::*;

/// A row for each file, such as "modified a.txt +1 -0".
fn changes(code: &mut Client, arguments: Value) -> Vec<String> {
    let row = |file: &Value| {
        format!("{} {} +{} -{}", file["status"], file["file"], file["added"], file["removed"]).replace('"', "")
    };
    code.items("get_git_diff", arguments).iter().map(row).collect()
}

fn numbered_lines(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}

#[test]
fn by_default_it_shows_all_that_is_uncommitted() {
    let files = [(".gitignore", "*.log\n"), ("edited.txt", "a\nb\n"), ("gone.txt", "gone\n"), ("staged.txt", "a\n")];
    let Some(repository) = Repository::with(&files) else { return };
    let mut code = repository.serve("code-server");
    assert_has(&code.text("get_git_diff", json!({})), &["No changes"]);
    repository.write("staged.txt", "a\nb\n");
    repository.git("add staged.txt");
    repository.write("edited.txt", "a\nc\n");
    repository.write("new/新文件.txt", "new\n");
    repository.write("ignored.log", "noise\n");
    std::fs::remove_file(repository.path("gone.txt")).unwrap();
    let before = repository.snapshot();
    assert_eq!(
        changes(&mut code, json!({})),
        [
            "modified edited.txt +1 -1",
            "deleted gone.txt +0 -1",
            "untracked new/新文件.txt +1 -0",
            "modified staged.txt +1 -0"
        ]
    );
    assert_eq!(changes(&mut code, json!({"staged": true})), ["modified staged.txt +1 -0"]);
    assert_eq!(code.items("get_git_diff", json!({"path": "edited.txt"}))[0]["patch"], "@@ -1,2 +1,2 @@\n a\n-b\n+c\n");
    assert_lacks(&code.everything("get_git_diff", json!({"stat_only": true})), &["@@"]);
    assert!(repository.snapshot() == before, "nothing is written, not even the index");
}

#[test]
fn ranges_mean_what_they_mean_in_git() {
    let Some(repository) = Repository::with(&[("base.txt", "base\n")]) else { return };
    repository.git("switch -c feature");
    repository.write("feature.txt", "feature\n");
    repository.commit("Feature");
    repository.git("switch main");
    repository.write("main.txt", "main\n");
    repository.commit("Main");
    repository.git("tag -a v1 -m First");
    let mut code = repository.serve("code-server");
    let both = ["added feature.txt +1 -0", "deleted main.txt +0 -1"];
    assert_eq!(changes(&mut code, json!({"from": "v1", "to": "feature"})), both);
    assert_eq!(changes(&mut code, json!({"from": "main..feature"})), both);
    assert_eq!(changes(&mut code, json!({"from": "main...feature"})), both[..1]);
    assert_eq!(changes(&mut code, json!({"commit": "HEAD~"})), ["added base.txt +1 -0"]);
    assert_has(&code.error("get_git_diff", json!({"from": "featur"})), &["featur`", "feature"]);
}

#[test]
fn renames_modes_and_binary_files_are_told_apart() {
    let Some(repository) =
        Repository::with(&[("old.txt", &numbered_lines(20)), ("logo.png", "\0one"), ("run.sh", "ls\n")])
    else {
        return;
    };
    repository.git("mv old.txt new.txt");
    repository.write("new.txt", numbered_lines(21));
    repository.write("logo.png", "\0two");
    repository.git("add --all");
    repository.git("update-index --chmod=+x run.sh");
    let diff = repository.serve("code-server").text("get_git_diff", json!({"staged": true}));
    assert_has(
        &diff,
        &["renamed old.txt -> new.txt +1 -0", "modified logo.png (binary)", "modified run.sh (mode 100644 to 100755)"],
    );
    assert_lacks(&diff, &["two"]);
}

#[test]
fn a_patch_is_the_same_however_the_file_was_saved() {
    let Some(repository) = Repository::with(&[]) else { return };
    let mut code = repository.serve("code-server");
    let (old, new) = (saved_forms("// 查询订单\nint a;\n"), saved_forms("// 取消订单\nint a;\n"));
    for ((encoding, old), (_, new)) in old.into_iter().zip(new) {
        repository.write("A.java", old);
        repository.commit("Old");
        repository.write("A.java", new);
        let on_disk = code.items("get_git_diff", json!({}));
        assert_eq!(field(&on_disk, "patch"), ["@@ -1,2 +1,2 @@\n-// 查询订单\n+// 取消订单\n int a;\n"], "{encoding}");
        let commit = repository.commit("New");
        assert_eq!(code.items("get_git_diff", json!({"commit": commit})), on_disk);
        let blame = code.items("get_git_blame", json!({"file_path": "A.java"}));
        assert_eq!(
            (blame.len(), &blame[0]["end_line"], &blame[0]["commit"]),
            (2, &json!(1), &json!(commit)),
            "{encoding}"
        );
    }
}

#[test]
fn line_ends_that_git_converts_are_no_change() {
    let Some(repository) = Repository::with(&[("a.txt", "a\nb\n")]) else { return };
    repository.git("config core.autocrlf true");
    repository.write("a.txt", "a\r\nb\r\n");
    let mut code = repository.serve("code-server");
    assert_eq!(changes(&mut code, json!({})), [""; 0]);
    repository.write("a.txt", "a\r\nc\r\n");
    assert_eq!(changes(&mut code, json!({})), ["modified a.txt +1 -1"]);
    assert_lacks(&code.text("get_git_diff", json!({})), &["line ends"]);
    repository.assert_history_matches(&mut code, "", "a.txt");
}

#[test]
fn a_change_of_line_ends_or_encoding_alone_is_a_remark() {
    let Some(repository) = Repository::with(&[("a.txt", "订单\n")]) else { return };
    repository.write("a.txt", encoding_rs::GBK.encode("订单\r\n").0);
    let diff = repository.serve("code-server").text("get_git_diff", json!({}));
    assert_has(&diff, &["+0 -0", "modified a.txt (", "line ends"]);
    assert_lacks(&diff, &["@@"]);
}

#[test]
fn a_long_patch_is_cut_and_can_be_read_on() {
    let Some(repository) = Repository::with(&[("a.txt", "")]) else { return };
    repository.write("a.txt", numbered_lines(300));
    let mut code = start("code-server", &["--root", &repository.path(""), "--max-reply-bytes", "2000"]);
    let (mut patch, mut is_cut) = (String::new(), true);
    while is_cut {
        let next = patch.lines().count() + 1;
        let file = &code.items("get_git_diff", json!({"path": "a.txt", "patch_line": next}))[0];
        patch += file["patch"].as_str().unwrap();
        is_cut = file["remark"]
            .as_str()
            .is_some_and(|remark| remark.ends_with(&format!("patch_line={}", patch.lines().count() + 1)));
    }
    assert_eq!(patch, format!("@@ -0,0 +1,300 @@\n{}", numbered_lines(300).replace("line", "+line")));
}

#[test]
fn an_unresolved_merge_is_noted() {
    let Some(repository) = Repository::with(&[("a.txt", "base\n")]) else { return };
    for (switch, content) in [("switch -c side", "side\n"), ("switch main", "main\n")] {
        repository.git(switch);
        repository.write("a.txt", content);
        repository.commit(content);
    }
    assert!(!repository.run(&["merge", "side"]).status.success());
    assert_has(
        &repository.serve("code-server").text("get_git_diff", json!({})),
        &["+<<<<<<<", "conflict is unresolved in", "a.txt"],
    );
}

#[test]
fn no_filter_or_monitor_of_the_project_is_run() {
    let Some(repository) = Repository::with(&[("a.txt", "a\n"), (".gitattributes", "* filter=mark diff=mark\n")])
    else {
        return;
    };
    let command = format!("touch {}", repository.path("ran"));
    for setting in ["filter.mark.clean", "filter.mark.smudge", "diff.mark.textconv", "diff.external", "core.fsmonitor"]
    {
        repository.succeed(&["config", setting, &command]);
    }
    repository.write("a.txt", "b\n");
    let (mut code, before) = (repository.serve("code-server"), repository.snapshot());
    assert_eq!(changes(&mut code, json!({})), ["modified a.txt +1 -1"]);
    assert_eq!(code.text("get_git_blame", json!({"file_path": "a.txt"})), "1 not committed");
    assert!(repository.snapshot() == before);
}
