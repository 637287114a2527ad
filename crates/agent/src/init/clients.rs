//! Where each MCP client keeps its servers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    #[value(name = "vscode", alias = "vs-code")]
    VsCode,
}

impl Client {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
        }
    }

    pub fn is_in_project(self) -> bool {
        self != Self::ClaudeDesktop
    }

    pub fn config_path(self, root: &Path) -> Result<PathBuf> {
        Ok(match self {
            Self::ClaudeCode => root.join(".mcp.json"),
            Self::Cursor => root.join(".cursor").join("mcp.json"),
            Self::VsCode => root.join(".vscode").join("mcp.json"),
            Self::ClaudeDesktop => dirs::config_dir()
                .context("this user has no folder for settings")?
                .join("Claude")
                .join("claude_desktop_config.json"),
        })
    }

    /// The key of the object that holds the entries.
    pub fn list_key(self) -> &'static str {
        if self == Self::VsCode { "servers" } else { "mcpServers" }
    }

    pub fn next_step(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Quit Claude Desktop, and start it again.",
            _ => {
                "Open the project in it, and approve the servers. The paths are this machine's, so keep the file out of git."
            }
        }
    }
}
