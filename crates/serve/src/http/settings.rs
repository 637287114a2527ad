//! The flags of `--http`, and what they come to: where to listen, and whom to answer.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use axum::http::Uri;
use axum::http::uri::Authority;
use throughline_core::{config, text};

const TOKEN_VARIABLE: &str = "THROUGHLINE_TOKEN";
const SHORTEST_TOKEN: usize = 16;

#[derive(clap::Args)]
#[command(next_help_heading = "HTTP")]
pub(crate) struct HttpFlags {
    /// Serve streamable HTTP at /mcp in place of stdio, on HOST:PORT, or on a PORT of 127.0.0.1
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,
    /// A file that holds the bearer token that clients must send [default: $THROUGHLINE_TOKEN]
    #[arg(long, value_name = "FILE", requires = "http")]
    token_file: Option<PathBuf>,
    /// Ask for no token, so that every user and program on this machine may call; on a loopback address only
    #[arg(long, requires = "http", conflicts_with_all = ["token_file", "allow_host", "allow_origin"])]
    no_auth: bool,
    /// Also answer to this name in the Host header, such as audit.example.com; may be repeated
    #[arg(long, value_name = "NAME", requires = "http", value_parser = host)]
    allow_host: Vec<String>,
    /// Also answer requests with this Origin header, such as https://audit.example.com; may be repeated
    #[arg(long, value_name = "URL", requires = "http", value_parser = origin)]
    allow_origin: Vec<String>,
}

pub(crate) struct Settings {
    pub address: SocketAddr,
    /// None only under `--no-auth`.
    pub token: Option<String>,
    /// Beside the server's own.
    pub hosts: Vec<String>,
    /// Beside the server's own.
    pub origins: Vec<String>,
}

impl HttpFlags {
    /// None without `--http`.
    pub fn settings(self) -> Result<Option<Settings>> {
        let Some(address) = self.http else { return Ok(None) };
        ensure!(
            !self.no_auth || address.ip().is_loopback(),
            "--no-auth needs a loopback address, and other machines can reach {address}. Use 127.0.0.1, or a token"
        );
        let token = (!self.no_auth).then(|| token(self.token_file)).transpose()?;
        Ok(Some(Settings { address, token, hosts: self.allow_host, origins: self.allow_origin }))
    }
}

/// No flag takes the token itself, since other users of the machine can see a process's flags.
fn token(file: Option<PathBuf>) -> Result<String> {
    let given = match file {
        Some(file) => {
            // The path is not shown, as it may be the token, given here by mistake.
            #[expect(clippy::disallowed_methods, reason = "the user's own file, named at launch")]
            let bytes = std::fs::read(file).context("cannot read the file that --token-file names")?;
            text::decode(&bytes).0.into_owned()
        }
        None => config::environment(TOKEN_VARIABLE).with_context(|| {
            format!(
                "--http needs a bearer token, in {TOKEN_VARIABLE} or a --token-file. On loopback, --no-auth waives it"
            )
        })?,
    };
    let token = given.trim();
    ensure!(
        token.len() >= SHORTEST_TOKEN && token.bytes().all(|byte| byte.is_ascii_graphic()),
        "the bearer token must be at least {SHORTEST_TOKEN} ASCII characters with no space. `openssl rand -hex 32` makes one"
    );
    Ok(token.to_owned())
}

fn address(given: &str) -> Result<SocketAddr> {
    if let Ok(port) = given.trim_start_matches(':').parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    // Of the addresses of `localhost`, all clients try the IPv4 one.
    let found = given.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.context("give a port, or a host and a port, such as 127.0.0.1:8931")
}

fn host(given: &str) -> Result<String> {
    let parsed = given.parse::<Authority>().ok().filter(|_| !given.contains(['*', '@']));
    Ok(parsed.context("give one name or address, with no scheme or path")?.to_string())
}

/// With its port, since rmcp takes an origin that has none to mean every port.
fn origin(given: &str) -> Result<String> {
    let parsed = given.parse::<Uri>().ok().filter(|url| url.path() == "/" && !given.contains(['*', '@']));
    let whole = parsed.and_then(|url| {
        let (scheme, host) = url.scheme_str().zip(url.host())?;
        let port = url.port_u16().or(match scheme {
            "http" => Some(80),
            "https" => Some(443),
            _ => None,
        });
        Some(format!("{scheme}://{host}{}", port.map(|port| format!(":{port}")).unwrap_or_default()))
    });
    whole.context("give one scheme and host, with no path, such as https://audit.example.com")
}
