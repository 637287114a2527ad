//! `search_docs` and `get_doc`.

use serde_json::json;

use crate::support::*;

const GUIDE: &str = "---
title: Shop guide
---
Read this first.

# Orders

An order is placed from the cart. A refund is asked for elsewhere.

## Cancelling

Customers cancel unpaid orders.

### Errors

409 once it has shipped.

Refunds
-------

Money goes back to the card. The field is `refundAmount`.

### Errors

402 where the card has expired.

# Authentication

    password: hunter2-Zq81x
";

const CHINESE: &str =
    "# 订单\n\n## 取消订单\n\n顾客只能取消未付款的订单。\n\n## 对账\n\n财务每天导出订单，核对税额。\n";

const SPEC: &str = "openapi: 3.0.0
paths:
  /coupons/{code}:
    delete:
      summary: Withdraw a coupon
      parameters: [{name: notifyOwner, in: query, example: sample-value}]
";

fn shop() -> Project {
    Project::with(&[("docs/guide.md", GUIDE), ("docs/zh/orders.mdx", CHINESE), ("api.yaml", SPEC)])
}

fn headings(doc: &mut Client, query: &str) -> Vec<String> {
    field(&doc.items("search_docs", json!({"query": query})), "heading")
}

#[test]
fn the_section_that_is_about_the_query_comes_first() {
    let project = shop();
    let mut doc = project.serve("doc-server");
    for (query, expected) in [
        ("how do I get refunded?", &["Refunds", "Orders"][..]),
        ("cancellation", &["Cancelling"]),
        ("refund errors", &["Refunds > Errors", "Refunds", "Cancelling > Errors", "Orders"]),
        ("amount", &["Refunds"]),
        ("auth", &["Authentication"]),
        ("如何取消", &["取消订单"]),
        ("税", &["对账"]),
        ("coupons", &["DELETE /coupons/{code}"]),
        ("notify_owner", &["DELETE /coupons/{code}"]),
        ("sample-value", &[]),
    ] {
        let mut found = headings(&mut doc, query);
        assert_eq!(found.first().map(String::as_str), expected.first().copied(), "{query}");
        found.retain(|heading| !expected.contains(&heading.as_str()));
        assert_eq!(found, [""; 0], "{query}");
    }
}

#[test]
fn an_excerpt_is_the_part_that_matches() {
    let filler = "Nothing to see here. ".repeat(60);
    let project =
        Project::with(&[("a.md", &format!("# Notes\n\n{filler}\n\n{filler}The **webhook** retries. {filler}\n"))]);
    let hits = project.serve("doc-server").items("search_docs", json!({"query": "webhooks"}));
    let excerpt = hits[0]["excerpt"].as_str().unwrap();
    assert!(excerpt.contains("The webhook retries") && excerpt.len() < 220, "{excerpt}");
    assert_eq!((&hits[0]["file"], &hits[0]["line"]), (&json!("a.md"), &json!(5)));
}

#[test]
fn every_hit_can_be_read_or_says_how() {
    let project = shop();
    let mut doc = project.serve("doc-server");
    for (hit, text) in doc.items("search_docs", json!({"query": "409 402"})).iter().zip(["409", "402"]) {
        let section = doc.json("get_doc", json!({"file_path": hit["file"], "heading": hit["heading"]}));
        assert_has(section["content"].as_str().unwrap(), &[text]);
        assert_eq!(note_codes(&section), [""; 0]);
    }
    let hit = &doc.items("search_docs", json!({"query": "withdraw"}))[0];
    let error = doc.error("get_doc", json!({"file_path": hit["file"], "heading": hit["heading"]}));
    assert_has(&error, &["describe_endpoint with method=DELETE route=/coupons/{code}"]);
}

#[test]
fn a_search_says_what_it_left_out_and_path_looks_there() {
    let project = shop();
    project.write("node_modules/lib/README.md", "# Leftpad\n");
    project.write("huge.md", "leftpad ".repeat(300_000));
    let mut doc = project.serve("doc-server");
    let nothing = doc.json("search_docs", json!({"query": "leftpad"}));
    assert_eq!((&nothing["total"], note_codes(&nothing)), (&json!(0), vec!["too_large".into(), "vendored".into()]));
    assert_eq!(doc.json("search_docs", json!({"query": "leftpad", "path": "node_modules"}))["total"], 1);
    assert_eq!(doc.json("search_docs", json!({"query": "coupon refund", "path": "docs/zh"}))["total"], 0);
    assert_has(&doc.error("get_doc", json!({"file_path": "huge.md"})), &["2.0 MB", "get_file_content"]);
    assert_has(&doc.error("search_docs", json!({"query": "?!"})), &["`query` has no word"]);
}

