//! A small MCP client, on stdio or over HTTP. It shares no code with the servers, and panics on any surprise.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::SocketAddr;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::http::{self, Response};

/// Only so that a server that hangs fails its test.
const PATIENCE: Duration = Duration::from_secs(120);

const REVISION: &str = "2025-11-25";

pub struct Client {
    server: Child,
    /// None on stdio.
    over_http: Option<OverHttp>,
    lines: Receiver<String>,
    log: Receiver<String>,
    last_id: u64,
    /// The answer to `initialize`.
    pub info: Value,
}

struct OverHttp {
    address: SocketAddr,
    session: Arc<OnceLock<String>>,
    lines: Sender<String>,
}

fn lines_of(output: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    lines
}

impl Client {
    pub fn start(command: &mut Command) -> Self {
        let mut client = Self::without_handshake(command);
        client.handshake(REVISION);
        client
    }

    /// Adds `--http` on a free port of loopback, with [`http::TOKEN`] in the environment.
    pub fn start_over_http(command: &mut Command) -> Self {
        let mut client = Self::listening(command.args(["--http", "0"]).env("THROUGHLINE_TOKEN", http::TOKEN));
        client.handshake(REVISION);
        client
    }

    /// For a command that has `--http` already. There is no handshake.
    pub fn listening(command: &mut Command) -> Self {
        let mut client = Self::without_handshake(command);
        let address = http::address(&client.log_line("listening on"));
        let lines;
        (lines, client.lines) = mpsc::channel();
        client.over_http = Some(OverHttp { address, session: Arc::default(), lines });
        client
    }

    pub fn without_handshake(command: &mut Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut server = piped.spawn().expect("the server starts");
        let (stdout, stderr) = server.stdout.take().zip(server.stderr.take()).expect("both are piped");
        Self { server, over_http: None, lines: lines_of(stdout), log: lines_of(stderr), last_id: 0, info: Value::Null }
    }

    pub fn handshake(&mut self, revision: &str) {
        let hello =
            json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}});
        self.info = self.request("initialize", hello);
        self.notify("notifications/initialized", json!({}));
    }

    pub fn process_id(&self) -> u32 {
        self.server.id()
    }

    pub fn address(&self) -> SocketAddr {
        self.over_http.as_ref().expect("a server under --http").address
    }

    /// Waits for the next line of the log that holds `part`. The lines before it are dropped.
    pub fn log_line(&self, part: &str) -> String {
        let mut passed = Vec::new();
        loop {
            match self.log.recv_timeout(PATIENCE) {
                Ok(line) if line.contains(part) => return line,
                Ok(line) => passed.push(line),
                Err(error) => panic!("no {part:?} in the log ({error}): {passed:#?}"),
            }
        }
    }

    pub fn write_line(&mut self, line: &str) {
        let Some(OverHttp { address, session, lines }) = &self.over_http else {
            let input = self.server.stdin.as_mut().expect("the input is open");
            return input.write_all(format!("{line}\n").as_bytes()).expect("the server reads its input");
        };
        let socket = http::send(*address, "POST /mcp", &[("Mcp-Session-Id", session.get().map_or("", |id| id))], line);
        // An older revision's headers come at once, so messages reach the server in their order.
        let response = Response::read(socket).expect("the server answers");
        if let Some(id) = response.header("mcp-session-id") {
            session.get_or_init(|| id.to_owned());
        }
        let lines = lines.clone();
        thread::spawn(move || response.lines().try_for_each(|line| lines.send(line)));
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write_line(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request without waiting for its answer, and gives its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write_line(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let mut message = self.answer(method, params);
        assert!(message["error"].is_null(), "{method} gave a protocol error: {message}");
        message["result"].take()
    }

    /// The whole message that answers a request.
    pub fn answer(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        loop {
            let message = self.receive();
            if message["id"] == id {
                return message;
            }
        }
    }

    /// The server's next message, whatever it is.
    pub fn receive(&mut self) -> Value {
        let line = self.lines.recv_timeout(PATIENCE).unwrap_or_else(|error| {
            let log: Vec<_> = self.log.try_iter().collect();
            panic!("no answer ({error}); the server's state is {:?}, and its log {log:#?}", self.server.try_wait())
        });
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not MCP: {line}"))
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["tools"].as_array().expect("a list of tools").clone()
    }

    /// The reply's text, or the error's.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let wants_json = arguments["format"] == "json";
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().expect("a text block").to_owned();
        if result["isError"] == true {
            return Err(text);
        }
        let structured =
            if wants_json { serde_json::from_str(&text).expect("JSON in the text block") } else { Value::Null };
        assert_eq!(
            result["structuredContent"], structured,
            "structuredContent is the text block's JSON, if it has any"
        );
        Ok(text)
    }

    #[track_caller]
    pub fn text(&mut self, tool: &str, arguments: Value) -> String {
        match self.call(tool, arguments.clone()) {
            Ok(text) => text,
            Err(error) => panic!("{tool} {arguments} failed: {error}"),
        }
    }

    #[track_caller]
    pub fn error(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).expect_err("the call should fail")
    }

    #[track_caller]
    pub fn json(&mut self, tool: &str, mut arguments: Value) -> Value {
        arguments["format"] = "json".into();
        serde_json::from_str(&self.text(tool, arguments)).expect("`call` has parsed it")
    }

    /// The items of all of a list's pages.
    #[track_caller]
    pub fn items(&mut self, tool: &str, mut arguments: Value) -> Vec<Value> {
        let mut items = Vec::new();
        loop {
            let page = self.json(tool, arguments.clone());
            items.extend(page["items"].as_array().expect("a list").iter().cloned());
            if page["next_cursor"].is_null() {
                return items;
            }
            assert_ne!(arguments["cursor"], page["next_cursor"], "the cursor does not advance");
            arguments["cursor"] = page["next_cursor"].clone();
        }
    }

    /// The rows that db_query gives for `sql`.
    #[track_caller]
    pub fn rows(&mut self, sql: &str) -> Value {
        self.json("db_query", json!({"sql": sql}))["rows"].take()
    }

    /// Why db_query does not answer `sql`.
    #[track_caller]
    pub fn refusal(&mut self, sql: &str) -> String {
        match self.call("db_query", json!({"sql": sql})) {
            Ok(text) => panic!("{sql} should be refused, and gave:\n{text}"),
            Err(error) => error,
        }
    }

    /// All that a call lets out in either format, errors included.
    pub fn everything(&mut self, tool: &str, mut arguments: Value) -> String {
        let replies = ["text", "json"].map(|format| {
            arguments["format"] = format.into();
            self.call(tool, arguments.clone()).unwrap_or_else(|error| error)
        });
        replies.join("\n")
    }

    /// Closes the input as a client does when it quits, or kills a server that listens. Gives how it ended, and its log.
    pub fn finish(mut self) -> (ExitStatus, String) {
        if self.over_http.is_some() {
            self.server.kill().expect("the server can be ended");
        }
        let status = self.server.wait().expect("the server ends");
        (status, self.log.iter().map(|line| line + "\n").collect())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
