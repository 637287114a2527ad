//! Where the schema comes from. A flag beats the config file, which beats the environment.

use std::path::{Path, PathBuf};

use throughline_core::config::{self, Config};

use crate::target::Target;

pub enum Source {
    Database(Target),
    /// A project's settings file, whose database is connected to.
    Settings(PathBuf),
    Ddl(Vec<PathBuf>),
    /// Whatever is found under the root.
    Discovered,
}

/// What one level of settings names. Its paths are relative to `folder`.
struct Named<'a> {
    database: Option<&'a String>,
    database_from: Option<&'a PathBuf>,
    ddl: &'a [PathBuf],
    folder: &'a Path,
}

#[derive(clap::Args)]
pub struct SourceFlags {
    /// A postgres:// or mysql:// URL, or a SQLite file [default: $DATABASE_URL, or $DB_PATH, or what is found under the root]
    #[arg(long, value_name = "URL_OR_FILE")]
    database: Option<String>,
    /// Connect to the database that this application.yml, .properties or .env file names, with that file's login
    #[arg(long, value_name = "FILE", conflicts_with = "database")]
    database_from: Option<PathBuf>,
    /// Read the schema from a dump or a folder of migrations, with no database; may be repeated
    #[arg(long, value_name = "PATH")]
    ddl: Vec<PathBuf>,
}

impl Source {
    /// Also tells whether DDL that is named beside a database goes unread.
    pub fn choose(flags: &SourceFlags, config: &Config) -> (Self, bool) {
        let here = Path::new("");
        let inherited = config::environment("DATABASE_URL").or_else(|| config::environment("DB_PATH"));
        let levels = [
            Named {
                database: flags.database.as_ref(),
                database_from: flags.database_from.as_ref(),
                ddl: &flags.ddl,
                folder: here,
            },
            Named {
                database: config.database.as_ref(),
                database_from: config.database_from.as_ref(),
                ddl: &config.ddl,
                folder: &config.folder,
            },
            Named { database: inherited.as_ref(), database_from: None, ddl: &[], folder: here },
        ];
        let source = levels.iter().find_map(Named::source).unwrap_or(Self::Discovered);
        let skips_ddl = !flags.ddl.is_empty() && !matches!(source, Self::Ddl(_));
        (source, skips_ddl)
    }
}

impl Named<'_> {
    fn source(&self) -> Option<Source> {
        (self.database.map(|given| Source::Database(Target::parse(given, self.folder))))
            .or_else(|| self.database_from.map(|file| Source::Settings(self.folder.join(file))))
            .or_else(|| {
                (!self.ddl.is_empty())
                    .then(|| Source::Ddl(self.ddl.iter().map(|path| self.folder.join(path)).collect()))
            })
    }
}
