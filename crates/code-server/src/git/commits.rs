//! One commit: its place in the graph, and what replies say of it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;
use git2::{Mailmap, Oid, Signature};
use jiff::Timestamp;
use jiff::tz::Offset;
use throughline_core::files::Checkout;
use throughline_core::{secrets, text};

use super::{Repo, objects};

pub(super) struct Node {
    pub id: Oid,
    pub tree: Oid,
    pub parents: Vec<Oid>,
    /// The committer's time, by which git orders its walks.
    pub time: i64,
}

pub struct CommitInfo {
    pub author: String,
    /// The author's time, in the author's zone, as RFC 3339.
    pub date: String,
    pub summary: String,
}

/// Gives authors the names that `.mailmap` asks for.
pub struct Authors(Mailmap);

impl Repo {
    pub(super) fn node(&self, id: Oid) -> Result<Node> {
        let mut node = self.read_object(id, "a commit", |bytes| objects::commit_node(id, bytes))?;
        if self.shallow.contains(&id) {
            node.parents.clear();
        } else if let Some(parents) = self.grafts.get(&id) {
            node.parents.clone_from(parents);
        }
        Ok(node)
    }

    pub fn authors(&self) -> Result<Authors> {
        // libgit2's own loader would read whatever file the repository's config names.
        Ok(Authors(Mailmap::from_buffer(&Checkout::read_metadata(&self.checkout.top, ".mailmap").unwrap_or_default())?))
    }

    pub fn commit_info(&self, id: Oid, authors: &Authors) -> Result<CommitInfo> {
        let commit = self.commit(id)?;
        let author = authors.of(&commit);
        // The whole message is masked first: a key's first line may be its subject.
        let message = text::decode(commit.message_bytes()).0;
        let message = secrets::mask_prose(&message);
        let subject = text::one_line(message.trim_start().split("\n\n").next().unwrap_or_default());
        let offset = Offset::from_seconds(author.when().offset_minutes() * 60).unwrap_or(Offset::UTC);
        let date =
            Timestamp::from_second(author.when().seconds()).unwrap_or_default().display_with_offset(offset).to_string();
        Ok(CommitInfo {
            author: text::decode(author.name_bytes()).0.into_owned(),
            date,
            summary: text::clip(&subject, 200).into_owned(),
        })
    }
}

impl Authors {
    pub(super) fn of(&self, commit: &git2::Commit) -> Signature<'static> {
        commit.author_with_mailmap(&self.0).unwrap_or_else(|_| commit.author().to_owned())
    }
}

/// Enough of a commit's id to name it in a later call.
pub fn short_id(id: &str) -> &str {
    &id[..9]
}

/// The newest first, and of one time the earliest added, as git's own queue gives them.
pub(super) struct NewestFirst<T> {
    heap: BinaryHeap<(i64, Reverse<usize>, T)>,
    added: usize,
}

impl<T: Ord> NewestFirst<T> {
    pub fn new() -> Self {
        Self { heap: BinaryHeap::new(), added: 0 }
    }

    pub fn push(&mut self, time: i64, item: T) {
        self.added += 1;
        self.heap.push((time, Reverse(self.added), item));
    }

    pub fn pop(&mut self) -> Option<T> {
        self.heap.pop().map(|(_, _, item)| item)
    }
}
