//! One database connection among a file's settings: as it is listed, and as it is connected to.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::{Captures, Regex};
use schemars::JsonSchema;
use serde::Serialize;
use throughline_core::Allowance;
use throughline_core::secrets::{self, PLACEHOLDER};
use throughline_core::settings::{Entry, normal_key};
use throughline_core::text::among;
use throughline_sql::Dialect;

use crate::target::{Address, Target};

const USER_KEYS: [&str; 2] = ["username", "user"];
const PASSWORD_KEYS: [&str; 3] = ["password", "pass", "root.password"];

#[derive(Clone, Serialize, JsonSchema)]
pub struct Connection {
    pub file: String,
    pub line: usize,
    /// Such as mysql, postgresql or h2.
    pub engine: String,
    /// Without its login and parameters.
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// Always `[redacted]`. Left out where the file gives none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<&'static str>,
    #[serde(skip)]
    written_url: String,
    #[serde(skip)]
    written_password: Option<String>,
}

pub(super) enum Endpoint {
    Server(Target),
    /// A SQLite file's path, as written.
    File(String),
}

/// Of one file. Far fewer are listed.
const MOST_CONNECTIONS: usize = 100;

/// Of a key that is given twice, the last counts.
type ByKey<'a> = HashMap<&'a str, &'a Entry>;

/// One document's settings, and then those that it overrides.
struct Settings<'a>(Vec<&'a ByKey<'a>>);

fn by_key<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> ByKey<'a> {
    entries.into_iter().map(|entry| (entry.key.as_str(), entry)).collect()
}

pub(super) fn in_documents(file: &str, documents: &[Vec<Entry>]) -> Vec<Connection> {
    let profile = |entries: &[Entry]| {
        Settings(vec![&by_key(entries)]).first(&["spring.config.activate.on.profile", "spring.profiles"])
    };
    let shared = by_key(documents.iter().filter(|entries| profile(entries).is_none()).flatten());
    let active = Settings(vec![&shared]).first(&["spring.profiles.active"]).unwrap_or_default();
    let mut ordered: Vec<_> = documents.iter().collect();
    ordered.sort_by_cached_key(|entries| {
        profile(entries).map_or(1, |name| if active.split(',').any(|active| active.trim() == name) { 0 } else { 2 })
    });
    let of_document = |entries: &Vec<Entry>| {
        let own = by_key(entries);
        let settings = Settings(vec![&own, &shared]);
        let counted = || entries.iter().filter(|entry| own[entry.key.as_str()].line == entry.line);
        let by_url: Vec<_> =
            counted().filter_map(|entry| settings.by_url(file, entry)).take(MOST_CONNECTIONS).collect();
        if by_url.is_empty() {
            counted().filter_map(|entry| settings.by_parts(file, entry)).take(MOST_CONNECTIONS).collect()
        } else {
            by_url
        }
    };
    ordered.into_iter().flat_map(of_document).take(MOST_CONNECTIONS).collect()
}

