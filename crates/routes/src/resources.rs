//! The files beside the code that bear on routes: deployment descriptors, build files and settings.

use std::cell::OnceCell;

use anyhow::Result;
use throughline_core::files::{Snapshot, below, file_name, file_stem, folder_of, is_test_file, is_vendored};
use throughline_core::text::{among, decode};
use throughline_core::{Cancel, settings};

pub const LARGEST: u64 = 1 << 20;
const NAMES: &str = ".env web.xml pom.xml build.gradle build.gradle.kts spring.factories shiro.ini \
    org.springframework.boot.autoconfigure.AutoConfiguration.imports";
const CLOSED_FOLDERS: &str = "node_modules site-packages target vendor";

pub struct Resources {
    /// With their paths, in the order of those.
    pub texts: Vec<(String, String)>,
    /// The paths of those that were not read.
    pub too_large: Vec<String>,
    /// Each settings file's entries, with the folder whose code reads it.
    settings: OnceCell<Vec<(String, Vec<settings::Entry>)>>,
}

fn is_settings(path: &str) -> bool {
    let is_named = among(file_stem(path), "config settings app") || path.ends_with("config/default.json");
    is_named && [".yml", ".yaml", "default.json"].iter().any(|ending| path.ends_with(ending))
}

fn is_spring_xml(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    name.ends_with(".xml")
        && !name.contains("mapper")
        && ["spring", "context", "servlet", "shiro", "security", "mvc"].iter().any(|word| name.contains(word))
}

impl Resources {
    pub fn read(snapshot: &dyn Snapshot, cancel: &Cancel) -> Result<Self> {
        let is_wanted = |path: &str| {
            (among(file_name(path), NAMES) || is_settings(path) || is_spring_xml(path))
                && !is_test_file(path)
                && !is_vendored(path)
        };
        let listed = snapshot.list(&is_wanted, &|folder| among(file_name(folder), CLOSED_FOLDERS), cancel)?.items;
        let (files, large): (Vec<_>, Vec<_>) =
            listed.into_iter().filter(|file| !file.is_folder).partition(|file| file.size <= LARGEST);
        let mut too_large: Vec<_> = large.into_iter().map(|file| file.path).collect();
        too_large.sort();
        let mut texts: Vec<_> = files
            .into_iter()
            .filter_map(|file| Some((decode(&snapshot.read(&file.path).ok()?).0.into_owned(), file.path)))
            .map(|(text, path)| (path, text))
            .collect();
        texts.sort();
        Ok(Self { texts, too_large, settings: OnceCell::new() })
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.texts.iter().map(|(path, text)| (path.as_str(), text.as_str()))
    }

    /// What the `.env` nearest to `path` gives a variable.
    pub fn variable(&self, path: &str, name: &str) -> Option<String> {
        let around = self.all().filter(|(file, _)| file_name(file) == ".env" && below(path, folder_of(file)).is_some());
        let (file, text) = around.max_by_key(|(file, _)| file.len())?;
        let key = settings::normal_key(name);
        settings::read(file, text).ok()?.concat().into_iter().rfind(|entry| entry.key == key).map(|entry| entry.value)
    }

    /// The value that the settings files of the code at `path` agree on, for a key that ends in `key`.
    pub fn setting(&self, path: &str, key: &str) -> Option<String> {
        let key = settings::normal_key(key);
        let read = |(file, text): (&str, &str)| {
            let folder = folder_of(file);
            let home = if among(file_name(folder), "config conf configs etc") { folder_of(folder) } else { folder };
            // JSON is YAML too.
            (home.to_owned(), settings::read(".yml", text).unwrap_or_default().concat())
        };
        let files = self.settings.get_or_init(|| self.all().filter(|(file, _)| is_settings(file)).map(read).collect());
        let entries = files.iter().filter(|(home, _)| below(path, home).is_some()).flat_map(|(_, entries)| entries);
        let mut values = entries
            .filter(|entry| entry.key.strip_suffix(&key).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')))
            .map(|entry| entry.value.clone());
        values.next().filter(|first| values.all(|other| other == *first))
    }
}
