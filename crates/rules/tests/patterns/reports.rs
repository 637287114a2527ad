use throughline_rules::{External, Level};

use super::*;

#[test]
fn what_is_sure_and_severe_comes_first() {
    let text = "delay = random.random()\nprint(a)\ntry: f()\nexcept: pass\nhashlib.md5(a); hashlib.sha1(a)\nget(a, verify=False)";
    let findings = analyse(&[("a.py", text)]).findings;
    let rules: Vec<_> = findings.iter().map(|finding| &finding.rule).collect();
    assert_eq!(rules, ["tls-check-disabled", "weak-hash", "bare-except", "debug-print", "weak-random"]);
}

#[test]
fn another_analysers_findings_are_masked_fingerprinted_and_suppressed() {
    let reported = |rule: &str, file: &str, line| External {
        rule: rule.into(),
        cwe: Some(259),
        severity: Level::Low,
        confidence: Level::Medium,
        file: file.into(),
        line,
        message: "Found\n'k7Pq2mZw9' here".into(),
        fix: String::new(),
    };
    let snapshot = texts(&[("a.py", "password = 'k7Pq2mZw9'  # throughline-ignore B106")]);
    let all = vec![
        reported("B105", "a.py", 1),
        reported("B106", "a.py", 1),
        reported("B105", "a.py", 0),
        reported("B105", "gone.py", 9),
    ];
    let analysis = with_subject(&snapshot, false, |subject| ANALYSER.adopt(all, subject, &Cancel::default()).unwrap());
    assert_eq!((lines(&analysis.findings, "B105"), lines(&analysis.suppressed, "B106")), (vec![0, 1, 9], vec![1]));
    assert_eq!(analysis.findings[1].message, "Found '[redacted]' here");
    assert_ne!(analysis.findings[0].fingerprint, analysis.findings[1].fingerprint);
}
