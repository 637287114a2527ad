//! `throughline init`: says what a project is made of, and adds the three servers to an MCP client's config.

mod clients;
mod config_file;
mod merge;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use url::Url;

use crate::Exit;
use crate::console::{self, BOLD, Console, DIM, PLAIN, YELLOW, inline, paint};
use crate::servers::{Launch, Servers, Sources};
use crate::survey::Survey;
use clients::Client;
use config_file::ConfigFile;

#[derive(clap::Args)]
pub struct Flags {
    /// The project's folder [default: the working directory]
    dir: Option<PathBuf>,
    /// Whose config to write; may be repeated
    #[arg(long, default_value = "claude-code", value_delimiter = ',', ignore_case = true)]
    client: Vec<Client>,
    /// Print the entries, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    sources: Sources,
}

pub async fn run(flags: Flags, console: &Console) -> Result<Exit> {
    ensure!(
        flags.sources.database.as_deref().is_none_or(holds_no_password),
        "--database would put a password into a config file. Leave the password out, or name the project's own settings \
         with --database-from, or set DATABASE_URL where the client starts"
    );
    let launches = flags.sources.launches(flags.dir.as_deref())?;
    let root = launches[0].root()?;
    // All are read before any is written, so that one broken config changes none.
    let mut merged = Vec::new();
    for client in &flags.client {
        let path = client.config_path(&root)?;
        let merge = || {
            let file = ConfigFile::open(&path, client.is_in_project().then_some(&root))?;
            Ok::<_, anyhow::Error>((merge::entries(&file.text, *client, &launches, &root)?, file))
        };
        merged.push((client, merge().with_context(|| format!("{} is left as it is", path.display()))?, path));
    }

    let servers = Servers::start(launches.clone(), console).await?;
    let survey = console.during("Looking at the project", Survey::of(&servers)).await?;
    console::print(&found(&root.display().to_string(), &survey, &launches))?;
    for (client, (entries, file), path) in merged {
        let mut out =
            format!("\n{} {}\n", paint(BOLD, &format!("{}:", client.name())), inline(&path.display().to_string()));
        if flags.dry_run {
            out += &paint(PLAIN, &merge::entries("", *client, &launches, &root)?.text);
        } else {
            file.save(&entries.text).with_context(|| format!("cannot write {}", path.display()))?;
            entries.outcomes.iter().for_each(|outcome| out += &format!("  {}\n", inline(outcome)));
            out += &format!("  {}\n", client.next_step());
        }
        console::print(&out)?;
    }
    Ok(Exit::Done)
}

fn found(root: &str, survey: &Survey, launches: &[Launch]) -> String {
    let mut out = paint(BOLD, &inline(root)) + "\n";
    for (label, fact) in survey.facts() {
        out += &format!("  {} {}\n", paint(DIM, &format!("{label}:")), inline(&fact));
    }
    for failure in survey.api_failure.iter().chain(&survey.schema_failure) {
        out += &format!("  {}\n", paint(YELLOW, &inline(failure)));
    }
    if let Some(connection) = survey.connections.first() {
        let (url, file) = (inline(&connection.url), inline(&connection.file));
        out +=
            &format!("  Its settings name {url}, which is not connected to. To use it, add --database-from {file}\n");
    }
    let is_named =
        |launch: &Launch| ["--database", "--database-from", "--ddl"].iter().any(|flag| launch.flag(flag).is_some());
    if throughline_core::config::environment("DATABASE_URL").is_some() && !launches.iter().any(is_named) {
        out += "  DATABASE_URL is set here, and is not written. Set it where the client starts too.\n";
    }
    out
}

/// True only for a file, or for a URL that can be read and has no part that may be a password.
fn holds_no_password(database: &str) -> bool {
    if !database.contains("://") {
        return !database.contains(['@', '=']) || std::path::Path::new(database).exists();
    }
    let database = database.to_lowercase();
    let is_plain = |url: Url| url.password().is_none() && !url[url::Position::BeforePath..].contains('@');
    let has_setting = ["password=", "pwd=", "passwd=", "token="].iter().any(|key| database.contains(key));
    !has_setting && Url::parse(database.trim_start_matches("jdbc:")).is_ok_and(is_plain)
}
