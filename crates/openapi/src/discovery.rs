//! Finding the specs under a root by what files hold, whatever they are called.

use std::io;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use throughline_core::files::{Entry, Kind, is_vendored};
use throughline_core::{Cancel, Document, Note, Root};

use crate::SpecCache;
use crate::files::SPEC_LIMIT;

const EXTENSIONS: [&str; 3] = [".json", ".yaml", ".yml"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sort {
    Spec,
    /// Describes an API, but in a format that is not read: Postman, AsyncAPI, Swagger 1.
    OtherFormat,
    Unrelated,
}

/// The paths of what look like specs, and notes on what was passed over.
pub(crate) fn discover(root: &Root, cache: &SpecCache, cancel: &Cancel) -> Result<(Vec<String>, Vec<Note>)> {
    let walked = root.walk("", cancel).try_run(|entry| {
        let path = entry.path().to_ascii_lowercase();
        if entry.kind() != Kind::File || !EXTENSIONS.iter().any(|extension| path.ends_with(extension)) {
            return Ok(None);
        }
        let sort = cache.sorts.get_or_make(root.path().join(entry.path()), entry.stamp()?, || sort_of(entry))?;
        Ok((sort != Sort::Unrelated).then(|| (entry.path().to_owned(), sort)))
    })?;
    let (mut specs, mut vendored, mut other_formats) = (Vec::new(), Vec::new(), Vec::new());
    for (path, sort) in &walked.items {
        match sort {
            _ if is_vendored(path) => vendored.push(path),
            Sort::Spec => specs.push(path.clone()),
            _ => other_formats.push(path),
        }
    }
    let notes = [
        Note::naming("ignored", "not looked in, because of .gitignore", &walked.ignored).filter(|_| specs.is_empty()),
        Note::naming("vendored", "specs of dependencies, not read unless --spec names them", &vendored),
        Note::naming(
            "unsupported_format",
            "API descriptions that are not Swagger 2.0 or OpenAPI 3, so not read",
            &other_formats,
        ),
    ];
    Ok((specs, walked.gaps().chain(notes.into_iter().flatten()).collect()))
}

fn sort_of(entry: &Entry) -> io::Result<Sort> {
    // A version number, or for a spec that lacks one, a `paths` object whose first key is a path.
    static SPEC: LazyLock<Regex> = LazyLock::new(|| {
        let version = r#"(?:^|["'{])(?:openapi|swagger)["']?[ \t]*:\s*["']?[23]"#;
        let paths =
            r#"(?:^paths:|"paths"\s*:\s*\{)\s*["']?/[^\n]*:\s*\{?\s*["']?(?:get|post|put|patch|delete)["']?\s*:"#;
        Regex::new(&format!("(?m){version}|{paths}")).expect("a fixed pattern")
    });
    static OTHER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)"_postman_id"|"swaggerVersion"|(?:^|")asyncapi"?\s*:\s*["']?[0-9]"#).expect("a fixed pattern")
    });
    let (mut file, mut bytes) = (entry.open()?, Vec::new());
    // Of a file over the limit, the start may still show that it should be reported.
    file.read_start(if file.stamp.size > SPEC_LIMIT { 64 * 1024 } else { SPEC_LIMIT }, &mut bytes)?;
    Ok(match Document::decode(entry.path(), &bytes) {
        Some(document) if SPEC.is_match(document.raw()) => Sort::Spec,
        Some(document) if OTHER.is_match(document.raw()) => Sort::OtherFormat,
        _ => Sort::Unrelated,
    })
}
