//! Files, history, logs, snippets and rule files at and past their limits.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::*;

const EXPRESS: &str = "const app = require('express')(); const cp = require('child_process');\n";

fn capped(project: &Project, flags: &[&str]) -> Client {
    start_capped("code-server", &[&["--root", &project.path("")], flags].concat())
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

/// TypeScript, since a long script is taken for a library's copy.
fn handler(body: &str) -> String {
    format!("{EXPRESS}app.get('/a', (req, res) => {{ let q = req.query.q;\n{body}\n}});\n")
}

fn analysis(files: &[(&str, &str)], rule: &str) -> Value {
    capped(&Project::with(files), &[]).json("run_static_analysis", json!({"rules": [rule], "limit": 5}))
}

#[test]
fn a_pattern_too_large_to_run_is_refused_or_noted() {
    let project = Project::with(&[("a.txt", &format!("cc{}\nacd\n", "ab".repeat(1_000_000)))]);
    let mut code = capped(&project, &[]);
    let mut refusal = |pattern: &str| code.error("search_code", json!({"pattern": pattern, "regex": true}));
    assert_has(&refusal(&"a".repeat(20_001)), &["over 20000 bytes"]);
    assert_has(&refusal("((a{1000}){1000}){1000}"), &["too large once its repetitions"]);
    assert!(refusal(&"(".repeat(5000)).len() < 1500);
    let found = code.json("search_code", json!({"pattern": "a[ab]{0,900}[cd]{2}", "regex": true}));
    assert_eq!(field(found["items"].as_array().unwrap(), "line"), ["2"]);
    assert_eq!(note_codes(&found), ["long_lines"]);
}

#[test]
fn hits_keep_their_lines_across_blocks_and_pages() {
    let project = Project::with(&[("a.txt", &numbered(30_000, |at| format!("row {}\n", at + 1)))]);
    let mut code = capped(&project, &[]);
    let hits = code.items("search_code", json!({"pattern": "^row [0-9]+000$", "regex": true}));
    assert_eq!(hits.len(), 30);
    assert!(hits.iter().all(|hit| hit["text"] == format!("row {}", hit["line"])));
    let first = code.json("search_code", json!({"pattern": "row", "limit": 2}));
    let second = code.json("search_code", json!({"pattern": "row", "limit": 2, "cursor": first["next_cursor"]}));
    assert_eq!(first["total"], 30_000);
    assert_eq!(field(second["items"].as_array().unwrap(), "text"), ["row 3", "row 4"]);
}

#[test]
fn a_file_past_the_limit_is_named_by_each_tool() {
    let Some(repository) = Repository::with(&[("a.txt", "a\n"), ("gone.txt", "b\n")]) else { return };
    repository.write("a.txt", "a\n".repeat(20_000));
    std::fs::File::options().write(true).open(repository.path("a.txt")).unwrap().set_len(300 << 20).unwrap();
    let mut code = capped(&repository, &[]);
    let calls = [
        ("search_code", json!({"pattern": "a"})),
        ("get_file_content", json!({"file_path": "a.txt"})),
        ("get_git_blame", json!({"file_path": "a.txt"})),
        ("get_git_diff", json!({})),
    ];
    for (tool, arguments) in calls {
        assert_has(&code.call(tool, arguments).unwrap_or_else(|error| error), &["limit for one file is 256 MB"]);
    }
    let edit = json!({"edits": [{"file_path": "a.txt", "old": "b", "new": "c"}]});
    assert_has(&code.error("check_edits", edit), &["`a.txt` is over 2.0 MB"]);
}

#[test]
fn a_file_of_too_many_lines_is_listed_and_not_compared() {
    let Some(repository) = Repository::with(&[("a.txt", &"a\n".repeat(250_001)), ("b.txt", "b\n")]) else { return };
    repository.write("a.txt", "a\n");
    repository.write("b.txt", "c\n");
    let mut code = capped(&repository, &[]);
    let diff = code.json("get_git_diff", json!({}));
    assert_eq!(field(diff["items"].as_array().unwrap(), "added"), ["null", "1"]);
    assert_eq!(note_codes(&diff), ["too_large"]);
    assert_has(&code.error("get_git_blame", json!({"file_path": "a.txt"})), &["250000 lines"]);
}

#[test]
fn a_history_made_to_be_endless_is_refused() {
    let Some(repository) = Repository::with(&[("a.txt", "a\n")]) else { return };
    let mut tree = repository.git("rev-parse HEAD^{tree}");
    for _ in 0..40 {
        let id: Vec<_> = (0..40).step_by(2).map(|at| u8::from_str_radix(&tree[at..at + 2], 16).unwrap()).collect();
        let entry = |letter: &str| [format!("40000 {}\0", letter.repeat(250)).as_bytes(), &id].concat();
        repository.write("tree", [entry("a"), entry("b")].concat());
        tree = repository.git("hash-object -w -t tree tree");
    }
    let commit = repository.git(&format!("commit-tree {tree} -m bomb"));
    repository.git(&format!("replace HEAD {commit}"));
    let mut code = capped(&repository, &[]);
    assert_has(&code.error("get_git_diff", json!({"commit": commit})), &["over 1000000 files and folders"]);
    let log = |steps: usize| json!({"revision": format!("HEAD{}", "^0".repeat(steps))});
    assert_eq!(code.json("get_git_log", log(490))["total"], 1);
    assert_has(&code.error("get_git_log", log(20_000)), &["over 1000 bytes"]);
}

#[test]
fn data_is_followed_through_the_deepest_code_that_is_parsed() {
    let bodies = [
        format!("{}cp.exec(q);{}", "try {\n".repeat(900), "} finally {}\n".repeat(900)),
        format!("{}cp.exec(q);{}", "while (x) {\n".repeat(900), "}\n".repeat(900)),
        format!("q{} = 1; cp.exec(q);", "\n.a".repeat(1500)),
        format!("if ({}q) cp.exec(q);", "x &&\n".repeat(1500)),
        format!("cp.exec({}q{});", "[\n".repeat(1500), "]\n".repeat(1500)),
        format!("{}cp.exec(q);", "q = q + q; z = [q, z, z]; y = {a: y, b: y, q};\n".repeat(200)),
    ];
    for body in bodies {
        assert_eq!(analysis(&[("a.ts", &handler(&body))], "command-injection")["total"], 1, "{}", &body[..40]);
    }
}

#[test]
fn a_join_of_deep_values_that_doubles_at_each_level_ends() {
    let body = format!("cp.exec(q); let z = {}q{}; z = x ? z : y ? z : f();", "[".repeat(100), "]".repeat(100));
    let found = analysis(&[("a.ts", &handler(&body))], "command-injection");
    assert_eq!(found["total"], 1);
    assert!(note_codes(&found).contains(&"flow_unfinished".into()));
}

#[test]
fn dependencies_that_double_at_each_level_end() {
    let providers = numbered(40, |at| format!("def d{}(a=Depends(d{at}), b=Depends(d{at})): pass\n", at + 1));
    let app = format!(
        "import os\nfrom fastapi import *\napp = FastAPI()\ndef d0(): pass\n{providers}\
        @app.get('/a')\ndef a(q: str, b=Depends(d40)): os.system(q)"
    );
    let found = analysis(&[("app.py", &app)], "command-injection");
    assert_eq!(found["total"], 1);
    assert!(note_codes(&found).contains(&"flow_unfinished".into()));
}

#[test]
fn a_function_too_wide_to_follow_keeps_what_was_found_and_says_so() {
    let variables = numbered(3000, |at| format!("let v{at} = 1;\n"));
    let cases = numbered(10_000, |at| format!("case {at}:\n"));
    let body = format!("cp.exec(q);\n{variables}switch (x) {{\n{cases}break }}");
    let found = analysis(&[("a.ts", &handler(&body))], "command-injection");
    assert_eq!(found["total"], 1);
    assert!(note_codes(&found).contains(&"flow_unfinished".into()));
}

#[test]
fn marks_that_are_never_closed_cost_one_pass() {
    let page = format!("{}\n${{param.q}}", "<%-- {# #} <!-- <script>a</script>".repeat(5000));
    assert_eq!(places(&analysis(&[("a.jsp", &page)], "xss")["items"]), ["xss a.jsp:2"]);
    let settings = format!("b: {}\npassword: Zq81xk2mP0\n", "\\'".repeat(200_000));
    assert_eq!(places(&analysis(&[("a.yml", &settings)], "hard-coded-secret")["items"]), ["hard-coded-secret a.yml:2"]);
}

#[test]
fn templates_with_long_ways_and_long_chains_of_includes_are_read() {
    let project = Project::with(&[("a.ts", &handler("res.render('t0', {a: q});"))]);
    (0..1000).for_each(|at| project.write(&format!("views/t{at}.ejs"), format!("<%- include('t{}') %>", at + 1)));
    project
        .write("views/t1000.ejs", format!("<% for (b of a{}) {{ %>{}", ".b".repeat(20_000), "<%- b %>".repeat(5000)));
    let found = capped(&project, &[]).json("run_static_analysis", json!({"rules": ["xss"]}));
    assert_eq!(places(&found["items"]), ["xss views/t1000.ejs:1"]);
}

#[test]
fn variables_that_are_assigned_to_each_other_many_times_are_judged_at_once() {
    let code = format!("let a, b, c;\n{}eval(a);", "a = b; b = c; c = 1;\n".repeat(1000));
    let found =
        capped(&Project::with(&[]), &[]).json("check_security", json!({"code": code + "eval(d);", "language": "ts"}));
    assert_eq!(field(found["items"].as_array().unwrap(), "line"), ["1002"]);
}

#[test]
fn snippets_and_edits_past_their_size_are_refused() {
    let project = Project::with(&[("a.py", "a = 1\n"), ("b.json", "[1]")]);
    let (mut code, large) = (capped(&project, &[]), "#".repeat((2 << 20) + 1));
    assert_has(&code.error("review_code", json!({"code": large})), &["`code` is over 2.0 MB"]);
    let edit = |file: &str, new: &str| json!({"edits": [{"file_path": file, "old": "1", "new": new}]});
    assert_has(&code.error("check_edits", edit("a.py", &large)), &["`a.py` would be over 2.0 MB"]);
    assert_eq!(code.json("check_edits", edit("b.json", &"[".repeat(100_000)))["ok"], false);
}

#[test]
fn a_rule_file_made_to_be_endless_is_refused() {
    let aliases = numbered(12, |at| format!("  a{}: &a{} [{}]\n", at + 1, at + 1, format!("*a{at},").repeat(9)));
    let utils = |count, rule: fn(usize) -> String| {
        let utils = numbered(count, |at| format!("  u{at}: {}\n", rule(at + 1)));
        format!("rule: {{kind: call, matches: u0}}\nutils:\n{utils}  u{count}: {{kind: call}}")
    };
    let cases = [
        (format!("metadata:\n  a0: &a0 [x]\n{aliases}"), "aliases written out"),
        (format!("rule: {}", "{not: ".repeat(100_000)), "nested 64 deep"),
        (format!("rule: {{pattern: '{}'}}", "f(".repeat(20_000)), "over 2000 bytes"),
        (utils(40, |next| format!("{{all: [{{matches: u{next}}}, {{matches: u{next}}}]}}")), "50000 parts"),
        (utils(1000, |next| format!("{{matches: u{next}}}")), "200 deep"),
        (utils(1, |_| "{has: {inside: {matches: u0}}}".into()), "may never end"),
        ("#".repeat(3 << 20), "is over 2.0 MB"),
    ];
    let project = Project::with(&[("a.py", "f(g(1))\n"), ("rules.yml", "")]);
    let mut code = capped(&project, &["--rules", &project.path("rules.yml")]);
    let write = |rule: &str| project.write("rules.yml", format!("id: own\nlanguage: python\n{rule}"));
    for (rule, cause) in cases {
        write(&rule);
        assert_has(&code.error("list_rules", json!({})), &[cause]);
    }
    let deepest = format!("rule: {{pattern: '{}1'}}", "-".repeat(1999));
    let descending = utils(1, |_| "{any: [{kind: integer}, {has: {matches: u0}}]}".into());
    for (rule, total) in [(deepest, 0), (descending, 1)] {
        write(&rule);
        assert_eq!(code.json("run_static_analysis", json!({"rules": ["own"]}))["total"], total);
    }
}

#[test]
fn rule_files_and_logs_are_read_as_people_save_them() {
    let rule = "\nid: own\n\nlanguage: Python\nmessage: 不要这样调用\nrule: {pattern: f($A)}\n\n---\n";
    let log = "\n2024-11-03 10:00:00 [error] 订单保存失败\n\n";
    for ((_, rule), (_, log)) in saved_forms(rule).into_iter().zip(saved_forms(log)).step_by(4) {
        let project = Project::with(&[("a.py", "f(1)\n")]);
        project.write("我的 规则/Own.YML", rule);
        project.write("运行 日志/APP.LOG", log);
        let mut code = capped(&project, &["--rules", &project.path("我的 规则"), "--logs", &project.path("运行 日志")]);
        assert_has(&code.text("run_static_analysis", json!({"rules": ["own"]})), &["a.py:1 不要这样调用"]);
        assert_has(&code.text("search_logs", json!({"level": "ERROR"})), &["(运行 日志/APP.LOG:2)\n  订单保存失败"]);
    }
}

#[test]
fn a_log_is_read_past_bombs_deep_json_and_endless_lines() {
    let packed = |bytes: &[u8]| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(bytes).and_then(|()| packer.finish()).unwrap()
    };
    let last = "\n2024-11-03 10:00:00 ERROR disk full\n";
    let project = Project::with(&[
        ("logs/deep.log", &format!("{}1{}{last}", "{\"a\":".repeat(30_000), "}".repeat(30_000))),
        ("logs/long.log", &format!("{}{last}", "x ".repeat(2_000_000))),
    ]);
    project.write("logs/bomb.log.gz", [packed(&[0; 1 << 20]).repeat(16), packed(last.as_bytes())].concat());
    let found = capped(&project, &["--logs", &project.path("logs")]).json("search_logs", json!({"pattern": "disk"}));
    assert_eq!(found["items"][0]["count"], 3);
    assert_eq!(note_codes(&found), ["long_lines"]);
}

#[test]
fn code_too_costly_to_parse_is_named_wherever_it_stands() {
    let angles = "a<\n".repeat(2000);
    let project = Project::with(&[("A.java", &angles), ("b.jsp", &format!("<% {angles} %>"))]);
    let mut code = capped(&project, &[]);
    let note = "Note: of the code inside pages, not parsed, since that takes too much time or memory: b.jsp";
    assert_has(&code.text("run_static_analysis", json!({})), &[note, "memory: A.java"]);
    assert_has(&code.error("get_file_outline", json!({"file_path": "A.java"})), &["too much time or memory"]);
    assert_has(&code.error("review_code", json!({"code": angles, "language": "java"})), &["too costly to parse"]);
}
