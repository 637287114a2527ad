//! Parsed files, kept between calls for as long as their stamps hold.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use throughline_core::files::Stamp;
use throughline_core::{Cancel, Document, Root, wording};

use crate::comments;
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

/// A parse, or why there is none.
type Outcome = Result<Arc<Parsed>, String>;

/// Values by a file's absolute path, each good for one stamp.
pub struct ByStamp<T>(Mutex<HashMap<PathBuf, (Stamp, T)>>);

#[derive(Default)]
pub struct SpecCache {
    parsed: ByStamp<Outcome>,
    comments: ByStamp<Vec<Outcome>>,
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
        // A file that has only just been written can change again and keep its stamp.
        let is_settled = stamp.version().is_some();
        let value = make()?;
        if is_settled {
            values().insert(path, (stamp, value.clone()));
        }
        Ok(value)
    }
}

impl SpecCache {
    pub(crate) fn parsed(&self, root: &Root, path: &str, cancel: &Cancel) -> Result<Arc<Parsed>> {
        read(&self.parsed, root, path, cancel, |text| Parsed::of(text, 0, cancel))?.map_err(|reason| anyhow!(reason))
    }

    /// Each `@swagger` comment of a script.
    pub(crate) fn comments(&self, root: &Root, path: &str, cancel: &Cancel) -> Result<Vec<Outcome>> {
        read(&self.comments, root, path, cancel, |script| {
            let parse = |(lines_before, yaml): (usize, String)| {
                let line = lines_before + yaml.bytes().take_while(|byte| *byte == b'\n').count() + 1;
                Parsed::of(&yaml, lines_before, cancel)
                    .map_err(|reason| format!("the comment at line {line} was not read: {reason}"))
            };
            comments::blocks(script).take_while(|_| !cancel.is_cancelled()).map(parse).collect()
        })
    }
}

fn read<T: Clone>(kept: &ByStamp<T>, root: &Root, path: &str, cancel: &Cancel, make: impl Fn(&str) -> T) -> Result<T> {
    let mut file = root.open_file(path)?;
    let (size, limit) = (wording::size(file.stamp.size), wording::size(SPEC_LIMIT));
    ensure!(file.stamp.size <= SPEC_LIMIT, "it has {size}, and the limit for a spec is {limit}");
    kept.get_or_make(root.path().join(path), file.stamp, || {
        let mut bytes = Vec::new();
        file.read_all(&mut bytes)?;
        let made = make(Document::decode(path, &bytes).context("it is a binary file")?.raw());
        // A parse that was cut short must not be remembered as a fault of the file.
        cancel.check()?;
        Ok(made)
    })
}

impl Parsed {
    fn of(text: &str, lines_before: usize, cancel: &Cancel) -> Outcome {
        let (value, faults) = parse(text, lines_before, cancel).map_err(|error| format!("{error:#}"))?;
        let mut other_files = BTreeSet::new();
        collect_other_files(&value, &mut other_files);
        Ok(Arc::new(Self { value, lines: KeyLines::of(text, lines_before), faults, other_files }))
    }
}

fn collect_other_files(value: &Value, found: &mut BTreeSet<String>) {
    let target = value["$ref"].as_str().and_then(|reference| reference.split('#').next());
    found.extend(target.filter(|target| !target.is_empty()).map(str::to_owned));
    let inner =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|fields| fields.values()));
    inner.for_each(|inner| collect_other_files(inner, found));
}
