//! From a name in the code to the one in the database: Hibernate's physical and implicit naming strategies.

use throughline_program::{FileId, Program};
use throughline_syntax::{Family, Name, Role};

use crate::naming::{last_word, snake, snake_at_words};
use crate::{Catalog, Project, Table};

const PHYSICAL_KEYS: [&str; 5] = [
    "spring.jpa.hibernate.naming.physical-strategy",
    "spring.jpa.properties.hibernate.physical_naming_strategy",
    "spring.jpa.hibernate.naming-strategy",
    "spring.jpa.hibernate.naming.strategy",
    "quarkus.hibernate-orm.physical-naming-strategy",
];
const IMPLICIT_KEYS: [&str; 2] =
    ["spring.jpa.hibernate.naming.implicit-strategy", "spring.jpa.properties.hibernate.implicit_naming_strategy"];
const SNAKE_STRATEGIES: [&str; 4] = [
    "SpringPhysicalNamingStrategy",
    "CamelCaseToUnderscoresNamingStrategy",
    "PhysicalNamingStrategySnakeCaseImpl",
    "ImprovedNamingStrategy",
];

#[derive(Clone, Copy)]
pub(super) struct Names {
    case: Case,
    /// The project has a strategy of its own, which often adds a prefix.
    is_custom: bool,
    /// A join table is named after its field, as in Spring Boot, and not after the other table.
    pub joins_by_field: bool,
    /// An embedded field's column has the whole path in its name.
    pub has_component_paths: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Case {
    Kept,
    /// A capital between two small letters starts a word: `userID` gives `userid`.
    Hibernate,
    /// Any capital after a small letter or a digit does, and the last of several: `userID` gives `user_id`.
    Words,
}

/// The value of the first of `keys` that is set for `file`'s module, or else for a module that uses it.
pub(super) fn property(program: &Program, file: FileId, keys: &[&str]) -> Option<String> {
    let applications = program.mentions("SpringBootApplication".into()).map(|site| site.file);
    let modules =
        Vec::from_iter([file].into_iter().chain(applications).map(|it| program.java_module(&program[it].path)));
    keys.iter().find_map(|key| Some(program.properties(&modules, key).first()?.entry.value.clone()))
}

impl Names {
    /// Those of Spring Data JDBC and R2DBC.
    pub const RELATIONAL: Self =
        Self { case: Case::Words, is_custom: false, joins_by_field: true, has_component_paths: false };

    pub fn of(project: &Project, file: FileId) -> Self {
        let program = project.program;
        let is_mentioned = |name: &str| program.mentions(name.into()).next().is_some();
        // Spring Boot sets its strategies only on the factory that it builds itself.
        let factories = ["LocalContainerEntityManagerFactoryBean", "LocalSessionFactoryBean"];
        let mut factories = factories.into_iter().flat_map(|name| program.mentions(name.into()));
        let is_boot = project.imports(Family::Java, "org.springframework.boot")
            && (!factories.any(|site| program[site].role == Role::Constructed) || is_mentioned("HibernateProperties"));
        let class_in = |keys| property(program, file, keys).map(|it| last_word(&it).to_owned());
        let (physical, implicit) = (class_in(&PHYSICAL_KEYS[..]), class_in(&IMPLICIT_KEYS[..]));
        let is_snake = match physical.as_deref() {
            Some("PhysicalNamingStrategyStandardImpl" | "EJB3NamingStrategy" | "DefaultNamingStrategy") => false,
            Some(_) => true,
            None => is_boot || SNAKE_STRATEGIES.into_iter().any(is_mentioned),
        };
        Self {
            case: if is_snake { Case::Hibernate } else { Case::Kept },
            is_custom: physical.is_some_and(|name| program.defined_as(name.as_str().into()).next().is_some()),
            joins_by_field: implicit.as_ref().map_or(is_boot, |name| name.starts_with("Spring")),
            has_component_paths: implicit.is_some_and(|name| name.to_lowercase().contains("component")),
        }
    }

    /// Spring Data JDBC leaves a name that is written out as it is.
    pub fn for_given_name(self) -> Self {
        if self.case == Case::Words { Self { case: Case::Kept, ..self } } else { self }
    }

    /// The strategy's own first.
    fn spellings(self, candidates: &[&str]) -> Vec<String> {
        let spelt = |name: &&str| [self.case, Case::Hibernate, Case::Words, Case::Kept].map(|case| spelt(name, case));
        candidates.iter().flat_map(spelt).collect()
    }

    /// The first of `candidates`, unless the DDL has only another of them, or another spelling.
    pub fn table(self, catalog: &Catalog, schema: Option<&str>, candidates: &[&str]) -> Table {
        let spellings = self.spellings(candidates);
        let declared = spellings.iter().find_map(|name| catalog.find(schema, name).filter(|it| it.has_ddl));
        let prefixed = || {
            let end = format!("_{}", spellings[0].to_lowercase());
            let fitting = catalog.tables().filter(|it| it.has_ddl && it.table.name.to_lowercase().ends_with(&end));
            fitting.min_by_key(|it| it.table.name.len()).filter(|_| self.is_custom)
        };
        declared.or_else(prefixed).map_or_else(|| catalog.table(schema, &spellings[0]), |known| known.table)
    }

    /// As [`Self::table`].
    pub fn column(self, catalog: &Catalog, table: Table, candidates: &[&str]) -> Name {
        let (spellings, has_ddl) = (self.spellings(candidates), catalog.known(table).is_some_and(|it| it.has_ddl));
        let declared = spellings.iter().find(|name| has_ddl && catalog.has_column(table, name));
        catalog.column(table, declared.unwrap_or(&spellings[0]))
    }
}

fn spelt(name: &str, case: Case) -> String {
    let bare = name.replace(['`', '"', '[', ']', '\\'], "");
    match case {
        Case::Kept => bare,
        Case::Hibernate => {
            snake(&bare, |before, precedes_small| before.is_lowercase() && precedes_small).replace('.', "_")
        }
        Case::Words => snake_at_words(&bare).replace('.', "_"),
    }
}
