//! Ways to look at a reply.

use serde_json::Value;

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} should not be in:\n{text}");
    }
}

/// One field of each item, as text.
pub fn field(items: &[Value], name: &str) -> Vec<String> {
    items.iter().map(|item| item[name].as_str().map_or(item[name].to_string(), str::to_owned)).collect()
}

/// The item of a JSON list that has this `name`.
#[track_caller]
pub fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    let found = list.as_array().into_iter().flatten().find(|item| item["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {list}"))
}

pub fn note_codes(result: &Value) -> Vec<String> {
    field(result["notes"].as_array().expect("every result has notes"), "code")
}

/// Each finding of a JSON list as "rule file:line", sorted.
#[track_caller]
pub fn places(findings: &Value) -> Vec<String> {
    let findings = findings.as_array().expect("a list of findings");
    let [rules, files, lines] = ["rule", "file", "line"].map(|name| field(findings, name));
    let mut places: Vec<_> =
        (0..findings.len()).map(|at| format!("{} {}:{}", rules[at], files[at], lines[at])).collect();
    places.sort();
    places
}
