//! The lines of a spec's outer keys, told from indentation. That serves YAML and indented JSON alike.

use std::collections::HashMap;

/// Deep enough for `components`, `pathItems`, a name, a method and its `security`.
const DEPTH: usize = 5;

/// A line by its parent's line (0 at the top) and its key.
pub(crate) struct KeyLines(HashMap<(usize, String), usize>);

impl KeyLines {
    pub fn of(text: &str, lines_before: usize) -> Self {
        let mut lines = HashMap::new();
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (number, line) in (lines_before + 1..).zip(text.lines()) {
            let Some(key) = key_of(line.trim_start()) else { continue };
            let indent = line.len() - line.trim_start().len();
            open.retain(|(outer_indent, _)| *outer_indent < indent);
            if open.len() < DEPTH {
                lines.entry((open.last().map_or(0, |(_, line)| *line), key.to_owned())).or_insert(number);
                open.push((indent, number));
            }
        }
        Self(lines)
    }

    /// The line of the last of `keys` that has one of its own.
    pub fn line(&self, keys: &[String]) -> usize {
        let step = |parent: usize, key: &String| self.0.get(&(parent, key.clone())).copied().ok_or(parent);
        keys.iter().try_fold(0, step).unwrap_or_else(|nearest| nearest).max(1)
    }
}

fn key_of(line: &str) -> Option<&str> {
    match line.chars().next()? {
        '#' => None,
        quote @ ('"' | '\'') => {
            line[1..].split_once(quote).filter(|(_, rest)| rest.trim_start().starts_with(':')).map(|(key, _)| key)
        }
        _ => line.split_once(": ").map(|(key, _)| key).or_else(|| line.trim_end().strip_suffix(':')).map(str::trim_end),
    }
}
