//! Comments that silence a finding: `throughline-ignore weak-hash, eval: the reason`.

use crate::lexer::{self, Lines, Token};
use crate::{Finding, RuleSet};

const MARK: &str = "throughline-ignore";

/// For each such comment in a file, the line that it silences and the words after its mark.
pub(super) struct Suppressions<'t>(Vec<(usize, &'t str)>);

impl<'t> Suppressions<'t> {
    pub fn new(text: &'t str, tokens: &[Token]) -> Self {
        if !text.contains(MARK) {
            return Self(Vec::new());
        }
        let lines = Lines::new(text);
        let suppression = |comment: std::ops::Range<usize>| {
            let (lead, words) = text[comment.clone()].split_once(MARK)?;
            // A sentence about the mark is no order. Another tool's directive may stand in front.
            let is_order = lead.trim_end_matches([' ', '\t']).ends_with(|c: char| "/*#!;-\n".contains(c));
            let is_whole = !words.starts_with(|c: char| c.is_alphanumeric()) && !is_longer_word(words);
            let last_line = lines.number_at(comment.end);
            let after = &lines.text(last_line)[lines.before(comment.end).len()..];
            // JSX wraps a comment in braces.
            let is_alone = ["", "{}"].contains(&[lines.before(comment.start).trim(), after.trim()].concat().as_str());
            let line = if is_alone { last_line + 1 } else { lines.number_at(comment.start + lead.len()) };
            (is_order && is_whole).then(|| (line, words.lines().next().unwrap_or_default()))
        };
        Self(lexer::comments(tokens).filter_map(suppression).collect())
    }

    pub fn silence(&self, finding: &Finding, rules: &RuleSet) -> bool {
        // A misspelt id must not pass for a reason, which would silence every rule.
        let is_id = |word: &&str| {
            let has_the_look = word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '@')
                && word.contains(|c: char| c.is_ascii_digit() || "-_/".contains(c));
            has_the_look || *word == finding.rule || rules.rule(word).is_some()
        };
        self.0.iter().filter(|(line, _)| *line == finding.line).any(|(_, words)| {
            let words = words.split("--").next().unwrap_or_default().trim_end_matches(['*', '/', '}']);
            let words =
                words.split([' ', '\t', ',', '[', ']', '(', ')']).map(|word| word.trim_matches([':', '.', ';', '=']));
            let ids: Vec<_> = words.filter(|word| !word.is_empty()).take_while(is_id).collect();
            ids.is_empty() || ids.contains(&finding.rule.as_str())
        })
    }
}

/// As in `throughline-ignore-file`, which is not ours.
fn is_longer_word(after_mark: &str) -> bool {
    after_mark.strip_prefix(['-', '_']).is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
}
