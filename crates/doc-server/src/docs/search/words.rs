//! Text to the terms that a search compares.

use rust_stemmers::{Algorithm, Stemmer};
use throughline_core::secrets::PLACEHOLDER;

/// A longer run of letters is a hash or encoded data.
const LONGEST_WORD: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Chinese gives each character and each pair.
    Index,
    /// Chinese gives pairs, and a character only where it stands alone.
    Query,
}

/// Calls `take` with each term, and the byte at which its word starts. A masked value gives none.
pub fn each_term(text: &str, purpose: Purpose, mut take: impl FnMut(String, usize)) {
    let stemmer = Stemmer::create(Algorithm::English);
    let text = text.replace(PLACEHOLDER, &" ".repeat(PLACEHOLDER.len()));
    let characters: Vec<_> = text.char_indices().map(|(offset, c)| (offset, narrow(c))).collect();
    let class = |c: char| (is_unspaced(c), c.is_alphanumeric() || c == '_');
    for run in characters.chunk_by(|a, b| class(a.1) == class(b.1)) {
        let spelled = |part: &[(usize, char)]| {
            part.iter().filter(|(_, c)| *c != '_').flat_map(|(_, c)| c.to_lowercase()).collect::<String>()
        };
        match class(run[0].1) {
            (true, true) => {
                let singles = run.chunks(1).filter(|_| purpose == Purpose::Index || run.len() == 1);
                singles.chain(run.windows(2)).for_each(|part| take(spelled(part), part[0].0));
            }
            (false, true) if run.len() <= LONGEST_WORD => {
                let parts = parts(run);
                // The whole name too, so that `userId`, `user_id` and `userid` meet.
                for part in parts.iter().copied().chain((parts.len() > 1).then_some(run)) {
                    take(stemmer.stem(&spelled(part)).into_owned(), part[0].0);
                }
            }
            _ => {}
        }
    }
}

/// The words of a name in camelCase or snake_case.
fn parts(name: &[(usize, char)]) -> Vec<&[(usize, char)]> {
    let mut parts = Vec::new();
    for word in name.split(|(_, c)| *c == '_').filter(|word| !word.is_empty()) {
        let is_lower = |index: usize| word.get(index).is_some_and(|(_, c)| c.is_lowercase());
        let mut start = 0;
        for index in (1..word.len()).filter(|index| word[*index].1.is_uppercase()) {
            // `HTTPServer` has two words, but `URLs` and `OAuth` have one.
            if is_lower(index - 1) || index - start > 1 && is_lower(index + 1) && is_lower(index + 2) {
                parts.push(&word[start..index]);
                start = index;
            }
        }
        parts.push(&word[start..]);
    }
    parts
}

/// True in the scripts that are written without spaces: Chinese, and Japanese and Korean with it.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// The ASCII character for a full-width one, as Chinese input methods type them.
fn narrow(c: char) -> char {
    match c {
        '！'..='～' => char::from_u32(c as u32 - '！' as u32 + '!' as u32).unwrap_or(c),
        _ => c,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_paths_and_chinese_are_split() {
        for (text, purpose, expected) in [
            ("Cancelled orders", Purpose::Index, "cancel order"),
            ("/v1/refresh-tokens", Purpose::Index, "v1 refresh token"),
            ("userId user_id", Purpose::Index, "user id userid user id userid"),
            ("HTTPServer OAuth", Purpose::Index, "http server httpserver oauth"),
            ("用ＪＷＴ登录 [redacted]", Purpose::Index, "用 jwt 登 录 登录"),
            ("取消订单 税", Purpose::Query, "取消 消订 订单 税"),
        ] {
            let mut terms = Vec::new();
            each_term(text, purpose, |term, _| terms.push(term));
            assert_eq!(terms.join(" "), expected);
        }
    }
}