#[test]
fn a_section_comes_with_its_subsections() {
    let project = shop();
    let mut doc = project.serve("doc-server");
    for heading in ["Cancelling", "## cancelling", "#cancelling", "Orders > Cancelling", "cancel"] {
        let section = doc.json("get_doc", json!({"file_path": "docs/guide.md", "heading": heading}));
        let content = "## Cancelling\n\nCustomers cancel unpaid orders.\n\n### Errors\n\n409 once it has shipped.\n\n";
        assert_eq!(section["content"], content, "{heading}");
        assert_eq!(section["headings"], json!(["Cancelling", "Cancelling > Errors"]));
    }
    let either = doc.text("get_doc", json!({"file_path": "docs/guide.md", "heading": "Errors"}));
    assert_has(&either, &["409", "also fits `Refunds > Errors`"]);
}

#[test]
fn a_wrong_call_teaches() {
    let (project, outside) = (shop(), Project::with(&[("far.md", "# Far\n")]));
    project.write(".env", "A=1\n");
    project.link("env.md", ".env");
    project.link("far.md", &outside.path("far.md"));
    let mut doc = project.serve("doc-server");
    for (arguments, expected) in [
        (json!({"file_path": "docs/guide.md", "heading": "Refnuds"}), "Did you mean `Refunds`?"),
        (json!({"file_path": "docs/guide.md", "start_line": 99}), "has lines 1-29"),
        (json!({"file_path": "guide.md"}), "Did you mean docs/guide.md?"),
        (json!({"file_path": "docs"}), "is a folder"),
        (json!({"file_path": "api.yaml"}), "get_file_content"),
        (json!({"file_path": "env.md"}), "not a Markdown document"),
        (json!({"file_path": "far.md"}), "outside the root"),
    ] {
        assert_has(&doc.error("get_doc", arguments), &[expected]);
    }
}

#[test]
fn a_long_document_is_read_in_parts_with_nothing_lost() {
    let text: String = (0..400).map(|part| format!("## Part {part}\n\n\"订单\" and more words.\n\n")).collect();
    let project = Project::with(&[("long.md", &text)]);
    let mut doc = start("doc-server", &["--root", &project.path(""), "--max-reply-bytes", "4000"]);
    assert_has(&doc.text("get_doc", json!({"file_path": "long.md"})), &["Headings further on", "start_line="]);
    let (mut read, mut next) = (String::new(), 1);
    while next <= 1600 {
        let part = doc.json("get_doc", json!({"file_path": "long.md", "start_line": next}));
        read += part["content"].as_str().unwrap();
        next = part["end_line"].as_u64().unwrap() + 1;
    }
    assert_eq!(read, text);
}

#[test]
fn a_secret_is_neither_shown_nor_found() {
    let project = shop();
    let mut doc = project.serve("doc-server");
    let replies = doc.everything("get_doc", json!({"file_path": "docs/guide.md"}))
        + &doc.everything("search_docs", json!({"query": "password"}));
    assert_has(&replies, &["password: [redacted]"]);
    assert_lacks(&replies, &["hunter2"]);
    assert_eq!(headings(&mut doc, "hunter2 redacted"), [""; 0]);
}

#[test]
fn every_saved_form_and_each_edit_is_read() {
    let project = Project::with(&[]);
    let mut doc = project.serve("doc-server");
    for (encoding, bytes) in saved_forms(CHINESE) {
        project.write("a.md", bytes);
        assert_eq!(doc.json("get_doc", json!({"file_path": "a.md"}))["content"], CHINESE, "{encoding}");
        assert_eq!(headings(&mut doc, "财务"), ["对账"], "{encoding}");
        project.write("a.md", "");
        assert_eq!(doc.text("get_doc", json!({"file_path": "a.md"})), "a.md is empty.");
        assert_eq!(headings(&mut doc, "财务"), [""; 0]);
    }
}
