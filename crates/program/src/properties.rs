//! The properties that a Java application reads from `application.yml` and its kin.

use throughline_core::files::file_stem;
use throughline_core::settings::{self, Entry};
use throughline_core::text::listed;

pub(crate) struct Properties(Vec<(String, Vec<Entry>)>);

pub struct Property<'p> {
    pub file: &'p str,
    pub entry: &'p Entry,
}

impl Properties {
    /// Keeps what holds with no profile chosen, and then what the profile that those files choose adds.
    pub fn new(configs: &[(&str, &str)]) -> Self {
        let mut documents = Vec::new();
        for (path, text) in configs.iter().filter(|(path, _)| !path.contains("src/test/")) {
            let stem = file_stem(path);
            let (base, suffix) =
                stem.split_once('-').map_or((stem, None), |(base, profile)| (base, Some(profile.to_owned())));
            if !matches!(base, "application" | "bootstrap") {
                continue;
            }
            for entries in settings::read(path, text).unwrap_or_default() {
                let only_for = entries
                    .iter()
                    .find(|it| it.key == "spring.config.activate.on.profile" || it.key == "spring.profiles");
                documents.push((path.to_string(), only_for.map(|it| it.value.clone()).or(suffix.clone()), entries));
            }
        }
        let (general, mut specific): (Vec<_>, Vec<_>) =
            documents.into_iter().partition(|(_, profile, _)| profile.is_none());
        specific.retain(|(path, profile, _)| {
            let beside = general.iter().filter(|(other, ..)| resources_of(other) == resources_of(path));
            let choices = beside
                .flat_map(|(.., entries)| entries)
                .filter(|it| listed(&it.key, "spring.profiles.active spring.profiles.include"));
            choices.flat_map(|it| it.value.split(',')).any(|active| Some(active.trim()) == profile.as_deref())
        });
        Self(general.into_iter().chain(specific).map(|(path, _, entries)| (path, entries)).collect())
    }

    /// The value that code in `module` sees: its own module's, or else the one that all the others agree on.
    pub fn get(&self, module: &str, key: &str) -> Option<Property<'_>> {
        let key = settings::normal_key(key);
        let mut winners: Vec<Property> = Vec::new();
        for (file, entries) in &self.0 {
            if let Some(entry) = entries.iter().rfind(|entry| entry.key == key) {
                winners.retain(|earlier| resources_of(earlier.file) != resources_of(file));
                winners.push(Property { file, entry });
            }
        }
        let own = winners.iter().position(|found| resources_of(found.file) == module);
        let agreed = winners.iter().all(|found| found.entry.value == winners[0].entry.value).then_some(0);
        winners.into_iter().nth(own.or(agreed)?)
    }

    /// The values of `key` in the first of `modules` that sets it: one for a scalar, and each item of a list.
    pub fn all(&self, modules: &[&str], key: &str) -> Vec<Property<'_>> {
        // Spring takes `ignoreUrls` and `ignore-urls` alike.
        fn letters(key: &str) -> impl Iterator<Item = char> {
            key.chars().take_while(|letter| *letter != '[').filter(|letter| *letter != '.')
        }
        let key = settings::normal_key(key);
        let documents = modules
            .iter()
            .flat_map(|module| self.0.iter().rev().filter(move |(file, _)| resources_of(file) == *module));
        let mut found = documents.map(|(file, entries)| {
            let named = entries.iter().filter(|entry| letters(&entry.key).eq(letters(&key)));
            named.map(|entry| Property { file, entry }).collect::<Vec<_>>()
        });
        found.find(|found| !found.is_empty()).unwrap_or_default()
    }
}

/// The module whose resources hold `path`.
fn resources_of(path: &str) -> &str {
    path.find("src/main/").map_or("", |at| path[..at].trim_end_matches('/'))
}
