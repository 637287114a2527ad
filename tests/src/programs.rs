//! The outside programs that some tests need.

use std::io::Write;
use std::path::PathBuf;

/// Where `.ci/run` installs what Debian has no recent package of.
pub fn installed_for_tests() -> PathBuf {
    crate::workspace().join("target/test-programs")
}

/// Where `name` is installed: for the tests alone, on the PATH, or where Debian keeps servers.
pub fn find(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let postgres_versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let own = ["python/bin", "node_modules/.bin"].map(|folder| installed_for_tests().join(folder));
    let folders = own.into_iter().chain(std::env::split_paths(&path)).chain(["/usr/sbin".into()]);
    folders
        .chain(postgres_versions.map(|version| version.path().join("bin")))
        .map(|folder| folder.join(name))
        .find(|file| file.is_file())
}

/// Says that the current test is skipped, or fails it where `THROUGHLINE_NO_SKIP` is set.
pub fn report_missing(what: &str) {
    assert!(std::env::var_os("THROUGHLINE_NO_SKIP").is_none(), "{what} is not installed, and skipping is not allowed");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    // `eprintln!` would be captured, and never shown for a test that passes.
    let _ = std::io::stderr().write_all(format!("SKIPPED {test}: {what} is not installed\n").as_bytes());
}
