//! `get_llm_analysis`: the model looks afresh at one piece of code and the tables it touches, with nothing else in view.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use genai::chat::{ChatRequest, Tool};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Agent, fenced, own_tools};
use crate::model::Reply;
use crate::servers::{Content, List, Servers};
use crate::traces::{Tables, Trace};

pub const NAME: &str = "get_llm_analysis";

const PROMPT: &str = include_str!("../../prompts/second-look.md");
const MOST_TABLES: usize = 6;
const MOST_FUNCTIONS: usize = 6;

#[derive(Deserialize, schemars::JsonSchema)]
struct Args {
    /// The file, such as src/main/java/shop/OrderService.java.
    file_path: String,
    /// The piece's first line, such as 40. Default: 1.
    start_line: Option<usize>,
    /// Its last line, such as 80.
    end_line: Option<usize>,
    /// What to judge, such as: Can a customer cancel another's order?
    question: String,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
struct Definition {
    name: String,
    kind: String,
    start_line: usize,
    end_line: usize,
}

#[derive(Deserialize)]
struct Reference {
    kind: String,
    symbol: Option<String>,
}

pub fn tool() -> Tool {
    let description = "A focused second look at one piece of code, together with the schema of the tables it touches. Use it last, \
        for a judgement that the other tools leave open. Returns a model's opinion, not a fact.";
    own_tools::described::<Args>(NAME, description)
}

pub async fn analyse(agent: &mut Agent, given: &Value) -> Result<String> {
    let args: Args = own_tools::arguments(given)?;
    let range = json!({"file_path": args.file_path, "start_line": args.start_line, "end_line": args.end_line});
    let code = agent.servers.call("get_file_content", range.clone()).await?;
    let piece: Content = agent.servers.json("get_file_content", range).await?;
    let mut task = format!("Question: {}\n\nCode:\n{}\n", args.question, fenced(&code));
    let room = agent.model.request_bytes().saturating_sub(PROMPT.len());
    if task.len() > room {
        bail!("that much code does not fit. Give a narrower start_line and end_line");
    }
    let mut shown = Vec::new();
    for table in tables_of(&piece, &agent.servers).await {
        if shown.len() == MOST_TABLES {
            break;
        }
        let Ok(description) = agent.servers.call("describe_table", json!({"table": table})).await else { continue };
        let part = format!("\nA table that it touches:\n{}\n", fenced(&description));
        if task.len() + part.len() <= room {
            task += &part;
            shown.push(table);
        }
    }
    agent.transcript.add("Second look", &task)?;
    agent.evidence.push(code);
    let opinion = match agent.model.reply(ChatRequest::from_user(task).with_system(PROMPT), false).await? {
        Reply::Said { content, .. } => content.into_joined_texts().filter(|text| !text.trim().is_empty()),
        Reply::Unreadable(_) => None,
    };
    let schema = if shown.is_empty() { "no table".into() } else { shown.join(", ") };
    let Content { file, start_line, end_line, .. } = piece;
    Ok(format!(
        "An opinion on {file}:{start_line}-{end_line}, with the schema of {schema}:\n{}",
        opinion.context("the model gave no opinion")?
    ))
}

/// Those that its calls lead to, and then those that it names. A step that fails only leaves tables out.
async fn tables_of(piece: &Content, servers: &Servers) -> Vec<String> {
    let Tables { reads, writes } = reached_from(piece, servers).await.unwrap_or_default();
    let mut tables = Vec::from_iter(writes.union(&reads).cloned());
    let code = piece.content.to_lowercase();
    let words = BTreeSet::from_iter(code.split(|sign: char| !sign.is_alphanumeric() && sign != '_'));
    for Named { name } in servers.list("get_db_schema", json!({})).await.map(|all| all.items).unwrap_or_default() {
        if words.contains(&*name.to_lowercase()) && !tables.contains(&name) {
            tables.push(name);
        }
    }
    tables
}

/// Traces start at endpoints, so each function of the piece is followed up to one, and that is followed down again.
async fn reached_from(piece: &Content, servers: &Servers) -> Result<Tables> {
    let (file, lines) = (&piece.file, piece.start_line..=piece.end_line);
    let outline = servers.list::<Definition>("get_file_outline", json!({"file_path": file})).await?.items;
    let is_in_piece = |it: &&Definition| {
        ["function", "method"].contains(&&*it.kind)
            && it.start_line <= piece.end_line
            && piece.start_line <= it.end_line
    };
    let mut routes = BTreeSet::new();
    for function in outline.iter().filter(is_in_piece).take(MOST_FUNCTIONS) {
        let callers = json!({"name": function.name, "file_path": file, "depth": 6});
        let references =
            servers.list::<Reference>("find_references", callers).await.map(|all| all.items).unwrap_or_default();
        routes.extend(references.into_iter().find(|it| it.kind == "endpoint").and_then(|it| it.symbol));
    }
    let mut parts = Vec::new();
    for route in routes {
        let traces: List<Trace> = servers.list("trace_endpoint", json!({"route": route})).await?;
        parts.extend(traces.items.iter().map(|trace| trace.tables_from(file, &lines)));
    }
    Ok(parts.into_iter().collect())
}
