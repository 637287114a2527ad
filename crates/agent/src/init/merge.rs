//! Adding the three entries to a config's text. All else in it stays as it is, comments included.

use std::path::Path;

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::clients::Client;
use crate::servers::{Launch, client_config};

pub struct Merged {
    pub text: String,
    /// What became of each server's entry.
    pub outcomes: Vec<String>,
}

pub fn entries(text: &str, client: Client, launches: &[Launch], root: &Path) -> Result<Merged> {
    let key = client.list_key();
    let tree = CstRootNode::parse(text, &Default::default()).map_err(client_config::not_json)?;
    let list = tree.object_value_or_create().context("it is not a JSON object")?.object_value_or_create(key);
    let list = list.with_context(|| format!("its `{key}` is not an object"))?;
    let known = client_config::parse(text)?[key].as_object().cloned().unwrap_or_default();
    let mut outcomes = Vec::new();
    for wanted in launches {
        let serves_project = |entry: &Value| {
            let launch = client_config::launch(entry, root).ok().flatten()?;
            // Without either flag, it may be another program of the same name.
            let names_project = launch.flag("--root").or(launch.flag("--config")).is_some();
            (launch.server == wanted.server && names_project && launch.root().is_ok_and(|served| served == root))
                .then_some(launch)
        };
        let existing =
            known.iter().find_map(|(name, entry)| Some((name, serves_project(entry)?, list.object_value(name)?)));
        outcomes.push(match existing {
            Some((name, present, entry)) => format!("{name}: {}", update(&entry, &present, wanted)),
            None => {
                let name = free_name(wanted.server, root, |name| known.contains_key(name));
                list.append(&name, new_entry(wanted, client));
                format!("{name}: added")
            }
        });
    }
    Ok(Merged { text: tree.to_string(), outcomes })
}

/// Claude Desktop has one config for all projects, so the plain name may be another project's.
fn free_name(server: &str, root: &Path, is_taken: impl Fn(&str) -> bool) -> String {
    let plain = format!("throughline-{}", server.trim_end_matches("-server"));
    // Clients put this name into each tool's, which takes only these signs and at most 64 of them.
    let project = root.file_name().unwrap_or_default().to_string_lossy();
    let project = String::from_iter(project.chars().filter(char::is_ascii_alphanumeric).take(12));
    let suffixes =
        (!project.is_empty()).then_some(project).into_iter().chain((2..).map(|number: u32| number.to_string()));
    let mut names = [plain.clone()].into_iter().chain(suffixes.map(|suffix| format!("{plain}-{suffix}")));
    names.find(|name| !is_taken(name)).expect("the numbers do not run out")
}

fn new_entry(launch: &Launch, client: Client) -> CstInputValue {
    let kind = (client != Client::ClaudeDesktop).then(|| ("type".into(), "stdio".into()));
    let command = ("command".into(), string(launch.command.display()));
    let args = ("args".into(), CstInputValue::Array(launch.args.iter().map(string).collect()));
    CstInputValue::Object(kind.into_iter().chain([command, args]).collect())
}

/// Points the entry at this installation, and adds the flags that it lacks. Nothing that it says is taken away.
fn update(entry: &CstObject, present: &Launch, wanted: &Launch) -> String {
    let mut changes = Vec::new();
    let written = entry.get("command").and_then(|command| command.value()?.as_string_lit()?.decoded_value().ok());
    let is_direct = present.command.file_stem() == wanted.command.file_stem();
    if is_direct && written.as_deref().map(Path::new) != Some(&wanted.command) {
        entry.get("command").iter().for_each(|command| command.set_value(string(wanted.command.display())));
        changes.push(format!("its command is now this installation's, and was {}", written.unwrap_or_default()));
    }
    let flags = wanted.args.chunk_by(|_, next| !next.starts_with("--")).filter(|flag| flag[0] != "--root");
    for flag in flags.filter(|flag| !present.args.windows(flag.len()).any(|given| given == *flag)) {
        let is_rival =
            |name: &&str| *name == flag[0] || name.starts_with("--database") && flag[0].starts_with("--database");
        match present.args.iter().filter_map(|word| word.split('=').next()).find(is_rival) {
            Some(name) => changes.push(format!("it keeps its own {name}, which you can edit there")),
            None => {
                let args = entry.array_value_or_set("args");
                flag.iter().for_each(|word| drop(args.append(string(word))));
                changes.push(format!("added {}", flag[0]));
            }
        }
    }
    changes.dedup();
    if changes.is_empty() { "already there".into() } else { changes.join("; ") }
}

/// jsonc-parser's own strings leave a backslash unescaped. A number is written as it is given.
fn string(text: impl ToString) -> CstInputValue {
    CstInputValue::Number(Value::from(text.to_string()).to_string())
}
