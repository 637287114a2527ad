//! One database on each of the three engines, for the tests that all must pass.

use serde_json::{Value, json};

use super::{Client, Database, Project, Session, start};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    Postgres,
    Mariadb,
}

pub struct Live {
    pub engine: Engine,
    pub url: String,
    /// Holds a SQLite database's file, and nothing else.
    pub folder: Project,
}

impl Live {
    /// None, with the test skipped, where the engine is not installed.
    pub fn new(engine: Engine, statements: &str) -> Option<Self> {
        let folder = Project::with(&[]);
        let url = match engine {
            Engine::Sqlite => folder.path("app.db"),
            Engine::Postgres => Database::postgres("SELECT 1")?.url,
            Engine::Mariadb => Database::mariadb("SELECT 1")?.url,
        };
        let live = Self { engine, url, folder };
        live.run(statements);
        Some(live)
    }

    pub fn on_each_engine(statements: &str) -> impl Iterator<Item = Self> {
        [Engine::Sqlite, Engine::Postgres, Engine::Mariadb]
            .into_iter()
            .filter_map(|engine| Self::new(engine, statements))
    }

    #[track_caller]
    pub fn run(&self, statements: &str) {
        let mut session =
            if self.engine == Engine::Sqlite { Session::sqlite(&self.url) } else { Session::open(&self.url).unwrap() };
        session.run(statements);
        session.close();
    }

    /// A db-server that allows queries.
    pub fn serve(&self) -> Client {
        self.serve_with(json!({}))
    }

    /// As [`Self::serve`], with more in its config.
    pub fn serve_with(&self, mut config: Value) -> Client {
        config["allow_query"] = true.into();
        config["database"] = config["database"].as_str().unwrap_or(&self.url).into();
        let folder = Project::with(&[("config.json", &config.to_string())]);
        start("db-server", &["--config", &folder.path("config.json")])
    }

    /// The lines of `text` that are for every engine or, by a prefix such as `postgres:`, for this one.
    pub fn lines<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let own = format!("{:?}", self.engine).to_lowercase();
        let chosen = |line: &'a str| match line.split_once(": ") {
            Some((engines, rest))
                if engines.split('+').all(|name| ["sqlite", "postgres", "mariadb"].contains(&name)) =>
            {
                engines.contains(&own).then_some(rest)
            }
            _ => Some(line),
        };
        text.lines().map(str::trim).filter(|line| !line.is_empty()).filter_map(chosen).collect()
    }
}
