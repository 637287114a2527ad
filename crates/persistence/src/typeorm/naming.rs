//! The names that TypeORM gives where an entity gives none.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use throughline_core::Note;
use throughline_program::{Site, Sym};
use throughline_syntax::{DefKind, ExprKind, Family};

use crate::Project;
use crate::naming::{capitalised, decapitalised, snake_at_words};
use crate::plurals::plural;
use crate::script::Values;

/// The methods of a naming strategy that bear on tables and columns.
const METHODS: [&str; 5] = ["tableName", "columnName", "joinColumnName", "joinTableName", "joinTableColumnName"];

#[derive(Default)]
pub(super) struct Naming {
    /// The methods that the project's strategy makes snake case in.
    snake_methods: Vec<&'static str>,
    has_plural_tables: bool,
    pub prefix: String,
}

/// What the settings give, and then what they would give if they were others.
pub(super) type Spellings = Vec<String>;

impl Naming {
    pub fn of(project: &Project, values: &Values) -> Self {
        let mut naming = Self::default();
        let keys = project.definitions(Family::Script).filter(|(_, it)| it.kind == DefKind::Property);
        for (name, value) in keys.filter_map(|(key, it)| Some((it.name, key.file.site(it.value?)))) {
            match name.as_str() {
                "entityPrefix" => {
                    naming.prefix = values.afresh(|| values.text(&values.term(value))).unwrap_or_default()
                }
                "namingStrategy" => values.afresh(|| naming.add_strategy(value, values, project)),
                _ => {}
            }
        }
        naming
    }

    fn add_strategy(&mut self, strategy: Site, values: &Values, project: &Project) {
        for end in values.read(&values.term(strategy)).ends {
            let own = values.resolver.classes_in(end.site, end.frame()).first().copied();
            let bases = own.map(|it| values.resolver.library_bases(it)).unwrap_or_default();
            let is_snake = own.is_none() && says_snake(values.name(&end)) || bases.iter().any(|it| says_snake(it));
            for method in METHODS {
                let written = own.and_then(|it| values.resolver.members_of(it, method.into()).first().copied());
                let names = written.map(|it| names_in(it, values)).unwrap_or_default();
                let is_plural = names.iter().any(|it| it.to_lowercase().contains("plural"));
                self.has_plural_tables |= is_plural && method == "tableName";
                if written.is_none() && is_snake || names.iter().any(|it| says_snake(it) || *it == "toLowerCase") {
                    self.snake_methods.push(method);
                } else if let Some(written) = written.filter(|_| !is_plural) {
                    let message =
                        "TypeORM's naming strategy is the project's own, so names that no DDL confirms may differ";
                    project.note([Note::about(&values.program[written.file].path, "naming_strategy", message)]);
                }
            }
        }
    }

    fn either(&self, method: &str, plain: String, snake: String) -> Spellings {
        if self.snake_methods.contains(&method) { vec![snake, plain] } else { vec![plain, snake] }
    }

    /// Without the prefix.
    pub fn table(&self, class: &str) -> Spellings {
        let single = snake_at_words(class);
        if self.has_plural_tables { vec![plural(&single), single] } else { vec![single] }
    }

    /// `prefixes` are those of the embedded classes around it.
    pub fn column(&self, prefixes: &[String], property: &str, given: Option<&str>) -> Spellings {
        let (name, snake) = (given.unwrap_or(property), given.map_or_else(|| snake_at_words(property), str::to_owned));
        if prefixes.is_empty() {
            return self.either("columnName", name.to_owned(), snake);
        }
        let prefix = prefixes.join("_");
        let title = capitalised(&name.to_lowercase());
        let mut spellings =
            self.either("columnName", camel_case(&prefix) + &title, format!("{}_{snake}", snake_at_words(&prefix)));
        spellings.push(snake_at_words(&prefix) + &snake);
        spellings
    }

    pub fn join_column(&self, relation: &str, referenced: &str) -> Spellings {
        let joined = format!("{relation}_{referenced}");
        self.either("joinColumnName", camel_case(&joined), snake_at_words(&joined))
    }

    pub fn junction(&self, owner: &str, relation: &str, target: &str) -> Spellings {
        vec![snake_at_words(&format!("{owner}_{}_{target}", relation.replace('.', "_")))]
    }

    pub fn junction_column(&self, table: &str, referenced: &str) -> Spellings {
        let joined = format!("{table}_{referenced}");
        self.either("joinTableColumnName", camel_case(&joined), snake_at_words(&joined))
    }
}

fn says_snake(name: &str) -> bool {
    ["snake", "underscore"].iter().any(|word| name.to_lowercase().contains(word))
}

fn names_in(method: Sym, values: &Values) -> Vec<&'static str> {
    let exprs = values.resolver.body(method).map(|it| values.program[it]);
    exprs.filter(|it| !matches!(it.kind, ExprKind::Str(_))).filter_map(|it| Some(it.name()?.as_str())).collect()
}

fn camel_case(name: &str) -> String {
    static BREAK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\s_-]([0-9A-Za-z_])").expect("valid"));
    BREAK.replace_all(&decapitalised(name), |found: &Captures| found[1].to_uppercase()).into_owned()
}
