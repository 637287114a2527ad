//! Throwaway PostgreSQL and MariaDB servers on loopback: one of each for the whole run, and a
//! database of its own for each test.

use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::Session;
use crate::{Client, programs, server_command};

/// The password of the login `tester`.
pub const PASSWORD: &str = "violet-garden-42";

const NOBODY: u32 = 65534;

/// Runs a server until its own input closes, as it does however the tests end, and then tidies up. Each line of
/// that input is a signal to restart it with.
const WATCHDOG: &str = r#"folder=$1; shift; "$@" &
    while read -r signal; do kill -s "$signal" $!; wait; "$@" & done
    kill $!; wait; rm -rf "$folder""#;

pub struct Database {
    pub url: String,
    pub name: String,
    pub port: u16,
}

impl Database {
    /// None, with the test skipped, where PostgreSQL is not installed.
    pub fn postgres(statements: &str) -> Option<Self> {
        static SERVER: LazyLock<Option<Server>> = LazyLock::new(Server::postgres);
        Self::create(SERVER.as_ref(), "PostgreSQL", statements)
    }

    /// None, with the test skipped, where MariaDB is not installed.
    pub fn mariadb(statements: &str) -> Option<Self> {
        static SERVER: LazyLock<Option<Server>> = LazyLock::new(Server::mariadb);
        Self::create(SERVER.as_ref(), "MariaDB", statements)
    }

    fn create(server: Option<&Server>, engine: &str, statements: &str) -> Option<Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let Some(server) = server else {
            programs::report_missing(engine);
            return None;
        };
        let name = format!("db{:03}", COUNT.fetch_add(1, Ordering::Relaxed));
        Session::open(&server.url(server.own_database)).unwrap().run(&format!("create database {name}"));
        let database = Self { url: server.url(&name), name, port: server.port };
        database.run(statements);
        Some(database)
    }

    #[track_caller]
    pub fn run(&self, statements: &str) {
        Session::open(&self.url).unwrap().run(statements);
    }

    pub fn serve(&self) -> Client {
        Client::start(server_command("db-server").args(["--database", &self.url]))
    }

    /// Its URL through a PgBouncer of its own, which has one server connection and pools by transaction.
    /// The pooler runs until the second value is dropped.
    pub fn through_pgbouncer(&self) -> Option<(String, Child)> {
        let Some(pgbouncer) = programs::find("pgbouncer") else {
            programs::report_missing("PgBouncer");
            return None;
        };
        let (home, port) = (Home::new(), free_port());
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = scram-sha-256\nauth_file = logins\npool_mode = transaction\ndefault_pool_size = 1\n\
             ignore_startup_parameters = extra_float_digits\n",
            self.port
        );
        std::fs::write(home.0.join("settings.ini"), settings).unwrap();
        std::fs::write(home.0.join("logins"), format!("\"tester\" \"{PASSWORD}\"\n")).unwrap();
        let pooler = Server {
            scheme: "postgres",
            own_database: "postgres",
            port,
            watchdog: home.serve(&pgbouncer, "settings.ini"),
        };
        let pooler = home.until_ready(pooler);
        Some((pooler.url(&self.name), pooler.watchdog))
    }
}

/// A server that one test has to itself, and so may restart.
pub struct OwnServer {
    server: Server,
    pub database: Database,
}

impl OwnServer {
    pub fn postgres() -> Option<Self> {
        Self::of(Server::postgres(), "PostgreSQL")
    }

    pub fn mariadb() -> Option<Self> {
        Self::of(Server::mariadb(), "MariaDB")
    }

    fn of(server: Option<Server>, engine: &str) -> Option<Self> {
        let database = Database::create(server.as_ref(), engine, "SELECT 1")?;
        Some(Self { server: server?, database })
    }

    /// Starts a restart that waits for no client.
    pub fn restart(&mut self) {
        let signal = if self.server.scheme == "postgres" { "INT" } else { "TERM" };
        writeln!(self.server.watchdog.stdin.as_mut().unwrap(), "{signal}").unwrap();
    }

