//! Finding a project's schema and connection settings when the user names neither. Nothing that is
//! found is connected to, except a SQLite file under the root.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use throughline_core::files::{Entry, Kind, OpenFile, Stamp, is_vendored};
use throughline_core::text::among;
use throughline_core::{Cancel, Note, Root};
use throughline_sql::ddl::{self, Preference, SQLITE_MAGIC};

use crate::database::{Database, Found};
use crate::settings::{self, Connection};
use crate::target::Target;

const HOW_TO_NAME: &str = "Start db-server with --database URL_OR_FILE or --ddl PATH, or set DATABASE_URL";

pub struct Discovery {
    pub found: Found,
    /// The SQLite file, where that is what was found.
    pub file: Option<String>,
    pub connections: Vec<Connection>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Script,
    Sqlite,
    Settings,
}

pub fn discover(database: &Database, cancel: &Cancel) -> Result<Discovery> {
    let root = Root::open(&database.root).map_err(|error| anyhow!("no database is named, and {error}"))?;
    let walked = root
        .walk("", cancel)
        .try_run(|entry| sort_of(entry)?.map(|sort| Ok((sort, entry.path().to_owned(), entry.stamp()?))).transpose())?;
    // A project ignores just these, since they hold its passwords and its data.
    let ignored = walked.ignored.iter().filter_map(|path| {
        let (_, stamp) = root.status(path).filter(|(kind, _)| *kind == Kind::File)?;
        let is_sqlite = may_be_sqlite(path) && root.open_file(path).is_ok_and(|file| has_magic(file).unwrap_or(false));
        let sort = if is_sqlite { Sort::Sqlite } else { settings::is_settings_file(path).then_some(Sort::Settings)? };
        Some((sort, path.clone(), stamp))
    });
    let (vendored, mut own): (Vec<_>, Vec<_>) =
        walked.items.iter().cloned().chain(ignored).partition(|(_, path, _)| is_vendored(path));
    own.sort_by_cached_key(|(_, path, _)| (ddl::is_for_tests(path), path.clone()));
    let of_sort = |wanted: Sort| -> Vec<(String, Stamp)> {
        own.iter().filter(|(sort, ..)| *sort == wanted).map(|(_, path, stamp)| (path.clone(), *stamp)).collect()
    };
    let mut notes: Vec<_> = walked.gaps().collect();
    let vendored: Vec<_> =
        vendored.iter().filter(|(sort, ..)| *sort == Sort::Script).map(|(_, path, _)| path).collect();
    notes.extend(Note::naming("vendored", "SQL files of dependencies, not read unless --ddl names them", &vendored));

    let mut connections = Vec::new();
    for (path, _) in of_sort(Sort::Settings) {
        match root.read(&path).and_then(|bytes| settings::connections(&path, &bytes)) {
            Ok(found) => connections.extend(found),
            Err(reason) => notes.push(Note::about(
                path,
                "unreadable",
                format!("its connection settings were not read: {reason:#}"),
            )),
        }
    }
    // Modules repeat one connection, and tests have their own.
    let mut seen = HashSet::new();
    connections
        .retain(|own: &Connection| !ddl::is_for_tests(&own.file) && seen.insert((own.url.clone(), own.user.clone())));
    let preference =
        Preference { given: database.dialect, configured: connections.iter().find_map(Connection::dialect) };
    let read = database.ddl.discovered(&root, &of_sort(Sort::Script), preference, cancel)?;
    let mut files: Vec<_> = of_sort(Sort::Sqlite).into_iter().map(|(path, _)| path).collect();
    // Only a database has rows, so where queries are allowed it beats the DDL.
    let is_best = |path: &String| {
        read.sources.is_empty()
            || !ddl::is_for_tests(path)
                && (database.allows_queries || read.sources.iter().all(|file| ddl::is_for_tests(file)))
    };
    let file = files.first().is_some_and(is_best).then(|| files.remove(0));
    notes.extend(Note::naming("other_databases", "SQLite files, not read unless --database names one", &files));
    let found = match &file {
        Some(path) => {
            notes.extend(Note::naming("other_ddl", "DDL, not read unless --ddl names it", &read.sources));
            Found::Live(Target::Sqlite(vouched(&root, path)?))
        }
        None if read.sources.is_empty() => {
            let hints: String = notes
                .iter()
                .chain(&read.notes)
                .map(|note| {
                    format!(
                        " ({}{})",
                        note.file.as_ref().map(|file| format!("{file}: ")).unwrap_or_default(),
                        note.message
                    )
                })
                .collect();
            let nothing = "no DDL, migrations or SQLite file that makes a table was found under the root";
            if connections.is_empty() {
                bail!("no database is named, and {nothing}{hints}. {HOW_TO_NAME}");
            }
            notes.push(Note::new("no_schema", format!("{nothing}. {HOW_TO_NAME}")));
            Found::Files(read)
        }
        None => Found::Files(read),
    };
    Ok(Discovery { found, file, connections, notes })
}

/// The absolute path of a SQLite file under the root. SQLite opens the files beside it by itself, so
/// those must not be links or pipes.
pub fn vouched(root: &Root, path: &str) -> Result<PathBuf> {
    for suffix in ["", "-wal", "-shm", "-journal"] {
        let is_plain = root.status(&format!("{path}{suffix}")).is_none_or(|(kind, _)| kind == Kind::File);
        ensure!(is_plain, "{path}{suffix} is not a regular file, so the SQLite file is not opened");
    }
    Ok(root.path().join(path))
}

fn sort_of(entry: &Entry) -> io::Result<Option<Sort>> {
    Ok(match entry.path() {
        _ if entry.kind() != Kind::File => None,
        path if ddl::is_script(path) => Some(Sort::Script),
        path if settings::is_settings_file(path) => Some(Sort::Settings),
        path => (may_be_sqlite(path) && has_magic(entry.open()?)?).then_some(Sort::Sqlite),
    })
}

fn may_be_sqlite(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| among(extension, "db db3 sqlite sqlite3"))
}

fn has_magic(mut file: OpenFile) -> io::Result<bool> {
    let mut start = Vec::new();
    file.read_start(SQLITE_MAGIC.len() as u64, &mut start)?;
    Ok(start == SQLITE_MAGIC)
}