impl Settings<'_> {
    fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(move |entries| Some(entries.get(key)?.value.as_str()))
    }

    fn first(&self, keys: &[impl AsRef<str>]) -> Option<String> {
        keys.iter().find_map(|key| self.values(key.as_ref()).next()).map(|value| self.filled(value))
    }

    /// Fills `${name}` and `${name:default}` from the file itself, and leaves what it lacks. The
    /// bounds keep values that refer to one another from growing without end.
    fn filled(&self, value: &str) -> String {
        self.filled_within(value, 0, &Allowance::new(4096))
    }

    fn filled_within(&self, value: &str, depth: usize, room: &Allowance) -> String {
        static HOLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\{([\w.-]+)(?::-?((?:[^{}]|\{[^{}]*\})*))?\}").expect("a fixed pattern"));
        let fill = |hole: &Captures| {
            let own = self.values(&normal_key(&hole[1])).find(|own| *own != value);
            let known = own
                .or(hole.get(2).map(|default| default.as_str()))
                .filter(|known| depth < 3 && known.len() < 1024 && room.spend(known.len()));
            known.map_or(hole[0].to_owned(), |known| self.filled_within(known, depth + 1, room))
        };
        HOLE.replacen(value, 8, fill).into_owned()
    }

    /// The setting beside `key`, or failing that beside one of the keys above it.
    fn near(&self, key: &str, names: &[&str]) -> Option<String> {
        let mut prefixes: Vec<_> = key.rmatch_indices('.').take(16).map(|(dot, _)| &key[..=dot]).collect();
        if prefixes.is_empty() {
            prefixes.push("");
        }
        let keys = prefixes.iter().flat_map(|prefix| names.iter().map(move |name| format!("{prefix}{name}")));
        self.first(&keys.collect::<Vec<_>>())
    }

    fn by_url(&self, file: &str, entry: &Entry) -> Option<Connection> {
        let url = self
            .filled(entry.value.trim_matches([' ', '\t', '"', '\'']))
            .replacen("jdbc:p6spy:", "jdbc:", 1)
            .replacen("jdbc:log4jdbc:", "jdbc:", 1);
        let scheme = url.trim_start_matches("jdbc:").split([':', '+']).next()?.to_lowercase();
        let is_prismas_sqlite = url.starts_with("file:") && entry.key == "database.url";
        let is_a_url = url.contains(':')
            && Dialect::named(&scheme).is_some()
            && (url.contains("://") || scheme.starts_with("sqlite"));
        let engine = if is_prismas_sqlite {
            "sqlite".into()
        } else {
            (is_a_url || url.starts_with("jdbc:")).then_some(scheme)?
        };
        Some(Connection::new(
            file,
            entry.line,
            engine,
            url,
            self.near(&entry.key, &USER_KEYS),
            self.near(&entry.key, &PASSWORD_KEYS),
        ))
    }

    /// For DB_HOST, DB_PORT, DB_NAME and their like.
    fn by_parts(&self, file: &str, host: &Entry) -> Option<Connection> {
        let family = host
            .key
            .strip_suffix(".host")
            .filter(|family| among(family, "db database") || Dialect::named(family).is_some())?;
        let part = |names: &[&str]| self.near(&host.key, names).filter(|value| !value.is_empty());
        let port = part(&["port"]);
        let by_port = [("3306", Dialect::Mysql), ("5432", Dialect::Postgres)]
            .into_iter()
            .find(|(usual, _)| port.as_deref() == Some(usual));
        let named = part(&["connection", "type", "dialect", "engine", "client"]).unwrap_or(family.to_owned());
        let dialect = Dialect::named(&named)
            .or(by_port.map(|(_, dialect)| dialect))
            .filter(|dialect| *dialect != Dialect::Sqlite)?;
        let (engine, port) =
            (dialect.to_string().to_lowercase(), port.map(|port| format!(":{port}")).unwrap_or_default());
        let url = format!(
            "{engine}://{}{port}/{}",
            self.filled(&host.value),
            part(&["name", "database", "db"]).unwrap_or_default()
        );
        Some(Connection::new(file, host.line, engine, url, part(&USER_KEYS), part(&PASSWORD_KEYS)))
    }
}

impl Connection {
    fn new(
        file: &str,
        line: usize,
        engine: String,
        written_url: String,
        user: Option<String>,
        password: Option<String>,
    ) -> Self {
        // Whatever lies before an @ or after a ? or ; may be a login, however it is spelt.
        let (before_at, place) = written_url.rsplit_once('@').unwrap_or(("", &written_url));
        let scheme = before_at.split_once("://").map_or(String::new(), |(scheme, _)| format!("{scheme}://"));
        let is_in_parameters = before_at.contains(['?', ';']) && before_at.contains('=');
        let url = if is_in_parameters {
            format!("{engine}:{PLACEHOLDER}")
        } else {
            scheme + place.split(['?', ';']).next().unwrap_or_default()
        };
        let inline = server_address(&written_url);
        let user = inline
            .as_ref()
            .and_then(|address| login_part(address, address.url.username(), "user"))
            .or(user)
            .filter(|user| !user.is_empty());
        let inline_password = inline
            .as_ref()
            .and_then(|address| login_part(address, address.url.password().unwrap_or_default(), "password"));
        let written_password = inline_password.or(password).filter(|password| !password.is_empty());
        let password = (written_password.is_some() || inline.is_none() && !before_at.is_empty()).then_some(PLACEHOLDER);
        Self {
            file: file.to_owned(),
            line,
            engine,
            url: secrets::mask_prose(&url).into(),
            user,
            password,
            written_url,
            written_password,
        }
    }

