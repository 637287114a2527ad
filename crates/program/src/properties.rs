//! The properties that a Java application reads from `application.yml` and its kin.

use foldhash::HashSet;
use throughline_core::files::file_stem;
use throughline_core::settings::{self, Entry};
use throughline_core::text::listed;

pub(crate) struct Properties {
    active: Vec<(String, Vec<Entry>)>,
    /// Those of the other profiles.
    dormant: Vec<(String, Vec<Entry>)>,
    pub unreadable: Vec<String>,
}

pub struct Property<'p> {
    pub file: &'p str,
    pub entry: &'p Entry,
}

impl Properties {
    /// Keeps what holds with no profile chosen, and then what the profile that those files choose adds.
    pub fn new(configs: &[(&str, &str)]) -> Self {
        let (mut documents, mut unreadable) = (Vec::new(), Vec::new());
        for (path, text) in configs.iter().filter(|(path, _)| !path.contains("src/test/")) {
            let stem = file_stem(path);
            let (base, suffix) =
                stem.split_once('-').map_or((stem, None), |(base, profile)| (base, Some(profile.to_owned())));
            if !matches!(base, "application" | "bootstrap") {
                continue;
            }
            for entries in
                settings::read(path, text).inspect_err(|_| unreadable.push(path.to_string())).unwrap_or_default()
            {
                let only_for = entries
                    .iter()
                    .find(|it| it.key == "spring.config.activate.on.profile" || it.key == "spring.profiles");
                documents.push((path.to_string(), only_for.map(|it| it.value.clone()).or(suffix.clone()), entries));
            }
        }
        let (general, specific): (Vec<_>, Vec<_>) =
            documents.into_iter().partition(|(_, profile, _)| profile.is_none());
        let mut chosen = HashSet::default();
        for (path, _, entries) in &general {
            let choices = entries.iter().filter(|it| listed(&it.key, "spring.profiles.active spring.profiles.include"));
            // `${PROFILE:dev}` is `dev`.
            let names =
                choices.flat_map(|it| it.value.rsplit(':').next().unwrap_or_default().trim_end_matches('}').split(','));
            chosen.extend(names.map(|name| (resources_of(path), name.trim())));
        }
        let (specific, dormant): (Vec<_>, Vec<_>) = specific.into_iter().partition(|(path, profile, _)| {
            chosen.contains(&(resources_of(path), profile.as_deref().unwrap_or_default()))
        });
        let plain = |(path, _, entries)| (path, entries);
        Self {
            active: general.into_iter().chain(specific).map(plain).collect(),
            dormant: dormant.into_iter().map(plain).collect(),
            unreadable,
        }
    }

    /// The value that code in `module` sees: its own module's, or else the one that all the others agree on.
    pub fn get(&self, module: &str, key: &str) -> Option<Property<'_>> {
        let key = settings::normal_key(key);
        let mut winners: Vec<Property> = Vec::new();
        for (file, entries) in &self.active {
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
        let documents = modules
            .iter()
            .flat_map(|module| self.active.iter().rev().filter(move |(file, _)| resources_of(file) == *module));
        let mut found = documents
            .map(|(file, entries)| setting(entries, key).map(|entry| Property { file, entry }).collect::<Vec<_>>());
        found.find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// Whether another profile of `modules` sets `key`, or a file that could not be read may.
    pub fn may_have(&self, modules: &[&str], key: &str) -> bool {
        let dormant = self.dormant.iter().filter(|(_, entries)| setting(entries, key).next().is_some());
        dormant.map(|(file, _)| file).chain(&self.unreadable).any(|file| modules.contains(&resources_of(file)))
    }
}

/// The entries for `key`. Spring takes `ignoreUrls` and `ignore-urls` alike, and `urls[0]` as an item of `urls`.
fn setting<'e>(entries: &'e [Entry], key: &str) -> impl Iterator<Item = &'e Entry> + use<'e> {
    fn letters(key: &str) -> impl Iterator<Item = char> {
        key.chars().take_while(|letter| *letter != '[').filter(|letter| *letter != '.')
    }
    let key = settings::normal_key(key);
    entries.iter().filter(move |entry| letters(&entry.key).eq(letters(&key)))
}

/// The module whose resources hold `path`.
fn resources_of(path: &str) -> &str {
    path.find("src/main/").map_or("", |at| path[..at].trim_end_matches('/'))
}
