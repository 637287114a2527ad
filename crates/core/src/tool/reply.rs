//! The last steps of every reply: notes, the backstop against secrets, and the cap on size.

use std::fmt::Write;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::{Note, secrets, text, wording};

#[derive(Debug)]
pub struct Reply {
    /// The text form, or the JSON form as text.
    pub text: String,
    /// The JSON form, where that was asked for.
    pub json: Option<Value>,
    /// The notes and the cursor, kept apart until the end so that no cut removes them.
    tail: String,
}

impl Reply {
    pub(super) fn text(body: &str, notes: &[Note], footer: &str, budget: usize) -> Self {
        let mut tail = String::new();
        for note in within_share(notes, budget) {
            let file = note
                .file
                .map(|file| format!("{}: ", clip_bytes(&text::printable(&file), budget / 8)))
                .unwrap_or_default();
            let _ = write!(tail, "\nNote: {file}{}", note.message);
        }
        if !footer.is_empty() {
            let _ = write!(tail, "\n{footer}");
        }
        let body = body.strip_suffix('\n').unwrap_or(body);
        Self { text: secrets::scrub(body).into_owned(), json: None, tail: secrets::scrub(&tail).into_owned() }
    }

    pub(super) fn with_tail_as_comments(self) -> Self {
        Self { tail: self.tail.replace('\n', "\n%% "), ..self }
    }

    pub(super) fn json(result: &impl Serialize, notes: &[Note], budget: usize) -> Result<Self> {
        let mut value = serde_json::to_value(result)?;
        value["notes"] = serde_json::to_value(within_share(notes, budget))?;
        scrub_strings(&mut value);
        Ok(Self::from_value(value))
    }

    /// JSON of another standard's shape, which is therefore not given as the structured result.
    pub(super) fn document(mut value: Value) -> Self {
        scrub_strings(&mut value);
        Self { json: None, ..Self::from_value(value) }
    }

    fn from_value(value: Value) -> Self {
        Self { text: value.to_string(), json: Some(value), tail: String::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.text.len() + self.tail.len()
    }

    pub(super) fn finish(mut self) -> Self {
        self.text += &std::mem::take(&mut self.tail);
        self
    }
}

/// The notes that fit a quarter of a reply, then one that counts the rest.
pub(super) fn within_share(notes: &[Note], budget: usize) -> Vec<Note> {
    let (mut shown, mut used) = (Vec::new(), 0);
    for note in notes {
        let note =
            Note { message: clip_bytes(&text::clip(&text::one_line(&note.message), 600), budget / 3), ..note.clone() };
        used += size_of_note(&note);
        if used > budget / 4 && !shown.is_empty() {
            let rest = wording::count(notes.len() - shown.len(), "more note");
            shown.push(Note::new("more_notes", format!("{rest} did not fit")));
            break;
        }
        shown.push(note);
    }
    shown
}

fn clip_bytes(text: &str, most: usize) -> String {
    if text.len() <= most { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(most)]) }
}

fn size_of_note(note: &Note) -> usize {
    serde_json::to_string(note).map_or(0, |json| json.len() + 1)
}

pub(super) fn note_bytes(notes: &[Note], budget: usize) -> usize {
    within_share(notes, budget).iter().map(size_of_note).sum()
}

fn scrub_strings(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let std::borrow::Cow::Owned(clean) = secrets::scrub(text) {
                *text = clean;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(scrub_strings),
        Value::Object(fields) => fields.values_mut().for_each(scrub_strings),
        _ => {}
    }
}

/// The last resort, for one item or record that is larger than a reply.
pub(super) fn cut_to(mut reply: Reply, budget: usize, narrow: &str) -> Reply {
    if reply.len() <= budget {
        return reply;
    }
    let message =
        format!("cut to the limit of {budget} bytes from {}; raise --max-reply-bytes, or {narrow}", reply.len());
    let Some(mut value) = reply.json else {
        reply.tail.insert_str(0, &format!("\nNote: {message}"));
        let end = reply.text.floor_char_boundary(budget.saturating_sub(reply.tail.len()));
        reply.text.truncate(reply.text[..end].rfind('\n').filter(|line_end| *line_end > end / 2).unwrap_or(end));
        return reply;
    };
    if let Some(notes) = value["notes"].as_array_mut() {
        notes.insert(0, serde_json::json!(Note::new("truncated", message)));
    }
    while let Some(excess) = value.to_string().len().checked_sub(budget).filter(|excess| *excess > 0) {
        if !shrink(&mut value, excess) {
            break;
        }
    }
    Reply::from_value(value)
}

/// Shortens the largest list or string inside `value`. False where nothing is left to shorten.
fn shrink(value: &mut Value, excess: usize) -> bool {
    let size = |value: &Value| value.to_string().len();
    match value {
        Value::String(text) if text.len() > 64 => {
            text.truncate(text.floor_char_boundary(text.len().saturating_sub(excess + '…'.len_utf8()).max(48)));
            text.push('…');
            true
        }
        Value::Array(items) if items.len() > 1 => {
            let mut freed = 0;
            while freed < excess && items.len() > 1 {
                freed += items.pop().map_or(0, |item| size(&item) + 1);
            }
            true
        }
        Value::Array(items) => items.first_mut().is_some_and(|item| shrink(item, excess)),
        Value::Object(fields) => {
            let mut largest_first: Vec<_> = fields.values_mut().collect();
            largest_first.sort_by_cached_key(|field| std::cmp::Reverse(size(field)));
            largest_first.into_iter().any(|field| shrink(field, excess))
        }
        _ => false,
    }
}
