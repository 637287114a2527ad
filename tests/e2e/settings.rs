//! Flags, the config file and the environment.

use serde_json::json;
use throughline_tests::server_command;

use crate::support::*;

/// Folders `flag`, `config` and `env`, each with a file, a database and a spec of its own name.
fn three_sources() -> Project {
    let settings = r#"{"root": "../config", "database": "../config/app.db", "spec": ["../config/api.yaml"]}"#;
    let project = Project::with(&[("settings/project.json", settings)]);
    for name in ["flag", "config", "env"] {
        project.write(&format!("{name}/from_{name}"), "");
        project.write(&format!("{name}/api.yaml"), format!("openapi: 3.0.0\npaths:\n  /from_{name}:\n    get: {{}}\n"));
        Session::sqlite(&project.path(&format!("{name}/app.db")))
            .run(&format!("create table from_{name} (id integer)"));
    }
    project
}

#[test]
fn a_flag_beats_the_config_which_beats_the_environment() {
    let project = three_sources();
    for (server, tool, flag) in [
        ("code-server", "list_directory", "--root=flag"),
        ("db-server", "get_db_schema", "--database=flag/app.db"),
        ("doc-server", "get_api_endpoints", "--spec=flag/api.yaml"),
    ] {
        let flags = ["--config=settings/project.json", flag];
        for (count, winner) in ["from_env", "from_config", "from_flag"].into_iter().enumerate() {
            let mut command = server_command(server);
            command.current_dir(project.path("")).env("WORKSPACE_DIR", "env").env("DB_PATH", "env/app.db");
            let reply = Client::start(command.args(&flags[..count])).text(tool, json!({}));
            assert_has(&reply, &[winner]);
            assert_eq!(reply.matches("from_").count(), 1, "{reply}");
        }
    }
}

#[test]
fn database_url_beats_db_path_unless_it_is_empty() {
    let project = three_sources();
    for (url, winner) in [("sqlite:flag/app.db", "from_flag"), ("", "from_env")] {
        let mut command = server_command("db-server");
        command.current_dir(project.path("")).env("DATABASE_URL", url).env("DB_PATH", "env/app.db");
        assert_has(&Client::start(&mut command).text("get_db_schema", json!({})), &[winner]);
    }
}

#[test]
fn a_config_file_in_the_project_grants_nothing() {
    let settings = r#"{"root": "..", "tools": {"code-server": ["search_code"]}}"#;
    let project =
        Project::with(&[("outside.txt", ""), ("app/config/project.json", settings), ("app/project.json", settings)]);
    let mut code = Client::start(server_command("code-server").current_dir(project.path("app")));
    assert_eq!(field(&code.items("list_directory", json!({})), "path"), ["config", "project.json"]);
}

