//! One call of every tool, and a copy of the sample shop that answers them all.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{git, server_command, workspace};

pub struct SampleCall {
    pub tool: String,
    pub arguments: Value,
    /// A part of the right reply.
    pub shows: String,
}

pub fn calls(server: &str) -> Vec<SampleCall> {
    let all: Value = serde_json::from_str(include_str!("../clients/calls.json")).expect("the calls are JSON");
    let call = |(tool, call): (&String, &Value)| SampleCall {
        tool: tool.clone(),
        arguments: call["arguments"].clone(),
        shows: call["shows"].as_str().expect("a text").to_owned(),
    };
    all[server].as_object().expect("one of the servers").iter().map(call).collect()
}

/// The shop as a repository of one commit, with a config beside it under which every tool is offered.
pub struct Shop(TempDir);

impl Shop {
    /// None, with the test skipped, where git is missing.
    pub fn copy() -> Option<Self> {
        if !git::is_installed() {
            return None;
        }
        let shop = Self(TempDir::new().expect("a scratch folder"));
        copy_folder(&workspace().join("tests/shop"), Path::new(&shop.root()));
        let config = json!({
            "root": Self::FOLDER,
            "database": format!("{}/db/shop.db", Self::FOLDER),
            "logs": [format!("{}/logs", Self::FOLDER)],
            "allow_query": true,
        });
        fs::write(shop.config(), config.to_string()).expect("the config is written");
        shop.git(&["init", "-b", "main"]);
        shop.commit("Open the shop");
        Some(shop)
    }

    /// As people name theirs.
    const FOLDER: &str = "我的 Shop";

    pub fn root(&self) -> String {
        self.0.path().join(Self::FOLDER).to_string_lossy().into_owned()
    }

    pub fn config(&self) -> String {
        self.0.path().join("project.json").to_string_lossy().into_owned()
    }

    pub fn command(&self, server: &str) -> Command {
        let mut command = server_command(server);
        command.args(["--config", &self.config()]);
        command
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "-m", message]);
    }

    fn git(&self, arguments: &[&str]) {
        git::succeed(git::command(self.root()).args(arguments));
    }
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).expect("the folder is made");
    for entry in fs::read_dir(from).expect("the shop can be listed").flatten() {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy_folder(&from, &to);
        } else {
            fs::copy(from, to).expect("the file is copied");
        }
    }
}
