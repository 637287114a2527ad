//! Trying edits in memory, and comparing the project before and after them.

mod apply;
mod components;
mod disguise;
mod findings;
mod interface;
mod lines;
mod signatures;

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::Note;
use throughline_core::files::{Overlay, Snapshot};
use throughline_core::tool::Call;
use throughline_program::Resolver;
use throughline_syntax::Language;

pub use apply::Edit;
pub use interface::InterfaceChange;

use crate::audit::Audit;
use crate::findings::Shown;
use crate::masking::Masking;
use crate::symbols::template_note;
use crate::syntax_errors;
use disguise::{Disguised, with_stand_ins};
use interface::{Comparison, State};
use lines::LineMap;

/// Lines are as the edits leave them, but for what is gone.
#[derive(Default, Serialize, JsonSchema)]
pub struct Effects {
    /// Those that the edits add.
    pub syntax_errors: Vec<SyntaxError>,
    pub new_findings: Vec<Shown>,
    /// At their lines before the edits.
    pub fixed_findings: Vec<Shown>,
    /// Earlier findings that lie in or flow through an edited line, and are still there.
    pub remaining_findings: Vec<Shown>,
    /// Those that break something come first.
    pub interface_changes: Vec<InterfaceChange>,
}

#[derive(Serialize, JsonSchema)]
pub struct SyntaxError {
    pub file: String,
    pub line: usize,
    /// The line.
    pub text: String,
}

/// The edited files, by path.
struct LineMaps(BTreeMap<String, LineMap>);

impl LineMaps {
    fn onward(&self, file: &str, old_line: usize) -> Range<usize> {
        self.0.get(file).map_or(old_line..old_line + 1, |lines| lines.onward(old_line))
    }

    fn change_at(&self, file: &str, new_line: usize) -> Option<Range<usize>> {
        self.0.get(file)?.change_at(new_line)
    }
}

pub fn effects(edits: &[Edit], audit: &Audit, masking: &Masking, call: &Call) -> Result<Effects> {
    let files = apply::apply(edits, &audit.root, masking, call)?;
    let project = Disguised(&audit.root);
    let (mut old, mut new, mut maps) = (Overlay::new(&project), Overlay::new(&project), LineMaps(BTreeMap::new()));
    let walked = audit.root.list(&|path| files.contains_key(path), &|_| false, &call.cancel)?.items;
    for (path, file) in &files {
        // An ignored file must be on both sides, or all that it holds would seem new.
        if let Some(before) = file.before.as_ref().filter(|_| walked.iter().all(|listed| listed.path != *path)) {
            old.write(path, with_stand_ins(before));
        }
        new.write(path, with_stand_ins(&file.after));
        maps.0.insert(path.clone(), LineMap::between(file.before.as_deref().unwrap_or_default(), &file.after)?);
    }
    let (before, after) = (audit.variant(&old)?, audit.variant(&new)?);
    let left_out = files.keys().filter(|path| Language::of(path).is_some() && after.program.file_at(path).is_none());
    let left_out = Vec::from_iter(left_out);
    call.notes(Note::naming("vendored", "only the syntax was checked of vendored or built code", &left_out));
    call.notes(template_note(&after.program, |file| files.contains_key(&after.program[file].path)));
    call.notes(
        after
            .analysis
            .notes
            .iter()
            .filter(|note| !before.analysis.notes.contains(note) && !note.code.starts_with("syntax"))
            .cloned(),
    );

    let [old_state, new_state] = [(&before, &old), (&after, &new)]
        .map(|(audited, snapshot)| State { resolver: Resolver::new(&audited.program, &call.cancel), snapshot });
    let comparison = Comparison { before: old_state, after: new_state, lines: &maps };
    let mut effects = findings::compare((&before.analysis, &old), (&after.analysis, &new), &maps, call);
    effects.syntax_errors = added_syntax_errors(&old, &new, &maps, call)?;
    if effects.syntax_errors.is_empty() {
        effects.interface_changes = comparison.changes();
    } else {
        // Whatever the parser lost would seem removed, and its flaws fixed.
        effects.fixed_findings.clear();
        call.note(Note::new("syntax_error", "fixed findings and interfaces are compared once the syntax is sound"));
    }
    call.cancel.check()?;
    Ok(effects)
}

fn added_syntax_errors(old: &Overlay, new: &Overlay, maps: &LineMaps, call: &Call) -> Result<Vec<SyntaxError>> {
    let mut added = Vec::new();
    for path in maps.0.keys() {
        let [before, after] = [old, new].map(|snapshot| interface::text_of(snapshot, path));
        let known = before.map(|text| syntax_errors::lines(path, &text, &call.cancel)).transpose()?.unwrap_or_default();
        let after = after.unwrap_or_default();
        let mut errors = syntax_errors::lines(path, &after, &call.cancel)?;
        for old_line in &known {
            let same = errors.iter().position(|line| maps.onward(path, *old_line).contains(line));
            if let Some(at) = same {
                errors.remove(at);
            }
        }
        let doubt = "had syntax that could not be read before the edits, so an error near it may be missed";
        call.notes((!known.is_empty()).then(|| Note::about(path, "syntax_error", doubt)));
        let shown = interface::shown_lines(new, path);
        let error = |line: usize| SyntaxError { file: path.clone(), line, text: interface::line_of(&shown, line) };
        added.extend(errors.into_iter().take(5).map(error));
    }
    Ok(added)
}