#[test]
fn tools_can_be_chosen() {
    let project =
        Project::with(&[("c.json", r#"{"tools": {"code-server": ["get_git_log"], "db-server": ["describe_table"]}}"#)]);
    let config = project.path("c.json");
    assert_eq!(field(&start("code-server", &["--config", &config]).tools(), "name"), ["get_git_log"]);
    let mut code = start("code-server", &["--config", &config, "--tools", "list_directory,search_code"]);
    assert_eq!(field(&code.tools(), "name"), ["search_code", "list_directory"]);
    assert_has(&code.error("get_git_log", json!({})), &["has no tool"]);
}

#[test]
fn a_config_file_is_read_however_it_was_saved() {
    let project = Project::with(&[("订单系统/a.txt", "")]);
    for (_, bytes) in saved_forms("{\n  \"root\": \"订单系统\"\n}\n") {
        project.write("c.json", bytes);
        assert_has(
            &start("code-server", &["--config", &project.path("c.json")]).text("list_directory", json!({})),
            &["a.txt"],
        );
    }
}

#[test]
fn a_wrong_config_file_stops_the_server_and_names_the_cause() {
    for (settings, message) in [
        (r#"{"secret_column": "hide"}"#, "Did you mean `secret_columns`?"),
        (r#"{"secret_columns": "drop"}"#, "one of mask, hide"),
        (r#"{"max_reply_bytes": 5}"#, "at least 1024"),
        (r#"{"tools": {"db_server": ["describe_table"]}}"#, "Did you mean `db-server`?"),
        ("{\n\"database\": \"mysql://ann:violet@127.0.0.1/shop\",\n}", "line 3"),
        (r#"{"log_calls": "mysql://ann:violet@127.0.0.1/shop"}"#, "`log_calls` must be true or false"),
    ] {
        let project = Project::with(&[("c.json", settings)]);
        let client = Client::without_handshake(server_command("db-server").args(["--config", &project.path("c.json")]));
        let (status, log) = client.finish();
        assert_eq!(status.code(), Some(2), "{settings}");
        assert_has(&log, &["c.json", message]);
        assert_lacks(&log, &["violet"]);
    }
}

#[test]
fn paths_may_have_spaces_any_script_and_any_letter_case() {
    let saved = |text: &str| format!("\u{feff}\n\n{text}\n\n").replace('\n', "\r\n");
    let project = sqlite_database("create table 订单 (id int)");
    let files = [
        (
            "接口 文档/API.YAML",
            "openapi: 3.0.0\npaths:\n  /a: {$ref: '公共%20部分/路径 a.JSON'}\n  /b: {$ref: '公共 部分\\路径 a.JSON'}",
        ),
        ("接口 文档/公共 部分/路径 a.JSON", r#"{"GET": {"summary": "列表"}}"#),
        ("README.MD", "# 订单\n\nPOST /orders"),
        ("迁移 脚本/1_A.UP.SQL", "cReAtE tAbLe t (id INTEGER PRIMARY KEY AUTOINCREMENT);"),
        ("迁移 脚本/1_A.DOWN.SQL", "DROP TABLE t;"),
        ("迁移 脚本/2_B.UP.SQL", "ALTER TABLE t\n\nADD COLUMN 名称 TEXT;"),
        ("迁移 脚本/NOTES.SQL", "DROP TABLE t;"),
        ("APPLICATION.YML", "url: jdbc:sqlite:数据 库.DB"),
        ("配置 文件.JSON", r#"{"root": ".", "spec": "接口 文档/API.YAML", "ddl": "迁移 脚本"}"#),
    ];
    files.iter().for_each(|(path, text)| project.write(&format!("我的 项目/{path}"), saved(text)));
    let inside = |path: &str| project.path(&format!("我的 项目/{path}"));
    std::fs::rename(project.path("app.db"), inside("数据 库.DB")).unwrap();
    let (root, config) = (inside(""), inside("配置 文件.JSON"));

    for flags in [&["--root", &root][..], &["--root", &root, "--spec", "接口 文档/API.YAML"], &["--config", &config]]
    {
        let endpoints = start("doc-server", flags).json("get_api_endpoints", json!({}));
        assert_eq!(field(endpoints["items"].as_array().unwrap(), "path"), ["/a", "/b", "/orders"], "{flags:?}");
        assert_eq!((&endpoints["items"][1]["summary"], &endpoints["notes"]), (&json!("列表"), &json!([])));
    }
    for flags in [&["--root", &root][..], &["--root", &root, "--ddl", "迁移 脚本"], &["--config", &config]] {
        assert_has(
            &start("db-server", flags).text("get_db_schema", json!({})),
            &["迁移 脚本/ (2 files): 1 table", "名称 TEXT"],
        );
    }
    for flags in [&["--database", &inside("数据 库.DB")][..], &["--root", &root, "--database-from", "APPLICATION.YML"]]
    {
        assert_has(&start("db-server", flags).text("get_db_schema", json!({})), &["\n订单\n"]);
    }
}
