//! search_logs: its sources, filters, secrets, limits and pages.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::support::*;

const LOG: &str = "\
2024-11-02 23:59:00.000 DEBUG [main] c.s.Cache - Warmed 12 keys
2024-11-03 10:00:00.000 INFO  [exec-1] c.s.Orders - 订单 1001 已取消，状态已更新
2024-11-03 10:05:00.500 WARN  [exec-2] c.s.Stock - Only 3 left of 'tea'
2024-11-03 10:06:00.000 ERROR [exec-3] c.s.Pay - Payment 77 failed
java.io.IOException: Broken pipe
\tat org.bank.Client.send(Client.java:9)
2024-11-03 10:07:00.000 WARN  [exec-1] c.s.Stock - Only 0 left of 'rice'
2024-11-04 08:00:00.000 WARN  [exec-1] c.s.Mail - No answer
";

/// A server on `project`, with each of `logs` as `--logs`.
pub fn serve(project: &Project, logs: &[&str]) -> Client {
    let root = project.path("");
    let flags = logs.iter().flat_map(|path| ["--logs", path]).chain(["--root", &root]);
    start("code-server", &flags.collect::<Vec<_>>())
}

fn on(log: impl AsRef<[u8]>) -> (Project, Client) {
    let project = Project::with(&[]);
    project.write("app.log", log);
    let client = serve(&project, &["app.log"]);
    (project, client)
}

/// Each group as "LEVEL count first line".
pub fn groups(client: &mut Client, arguments: Value) -> Vec<String> {
    let items = client.items("search_logs", arguments);
    let [levels, counts, messages] = ["level", "count", "message"].map(|name| field(&items, name));
    (0..items.len())
        .map(|at| format!("{} {} {}", levels[at], counts[at], messages[at].lines().next().unwrap()))
        .collect()
}

/// A different word for each number.
fn word(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'k')).collect()
}

#[test]
fn it_is_offered_only_with_logs() {
    let project = Project::with(&[]);
    assert!(!field(&project.serve("code-server").tools(), "name").contains(&"search_logs".into()));
    let mut client = serve(&project, &["app.log"]);
    assert_has(&client.error("search_logs", json!({})), &["cannot use --logs app.log"]);
    project.write("app.log", LOG);
    assert_eq!(client.json("search_logs", json!({}))["total_entries"], 6);
}

#[test]
fn the_shops_logs_lead_to_its_code() {
    let text = start("code-server", &["--config", &shop_config()]).text("search_logs", json!({"level": "warn"}));
    assert_has(
        &text,
        &[
            "ERROR ×2 alike 2024-11-03 10:14:09 to 10:14:31 (logs/access.log:5)",
            "endpoint: GET /orders OrderController.search",
            "endpoint: POST /orders/{id}/cancel",
            "at src/main/java/com/example/shop/order/OrderService.java:22 OrderService.search\n",
            "smtp://orders:[redacted]@",
        ],
    );
}

#[test]
fn repeats_are_grouped_and_the_most_useful_come_first() {
    let (_project, mut client) = on(LOG);
    assert_eq!(
        groups(&mut client, json!({"level": "Warning"})),
        ["ERROR 1 Payment 77 failed", "WARN 2 Only 0 left of 'rice'", "WARN 1 No answer"]
    );
    let stock = &client.items("search_logs", json!({"pattern": "left"}))[0];
    assert_eq!([&stock["first"], &stock["last"]], ["2024-11-03T10:05:00.500", "2024-11-03T10:07:00"]);
    assert_eq!((&stock["log"], &stock["log_line"]), (&json!("app.log"), &json!(7)));
    assert_has(&client.error("search_logs", json!({"level": "loud"})), &["`level` must be"]);
}

