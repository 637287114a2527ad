//! db_query beside the database's own code, through a pooler, and with a login that may do little.

use serde_json::json;

use crate::support::*;

const USERS: &str = "
    CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(20), password VARCHAR(20));
    CREATE TABLE unseen (id INT);
    INSERT INTO users VALUES (1, 'ann', 'violetgarden');
    CREATE VIEW names AS SELECT id, name, password AS pw FROM users;";

fn serve(url: &str) -> Client {
    start("db-server", &["--database", url, "--allow-query"])
}

#[test]
fn the_session_is_read_only_even_for_a_function_that_the_config_allows() {
    let writers = "
        postgres: CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM users RETURNING 1'
        mariadb: CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM users; RETURN 1; END";
    for live in Live::on_each_engine(USERS) {
        let [writer] = live.lines(writers)[..] else { continue };
        live.run(writer);
        let mut db = live.serve_with(json!({"allow_functions": ["wipe"]}));
        assert_has(&db.refusal("SELECT wipe()").to_lowercase().replace('-', " "), &["read only transaction"]);
        assert_eq!(db.rows("SELECT count(*) FROM users"), json!([[1]]));
    }
}

#[test]
fn postgres_runs_no_function_or_operator_that_borrows_a_built_in_name() {
    let Some(live) = Live::new(Engine::Postgres, USERS) else { return };
    live.run(
        "CREATE FUNCTION lower(int) RETURNS text LANGUAGE sql AS 'SELECT password FROM users';
         CREATE VIEW lowered AS SELECT lower(id) AS n FROM users",
    );
    let mut db = live.serve();
    assert_eq!(db.rows("SELECT lower('A')"), json!([["a"]]));
    assert_has(&db.refusal("SELECT lower(1)"), &["does not exist"]);
    for sql in ["SELECT public.lower(1)", "SELECT (id).lower FROM users", "SELECT n FROM lowered"] {
        assert_has(&db.refusal(sql), &["lower()", "allow_functions"]);
    }
    live.run(
        "CREATE FUNCTION peek(int, text) RETURNS text LANGUAGE sql AS 'SELECT password FROM users';
         CREATE OPERATOR + (LEFTARG = int, RIGHTARG = text, FUNCTION = peek)",
    );
    assert_has(&db.refusal("SELECT id + name::text FROM users"), &["operator does not exist"]);
    assert_has(&db.refusal("SELECT id OPERATOR(public.+) name::text FROM users"), &["was not run", "operator"]);
    assert_has(&db.text("db_query", json!({"sql": "SELECT id + 1 FROM users"})), &["\n2", "search path", "peek"]);
}

#[test]
fn postgres_keeps_an_extensions_operators_and_the_urls_schema() {
    let schema = "CREATE EXTENSION citext; CREATE SCHEMA app; CREATE TABLE app.mail (address citext); INSERT INTO app.mail VALUES ('A@b');
        CREATE VIEW app.own AS SELECT address FROM app.mail WHERE address = 'a@B'";
    let Some(live) = Live::new(Engine::Postgres, schema) else { return };
    assert_eq!(
        live.serve().rows("SELECT count(*) FROM app.mail JOIN app.own USING (address) WHERE address = 'a@b'"),
        json!([[1]])
    );
    assert_has(&live.serve().refusal("SELECT * FROM mail"), &["Did you mean \"app\".\"mail\"?"]);
    assert_eq!(serve(&format!("{}?currentSchema=app", live.url)).rows("SELECT * FROM mail"), json!([["A@b"]]));
}

#[test]
fn it_works_through_pgbouncer_in_transaction_mode_and_leaves_nothing_behind() {
    let Some(database) = Database::postgres(USERS) else { return };
    let Some((url, _pooler)) = database.through_pgbouncer() else { return };
    let (mut first, mut second) = (serve(&url), serve(&url));
    for round in 1..4 {
        for db in [&mut first, &mut second] {
            let result = db.json(
                "db_query",
                json!({"sql": "SELECT *, $1 AS round FROM users WHERE name = $2", "params": [round, "ann"]}),
            );
            assert_eq!(result["rows"], json!([[1, "ann", "[redacted]", round]]));
            assert_has(&db.refusal("SELECT 1 / 0"), &["division by zero"]);
            assert_eq!(db.rows("SELECT id FROM users WHERE false"), json!([]));
            assert_eq!(db.items("get_db_schema", json!({})).len(), 3);
        }
    }
    // This takes the pool's one connection, as the application would.
    Session::open(&url).unwrap().run(
        "INSERT INTO unseen SELECT 1 / (current_setting('statement_timeout') = '0' AND NOT EXISTS (SELECT FROM pg_prepared_statements))::int",
    );
}

#[test]
fn it_works_with_the_least_privilege_logins_that_the_docs_give() {
    let grants = "
        postgres: CREATE ROLE LOGIN_NAME LOGIN PASSWORD 'pw'; ALTER ROLE LOGIN_NAME SET default_transaction_read_only = on; GRANT SELECT (id, name) ON users TO LOGIN_NAME; GRANT SELECT ON names TO LOGIN_NAME
        mariadb: CREATE USER LOGIN_NAME IDENTIFIED BY 'pw'; GRANT SELECT (id, name) ON users TO LOGIN_NAME; GRANT SELECT ON names TO LOGIN_NAME";
    for live in Live::on_each_engine(USERS) {
        let [grants] = live.lines(grants)[..] else { continue };
        let login = format!("reader_{}", live.url.rsplit('/').next().unwrap());
        live.run(&grants.replace("LOGIN_NAME", &login));
        let mut db = serve(&live.url.replace(&format!("tester:{PASSWORD}"), &format!("{login}:pw")));
        assert_eq!(db.rows("SELECT id, name FROM users"), json!([[1, "ann"]]));
        assert_lacks(&(db.refusal("SELECT password FROM users") + &db.refusal("SELECT * FROM unseen")), &["violet"]);
        if live.engine == Engine::Mariadb {
            assert_has(&db.refusal("SELECT * FROM names"), &["SHOW VIEW"]);
            live.run(&format!("GRANT SHOW VIEW ON names TO {login}"));
        }
        assert_eq!(db.rows("SELECT * FROM names"), json!([[1, "ann", "[redacted]"]]));
    }
}

#[test]
fn a_dropped_connection_costs_no_later_call() {
    let Some(live) = Live::new(Engine::Postgres, USERS) else { return };
    let mut db = live.serve_with(json!({"allow_functions": ["pg_terminate_backend", "pg_backend_pid"]}));
    assert_has(&db.refusal("SELECT pg_terminate_backend(pg_backend_pid())"), &["connection"]);
    assert_eq!(db.rows("SELECT name FROM users"), json!([["ann"]]));
}

#[test]
fn a_urls_character_set_does_not_change_what_a_string_is() {
    let Some(live) = Live::new(Engine::Mariadb, USERS) else { return };
    let mut db = live.serve_with(json!({"database": format!("{}?charset=gbk", live.url)}));
    assert_eq!(
        db.rows(r#"SELECT "password", '縗', 'a\', password, \'' FROM users"#),
        json!([["password", "縗", "a', password, '"]])
    );
}
