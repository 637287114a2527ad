//! Finding a stack frame's file in the project, though the log was written on another machine.

use std::collections::HashMap;

use anyhow::Result;
use throughline_core::files::{Kind, file_name, folder_of, is_test_file, is_vendored};
use throughline_core::secrets::PLACEHOLDER;
use throughline_core::text::{among, decode, listed};
use throughline_core::{Cancel, Root};
use throughline_syntax::SIZE_LIMIT;

use super::traces::{Frame, Runtime};
use crate::project::holds_packages;
use crate::symbols::SymbolMaps;

const EXTENSIONS: &str = "java kt scala groovy py js mjs cjs jsx ts mts cts tsx vue go";

/// The top folders of Go's own library.
const GO_LIBRARY: &str = "bufio bytes compress context crypto database encoding fmt html internal io log net os path reflect \
    regexp runtime sort strconv strings sync syscall testing text time";

/// The project's source files, by name.
pub struct Places {
    root: Root,
    paths: HashMap<String, Vec<String>>,
}

#[derive(Clone, PartialEq)]
pub enum Place {
    Own {
        file: String,
        /// True where the file is plainly no longer what it was when the entry was logged.
        has_changed: bool,
    },
    Library,
    /// It may be the project's, such as a built file, but no one file is sure to be it.
    Unknown,
}

impl Places {
    pub fn new(root: Root, cancel: &Cancel) -> Result<Self> {
        let is_source = |path: &str| path.rsplit_once('.').is_some_and(|(_, extension)| listed(extension, EXTENSIONS));

        let walk = root.walk("", cancel).not_entering(&holds_packages);
        let walked =
            walk.run(|entry| (entry.kind() == Kind::File && is_source(entry.path())).then(|| entry.path().to_owned()))?;
        let mut paths = HashMap::<_, Vec<_>>::new();
        for path in walked.items.into_iter().filter(|path| !is_vendored(path)) {
            paths.entry(file_name(&path).to_owned()).or_default().push(path);
        }
        Ok(Self { root, paths })
    }

    fn read(&self, path: &str) -> Option<String> {
        self.root.status(path).filter(|(_, stamp)| stamp.size <= SIZE_LIMIT)?;
        Some(decode(&self.root.read(path).ok()?).0.into_owned())
    }

    fn declares(&self, path: &str, package: &str) -> bool {
        let text = self.read(path).unwrap_or_default();
        text.lines()
            .find_map(|line| line.strip_prefix("package "))
            .is_some_and(|own| own.trim_matches([' ', ';']) == package)
    }

    /// `source` is the line of code that Python shows below a frame.
    pub fn find(&self, frame: &Frame, source: Option<&str>, symbols: &SymbolMaps, cancel: &Cancel) -> Place {
        let path = frame.path.replace('\\', "/");
        let Some(line) = frame.line.filter(|line| *line > 0 && !is_library(frame, &path)) else {
            return Place::Library;
        };
        let class = frame.function.rsplit_once('.').map(|(class, _)| class).filter(|_| frame.runtime == Runtime::Java);
        let package = class.and_then(|class| class.rsplit_once('.')).map(|(package, _)| package);
        let (path, otherwise) = match package {
            Some(package) => (format!("{}/{path}", package.replace('.', "/")), Place::Library),
            None => (path, Place::Unknown),
        };
        let shared =
            |own: &str| own.rsplit('/').zip(path.rsplit('/')).take_while(|(own, logged)| own == logged).count();
        let namesakes = self.paths.get(file_name(&path)).into_iter().flatten();
        // A file need not lie in its package's folder.
        let is_in_package = |own: &str, package| shared(own) == path.split('/').count() || self.declares(own, package);
        let candidates: Vec<_> = namesakes.filter(|own| package.is_none_or(|it| is_in_package(own, it))).collect();
        let Some(most) = candidates.iter().map(|own| shared(own)).max() else { return otherwise };

        let name = frame.function.rsplit('.').next().unwrap_or_default().split(' ').next().unwrap_or_default();
        let is_identifier =
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_') && !name.starts_with("func");
        let judge = |own: &String| {
            let text = self.read(own)?;
            let code = text.lines().nth(line as usize - 1).map(str::trim);
            let is_whole = most == own.split('/').count();
            // `api/user.go`, as a logger shortens a path, is not `admin/user.go`.
            let is_relative = !path.starts_with(['/', '.']) && !path.contains(':');
            if is_relative && frame.function.is_empty() && !is_whole && most < path.split('/').count() {
                return None;
            }
            // A file's name alone, such as index.js, says little.
            if most == 1 && !is_whole && class.is_none() && (code.is_none() || is_identifier && !text.contains(name)) {
                return None;
            }
            let is_elsewhere = || {
                let is_method = class.is_some_and(|class| !class.contains('$')) && is_identifier;
                let map = is_method.then(|| symbols.of(&self.root, own, cancel));
                map.is_some_and(|map| map.at(line).is_some_and(|symbol| !symbol.split('.').any(|part| part == name)))
            };
            let differs = |code: &str| source.is_some_and(|source| source != code && !source.contains(PLACEHOLDER));
            let has_changed = code.is_none_or(differs) || is_elsewhere();
            Some(((!has_changed, is_whole, !is_test_file(own)), own.clone()))
        };
        let mut judged: Vec<_> =
            candidates.into_iter().filter(|own| shared(own) == most).take(32).filter_map(judge).collect();
        judged.sort();
        match judged.pop() {
            Some((best, file)) if judged.last().is_none_or(|(next, _)| *next < best) => {
                Place::Own { file, has_changed: !best.0 }
            }
            _ => Place::Unknown,
        }
    }
}

fn is_library(frame: &Frame, path: &str) -> bool {
    let marks = ["-packages/", "node_modules/", "/pkg/mod/", "/lib/python", "/Lib/", "@v"];
    match frame.runtime {
        Runtime::Java => frame.function.contains("$$"),
        _ if is_vendored(path) || marks.iter().any(|mark| path.contains(mark)) => true,
        Runtime::Python => path.starts_with('<'),
        Runtime::Node => path.starts_with("node:") || path.starts_with("internal/"),
        Runtime::Go => {
            let (home, inside) = path.rsplit_once("/src/").unwrap_or(("", path));
            let unversioned = file_name(home).trim_end_matches(|c: char| "-.0123456789".contains(c));
            let is_installation = among(unversioned, "go golang libexec") || file_name(home) == "x64";
            // With -trimpath there is no home, but only Go's own packages are named by their folder alone.
            let is_own_package =
                || frame.function.strip_prefix(folder_of(inside)).is_some_and(|rest| rest.starts_with('.'));
            listed(inside.split('/').next().unwrap_or_default(), GO_LIBRARY)
                && (is_installation || is_own_package() || frame.function == "panic")
        }
    }
}
