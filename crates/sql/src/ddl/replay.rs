//! The schema so far, and the statements that change it. The modules beside this one each add some.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use throughline_core::text::among;
use throughline_core::{Cancel, Note};

use super::cursor::Cursor;
use super::script::{MOST_TOKENS, Statement, Statements, up_steps};
use super::tables::{Key, Tables};
use crate::Dialect;
use crate::model::TableName;
use crate::tokens::{Kind, Lexer, Token};

/// Statements that leave the tables as they are.
const NO_EFFECT: &str = "insert replace update delete merge truncate select with values copy load lock unlock begin start commit \
    end rollback savepoint release abort grant revoke analyze analyse vacuum reindex cluster refresh optimize flush pragma reset \
    discard notify show explain prepare deallocate declare security reassign checkpoint go ( )";

/// What can be created, altered or dropped.
pub(super) const MODELLED: &str = "table view index trigger type domain schema database";
pub(super) const NOT_MODELLED: &str = "sequence function procedure routine aggregate event extension role user group rule policy \
    operator cast collation conversion language statistics server tablespace publication subscription search wrapper privileges \
    transform method system object owned package";

const MOST_NOTES: usize = 1000;

pub(super) struct Replay {
    pub dialect: Dialect,
    pub tables: Tables,
    /// PostgreSQL's, by the name that a column's type has.
    pub types: BTreeMap<String, UserType>,
    /// Temporary tables, whose later statements are no fault.
    pub temporary: BTreeSet<Key>,
    /// The first database that a MySQL script names.
    pub first_database: Option<String>,
    current_schema: Option<String>,
    pub notes: Vec<Note>,
    pub file: String,
    pub line: usize,
    pub cancel: Cancel,
}

pub(super) enum UserType {
    Enum(Vec<String>),
    Domain { base: String, is_required: bool },
}

impl Replay {
    pub fn new(dialect: Dialect, cancel: &Cancel) -> Self {
        Self {
            dialect,
            tables: Tables::new(dialect),
            types: BTreeMap::new(),
            temporary: BTreeSet::new(),
            first_database: None,
            current_schema: None,
            notes: Vec::new(),
            file: String::new(),
            line: 1,
            cancel: cancel.clone(),
        }
    }

    pub fn script(&mut self, file: &str, sql: &str) -> Result<()> {
        (self.file, self.line, self.current_schema) = (file.to_owned(), 1, None);
        let mut counted = 0;
        for statement in Statements::new(up_steps(sql), self.dialect) {
            self.cancel.check()?;
            if self.tables.room() == 0 {
                break;
            }
            let start = statement.tokens[0].start;
            self.line += memchr::memchr_iter(b'\n', &sql.as_bytes()[counted..start]).count();
            counted = start;
            if let Err(reason) = self.statement(&statement, sql) {
                self.note("statement_skipped", &format!("a statement was skipped: {reason:#}"));
            }
        }
        Ok(())
    }

    /// `message` must quote no string, since any could be a secret.
    pub fn note(&mut self, code: &'static str, message: &str) {
        let message = format!("line {}: {message}", self.line);
        match self.notes.len() {
            ..MOST_NOTES => self.notes.push(Note::about(&self.file, code, message)),
            MOST_NOTES => self
                .notes
                .insert(0, Note::new("truncated", format!("only the first {MOST_NOTES} faults in the DDL are noted"))),
            _ => {}
        }
    }

    fn statement(&mut self, statement: &Statement, sql: &str) -> Result<()> {
        ensure!(!statement.has_unclosed_quote, "a quote or a comment is never closed");
        ensure_whole(&statement.tokens)?;
        let beside = |token: &Token| {
            let next =
                statement.comments.get(statement.comments.partition_point(|comment| comment.start < token.end()))?;
            let is_beside = sql[token.end()..next.start].chars().all(|c| " \t,".contains(c));
            is_beside.then(|| next.text.trim_start_matches(['-', '/', '*']).trim_end_matches("*/").trim().to_owned())
        };
        self.apply(Cursor { rest: &statement.tokens, dialect: self.dialect }, &beside)
    }

