//! Answering a caller's query on any engine: look up what it names, check it, run it, mask the rows.

mod cells;
mod rows;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Error, Result, anyhow, ensure};
use serde_json::Value;
use sqlx::postgres::PgDatabaseError;
use sqlx::{Encode, Type};
use throughline_core::tool::Call;
use throughline_core::wording::count;
use throughline_core::{secrets, text};
use throughline_sql::query::{Checked, Known, Policy, Query, TableName};
use throughline_sql::{Dialect, SecretFilter, Table};

pub use cells::Cell;
pub use rows::Rows;

use crate::engines::{CatalogRow, is_lost};

const TOO_LARGE: &str =
    "a value passes the limit of 64 MB, or a row SQLite's 1 GB of memory. Select less; length() gives a BLOB's size";

/// Each follows views and foreign keys one step on.
const MOST_LOOKUPS: usize = 100;

pub struct Job<'a> {
    pub sql: &'a str,
    pub params: &'a [Value],
    pub row_limit: usize,
    pub time_limit: Duration,
    pub policy: &'a Policy,
    pub filter: &'a SecretFilter,
    pub call: &'a Call,
    /// Set once the query is about to run on a server.
    pub running: OnceCell<Running>,
}

/// A query's session, for stopping it from another.
pub struct Running {
    pub id: u64,
    /// What tells it from a session with that id on another server behind one address, or after a restart.
    pub mark: String,
}

impl Running {
    pub fn of(row: &impl CatalogRow) -> Option<Self> {
        Some(Self { id: row.text("id").parse().ok()?, mark: row.given("mark")? })
    }
}

pub struct Answer {
    /// Masked.
    pub rows: Rows,
    pub checked: Checked,
}

/// A read-only connection, whose engine enforces the job's time limit.
pub trait Session {
    /// All that the policy needs to know but the tables. `names` are the query's.
    async fn surroundings(&mut self, names: &BTreeSet<String>, job: &Job<'_>) -> Result<Known>;

    /// Unfiltered. It may give more than is asked for.
    async fn look_up(&mut self, wanted: &[TableName]) -> Result<Vec<Table>>;

    async fn run(&mut self, checked: &Checked, job: &Job<'_>, rows: &mut Rows) -> Result<()>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// No row has been read, so a message can quote none.
    Compiling,
    Running,
}

impl Job<'_> {
    pub fn parse(&self, dialect: Dialect) -> Result<Query> {
        Query::parse(self.sql, dialect).map_err(refusal)
    }

    pub async fn answer(&self, query: Query, session: &mut impl Session) -> Result<Answer> {
        let (mut known, mut asked) = (session.surroundings(&query.names(), self).await?, BTreeSet::new());
        for round in 0.. {
            let wanted: Vec<_> =
                query.wanted_tables(&known).into_iter().filter(|name| asked.insert(name.clone())).collect();
            if wanted.is_empty() {
                break;
            }
            ensure!(
                round < MOST_LOOKUPS,
                "`sql` was not run: its views and foreign keys lead on for more than {MOST_LOOKUPS} steps"
            );
            for table in session.look_up(&wanted).await? {
                if !known.schema.tables.iter().any(|other| (&other.schema, &other.name) == (&table.schema, &table.name))
                {
                    known.schema.tables.push(table);
                }
            }
        }
        let checked = query.check(&mut known, self.policy, self.filter, &self.call.cancel).map_err(refusal)?;
        ensure!(
            checked.parameters == self.params.len(),
            "`sql` has {}, and `params` has {}. {} takes {}",
            count(checked.parameters, "placeholder"),
            count(self.params.len(), "value"),
            known.schema.dialect,
            if known.schema.dialect == Dialect::Postgres { "$1, $2" } else { "a ? for each value" }
        );
        let mut rows = Rows::new(self.row_limit, self.call.room());
        session.run(&checked, self, &mut rows).await?;
        rows.mask(&checked);
        Ok(Answer { rows, checked })
    }

    pub fn failure(&self, error: sqlx::Error, stage: Stage, checked: &Checked) -> Error {
        let error = match error {
            _ if is_lost(&error) => return error.into(),
            sqlx::Error::Database(error) => error,
            // The driver's thread ends where it has no memory for its copy of a row.
            sqlx::Error::WorkerCrashed => return anyhow!(TOO_LARGE),
            other => return anyhow!("the driver cannot read the result: {}", shown(&other.to_string(), checked)),
        };
        let message = error.message();
        // PostgreSQL's code, SQLite's, and MySQL's and MariaDB's numbers.
        let number = error.try_downcast_ref::<sqlx::mysql::MySqlDatabaseError>().map(|error| error.number());
        let is_stopped = matches!(error.code().as_deref(), Some("57014" | "9")) || matches!(number, Some(3024 | 1969));
        if is_stopped {
            return anyhow!(
                "the engine stopped the query, whose time limit is {} s. Narrow it, see its plan with EXPLAIN, or raise --query-timeout-seconds",
                self.time_limit.as_secs()
            );
        }
        if message == "string or blob too big" {
            return anyhow!(TOO_LARGE);
        }
        let hint = error
            .try_downcast_ref::<PgDatabaseError>()
            .and_then(PgDatabaseError::hint)
            .filter(|_| !self.filter.hides());
        let message = hint.map_or(message.to_owned(), |hint| format!("{message}. {hint}"));
        let is_about_access = error.code().as_deref() == Some("42501") || matches!(number, Some(1142 | 1143));
        match stage == Stage::Compiling || is_about_access {
            true => anyhow!(
                "the engine refused the query: {}",
                text::clip(&secrets::mask_prose(&message), text::LINE_LIMIT)
            ),
            false => anyhow!("the query failed: {}", shown(&message, checked)),
        }
    }
}

/// What the engine said while it read rows.
pub fn shown(message: &str, checked: &Checked) -> String {
    match checked.computes_on_secrets {
        true => {
            "(withheld, since a view or a generated column computes on a secret, which the message could quote)".into()
        }
        false => text::clip(&secrets::mask_prose(message), text::LINE_LIMIT).into_owned(),
    }
}

pub fn names(columns: &[impl sqlx::Column]) -> Vec<String> {
    columns.iter().map(|column| column.name().to_owned()).collect()
}

fn refusal(reason: Error) -> Error {
    anyhow!("`sql` was not run: {reason:#}")
}

type Bound<'q, D> = sqlx::query::Query<'q, D, <D as sqlx::Database>::Arguments>;

/// For the engines that take a value of any type in any place. A list or an object goes as JSON text.
pub fn bind<'q, D: sqlx::Database>(query: Bound<'q, D>, value: &Value) -> Bound<'q, D>
where
    Option<String>: Encode<'q, D> + Type<D>,
    i64: Encode<'q, D> + Type<D>,
    f64: Encode<'q, D> + Type<D>,
{
    match value {
        Value::Null => query.bind(None::<String>),
        Value::Bool(flag) => query.bind(i64::from(*flag)),
        Value::String(text) => query.bind(Some(text.clone())),
        _ => match (value.as_i64(), value.as_f64().filter(|_| value.is_f64())) {
            (Some(whole), _) => query.bind(whole),
            (_, Some(real)) => query.bind(real),
            _ => query.bind(Some(value.to_string())),
        },
    }
}
