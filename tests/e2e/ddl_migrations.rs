//! Folders of migrations: their order, and what each step does to the schema so far.

use serde_json::json;

use crate::support::*;

fn serve(project: &Project) -> Client {
    start("db-server", &["--root", &project.path(""), "--ddl", "db"])
}

/// Each line is a step. Those of one engine are run there, and replayed as numbered files.
const STEPS: &str = r#"
    postgres: CREATE TYPE "Role" AS ENUM ('a', 'c'); CREATE TABLE packages (id serial PRIMARY KEY, name text UNIQUE, role "Role", size int CHECK (size > 0))
    postgres: CREATE TABLE versions (id serial PRIMARY KEY, package_id int REFERENCES packages, num text, old text, UNIQUE (package_id, num)); CREATE INDEX ON versions (old, num)
    postgres: CREATE VIEW sizes AS SELECT size FROM packages; CREATE VIEW olds AS SELECT old FROM versions; CREATE TABLE heir (extra int) INHERITS (versions)
    postgres: ALTER TABLE packages RENAME TO crates; ALTER TABLE crates RENAME id TO crate_id; ALTER TABLE versions RENAME COLUMN package_id TO crate_id
    postgres: ALTER TABLE versions DROP old CASCADE, DROP CONSTRAINT versions_package_id_num_key, ADD COLUMN IF NOT EXISTS yanked bool NOT NULL DEFAULT false
    postgres: ALTER TABLE crates DROP CONSTRAINT packages_size_check, ALTER name TYPE varchar(64) USING name::varchar, ALTER name SET NOT NULL
    postgres: ALTER TYPE "Role" ADD VALUE 'b' BEFORE 'c'; ALTER TYPE "Role" RENAME TO kind; ALTER INDEX packages_name_key RENAME TO one_name
    postgres: CREATE UNIQUE INDEX by_num ON versions (num); ALTER TABLE versions DROP CONSTRAINT versions_pkey, ADD CONSTRAINT version_key PRIMARY KEY USING INDEX by_num
    postgres: CREATE TABLE a_table_with_a_name_that_is_very_long_indeed (and_a_column_whose_name_is_long_too int REFERENCES crates, x int UNIQUE REFERENCES crates)
    postgres: CREATE TABLE gone (id int PRIMARY KEY); ALTER TABLE heir ADD FOREIGN KEY (extra) REFERENCES gone; DROP TABLE gone CASCADE
    postgres: DO $$ BEGIN ALTER TABLE heir ADD CONSTRAINT kept FOREIGN KEY (extra) REFERENCES crates (crate_id); EXCEPTION WHEN duplicate_object THEN null; END $$
    postgres: CREATE TEMP TABLE scratch (id int); CREATE INDEX ON scratch (id); CREATE TABLE twin (LIKE crates INCLUDING ALL); CREATE TABLE copied AS SELECT num, crate_id AS c FROM versions
    postgres: CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'; CREATE TRIGGER t BEFORE DELETE ON crates EXECUTE FUNCTION f(); DROP FUNCTION f() CASCADE
    postgres: CREATE SCHEMA archive; ALTER TABLE copied SET SCHEMA archive; SET search_path = archive, public; CREATE TABLE notes (crate int REFERENCES crates)
    mariadb: CREATE TABLE packages (id int(11) PRIMARY KEY, name varchar(9), size int(11), KEY (name, size), UNIQUE (name)) ENGINE=InnoDB
    mariadb: CREATE TABLE versions (id int(11), package_id int(11), other int(11), CONSTRAINT by_other FOREIGN KEY (other) REFERENCES packages (id), FOREIGN KEY (package_id) REFERENCES packages (id))
    mariadb: RENAME TABLE packages TO crates; ALTER TABLE versions RENAME TO releases; ALTER TABLE releases DROP FOREIGN KEY by_other, DROP INDEX by_other
    mariadb: ALTER TABLE crates CHANGE name title varchar(20) NOT NULL COMMENT '名称' AFTER size, ADD (a date, b date), ADD c date FIRST, COMMENT '包'
    mariadb: ALTER TABLE crates DROP size, MODIFY b datetime DEFAULT NULL, RENAME INDEX name_2 TO by_title; CREATE INDEX wider ON releases (package_id, id)
    mariadb: ALTER TABLE releases ADD PRIMARY KEY (id), ALTER other SET DEFAULT 1; CREATE TABLE twin LIKE crates; DROP INDEX by_title ON twin; ALTER TABLE twin DROP PRIMARY KEY
    sqlite: CREATE TABLE packages (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE); CREATE TABLE versions (package INT REFERENCES Packages, old TEXT)
    sqlite: CREATE TABLE new_packages (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE); DROP TABLE packages; ALTER TABLE new_packages RENAME TO packages
    sqlite: ALTER TABLE packages RENAME TO crates; ALTER TABLE crates RENAME id TO crate_id; ALTER TABLE versions DROP COLUMN old; ALTER TABLE versions ADD num TEXT DEFAULT '1'"#;

