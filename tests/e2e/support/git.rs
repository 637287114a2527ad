//! A scratch repository, made and judged by git itself.

use std::cell::Cell;
use std::process::{Command, Output};

use serde_json::json;
use throughline_tests::git;

use super::{Client, Project, field};

pub struct Repository {
    project: Project,
    /// Each command runs a day after the last, from 2024-01-01 on.
    day: Cell<u64>,
}

impl std::ops::Deref for Repository {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Repository {
    /// A repository whose first commit holds `files`. None, with the test skipped, where git is missing.
    pub fn with(files: &[(&str, &str)]) -> Option<Self> {
        let repository = Self::uninitialised(files)?;
        repository.git("init -b main");
        if !files.is_empty() {
            repository.commit("Begin");
        }
        Some(repository)
    }

    pub fn uninitialised(files: &[(&str, &str)]) -> Option<Self> {
        git::is_installed().then(|| Self { project: Project::with(files), day: Cell::new(0) })
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let date = format!("{} +0800", 1_704_081_600 + 86_400 * self.day.replace(self.day.get() + 1));
        let mut git = git::command(self.path(""));
        git.env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date).args(arguments);
        git
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The output of a command whose arguments hold no spaces.
    #[track_caller]
    pub fn git(&self, command: &str) -> String {
        self.succeed(&command.split_whitespace().collect::<Vec<_>>())
    }

    #[track_caller]
    pub fn succeed(&self, arguments: &[&str]) -> String {
        git::succeed(&mut self.command(arguments))
    }

    /// Commits everything, and gives the commit's id.
    pub fn commit(&self, message: &str) -> String {
        self.git("add --all");
        self.succeed(&["commit", "--allow-empty", "-m", message]);
        self.git("rev-parse HEAD")
    }

    /// Checks the blame and the log of `file` against git's, run in `folder`, which is the server's root.
    #[track_caller]
    pub fn assert_history_matches(&self, code: &mut Client, folder: &str, file: &str) {
        let blame = self.git(&format!("-C ./{folder} blame --root -l -s -- {file}"));
        let by_git: Vec<_> = blame.lines().map(|line| &line[..40]).collect();
        let mut by_server = Vec::new();
        for hunk in code.items("get_git_blame", json!({"file_path": file})) {
            assert_eq!(hunk["start_line"], by_server.len() + 1);
            let commit = hunk["commit"].as_str().map_or("0".repeat(40), str::to_owned);
            by_server.resize(hunk["end_line"].as_u64().unwrap() as usize, commit);
        }
        assert_eq!(by_server, by_git, "the blame of {file}");
        let log = self.git(&format!("-C ./{folder} log --format=%H -- {file}"));
        let commits = code.items("get_git_log", json!({"path": file}));
        assert_eq!(field(&commits, "commit"), log.lines().collect::<Vec<_>>(), "the log of {file}");
    }
}
