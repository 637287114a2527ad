//! The config file that all three servers share. It is read only when the user names it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::tool::{arguments, schema};
use crate::{secrets, text, wording};

pub const MIN_REPLY_BYTES: usize = 1024;

pub const SERVERS: [&str; 3] = ["code-server", "db-server", "doc-server"];

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Config {
    pub root: Option<PathBuf>,
    pub spec: Vec<PathBuf>,
    pub rules: Vec<PathBuf>,
    pub logs: Vec<PathBuf>,
    pub allow_analyzer: Vec<String>,
    pub database: Option<String>,
    pub database_from: Option<PathBuf>,
    pub ddl: Vec<PathBuf>,
    pub dialect: Option<String>,
    pub allow_query: bool,
    pub allow_functions: Vec<String>,
    pub allow_views: Vec<String>,
    #[schemars(range(min = 1))]
    pub query_timeout_seconds: Option<u64>,
    pub secret_columns: Option<SecretColumns>,
    pub extra_secret_columns: Vec<String>,
    pub exempt_columns: Vec<String>,
    /// The tools to offer, by server name.
    pub tools: BTreeMap<String, Vec<String>>,
    #[schemars(range(min = MIN_REPLY_BYTES))]
    pub max_reply_bytes: Option<usize>,
    #[schemars(range(min = 1))]
    pub timeout_seconds: Option<u64>,
    pub log_calls: bool,
    /// What the relative paths above are relative to.
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SecretColumns {
    #[default]
    Mask,
    Hide,
}

impl Config {
    /// The project's folder. A flag beats this file, which beats `workspace_dir`, the server's own WORKSPACE_DIR.
    pub fn root(&self, flagged: Option<PathBuf>, workspace_dir: Option<String>) -> PathBuf {
        let configured = self.root.as_ref().map(|root| self.folder.join(root));
        flagged.or(configured).or(workspace_dir.map(PathBuf::from)).unwrap_or_else(|| ".".into())
    }

    pub fn load(path: &Path) -> Result<Self> {
        let read = || -> Result<Self> {
            #[expect(clippy::disallowed_methods, reason = "the user's own file, named at launch")]
            let bytes = std::fs::read(path)?;
            let value = serde_json::from_str(&text::decode(&bytes).0).context("it is not valid JSON")?;
            let value = arguments::conform(value, &schema::portable::<Self>(), "setting")?;
            let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
            let config = Self { folder, ..serde_json::from_value(value)? };
            // A misspelt name would leave that server offering every tool.
            if let Some(name) = config.tools.keys().find(|name| !SERVERS.contains(&name.as_str())) {
                let hint = wording::did_you_mean(name, SERVERS);
                bail!("`tools` names no server `{name}`.{hint} The servers are: {}", SERVERS.join(", "));
            }
            Ok(config)
        };
        read().with_context(|| format!("cannot use the config file {}", secrets::unless_login(&path.to_string_lossy())))
    }
}

/// An environment variable of this process. An empty one counts as unset.
pub fn environment(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
