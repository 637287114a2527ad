//! The user's own rules. They are read by each call, so an edit counts at once.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use throughline_core::files::{Kind, launch_path};
use throughline_core::{Cancel, Root, digest, text, wording};
use throughline_rules::{Analyser, RuleSet};
use throughline_syntax::SIZE_LIMIT;

pub struct RuleFiles {
    paths: Vec<PathBuf>,
    root: PathBuf,
    compiled: Mutex<Option<(u64, Arc<Analyser>)>>,
}

impl RuleFiles {
    pub fn new(paths: Vec<PathBuf>, root: PathBuf) -> Self {
        Self { paths, root, compiled: Mutex::default() }
    }

    /// The analyser with these rules and the embedded ones, and a version that changes when they do.
    pub fn analyser(&self, cancel: &Cancel) -> Result<(u64, Arc<Analyser>)> {
        let mut files = Vec::new();
        for given in &self.paths {
            let found = self.read(given, cancel).with_context(|| format!("cannot use --rules {}", given.display()))?;
            files.extend(found);
        }
        // A file may be named both by itself and by its folder.
        files.sort();
        files.dedup();
        let version = digest(&files);
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(current) = compiled.as_ref().filter(|(known, _)| *known == version) {
            return Ok(current.clone());
        }
        let own: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
        Ok(compiled.insert((version, Arc::new(Analyser::new(RuleSet::load(&own)?)))).clone())
    }

    /// The name and the text of each file that `given` leads to.
    fn read(&self, given: &Path, cancel: &Cancel) -> Result<Vec<(String, String)>> {
        let real = launch_path(given, &self.root)?;
        let (folder, paths) = match (real.is_dir(), real.parent(), real.file_name()) {
            (false, Some(folder), Some(name)) => (Root::open(folder)?, vec![name.to_string_lossy().into_owned()]),
            _ => {
                let folder = Root::open(&real)?;
                let is_yaml =
                    |path: &str| path.rsplit_once('.').is_some_and(|(_, extension)| text::among(extension, "yml yaml"));
                let walked = folder.walk("", cancel).run(|entry| {
                    (entry.kind() == Kind::File && is_yaml(entry.path())).then(|| entry.path().to_owned())
                })?;
                ensure!(!walked.items.is_empty(), "the folder holds no .yml or .yaml file");
                (folder, walked.items)
            }
        };
        let read = |path: &String| {
            let size = folder.open_file(path)?.stamp.size;
            ensure!(size <= SIZE_LIMIT, "`{path}` is over {}", wording::size(SIZE_LIMIT));
            let content = text::decode(&folder.read(path)?).0.into_owned();
            ensure!(!content.trim().is_empty(), "`{path}` is empty");
            Ok((folder.path().join(path).display().to_string(), content))
        };
        paths.iter().map(read).collect()
    }
}
