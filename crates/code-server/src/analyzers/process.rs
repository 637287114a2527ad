//! Running an installed program: from outside the root, with no shell and nothing of our environment, for a bounded
//! time and output.

use std::env;
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use throughline_core::tool::Call;
use throughline_core::{secrets, text, wording};

/// On Windows, npm installs a program as a batch file.
const EXTENSIONS: &[&str] = if cfg!(windows) { &["exe", "cmd"] } else { &[""] };
const OUTPUT_LIMIT: u64 = 64 << 20;
const POLL: Duration = Duration::from_millis(10);
/// The program is ended this long before the call is, since a standalone server exits at the call's limit.
const MARGIN: Duration = Duration::from_millis(300);

pub struct Installed {
    name: &'static str,
    file: PathBuf,
    /// Our PATH, less the folders that the project could fill. A script finds its interpreter there.
    search_path: OsString,
}

pub struct Launch<'a> {
    pub options: &'a [&'a str],
    pub environment: &'a [(&'a str, &'a str)],
    /// None for the program's own folder, where no file of the project can choose its interpreter or its modules.
    pub folder: Option<&'a Path>,
}

/// Ends a process and those it started, however the wait for it ends.
struct Running(Child);

impl Installed {
    /// `root` has every link followed.
    pub fn find(name: &'static str, root: &Path) -> Result<Self> {
        let outside =
            |path: &Path| path.canonicalize().ok().filter(|real| !real.starts_with(root) && !path.starts_with(root));
        let listed = env::var_os("PATH").unwrap_or_default();
        let folders: Vec<_> =
            env::split_paths(&listed).filter(|folder| folder.is_absolute()).filter_map(|it| outside(&it)).collect();
        let mut files = folders
            .iter()
            .flat_map(|folder| EXTENSIONS.iter().map(|extension| folder.join(name).with_extension(extension)));
        let file = files.find(|file| outside(file).is_some_and(|real| real.is_file())).with_context(|| {
            format!(
                "{name} is not installed in a folder of the server's PATH outside the root. A copy inside the project is \
                 never run. Install it, or leave `analyzer` out"
            )
        })?;
        Ok(Self { name, file, search_path: env::join_paths(folders)? })
    }

    /// The JSON that it prints about `files`.
    pub fn report<T: DeserializeOwned>(&self, launch: &Launch, files: &[PathBuf], call: &Call) -> Result<T> {
        let name = self.name;
        let mut running = Running(self.command(launch, files).spawn().with_context(|| format!("cannot start {name}"))?);
        let (stdout, stderr) = running.0.stdout.take().zip(running.0.stderr.take()).context("both are piped")?;
        let (stdout, stderr) = (read_apart(stdout), read_apart(stderr));
        let wait_for = |is_done: &mut dyn FnMut() -> bool| {
            while !is_done() {
                call.cancel.check()?;
                ensure!(
                    call.started.elapsed() + MARGIN < call.limits.time,
                    "{name} was stopped at the time limit of {} s. Narrow `path`, or raise --timeout-seconds",
                    call.limits.time.as_secs()
                );
                thread::sleep(POLL);
            }
            Ok(())
        };
        wait_for(&mut || stdout.is_finished() || running.0.try_wait().is_ok_and(|status| status.is_some()))?;
        // What it left running would hold the pipes open.
        drop(running);
        wait_for(&mut || stdout.is_finished() && stderr.is_finished())?;
        let [stdout, stderr] =
            [stdout, stderr].map(|reader| reader.join().ok().and_then(Result::ok).unwrap_or_default());
        let limit = wording::size(OUTPUT_LIMIT);
        ensure!((stdout.len() as u64) < OUTPUT_LIMIT, "{name} printed over {limit}, and was stopped. Narrow `path`");
        match serde_json::from_slice(&stdout) {
            Ok(report) => Ok(report),
            Err(_) => bail!("{name} gave no report. It said: {}", complaint(&stderr)),
        }
    }

    fn command(&self, launch: &Launch, files: &[PathBuf]) -> Command {
        #[expect(clippy::disallowed_methods, reason = "the user allowed this program at launch")]
        let mut command = Command::new(&self.file);
        command
            .args(launch.options)
            .args(files)
            .current_dir(launch.folder.or(self.file.parent()).unwrap_or(&self.file));
        command
            .env_clear()
            .env("PATH", &self.search_path)
            .env("NO_COLOR", "1")
            .envs(launch.environment.iter().copied());
        // No program starts on Windows without it.
        command.envs(env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.0),
            rustix::process::Signal::KILL,
        );
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn read_apart(pipe: impl Read + Send + 'static) -> JoinHandle<io::Result<Vec<u8>>> {
    thread::spawn(|| {
        let mut bytes = Vec::new();
        pipe.take(OUTPUT_LIMIT).read_to_end(&mut bytes).map(|_| bytes)
    })
}

/// The start of an error report, without its stack frames and the lines of code that it quotes.
fn complaint(stderr: &[u8]) -> String {
    let words = String::from_utf8_lossy(&stderr[..stderr.len().min(1 << 16)]);
    let words = secrets::mask_prose(&words);
    let is_code = |line: &str| line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|');
    let lines = words.lines().filter(|line| !line.trim_start().starts_with("at ") && !is_code(line));
    match text::one_line(&Vec::from_iter(lines).join(" ")) {
        said if said.is_empty() => "nothing".into(),
        said => text::clip(&said, 600).into(),
    }
}
