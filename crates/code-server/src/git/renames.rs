//! Pairing removed files with added ones, by git's measure of likeness and in git's order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use git2::Oid;
use throughline_core::text;

use super::Repo;
use super::lines::{COMPARED_BYTES, with_plain_line_feeds};
use super::trees::{FileVersion, TreeEntry};

/// Git scores likeness out of this.
const IDENTICAL: usize = 60_000;
const RENAMED: usize = IDENTICAL / 2;
/// Enough for two files that alone have their name to be paired at once.
const MOVED: usize = IDENTICAL * 3 / 4;

/// Beyond this many candidate pairs git, too, looks no further than equal content and equal names.
const MOST_PAIRS: usize = 1_000_000;

/// How many bytes a file has in each distinct piece: a line, or 64 bytes of a longer one.
struct Pieces {
    size: usize,
    bytes_by_piece: Vec<(u32, usize)>,
}

impl Pieces {
    fn of(content: &[u8]) -> Self {
        let is_text = !text::is_binary(content);
        let mut bytes_by_piece: BTreeMap<u32, usize> = BTreeMap::new();
        let mut plain = Vec::new();
        for line in content.split_inclusive(|byte| *byte == b'\n') {
            plain.clear();
            match line.strip_suffix(b"\r\n").filter(|_| is_text) {
                Some(body) => plain.extend(body.iter().chain(b"\n")),
                None => plain.extend(line),
            }
            plain.chunks(64).for_each(|piece: &[u8]| *bytes_by_piece.entry(bucket(piece)).or_default() += piece.len());
        }
        Self { size: content.len(), bytes_by_piece: bytes_by_piece.into_iter().collect() }
    }

    fn likeness(&self, other: &Self) -> usize {
        let (smaller, larger) = (self.size.min(other.size), self.size.max(other.size));
        if smaller * 2 < larger || larger == 0 {
            return 0;
        }
        let mut theirs = other.bytes_by_piece.iter().peekable();
        let shared = self.bytes_by_piece.iter().filter_map(|(piece, bytes)| {
            while theirs.next_if(|(their_piece, _)| their_piece < piece).is_some() {}
            theirs.next_if(|(their_piece, _)| their_piece == piece).map(|(_, their_bytes)| bytes.min(their_bytes))
        });
        shared.sum::<usize>() * IDENTICAL / larger
    }
}

/// The bucket that git counts a piece in. Different pieces in one bucket count as equal, which
/// lifts a large file's score by a percent or so, and so decides a rename near the threshold.
fn bucket(piece: &[u8]) -> u32 {
    const BUCKETS: u32 = 107_927;
    let halves = |state: u64| ((state >> 32) as u32, state as u32);
    let (high, low) = halves(piece.iter().fold(0, |state: u64, byte| {
        let (high, low) = halves(state.rotate_left(7));
        u64::from(high) << 32 | u64::from(low.wrapping_add((*byte).into()))
    }));
    high.wrapping_mul(97).wrapping_add(low) % BUCKETS
}

/// Finds, for added files, the removed file that each came from.
pub(super) struct Pairing<'a> {
    repo: &'a Repo,
    removed: &'a [FileVersion],
    added: &'a [FileVersion],
    /// For each added file, an index into `removed`.
    pub sources: Vec<Option<usize>>,
    taken: Vec<bool>,
    pieces: HashMap<Oid, Pieces>,
}

impl<'a> Pairing<'a> {
    /// Pairs the files of equal content, for which nothing is read.
    pub fn of_identical(repo: &'a Repo, removed: &'a [FileVersion], added: &'a [FileVersion]) -> Self {
        let mut pairing = Self {
            repo,
            removed,
            added,
            sources: vec![None; added.len()],
            taken: vec![false; removed.len()],
            pieces: HashMap::new(),
        };
        let mut by_id: HashMap<Oid, Vec<usize>> = HashMap::new();
        removed.iter().enumerate().for_each(|(index, file)| by_id.entry(file.id).or_default().push(index));
        for (target, file) in added.iter().enumerate() {
            let twins = by_id.get(&file.id).into_iter().flatten().copied();
            let free = twins.filter(|twin| !pairing.taken[*twin] && removed[*twin].is_regular() == file.is_regular());
            if let Some(source) = free.take(100).min_by_key(|twin| name(&removed[*twin]) != name(file)) {
                pairing.pair(source, target);
            }
        }
        pairing
    }

