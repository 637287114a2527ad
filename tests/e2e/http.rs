//! `--http`: whom a server answers, and how it refuses the rest.

use std::io::Read;
use std::net::{SocketAddr, TcpListener, TcpStream};

use serde_json::json;
use throughline_tests::http::{Response, TOKEN, send};
use throughline_tests::server_command;

use crate::support::*;

fn listening(server: &str, flags: &[&str]) -> Client {
    Client::listening(server_command(server).args(["--root", &shop()]).args(flags).env("THROUGHLINE_TOKEN", TOKEN))
}

/// A call in the newest revision, which needs no handshake.
fn call(address: SocketAddr, tool: &str, changed: &[(&str, &str)]) -> TcpStream {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "tests", "version": "1"},
    });
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "_meta": meta}});
    let headers = [("MCP-Protocol-Version", "2026-07-28"), ("Mcp-Method", "tools/call"), ("Mcp-Name", tool)];
    send(address, "POST /mcp", &[&headers, changed].concat(), &body.to_string())
}

/// The status of a listing, whose body must hold the listing, or else the way to get it.
#[track_caller]
fn status(server: &Client, changed: &[(&str, &str)]) -> u16 {
    let response = Response::read(call(server.address(), "list_directory", changed)).unwrap();
    let (status, body) = (response.status, response.lines().collect::<String>());
    let expected = match status {
        401 => "Authorization: Bearer",
        403 => "--allow-host",
        _ => "pom.xml",
    };
    assert_has(&body, &[expected]);
    assert_eq!(body.contains("pom.xml"), status == 200);
    status
}

#[test]
fn only_the_token_lets_a_request_in() {
    let server = listening("code-server", &["--http", "127.0.0.1:0", "--log-calls"]);
    assert_eq!(status(&server, &[]), 200);
    assert_eq!(status(&server, &[("Authorization", &format!("bearer  {TOKEN}"))]), 200);
    let (longer, shorter) = (format!("Bearer {TOKEN}0"), format!("Bearer {}", &TOKEN[..20]));
    for wrong in ["", "Bearer", "Bearer 令牌", TOKEN, &format!("Basic {TOKEN}"), &longer, &shorter] {
        assert_eq!(status(&server, &[("Authorization", wrong)]), 401, "{wrong}");
    }
    for line in ["GET /mcp", "DELETE /mcp", "OPTIONS /mcp", "GET /", &format!("POST /mcp?access_token={TOKEN}")] {
        let response = Response::read(send(server.address(), line, &[("Authorization", "")], "")).unwrap();
        assert_eq!((response.status, response.header("www-authenticate")), (401, Some("Bearer")), "{line}");
    }
    let log = server.finish().1;
    assert_eq!(log.lines().count(), 2, "only the two calls that were let in are run:\n{log}");
    assert_lacks(&log, &[TOKEN]);
}

#[test]
fn a_foreign_host_or_origin_is_refused_with_or_without_a_token() {
    for flags in [&["--http", "0"][..], &["--http", "localhost:0", "--no-auth"]] {
        let server = listening("code-server", flags);
        let port = server.address().port();
        for own in [format!("localhost:{port}"), format!("127.0.0.1:{port}"), format!("[::1]:{port}")] {
            assert_eq!(status(&server, &[("Host", &own), ("Origin", &format!("http://{own}"))]), 200);
        }
        for host in ["rebound.example", "localhost.example", &format!("rebound.example:{port}")] {
            assert_eq!(status(&server, &[("Host", host)]), 403, "{host}");
        }
        for origin in ["null", "https://page.example", "http://localhost:1", &format!("http://page.example:{port}")] {
            assert_eq!(status(&server, &[("Origin", origin)]), 403, "{origin}");
        }
    }
}

#[test]
fn other_hosts_and_origins_can_be_allowed() {
    let flags = ["--http", "0", "--allow-host", "audit.example", "--allow-origin", "https://audit.example"];
    let server = listening("code-server", &flags);
    assert_eq!(status(&server, &[("Host", "Audit.Example:443"), ("Origin", "https://audit.example")]), 200);
    assert_eq!(status(&server, &[("Host", "audit.example"), ("Authorization", "")]), 401);
    assert_eq!(status(&server, &[("Origin", "https://audit.example:8443")]), 403);
    assert_eq!(status(&server, &[]), 200);
}

#[test]
fn the_waiver_needs_no_token() {
    let server = listening("code-server", &["--http", "0", "--no-auth"]);
    assert_eq!(status(&server, &[("Authorization", "")]), 200);
}

#[test]
fn a_token_file_beats_the_environment_however_it_was_saved() {
    let folder = Project::with(&[]);
    for (_, saved) in saved_forms("the-token-that-is-in-the-file\n") {
        folder.write("我的 token", saved);
        let server = listening("code-server", &["--http", "0", "--token-file", &folder.path("我的 token")]);
        assert_eq!(status(&server, &[("Authorization", "Bearer the-token-that-is-in-the-file")]), 200);
        assert_eq!(status(&server, &[]), 401);
    }
}

#[test]
fn a_server_that_would_be_open_or_misled_does_not_start() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = format!("--http {}", taken.local_addr().unwrap());
    for (flags, token, message) in [
        ("--http 0", "", "needs a bearer token"),
        ("--http 0", "violet", "at least 16"),
        ("--http 0", "violet violet violet", "no space"),
        ("--http 0 --token-file violet", "", "--token-file"),
        ("--http 0.0.0.0:0 --no-auth", "", "loopback"),
        ("--http [::]:0 --no-auth", "", "loopback"),
        ("--http 0 --no-auth --allow-host audit.example", "", "cannot be used with"),
        ("--no-auth", "", "--http"),
        ("--http 127.0.0.1", TOKEN, "a host and a port"),
        ("--http 0 --allow-host *", TOKEN, "one name"),
        ("--http 0 --allow-host https://audit.example", TOKEN, "no scheme"),
        ("--http 0 --allow-origin audit.example", TOKEN, "one scheme and host"),
        ("--http 0 tools", TOKEN, "no command"),
        (&taken, TOKEN, "cannot listen on"),
    ] {
        let run = Run::of(server_command("doc-server").args(flags.split(' ')).env("THROUGHLINE_TOKEN", token), "");
        assert_has(&run.log, &[message]);
        assert_lacks(&run.ending(2).log, &["violet", TOKEN]);
    }
}

#[test]
fn another_path_is_told_the_right_one() {
    let server = listening("doc-server", &["--http", "0"]);
    let response = Response::read(send(server.address(), "GET /sse", &[], "")).unwrap();
    assert_eq!(response.status, 404);
    assert_has(&response.lines().collect::<String>(), &["/mcp"]);
}

#[test]
fn a_client_that_vanishes_stops_its_call_and_no_other() {
    let database = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("mysql://tester@{}/shop", database.local_addr().unwrap());
    let mut server = listening("db-server", &["--http", "0", "--database", &url, "--log-calls"]);
    let waiting = call(server.address(), "get_db_schema", &[]);
    let (mut connection, _) = database.accept().unwrap();
    drop(waiting);
    assert_eq!(connection.read(&mut [0]).unwrap(), 0, "the connection to the database is closed");
    assert_has(&server.log_line("tool=get_db_schema"), &["outcome=cancelled"]);

    drop(send(server.address(), "POST /mcp", &[("Content-Length", "1000")], "{\"jsonrpc\""));
    let _silent = TcpStream::connect(server.address()).unwrap();
    server.handshake("2025-06-18");
    assert_eq!(server.tools().len(), 3);
}
