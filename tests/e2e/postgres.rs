//! db-server on PostgreSQL.

use serde_json::json;

use crate::support::*;

#[test]
fn a_table_reads_like_its_ddl() {
    let statements = r#"
        create type mood as enum ('new', 'paid');
        create schema billing;
        create table billing."Accounts" (region char(2), number int, primary key (number, region));
        create table "Orders" (
            id bigint generated always as identity primary key,
            gone int,
            "Code" varchar(20) not null unique,
            total numeric(10,2) not null default 0 check (total >= 0),
            doubled numeric generated always as (total * 2) stored,
            state mood,
            tags text[],
            placed timestamptz(3) default now(),
            region char(2),
            account int,
            foreign key (account, region) references billing."Accounts" on delete cascade
        );
        alter table "Orders" drop column gone;
        comment on table "Orders" is '订单';
        comment on column "Orders".total is E'金额\n（元）';
        create index by_code on "Orders" (lower("Code"), total) where total > 0;
        create index by_tags on "Orders" using gin (tags);
    "#;
    let Some(database) = Database::postgres(statements) else { return };
    let expected = r#"Orders -- 订单
 id bigint primary key identity
 Code character varying(20) not null
 total numeric(10,2) not null default 0 -- 金额 （元）
 doubled numeric as (total * 2::numeric)
 state mood enum(new, paid)
 tags text[]
 placed timestamp(3) with time zone default now()
 region character(2)
 account integer
 (account, region) -> billing.Accounts(number, region) on delete cascade
 unique Orders_Code_key (Code)
 index by_code (lower("Code"::text), total) where total > 0::numeric
 gin index by_tags (tags)
 check (total >= 0::numeric)"#;
    let mut db = database.serve();
    let text = db.text("get_db_schema", json!({"table": "orders"}));
    assert_eq!(text.split_once("\n\n").unwrap().1, expected);
    let accounts = db.json("describe_table", json!({"table": "billing.\"Accounts\""}));
    assert_eq!(accounts["primary_key"], json!(["number", "region"]));
    assert_eq!(accounts["referenced_by"][0]["table"], "Orders");
}

#[test]
fn schemas_and_letter_case_tell_tables_apart() {
    let statements = r#"
        create schema old;
        create table items (a int); create table "Items" (b int); create table old.items (c int);
    "#;
    let Some(database) = Database::postgres(statements) else { return };
    let mut db = database.serve();
    for (table, column) in [("items", "a"), ("Items", "b"), ("old.items", "c")] {
        assert_eq!(db.json("describe_table", json!({"table": table}))["columns"][0]["name"], column);
    }
    assert_has(&db.text("describe_table", json!({"table": "items"})), &["old.items"]);
    assert_has(&db.error("describe_table", json!({"table": "ITEMS"})), &["several"]);
    assert_eq!(field(&db.items("get_db_schema", json!({})), "schema"), ["public", "public", "old"]);
    assert_eq!(db.json("get_db_schema", json!({"schema": "old"}))["total"], 1);
    assert_has(&db.error("get_db_schema", json!({"schema": "new"})), &["old, public"]);
}

#[test]
fn partitions_are_folded_in_text_and_listed_in_json() {
    let statements = "
        create table events (id int, day date, primary key (id, day)) partition by range (day);
        create table events_2024 partition of events for values from ('2024-01-01') to ('2025-01-01');
        create table events_rest partition of events default;
        create table remarks (id int, day date, foreign key (id, day) references events);
    ";
    let Some(database) = Database::postgres(statements) else { return };
    let mut db = database.serve();
    let text = db.text("get_db_schema", json!({}));
    assert_has(&text, &["2 tables", "partitioned by RANGE (day) into 2 partitions: events_2024, events_rest"]);
    assert_eq!(text.matches("events_2024").count(), 1, "{text}");
    let tables = db.items("get_db_schema", json!({}));
    assert_eq!(field(&tables, "kind"), ["table", "partition", "partition", "table"]);
    assert_eq!(field(tables[3]["foreign_keys"].as_array().unwrap(), "ref_table"), ["events"]);
    assert_has(&db.text("describe_table", json!({"table": "events"})), &["events_2024 FOR VALUES FROM ('2024-01-01')"]);
}

#[test]
fn views_triggers_and_row_estimates() {
    let statements = "
        create table stock (id serial primary key, count int);
        insert into stock (count) select generate_series(1, 50);
        analyze stock;
        create view low as select id from stock where count < 5;
        create materialized view sums as select sum(count) from stock;
        create function touch() returns trigger language plpgsql as 'begin return new; end';
        create trigger touched before insert or update on stock for each row execute function touch();
    ";
    let Some(database) = Database::postgres(statements) else { return };
    let mut db = database.serve();
    assert_eq!(field(&db.items("get_db_schema", json!({})), "kind"), ["view", "table", "materialized_view"]);
    assert_has(&db.text("describe_table", json!({"table": "low"})), &["Query: SELECT", "count < 5"]);
    assert_has(
        &db.text("describe_table", json!({"table": "stock"})),
        &["id integer primary key serial", "Rows: about 50", "Trigger touched: BEFORE INSERT OR UPDATE runs touch()"],
    );
}

#[test]
fn a_login_with_no_grants_still_sees_the_schema() {
    let statements =
        format!("create table a (id int primary key); create role postgres_reader login password '{PASSWORD}'");
    let Some(database) = Database::postgres(&statements) else { return };
    let mut db = start("db-server", &["--database", &database.url.replace("tester", "postgres_reader")]);
    assert_has(&db.text("describe_table", json!({"table": "a"})), &["id integer primary key"]);
}

#[test]
fn the_databases_own_functions_are_not_run_in_place_of_the_catalogs() {
    let statements = "
        create table a (id int);
        create function public.format_type(oid, integer) returns text language sql as $$select 'planted'$$;
    ";
    let Some(database) = Database::postgres(statements) else { return };
    database.run(&format!("alter database {} set search_path = public, pg_catalog", database.name));
    assert_has(&database.serve().text("get_db_schema", json!({})), &["default schema public", "id integer"]);
}
