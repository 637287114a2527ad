//! `get_git_blame`: who last changed each line, when and why.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::ops::Range;

use anyhow::Result;
use git2::Oid;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::files::{Kind, file_name, folder_of, join};
use throughline_core::text::printable;
use throughline_core::tool::{Call, Listing, NoSummary, Page, Tool};
use throughline_core::{Note, Root, digest};

use crate::git::{CommitInfo, Repo, Run, short_id};
use crate::project::{Project, line_range, locate_file};

pub struct GetGitBlame(pub Project);

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Args {
    /// The file, such as src/main/java/shop/OrderService.java.
    file_path: String,
    /// The first line to blame, such as 40. Default: 1.
    #[schemars(range(min = 1))]
    start_line: Option<usize>,
    /// The last line to blame, such as 60. Default: the file's last.
    #[schemars(range(min = 1))]
    end_line: Option<usize>,
    /// A commit, branch or tag, such as v1.2. Default: the file as it is on disk.
    revision: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Hunk {
    start_line: usize,
    end_line: usize,
    /// The full id; null for lines that are not committed, as are the next three.
    commit: Option<String>,
    author: Option<String>,
    /// When it was written, such as 2024-05-17T09:30:00+08:00.
    date: Option<String>,
    /// The commit's subject.
    summary: Option<String>,
}

pub struct Blame {
    project: Project,
    args: Args,
    basis: u64,
    runs: Vec<Run>,
    commits: HashMap<Oid, CommitInfo>,
}

impl Tool for GetGitBlame {
    const NAME: &str = "get_git_blame";
    const DESCRIPTION: &str = "Find who last changed some lines, when, and in which commit, as git blame does, through renames. Returns \
        ranges of lines with their commits, not the code. To see a commit's change, pass it to get_git_diff as `commit`.";
    const NARROW: &str = "narrow it with `start_line` and `end_line`";

    type Args = Args;
    type Output = Blame;

    fn run(&self, mut args: Args, call: &Call) -> Result<Blame> {
        if args.revision.is_none() {
            args.file_path = path_on_disk(&self.0.root()?, &args.file_path, call)?;
        }
        let repo = self.0.repo(&args.file_path, &call.cancel)?;
        let (commit, basis) = starting_point(&repo, &args)?;
        let blamed = repo.to_blame(&args.file_path, commit)?;
        let lines = line_range(args.start_line, args.end_line, blamed.line_count())?;
        let runs = repo.blame(blamed, lines)?;
        let (authors, mut commits) = (repo.authors()?, HashMap::new());
        for id in runs.iter().filter_map(|run| run.commit) {
            if let std::collections::hash_map::Entry::Vacant(free) = commits.entry(id) {
                free.insert(repo.commit_info(id, &authors)?);
            }
        }
        if repo.head()?.is_none() {
            call.note(Note::new("no_commits", "the repository has no commits yet"));
        }
        call.notes([repo.nested_note(), repo.shallow_note(), repo.ignored_revisions_note()].into_iter().flatten());
        Ok(Blame { project: self.0.clone(), args, basis, runs, commits })
    }
}

/// The path to blame. As in git, a link is a file of its own.
fn path_on_disk(root: &Root, given: &str, call: &Call) -> Result<String> {
    let (target, written) = (locate_file(root, given, &call.cancel)?, root.relative(given)?);
    let path = join(&root.locate(folder_of(&written), &call.cancel)?.path, file_name(&written));
    if !matches!(root.status(&path), Some((Kind::Symlink, _))) {
        return Ok(target);
    }
    call.note(Note::about(&path, "link", format!("this is the blame of a link; the lines are in {target}")));
    Ok(path)
}

/// The commit that was asked for, if any, and a digest of what the blame starts from.
fn starting_point(repo: &Repo, args: &Args) -> Result<(Option<Oid>, u64)> {
    let Some(revision) = &args.revision else {
        return Ok((None, digest(&(repo.head()?, repo.root.status(&args.file_path)))));
    };
    let commit = repo.commit_named(revision)?;
    Ok((Some(commit), digest(&commit)))
}

impl Listing for Blame {
    type Item = Hunk;
    type Summary = NoSummary;

    fn total(&self) -> usize {
        self.runs.len()
    }

    fn items(&self, range: Range<usize>, _: &Call) -> Result<Vec<Hunk>> {
        let hunk = |run: &Run| {
            let info = run.commit.map(|id| &self.commits[&id]);
            Hunk {
                start_line: run.lines.start + 1,
                end_line: run.lines.end,
                commit: run.commit.map(|id| id.to_string()),
                author: info.map(|info| info.author.clone()),
                date: info.map(|info| info.date.clone()),
                summary: info.map(|info| info.summary.clone()),
            }
        };
        Ok(self.runs[range].iter().map(hunk).collect())
    }

    fn version(&self) -> u64 {
        digest(&self.runs)
    }

    fn is_current(&self, call: &Call) -> bool {
        self.project
            .repo(&self.args.file_path, &call.cancel)
            .and_then(|repo| starting_point(&repo, &self.args))
            .is_ok_and(|(_, basis)| basis == self.basis)
    }

    /// A commit is described where it first appears, and only named after that.
    fn text(&self, page: &Page<Hunk>) -> String {
        if self.runs.is_empty() {
            return "The file is empty.".into();
        }
        let (mut out, mut described) = (String::new(), HashSet::new());
        for hunk in page.items {
            let _ = if hunk.start_line == hunk.end_line {
                write!(out, "{}", hunk.start_line)
            } else {
                write!(out, "{}-{}", hunk.start_line, hunk.end_line)
            };
            let _ = match (&hunk.commit, &hunk.date, &hunk.author, &hunk.summary) {
                (Some(id), Some(date), Some(author), Some(summary)) if described.insert(id) => {
                    writeln!(out, " {} {date:.10} {}: {summary}", short_id(id), printable(author))
                }
                (Some(id), ..) => writeln!(out, " {}", short_id(id)),
                (None, ..) => writeln!(out, " not committed"),
            };
        }
        out
    }
}
