//! Reading the entries of an MCP client's config, such as an .mcp.json.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::errors::ParseError;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;
use throughline_core::config::{SERVERS, environment};

use super::{CODE, Launch};
use crate::user_files;

#[derive(Deserialize)]
struct Entry {
    command: String,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    cwd: Option<String>,
}

pub fn parse(text: &str) -> Result<Value> {
    Ok(jsonc_parser::parse_to_serde_value(text, &Default::default()).map_err(not_json)?.unwrap_or_default())
}

/// It tells only the place, since the text there could be a password.
pub fn not_json(error: ParseError) -> anyhow::Error {
    anyhow!("it is not valid JSON at line {}, column {}", error.line_display(), error.column_display())
}

/// Throughline's servers, with code-server first, and the names of the other entries. Those may have tools that write.
/// Where a server has several entries, the one for `root` is taken.
pub fn launches(file: &Path, root: Option<&Path>) -> Result<(Vec<Launch>, Vec<String>)> {
    let read = || {
        let config = parse(&user_files::read(file)?)?;
        let entries = config["mcpServers"].as_object().or(config["servers"].as_object());
        let entries = entries.context("it has neither `mcpServers` nor `servers`")?;
        let (folder, mut ours, mut others) = (workspace_of(file)?, Vec::new(), Vec::new());
        for (name, entry) in entries {
            match launch(entry, &folder).with_context(|| format!("in `{name}`"))? {
                Some(launch) => ours.push(launch),
                None => others.push(name.clone()),
            }
        }
        let root = root.and_then(|root| dunce::canonicalize(root).ok());
        let mut chosen = Vec::new();
        for server in SERVERS {
            let mut own = Vec::from_iter(ours.extract_if(.., |launch| launch.server == server));
            if own.len() > 1 {
                own.retain(|launch| root.is_some() && launch.root().ok() == root);
                ensure!(
                    own.len() == 1,
                    "it has several entries for {server}. Name the folder of the project that one serves"
                );
            }
            ensure!(server != CODE || !own.is_empty(), "no entry runs {CODE}. `throughline init` writes the entries");
            chosen.extend(own);
        }
        Ok((chosen, others))
    };
    read().with_context(|| format!("cannot use {}", file.display()))
}

/// The folder that relative paths and `${workspaceFolder}` stand for.
fn workspace_of(file: &Path) -> Result<PathBuf> {
    let file = std::path::absolute(file)?;
    let folder = file.ancestors().skip(1).find(|folder| !folder.ends_with(".vscode") && !folder.ends_with(".cursor"));
    Ok(folder.unwrap_or(&file).to_owned())
}

/// None for an entry that is not one of Throughline's.
pub fn launch(entry: &Value, folder: &Path) -> Result<Option<Launch>> {
    let Some(server) = server_of(entry) else { return Ok(None) };
    let entry = Entry::deserialize(entry).ok().context("`command`, `args` and `env` must hold strings")?;
    let fill = |text: &String| filled(text, folder);
    let folder = folder.join(entry.cwd.as_ref().map(fill).transpose()?.unwrap_or_default());
    let command = PathBuf::from(fill(&entry.command)?);
    let command = if command.components().count() > 1 {
        folder.join(command)
    } else if command.file_stem().is_some_and(|stem| stem == server) {
        Launch::beside_this_program(server, Vec::new())?.command
    } else {
        command
    };
    let args = entry.args.iter().map(fill).collect::<Result<_>>()?;
    let env = entry.env.iter().map(|(name, value)| Ok((name.clone(), fill(value)?))).collect::<Result<_>>()?;
    Ok(Some(Launch { server, command, args, env, folder }))
}

/// A wrapper, such as `cargo run --bin`, has the server among its arguments. So may another vendor's package of that
/// name, which is why one of our flags must follow.
fn server_of(entry: &Value) -> Option<&'static str> {
    let named = |word: &str| {
        let name = Path::new(word).file_name()?.to_str()?.trim_end_matches(".exe");
        SERVERS.into_iter().find(|server| name == *server)
    };
    let args = Vec::from_iter(entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str));
    named(entry["command"].as_str()?).or_else(|| {
        let flag = args.iter().rposition(|word| word.starts_with("--root") || word.starts_with("--config"))?;
        args[..flag].iter().copied().find_map(named)
    })
}

/// Fills in Claude Code's `${NAME}` and `${NAME:-default}`, and the editors' `${env:NAME}` and `${workspaceFolder}`.
fn filled(text: &str, folder: &Path) -> Result<String> {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{(?:env:)?([\w:-]+?)(?::-([^}]*))?\}").expect("a fixed pattern"));
    let mut unset = None;
    let filled = VARIABLE.replace_all(text, |found: &Captures| {
        let value = match &found[1] {
            "workspaceFolder" => Some(folder.display().to_string()),
            "userHome" => std::env::home_dir().map(|home| home.display().to_string()),
            name => environment(name).or_else(|| Some(found.get(2)?.as_str().into())),
        };
        value.unwrap_or_else(|| unset.insert(found[1].to_owned()).clone())
    });
    unset.map_or(Ok(filled.into()), |name| Err(anyhow!("the variable {name} is not set")))
}
