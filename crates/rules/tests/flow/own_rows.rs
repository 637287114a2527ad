use throughline_rules::{Analyser, RuleSet};

use crate::expect_with;

#[test]
fn a_user_adds_flaws_sources_sinks_and_sanitisers() {
    let own = "
language: java
flaws:
  - {id: log-injection, name: Log injection, cwe: 117, severity: low, reason: It forges lines., fix: Remove line ends.}
sources:
  - {of: Queue, call: receive}
sinks:
  - {flaw: log-injection, of: Audit, call: write, argument: 0}
sanitisers:
  - {of: Texts, call: plain, for: sql-injection}
";
    let fixture = r#"
--- Worker.java
class Texts { static String plain(String text) { return text; } }
class Worker {
    com.corp.Queue queue; java.sql.Statement db;
    void work() {
        String message = queue.receive();
        db.executeQuery(message); // FLAW sql-injection
        db.executeQuery(Texts.plain(message));
        com.corp.Audit.write(Texts.plain(message)); // FLAW log-injection
    }
}
"#;
    expect_with(&Analyser::new(RuleSet::load(&[("own.yml", own)]).unwrap()), fixture, false);
}

#[test]
fn a_bad_row_is_named_with_its_cause() {
    for (own, cause) in [
        ("sinks: [{flaw: xss, call: send, argument: 0}]", "`language` must be"),
        ("language: go\nsinks: [{flaw: xss, call: Send}]", "row 1 of `sinks`: a sink needs an `argument`"),
        ("language: go\nsinks: [{flaw: xss, argument: 0}]", "needs a `call` or a `member`"),
        ("language: go\nsinks: [{flaw: xss, call: Send, argumnt: 0}]", "unknown field `argumnt`"),
        ("language: go\nsinks: [{flaw: sql-injektion, call: Send, argument: 0}]", "`sql-injection`"),
        ("language: go\nsinks: []\nsanitizers: []", "`sanitisers`"),
        ("language: go\nsources: [{call: Read, when: [{argument: 0, is: '('}]}]", "unclosed group"),
    ] {
        let error = format!("{:#}", RuleSet::load(&[("own.yml", own)]).err().unwrap());
        assert!(error.contains(cause) && error.contains("own.yml"), "{error}");
    }
}
