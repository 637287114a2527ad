//! The YAML in a script's `@swagger` and `@openapi` comments. The code around them is not read.

use std::sync::LazyLock;

use regex::Regex;
use throughline_core::files::{file_name, is_test_file};
use throughline_core::text::among;

use crate::operations::METHODS;

const EXTENSIONS: &str = "js jsx mjs cjs ts tsx mts cts";
/// The parts of a name such as `orders.test.js` that mark a test, or a compiler's copy.
const PASSED_OVER: &str = "test spec e2e e2e-spec cy min d";

/// True for a script whose comments may describe the project's API.
pub(crate) fn may_hold_comments(path: &str) -> bool {
    let mut suffixes = file_name(path).split('.').skip(1).collect::<Vec<_>>();
    suffixes.pop().is_some_and(|extension| among(extension, EXTENSIONS))
        && !suffixes.iter().any(|suffix| among(suffix, PASSED_OVER))
        && !is_test_file(path)
}

/// The YAML after each tag, with the number of lines that come before it.
pub(crate) fn blocks(script: &str) -> impl Iterator<Item = (usize, String)> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[^\S\n]*(?:/\*+|\*)?[^\S\n]*@(?:swagger|openapi)(?:[^\S\n]*$|[ \t]+(/.*)$)")
            .expect("a fixed pattern")
    });
    let (mut counted, mut lines_before, mut comment_end) = (0, 0, None);
    let mut tags = TAG.captures_iter(script).peekable();
    let blocks = std::iter::from_fn(move || {
        let found = tags.next()?;
        let start = found.get(1).map_or(found.get_match().end(), |path| path.start());
        // Each byte is searched once, however many tags one comment has.
        let opening = script[counted..start].rfind("/*").map(|at| counted + at);
        if let Some(opening) = opening.filter(|opening| comment_end < Some(*opening)) {
            comment_end = Some(opening + script[opening..].find("*/")?);
        }
        lines_before += script[counted..start].matches('\n').count();
        counted = start;
        let next_tag = tags.peek().map_or(script.len(), |next| next.get_match().start());
        let text = comment_end.and_then(|end| script.get(start..end.min(next_tag)));
        Some(text.map(|text| (lines_before, unwrapped(text.trim_end_matches('*')))))
    });
    blocks.flatten()
}

/// A comment's text up to its next tag, without the stars and the margin.
fn unwrapped(comment: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let without_star = |line: &str| {
        let line = line.trim_start().strip_prefix('*').unwrap_or(line);
        let text = line.trim_start();
        // YAML forbids the tabs and wide spaces that editors leave in a margin.
        let width = line[..line.len() - text.len()].chars().map(|space| if space == '\t' { 2 } else { 1 }).sum();
        " ".repeat(width) + &text.replace('\u{a0}', " ")
    };
    let (mut lines, mut margin) = (Vec::new(), usize::MAX);
    for line in comment.split('\n').map(without_star) {
        if line.trim_start().starts_with('@') && indent(&line) <= margin {
            break;
        }
        if !line.trim().is_empty() {
            margin = margin.min(indent(&line));
        }
        lines.push(line);
    }
    // swagger-jsdoc trims the first line alone, so a method may stand level with its path.
    let mut written = lines.iter().enumerate().filter(|(_, line)| !line.trim().is_empty());
    let Some((first, _)) = written.next() else { return String::new() };
    let is_method = |line: &str| line.trim().strip_suffix(':').is_some_and(|key| METHODS.contains(&key));
    if written.next().is_some_and(|(_, line)| indent(line) == margin && is_method(line)) {
        margin = margin.saturating_sub(1);
    }
    let dedented = lines.iter().enumerate().map(|(index, line)| match index == first {
        true => line.trim_start(),
        false => &line[margin.min(indent(line))..],
    });
    dedented.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_keeps_its_lines_and_loses_its_frame() {
        let cases = [
            ("f();\n/**\n * Lists.\n * @swagger\n * /a:\n *   get: {}\n * @param x\n */", "\n\n\n\n/a:\n  get: {}"),
            ("/** @openapi\n  /a:\n    get: {}\n**/", "\n/a:\n  get: {}"),
            ("/**\n *@swagger\n *\t/a:\n *\t\tget: {}\n */", "\n\n/a:\n  get: {}"),
            ("/**\n * @swagger\n *  /a:\n *  get:\n *    x: 1\n */", "\n\n/a:\n get:\n   x: 1"),
            ("/**\n * @swagger /a:\n *   get: {}\n */", "\n/a:\n   get: {}"),
            ("/**\n *\u{a0}@swagger\n *\u{a0}/a:\u{a0}{}\n */", "\n\n/a: {}"),
            ("glob('src/**/*.js');\n/**\n * @swagger\n * /a: {}\n */", "\n\n\n/a: {}"),
        ];
        for (script, yaml) in cases {
            assert_eq!(
                blocks(script).map(|(before, block)| "\n".repeat(before) + block.trim_end()).collect::<Vec<_>>(),
                [yaml],
                "{script}"
            );
        }
    }

    #[test]
    fn a_tag_that_opens_no_comment_is_no_block() {
        for script in ["/* a */ x = `\n@swagger\n/a: {}\n`; /* b */", "/**\n * @swagger comments are read\n */"] {
            assert_eq!(blocks(script).count(), 0, "{script}");
        }
    }
}
