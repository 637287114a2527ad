//! Scripts that are run one after another into one database.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::Regex;
use throughline_core::files::{OpenFile, below};
use throughline_core::{Allowance, Cancel, Note, text, wording};

use super::DdlSchema;
use super::inference::{self, Flavour};
use super::order::arrange;
use super::replay::Replay;
use crate::Dialect;

pub const SIZE_LIMIT: u64 = 64 << 20;
/// For all the files of one reading, which are held together.
pub(super) const TOTAL_LIMIT: usize = 512 << 20;

pub(super) struct Script {
    /// As replies name it.
    pub path: String,
    pub text: String,
}

#[derive(Default)]
pub(super) struct Series<'a> {
    pub scripts: Vec<&'a Script>,
    /// Each file, or each folder with its number of files.
    pub sources: Vec<String>,
    /// Beside a migration tool's files, but not among them.
    pub strays: Vec<&'a str>,
}

impl Script {
    pub fn read(path: &str, mut file: OpenFile, room: &Allowance) -> Result<Self> {
        Self::of_size(path, file.stamp.size, room, || {
            let mut bytes = Vec::new();
            file.read_all(&mut bytes)?;
            Ok(bytes)
        })
    }

    pub fn of_size(path: &str, length: u64, room: &Allowance, read: impl FnOnce() -> Result<Vec<u8>>) -> Result<Self> {
        let (size, limit) = (wording::size(length), wording::size(SIZE_LIMIT));
        ensure!(
            length <= SIZE_LIMIT,
            "it has {size}, and the limit for a DDL file is {limit}. Dump the schema without its rows"
        );
        ensure!(
            room.spend(length as usize),
            "the SQL files pass the limit of {} in all. Name the schema's own with --ddl",
            wording::size(TOTAL_LIMIT as u64)
        );
        let bytes = read()?;
        ensure!(
            !bytes.starts_with(b"PGDMP"),
            "it is a pg_dump archive. `pg_restore -s -f schema.sql` makes SQL text of it"
        );
        ensure!(!bytes.starts_with(super::SQLITE_MAGIC), "it is a SQLite database, which --database takes");
        // A dump's rows can hold raw bytes, so only its start must be text.
        ensure!(
            !text::is_binary(&bytes[..bytes.len().min(64)]),
            "it is not SQL text. It may be compressed, or UTF-16 with no byte order mark"
        );
        Ok(Self { path: path.to_owned(), text: text::decode(&bytes).0.into_owned() })
    }

    pub fn creates_tables(&self) -> bool {
        static CREATE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?i-u)\bcreate\s+(?:\w+\s+){0,2}table\b").expect("a fixed pattern"));
        CREATE.is_match(&self.text)
    }

    pub fn changes_tables(&self) -> bool {
        static ALTER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?i-u)\balter\s+table\b").expect("a fixed pattern"));
        self.creates_tables() || ALTER.is_match(&self.text)
    }
}

impl<'a> Series<'a> {
    pub fn of_file(script: &'a Script) -> Self {
        Self { scripts: vec![script], sources: vec![script.path.clone()], strays: Vec::new() }
    }

    /// The scripts of `folder`, in the order in which they would be run.
    pub fn of_folder(folder: &str, scripts: &[&'a Script]) -> Self {
        let inside =
            |script: &'a Script| below(&script.path, folder).filter(|path| !path.is_empty()).unwrap_or(&script.path);
        let by_path: std::collections::BTreeMap<_, _> =
            scripts.iter().map(|script| (inside(script), *script)).collect();
        let (run, strays) =
            arrange(&by_path.keys().copied().collect::<Vec<_>>(), |path| by_path[path].creates_tables());
        Self {
            sources: vec![format!(
                "{}/ ({})",
                if folder.is_empty() { "." } else { folder },
                wording::count(run.len(), "file")
            )],
            scripts: run.iter().map(|path| by_path[path]).collect(),
            strays: strays.iter().map(|path| by_path[path].path.as_str()).collect(),
        }
    }

    pub fn append(&mut self, other: Self) {
        self.scripts.extend(other.scripts);
        self.sources.extend(other.sources);
        self.strays.extend(other.strays);
    }

    /// Syntax that only one engine takes beats a name in the path, which beats a habit of style.
    /// None where there is no more than one such habit to go by.
    pub fn flavour(&self) -> Option<Flavour> {
        let by_path = self.scripts.first().and_then(|script| inference::of_path(&script.path));
        match self.by_syntax() {
            _ if matches!(by_path, Some(Flavour::Other(_))) => by_path,
            Some((flavour, 3..)) => Some(flavour),
            Some((flavour, 2)) => by_path.or(Some(flavour)),
            _ => by_path,
        }
    }

    fn by_syntax(&self) -> Option<(Flavour, usize)> {
        inference::of_syntax(self.scripts.iter().map(|script| script.text.as_str()))
    }

    pub fn replay(&self, dialect: Option<Dialect>, cancel: &Cancel) -> Result<DdlSchema> {
        let (dialect, doubt) = match dialect.map(Flavour::Known).or_else(|| self.flavour()) {
            Some(Flavour::Known(dialect)) => (dialect, None),
            Some(Flavour::Other(engine)) => {
                (Dialect::Postgres, Some(format!("the SQL seems to be for {engine}, which is not supported")))
            }
            None => {
                let likeliest =
                    if let Some((Flavour::Known(dialect), _)) = self.by_syntax() { dialect } else { Dialect::Postgres };
                (likeliest, Some("nothing in the SQL tells its engine for sure".into()))
            }
        };
        let mut replay = Replay::new(dialect, cancel);
        self.scripts.iter().try_for_each(|script| replay.script(&script.path, &script.text))?;
        let (schema, faults) = replay.finish()?;
        let doubt = doubt.map(|doubt| {
            Note::new("dialect_assumed", format!("{doubt}. It was read as {dialect}; --dialect chooses another"))
        });
        let strays =
            Note::naming("not_migrations", "not read, since the migration tool would not run them", &self.strays);

        Ok(DdlSchema {
            schema,
            sources: self.sources.clone(),
            notes: doubt.into_iter().chain(faults).chain(strays).collect(),
        })
    }
}
