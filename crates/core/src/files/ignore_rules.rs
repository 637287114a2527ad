//! Git's ignore rules as they stand in one folder. The rule files are read through a [`Root`].

use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Checkout, Index, Root, below, join};
use crate::{text, wording};

/// A file's patterns become one automaton, which takes hundreds of times their size.
const RULE_FILE_LIMIT: usize = 256 << 10;

/// Every path here is relative to the top of the outermost checkout.
#[derive(Clone, Default)]
pub(super) struct IgnoreRules {
    innermost: Option<Arc<Layer>>,
    tracked: Option<Arc<Tracked>>,
    /// Set inside an ignored folder that is entered only for its tracked files.
    only_tracked: bool,
}

struct Layer {
    folder: String,
    patterns: Gitignore,
    outer: Option<Arc<Layer>>,
}

struct Tracked {
    top: String,
    checkout: Checkout,
    index: OnceLock<Result<Option<Index>, String>>,
}

pub(super) enum Verdict {
    Kept,
    Ignored,
    /// Ignored by a pattern, but git tracks it, or something in it.
    Tracked,
}

impl IgnoreRules {
    /// The rules at the top of a checkout, before its own `.gitignore`.
    pub fn of_checkout(checkout: Checkout, top: &str) -> Self {
        let mut rules = Self::default();
        rules.push(top, GitignoreBuilder::new(".").build_global().0);
        if let Some(patterns) = Checkout::read_metadata(&checkout.common_dir, "info/exclude") {
            let _ = rules.add(top, patterns.as_bytes());
        }
        rules.tracked = Some(Arc::new(Tracked { top: top.to_owned(), checkout, index: OnceLock::new() }));
        rules
    }

    /// Adds the rule files of the folders from `top` down to `path`, but not that of `path` itself.
    /// Whoever asks for an ignored folder by name wants what is in it, so rules that hide it lapse.
    pub fn descend(mut self, top: &Root, path: &str) -> Self {
        let mut folder = String::new();
        for name in path.split('/').filter(|name| !name.is_empty()) {
            if let Ok(patterns) = top.read(&join(&folder, ".gitignore")) {
                let _ = self.add(&folder, &patterns);
            }
            folder = join(&folder, name);
            if self.matches(&folder, true) {
                self.innermost = None;
            }
        }
        self
    }

    /// Rules that cannot be added hide nothing.
    pub fn add(&mut self, folder: &str, rule_file: &[u8]) -> Result<()> {
        ensure!(rule_file.len() <= RULE_FILE_LIMIT, "the limit for one is {}", wording::size(RULE_FILE_LIMIT as u64));
        let mut builder = GitignoreBuilder::new(".");
        for line in text::decode(rule_file).0.lines() {
            // Git passes over a pattern that it cannot read, too.
            let _ = builder.add_line(None, line);
        }
        self.push(folder, builder.build()?);
        Ok(())
    }

    pub fn for_tracked_files(&self) -> Self {
        Self { only_tracked: true, ..self.clone() }
    }

    /// An error means that the path is ignored and that git's index could not say more.
    pub fn judge(&self, path: &str, is_folder: bool) -> Result<Verdict, &str> {
        if !self.only_tracked && !self.matches(path, is_folder) {
            return Ok(Verdict::Kept);
        }
        let is_tracked = self.tracked.as_ref().map_or(Ok(false), |tracked| tracked.holds(path, is_folder))?;
        Ok(if is_tracked { Verdict::Tracked } else { Verdict::Ignored })
    }

    fn push(&mut self, folder: &str, patterns: Gitignore) {
        if !patterns.is_empty() {
            let outer = self.innermost.take();
            self.innermost = Some(Arc::new(Layer { folder: folder.to_owned(), patterns, outer }));
        }
    }

    fn matches(&self, path: &str, is_folder: bool) -> bool {
        std::iter::successors(self.innermost.as_deref(), |layer| layer.outer.as_deref())
            .filter_map(|layer| Some(layer.patterns.matched(below(path, &layer.folder)?, is_folder)))
            .find(|outcome| !outcome.is_none())
            .is_some_and(|outcome| outcome.is_ignore())
    }
}

impl Tracked {
    fn holds(&self, path: &str, is_folder: bool) -> Result<bool, &str> {
        let index = self.index.get_or_init(|| self.checkout.index().map_err(|error| error.to_string()));
        let (Some(index), Some(path)) = (index.as_ref().map_err(String::as_str)?, below(path, &self.top)) else {
            return Ok(false);
        };
        let holds_more = || index.prefixed_entries(format!("{path}/").as_str().into()).is_some();
        Ok(index.entry_range(path.into()).is_some() || is_folder && holds_more())
    }
}