    /// `beside` gives the comment that follows a token on its line.
    fn apply(&mut self, mut words: Cursor, beside: &dyn Fn(&Token) -> Option<String>) -> Result<()> {
        let verb = words.take(1).text().to_ascii_lowercase();
        match verb.as_str() {
            "create" | "alter" | "drop" => {
                let modifiers = words.until(|next, _| next.sees_any(MODELLED) || next.sees_any(NOT_MODELLED));
                let has = |words: &str| modifiers.rest.iter().any(|token| token.is_among(words));
                let kind = words.take(1).text().to_ascii_lowercase();
                match (verb.as_str(), kind.as_str()) {
                    ("create", "table" | "view") if has("temp temporary") => {
                        words.eat("if not exists");
                        let key = self.key(&words.qualified_name()?);
                        self.temporary.insert(key);
                        Ok(())
                    }
                    ("create", "table") => self.create_table(words, has("replace"), beside),
                    ("create", "view") => self.create_view(words, has("materialized")),
                    ("create", "index") => self.create_index(words, modifiers),
                    ("create", "trigger") => self.create_trigger(words),
                    ("create", "type") => self.create_type(words),
                    ("create", "domain") => self.create_domain(words),
                    ("alter", "view") if self.dialect == Dialect::Mysql => self.create_view(words, false),
                    ("alter", "table" | "view") => self.alter_table(words),
                    ("alter", "index") => self.alter_index(words),
                    ("alter", "type" | "domain") => self.alter_type(words),
                    ("alter", "schema") => self.alter_schema(words),
                    ("drop", _) if has("temporary") => Ok(()),
                    ("drop", kind) if !kind.is_empty() => self.drop_objects(kind, words),
                    _ if kind.is_empty() || modifiers.rest.iter().any(|token| token.is("(")) && !has("definer") => {
                        bail!("what it would {verb} is not known to {}", self.dialect)
                    }
                    _ => Ok(()),
                }
            }
            "rename" if words.eat_any("table tables") => words.split().into_iter().try_for_each(|mut pair| {
                let old = self.existing(&pair.qualified_name()?)?;
                pair.expect("to")?;
                let new = pair.qualified_name()?;
                self.move_table(&old, self.key(&new).0, new.name);
                Ok(())
            }),
            "comment" => self.comment_on(words),
            "use" if self.dialect == Dialect::Mysql => {
                self.current_schema = Some(words.name()?);
                self.first_database = self.first_database.take().or(self.current_schema.clone());
                Ok(())
            }
            "set" => {
                words.eat_any("local session");
                if words.eat("search_path") && words.eat_any("to =") {
                    let names = words.split().into_iter().filter_map(|mut part| part.name().ok());
                    let names: Vec<_> = names
                        .flat_map(|list| list.split(',').map(|name| name.trim().to_owned()).collect::<Vec<_>>())
                        .collect();
                    self.current_schema = names
                        .into_iter()
                        .find(|name| !["", "$user", "$", "pg_catalog", "default"].contains(&name.as_str()));
                }
                Ok(())
            }
            "do" => self.code_block(words),
            "call" | "execute" => {
                self.note(
                    "dynamic_sql",
                    &format!("any change that this {} makes to the schema is missing", verb.to_uppercase()),
                );
                Ok(())
            }
            "source" => {
                self.note("dynamic_sql", "the file that this line includes is not read unless --ddl names it");
                Ok(())
            }
            "rename" => Ok(()),
            _ if among(&verb, NO_EFFECT) => Ok(()),
            _ => bail!("it is not one that {} has", self.dialect),
        }
    }

