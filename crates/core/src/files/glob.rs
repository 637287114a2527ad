//! The glob forms that tools take.

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobSet};

/// In bytes. It bounds the nesting of braces too.
const LONGEST_PATH_GLOB: usize = 4096;

/// Chooses files as ripgrep's `-g` does: a pattern with no `/` matches a name at any depth, and a
/// leading `!` excludes. Commas outside braces separate several patterns.
pub struct PathGlob {
    include: GlobSet,
    exclude: GlobSet,
}

impl PathGlob {
    pub fn new(patterns: &str) -> Result<Self> {
        const INVALID: &str = "`glob` is not valid; an example is *.{java,xml}";
        ensure!(patterns.len() <= LONGEST_PATH_GLOB, "`glob` is longer than the limit of {LONGEST_PATH_GLOB} bytes");
        let (mut include, mut exclude) = (Vec::new(), Vec::new());
        let mut depth = 0;
        let outer_comma = |c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            c == ',' && depth == 0
        };
        for pattern in patterns.split(outer_comma).map(str::trim).filter(|pattern| !pattern.is_empty()) {
            let (list, pattern) = match pattern.strip_prefix('!') {
                Some(rest) => (&mut exclude, rest),
                None => (&mut include, pattern),
            };
            let anchored = pattern.trim_end_matches('/').contains('/');
            let body = pattern.trim_start_matches("./").trim_matches('/');
            let whole = if anchored { body.to_owned() } else { format!("**/{body}") };
            let built = GlobBuilder::new(&whole).literal_separator(true).case_insensitive(true).build();
            list.push(built.context(INVALID)?);
        }
        Ok(Self { include: GlobSet::new(include).context(INVALID)?, exclude: GlobSet::new(exclude).context(INVALID)? })
    }

    /// An anchored pattern may be written from the root or from `start`, the folder in question.
    /// A pattern that matches a folder matches all that it holds.
    pub fn matches(&self, path: &str, start: &str) -> bool {
        let any = |globs: &GlobSet| {
            let with_folders = std::iter::successors(Some(path), |path| path.rsplit_once('/').map(|(up, _)| up));
            with_folders
                .flat_map(|path| [Some(path), super::below(path, start).filter(|_| !start.is_empty())])
                .flatten()
                .any(|path| globs.is_match(path))
        };
        (self.include.is_empty() || any(&self.include)) && !any(&self.exclude)
    }
}

/// Matches a whole name, such as a table's, in any letter case. Only `*` and `?` are special.
#[derive(Clone, Debug)]
pub struct NameGlob(regex::Regex);

impl NameGlob {
    pub fn new(pattern: &str) -> Result<Self> {
        let body = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
        Ok(Self(regex::Regex::new(&format!("(?is)^{body}$")).context("the pattern is too long")?))
    }

    /// For a list in the config file.
    pub fn list(patterns: &[String]) -> Result<Vec<Self>> {
        patterns.iter().map(|pattern| Self::new(pattern.trim())).collect()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn path_globs_choose_files() {
        let cases = [
            ("*.java", "a/b/C.java", true),
            ("*.{java,xml}", "a/m.XML", true),
            ("*.java, *.xml", "m.xml", true),
            ("*.java,!*Test.java", "a/CTest.java", false),
            ("!test/", "a/test/C.java", false),
            ("a/*.java", "a/b/C.java", false),
            ("b/*.java", "a/b/C.java", true),
            ("a/**/*.java", "a/b/C.java", true),
        ];
        for (pattern, path, expected) in cases {
            assert_eq!(PathGlob::new(pattern).unwrap().matches(path, "a"), expected, "{pattern} on {path}");
        }
    }

    #[test]
    fn name_globs_take_other_signs_as_text() {
        assert!(NameGlob::new("/orders/{id}*").unwrap().matches("/Orders/{id}/items"));
        assert!(!NameGlob::new("a.b").unwrap().matches("axb"));
    }
}
