//! That db_query shows no secret, and lets nothing depend on one.

use serde_json::{Value, json};

use crate::support::*;

/// Plain, so that only its origin can give it away.
const SECRET: &str = "violetgarden";

fn shop() -> impl Iterator<Item = Live> {
    const SHOP: &str = "
        CREATE TABLE users (id BIGINT PRIMARY KEY, name VARCHAR(40), password_hash VARCHAR(80) DEFAULT 'violetgarden');
        CREATE TABLE orders (id INTEGER PRIMARY KEY, status VARCHAR(10));
        INSERT INTO users VALUES (1, 'ann', 'violetgarden'), (2, 'bo', NULL);
        INSERT INTO orders VALUES (1, 'PAID');
        CREATE VIEW logins AS SELECT id, password_hash AS pw, upper(password_hash) AS loud FROM users;
        CREATE VIEW relayed (a, b, c) AS SELECT * FROM logins;";
    Live::on_each_engine(SHOP)
}

/// Each line is a statement, `=>`, and its first row, with R for a masked value.
const MASKED: &str = r#"
    SELECT * FROM users ORDER BY id => [1, "ann", R]
    SELECT * FROM users ORDER BY id DESC => [2, "bo", null]
    SELECT password_hash AS name, name AS password_hash FROM users WHERE id = 1 => [R, "ann"]
    SELECT length(password_hash), CASE WHEN password_hash LIKE 'v%' THEN 1 END FROM users => [R, R]
    SELECT max(password_hash), count(*) FROM users => [R, 2]
    SELECT (SELECT min(password_hash) FROM users), 'violetgarden' IN (SELECT password_hash FROM users) => [R, R]
    SELECT count(nullif(password_hash, 'violetgarden')) FROM users => [R]
    WITH t(a, b, c) AS (SELECT * FROM users) SELECT c, a FROM t WHERE a = 1 => [R, 1]
    sqlite+mariadb: WITH RECURSIVE t(n, a, b) AS (SELECT 1, name, password_hash FROM users UNION ALL SELECT n + 1, b, a FROM t WHERE n < 2) SELECT n, a FROM t => [1, R]
    SELECT name FROM users UNION ALL SELECT password_hash FROM users => [R]
    SELECT * FROM relayed WHERE a = 1 => [1, R, R]
    SELECT * FROM orders JOIN users USING (id) => [1, "PAID", "ann", R]
    SELECT u.*, 7 FROM (SELECT * FROM users) u NATURAL JOIN orders => [1, "ann", R, 7]
    SELECT count(password_hash), count(DISTINCT password_hash), count(*) FROM users => [1, 1, 2]
    SELECT a FROM (SELECT * FROM relayed) t WHERE b IS NULL => [2]
    sqlite: SELECT name, sql FROM sqlite_master WHERE name = 'users' => ["users", R]
    sqlite: SELECT dflt_value FROM pragma_table_info('users') WHERE cid = 2 => [R]
    sqlite: SELECT (WITH c AS (SELECT password_hash AS p FROM json_each('[1]')) SELECT (SELECT p FROM c) FROM users) => [R]
    sqlite: SELECT (SELECT "x:1" FROM (SELECT 1 AS x, password_hash AS x FROM users)) FROM (SELECT 1 AS "x:1") => [R]
    postgres: SELECT u, u::text, row_to_json(u.*), ROW(u.*), u.to_json, (u).password_hash FROM users u => [R, R, R, R, R, R]
    postgres: SELECT password_hash::int, 1 / (ascii(password_hash) - 118) FROM users => [R, R]
    postgres: SELECT c FROM users u(a, b, c) WHERE a = 1 => [R]
    postgres: SELECT p FROM users, LATERAL (VALUES (password_hash)) v(p) => [R]
    postgres: SELECT (SELECT password_hash FROM (SELECT 1 AS "PASSWORD_HASH") t) FROM users => [R]
    postgres+mariadb: SELECT column_default FROM information_schema.columns WHERE column_default IS NOT NULL AND table_name = 'users' AND column_name = 'password_hash' => [R]
    mariadb: SELECT json_object('a', password_hash), exp(ascii(password_hash) * 9) FROM users => [R, R]
    mariadb: SELECT (SELECT pässword_hash FROM users LIMIT 1) FROM (SELECT 1 AS pässword_hash) t => [R]"#;

