//! The files that differ between two states of the project.

use anyhow::{Result, bail, ensure};
use git2::Oid;
use throughline_core::Note;

use super::Repo;
use super::renames::Pairing;
use super::repo::Missing;
use super::trees::Change;

/// The newer side of a comparison. The older is a commit, or nothing before the first one.
#[derive(Clone, Copy)]
pub enum Side {
    Commit(Oid),
    Index,
    Disk,
}

impl Repo {
    /// The two sides that the arguments of `git diff` name.
    pub fn sides(&self, from: Option<&str>, to: Option<&str>, staged: bool) -> Result<(Option<Oid>, Side)> {
        let span = from.map(|from| self.span_named(from)).transpose()?.flatten();
        ensure!(
            !staged || span.is_none() && to.is_none(),
            "`staged` compares with the index, so it goes with neither `to` nor a range"
        );
        let new = match (&span, to) {
            (Some(_), Some(_)) => bail!("`from` is a range, which has its own end. Leave `to` out"),
            (Some(span), None) => Side::Commit(span.to),
            (None, Some(to)) => Side::Commit(self.commit_named(to)?),
            (None, None) if staged => Side::Index,
            (None, None) => Side::Disk,
        };
        let old = match (span, from) {
            (Some(span), _) if span.has_three_dots => Some(self.merge_base(&span)?),
            (Some(span), _) => Some(span.from),
            (None, Some(from)) => Some(self.commit_named(from)?),
            (None, None) => self.head()?,
        };
        Ok((old, new))
    }

    /// One commit against its first parent.
    pub fn sides_of_commit(&self, revision: &str) -> Result<(Option<Oid>, Side)> {
        let commit = self.commit_named(revision)?;
        ensure!(
            !self.shallow.contains(&commit),
            "this shallow clone lacks the parent of `{revision}`, so what it changed is unknown"
        );
        Ok((self.node(commit)?.parents.first().copied(), Side::Commit(commit)))
    }

    /// The changes under `scope`, in path order, with renames paired.
    pub fn changes(&self, old: Option<Oid>, new: Side, scope: &[u8], notes: &mut Vec<Note>) -> Result<Vec<Change>> {
        let changes = match new {
            Side::Commit(new) => {
                self.tree_changes(scope, self.entry_at(old, scope)?, self.entry_at(Some(new), scope)?, &|_| false)?
            }
            Side::Index => self.uncommitted_changes(old, scope, false, notes)?,
            Side::Disk => self.uncommitted_changes(old, scope, true, notes)?,
        };
        let (mut paired, mut removed, mut added) = (Vec::new(), Vec::new(), Vec::new());
        for change in changes {
            match change {
                Change { old: Some(old), new: None } => removed.push(old),
                Change { old: None, new: Some(new) } => added.push(new),
                both => paired.push(both),
            }
        }
        let mut pairing = Pairing::of_identical(self, &removed, &added);
        let obstacle = match pairing.add_similar() {
            Ok(is_done) => (!is_done).then(|| "too many files were added and removed".to_owned()),
            Err(error) if error.is::<Missing>() => Some(error.to_string()),
            Err(error) => return Err(error),
        };
        notes.extend(obstacle.map(|cause| {
            Note::new("renames", format!("some renames may show as a deletion and an addition: {cause}"))
        }));
        let sources = pairing.sources;
        let mut removed: Vec<_> = removed.into_iter().map(Some).collect();
        paired.extend(
            added
                .into_iter()
                .zip(sources)
                .map(|(new, source)| Change { old: source.and_then(|index| removed[index].take()), new: Some(new) }),
        );
        paired.extend(removed.into_iter().flatten().map(|old| Change { old: Some(old), new: None }));
        paired.sort_by(|a, b| a.latest().path.cmp(&b.latest().path));
        Ok(paired)
    }
}
