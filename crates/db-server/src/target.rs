//! What `--database` names. The text may be a URL with a password, and a malformed one at that, so
//! no message quotes it.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use throughline_core::secrets::PLACEHOLDER;
use url::Url;

#[derive(Clone)]
pub enum Target {
    Sqlite(PathBuf),
    Postgres(Address),
    Mysql(Address),
    /// Why the text cannot be used.
    Unusable(&'static str),
}

#[derive(Clone)]
pub struct Address {
    pub url: Url,
}

const MALFORMED: &str = "the database URL is malformed. Its form is SCHEME://USER:PASSWORD@HOST:PORT/NAME, and any of @ / ? # % in the \
    user or password must be percent-encoded (%40 %2F %3F %23 %25)";
const UNKNOWN: &str = "the database must be a postgres://, mysql:// or mariadb:// URL, or the path of a SQLite file";

impl Target {
    /// A relative SQLite path is taken from `folder`.
    pub fn parse(given: &str, folder: &Path) -> Self {
        let given = given.trim();
        let given = given.strip_prefix("jdbc:").unwrap_or(given);
        let (scheme, rest) = given.split_once(':').unwrap_or(("", given));
        // SQLAlchemy adds a driver, as in `postgresql+psycopg2`.
        let server = |scheme: &str, target: fn(Address) -> Self| {
            Address::parse(scheme, rest).map_or(Self::Unusable(MALFORMED), target)
        };
        match scheme.split('+').next().unwrap_or_default().to_ascii_lowercase().as_str() {
            "postgres" | "postgresql" => server("postgres", Self::Postgres),
            "mysql" | "mariadb" => server("mysql", Self::Mysql),
            "sqlite" | "sqlite3" | "file" => {
                let path = rest.strip_prefix("//").unwrap_or(rest).split('?').next().unwrap_or_default();
                // As in `sqlite:///C:/shop.db`.
                let path =
                    path.strip_prefix('/').filter(|it| cfg!(windows) && it.get(1..2) == Some(":")).unwrap_or(path);
                Self::Sqlite(folder.join(&*percent_decode_str(path).decode_utf8_lossy()))
            }
            _ if given.contains("://") => Self::Unusable(UNKNOWN),
            _ => Self::Sqlite(folder.join(given)),
        }
    }
}

impl Address {
    fn parse(scheme: &str, rest: &str) -> Option<Self> {
        let rest = rest.strip_prefix("//")?;
        // libpq lets the host be empty where a parameter names a socket.
        let url = Url::parse(&format!(
            "{scheme}://{}",
            rest.replacen("@/", "@localhost/", usize::from(rest.contains("host=")))
        ))
        .ok()?;
        // An @ further on means that a sign in the password ended the login early, so that part of
        // the password would be taken for the host or the database.
        let is_login = |name: &str| ["user", "password"].contains(&name);
        let stray_in_query =
            url.query_pairs().any(|(name, value)| name.contains('@') || value.contains('@') && !is_login(&name));
        (!url.path().contains('@') && url.fragment().is_none() && !stray_in_query).then_some(Self { url })
    }

    pub fn parameter(&self, wanted: &str) -> Option<String> {
        self.url.query_pairs().find(|(name, _)| name == wanted).map(|(_, value)| value.into_owned())
    }

    /// " at HOST:PORT", where those are sure to be no part of a login.
    pub fn place(&self) -> String {
        let is_plain_host = |host: &&str| *host == "localhost" || host.parse::<std::net::Ipv4Addr>().is_ok();
        match (self.url.host_str(), self.url.port()) {
            (Some(host), Some(port)) if !self.url.username().is_empty() || is_plain_host(&host) => {
                format!(" at {host}:{port}")
            }
            (host, _) => host.filter(is_plain_host).map(|host| format!(" at {host}")).unwrap_or_default(),
        }
    }

    /// A driver's or a server's message, less the password.
    pub fn without_password(&self, message: &str) -> String {
        let written = self.url.password().map(str::to_owned);
        let decoded = written.as_deref().map(|password| percent_decode_str(password).decode_utf8_lossy().into_owned());
        let passwords = [written, decoded, self.parameter("password")]
            .into_iter()
            .flatten()
            .filter(|password| !password.is_empty());
        passwords.fold(message.to_owned(), |message, password| message.replace(&password, PLACEHOLDER))
    }
}
