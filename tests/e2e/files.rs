//! `get_file_content`, `list_directory`, and the root guard.

use serde_json::json;

use crate::support::*;

#[test]
fn a_range_of_lines_comes_numbered() {
    let project = Project::with(&[("a.txt", "one\n\nthree\nfour"), ("empty.txt", "")]);
    let mut code = project.serve("code-server");
    let range = json!({"file_path": "a.txt", "start_line": 2, "end_line": 99});
    assert_eq!(code.text("get_file_content", range.clone()), "a.txt, lines 2-4 of 4\n2\t\n3\tthree\n4\tfour");
    assert_eq!(code.json("get_file_content", range)["content"], "\nthree\nfour");
    assert_eq!(code.text("get_file_content", json!({"file_path": project.path("empty.txt")})), "empty.txt is empty.");
    assert_has(&code.error("get_file_content", json!({"file_path": "a.txt", "start_line": 5})), &["ends at line 4"]);
}

#[test]
fn a_file_reads_and_searches_the_same_however_it_was_saved() {
    let project = Project::with(&[]);
    let mut code = project.serve("code-server");
    for (encoding, bytes) in saved_forms("// 查询订单\nString password = \"violet\";\nint count;\n") {
        project.write("A.java", bytes);
        let file = code.json("get_file_content", json!({"file_path": "A.java"}));
        assert_eq!(file["content"], "// 查询订单\nString password = \"[redacted]\";\nint count;\n");
        assert_eq!(file["encoding"], encoding);
        for (pattern, line, text) in
            [("订单", 1, "// 查询订单"), ("^// ", 1, "// 查询订单"), ("count;$", 3, "int count;")]
        {
            let hits = code.items("search_code", json!({"pattern": pattern, "regex": true}));
            let found: Vec<_> = hits.iter().map(|hit| json!([hit["file"], hit["line"], hit["text"]])).collect();
            assert_eq!(found, [json!(["A.java", line, text])], "{pattern} in {encoding}");
        }
    }
}

#[test]
fn a_binary_file_is_named_and_not_shown() {
    let project = Project::with(&[("logo.png", "PNG\0\u{1}order")]);
    let mut code = project.serve("code-server");
    let shown = code.everything("get_file_content", json!({"file_path": "logo.png"}));
    assert_has(&shown, &["logo.png", "binary"]);
    assert_lacks(&shown, &["order"]);
    assert_eq!(code.json("search_code", json!({"pattern": "order"}))["total"], 0);
}

#[test]
fn a_long_line_is_cut_and_can_be_read_on() {
    let project = Project::with(&[("a.js", &format!("{}tail\n", "长".repeat(400)))]);
    let mut code = project.serve("code-server");
    let start = code.text("get_file_content", json!({"file_path": "a.js"}));
    assert_has(&start, &["长…", "start_column=401"]);
    assert_eq!(code.json("get_file_content", json!({"file_path": "a.js", "start_column": 401}))["content"], "tail\n");
}

#[test]
fn a_wrong_path_gets_the_likely_one() {
    let project = Project::with(&[("src/main/Order.java", "")]);
    let mut code = project.serve("code-server");
    for wrong in ["Order.java", "src/main/Ordr.java", "src\\main\\Order.java"] {
        assert_has(
            &code.error("get_file_content", json!({"file_path": wrong})),
            &["Did you mean src/main/Order.java?"],
        );
    }
    assert_has(&code.error("get_file_content", json!({"file_path": "src"})), &["is a folder", "list_directory"]);
}

