//! The record of a run, in Markdown. It is written as things happen, and only if the user names a file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use genai::chat::ToolCall;
use throughline_core::secrets::scrub;
use throughline_core::wording::OWN_MARKDOWN;

use crate::console::inert;
use crate::user_files;

pub struct Transcript {
    file: Option<File>,
    /// Calls and errors, by tool.
    counts: BTreeMap<String, (usize, usize)>,
}

impl Transcript {
    pub fn new(path: Option<&Path>) -> Result<Self> {
        let mut transcript = Self { file: path.map(user_files::create).transpose()?, counts: BTreeMap::new() };
        transcript.write(&format!("{OWN_MARKDOWN}\n\n"))?;
        Ok(transcript)
    }

    /// The text is indented, so that none of it passes for a heading or for markup.
    pub fn add(&mut self, speaker: &str, text: &str) -> Result<()> {
        let lines = String::from_iter(inert(&scrub(text)).lines().map(|line| format!("    {line}\n")));
        if lines.is_empty() { Ok(()) } else { self.write(&format!("## {speaker}\n\n{lines}\n")) }
    }

    pub fn add_call(&mut self, call: &ToolCall, result: &Result<String, String>) -> Result<()> {
        // A model can make up any name.
        let name = call.fn_name.replace(|sign: char| !sign.is_alphanumeric() && sign != '_', "?");
        let (calls, errors) = self.counts.entry(name.clone()).or_default();
        (*calls, *errors) = (*calls + 1, *errors + usize::from(result.is_err()));
        self.add(&format!("Call of {name}"), &call.fn_arguments.to_string())?;
        self.add(if result.is_ok() { "Result" } else { "Error" }, result.as_ref().unwrap_or_else(|error| error))
    }

    pub fn end(&mut self, error: Option<&anyhow::Error>) -> Result<()> {
        self.add("Stopped", &error.map(|error| format!("{error:#}")).unwrap_or_default())?;
        let rows = self.counts.iter().map(|(tool, (calls, errors))| format!("| {tool} | {calls} | {errors} |\n"));
        self.write(&format!("## Calls\n\n| tool | calls | errors |\n| --- | --- | --- |\n{}", String::from_iter(rows)))
    }

    fn write(&mut self, text: &str) -> Result<()> {
        self.file.iter_mut().try_for_each(|file| file.write_all(text.as_bytes())).context("cannot write the transcript")
    }
}
