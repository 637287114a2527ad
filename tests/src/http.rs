//! A server under `--http`, and requests to it on plain sockets, so that a test decides every byte.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};

pub const TOKEN: &str = "a-token-for-the-tests-0123456789";

/// Where a server listens, by the first line of its log.
pub(crate) fn address(line: &str) -> SocketAddr {
    let address = line.split_once("http://").and_then(|(_, url)| url.strip_suffix("/mcp")?.parse().ok());
    address.unwrap_or_else(|| panic!("no address in: {line}"))
}

/// Sends `line`, such as `POST /mcp`, as a proper client would, but for `changed`. An empty value leaves its header out.
pub fn send(address: SocketAddr, line: &str, changed: &[(&str, &str)], body: &str) -> TcpStream {
    let (host, bearer, length) = (address.to_string(), format!("Bearer {TOKEN}"), body.len().to_string());
    let usual = [
        ("Host", host.as_str()),
        ("Authorization", &bearer),
        ("Accept", "application/json, text/event-stream"),
        ("Content-Type", "application/json"),
        ("Content-Length", &length),
    ];
    let kept = usual.iter().filter(|(name, _)| changed.iter().all(|(other, _)| other != name));
    let headers = kept.chain(changed).filter(|(_, value)| !value.is_empty());
    let headers: String = headers.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let mut socket = TcpStream::connect(address).expect("the server listens");
    // In HTTP/1.0 a body ends with its connection, and so needs no decoding. A refusal can come before all is sent.
    let _ = socket.write_all(format!("{line} HTTP/1.0\r\n{headers}\r\n{body}").as_bytes());
    socket
}

pub struct Response {
    pub status: u16,
    headers: Vec<String>,
    body: BufReader<TcpStream>,
}

impl Response {
    /// None if the connection ends first.
    pub fn read(socket: TcpStream) -> Option<Self> {
        let mut body = BufReader::new(socket);
        let headers: Vec<_> = (&mut body).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        Some(Self { status: headers.first()?.split(' ').nth(1)?.parse().ok()?, headers, body })
    }

    pub fn header(&self, lower_case_name: &str) -> Option<&str> {
        self.headers.iter().find_map(|line| line.strip_prefix(lower_case_name)?.strip_prefix(": "))
    }

    /// Those of a plain body, or the data of each event as it comes.
    pub fn lines(self) -> impl Iterator<Item = String> {
        let prefix = if self.header("content-type") == Some("text/event-stream") { "data: " } else { "" };
        self.body.lines().map_while(Result::ok).filter_map(move |line| Some(line.strip_prefix(prefix)?.to_owned()))
    }
}