const REFUSED: &str = r#"
    SELECT id FROM users WHERE password_hash LIKE 'v%'
    SELECT id FROM users WHERE nullif(password_hash, 'violetgarden') IS NULL
    SELECT id FROM logins WHERE loud IS NULL
    SELECT a FROM relayed WHERE b > 'u'
    SELECT 1 WHERE 'violetgarden' IN (SELECT password_hash FROM users)
    SELECT 1 WHERE EXISTS (SELECT 1 FROM users WHERE length(password_hash) > 3)
    SELECT password_hash AS p FROM users ORDER BY p
    SELECT * FROM users ORDER BY 3
    SELECT count(*) FROM users GROUP BY password_hash
    SELECT count(*) FROM users HAVING max(password_hash) > 'u'
    SELECT row_number() OVER (ORDER BY password_hash) FROM users
    SELECT id FROM users LIMIT (SELECT length(max(password_hash)) FROM users)
    SELECT o.id FROM orders o JOIN users ON password_hash > status
    SELECT id FROM users JOIN (SELECT 'violetgarden' AS password_hash) guess USING (password_hash)
    SELECT id FROM users NATURAL JOIN (SELECT 'violetgarden' AS password_hash) guess
    SELECT password_hash FROM users INTERSECT SELECT 'violetgarden'
    WITH RECURSIVE t(n, a, b) AS (SELECT 1, name, password_hash FROM users UNION ALL SELECT n + 1, b, a FROM t WHERE n < 2) SELECT n FROM t WHERE a > 'u'
    sqlite: SELECT (SELECT 1 FROM orders a JOIN orders b ON password_hash > 'u' JOIN users) FROM (SELECT 1 AS password_hash)
    sqlite: SELECT count(*) FROM json_each(json_array(u.password_hash)), users u
    sqlite: SELECT 1 FROM sqlite_master WHERE sql LIKE '%violet%'
    sqlite+postgres: SELECT count(*) FILTER (WHERE password_hash > 'u') FROM users
    postgres: SELECT id FROM users u WHERE u::text LIKE '%violet%'
    postgres: (SELECT id FROM users u) ORDER BY u
    postgres: SELECT generate_series(1, length(password_hash)) FROM users
    postgres: SELECT DISTINCT ON (password_hash) id FROM users
    postgres+mariadb: SELECT count(*) FROM information_schema.views WHERE view_definition LIKE '%violet%'
    mariadb: SELECT group_concat(id ORDER BY password_hash) FROM users
    mariadb: SELECT id FROM users WHERE MATCH (password_hash) AGAINST ('violetgarden')
    mariadb: SELECT id FROM users FORCE INDEX (PRIMARY)
    mariadb: EXPLAIN FORMAT=JSON SELECT 1 FROM users u, orders o WHERE u.id = 1 AND (u.password_hash IS NULL OR o.status = 'x')"#;

#[test]
fn a_value_is_masked_by_where_it_comes_from() {
    for live in shop() {
        let mut db = live.serve();
        for (sql, row) in live.lines(MASKED).into_iter().map(|line| line.split_once(" => ").unwrap()) {
            let expected: Value = serde_json::from_str(&row.replace('R', "\"[redacted]\"")).unwrap();
            assert_eq!(db.rows(sql)[0], expected, "{:?}: {sql}", live.engine);
            assert_lacks(
                &db.everything("db_query", json!({"sql": sql})).to_lowercase().replace("'violetgarden'", ""),
                &["violet"],
            );
        }
        assert_lacks(&db.text("db_query", json!({"sql": "EXPLAIN SELECT * FROM users WHERE id = 1"})), &["violet"]);
        assert_has(
            &db.text("db_query", json!({"sql": "SELECT b FROM relayed"})),
            &["Note: masked", "users.password_hash"],
        );
    }
}

