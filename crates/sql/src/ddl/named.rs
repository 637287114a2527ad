//! The files and folders that the user names, which may lie outside the root.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use throughline_core::files::{Kind, Stamp, join, launch_path};
use throughline_core::{Allowance, Cancel, Note, Root, digest, secrets};

use super::series::{Script, Series, TOTAL_LIMIT};
use super::{DdlCache, DdlSchema, are_settled, is_script};
use crate::Dialect;

struct Named {
    /// The folder itself, or the file's.
    home: Root,
    /// How replies name that folder.
    shown: String,
    files: Vec<(String, Stamp)>,
    is_folder: bool,
    gaps: Vec<Note>,
}

impl DdlCache {
    /// Replays `paths` in the order given, and each folder in its migration tool's order.
    pub fn named(
        &self,
        paths: &[PathBuf],
        root: &Path,
        dialect: Option<Dialect>,
        cancel: &Cancel,
    ) -> Result<Arc<DdlSchema>> {
        let failure = |path: &Path| format!("--ddl {} cannot be used", secrets::unless_login(&path.to_string_lossy()));
        let all = paths
            .iter()
            .map(|path| Named::open(path, root, cancel).with_context(|| failure(path)))
            .collect::<Result<Vec<_>>>()?;
        let version = digest(&(dialect, all.iter().map(|named| (&named.shown, &named.files)).collect::<Vec<_>>()));
        self.get_or_make(all.iter().all(|named| are_settled(&named.files)).then_some(version), || {
            let mut notes: Vec<_> = all.iter().flat_map(|named| named.gaps.clone()).collect();
            let room = Allowance::new(TOTAL_LIMIT);
            let scripts =
                all.iter().zip(paths).map(|(named, path)| named.read(&room, &mut notes).with_context(|| failure(path)));
            let scripts = scripts.collect::<Result<Vec<_>>>()?;
            let mut series = Series::default();
            for (named, scripts) in all.iter().zip(&scripts) {
                let scripts: Vec<_> = scripts.iter().collect();
                series.append(if named.is_folder {
                    Series::of_folder(&named.shown, &scripts)
                } else {
                    Series::of_file(scripts[0])
                });
            }
            let mut read = series.replay(dialect, cancel)?;
            notes.extend(
                read.schema.tables.is_empty().then(|| Note::new("no_schema", "no statement in the DDL leaves a table")),
            );
            read.notes.splice(..0, notes);
            Ok(read)
        })
    }
}

impl Named {
    fn open(given: &Path, root: &Path, cancel: &Cancel) -> Result<Self> {
        let real = launch_path(given, root)?;
        let is_folder = real.is_dir();
        let home = Root::open(if is_folder { &real } else { real.parent().unwrap_or(&real) })?;
        let inside = root.canonicalize().ok().and_then(|root| Some(home.path().strip_prefix(root).ok()?.to_owned()));
        let shown = inside.unwrap_or(home.path().to_owned()).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let (files, gaps) = if is_folder {
            let walked = home.walk("", cancel).try_run(|entry| {
                let is_wanted = entry.kind() != Kind::Directory && is_script(entry.path());
                is_wanted.then(|| Ok((entry.path().to_owned(), entry.stamp()?))).transpose()
            })?;
            let ignored: Vec<_> = walked.ignored.iter().filter(|path| is_script(path) || path.ends_with('/')).collect();
            let gaps =
                walked.gaps().chain(Note::naming("ignored", "not read, because of .gitignore", &ignored)).collect();
            ensure!(!walked.items.is_empty(), "the folder has no .sql file that git would not ignore");
            (walked.items, gaps)
        } else {
            let name = real.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let stamp = home.open_file(&name)?.stamp;
            (vec![(name, stamp)], Vec::new())
        };
        Ok(Self { home, shown, files, is_folder, gaps })
    }

    /// One file of a folder that cannot be read costs only itself.
    fn read(&self, room: &Allowance, notes: &mut Vec<Note>) -> Result<Vec<Script>> {
        let mut scripts = Vec::new();
        for (path, _) in &self.files {
            let shown = join(&self.shown, path);
            match self.home.open_file(path).and_then(|file| Script::read(&shown, file, room)) {
                Ok(script) => scripts.push(script),
                Err(reason) if self.is_folder => {
                    notes.push(Note::about(shown, "unreadable", format!("not read: {reason:#}")))
                }
                Err(reason) => return Err(reason),
            }
        }
        Ok(scripts)
    }
}
