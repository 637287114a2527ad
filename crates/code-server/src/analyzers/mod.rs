//! Analysers that the user has installed and allowed. This is the only place where a server runs another program.

mod bandit;
mod eslint;
mod process;
mod ruff;

use std::path::Path;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use throughline_core::Root;
use throughline_core::files::below;
use throughline_core::tool::Call;
use throughline_program::Program;
use throughline_rules::External;
use throughline_syntax::Family;

use process::Installed;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Analyzer {
    Eslint,
    Bandit,
    Ruff,
}

/// One run of an analyser.
struct Job<'a> {
    installed: Installed,
    root: &'a Root,
    /// Ours to choose, so that it follows no link and enters no vendored folder.
    files: Vec<&'a str>,
    call: &'a Call,
}

impl Analyzer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Eslint => "eslint",
            Self::Bandit => "bandit",
            Self::Ruff => "ruff",
        }
    }

    /// What it reports of the source files under `path`. The messages may quote secrets.
    pub fn run(self, root: &Root, program: &Program, path: &str, call: &Call) -> Result<Vec<External>> {
        let (family, kind, run): (_, _, fn(&Job) -> _) = match self {
            Self::Eslint => (Family::Script, "JavaScript, TypeScript or Vue", eslint::run),
            Self::Bandit => (Family::Python, "Python", bandit::run),
            Self::Ruff => (Family::Python, "Python", ruff::run),
        };
        let files = program.files().filter(|(_, file)| file.unit.language.family == family);
        let files: Vec<_> = files.map(|(_, file)| &*file.path).filter(|file| below(file, path).is_some()).collect();
        let place = if path.is_empty() { "the project".into() } else { format!("`{path}`") };
        ensure!(!files.is_empty(), "{} reads {kind} files, and {place} has none", self.name());
        let mut reported = run(&Job { installed: Installed::find(self.name(), root.path())?, root, files, call })?;
        // A plugin can name any file, and what is reported is read.
        reported.retain(|it| program.file_at(&it.file).is_some());
        Ok(reported)
    }
}

impl Job<'_> {
    /// The reports on `files`, a command line's worth at a time. Their paths are absolute, so none passes for an option.
    fn reports<T: serde::de::DeserializeOwned>(&self, launch: &process::Launch, files: &[&str]) -> Result<Vec<T>> {
        // A batch file's command line holds 8,191 characters.
        const LONGEST_COMMAND: usize = if cfg!(windows) { 7_000 } else { 100_000 };
        let paths: Vec<_> = files.iter().map(|file| self.root.path().join(file)).collect();
        let longest = paths.iter().map(|path| path.as_os_str().len() + 1).max().unwrap_or(1);
        let batches = paths.chunks((LONGEST_COMMAND / longest).max(1));
        batches.map(|batch| self.installed.report(launch, batch, self.call)).collect()
    }

    /// A path that the analyser gave, from the root.
    fn relative(&self, path: &Path) -> String {
        self.root.relative(&path.to_string_lossy()).unwrap_or_default()
    }
}
