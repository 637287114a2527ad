//! The stretches of a page between an opening and a closing mark, found in one pass.
//!
//! A regular expression with several such pairs reads to the end of the text for each mark that is never closed.

use std::ops::Range;

/// An opening and a closing mark, in ASCII.
pub type Marks = (&'static str, &'static str);

pub struct Stretch {
    pub open: &'static str,
    pub whole: Range<usize>,
    pub inside: Range<usize>,
}

/// In order. Where several pairs open at one place, the first that is closed counts.
pub fn stretches(text: &str, pairs: &[Marks]) -> Vec<Stretch> {
    let (mut found, mut closable, mut at) = (Vec::new(), pairs.to_vec(), 0);
    while at < text.len() {
        let rest = &text.as_bytes()[at..];
        let Some(pair) =
            closable.iter().position(|(open, _)| rest[0] == open.as_bytes()[0] && rest.starts_with(open.as_bytes()))
        else {
            at += 1;
            continue;
        };
        let (open, close) = closable[pair];
        let start = at + open.len();
        let Some(end) = text[start..].find(close).map(|length| start + length) else {
            closable.remove(pair);
            continue;
        };
        // Handlebars may open with three braces.
        let extra = usize::from(text[start..].starts_with('{') && text[end..].starts_with("}}}"));
        found.push(Stretch { open, whole: at..end + close.len() + extra, inside: start..end });
        at = end + close.len() + extra;
    }
    found
}

/// `text` with `filler` for each stretch, and every line where it was.
pub fn replaced(text: &str, pairs: &[Marks], filler: &str) -> String {
    let (mut kept, mut done) = (String::with_capacity(text.len()), 0);
    for Stretch { whole, .. } in stretches(text, pairs) {
        kept.extend([&text[done..whole.start], filler, &line_ends(&text[whole.clone()])]);
        done = whole.end;
    }
    kept + &text[done..]
}

pub fn line_ends(text: &str) -> String {
    "\n".repeat(text.matches('\n').count())
}
