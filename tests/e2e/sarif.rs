//! run_static_analysis as SARIF, judged by the standard's own schema.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

const VALIDATE: &str = "
const Ajv = require('ajv');
const ajv = new Ajv({schemaId: 'id', format: 'full', allErrors: true});
ajv.addMetaSchema(require('ajv/lib/refs/json-schema-draft-04.json'));
const schema = require('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
if (!ajv.validate(schema, require(process.argv[1]))) console.log(ajv.errorsText());
";

/// What the schema has against `log`. None, with the test skipped, where it is not installed.
pub fn faults(log: &Value) -> Option<String> {
    let home = programs::installed_for_tests();
    if !home.join("node_modules/@microsoft/jest-sarif").exists() {
        programs::report_missing("SARIF's schema");
        return None;
    }
    let scratch = Project::with(&[("log.json", &log.to_string())]);
    let output =
        Command::new("node").current_dir(home).args(["-e", VALIDATE, &scratch.path("log.json")]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(String::from_utf8(output.stdout).unwrap())
}

#[track_caller]
pub fn valid_run(code: &mut Client, mut arguments: Value) -> Value {
    arguments["format"] = "sarif".into();
    let mut log: Value = serde_json::from_str(&code.text("run_static_analysis", arguments)).expect("one JSON document");
    assert_eq!(faults(&log).unwrap_or_default(), "");
    log["runs"][0].take()
}

const WEAK: &str = "import hashlib\n\nA = hashlib.md5(b'a')\nB = hashlib.sha1(b'b')  # throughline-ignore\n";

#[test]
fn the_schema_does_refuse_a_wrong_log() {
    let Some(faults) = faults(&json!({"version": "2.1.0", "runs": [{"tool": {"driver": {}}, "result": []}]})) else {
        return;
    };
    assert_has(&faults, &["required property 'name'", "additional properties"]);
}

#[test]
fn a_log_has_rules_places_and_fingerprints() {
    let project = Project::with(&[("订单 #1/sign.py", WEAK), ("node_modules/x/index.js", "")]);
    let mut code = project.serve("code-server");
    let (run, finding) = (valid_run(&mut code, json!({})), code.items("run_static_analysis", json!({})).remove(0));
    let (result, rule) = (&run["results"][0], &run["tool"]["driver"]["rules"][0]);
    assert_eq!([&result["ruleId"], &rule["id"], &result["level"]], ["weak-hash", "weak-hash", "warning"]);
    assert_eq!(rule["properties"]["tags"], json!(["security", "external/cwe/cwe-328"]));
    assert_eq!(result["partialFingerprints"]["throughline/v1"], finding["fingerprint"]);
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "%E8%AE%A2%E5%8D%95%20%231/sign.py");
    assert_eq!(place["region"]["startLine"], 3);
    assert_eq!(run["invocations"][0]["toolExecutionNotifications"][0]["descriptor"]["id"], "vendored");

    assert_eq!(valid_run(&mut code, json!({"suppressed": true}))["results"][0]["suppressions"][0]["kind"], "inSource");
    assert_eq!(valid_run(&mut code, json!({"rules": "weak-cipher"}))["results"], json!([]));
}

#[test]
fn each_page_is_a_whole_log_that_says_it_is_a_part() {
    let project = Project::with(&[]);
    (0..9).for_each(|number| project.write(&format!("part{number}.py"), WEAK));
    let mut code = start("code-server", &["--root", &project.path(""), "--max-reply-bytes", "4096"]);
    let (mut cursor, mut results) = (Value::Null, 0);
    loop {
        let mut run = valid_run(&mut code, json!({"cursor": cursor}));
        assert_has(&run["invocations"].to_string(), &["This log is a part", "of 9"]);
        results += run["results"].as_array().unwrap().len();
        cursor = run["properties"]["next_cursor"].take();
        if cursor.is_null() {
            break;
        }
    }
    assert_eq!(results, 9);
    let mut cramped = start("code-server", &["--root", &project.path(""), "--max-reply-bytes", "1024"]);
    assert_has(
        &cramped.error("run_static_analysis", json!({"format": "sarif"})),
        &["would not be valid", "--max-reply-bytes"],
    );
}

#[test]
fn findings_since_a_revision_are_marked_new() {
    let Some(repository) = Repository::with(&[("old.py", "")]) else { return };
    repository.write("new.py", WEAK);
    let run = valid_run(&mut repository.serve("code-server"), json!({"base_revision": "HEAD"}));
    assert_eq!(run["results"][0]["baselineState"], "new");
    assert_eq!(places(&run["properties"]["new_suppressions"]), ["weak-hash new.py:4"]);
}
