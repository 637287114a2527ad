//! The tables and columns that migrations name, in their SQL and in the calls of a `QueryRunner`.

use std::sync::LazyLock;

use regex::Regex;
use throughline_core::text::{among, listed};
use throughline_program::{FileId, Site};
use throughline_syntax::{DefKind, Definition, Family};

use crate::script::{Migrated, Reading, Values};
use crate::{Place, Project, SqlText};

static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"'[^']*'|[\w"`\[\]]+(?:\.[\w"`\[\]]+)*|[(),;]"#).expect("valid"));
const BEFORE_TABLES: &str = "table into update from join references view";
const FILLERS: &str = "if not exists only";
/// Words that may be a column's name, and are more often SQL's own unless they are quoted.
const KEYWORDS: &str = "key type text date time timestamp default action index order comment value to";
const COLUMN_METHODS: &str =
    "addColumn addColumns dropColumn dropColumns renameColumn changeColumn changeColumns hasColumn";

struct Migration<'m> {
    values: &'m Values<'m>,
    name: String,
    named: Vec<Migrated>,
}

pub(super) fn read(project: &Project, values: &Values) -> Vec<Migrated> {
    let mut named = Vec::new();
    for file in project.files(Family::Script) {
        let unit = project.program.unit(file);
        let is_up = |it: &Definition| it.kind == DefKind::Method && it.name == "up";
        let Some((_, up)) = unit.definitions().find(|(_, it)| is_up(it)).filter(|_| is_migration(file, project)) else {
            continue;
        };
        let mut migration = Migration { values, name: unit[up.parent].name.to_string(), named: Vec::new() };
        unit.exprs().for_each(|(expr, _)| values.afresh(|| migration.add_call(file.site(expr))));
        named.extend(migration.named);
    }
    named
}

fn is_migration(file: FileId, project: &Project) -> bool {
    ["MigrationInterface", "queryRunner"].into_iter().any(|it| project.program.files_naming(it.into()).contains(&file))
}

impl Migration<'_> {
    fn add(&mut self, table: &str, column: Option<&str>, place: Place) {
        // On SQLite a table is altered by filling a copy, which then takes its name.
        let table = table.rsplit('.').next().unwrap_or(table).trim_start_matches("temporary_").to_owned();
        self.named.push(Migrated { table, column: column.map(str::to_owned), place, migration: self.name.clone() });
    }

    fn add_call(&mut self, site: Site) {
        let values = self.values;
        let Some(method) = values.called_at(site) else { return };
        let arguments = values.arguments(&values.term(site));
        let Some((first, rest)) = arguments.split_first() else { return };
        if method == "query" {
            return values.fragments(&values.read(first)).iter().for_each(|sql| self.add_sql(sql));
        }
        let changes_schema = ["Table", "Column", "ForeignKey", "Index", "Indices", "Unique", "PrimaryKey"];
        if !changes_schema.iter().any(|it| method.contains(it)) {
            return;
        }
        let subject = self.options(&values.read(first));
        let own = subject.first("name").map(|it| values.texts(it)).unwrap_or_default();
        let Some((table, place)) = own.into_iter().chain(values.texts_in(&subject)).next() else { return };
        self.add(&table, None, place);
        self.add_options(&table, &subject, false);
        let details = self.options(&values.read_all(rest));
        self.add_options(&table, &details, listed(&method, COLUMN_METHODS));
    }

    /// With the options of each `new Table(…)` and its like.
    fn options(&self, given: &Reading) -> Reading {
        let (values, mut terms) = (self.values, given.ends.clone());
        terms.extend(given.ends.iter().flat_map(|it| values.arguments(it)));
        let mut all = values.read_all(&terms);
        all.entries.extend(given.entries.iter().cloned());
        all
    }

    fn add_options(&mut self, table: &str, options: &Reading, are_columns: bool) {
        let values = self.values;
        let texts = |key| values.texts_in(&values.read_key(options, key));
        let mut columns = texts("columnNames");
        if are_columns {
            columns.extend(texts("name").into_iter().chain(values.texts_in(options)));
        }
        columns.iter().for_each(|(column, place)| self.add(table, Some(column), *place));
        for (other, place) in texts("referencedTableName") {
            self.add(&other, None, place);
            texts("referencedColumnNames").iter().for_each(|(column, place)| self.add(&other, Some(column), *place));
        }
        for key in ["columns", "foreignKeys", "indices", "uniques"].into_iter().filter(|it| options.first(it).is_some())
        {
            self.add_options(table, &self.options(&values.read_key(options, key)), key == "columns");
        }
    }

    /// A word counts for the table that was last named, but after `REFERENCES t (…)` for the one before again.
    fn add_sql(&mut self, sql: &SqlText) {
        let (mut table, mut referring, mut before, mut is_of_index) = (None::<String>, None, "", false);
        for found in WORD.find_iter(sql.text()).filter(|it| !among(it.as_str(), FILLERS)) {
            let (word, Some(place)) = (found.as_str(), sql.place_at(found.start())) else { continue };
            let name = word.replace(['"', '`', '[', ']'], "");
            let (qualifier, last) = name.rsplit_once('.').map_or((None, &*name), |(rest, last)| (Some(rest), last));
            let starts_table = among(before, BEFORE_TABLES)
                && !among(word, "cascade restrict no set current_timestamp")
                || is_of_index && among(before, "on");
            match word {
                ";" => (table, is_of_index) = (None, false),
                ")" => table = referring.take().or(table),
                _ if word.starts_with(['\'', '(', ',']) => {}
                _ if starts_table => {
                    self.add(last, None, place);
                    referring = table.replace(last.to_owned()).filter(|_| among(before, "references"));
                    is_of_index = false;
                }
                _ if among(word, KEYWORDS) && !among(before, "( , add column drop set") || among(word, "key index") => {
                    is_of_index |= among(word, "index") && table.is_none();
                }
                _ => qualifier.or(table.as_deref()).into_iter().for_each(|table| self.add(table, Some(last), place)),
            }
            before = word;
        }
    }
}
