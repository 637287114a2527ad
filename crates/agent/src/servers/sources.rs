//! The flags that say what the servers read, and which server gets each.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use throughline_core::config::SERVERS;
use throughline_core::files::launch_path;
use throughline_core::secrets::may_be_login;

use super::launch::absolute;
use super::{CODE, DB, DOC, Launch, client_config};
use crate::console::{Console, DIM};

#[derive(clap::Args)]
#[command(next_help_heading = "What the servers read")]
pub struct Sources {
    /// The servers' JSON file of settings, such as config/project.json
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A live database. Give a URL with a password as DATABASE_URL instead [default: the project's DDL]
    #[arg(long, value_name = "URL_OR_FILE")]
    pub database: Option<String>,
    /// A settings file, such as application.yml, whose database is used
    #[arg(long, value_name = "FILE")]
    database_from: Option<PathBuf>,
    /// A dump or a folder of migrations; may be repeated [default: found in the project]
    #[arg(long, value_name = "PATH")]
    ddl: Vec<PathBuf>,
    /// The engine that the DDL is for: postgres, mysql or sqlite [default: inferred]
    #[arg(long, value_name = "NAME")]
    dialect: Option<String>,
    /// An OpenAPI spec; may be repeated [default: all in the project]
    #[arg(long, value_name = "FILE")]
    spec: Vec<PathBuf>,
    /// Your own rules; may be repeated
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
    /// Log files that a model may search; may be repeated
    #[arg(long, value_name = "PATH")]
    logs: Vec<PathBuf>,
    /// Let a model run read-only queries, and so see rows
    #[arg(long)]
    allow_query: bool,
}

#[derive(clap::Args)]
pub struct ServerFlags {
    #[command(flatten)]
    sources: Sources,
    /// Start the servers as this .mcp.json says [default: those beside this program]
    #[arg(long, value_name = "FILE", conflicts_with = "Sources")]
    mcp_config: Option<PathBuf>,
}

impl ServerFlags {
    /// code-server comes first.
    pub fn launches(&self, root: Option<&Path>, console: &Console) -> Result<Vec<Launch>> {
        let Some(file) = &self.mcp_config else { return self.sources.launches(root) };
        let (mut launches, others) = client_config::launches(file, root)?;
        if !others.is_empty() {
            console.say(DIM, &format!("Not started, being no Throughline servers: {}", others.join(", ")));
        }
        if let Some(root) = root.map(absolute).transpose()? {
            launches.iter_mut().for_each(|launch| launch.set_flag("--root", &root));
        }
        Ok(launches)
    }
}

impl Sources {
    /// code-server comes first. Every path is absolute, so that the commands can go into a client's config.
    pub fn launches(&self, root: Option<&Path>) -> Result<Vec<Launch>> {
        let mut flags: Vec<(&[&str], &str, String)> = Vec::new();
        flags.extend(self.config.as_deref().map(absolute).transpose()?.map(|file| (&SERVERS[..], "--config", file)));
        let mut bare = Launch::beside_this_program(CODE, arguments_of(CODE, &flags))?;
        if let Some(root) = root {
            bare.set_flag("--root", absolute(root)?);
        }
        let root = bare.root()?;
        flags.insert(0, (&SERVERS, "--root", absolute(&root)?));

        // One that is not found is passed on as it was given, so that the error names that.
        let found = |path: &Path| absolute(launch_path(path, &root).as_deref().unwrap_or(path));
        let paths: [(&[&str], &str, &[PathBuf]); 5] = [
            (&[DB], "--database-from", self.database_from.as_slice()),
            (&[CODE, DB], "--ddl", &self.ddl),
            (&[CODE, DOC], "--spec", &self.spec),
            (&[CODE], "--rules", &self.rules),
            (&[CODE], "--logs", &self.logs),
        ];
        for (servers, name, paths) in paths {
            for path in paths {
                ensure!(path.exists() || !may_be_login(&path.to_string_lossy()), "{name} takes a path");
                flags.push((servers, name, found(path)?));
            }
        }
        if let Some(database) = &self.database {
            let file = database.strip_prefix("sqlite:").unwrap_or(database);
            flags.push((&[DB], "--database", found(file.as_ref()).unwrap_or_else(|_| database.clone())));
        }
        flags.extend(self.dialect.clone().map(|dialect| (&[DB][..], "--dialect", dialect)));
        flags.extend(self.allow_query.then(|| (&[DB][..], "--allow-query", String::new())));
        SERVERS.into_iter().map(|server| Launch::beside_this_program(server, arguments_of(server, &flags))).collect()
    }
}

fn arguments_of(server: &str, flags: &[(&[&str], &str, String)]) -> Vec<String> {
    let own = flags.iter().filter(|(servers, ..)| servers.contains(&server));
    own.flat_map(|(_, name, value)| [name.to_string(), value.clone()]).filter(|word| !word.is_empty()).collect()
}
