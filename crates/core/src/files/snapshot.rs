//! A project's files at one moment, wherever they are kept.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use super::{Kind, Root, Stamp, Walked};
use crate::{Cancel, digest};

/// The coarsest clock of a common file system. Within it, a file can change and keep its stamp.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// A test of a root-relative path.
pub type PathTest<'a> = &'a (dyn Fn(&str) -> bool + Sync);

pub trait Snapshot: Sync {
    /// The `wanted` files, and the `closed` folders in place of what they hold.
    fn list(&self, wanted: PathTest, closed: PathTest, cancel: &Cancel) -> Result<Walked<Listed>>;

    fn read(&self, path: &str) -> Result<Vec<u8>>;
}

#[derive(Clone, Debug)]
pub struct Listed {
    pub path: String,
    pub is_folder: bool,
    pub size: u64,
    /// Changes when the content does. None where only reading the file can tell.
    pub version: Option<u64>,
}

impl Stamp {
    /// As [`Listed::version`].
    pub fn version(&self) -> Option<u64> {
        let age = SystemTime::now().duration_since(self.modified?);
        (!age.is_ok_and(|age| age < CLOCK_TICK)).then(|| digest(self))
    }
}

impl Snapshot for Root {
    fn list(&self, wanted: PathTest, closed: PathTest, cancel: &Cancel) -> Result<Walked<Listed>> {
        self.walk("", cancel).not_entering(closed).try_run(|entry| {
            let path = entry.path();
            Ok(match entry.kind() {
                Kind::Directory if closed(path) => Some(Listed::folder(path)),
                Kind::File if wanted(path) => {
                    let stamp = entry.stamp()?;
                    Some(Listed { path: path.into(), is_folder: false, size: stamp.size, version: stamp.version() })
                }
                _ => None,
            })
        })
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        Root::read(self, path)
    }
}

impl Listed {
    fn folder(path: &str) -> Self {
        Self { path: path.into(), is_folder: true, size: 0, version: None }
    }

    /// The file, or the closed folder that holds it.
    pub(super) fn in_memory(path: &str, size: usize, wanted: PathTest, closed: PathTest) -> Option<Self> {
        match path.match_indices('/').map(|(end, _)| &path[..end]).find(|folder| closed(folder)) {
            Some(folder) => Some(Self::folder(folder)),
            None => {
                wanted(path).then(|| Self { path: path.into(), is_folder: false, size: size as u64, version: None })
            }
        }
    }
}

/// Files that are in memory alone, by path.
#[derive(Clone, Debug, Default)]
pub struct Texts(pub BTreeMap<String, String>);

impl Snapshot for Texts {
    fn list(&self, wanted: PathTest, closed: PathTest, _: &Cancel) -> Result<Walked<Listed>> {
        let listed = self.0.iter().filter_map(|(path, text)| Listed::in_memory(path, text.len(), wanted, closed));
        let mut items: Vec<_> = listed.collect();
        items.dedup_by(|next, kept| next.path == kept.path);
        Ok(Walked { items, ignored: Vec::new(), unreadable: Vec::new(), is_sparse: false })
    }

    fn read(&self, path: &str) -> Result<Vec<u8>> {
        Ok(self.0.get(path).with_context(|| format!("`{path}` does not exist"))?.clone().into_bytes())
    }
}
