//! Where the hits of a broad search lie, so that the next search can be narrow.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::files::folder_of;

use super::FileHits;

#[derive(Clone, Serialize, JsonSchema)]
pub struct Cluster {
    pub path: String,
    /// The number of matching lines.
    pub lines: usize,
}

/// The folders with most hits. A folder that holds most of them all gives way to those inside it.
pub fn busiest_folders(files: &[FileHits], most: usize) -> Vec<Cluster> {
    let files = written_by_people(files);
    let total: usize = files.iter().map(|file| file.count).sum();
    let mut below: BTreeMap<&str, usize> = BTreeMap::new();
    for file in files {
        folders_down_to(&file.path).for_each(|folder| *below.entry(folder).or_default() += file.count);
    }
    let mut clusters: BTreeMap<&str, usize> = BTreeMap::new();
    for file in files {
        let folder =
            folders_down_to(&file.path).find(|folder| below[folder] * 3 <= total * 2).unwrap_or(folder_of(&file.path));
        *clusters.entry(if folder.is_empty() { "." } else { folder }).or_default() += file.count;
    }
    largest(clusters.into_iter().collect(), most)
}

pub fn busiest_files(files: &[FileHits], most: usize) -> Vec<Cluster> {
    largest(written_by_people(files).iter().map(|file| (file.path.as_str(), file.count)).collect(), most)
}

/// The files before the generated ones, or all of them where none is.
fn written_by_people(files: &[FileHits]) -> &[FileHits] {
    match files.partition_point(|file| !file.generated) {
        0 => files,
        end => &files[..end],
    }
}

fn folders_down_to(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

fn largest(mut counts: Vec<(&str, usize)>, most: usize) -> Vec<Cluster> {
    counts.sort_by_key(|(_, lines)| Reverse(*lines));
    counts.into_iter().take(most).map(|(path, lines)| Cluster { path: path.to_owned(), lines }).collect()
}
