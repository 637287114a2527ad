//! `get_git_diff`: what changed between two states of the project.

use std::fmt::Write;
use std::ops::Range;

use anyhow::{Result, ensure};
use git2::Oid;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::text::printable;
use throughline_core::tool::{Call, Listing, Page, Tool};
use throughline_core::wording::count;
use throughline_core::{Note, digest};

use crate::git::{Change, Repo, Side, Source, TooLarge, short_id};
use crate::masking::Masking;
use crate::project::Project;

pub struct GetGitDiff(pub Project);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// The older side: a commit, branch or tag, such as HEAD~3. Also a range: v1.0..v1.1, or
    /// main...feature for what feature changed since it left main. Default: HEAD.
    from: Option<String>,
    /// The newer side, such as HEAD. Default: the files on disk.
    to: Option<String>,
    /// In place of `from` and `to`: show what this one commit changed, such as 3f2a91c.
    commit: Option<String>,
    /// Only this folder or file, such as src/main.
    path: Option<String>,
    /// Compare with what is staged, not with the files on disk.
    staged: Option<bool>,
    /// Give only the files and their line counts. Use it first on a large change.
    stat_only: Option<bool>,
    /// Unchanged lines around each change, such as 0. Default: 3.
    #[schemars(range(max = 100))]
    context: Option<u32>,
    /// To read on in a patch that was cut: its first line to show, as the cut one says.
    #[schemars(range(min = 1))]
    patch_line: Option<usize>,
}

#[derive(Clone, Copy, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Added,
    Untracked,
    Modified,
    Renamed,
    Deleted,
}

#[derive(Clone, Hash, Serialize, JsonSchema)]
pub struct FileDiff {
    file: String,
    /// The path before a rename.
    #[serde(skip_serializing_if = "Option::is_none")]
    old_file: Option<String>,
    status: Status,
    /// Lines added; null where the content cannot be read.
    added: Option<usize>,
    /// Lines removed; null where the content cannot be read.
    removed: Option<usize>,
    /// What the lines do not show: a binary file, a new mode, other line ends, a cut patch.
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<String>,
    /// The hunks of a unified diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Sides {
    /// The older commit's id; null before the first commit.
    from: Option<String>,
    /// The newer commit's id, `index` or `work tree`.
    to: String,
}

pub struct Diff {
    project: Project,
    path: String,
    sides: Sides,
    changes: Vec<Change>,
    /// One for each change, with no patch yet.
    files: Vec<FileDiff>,
    /// None for no patches.
    context: Option<u32>,
    patch_line: usize,
}

impl Tool for GetGitDiff {
    const NAME: &str = "get_git_diff";
    const DESCRIPTION: &str = "See what changed: by default everything uncommitted, new files included; or one commit, or between two \
        revisions. Returns each changed file with its line counts and a unified diff whose hunks name the symbols they change. To find the commits first, \
        use get_git_log.";
    const NARROW: &str = "narrow it with `path` or `stat_only`";

    type Args = Args;
    type Output = Diff;

    fn run(&self, args: Args, call: &Call) -> Result<Diff> {
        let path = args.path.as_deref().unwrap_or_default();
        let repo = self.0.repo(path, &call.cancel)?;
        let staged = args.staged.unwrap_or(false);
        let (old, new) = match &args.commit {
            Some(commit) => {
                ensure!(
                    args.from.is_none() && args.to.is_none() && !staged,
                    "`commit` goes with none of `from`, `to` and `staged`"
                );
                repo.sides_of_commit(commit)?
            }
            None => repo.sides(args.from.as_deref(), args.to.as_deref(), staged)?,
        };
        let mut notes = Vec::from_iter(repo.nested_note());
        let changes = repo.changes(old, new, &repo.path_of(path)?, &mut notes)?;
        if changes.is_empty() && repo.root.resolve(path).is_ok_and(|found| found.is_none()) {
            notes.push(Note::new("no_such_path", format!("`{path}` is not on disk; check `path`")));
        }
        let (mut files, masking) = (Vec::new(), self.0.masking());
        for change in &changes {
            call.cancel.check()?;
            files.push(describe(&repo, change, &masking, &mut notes));
        }
        call.notes(notes);
        let to = match new {
            Side::Commit(id) => id.to_string(),
            Side::Index => "index".into(),
            Side::Disk => "work tree".into(),
        };
        let context = (args.stat_only != Some(true)).then(|| args.context.unwrap_or(3));
        let sides = Sides { from: old.as_ref().map(Oid::to_string), to };
        Ok(Diff {
            project: self.0.clone(),
            path: path.into(),
            sides,
            changes,
            files,
            context,
            patch_line: args.patch_line.unwrap_or(1),
        })
    }
}

