//! Secret columns, on all three engines.

use serde_json::json;

use crate::support::*;

const TABLES: &str = "
    create table users (
        id int primary key,
        pass_crypt varchar(60) default 'violet',
        totp_recover varchar(60) check (totp_recover <> 'violet'),
        hashed_token varchar(60) unique,
        enc_key varchar(60),
        keywords varchar(60) default 'tea',
        role_key varchar(60),
        api_token_id int,
        password_iterations int,
        public_key varchar(60)
    );
    create table visits (id int, visitor varchar(60), foreign key (visitor) references users (hashed_token));
    create view untouched as select id, pass_crypt from users where pass_crypt = 'violet';
";
const SECRET: [&str; 4] = ["pass_crypt", "totp_recover", "hashed_token", "enc_key"];

/// Runs `check` on a db-server for each engine.
fn on_each_engine(flags: &[&str], check: impl Fn(Client)) {
    let sqlite = sqlite_database(&TABLES.replacen("'violet',", "'violet', -- at first indigo", 1));
    let postgres = Database::postgres(&format!("{TABLES} comment on column users.pass_crypt is 'at first indigo'"));
    let mariadb = Database::mariadb(&TABLES.replacen("'violet',", "'violet' comment 'at first indigo',", 1));
    for url in [postgres, mariadb].into_iter().flatten().map(|database| database.url).chain([sqlite.path("app.db")]) {
        check(start("db-server", &[&["--database", &url], flags].concat()));
    }
}

fn all_replies(db: &mut Client) -> String {
    let tables = ["users", "visits", "untouched"].map(|table| db.everything("describe_table", json!({"table": table})));
    db.everything("get_db_schema", json!({})) + &tables.concat()
}

fn secret_columns(db: &mut Client) -> Vec<String> {
    let mut columns = db.json("describe_table", json!({"table": "users"}))["columns"].as_array().unwrap().clone();
    columns.retain(|column| column["secret"] == true);
    field(&columns, "name")
}

#[test]
fn they_are_marked_and_their_values_withheld() {
    on_each_engine(&[], |mut db| {
        assert_eq!(secret_columns(&mut db), SECRET);
        let replies = all_replies(&mut db);
        assert_has(&replies, &["(60) SECRET", "default 'tea'", "-> users(hashed_token)"]);
        assert_lacks(&replies, &["violet", "indigo"]);
    });
}

#[test]
fn hiding_leaves_no_trace_of_them() {
    on_each_engine(&["--secret-columns", "hide"], |mut db| {
        let replies = all_replies(&mut db);
        assert_has(&replies, &["role_key", "visits", "secret columns are left out"]);
        // `visitor` refers to a token, and so holds one.
        assert_lacks(&replies, &[&SECRET[..], &["violet", "indigo", "visitor"]].concat());
    });
}

#[test]
fn the_config_adds_and_exempts_names() {
    let settings = r#"{"extra_secret_columns": ["users.KEY*", "visits.role_key"], "exempt_columns": ["enc_key"]}"#;
    let project = Project::with(&[("c.json", settings)]);
    on_each_engine(&["--config", &project.path("c.json")], |mut db| {
        assert_eq!(secret_columns(&mut db), ["pass_crypt", "totp_recover", "hashed_token", "keywords"]);
        assert_lacks(&all_replies(&mut db), &["'tea'"]);
    });
}