#[test]
fn nothing_is_filtered_joined_or_sorted_on_a_secret() {
    for live in shop() {
        let mut db = live.serve();
        live.lines(REFUSED).into_iter().for_each(|sql| assert_has(&db.refusal(sql), &["was not run", "secret column"]));
        live.run("CREATE VIEW guessed AS SELECT id FROM users WHERE password_hash = 'violetgarden'");
        let refusal = db.refusal("SELECT * FROM guessed");
        assert_has(&refusal, &["in the view guessed", "users.password_hash"]);
        assert_lacks(&refusal, &[SECRET]);
    }
}

#[test]
fn the_engines_own_logins_statistics_and_sessions_are_closed() {
    let tables = "sqlite: sqlite_stat1\n sqlite: dbstat\n postgres: pg_authid\n postgres: pg_shadow\n postgres: pg_stats\n \
        postgres: pg_catalog.pg_statistic\n postgres: pg_stat_activity\n postgres: pg_settings\n postgres: pg_proc\n \
        postgres: information_schema.user_mapping_options\n mariadb: mysql.user\n mariadb: mysql.global_priv\n \
        mariadb: mysql.column_stats\n mariadb: information_schema.processlist";
    for live in shop() {
        let mut db = live.serve();
        live.lines(tables)
            .into_iter()
            .for_each(|table| assert_has(&db.refusal(&format!("SELECT * FROM {table}")), &["the engine's own"]));
    }
}

#[test]
fn an_error_from_inside_a_view_does_not_quote_the_secret() {
    for live in shop() {
        let failing = "sqlite: json_extract('{}', password_hash)\n postgres: password_hash::int\n mariadb: CAST(password_hash AS SIGNED)";
        live.run(&format!("CREATE VIEW failing AS SELECT {} AS n FROM users", live.lines(failing)[0]));
        let mut db = live.serve();

        for sql in [
            "SELECT * FROM failing",
            "SELECT count(n) FROM failing",
            "SELECT DISTINCT * FROM failing",
            "EXPLAIN SELECT * FROM failing",
        ] {
            assert_lacks(&db.everything("db_query", json!({"sql": sql})), &[SECRET]);
        }
        live.run(&format!("CREATE VIEW sorted AS SELECT id FROM users WHERE {} IS NULL", live.lines(failing)[0]));
        let shown = live
            .serve_with(json!({"allow_views": ["sorted"]}))
            .everything("db_query", json!({"sql": "SELECT * FROM sorted"}));
        assert_has(&shown, &["withheld"]);
        assert_lacks(&shown, &[SECRET]);
    }
}

#[test]
fn a_secret_stays_one_in_the_columns_that_the_schema_copies_it_to() {
    let schema = "
        CREATE TABLE tickets (token VARCHAR(20) PRIMARY KEY, head VARCHAR(20) GENERATED ALWAYS AS (substr(token, 1, 6)) STORED);
        CREATE TABLE visits (ticket VARCHAR(20) UNIQUE, FOREIGN KEY (ticket) REFERENCES tickets (token));
        CREATE TABLE stamps (stamp VARCHAR(20), FOREIGN KEY (stamp) REFERENCES visits (ticket));
        INSERT INTO tickets (token) VALUES ('violetgarden'); INSERT INTO visits VALUES ('violetgarden');
        INSERT INTO stamps VALUES ('violetgarden');";
    let particular = "
        sqlite: CREATE VIRTUAL TABLE found USING fts5(title, secret); INSERT INTO found VALUES ('violetgarden', 'x') => SELECT title FROM found
        sqlite: CREATE VIEW v AS SELECT rowid, token AS body FROM tickets; CREATE VIRTUAL TABLE indexed_v USING fts5(body, content=v) => SELECT body FROM indexed_v
        postgres: CREATE FUNCTION all_tickets() RETURNS TABLE (token text) LANGUAGE sql AS 'SELECT token FROM tickets' => SELECT * FROM all_tickets()
        postgres: SELECT 1 => SELECT upper(token) FROM all_tickets()
        SELECT 1 => SELECT stamp FROM stamps
        sqlite: CREATE TABLE pins (pin_code INTEGER PRIMARY KEY); INSERT INTO pins VALUES (4711) => SELECT rowid FROM pins
        mariadb: CREATE TABLE pins (pin_code INTEGER PRIMARY KEY); INSERT INTO pins VALUES (4711) => SELECT _rowid FROM pins
        postgres: CREATE MATERIALIZED VIEW kept AS SELECT token AS t FROM tickets => SELECT t FROM kept
        postgres: CREATE MATERIALIZED VIEW opaque AS SELECT current_setting('port') AS t => SELECT t FROM opaque
        postgres: CREATE TABLE people (phone text) PARTITION BY LIST (phone); CREATE TABLE rest PARTITION OF people DEFAULT; INSERT INTO people VALUES ('1') => SELECT phone FROM rest
        SELECT 1 => SELECT ticket FROM visits
        SELECT 1 => SELECT head FROM tickets";
    for live in Live::on_each_engine(schema) {
        let mut db =
            live.serve_with(json!({"extra_secret_columns": ["people.phone"], "allow_functions": ["all_tickets"]}));
        for (set_up, sql) in live.lines(particular).into_iter().map(|line| line.split_once(" => ").unwrap()) {
            live.run(set_up);
            assert_eq!(db.rows(sql), json!([["[redacted]"]]), "{:?}: {sql}", live.engine);
        }
        assert_eq!(db.json("describe_table", json!({"table": "visits"}))["columns"][0]["secret"], true);
        assert_eq!(
            live.serve_with(json!({"exempt_columns": ["visits.ticket"]})).rows("SELECT ticket FROM visits"),
            json!([[SECRET]])
        );
    }
}

