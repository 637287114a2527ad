//! One running server, and MCP with it on its stdin and stdout.

use std::collections::VecDeque;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rmcp::model::{CallToolRequestParams, ProgressNotificationParam, Tool};
use rmcp::service::{NotificationContext, RunningService};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ClientHandler, RoleClient, ServiceError, ServiceExt};
use serde_json::{Map, Value};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStderr, Command};
use tokio::time::timeout;

use super::Launch;
use crate::console::Console;

const START_TIME: Duration = Duration::from_secs(30);
const KEPT_LOG_LINES: usize = 5;

pub struct Connection {
    pub tools: Vec<Tool>,
    service: RunningService<RoleClient, Listener>,
    _process: Process,
}

/// Dropping it ends the server, and waits until it is gone.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let is_killed = self.0.start_kill().is_ok();
        while is_killed && matches!(self.0.try_wait(), Ok(None)) {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

struct Listener(Console);

impl ClientHandler for Listener {
    async fn on_progress(&self, step: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.0.progress(&step.message.unwrap_or_default());
    }
}

impl Connection {
    pub async fn open(launch: &Launch, console: &Console) -> Result<Self> {
        let (server, program) = (launch.server, launch.command.display());
        let mut command = Command::new(&launch.command);
        command.args(&launch.args).envs(&launch.env).current_dir(&launch.folder);
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = Process(piped.spawn().with_context(|| format!("cannot start {server} as {program}"))?);
        let (replies, requests) = process.0.stdout.take().zip(process.0.stdin.take()).context("both are piped")?;
        // The server's own limit on a reply is the one that counts.
        let pipes = AsyncRwTransport::new_client(replies, requests).with_max_line_length(usize::MAX);
        let log = tokio::spawn(last_lines(process.0.stderr.take().context("it is piped")?));
        let Ok(Ok(service)) = timeout(START_TIME, Listener(console.clone()).serve(pipes)).await else {
            let log =
                timeout(Duration::from_secs(1), log).await.ok().and_then(Result::ok).filter(|log| !log.is_empty());
            let cause = log.unwrap_or_else(|| format!("{program} does not answer in MCP"));
            bail!("{server} did not start: {}", cause.trim_start_matches("error: "));
        };
        let name = service.peer_info().and_then(|info| Some(info.server_info.as_ref()?.name.clone()));
        ensure!(name.as_deref() == Some(server), "{program} is another program than Throughline's {server}");
        let tools = service.list_all_tools().await.with_context(|| format!("{server} does not list its tools"))?;
        Ok(Self { tools, service, _process: process })
    }

    /// None where the server is gone.
    pub async fn call(&self, tool: &str, arguments: &Map<String, Value>) -> Result<Option<String>> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments.clone());
        let result = match self.service.call_tool(request).await {
            Err(ServiceError::TransportClosed | ServiceError::TransportSend(_)) => return Ok(None),
            result => result?,
        };
        let text = String::from_iter(result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())));
        if result.is_error == Some(true) { Err(anyhow!(text)) } else { Ok(Some(text)) }
    }
}

/// Reads all of a log, so that its writer never waits.
async fn last_lines(log: ChildStderr) -> String {
    let (mut lines, mut kept) = (BufReader::new(log).split(b'\n'), VecDeque::new());
    while let Ok(Some(line)) = lines.next_segment().await {
        kept.push_back(String::from_utf8_lossy(&line).into_owned());
        kept.drain(..kept.len().saturating_sub(KEPT_LOG_LINES));
    }
    Vec::from(kept).join("\n")
}
