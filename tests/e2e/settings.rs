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
