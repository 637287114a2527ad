//! Lists in pages, and the cap on a reply.

use serde_json::json;

use crate::support::*;

/// Ninety hits, three to a file.
fn many_hits() -> Project {
    let project = Project::with(&[]);
    (0..30)
        .for_each(|number| project.write(&format!("src/订单{number:02}.txt"), "查询 \"order\" 的详细信息\n".repeat(3)));
    project
}

fn with_small_replies(project: &Project) -> Client {
    start("code-server", &["--root", &project.path(""), "--max-reply-bytes", "1024"])
}

#[test]
fn pages_add_up_to_the_whole_list() {
    let project = many_hits();
    for (tool, arguments, total) in
        [("search_code", json!({"pattern": "order"}), 90), ("list_directory", json!({"depth": 2}), 31)]
    {
        let whole = project.serve("code-server").json(tool, arguments.clone());
        assert_eq!(
            (&whole["total"], &whole["total_exact"], whole.get("next_cursor")),
            (&json!(total), &json!(true), None)
        );
        assert_eq!(json!(with_small_replies(&project).items(tool, arguments)), whole["items"]);
    }
}

#[test]
fn text_pages_keep_to_the_cap_and_say_how_to_go_on() {
    let project = many_hits();
    let (mut code, mut cursor, mut hits) = (with_small_replies(&project), None::<String>, 0);
    loop {
        let page = code.text("search_code", json!({"pattern": "order", "cursor": cursor}));
        assert!(page.len() <= 1024, "{page}");
        assert_has(&page, &[&format!("Shown: {}-", hits + 1), " of 90."]);
        hits += page.matches("查询").count();
        let Some((_, rest)) = page.split_once("cursor=") else { break };
        cursor = rest.split(',').next().map(str::to_owned);
    }
    assert_eq!(hits, 90);
}

#[test]
fn a_cursor_works_in_a_later_process() {
    let project = many_hits();
    let first = project.serve("code-server").json("search_code", json!({"pattern": "order", "limit": 4}));
    let arguments = json!({"pattern": "order", "limit": 1, "cursor": first["next_cursor"]});
    let hit = &project.serve("code-server").json("search_code", arguments)["items"][0];
    assert_eq!((&hit["file"], &hit["line"]), (&json!("src/订单01.txt"), &json!(2)));
}

#[test]
fn a_cursor_that_no_longer_holds_is_an_error() {
    let project = many_hits();
    let mut code = project.serve("code-server");
    let cursor = code.json("search_code", json!({"pattern": "order", "limit": 4}))["next_cursor"].take();
    assert_has(&code.error("search_code", json!({"pattern": "查询", "cursor": cursor})), &["other arguments"]);
    assert_has(&code.error("search_code", json!({"pattern": "order", "cursor": "2"})), &["`cursor` must be"]);
    project.write("src/a.txt", "order\n");
    assert_has(&code.error("search_code", json!({"pattern": "order", "cursor": cursor})), &["data has changed"]);
}

#[test]
fn a_long_file_is_read_in_parts_that_lose_nothing() {
    let content: String = (1..=200).map(|number| format!("第 {number} 行\t\"quoted\"\n")).collect();
    let project = Project::with(&[("long.txt", &content)]);
    let (mut code, mut read) = (with_small_replies(&project), String::new());
    while read.len() < content.len() {
        let part =
            code.json("get_file_content", json!({"file_path": "long.txt", "start_line": read.lines().count() + 1}));
        assert!(part.to_string().len() <= 1024);
        read += part["content"].as_str().unwrap();
        assert_eq!(note_codes(&part).contains(&"truncated".into()), read.len() < content.len());
    }
    assert_eq!(read, content);
}

#[test]
fn one_item_larger_than_a_reply_is_cut_and_says_so() {
    let columns: Vec<_> = (0..200).map(|number| format!("column_{number} text")).collect();
    let project = sqlite_database(&format!("create table wide ({})", columns.join(", ")));
    let mut db = start("db-server", &["--database", &project.path("app.db"), "--max-reply-bytes", "1024"]);
    for format in ["text", "json"] {
        for tool in ["get_db_schema", "describe_table"] {
            let reply = db.text(tool, json!({"table": "wide", "format": format}));
            assert!(reply.len() <= 1024, "{reply}");
            assert_has(&reply, &["column_0", "--max-reply-bytes"]);
        }
    }
    assert_has(&db.text("describe_table", json!({"table": "wide", "column": "*_199"})), &["column_199"]);
}
