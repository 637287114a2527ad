//! The uses that are found in files' text: lines of DDL, and lines that only spell a name.

use std::collections::BTreeSet;

use anyhow::Result;
use foldhash::HashSet;
use rayon::prelude::*;
use throughline_core::files::{Snapshot, file_name};
use throughline_core::text::{among, decode};
use throughline_core::{Cancel, Document};
use throughline_persistence::naming::{camel_case, is_respelling};
use throughline_persistence::{Place, Table};
use throughline_program::{Program, own_files};
use throughline_sql::ddl;
use throughline_syntax::{Family, Language, Name, SIZE_LIMIT};

use super::{TableUse, UseKind};
use crate::Traces;

/// Beside source code, the files that may hold a column's or a field's name.
const SEARCHED: &str =
    "xml html htm jsp ftl vm jinja jinja2 j2 ejs hbs pug svelte wxml yml yaml json graphql gql proto prisma";

/// The lines of all the project's SQL files, its copies for other engines too.
pub fn in_ddl(snapshot: &dyn Snapshot, table: Table, column: Option<&str>, cancel: &Cancel) -> Result<Vec<TableUse>> {
    let scripts = own_files(snapshot, &ddl::is_script, cancel)?;
    let found =
        scripts.par_iter().filter(|it| it.size <= ddl::SIZE_LIMIT && !cancel.is_cancelled()).flat_map_iter(|file| {
            let bytes = snapshot.read(&file.path).unwrap_or_default();
            let text = decode(&bytes).0;
            let may_name = text.to_lowercase().contains(&table.name.to_lowercase());
            let lines = if may_name { ddl::lines_naming(&file.path, &text, &table.name, column) } else { Vec::new() };
            lines.into_iter().map(|line| TableUse::new(UseKind::Ddl, Place::new(&file.path, line), None))
        });
    Ok(found.collect())
}

/// A search for the lines that spell a table, a column or its field, and that nothing else explains.
pub struct Spellings<'s> {
    pub program: &'s Program,
    pub snapshot: &'s dyn Snapshot,
    pub table: Table,
    pub column: Option<&'s str>,
    /// What is known already.
    pub uses: &'s [TableUse],
    /// The only files that are searched for a plain word such as `name`.
    pub near: &'s BTreeSet<Name>,
}

impl Spellings<'_> {
    /// Those in the files that are `near` come first.
    pub fn find(&self, traces: &Traces, cancel: &Cancel) -> Result<Vec<TableUse>> {
        let (names, explained) = (self.names(traces), self.explained(traces));
        let is_telling = |name: &&String| name.chars().skip(1).any(|letter| letter == '_' || letter.is_uppercase());
        let telling = Vec::from_iter(names.iter().filter(is_telling));
        let is_wanted = |path: &str| {
            let is_listed = path.rsplit_once('.').is_some_and(|(_, end)| among(end, SEARCHED));
            (Language::of(path).is_some() || is_listed) && !is_lock_file(path)
        };
        let files = own_files(self.snapshot, &is_wanted, cancel)?;
        let found =
            files.par_iter().filter(|it| it.size <= SIZE_LIMIT && !cancel.is_cancelled()).flat_map_iter(|file| {
                let is_near = self.near.contains(&Name::from(&file.path));
                let lines = self.lines(&file.path, &if is_near { names.iter().collect() } else { telling.clone() });
                lines.into_iter().map(|line| Place::new(&file.path, line)).filter(|place| !explained.contains(place))
            });
        let mut places: Vec<_> = found.collect();
        places.sort_by_key(|place| (!self.near.contains(&place.file), *place));
        Ok(places
            .into_iter()
            .map(|it| TableUse { is_resolved: false, ..TableUse::new(UseKind::Name, it, None) })
            .collect())
    }

    fn names(&self, traces: &Traces) -> BTreeSet<String> {
        let Some(column) = self.column else { return [self.table.name.to_string()].into() };
        let is_meant = |table: Table, own: Name| table == self.table && own.eq_ignore_ascii_case(column);
        let bound = traces.mapping.bindings.iter().filter(|it| is_meant(it.table, it.column));
        let fields =
            traces.mapping.entities().iter().flat_map(|it| &it.fields).filter(|it| is_meant(it.table, it.column));
        let names = bound.map(|it| self.program[it.field].name).chain(fields.map(|it| it.name));
        names.map(|name| name.to_string()).chain([column.to_owned(), camel_case(column, '_')]).collect()
    }

    /// The lines that are known to be about this table, or about another's column of the name.
    fn explained(&self, traces: &Traces) -> HashSet<Place> {
        let is_namesake = |own: Option<Name>| own.zip(self.column).is_some_and(|(own, it)| is_respelling(&own, it));
        let touches = traces.statements.iter().flat_map(|it| &it.touches).filter(|it| is_namesake(it.column));
        let mentions = traces.mapping.mentions.iter().filter(|it| is_namesake(it.column));
        let others = touches.filter_map(|it| it.named_at).chain(mentions.map(|it| it.place));
        others.chain(self.uses.iter().map(|it| it.place)).collect()
    }

    fn lines(&self, path: &str, names: &[&String]) -> Vec<usize> {
        let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let spells = |text: &str| {
            let mut hits = names.iter().flat_map(|name| text.match_indices(name.as_str()));
            hits.any(|(at, name)| !text[..at].ends_with(is_in_word) && !text[at + name.len()..].starts_with(is_in_word))
        };
        // In a typed language the resolver has judged every name, which leaves the strings.
        let typed =
            self.program.file_at(path).filter(|it| matches!(self.program.family(*it), Family::Java | Family::Go));
        let in_strings = typed.map(|file| {
            let unit = self.program.unit(file);
            let strings = names.iter().flat_map(|name| unit.strings_holding(name)).filter(|(_, text)| spells(text));
            BTreeSet::from_iter(strings.map(|(expr, _)| unit[expr].line as usize))
        });
        if names.is_empty() || in_strings.as_ref().is_some_and(BTreeSet::is_empty) {
            return Vec::new();
        }
        let bytes = self.snapshot.read(path).unwrap_or_default();
        let Some(document) = Document::decode(path, &bytes).filter(|it| spells(it.raw())) else { return Vec::new() };
        let lines = (1..).zip(document.masked().lines()).filter(|(_, text)| spells(text)).map(|(line, _)| line);
        lines.filter(|line| in_strings.as_ref().is_none_or(|lines| lines.contains(line))).collect()
    }
}

/// Such as `package-lock.json` and `pnpm-lock.yaml`.
fn is_lock_file(path: &str) -> bool {
    Language::of(path).is_none() && file_name(path).rsplit(['-', '.']).nth(1) == Some("lock")
}
