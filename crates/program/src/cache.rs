//! Keeping the program current: each call looks at every file's stamp, and parses what has changed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;
use throughline_core::files::{Listed, Snapshot};
use throughline_core::{Cancel, Cancelled, Note, Progress, digest, text, wording};
use throughline_syntax::{Language, SIZE_LIMIT, parse};

use crate::model::{File, Program};
use crate::selection::{self, Omission};

#[derive(Default)]
pub struct Cache {
    own: Mutex<State>,
    /// For the last snapshot that was read beside the cache's own.
    other: Mutex<State>,
}

#[derive(Default)]
struct State {
    loaded: HashMap<String, Loaded>,
    program: Option<Arc<Program>>,
}

#[derive(Clone)]
struct Loaded {
    version: Option<u64>,
    digest: u64,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Source(Arc<File>),
    Config(Arc<str>),
    Omitted(Omission),
}

impl Cache {
    /// The program as `snapshot` has it now. What a cancelled call has parsed is kept for the next.
    pub fn program(&self, snapshot: &dyn Snapshot, progress: &Progress, cancel: &Cancel) -> Result<Arc<Program>> {
        lock(&self.own).program(snapshot, &HashMap::default(), progress, cancel)
    }

    /// The program of a variant, such as an earlier revision. It shares the files that are the same in the last
    /// snapshot given to [`Self::program`], and takes nothing away from that one.
    pub fn program_beside(
        &self,
        snapshot: &dyn Snapshot,
        progress: &Progress,
        cancel: &Cancel,
    ) -> Result<Arc<Program>> {
        let shared = lock(&self.own).loaded.clone();
        lock(&self.other).program(snapshot, &shared, progress, cancel)
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl State {
    fn program(
        &mut self,
        snapshot: &dyn Snapshot,
        shared: &HashMap<String, Loaded>,
        progress: &Progress,
        cancel: &Cancel,
    ) -> Result<Arc<Program>> {
        let mut walked = snapshot.list(&selection::is_wanted, &selection::is_closed, cancel)?;
        let mut notes: Vec<_> = walked.gaps().collect();
        walked.items.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let (listed, mut omitted) = selection::sift(walked.items);
        self.refresh(&listed, snapshot, shared, progress, cancel)?;

        let loaded = || listed.iter().map(|file| (file.path.as_str(), &self.loaded[&file.path]));
        let version = digest(&(loaded().map(|(path, file)| (path, file.digest)).collect::<Vec<_>>(), &omitted, &notes));
        if let Some(current) = self.program.as_ref().filter(|program| program.version() == version) {
            return Ok(current.clone());
        }
        let (mut files, mut configs) = (Vec::new(), Vec::new());
        for (path, file) in loaded() {
            match &file.content {
                Content::Source(source) => files.push(source.clone()),
                Content::Config(text) => configs.push((path, &**text)),
                Content::Omitted(reason) => omitted.entry(*reason).or_default().push(path.into()),
            }
        }
        notes.extend(omission_notes(&omitted));
        let program = Arc::new(Program::new(files, &configs, notes, version));
        Ok(self.program.insert(program).clone())
    }

    fn refresh(
        &mut self,
        listed: &[Listed],
        snapshot: &dyn Snapshot,
        shared: &HashMap<String, Loaded>,
        progress: &Progress,
        cancel: &Cancel,
    ) -> Result<(), Cancelled> {
        let is_current = |file: &Listed| {
            file.version.is_some() && self.loaded.get(&file.path).is_some_and(|loaded| loaded.version == file.version)
        };
        let stale: Vec<_> = listed.iter().filter(|file| !is_current(file)).collect();
        progress.start("reading source files", stale.len());
        let read = stale.par_iter().with_max_len(8).filter_map(|file| {
            let known = [shared.get(&file.path), self.loaded.get(&file.path)];
            let loaded = load(file, known, snapshot, cancel).ok()?;
            progress.advance();
            Some((file.path.clone(), loaded))
        });
        let read: Vec<_> = read.collect();
        self.loaded.extend(read);
        if self.loaded.len() > listed.len() {
            self.loaded.retain(|path, _| listed.binary_search_by(|file| file.path.cmp(path)).is_ok());
        }
        cancel.check()
    }
}

fn load(
    file: &Listed,
    known: [Option<&Loaded>; 2],
    snapshot: &dyn Snapshot,
    cancel: &Cancel,
) -> Result<Loaded, Cancelled> {
    cancel.check()?;
    let known = || known.into_iter().flatten();
    if let Some(same) = known().find(|known| file.version.is_some() && known.version == file.version) {
        return Ok(same.clone());
    }
    let omitted = |reason, version| Ok(Loaded { version, digest: digest(&reason), content: Content::Omitted(reason) });
    if file.size > SIZE_LIMIT {
        return omitted(Omission::TooLarge, file.version);
    }
    let Ok(bytes) = snapshot.read(&file.path) else { return omitted(Omission::Unreadable, None) };
    let digest = digest(&bytes);
    if let Some(same) = known().find(|known| known.digest == digest) {
        return Ok(Loaded { version: file.version, ..same.clone() });
    }
    if text::is_binary(&bytes) {
        return omitted(Omission::Binary, file.version);
    }
    let (text, _) = text::decode(&bytes);
    let content = match Language::of(&file.path).filter(|_| !selection::is_config(&file.path)) {
        None => Content::Config(text.into()),
        Some(_) if selection::is_bundled(&file.path, &text) => Content::Omitted(Omission::Built),
        Some(language) => match parse(language, &text, cancel)? {
            unit if unit.is_unread => Content::Omitted(Omission::TooCostly),
            unit => Content::Source(Arc::new(File::new(file.path.clone(), unit, digest))),
        },
    };
    Ok(Loaded { version: file.version, digest, content })
}

fn omission_notes(omitted: &BTreeMap<Omission, Vec<String>>) -> impl Iterator<Item = Note> {
    omitted.iter().filter_map(|(reason, paths)| match reason {
        Omission::Vendored => Note::naming("vendored", "left out as vendored code", paths),
        Omission::Built => Note::naming("built", "left out as build output", paths),
        Omission::TooLarge => {
            Note::naming("too_large", &format!("not parsed, being over {}", wording::size(SIZE_LIMIT)), paths)
        }
        Omission::TooCostly => Note::naming("too_large", "not parsed, since that takes too much time or memory", paths),
        Omission::Binary => Note::naming("binary", "not parsed, being binary", paths),
        Omission::Unreadable => Note::naming("unreadable", "could not be read", paths),
    })
}
