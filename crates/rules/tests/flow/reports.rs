use throughline_openapi::Auth;
use throughline_rules::Level;

use crate::{ANALYSER, analyse_with, expect_with, files, flows};

#[test]
fn a_finding_has_its_way_and_only_the_endpoints_whose_input_reaches_it() {
    let findings = flows(
        r#"
--- app.js
const app = require('express')(), passport = require('passport'), find = require('./find');
app.get('/guarded', passport.authenticate('jwt'), (req, res) => find(req.query.q));
app.get('/fixed', (req, res) => find('fixed'));
app.get('/open', (req, res) => {
  const q = req.query.q;
  res.json(find(q));
});
--- find.js
module.exports = function find(name) {
  const text = `select 1 where name = '${name}'`;
  return db.query(text);
};
"#,
    );
    let [finding] = &findings[..] else { panic!("{findings:?}") };
    assert_eq!((finding.cwe, finding.confidence), (Some(89), Level::High));
    assert_eq!(finding.message, "SQL injection: request input reaches query()");
    let way: Vec<_> = finding.flow.iter().map(|step| (step.file.as_str(), step.line)).collect();
    assert_eq!(way, [("app.js", 5), ("app.js", 6), ("find.js", 2), ("find.js", 3)]);
    let endpoints: Vec<_> = finding.endpoints.iter().map(|it| (it.path.as_str(), it.auth)).collect();
    assert_eq!(endpoints, [("/open", Auth::None), ("/guarded", Auth::Required)]);
}

#[test]
fn a_snippets_parameters_and_free_names_are_untrusted() {
    let python = "--- a.py\ndef find(cursor, name, size: int):\n    cursor.execute(f'limit {size}')\n    cursor.execute('select ' + name) # FLAW sql-injection\n";
    expect_with(&ANALYSER, python, true);
    expect_with(
        &ANALYSER,
        "--- a.py\nos.system('ls ' + folder) # FLAW command-injection\nopen(os.path.join('a', FILE))\n",
        true,
    );
    expect_with(
        &ANALYSER,
        "--- a.xml\n<mapper namespace='a'><select id='b'>${c} FLAW sql-injection </select></mapper>",
        true,
    );
}

#[test]
fn calls_that_double_at_each_level_cost_one_summary_each() {
    let levels: String =
        (0..40).map(|at| format!("function f{at}(x) {{ f{0}(x + 'a'); f{0}(x + 'b'); }}\n", at + 1)).collect();
    let fixture =
        format!("--- app.js\n{levels}function f40(x) {{ eval(x); }}\nfunction start(req) {{ f0(req.query.q); }}\n");
    let analysis = analyse_with(&ANALYSER, &files(&fixture), false);
    assert_eq!(analysis.notes, []);
    let [finding] = &flows(&fixture)[..] else { panic!("{:?}", analysis.findings) };
    assert_eq!((finding.line, finding.flow.len(), finding.flow[0].line), (41, 14, 42));
}

#[test]
fn a_language_that_is_only_outlined_is_named() {
    let analysis = analyse_with(&ANALYSER, &files("--- a.php\n<?php function a() {}\n"), false);
    assert!(analysis.notes.iter().any(|note| note.code == "no_data_flow" && note.message.ends_with("PHP")));
}

#[test]
fn what_needs_no_login_comes_first() {
    let findings = flows(
        "--- app.js\nconst app = require('express')(), passport = require('passport');
         app.get('/a', passport.authenticate('jwt'), (req, res) => eval(req.query.a));
         app.get('/b', (req, res) => res.redirect(req.query.b));
         app.get('/c', (req, res) => eval(req.query.c));",
    );
    assert_eq!(Vec::from_iter(findings.iter().map(|it| it.line)), [4, 3, 2]);
}

#[test]
fn a_receiver_that_is_not_declared_goes_by_its_name_or_by_its_query() {
    let java = "--- A.java\nclass A { void find(String name) {
        jdbcTemplate.queryForList(name); // FLAW sql-injection
        restTemplate.getForObject(name, String.class); // FLAW ssrf
        helper.query(\"select 1 where a = \" + name); // FLAW sql-injection
        helper.query(\"by name \" + name); } }";
    expect_with(&ANALYSER, java, true);
    expect_with(&ANALYSER, "--- a.js\nfunction find(text) { pool.query(text); } // FLAW sql-injection", true);
}

#[test]
fn what_is_too_deep_to_follow_is_named() {
    let calls: String = (0..300).map(|at| format!("function f{at}(x) {{ f{}(x); }}\n", at + 1)).collect();
    let nested = format!("<mapper namespace='a'><select id='b'>{}${{c}}", "<if>".repeat(5_000));
    let closed = format!("{nested}{}</select></mapper>", "</if>".repeat(5_000));
    for (fixture, code, place) in [
        (format!("--- a.js\nfunction start(req) {{ f0(req.query.a); }}\n{calls}"), "flow_unfinished", "a.js:1"),
        (format!("--- a.xml\n{nested}"), "bad_mapper", "not valid XML"),
        (format!("--- a.xml\n{closed}"), "bad_mapper", "a.xml:1"),
    ] {
        let notes = analyse_with(&ANALYSER, &files(&fixture), false).notes;
        assert!(notes.iter().any(|note| note.code == code && note.message.contains(place)), "{notes:?}");
    }
}
