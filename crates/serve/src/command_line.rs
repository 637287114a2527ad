//! A server's `main`: MCP by default, or one of the standalone subcommands.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Command, FromArgMatches, Subcommand};
use serde_json::{Map, Value};
use throughline_core::Progress;
use throughline_core::secrets::without_logins;
use throughline_core::tool::Offered;

use crate::http::{self, HttpFlags};
use crate::launch::{Launch, SharedFlags};
use crate::service::Service;
use crate::{Server, log, progress, reference, stdio};

const TOOL_ERROR: u8 = 1;
const WRONG_COMMAND_LINE: u8 = 2;

/// Parsers of untrusted files recurse, within bounds that need more than the usual 2 MB.
const CALL_STACK_BYTES: usize = 16 << 20;

#[derive(Subcommand)]
enum Standalone {
    /// List the tools and their arguments
    Tools {
        /// Print the full reference page, with the JSON shapes
        #[arg(long)]
        markdown: bool,
    },
    /// Run one tool and print its reply
    Call {
        tool: String,
        #[arg(value_name = "KEY=VALUE")]
        arguments: Vec<String>,
    },
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

fn command<S: Server>() -> Command {
    let flags =
        SharedFlags::augment_args(S::Flags::augment_args(Command::new(S::NAME))).mut_args(|flag| flag.global(true));
    Standalone::augment_subcommands(HttpFlags::augment_args(flags))
        .next_help_heading(None)
        .version(env!("CARGO_PKG_VERSION"))
        .about(S::ABOUT)
        .after_help("With no command, the server speaks MCP: on stdin and stdout, or with --http over HTTP.")
}

pub fn main<S: Server>() -> ExitCode {
    log::keep_panics_quiet(S::NAME);
    let matches = command::<S>().try_get_matches().unwrap_or_else(|error| without_logins(error).exit());
    run::<S>(&matches).unwrap_or_else(|error| {
        log::line(&format!("error: {error:#}"));
        WRONG_COMMAND_LINE.into()
    })
}

/// The tools that the server offers under `flags`, to be called in this process. A panic in them is not caught.
pub fn tools<S: Server>(flags: &[&str]) -> Result<Vec<Arc<Offered>>> {
    Ok(service::<S>(&command::<S>().no_binary_name(true).try_get_matches_from(flags)?)?.tools)
}

fn service<S: Server>(matches: &clap::ArgMatches) -> Result<Service> {
    let launch = Launch::new(S::NAME, SharedFlags::from_arg_matches(matches)?)?;
    Service::new::<S>(S::Flags::from_arg_matches(matches)?, &launch)
}

fn run<S: Server>(matches: &clap::ArgMatches) -> Result<ExitCode> {
    let service = service::<S>(matches)?;
    let http = HttpFlags::from_arg_matches(matches)?.settings()?;
    ensure!(http.is_none() || matches.subcommand().is_none(), "--http serves MCP, and so takes no command");
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().thread_stack_size(CALL_STACK_BYTES).build()?;
    let wound_down = service.wound_down();
    let outcome = match matches.subcommand().map(|_| Standalone::from_arg_matches(matches)).transpose()? {
        None => match http {
            Some(settings) => Ok(runtime.block_on(http::serve(service, settings))?),
            None => runtime.block_on(stdio::serve(service)).map_err(|error| format!("{error:#}")),
        },
        Some(Standalone::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command::<S>(), S::NAME, &mut script);
            print(&String::from_utf8(script)?)
        }
        Some(Standalone::Tools { markdown }) => {
            print(&if markdown { reference::page(&service) } else { reference::summary(&service) })
        }
        Some(Standalone::Call { tool, arguments }) => {
            service.tool(&tool)?;
            let progress = Progress::default();
            let report = |step| async move {
                if std::io::stderr().is_terminal() {
                    log::line(&progress::message(step));
                }
            };
            let call = service.call(&tool, pairs(&arguments)?, progress.clone(), progress::relay(&progress, report));
            runtime.block_on(call).and_then(|reply| print(&reply.text))
        }
    };
    runtime.block_on(wound_down);
    runtime.shutdown_background();
    Ok(match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            log::line(&format!("error: {message}"));
            TOOL_ERROR.into()
        }
    })
}

/// Values stay strings: the tool's schema turns each into what its field takes.
fn pairs(arguments: &[String]) -> Result<Map<String, Value>> {
    let mut pairs = Map::new();
    for (index, argument) in arguments.iter().enumerate() {
        let (key, value) =
            argument.split_once('=').with_context(|| format!("argument {} is not KEY=VALUE", index + 1))?;
        if pairs.insert(key.to_owned(), value.into()).is_some() {
            bail!("`{key}` is given twice");
        }
    }
    Ok(pairs)
}

fn print(text: &str) -> Result<(), String> {
    match writeln!(std::io::stdout().lock(), "{}", text.trim_end_matches('\n')) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(format!("cannot write the reply: {error}")),
        _ => Ok(()),
    }
}
