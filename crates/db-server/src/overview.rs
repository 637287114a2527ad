//! The head of a first page that cannot hold all the tables: enough to choose a `table` glob from.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use throughline_core::text::one_line;
use throughline_core::wording::first_few;
use throughline_sql::{Schema, Table};

const MOST_GROUPS: usize = 60;
const MOST_HUBS: usize = 12;
const MOST_WITH_SECRETS: usize = 12;

/// `shown` of the tables follow on this page. It takes about `room` bytes at most.
pub fn write_overview(schema: &Schema, shown: usize, room: usize, out: &mut String) {
    let mut line = |title: &str, names: Vec<String>, most: usize, room: usize| {
        let lengths =
            names.iter().scan(0, |used, name| Some(*used + name.len() + ", ".len()).inspect(|now| *used = *now));
        let fitting = lengths.take_while(|used| *used < room).count().min(most);
        if fitting > 0 {
            let _ = writeln!(out, "{title}: {}", one_line(&first_few(&names, fitting)));
        }
    };
    let later: Vec<_> = schema.tables[shown..].iter().map(|table| schema.name_of(table)).collect();
    if later.iter().map(|name| name.len() + ", ".len()).sum::<usize>() < room {
        return line("On later pages", later, usize::MAX, room);
    }
    let groups = largest_first(schema.tables.iter().filter_map(|table| group_of(schema, table)));
    let groups: Vec<_> = groups.into_iter().filter(|(_, size)| *size > 1 && *size < schema.tables.len()).collect();
    let is_grouped = groups.iter().take(MOST_GROUPS).map(|(_, size)| size).sum::<usize>() > schema.tables.len() * 3 / 4;
    line("Groups (pass one as `table`)", with_counts(groups), MOST_GROUPS, room / 3);
    let keys = schema.tables.iter().flat_map(|table| &table.foreign_keys);
    let hubs = largest_first(keys.map(|key| schema.qualified(key.ref_schema.as_deref(), &key.ref_table)));
    line("Most referred to (foreign keys)", with_counts(hubs.into_iter().take(MOST_HUBS)), MOST_HUBS, room / 6);
    let with_secrets = schema.tables.iter().filter(|table| table.columns.iter().any(|column| column.secret));
    line("With secret columns", with_secrets.map(|table| schema.name_of(table)).collect(), MOST_WITH_SECRETS, room / 6);
    // Beside the groups, the next few names would tell nothing more.
    line("On later pages", later, if is_grouped { 0 } else { usize::MAX }, room * 2 / 3);
}

/// The glob for a table's schema, or for the first word of its name that says something.
fn group_of(schema: &Schema, table: &Table) -> Option<String> {
    if table.schema != schema.default_schema {
        return table.schema.as_ref().map(|name| format!("{name}.*"));
    }
    let generic = ["t_", "tb_", "tbl_"].into_iter().find(|prefix| table.name.starts_with(prefix)).map_or(0, str::len);
    let end = table.name[generic..].find(|c: char| c == '_' || c.is_ascii_digit())? + generic;
    Some(format!("{}*", &table.name[..end + usize::from(table.name[end..].starts_with('_'))]))
}

fn largest_first(names: impl Iterator<Item = String>) -> Vec<(String, usize)> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_insert(0) += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts
}

fn with_counts(counts: impl IntoIterator<Item = (String, usize)>) -> Vec<String> {
    counts.into_iter().map(|(name, count)| format!("{name} ({count})")).collect()
}
