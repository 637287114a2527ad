//! Bytes to text, and text to what fits on a line.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// The most characters of one line that a reply shows.
pub const LINE_LIMIT: usize = 400;

/// How much of a file's start decides whether it is binary. Git looks as far.
pub const BINARY_PROBE: usize = 8000;

/// How much of a file, from its first byte outside ASCII, decides its encoding.
const ENCODING_PROBE: usize = 1 << 20;

pub fn is_utf16(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

pub fn is_binary(bytes: &[u8]) -> bool {
    !is_utf16(bytes) && memchr::memchr(0, &bytes[..bytes.len().min(BINARY_PROBE)]).is_some()
}

/// True where a carriage return alone ends each line. Among line feeds it ends none, as in git.
pub fn ends_lines_with_cr(bytes: &[u8]) -> bool {
    memchr::memchr(b'\n', bytes).is_none() && memchr::memchr(b'\r', bytes).is_some() && !is_binary(bytes)
}

/// Text with `\n` line ends and no byte order mark, and the name of the encoding that it came from.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, &'static str) {
    // The detector gives the same verdict on valid UTF-8, a hundred times slower.
    let guess = if Encoding::utf8_valid_up_to(bytes) == bytes.len() {
        UTF_8
    } else {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + ENCODING_PROBE);
        detector.feed(&bytes[..end], end == bytes.len());
        // A few Chinese characters fit several encodings; the hint settles that for GBK.
        detector.guess(Some(b"cn"), Utf8Detection::Allow)
    };
    let (text, encoding, _) = guess.decode(bytes);
    let line_end = if ends_lines_with_cr(bytes) { "\r" } else { "\r\n" };
    let text = if text.contains('\r') { Cow::Owned(text.replace(line_end, "\n")) } else { text };
    (text, encoding.name())
}

/// At most `limit` characters of `line`, with `…` in place of the rest.
pub fn clip(line: &str, limit: usize) -> Cow<'_, str> {
    match line.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", &line[..end])),
        None => Cow::Borrowed(line),
    }
}

/// At most [`LINE_LIMIT`] characters of `line`, around the byte at `focus`.
pub fn window(line: &str, focus: usize) -> Cow<'_, str> {
    if line.chars().nth(LINE_LIMIT).is_none() {
        return Cow::Borrowed(line);
    }
    let before = &line[..line.floor_char_boundary(focus)];
    match before.char_indices().nth_back(LINE_LIMIT / 3) {
        Some((start, _)) if start > 0 => Cow::Owned(format!("…{}", clip(&line[start..], LINE_LIMIT - 2))),
        _ => clip(line, LINE_LIMIT - 1),
    }
}

/// `text` on one line, so that it cannot pass for another row of a reply.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// More backticks than any run in `code`, so that nothing in it can end the span or the block that they open.
pub fn backticks_around(code: &str, at_least: usize) -> String {
    let longest = code.split(|sign| sign != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(at_least.max(longest + 1))
}

/// A Markdown block of code.
pub fn code_block(language: &str, code: &str) -> String {
    let fence = backticks_around(code, 3);
    format!("{fence}{language}\n{}\n{fence}", code.trim_end_matches('\n'))
}

/// Whether a list of words, written as one string, holds exactly `word`.
pub fn listed(word: &str, list: &str) -> bool {
    // Most words are not in the list, which a plain search shows fastest.
    list.contains(word) && list.split_ascii_whitespace().any(|known| known == word)
}

/// Whether a list of words, written as one string, holds `word` in any letter case.
pub fn among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// A name as a row shows it: quoted and escaped where it holds a line break or the like.
pub fn printable(name: &str) -> Cow<'_, str> {
    if name.contains(char::is_control) { Cow::Owned(format!("{name:?}")) } else { Cow::Borrowed(name) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_and_line_end_gives_the_same_text() {
        for text in ["// 订单\nint a;\n", "名\n", "// 根据编号查询订单，并返回详细信息\n"] {
            let crlf = text.replace('\n', "\r\n");
            let marked = format!("\u{feff}{crlf}");
            let forms: [(Vec<u8>, &str); 5] = [
                (text.into(), "UTF-8"),
                (marked.clone().into(), "UTF-8"),
                (encoding_rs::GBK.encode(&crlf).0.into(), "GBK"),
                (marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), "UTF-16LE"),
                (marked.encode_utf16().flat_map(u16::to_be_bytes).collect(), "UTF-16BE"),
            ];
            for (bytes, encoding) in forms {
                assert!(!is_binary(&bytes));
                assert_eq!(decode(&bytes), (text.into(), encoding));
            }
        }
    }

    #[test]
    fn western_text_survives_the_chinese_hint() {
        let text = "titre=Café à emporter\n";
        assert_eq!(decode(&encoding_rs::WINDOWS_1252.encode(text).0).0, text);
    }

    #[test]
    fn a_window_holds_its_focus_and_the_limit() {
        let line = format!("{}HIT{}", "订".repeat(900), "b".repeat(900));
        let shown = window(&line, 2700);
        assert!(shown.starts_with('…') && shown.ends_with('…') && shown.contains("订HITb"));
        assert_eq!(shown.chars().count(), LINE_LIMIT);
    }
}
