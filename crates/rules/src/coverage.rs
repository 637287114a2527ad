//! The languages in a project that the rules do not reach, or reach only in part.

use std::collections::BTreeSet;

use anyhow::Result;
use throughline_core::text::among;
use throughline_core::{Cancel, Note};
use throughline_program::own_files;
use throughline_syntax::Family;

use crate::Subject;

/// The extensions of languages that applications are written in, and that are not parsed.
const UNREAD_LANGUAGES: &str = "scala groovy clj cpp cc cxx swift dart ex erl hs lua pl vb fs svelte astro";

pub(crate) fn notes(subject: &Subject, cancel: &Cancel) -> Result<Vec<Note>> {
    let languages = subject.program.files().map(|(_, file)| file.unit.language);
    let outlined: BTreeSet<_> = languages.filter(|it| it.family == Family::Outline).map(|it| it.name).collect();
    let is_unread = |path: &str| path.rsplit_once('.').is_some_and(|(_, extension)| among(extension, UNREAD_LANGUAGES));
    let unread = Vec::from_iter(own_files(subject.snapshot, &is_unread, cancel)?.into_iter().map(|file| file.path));
    let notes = [
        Note::naming("no_data_flow", "data is not followed through code in these languages", &Vec::from_iter(outlined)),
        Note::naming("unread_language", "in a language that is not parsed", &unread),
    ];
    Ok(notes.into_iter().flatten().collect())
}