#[test]
fn steps_replay_to_what_the_engine_makes_of_them() {
    for live in Live::on_each_engine("SELECT 1") {
        let project = Project::with(&[]);
        for (number, step) in live.lines(STEPS).into_iter().enumerate() {
            live.run(step);
            project.write(&format!("db/{number}_step.sql"), step);
        }
        live.assert_is_described_by(&mut serve(&project));
    }
}

/// Each layout's files in the order in which they run. A file marked `-` must not run.
const LAYOUTS: [&[&str]; 8] = [
    &[
        "V1__init.sql",
        "V1.2__b.sql",
        "2024/V1_10__add_thumbs_down.sql",
        "V2__d.sql",
        "V10__e.sql",
        "R__views.sql",
        "-U2__d.sql",
        "-afterMigrate.sql",
    ],
    &["B2__baseline.sql", "V3__next.sql", "-V1__old.sql", "-V2__old.sql"],
    &["0_init/migration.sql", "20240101120000_b/migration.sql", "20240301000000_a/migration.sql"],
    &[
        "00000000000000_setup/up.sql",
        "2017-09-23-182408_b/up.sql",
        "20171001000000_c/up.sql",
        "2026-06-26-100902-0000_d/up.sql",
        "20260701000000_e/up.sql",
        "-20171001000000_c/down.sql",
        "-data.sql",
    ],
    &["1_init.up.sql", "2_b.up.sql", "10_c.up.sql", "-2_b.down.sql"],
    &["schema.sql", "9_b.sql", "010_c.sql", "11-d.sql", "-11-d-rollback.sql", "-010_c_down.sql"],
    &["v1.9/2.sql", "v1.10/1.sql", "v1.10/02.sql"],
    &["up/1.sql", "up/2.sql", "-down/2.sql"],
];

#[test]
fn each_tools_files_run_in_its_order_and_never_the_down_steps() {
    for layout in LAYOUTS {
        let project = Project::with(&[]);
        for (place, file) in layout.iter().enumerate() {
            let step = if place == 0 {
                "CREATE TABLE t (c0 serial);".into()
            } else {
                format!("ALTER TABLE t ADD c{place} int;")
            };
            project.write(&format!("db/{}", file.trim_start_matches('-')), step);
        }
        let expected: Vec<_> =
            (0..layout.iter().filter(|file| !file.starts_with('-')).count()).map(|place| format!("c{place}")).collect();
        let table = serve(&project).json("describe_table", json!({"table": "t"}));
        assert_eq!(field(table["columns"].as_array().unwrap(), "name"), expected, "{layout:?}");
    }
}

#[test]
fn the_down_half_of_a_file_is_not_run() {
    for mark in ["-- +goose Down", "-- migrate:down", "-- +migrate Down", "# --- !Downs", "-- //@UNDO"] {
        let project = Project::with(&[("db/1.sql", &format!("CREATE TABLE t (id serial);\n{mark}\nDROP TABLE t;"))]);
        assert_eq!(field(&serve(&project).items("get_db_schema", json!({})), "name"), ["t"], "{mark}");
    }
}