    /// Pairs the files that changed as they moved. False where there were too many to compare.
    pub fn add_similar(&mut self) -> Result<bool> {
        let (sources, targets) = self.unpaired();
        let (sole_sources, sole_targets) = (sole_names(self.removed, &sources), sole_names(self.added, &targets));
        for (name, source) in sole_sources {
            if let (Some(source), Some(&Some(target))) = (source, sole_targets.get(name))
                && self.likeness(source, target)? >= MOVED
            {
                self.pair(source, target);
            }
        }
        let (sources, targets) = self.unpaired();
        if sources.len() * targets.len() > MOST_PAIRS {
            return Ok(false);
        }
        let mut candidates = Vec::new();
        for &target in &targets {
            for &source in &sources {
                let (likeness, same_name) =
                    (self.likeness(source, target)?, name(&self.removed[source]) == name(&self.added[target]));
                candidates.extend((likeness >= RENAMED).then_some((Reverse((likeness, same_name)), target, source)));
            }
        }
        candidates.sort();
        for (_, target, source) in candidates {
            if !self.taken[source] && self.sources[target].is_none() {
                self.pair(source, target);
            }
        }
        Ok(true)
    }

    fn pair(&mut self, source: usize, target: usize) {
        (self.taken[source], self.sources[target]) = (true, Some(source));
    }

    fn unpaired(&self) -> (Vec<usize>, Vec<usize>) {
        let sources = (0..self.removed.len()).filter(|index| !self.taken[*index] && self.removed[*index].is_regular());
        let targets =
            (0..self.added.len()).filter(|index| self.sources[*index].is_none() && self.added[*index].is_regular());
        (sources.collect(), targets.collect())
    }

    fn likeness(&mut self, source: usize, target: usize) -> Result<usize> {
        self.repo.cancel.check()?;
        let files = [&self.removed[source], &self.added[target]];
        for file in files {
            if !self.pieces.contains_key(&file.id) {
                // One that is too large counts as empty, and so is like no other.
                let content =
                    if self.repo.size(file)? <= COMPARED_BYTES { self.repo.content(file)? } else { Vec::new() };
                self.pieces.insert(file.id, Pieces::of(&with_plain_line_feeds(content)));
            }
        }
        Ok(self.pieces[&files[0].id].likeness(&self.pieces[&files[1].id]))
    }
}

impl Repo {
    /// The one of `removed` that `file` was renamed from.
    pub(super) fn former_self(&self, file: &FileVersion, removed: &[FileVersion]) -> Result<Option<FileVersion>> {
        let mut pairing = Pairing::of_identical(self, removed, std::slice::from_ref(file));
        pairing.add_similar()?;
        Ok(pairing.sources[0].map(|source| removed[source].clone()))
    }

    /// The files that `old_tree` has and `new_tree` lacks.
    pub(super) fn removed_between(&self, old_tree: Oid, new_tree: Oid) -> Result<Vec<FileVersion>> {
        let changes =
            self.tree_changes(b"", Some(TreeEntry::folder(old_tree)), Some(TreeEntry::folder(new_tree)), &|_| false)?;
        Ok(changes.into_iter().filter(|change| change.new.is_none()).filter_map(|change| change.old).collect())
    }
}

fn name(file: &FileVersion) -> &[u8] {
    file.path.rsplit(|byte| *byte == b'/').next().unwrap_or_default()
}

/// For each file name, the one file that has it; None where several do.
fn sole_names<'a>(files: &'a [FileVersion], chosen: &[usize]) -> BTreeMap<&'a [u8], Option<usize>> {
    let mut names = BTreeMap::new();
    for &index in chosen {
        names.entry(name(&files[index])).and_modify(|sole| *sole = None).or_insert(Some(index));
    }
    names
}
