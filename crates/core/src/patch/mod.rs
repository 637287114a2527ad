//! Edits to text as replies show it, turned into a unified diff of the files' own bytes.

mod draft;
mod hunks;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::Root;
use crate::files::Kind;
use draft::Draft;

#[derive(Clone, Default)]
pub struct Patch {
    files: BTreeMap<String, Draft>,
}

pub struct Diff {
    /// Not masked, and in each file's own encoding. Never give this to a model.
    pub bytes: Vec<u8>,
    pub files: Vec<String>,
    /// Those of `files` whose hunks could not do without a line that holds a secret.
    pub with_secrets: Vec<String>,
}

impl Patch {
    /// Replaces the one `old` in what earlier edits left of a file. An empty `old` creates it. An error changes nothing.
    pub fn edit(&mut self, root: &Root, file_path: &str, old: &str, new: &str) -> Result<()> {
        let located = root.resolve(file_path)?;
        let path = located.as_ref().map_or_else(|| root.relative(file_path), |found| Ok(found.path.clone()))?;
        let mut draft = match (self.files.get(&path), located) {
            (Some(draft), _) => draft.clone(),
            (None, Some(found)) => {
                ensure!(found.kind == Kind::File, "`{path}` is not a file");
                Draft::of(&path, root.read(&path)?)?
            }
            (None, None) => Draft::of_new_file(),
        };
        let [old, new] = [old, new].map(|text| text.replace("\r\n", "\n"));
        draft.replace(&old, &new).with_context(|| format!("cannot edit `{path}`"))?;
        self.files.insert(path, draft);
        Ok(())
    }

    /// It has no `diff --git` lines. With them, `git apply` in a subfolder of a repository would skip every file.
    pub fn diff(&self) -> Diff {
        let mut diff = Diff { bytes: Vec::new(), files: Vec::new(), with_secrets: Vec::new() };
        for (path, draft) in &self.files {
            let (before, after) = (draft.original.as_deref().unwrap_or_default(), draft.bytes());
            if before == after {
                continue;
            }
            let old_name = if draft.original.is_some() { header_name("a", path) } else { "/dev/null".into() };
            diff.bytes.extend(format!("--- {old_name}\n+++ {}\n", header_name("b", path)).bytes());
            let shows_secret = hunks::write(before, &after, &draft.secrets, &mut diff.bytes);
            diff.with_secrets.extend(shows_secret.then(|| path.clone()));
            diff.files.push(path.clone());
        }
        diff
    }
}

/// As git writes it: in quotes if it needs escapes, and ended by a tab if it holds a space.
fn header_name(side: &str, path: &str) -> String {
    let needs_escape = |sign: char| sign.is_ascii_control() || sign == '"' || sign == '\\';
    if !path.contains(needs_escape) {
        return format!("{side}/{path}{}", if path.contains(' ') { "\t" } else { "" });
    }
    let escaped =
        path.chars().map(|sign| if needs_escape(sign) { format!("\\{:03o}", sign as u32) } else { sign.into() });
    format!("\"{side}/{}\"", String::from_iter(escaped))
}