    /// A `DO` block mostly guards plain DDL against being run twice, so each step is tried.
    fn code_block(&mut self, words: Cursor) -> Result<()> {
        let Some(body) = words.rest.iter().find(|token| token.kind == Kind::Text).map(Token::unquoted) else {
            return Ok(());
        };
        let all: Vec<_> =
            Lexer::new(&body, self.dialect).filter(|token| token.kind != Kind::Comment).take(MOST_TOKENS).collect();
        ensure_whole(&all)?;
        let mut has_applied = false;
        for step in all.split(|token| token.is(";")) {
            self.cancel.check()?;
            if self.tables.room() == 0 {
                break;
            }
            let mut step = Cursor { rest: step, dialect: self.dialect };
            step.until(|next, previous| {
                next.sees_any("create alter drop comment")
                    && previous.is_none_or(|word| word.is_among("begin then else"))
            });
            // Its condition has most likely foreseen the failure.
            has_applied |= !step.is_done() && self.apply(step, &|_| None).is_ok();
        }
        // A trigger's EXECUTE FUNCTION runs nothing now.
        if all.windows(2).any(|pair| pair[0].is("execute") && !pair[1].is_among("function procedure")) {
            self.note("dynamic_sql", "any change that this DO block makes through EXECUTE is missing");
        }
        if has_applied && all.windows(2).any(|pair| pair[0].is("end") && pair[1].is("if")) {
            self.note("conditional", "this DO block's changes were applied without testing their conditions");
        }
        Ok(())
    }

    pub fn key(&self, name: &TableName) -> Key {
        let schema = name.schema.clone().or(self.current_schema.clone());
        let schema = match self.dialect {
            Dialect::Postgres => schema.or(Some("public".into())),
            Dialect::Mysql => schema.filter(|schema| Some(schema) != self.first_database.as_ref()),
            Dialect::Sqlite => None,
        };
        self.key_of(&schema, &name.name)
    }

    pub fn key_of(&self, schema: &Option<String>, name: &str) -> Key {
        (schema.clone(), if self.dialect == Dialect::Postgres { name.to_owned() } else { name.to_lowercase() })
    }

    /// A bare name may also mean a table of the default schema, and on MySQL a qualified one may.
    pub fn find(&self, name: &TableName) -> Option<Key> {
        let own = self.key(name);
        let usual = match self.dialect {
            Dialect::Postgres if name.schema.is_none() => Some((Some("public".into()), own.1.clone())),
            Dialect::Mysql if self.first_database.is_none() => Some((None, own.1.clone())),
            _ => None,
        };
        [own].into_iter().chain(usual).find(|key| self.tables.contains_key(key))
    }

    pub fn existing(&self, name: &TableName) -> Result<Key> {
        self.find(name).with_context(|| format!("no table {} has been created before it", name.name))
    }

    /// As a child's `partition_of` or `inherits` names a table.
    pub fn label(&self, (schema, name): &Key) -> String {
        schema.as_ref().filter(|schema| *schema != "public").map_or(name.clone(), |schema| format!("{schema}.{name}"))
    }

    /// The table of which this one is a partition.
    pub fn partitioned_parent(&self, partition: &Key) -> Option<Key> {
        let label = self.tables.get(partition)?.partition_of.as_ref()?;
        let bare = [None, Some("public")].map(|schema| (schema, label.as_str()));
        let qualified = label.match_indices('.').map(|(dot, _)| (Some(&label[..dot]), &label[dot + 1..]));
        let mut keys =
            bare.into_iter().chain(qualified).map(|(schema, name)| (schema.map(str::to_owned), name.to_owned()));
        keys.find(|key| self.tables.contains_key(key))
    }

    pub fn children(&self, parent: &Key) -> Vec<Key> {
        let label = self.label(parent);
        let mut keys = self.tables.holding(&label);
        keys.retain(|key| key != parent && self.tables[key].parents().any(|name| *name == label));
        keys
    }

    /// Its children, theirs and so on, each once.
    pub fn descendants(&self, parent: &Key) -> Vec<Key> {
        let (mut found, mut seen, mut done) = (vec![parent.clone()], BTreeSet::from([parent.clone()]), 0);
        while let Some(next) = found.get(done) {
            found.extend(self.children(next).into_iter().filter(|child| seen.insert(child.clone())));
            done += 1;
        }
        found.split_off(1)
    }
}

fn ensure_whole(tokens: &[Token]) -> Result<()> {
    ensure!(tokens.len() < MOST_TOKENS, "it is too long: the limit is {MOST_TOKENS} words and signs");
    Ok(())
}
