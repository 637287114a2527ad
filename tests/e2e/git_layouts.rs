//! The many shapes of a checkout: each is answered as git would, or refused by name.

use serde_json::json;

use crate::support::*;

/// `origin` holds a repository of three commits, for cloning beside it.
fn with_origin() -> Option<Repository> {
    let scratch = Repository::uninitialised(&[("origin/lib/b.txt", "b\n"), ("origin/top.txt", "top\n")])?;
    scratch.git("init -b main origin");
    scratch.git("-C origin config uploadpack.allowFilter true");
    for content in ["one\n", "one\ntwo\n", "one\ntwo\nthree\n"] {
        scratch.write("origin/app/a.txt", content);
        scratch.write("origin/lib/c.txt", content.to_uppercase());
        scratch.git("-C origin add --all");
        scratch.git("-C origin commit -m Grow");
    }
    Some(scratch)
}

fn clone(scratch: &Repository, flags: &str, folder: &str) -> Client {
    scratch.git(&format!("clone {flags} file://{} {folder}", scratch.path("origin")));
    scratch.serve_folder("code-server", folder)
}

/// Edits `file` under the root `folder`, and checks that all three tools see exactly that.
#[track_caller]
fn assert_all_tools_work(scratch: &Repository, folder: &str, file: &str) {
    let mut code = scratch.serve_folder("code-server", folder);
    assert_eq!(code.json("get_git_diff", json!({}))["total"], 0);
    scratch.write(&format!("{folder}/{file}"), "one\n2\nthree\n");
    assert_eq!(field(&code.items("get_git_diff", json!({})), "file"), [file]);
    scratch.assert_history_matches(&mut code, folder, file);
}

#[test]
fn a_subfolder_shows_nothing_above_it() {
    let Some(scratch) = with_origin() else { return };
    scratch.write("origin/top.txt", "changed\n");
    assert_all_tools_work(&scratch, "origin/app", "a.txt");
    let mut code = scratch.serve_folder("code-server", "origin/app");
    assert_eq!(field(&code.items("get_git_diff", json!({"commit": "HEAD~2"})), "file"), ["a.txt"]);
    assert_has(
        &code.error("get_file_content", json!({"file_path": "../top.txt", "revision": "HEAD"})),
        &["outside the root"],
    );
    assert_has(&code.error("get_git_log", json!({"path": ".."})), &["outside the root"]);
    assert_has(&code.error("get_file_content", json!({"file_path": "top.txt", "revision": "HEAD"})), &["top.txt"]);
}

#[test]
fn a_linked_work_tree() {
    let Some(scratch) = with_origin() else { return };
    scratch.git("-C origin worktree add ../linked -b side");
    assert_all_tools_work(&scratch, "linked", "app/a.txt");
    assert_has(
        &scratch.serve_folder("code-server", "linked").error("get_file_content", json!({"file_path": ".git"})),
        &[".git"],
    );
}

#[test]
fn a_submodule() {
    let Some(scratch) = with_origin() else { return };
    scratch.git("init -b main outer");
    scratch.git(&format!("-C outer -c protocol.file.allow=always submodule add {} inner", scratch.path("origin")));
    scratch.git("-C outer commit -m Add");
    let mut outer = scratch.serve_folder("code-server", "outer");
    assert_all_tools_work(&scratch, "outer/inner", "app/a.txt");
    assert_has(&outer.text("get_git_diff", json!({})), &["No changes", "not compared", "inner"]);
    assert_has(
        &outer.text("get_git_diff", json!({"path": "inner"})),
        &["modified inner/app/a.txt +1 -1", "of its own"],
    );
    assert_has(&outer.text("get_git_blame", json!({"file_path": "inner/app/a.txt"})), &["Grow\n2 not committed\n3 "]);
}

#[test]
fn a_root_that_holds_repositories_answers_from_the_one_on_the_path() {
    let Some(scratch) = with_origin() else { return };
    let mut code = scratch.serve("code-server");
    assert_has(&code.error("get_git_log", json!({})), &["not in a git repository", "`path`"]);
    assert_eq!(code.items("get_git_log", json!({"path": "origin/app", "limit": 1})).len(), 3);
    let first = code.json("get_file_content", json!({"file_path": "origin/app/a.txt", "revision": "HEAD~2"}));
    assert_eq!((&first["file"], &first["content"]), (&json!("origin/app/a.txt"), &json!("one\n")));
}

#[test]
fn a_dead_git_link_in_copied_code_is_passed_over() {
    let Some(scratch) = with_origin() else { return };
    scratch.write("origin/app/.git", "gitdir: ../.git/modules/app\n");
    assert_all_tools_work(&scratch, "origin", "app/a.txt");
    scratch.write("origin/app/.gitignore", "a.txt\n");
    let mut code = scratch.serve_folder("code-server", "origin");
    assert_eq!(field(&code.items("search_code", json!({"pattern": "three", "path": "app"})), "file"), ["app/a.txt"]);
    let diff = code.json("get_git_diff", json!({}));
    assert_eq!(field(diff["items"].as_array().unwrap(), "file"), ["app/.gitignore", "app/a.txt"]);
    assert_eq!(note_codes(&diff), [""; 0]);
}

