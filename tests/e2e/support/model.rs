//! A model's server on loopback that follows a script, and keeps what it was sent.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

pub use super::wire::{KEY, Provider, Request};
use super::{Run, throughline};

pub const PROVIDERS: [Provider; 4] = [Provider::Ollama, Provider::OpenAi, Provider::Anthropic, Provider::Gemini];

pub enum Turn {
    /// Words, and calls as their names and arguments.
    Reply(String, Vec<(String, Value)>),
    /// A status, a line of headers and a body.
    Http(u16, &'static str, String),
    HangUp,
    /// Happens while the request waits, before the next turn answers it.
    Meanwhile(Box<dyn FnOnce() + Send>),
}

pub fn say(text: &str) -> Turn {
    Turn::Reply(text.into(), Vec::new())
}

pub fn call(tool: &str, arguments: Value) -> Turn {
    Turn::Reply(String::new(), vec![(tool.into(), arguments)])
}

#[derive(Default)]
struct State {
    script: VecDeque<Turn>,
    requests: Vec<Request>,
    /// What the real provider would have refused.
    faults: Vec<String>,
    ollama_context: Option<usize>,
}

pub struct Model {
    provider: Provider,
    url: String,
    state: Arc<Mutex<State>>,
}

impl Model {
    pub fn start(provider: Provider, script: Vec<Turn>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}{}", listener.local_addr().unwrap(), provider.base_path());
        let state = Arc::new(Mutex::new(State { script: script.into(), ..State::default() }));
        let shared = state.clone();
        thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| serve(stream, provider, &mut shared.lock().unwrap()))
        });
        Self { provider, url, state }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn load_in_ollama_with(&self, context_tokens: usize) {
        self.state.lock().unwrap().ollama_context = Some(context_tokens);
    }

    /// `throughline` with these arguments, and those that name this server.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = throughline(arguments);
        command.args(["--provider", self.provider.name(), "--model", "scripted", "--base-url", &self.url]);
        command.envs(self.provider.key_variable().map(|name| (name, KEY)));
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Run {
        self.finish(Run::of(&mut self.command(arguments), ""))
    }

    /// Checks that the run took all of the script and no more, in requests that the provider takes.
    #[track_caller]
    pub fn finish(&self, run: Run) -> Run {
        let state = self.state.lock().unwrap();
        assert_eq!(state.faults, [""; 0], "on {:?}:\n{}", self.provider, run.log);
        assert_eq!(state.script.len(), 0, "turns were left over on {:?}:\n{}{}", self.provider, run.log, run.out);
        run
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }
}

fn serve(mut stream: TcpStream, provider: Provider, state: &mut State) {
    let mut reader = BufReader::new(&stream);
    let mut head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let target = head.next().unwrap_or_default();
    let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let headers: HashMap<_, _> = head.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();

    let (status, extra, body) = if target.starts_with("GET /api/ps ") {
        let loaded = state.ollama_context.map(|size| json!({"name": "scripted:latest", "context_length": size}));
        (200, "", json!({"models": Vec::from_iter(loaded)}).to_string())
    } else {
        match provider.read(&target, &headers, &String::from_utf8(body).unwrap()) {
            Ok(request) => state.requests.push(request),
            Err(fault) => state.faults.push(fault),
        }
        loop {
            match state.script.pop_front() {
                Some(Turn::Reply(text, calls)) => {
                    break (200, "", provider.reply(&text, &calls, state.requests.len()).to_string());
                }
                Some(Turn::Http(status, extra, body)) => break (status, extra, body),
                Some(Turn::Meanwhile(action)) => action(),
                Some(Turn::HangUp) => return,
                None => return state.faults.push("a request came after the script's end".into()),
            }
        }
    };
    let head = format!("HTTP/1.1 {status} Scripted\r\ncontent-type: application/json\r\nconnection: close\r\n{extra}");
    write!(stream, "{head}content-length: {}\r\n\r\n{body}", body.len()).unwrap();
}
