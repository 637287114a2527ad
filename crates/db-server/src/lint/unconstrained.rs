//! `x_id` columns that no foreign key holds to the table that they plainly refer to.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use throughline_core::Cancel;

use throughline_core::secrets::name_words;
use throughline_core::text::among;
use throughline_core::wording::{count, first_few};
use throughline_sql::{Column, Dialect, Table};

use super::fixes::Change;
use super::keys::{base_type, comparable};
use super::{Finding, Severity, Subject};

const RULE: &str = "missing_foreign_key";
/// For the one finding on a schema that has no foreign key at all.
const EXAMPLES: usize = 5;
/// Among more tables of one name than this, such as shards, none is plainly the one.
const MOST_NAMESAKES: usize = 500;
/// In words.
const LONGEST_ENDING: usize = 12;

struct Reference<'a> {
    subject: &'a Subject<'a>,
    column: &'a Column,
    target: &'a Table,
    key: &'a Column,
}

/// A table that a column's name may mean.
struct Target<'a> {
    table: &'a Table,
    key: &'a Column,
    words: Vec<String>,
    /// How many of those words come before the ending that it goes by here.
    prefix: usize,
}

/// By an ending of their names, and then by schema.
type Targets<'a> = HashMap<Vec<String>, BTreeMap<&'a Option<String>, Vec<Target<'a>>>>;

/// Gives findings for as long as each `fits`.
pub(super) fn findings(
    subjects: &[Subject],
    hides: bool,
    cancel: &Cancel,
    fits: impl Fn(&Finding) -> bool,
) -> Result<Vec<Finding>> {
    let Some(schema) = subjects.first().map(|subject| subject.schema) else { return Ok(Vec::new()) };
    // Each table goes by every ending of its name, so that `sys_user` answers to `user`.
    let mut targets = Targets::new();
    for table in schema.tables.iter().filter(|table| table.partition_of.is_none()) {
        let Some(key) =
            table.column(table.primary_key.first().map_or("", String::as_str)).filter(|_| table.primary_key.len() == 1)
        else {
            continue;
        };
        let words = name_words(&table.name);
        for prefix in words.len().saturating_sub(LONGEST_ENDING)..words.len() {
            let by_schema = targets.entry(singulars(&words[prefix..])).or_default();
            by_schema.entry(&table.schema).or_default().push(Target {
                table,
                key,
                words: words[..words.len().min(LONGEST_ENDING)].to_vec(),
                prefix,
            });
        }
    }
    let mut references = Vec::new();
    for subject in subjects {
        cancel.check()?;
        // With `owner_type` beside it, `owner_id` refers to one of several tables.
        let names = subject.table.columns.iter().map(|column| name_words(&column.name));
        let with_kinds = names.filter_map(|mut words| words.pop_if(|last| last == "type").map(|_| words)).collect();
        let found = subject.own_columns().filter_map(|column| reference(subject, column, &targets, &with_kinds));
        references.extend(found.filter(|found| !(hides && (found.column.secret || found.key.secret))));
    }
    if schema.tables.iter().any(|table| !table.foreign_keys.is_empty()) {
        return Ok(references.iter().map(Reference::finding).take_while(fits).collect());
    }
    let names: Vec<_> = references
        .iter()
        .map(|found| format!("{}.{} -> {}", found.subject.name(), found.column.name, schema.name_of(found.target)))
        .collect();
    let message = format!(
        "the schema declares no foreign keys, so only the application keeps {} valid: {}",
        count(references.len(), "likely reference"),
        first_few(&names, EXAMPLES)
    );
    let mut fixes: Vec<_> = references.iter().take(EXAMPLES).map(Reference::fix).collect();
    fixes.extend((references.len() > EXAMPLES).then(|| "-- `table` gives the statements for one table.".into()));
    let finding =
        |first: &Reference| first.subject.finding("no_foreign_keys", Severity::Low, None, message, fixes.join("\n"));
    Ok(Vec::from_iter(references.first().map(finding)))
}

