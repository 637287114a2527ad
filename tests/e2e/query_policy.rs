//! Which statements db_query runs, and which it refuses.

use serde_json::{Value, json};

use crate::support::*;

const SHOP: &str = "
    CREATE TABLE users (id BIGINT PRIMARY KEY, name VARCHAR(40), password_hash VARCHAR(80), updated_at TIMESTAMP NULL);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id BIGINT, status VARCHAR(10), extra TEXT);
    INSERT INTO users VALUES (1, 'drop table', 'x', '2024-01-02 03:04:05'), (2, '张三', NULL, NULL);
    INSERT INTO orders VALUES (1, 1, 'PAID', '{\"a\": [7]}'), (2, 1, 'NEW', NULL), (3, 2, 'PAID', NULL);";

/// Each line is a statement, `=>`, and its rows.
const HARMLESS: &str = r#"
    SELECT id FROM users WHERE name = 'drop table'; => [[1]]
    /* delete; */ SELECT count(updated_at) FROM users -- ; drop => [[1]]
    SELECT 'it''s; -- /*', - -1 => [["it's; -- /*", 1]]
    SELECT 名字 FROM (SELECT name AS 名字 FROM users) t WHERE 名字 LIKE '张%' => [["张三"]]
    WITH paid AS (SELECT * FROM orders WHERE status = 'PAID') SELECT count(*) FROM paid => [[2]]
    WITH users AS (SELECT 5 AS id) SELECT users.id FROM users => [[5]]
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT max(i) FROM n => [[3]]
    SELECT id FROM users UNION SELECT 9 ORDER BY 1 => [[1], [2], [9]]
    SELECT id FROM orders EXCEPT SELECT id FROM users => [[3]]
    VALUES (1, 'a') => [[1, "a"]]
    SELECT row_number() OVER (PARTITION BY status ORDER BY id) FROM orders ORDER BY id => [[1], [1], [2]]
    SELECT status, count(*) AS n FROM orders GROUP BY status HAVING count(*) > 1 ORDER BY n => [["PAID", 2]]
    SELECT id FROM orders o WHERE EXISTS (SELECT * FROM users WHERE id = o.id) ORDER BY id LIMIT 1 OFFSET 1 => [[2]]
    SELECT (SELECT t.name FROM users t WHERE t.id = 2), t.status FROM orders t WHERE t.id = 2 => [["张三", "NEW"]]
    sqlite: SELECT extra ->> '$.a[0]', rowid, 0x10 FROM orders WHERE id = 1 => [[7, 1, 16]]
    sqlite: SELECT j.value FROM orders, json_each(extra, '$.a') j => [[7]]
    sqlite: SELECT name FROM pragma_table_info('orders') WHERE pk => [["id"]]
    sqlite+postgres: SELECT count(*) FILTER (WHERE extra ISNULL) FROM orders => [[2]]
    postgres: SELECT updated_at AT TIME ZONE 'Asia/Shanghai' FROM users WHERE id = 1 => [["2024-01-01 19:04:05+00"]]
    postgres: SELECT extra::jsonb -> 'a' ->> 0, extra::jsonb ? 'a', extra::jsonb @> '{}' FROM orders WHERE id = 1 => [["7", true, true]]
    postgres: SELECT $$a'b$$, E'\'', 'c\', U&'\0064' => [["a'b", "'", "c\\", "d"]]
    postgres: SELECT DISTINCT ON (user_id) id FROM orders ORDER BY user_id, id DESC => [[2], [3]]
    postgres: SELECT g, d FROM generate_series(1, 1) g, LATERAL (SELECT g * 2 AS d) twice => [[1, 2]]
    postgres: SELECT u.name, u.password_hash FROM users u JOIN orders ON user_id = u.id WHERE u.id = 2 GROUP BY u.id => [["张三", null]]
    postgres: SELECT (o).status, to_json(o) ->> 'id' FROM public.orders o WHERE id = 2 => [["NEW", "2"]]
    postgres: SELECT count(*) FROM information_schema.columns WHERE table_name = 'orders' => [[4]]
    mariadb: SELECT 'a\'b', "c", 0xf + 1, 7 MOD 4 FROM dual # why => [["a'b", "c", 16, 3]]
    mariadb: SELECT id FROM orders WHERE BINARY status = 'paid' OR BINARY orders.status = 'NEW' => [[2]]
    mariadb: SELECT timestampdiff(DAY, updated_at, '2024-01-04'), CAST(id AS CHAR CHARACTER SET utf8mb4) FROM users LIMIT 0, 1 => [[1, "1"]]
    mariadb: SELECT group_concat(DISTINCT status ORDER BY status SEPARATOR '/') '状态' FROM orders => [["NEW/PAID"]]
    mariadb: SELECT count(*) FROM information_schema.tables WHERE table_schema = database() AND table_name = 'users' => [[1]]"#;

