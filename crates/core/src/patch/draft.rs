//! One file under edit: each line both as replies show it and as it is saved.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::secrets::PLACEHOLDER;
use crate::{Document, text};

#[derive(Clone)]
pub struct Draft {
    /// None for a new file.
    pub original: Option<Vec<u8>>,
    /// The lines of `original` that hold a secret, as ranges of its bytes.
    pub secrets: Vec<Range<usize>>,
    encoding: &'static Encoding,
    mark_length: usize,
    lines: Vec<Line>,
}

#[derive(Clone)]
struct Line {
    shown: String,
    saved: Vec<u8>,
    is_secret: bool,
}

impl Draft {
    pub fn of_new_file() -> Self {
        Self { original: None, secrets: Vec::new(), encoding: UTF_8, mark_length: 0, lines: Vec::new() }
    }

    pub fn of(path: &str, bytes: Vec<u8>) -> Result<Self> {
        let document = Document::decode(path, &bytes).with_context(|| format!("`{path}` is a binary file"))?;
        let encoding = Encoding::for_label(document.encoding().as_bytes()).context("an encoding has its own name")?;
        let mark_length = Encoding::for_bom(&bytes).map_or(0, |(_, length)| length);
        let end = encode(if text::ends_lines_with_cr(&bytes) { "\r" } else { "\n" }, encoding)?;
        let ends =
            bytes.chunks(end.len()).zip(1..).filter(|(unit, _)| *unit == end).map(|(_, count)| count * end.len());
        let texts = document.masked().split_inclusive('\n').zip(document.raw().split_inclusive('\n'));
        let (mut lines, mut secrets, mut start) = (Vec::new(), Vec::new(), mark_length);
        for ((shown, raw), end) in texts.zip(ends.chain([bytes.len()])) {
            secrets.extend((shown != raw).then_some(start..end));
            lines.push(Line { shown: shown.into(), saved: bytes[start..end].into(), is_secret: shown != raw });
            start = end;
        }
        ensure!(start == bytes.len(), "`{path}` is not valid {}, so its lines cannot be told apart", encoding.name());
        Ok(Self { original: Some(bytes), secrets, encoding, mark_length, lines })
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mark = &self.original.as_deref().unwrap_or_default()[..self.mark_length];
        mark.iter().chain(self.lines.iter().flat_map(|line| &line.saved)).copied().collect()
    }

    pub fn replace(&mut self, old: &str, new: &str) -> Result<()> {
        let text = String::from_iter(self.lines.iter().map(|line| line.shown.as_str()));
        let start = text.find(old).filter(|start| text.rfind(old) == Some(*start));
        let start = start.context("`old` must be in it exactly once")?;
        let (before, after) = (&text[..start], &text[start + old.len()..]);
        let head = [&before[before.rfind('\n').map_or(0, |at| at + 1)..], new].concat();
        // The next line is left alone only if the edit neither ends inside it nor is joined to it.
        let spares_next = old.ends_with('\n') && (head.is_empty() || head.ends_with('\n'));
        let tail = after.split_inclusive('\n').next().filter(|_| !spares_next).unwrap_or_default();
        let first = before.matches('\n').count();
        let touched = first..(first + old.matches('\n').count() + usize::from(!spares_next)).min(self.lines.len());

        if let Some(at) = touched.clone().find(|at| self.lines[*at].is_secret) {
            bail!(
                "line {} holds a masked secret. Leave that line out of every edit: only the user can change it",
                at + 1
            );
        }
        ensure!(!new.contains(PLACEHOLDER), "`new` holds {PLACEHOLDER}, which only stands for a masked secret");
        let block = head + tail;
        let lines = block.split_inclusive('\n').map(|shown| self.line(shown, touched.clone()));
        let lines = lines.collect::<Result<Vec<_>>>()?;
        self.lines.splice(touched, lines);
        Ok(())
    }

    /// A line in place of `touched`. One that stays as it was keeps its bytes, and a new one ends as its neighbours do.
    fn line(&self, shown: &str, touched: Range<usize>) -> Result<Line> {
        if let Some(same) = self.lines[touched.clone()].iter().find(|line| line.shown == shown) {
            return Ok(same.clone());
        }
        ensure!(
            !shown.contains(char::REPLACEMENT_CHARACTER),
            "a line of the edit has bytes that are not valid {}, which would be lost",
            self.encoding.name()
        );
        let neighbour = self.lines.iter().take(touched.start + 1).rfind(|line| line.shown.ends_with('\n'));
        let is_used = |end: &&str| {
            neighbour.is_some_and(|line| encode(end, self.encoding).is_ok_and(|end| line.saved.ends_with(&end)))
        };
        let end = ["\r\n", "\r"].into_iter().find(is_used).unwrap_or("\n");
        Ok(Line { shown: shown.into(), saved: encode(&shown.replace('\n', end), self.encoding)?, is_secret: false })
    }
}

fn encode(text: &str, encoding: &'static Encoding) -> Result<Vec<u8>> {
    // encoding_rs decodes UTF-16 and does not encode it.
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let unit = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return Ok(text.encode_utf16().flat_map(unit).collect());
    }
    let (bytes, _, is_lossy) = encoding.encode(text);
    ensure!(!is_lossy, "it is saved as {}, which lacks a character of: {}", encoding.name(), text.trim());
    Ok(bytes.into())
}
