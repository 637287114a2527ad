//! A query that is cancelled, and a client or a server that goes away in the middle of one.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::json;
use throughline_tests::databases::OwnServer;

use crate::support::*;

const LOST: &[&str] = &["the connection to the database was lost", "The next call opens a new one"];

/// A query that does not end, and one that counts those that run.
struct Endless {
    query: &'static str,
    count: &'static str,
}

#[test]
fn on_postgres_a_query_can_be_cancelled_cut_off_or_restarted_under() {
    let Some(server) = OwnServer::postgres() else { return };
    let count = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    interrupt(server, &Endless { query: "SELECT pg_sleep(3600)", count });
}

#[test]
fn on_mariadb_a_query_can_be_cancelled_cut_off_or_restarted_under() {
    let Some(server) = OwnServer::mariadb() else { return };
    // SLEEP would notice a closed connection by itself, as a query that computes does not.
    let count = "SELECT count(*) FROM information_schema.processlist WHERE info LIKE 'SELECT benchmark%'";
    interrupt(server, &Endless { query: "SELECT benchmark(100000000000, md5(rand()))", count });
}

fn interrupt(mut server: OwnServer, endless: &Endless) {
    let (url, slow) = (server.database.url.clone(), json!({"sql": endless.query}));
    let (port, connections) = relay(server.database.port);
    let config = json!({
        "database": url.replace(&format!(":{}/", server.database.port), &format!(":{port}/")),
        "allow_query": true,
        "allow_functions": ["pg_sleep", "benchmark"],
        "query_timeout_seconds": 3600,
        "timeout_seconds": 3600,
    });
    let folder = Project::with(&[("config.json", &config.to_string())]);
    let mut db = start("db-server", &["--config", &folder.path("config.json")]);
    let until_running = |wanted: i64| {
        let mut session = Session::open(&url).unwrap();
        let mut counts = (0..1200).map(|_| {
            thread::sleep(Duration::from_millis(50));
            session.number(endless.count)
        });
        assert!(counts.any(|count| count == wanted), "the server never had {wanted} such queries");
    };

    let id = db.send("tools/call", json!({"name": "db_query", "arguments": slow}));
    until_running(1);
    db.notify("notifications/cancelled", json!({"requestId": id}));
    until_running(0);
    assert_eq!(db.rows("SELECT 1"), json!([[1]]));

    db.send("tools/call", json!({"name": "db_query", "arguments": slow}));
    until_running(1);
    assert!(db.finish().0.success());
    until_running(0);

    let mut db = start("db-server", &["--config", &folder.path("config.json")]);
    thread::scope(|scope| {
        let call = scope.spawn(|| db.refusal(endless.query));
        until_running(1);
        server.restart();
        assert_has(&call.join().unwrap(), LOST);
    });
    server.wait_until_ready();
    assert_eq!(db.rows("SELECT 2"), json!([[2]]));

    thread::scope(|scope| {
        let call = scope.spawn(|| db.refusal(endless.query));
        until_running(1);
        connections.try_iter().for_each(|connection| drop(connection.shutdown(Shutdown::Both)));
        assert_has(&call.join().unwrap(), LOST);
    });
    assert_eq!(db.rows("SELECT 3"), json!([[3]]));
}

/// A port that leads to `target`, and the connections that are made to it.
fn relay(target: u16) -> (u16, Receiver<TcpStream>) {
    let (listener, (sender, connections)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let Ok(server) = TcpStream::connect(("127.0.0.1", target)) else { continue };
            for (from, to) in [(&client, &server), (&server, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
            }
            let _ = sender.send(client);
        }
    });
    (port, connections)
}
