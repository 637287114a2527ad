//! Which application a file belongs to. Its label begins the names of its tables.

use foldhash::HashMap;
use throughline_core::files::{file_name, folder_of, join};
use throughline_program::{FileId, Program, Resolver, Sym};
use throughline_syntax::Name;

use crate::django::written::{bases, class_value, text};
use crate::naming::last_word;

#[derive(Default)]
pub struct Apps {
    /// The labels of those that have an `AppConfig`, by folder.
    configured: HashMap<String, Name>,
}

impl Apps {
    pub fn read(resolver: &Resolver, classes: &[Sym]) -> Self {
        let mut configured = HashMap::default();
        for &class in classes.iter().filter(|it| bases(resolver, **it).iter().any(|it| *it == "AppConfig")) {
            let option = |name| text(resolver, class_value(resolver, class, name));
            let Some(package) = option("name").map(|it| Name::from(last_word(&it))) else { continue };
            let label = option("label").map(|it| Name::from(&it));
            let mut around = folders(&resolver.program[class.file].path);
            // The root's own name is not known, and it may be the application.
            let Some(folder) = around.find(|it| file_name(it) == package.as_str() || it.is_empty()) else { continue };
            if !folder.is_empty() || !resolver.program[class.file].path.contains('/') {
                let known = configured.entry(folder.to_owned()).or_insert(package);
                *known = label.unwrap_or(*known);
            }
        }
        Self { configured }
    }

    pub fn label(&self, program: &Program, file: FileId) -> Name {
        let path = &program[file].path;
        let is_app = |folder: &&str| {
            let has = |name| program.python_module(&join(folder, name)).is_some();
            let is_part = matches!(file_name(folder), "models" | "migrations");
            self.configured.contains_key(*folder) || !is_part && (has("models") || has("migrations"))
        };
        let nearest = folders(path).find(is_app).unwrap_or(folder_of(path));
        // A package inside an application may have a `models.py` too.
        let has_migrations = program.python_module(&join(nearest, "migrations")).is_some();
        let outer = folders(path).find_map(|it| self.configured.get(it).filter(|_| it == nearest || !has_migrations));
        let is_listed = || is_installed(program, nearest);
        outer
            .copied()
            .filter(|_| self.configured.contains_key(nearest) || !is_listed())
            .unwrap_or(file_name(nearest).into())
    }
}

/// The folders around `path`, from the inside out.
fn folders(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |it| (!it.is_empty()).then(|| folder_of(it)))
}

fn is_installed(program: &Program, folder: &str) -> bool {
    let (name, dotted) = (file_name(folder), format!(".{}", folder.replace('/', ".")));
    let mut settings = program.files_naming("INSTALLED_APPS".into()).iter();
    settings.any(|file| program.unit(*file).strings_holding(name).any(|(_, it)| dotted.ends_with(&format!(".{it}"))))
}
