//! What db-server finds with only a root.

use serde_json::json;

use crate::support::*;

const MYSQL: &str = "CREATE TABLE orders (id int) ENGINE=InnoDB; CREATE TABLE users (id int);";
const POSTGRES: &str = "CREATE TABLE orders (id serial); CREATE TABLE users (id serial);";

fn overview(files: &[(&str, &str)]) -> String {
    Project::with(files).serve("db-server").text("get_db_schema", json!({}))
}

#[test]
fn of_one_schema_in_several_forms_one_is_read_and_the_rest_are_named() {
    let forms = [
        ("db/mysql/schema.sql", MYSQL),
        ("db/postgres/schema.sql", POSTGRES),
        ("db/h2/schema.sql", "CREATE TABLE orders (id int); CREATE TABLE users (id int); CREATE TABLE more (id int);"),
        (
            "src/test/resources/fixture.sql",
            "CREATE TABLE a (id serial); CREATE TABLE b (id int); CREATE TABLE c (id int);",
        ),
        ("node_modules/jobs/schema.sql", "CREATE TABLE jobs (id serial);"),
    ];
    for (url, chosen, other) in [
        ("mysql", "MySQL DDL from db/mysql", "db/postgres"),
        ("postgresql", "PostgreSQL DDL from db/postgres", "db/mysql"),
    ] {
        let settings = format!("spring.datasource.url=jdbc:{url}://db/shop");
        let text = overview(&[forms.as_slice(), &[("application.properties", &settings)]].concat());
        assert_has(
            &text,
            &[
                chosen,
                ": 2 tables.",
                &format!("not read unless --ddl names it: {other}/schema.sql"),
                "node_modules/jobs",
            ],
        );
    }
    let project = Project::with(&forms);
    assert_has(
        &start("db-server", &["--root", &project.path(""), "--dialect", "mysql"]).text("get_db_schema", json!({})),
        &["from db/mysql"],
    );
}

#[test]
fn migrations_beat_a_dump_and_a_modules_own_tables_are_added() {
    let text = overview(&[
        (
            "docs/old.sql",
            "CREATE TABLE orders (id serial); CREATE TABLE users (id int); CREATE TABLE dropped (id int);",
        ),
        ("db/migration/V1__init.sql", POSTGRES),
        ("db/migration/V2__more.sql", "ALTER TABLE orders ADD total int;"),
        ("sql/quartz.sql", "CREATE TABLE jobs (id int);"),
        ("sql/seed.sql", "INSERT INTO users VALUES (1);"),
    ]);
    assert_has(
        &text,
        &["from db/migration/ (2 files), sql/quartz.sql", "3 tables", "total integer", "--ddl names it: docs/old.sql"],
    );
    assert_lacks(&text, &["dropped", "seed.sql"]);
}

#[test]
fn a_sqlite_file_is_found_even_when_ignored_and_is_preferred_for_queries() {
    let project = sqlite_database("CREATE TABLE live (id int); INSERT INTO live VALUES (7)");
    project.write(".gitignore", "*.db\n");
    project.write("thumbs.db", "no database");
    assert_has(&project.serve("db-server").text("get_db_schema", json!({})), &["from app.db", "\nlive\n"]);
    project.write("schema.sql", POSTGRES);
    assert_has(
        &project.serve("db-server").text("get_db_schema", json!({})),
        &["from schema.sql", "--database names one: app.db"],
    );
    let mut db = start("db-server", &["--root", &project.path(""), "--allow-query"]);
    assert_has(
        &db.text("db_query", json!({"sql": "SELECT * FROM live"})),
        &["\n7", "app.db: this SQLite file was found"],
    );
    project.link("app.db-wal", "/etc/hostname");
    assert_has(&db.refusal("SELECT 1"), &["app.db-wal is not a regular file"]);
}

#[test]
fn nothing_outside_the_root_is_found() {
    let (outside, project) = (sqlite_database("CREATE TABLE far (id int)"), Project::with(&[]));
    outside.write("far.sql", POSTGRES);
    project.link("app.db", &outside.path("app.db"));
    project.link("far.sql", &outside.path("far.sql"));
    assert_has(&project.serve("db-server").error("get_db_schema", json!({})), &["no DDL", "--ddl", "--database"]);
}

#[test]
fn a_source_named_higher_up_is_not_joined_by_one_from_lower_down() {
    let project = sqlite_database("CREATE TABLE live (id int)");
    project.write("schema.sql", POSTGRES);
    project.write("config.json", r#"{"ddl": ["schema.sql"], "dialect": "mysql"}"#);
    let engine = |flags: &[&str]| {
        let mut command = throughline_tests::server_command("db-server");
        let mut db = Client::start(command.current_dir(project.path("")).env("DATABASE_URL", "app.db").args(flags));
        db.text("get_db_schema", json!({}))
    };
    assert_has(&engine(&[]), &["SQLite 3"]);
    assert_has(&engine(&["--ddl", "schema.sql"]), &["PostgreSQL DDL"]);
    assert_has(&engine(&["--config", "config.json"]), &["MySQL DDL"]);
    assert_has(&engine(&["--config", "config.json", "--database", "app.db"]), &["SQLite 3"]);
    assert_has(&engine(&["--ddl", "schema.sql", "--database", "app.db"]), &["SQLite 3", "--ddl is not read"]);
}