fn reference<'a>(
    subject: &'a Subject,
    column: &'a Column,
    targets: &Targets<'a>,
    with_kinds: &HashSet<Vec<String>>,
) -> Option<Reference<'a>> {
    let table = subject.table;
    let words = singulars(&name_words(&column.name));
    let stem = words.strip_suffix(&["id".to_owned()]).filter(|stem| !stem.is_empty() && !column.name.ends_with('s'))?;
    if table.foreign_keys.iter().any(|key| key.columns.contains(&column.name)) || with_kinds.contains(stem) {
        return None;
    }
    let own_key = || {
        table
            .column(table.primary_key.first()?)
            .filter(|_| table.primary_key.len() == 1 && stem == ["parent"])
            .map(|key| (table, key))
    };
    let (target, key) = own_key().or_else(|| {
        let own_words = name_words(&table.name);
        let shared_start = |other: &Target| other.words.iter().zip(&own_words).take_while(|(a, b)| a == b).count();
        // The longest ending of the column's name decides, so `buyer_user_id` refers to `users`.
        let (skipped, by_schema) = (0..stem.len()).find_map(|start| Some((start, targets.get(&stem[start..])?)))?;
        let candidates: Vec<_> = match by_schema.get(&table.schema) {
            Some(own) => own.iter().take(MOST_NAMESAKES + 1).collect(),
            None => by_schema.values().flatten().take(MOST_NAMESAKES + 1).collect(),
        };
        let rank = |other: &Target| {
            let is_other_key = other.prefix > 0 && !other.key.name.eq_ignore_ascii_case(&column.name);
            (is_other_key, std::cmp::Reverse(shared_start(other)), other.prefix)
        };
        let best = candidates.iter().filter(|_| candidates.len() <= MOST_NAMESAKES).min_by_key(|it| rank(it))?;
        let is_foreign_system = skipped > 0 && !among(&stem[0], ROLES);
        // `github_id` is no reference to `oauth_github (account_id)`.
        let has_fitting_key = best.prefix == 0 || name_words(&column.name).ends_with(&name_words(&best.key.name));
        let is_sure = has_fitting_key
            && !is_foreign_system
            && (best.prefix <= 1 || shared_start(best) >= best.prefix)
            && candidates.iter().filter(|other| rank(other) == rank(best)).count() == 1;
        is_sure.then_some((best.table, best.key))
    })?;
    let is_number = |column: &Column| {
        ["int", "numeric", "decimal"].iter().any(|kind| column.data_type.to_lowercase().contains(kind))
    };
    let is_own_key = table.primary_key == [column.name.as_str()]
        && (std::ptr::eq(target, table) || column.generated.is_some() || column.default.is_some());
    (!is_own_key && is_number(column) == is_number(key)).then_some(Reference { subject, column, target, key })
}

/// Words before a table's name that tell a role, where `stripe_customer_id` tells another system.
const ROLES: &str = "parent child owner buyer seller sender receiver from to source target create created creator update updated \
    assigned default main primary old new last first billing shipping manager original related";

fn singulars(words: &[String]) -> Vec<String> {
    words.iter().map(|word| singular(word)).collect()
}

fn singular(word: &str) -> String {
    let endings = [
        ("ies", "y"),
        ("sses", "ss"),
        ("xes", "x"),
        ("ches", "ch"),
        ("uses", "us"),
        ("ss", "ss"),
        ("us", "us"),
        ("s", ""),
    ];
    endings
        .into_iter()
        .find_map(|(plural, one)| Some(format!("{}{one}", word.strip_suffix(plural)?)))
        .unwrap_or(word.to_owned())
}

impl Reference<'_> {
    fn finding(&self) -> Finding {
        let target = self.subject.schema.name_of(self.target);
        let message = format!("by its name it refers to {target}.{}, but no foreign key keeps it valid", self.key.name);
        self.subject.finding(RULE, Severity::Low, Some(&self.column.name), message, self.fix())
    }

    fn fix(&self) -> String {
        let Self { subject, column, target, key } = self;
        let reference =
            format!("REFERENCES {} ({})", subject.qualified(&target.schema, &target.name), subject.quote(&key.name));
        let add = subject.alter(&format!("ADD FOREIGN KEY ({}) {reference}", subject.quote(&column.name)));
        match subject.schema.dialect {
            Dialect::Sqlite => {
                subject.change_column(column, &Change { reference: &reference, ..Change::to_type(&column.data_type) })
            }
            // MySQL takes a key only between columns of one type.
            Dialect::Mysql if comparable(column, Dialect::Mysql) != comparable(key, Dialect::Mysql) => {
                format!("{}\n{add}", subject.change_column(column, &Change::to_type(base_type(key))))
            }
            _ => add,
        }
    }
}