#[test]
fn a_new_or_changed_step_is_seen_by_the_next_call() {
    let project = Project::with(&[("db/V1__init.sql", "CREATE TABLE ${schema}.t (id serial);")]);
    let mut db = serve(&project);
    assert_has(&db.text("get_db_schema", json!({})), &["PostgreSQL DDL from db/ (1 file)", "\nt\n"]);
    project.write("db/V2__more.sql", "ALTER TABLE t ADD first int;");
    assert_has(&db.text("describe_table", json!({"table": "t"})), &["first integer", "Created at db/V1__init.sql:1"]);
    project.write("db/V2__more.sql", "ALTER TABLE t ADD other int;");
    project.link("db/V3__out.sql", "/etc/hostname");
    assert_has(&db.text("describe_table", json!({"table": "t"})), &["other integer", "db/V3__out.sql: not read"]);
}

#[test]
fn a_do_block_says_what_it_runs_unseen_beside_its_plain_steps() {
    let codes = |steps: &str| {
        let project =
            Project::with(&[("db/1.sql", &format!("CREATE TABLE t (id serial); DO $$ BEGIN {steps} END $$;"))]);
        note_codes(&serve(&project).json("get_db_schema", json!({})))
    };
    assert_eq!(codes("ALTER TABLE t ADD a int; EXECUTE 'DROP TABLE t';"), ["dynamic_sql"]);
    assert_eq!(codes("CREATE TRIGGER g AFTER INSERT ON t EXECUTE FUNCTION f();"), [""; 0]);
}

/// A statement on a few names, which the engine may well refuse.
fn random_step(random: &mut fastrand::Rng, engine: Engine) -> String {
    let steps = [
        "create table T (id integer primary key, a text not null, b integer unique)",
        "create table T (id integer primary key, b integer references U (id) on delete cascade, c text default 'x')",
        "create table if not exists T (id integer primary key, c text check (c <> ''))",
        "alter table T add column C integer",
        "alter table T add column C integer references U (id)",
        "alter table T rename to U",
        "alter table T rename to U",
        "alter table T rename column C to D",
        "alter table T rename column id to C",
        "alter table T drop column C",
        "create index I on T (C)",
        "create unique index I on T (C, D) where C is not null",
        "drop index I",
        "drop table T",
        "drop table if exists T",
    ];
    let mut step = random.choice(steps).unwrap().to_owned();
    if engine == Engine::Postgres && step.starts_with("drop table") {
        step += " cascade";
    }
    let (tables, columns) = (["orders", "users", "items", "\"订单 x\""], ["a", "b", "c", "d"]);
    for (hole, names) in [("T", tables), ("U", tables), ("C", columns), ("D", columns), ("I", ["i", "j", "k", "l"])] {
        step = step.replace(hole, random.choice(names).unwrap());
    }
    step + ";\n"
}

#[test]
fn random_steps_replay_to_what_the_engine_makes_of_them() {
    for (engine, dialect, seeds) in [(Engine::Sqlite, "sqlite", 0..20), (Engine::Postgres, "postgres", 0..4)] {
        for seed in seeds {
            let Some(live) = Live::new(engine, "create table first (id integer primary key)") else { break };
            let mut session =
                if engine == Engine::Sqlite { Session::sqlite(&live.url) } else { Session::open(&live.url).unwrap() };
            let random = &mut fastrand::Rng::with_seed(seed);
            let taken: String =
                (0..80).map(|_| random_step(random, engine)).filter(|step| session.takes(step)).collect();
            session.close();
            let project =
                Project::with(&[("steps.sql", &format!("create table first (id integer primary key);\n{taken}"))]);
            live.assert_is_described_by(&mut start(
                "db-server",
                &["--ddl", &project.path("steps.sql"), "--dialect", dialect],
            ));
        }
    }
}
