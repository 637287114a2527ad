//! One file's turn in a refactoring: the model proposes edits until they pass.

use anyhow::{Result, bail, ensure};
use genai::chat::{Tool, ToolCall};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throughline_core::Root;
use throughline_core::patch::Patch;
use throughline_core::text::clip;

use crate::agent::{Ending, Job, own_tools};
use crate::servers::Servers;

const NAME: &str = "propose_edits";

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Made in order, and accepted or refused together.
    edits: Vec<Edit>,
    /// True if you will propose more edits to this file after these.
    #[serde(default)]
    more: bool,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
struct Edit {
    /// Default: the file whose turn it is.
    #[serde(default)]
    file_path: String,
    /// Text that the file has exactly once, without line numbers. Empty to create the file.
    old: String,
    /// What takes its place.
    new: String,
}

/// The edits that have passed so far, in all files.
#[derive(Default)]
pub struct Accepted {
    edits: Vec<Edit>,
    pub patch: Patch,
    /// What check_edits says of them all.
    pub verdict: String,
}

pub struct Editing<'a> {
    file: &'a str,
    root: &'a Root,
    accepted: &'a mut Accepted,
    /// Why the latest proposal was refused.
    refusal: Option<String>,
    is_done: bool,
}

impl Accepted {
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// The model's own edits, those of `file` first, in about `room` bytes.
    pub fn summary(&self, file: &str, room: usize) -> Option<String> {
        let (own, others): (Vec<_>, Vec<_>) = self.edits.iter().partition(|edit| edit.file_path == file);
        let lines = Vec::from_iter(own.into_iter().chain(others.into_iter().rev()).map(|edit| json!(edit).to_string()));
        (!lines.is_empty()).then(|| clip(&lines.join("\n"), room).into())
    }
}

impl<'a> Editing<'a> {
    pub fn new(file: &'a str, root: &'a Root, accepted: &'a mut Accepted) -> Self {
        Self { file, root, accepted, refusal: None, is_done: false }
    }

    /// Why the file's turn did not give what was asked, if it did not.
    pub fn shortfall(self, ending: &Ending) -> Option<String> {
        let is_edited = self.accepted.edits.iter().any(|edit| edit.file_path == self.file);
        let unedited = (!is_edited).then(|| format!("the model proposed no edit. {}", ending.text));
        self.refusal.or(ending.caveat.clone()).or(unedited).filter(|_| !self.is_done)
    }

    /// Each proposal is checked together with all that was accepted, since the diff is applied whole.
    async fn try_edits(&mut self, mut proposed: Vec<Edit>, servers: &Servers) -> Result<String> {
        ensure!(!proposed.is_empty(), "`edits` is empty. If this file needs no change, say so without a call");
        let mut patch = self.accepted.patch.clone();
        for edit in &mut proposed {
            edit.file_path = self.root.relative(if edit.file_path.is_empty() { self.file } else { &edit.file_path })?;
        }
        let all = [self.accepted.edits.clone(), proposed.clone()].concat();
        let verdict =
            servers.call("check_edits", json!({"edits": all})).await.map_err(|error| self.renumbered(error))?;
        proposed.iter().try_for_each(|edit| patch.edit(self.root, &edit.file_path, &edit.old, &edit.new))?;
        if servers.json::<Value>("check_edits", json!({"edits": all})).await?["ok"] != true {
            bail!("{}\nNone of these edits was made. Mend them, and propose them all again.", verdict.trim_end());
        }
        *self.accepted = Accepted { edits: all, patch, verdict: verdict.clone() };
        Ok(verdict)
    }

    /// check_edits counts the accepted edits too, and the model knows only its own list.
    fn renumbered(&self, error: anyhow::Error) -> anyhow::Error {
        let text = error.to_string();
        let own = text.strip_prefix("edits[").and_then(|rest| rest.split_once(']')).and_then(|(index, rest)| {
            Some(format!("edits[{}]{rest}", index.parse::<usize>().ok()?.checked_sub(self.accepted.edits.len())?))
        });
        own.map_or(error, anyhow::Error::msg)
    }
}

impl Job for Editing<'_> {
    fn reminder(&self) -> Option<&'static str> {
        Some("Only a call of propose_edits changes anything. Make it now. If this file needs no change, say why.")
    }

    fn conclusion(&self) -> &'static str {
        "This is your last turn for this file. Call propose_edits with your best edits, or say why there are none."
    }

    fn tools(&self) -> Vec<Tool> {
        let description = "Propose the edits to this file, with those to other files that it would otherwise break. They are checked \
            for syntax errors, new flaws and broken callers. If they pass, the file's turn ends; if not, you get the reason.";
        vec![own_tools::described::<Args>(NAME, description)]
    }

    async fn call(&mut self, call: &ToolCall, servers: &Servers) -> Result<String> {
        let result = async {
            let Args { edits, more } = own_tools::arguments(&call.fn_arguments)?;
            let verdict = self.try_edits(edits, servers).await?;
            self.is_done = !more;
            Ok(format!("Accepted. {verdict}"))
        };
        let result: Result<String> = result.await;
        self.refusal = result.as_ref().err().map(|error| format!("{error:#}"));
        result
    }

    fn is_done(&self) -> bool {
        self.is_done
    }
}
