//! The project as an earlier revision had it.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use throughline_core::files::Overlay;
use throughline_core::{Note, text};
use throughline_rules::Analysis;

use super::pairing::{Pairing, Side};
use super::{Audit, Audited};
use crate::git;

/// The work tree with every change since a commit taken back. What has not changed is neither read nor parsed again.
pub struct Base<'a> {
    pub commit: String,
    snapshot: Overlay<'a>,
    /// New paths by old ones.
    renamed: HashMap<String, String>,
}

impl Audit<'_> {
    /// `path` chooses the repository, where the root holds several.
    pub fn base(&self, revision: &str, path: &str) -> Result<Base<'_>> {
        let repo = self.auditor.project.repo(path, &self.call.cancel)?;
        let (commit, end) = repo.sides(Some(revision), None, false)?;
        ensure!(
            !matches!(end, git::Side::Commit(end) if repo.head().is_ok_and(|head| head != Some(end))),
            "`base_revision` is compared with the files on disk, so a range must end at HEAD, as main...HEAD does"
        );
        let commit = commit.context("the repository has no commits yet")?;
        let mut base = Base { commit: commit.to_string(), snapshot: Overlay::new(&self.root), renamed: HashMap::new() };
        let mut notes = Vec::new();
        let changes = repo.changes(Some(commit), git::Side::Disk, &repo.path_of(repo.nested_at())?, &mut notes)?;
        for new in changes.iter().filter_map(|change| change.new.as_ref()) {
            base.snapshot.remove(&repo.shown_path(&new.path));
        }
        for change in &changes {
            let Some(old) = change.old.as_ref().filter(|old| !old.is_link() && !old.is_submodule()) else { continue };
            let path = repo.shown_path(&old.path);
            // No rule reads a larger file.
            let content = (repo.size(old)? <= git::COMPARED_BYTES).then(|| repo.content(old)).transpose()?;
            if let Some(content) = content.filter(|content| !text::is_binary(content)) {
                base.snapshot.write(&path, content);
            }
            base.renamed.insert(path, repo.shown_path(&change.latest().path));
        }
        if !repo.nested_at().is_empty() {
            notes.push(Note::about(repo.nested_at(), "nested_repository", "only this repository was compared"));
        }
        self.call.notes(notes);
        Ok(base)
    }

    /// The findings and the suppressions that `now` has and `base` lacks.
    pub fn added_since(&self, base: &Base, now: &Audited) -> Result<Analysis> {
        let before = self.variant(&base.snapshot)?.analysis;
        let added = |before, now| {
            let before = Side { findings: before, snapshot: &base.snapshot };
            Pairing::of(before, Side { findings: now, snapshot: &self.root }, &base.renamed).added().cloned().collect()
        };
        Ok(Analysis {
            findings: added(&before.findings, &now.analysis.findings),
            suppressed: added(&before.suppressed, &now.analysis.suppressed),
            ..Analysis::default()
        })
    }
}
