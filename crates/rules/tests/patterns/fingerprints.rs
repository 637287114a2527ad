use super::*;

fn prints(path: &str, text: &str, rule: &str) -> Vec<String> {
    let analysis = analyse(&[(path, text)]);
    let found = of_rule(&analysis.findings, rule).into_iter().chain(of_rule(&analysis.suppressed, rule));
    let prints: Vec<_> = found.map(|finding| finding.fingerprint.clone()).collect();
    assert!(!prints.is_empty(), "{text}");
    prints
}

#[test]
fn layout_does_not_count() {
    let original =
        prints("a.js", "function f() {\n  const sum = crypto.createHash('md5').update(a, b);\n}", "weak-hash");
    for text in [
        "\n\n// moved\nother()\nfunction f() {\n  first()\n  const sum = crypto.createHash('md5').update(a, b);\n  last()\n}",
        "function f() {\r\n\tconst sum = crypto.createHash( \"md5\" ).update(a,b)\r\n}\r\n",
        "function f()\n{\n  const sum =\n    crypto\n      .createHash('md5') // why\n      .update(\n a,\n b,\n )\n}",
        "function f() {\n  const sum = crypto.createHash('md5').update(a, b); // throughline-ignore\n}",
    ] {
        assert_eq!(prints("a.js", text, "weak-hash"), original, "{text}");
    }
}

#[test]
fn a_wrapped_object_keeps_its_fingerprint() {
    let [short, wrapped] = ["get(url, { strictSSL: false })", "get(url, {\n  strictSSL: false,\n})"];
    assert_eq!(prints("a.js", short, "tls-check-disabled"), prints("a.js", wrapped, "tls-check-disabled"));
}

#[test]
fn code_and_file_count() {
    let original = prints("a.py", "hashlib.md5(a)", "weak-hash");
    assert_ne!(prints("a.py", "hashlib.md5(b)", "weak-hash"), original);
    assert_ne!(prints("b.py", "hashlib.md5(a)", "weak-hash"), original);
}

#[test]
fn identical_lines_differ_and_a_copy_elsewhere_is_the_new_one() {
    let twice = "def f():\n    hashlib.md5(a)\n    hashlib.md5(a)\n";
    let before = prints("a.py", twice, "weak-hash");
    assert_ne!(before[0], before[1]);
    let after = prints("a.py", &format!("def g():\n    hashlib.md5(a)\n{twice}"), "weak-hash");
    assert_eq!(after[1..], before);
    assert!(!before.contains(&after[0]));
}

#[test]
fn a_secret_leaves_no_trace() {
    let [first, second] = ["k7Pq2mZw9", "another9Value4x"].map(|secret| {
        let text = format!("connect(password=\"{secret}\", verify=False)");
        let findings = analyse(&[("a.py", &text)]).findings;
        assert!(!format!("{findings:?}").contains(secret));
        findings
    });
    assert_eq!(first.len(), 2);
    assert_eq!(first, second);
}
