//! The `throughline` command: an MCP client of the three servers.

mod agent;
mod ask;
mod console;
mod init;
mod model;
mod refactor;
mod report;
mod servers;
mod survey;
mod traces;
mod user_files;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use console::Console;

/// Audits and refactors a project through Throughline's three MCP servers. It changes no file of the project's code.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Look at a project, and add the three servers to an MCP client's config
    Init(init::Flags),
    /// Audit a project's code, API and schema; needs no model
    #[command(after_help = EXIT_CODES)]
    Report(report::Flags),
    /// Have a model answer a question about a project; with no question, hold a conversation
    Ask(ask::Flags),
    /// Have a model make a change, and print it as a diff for `git apply`
    Refactor(refactor::Flags),
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

const EXIT_CODES: &str = "Exit codes: 0 done, 1 findings at or above --fail-on, 2 an error, 3 incomplete.";

/// Clap ends a wrong command line with 2 as well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Findings = 1,
    Error = 2,
    Incomplete = 3,
}

fn main() -> ExitCode {
    let parsed = CommandLine::try_parse();
    let CommandLine { command } =
        parsed.unwrap_or_else(|error| throughline_core::secrets::without_logins(error).exit());
    let console = Console::new();
    let exit = run(command, &console).unwrap_or_else(|error| {
        console.error(&error);
        Exit::Error
    });
    ExitCode::from(exit as u8)
}

fn run(command: Command, console: &Console) -> Result<Exit> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let exit = runtime.block_on(async {
        match command {
            Command::Init(flags) => init::run(flags, console).await,
            Command::Report(flags) => report::run(flags, console).await,
            Command::Ask(flags) => ask::run(flags, console).await,
            Command::Refactor(flags) => refactor::run(flags, console).await,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut CommandLine::command(), env!("CARGO_BIN_NAME"), &mut script);
                console::print_bytes(&script).map(|()| Exit::Done)
            }
        }
    });
    // A read of stdin cannot be stopped, so it is not waited for.
    runtime.shutdown_background();
    exit
}
