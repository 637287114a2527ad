//! The files that `--logs` names. Each path is a root of its own, opened anew by each call.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use throughline_core::files::{Kind, OpenFile, Stamp, below, file_name, launch_path};
use throughline_core::text::among;
use throughline_core::tool::Call;
use throughline_core::wording::first_few;
use throughline_core::{Note, Root};

use crate::project::holds_packages;

pub struct Sources {
    /// Each path with where it led at launch.
    named: Vec<(PathBuf, Option<PathBuf>)>,
    project: PathBuf,
}

pub struct LogFile {
    root: Arc<Root>,
    path: String,
    /// Relative to the project where it lies inside, and else from the folder that holds it.
    pub name: String,
    pub stamp: Stamp,
}

/// What the folders hold that is not read.
#[derive(Default)]
struct Passed {
    links: Vec<String>,
    others: Vec<String>,
}

impl Sources {
    pub fn new(paths: Vec<PathBuf>, project: PathBuf) -> Self {
        let named = paths.into_iter().map(|path| (path.clone(), launch_path(&path, &project).ok())).collect();
        Self { named, project }
    }

    pub fn is_empty(&self) -> bool {
        self.named.is_empty()
    }

    /// The named files and folders as paths from the project's root, which a folder around the project stands for.
    pub fn within_project(&self) -> Vec<String> {
        let inside = |(given, at_launch): &(PathBuf, Option<PathBuf>)| {
            let (project, real) =
                (self.project.canonicalize().ok()?, launch_path(given, &self.project).ok().or(at_launch.clone())?);
            real.strip_prefix(&project).ok().map(with_slashes).or(project.starts_with(&real).then(String::new))
        };
        self.named.iter().filter_map(inside).collect()
    }

    /// The last written first. `only` is a name or folder as replies show it.
    pub fn files(&self, only: Option<&str>, call: &Call) -> Result<Vec<LogFile>> {
        let (mut files, mut faults, mut passed) = (Vec::new(), Vec::new(), Passed::default());
        for (given, at_launch) in &self.named {
            match self.find(given, at_launch.as_deref(), &mut passed, call) {
                Ok(found) => files.extend(found),
                Err(error) => faults.push(format!("cannot use --logs {}: {error:#}", given.display())),
            }
        }
        call.cancel.check()?;
        ensure!(faults.len() < self.named.len(), "{}", faults.join("; "));
        call.notes(faults.into_iter().map(|fault| Note::new("unreadable", fault)));
        // A file may be named both by itself and by its folder.
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.real_path()));
        files.sort_by_key(|file| Reverse(file.stamp.modified));

        let only = only.map(|only| with_slashes(Path::new(only)));
        let Some(only) = only.as_deref().map(|only| only.trim_start_matches("./").trim_end_matches('/')) else {
            call.notes(Note::naming("not_followed", "links that lead out of their --logs folder", &passed.links));
            call.notes(Note::naming(
                "not_logs",
                "not named like logs, so read only if --logs names them",
                &passed.others,
            ));
            return Ok(files);
        };
        let (chosen, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| {
            below(&file.name, only).is_some() || file_name(&file.name) == only || file.real_path().starts_with(only)
        });
        let names: Vec<_> = others.iter().map(|file| &file.name).collect();
        ensure!(!chosen.is_empty(), "`path` names none of the logs, which are: {}", first_few(&names, 20));
        Ok(chosen)
    }

    fn find(&self, given: &Path, at_launch: Option<&Path>, passed: &mut Passed, call: &Call) -> Result<Vec<LogFile>> {
        let real = launch_path(given, &self.project)?;
        let project = self.project.canonicalize().ok();
        let named = if given.exists() { std::path::absolute(given)? } else { self.project.join(given) };
        let named: PathBuf = named.components().collect();
        // The user may name a link. The project may not choose where one leads, nor may whoever writes the logs.
        let leaves_project = |link: &Path| {
            let folder = link.parent().and_then(|folder| folder.canonicalize().ok());
            let is_inside = |path: &Path| project.as_ref().is_some_and(|project| path.starts_with(project));
            link.is_symlink() && folder.is_some_and(|folder| is_inside(&folder)) && !is_inside(&real)
        };
        if named.ancestors().any(leaves_project) || named.is_symlink() && at_launch != Some(&real) {
            bail!("it is a link that leaves the project or has changed since launch. Name its target instead");
        }

        let folder = if real.is_dir() { &real } else { real.parent().context("it has no folder")? };
        let root = Arc::new(Root::open(folder)?);
        let base = project.as_ref().and_then(|project| folder.strip_prefix(project).ok());
        let base = base.unwrap_or(Path::new(folder.file_name().unwrap_or_default()));
        let shown = |path: &str| with_slashes(&base.join(path));
        let file = |path: String, stamp| LogFile { root: root.clone(), name: shown(&path), path, stamp };
        if folder != real {
            let path = real.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let stamp = root.open_file(&path)?.stamp;
            return Ok(vec![file(path, stamp)]);
        }

        let is_closed = |folder: &str| file_name(folder).starts_with('.') || holds_packages(folder);
        let walk = root.walk("", &call.cancel).with_ignored().not_entering(&is_closed);
        let walked = walk.try_run(|entry| Ok(Some((entry.path().to_owned(), entry.kind(), entry.stamp()?))))?;
        call.notes(Note::naming("unreadable", "could not be read", &walked.unreadable));
        let mut files = Vec::new();
        for (path, kind, stamp) in walked.items {
            match kind {
                Kind::File if is_log_name(file_name(&path)) => files.push(file(path, stamp)),
                Kind::File if !file_name(&path).starts_with('.') => passed.others.push(shown(&path)),
                // What a link within the folder leads to is read under its own name.
                Kind::Symlink if root.resolve(&path).is_err() => passed.links.push(shown(&path)),
                _ => {}
            }
        }
        Ok(files)
    }
}

impl LogFile {
    pub fn open(&self) -> Result<OpenFile> {
        self.root.open_file(&self.path)
    }

    /// True unless the file was rotated, cut short or written over.
    pub fn has_only_grown(&self) -> bool {
        self.root.status(&self.path).is_some_and(|(_, now)| now == self.stamp || now.size > self.stamp.size)
    }

    fn real_path(&self) -> PathBuf {
        self.root.path().join(&self.path)
    }
}

/// `app.log.2.gz`, `access_log.2024-11-03`, `catalina.out` or `messages`, but not the settings that may lie beside them.
pub fn is_log_name(name: &str) -> bool {
    let is_log_word =
        |word: &str| among(word, "log logs out err stdout stderr txt json jsonl ndjson info warning error access");
    !name.starts_with('.')
        && (extension(name).is_none_or(|extension| extension.split(['-', '_']).any(is_log_word))
            || name.to_ascii_lowercase().contains(".log."))
}

/// Less what rotation has added.
pub fn extension(name: &str) -> Option<&str> {
    let is_rotation =
        |part: &&str| part.starts_with(|c: char| c.is_ascii_digit()) || among(part, "gz zip bz2 xz zst old bak");
    name.split('.').skip(1).filter(|part| !is_rotation(part)).last()
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logs_are_told_from_what_lies_beside_them() {
        let logs = "app.log app.log.2.gz app.2024-11-03.0.log access.log-20241103.gz access_log.2024-11-03 catalina.out \
            messages syslog.1 events.jsonl app.log.INFO localhost_access_log.2024-11-03.txt";
        assert!(logs.split(' ').all(is_log_name));
        assert!(!".env logback.xml app.pid settings.py log4j.properties server.key".split(' ').any(is_log_name));
    }
}
