//! Which commit last changed each line, with the same answer as `git blame`.
//!
//! Lines start as suspects of the newest version. Each version hands the lines that a parent also
//! has to that parent, first parent first, and is blamed for those that are left.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use anyhow::{Result, ensure};
use git2::{ObjectType, Oid};
use throughline_core::files::Checkout;
use throughline_core::{Note, text};

use super::Repo;
use super::commits::{NewestFirst, Node};
use super::lines::{self, Edit, StandIns, Text, with_plain_line_feeds};
use super::repo::ids_in;
use super::trees::{FOLDER, FileVersion, REGULAR, SUBMODULE, Source, Trail};
use super::work_tree::mode_of;

/// Neighbouring lines with one commit, counted from 0. The commit is None for uncommitted lines.
#[derive(Hash)]
pub struct Run {
    pub lines: Range<usize>,
    pub commit: Option<Oid>,
}

/// The file to blame.
pub struct Blamed {
    file: FileVersion,
    /// None for the file on disk.
    commit: Option<Oid>,
    content: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Suspect {
    /// The line's number in the version that now holds it.
    here: usize,
    /// Its number in the file being blamed.
    asked: usize,
}

/// A file in one commit.
struct Version {
    node: Node,
    file: FileVersion,
    trail: Trail,
    text: Option<Text>,
    suspects: Vec<Suspect>,
}

struct Walk<'a> {
    repo: &'a Repo,
    queue: NewestFirst<(Oid, Vec<u8>)>,
    waiting: HashMap<(Oid, Vec<u8>), Version>,
    stand_ins: StandIns,
}

impl Blamed {
    pub fn line_count(&self) -> usize {
        self.content.split_inclusive(|byte| *byte == b'\n').count()
    }
}

impl Repo {
    /// The file as `commit` has it or, with none, as it is on disk.
    pub fn to_blame(&self, given: &str, commit: Option<Oid>) -> Result<Blamed> {
        let mut file = match commit {
            Some(commit) => self.file_at(commit, given)?,
            None => {
                let mode = self.root.status(given).map_or(REGULAR, |(kind, stamp)| mode_of(kind, &stamp));
                FileVersion { path: self.path_of(given)?, id: Oid::ZERO_SHA1, mode, source: Source::Disk }
            }
        };
        let content = self.content(&file)?;
        ensure!(
            !text::is_binary(&content),
            "`{given}` is a binary file, which has no lines to blame. get_git_log with `path` shows its history"
        );
        if commit.is_none() {
            file.id = Oid::hash_object(ObjectType::Blob, &content)?;
        }
        let content = with_plain_line_feeds(content);
        lines::check_size(&content)?;
        Ok(Blamed { file, commit, content })
    }

    pub fn blame(&self, blamed: Blamed, lines: Range<usize>) -> Result<Vec<Run>> {
        let suspects = lines.clone().map(|line| Suspect { here: line, asked: line }).collect();
        let mut walk =
            Walk { repo: self, queue: NewestFirst::new(), waiting: HashMap::new(), stand_ins: StandIns::default() };
        match blamed.commit {
            Some(commit) => {
                let version = walk.version_of(self.node(commit)?, &blamed.file.path, None)?;
                version.into_iter().for_each(|version| walk.hand_over(version, Vec::clone(&suspects)));
            }
            None => walk.start_from_disk(&blamed, suspects)?,
        }
        let mut commits = vec![None; lines.len()];
        while let Some(version) = walk.queue.pop().and_then(|key| walk.waiting.remove(&key)) {
            let commit = version.node.id;
            walk.pass_to_parents(version)?.iter().for_each(|kept| commits[kept.asked - lines.start] = Some(commit));
        }
        let mut start = lines.start;
        let runs = commits.chunk_by(|a, b| a == b).map(|run| {
            start += run.len();
            Run { lines: start - run.len()..start, commit: run[0] }
        });
        Ok(runs.collect())
    }

    pub fn ignored_revisions_note(&self) -> Option<Note> {
        let message =
            "blame.ignoreRevsFile is set but not applied, so lines are blamed on the commits that it lists too";
        self.git.config().ok()?.get_entry("blame.ignorerevsfile").is_ok().then(|| Note::new("ignore_revs", message))
    }
}

