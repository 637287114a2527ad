//! Whether two paths are so alike that one may be a slip for the other.

/// How far a documented endpoint is from a served one, and in what. None where they are not alike.
pub fn nearness(documented: &[String], actual: &[String], is_same_method: bool) -> Option<(usize, &'static str)> {
    let shared_end = documented.iter().rev().zip(actual.iter().rev()).take_while(|(a, b)| a == b).count();
    let differing: Vec<_> = documented.iter().zip(actual).filter(|(a, b)| a != b).take(2).collect();
    let is_prefix_word = |segment: &String| {
        ["api", "rest", "{}"].contains(&segment.as_str())
            || segment.strip_prefix('v').is_some_and(|it| it.parse::<f32>().is_ok())
    };
    let starts = [documented, actual].map(|path| &path[..path.len() - shared_end]);
    let named = actual[actual.len() - shared_end..].iter().filter(|segment| *segment != "{}").count();
    match differing[..] {
        [] if documented.len() == actual.len() => Some((1, "method")),
        _ if !is_same_method => None,
        _ if named > 0 && starts.iter().all(|start| start.iter().all(is_prefix_word)) => Some((0, "prefix")),
        _ if named > 0 && starts.iter().any(|start| start.is_empty()) && !starts.concat().contains(&"{}".into()) => {
            Some((2, "prefix"))
        }
        [(a, b)] if documented.len() == actual.len() => {
            let [a, b] = [a, b].map(|segment| segment.to_lowercase().replace(['-', '_'], ""));
            (a.len().min(b.len()) > 2 && is_within_one_slip(&a, &b)).then_some((0, "spelling"))
        }
        _ => None,
    }
}

/// One letter added, lost or changed, or two swapped.
fn is_within_one_slip(a: &str, b: &str) -> bool {
    let start: usize = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(it, _)| it.len_utf8()).sum();
    let (a, b) = (&a[start..], &b[start..]);
    let end: usize =
        a.chars().rev().zip(b.chars().rev()).take_while(|(a, b)| a == b).map(|(it, _)| it.len_utf8()).sum();
    let (a, b) = (&a[..a.len() - end], &b[..b.len() - end]);
    match a.chars().count().max(b.chars().count()) {
        2 => a.chars().eq(b.chars().rev()),
        differing => differing < 2,
    }
}
