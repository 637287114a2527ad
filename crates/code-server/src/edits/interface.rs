//! What edits change for the rest of the project.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::files::Snapshot;
use throughline_core::{Document, text};
use throughline_program::{FileId, Resolver};

use super::LineMaps;
use super::disguise::without_stand_ins;

const LISTED_USES: usize = 10;
const TEXT_LIMIT: usize = 160;

#[derive(Serialize, JsonSchema)]
pub struct InterfaceChange {
    /// signature, prop, emit, or binding (a name or tag that a component uses and no longer has).
    pub kind: &'static str,
    pub name: String,
    pub file: String,
    pub line: usize,
    /// The declaration before; absent for what is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// The declaration after; absent for what is removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// Whether a use is broken.
    pub breaks: bool,
    /// The first 10 that it affects, the broken first.
    pub uses: Vec<Use>,
    pub total_uses: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Use {
    pub file: String,
    pub line: usize,
    pub text: String,
    /// It names what is gone, or gives the wrong number of arguments. Types are not checked.
    pub broken: bool,
}

/// The project on one side of the edits.
pub struct State<'a> {
    pub resolver: Resolver<'a>,
    pub snapshot: &'a dyn Snapshot,
}

pub struct Comparison<'a> {
    pub before: State<'a>,
    pub after: State<'a>,
    pub(super) lines: &'a LineMaps,
}

/// For each line of the edited project that uses something, whether that use is broken.
pub type Uses = BTreeMap<(FileId, u32), bool>;

impl Comparison<'_> {
    pub fn changes(&self) -> Vec<InterfaceChange> {
        let (before, after) = (self.before.resolver.program, self.after.resolver.program);
        let mut changes = Vec::new();
        for (old, new) in self.lines.0.keys().filter_map(|path| before.file_at(path).zip(after.file_at(path))) {
            changes.extend(self.signature_changes(old, new));
            changes.extend(self.prop_and_emit_changes(old, new));
        }
        changes.extend(self.lost_bindings());
        changes.sort_by_key(|change| !change.breaks);
        changes
    }

    /// A change to something in `file` of the edited project, with neither declaration yet.
    pub(super) fn change(
        &self,
        kind: &'static str,
        name: &str,
        (file, line): (FileId, u32),
        uses: Uses,
    ) -> InterfaceChange {
        let program = self.after.resolver.program;
        let mut uses = Vec::from_iter(uses);
        uses.sort_by_key(|(_, is_broken)| !is_broken);
        let mut files = BTreeMap::new();
        let listed = uses.iter().take(LISTED_USES).map(|&((file, line), broken)| {
            let path = &program[file].path;
            let lines = files.entry(file).or_insert_with(|| shown_lines(self.after.snapshot, path));
            Use { file: path.clone(), line: line as usize, text: line_of(lines, line as usize), broken }
        });
        InterfaceChange {
            kind,
            name: without_stand_ins(name),
            file: program[file].path.clone(),
            line: line as usize,
            before: None,
            after: None,
            breaks: uses.iter().any(|(_, is_broken)| *is_broken),
            uses: listed.collect(),
            total_uses: uses.len(),
        }
    }
}

/// None for a file that does not exist.
pub fn text_of(snapshot: &dyn Snapshot, path: &str) -> Option<String> {
    Some(text::decode(&snapshot.read(path).ok()?).0.into_owned())
}

/// Masked anew, since an edit may bring a secret of its own.
pub fn shown_lines(snapshot: &dyn Snapshot, path: &str) -> Vec<String> {
    let bytes = snapshot.read(path).unwrap_or_default();
    Document::decode(path, &bytes).map(|it| it.masked().lines().map(without_stand_ins).collect()).unwrap_or_default()
}

pub fn line_of(lines: &[String], line: usize) -> String {
    text::clip(lines.get(line.saturating_sub(1)).map_or("", |line| line.trim()), TEXT_LIMIT).into_owned()
}
