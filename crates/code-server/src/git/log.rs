//! The commits that touched a path, in the order and with the simplification of `git log -- PATH`.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use git2::Oid;
use throughline_core::text;

use super::Repo;
use super::commits::{Authors, NewestFirst, Node};
use super::revisions::Span;
use super::trees::{FOLDER, Trail};

pub struct LogQuery<'a> {
    /// A commit or a span. None is HEAD.
    pub revision: Option<&'a str>,
    /// Empty for the whole repository.
    pub path: Vec<u8>,
    /// In lower case; part of a name or an address.
    pub author: Option<String>,
    /// Seconds since 1970.
    pub since: Option<i64>,
    pub follow_renames: bool,
    /// The walk stops once it has found this many.
    pub enough: usize,
}

#[derive(Default)]
pub struct Log {
    /// The commits that the walk began at, and any that it was to stop at. They settle its result.
    pub ends: Vec<Oid>,
    pub commits: Vec<Oid>,
    pub is_complete: bool,
    /// Where the file's history under its name began with a rename: the commit and the former path.
    pub renamed: Option<(Oid, Vec<u8>)>,
}

struct Place {
    node: Node,
    path: Vec<u8>,
    trail: Trail,
}

/// The commits of a span.
struct Bounds {
    inside: HashSet<Oid>,
    from: Oid,
}

impl Repo {
    pub fn log(&self, query: &LogQuery) -> Result<Log> {
        let span = query.revision.map(|revision| self.span_named(revision)).transpose()?.flatten();
        let tips = match (&span, query.revision) {
            (Some(span), _) if span.has_three_dots => vec![span.from, span.to],
            (Some(span), _) => vec![span.to],
            (None, Some(revision)) => vec![self.commit_named(revision)?],
            (None, None) => self.head()?.into_iter().collect(),
        };
        let bounds = span.as_ref().map(|span| self.bounds(span, &tips)).transpose()?;
        let mut log = Log { ends: tips.iter().copied().chain(span.map(|span| span.from)).collect(), ..Log::default() };
        let (mut queue, mut waiting, mut seen) = (NewestFirst::new(), HashMap::new(), HashSet::new());
        let mut next = tips.iter().map(|tip| self.place(*tip, &query.path, None)).collect::<Result<Vec<_>>>()?;
        let authors = self.authors()?;
        while log.commits.len() < query.enough {
            for place in next.drain(..) {
                let is_in_span = bounds.as_ref().is_none_or(|bounds| bounds.inside.contains(&place.node.id));
                if is_in_span && query.since.is_none_or(|since| place.node.time >= since) && seen.insert(place.node.id)
                {
                    queue.push(place.node.time, place.node.id);
                    waiting.insert(place.node.id, place);
                }
            }
            let Some(place) = queue.pop().and_then(|id| waiting.remove(&id)) else {
                log.is_complete = true;
                break;
            };
            let touches_path;
            (touches_path, next) = self.simplify(&place, bounds.as_ref())?;
            if touches_path {
                self.cross_rename(&place, &mut next, query.follow_renames, &mut log)?;
                if query.author.as_ref().map_or(Ok(true), |author| self.is_by(place.node.id, author, &authors))? {
                    log.commits.push(place.node.id);
                }
            }
        }
        Ok(log)
    }

    fn place(&self, commit: Oid, path: &[u8], known: Option<&Trail>) -> Result<Place> {
        let node = self.node(commit)?;
        Ok(Place { trail: self.trail(node.tree, path, known)?, node, path: path.to_vec() })
    }

    /// Whether the commit is listed, and the parents to go on with. Where a parent has the path as
    /// the commit does, it alone explains it.
    fn simplify(&self, place: &Place, bounds: Option<&Bounds>) -> Result<(bool, Vec<Place>)> {
        let counts = |id: Oid| bounds.is_none_or(|bounds| bounds.inside.contains(&id) || id == bounds.from);
        let is_same = |parent: &Place| !place.path.is_empty() && parent.trail.end() == place.trail.end();
        let mut parents = Vec::new();
        for &id in &place.node.parents {
            let parent = self.place(id, &place.path, Some(&place.trail))?;
            if is_same(&parent) && counts(id) {
                return Ok((false, vec![parent]));
            }
            parents.push(parent);
        }
        let touches_path = match parents.is_empty() {
            true => place.trail.end().is_some(),
            false => parents.iter().any(|parent| counts(parent.node.id) || !is_same(parent)),
        };
        Ok((touches_path, parents))
    }

    /// Where the commit brought the file in by a rename, goes on under the former name or records it.
    fn cross_rename(&self, place: &Place, parents: &mut [Place], follow: bool, log: &mut Log) -> Result<()> {
        let Some(file) = place.trail.end().filter(|entry| entry.mode != FOLDER).map(|entry| entry.at(&place.path))
        else {
            return Ok(());
        };
        for parent in parents.iter_mut().filter(|parent| parent.trail.end().is_none()) {
            let former = self
                .removed_between(parent.node.tree, place.node.tree)
                .and_then(|removed| self.former_self(&file, &removed));
            match former {
                Ok(Some(former)) if follow => *parent = self.place(parent.node.id, &former.path, None)?,
                Ok(Some(former)) => drop(log.renamed.get_or_insert((place.node.id, former.path))),
                Err(error) if follow => return Err(error),
                // The list is right without the hint, which a partial clone may be unable to give.
                Ok(None) | Err(_) => {}
            }
        }
        Ok(())
    }

    fn is_by(&self, commit: Oid, wanted: &str, authors: &Authors) -> Result<bool> {
        let author = authors.of(&self.commit(commit)?);
        Ok([author.name_bytes(), author.email_bytes()]
            .iter()
            .any(|part| text::decode(part).0.to_lowercase().contains(wanted)))
    }

    fn bounds(&self, span: &Span, tips: &[Oid]) -> Result<Bounds> {
        let mut walk = self.git.revwalk()?;
        tips.iter().try_for_each(|tip| walk.push(*tip))?;
        match span.has_three_dots {
            true => self
                .git
                .merge_bases(span.from, span.to)
                .iter()
                .flat_map(|bases| bases.iter())
                .try_for_each(|base| walk.hide(*base))?,
            false => walk.hide(span.from)?,
        }
        let inside = walk.map(|id| Ok(self.cancel.check().map(|()| id)??)).collect::<Result<_>>()?;
        Ok(Bounds { inside, from: span.from })
    }
}
