//! Each provider's chat API as it is on the wire. It shares no code with genai.

use std::collections::HashMap;

use serde_json::{Value, json};

pub const KEY: &str = "scripted-key-51";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provider {
    Ollama,
    OpenAi,
    Anthropic,
    Gemini,
}

/// A request, in the same terms for every provider.
#[derive(Clone, Default)]
pub struct Request {
    pub body: String,
    pub system: String,
    pub tools: Vec<String>,
    /// False where there are no tools, or their use is forbidden.
    pub may_call: bool,
    /// Each as user, model, call or result, and its text.
    pub parts: Vec<(&'static str, String)>,
}

impl Request {
    pub fn last(&self, kind: &str) -> &str {
        self.parts.iter().rfind(|(own, _)| *own == kind).map_or("", |(_, text)| text)
    }

    pub fn kinds(&self) -> String {
        Vec::from_iter(self.parts.iter().map(|(kind, _)| *kind)).join(" ")
    }
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Provider {
    pub fn name(self) -> &'static str {
        ["ollama", "openai", "anthropic", "gemini"][self as usize]
    }

    pub fn base_path(self) -> &'static str {
        ["", "/v1", "/v1", "/v1beta"][self as usize]
    }

    pub fn key_variable(self) -> Option<&'static str> {
        [None, Some("OPENAI_API_KEY"), Some("ANTHROPIC_API_KEY"), Some("GEMINI_API_KEY")][self as usize]
    }

    /// An error for what the provider refuses.
    pub fn read(self, target: &str, headers: &HashMap<String, String>, body: &str) -> Result<Request, String> {
        let (path, login) = match self {
            Self::Ollama => ("/api/chat", None),
            Self::OpenAi => ("/v1/chat/completions", Some(("authorization", format!("Bearer {KEY}")))),
            Self::Anthropic => ("/v1/messages", Some(("x-api-key", KEY.into()))),
            Self::Gemini => ("/v1beta/models/scripted:generateContent", Some(("x-goog-api-key", KEY.into()))),
        };
        let sent: Value = serde_json::from_str(body).map_err(|error| error.to_string())?;
        let mut reading =
            Reading { request: Request { body: body.into(), ..Request::default() }, ..Reading::default() };
        reading.require(target == format!("POST {path} HTTP/1.1"), target);
        reading.require(login.is_none_or(|(name, value)| headers.get(name) == Some(&value)), "no key");
        reading.require(self == Self::Gemini || sent["model"] == "scripted", "no model");
        match self {
            Self::Ollama | Self::OpenAi => reading.chat_messages(&sent, self == Self::OpenAi),
            Self::Anthropic => reading.anthropic(&sent, headers),
            Self::Gemini => reading.gemini(&sent),
        }
        reading.require(reading.open_calls.is_empty(), "a call has no result");
        let ends =
            [reading.request.parts.first(), reading.request.parts.last()].map(|part| part.map(|(kind, _)| *kind));
        reading.require(matches!(ends, [Some("user"), Some("user" | "result")]), "the user must speak first and last");
        reading.request.may_call &= !reading.request.tools.is_empty();
        reading.fault.map_or(Ok(reading.request), Err)
    }

    pub fn reply(self, words: &str, calls: &[(String, Value)], number: usize) -> Value {
        let calls =
            calls.iter().enumerate().map(|(at, (name, arguments))| (format!("call_{number}_{at}"), name, arguments));
        let (has_calls, words_part) = (calls.len() > 0, Some(words).filter(|words| !words.is_empty()));
        match self {
            Self::Ollama => {
                let calls = Vec::from_iter(
                    calls.map(|(_, name, arguments)| json!({"function": {"name": name, "arguments": arguments}})),
                );
                json!({"model": "scripted", "message": {"role": "assistant", "content": words, "tool_calls": calls}, "done": true, "done_reason": "stop"})
            }
            Self::OpenAi => {
                let calls = calls.map(|(id, name, arguments)| json!({"id": id, "type": "function", "function": {"name": name, "arguments": text(arguments)}}));
                let message = json!({"role": "assistant", "content": words_part, "tool_calls": has_calls.then(|| Vec::from_iter(calls))});
                let choice = json!({"index": 0, "message": message, "finish_reason": if has_calls { "tool_calls" } else { "stop" }});
                json!({"id": "chatcmpl-1", "object": "chat.completion", "model": "scripted", "choices": [choice]})
            }
            Self::Anthropic => {
                let calls = calls.map(
                    |(id, name, arguments)| json!({"type": "tool_use", "id": id, "name": name, "input": arguments}),
                );
                let content = Vec::from_iter(
                    words_part.map(|words| json!({"type": "text", "text": words})).into_iter().chain(calls),
                );
                let (reason, usage) =
                    (if has_calls { "tool_use" } else { "end_turn" }, json!({"input_tokens": 1, "output_tokens": 1}));
                json!({"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted", "content": content, "stop_reason": reason, "usage": usage})
            }
            Self::Gemini => {
                let calls = calls.map(|(id, name, arguments)| json!({"functionCall": {"name": name, "args": arguments}, "thoughtSignature": id}));
                let parts = Vec::from_iter(words_part.map(|words| json!({"text": words})).into_iter().chain(calls));
                json!({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}], "modelVersion": "scripted"})
            }
        }
    }
}

