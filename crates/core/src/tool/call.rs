//! One call of a tool, as the tool sees it.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::reply::note_bytes;
use crate::{Cancel, Note, Progress};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub reply_bytes: usize,
    pub time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { reply_bytes: 16 * 1024, time: Duration::from_secs(60) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Json,
    /// A diagram's source, in which notes are comments.
    Mermaid,
    /// A whole document on each page, which holds the notes and the cursor itself.
    Sarif,
}

pub struct Call {
    pub cancel: Cancel,
    pub progress: Progress,
    pub limits: Limits,
    pub started: Instant,
    pub format: Format,
    /// For a list: how many items lie before the end of the page asked for, as far as is known.
    pub reach: usize,
    notes: Mutex<Vec<Note>>,
}

impl Call {
    pub(super) fn new(cancel: Cancel, progress: Progress, limits: Limits, format: Format, reach: usize) -> Self {
        Self { cancel, progress, limits, started: Instant::now(), format, reach, notes: Mutex::default() }
    }

    /// Adds to what the reply says it did not cover.
    pub fn note(&self, note: Note) {
        self.notes([note]);
    }

    pub fn notes(&self, notes: impl IntoIterator<Item = Note>) {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).extend(notes);
    }

    /// The bytes left for content, for a tool that cuts its own result so as to say how to go on.
    /// It allows for the notes so far and a few more.
    pub fn room(&self) -> usize {
        let notes = note_bytes(&self.notes_so_far(), self.limits.reply_bytes);
        self.limits.reply_bytes.saturating_sub(notes + 560)
    }

    /// The bytes that `text` takes in a reply of this call's format.
    pub fn cost(&self, text: &str) -> usize {
        match self.format {
            Format::Text | Format::Mermaid => text.len(),
            Format::Json | Format::Sarif => serde_json::Value::from(text).to_string().len() - "\"\"".len(),
        }
    }

    pub(super) fn notes_so_far(&self) -> Vec<Note> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