#[test]
fn a_pattern_matches_anywhere_in_an_entry_and_its_match_is_shown() {
    let (_project, mut client) = on(LOG);
    assert_eq!(groups(&mut client, json!({"pattern": "broken PIPE"})), [""; 0]);
    assert_eq!(groups(&mut client, json!({"pattern": "broken pipe"})), ["ERROR 1 Payment 77 failed"]);
    assert_eq!(groups(&mut client, json!({"pattern": "tea|已取消", "regex": true})).len(), 2);
    assert_eq!(note_codes(&client.json("search_logs", json!({"pattern": "tea|rice"}))), ["literal"]);
    assert_has(&client.text("search_logs", json!({"pattern": "Client.java"})), &["matched: at org.bank.Client.send("]);
    let whole = client.items("search_logs", json!({"level": "error", "full": true}));
    assert!(LOG.contains(&format!("\n{}\n2024", field(&whole, "message")[0])));
}

#[test]
fn since_and_until_take_dates_times_and_ages() {
    let (project, mut client) = on(LOG);
    let mut count =
        |arguments| client.items("search_logs", arguments).iter().map(|it| it["count"].as_u64().unwrap()).sum::<u64>();
    assert_eq!(count(json!({"since": "2024-11-03", "until": "2024-11-03"})), 4);
    assert_eq!(count(json!({"since": "2024-11-03 10:05", "until": "2024-11-03T10:05:00"})), 1);
    assert_eq!(count(json!({"since": "10:06"})), 3);
    assert_eq!(count(json!({"since": "2 hours ago"})), 0);
    assert_eq!(count(json!({"until": "yesterday"})), 6);
    project.write("app.log", "2024-11-03T10:00:00+08:00 INFO a\n2024-11-03T12:00:00+08:00 INFO b\n");
    assert_eq!(count(json!({"since": "2024-11-03T03:00:00Z"})), 1);
    assert_eq!(count(json!({"since": "2024-11-03 03:00"})), 2);
    assert_has(&client.error("search_logs", json!({"until": "05/06/2024"})), &["`until` must be"]);
    assert_has(&client.error("search_logs", json!({"since": "2024-11-04", "until": "2024-11-03"})), &["is before"]);
}

#[test]
fn what_a_filter_cannot_judge_is_noted() {
    let (project, mut client) = on("listening on :80\n");
    assert_eq!(note_codes(&client.json("search_logs", json!({"level": "warn"}))), ["no_level"]);
    assert_eq!(note_codes(&client.json("search_logs", json!({"since": "2024-11-03"}))), ["no_time"]);
    project.write("app.log", "10:00:00.000 INFO Started\n");
    let found = client.json("search_logs", json!({"since": "2024-11-03"}));
    assert_eq!((note_codes(&found), &found["items"][0]["last"]), (vec!["date_assumed".into()], &json!("10:00:00")));
}

