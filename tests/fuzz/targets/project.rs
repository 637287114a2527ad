//! An input as a project on disk, and a server's tools on it in this process.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;
use throughline_core::Cancel;
use throughline_core::tool::{Limits, Offered};
use throughline_serve::Server;

pub struct Project {
    folder: TempDir,
    tools: Vec<Arc<Offered>>,
}

impl Project {
    pub fn new() -> Self {
        Self { folder: TempDir::new().expect("a scratch folder"), tools: Vec::new() }
    }

    pub fn served_by<S: Server>(mut self, flags: &[&str]) -> Self {
        let root = self.folder.path().to_str().expect("a plain path");
        self.tools.extend(throughline_serve::tools::<S>(&[&["--root", root], flags].concat()).expect("right flags"));
        self
    }

    /// Replaces the files with those of `input`, in which each follows a line `--- PATH`. Gives their paths.
    pub fn hold<'a>(&self, input: &'a str) -> Vec<&'a str> {
        let root = self.folder.path();
        fs::remove_dir_all(root).and_then(|()| fs::create_dir(root)).expect("the folder is emptied");
        let stays_inside = |path: &str| !path.contains("..") && !Path::new(path).has_root();
        let files = input.split("--- ").skip(1).filter_map(|part| part.split_once('\n'));
        let write = |(path, text): (&'a str, &str)| {
            let whole = root.join(path);
            fs::create_dir_all(whole.parent()?).and_then(|()| fs::write(whole, text)).ok().map(|()| path)
        };
        files.filter(|(path, _)| stays_inside(path)).filter_map(write).collect()
    }

    /// An error is a proper answer, and gives null. Only a panic, a hang or runaway memory is a fault.
    pub fn call(&self, name: &str, arguments: Value) -> Value {
        let tool = self.tools.iter().find(|tool| tool.name == name).expect("that tool");
        let [_, json] = ["text", "json"].map(|format| {
            let mut arguments = arguments.as_object().cloned().unwrap_or_default();
            arguments.insert("format".into(), format.into());
            tool.call(arguments, Limits::default(), Cancel::default()).ok()?.json
        });
        json.unwrap_or_default()
    }
}
