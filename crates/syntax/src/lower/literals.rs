//! The values of literals: their escapes, their holes and the lines that they span.

use std::borrow::Cow;

use tree_sitter::Node;

use super::{Grammar, Lowering};
use crate::{ExprKind, Text};

impl<G: Grammar> Lowering<'_, G> {
    pub fn literal(&mut self, text: &str) -> Text {
        self.lines_of_text(text, |line| line.into())
    }

    fn lines_of_text(&mut self, written: &str, value: impl Fn(&str) -> Cow<str>) -> Text {
        let (start, starts_before) = (self.unit.texts.len(), self.unit.line_starts.len());
        for line in written.split_inclusive('\n') {
            self.unit.texts.push_str(&value(line));
            self.unit.line_starts.extend(line.ends_with('\n').then_some(self.unit.texts.len() as u32));
        }
        let text = Text::new(start..self.unit.texts.len());
        // So that a line that starts at its very end is not taken for one of the next literal.
        self.unit.texts.extend((self.unit.line_starts.len() > starts_before).then_some(' '));
        text
    }

    /// The value of a string's text, with the escapes that these languages share.
    pub fn unescaped(&mut self, written: &str) -> Text {
        self.lines_of_text(written, |line| without_escapes(line).into())
    }

    /// The string in `bytes`, whose `holes` are filled by expressions.
    pub fn interpolated(
        &mut self,
        bytes: std::ops::Range<usize>,
        holes: &[(Node, Option<Node>)],
        is_raw: bool,
        line: u32,
    ) -> ExprKind {
        let piece = |lowering: &mut Self, start: usize, end: usize| {
            let written = lowering.source.text.get(start..end).unwrap_or_default();
            ExprKind::Str(if is_raw { lowering.literal(written) } else { lowering.unescaped(written) })
        };
        if holes.is_empty() {
            return piece(self, bytes.start, bytes.end);
        }
        let (mut parts, mut start, mut line) = (Vec::new(), bytes.start, line);
        for (hole, value) in holes {
            let before = piece(self, start, hole.start_byte());
            parts.extend([self.push(before, line), self.expr(*value)]);
            line += self.source.text.get(start..hole.end_byte()).unwrap_or_default().matches('\n').count() as u32;
            start = hole.end_byte();
        }
        let last = piece(self, start, bytes.end);
        parts.push(self.push(last, line));
        parts.retain(|part| self.unit.string(*part) != Some(""));
        ExprKind::Template(self.list(&parts))
    }
}

fn without_escapes(written: &str) -> String {
    let mut value = String::with_capacity(written.len());
    let mut rest = written;
    while let Some((before, after)) = rest.split_once('\\') {
        value.push_str(before);
        let mut chars = after.chars();
        let coded = |digits: usize| char::from_u32(u32::from_str_radix(after.get(1..=digits)?, 16).ok()?);
        let letter = chars.next();
        rest = chars.as_str();
        match (letter, coded(2), coded(4)) {
            (Some('n'), ..) => value.push('\n'),
            (Some('t'), ..) => value.push('\t'),
            (Some('r'), ..) => value.push('\r'),
            (Some('x'), Some(code), _) | (Some('u'), _, Some(code)) => {
                value.push(code);
                rest = &rest[if letter == Some('x') { 2 } else { 4 }..];
            }
            (Some('\n') | None, ..) => {}
            (Some(other), ..) if other.is_alphanumeric() => value.extend(['\\', other]),
            (Some(other), ..) => value.push(other),
        }
    }
    value.push_str(rest);
    value.replace("\r\n", "\n")
}
