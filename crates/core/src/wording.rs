//! The phrases that replies and errors share.

/// The first line of a report or a transcript. Left in a project, one would else pass for documents of its API.
pub const OWN_MARKDOWN: &str = "<!-- Written by Throughline -->";

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a, b and 7 more".
pub fn first_few(names: &[impl AsRef<str>], most: usize) -> String {
    let shown = names.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(most) {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// "812 B", "1.4 KB", "20 MB".
pub fn size(bytes: u64) -> String {
    let (unit, name) = match bytes {
        ..1024 => return format!("{bytes} B"),
        1024..1_048_576 => (1024.0, "KB"),
        _ => (1_048_576.0, "MB"),
    };
    let amount = bytes as f64 / unit;
    format!("{amount:.*} {name}", usize::from(amount < 10.0))
}

/// The candidate that `given` most likely stands for, if any is close.
pub fn nearest<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing two texts takes the product of their lengths, and no one mistypes a longer one by hand.
    const LONGEST: usize = 120;
    let given = given.to_lowercase();
    let length = Some(given.chars().count()).filter(|length| *length <= LONGEST)?;
    let closeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let other = candidate.chars().count();
        // No spelling is closer than the lengths are.
        let at_best = length.min(other) as f64 / length.max(other).max(1) as f64;
        let one_holds_the_other =
            given.len().min(candidate.len()) > 2 && (candidate.contains(&given) || given.contains(&candidate));
        match at_best {
            _ if one_holds_the_other => 0.5 + at_best / 2.0,
            ..0.5 => 0.0,
            _ => strsim::normalized_damerau_levenshtein(&given, &candidate),
        }
    };
    candidates
        .into_iter()
        .map(|candidate| (closeness(candidate), candidate))
        .filter(|(closeness, _)| *closeness >= 0.5)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, candidate)| candidate)
}

/// " Did you mean `x`?", or nothing where no candidate is close.
pub fn did_you_mean<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(given, candidates).map(|name| format!(" Did you mean `{name}`?")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearest_forgives_typos_case_and_short_forms() {
        let names = ["file_path", "start_line", "end_line", "revision"];
        for (given, meant) in [("path", "file_path"), ("filePath", "file_path"), ("revison", "revision")] {
            assert_eq!(nearest(given, names), Some(meant));
        }
        assert_eq!(nearest("colour", names), None);
    }

    #[test]
    fn sizes_are_short() {
        assert_eq!([size(812), size(1434), size(20 << 20)], ["812 B", "1.4 KB", "20 MB"]);
    }
}
