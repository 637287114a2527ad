use super::*;

/// How many findings of `rule` stand, and how many are silenced.
fn counts(path: &str, text: &str, rule: &str) -> (usize, usize) {
    let analysis = analyse(&[(path, text)]);
    (lines(&analysis.findings, rule).len(), lines(&analysis.suppressed, rule).len())
}

#[test]
fn a_comment_silences_its_line_or_alone_the_next() {
    for text in [
        "hashlib.md5(a)  # throughline-ignore",
        "#throughline-ignore\nhashlib.md5(a)",
        "hashlib.md5(a)  # throughline-ignore: eval, weak-hash because the peer wants it",
        "hashlib.md5(a)  # throughline-ignore weak-hash: legacy",
        "hashlib.md5(a)  # throughline-ignore the peer wants it",
        "hashlib.md5(a)  # throughline-ignore -- third-party format",
        "hashlib.md5(a)  # noqa: S324 # throughline-ignore[weak-hash]",
    ] {
        assert_eq!(counts("a.py", text, "weak-hash"), (0, 1), "{text}");
    }
}

#[test]
fn nothing_else_does() {
    for text in [
        "hashlib.md5(a)  # throughline-ignore eval",
        "hashlib.md5(a)  # throughline-ignore weak-hsah",
        "hashlib.md5(a)  # throughline-ignore-file",
        "hashlib.md5(a)  # we could add throughline-ignore",
        "hashlib.md5(a + '# throughline-ignore')",
        "text = '''\n# throughline-ignore\n'''; hashlib.md5(a)",
        "other()  # throughline-ignore\nhashlib.md5(a)",
        "# throughline-ignore\n\nhashlib.md5(a)",
    ] {
        assert_eq!(counts("a.py", text, "weak-hash"), (1, 0), "{text}");
    }
}

#[test]
fn each_syntax_has_its_comments() {
    let cases = [
        ("A.java", "class A {\n/* throughline-ignore */\nString password = \"k7Pq2mZw9\"; }", true),
        ("A.java", "class A { String password = \"k7Pq2mZw9\"; /*throughline-ignore hard-coded-secret*/ }", true),
        ("A.java", "class A { String password = \"k7Pq2mZw9\", url = \"http:// throughline-ignore\"; }", false),
        ("a.go", "package a\nvar dir, password = `\\`, \"k7Pq2mZw9\" // throughline-ignore", true),
        ("a.js", "const quote = /'/, password = 'k7Pq2mZw9' // throughline-ignore it's revoked", true),
        ("a.js", "const a = `\n// throughline-ignore\n`, password = 'k7Pq2mZw9'", false),
        ("a.jsx", "<p>\n{/* throughline-ignore */}\n<Map apiKey=\"k7Pq2mZw9\" />\n</p>", true),
        (
            "a.vue",
            "<template>it's</template>\n<script>\n// throughline-ignore\nlet password = 'k7Pq2mZw9'\n</script>",
            true,
        ),
        ("a.xml", "<a>\n<!-- throughline-ignore hard-coded-secret -->\n<password>k7Pq2mZw9</password></a>", true),
        ("a.xml", "<a b=\"<!-- throughline-ignore -->\"><password>k7Pq2mZw9</password></a>", false),
        ("a.yml", "password: k7Pq2mZw9 # throughline-ignore", true),
        ("a.yml", "{ password: 'k7Pq2mZw9', b: ' # throughline-ignore' }", false),
        ("a.properties", "! throughline-ignore\npassword=k7Pq2mZw9", true),
    ];
    for (path, text, is_silenced) in cases {
        let expected = if is_silenced { (0, 1) } else { (1, 0) };
        assert_eq!(counts(path, text, "hard-coded-secret"), expected, "{text}");
    }
}
