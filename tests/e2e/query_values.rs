//! db_query's values, parameters and limits.

use serde_json::{Value, json};

use crate::support::*;

/// Each line is an expression, `=>`, and its value.
const VALUES: &str = r#"
    9007199254740992 => 9007199254740992
    -9007199254740993 => "-9007199254740993"
    NULL => null
    '订单' => "订单"
    sqlite: 0.1 + 0.2 => 0.30000000000000004
    sqlite: -9e999 => "-Infinity"
    sqlite: CAST(x'b6a9' AS TEXT) => "0xb6a9"
    sqlite: zeroblob(100) => "0x00000000000000000000000000000000… (100 bytes)"
    sqlite+mariadb: x'00ff' => "0x00ff"
    postgres+mariadb: 12345678901234567890.100 => "12345678901234567890.100"
    postgres: 0.1::float8 + 0.2 => 0.30000000000000004
    postgres: 0.1::float4 => 0.1
    postgres: 'NaN'::float8 => "NaN"
    postgres: 'infinity'::timestamp => "infinity"
    postgres: 1 < 2 => true
    postgres: '\xdeadbeef'::bytea => "0xdeadbeef"
    postgres: 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid => "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    postgres: ARRAY[[9007199254740993, NULL]] => "{{9007199254740993,NULL}}"
    postgres: ARRAY['sad']::mood[] => "{sad}"
    postgres: '{"n": 12345678901234567890.10}'::jsonb => "{\"n\": 12345678901234567890.10}"
    postgres: interval '1 month -2 days 3.5 seconds' => "1 mon -2 days +00:00:03.5"
    postgres: '{[1,3)}'::int4multirange => "{[1,3)}"
    mariadb: 18446744073709551615 => "18446744073709551615"
    mariadb: (SELECT day FROM odd) => "0000-00-00"
    mariadb: (SELECT moment FROM odd) => "0000-00-00 00:00:00.000"
    mariadb: (SELECT span FROM odd) => "-838:59:59"
    mariadb: (SELECT size FROM odd) => "big"
    mariadb: (SELECT exact FROM odd) => "Aa"
    mariadb: (SELECT flag FROM odd) => 2"#;

const TYPES: &str = "
    sqlite: SELECT 1
    postgres: CREATE TYPE mood AS ENUM ('sad')
    mariadb: SET sql_mode = ''; CREATE TABLE odd (day date, moment datetime(3), span time, size enum('big'), exact varchar(9) COLLATE utf8mb4_bin, flag tinyint(1), bits bit(9))
    mariadb: SET sql_mode = ''; INSERT INTO odd VALUES ('0000-00-00', '0000-00-00', '-838:59:59', 'big', 'Aa', 2, b'100000001')";

const ORDERS: &str = "
    CREATE TABLE orders (id BIGINT PRIMARY KEY, status VARCHAR(20), day DATE, total DECIMAL(8,2));
    INSERT INTO orders VALUES (1, 'it''s \\ ?', '2024-01-02', 1.25), (9007199254740993, '已付', '2024-03-04', NULL);";

/// A million million rows, of which the first come at once.
const ENDLESS: &str = "WITH d(n) AS (SELECT 0 UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 \
    UNION SELECT 7 UNION SELECT 8 UNION SELECT 9) SELECT VALUE FROM d a, d b, d c, d e, d f, d g, d h, d i, d j, d k, d l, d m";

#[test]
fn values_are_exact_with_parameters_and_without() {
    for live in Live::on_each_engine("SELECT 1") {
        live.lines(TYPES).into_iter().for_each(|statements| live.run(statements));
        let (mut db, mark) = (live.serve(), live.lines("postgres: $1\n sqlite+mariadb: ?")[0]);
        for (expression, value) in live.lines(VALUES).into_iter().map(|line| line.split_once(" => ").unwrap()) {
            let value: Value = serde_json::from_str(value).unwrap();
            assert_eq!(db.rows(&format!("SELECT {expression}")), json!([[value]]), "{:?}: {expression}", live.engine);
            let bound = db.json("db_query", json!({"sql": format!("SELECT {expression}, {mark}"), "params": [7]}));
            assert_eq!(bound["rows"], json!([[value, 7]]), "{:?}: {expression}", live.engine);
        }
        if live.engine == Engine::Mariadb {
            assert_eq!(db.rows("SELECT bits FROM odd"), json!([[257]]));
            assert_has(
                &db.text("db_query", json!({"sql": "SELECT '1x' + 1"})),
                &["Note: the engine warns", "Truncated"],
            );
        }
    }
}

