//! db-server on MariaDB.

use serde_json::json;

use crate::support::*;

#[test]
fn a_table_reads_like_its_ddl() {
    let statements = "
        create table Accounts (region char(2), number int, primary key (number, region));
        create table Orders (
            id bigint unsigned auto_increment primary key,
            code varchar(20) not null default 'it''s' comment '订单编号',
            label varchar(4) default 'NULL',
            total decimal(10,2) not null default 0,
            doubled decimal(11,2) as (total * 2) stored,
            state enum('新建', 'paid'),
            changed datetime(3) default current_timestamp(3) on update current_timestamp(3),
            remark text,
            region char(2),
            account int,
            unique key by_code (code(8), total),
            fulltext key by_remark (remark),
            constraint owner foreign key (account, region) references Accounts (number, region) on delete cascade,
            constraint not_negative check (total >= 0)
        ) comment '订单';
    ";
    let Some(database) = Database::mariadb(statements) else { return };
    let expected = "Orders -- 订单
 id bigint(20) unsigned primary key auto_increment
 code varchar(20) not null default 'it''s' -- 订单编号
 label varchar(4) default 'NULL'
 total decimal(10,2) not null default 0.00
 doubled decimal(11,2) as (`total` * 2)
 state enum('新建','paid')
 changed datetime(3) default current_timestamp(3) on update current_timestamp(3)
 remark text
 region char(2)
 account int(11)
 (account, region) -> Accounts(number, region) on delete cascade
 unique by_code (code, total)
 fulltext index by_remark (remark)
 index owner (account, region)
 check (`total` >= 0)";
    let mut db = database.serve();
    let text = db.text("get_db_schema", json!({"table": "orders"}));
    assert_eq!(text.split_once("\n\n").unwrap().1, expected);
    let accounts = db.json("describe_table", json!({"table": "`Accounts`"}));
    assert_eq!(accounts["primary_key"], json!(["number", "region"]));
    assert_eq!(accounts["referenced_by"][0]["table"], "Orders");
    assert_eq!(
        named(&db.json("describe_table", json!({"table": "Orders"}))["columns"], "state")["values"],
        json!(["新建", "paid"])
    );
}

#[test]
fn the_urls_database_is_the_default_schema() {
    let Some(other) = Database::mariadb("create table users (id int primary key)") else { return };
    let statements =
        format!("create table posts (author int, foreign key (author) references {}.users (id))", other.name);
    let Some(database) = Database::mariadb(&statements) else { return };
    let mut db = database.serve();
    assert_eq!(field(&db.items("get_db_schema", json!({})), "name"), ["posts"]);
    assert_has(&db.text("get_db_schema", json!({})), &[&format!("-> {}.users(id)", other.name)]);
    assert_eq!(field(&db.items("get_db_schema", json!({"schema": other.name})), "name"), ["users"]);
    assert_eq!(
        db.json("describe_table", json!({"table": format!("{}.users", other.name)}))["referenced_by"][0]["table"],
        "posts"
    );
    assert_has(
        &other.serve().text("describe_table", json!({"table": "users"})),
        &[&format!("looked for only in {}", other.name)],
    );
}

#[test]
fn views_triggers_and_partitions() {
    let statements = "
        create table events (id int, year int) partition by range (year)
            (partition early values less than (2024), partition late values less than maxvalue);
        create view recent as select id from events where year > 2023;
        create trigger stamped before insert on events for each row set new.year = 2024;
        create table gone (id int); create view broken as select id from gone; drop table gone;
    ";
    let Some(database) = Database::mariadb(statements) else { return };
    let mut db = database.serve();
    let schema = db.text("get_db_schema", json!({}));
    assert_has(
        &schema,
        &["1 table and 2 views", "into 2 partitions: early, late", "recent (view)\n id int", "broken (a broken view"],
    );
    assert_lacks(&schema, &["-- VIEW"]);
    assert_has(&db.text("describe_table", json!({"table": "events"})), &["Trigger stamped: BEFORE INSERT", "2024"]);
    assert_has(&db.text("describe_table", json!({"table": "recent"})), &["Query: select", "> 2023"]);
}

#[test]
fn a_login_that_may_only_select_sees_the_keys() {
    let statements = "
        create table a (id int primary key);
        create table b (a_id int check (a_id > 0), foreign key (a_id) references a (id));
    ";
    let Some(database) = Database::mariadb(statements) else { return };
    database
        .run(&format!("create user reader identified by '{PASSWORD}'; grant select on {}.* to reader", database.name));
    let mut db = start("db-server", &["--database", &database.url.replace("tester", "reader")]);
    assert_has(&db.text("get_db_schema", json!({})), &["id int(11) primary key", "-> a(id)", "`a_id` > 0"]);
}
