//! `throughline report`: the full-stack audit, with no model.

mod data;
mod findings;
mod gather;
mod html;
mod links;
mod markdown;
mod phrases;
mod sarif;
mod terminal;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::console::{self, Console, DIM};
use crate::servers::{ServerFlags, Servers};
use crate::{Exit, user_files};
use data::{Level, Report};

/// A program reads these replies, and one page spares the servers from checking the files again for each.
const REPLY_BYTES: usize = 64 << 20;

#[derive(clap::Args)]
pub struct Flags {
    /// The project's folder [default: the working directory]
    dir: Option<PathBuf>,
    /// The format [default: text, or what an --output's extension says]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Write the report to this .html, .md, .json, .sarif or .txt file, and print it as text; may be repeated
    #[arg(long, short, value_name = "FILE")]
    output: Vec<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    /// The longest that one step may run
    #[arg(long, value_name = "N", default_value_t = 900)]
    timeout_seconds: u64,
    #[command(flatten)]
    servers: ServerFlags,
}

/// Which findings are listed, and which of them fail the gate.
#[derive(clap::Args)]
struct Scope {
    /// List only findings that are new since this commit, branch or tag. origin/main...HEAD is where HEAD left main
    #[arg(long, value_name = "REV", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    since: Option<String>,
    /// Exit with 1 for a finding of this severity or higher, or else with 3 if some code was not analysed
    #[arg(long, value_name = "SEVERITY", ignore_case = true)]
    fail_on: Option<Level>,
    /// Gaps that do not make the analysis incomplete, by the codes that the report shows
    #[arg(long, value_name = "CODE,...", value_delimiter = ',')]
    allow_gap: Vec<String>,
    /// The lowest severity to list; --fail-on may lower it
    #[arg(long, value_name = "SEVERITY", default_value = "medium", ignore_case = true)]
    min_severity: Level,
    /// The lowest confidence to list. low adds dangerous calls whose input is unknown
    #[arg(long, value_name = "LEVEL", default_value = "medium", ignore_case = true)]
    min_confidence: Level,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    #[value(alias = "txt", alias = "terminal")]
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
    Sarif,
    #[value(alias = "htm")]
    Html,
}

pub async fn run(flags: Flags, console: &Console) -> Result<Exit> {
    let formats = flags.output.iter().map(|file| flags.format.map_or_else(|| Format::of_file(file), Ok));
    let formats = formats.collect::<Result<Vec<_>>>()?;
    let printed = flags.format.filter(|_| formats.is_empty()).unwrap_or(Format::Text);

    let mut launches = flags.servers.launches(flags.dir.as_deref(), console)?;
    let project = launches[0].root()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    for launch in &mut launches {
        launch.set_flag("--max-reply-bytes", REPLY_BYTES);
        launch.set_flag("--timeout-seconds", flags.timeout_seconds);
    }
    let servers = Servers::start(launches, console).await?;
    let report = gather::report(project, &flags.scope, &servers, console).await?;

    let rendered = printed.render(&report, &flags.scope, &servers).await?;
    console::print(&rendered)?;
    for (file, format) in flags.output.iter().zip(formats) {
        let rendered = format.render(&report, &flags.scope, &servers).await?;
        let rendered =
            if format == Format::Text { anstream::adapter::strip_str(&rendered).to_string() } else { rendered };
        user_files::write(file, &rendered)?;
        console.say(DIM, &format!("Wrote {}", file.display()));
    }
    let exit = report.exit();
    if printed != Format::Text && exit != Exit::Done {
        console.warn(&report.verdict().unwrap_or_default());
    }
    Ok(exit)
}

impl Format {
    fn of_file(file: &Path) -> Result<Self> {
        let named = file.extension().and_then(|extension| Self::from_str(extension.to_str()?, true).ok());
        named.with_context(|| {
            format!(
                "the format of {} is not known. End its name in .html, .md, .json, .sarif or .txt, or give --format",
                file.display()
            )
        })
    }

    async fn render(self, report: &Report, scope: &Scope, servers: &Servers) -> Result<String> {
        Ok(match self {
            Self::Text => terminal::render(report),
            Self::Markdown => markdown::render(report),
            Self::Json => serde_json::to_string_pretty(report)? + "\n",
            Self::Sarif => serde_json::to_string_pretty(&sarif::log(report, scope, servers).await?)? + "\n",
            Self::Html => html::render(report),
        })
    }
}
