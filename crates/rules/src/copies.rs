//! Scripts that a project holds and did not write: copies of jQuery plugins, editors and the like.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::Regex;
use throughline_core::Note;
use throughline_core::files::{file_name, folder_of};
use throughline_core::text::among;
use throughline_program::{File, FileId};
use throughline_syntax::DefId;

use crate::Subject;

const SERVED_FOLDERS: &str = "static public webapp WebContent WebRoot wwwroot assets";
/// A longer script is a bundle: in a served folder, and anywhere.
const LINE_LIMITS: (u32, u32) = (3_000, 8_000);
const BANNER_SIZE: usize = 1500;

static BANNER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)/\*!|@license|@preserve|\b(?:MIT|BSD|GPL)\b|licensed under").expect("a fixed pattern")
});
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)^(?:jquery|bootstrap)[.-]|-\d+\.\d+|[0-9a-f]{20}\.").expect("a fixed pattern"));

#[derive(Default)]
pub(crate) struct Copies(BTreeSet<FileId>);

impl Copies {
    pub fn find(subject: &Subject) -> Self {
        let is_copy = |File { path, unit, .. }: &File| {
            let is_served = folder_of(path).split('/').any(|folder| among(folder, SERVED_FOLDERS));
            let is_marked = |bytes: Vec<u8>| BANNER.is_match(&bytes[..bytes.len().min(BANNER_SIZE)]);
            let is_known =
                || NAME.is_match(file_name(path).as_bytes()) || subject.snapshot.read(path).is_ok_and(is_marked);
            let lines = unit[DefId::MODULE].end_line;
            path.ends_with(".js") && (lines > LINE_LIMITS.1 || is_served && (lines > LINE_LIMITS.0 || is_known()))
        };
        Self(subject.program.files().filter(|(_, file)| is_copy(file)).map(|(file, _)| file).collect())
    }

    pub fn has(&self, file: FileId) -> bool {
        self.0.contains(&file)
    }

    pub fn note(&self, subject: &Subject) -> Option<Note> {
        let paths: Vec<_> = self.0.iter().map(|file| &subject.program[*file].path).collect();
        Note::naming("library_copies", "not checked, looking like copies of libraries", &paths)
    }
}
