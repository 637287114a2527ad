//! Taking off what pasting puts around code. Every line keeps its number.

/// Markdown around the code becomes empty lines. Also gives the fence's language.
pub fn without_fences(code: &str) -> (String, Option<&str>) {
    fn fence(line: &str) -> Option<(&str, &str)> {
        let (line, mark) = (line.trim(), line.trim().chars().next().filter(|mark| "`~".contains(*mark))?);
        let label = line.trim_start_matches(mark);
        Some(line.split_at(line.len() - label.len())).filter(|(marks, label)| marks.len() >= 3 && !label.contains(mark))
    }
    // A fence further in may be in a string or a comment.
    let mut outer_lines = [code.trim().lines().next(), code.trim().lines().next_back()].into_iter().flatten();
    let fences = code.lines().filter_map(fence).count();
    let starts_with_one = outer_lines.next().and_then(fence).is_some();
    if !starts_with_one && (fences < 2 || outer_lines.next().and_then(fence).is_none()) {
        return (code.into(), None);
    }
    let (mut open, mut first_label) = (None::<&str>, None);
    let lines = code.lines().map(|line| {
        match (open, fence(line)) {
            (None, Some((marks, label))) => {
                (open, first_label) = (Some(marks), first_label.or(label.split_whitespace().next()))
            }
            (Some(opening), Some((marks, ""))) if marks.starts_with(opening) => open = None,
            (Some(_), _) => return line,
            (None, None) => {}
        }
        ""
    });
    (Vec::from_iter(lines).join("\n"), first_label)
}

/// Takes the first line's indentation from every line that has it.
pub fn without_indent(code: &str) -> String {
    let first =
        code.lines().find(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')).unwrap_or_default();
    let indent = &first[..first.len() - first.trim_start().len()];
    Vec::from_iter(code.lines().map(|line| line.strip_prefix(indent).unwrap_or(line))).join("\n")
}
