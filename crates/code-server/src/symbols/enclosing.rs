//! Which symbol a line is in. This takes one file's syntax alone, so it never waits for the program.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use throughline_core::{Cancel, Root, text};
use throughline_syntax::{Language, SIZE_LIMIT, parse};

/// The files whose maps are kept between searches.
const KEPT_FILES: usize = 2000;

/// The first line of each run of lines that have one symbol, or none.
#[derive(Default)]
pub struct SymbolMap(Vec<(u32, Option<Box<str>>)>);

impl SymbolMap {
    /// Empty for a file that is not source code.
    pub fn new(path: &str, source: &str, cancel: &Cancel) -> Self {
        let language = Language::of(path).filter(|_| source.len() as u64 <= SIZE_LIMIT);
        let Some(unit) = language.and_then(|language| parse(language, source, cancel).ok()) else {
            return Self::default();
        };
        let mut runs: Vec<_> = (1..).zip(unit.symbols_by_line()).collect();
        runs.dedup_by_key(|(_, symbol)| *symbol);
        Self(runs.into_iter().map(|(line, symbol)| (line, symbol.map(|def| unit.qualified_name(def).into()))).collect())
    }

    pub fn at(&self, line: u32) -> Option<&str> {
        self.0[..self.0.partition_point(|(first, _)| *first <= line)].last()?.1.as_deref()
    }
}

#[derive(Default)]
pub struct SymbolMaps(Mutex<HashMap<String, (u64, Arc<SymbolMap>)>>);

impl SymbolMaps {
    pub fn of(&self, root: &Root, path: &str, cancel: &Cancel) -> Arc<SymbolMap> {
        let stamp = Language::of(path).and_then(|_| root.status(path)).map(|(_, stamp)| stamp);
        let Some(stamp) = stamp.filter(|stamp| stamp.size <= SIZE_LIMIT) else { return Arc::default() };
        let maps = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let version = stamp.version();
        if let Some((_, map)) = maps().get(path).filter(|(known, _)| Some(*known) == version) {
            return map.clone();
        }
        let Ok(bytes) = root.read(path) else { return Arc::default() };
        let map = Arc::new(SymbolMap::new(path, &text::decode(&bytes).0, cancel));
        if let Some(version) = version.filter(|_| !cancel.is_cancelled()) {
            let mut maps = maps();
            if maps.len() >= KEPT_FILES {
                maps.clear();
            }
            maps.insert(path.into(), (version, map.clone()));
        }
        map
    }
}
