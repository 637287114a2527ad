//! run_static_analysis with `base_revision`.

use serde_json::json;

use crate::support::*;

const TOOL: &str = "run_static_analysis";

const OLD: &str = "import hashlib


def sign(data: bytes) -> str:
    return hashlib.md5(data).hexdigest()
";

const ADDED: &str = "

def seal(data: bytes) -> str:
    return hashlib.sha1(data).hexdigest()
";

fn since(code: &mut Client, revision: &str) -> Vec<String> {
    places(&code.json(TOOL, json!({"base_revision": revision}))["items"])
}

#[test]
fn only_what_is_new_is_listed_wherever_the_old_has_moved() {
    let Some(repository) = Repository::with(&[("sign.py", OLD)]) else { return };
    let mut code = repository.serve("code-server");
    assert_has(&code.text(TOOL, json!({"base_revision": "HEAD"})), &["No new findings"]);

    repository.write("sign.py", format!("# Signatures.\n\n{OLD}{ADDED}"));
    repository.write("untracked.py", OLD);
    let added = ["weak-hash sign.py:11", "weak-hash untracked.py:5"];
    assert_eq!(since(&mut code, "HEAD"), added);
    assert_eq!(code.json(TOOL, json!({}))["total"], 3);

    let first = repository.git("rev-parse HEAD");
    repository.commit("Seal");
    assert_eq!(since(&mut code, "HEAD"), [""; 0]);
    assert_eq!(since(&mut code, "HEAD~1"), added);
    assert_eq!(code.json(TOOL, json!({"base_revision": "HEAD~1"}))["base"], first);
}

#[test]
fn a_renamed_file_or_function_brings_nothing_new() {
    let Some(repository) = Repository::with(&[("sign.py", &format!("{OLD}{ADDED}"))]) else { return };
    std::fs::remove_file(repository.path("sign.py")).unwrap();
    let renamed = format!("{OLD}{ADDED}").replace("def sign", "def signature");
    repository.write("crypto/signing.py", format!("{renamed}\nKEY = hashlib.md5(b'k')\n"));
    let mut code = repository.serve("code-server");
    assert_eq!(since(&mut code, "HEAD"), ["weak-hash crypto/signing.py:11"]);
    repository.commit("Move");
    assert_eq!(since(&mut code, "HEAD~1"), ["weak-hash crypto/signing.py:11"]);
}

#[test]
fn a_copy_of_an_old_flaw_is_new() {
    let Some(repository) = Repository::with(&[("sign.py", OLD)]) else { return };
    repository.write("sign.py", format!("{OLD}{}", ADDED.replace("sha1", "md5")));
    assert_eq!(since(&mut repository.serve("code-server"), "HEAD"), ["weak-hash sign.py:9"]);
}

#[test]
fn new_suppressions_are_listed_and_old_ones_are_not() {
    let silenced = |text: &str| text.replace("hexdigest()", "hexdigest()  # throughline-ignore");
    let Some(repository) = Repository::with(&[("old.py", &silenced(OLD)), ("sign.py", OLD)]) else { return };
    repository.write("sign.py", silenced(OLD));
    let mut code = repository.serve("code-server");
    let report = code.json(TOOL, json!({"base_revision": "HEAD"}));
    assert_eq!(
        (&report["total"], places(&report["new_suppressions"])),
        (&json!(0), vec!["weak-hash sign.py:5".into()])
    );
    assert_has(&code.text(TOOL, json!({"base_revision": "HEAD"})), &["Newly silenced: weak-hash at sign.py:5."]);
}

#[test]
fn the_root_may_be_a_subfolder_or_hold_the_repository() {
    let Some(repository) = Repository::uninitialised(&[("checkout/api/sign.py", OLD), ("checkout/other.py", "")])
    else {
        return;
    };
    for command in ["init -b main", "add --all", "commit -m Begin"] {
        repository.git(&format!("-C checkout {command}"));
    }
    repository.write("checkout/api/sign.py", format!("{OLD}{ADDED}"));
    repository.write("checkout/other.py", OLD);
    assert_eq!(since(&mut repository.serve_folder("code-server", "checkout/api"), "HEAD"), ["weak-hash sign.py:9"]);
    let report = repository.serve("code-server").json(TOOL, json!({"base_revision": "HEAD", "path": "checkout"}));
    assert_eq!(places(&report["items"]), ["weak-hash checkout/api/sign.py:9", "weak-hash checkout/other.py:5"]);
}

#[test]
fn three_dots_compare_with_where_the_branch_began() {
    let Some(repository) = Repository::with(&[("sign.py", OLD)]) else { return };
    repository.git("branch feature");
    repository.write("sign.py", OLD.replace("md5", "sha256"));
    repository.commit("Mend it on main");
    repository.git("switch feature");
    let mut code = repository.serve("code-server");
    assert_eq!(since(&mut code, "main"), ["weak-hash sign.py:5"]);
    assert_eq!(since(&mut code, "main...HEAD"), [""; 0]);
    assert_has(&code.error(TOOL, json!({"base_revision": "feature..main"})), &["must end at HEAD"]);
}

#[test]
fn a_revision_that_is_not_there_is_an_error_with_its_cause() {
    let Some(repository) = Repository::with(&[("sign.py", OLD)]) else { return };
    assert_has(
        &repository.serve("code-server").error(TOOL, json!({"base_revision": "mian"})),
        &["Did you mean `main`?"],
    );
    repository.commit("Later");
    repository.git(&format!("clone --depth 1 file://{} clone", repository.path("")));
    assert_has(
        &repository.serve_folder("code-server", "clone").error(TOOL, json!({"base_revision": "HEAD~1"})),
        &["shallow"],
    );
    let plain = Project::with(&[("sign.py", OLD)]);
    assert_has(&plain.serve("code-server").error(TOOL, json!({"base_revision": "HEAD"})), &["git repository"]);
}
