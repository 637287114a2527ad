//! Schemas read from dumps, with no database.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

fn serve(project: &Project, flags: &[&str]) -> Client {
    start("db-server", &[&["--root", &project.path(""), "--ddl", "dump.sql"], flags].concat())
}

fn read(sql: &str) -> Value {
    serve(&Project::with(&[("dump.sql", sql)]), &[]).json("get_db_schema", json!({}))
}

fn names(list: &Value) -> Vec<String> {
    field(list.as_array().unwrap(), "name")
}

const POSTGRES: &str = r#"
    CREATE TYPE mood AS ENUM ('sad', 'it''s fine');
    CREATE DOMAIN year AS int NOT NULL;
    CREATE SCHEMA billing;
    CREATE TABLE "Customers" (id bigserial PRIMARY KEY, Name varchar(40) UNIQUE, mood mood[], born year, seen timestamptz(3), note char);
    CREATE TABLE billing.invoices (id int GENERATED ALWAYS AS IDENTITY, customer bigint REFERENCES "Customers" ON DELETE SET NULL,
        total decimal(10, 2) DEFAULT 0 CHECK (total >= 0), day date NOT NULL, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
    CREATE TABLE billing.recent PARTITION OF billing.invoices FOR VALUES FROM ('2024-01-01') TO (MAXVALUE);
    CREATE INDEX ON billing.invoices (customer) WHERE total > 0;
    CREATE INDEX by_name ON "Customers" (lower(name) text_pattern_ops, id DESC);
    CREATE FUNCTION touch() RETURNS trigger AS $body$ BEGIN RETURN NEW; CREATE TABLE never (id int); END $body$ LANGUAGE plpgsql;
    CREATE TRIGGER touched AFTER UPDATE OR INSERT ON "Customers" FOR EACH ROW EXECUTE FUNCTION touch();
    CREATE VIEW names AS SELECT c.*, id AS twin FROM "Customers" c;
    COMMENT ON COLUMN "Customers".name IS '姓名; it''s';
    INSERT INTO "Customers" (name, born) VALUES (E'x\'\n;CREATE TABLE row (a int);', 1);"#;

const MARIADB: &str = r#"
    CREATE TABLE customers (id INTEGER(11) UNSIGNED AUTO_INCREMENT PRIMARY KEY COMMENT '编号; it\'s', `key` varchar(40) CHARACTER SET utf8mb4 UNIQUE,
        size ENUM('S', 'it''s') NOT NULL DEFAULT 'S', fine BOOL, seen timestamp NULL ON UPDATE CURRENT_TIMESTAMP, FULLTEXT (`key`)) COMMENT = '顾客';
    CREATE TABLE orders (id bigint(20), customer int(11) unsigned, code varchar(90), KEY by_code (code(8)) USING BTREE, PRIMARY KEY (id),
        FOREIGN KEY (customer) REFERENCES customers (id) ON UPDATE CASCADE);
    CREATE TRIGGER touched BEFORE INSERT ON orders FOR EACH ROW BEGIN IF NEW.id < 0 THEN SET NEW.id = CASE WHEN 1 THEN 0 END; END IF; END;
    CREATE PROCEDURE later() BEGIN CREATE TABLE never (id int); END;
    CREATE VIEW codes AS SELECT o.*, CAST(o.id AS CHAR) AS label FROM orders o;
    INSERT INTO orders VALUES (1, NULL, 'x\';\nCREATE TABLE row (a int);');"#;

const SQLITE: &str = r#"
    CREATE TABLE [Customers] ( -- 顾客
        id integer PRIMARY KEY AUTOINCREMENT, "full name" UNSIGNED BIG INT UNIQUE ON CONFLICT IGNORE, -- 姓名
        key, twice AS (id * 2));
    CREATE TABLE orders (code TEXT PRIMARY KEY, customer REFERENCES customers, total REAL DEFAULT (1 + 1) CHECK (total > 0)) WITHOUT ROWID;
    CREATE UNIQUE INDEX by_total ON orders (abs(total), code) WHERE total > 1;
    CREATE TRIGGER touched AFTER INSERT ON orders BEGIN UPDATE orders SET total = CASE WHEN 1 THEN 2 END; DELETE FROM orders; END;
    CREATE VIEW codes (a) AS SELECT code FROM orders;"#;

#[test]
fn a_script_gives_what_the_engine_makes_of_it() {
    for (engine, script) in [(Engine::Postgres, POSTGRES), (Engine::Mariadb, MARIADB), (Engine::Sqlite, SQLITE)] {
        let Some(live) = Live::new(engine, script) else { continue };
        live.assert_is_described_by(&mut serve(&Project::with(&[("dump.sql", script)]), &[]));
    }
}

#[test]
fn the_engines_own_dumps_are_read_with_their_rows_and_routines() {
    for (engine, script, program) in
        [(Engine::Postgres, POSTGRES, "pg_dump"), (Engine::Mariadb, MARIADB, "mariadb-dump")]
    {
        let Some(live) = Live::new(engine, script) else { continue };
        let (port, name) = live.url.rsplit(':').next().unwrap().split_once('/').unwrap();
        let flags = match engine {
            Engine::Postgres => format!("--clean {}", live.url),
            _ => format!("--no-defaults --routines -h127.0.0.1 -P{port} -utester -p{PASSWORD} --databases {name}"),
        };
        let dump = Command::new(programs::find(program).unwrap()).args(flags.split(' ')).output().unwrap();
        assert!(dump.status.success(), "{}", String::from_utf8_lossy(&dump.stderr));
        let project = Project::with(&[]);
        project.write("dump.sql", dump.stdout);
        live.assert_is_described_by(&mut serve(&project, &[]));
    }
}

const NAVICAT: &str = "/*\n Navicat Premium Data Transfer\n*/\nSET NAMES utf8mb4;\nDROP TABLE IF EXISTS `sys_user`;
CREATE TABLE `sys_user`  (
  `id` bigint(0) NOT NULL AUTO_INCREMENT COMMENT '用户编号，系统自动生成',
  `password` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NULL DEFAULT 'violetgarden' COMMENT '密码',
  PRIMARY KEY (`id`) USING BTREE
) ENGINE = InnoDB AUTO_INCREMENT = 9 CHARACTER SET = utf8mb4 COMMENT = '用户信息表' ROW_FORMAT = Dynamic;
INSERT INTO `sys_user` VALUES (1, 'violetgarden');
delimiter $$
CREATE DEFINER=`root`@`%` PROCEDURE `p`() BEGIN DROP TABLE sys_user; END$$
delimiter ;
CREATE TABLE `sys_role` (`id` int);\n";

#[test]
fn a_dump_reads_the_same_however_it_was_saved_and_shows_no_secret() {
    let clean = read(NAVICAT);
    assert_eq!(
        (&clean["engine"], names(&clean["items"]), &clean["notes"]),
        (&json!("MySQL DDL"), vec!["sys_role".into(), "sys_user".into()], &json!([]))
    );
    let user = named(&clean["items"], "sys_user");
    assert_eq!((&user["comment"], &user["file"], &user["line"]), (&json!("用户信息表"), &json!("dump.sql"), &json!(6)));
    let project = Project::with(&[]);
    let mut db = serve(&project, &[]);
    for (encoding, bytes) in saved_forms(NAVICAT) {
        project.write("dump.sql", bytes);
        assert_eq!(db.json("get_db_schema", json!({})), clean, "{encoding}");
    }
    assert_lacks(
        &(db.everything("describe_table", json!({"table": "sys_user"})) + &db.everything("lint_db_schema", json!({}))),
        &["violet"],
    );
}

#[test]
fn a_statement_that_cannot_be_read_costs_only_itself() {
    let faults = [
        "CREATE TABLE broken (id int,, name text);",
        "CREATE TABLE broken (id int, name text;",
        "CREATE TABLE broken (id int), name text);",
        "CREATE TABLE broken (password text DEFAULT 'violetgarden);",
        "CREATE TABEL broken (id int);",
        "INSERT INTO a VALUES ('violetgarden);",
        "violetgarden is no SQL;",
        "ALTER TABLE broken ADD id int;",
        "ALTER TABLE a ADD extra int, FROBNICATE;",
    ];
    for dialect in ["postgres", "mysql", "sqlite"] {
        for fault in faults {
            let script = format!(
                "CREATE TABLE a (id int);\n\n{fault}\n-- next\nCREATE TABLE b (id int, kind text DEFAULT 'x');\nCREATE TABLE c (id int);"
            );
            let result = serve(&Project::with(&[("dump.sql", &script)]), &["--dialect", dialect])
                .json("get_db_schema", json!({}));
            assert_eq!(
                (names(&result["items"]), names(&result["items"][0]["columns"])),
                (vec!["a".into(), "b".into(), "c".into()], vec!["id".into()]),
                "{dialect}: {fault}"
            );
            assert_eq!(note_codes(&result), ["statement_skipped"], "{dialect}: {fault}");
            assert_has(&result["notes"].to_string(), &["dump.sql", "line 3"]);
            assert_lacks(&result.to_string(), &["violet"]);
        }
    }
}

#[test]
fn small_slips_cost_no_table() {
    let result = read(
        "CREATE TABLE a (id serial)\nCREATE TABLE b (id int lost int, kept int);\nCREATE TABLE a (id int, again int);\nCALL reshape();\n\\i more.sql\n",
    );
    assert_eq!(names(&named(&result["items"], "b")["columns"]), ["id", "kept"]);
    assert_eq!(names(&named(&result["items"], "a")["columns"]), ["id", "again"]);
    assert_eq!(note_codes(&result), ["partly_read", "redefined", "dynamic_sql", "dynamic_sql"]);
}

#[test]
fn the_dialect_is_inferred_unless_it_is_given() {
    for (sql, engine) in [
        (POSTGRES, "PostgreSQL DDL"),
        (MARIADB, "MySQL DDL"),
        (SQLITE, "SQLite DDL"),
        (r#"CREATE TABLE "A" ("at" DATETIME)"#, "SQLite DDL"),
    ] {
        assert_eq!(read(sql)["engine"], engine);
    }
    let project = Project::with(&[("dump.sql", "CREATE TABLE Plain (id int);")]);
    assert_has(
        &serve(&project, &[]).text("get_db_schema", json!({})),
        &["\nplain\n", "nothing in the SQL tells", "--dialect"],
    );
    assert_eq!(
        serve(&project, &["--dialect", "mysql"]).text("get_db_schema", json!({})),
        "MySQL DDL from dump.sql: 1 table.\n\nPlain\n id int"
    );
    assert_has(&read("CREATE TABLE t (name VARCHAR2(9));")["notes"].to_string(), &["Oracle"]);
}

#[test]
fn a_file_that_is_no_script_is_named_for_what_it_is() {
    let project = sqlite_database("CREATE TABLE t (id int)");
    let mut db = serve(&project, &[]);
    assert_has(&db.error("get_db_schema", json!({})), &["--ddl dump.sql cannot be used"]);
    let forms: [(&[u8], _); 3] = [
        (b"PGDMP\x01\x0e\0", "pg_restore"),
        (b"\x1f\x8b\x08\0\0", "compressed"),
        (&std::fs::read(project.path("app.db")).unwrap(), "--database"),
    ];
    for (bytes, advice) in forms {
        project.write("dump.sql", bytes);
        assert_has(&db.error("get_db_schema", json!({})), &[advice]);
    }
    project.write("dump.sql", "");
    assert_has(&db.text("get_db_schema", json!({})), &["0 tables", "no statement in the DDL"]);
    project.write(
        "dump.sql",
        b"CREATE TABLE blobs (data blob) ENGINE=InnoDB; -- then its rows, raw\nINSERT INTO blobs VALUES ('\0\x01');",
    );
    assert_has(&db.text("get_db_schema", json!({})), &["data blob"]);
}
