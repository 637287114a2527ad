//! `get_git_blame` and `get_git_log`, with git itself as the judge.

use serde_json::json;

use crate::support::*;

/// A seeded source of edits.
struct Editor(u64);

impl Editor {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    /// Much of it repeats, so that a change can be lined up in several ways.
    fn block(&mut self) -> String {
        format!(
            "@Test\nvoid case{}() {{\n    if (ready) {{\n        run({});\n    }}\n}}\n\n",
            self.below(1000),
            self.below(3)
        )
    }

    fn edit(&mut self, repository: &Repository, file: &str) {
        let text = std::fs::read_to_string(repository.path(file)).unwrap();
        let mut lines: Vec<_> = text.split_inclusive('\n').map(str::to_owned).collect();
        let at = self.below(lines.len());
        let end = lines.len().min(at + self.below(4));
        let new = [self.block(), lines[at..end].concat().repeat(2), String::new(), "\n".into()];
        lines.splice(at..end, [new[self.below(new.len())].clone()]);
        repository.write(file, lines.concat());
    }
}

#[test]
fn blame_and_log_equal_gits_through_edits_merges_and_renames() {
    for seed in 0..4 {
        let mut editor = Editor(seed);
        let mut file = "v0/Cases.java".to_owned();
        let Some(repository) = Repository::with(&[(&file, &(0..8).map(|_| editor.block()).collect::<String>())]) else {
            return;
        };
        let mut code = repository.serve("code-server");
        for round in 1..=5 {
            for switch in ["switch -C side", "switch main"] {
                repository.git(switch);
                for _ in 0..editor.below(4) {
                    editor.edit(&repository, &file);
                    repository.commit("Edit");
                }
            }
            repository.git("merge side --no-ff -X theirs -m Merge");
            editor.edit(&repository, &file);
            repository.assert_history_matches(&mut code, "", &file);
            if editor.below(2) == 0 {
                let moved = format!("v{round}/Cases{}.java", editor.below(2));
                repository.write(&moved, std::fs::read(repository.path(&file)).unwrap());
                std::fs::remove_file(repository.path(&std::mem::replace(&mut file, moved))).unwrap();
            }
            repository.commit("Edit, and perhaps move");
        }
        repository.assert_history_matches(&mut code, "", &file);
    }
}

#[test]
fn blame_describes_each_commit_once() {
    let Some(repository) = Repository::with(&[("a.txt", "one\ntwo\nthree\nfour\n")]) else { return };
    let first = repository.git("rev-parse HEAD");
    repository.write("a.txt", "one\n二\nthree\nfour\n");
    repository.write(".mailmap", "mapped <tester@example.com>\n");
    let second = repository.commit("修改第二行\n\nThe body is left out.");
    repository.write("a.txt", "one\n二\nthree\nfour\nfive\n");
    let mut code = repository.serve("code-server");
    let text = code.text("get_git_blame", json!({"file_path": "a.txt"}));
    assert_eq!(text.matches("mapped: Begin").count(), 1, "{text}");
    assert_has(&text, &["\n3-4 ", "\n5 not committed"]);
    let date = repository.git("log -1 --format=%aI");
    assert_eq!(
        code.items("get_git_blame", json!({"file_path": "a.txt", "start_line": 2, "end_line": 2})),
        [
            json!({"start_line": 2, "end_line": 2, "commit": second, "author": "mapped", "date": date, "summary": "修改第二行"})
        ]
    );
    assert_eq!(
        field(&code.items("get_git_blame", json!({"file_path": "a.txt", "revision": "HEAD~"})), "commit"),
        [first]
    );
}

#[test]
fn blame_follows_a_rename_that_is_only_staged() {
    let Some(repository) = Repository::with(&[("old.txt", "one\ntwo\nthree\n")]) else { return };
    repository.git("mv old.txt new.txt");
    repository.write("untracked.txt", "one\n");
    let mut code = repository.serve("code-server");
    repository.assert_history_matches(&mut code, "", "new.txt");
    assert_eq!(code.text("get_git_blame", json!({"file_path": "untracked.txt"})), "1 not committed");
}

