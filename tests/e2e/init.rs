//! `throughline init`: what it finds, what it writes and what it leaves alone.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::*;

const APP: &str =
    "from flask import Flask\napp = Flask(__name__)\n\n@app.get('/orders')\ndef orders():\n    return ''\n";
const SPEC: &str = "openapi: 3.0.0\ninfo: {title: Shop, version: '1'}\npaths:\n  /orders:\n    get: {responses: {}}\n";

fn project() -> Project {
    Project::with(&[
        ("app.py", APP),
        ("web/A.vue", "<template><p/></template>"),
        ("db/schema.sql", "CREATE TABLE orders (id serial PRIMARY KEY);"),
        ("api.yaml", SPEC),
    ])
}

fn text(project: &Project, path: &str) -> String {
    std::fs::read_to_string(project.path(path)).unwrap()
}

fn config(project: &Project, path: &str) -> Value {
    serde_json::from_str(&text(project, path)).unwrap()
}

#[test]
fn it_says_what_it_found_and_each_client_gets_entries_that_start() {
    let (project, home) = (project(), Project::with(&[]));
    let mut command =
        throughline(&["init", "--client", "claude-code,cursor,vscode,claude-desktop", "--ddl", "db/schema.sql"]);
    let run = Run::of(command.current_dir(project.path("")).env("HOME", home.path("")), "").ending(0);
    let facts = [
        "Python (1 file), Vue (1 file)",
        "Flask, Vue; 1 endpoint",
        "1 table from PostgreSQL DDL in db/schema.sql",
        "API docs: api.yaml",
    ];
    assert_has(&run.out, &facts);
    let desktop = home.snapshot().into_keys().next().unwrap();
    assert!(desktop.ends_with("Claude/claude_desktop_config.json"));
    for (file, key) in [
        (".mcp.json", "mcpServers"),
        (".cursor/mcp.json", "mcpServers"),
        (".vscode/mcp.json", "servers"),
        (desktop.to_str().unwrap(), "mcpServers"),
    ] {
        let entries = config(&project, file)[key].take();
        assert_eq!(entries.as_object().unwrap().len(), 3);
        for (name, tool) in [("code", "list_directory"), ("db", "get_db_schema"), ("doc", "get_api_endpoints")] {
            let entry = &entries[format!("throughline-{name}")];
            let mut server = std::process::Command::new(entry["command"].as_str().unwrap());
            server
                .env_clear()
                .current_dir(home.path(""))
                .args(entry["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
            assert_has(
                &Client::start(&mut server).text(tool, json!({})),
                &[if name == "code" { "app.py" } else { "orders" }],
            );
        }
        assert_has(&crate::support::run(&["report", "--mcp-config", &project.path(file)]).ending(0).out, &facts);
    }
}

#[test]
fn a_config_saved_in_any_way_keeps_its_entries_comments_and_permissions() {
    let own = "{\n  // 团队共用的服务器，请勿删除\n  \"inputs\": [],\n  \"servers\": {\n    \"throughline-code\": { \"url\": \"http://kept\" },\n  }\n}\n";
    let project = Project::with(&[]);
    let (root, path) = (project.path("a \\ \"b\" 订单"), "a \\ \"b\" 订单/.vscode/mcp.json");
    let mut results = Vec::new();
    for (_, bytes) in saved_forms(own).into_iter().take(10) {
        project.write(path, &bytes);
        std::fs::set_permissions(project.path(path), PermissionsExt::from_mode(0o640)).unwrap();
        run(&["init", &root, "--client", "vscode"]).ending(0);
        assert_eq!(text(&project, path).contains("\r\n"), bytes.contains(&b'\r'));
        assert_eq!(std::fs::metadata(project.path(path)).unwrap().permissions().mode() & 0o777, 0o640);
        results.push(text(&project, path).replace('\r', ""));
    }
    assert!(results.iter().all(|result| *result == results[0]));
    assert!(results[0].starts_with(&own[..own.find("},").unwrap()]));
    assert_has(&results[0], &["\"throughline-code-ab\"", "\"throughline-db\"", &json!(root).to_string()]);

    let before = project.snapshot();
    assert_eq!(run(&["init", &root, "--client", "vscode"]).ending(0).out.matches("already there").count(), 3);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn this_projects_entry_is_brought_up_to_date_and_another_projects_is_left() {
    let (project, other) = (project(), Project::with(&[]));
    let mine = json!({"command": "db-server", "args": ["--root", ".", "--dialect", "mysql"], "env": {"DATABASE_URL": "mysql://me:s3cr3t@db/shop"}});
    let theirs = json!({"command": "/opt/code-server", "args": ["--root", other.path("")]});
    project.write(".mcp.json", json!({"mcpServers": {"db": mine, "throughline-code": theirs}}).to_string());
    let run = run(&["init", &project.path(""), "--allow-query", "--dialect", "postgres"]).ending(0);
    assert_has(
        &run.out,
        &[
            "db: its command is now this installation's, and was db-server; it keeps its own --dialect",
            "added --allow-query",
        ],
    );
    assert_lacks(&run.out, &["s3cr3t"]);
    let entries = config(&project, ".mcp.json")["mcpServers"].take();
    assert_eq!((entries.as_object().unwrap().len(), &entries["throughline-code"]), (4, &theirs));
    assert_eq!(
        (&entries["db"]["args"], &entries["db"]["env"]),
        (&json!(["--root", ".", "--dialect", "mysql", "--allow-query"]), &mine["env"])
    );
    assert!(entries["db"]["command"].as_str().unwrap().starts_with('/'));
}

#[test]
fn another_vendors_server_of_the_same_name_is_not_taken_for_ours() {
    let theirs = json!({
        "a": {"command": "npx", "args": ["-y", "@acme/db-server"]},
        "b": {"command": "node", "args": ["doc-server.js", "--root", "."]},
        "c": {"command": "/opt/acme/code-server"},
    });
    let project = Project::with(&[(".mcp.json", &json!({"mcpServers": theirs}).to_string())]);
    assert_eq!(run(&["init", &project.path("")]).ending(0).out.matches(": added").count(), 3);
    let entries = config(&project, ".mcp.json")["mcpServers"].take();
    assert!(["a", "b", "c"].iter().all(|name| entries[name] == theirs[name]));
}

#[test]
fn no_password_is_written() {
    let project = project();
    let urls = [
        "mysql://me:s3cr3t@db/shop",
        "jdbc:mysql://db/shop?user=me&PASSWORD=s3cr3t",
        "postgres://me:12/s3cr3t@db/shop",
        "me:s3cr3t@tcp(db)/shop",
    ];
    for url in urls {
        let run = run(&["init", &project.path(""), "--database", url]).ending(2);
        assert_has(&run.log, &["--database-from"]);
        assert_lacks(&run.log, &["s3cr3t"]);
    }
    assert!(!std::fs::exists(project.path(".mcp.json")).unwrap());
    let run = Run::of(throughline(&["init", &project.path("")]).env("DATABASE_URL", "oracle://me:s3cr3t@db/shop"), "")
        .ending(0);
    assert_has(&run.out, &["DATABASE_URL is set here, and is not written."]);
    assert_lacks(&(text(&project, ".mcp.json") + &run.out), &["s3cr3t"]);
}

#[test]
fn a_config_that_cannot_be_merged_stops_every_write() {
    let (project, outside) = (project(), Project::with(&[]));
    for (broken, cause) in [
        ("{\"mcpServers\": {\"a\": s3cr3t", "not valid JSON at line 1"),
        ("[]", "not a JSON object"),
        ("{\"mcpServers\": []}", "is not an object"),
    ] {
        project.write(".cursor/mcp.json", broken);
        let before = project.snapshot();
        let run = run(&["init", &project.path(""), "--client", "claude-code", "--client", "cursor"]).ending(2);
        assert_has(&run.log, &["mcp.json is left as it is", cause]);
        assert_eq!((project.snapshot(), run.log.contains("s3cr3t")), (before, false));
    }
    project.link(".vscode", &outside.path(""));
    assert_has(&run(&["init", &project.path(""), "--client", "vscode"]).ending(2).log, &["leads out of the project"]);

    let before = project.snapshot();
    assert_has(&run(&["init", &project.path(""), "--dry-run"]).ending(0).out, &["\"throughline-doc\": {"]);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_server_on_the_path_is_never_taken() {
    let alone = Project::with(&[("bin/code-server", "#!/bin/sh\necho > started\n")]);
    std::fs::set_permissions(alone.path("bin/code-server"), PermissionsExt::from_mode(0o755)).unwrap();
    // A copy that this process wrote could still be open in a child that another test is starting.
    assert!(
        std::process::Command::new("cp")
            .arg(throughline(&[]).get_program())
            .arg(alone.path(""))
            .status()
            .unwrap()
            .success()
    );
    alone.write(".mcp.json", json!({"mcpServers": {"code": {"command": "code-server"}}}).to_string());
    for arguments in [&["init"][..], &["report", "--mcp-config", ".mcp.json"]] {
        let mut command = std::process::Command::new(alone.path("throughline"));
        let run =
            Run::of(command.args(arguments).current_dir(alone.path("")).env_clear().env("PATH", alone.path("bin")), "")
                .ending(2);
        assert_has(&run.log, &["Keep the three servers in one folder with throughline"]);
    }
    assert!(!std::fs::exists(alone.path("started")).unwrap());
}
