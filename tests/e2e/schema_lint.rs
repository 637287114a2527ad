//! lint_db_schema: what it flags, what it leaves alone, and that its fixes work.

use serde_json::{Value, json};

use crate::support::*;

const FAULTY: &str = "
    CREATE TABLE customers (id BIGINT PRIMARY KEY, email VARCHAR(80) NOT NULL UNIQUE, password VARCHAR(32) NOT NULL,
        api_key VARCHAR(80) DEFAULT 'violetgarden', balance FLOAT NOT NULL DEFAULT 0, fee REAL);
    CREATE TABLE products (id BIGINT PRIMARY KEY, code VARCHAR(20) NOT NULL UNIQUE);
    CREATE TABLE orders (id BIGINT PRIMARY KEY, customer_id BIGINT, product_id BIGINT, status VARCHAR(9), day DATE,
        FOREIGN KEY (customer_id) REFERENCES customers (id));
    CREATE INDEX by_status ON orders (status);
    CREATE INDEX by_status_and_day ON orders (status, day);
    CREATE UNIQUE INDEX email_again ON customers (email);
    CREATE TABLE events (body VARCHAR(99));
    CREATE TABLE order_products (order_id BIGINT NOT NULL REFERENCES orders (id), product_id BIGINT NOT NULL REFERENCES products (id));
    CREATE INDEX by_order ON order_products (order_id);
    CREATE INDEX by_product ON order_products (product_id);
    INSERT INTO customers VALUES (1, 'a', 'b', 'c', 1.5, 2); INSERT INTO events VALUES ('x');";

/// Each line makes a key whose type is not its target's, as far as the engine allows one.
const MISMATCH: &str = "
    sqlite: CREATE TABLE notes (id INT PRIMARY KEY, item TEXT REFERENCES products (id)); CREATE INDEX by_item ON notes (item)
    postgres: CREATE TABLE notes (id INT PRIMARY KEY, item INT REFERENCES products (id)); CREATE INDEX by_item ON notes (item)
    mariadb: CREATE TABLE notes (id INT PRIMARY KEY, item VARCHAR(8), FOREIGN KEY (item) REFERENCES products (code))";

fn places(findings: &[Value]) -> Vec<String> {
    let place = |finding: &Value| {
        ["rule", "table", "column"].iter().filter_map(|part| finding[part].as_str()).collect::<Vec<_>>().join(" ")
    };
    findings.iter().map(place).collect()
}

fn lint(sql: &str) -> Vec<Value> {
    Project::with(&[("schema.sql", sql)]).serve("db-server").items("lint_db_schema", json!({}))
}

#[test]
fn each_fault_is_found_and_its_fix_mends_it() {
    for live in Live::on_each_engine(FAULTY) {
        live.run(live.lines(MISMATCH)[0]);
        let mut db = live.serve();
        let mut found = places(&db.items("lint_db_schema", json!({})));
        assert_eq!(found[0], "secret_default customers api_key");
        found.sort();
        let mut expected = vec![
            "float_money customers balance",
            "float_money customers fee",
            "foreign_key_type_mismatch notes item",
            "missing_foreign_key orders product_id",
            "no_primary_key events",
            "no_primary_key order_products",
            "redundant_index customers",
            "redundant_index orders",
            "secret_default customers api_key",
            "short_password_column customers password",
        ];
        // MariaDB indexes every foreign key by itself.
        expected.extend((live.engine != Engine::Mariadb).then_some("unindexed_foreign_key orders customer_id"));
        assert_eq!(found, expected, "{:?}", live.engine);
        assert_lacks(&db.everything("lint_db_schema", json!({})), &["violet"]);
        assert_eq!(places(&db.items("lint_db_schema", json!({"table": "events"}))), ["no_primary_key events"]);

        for _ in 0..2 * expected.len() {
            db.items("lint_db_schema", json!({}))
                .iter()
                .take(1)
                .for_each(|finding| live.run(finding["fix"].as_str().unwrap()));
        }
        assert_eq!(db.text("lint_db_schema", json!({})), "0 findings in 6 tables.", "{:?}", live.engine);
        assert_eq!(db.rows("SELECT email, body FROM customers, events"), json!([["a", "x"]]));
    }
}

#[test]
fn look_alikes_are_left_alone() {
    let sound = "
        CREATE TABLE users (id serial PRIMARY KEY, email text UNIQUE, password_hash char(60), password_salt varchar(16),
            token text DEFAULT encode(gen_random_bytes(16), 'hex'), secret text DEFAULT '', tax_rate float, total_calories float, latitude float,
            stripe_user_id int, trace_id text, owner_type text, owner_id int, price numeric(9,2));
        CREATE TABLE owners (id serial PRIMARY KEY, user_id int REFERENCES users, a text, b text, UNIQUE (a), UNIQUE (a, b));
        CREATE INDEX ON owners (user_id) WHERE user_id IS NOT NULL;
        CREATE INDEX ON owners (a text_pattern_ops);
        CREATE INDEX ON owners (a) WHERE b = 'x';
        CREATE INDEX ON owners USING gin (a);
        CREATE INDEX ON owners (b, a);
        CREATE TABLE logs (id int, day date, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
        CREATE TABLE logs_rest PARTITION OF logs DEFAULT;
        CREATE VIEW prices AS SELECT price::float AS price FROM users;";
    assert_eq!(places(&lint(sound)), [""; 0]);
    let Some(live) =
        Live::new(Engine::Postgres, &format!("CREATE EXTENSION pgcrypto; CREATE EXTENSION btree_gin; {sound}"))
    else {
        return;
    };
    assert_eq!(places(&live.serve().items("lint_db_schema", json!({}))), [""; 0]);
}

#[test]
fn a_schema_with_no_foreign_keys_gets_one_finding_for_all() {
    let findings = lint(
        "CREATE TABLE sys_user (user_id bigint PRIMARY KEY, dept_id bigint, yue double COMMENT '账户余额') ENGINE=InnoDB;
         CREATE TABLE sys_dept (dept_id bigint PRIMARY KEY, parent_id bigint);
         CREATE TABLE categories (id int PRIMARY KEY);
         CREATE TABLE post (id int PRIMARY KEY, categoryId int, create_user_id int);",
    );
    assert_eq!(places(&findings), ["float_money sys_user yue", "no_foreign_keys post"]);
    assert_eq!(findings[0]["fix"], "ALTER TABLE `sys_user` MODIFY `yue` decimal(19,4) COMMENT '账户余额';");
    let references = "post.categoryId -> categories, post.create_user_id -> sys_user, sys_dept.parent_id -> sys_dept, sys_user.dept_id -> sys_dept";
    assert_has(findings[1]["message"].as_str().unwrap(), &["4 likely references", references]);
    assert_has(
        findings[1]["fix"].as_str().unwrap(),
        &["MODIFY `create_user_id` bigint;\nALTER TABLE `post` ADD FOREIGN KEY (`create_user_id`)"],
    );
}

#[test]
fn hidden_columns_are_not_named_and_cause_no_false_finding() {
    let project = Project::with(&[(
        "schema.sql",
        "CREATE TABLE sessions (token varchar(9) PRIMARY KEY, password varchar(9) DEFAULT 'x', cost float8);",
    )]);
    let mut db = start("db-server", &["--root", &project.path(""), "--secret-columns", "hide"]);
    assert_eq!(places(&db.items("lint_db_schema", json!({}))), ["float_money sessions cost"]);
    assert_has(&db.error("lint_db_schema", json!({"table": "session"})), &["Did you mean `sessions`?"]);
}