    pub fn dialect(&self) -> Option<Dialect> {
        Dialect::named(&self.engine)
    }

    pub(super) fn endpoint(&self) -> Result<Endpoint> {
        static HOLE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\$\{[\w.-]+\}|^ENC\(.*\)$|^\{cipher\}|^@[\w.-]+@$").expect("a fixed pattern")
        });
        let parts = [
            ("URL", Some(&self.written_url)),
            ("user", self.user.as_ref()),
            ("password", self.written_password.as_ref()),
        ];
        if let Some((part, _)) = parts.into_iter().find(|(_, value)| value.is_some_and(|value| HOLE.is_match(value))) {
            bail!(
                "the {part} at line {} is encrypted or is a placeholder, and none is filled from the environment. Give the URL with --database",
                self.line
            );
        }
        let (mut address, target): (_, fn(Address) -> Target) = match Target::parse(&self.written_url, Path::new("")) {
            Target::Sqlite(path) => return Ok(Endpoint::File(path.to_string_lossy().into_owned())),
            Target::Unusable(reason) => bail!("at line {}, {reason}", self.line),
            Target::Postgres(address) => (address, Target::Postgres),
            Target::Mysql(address) => (address, Target::Mysql),
        };
        // A socket, or a login with no name, would be let in as whoever runs this server.
        let is_socket = address.url.host_str().is_none_or(|host| host.is_empty() || host.contains('%'))
            || address.parameter("host").or(address.parameter("socket")).is_some();
        ensure!(!is_socket, "the URL at line {} names no host. Give the URL with --database", self.line);
        let Some(user) = &self.user else {
            bail!("it gives no user for the URL at line {}. Give the URL with --database", self.line)
        };
        // Other parameters can name the auditor's own certificates and keys.
        let is_set = |name: &str| address.parameter(name).is_some_and(|value| value == "true");
        let demands_tls = (is_set("ssl") || is_set("requireSSL"))
            .then(|| if self.dialect() == Some(Dialect::Postgres) { "require" } else { "required" }.to_owned());
        let tls = ["sslmode", "sslMode", "ssl-mode"].iter().find_map(|name| address.parameter(name)).or(demands_tls);
        let kept = [("sslmode", tls), ("schema", address.parameter("currentSchema").or(address.parameter("schema")))];
        let _ = address
            .url
            .set_username(&utf8_percent_encode(user, NON_ALPHANUMERIC).to_string())
            .and(address.url.set_password(None));
        // An empty password still counts as given, and so keeps the driver out of .pgpass.
        let password = self.written_password.as_deref().unwrap_or_default();
        let mut query = address.url.query_pairs_mut();
        query.clear().extend_pairs(kept.into_iter().filter_map(|(name, value)| Some((name, value?))));
        if !password.is_empty() || self.dialect() == Some(Dialect::Postgres) {
            query.append_pair("password", password);
        }
        drop(query);
        Ok(Endpoint::Server(target(address)))
    }
}

fn server_address(url: &str) -> Option<Address> {
    match Target::parse(url, Path::new("")) {
        Target::Postgres(address) | Target::Mysql(address) => Some(address),
        Target::Sqlite(_) | Target::Unusable(_) => None,
    }
}

fn login_part(address: &Address, before_host: &str, parameter: &str) -> Option<String> {
    Some(percent_decode_str(before_host).decode_utf8_lossy().into_owned())
        .filter(|part| !part.is_empty())
        .or_else(|| address.parameter(parameter))
}
