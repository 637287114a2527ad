//! A project's own connection settings: listed when found, and connected to only when named.

use std::net::TcpListener;

use serde_json::json;
use throughline_tests::server_command;

use crate::support::*;

const YAML: &str = "# 数据源配置，主库和从库\nspring:
  application:
    name: @project.name@
  profiles:
    active: dev
  datasource:
    username: shop
    password: ${DB_PASSWORD:violetgarden}
    druid:
      master:
        url: jdbc:mysql://${DB_HOST:db}:3306/shop?useUnicode=true
      slave:
        url:
---
spring.config.activate.on-profile: dev
spring.datasource.url: jdbc:h2:mem:shop;PASSWORD=violetgarden
";

#[test]
fn settings_are_listed_masked_and_never_connected_to() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let place = listener.local_addr().unwrap();
    let project = Project::with(&[
        (".gitignore", ".env\n"),
        (".env", &format!("export DATABASE_URL=\"postgres://app:violetgarden@{place}/app\" # live\n")),
        (
            "api/.env.local",
            "DB_CONNECTION=mysql\nDB_HOST=db\nDB_DATABASE=api\nDB_USERNAME=api\nDB_PASSWORD='violet#garden'\n",
        ),
        (
            "api/jdbc.properties",
            "a.url = jdbc:mysql://a/x?user=u&password=violetgarden\nb.url: mysql://u:violet/gar@den@b/x\n",
        ),
        ("src/application.yml", YAML),
        ("src/application-bad.yml", "password: violetgarden: [\n"),
    ]);
    let mut db = project.serve("db-server");
    let expected = format!(
        " .env:1 postgres://{place}/app user app password [redacted]
 api/.env.local:2 mysql://db/api user api password [redacted]
 api/jdbc.properties:1 jdbc:mysql://a/x user u password [redacted]
 api/jdbc.properties:2 mysql://b/x password [redacted]
 src/application.yml:17 jdbc:h2:mem:shop user shop password [redacted]
 src/application.yml:12 jdbc:mysql://db:3306/shop user shop password [redacted]\n"
    );
    let shown = db.everything("get_db_schema", json!({}));
    assert_has(
        &shown,
        &[&expected, "--database-from", "application-bad.yml: its connection settings were not read", "no DDL"],
    );
    assert_lacks(&shown, &["violet", "gar@"]);
    assert!(listener.accept().is_err(), "a connection was made");
}

#[test]
fn a_named_file_is_connected_to_with_its_own_login() {
    for live in Live::on_each_engine("CREATE TABLE reached (id int)").filter(|live| live.engine != Engine::Sqlite) {
        let (scheme, place) = live.url.split_once(&format!("://tester:{PASSWORD}@")).unwrap();
        let (port, name) = place.split_once(':').unwrap().1.split_once('/').unwrap();
        let files = [
            (
                "application.yml",
                format!(
                    "# 数据库连接配置\ndb: &login tester\nspring:\n  datasource:\n    url: jdbc:{scheme}://{place}?useSSL=false\n    username: *login\n    password: \"{PASSWORD}\"\n"
                ),
            ),
            (
                "application.properties",
                format!(
                    "spring.datasource.url=jdbc\\:{scheme}://{place}\nspring.datasource.username=test\\\n  er\nspring.datasource.password=${{secret}}\nsecret={PASSWORD}\n"
                ),
            ),
            (".env", format!("DATABASE_URL={}\n", live.url)),
            (
                "parts.env",
                format!(
                    "DB_TYPE={scheme}\nDB_HOST=127.0.0.1\nDB_PORT={port}\nDB_NAME={name}\nDB_USER=tester\nDB_PASSWORD={PASSWORD}\n"
                ),
            ),
        ];
        let project = Project::with(&[]);
        for (file, text) in files {
            let mut db = start("db-server", &["--root", &project.path(""), "--database-from", file]);
            for (encoding, bytes) in saved_forms(&text) {
                project.write(file, bytes);
                assert_eq!(field(&db.items("get_db_schema", json!({})), "name"), ["reached"], "{file} in {encoding}");
            }
        }
    }
}

#[test]
fn the_auditors_own_credentials_never_go_to_a_projects_address() {
    let Some(database) = Database::postgres("CREATE TABLE reached (id int)") else { return };
    let project =
        Project::with(&[("pgpass", &format!("*:*:*:*:{PASSWORD}\n")), (".pgpass", &format!("*:*:*:*:{PASSWORD}\n"))]);
    for file in ["pgpass", ".pgpass"] {
        std::fs::set_permissions(project.path(file), std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
    }
    let call = |flags: [&str; 2]| {
        let mut command = server_command("db-server");
        let own = [
            ("PGPASSWORD", PASSWORD),
            ("PGUSER", "tester"),
            ("DB_PASSWORD", PASSWORD),
            ("PGPASSFILE", &project.path("pgpass")),
            ("HOME", &project.path("")),
        ];
        Client::start(command.current_dir(project.path("")).envs(own).args(flags)).call("get_db_schema", json!({}))
    };
    let place = format!("127.0.0.1:{}/{}", database.port, database.name);
    assert_has(&call(["--database", &format!("postgres://{place}")]).unwrap(), &["reached"]);
    for (settings, reason) in [
        (format!("DATABASE_URL=postgres://tester@{place}"), "refused the connection"),
        (format!("DATABASE_URL=postgres://{place}"), "gives no user"),
        (
            format!("DATABASE_URL=jdbc:postgresql://{place}\nDATABASE_USER=tester\nDATABASE_PASSWORD=${{DB_PASSWORD}}"),
            "none is filled from the environment",
        ),
        (format!("DATABASE_URL=postgres://tester@{place}?host={}", project.path("")), "names no host"),
        ("DATABASE_URL=jdbc:oracle:thin:@db:1521/shop".into(), "oracle, which is not supported"),
        ("PORT=8080".into(), "names no database"),
    ] {
        project.write(".env", &settings);
        assert_has(&call(["--database-from", ".env"]).unwrap_err(), &[reason]);
    }
}

#[test]
fn a_sqlite_file_in_the_settings_must_lie_under_the_root() {
    let (project, outside) =
        (sqlite_database("CREATE TABLE near (id int)"), sqlite_database("CREATE TABLE far (id int)"));
    let mut db = start(
        "db-server",
        &["--root", &project.path(""), "--database-from", "src/main/resources/application.properties"],
    );
    project.write("src/main/resources/application.properties", "spring.datasource.url=jdbc:sqlite:app.db");
    assert_has(&db.text("get_db_schema", json!({})), &["near"]);
    project.write(
        "src/main/resources/application.properties",
        format!("spring.datasource.url=jdbc:sqlite:{}", outside.path("app.db")),
    );
    assert_has(&db.error("get_db_schema", json!({})), &["not under the root"]);
}
