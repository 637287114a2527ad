//! The four binaries, built on first need so that none is ever stale.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

pub const SERVERS: [&str; 3] = ["code-server", "db-server", "doc-server"];

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package lies in the workspace")
}

/// A command for one server or for `throughline`, in the same profile as this program, with no source named by the environment.
pub fn server_command(server: &str) -> Command {
    static BINARIES: LazyLock<HashMap<String, PathBuf>> = LazyLock::new(build);
    let mut command = Command::new(&BINARIES[server]);
    for name in ["WORKSPACE_DIR", "DATABASE_URL", "DB_PATH"] {
        command.env_remove(name);
    }
    command
}

fn build() -> HashMap<String, PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(workspace()).args(["build", "--workspace", "--message-format=json-render-diagnostics"]);
    cargo.args(SERVERS.iter().chain(&["throughline"]).flat_map(|name| ["--bin", name]));
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    // Some build scripts watch the variables that Cargo set for this program, and would run again.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    let output = cargo.stderr(Stdio::inherit()).output().expect("cargo runs");
    assert!(output.status.success(), "the servers do not build");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    messages
        .filter_map(|message| {
            Some((message["target"]["name"].as_str()?.into(), message["executable"].as_str()?.into()))
        })
        .collect()
}
