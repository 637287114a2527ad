use throughline_rules::{Category, Level};

use super::*;

const NO_ALERT: &str = "id: no-alert
language: JavaScript
severity: warning
message: Do not show $TEXT in an alert.
note: Alerts block the page.
rule: { pattern: alert($TEXT) }
fix: toast($TEXT)
ignores: [legacy/**]
metadata: { team: web }
";

fn findings(rules: &str, files: &[(&str, &str)]) -> Vec<Finding> {
    let analyser = Analyser::new(RuleSet::load(&[("own.yml", rules)]).unwrap());
    with_subject(&texts(files), false, |subject| run(&analyser, subject)).findings
}

#[test]
fn a_plain_ast_grep_rule_loads_as_an_editor_saved_it() {
    let saved = format!("\u{feff}---\n{NO_ALERT}---\n").replace('\n', "\r\n");
    let found = findings(&saved, &[("a.ts", "\nalert(name as string)"), ("legacy/b.js", "alert(name)")]);
    let [finding] = &found[..] else { panic!("{found:?}") };
    assert_eq!((&*finding.file, finding.line, finding.severity), ("a.ts", 2, Level::Medium));
    assert_eq!(finding.message, "Do not show name as string in an alert.");
    assert_eq!(finding.fix, "Replace it with `toast($TEXT)`.");
    let rules = RuleSet::load(&[("own.yml", NO_ALERT)]).unwrap();
    let rule = rules.rule("no-alert").unwrap();
    assert_eq!((&*rule.reason, rule.category), ("Alerts block the page.", Category::Quality));
}

#[test]
fn a_message_never_quotes_a_secret() {
    let rule = "id: set\nlanguage: python\nmessage: set to $V\nrule: { pattern: $N = $V }";
    let found = findings(rule, &[("a.py", "password = 'k7Pq2mZw9'\nsize = 3")]);
    let messages: Vec<_> = of_rule(&found, "set").iter().map(|finding| &finding.message).collect();
    assert_eq!(messages, ["set to $V", "set to 3"]);
}

#[test]
fn a_pattern_can_join_an_embedded_rule_or_be_off() {
    let rules = "id: weak-hash\nlanguage: python\ncalls: [legacy.digest]\n---\n".to_owned()
        + &NO_ALERT.replace("warning", "off");
    let found = findings(&rules, &[("a.py", "from legacy import digest as d\nd(a)"), ("a.js", "alert(a)")]);
    assert_eq!(found.iter().map(|it| (&*it.rule, it.cwe, it.line)).collect::<Vec<_>>(), [("weak-hash", Some(328), 2)]);
}

#[test]
fn a_bad_rule_is_named_with_its_file_and_cause() {
    let cases = [
        ("language: rust\nrule: { pattern: f() }", "must be java, javascript"),
        ("language: go\nrule: { kind: no_such_node }", "no_such_node"),
        ("language: go\nrule: { regex: a }", "needs a `kind`"),
        ("language: go\nrule: { kind: identifier, regex: '(' }", "unclosed group"),
        ("language: go\nrule: { patern: f() }", "patern"),
        ("language: go\nseverty: high\nrule: { kind: identifier }", "severty"),
        ("language: go\nseverity: fatal\nrule: { kind: identifier }", "fatal"),
        ("language: go\nfiles: ['[']\nrule: { kind: identifier }", "`files`"),
        ("language: go", "needs a `rule`"),
        ("rule: { kind: identifier }", "needs a `language`"),
    ];
    for (body, cause) in cases {
        let error = format!("{:#}", RuleSet::load(&[("own.yml", &format!("id: mine\n{body}"))]).err().expect(body));
        assert!(["own.yml", "`mine`", cause].iter().all(|part| error.contains(part)), "{error}");
    }
    let taken = RuleSet::load(&[("own.yml", &NO_ALERT.replace("no-alert", "todo"))]).err().unwrap();
    assert!(format!("{taken:#}").contains("a rule of low severity has this id"));
}