#[test]
fn every_form_of_index() {
    let Some(scratch) = with_origin() else { return };
    for (folder, command) in [
        ("split", "update-index --split-index"),
        ("version4", "update-index --index-version 4"),
        ("sparse", "sparse-checkout set --no-sparse-index app"),
        ("sparse-index", "sparse-checkout set --sparse-index app"),
        ("patterns", "sparse-checkout set --no-cone a.txt"),
    ] {
        let mut code = clone(&scratch, "", folder);
        scratch.git(&format!("-C {folder} {command}"));
        assert_all_tools_work(&scratch, folder, "app/a.txt");
        assert_eq!(
            field(&code.items("get_git_diff", json!({"from": "HEAD~"})), "file"),
            ["app/a.txt", "lib/c.txt"],
            "{folder}"
        );
        assert_eq!(code.json("get_git_blame", json!({"file_path": "lib/c.txt", "revision": "HEAD"}))["total"], 3);
        if folder.starts_with("sparse") {
            assert_has(&code.text("search_code", json!({"pattern": "THREE"})), &["No line matches", "sparse checkout"]);
            assert_has(&code.error("get_file_content", json!({"file_path": "lib/c.txt"})), &["revision=HEAD"]);
        }
    }
}

#[test]
fn a_shallow_clone_says_that_it_is() {
    let Some(scratch) = with_origin() else { return };
    let mut code = clone(&scratch, "--depth 2", "shallow");
    assert_all_tools_work(&scratch, "shallow", "app/a.txt");
    assert_eq!(note_codes(&code.json("get_git_log", json!({}))), ["shallow"]);
    assert_eq!(note_codes(&code.json("get_git_blame", json!({"file_path": "app/a.txt"}))), ["shallow"]);
    assert_has(&code.error("get_git_diff", json!({"from": "HEAD~2"})), &["shallow"]);
    assert_has(&code.everything("get_git_diff", json!({"commit": "HEAD~"})), &["shallow"]);
}

#[test]
fn a_partial_clone_works_where_its_objects_are_and_never_fetches() {
    let Some(scratch) = with_origin() else { return };
    let mut code = clone(&scratch, "--filter=blob:none", "partial");
    let before = scratch.snapshot();
    assert_eq!(code.json("get_git_log", json!({"path": "app/a.txt"}))["total"], 3);
    assert_eq!(code.json("get_git_blame", json!({"file_path": "top.txt"}))["total"], 1);
    assert_has(&code.error("get_git_blame", json!({"file_path": "app/a.txt"})), &["partial clone"]);
    assert_has(
        &code.error("get_file_content", json!({"file_path": "app/a.txt", "revision": "HEAD~"})),
        &["partial clone"],
    );
    let diff = code.json("get_git_diff", json!({"commit": "HEAD", "path": "app"}));
    assert_eq!((&diff["items"][0]["file"], &diff["items"][0]["added"]), (&json!("app/a.txt"), &json!(null)));
    assert_has(&diff["notes"].to_string(), &["partial clone"]);
    assert!(scratch.snapshot() == before);
    scratch.git("-C partial blame app/a.txt");
    assert_all_tools_work(&scratch, "partial", "app/a.txt");
}

#[test]
fn a_clone_with_no_old_trees_says_so() {
    let Some(scratch) = with_origin() else { return };
    let mut code = clone(&scratch, "--filter=tree:0", "treeless");
    assert_eq!(code.json("get_git_log", json!({}))["total"], 3);
    assert_has(&code.error("get_git_log", json!({"path": "app"})), &["partial clone"]);
}

#[test]
fn a_format_that_libgit2_cannot_read_is_refused_by_name() {
    let Some(sha256) = Repository::uninitialised(&[("a.txt", "hit\n")]) else { return };
    sha256.git("init --object-format=sha256");
    sha256.commit("Begin");
    // Marked by hand, since only git 2.45 and later can make one.
    let Some(reftable) = Repository::with(&[("a.txt", "hit\n")]) else { return };
    reftable.write(".git/config", "[core]\n\trepositoryformatversion = 1\n[extensions]\n\trefStorage = reftable\n");
    for (repository, name) in [(sha256, "SHA-256"), (reftable, "reftable")] {
        let mut code = repository.serve("code-server");
        for (tool, arguments) in
            [("get_git_log", json!({})), ("get_git_diff", json!({})), ("get_git_blame", json!({"file_path": "a.txt"}))]
        {
            assert_has(&code.error(tool, arguments), &[name]);
        }
        assert_eq!(code.json("search_code", json!({"pattern": "hit"}))["total"], 1);
    }
}

#[test]
fn a_git_folder_that_points_at_another_repository_is_not_followed() {
    let Some(scratch) = with_origin() else { return };
    scratch.write("by-file/.git", "gitdir: ../origin/.git\n");
    scratch.write("by-link/a.txt", "");
    scratch.link("by-link/.git", "../origin/.git");
    scratch.write("by-commondir/.git/commondir", "../../origin/.git\n");
    scratch.write("by-commondir/.git/HEAD", "ref: refs/heads/main\n");
    for folder in ["by-file", "by-link", "by-commondir"] {
        let mut code = scratch.serve_folder("code-server", folder);
        assert_has(&code.error("get_git_log", json!({})), &["not read"]);
        assert_has(&code.error("get_file_content", json!({"file_path": "top.txt", "revision": "HEAD"})), &["not read"]);
    }
}
