//! From the names that people give commits to their ids.

use anyhow::{Context, Result, anyhow, bail, ensure};
use git2::{ErrorCode, Oid};
use throughline_core::wording;

use super::Repo;

/// In bytes. Each `^` and `~` in one may take a level of recursion.
const LONGEST_REVISION: usize = 1000;

/// `A..B`, or with three dots `A...B`. A side left out is HEAD.
pub(super) struct Span {
    pub from: Oid,
    pub to: Oid,
    pub has_three_dots: bool,
}

impl Repo {
    /// None before the first commit.
    pub fn head(&self) -> Result<Option<Oid>> {
        match self.git.head() {
            Ok(head) => Ok(head.target()),
            Err(error) if error.code() == ErrorCode::UnbornBranch => Ok(None),
            Err(error) => bail!("HEAD cannot be read: {}", error.message()),
        }
    }

    pub fn commit_named(&self, revision: &str) -> Result<Oid> {
        let revision = revision.trim();
        ensure!(
            revision.len() <= LONGEST_REVISION,
            "a revision has over {LONGEST_REVISION} bytes. Give a commit, branch or tag"
        );
        ensure!(
            !revision.starts_with('-'),
            "`{revision}` is not a revision; git's options are not taken. Give a commit, branch or tag"
        );
        // A match would tell, letter by letter, what is masked in a message.
        ensure!(
            !revision.contains(":/") && !revision.contains("^{/"),
            "a revision cannot search commit messages. Give a commit, branch or tag; get_git_log lists commits"
        );
        // libgit2 would follow the parents that `git replace` hides, so those steps are taken here.
        if let Some(step) = revision.rfind(['~', '^']).filter(|_| self.has_replacements())
            && let Some(number) =
                if step + 1 == revision.len() { Some(1) } else { revision[step + 1..].parse::<usize>().ok() }
        {
            let (generations, parent) =
                if revision[step..].starts_with('~') { (number, 0) } else { (number.min(1), number.saturating_sub(1)) };
            return (0..generations).try_fold(self.commit_named(&revision[..step])?, |id, _| {
                self.node(id)?
                    .parents
                    .get(parent)
                    .copied()
                    .with_context(|| format!("the history does not reach `{revision}`"))
            });
        }
        match self.git.revparse_single(revision).and_then(|object| object.peel_to_commit()) {
            Ok(commit) => Ok(commit.id()),
            Err(error) if error.code() == ErrorCode::Ambiguous => {
                bail!("several commits start with `{revision}`. Give more of the id")
            }
            Err(_) => Err(self.unknown_revision(revision)),
        }
    }

    /// None where `revision` names one commit.
    pub(super) fn span_named(&self, revision: &str) -> Result<Option<Span>> {
        let Some((from, to)) = revision.split_once("..") else { return Ok(None) };
        let side = |name: &str| self.commit_named(if name.trim().is_empty() { "HEAD" } else { name });
        let after_third_dot = to.strip_prefix('.');
        Ok(Some(Span {
            from: side(from)?,
            to: side(after_third_dot.unwrap_or(to))?,
            has_three_dots: after_third_dot.is_some(),
        }))
    }

    pub(super) fn merge_base(&self, span: &Span) -> Result<Oid> {
        let cause = if self.shallow.is_empty() { "" } else { " in this shallow clone" };
        self.git
            .merge_base(span.from, span.to)
            .map_err(|_| anyhow!("the two revisions share no ancestor{cause}. Use A..B to compare them"))
    }

    fn unknown_revision(&self, revision: &str) -> anyhow::Error {
        if matches!(self.head(), Ok(None)) {
            return anyhow!("`{revision}` does not exist: the repository has no commits yet");
        }
        let references = self.git.references().into_iter().flatten().flatten();
        let names: Vec<String> =
            references.map(|reference| String::from_utf8_lossy(reference.shorthand_bytes()).into_owned()).collect();
        let hint = wording::did_you_mean(
            revision,
            names.iter().map(String::as_str).filter(|_| !revision.contains(['~', '^'])),
        );
        let shallow =
            if self.shallow.is_empty() { "" } else { " This is a shallow clone, so older commits are missing." };
        anyhow!(
            "no commit is called `{revision}`.{hint}{shallow} A revision is a commit id, branch, tag or HEAD~N; get_git_log lists commits"
        )
    }
}
