//! MCP on stdin and stdout.
//!
//! The lines are read here, because rmcp drops in silence one that it cannot parse, and its client then waits for ever.

use std::io::{self, BufRead, BufReader, Read};

use anyhow::Result;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleServer, ServiceExt};
use tokio::io::{Empty, Stdout};
use tokio::sync::mpsc;

use crate::request;
use crate::service::Service;

/// Serves until the client closes the input.
pub(crate) async fn serve(service: Service) -> Result<()> {
    let (sender, incoming) = mpsc::channel(1);
    std::thread::spawn(move || -> io::Result<()> {
        let mut input = io::stdin().lock();
        while !input.fill_buf()?.is_empty() {
            if let Some(line) = read(Line { input: &mut input, has_ended: false })? {
                sender.blocking_send(line).map_err(|_| io::ErrorKind::BrokenPipe)?;
            }
        }
        Ok(())
    });
    let output = AsyncRwTransport::new(tokio::io::empty(), tokio::io::stdout());
    match service.serve(Stdio { incoming, output }).await {
        Ok(running) => Ok(running.waiting().await.map(drop)?),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

enum Incoming {
    Message(ClientJsonRpcMessage),
    /// The answer to a line that is no message.
    Refused(ServerJsonRpcMessage),
}

/// Gives nothing for a faulty line with no id, since an answer to noise can start an exchange that never ends.
fn read(mut line: Line<impl BufRead>) -> io::Result<Option<Incoming>> {
    let mut start = Vec::new();
    line.by_ref().take(request::MOST_BYTES as u64 + 1).read_to_end(&mut start)?;
    let excess = request::excess(&start);
    let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start);
    let reason = match excess.map_or_else(|| parse(start), Err) {
        Ok(message) => return Ok(Some(Incoming::Message(message))),
        Err(reason) => reason,
    };
    let id = request::id(BufReader::new(start.chain(&mut line)));
    io::copy(&mut line, &mut io::sink())?;
    let is_batch = start.starts_with(b"[{");
    Ok((id.is_some() || is_batch).then(|| Incoming::Refused(request::refusal(reason, id))))
}

fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, String> {
    serde_json::from_slice(line).map_err(|error| {
        if error.is_data() {
            "the line is not one JSON-RPC 2.0 message".to_owned()
        } else {
            format!("the request is not valid JSON: {error}")
        }
    })
}

/// Reads to the end of one line and no further, without holding it.
struct Line<R> {
    input: R,
    has_ended: bool,
}

impl<R: BufRead> Read for Line<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let ready = self.input.fill_buf()?;
        let ready = &ready[..ready.len().min(buffer.len())];
        let end = ready.iter().position(|byte| *byte == b'\n');
        self.has_ended = end.is_some();
        let length = end.map_or(ready.len(), |end| end + 1);
        self.input.read(&mut buffer[..length])
    }
}

struct Stdio {
    incoming: mpsc::Receiver<Incoming>,
    output: AsyncRwTransport<RoleServer, Empty, Stdout>,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.incoming.recv().await? {
                Incoming::Message(message) => return Some(message),
                // A task of its own, since rmcp drops this future whenever it has something else to do.
                Incoming::Refused(refusal) => drop(tokio::spawn(self.output.send(refusal))),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
    }
}