/// Each line is a statement, `=>`, and words of the refusal.
const REFUSED: &str = r#"
    DELETE FROM orders => DELETE is not a query
    SELECT 1; DELETE FROM orders => 2 statements
    COMMIT; DROP TABLE orders => COMMIT is not a query
    EXPLAIN DELETE FROM orders => not a query
    WITH o AS (SELECT 1) DELETE FROM orders => changes data
    SELECT * FROM orders WHERE => does not parse
    SELECT 'open => never closed
    /* nothing */ => no statement
    SELECT made_up(id) FROM orders => allow_functions
    SELECT id FROM orders ORDER BY (SELECT max(made_up(1))) => made_up()
    SELECT sum(id) OVER (ORDER BY made_up(id)) FROM orders => made_up()
    SELECT * FROM made_up(1) => made_up()
    SELECT stauts FROM orders => Did you mean `status`?
    SELECT * FROM ordres => no table or view `ordres`
    SHOW TABLES => get_db_schema
    sqlite: ATTACH 'other.db' AS other => not a query
    sqlite: PRAGMA user_version = 3 => not run
    sqlite: SELECT load_extension('x') => load_extension()
    sqlite: SELECT * FROM pragma_optimize => engine's own
    sqlite: SELECT 1 WHERE 1 IN orders => IN takes
    sqlite: SELECT id FROM orders WHERE status = "NEW" => single quotes
    postgres: WITH d AS (DELETE FROM orders RETURNING id) SELECT * FROM d => changes data
    postgres: SELECT * INTO copied FROM orders => INTO
    postgres: SELECT (SELECT id FROM orders LIMIT 1 FOR SHARE) => locking clause
    postgres: SELECT 1 WHERE EXISTS (SELECT lo_create(0)) => lo_create()
    postgres: SELECT pg_catalog.pg_sleep(1) => pg_sleep()
    postgres: SELECT query_to_xml('select 1', true, true, '') => query_to_xml()
    postgres: SELECT ('PG_VERSION'::text).pg_read_file => pg_read_file()
    postgres: SELECT t.pg_read_file FROM unnest(ARRAY['PG_VERSION']) t => pg_read_file()
    postgres: SELECT E'\'', lo_create(0) --' => lo_create()
    postgres: SELECT 1 /* /* */ */, lo_create(0) => lo_create()
    mariadb: SELECT id INTO @copied FROM orders LIMIT 1 => INTO
    mariadb: SELECT id FROM orders INTO OUTFILE 'copied' => not run
    mariadb: SELECT @copied := id FROM orders => variable
    mariadb: SELECT @@datadir => variable
    mariadb: SELECT 1 /*!50000 , sleep(1) */ => executable comment
    mariadb: SELECT 1 /*M! , sleep(1) */ => executable comment
    mariadb: SELECT /*+ MAX_EXECUTION_TIME(0) */ 1 => executable comment
    mariadb: SELECT 1 --sleep(1) => sleep()
    mariadb: SELECT '\'', load_file('x') -- ' => load_file()
    mariadb: SELECT id FROM orders FOR UPDATE => locking clause
    mariadb: SELECT NEXT VALUE FOR counter => not run"#;