    pub fn wait_until_ready(&self) {
        assert!(self.server.becomes_ready(), "the {} server did not start again", self.server.scheme);
    }
}

impl Drop for OwnServer {
    /// A query that still runs would keep PostgreSQL from the watchdog's gentler end.
    fn drop(&mut self) {
        self.restart();
    }
}

struct Server {
    scheme: &'static str,
    own_database: &'static str,
    port: u16,
    /// The server ends when this is dropped.
    watchdog: Child,
}

impl Server {
    fn postgres() -> Option<Self> {
        let (initdb, postgres) = programs::find("initdb").zip(programs::find("postgres"))?;
        let (home, port) = (Home::new(), free_port());
        std::fs::write(home.0.join("password"), PASSWORD).unwrap();
        home.set_up(&initdb, "-D data -U tester -A scram-sha-256 --pwfile password -E UTF8 --locale C --no-sync");
        let flags = format!("-D data -h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off");
        Some(home.until_ready(Self {
            scheme: "postgres",
            own_database: "postgres",
            port,
            watchdog: home.serve(&postgres, &flags),
        }))
    }

    fn mariadb() -> Option<Self> {
        let (install, mariadbd) = programs::find("mariadb-install-db").zip(programs::find("mariadbd"))?;
        let (home, port) = (Home::new(), free_port());
        let login =
            format!("create user tester identified by '{PASSWORD}';\ngrant all on *.* to tester with grant option;\n");
        std::fs::write(home.0.join("login.sql"), login).unwrap();
        let folder = home.0.display();
        let storage = format!("--no-defaults --datadir={folder}/data --innodb-log-file-size=8M");
        home.set_up(&install, &format!("{storage} --skip-test-db"));
        let flags = format!(
            "{storage} --bind-address=127.0.0.1 --port={port} --socket={folder}/socket --init-file={folder}/login.sql \
             --character-set-server=utf8mb4 --skip-name-resolve --debug-no-sync"
        );
        Some(home.until_ready(Self {
            scheme: "mysql",
            own_database: "mysql",
            port,
            watchdog: home.serve(&mariadbd, &flags),
        }))
    }

    fn becomes_ready(&self) -> bool {
        (0..1200).any(|_| {
            std::thread::sleep(Duration::from_millis(100));
            Session::open(&self.url(self.own_database)).is_ok()
        })
    }

    fn url(&self, database: &str) -> String {
        format!("{}://tester:{PASSWORD}@127.0.0.1:{}/{database}", self.scheme, self.port)
    }
}

/// A server's scratch folder, whose owner runs the server.
struct Home(PathBuf);

impl Home {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap().keep();
        // Neither server runs as root.
        if folder.metadata().unwrap().uid() == 0 {
            std::os::unix::fs::chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        Self(folder)
    }

    fn command(&self, program: &Path) -> Command {
        let log = || std::fs::File::options().create(true).append(true).open(self.0.join("log")).unwrap();
        let mut command = Command::new(program);
        command.current_dir(&self.0).stdout(log()).stderr(log());
        if self.0.metadata().unwrap().uid() == NOBODY {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn set_up(&self, program: &Path, flags: &str) {
        let status = self.command(program).args(flags.split_whitespace()).status().unwrap();
        assert!(status.success(), "{} failed:\n{}", program.display(), self.log());
    }

    fn serve(&self, program: &Path, flags: &str) -> Child {
        let mut shell = self.command("sh".as_ref());
        shell.args(["-c", WATCHDOG, "sh"]).arg(&self.0).arg(program).args(flags.split_whitespace());
        // In a group of its own, it outlives a Ctrl-C long enough to tidy up.
        shell.stdin(Stdio::piped()).process_group(0).spawn().unwrap()
    }

    fn until_ready(&self, server: Server) -> Server {
        assert!(server.becomes_ready(), "the {} server did not start:\n{}", server.scheme, self.log());
        server
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.0.join("log")).unwrap_or_default()
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
