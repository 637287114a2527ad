//! Git itself, as a maker and judge of repositories.

use std::path::Path;
use std::process::Command;

use crate::programs;

/// False, with the test skipped, where git is missing.
pub fn is_installed() -> bool {
    let is_found = programs::find("git").is_some();
    if !is_found {
        programs::report_missing("git");
    }
    is_found
}

/// Git in `folder`, with none of this machine's settings.
pub fn command(folder: impl AsRef<Path>) -> Command {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default()).env("GIT_CONFIG_NOSYSTEM", "1");
    for role in ["AUTHOR", "COMMITTER"] {
        git.env(format!("GIT_{role}_NAME"), "tester").env(format!("GIT_{role}_EMAIL"), "tester@example.com");
    }
    // Upkeep would go on writing in the background.
    git.current_dir(folder).args(["-c", "maintenance.auto=false", "-c", "core.quotePath=false"]);
    git
}

/// What the command prints.
#[track_caller]
pub fn succeed(git: &mut Command) -> String {
    let output = git.output().expect("git runs");
    assert!(output.status.success(), "git {:?}: {}", git.get_args(), String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}
