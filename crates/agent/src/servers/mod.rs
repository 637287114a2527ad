//! The three servers as child processes, behind one list of tools.

pub mod client_config;
mod connection;
pub mod launch;
mod sources;

use anyhow::{Context, Result, bail};
use futures_util::future::try_join_all;
use rmcp::model::Tool;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::Mutex;

use crate::console::Console;
use connection::Connection;
pub use launch::Launch;
pub use sources::{ServerFlags, Sources};

pub const CODE: &str = "code-server";
pub const DB: &str = "db-server";
pub const DOC: &str = "doc-server";

pub struct Servers {
    running: Vec<Server>,
    console: Console,
}

struct Server {
    launch: Launch,
    tools: Vec<Tool>,
    /// Calls to one server take turns, and those to different ones may run together.
    connection: Mutex<Connection>,
}

/// What a reply did not cover.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Note {
    pub code: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

/// A page of a list, or all of its pages as one.
#[derive(Deserialize)]
pub struct List<T> {
    pub items: Vec<T>,
    pub total: usize,
    pub notes: Vec<Note>,
    next_cursor: Option<String>,
    /// The fields that a tool adds.
    #[serde(flatten)]
    pub summary: Value,
}

/// Some lines of a file, as `get_file_content` gives them.
#[derive(Deserialize)]
pub struct Content {
    pub file: String,
    pub content: String,
    pub start_line: usize,
    pub end_line: usize,
    pub total_lines: usize,
}

/// An item of `list_directory`.
#[derive(Deserialize)]
pub struct Listed {
    pub path: String,
}

impl Servers {
    pub async fn start(launches: Vec<Launch>, console: &Console) -> Result<Self> {
        let connections = try_join_all(launches.iter().map(|launch| Connection::open(launch, console))).await?;
        let server = |(launch, connection): (Launch, Connection)| Server {
            launch,
            tools: connection.tools.clone(),
            connection: Mutex::new(connection),
        };
        Ok(Self { running: launches.into_iter().zip(connections).map(server).collect(), console: console.clone() })
    }

    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.running.iter().flat_map(|server| &server.tools)
    }

    /// The reply's text. A tool's own error is an error too. A server that has died is started again, once.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<String> {
        let found = self.running.iter().find(|server| server.tools.iter().any(|offered| offered.name == tool));
        let Server { launch, connection, .. } = found.with_context(|| format!("no server offers {tool}"))?;
        let mut connection = connection.lock().await;
        let arguments: Map<_, _> = serde_json::from_value(arguments).context("the arguments are not a JSON object")?;
        if let Some(reply) = connection.call(tool, &arguments).await? {
            return Ok(reply);
        }
        self.console.warn(&format!("{} has stopped. Starting it again.", launch.server));
        *connection = Connection::open(launch, &self.console).await?;
        match connection.call(tool, &arguments).await? {
            Some(reply) => Ok(reply),
            None => bail!("{} stopped twice on this call. Try other arguments or another tool", launch.server),
        }
    }

    pub async fn json<T: DeserializeOwned>(&self, tool: &str, mut arguments: Value) -> Result<T> {
        arguments["format"] = "json".into();
        let reply = self.call(tool, arguments).await?;
        serde_json::from_str(&reply)
            .with_context(|| format!("{tool}'s reply is not understood. Is its server of another version?"))
    }

    /// Every page of a list.
    pub async fn list<T: DeserializeOwned>(&self, tool: &str, mut arguments: Value) -> Result<List<T>> {
        let mut all: List<T> = self.json(tool, arguments.clone()).await?;
        while let Some(cursor) = all.next_cursor.take() {
            arguments["cursor"] = cursor.into();
            let page: List<T> = self.json(tool, arguments.clone()).await?;
            all.items.extend(page.items);
            all.next_cursor = page.next_cursor;
        }
        Ok(all)
    }
}