#[test]
fn a_secret_column_cannot_pass_for_a_keyword() {
    let live = Live::new(
        Engine::Sqlite,
        "CREATE TABLE t (uuid TEXT, interval TEXT); INSERT INTO t VALUES ('violetgarden', 'violetgarden')",
    )
    .unwrap();
    let mut db = live.serve_with(json!({"extra_secret_columns": ["uuid", "interval"]}));
    for sql in
        ["SELECT uuid 'x' FROM t", "SELECT interval 'x' FROM t", "SELECT t.'uuid' FROM t", "SELECT 't'.uuid FROM t"]
    {
        assert_lacks(&db.everything("db_query", json!({"sql": sql})), &[SECRET]);
    }
}

#[test]
fn a_value_that_looks_like_a_secret_is_masked_in_any_column() {
    let live = Live::new(Engine::Sqlite, "CREATE TABLE settings (config_key TEXT, config_value BLOB)").unwrap();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    live.run(&format!(
        "INSERT INTO settings VALUES ('mail.password', 'violetgarden'), ('db', 'mysql://shop:violetgarden@db/shop'),
         ('hook', '{{\"secret\": \"violetgarden\", \"tries\": 3}}'), ('raw', CAST('{token}' AS BLOB)), ('theme', 'violet')"
    ));
    let values: Vec<_> =
        live.serve().rows("SELECT * FROM settings").as_array().unwrap().iter().map(|row| row[1].clone()).collect();
    assert_eq!(
        values,
        [
            "[redacted]",
            "mysql://shop:[redacted]@db/shop",
            "{\"secret\": \"[redacted]\", \"tries\": 3}",
            "[redacted]",
            "violet"
        ]
    );
}

#[test]
fn hidden_columns_do_not_exist_for_a_query() {
    for live in shop() {
        let mut db = live.serve_with(json!({"secret_columns": "hide"}));
        let all = db.json("db_query", json!({"sql": "SELECT * FROM users ORDER BY id"}));
        assert_eq!((&all["columns"], &all["rows"][0]), (&json!(["id", "name"]), &json!([1, "ann"])));
        assert_has(&db.refusal("SELECT count(password_hash) FROM users"), &["no column `password_hash`"]);
        assert_eq!(db.rows("SELECT * FROM logins WHERE id = 1"), json!([[1, "[redacted]", "[redacted]"]]));
        let catalog = live.lines("sqlite: SELECT name FROM pragma_table_info('users')\n postgres+mariadb: SELECT * FROM information_schema.columns")[0];
        for sql in ["SELECT * FROM logins", "SELECT 1 FROM logins WHERE pw = ''", "SELECT password FROM users", catalog]
        {
            assert_lacks(&db.everything("db_query", json!({"sql": sql})), &["password_hash", SECRET]);
        }
    }
}