#[test]
fn a_rename_near_the_threshold_is_judged_as_git_judges_it() {
    let lines = |word: &str, range: std::ops::Range<usize>| -> String {
        range.map(|n| format!("{word} {:08x}\n", n * 7919)).collect()
    };
    // Under half of the lines stay in each; git's score still passes a half for the first.
    for (kept, is_renamed) in [(1995, true), (1900, false)] {
        let Some(repository) = Repository::with(&[("old.txt", &lines("first", 0..4000))]) else { return };
        repository.git("mv old.txt new.txt");
        repository.write("new.txt", lines("first", 0..kept) + &lines("other", kept..4000));
        repository.commit("Move and rewrite");
        let mut code = repository.serve("code-server");
        repository.assert_history_matches(&mut code, "", "new.txt");
        assert_eq!(
            code.text("get_git_diff", json!({"commit": "HEAD", "stat_only": true})).contains("renamed"),
            is_renamed
        );
    }
}

#[test]
fn a_link_is_blamed_as_a_file_of_its_own() {
    let Some(repository) = Repository::with(&[("notes/v2.txt", "one\ntwo\n")]) else { return };
    repository.link("latest", "notes/v2.txt");
    repository.commit("Link");
    let mut code = repository.serve("code-server");
    repository.assert_history_matches(&mut code, "", "latest");
    assert_has(&code.text("get_git_blame", json!({"file_path": "latest"})), &["the lines are in notes/v2.txt"]);
}

#[test]
fn a_log_can_be_narrowed() {
    let Some(repository) = Repository::with(&[("src/old.txt", "one\ntwo\n")]) else { return };
    repository.git("tag v1");
    repository.git("mv src/old.txt src/new.txt");
    repository.succeed(&["commit", "-m", "Rename", "--author", "Robot <robot@example.com>"]);
    repository.write("README", "");
    repository.commit("Explain");
    let last_day = repository.git("log -1 --format=%cs");
    let mut code = repository.serve("code-server");
    for (arguments, summaries) in [
        (json!({}), &["Explain", "Rename", "Begin"][..]),
        (json!({"path": "src"}), &["Rename", "Begin"]),
        (json!({"path": "src/old.txt"}), &["Rename", "Begin"]),
        (json!({"path": "src/new.txt"}), &["Rename"]),
        (json!({"path": "src/new.txt", "follow": true}), &["Rename", "Begin"]),
        (json!({"author": "robot@"}), &["Rename"]),
        (json!({"since": last_day}), &["Explain"]),
        (json!({"revision": "v1..HEAD", "limit": 1}), &["Explain", "Rename"]),
    ] {
        assert_eq!(field(&code.items("get_git_log", arguments.clone()), "summary"), summaries, "{arguments}");
    }
    assert_has(&code.text("get_git_log", json!({"path": "src/new.txt"})), &["from src/old.txt", "follow=true"]);
    assert_eq!(
        code.json("get_file_content", json!({"file_path": "src/old.txt", "revision": "v1"}))["content"],
        "one\ntwo\n"
    );
}

#[test]
fn a_commit_message_in_gbk_is_decoded() {
    let Some(repository) = Repository::with(&[]) else { return };
    repository.write("message", encoding_rs::GBK.encode("修复订单查询\n").0);
    repository.git("-c i18n.commitEncoding=GBK commit --allow-empty -F message");
    assert_eq!(field(&repository.serve("code-server").items("get_git_log", json!({})), "summary"), ["修复订单查询"]);
}

#[test]
fn a_repository_with_no_commits_says_so() {
    let Some(repository) = Repository::with(&[]) else { return };
    repository.write("a.txt", "one\n");
    let mut code = repository.serve("code-server");
    assert_has(&code.text("get_git_log", json!({})), &["no commits yet"]);
    assert_has(&code.text("get_git_blame", json!({"file_path": "a.txt"})), &["1 not committed", "no commits yet"]);
    assert_has(&code.text("get_git_diff", json!({})), &["untracked a.txt +1"]);
}
