//! MCP over streamable HTTP, for clients that cannot start a process.

mod gate;
mod settings;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::http::StatusCode;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;

pub(crate) use settings::{HttpFlags, Settings};

use crate::service::Service;
use crate::{log, request};

const PATH: &str = "/mcp";

/// How long the session of a client that has gone quiet is kept. The newest revision has no sessions.
const IDLE_SESSION: Duration = Duration::from_hours(8);

/// Serves until the process is ended.
pub(crate) async fn serve(service: Service, settings: Settings) -> Result<()> {
    let listener =
        TcpListener::bind(settings.address).await.with_context(|| format!("cannot listen on {}", settings.address))?;
    let address = listener.local_addr()?;
    log::line(&format!("{}: listening on http://{address}{PATH}", service.name));
    if !address.ip().is_loopback() {
        log::line("warning: HTTP is not encrypted. Between machines, use a TLS proxy or an SSH tunnel");
    }
    let service = Arc::new(service);
    let mcp = StreamableHttpService::new(move || Ok(service.clone()), sessions().into(), config(address, &settings));
    let router = Router::new()
        .route_service(PATH, mcp.clone())
        .route_service(&format!("{PATH}/"), mcp)
        .fallback(async || (StatusCode::NOT_FOUND, format!("MCP is at {PATH}, as streamable HTTP.\n")))
        .layer(middleware::from_fn_with_state(settings.token.map(Arc::from), gate::admit));
    // An answer is written in several pieces, and each would wait for the last one's acknowledgement.
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    Ok(axum::serve(listener, router).await?)
}

/// No reply is kept for a client to resume: every call only reads, so it can be made again.
fn sessions() -> LocalSessionManager {
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(IDLE_SESSION);
    sessions.session_config.sse_retry = None;
    sessions.session_config.completed_cache_ttl = Duration::ZERO;
    sessions
}

/// A web page can send requests to loopback, and by DNS rebinding read the answers. Either way it names its own host.
fn config(address: SocketAddr, settings: &Settings) -> StreamableHttpServerConfig {
    let bound = match address {
        SocketAddr::V4(address) => address.ip().to_string(),
        SocketAddr::V6(address) => format!("[{}]", address.ip()),
    };
    let own = ["localhost", "127.0.0.1", "[::1]", &bound];
    let origins = own.map(|host| format!("http://{host}:{}", address.port()));
    StreamableHttpServerConfig::default()
        .with_allowed_hosts(own.into_iter().chain(settings.hosts.iter().map(String::as_str)))
        .with_allowed_origins(origins.iter().chain(&settings.origins))
        .enforce_origin_validation()
        .with_sse_retry(None)
        .with_max_request_body_bytes(request::MOST_BYTES)
}
