//! Go's packages: a folder each, imported by their module's path.

use foldhash::HashMap;
use throughline_core::files::{below, file_name, folder_of, join};

use super::{Target, closeness};
use crate::model::{File, FileId};

pub(crate) struct Packages {
    by_folder: HashMap<String, Vec<FileId>>,
    /// Each module's path and folder.
    modules: Vec<(String, String)>,
}

impl Packages {
    pub fn new(files: &[(FileId, &File)], configs: &[(&str, &str)]) -> Self {
        let mut by_folder: HashMap<_, Vec<_>> = HashMap::default();
        files.iter().for_each(|(id, file)| by_folder.entry(folder_of(&file.path).into()).or_default().push(*id));
        let modules = configs.iter().filter(|(path, _)| file_name(path) == "go.mod").filter_map(|(path, text)| {
            let mut words = text.lines().find(|line| line.trim_start().starts_with("module"))?.split_whitespace();
            Some((words.nth(1)?.trim_matches('"').into(), folder_of(path).into()))
        });
        Self { by_folder, modules: modules.collect() }
    }

    pub fn files_in(&self, folder: &str) -> &[FileId] {
        self.by_folder.get(folder).map_or(&[], Vec::as_slice)
    }

    pub fn resolve(&self, from: &str, import: &str) -> Target {
        let inside = self.modules.iter().filter_map(|(module, folder)| {
            let rest = if import == module { "" } else { below(import, module)? };
            Some((
                (module.len(), closeness(from, folder)),
                if rest.is_empty() { folder.clone() } else { join(folder, rest) },
            ))
        });
        if let Some((_, folder)) = inside.max() {
            return if self.by_folder.contains_key(&folder) { Target::Folder(folder) } else { Target::Missing };
        }
        // With no go.mod in sight, the root is somewhere inside the import path.
        let mut tails = import.match_indices('/').map(|(at, _)| &import[at + 1..]);
        let is_standard =
            import.split('/').next().is_some_and(|first| !first.contains('.')) && import.matches('/').count() < 2;
        match tails.find(|tail| self.by_folder.contains_key(*tail)) {
            Some(folder) if self.modules.is_empty() && !is_standard => Target::Folder(folder.into()),
            _ => Target::Outside,
        }
    }
}
