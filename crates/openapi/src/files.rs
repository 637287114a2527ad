//! Parsed files, kept between calls for as long as their stamps hold.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use throughline_core::files::Stamp;
use throughline_core::{Cancel, Document, Root, wording};

use crate::discovery::Sort;
use crate::key_lines::KeyLines;
use crate::parse::parse;

pub(crate) const SPEC_LIMIT: u64 = 64 << 20;

pub(crate) struct Parsed {
    pub value: Value,
    pub lines: KeyLines,
    pub faults: Vec<String>,
    /// The targets, less their fragments, of the `$ref`s that leave the file.
    pub other_files: BTreeSet<String>,
}

/// Values by a file's absolute path, each good for one stamp.
pub(crate) struct ByStamp<T>(Mutex<HashMap<PathBuf, (Stamp, T)>>);

#[derive(Default)]
pub struct SpecCache {
    parsed: ByStamp<Result<Arc<Parsed>, String>>,
    pub(crate) sorts: ByStamp<Sort>,
}

impl<T> Default for ByStamp<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> ByStamp<T> {
    pub fn get_or_make<E>(&self, path: PathBuf, stamp: Stamp, make: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let values = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = values().get(&path).filter(|(known, _)| *known == stamp) {
            return Ok(value.clone());
        }
        let value = make()?;
        values().insert(path, (stamp, value.clone()));
        Ok(value)
    }
}

impl SpecCache {
    pub(crate) fn parsed(&self, root: &Root, path: &str, cancel: &Cancel) -> Result<Arc<Parsed>> {
        let mut file = root.open_file(path)?;
        let (size, limit) = (wording::size(file.stamp.size), wording::size(SPEC_LIMIT));
        ensure!(file.stamp.size <= SPEC_LIMIT, "it has {size}, and the limit for a spec is {limit}");
        let outcome = self.parsed.get_or_make(root.path().join(path), file.stamp, || -> Result<_> {
            let mut bytes = Vec::new();
            file.read_all(&mut bytes)?;
            let document = Document::decode(path, &bytes).context("it is a binary file")?;
            let parsed = parse(document.raw(), cancel);
            // A parse that was cut short must not be remembered as a fault of the file.
            cancel.check()?;
            Ok(parsed.map_err(|error| format!("{error:#}")).map(|(value, faults)| {
                let mut other_files = BTreeSet::new();
                collect_other_files(&value, &mut other_files);
                Arc::new(Parsed { value, lines: KeyLines::of(document.raw()), faults, other_files })
            }))
        });
        outcome?.map_err(|reason| anyhow!(reason))
    }
}

fn collect_other_files(value: &Value, found: &mut BTreeSet<String>) {
    let target = value["$ref"].as_str().and_then(|reference| reference.split('#').next());
    found.extend(target.filter(|target| !target.is_empty()).map(str::to_owned));
    let inner =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|fields| fields.values()));
    inner.for_each(|inner| collect_other_files(inner, found));
}
