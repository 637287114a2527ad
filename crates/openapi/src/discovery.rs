//! Finding the specs under a root by what files hold, whatever they are called.

use std::io;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use throughline_core::files::{Kind, is_vendored};
use throughline_core::text::is_utf16;
use throughline_core::{Cancel, Document, Note, Root};

use crate::files::SPEC_LIMIT;
use crate::{SpecCache, comments};

const EXTENSIONS: [&str; 3] = [".json", ".yaml", ".yml"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sort {
    Spec,
    /// A script with `@swagger` comments.
    Commented,
    /// YAML with some sections of a spec, which such comments may rely on.
    Fragment,
    /// Describes an API, but in a format that is not read: Postman, AsyncAPI, Swagger 1.
    OtherFormat,
    Unrelated,
}

/// Paths, by what the files look like.
#[derive(Default)]
pub(crate) struct Found {
    pub specs: Vec<String>,
    pub fragments: Vec<String>,
    pub scripts: Vec<String>,
    /// On what was passed over.
    pub notes: Vec<Note>,
}

pub(crate) fn discover(root: &Root, cache: &SpecCache, cancel: &Cancel) -> Result<Found> {
    let walked = root.walk("", cancel).try_run(|entry| {
        let path = entry.path().to_ascii_lowercase();
        let judge = match entry.kind() {
            Kind::File if EXTENSIONS.iter().any(|extension| path.ends_with(extension)) => sort_of_data,
            Kind::File if comments::may_hold_comments(&path) && !is_vendored(&path) => sort_of_script,
            _ => return Ok(None),
        };
        let sort = cache.sorts.get_or_make(root.path().join(entry.path()), entry.stamp()?, || -> io::Result<_> {
            let (mut file, mut bytes) = (entry.open()?, Vec::new());
            // Of a file over the limit, the start may still show that it should be reported.
            file.read_start(if file.stamp.size > SPEC_LIMIT { 64 * 1024 } else { SPEC_LIMIT }, &mut bytes)?;
            Ok(judge(entry.path(), &bytes))
        })?;
        Ok((sort != Sort::Unrelated).then(|| (entry.path().to_owned(), sort)))
    })?;
    let (mut found, mut vendored, mut other_formats) = (Found::default(), Vec::new(), Vec::new());
    for (path, sort) in &walked.items {
        match sort {
            Sort::Fragment => found.fragments.extend((!is_vendored(path)).then(|| path.clone())),
            _ if is_vendored(path) => vendored.push(path),
            Sort::Spec => found.specs.push(path.clone()),
            Sort::Commented => found.scripts.push(path.clone()),
            _ => other_formats.push(path),
        }
    }
    let is_empty = found.specs.is_empty() && found.scripts.is_empty();
    let notes = [
        Note::naming("ignored", "not looked in, because of .gitignore", &walked.ignored).filter(|_| is_empty),
        Note::naming("vendored", "specs of dependencies, not read unless --spec names them", &vendored),
        Note::naming(
            "unsupported_format",
            "API descriptions that are not Swagger 2.0 or OpenAPI 3, so not read",
            &other_formats,
        ),
    ];
    Ok(Found { notes: walked.gaps().chain(notes.into_iter().flatten()).collect(), ..found })
}

fn sort_of_data(path: &str, bytes: &[u8]) -> Sort {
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
    static FRAGMENT: LazyLock<Regex> = LazyLock::new(|| {
        let components = r"components:(?s:.*)\n +(?:schemas|responses|parameters|requestBodies|securitySchemes):";
        let named =
            r"(?:definitions|parameters|responses):\s+\S+:\s+(?:type|properties|required|allOf|in|name|description):";
        let path = r#"["']?/.*:\s+(?:get|post|put|patch|delete|parameters):"#;
        Regex::new(&format!("(?m)^(?:{components}|{named}|securityDefinitions:|{path})")).expect("a fixed pattern")
    });
    match Document::decode(path, bytes) {
        Some(document) if SPEC.is_match(document.raw()) => Sort::Spec,
        Some(document) if OTHER.is_match(document.raw()) => Sort::OtherFormat,
        Some(document) if !path.to_ascii_lowercase().ends_with(".json") && FRAGMENT.is_match(document.raw()) => {
            Sort::Fragment
        }
        _ => Sort::Unrelated,
    }
}

fn sort_of_script(path: &str, bytes: &[u8]) -> Sort {
    static TAG: LazyLock<regex::bytes::Regex> =
        LazyLock::new(|| regex::bytes::Regex::new("@swagger|@openapi").expect("a fixed pattern"));
    let has_block = |document: Document| comments::blocks(document.raw()).next().is_some();
    let is_commented = (TAG.is_match(bytes) || is_utf16(bytes)) && Document::decode(path, bytes).is_some_and(has_block);
    if is_commented { Sort::Commented } else { Sort::Unrelated }
}
