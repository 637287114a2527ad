//! The settings that every server takes. A flag beats the config file, which beats the environment.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use throughline_core::config::{self, Config, MIN_REPLY_BYTES};
use throughline_core::tool::Limits;

#[derive(clap::Args)]
pub(crate) struct SharedFlags {
    /// The project's folder [default: $WORKSPACE_DIR, or the working directory]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// A JSON file of settings, such as config/project.json
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The largest reply [default: 16384]
    #[arg(long, value_name = "N")]
    max_reply_bytes: Option<usize>,
    /// The longest that one call may run [default: 60]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    timeout_seconds: Option<u64>,
    /// Offer only these tools
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    tools: Vec<String>,
    /// Write one line a call to stderr: tool, time, bytes, outcome
    #[arg(long)]
    log_calls: bool,
}

pub struct Launch {
    /// Empty where no file was named.
    pub config: Config,
    /// Not yet opened, so it may not exist.
    pub root: PathBuf,
    pub(crate) limits: Limits,
    /// Empty for all of them.
    pub(crate) tools: Vec<String>,
    pub(crate) log_calls: bool,
}

impl Launch {
    pub(crate) fn new(server: &str, flags: SharedFlags) -> Result<Self> {
        let config = flags.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
        let root = config.root(flags.root, config::environment("WORKSPACE_DIR"));
        let usual = Limits::default();
        let limits = Limits {
            reply_bytes: flags.max_reply_bytes.or(config.max_reply_bytes).unwrap_or(usual.reply_bytes),
            time: flags.timeout_seconds.or(config.timeout_seconds).map_or(usual.time, Duration::from_secs),
        };
        ensure!(limits.reply_bytes >= MIN_REPLY_BYTES, "--max-reply-bytes must be at least {MIN_REPLY_BYTES}");
        let tools =
            if flags.tools.is_empty() { config.tools.get(server).cloned().unwrap_or_default() } else { flags.tools };
        Ok(Self { root, limits, tools, log_calls: flags.log_calls || config.log_calls, config })
    }

    /// The paths of a flag that may be repeated, or else those of its setting.
    pub fn paths(&self, flagged: Vec<PathBuf>, configured: &[PathBuf]) -> Vec<PathBuf> {
        if flagged.is_empty() { configured.iter().map(|path| self.config.folder.join(path)).collect() } else { flagged }
    }
}
