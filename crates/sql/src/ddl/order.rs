//! Which files of a folder are up steps, and the order in which their tool would run them.

use std::sync::LazyLock;

use regex::Regex;
use throughline_core::files::{file_name, folder_of};
use throughline_core::text::among;

/// The file names under which a tool keeps each migration in a folder of its own.
const IN_OWN_FOLDER: &str = "up.sql down.sql migration.sql";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    /// A dump, or a script with no number.
    Unnumbered,
    Numbered(Vec<u128>),
    /// Flyway's `R__`, which follow all the numbered ones.
    Repeatable,
    Down,
}

pub(super) fn step_of(path: &str) -> Step {
    static DOWN: LazyLock<Regex> = LazyLock::new(|| {
        let names = r"(?:^|[/.])(?:down|undo|rollback|revert)\.sql$|[_-](?:down|undo|rollback)\.sql$|(?:^|/)(?:down|undo|rollbacks?|revert)/";
        Regex::new(&format!(r"(?i){names}|(?:^|/)U\d[\d._]*__[^/]*$")).expect("a fixed pattern")
    });
    let name = file_name(path);
    // In a Flyway name, what follows `__` only describes, as in `V3__add_thumbs_down.sql`.
    if is_flyway(name) && !DOWN.is_match(&format!("{}/", folder_of(path))) {
        return if name.starts_with("R__") { Step::Repeatable } else { Step::Numbered(version(&name[1..])) };
    }
    if DOWN.is_match(path) {
        return Step::Down;
    }
    let numbers: Vec<_> =
        path.split('/').flat_map(|part| version(part.strip_prefix(['v', 'V']).unwrap_or(part))).collect();
    if numbers.is_empty() { Step::Unnumbered } else { Step::Numbered(numbers) }
}

/// True where the name shows that a migration tool, and not a person, decides what is run.
pub(super) fn is_tools(path: &str) -> bool {
    let name = file_name(path);
    is_flyway(name)
        || among(name, IN_OWN_FOLDER)
        || [".up.sql", ".down.sql"].iter().any(|ending| name.to_ascii_lowercase().ends_with(ending))
}

/// The folder that holds the whole series to which `path` belongs.
pub(super) fn series_of(path: &str) -> &str {
    let mut folder = folder_of(path);
    let is_one_step = |folder: &str| !version(file_name(folder).trim_start_matches(['v', 'V'])).is_empty();
    while is_one_step(folder) || among(file_name(folder), "up down undo rollback revert") {
        folder = folder_of(folder);
    }
    folder
}

/// The up steps among `paths`, in order, and the scripts beside them that their tool would not run.
pub(super) fn arrange<'a>(paths: &[&'a str], creates_tables: impl Fn(&str) -> bool) -> (Vec<&'a str>, Vec<&'a str>) {
    let mut steps: Vec<_> =
        paths.iter().map(|path| (step_of(path), *path)).filter(|(step, _)| *step != Step::Down).collect();
    steps.sort_by_cached_key(|(step, path)| {
        (step.clone(), *step == Step::Unnumbered && !creates_tables(path), natural(path))
    });
    // Flyway starts a new database from its last baseline.
    let is_baseline = |path: &str| is_flyway(file_name(path)) && file_name(path).starts_with('B');
    if let Some((start, baseline)) = steps.iter().rfind(|(_, path)| is_baseline(path)).cloned() {
        steps.retain(|(step, path)| *step > start || *path == baseline || *step == Step::Unnumbered);
    }
    let has_tool = paths.iter().any(|path| is_tools(path));
    let (run, strays): (Vec<_>, Vec<_>) =
        steps.into_iter().partition(|(step, path)| !has_tool || *step != Step::Unnumbered || is_tools(path));
    (run.into_iter().map(|(_, path)| path).collect(), strays.into_iter().map(|(_, path)| path).collect())
}

fn is_flyway(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(?:[VB]\d[\d._]*__|R__)").expect("a fixed pattern"));
    NAME.is_match(name)
}

/// The numbers that open a name. A time is one number however it is punctuated, since diesel has
/// written `20170307211844`, `2017-09-23-182408` and `2026-06-26-100902-0000` into one folder.
fn version(name: &str) -> Vec<u128> {
    static TIME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\d{4}[-_]\d\d[-_]\d\d[-_]\d{6}").expect("a fixed pattern"));
    let name = name.split("__").next().unwrap_or_default();
    let (time, rest) = name.split_at(TIME.find(name).map_or(0, |time| time.end()));
    let time = time.replace(['-', '_'], "").parse().ok();
    let numbers = rest.trim_start_matches('-').split(['.', '_', '-']).map_while(|digits| digits.parse().ok());
    time.into_iter().chain(numbers).collect()
}

/// Puts `v2` before `v10`.
fn natural(path: &str) -> String {
    static DIGITS: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").expect("a fixed pattern"));
    DIGITS.replace_all(path, |digits: &regex::Captures| format!("{:0>20}", &digits[0])).into_owned()
}
