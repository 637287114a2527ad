//! The formats of `throughline report`, in each of which a project's text stays text.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use crate::sarif::faults;
use crate::support::*;

const MARKUP: &str = "<img src=x onerror=alert(1)> [link](http://a.example) ``` | *b* @team";

/// Markup and terminal codes in a file's name, a route, a line of code, a column and a commit.
fn hostile() -> Option<Repository> {
    let app = format!(
        "import os\nfrom flask import Flask, request\napp = Flask(__name__)\n\n@app.get('/a|b/`c`/<x>')\ndef a(x):\n    \
         os.system(request.args['c'])  # {MARKUP} </code></style><script>\u{1b}[2J\u{202e}\n\nPASSWORD = 's3cr3t-Pa55word'\n"
    );
    let repository = Repository::with(&[])?;
    repository.write("<b>|`订单\n.py", app);
    repository.write("schema.sql", "CREATE TABLE \"<i>```\" (\"price</pre>\" float);");
    repository.commit(MARKUP);
    Some(repository)
}

#[test]
fn one_run_writes_every_format_and_none_holds_a_secret_or_a_terminal_code() {
    let (Some(repository), scratch) = (hostile(), Project::with(&[])) else { return };
    let names = ["r.HTML", "r.md", "r.json", "r.sarif", "r.txt"];
    let mut command = throughline(&["report", &repository.path(""), "--fail-on", "high"]);
    let run =
        Run::of(command.args(names.iter().flat_map(|name| ["-o", name])).current_dir(scratch.path("")), "").ending(1);
    let [html, _, _, _, text] = names.map(|name| {
        let written = std::fs::read_to_string(scratch.path(name)).unwrap();
        assert_has(&written, &["command-injection", "hard-coded-secret"]);
        assert_lacks(&written, &["Pa55word", "\u{1b}"]);
        written
    });
    assert_eq!(text, run.out);
    assert_has(&text, &["<b>|`订单\\n.py:7", "\\u{1b}[2J\\u{202e}"]);
    assert_has(&html, &["default-src 'none'", "&lt;img src=x onerror=alert(1)&gt;", "&lt;b&gt;|`订单"]);
    assert_lacks(&html, &["<script", "<img", "<i>", "<link", "url(", "@import", "href=\"http", "\u{202e}"]);
}

#[test]
fn a_report_that_is_left_in_the_project_does_not_change_the_next() {
    let app = "from flask import Flask\napp = Flask(__name__)\n\n@app.get('/a')\ndef a():\n    return ''\n\nPASSWORD = 's3cr3t-Pa55word'\n";
    let project = Project::with(&[("app.py", app)]);
    let mut command =
        throughline(&["report", "-o", "out/r.md", "-o", "r.html", "-o", "r.json", "-o", "r.sarif", "-o", "r.txt"]);
    let [first, second] = [(); 2].map(|()| Run::of(command.current_dir(project.path("")), "").ending(0).out);
    assert_eq!(first, second);
}

#[test]
fn markdown_renders_project_text_as_it_is_written() {
    let Some(repository) = hostile() else { return };
    let markdown = run(&["report", &repository.path(""), "--format", "md"]).ending(0).out;
    let (mut shown, mut cells) = (String::new(), Vec::new());
    for event in Parser::new_ext(
        markdown.split_once("-->").unwrap().1,
        Options::ENABLE_TABLES | Options::ENABLE_MATH | Options::ENABLE_STRIKETHROUGH,
    ) {
        match event {
            Event::Text(text) | Event::Code(text) => shown += &text,
            Event::Start(Tag::TableCell) => cells.push(shown.len()),
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::InlineMath(_)
            | Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis) => {
                panic!("{event:?} in:\n{markdown}")
            }
            _ => {}
        }
    }
    assert_has(&shown, &[MARKUP, &format!(" {}", &MARKUP[..60]), "<b>|`订单\\n.py:7", "<i>```", "Not covered"]);
    assert_eq!([&shown[cells[6]..cells[7]], &shown[cells[7]..cells[8]]], ["GET /a|b/`c`/{x}", "no login"]);
}

#[test]
fn sarif_is_valid_and_holds_all_three_layers() {
    let log = run(&["report", &shop(), "--format", "sarif"]).ending(0).json();
    assert_eq!(faults(&log).unwrap_or_default(), "");
    let (results, rules) = (log["runs"][0]["results"].as_array().unwrap(), &log["runs"][0]["tool"]["driver"]["rules"]);
    assert!(
        results.iter().all(|result| rules[result["ruleIndex"].as_u64().unwrap() as usize]["id"] == result["ruleId"])
    );
    assert_has(&field(results, "ruleId").join(" "), &["sql-injection sql-injection docs/", "schema/secret_default"]);
    assert_eq!(results[0]["properties"]["tables"]["reads"], json!(["customers", "orders"]));

    let Some(repository) = hostile() else { return };
    assert_eq!(
        faults(&run(&["report", &repository.path(""), "--format", "sarif"]).ending(0).json()).unwrap_or_default(),
        ""
    );
    let since = run(&["report", &repository.path(""), "--format", "sarif", "--since", "HEAD"]).ending(0).json();
    assert_eq!(since["runs"][0]["results"], json!([]));
}

#[test]
fn colour_is_given_where_it_is_asked_for_unless_no_color_is_set() {
    let project = Project::with(&[("a.py", "A = 1\n")]);
    let mut command = throughline(&["report", &project.path("")]);
    assert_has(&Run::of(command.env("CLICOLOR_FORCE", "1"), "").out, &["\u{1b}[1mAudit of"]);
    let plain = Run::of(command.env("NO_COLOR", "1"), "");
    assert_lacks(&plain.out, &["\u{1b}"]);
    assert_eq!(plain.log, "");
}
