//! How one server is started.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use throughline_core::config::{Config, environment};

#[derive(Clone)]
pub struct Launch {
    pub server: &'static str,
    pub command: PathBuf,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The working directory.
    pub folder: PathBuf,
}

impl Launch {
    /// The server in this program's own folder. PATH is never searched: another program is called code-server too.
    pub fn beside_this_program(server: &'static str, args: Vec<String>) -> Result<Self> {
        let this =
            std::env::current_exe().and_then(dunce::canonicalize).context("cannot tell where this program is")?;
        let command = this.with_file_name(format!("{server}{}", std::env::consts::EXE_SUFFIX));
        ensure!(
            command.is_file(),
            "{} does not exist. Keep the three servers in one folder with throughline; `cargo build --release` makes all four",
            command.display()
        );
        Ok(Self { server, command, args, env: BTreeMap::new(), folder: std::env::current_dir()? })
    }

    /// The value of a flag, in either spelling.
    pub fn flag(&self, name: &str) -> Option<&str> {
        self.args.iter().enumerate().find_map(|(at, word)| match word.strip_prefix(name)? {
            "" => Some(self.args.get(at + 1).map_or("", String::as_str)),
            rest => rest.strip_prefix('='),
        })
    }

    pub fn set_flag(&mut self, name: &str, value: impl ToString) {
        if let Some(at) = self.args.iter().position(|word| word == name) {
            self.args.drain(at..self.args.len().min(at + 2));
        }
        self.args.retain(|word| !word.starts_with(&format!("{name}=")));
        self.args.extend([name.into(), value.to_string()]);
    }

    /// The project's folder, as the server will work it out.
    pub fn root(&self) -> Result<PathBuf> {
        let config = self.flag("--config").map(|file| Config::load(&self.folder.join(file))).transpose()?;
        let workspace_dir = self.env.get("WORKSPACE_DIR").cloned().or_else(|| environment("WORKSPACE_DIR"));
        let root =
            self.folder.join(config.unwrap_or_default().root(self.flag("--root").map(PathBuf::from), workspace_dir));
        let real = dunce::canonicalize(&root).ok().filter(|real| real.is_dir());
        real.with_context(|| format!("the project's folder {} does not exist", root.display()))
    }
}

/// A path as an argument that holds in any working directory.
pub fn absolute(path: &Path) -> Result<String> {
    let whole = dunce::canonicalize(path).with_context(|| format!("cannot find {}", path.display()))?;
    whole.to_str().map(str::to_owned).with_context(|| format!("{} is not valid Unicode", whole.display()))
}
