//! A small MCP client on stdio. It shares no code with the servers, and panics on any surprise.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::{Value, json};

/// Only so that a server that hangs fails its test.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Client {
    server: Child,
    lines: Receiver<String>,
    log: Option<JoinHandle<String>>,
    last_id: u64,
    /// The answer to `initialize`.
    pub info: Value,
}

impl Client {
    pub fn start(command: &mut Command) -> Self {
        let mut client = Self::without_handshake(command);
        client.handshake("2025-11-25");
        client
    }

    pub fn without_handshake(command: &mut Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut server = piped.spawn().expect("the server starts");
        let (stdout, stderr) = server.stdout.take().zip(server.stderr.take()).expect("both are piped");
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let log = thread::spawn(move || std::io::read_to_string(stderr).unwrap_or_default());
        Self { server, lines, log: Some(log), last_id: 0, info: Value::Null }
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

    pub fn write_line(&mut self, line: &str) {
        let input = self.server.stdin.as_mut().expect("the input is open");
        input.write_all(format!("{line}\n").as_bytes()).expect("the server reads its input");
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
            let line =
                self.lines.recv_timeout(PATIENCE).unwrap_or_else(|error| panic!("no answer to {method}: {error}"));
            let message: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("not MCP on stdout: {line}"));
            if message["id"] == id {
                return message;
            }
        }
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

    /// Closes the input as a client does when it quits. Gives how the server ended, and its log.
    pub fn finish(mut self) -> (ExitStatus, String) {
        let status = self.server.wait().expect("the server ends");
        (status, self.log.take().and_then(|log| log.join().ok()).unwrap_or_default())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