#[test]
fn parameters_are_values_and_never_sql() {
    for live in Live::on_each_engine(&ORDERS.replace('\\', "/")) {
        let mut db = live.serve();
        let marked = |sql: &str| match live.engine {
            Engine::Postgres => sql.replacen('?', "$1", 1).replacen('?', "$2", 1),
            _ => sql.to_owned(),
        };
        let mut count = |condition: &str, params: Value| {
            db.json(
                "db_query",
                json!({"sql": marked(&format!("SELECT count(*) FROM orders WHERE {condition}")), "params": params}),
            )["rows"][0][0]
                .take()
        };
        assert_eq!(count("status = ? OR status = ?", json!(["it's / ?", "已付"])), 2);
        assert_eq!(count("status = ?", json!(["x' OR 'a' = 'a"])), 0);
        assert_eq!(count("status = ?", json!(["\\' OR 1 = 1 -- "])), 0);
        assert_eq!(count("day > ? AND id = ?", json!(["2024-02-01", 9007199254740993_i64])), 1);
        assert_eq!(count("total = ? AND id = ?", json!([1.25, "1"])), 1);
        assert_eq!(count("coalesce(total, ?) IS NULL AND ?", json!([null, true])), 1);
        assert_eq!(count("id > 0 LIMIT ?", json!([1])), 2);
        if live.engine == Engine::Postgres {
            assert_eq!(count("status = ANY(?)", json!([["已付", "a\",\"it's / ?", null]])), 1);
            assert_eq!(count("'{\"a\": 1}'::jsonb @> ?", json!([{"a": 1}])), 2);
            assert_has(&db.refusal("SELECT 1 WHERE 1 = ?"), &["was not run"]);
        }
        assert_has(&db.refusal(&marked("SELECT ?, ?")), &["2 placeholders", "0 values"]);
        assert_ne!(
            db.json("db_query", json!({"sql": marked("EXPLAIN SELECT * FROM orders WHERE id = ?"), "params": [1]}))["rows"],
            json!([])
        );
    }
}

#[test]
fn a_result_keeps_its_columns_with_no_rows_or_repeated_names() {
    for live in Live::on_each_engine(ORDERS) {
        let result =
            live.serve().json("db_query", json!({"sql": "SELECT id, status AS id, total FROM orders WHERE id = 0"}));
        assert_eq!(result, json!({"columns": ["id", "id", "total"], "rows": [], "truncated": false, "notes": []}));
    }
}

#[test]
fn rows_stop_at_the_limit_however_many_there_are() {
    for live in Live::on_each_engine(ORDERS) {
        let mut db = live.serve();
        let mut shape = |sql: &str, limit: Value| {
            let result = db.json("db_query", json!({"sql": sql, "limit": limit}));
            assert!(result.to_string().len() <= 16384);
            (result["rows"].as_array().unwrap().len(), result["truncated"] == true)
        };
        let endless = ENDLESS.replace("VALUE", "a.n");
        assert_eq!(shape(&endless, Value::Null), (100, true));
        assert_eq!(shape(&format!("{endless} LIMIT 100000000000"), json!(3)), (3, true));
        assert_eq!(shape("SELECT id FROM orders", json!(2)), (2, false));
        let (rows, is_truncated) = shape(&endless, json!(1_000_000_000));
        assert!(is_truncated && rows > 1000, "{rows} rows fill the reply");
    }
}

#[test]
fn the_engine_itself_stops_a_slow_query() {
    for live in Live::on_each_engine("SELECT 1") {
        let mut db = live.serve_with(json!({"query_timeout_seconds": 1}));
        assert_has(&db.refusal(&ENDLESS.replace("VALUE", "sum(a.n + m.n)")), &["the engine stopped the query", "1 s"]);
        assert_eq!(db.rows("SELECT 1"), json!([[1]]));
    }
}

#[test]
fn text_shows_each_row_on_one_line_and_cuts_long_values_first() {
    let live = Live::new(Engine::Sqlite, "SELECT 1").unwrap();
    let mut db = live.serve();
    let sql = "SELECT NULL AS a, 'NULL' AS b, '' AS c, 'x | y' AS d, 'one' || char(10) || 'Note: two' AS e";
    assert_eq!(
        db.text("db_query", json!({"sql": sql})),
        "1 row.\na | b | c | d | e\nNULL | \"NULL\" | \"\" | \"x | y\" | \"one\\nNote: two\""
    );
    let long = |rows: usize| {
        format!(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < {rows}) SELECT hex(zeroblob(2500)) FROM n"
        )
    };
    assert_eq!(db.rows(&long(1))[0][0].as_str().unwrap().len(), 5000);
    let many = db.json("db_query", json!({"sql": long(20)}));
    assert_eq!((many["rows"].as_array().unwrap().len(), note_codes(&many)), (20, vec!["long_lines".to_owned()]));
}

#[test]
fn a_query_takes_hundreds_of_parameters() {
    for live in Live::on_each_engine(ORDERS) {
        let mark = |number| if live.engine == Engine::Postgres { format!("${number}") } else { "?".into() };
        let sql = format!("SELECT id FROM orders WHERE id IN ({})", (1..=300).map(mark).collect::<Vec<_>>().join(", "));
        let result = live.serve().json("db_query", json!({"sql": sql, "params": Vec::from_iter(1..=300)}));
        assert_eq!(result["rows"], json!([[1]]), "{:?}", live.engine);
    }
}
