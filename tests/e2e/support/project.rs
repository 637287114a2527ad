//! A scratch folder of files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{Client, Session, start};

pub struct Project(TempDir);

impl Project {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        files.iter().for_each(|(path, content)| project.write(path, content));
        project
    }

    /// The absolute path of something in the project.
    pub fn path(&self, inside: &str) -> String {
        self.0.path().join(inside).to_str().unwrap().trim_end_matches('/').to_owned()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn link(&self, path: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    /// A server whose root is the whole project.
    pub fn serve(&self, server: &str) -> Client {
        self.serve_folder(server, "")
    }

    pub fn serve_folder(&self, server: &str, folder: &str) -> Client {
        start(server, &["--root", &self.path(folder)])
    }

    pub fn snapshot(&self) -> Snapshot {
        snapshot(self.0.path())
    }
}

type Snapshot = BTreeMap<PathBuf, Vec<u8>>;

/// Every file under `folder` with its bytes, to show that nothing was written.
pub fn snapshot(folder: &Path) -> Snapshot {
    match fs::read_dir(folder) {
        Ok(entries) => entries.flat_map(|entry| snapshot(&entry.unwrap().path())).collect(),
        Err(_) => [(folder.to_owned(), fs::read(folder).unwrap())].into(),
    }
}

/// `text` in each way that people save it, with the name of the encoding.
pub fn saved_forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let forms = |text: String| {
        let marked = format!("\u{feff}{text}");
        [
            ("GBK", encoding_rs::GBK.encode(&text).0.into()),
            ("UTF-16LE", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            ("UTF-16BE", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            ("UTF-8", marked.into()),
            ("UTF-8", text.into()),
        ]
    };
    [text.to_owned(), text.replace('\n', "\r\n"), text.replace('\n', "\r")].into_iter().flat_map(forms).collect()
}

/// A project that holds only `app.db`.
pub fn sqlite_database(statements: &str) -> Project {
    let project = Project::with(&[]);
    let mut session = Session::sqlite(&project.path("app.db"));
    session.run(statements);
    session.close();
    project
}
