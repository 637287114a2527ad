//! doc-server on specs that are broken, or that point where it may not go.

use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::json;

use crate::specs::endpoints;
use crate::support::*;

#[test]
fn a_slightly_invalid_spec_gives_what_can_be_read() {
    for (spec, note) in [
        ("paths:\n  /a:\n    get: {}\n", "names no `openapi`"),
        ("openapi: 3.0.0\npaths:\n  a:\n    get: {}\n", "does not start with /"),
        ("openapi: 3.0.0\npaths:\n  /a:\n    get: {}\n    fetch: {}\n", "`fetch` under `/a` is no HTTP method"),
        ("openapi: 3.0.0\npaths:\n  /b: 7\n  /a:\n    get: {}\n", "`/b` is not an object"),
        ("openapi: 3.0.0\npaths:\n  /a:\n    get: {}\n  /a:\n    summary: again\n", "repeated keys"),
        (
            "openapi: 3.0.0\ninfo:\n  version: @project.version@\npaths:\n  /a:\n    get:\n      summary: Note: slow\n",
            "line 3, 7",
        ),
        ("openapi: 3.0.0\npaths:\n  /b: {$ref: '#/paths/~1b'}\n  /a:\n    get: {}\n", "lead only to each other"),
        ("openapi: 3.0.0\npaths:\n  /b: {$ref: gone.yaml}\n  /a:\n    get: {}\n", "no such file"),
        (r#"{"openapi": "3.0.0", "paths": {"/a": {"get": {},},}}"#, "not strict JSON"),
    ] {
        let project = Project::with(&[("api.yaml", spec)]);
        assert_has(&project.serve("doc-server").text("get_api_endpoints", json!({})), &["1 endpoint", "GET /a", note]);
    }
}

#[test]
fn a_login_that_cannot_be_read_is_unknown() {
    let spec = "openapi: 3.0.0\nsecurity: [{key: []}]\npaths:\n  /a:\n    get: {security: [key]}\n    put: {$ref: gone.yaml}\n    post: {}\n";
    let project = Project::with(&[("api.yaml", spec)]);
    assert_eq!(
        endpoints(&mut project.serve("doc-server"), json!({})),
        ["GET /a unknown", "PUT /a unknown", "POST /a required"]
    );
}

#[test]
fn one_unreadable_spec_does_not_hide_another() {
    let project = Project::with(&[
        ("bad.yaml", "openapi: 3.0.0\npaths: [\n"),
        ("good.yaml", "openapi: 3.0.0\npaths: {/a: {get: {}}}\n"),
    ]);
    assert_has(
        &project.serve("doc-server").text("get_api_endpoints", json!({})),
        &["GET /a", "bad.yaml: not read", "line"],
    );
    for (file, cause) in [("bad.yaml", "not valid YAML"), ("gone.yaml", "cannot be read")] {
        assert_has(
            &start("doc-server", &["--spec", &project.path(file)]).error("get_api_endpoints", json!({})),
            &[file, cause],
        );
    }
}

#[test]
fn a_project_with_no_spec_says_what_it_has_instead() {
    let project = Project::with(&[("shop.postman.json", r#"{"info": {"_postman_id": "1"}}"#)]);
    let listing = project.serve("doc-server").json("get_api_endpoints", json!({}));
    assert_eq!(note_codes(&listing), ["no_spec", "unsupported_format"]);
}

#[test]
fn a_reference_to_a_url_or_out_of_the_root_is_noted_and_not_followed() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let project = Project::with(&[
        ("outside.yaml", "get: {summary: forbidden}\n"),
        ("app/.git/item.yaml", "get: {summary: forbidden}\n"),
    ]);
    project.link("app/link.yaml", "../outside.yaml");
    let (url, absolute) =
        (format!("http://{}/item.yaml", listener.local_addr().unwrap()), project.path("outside.yaml"));
    for target in [
        &url,
        "../outside.yaml",
        "%2e%2e/outside.yaml",
        &absolute,
        &format!("file://{absolute}"),
        "link.yaml",
        ".git/item.yaml",
    ] {
        project.write(
            "app/api.yaml",
            format!("openapi: 3.0.0\npaths:\n  /a: {{get: {{}}}}\n  /b: {{$ref: '{target}'}}\n"),
        );
        let listing = project.serve_folder("doc-server", "app").json("get_api_endpoints", json!({"source": "docs"}));
        assert_eq!(
            (&listing["total"], note_codes(&listing)),
            (&json!(1), vec!["ref_not_followed".to_owned()]),
            "{target}"
        );
    }
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock, "nothing connected");
}

#[test]
fn a_spec_built_to_explode_is_bounded() {
    let aliases: String = (1..40).map(|level| format!("x{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    let schemas: String = (1..40)
        .map(|level| format!("S{level}: {{allOf: [{{$ref: '#/S{0}'}}, {{$ref: '#/S{0}'}}]}}\n", level - 1))
        .collect();
    let operation = "get: {responses: {200: {content: {application/json: {schema: {$ref: '#/S39'}}}}}}";
    let project = Project::with(&[
        ("aliases.yaml", &format!("openapi: 3.0.0\nx0: &a0 [1]\n{aliases}")),
        ("nested.json", &format!(r#"{{"openapi": "3.0.0", "x": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000))),
        ("schemas.yaml", &format!("openapi: 3.0.0\npaths:\n  /a:\n    {operation}\nS0: {{type: object}}\n{schemas}")),
    ]);
    let mut doc = project.serve("doc-server");
    assert_has(&doc.text("get_api_endpoints", json!({})), &["aliases.yaml: not read", "nested.json: not read"]);
    assert_has(&doc.text("describe_endpoint", json!({"method": "GET", "route": "/a"})), &["200 S39"]);
}
