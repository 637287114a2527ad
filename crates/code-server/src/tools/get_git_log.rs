//! `get_git_log`: the commits, newest first.

use std::ops::Range;

use anyhow::Result;
use git2::Oid;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throughline_core::text::printable;
use throughline_core::tool::{Call, Listing, NoSummary, Page, Tool};
use throughline_core::{Note, digest};

use crate::git::{CommitInfo, LogQuery, short_id};
use crate::project::Project;
use crate::times::parse_time;

/// How far past the page commits are counted. A longer history gives an inexact total.
const COUNTED_AHEAD: usize = 5000;

pub struct GetGitLog(pub Project);

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// Only commits that changed this file or folder, such as src/main.
    path: Option<String>,
    /// Where to start: a commit, branch or tag; or a range, such as main..feature. Default: HEAD.
    revision: Option<String>,
    /// Part of an author's name or address, such as alice.
    author: Option<String>,
    /// Only commits made since then, such as 2024-05-17 or 2 weeks ago.
    since: Option<String>,
    /// With a file as `path`, go on through its renames.
    follow: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Commit {
    /// The full id.
    commit: String,
    author: String,
    /// When it was written, such as 2024-05-17T09:30:00+08:00.
    date: String,
    /// The subject.
    summary: String,
}

pub struct History {
    project: Project,
    path: String,
    commits: Vec<Oid>,
    is_complete: bool,
    ends: Vec<Oid>,
}

impl Tool for GetGitLog {
    const NAME: &str = "get_git_log";
    const DESCRIPTION: &str = "List commits, newest first, for the project or for one file or folder. Returns each commit's id, date, \
        author and subject. To see what one changed, pass it to get_git_diff as `commit`; for particular lines, use get_git_blame.";
    const NARROW: &str = "narrow it with `path`, `author` or `since`";

    type Args = Args;
    type Output = History;

    fn run(&self, args: Args, call: &Call) -> Result<History> {
        let path = args.path.as_deref().unwrap_or_default();
        let repo = self.0.repo(path, &call.cancel)?;
        let log = repo.log(&LogQuery {
            revision: args.revision.as_deref(),
            path: repo.path_of(path)?,
            author: args.author.map(|author| author.trim().to_lowercase()),
            since: args.since.map(|since| parse_time(&since, Timestamp::now())).transpose()?,
            follow_renames: args.follow.unwrap_or(false),
            enough: call.reach.saturating_add(COUNTED_AHEAD),
        })?;
        if log.ends.is_empty() {
            call.note(Note::new("no_commits", "the repository has no commits yet"));
        } else if log.commits.is_empty() && repo.root.resolve(path).is_ok_and(|found| found.is_none()) {
            call.note(Note::new("no_such_path", format!("`{path}` is not on disk either; check `path`")));
        }
        if let Some((commit, former)) = &log.renamed {
            let former = if repo.is_under_root(former) { repo.shown_path(former) } else { "outside the root".into() };
            let message = format!(
                "{} renamed the file from {former}; follow=true lists the commits before that",
                short_id(&commit.to_string())
            );
            call.note(Note::new("renamed", message));
        }
        call.notes(repo.nested_note().into_iter().chain(repo.shallow_note()));
        Ok(History {
            project: self.0.clone(),
            path: path.into(),
            commits: log.commits,
            is_complete: log.is_complete,
            ends: log.ends,
        })
    }
}

impl Listing for History {
    type Item = Commit;
    type Summary = NoSummary;

    fn total(&self) -> usize {
        self.commits.len()
    }

    fn total_exact(&self) -> bool {
        self.is_complete
    }

    fn items(&self, range: Range<usize>, call: &Call) -> Result<Vec<Commit>> {
        let repo = self.project.repo(&self.path, &call.cancel)?;
        let authors = repo.authors()?;
        let commit = |id: &Oid| {
            let CommitInfo { author, date, summary } = repo.commit_info(*id, &authors)?;
            Ok(Commit { commit: id.to_string(), author, date, summary })
        };
        self.commits[range].iter().map(commit).collect()
    }

    fn version(&self) -> u64 {
        digest(&self.ends)
    }

    fn text(&self, page: &Page<Commit>) -> String {
        let row = |commit: &Commit| {
            format!(
                "{} {:.10} {}: {}\n",
                short_id(&commit.commit),
                commit.date,
                printable(&commit.author),
                commit.summary
            )
        };
        if self.commits.is_empty() { "No commits match.".into() } else { page.items.iter().map(row).collect() }
    }
}
