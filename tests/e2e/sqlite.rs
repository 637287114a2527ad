//! db-server on SQLite: its catalog, and leaving its files alone.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::*;

fn serve(project: &Project, file: &str) -> Client {
    start("db-server", &["--database", &project.path(file)])
}

fn table_names(db: &mut Client) -> Vec<String> {
    field(&db.items("get_db_schema", json!({})), "name")
}

const SHOP: &str = r#"
    create table customers (id integer primary key autoincrement, email varchar(120) not null unique);
    create table "Order Lines" ( -- 订单明细
        line_no int not null,
        order_id int not null,
        customer_id int references customers on delete cascade,
        price decimal(10,2) not null default 0 check (price >= 0), -- 单价
        taxed real as (price * 1.13),
        primary key (order_id, line_no)
    );
    create index dear_lines on "Order Lines" (customer_id, abs(price)) where price > 100;
    create view totals as select order_id, sum(price) as total from "Order Lines" group by order_id;
    create trigger tidy after delete on customers begin select 1; end;
    insert into customers (email) values ('a@example.com'), ('b@example.com');
"#;

#[test]
fn a_table_reads_like_its_ddl() {
    let project = sqlite_database(SHOP);
    let expected = "Order Lines -- 订单明细
 line_no INT not null
 order_id INT not null
 customer_id INT -> customers(id) on delete cascade
 price decimal(10,2) not null default 0 -- 单价
 taxed REAL as (price * 1.13)
 primary key (order_id, line_no)
 index dear_lines (customer_id, abs(price)) where price > 100
 check (price >= 0)";
    let text = serve(&project, "app.db").text("get_db_schema", json!({"table": "order*"}));
    assert_eq!(text.split_once("\n\n").unwrap().1, expected);
}

#[test]
fn describe_table_adds_referrers_triggers_rows_and_queries() {
    let project = sqlite_database(SHOP);
    let mut db = serve(&project, "app.db");
    assert_eq!(table_names(&mut db), ["Order Lines", "customers", "totals"]);
    let customers = db.json("describe_table", json!({"table": "CUSTOMERS"}));
    assert_eq!(customers["referenced_by"][0]["table"], "Order Lines");
    assert_eq!(customers["triggers"], json!([{"name": "tidy", "when": "AFTER DELETE"}]));
    assert_eq!(customers["row_estimate"], 2);
    assert_eq!(named(&customers["columns"], "id")["nullable"], false);
    assert_eq!(
        (&customers["indexes"][0]["columns"], &customers["indexes"][0]["unique"]),
        (&json!(["email"]), &json!(true))
    );
    assert_has(
        &db.text("describe_table", json!({"table": "totals"})),
        &["totals (view)", " total", "Query: select order_id"],
    );
    assert_has(&db.error("describe_table", json!({"table": "customer"})), &["Did you mean", "customers"]);
}

#[test]
fn a_name_stays_a_name() {
    let project = sqlite_database(r#"create table "a""; drop table b; --" (id int); create table b (id int);"#);
    let mut db = serve(&project, "app.db");
    assert_eq!(db.json("describe_table", json!({"table": "a\"; drop table b; --"}))["row_estimate"], 0);
    assert_has(&db.error("describe_table", json!({"table": "x' or '1'='1"})), &["no table or view matches"]);
    assert_eq!(table_names(&mut db).len(), 2);
}

#[test]
fn one_broken_view_costs_only_its_columns() {
    let project = sqlite_database(
        "create table a (id int); create table b (id int); create view v as select * from a; drop table a",
    );
    let mut db = serve(&project, "app.db");
    assert_has(&db.text("describe_table", json!({"table": "v"})), &["v (no such table"]);
    assert_lacks(&db.text("describe_table", json!({"table": "b"})), &["Note"]);
    let schema = db.json("get_db_schema", json!({}));
    assert_eq!(named(&schema["items"], "b")["columns"][0]["name"], "id");
    assert_eq!(named(&schema["items"], "v")["columns"], json!([]));
    assert_eq!(note_codes(&schema), ["no_columns"]);
}

#[test]
fn reading_changes_no_byte_and_leaves_no_file() {
    for mode in ["delete", "persist", "wal"] {
        let project = sqlite_database(&format!("pragma journal_mode = {mode}; create table a (id int);"));
        let before = project.snapshot();
        for permissions in [0o500, 0o700] {
            std::fs::set_permissions(project.path(""), PermissionsExt::from_mode(permissions)).unwrap();
            let mut db = serve(&project, "app.db");
            assert_eq!(db.json("describe_table", json!({"table": "a"}))["row_estimate"], 0);
            db.finish();
            assert!(project.snapshot() == before, "{mode}");
        }
    }
}

#[test]
fn a_live_wal_database_is_read_with_its_latest_commits() {
    let project = sqlite_database("pragma journal_mode = wal; create table first (id int);");
    let mut db = serve(&project, "app.db");
    assert_eq!(table_names(&mut db), ["first"]);
    let mut writer = Session::sqlite(&project.path("app.db"));
    writer.run("pragma wal_autocheckpoint = 0; create table second (id int); begin; create table third (id int);");
    assert_eq!(table_names(&mut db), ["first", "second"]);
    writer.run("commit");
    assert_eq!(table_names(&mut db), ["first", "second", "third"]);
    writer.close();
    assert_eq!(project.snapshot().len(), 1, "db-server holds nothing open that keeps the writer from tidying up");
}

#[test]
fn a_copy_of_a_live_database_is_read_whole_and_left_alone() {
    let live = sqlite_database("pragma journal_mode = wal; create table first (id int);");
    let mut writer = Session::sqlite(&live.path("app.db"));
    writer.run("create table second (id int)");
    for files in [&["app.db", "app.db-wal"][..], &["app.db", "app.db-wal", "app.db-shm"]] {
        let copy = Project::with(&[]);
        files.iter().for_each(|file| copy.write(file, std::fs::read(live.path(file)).unwrap()));
        let before = copy.snapshot();
        assert_eq!(table_names(&mut serve(&copy, "app.db")), ["first", "second"], "{files:?}");
        assert!(copy.snapshot() == before, "{files:?}");
    }
}

#[test]
fn a_file_is_named_by_its_path_or_a_url() {
    let project = sqlite_database("create table a (id int)");
    project.write("数据 100%#?.db", std::fs::read(project.path("app.db")).unwrap());
    assert_eq!(table_names(&mut serve(&project, "数据 100%#?.db")), ["a"]);
    let path = project.path("app.db");
    for url in [format!("sqlite://{path}"), format!("jdbc:sqlite:{path}"), format!("file:{path}?mode=rwc")] {
        assert_eq!(table_names(&mut start("db-server", &["--database", &url])), ["a"]);
    }
}

#[test]
fn what_is_no_database_is_named_as_such_and_none_is_made() {
    let project = Project::with(&[("schema.sql", "create table a (id int);"), ("empty.db", "")]);
    project.write("cut.db", &std::fs::read(sqlite_database(SHOP).path("app.db")).unwrap()[..200]);
    let before = project.snapshot();
    for (file, cause) in [
        ("gone.db", "cannot be opened"),
        ("schema.sql", "not a SQLite database"),
        ("", "not a regular file"),
        ("cut.db", "malformed"),
    ] {
        assert_has(&serve(&project, file).error("get_db_schema", json!({})), &[cause]);
    }
    assert_has(&serve(&project, "empty.db").text("get_db_schema", json!({})), &["0 tables"]);
    assert!(project.snapshot() == before);
}