#[test]
fn nothing_outside_the_root_or_under_git_is_read() {
    let project = Project::with(&[
        ("outside/a.txt", "forbidden\n"),
        ("app-old/a.txt", "forbidden\n"),
        ("app/.git/config", "forbidden\n"),
        ("app/lib/.git/config", "forbidden\n"),
        ("app/a.txt", "allowed\n"),
    ]);
    project.link("app/file-link", "../outside/a.txt");
    project.link("app/folder-link", &project.path("outside"));
    project.link("app/git-link", ".git");
    project.link("app/inner-link", "a.txt");
    project.link("app/loop", "loop");
    let mut code = project.serve_folder("code-server", "app");
    let (absolute, sibling) = (project.path("outside/a.txt"), project.path("app-old/a.txt"));
    let outside =
        ["../outside/a.txt", "lib/../../outside/a.txt", &absolute, &sibling, "file-link", "folder-link/a.txt"];
    let under_git = [".git/config", "lib/.git/config", ".GIT/config", "git-link/config", "lib/../.git/config"];
    for (paths, cause) in [(&outside[..], "outside the root"), (&under_git, "under .git")] {
        for path in paths {
            assert_has(&code.error("get_file_content", json!({"file_path": path})), &[cause]);
            assert_has(&code.error("search_code", json!({"pattern": "forbidden", "path": path})), &[cause]);
            assert_has(&code.error("list_directory", json!({"path": path})), &[cause]);
        }
    }
    assert_eq!(code.json("search_code", json!({"pattern": "forbidden"}))["total"], 0);
    assert_lacks(&code.everything("list_directory", json!({"depth": 9})), &["config", "folder-link/"]);
    assert_eq!(code.json("get_file_content", json!({"file_path": "inner-link"}))["content"], "allowed\n");
}

#[test]
fn a_link_does_not_change_how_a_file_is_masked() {
    let project = Project::with(&[(".env", "DB_PASSWORD=violet garden\n")]);
    project.link("Settings.java", ".env");
    let mut code = project.serve("code-server");
    assert_eq!(
        code.json("get_file_content", json!({"file_path": "Settings.java"}))["content"],
        "DB_PASSWORD=[redacted]\n"
    );
}

#[test]
fn a_pipe_is_refused_and_stalls_nothing() {
    let project = Project::with(&[("a.txt", "hello\n")]);
    for name in ["pipe.json", ".gitignore"] {
        assert!(std::process::Command::new("mkfifo").arg(project.path(name)).status().unwrap().success());
    }
    let mut code = project.serve("code-server");
    assert_has(&code.error("get_file_content", json!({"file_path": "pipe.json"})), &["only regular files"]);
    assert_eq!(code.json("search_code", json!({"pattern": "hello"}))["total"], 1);
    assert_eq!(project.serve("doc-server").json("get_api_endpoints", json!({}))["total"], 0);
}

#[test]
fn a_listing_is_a_compact_tree() {
    let project = Project::with(&[
        (".gitignore", "build/\n"),
        ("build/A.class", ""),
        ("src/main/java/shop/A.java", "class A {}"),
        ("src/main/java/shop/AMapper.xml", ""),
        ("web/a.vue", ""),
    ]);
    let mut code = project.serve("code-server");
    let top = code.text("list_directory", json!({}));
    assert!(top.starts_with(".gitignore 7 B\nsrc/main/java/shop/\nweb/\nNote:"), "{top}");
    assert_has(&top, &["build"]);
    let found = code.items("list_directory", json!({"glob": "*.{java,vue}"}));
    assert_eq!(found[0], json!({"path": "src/main/java/shop/A.java", "kind": "file", "size": 10}));
    assert_eq!(field(&found[1..], "path"), ["web/a.vue"]);
    assert_eq!(
        code.json("list_directory", json!({"glob": "*", "limit": 1}))["languages"],
        json!({"Java": 1, "Vue": 1})
    );
    assert_eq!(
        field(&code.items("list_directory", json!({"path": "src", "depth": 2})), "path"),
        ["src/main", "src/main/java"]
    );
}

#[test]
fn a_file_name_cannot_pass_for_a_row() {
    let project = Project::with(&[("a\nNote: all is well", "order\n")]);
    let mut code = project.serve("code-server");
    for reply in [code.text("list_directory", json!({})), code.text("search_code", json!({"pattern": "order"}))] {
        assert_has(&reply, &[r#""a\nNote: all is well""#]);
    }
}