#[test]
fn a_folder_gives_its_ignored_rotated_and_compressed_logs() {
    let entry = |day: u8| format!("2024-11-0{day} 10:00:00 ERROR Disk {day} is full\n");
    let project = Project::with(&[(".gitignore", "*.log*\nlogs/old\n")]);
    let mut packed = GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(entry(1).as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    project.write("logs/app.log", entry(3));
    project.write("logs/app.log.1", entry(2));
    project.write("logs/old/app.log.2.gz", &packed);
    project.write("logs/cut.log.gz", &packed[..12]);
    project.write("logs/app.log.3.zip", b"PK\x03\x04\x14\0a\0b\0c\0");
    project.write("logs/settings.py", "print(1)");
    let mut client = serve(&project, &["logs", "logs/app.log"]);
    let found = client.json("search_logs", json!({}));
    let item = &found["items"][0];
    assert_eq!(json!([item["count"], item["first"], item["log"]]), json!([3, "2024-11-01T10:00:00", "logs/app.log"]));
    assert_eq!(note_codes(&found), ["not_logs", "binary", "unreadable"]);
    assert_eq!(groups(&mut client, json!({"path": "logs/old"})), ["ERROR 1 Disk 1 is full"]);
    assert_has(
        &client.error("search_logs", json!({"path": ".gitignore"})),
        &["names none of the logs", "logs/app.log"],
    );
}

#[test]
fn a_named_path_grants_nothing_beside_it() {
    let outside = Project::with(&[("one.log", "ERROR named\n"), ("two.log", "ERROR sibling\n")]);
    let project = Project::with(&[("logs/app.log", "ERROR own\n")]);
    project.link("logs/far.log", &outside.path("two.log"));
    project.link("logs/far", &outside.path(""));
    let mut client = serve(&project, &["logs", &outside.path("one.log"), "logs/far.log", "logs/far/two.log"]);
    let text = client.text("search_logs", json!({}));
    assert_has(&text, &["named", "own", "links that lead out", "--logs logs/far.log: it is a link"]);
    assert_lacks(&text, &["sibling"]);
    assert_has(&client.error("search_logs", json!({"path": outside.path("two.log")})), &["names none"]);
    assert_has(&client.error("get_file_content", json!({"file_path": outside.path("one.log")})), &["outside the root"]);
    std::fs::remove_file(outside.path("one.log")).unwrap();
    outside.link("one.log", "two.log");
    assert_lacks(&client.text("search_logs", json!({})), &["sibling"]);
}

#[test]
fn no_secret_is_shown_matched_or_told_apart() {
    let key_line = "violetAB".repeat(8);
    let log = |secret: &str| {
        format!(
            r#"10.0.0.1 - - [03/Nov/2024:10:00:00 +0000] "GET /a?token={secret} HTTP/1.1" 200 1 "http://shop.example/?password={secret}"
2024-11-03 10:00:01 INFO Sent headers
Authorization: Token {secret}
Cookie: theme=dark; SESSION={secret}
2024-11-03 10:00:02 ERROR No link to postgres://shop:{secret}@db/shop with password: {secret}
{{"level":30,"msg":"login","req":{{"headers":{{"cookie":"a={secret}"}},"body":{{"password":"{secret} too"}}}},"credentials":{{"one":"{secret}"}}}}
{{"log":"INFO saved {{\"apiKey\":\"{secret}\"}}\n","stream":"stdout","time":"2024-11-03T10:00:03Z"}}
2024-11-03 10:00:04 INFO Loaded -----BEGIN PRIVATE KEY-----
{key_line}
-----END PRIVATE KEY-----
2024-11-03 10:00:05 INFO -----BEGIN RSA PRIVATE KEY-----
2024-11-03 10:00:05 INFO {key_line}
2024-11-03 10:00:05 INFO violetAB
2024-11-03 10:00:05 INFO -----END RSA PRIVATE KEY-----
"#
        )
    };
    let (project, mut client) = on(log("violet"));
    let shown = client.everything("search_logs", json!({"full": true}));
    assert_has(&shown, &["token=[redacted]", "Authorization: Token [redacted]", "shop:[redacted]@db", "apiKey"]);
    assert_lacks(&shown, &["violet", "too"]);
    for pattern in ["viol", "token=v", "redacted", "token=.{6} "] {
        assert_eq!(client.json("search_logs", json!({"pattern": pattern, "regex": true}))["total"], 0, "{pattern}");
    }
    project.write("app.log", log("aDifferentOne"));
    assert_eq!(client.everything("search_logs", json!({"full": true})), shown);
}

#[test]
fn every_encoding_and_line_end_gives_the_same_answer() {
    let (project, mut client) = on(LOG);
    let clean = client.text("search_logs", json!({}));
    for (encoding, bytes) in saved_forms(LOG) {
        project.write("app.log", bytes);
        assert_eq!(client.text("search_logs", json!({})), clean, "{encoding}");
    }
    project.write("app.log", [&vec![0; 300_000], LOG.as_bytes()].concat());
    assert_eq!(client.text("search_logs", json!({})), clean);
    project.write("app.log", [LOG.as_bytes(), b"WARN cut \xe8\xae"].concat());
    assert_has(&client.text("search_logs", json!({})), &["已取消", "not text in the file's encoding"]);
    project.write("app.log", LOG.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_has(&client.text("search_logs", json!({})), &["UTF-16 with no byte order mark"]);
}

#[test]
fn endless_lines_traces_and_variety_are_cut_with_a_note() {
    let (project, mut client) = on(format!("ERROR {}\nWARN after\n", "long ".repeat(200_000)));
    assert_eq!(note_codes(&client.json("search_logs", json!({}))), ["long_lines"]);
    assert_eq!(client.items("search_logs", json!({"pattern": "after"}))[0]["log_line"], 2);

    let frames = "\tat org.lib.Loop.again(Loop.java:7)\n".repeat(12_000);
    project.write("app.log", format!("ERROR Too deep\n{frames}Caused by: java.lang.StackOverflowError\n{frames}"));
    let found = client.json("search_logs", json!({"pattern": "StackOverflow", "level": "error"}));
    assert_has(&found["items"].to_string(), &["Caused by: java.lang.StackOverflowError"]);
    assert_eq!(note_codes(&found), ["long_entries"]);

    project.write(
        "app.log",
        (0..12_000).map(|it| format!("INFO {}\nINFO again {it}\n", word(it))).collect::<String>() + "ERROR rare\n",
    );
    let found = client.json("search_logs", json!({"limit": 2}));
    assert_eq!(field(found["items"].as_array().unwrap(), "count"), ["1", "12000"]);
    assert_eq!(note_codes(&found), ["too_many_groups"]);
}

#[test]
fn pages_hold_while_a_log_grows_and_not_once_it_is_replaced() {
    let (project, mut client) = on(LOG);
    let cursor = client.json("search_logs", json!({"limit": 1}))["next_cursor"].take();
    let next = json!({"limit": 1, "cursor": cursor});
    let repeat = format!("{LOG}2024-11-04 09:00:00.000 WARN  [exec-1] c.s.Stock - Only 1 left of 'tea'\n");
    project.write("app.log", &repeat);
    assert_eq!(serve(&project, &["app.log"]).json("search_logs", next.clone())["items"][0]["count"], 3);
    project.write("app.log", repeat + "FATAL Out of memory\n");
    assert_eq!(client.json("search_logs", next.clone())["items"][0]["count"], 2);
    project.write("app.log", "FATAL Out of memory\n");
    assert_has(&client.error("search_logs", next), &["the data has changed"]);
}

#[test]
fn what_a_search_of_the_logs_hides_is_hidden_from_every_tool() {
    let piece = format!("{} Cookie: theme=vio", "x".repeat(16_000));
    let lines = [
        "2024-11-03 10:00:00 INFO GET /back?code=violet1 200",
        "2024-11-03 10:00:01 INFO login with password 'violet2'",
        "2024-11-03 10:00:02 INFO \x1b[36msid\x1b[0m=violet3",
        r#"{"level":"info","msg":"sent","cookies":{"theme":"violet4"}}"#,
        "{\n  \"msg\": \"sent\",\n  \"cookies\": {\n    \"theme\": \"violet8\"\n  }\n}",
        r#"{"log":"INFO GET /back?a=1\u0026ticket=violet5\nINFO sid=violet6\n","stream":"stdout"}"#,
        &json!({"log": piece, "stream": "stdout"}).to_string(),
        r#"{"log":"let7\n","stream":"stdout"}"#,
        r#"{"level":"info","msg":"nothing to hide"}"#,
    ];
    let log = lines.join("\n") + "\n";
    let Some(repository) = Repository::with(&[("run/app.txt", &log), ("old.log", &log)]) else { return };
    let mut code = start("code-server", &["--root", &repository.path(""), "--logs", &repository.path("run")]);
    let mut replies =
        vec![code.text("search_logs", json!({"full": true})), code.text("get_git_diff", json!({"commit": "HEAD"}))];
    for file in ["run/app.txt", "old.log"] {
        let content = code.text("get_file_content", json!({"file_path": file}));
        assert_has(
            &content,
            &["of 14\n1\t2024-11-03 10:00:00 INFO GET /back?code=[redacted] 200\n", &format!("\n14\t{}", lines[8])],
        );
        let edit = json!({"edits": [{"file_path": file, "old": "10:00:00 INFO GET\nno such line", "new": ""}]});
        replies.extend([
            content,
            code.error("check_edits", edit),
            code.text("get_file_content", json!({"file_path": file, "revision": "HEAD"})),
        ]);
    }
    replies.iter().for_each(|reply| assert_lacks(reply, &["vio", "let7"]));
    for pattern in ["vio", "let7", "redacted"] {
        assert_eq!(code.json("search_code", json!({"pattern": pattern}))["total"], 0, "{pattern}");
    }
    assert_eq!(code.json("search_code", json!({"pattern": "login with"}))["total"], 2);
}
