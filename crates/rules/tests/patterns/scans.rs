use std::sync::Mutex;

use throughline_core::files::{Listed, PathTest, Walked};

use super::*;

#[test]
fn vue_scripts_have_their_true_lines() {
    let text = "<template>\n  <p>订单 secure: false</p>\n</template>\n<script lang=\"ts\">\nconst a = <Options>{ strictSSL: false }\n\
                </script>\n<script setup lang=\"ts\">\n\nget({ strictSSL: false })\n</script>";
    assert_eq!(lines(&analyse(&[("a.vue", text)]).findings, "tls-check-disabled"), [5, 9]);
}

#[test]
fn deep_nesting_costs_only_its_file() {
    let deep = format!("debugger\nx = {}1{}", "[".repeat(20_000), "]".repeat(20_000));
    let analysis = analyse(&[("deep.ts", &deep), ("plain.ts", "debugger")]);
    let files: Vec<_> = of_rule(&analysis.findings, "debug-print").iter().map(|finding| &finding.file).collect();
    assert_eq!(files, ["plain.ts"]);
    assert!(analysis.notes.iter().any(|note| note.code == "patterns_skipped" && note.message.ends_with("deep.ts")));
}

#[test]
fn a_syntax_error_in_a_project_is_a_note() {
    let analysis = analyse(&[("a.py", "hashlib.md5(a)\ndef f(:\n    pass")]);
    assert_eq!(lines(&analysis.findings, "weak-hash"), [1]);
    assert!(analysis.notes.iter().any(|note| note.code == "syntax_errors" && note.message.ends_with("a.py:2")));
}

#[test]
fn vendored_and_built_settings_are_left_out() {
    let secret = "password: k7Pq2mZw9";
    let files = [("pom.xml", ""), ("target/a.yml", secret), ("node_modules/a/a.yml", secret), ("src/a.yml", secret)];
    assert_eq!(analyse(&files).findings.iter().map(|finding| &finding.file).collect::<Vec<_>>(), ["src/a.yml"]);
}

#[test]
fn a_key_of_many_lines_is_one_finding() {
    let body = "Tm90IGEga2V5IGF0IGFsbCwgb25seSBzb21lIHRleHQgZm9yIGEgdGVzdA\n".repeat(5);
    let key = format!("-----BEGIN PRIVATE KEY-----\n{body}-----END PRIVATE KEY-----\n");
    assert_eq!(lines(&analyse(&[("server.pem", &key)]).findings, "hard-coded-secret"), [2]);
}

struct Watched(Texts, Mutex<Vec<String>>);

impl Snapshot for Watched {
    fn list(&self, wanted: PathTest, closed: PathTest, cancel: &Cancel) -> anyhow::Result<Walked<Listed>> {
        self.0.list(wanted, closed, cancel)
    }

    fn read(&self, path: &str) -> anyhow::Result<Vec<u8>> {
        self.1.lock().unwrap().push(path.into());
        self.0.read(path)
    }
}

#[test]
fn a_second_snapshot_costs_only_what_differs() {
    let analyser = Analyser::new(RuleSet::load(&[]).unwrap());
    let analyse = |edited| {
        let snapshot = Watched(texts(&[("same.py", "size = 1"), ("edited.py", edited)]), Mutex::default());
        with_subject(&snapshot, false, |subject| {
            snapshot.1.lock().unwrap().clear();
            let found = lines(&run(&analyser, subject).findings, "weak-hash");
            (found, snapshot.1.lock().unwrap().contains(&"same.py".into()))
        })
    };
    assert_eq!(analyse("hashlib.md5(a)"), (vec![1], true));
    assert_eq!(analyse("\nhashlib.md5(a)"), (vec![2], false));
    assert_eq!(analyse("hashlib.sha256(a)"), (vec![], false));
}
