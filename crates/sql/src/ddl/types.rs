//! Column types, spelt as each engine's catalog spells them.

use anyhow::Result;
use throughline_core::text::among;

use super::columns::sees_option;
use super::cursor::Cursor;
use super::replay::{Replay, UserType};
use crate::model::TableName;
use crate::tokens::Kind;
use crate::{Column, Dialect};

/// The later words of types such as `double precision` and `interval day to second`.
const CONTINUATIONS: &str = "precision varying with without time zone unsigned signed zerofill array year month day hour minute \
    second to char character varchar varbinary ( [ .";

/// Each row is the catalog's spelling, and the others that mean the same.
const POSTGRES: &[(&str, &[&str])] = &[
    ("integer", &["int", "int4", "serial", "serial4"]),
    ("bigint", &["int8", "bigserial", "serial8"]),
    ("smallint", &["int2", "smallserial", "serial2"]),
    ("boolean", &["bool"]),
    ("real", &["float4"]),
    ("double precision", &["float", "float8"]),
    ("numeric", &["decimal", "dec"]),
    ("character varying", &["varchar", "char varying"]),
    ("character", &["char", "nchar"]),
    ("bit varying", &["varbit"]),
    ("timestamp without time zone", &["timestamp"]),
    ("timestamp with time zone", &["timestamptz"]),
    ("time without time zone", &["time"]),
    ("time with time zone", &["timetz"]),
];

const MYSQL: &[(&str, &[&str])] = &[
    ("int", &["integer", "int4"]),
    ("bigint", &["int8"]),
    ("bigint unsigned", &["serial"]),
    ("tinyint(1)", &["bool", "boolean"]),
    ("decimal", &["numeric", "dec", "fixed"]),
    ("double", &["double precision", "real"]),
    ("varchar", &["character varying", "nvarchar", "national varchar"]),
    ("char", &["character", "nchar", "national char"]),
];

/// The tokens of the type that comes next. SQLite's can be any words, or none.
pub(super) fn take<'a>(words: &mut Cursor<'a>) -> Cursor<'a> {
    words.until(|next, previous| match previous {
        Some(previous) if previous.is(".") => false,
        Some(_) if next.dialect != Dialect::Sqlite => !next.sees_any(CONTINUATIONS) || next.sees("character set"),
        _ => sees_option(next, None),
    })
}

pub(super) fn canonical(mut written: Cursor) -> String {
    let spellings = match written.dialect {
        Dialect::Sqlite if among(&written.text(), "int integer text real blob any") => {
            return written.text().to_uppercase();
        }
        Dialect::Sqlite => return written.text(),
        Dialect::Postgres => POSTGRES,
        Dialect::Mysql => MYSQL,
    };
    let (mut words, mut size, mut suffix) = (Vec::new(), String::new(), String::new());
    if written.rest.first().is_some_and(|first| first.kind == Kind::Quoted)
        || written.rest.get(1).is_some_and(|next| next.is("."))
    {
        words.extend(written.qualified_name().map(|name| user_type(&name)));
    }
    while !written.is_done() {
        if written.sees("(") {
            let arguments = written.group().map(Cursor::split).unwrap_or_default();
            size = format!("({})", arguments.iter().map(Cursor::text).collect::<Vec<_>>().join(","));
        } else if written.sees_any("[ array") {
            (suffix, written.rest) = ("[]".into(), &[]);
        } else if written.sees_any("unsigned zerofill") {
            suffix += &format!(" {}", written.take(1).text().to_lowercase());
        } else {
            words.push(written.take(1).text().to_lowercase());
        }
    }
    words.retain(|word| word != "signed");
    let words = words.join(" ");
    let name =
        spellings.iter().find(|(_, others)| others.contains(&words.as_str())).map_or(words.as_str(), |(name, _)| name);
    match name.split_once(" with") {
        Some((time, zone)) => format!("{time}{size} with{zone}{suffix}"),
        None if size.is_empty() && among(name, "character char") => format!("{name}(1){suffix}"),
        None => format!("{name}{size}{suffix}"),
    }
}

/// As a column's type names it.
pub(super) fn user_type(TableName { schema, name }: &TableName) -> String {
    let is_plain = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    let name = if is_plain { name.clone() } else { Dialect::Postgres.quote(name) };
    schema
        .as_ref()
        .filter(|schema| !among(schema, "public pg_catalog"))
        .map_or(name.clone(), |schema| format!("{schema}.{name}"))
}

impl Replay {
    pub fn create_type(&mut self, mut words: Cursor) -> Result<()> {
        let name = user_type(&words.qualified_name()?);
        if words.eat("as enum") {
            let labels = words.group()?.split().into_iter().filter_map(|mut label| label.string());
            self.types.insert(name, UserType::Enum(labels.collect()));
        }
        Ok(())
    }

    pub fn create_domain(&mut self, mut words: Cursor) -> Result<()> {
        let name = user_type(&words.qualified_name()?);
        words.eat("as");
        let base = canonical(take(&mut words));
        self.types.insert(name, UserType::Domain { base, is_required: words.skip_past("not null") });
        Ok(())
    }

    pub fn alter_type(&mut self, mut words: Cursor) -> Result<()> {
        let old = words.qualified_name()?;
        let name = user_type(&old);
        if words.eat("rename to") {
            let new = user_type(&TableName { name: words.name()?, ..old });
            let is_of_it = |column: &Column| column.data_type.trim_end_matches("[]") == name;
            let users = self.tables.iter().filter(|(_, table)| table.columns.iter().any(is_of_it));
            let users: Vec<_> = users.map(|(key, _)| key.clone()).collect();
            self.tables.update_each(&users, |table| {
                for column in table.columns.iter_mut().filter(|column| is_of_it(column)) {
                    column.data_type.replace_range(..name.len(), &new);
                }
            });
            let moved = self.types.remove(&name);
            self.types.extend(moved.map(|moved| (new, moved)));
        } else if let Some(UserType::Enum(labels)) = self.types.get_mut(&name) {
            let place =
                |labels: &[String], label: Option<String>| labels.iter().position(|own| Some(own) == label.as_ref());
            if words.eat("add value") {
                words.eat("if not exists");
                let (label, side) = (words.string().filter(|label| !labels.contains(label)), words.take(1));
                let at = place(labels, words.string()).map_or(labels.len(), |at| at + usize::from(side.sees("after")));
                labels.splice(at..at, label);
            } else if words.eat("rename value")
                && let Some(at) = place(labels, words.string())
            {
                words.expect("to")?;
                labels[at] = words.string().unwrap_or_default();
            }
        }
        Ok(())
    }
}