#[test]
fn harmless_sql_gives_the_engines_own_answer() {
    for live in Live::on_each_engine(SHOP) {
        let mut db = live.serve();
        for (sql, rows) in live.lines(HARMLESS).into_iter().map(|line| line.split_once(" => ").unwrap()) {
            assert_eq!(db.rows(sql), serde_json::from_str::<Value>(rows).unwrap(), "{:?}: {sql}", live.engine);
        }
        assert_ne!(db.rows("EXPLAIN SELECT * FROM users WHERE id = 1"), json!([]));
    }
}

#[test]
fn a_refusal_gives_its_reason() {
    for live in Live::on_each_engine(SHOP) {
        let mut db = live.serve();
        for (sql, reason) in live.lines(REFUSED).into_iter().map(|line| line.split_once(" => ").unwrap()) {
            assert_has(&db.refusal(sql), &["`sql` was not run", reason]);
        }
        assert_eq!(db.rows("SELECT count(*) FROM orders"), json!([[3]]));
    }
}

#[test]
fn a_view_is_held_to_the_same_rules() {
    for live in Live::on_each_engine(SHOP) {
        let call = live.lines("sqlite: changes()\n postgres: pg_backend_pid()\n mariadb: connection_id()")[0];
        live.run(&format!("CREATE VIEW risky AS SELECT {call} AS n; CREATE VIEW above AS SELECT n FROM risky"));
        live.run("CREATE VIEW labels AS SELECT CAST(id AS CHAR(1)) AS label FROM orders WHERE status LIKE 'N!%%' ESCAPE '!' OR id = 3");
        let mut db = live.serve();
        assert_eq!(db.rows("SELECT * FROM labels"), json!([["3"]]));
        assert_has(
            &db.refusal("SELECT count(*) FROM above"),
            &["in the view above", "in the view risky", call, "allow_views"],
        );
        for config in [json!({"allow_views": ["risk*"]}), json!({"allow_functions": [call.trim_end_matches("()")]})] {
            assert_eq!(live.serve_with(config).rows("SELECT count(*) FROM above"), json!([[1]]));
        }
    }
}

#[test]
fn it_is_offered_only_when_allowed_and_needs_a_database() {
    let project = Project::with(&[("schema.sql", "CREATE TABLE t (id int);")]);
    assert_lacks(&json!(field(&project.serve("db-server").tools(), "name")).to_string(), &["db_query"]);
    let mut db = start("db-server", &["--ddl", &project.path("schema.sql"), "--allow-query"]);
    assert_has(&db.refusal("SELECT 1"), &["read from files", "--database"]);
}

#[test]
fn a_statement_that_is_too_large_to_check_costs_only_its_call() {
    let live = Live::new(Engine::Sqlite, SHOP).unwrap();
    let mut db = live.serve();
    let chain = |part: &str, count: usize| format!("SELECT 1{}", part.repeat(count));
    assert_has(&db.refusal(&chain(" + 1", 9000)), &["nested"]);
    assert_has(&db.refusal(&chain("::int", 6000)), &["nested"]);
    assert_eq!(db.rows(&chain(" UNION SELECT 1", 399)), json!([[1]]));
    assert_eq!(db.rows(&chain(" + 1", 390)), json!([[391]]));
    assert_has(&db.refusal(&chain(" + 1", 90_000)), &["too long"]);
    assert_has(&db.refusal(&chain(" UNION SELECT 1", 6000)), &["nested"]);
    assert_has(&db.refusal(&format!("SELECT {}1{}", "(".repeat(5000), ")".repeat(5000))), &["nested"]);
    assert_eq!(db.rows(&format!("SELECT count(*) FROM orders WHERE id IN (0{})", ", 2".repeat(5000))), json!([[1]]));
}

#[test]
fn sqlites_full_text_search_works() {
    let live = Live::new(
        Engine::Sqlite,
        "CREATE VIRTUAL TABLE docs USING fts5(body); INSERT INTO docs VALUES ('green tea'), ('rice')",
    )
    .unwrap();
    assert_eq!(
        live.serve().rows("SELECT highlight(docs, 0, '<', '>') FROM docs WHERE docs MATCH 'tea' ORDER BY rank"),
        json!([["green <tea>"]])
    );
    assert_has(&live.serve().refusal("SELECT * FROM docs_content"), &["no table"]);
}
