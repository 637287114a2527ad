//! Connecting to a database server.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use serde_json::json;

use crate::support::*;

fn on_both_servers(statements: &str) -> impl Iterator<Item = Database> {
    [Database::postgres(statements), Database::mariadb(statements)].into_iter().flatten()
}

/// All that a failing call lets out, with the log.
fn failure(url: &str) -> String {
    let mut db = start("db-server", &["--database", url, "--log-calls"]);
    db.error("get_db_schema", json!({})) + &db.finish().1
}

/// An address on loopback whose every connection is closed at once.
fn unwilling_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || listener.incoming().for_each(drop));
    address
}

#[test]
fn no_part_of_a_password_appears_however_malformed_the_url() {
    let address = unwilling_server();
    let passwords = [
        "violet-indigo",
        "violet@indigo",
        "violet/indigo",
        "violet#indigo",
        "violet?indigo",
        "violet indigo",
        "violet%zzindigo",
        "violet%FFindigo",
        "violet:indigo",
        "7351/indigo",
        "7351?indigo=1",
    ];
    for password in passwords {
        for url in [
            format!("postgres://ann:{password}@{address}/shop"),
            format!("mysql://ann:{password}@{address}/shop?ssl-mode=never"),
            format!("mysql://ann:{password}@127.0.0.1:99999/shop"),
            format!("jdbc:mysql://{address}/shop?user=ann&password={password}"),
            format!("postgres:/ann:{password}@{address}/shop"),
            format!("postgres//ann:{password}@{address}/shop"),
            format!("oracle://ann:{password}@{address}/shop"),
            format!("ann:{password}@tcp({address})/shop"),
            format!("host=127.0.0.1 user=ann password={password}"),
            format!("sqlite://ann:{password}@{address}/shop"),
        ] {
            let said = failure(&url).replace(&address, "");
            assert!(!["violet", "indigo", "7351"].iter().any(|part| said.contains(part)), "{url}: {said}");
        }
    }
}

#[test]
fn a_server_that_is_down_is_named() {
    let address = unwilling_server();
    for scheme in ["postgres", "mysql"] {
        assert_has(&failure(&format!("{scheme}://ann:violet@{address}/shop")), &["cannot reach", &address]);
    }
}

#[test]
fn a_refusal_gives_the_servers_reason() {
    for database in on_both_servers("create table a (id int)") {
        let wrong_password = failure(&database.url.replace(PASSWORD, "indigo"));
        assert_has(&wrong_password, &["refused the connection", "tester"]);
        assert_lacks(&wrong_password, &["indigo"]);
        assert_has(&failure(&format!("{}_gone", database.url)), &["refused the connection", "_gone"]);
    }
}

#[test]
fn urls_as_applications_write_them() {
    for database in on_both_servers("create table a (id int)") {
        let (scheme, rest) = database.url.split_once("://").unwrap();
        let (place, alias) =
            (rest.split_once('@').unwrap().1, if scheme == "mysql" { "mariadb" } else { "postgresql" });
        for url in [
            format!("{alias}://{}", rest.replace('-', "%2D")),
            format!("{scheme}+driver://{rest}"),
            format!(
                "jdbc:{alias}://{place}?user=tester&password={PASSWORD}&useUnicode=true&characterEncoding=utf-8&useSSL=false"
            ),
        ] {
            assert_has(&start("db-server", &["--database", &url]).text("get_db_schema", json!({})), &["1 table"]);
        }
    }
}

/// How many bytes db-server sends to list `tables` tables, counted by a relay.
fn bytes_sent(database: &Database, tables: usize) -> usize {
    let (relay, port) = (TcpListener::bind("127.0.0.1:0").unwrap(), database.port);
    let url = database.url.replace(&format!("127.0.0.1:{port}"), &relay.local_addr().unwrap().to_string());
    let counter = thread::spawn(move || {
        let (client, server) = (relay.accept().unwrap().0, TcpStream::connect(("127.0.0.1", port)).unwrap());
        let (mut answers, mut back) = (server.try_clone().unwrap(), client.try_clone().unwrap());
        thread::spawn(move || io::copy(&mut answers, &mut back));
        let (mut buffer, mut sent) = ([0; 4096], 0);
        while let Ok(length @ 1..) = (&client).read(&mut buffer) {
            (&server).write_all(&buffer[..length]).unwrap();
            sent += length;
        }
        sent
    });
    assert_eq!(start("db-server", &["--database", &url]).json("get_db_schema", json!({}))["total"], tables);
    counter.join().unwrap()
}

#[test]
fn more_tables_take_no_more_queries() {
    for database in on_both_servers("create table t0 (id int primary key)") {
        let for_one = bytes_sent(&database, 1);
        let table = |number| format!("create table t{number} (id int primary key, parent int references t0 (id));");
        database.run(&(1..30).map(table).collect::<String>());
        // A login's random nonce varies in length, by far less than a query a table would add.
        assert!(bytes_sent(&database, 30).abs_diff(for_one) < 200);
    }
}