#[derive(Default)]
struct Reading {
    request: Request,
    /// What ties each call that has no result yet to it.
    open_calls: Vec<Value>,
    fault: Option<String>,
}

impl Reading {
    fn require(&mut self, holds: bool, fault: &str) {
        self.fault = self.fault.take().or((!holds).then(|| fault.into()));
    }

    fn words(&mut self, role: &Value, words: &Value) {
        self.require(role != "user" || self.open_calls.is_empty(), "the user speaks before a call's result");
        self.require(words.as_str().is_some_and(|words| !words.trim().is_empty()), "an empty text");
        self.request.parts.push((if role == "user" { "user" } else { "model" }, text(words)));
    }

    fn call(&mut self, id: &Value, name: &Value, arguments: &Value) {
        self.open_calls.push(id.clone());
        self.request.parts.push(("call", format!("{} {}", text(name), text(arguments))));
    }

    fn result(&mut self, id: &Value, content: &Value) {
        let at = self.open_calls.iter().position(|open| open == id);
        self.require(at.is_some(), "a result has no call");
        self.open_calls.drain(at.map_or(0..0, |at| at..at + 1));
        self.request.parts.push(("result", text(content)));
    }

    fn chat_messages(&mut self, sent: &Value, is_openai: bool) {
        self.require(sent["stream"] == false || is_openai && sent["stream"].is_null(), "a stream is asked for");
        self.request.tools = each(&sent["tools"]).map(|tool| text(&tool["function"]["name"])).collect();
        self.request.may_call = !is_openai || sent["tool_choice"] != "none";
        for message in each(&sent["messages"]) {
            let (role, content) = (&message["role"], &message["content"]);
            match role.as_str() {
                Some("system") => self.request.system = text(content),
                Some("tool") => self.result(&message["tool_call_id"], content),
                _ if message["tool_calls"].is_array() && content.as_str().is_none_or(str::is_empty) => {}
                _ => self.words(role, content),
            }
            for call in each(&message["tool_calls"]) {
                let arguments = &call["function"]["arguments"];
                self.require(
                    if is_openai { arguments.is_string() } else { arguments.is_object() },
                    "arguments of the wrong type",
                );
                self.call(&call["id"], &call["function"]["name"], arguments);
            }
        }
    }

    fn anthropic(&mut self, sent: &Value, headers: &HashMap<String, String>) {
        self.require(
            headers.contains_key("anthropic-version") && sent["max_tokens"].is_u64(),
            "no version or max_tokens",
        );
        self.request.system = text(&sent["system"]);
        self.request.tools = each(&sent["tools"]).map(|tool| text(&tool["name"])).collect();
        self.request.may_call = sent["tool_choice"]["type"] != "none";
        for message in each(&sent["messages"]) {
            if message["content"].is_string() {
                self.words(&message["role"], &message["content"]);
            }
            for block in each(&message["content"]) {
                match block["type"].as_str() {
                    Some("tool_use") => {
                        self.require(block["input"].is_object(), "an input that is no object");
                        self.call(&block["id"], &block["name"], &block["input"]);
                    }
                    Some("tool_result") => self.result(&block["tool_use_id"], &block["content"]),
                    _ => self.words(&message["role"], &block["text"]),
                }
            }
        }
    }

    fn gemini(&mut self, sent: &Value) {
        self.request.system = text(&sent["systemInstruction"]["parts"][0]["text"]);
        self.request.tools = each(&sent["tools"])
            .flat_map(|tool| each(&tool["functionDeclarations"]))
            .map(|it| text(&it["name"]))
            .collect();
        self.request.may_call = sent["toolConfig"]["functionCallingConfig"]["mode"] != "NONE";
        for content in each(&sent["contents"]) {
            for part in each(&content["parts"]) {
                let (call, response) = (&part["functionCall"], &part["functionResponse"]);
                if call.is_object() {
                    self.require(part["thoughtSignature"].is_string(), "a call has lost its signature");
                    self.call(&call["name"], &call["name"], &call["args"]);
                } else if response.is_object() {
                    self.result(&response["name"], &response["response"]["content"]);
                } else {
                    self.words(&content["role"], &part["text"]);
                }
            }
        }
    }
}
