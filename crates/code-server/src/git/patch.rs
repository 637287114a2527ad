//! One file's change as a masked unified diff.
//!
//! The raw texts are compared, so that a changed secret shows as a changed line, and the lines shown
//! are then taken from the masked ones.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use git2::{DiffLine, Patch};
use throughline_core::Document;
use throughline_core::text::{self, LINE_LIMIT};
use throughline_core::wording::first_few;

use super::Repo;
use super::lines::{COMPARED_BYTES, TooLarge, check_size, diff_options};
use super::trees::{Change, FileVersion, Source};
use crate::masking::Masking;
use crate::symbols::SymbolMap;

#[derive(Clone, Default)]
pub struct Comparison {
    pub added: usize,
    pub removed: usize,
    pub is_binary: bool,
    /// What changed that the lines do not show.
    pub remark: Option<String>,
    /// Hunk headers and lines, with no line ends. Empty unless asked for.
    pub patch: Vec<String>,
}

impl Repo {
    /// With `context`, the number of unchanged lines around each hunk, the patch is made too.
    pub fn compare(&self, change: &Change, context: Option<u32>, masking: &Masking) -> Result<Comparison> {
        self.cancel.check()?;
        let both = change.old.as_ref().zip(change.new.as_ref());
        let remark = both
            .filter(|(old, new)| old.mode != new.mode)
            .map(|(old, new)| format!("mode {:o} to {:o}", old.mode, new.mode));
        if both.is_some_and(|(old, new)| old.id == new.id) {
            return Ok(Comparison { remark, ..Comparison::default() });
        }
        let read = |file: &Option<FileVersion>| match file {
            Some(file) => {
                ensure!(self.size(file)? <= COMPARED_BYTES, TooLarge);
                Ok((self.shown_path(&file.path), self.content(file)?))
            }
            None => Ok(Default::default()),
        };
        let ((old_path, old), (new_path, new)) = (read(&change.old)?, read(&change.new)?);
        // Git converts line ends on checkout, so only two stored versions can show that they changed.
        let are_both_stored = both.is_some_and(|(_, new)| new.source == Source::Objects);
        let line_ends_changed = are_both_stored && old.contains(&b'\r') != new.contains(&b'\r');
        let Some((old, new)) = Document::decode(&old_path, &old).zip(Document::decode(&new_path, &new)) else {
            return Ok(Comparison { is_binary: true, remark, ..Comparison::default() });
        };
        if both.is_some() && old.raw() == new.raw() {
            return Ok(Comparison {
                remark: Some("only the line ends or the encoding changed".into()),
                ..Comparison::default()
            });
        }
        let saved_otherwise = line_ends_changed
            || both.is_some() && !old.raw().is_ascii() && !new.raw().is_ascii() && old.encoding() != new.encoding();
        let remark = remark.or(saved_otherwise.then(|| "the line ends or the encoding changed too".into()));
        [&old, &new].into_iter().try_for_each(|side| check_size(side.raw().as_bytes()))?;
        let mut options = diff_options(context.unwrap_or(3));
        let patch = Patch::from_buffers(old.raw().as_bytes(), None, new.raw().as_bytes(), None, Some(&mut options))?;
        let (_, added, removed) = patch.line_stats()?;
        let symbols = [(&old_path, &old), (&new_path, &new)]
            .map(|(path, side)| LazyCell::new(move || SymbolMap::new(path, side.raw(), &self.cancel)));
        let symbol_at = |line: &DiffLine| match line.origin() {
            '-' => symbols[0].at(line.old_lineno()?),
            '+' => symbols[1].at(line.new_lineno()?),
            _ => None,
        };
        let masked = |path, side| masking.of(path, side, &self.cancel);
        let patch = match context {
            Some(_) => {
                masked_lines(&patch, [masked(&old_path, &old)?.text(), masked(&new_path, &new)?.text()], symbol_at)?
            }
            None => Vec::new(),
        };
        Ok(Comparison { added, removed, is_binary: false, remark, patch })
    }
}

fn masked_lines<'s>(
    patch: &Patch,
    masked: [&str; 2],
    symbol_at: impl Fn(&DiffLine) -> Option<&'s str>,
) -> Result<Vec<String>> {
    let [old_lines, new_lines] = masked.map(|text| text.split('\n').collect::<Vec<_>>());
    let mut out = Vec::new();
    for index in 0..patch.num_hunks() {
        let (hunk, length) = patch.hunk(index)?;
        let (mut symbols, mut seen) = (Vec::new(), BTreeSet::new());
        for position in 0..length {
            let line = patch.line_in_hunk(index, position)?;
            let symbol = symbol_at(&line).filter(|_| !line.content().trim_ascii().is_empty());
            symbols.extend(symbol.filter(|symbol| seen.insert(*symbol)));
        }
        // libgit2's own header quotes a raw line of the file.
        out.push(format!(
            "@@ -{},{} +{},{} @@{}{}",
            hunk.old_start(),
            hunk.old_lines(),
            hunk.new_start(),
            hunk.new_lines(),
            if symbols.is_empty() { "" } else { " " },
            text::printable(&first_few(&symbols, 3))
        ));
        for position in 0..length {
            let line = patch.line_in_hunk(index, position)?;
            let in_old = || line.old_lineno().map_or("", |number| old_lines[number as usize - 1]);
            let in_new = || line.new_lineno().map_or("", |number| new_lines[number as usize - 1]);
            let shown = match line.origin() {
                '-' => in_old(),
                '+' => in_new(),
                // An unchanged line may be a secret on one side only, as when its key was renamed.
                ' ' if in_new().as_bytes() == line.content().strip_suffix(b"\n").unwrap_or(line.content()) => in_old(),
                ' ' => in_new(),
                _ => {
                    out.push("\\ No newline at end of file".into());
                    continue;
                }
            };
            out.push(format!("{}{}", line.origin(), text::clip(shown, LINE_LIMIT)));
        }
    }
    Ok(out)
}
