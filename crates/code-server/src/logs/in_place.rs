//! A log as the tools that show files give it: line for line, and without what `search_logs` would hide.

use std::str::SplitInclusive;

use throughline_core::secrets::PLACEHOLDER;
use throughline_core::{Cancel, Cancelled};

use super::calendar::Calendar;
use super::masking::mask;
use super::splitter::{Form, Raw, Splitter};

struct Writer<'t> {
    /// The lines that are still to be written, after the `written` first ones.
    lines: SplitInclusive<'t, char>,
    written: usize,
    /// Entries that share a line, as those in one of Docker's records do.
    waiting: Vec<Raw>,
    out: String,
}

/// An entry that holds a secret is written as `search_logs` reads it, since a secret may show only once colours,
/// escapes and wrapping are taken off. Every other line stays as it is, and each keeps its number.
pub fn masked_in_place(text: &str, cancel: &Cancel) -> Result<String, Cancelled> {
    let mut splitter = Splitter::new(Calendar::of("", None));
    let mut writer = Writer { lines: text.split_inclusive('\n'), written: 0, waiting: Vec::new(), out: String::new() };
    for line in text.split_inclusive('\n').map(Some).chain([None]) {
        cancel.check()?;
        for entry in splitter.split(line) {
            if writer.waiting.last().is_some_and(|last| last.last_line < entry.line) {
                writer.write_waiting();
            }
            writer.waiting.push(entry);
        }
    }
    writer.write_waiting();
    // The pieces of a line that was never finished are in no entry.
    Ok(writer.out + &mask(writer.lines.collect()))
}

impl Writer<'_> {
    fn write_waiting(&mut self) {
        let entries = std::mem::take(&mut self.waiting);
        let Some((first, last)) = entries.first().zip(entries.last()) else { return };
        let numbers = std::mem::replace(&mut self.written, last.last_line) + 1..=last.last_line;
        let lines = numbers.zip(&mut self.lines);
        let masked: Vec<_> = entries.iter().map(|entry| mask(entry.text.clone())).collect();
        if !masked.iter().any(|text| text.contains(PLACEHOLDER)) {
            return self.out.extend(lines.map(|(_, line)| line));
        }
        let mut rows = entries.iter().zip(&masked).flat_map(|(entry, text)| {
            text.lines().filter(|row| entry.form != Form::Fields || !row.is_empty()).map(str::trim_end)
        });

        for (number, line) in lines {
            // Before its first line lie blank ones, or the earlier pieces of that line.
            let count = if number == last.last_line { usize::MAX } else { usize::from(number >= first.line) };
            self.out += &Vec::from_iter(rows.by_ref().take(count)).join(" ");
            self.out.extend(line.ends_with('\n').then_some('\n'));
        }
    }
}
