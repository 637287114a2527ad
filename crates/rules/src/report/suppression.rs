//! Comments that silence a finding: `throughline-ignore weak-hash, eval: the reason`.

use std::collections::BTreeMap;

use crate::lexer::{self, Lines, Token};
use crate::{Finding, RuleSet};

const MARK: &str = "throughline-ignore";

/// For each line that such comments silence, the words after their marks.
#[derive(Default)]
pub(super) struct Suppressions<'t>(BTreeMap<usize, Vec<&'t str>>);

impl<'t> Suppressions<'t> {
    pub fn new(text: &'t str, tokens: &[Token]) -> Self {
        if !text.contains(MARK) {
            return Self::default();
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
            let is_alone = matches!((lines.before(comment.start).trim(), after.trim()), ("", "") | ("{", "}"));
            let line = if is_alone { last_line + 1 } else { lines.number_at(comment.start + lead.len()) };
            (is_order && is_whole).then(|| (line, words.lines().next().unwrap_or_default()))
        };
        let mut all = Self::default();
        for (line, words) in lexer::comments(tokens).filter_map(suppression) {
            all.0.entry(line).or_default().push(words);
        }
        all
    }

    pub fn silence(&self, finding: &Finding, rules: &RuleSet) -> bool {
        // A misspelt id must not pass for a reason, which would silence every rule.
        let is_id = |word: &&str| {
            let has_the_look = word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '@')
                && word.contains(|c: char| c.is_ascii_digit() || "-_/".contains(c));
            has_the_look || *word == finding.rule || rules.rule(word).is_some()
        };
        self.0.get(&finding.line).into_iter().flatten().any(|words| {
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
