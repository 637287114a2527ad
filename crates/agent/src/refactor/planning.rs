//! The first stage of a refactoring: the model names the files to change.

use anyhow::{Result, ensure};
use genai::chat::{Tool, ToolCall};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use throughline_core::wording::count;

use crate::agent::{Job, own_tools};
use crate::servers::{Content, Servers};

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// In the order in which to edit them.
    files: Vec<Planned>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Planned {
    /// Such as src/order/OrderService.java.
    pub file_path: String,
    /// What to change in it, in a sentence or two.
    #[serde(default)]
    pub change: String,
    /// True for a file that is to be created.
    #[serde(default)]
    pub is_new: bool,
}

#[derive(Default)]
pub struct Planning {
    pub files: Option<Vec<Planned>>,
}

impl Planning {
    /// Takes `files` as the plan, each once and by its own path, if they all exist.
    pub async fn adopt(&mut self, files: Vec<Planned>, servers: &Servers) -> Result<usize> {
        ensure!(!files.is_empty(), "`files` is empty. If nothing needs a change, say so without a call");
        let mut plan = Vec::<Planned>::new();
        for mut planned in files {
            if !planned.is_new {
                let start = json!({"file_path": planned.file_path, "end_line": 1});
                planned.file_path = servers.json::<Content>("get_file_content", start).await?.file;
            }
            match plan.iter_mut().find(|earlier| earlier.file_path == planned.file_path) {
                Some(earlier) => earlier.change += &format!(" {}", planned.change),
                None => plan.push(planned),
            }
        }
        Ok(self.files.insert(plan).len())
    }
}

impl Job for Planning {
    fn reminder(&self) -> Option<&'static str> {
        Some("Find the files with the tools, and then call plan_files. If nothing needs a change, say why.")
    }

    fn conclusion(&self) -> &'static str {
        "Stop looking. Call plan_files now, with the files that you know of."
    }

    fn tools(&self) -> Vec<Tool> {
        vec![own_tools::described::<Args>(
            "plan_files",
            "Name every file that the goal needs changed. This ends the planning.",
        )]
    }

    async fn call(&mut self, call: &ToolCall, servers: &Servers) -> Result<String> {
        let Args { files } = own_tools::arguments(&call.fn_arguments)?;
        Ok(format!("Planned {}.", count(self.adopt(files, servers).await?, "file")))
    }

    fn is_done(&self) -> bool {
        self.files.is_some()
    }
}