fn describe(repo: &Repo, change: &Change, masking: &Masking, notes: &mut Vec<Note>) -> FileDiff {
    let file = repo.shown_path(&change.latest().path);
    let old_file = change.old.as_ref().map(|old| repo.shown_path(&old.path)).filter(|old| *old != file);
    let status = match (&change.old, &change.new) {
        (None, Some(new)) if new.source == Source::Untracked => Status::Untracked,
        (None, _) => Status::Added,
        (_, None) => Status::Deleted,
        _ if old_file.is_some() => Status::Renamed,
        _ => Status::Modified,
    };
    let (counts, remark) = match repo.compare(change, None, masking) {
        Ok(compared) => (
            Some((compared.added, compared.removed)),
            if compared.is_binary { Some("binary".into()) } else { compared.remark },
        ),
        Err(error) if error.is::<TooLarge>() => {
            notes.push(Note::about(&file, "too_large", error.to_string()));
            (None, Some("too large to compare".into()))
        }
        Err(error) => {
            notes.push(Note::about(&file, "unreadable", format!("{error:#}")));
            (None, Some("content not available".into()))
        }
    };
    let (added, removed) = counts.unzip();
    FileDiff { file, old_file, status, added, removed, remark, patch: None }
}

impl FileDiff {
    fn changed_lines(&self) -> usize {
        self.added.unwrap_or(0) + self.removed.unwrap_or(0)
    }

    fn heading(&self) -> String {
        let mut out = match (self.status, &self.old_file) {
            (_, Some(old)) => format!("renamed {} -> ", printable(old)),
            (Status::Added, _) => "added ".into(),
            (Status::Untracked, _) => "untracked ".into(),
            (Status::Deleted, _) => "deleted ".into(),
            _ => "modified ".into(),
        };
        out += &printable(&self.file);
        if let (Some(added), Some(removed), 1..) = (self.added, self.removed, self.changed_lines()) {
            let _ = write!(out, " +{added} -{removed}");
        }
        self.remark.iter().for_each(|remark| out.push_str(&format!(" ({remark})")));
        out
    }
}

impl Diff {
    fn with_patch(&self, repo: &Repo, index: usize, call: &Call) -> Result<FileDiff> {
        let mut diff = self.files[index].clone();
        if self.context.is_none() || diff.changed_lines() == 0 {
            return Ok(diff);
        }
        let lines = repo.compare(&self.changes[index], self.context, &self.project.masking())?.patch;
        // Beside other files, the list of them all needs its share too.
        let mut room =
            (if self.files.len() == 1 { call.room() } else { call.room() * 2 / 3 }).saturating_sub(2 * diff.file.len());
        let (mut patch, mut next) = (String::new(), self.patch_line);
        for line in lines.iter().skip(self.patch_line - 1) {
            let cost = call.cost(line) + call.cost("\n");
            if cost > room && !patch.is_empty() {
                diff.remark = Some(format!(
                    "patch cut at {} of {} lines; read on with this `path` and patch_line={next}",
                    next - 1,
                    lines.len()
                ));
                break;
            }
            (room, next) = (room.saturating_sub(cost), next + 1);
            patch.extend([line, "\n"]);
        }
        Ok(FileDiff { patch: Some(patch), ..diff })
    }

    fn write_overview(&self, page: &Page<FileDiff>, out: &mut String) {
        let short = |side: &str| if side.len() < 40 { format!("the {side}") } else { short_id(side).to_owned() };
        let sides =
            format!("from {} to {}", self.sides.from.as_deref().map_or("nothing".into(), short), short(&self.sides.to));
        let sum = |lines: fn(&FileDiff) -> Option<usize>| self.files.iter().filter_map(lines).sum::<usize>();
        let _ = match self.files.len() {
            0 => writeln!(out, "No changes {sides}."),
            files => writeln!(
                out,
                "{} changed, +{} -{}, {sides}.",
                count(files, "file"),
                sum(|file| file.added),
                sum(|file| file.removed)
            ),
        };
        if !page.is_whole && self.context.is_some() {
            *out += "On later pages:\n";
            for (index, file) in self.files.iter().enumerate().skip(page.items.len()) {
                if out.len() > page.reply_bytes / 5 {
                    let _ = writeln!(out, "  and {} more", self.files.len() - index);
                    break;
                }
                let _ = writeln!(out, "  {}", file.heading());
            }
        }
    }
}

impl Listing for Diff {
    type Item = FileDiff;
    type Summary = Sides;

    fn total(&self) -> usize {
        self.files.len()
    }

    fn summary(&self, _: &Call) -> Sides {
        self.sides.clone()
    }

    fn items(&self, range: Range<usize>, call: &Call) -> Result<Vec<FileDiff>> {
        let repo = self.project.repo(&self.path, &call.cancel)?;
        range.map(|index| self.with_patch(&repo, index, call)).collect()
    }

    /// Object ids are left out: that of a small file would let its masked value be guessed.
    fn version(&self) -> u64 {
        digest(&(&self.sides.from, &self.sides.to, &self.files))
    }

    fn text(&self, page: &Page<FileDiff>) -> String {
        let mut out = String::new();
        if page.is_first {
            self.write_overview(page, &mut out);
        }
        for file in page.items {
            let gap = if self.context.is_some() { "\n" } else { "" };
            let _ = write!(out, "{gap}{}\n{}", file.heading(), file.patch.as_deref().unwrap_or_default());
        }
        out
    }
}
