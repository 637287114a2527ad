//! What a project is made of, as the servers see it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;
use throughline_core::wording::{count, first_few};

use crate::servers::{List, Servers};

/// How db-server's error begins where a project simply has no schema.
const NO_SCHEMA: &str = "no database is named";

#[derive(Default, Serialize)]
pub struct Survey {
    /// The number of files in each.
    pub languages: BTreeMap<String, usize>,
    pub frameworks: BTreeSet<String>,
    pub schema: Option<Schema>,
    /// The files that describe endpoints.
    pub specs: BTreeSet<String>,
    pub total_endpoints: usize,
    /// Why the endpoints could not be read.
    #[serde(skip)]
    pub api_failure: Option<String>,
    /// Why a schema that there is could not be read.
    #[serde(skip)]
    pub schema_failure: Option<String>,
    #[serde(skip)]
    pub connections: Vec<Connection>,
}

#[derive(Serialize)]
pub struct Schema {
    engine: String,
    tables: usize,
    /// The DDL; empty for a live database.
    files: BTreeSet<String>,
    /// Where each table is created.
    #[serde(skip)]
    pub places: BTreeMap<String, (String, usize)>,
}

/// A database that the project's own settings name.
#[derive(Deserialize)]
pub struct Connection {
    pub file: String,
    pub url: String,
}

#[derive(Deserialize)]
struct Declared {
    framework: Option<String>,
    sources: Vec<Source>,
}

#[derive(Deserialize)]
struct Source {
    kind: String,
    file: String,
}

#[derive(Deserialize)]
struct Table {
    name: String,
    schema: Option<String>,
    file: Option<String>,
    line: Option<usize>,
}

impl Survey {
    pub async fn of(servers: &Servers) -> Result<Self> {
        let mut survey = Self::default();
        survey.api_failure = survey.read_api(servers).await.err().map(|error| format!("{error:#}"));
        let failure = survey.read_schema(servers).await.err().map(|error| format!("{error:#}"));
        survey.schema_failure = failure.filter(|cause| !cause.starts_with(NO_SCHEMA));
        // This comes last, since code-server may be busy with an analysis.
        let mut files: List<IgnoredAny> = servers.json("list_directory", json!({"glob": "*", "limit": 1})).await?;
        survey.languages = serde_json::from_value(files.summary["languages"].take())?;
        survey.frameworks.extend(survey.languages.contains_key("Vue").then(|| "Vue".into()));
        Ok(survey)
    }

    async fn read_api(&mut self, servers: &Servers) -> Result<()> {
        for endpoint in servers.list::<Declared>("get_api_endpoints", json!({})).await?.items {
            self.total_endpoints += usize::from(endpoint.framework.is_some());
            self.frameworks.extend(endpoint.framework);
            self.specs.extend(endpoint.sources.into_iter().filter(|it| it.kind != "code").map(|it| it.file));
        }
        Ok(())
    }

    async fn read_schema(&mut self, servers: &Servers) -> Result<()> {
        let mut tables = servers.list::<Table>("get_db_schema", json!({})).await?;
        self.connections = serde_json::from_value(tables.summary["connections"].take()).unwrap_or_default();
        let mut places = BTreeMap::new();
        for Table { name, schema, file, line } in tables.items {
            let Some(place) = file.zip(line) else { continue };
            places.extend(schema.map(|schema| (format!("{schema}.{name}"), place.clone())));
            places.entry(name).or_insert(place);
        }
        let engine = tables.summary["engine"].as_str().unwrap_or_default().into();
        let files = places.values().map(|(file, _)| file.clone()).collect();
        self.schema = Some(Schema { engine, tables: tables.total, files, places });
        Ok(())
    }

    /// A label and a phrase for each thing that was looked for.
    pub fn facts(&self) -> [(&'static str, String); 4] {
        let mut languages = Vec::from_iter(&self.languages);
        languages.sort_by_key(|(_, files)| Reverse(**files));
        let languages =
            Vec::from_iter(languages.iter().map(|(name, files)| format!("{name} ({})", count(**files, "file"))));
        let frameworks = Vec::from_iter(self.frameworks.iter().map(String::as_str)).join(", ");
        let endpoints = (self.total_endpoints > 0).then(|| format!("; {}", count(self.total_endpoints, "endpoint")));
        let schema = self.schema.as_ref().map(|Schema { engine, tables, files, .. }| {
            let files = (!files.is_empty()).then(|| format!(" in {}", first_few(&Vec::from_iter(files), 2)));
            format!("{} from {engine}{}", count(*tables, "table"), files.unwrap_or_default())
        });
        let or_else = |text: String, failure: &Option<String>| match failure {
            Some(_) => "could not be read".into(),
            None if text.is_empty() => "none found".into(),
            None => text,
        };
        let Self { api_failure, schema_failure, .. } = self;
        [
            ("Languages", or_else(languages.join(", "), &None)),
            ("Frameworks", or_else(frameworks + &endpoints.unwrap_or_default(), api_failure)),
            ("Schema", or_else(schema.unwrap_or_default(), schema_failure)),
            ("API docs", or_else(first_few(&Vec::from_iter(&self.specs), 3), api_failure)),
        ]
    }
}
