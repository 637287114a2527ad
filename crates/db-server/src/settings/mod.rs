//! A project's own connection settings. The project is not trusted: its placeholders are filled only
//! from the same file, and its address gets only that file's login.

mod connection;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use throughline_core::files::{file_name, folder_of, join, launch_path};
use throughline_core::{Note, Root, secrets, settings, text, wording};

pub use connection::Connection;

use crate::discovery::vouched;
use crate::target::Target;
use connection::Endpoint;

const SIZE_LIMIT: usize = 2 << 20;

pub fn is_settings_file(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let is_springs = name.starts_with("application") || name.starts_with("bootstrap");
    let is_for_a_database = ["jdbc", "db", "database", "datasource"].iter().any(|start| name.starts_with(start));
    match name.rsplit('.').next() {
        Some("yml" | "yaml") => is_springs,
        Some("properties") => is_springs || is_for_a_database,
        _ => name == ".env" || name.starts_with(".env.") || name.ends_with(".env"),
    }
}

/// Those of the active profile come first.
pub fn connections(path: &str, bytes: &[u8]) -> Result<Vec<Connection>> {
    ensure!(bytes.len() <= SIZE_LIMIT, "it passes the limit of {}", wording::size(SIZE_LIMIT as u64));
    ensure!(!text::is_binary(bytes), "it is a binary file, or UTF-16 with no byte order mark");
    let text = text::decode(bytes).0;
    let documents = settings::read(path, &text)?;
    Ok(connection::in_documents(path, &documents))
}

/// What `--database-from` connects to.
pub fn target(given: &Path, root: &Path) -> Result<(Target, Vec<Note>)> {
    let choose = || {
        let real = launch_path(given, root)?;
        let inside = |root: Root| Some((root.relative(real.to_str()?).ok()?, root));
        let beside = || Root::open(real.parent()?).ok().and_then(inside);
        let (path, home) =
            Root::open(root).ok().and_then(inside).or_else(beside).context("its folder cannot be opened")?;
        let all = connections(&path, &home.read(&path)?)?;
        let Some(chosen) = all.iter().find(|connection| connection.dialect().is_some()) else {
            match all.first() {
                Some(other) => bail!("its database is {}, which is not supported", other.engine),
                None => bail!(
                    "it names no database. With Spring profiles, name the profile's file, such as application-dev.yml"
                ),
            }
        };
        let target = match chosen.endpoint()? {
            Endpoint::Server(target) => target,
            Endpoint::File(file) => Target::Sqlite(sqlite_file(&home, &path, &file)?),
        };
        let others: Vec<_> =
            all.iter().filter(|other| other.line != chosen.line).map(|other| format!("line {}", other.line)).collect();
        let note = Note::naming(
            "other_databases",
            &format!("the connection at {path}:{} is used; not those at", chosen.line),
            &others,
        );
        Ok((target, Vec::from_iter(note)))
    };
    choose()
        .with_context(|| format!("--database-from {} cannot be used", secrets::unless_login(&given.to_string_lossy())))
}

/// An application starts in one of the folders above its settings, and Prisma in its own.
fn sqlite_file(home: &Root, settings: &str, written: &str) -> Result<std::path::PathBuf> {
    let folders =
        std::iter::successors(Some(folder_of(settings)), |folder| (!folder.is_empty()).then(|| folder_of(folder)));
    for folder in folders.map(str::to_owned).chain([join(folder_of(settings), "prisma")]) {
        if let Ok(Some(found)) = home.resolve(&Path::new(&folder).join(written).to_string_lossy()) {
            return vouched(home, &found.path);
        }
    }
    bail!("its SQLite file {} is not under the root. --database takes a file anywhere", secrets::unless_login(written))
}

/// The driver would fill in what a URL leaves out from PGPASSWORD, PGSSLCERT and their like.
/// This must run before a second thread starts.
pub fn forget_own_credentials() {
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PG")).collect::<Vec<_>>()
    {
        // SAFETY: no other thread exists yet to read the environment.
        #[expect(unsafe_code)]
        unsafe {
            std::env::remove_var(name);
        }
    }
}