impl Walk<'_> {
    /// The file on disk is a version whose parents are HEAD and any commits being merged.
    fn start_from_disk(&mut self, blamed: &Blamed, mut suspects: Vec<Suspect>) -> Result<()> {
        let merging = Checkout::read_metadata(&self.repo.checkout.git_dir, "MERGE_HEAD").unwrap_or_default();
        let mut parents = Vec::new();
        for commit in self.repo.head()?.into_iter().chain(ids_in(&merging)) {
            let mut version = self.version_of(self.repo.node(commit)?, &blamed.file.path, None)?;
            if version.is_none()
                && let Some(former) = self.repo.staged_rename(commit, &blamed.file)?
            {
                version = self.version_of(self.repo.node(commit)?, &former.path, None)?;
            }
            parents.extend(version);
        }
        if let Some(same) = parents.iter().position(|parent| parent.file.id == blamed.file.id) {
            self.hand_over(parents.swap_remove(same), suspects);
            return Ok(());
        }
        // Git may have changed the line ends or the encoding on checkout, so the texts are compared.
        let decoded = |content: &[u8]| text::decode(content).0.into_owned().into_bytes();
        let on_disk = self.stand_ins.text(decoded(&blamed.content));
        for parent in parents {
            let content = decoded(&self.repo.content(&parent.file)?);
            lines::check_size(&content)?;
            let edits = lines::edits(&self.stand_ins.text(content), &on_disk)?;
            self.hand_over(parent, take_unchanged(&mut suspects, &edits));
        }
        Ok(())
    }

    /// Returns the lines that `version` itself brought in.
    fn pass_to_parents(&mut self, mut version: Version) -> Result<Vec<Suspect>> {
        let mut suspects = std::mem::take(&mut version.suspects);
        let mut parents: Vec<Option<Version>> = version.node.parents.iter().map(|_| None).collect();
        // A rename is looked for only once no parent has the same content under the same name.
        for seek_rename in [false, true] {
            for (index, &commit) in version.node.parents.iter().enumerate() {
                if parents[index].is_some() {
                    continue;
                }
                let node = self.repo.node(commit)?;
                let found = if seek_rename {
                    self.renamed_version(node, &version)?
                } else {
                    self.version_of(node, &version.file.path, Some(&version.trail))?
                };
                match found {
                    Some(mut parent) if parent.file.id == version.file.id => {
                        parent.text = version.text;
                        self.hand_over(parent, suspects);
                        return Ok(Vec::new());
                    }
                    found => parents[index] = found,
                }
            }
        }
        let mut compared = Vec::new();
        for mut parent in parents.into_iter().flatten() {
            if !suspects.is_empty() && !compared.contains(&parent.file.id) {
                compared.push(parent.file.id);
                let edits = lines::edits(self.text_of(&mut parent)?, self.text_of(&mut version)?)?;
                self.hand_over(parent, take_unchanged(&mut suspects, &edits));
            }
        }
        Ok(suspects)
    }

    fn version_of(&self, node: Node, path: &[u8], known: Option<&Trail>) -> Result<Option<Version>> {
        let trail = self.repo.trail(node.tree, path, known)?;
        let entry = trail.end().filter(|entry| ![FOLDER, SUBMODULE].contains(&entry.mode));
        Ok(entry.map(|entry| Version { node, file: entry.at(path), trail, text: None, suspects: Vec::new() }))
    }

    fn renamed_version(&self, parent: Node, child: &Version) -> Result<Option<Version>> {
        match self.repo.former_self(&child.file, &self.repo.removed_between(parent.tree, child.node.tree)?)? {
            Some(former) => self.version_of(parent, &former.path, None),
            None => Ok(None),
        }
    }

    fn text_of<'v>(&mut self, version: &'v mut Version) -> Result<&'v Text> {
        let text = match version.text.take() {
            Some(text) => text,
            None => {
                let content = with_plain_line_feeds(self.repo.content(&version.file)?);
                lines::check_size(&content)?;
                self.stand_ins.text(content)
            }
        };
        Ok(version.text.insert(text))
    }

    fn hand_over(&mut self, version: Version, suspects: Vec<Suspect>) {
        if suspects.is_empty() {
            return;
        }
        match self.waiting.entry((version.node.id, version.file.path.clone())) {
            Entry::Occupied(mut waiting) => {
                let all = &mut waiting.get_mut().suspects;
                all.extend(suspects);
                all.sort();
            }
            Entry::Vacant(free) => {
                self.queue.push(version.node.time, free.key().clone());
                free.insert(Version { suspects, ..version });
            }
        }
    }
}

/// Takes the suspects that no edit touched out of `suspects`, numbered as in the older text.
fn take_unchanged(suspects: &mut Vec<Suspect>, edits: &[Edit]) -> Vec<Suspect> {
    let (mut unchanged, mut passed) = (Vec::with_capacity(suspects.len()), 0);
    suspects.retain(|suspect| {
        while edits.get(passed).is_some_and(|edit| edit.new.end <= suspect.here) {
            passed += 1;
        }
        let is_new = edits.get(passed).is_some_and(|edit| edit.new.contains(&suspect.here));
        if !is_new {
            let here = edits[..passed].last().map_or(suspect.here, |edit| suspect.here - edit.new.end + edit.old.end);
            unchanged.push(Suspect { here, ..*suspect });
        }
        is_new
    });
    unchanged
}
