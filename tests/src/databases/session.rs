//! Running a test's own SQL, on any of the three engines.

use sqlx::{AssertSqlSafe, Connection, MySqlConnection, PgConnection, SqliteConnection};
use tokio::runtime::Runtime;

pub struct Session {
    connection: Engine,
    runtime: Runtime,
}

enum Engine {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
    Mysql(MySqlConnection),
}

impl Session {
    pub fn open(url: &str) -> sqlx::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let connection = match url.split(':').next() {
            Some("postgres") => Engine::Postgres(runtime.block_on(PgConnection::connect(url))?),
            Some("mysql") => Engine::Mysql(runtime.block_on(MySqlConnection::connect(url))?),
            _ => Engine::Sqlite(runtime.block_on(SqliteConnection::connect(url))?),
        };
        Ok(Self { connection, runtime })
    }

    /// Creates the file if need be.
    pub fn sqlite(path: &str) -> Self {
        Self::open(&format!("sqlite:{path}?mode=rwc")).unwrap()
    }

    #[track_caller]
    pub fn run(&mut self, statements: &str) -> &mut Self {
        self.try_run(statements).unwrap();
        self
    }

    /// Runs a statement that the engine may refuse.
    pub fn takes(&mut self, statement: &str) -> bool {
        self.try_run(statement).is_ok()
    }

    fn try_run(&mut self, statements: &str) -> sqlx::Result<()> {
        let script = sqlx::raw_sql(AssertSqlSafe(statements));
        match &mut self.connection {
            Engine::Sqlite(connection) => self.runtime.block_on(script.execute(connection)).map(drop),
            Engine::Postgres(connection) => self.runtime.block_on(script.execute(connection)).map(drop),
            Engine::Mysql(connection) => self.runtime.block_on(script.execute(connection)).map(drop),
        }
    }

    /// The one number that `query` gives.
    #[track_caller]
    pub fn number(&mut self, query: &str) -> i64 {
        let query = AssertSqlSafe(query);
        let number = match &mut self.connection {
            Engine::Sqlite(connection) => self.runtime.block_on(sqlx::query_scalar(query).fetch_one(connection)),
            Engine::Postgres(connection) => self.runtime.block_on(sqlx::query_scalar(query).fetch_one(connection)),
            Engine::Mysql(connection) => self.runtime.block_on(sqlx::query_scalar(query).fetch_one(connection)),
        };
        number.unwrap()
    }

    /// Waits until SQLite has closed its files, which dropping does not.
    pub fn close(self) {
        if let Engine::Sqlite(connection) = self.connection {
            self.runtime.block_on(connection.close()).unwrap();
        }
    }
}
